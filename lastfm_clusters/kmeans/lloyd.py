"""Lloyd's algorithm, the K-Means of the textbooks. Start reading at `run_iterations`.

1. Initialize: choose k centroids (`initialize_random`, `initialize_kmeans_plus_plus`, `initialize_bounding_box`).
2. Assign: give each point the label of its nearest centroid (`assign_points`).
3. Update: move each centroid to the mean of its points (`update_centroids`).
4. Stop when the centroids no longer move (`measure_movement`). Otherwise repeat from step 2.

With Euclidean distance, neither step 2 nor step 3 can raise the sum of squared errors (SSE), so the algorithm
converges to a local minimum. The mean need not minimize another distance, and then only `max_iterations`
guarantees an end.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from .arrays import FloatArray, IntArray, split_range
from .dense import Dense
from .points import Points
from .search.problem import compute_canonical_order
from .sparse import subtract_matrices

# Sparse points are converted to a dense array this many rows at a time.
DENSE_BLOCK_ROWS = 200

# The only part of the algorithm that depends on the distance. Given centroids, it returns the squared distance
# from each centroid (row) to each point (column). `points.compute_squared_distances` is the Euclidean one, and
# `distance_functions` makes one from a function of two dicts.
MeasureDistances = Callable[[Points], FloatArray]


@dataclass(frozen=True, eq=False)
class Iteration:
    """The values of one pass through steps 2 to 4."""

    initial_centroids: Points
    nearest_labels: IntArray
    """The index of each point's nearest initial centroid."""
    squared_errors: FloatArray
    """Each point's squared distance to that centroid."""
    labels: IntArray
    """`nearest_labels`, after one point was moved to each empty cluster."""
    updated_centroids: Points
    movement: float


def run_iterations(
    points: Points, centroids: Points, measure_distances: MeasureDistances, max_iterations: int, tolerance: float
) -> Iterator[Iteration]:
    """Yield iterations from the initial `centroids`, until they move at most `tolerance` or `max_iterations` end."""
    k = len(centroids)
    for _ in range(max_iterations):
        nearest_labels, squared_errors = assign_points(points, centroids, measure_distances)
        labels = relocate_empty_clusters(nearest_labels, squared_errors, points.weights, k)
        updated_centroids = update_centroids(points, labels)
        movement = measure_movement(centroids, updated_centroids)
        yield Iteration(centroids, nearest_labels, squared_errors, labels, updated_centroids, movement)
        if movement <= tolerance:
            return
        centroids = updated_centroids


def get_final_labels(iterations: Iterator[Iteration]) -> IntArray:
    """Exhaust `iterations`, and return the labels of the last one."""
    return deque(iterations, maxlen=1)[0].labels


# Step 1: initialize. The three methods share a signature, so that `INITIALIZERS` can select one by name.


def initialize_random(points: Points, k: int, measure_distances: MeasureDistances, rng: Generator) -> Points:
    """Return `k` distinct points, sampled uniformly."""
    distinct_rows = compute_canonical_order(points).rows
    return points.take_rows(rng.choice(distinct_rows, k, replace=False))


def initialize_kmeans_plus_plus(points: Points, k: int, measure_distances: MeasureDistances, rng: Generator) -> Points:
    """Return `k` points, each sampled in proportion to its weight times its squared distance to the others."""
    # Integer weights draw the same row as repeated rows would.
    total = points.weights.sum()
    is_integral = total < 2**53 and not (points.weights % 1).any()
    position = rng.integers(int(total), size=1) if is_integral else rng.uniform(0, total, size=1)
    rows = points.weights.cumsum().searchsorted(position, side="right")
    squared_errors = np.full(len(points), np.inf)
    while len(rows) < k:
        newest_centroid = points.take_rows(rows[-1:])
        squared_errors = np.minimum(squared_errors, measure_distances(newest_centroid)[0])
        # The smallest positive float keeps the probabilities defined if every error is zero.
        weights = points.weights / total * (squared_errors + np.finfo(float).tiny)
        rows = np.append(rows, rng.choice(len(points), p=weights / weights.sum()))
    return points.take_rows(rows)


def initialize_bounding_box(points: Points, k: int, measure_distances: MeasureDistances, rng: Generator) -> Points:
    """Return `k` centroids, sampled uniformly between the minimum and the maximum of each feature."""
    column_count = points.matrix.column_count
    minima = np.full(column_count, np.inf)
    maxima = np.full(column_count, -np.inf)
    rows = points.weights.nonzero()[0]
    for block in split_range(len(rows), DENSE_BLOCK_ROWS):
        array = points.take_rows(rows[block]).to_array()
        minima = np.minimum(minima, array.min(axis=0))
        maxima = np.maximum(maxima, array.max(axis=0))
    return Points(Dense(rng.uniform(minima, maxima, (k, column_count))), points.centered)


INITIALIZERS = {
    "k-means++": initialize_kmeans_plus_plus,
    "random": initialize_random,
    "bounding-box": initialize_bounding_box,
}


# Step 2: assign.


def assign_points(
    points: Points, centroids: Points, measure_distances: MeasureDistances | None = None
) -> tuple[IntArray, FloatArray]:
    """Return the index of each point's nearest centroid, and the squared distance to it, Euclidean by default."""
    measure_distances = measure_distances or points.compute_squared_distances
    labels = np.zeros(len(points), np.intp)
    squared_errors = np.full(len(points), np.inf)
    # A block of centroids at a time, because all k times n distances may not fit in memory.
    for block in points.split_distance_rows(len(centroids)):
        squared_distances = measure_distances(centroids.take_rows(block))
        block_minima = squared_distances.min(axis=0)
        is_nearer = block_minima < squared_errors
        labels = np.where(is_nearer, block.start + squared_distances.argmin(axis=0), labels)
        squared_errors = np.where(is_nearer, block_minima, squared_errors)
    return labels, squared_errors


def relocate_empty_clusters(
    nearest_labels: IntArray, squared_errors: FloatArray, weights: FloatArray, k: int
) -> IntArray:
    """Give each empty cluster, which has no mean, the point with the largest error that is not alone in its own.

    Points of weight 0 do not count.
    """
    labels, is_counted = nearest_labels.copy(), weights > 0
    for empty_label in (np.bincount(labels, is_counted, k) == 0).nonzero()[0]:
        is_removable = is_counted & (np.bincount(labels, is_counted)[labels] > 1)
        labels[np.where(is_removable, squared_errors, -1).argmax()] = empty_label
    return labels


# Step 3: update.


def update_centroids(points: Points, labels: IntArray) -> Points:
    """Return the weighted mean of the points of each label."""
    means, _ = points.compute_centroids_and_errors(labels)
    return means


# Step 4: stop.


def measure_movement(centroids: Points, updated_centroids: Points) -> float:
    """Return the square root of the sum of the squared Euclidean distances that the centroids moved."""
    displacements = Points(subtract_matrices(updated_centroids.matrix, centroids.matrix), centroids.centered)
    return float(displacements.squared_norms.sum() ** 0.5)
