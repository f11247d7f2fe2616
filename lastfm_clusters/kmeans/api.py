"""The public K-Means functions, `fit` and `choose_k`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.random import default_rng
from numpy.typing import ArrayLike

from ..config import MAX_ITERATIONS, MAX_K, MIN_K, TOLERANCE, validate_distance_name
from ..exceptions import InputError, validate_choice, validate_integer
from . import lloyd
from .arrays import FloatArray, IntArray
from .dataset import Dataset, limit_blas_threads, predict_labels, sum_sorted
from .distance_functions import DistanceFunction, FunctionAdapter, euclidean_distance
from .metrics import Score, Sweep, compute_silhouettes, find_elbow, get_silhouette_sample_size, has_clear_clusters
from .validation import Data, FeatureTable

__all__ = ["Clustering", "Score", "Sweep", "choose_k", "euclidean_distance", "fit"]


@dataclass(frozen=True, eq=False)
class Clustering:
    """The result of `fit`.

    Attributes:
        labels: Each row's cluster, from 0 to k - 1. No cluster is empty. The default algorithm numbers the
            clusters by descending size.
        centroids: For each cluster, the nonzero means of its rows' original, untransformed features, in
            descending order of value. An array's features are named "0", "1" and so on.
        sse: The sum of squared distances to the centroids, after `distance` and `weighting` are applied.
    """

    labels: list[int]
    sse: float
    _means: FeatureTable = field(repr=False)
    _predict_labels: Callable[[FeatureTable], IntArray] = field(repr=False)

    @cached_property
    def centroids(self) -> list[dict[str, float]]:
        """The clusters' mean features. With thousands of features, building the dicts is worth deferring."""
        return self._means.to_sorted_dicts()

    def __repr__(self) -> str:
        return f"Clustering(labels={self.labels}, centroids={self.centroids}, sse={self.sse})"

    def __eq__(self, other: object) -> bool:
        get_values = attrgetter("labels", "sse", "centroids")
        return isinstance(other, Clustering) and get_values(self) == get_values(other)

    @limit_blas_threads()
    def predict(self, data: Data) -> list[int]:
        """Return the label of the nearest centroid for each new row, in the space that was clustered.

        Args:
            data: Rows of any type that `fit` accepts. The features of dicts, Records and DataFrames are
                matched by name. Unknown ones are ignored, except by a distance function, which gets dicts as
                they are. An array or a sparse matrix must have the clustered columns, in the same order, and
                is rejected if the clustered rows were dicts with names as keys.

        Raises:
            ValueError: If `data` is invalid or lacks required columns.
        """
        table = FeatureTable.from_data(data, allow_empty=True)
        has_named_keys = self._means.input_type == "dicts" and not all(
            isinstance(key, Real) or str(key).isdecimal() for key in self._means.features
        )
        if has_named_keys and table.input_type in ("array", "sparse"):
            raise InputError(
                "The clustered rows were dicts with names as keys, so an array's columns cannot be matched to "
                "the features. Pass dicts or a DataFrame."
            )
        labels: list[int] = self._predict_labels(table).tolist()
        return labels


@dataclass(frozen=True)
class LloydOptions:
    """The parameters of Lloyd's algorithm, which `fit` documents."""

    k: int
    seed: int
    init: str | Data = "k-means++"
    max_iterations: int = MAX_ITERATIONS
    tolerance: float = TOLERANCE


@limit_blas_threads()
def fit(
    data: Data,
    k: int,
    *,
    distance: str | DistanceFunction = "euclidean",
    weighting: str = "frequency",
    seed: int = 0,
    algorithm: str = "search",
    init: str | Data | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Clustering:
    """Partition the rows of `data` into exactly `k` clusters with a low sum of squared errors (SSE).

    Args:
        data: Records, dicts of feature names to numbers, a 2-D NumPy array, a SciPy sparse matrix or a
            numeric DataFrame. A missing feature is 0. Values must be finite and at most 1e100 in magnitude.
        k: The number of clusters: from 1 to the number of distinct rows, and at most 500.
        distance: "euclidean"; "cosine", which scales each row to unit length; "pearson", which centers
            each row first; or, for "lloyd" only, a function like `euclidean_distance`. It is called with a row
            and a centroid, as mappings of feature names to numbers. Centroids stay means.
        weighting: "frequency", which uses the values as given; or "tfidf", which multiplies their square
            roots by the inverse document frequency and scales each row to unit length.
        seed: The non-negative seed of the random number generator.
        algorithm: "search", an iterated local search whose result depends on neither row order nor thread
            count; or "lloyd", one run of Lloyd's algorithm.
        init: For "lloyd" only. "k-means++" (the default), "random", "bounding-box", or `k` initial
            centroids as dicts or an array, to which `weighting` is not applied.
        max_iterations: For "lloyd" only. The maximum number of iterations, by default 300.
        tolerance: For "lloyd" only. Stop when the centroids' movement is at most this, by default 1e-4.
        sample_weight: A weight of 0 or more for each row, in the centroids and the SSE. An integer weight equals
            repeating the row. A row of weight 0 gets the label of its nearest centroid.

    Returns:
        A `Clustering` with `labels`, `centroids`, `sse` and `predict`.

    Raises:
        ValueError: If the data or a parameter is invalid.
    """
    validate_choice(("search", "lloyd"), algorithm, "algorithm")
    keywords: dict[str, Any] = {"init": init, "max_iterations": max_iterations, "tolerance": tolerance}
    keywords = {name: value for name, value in keywords.items() if value is not None}
    if algorithm == "search" and keywords:
        name = next(iter(keywords))
        raise InputError(f'{name} is not supported with algorithm="search". Pass algorithm="lloyd" or omit {name}.')
    table, options = FeatureTable.from_data(data), LloydOptions(k, seed, **keywords)
    if algorithm == "lloyd" and callable(distance):
        return _fit_with_function(Dataset(table, "euclidean", weighting, sample_weight), distance, options)
    dataset = Dataset(table, validate_distance_name(distance), weighting, sample_weight)
    labels = _run_lloyd(dataset, options) if algorithm == "lloyd" else dataset.search_labels(k, seed)
    centroids, errors = dataset.points.compute_centroids_and_errors(labels)
    errors = dataset.preprocessor.unscale_squared_distances(errors)
    return _build_clustering(dataset, labels, errors, partial(predict_labels, dataset.preprocessor, centroids))


def _fit_with_function(dataset: Dataset, function: DistanceFunction, options: LloydOptions) -> Clustering:
    adapter = FunctionAdapter(function, dataset.preprocessor, dataset.table.omits_zeros)
    rows = adapter.build_rows(dataset.table, dataset.points)
    labels = _run_lloyd(dataset, options, partial(adapter.measure_distances, rows))
    centroids = lloyd.update_centroids(dataset.points, labels)
    errors = adapter.compute_squared_errors(rows, centroids, labels)
    return _build_clustering(dataset, labels, errors, partial(adapter.predict_labels, centroids))


def _run_lloyd(
    dataset: Dataset, options: LloydOptions, measure_distances: lloyd.MeasureDistances | None = None
) -> IntArray:
    labels = lloyd.get_final_labels(iterate_lloyd(dataset, options, measure_distances))
    return dataset.fill_missing_labels(labels, measure_distances)


def _build_clustering(
    dataset: Dataset, labels: IntArray, errors: FloatArray, predict: Callable[[FeatureTable], IntArray]
) -> Clustering:
    weights = dataset.points.weights
    means = dataset.table.compute_means(labels, weights)
    return Clustering(labels.tolist(), sum_sorted(weights * errors), means, predict)


def choose_k(
    data: Data,
    min_k: int = MIN_K,
    max_k: int = MAX_K,
    *,
    distance: str = "euclidean",
    weighting: str = "frequency",
    seed: int = 0,
) -> Sweep:
    """Cluster `data` for each k in a range, and suggest a k by silhouette and elbow.

    Args:
        data: Records, dicts, a 2-D NumPy array, a SciPy sparse matrix or a numeric DataFrame, as for `fit`.
        min_k: The smallest k: from 1 to the number of distinct rows.
        max_k: The largest k, inclusive. The range ends earlier at the number of distinct rows, and must
            not end above 500.
        distance: "euclidean", "cosine" or "pearson", as for `fit`.
        weighting: "frequency" or "tfidf", as for `fit`.
        seed: The non-negative seed of the search and of the silhouette's sample.

    Returns:
        A `Sweep` with a `Score` for each k, and the `suggested` k.

    Raises:
        ValueError: If the data or a parameter is invalid.
    """
    return sweep_k(Dataset(FeatureTable.from_data(data), distance, weighting), min_k, max_k, seed)


def sweep_k(dataset: Dataset, min_k: int, max_k: int, seed: int) -> Sweep:
    """Return the result of `choose_k` for a preprocessed dataset."""
    dataset.validate_parameters(min_k, seed)
    validate_integer(max_k, min_k, "max_k")
    k_values = range(min_k, min(max_k, dataset.distinct_row_count) + 1)
    dataset.validate_parameters(k_values[-1], seed)
    labelings: list[IntArray] = []
    scaled_sses: list[float] = []
    for k in k_values:
        labels = dataset.search_labels(k, seed)
        scaled_sse = dataset.compute_scaled_sse(labels)
        if scaled_sses and scaled_sse > scaled_sses[-1]:
            # Adding a cluster to the previous labeling cannot raise its SSE.
            labels = dataset.refine_labels(labelings[-1], k, seed)
            scaled_sse = dataset.compute_scaled_sse(labels)
        labelings.append(labels)
        scaled_sses.append(scaled_sse)
    sses = dataset.preprocessor.unscale_squared_distances(np.array(scaled_sses)).tolist()
    silhouettes = compute_silhouettes(dataset, labelings, seed)
    scores = list(map(Score, k_values, sses, silhouettes))
    best = max(scores, key=lambda score: -np.inf if score.silhouette is None else score.silhouette)
    is_clear = len(scores) > 1 and has_clear_clusters(dataset, labelings[best.k - min_k], best.silhouette)
    elbow = find_elbow(list(k_values), scaled_sses)  # Unlike `sses`, these do not underflow.
    suggested = best.k if is_clear or elbow is None else elbow
    return Sweep(scores, elbow, suggested, is_clear, get_silhouette_sample_size(len(dataset)))


def iterate_lloyd(
    dataset: Dataset, options: LloydOptions, measure_distances: lloyd.MeasureDistances | None = None
) -> Iterator[lloyd.Iteration]:
    """Validate `options`, and yield each iteration of Lloyd's algorithm, in the scaled units of `dataset.points`."""
    points, k, tolerance = dataset.points, options.k, options.tolerance
    dataset.validate_parameters(k, options.seed)
    validate_integer(options.max_iterations, 1, "max_iterations")
    if not isinstance(tolerance, Real) or not float(tolerance) >= 0:
        raise InputError(f"tolerance must be a number of at least 0, not {tolerance!r}.")
    measure_distances = measure_distances or points.compute_squared_distances
    with limit_blas_threads():
        if isinstance(options.init, str):
            initialize = lloyd.INITIALIZERS[validate_choice(lloyd.INITIALIZERS, options.init, "init")]
            centroids = initialize(points, k, measure_distances, default_rng(options.seed))
        else:
            table = FeatureTable.from_data(options.init, allow_empty=True)
            centroids = dataset.preprocessor.transform_table(table, apply_weighting=False)
            if len(centroids) != k:
                raise InputError(f"init has {len(centroids)} centroids, but k is {k}.")
        scaled_tolerance = float(tolerance) / dataset.preprocessor.scale
        yield from lloyd.run_iterations(points, centroids, measure_distances, options.max_iterations, scaled_tolerance)
