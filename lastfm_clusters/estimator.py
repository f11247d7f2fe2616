"""scikit-learn estimators: the search of `lastfm_clusters.fit`, and the features of `lastfm_clusters.cluster`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from numbers import Integral
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from .analysis.features import build_feature_rows
from .config import ClusterOptions, CountOrAuto
from .exceptions import InputError, validate_integer
from .kmeans.arrays import FloatArray, IntArray
from .kmeans.dataset import Dataset, limit_blas_threads, sum_sorted
from .kmeans.lloyd import assign_points
from .kmeans.points import Points
from .kmeans.preprocessing import transform_cosine
from .kmeans.sparse import Matrix
from .kmeans.validation import FeatureTable, align_columns, validate_sample_weight
from .models import Artist, Record, Snapshot, Tags, assign_ranks, is_dataframe
from .readers.parsers.memory import validate_tags
from .tags.filter import filter_snapshot
from .tags.overrides import Overrides

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "lastfm_clusters.estimator requires scikit-learn 1.6 or later: pip install 'scikit-learn>=1.6'. "
        "lastfm_clusters.fit works without it."
    ) from error

MAX_SEED = 2**31 - 1

TagRows = Iterable[Tags] | Iterable[Record] | Mapping[str, Tags]


# scikit-learn is untyped, and strict mypy rejects untyped base classes.
class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """K-Means with the search of `lastfm_clusters.fit` instead of scikit-learn's restarts.

    No cluster is ever empty.

    Args:
        n_clusters: The number of clusters: from 1 to the number of distinct rows, and at most 500.
        random_state: An integer gives the result of `lastfm_clusters.fit` with that seed. A `RandomState`
            supplies a seed, and None draws one from NumPy's global generator.

    Attributes:
        labels_: Each training row's cluster, with shape (n_samples,), numbered by descending size.
        cluster_centers_: The centroids, with shape (n_clusters, n_features). `predict`, `transform` and `score`
            read them on each call.
        inertia_: The weighted sum of the training rows' squared distances to their centroids.
        n_features_in_: The number of features seen by `fit`.
        feature_names_in_: The column names seen by `fit`, if `X` had string column names.
    """

    def __init__(self, n_clusters: int = 8, *, random_state: int | np.random.RandomState | None = None) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    @limit_blas_threads()
    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`, and return the fitted estimator.

        Args:
            X: An array-like or a sparse matrix with shape (n_samples, n_features).
            y: Ignored.
            sample_weight: A weight of 0 or more for each row, as for `lastfm_clusters.fit`.

        Raises:
            ValueError: If `X` or a parameter is invalid, or `X` has fewer than `n_clusters` distinct rows.
        """
        validate_integer(self.n_clusters, 1, "n_clusters")
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        if rows.shape[0] < self.n_clusters:
            raise ValueError(f"n_samples={rows.shape[0]} should be at least n_clusters={self.n_clusters}.")
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(MAX_SEED)
        dataset = Dataset(FeatureTable.from_data(rows), sample_weight=sample_weight)
        self.labels_: IntArray = dataset.search_labels(self.n_clusters, int(seed))
        self._preprocessor = dataset.preprocessor
        centroids, errors = dataset.points.compute_centroids_and_errors(self.labels_)
        self.cluster_centers_: FloatArray = self._preprocessor.unscale_points(centroids)
        self.inertia_ = sum_sorted(dataset.points.weights * self._preprocessor.unscale_squared_distances(errors))
        return self

    @limit_blas_threads()
    def predict(self, X: Any) -> IntArray:
        """Return the label of the nearest centroid for each row of `X`, with shape (n_samples,)."""
        labels, _ = assign_points(*self._preprocess_rows_and_centers(X))
        return labels

    @limit_blas_threads()
    def transform(self, X: Any) -> FloatArray:
        """Return the distance from each row of `X` to each centroid, with shape (n_samples, n_clusters)."""
        points, centroids = self._preprocess_rows_and_centers(X)
        return np.sqrt(points.compute_squared_distances(centroids).T) * self._preprocessor.scale

    @limit_blas_threads()
    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the negative weighted SSE of `X` with respect to the nearest centroids. `y` is ignored."""
        _, errors = assign_points(*self._preprocess_rows_and_centers(X))
        weights = validate_sample_weight(sample_weight, len(errors))
        return -sum_sorted(weights * self._preprocessor.unscale_squared_distances(errors))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _preprocess_rows_and_centers(self, X: Any) -> tuple[Points, Points]:
        check_is_fitted(self)
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        tables = map(FeatureTable.from_data, (rows, np.asarray(self.cluster_centers_)))
        points, centroids = map(self._preprocessor.transform_table, tables)
        return points, centroids


class GenreVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Converts artists' tags to the matrix that `lastfm_clusters.cluster` clusters.

    Spellings are merged, junk and rare tags are dropped, each genre also counts toward its ancestors, and each
    row has unit length. It reads no file, so corrections.toml does not apply.

    Args:
        top_tags: Keep only this many of the most common tags. 0 keeps all, and "auto" the top 1,000 and any
            that three artists share.
        ignore_tags: Further tags to drop.

    Attributes:
        feature_names_: The genre or tag of each column, in alphabetical order.
    """

    def __init__(self, *, top_tags: CountOrAuto = "auto", ignore_tags: Sequence[str] = ()) -> None:
        self.top_tags = top_tags
        self.ignore_tags = ignore_tags

    def fit(self, X: TagRows, y: object = None) -> Self:
        """Learn the spellings and the columns from `X`, and return the fitted transformer.

        Args:
            X: A dict of tag weights for each artist. With Records, or a dict from artists to such dicts, a tag
                that is the artist's own name is dropped too.
            y: Ignored.

        Raises:
            ValueError: If `X` or a parameter is invalid, or no row has a usable tag.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: TagRows, y: object = None) -> csr_matrix:
        """Return `fit(X).transform(X)`, filtering the tags only once."""
        options = ClusterOptions(top_tags=self.top_tags, ignore_tags=self.ignore_tags)
        filtered = filter_snapshot(Snapshot(assign_ranks(_parse_rows(X))), options, Overrides())
        if not filtered.artists:
            raise InputError(f"None of the {len(filtered.unclustered)} rows of X has a usable tag.")
        artists = sorted([*filtered.artists, *filtered.unclustered], key=attrgetter("rank"))
        table = FeatureTable.from_dicts(build_feature_rows(filtered.tag_filter, artists))
        self._tag_filter = filtered.tag_filter
        self.feature_names_ = table.features
        return _normalize_rows(table.matrix)

    def transform(self, X: TagRows) -> csr_matrix:
        """Return a CSR matrix with shape (n_artists, n_features). An artist with no usable tag gets a zero row.

        With top_tags "auto", a tag that `fit` did not see counts through those of its genres and their ancestors
        that it did see. Otherwise it is dropped.
        """
        check_is_fitted(self)
        artists = self._tag_filter.filter_artists(_parse_rows(X))
        table = FeatureTable.from_dicts(build_feature_rows(self._tag_filter, artists))
        return _normalize_rows(align_columns(table, self.feature_names_, require_all=False))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the genre or tag of each column. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array(self.feature_names_, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.dict = True
        tags.input_tags.two_d_array = False
        return tags


def _parse_rows(X: TagRows) -> list[Artist]:
    if is_dataframe(X) or isinstance(X, str) or not isinstance(X, Iterable):
        raise InputError(
            f"X must have a dict of tag weights for each artist, but it is a {type(X).__name__}. Convert a tag table "
            'with {name: dict(zip(rows.tag, rows.weight)) for name, rows in frame.groupby("artist")}.'
        )
    rows = starmap(Record, X.items()) if isinstance(X, Mapping) else X
    records = (row if isinstance(row, Record) else Record("", row) for row in rows)
    return [
        Artist(str(record.description), tags=validate_tags(record.features, f"Row {index} of X"))
        for index, record in enumerate(records)
    ]


def _normalize_rows(matrix: Matrix) -> csr_matrix:
    """Return the rows at unit length, with the 32-bit indices that scikit-learn's KMeans requires."""
    rows, columns, values = transform_cosine(matrix).matrix.get_entries()
    return csr_matrix((values, (rows, columns)), shape=(matrix.row_count, matrix.column_count))
