"""Dense storage."""

import numpy as np
import pytest

from lastfm_clusters.kmeans.dense import Dense


def test_sums_and_ranges_cover_all_row_blocks():
    array = np.random.default_rng(0).normal(size=(3001, 50))
    array[-1, 0] = 99
    labels = np.arange(3001) % 3
    assert Dense(array).sum_by_label(labels, np.ones(3001)).values[1] == pytest.approx(array[1::3].sum(axis=0))
    assert np.array_equal(Dense(array).compute_column_ranges(), [array.min(axis=0), array.max(axis=0)])
