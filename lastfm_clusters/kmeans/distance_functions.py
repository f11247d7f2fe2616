"""Distances that are functions of two dicts, and their adapter to Lloyd's algorithm."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..exceptions import InputError
from .arrays import FloatArray, IntArray, split_range
from .lloyd import DENSE_BLOCK_ROWS, assign_points
from .points import Points
from .preprocessing import Preprocessor
from .validation import FeatureTable, match_feature_names

Features = Mapping[str, float]
DistanceFunction = Callable[[Features, Features], float]

# Rounding can make a distance such as 1 - cosine slightly negative.
MIN_DISTANCE = -1e-9
# The sum of the squares of larger distances could overflow.
MAX_DISTANCE = 1e150


def euclidean_distance(first: Features, second: Features) -> float:
    """Return the Euclidean distance between two mappings of features to numbers. A missing key is a zero.

    Args:
        first: A row or a centroid, such as {"rock": 3}.
        second: Another one, such as {"jazz": 4}, which is at distance 5.
    """
    # A centroid has far more features than a row, so only the row is looped over in Python.
    differences = dict(second)
    for feature, value in first.items():
        differences[feature] = differences.get(feature, 0) - value
    return math.hypot(*differences.values())


@dataclass(frozen=True, eq=False)
class FunctionAdapter:
    """Calls a `DistanceFunction` with a row and a centroid, both in the units of the input."""

    function: DistanceFunction
    preprocessor: Preprocessor
    omits_zeros: bool
    """Whether the clustered rows omit features that are zero, in which case the centroids do too."""

    def compute_squared_errors(self, rows: Sequence[Features], centroids: Points, labels: IntArray) -> FloatArray:
        """Return each row's squared distance to the centroid of its label."""
        centroid_dicts = self._convert_to_dicts(centroids)
        pairs = zip(rows, labels, strict=True)
        return np.array([self._compute_squared_distance(row, centroid_dicts[label]) for row, label in pairs])

    def predict_labels(self, centroids: Points, table: FeatureTable) -> IntArray:
        """Return the label of the nearest of `centroids` for each row of `table`."""
        points = self.preprocessor.transform_table(table)
        labels, _ = assign_points(points, centroids, partial(self.measure_distances, self.build_rows(table, points)))
        return labels

    def build_rows(self, table: FeatureTable, points: Points) -> Sequence[Features]:
        """Return dicts with the caller's own keys, unless a weighting or the clustered table's columns replace them."""
        if table.dicts is None or self.preprocessor.idf is not None or self.preprocessor.has_fixed_columns:
            return self._convert_to_dicts(points)
        features = self.preprocessor.features
        columns = match_feature_names(table.features, features)
        names = {name: features[column] for name, column in zip(table.features, columns, strict=True) if column >= 0}
        return [{names.get(name, name): float(value) for name, value in row.items()} for row in table.dicts]

    def _convert_to_dicts(self, points: Points) -> list[Features]:
        features = np.fromiter(self.preprocessor.features, object)
        dicts: list[Features] = []
        for block in split_range(len(points), DENSE_BLOCK_ROWS):
            for values in self.preprocessor.unscale_points(points.take_rows(block)):
                columns = values != 0 if self.omits_zeros else slice(None)
                dicts.append(dict(zip(features[columns], values[columns].tolist(), strict=True)))
        return dicts

    def measure_distances(self, rows: Sequence[Features], centroids: Points) -> FloatArray:
        """Return the squared distances to `rows`, which come from `build_rows`, as `MeasureDistances` does."""
        return np.array(
            [
                [self._compute_squared_distance(row, centroid) for row in rows]
                for centroid in self._convert_to_dicts(centroids)
            ]
        )

    def _compute_squared_distance(self, row: Features, centroid: Features) -> float:
        distance: Any = self.function(row, centroid)
        is_scalar = hasattr(distance, "__float__") and not getattr(distance, "shape", None)
        if not (is_scalar and MIN_DISTANCE <= distance <= MAX_DISTANCE):
            raise InputError(
                f"The distance function returned {distance!r:.40} for the row {row!r:.80} and the centroid "
                f"{centroid!r:.80}. It must return a number from 0 to {MAX_DISTANCE:g}."
            )
        return float(distance) ** 2
