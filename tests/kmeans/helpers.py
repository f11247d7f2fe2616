"""Test data and brute-force reference calculations for the K-Means tests."""

import numpy as np

from lastfm_clusters.kmeans.dense import Dense
from lastfm_clusters.kmeans.points import Points
from lastfm_clusters.kmeans.search.objective import Partition
from lastfm_clusters.kmeans.search.problem import build_problem, compute_canonical_order
from lastfm_clusters.kmeans.sparse import Sparse


def compute_sse(array, labels):
    """Return the SSE of `labels` directly from its definition."""
    labels = np.asarray(labels)
    clusters = [array[labels == label] for label in set(labels)]
    return sum(((cluster - cluster.mean(axis=0)) ** 2).sum() for cluster in clusters)


def make_irregular_array(seed, row_count=40, column_count=30):
    """Return rows of varied density, with duplicates, one zero row and one exclusive feature."""
    rng = np.random.default_rng(seed)
    shape = (row_count, column_count)
    array = rng.normal(size=shape) * (rng.random(shape) < rng.random((row_count, 1)) ** 3)
    array[:, 0] = 0
    array[1, 0] = 2
    array[2] = 0
    array[-6:] = array[[1, 1, 3, 4, 4, 4]]
    return array


def make_points(array, storage):
    """Return `array` as `Points` for a value of the `storage` fixture."""
    matrix = Dense(array) if storage == "dense" else Sparse.from_matrix(Dense(array))
    return Points(matrix, centered=storage == "centered")


def make_partition(array, storage, cluster_count):
    """Return a random partition, every row's coordinates, and each row's index in the partition."""
    points = make_points(array, storage)
    order = compute_canonical_order(points)
    problem = build_problem(points, order, float)
    labels = np.random.default_rng(0).permutation(len(problem)) % cluster_count
    return Partition.from_labels(problem, labels), points.to_array(), order.row_ranks
