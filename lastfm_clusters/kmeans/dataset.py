"""`Dataset`: a table that is preprocessed once, and then clustered and measured for any k."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from ..config import MAX_ITERATIONS, validate_distance_name
from ..exceptions import InputError, validate_choice, validate_integer
from . import lloyd
from .arrays import FloatArray, IntArray
from .points import Points
from .preprocessing import WEIGHTINGS, Preprocessor, fit_preprocessor, round_up_to_power_of_two
from .projection import Projection, compute_pca
from .search.objective import Partition, Problem
from .search.problem import build_problem, compute_canonical_order, get_weight_unit, shrink_gaps
from .search.search import refine_from_labels, search_partition
from .validation import Data, FeatureTable, validate_sample_weight

# The search's memory grows with the product of the row count and k.
MAX_CLUSTER_COUNT = 500

_get_threadpool_controller = cache(ThreadpoolController)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread, because its rounding depends on the thread count."""
    with _get_threadpool_controller().limit(limits=1, user_api="blas"):
        yield


def predict_labels(preprocessor: Preprocessor, centroids: Points, table: FeatureTable) -> IntArray:
    """Return the label of the nearest of `centroids` for each row of `table`."""
    labels, _ = lloyd.assign_points(preprocessor.transform_table(table), centroids)
    return labels


class Dataset:
    """A `FeatureTable` transformed by a distance and a weighting.

    `points` is shifted and scaled for precision. Methods return unscaled values unless they say otherwise.
    """

    @limit_blas_threads()
    def __init__(
        self,
        table: FeatureTable,
        distance: str = "euclidean",
        weighting: str = "frequency",
        sample_weight: ArrayLike | None = None,
    ) -> None:
        validate_distance_name(distance)
        validate_choice(WEIGHTINGS, weighting, "weighting")
        weights = validate_sample_weight(sample_weight, table.matrix.row_count)
        self.table = table
        self.preprocessor, self.points = fit_preprocessor(table, distance, weighting, weights)
        self._order = compute_canonical_order(self.points)
        self.row_ranks = self._order.row_ranks
        """Each row's index among the distinct rows in canonical order."""

    def __len__(self) -> int:
        return len(self.points)

    @property
    def distinct_row_count(self) -> int:
        """The number of distinct points of positive weight, which is the upper bound of k."""
        return len(self._order.rows)

    def validate_parameters(self, k: int, seed: int) -> None:
        """Raise InputError unless `k` and `seed` are valid for this dataset."""
        validate_integer(k, 1, "k")
        validate_integer(seed, 0, "seed")
        if k > self.distinct_row_count:
            raise InputError(
                f"k is {k}, but there are only {self.distinct_row_count} distinct rows among the "
                f"{np.count_nonzero(self.points.weights)} to cluster. Choose a k of at most {self.distinct_row_count}."
            )
        if k > MAX_CLUSTER_COUNT:
            raise InputError(f"k is {k}, but at most {MAX_CLUSTER_COUNT} clusters are supported.")

    @limit_blas_threads()
    def search_labels(self, k: int, seed: int) -> IntArray:
        """Run the default search, and return each row's label, numbered by descending cluster size."""
        self.validate_parameters(k, seed)
        return self._run_solver(lambda problem: search_partition(problem, k, seed))

    @limit_blas_threads()
    def refine_labels(self, initial_labels: IntArray, k: int, seed: int) -> IntArray:
        """Return `k` clusters refined by Hartigan's method from `initial_labels` (-1 if unassigned)."""
        self.validate_parameters(k, seed)
        distinct_labels = np.zeros(self.distinct_row_count, np.intp)
        np.maximum.at(distinct_labels, self.row_ranks, self.fill_missing_labels(initial_labels))
        return self._run_solver(lambda problem: refine_from_labels(problem, distinct_labels, k, seed))

    @limit_blas_threads()
    def run_lloyd_from_labels(self, initial_labels: IntArray) -> IntArray:
        """Return the labels that Lloyd's algorithm reaches from `initial_labels` (-1 if unassigned).

        It moves fewer points than `refine_labels`: only those that are nearer to another centroid.
        """
        points = self.points
        centroids = lloyd.update_centroids(points, self.fill_missing_labels(initial_labels))
        iterations = lloyd.run_iterations(points, centroids, points.compute_squared_distances, MAX_ITERATIONS, 0)
        return self._renumber_by_size(lloyd.get_final_labels(iterations))

    @limit_blas_threads()
    def compute_squared_errors(self, labels: IntArray) -> FloatArray:
        """Return each point's squared distance to its centroid."""
        _, errors = self.points.compute_centroids_and_errors(labels)
        return self.preprocessor.unscale_squared_distances(errors)

    def compute_sse(self, labels: IntArray) -> float:
        """Return the weighted sum of squared errors."""
        return self.compute_scaled_sse(labels) * self.preprocessor.scale * self.preprocessor.scale

    @limit_blas_threads()
    def compute_scaled_sse(self, labels: IntArray) -> float:
        """Return the SSE in the units of `points`, where it does not underflow for tiny values."""
        _, errors = self.points.compute_centroids_and_errors(labels)
        return sum_sorted(self.points.weights * errors)

    @limit_blas_threads()
    def compute_centroids(self, labels: IntArray) -> FloatArray:
        """Return the centroids, with shape (cluster count, feature count)."""
        return self.preprocessor.unscale_points(lloyd.update_centroids(self.points, labels))

    def get_coordinates(self, rows: IntArray) -> FloatArray:
        """Return the points at the indices `rows`, with shape (len(rows), feature count)."""
        return self.preprocessor.unscale_points(self.points.take_rows(rows))

    @limit_blas_threads()
    def compute_squared_distances(self, row: int) -> FloatArray:
        """Return the squared distance from the point at index `row` to every point."""
        point = self.points.take_rows(np.array([row]))
        return self.preprocessor.unscale_squared_distances(self.points.compute_squared_distances(point)[0])

    @limit_blas_threads()
    def predict(self, data: Data, labels: IntArray) -> IntArray:
        """Return, for each row of `data`, the label of the nearest centroid of `labels`."""
        centroids = lloyd.update_centroids(self.points, labels)
        return predict_labels(self.preprocessor, centroids, FeatureTable.from_data(data))

    @limit_blas_threads()
    def project_to_plane(self, rows: IntArray, iteration_count: int) -> Projection:
        """Return the 2-D PCA of the points at the indices `rows`, after `iteration_count` iterations."""
        projection = compute_pca(self.points.take_rows(rows), iteration_count)
        return replace(projection, coordinates=projection.coordinates * self.preprocessor.scale)

    def get_sparse_entries(self) -> tuple[IntArray, IntArray, FloatArray, FloatArray]:
        """Return each point's entry count, the entries' columns, their values, and each point's offset.

        The squared distance between two points is that between their entries, minus the squared
        difference of their offsets.
        """
        rows, columns, values = self.points.matrix.get_entries()
        scale = self.preprocessor.scale
        return np.bincount(rows, minlength=len(self)), columns, values * scale, self.points.offsets * scale

    @cached_property
    def _float32_problem(self) -> Problem:
        return build_problem(self.points, self._order, np.float32)

    def _run_solver(self, solve: Callable[[Problem], Partition]) -> IntArray:
        """Solve in float32, then in float64 with shrunk gaps while precision limits the result."""
        partition = solve(self._float32_problem)
        labels = partition.labels[self.row_ranks]
        previous_sse = math.inf
        while partition.is_precision_limited:
            sse = self.compute_scaled_sse(labels)
            if not 0 < sse < previous_sse / 2:
                break
            # Rounding the bound removes its dependence on the order of summation.
            shrunk = shrink_gaps(self.points, round_up_to_power_of_two(sse / get_weight_unit(self.points.weights)))
            column_sums = shrunk.matrix.take_rows(self._order.rows).compute_column_sums(self._order.weights)
            order = replace(self._order, column_means=column_sums / self._order.weights.sum())
            partition = solve(build_problem(shrunk, order, np.float64))
            labels = min(partition.labels[self.row_ranks], labels, key=self.compute_scaled_sse)
            previous_sse = sse
        return self.fill_missing_labels(self._renumber_by_size(labels))

    def fill_missing_labels(
        self, partial_labels: IntArray, measure_distances: lloyd.MeasureDistances | None = None
    ) -> IntArray:
        """Return consecutive labels, with each point of label -1 or weight 0 assigned to its nearest centroid."""
        labeled_rows = np.flatnonzero((partial_labels >= 0) & (self.points.weights > 0))
        _, known_labels = np.unique(partial_labels[labeled_rows], return_inverse=True)
        if len(labeled_rows) == len(self):
            return known_labels
        centroids = lloyd.update_centroids(self.points.take_rows(labeled_rows), known_labels)
        labels, _ = lloyd.assign_points(self.points, centroids, measure_distances)
        labels[labeled_rows] = known_labels
        return labels

    def _renumber_by_size(self, labels: IntArray) -> IntArray:
        """Number the clusters by descending total weight. The canonical order breaks ties."""
        sizes = np.bincount(labels, self.points.weights)
        min_ranks = np.full(len(sizes), len(labels))
        np.minimum.at(min_ranks, labels, self.row_ranks)
        return np.lexsort([min_ranks, -sizes]).argsort()[labels]


def sum_sorted(values: FloatArray) -> float:
    """Return the sum of `values` in sorted order, so that its rounding is independent of row order."""
    return float(np.sort(values).sum())
