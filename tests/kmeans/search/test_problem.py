"""Row deduplication."""

import itertools

import numpy as np

from lastfm_clusters.kmeans.search.problem import compute_canonical_order
from tests.kmeans.helpers import make_points


def test_only_identical_rows_are_deduplicated(storage):
    rows = np.array(list(itertools.product([0.0, 1.0, -1.0], repeat=7)))
    order = compute_canonical_order(make_points(np.vstack([rows, -rows]), storage))
    assert order.weights.tolist() == [2] * len(rows)
