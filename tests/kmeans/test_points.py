"""Distances and centroids, compared with direct subtraction."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.kmeans.helpers import make_irregular_array, make_points


@pytest.mark.parametrize(
    ("storage", "offset"), [("dense", 0), ("sparse", 0), ("centered", 0), ("dense", 1e12), ("sparse", 1e12)]
)
def test_distances_centroids_and_errors_match_direct_subtraction(storage, offset):
    array = make_irregular_array(0)
    labels = np.arange(40) % 4
    array[labels > 0, 5] = offset
    points = make_points(array, storage)
    array = points.to_array()
    assert points.compute_squared_distances(points) == pytest.approx(cdist(array, array, "sqeuclidean"))
    means = np.array([array[labels == label].mean(axis=0) for label in range(4)])
    centroids, errors = points.compute_centroids_and_errors(labels)
    assert centroids.to_array() == pytest.approx(means)
    assert errors == pytest.approx(((array - means[labels]) ** 2).sum(axis=1))
