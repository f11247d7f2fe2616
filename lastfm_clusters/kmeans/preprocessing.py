"""The conversion of a `FeatureTable` to `Points`, and of new rows to the same space."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..exceptions import InputError
from .arrays import FloatArray
from .dense import Dense
from .points import Points
from .sparse import Matrix, Sparse, convert_storage, count_column_nonzeros
from .validation import FeatureTable, align_columns

# A column is shifted to the origin if its minimum exceeds the widest column range by this factor.
MAX_OFFSET_RATIO = 2**10
# Data whose widest column range is within this factor of 1 can be squared without scaling, even in float32.
MAX_UNSCALED_RANGE = 2.0**30

# A row whose squared norm falls below this fraction when it is centered counts as constant.
CONSTANT_ROW_THRESHOLD = 1e-12

DistanceTransform = Callable[[Matrix], Points]


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """A fitted transformation from rows to points: weighting, distance transform, shift and scaling.

    A point's unscaled coordinates are `origin + scale * point`. The shift and the scaling are exact for the
    rows that were fitted.
    """

    features: list[str]
    has_fixed_columns: bool
    is_sparse: bool
    distance_transform: DistanceTransform
    idf: FloatArray | None
    """Each feature's inverse document frequency, if the weighting is "tfidf"."""
    origin: FloatArray
    scale: float

    def transform_table(self, table: FeatureTable, *, apply_weighting: bool = True) -> Points:
        """Return the rows of `table` as points in the fitted space."""
        matrix = align_columns(table, self.features, require_all=self.has_fixed_columns)
        matrix = convert_storage(matrix, sparse=self.is_sparse)
        if apply_weighting and self.idf is not None:
            matrix = apply_tfidf(matrix, self.idf)
        return self.scale_points(self.distance_transform(matrix))

    def scale_points(self, points: Points) -> Points:
        """Return `(points - origin) / scale`."""
        matrix = points.matrix
        if self.origin.any():
            rows, columns = np.arange(matrix.row_count), np.arange(matrix.column_count)
            matrix = matrix.extract_submatrix(rows, columns, self.origin, float)
        if self.scale != 1:
            matrix = matrix.replace_values(matrix.values / self.scale)
        return Points(matrix, points.centered)

    def unscale_points(self, points: Points) -> FloatArray:
        """Return `origin + scale * points` as a 2-D array."""
        unscaled = Dense(points.matrix.to_array() * self.scale + self.origin)
        return Points(unscaled, points.centered).to_array()

    def unscale_squared_distances(self, squared_distances: FloatArray) -> FloatArray:
        """Return squared distances between scaled points in unscaled units."""
        # Two multiplications, because scale**2 alone could underflow.
        return squared_distances * self.scale * self.scale


def fit_preprocessor(
    table: FeatureTable, distance: str, weighting: str, weights: FloatArray
) -> tuple[Preprocessor, Points]:
    """Return the preprocessor fitted to the rows of `table` with positive `weights`, and all rows as points."""
    matrix, idf = table.matrix, None
    if weighting == "tfidf":
        # Smoothed, so that a feature present in every row keeps a nonzero weight.
        idf = 1 + np.log((1 + weights.sum()) / (1 + count_column_nonzeros(matrix, weights)))
        matrix = apply_tfidf(matrix, idf)
    points = DISTANCES[distance](matrix)
    fitted_points = points if weights.all() else points.take_rows(weights.nonzero()[0])
    minima, maxima = fitted_points.matrix.compute_column_ranges()
    widest_range = float((maxima - minima).max(initial=0))
    is_safe_range = widest_range == 0 or 1 / MAX_UNSCALED_RANGE < widest_range < MAX_UNSCALED_RANGE
    preprocessor = Preprocessor(
        features=table.features,
        has_fixed_columns=table.input_type != "dicts",
        is_sparse=isinstance(table.matrix, Sparse),
        distance_transform=DISTANCES[distance],
        idf=idf,
        origin=np.where(np.abs(minima) > MAX_OFFSET_RATIO * widest_range, minima, 0),
        scale=1.0 if is_safe_range else round_up_to_power_of_two(widest_range),
    )
    return preprocessor, replace(preprocessor.scale_points(points), sample_weight=weights)


def round_up_to_power_of_two(value: float) -> float:
    """Return the smallest power of two that is greater than the positive `value`."""
    _, exponent = math.frexp(value)
    return math.ldexp(1, exponent)


def transform_cosine(matrix: Matrix) -> Points:
    """Return the rows at unit length, where the squared distance is twice the cosine distance."""
    return _normalize_l2(Points(_normalize_max(matrix)))


def transform_pearson(matrix: Matrix) -> Points:
    """Return the rows centered and at unit length, where the squared distance is 2(1 - correlation)."""
    points = Points(_normalize_max(matrix), centered=matrix.column_count > 0)
    if isinstance(matrix, Dense):
        return _normalize_l2(Points(Dense(points.to_array())))
    # A constant row centers to zero, and its rounding error must not be scaled up to unit length.
    is_varying = points.squared_norms > CONSTANT_ROW_THRESHOLD * points.offsets**2
    return _normalize_l2(Points(_divide_rows(points.matrix, is_varying.astype(float)), centered=True))


def apply_tfidf(matrix: Matrix, idf: FloatArray) -> Matrix:
    """Return the rows of sqrt(weight) * `idf` at unit length."""
    minimum = matrix.values.min(initial=0)
    if minimum < 0:
        raise InputError(f"weighting 'tfidf' requires weights of 0 or more, but the minimum is {minimum}.")
    weighted = matrix.replace_values(np.sqrt(matrix.values) * matrix.broadcast_column_values(idf))
    return transform_cosine(weighted).matrix


WEIGHTINGS = ("frequency", "tfidf")
DISTANCES: dict[str, DistanceTransform] = {
    "euclidean": Points,
    "cosine": transform_cosine,
    "pearson": transform_pearson,
}


def _normalize_max(matrix: Matrix) -> Matrix:
    """Divide each row by its max norm, so proportional rows become identical and no square underflows."""
    return _divide_rows(matrix, matrix.compute_max_norms())


def _normalize_l2(points: Points) -> Points:
    return Points(_divide_rows(points.matrix, np.sqrt(points.squared_norms)), points.centered)


def _divide_rows(matrix: Matrix, divisors: FloatArray) -> Matrix:
    """Divide each row by its divisor. A divisor of 0 gives a zero row."""
    divisors = np.where(divisors > 0, divisors, np.inf)
    return matrix.replace_values(matrix.values / matrix.broadcast_row_values(divisors))
