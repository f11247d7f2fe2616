"""The incremental SSE and the move gains, compared with brute force."""

import numpy as np
import pytest

from tests.kmeans.helpers import compute_sse, make_irregular_array, make_partition


@pytest.mark.parametrize("seed", range(3))
def test_move_gains_match_brute_force(storage, seed):
    partition, array, row_ranks = make_partition(make_irregular_array(seed), storage, 4)
    labels = partition.labels[row_ranks]
    gains = partition.move_gains
    assert partition.sse == pytest.approx(compute_sse(array, labels))
    targets = dict(zip(gains.improving_rows, gains.targets, strict=True))
    for point, weight in enumerate(np.bincount(row_ranks)):
        # Label 4 is a new cluster, so moving there gives the removal gain.
        *decreases, removal_gain = (
            partition.sse - compute_sse(array, np.where(row_ranks == point, target, labels)) for target in range(5)
        )
        assert gains.removal_gains[point] * weight == pytest.approx(removal_gain)
        decreases[partition.labels[point]] = -np.inf
        assert gains.net_gains[point] * weight == pytest.approx(max(decreases))
        assert targets.get(point) == (np.argmax(decreases) if max(decreases) > 0 else None)


def test_move_points_updates_sse_for_existing_and_new_clusters(storage):
    partition, array, row_ranks = make_partition(make_irregular_array(0), storage, 4)
    rows = partition.problem.indices[::2]
    moved = partition.move_points(rows, (partition.labels[rows] + 1 + rows % 3) % 5, 5)
    assert moved.sse == pytest.approx(compute_sse(array, moved.labels[row_ranks]))
    assert partition.sse == pytest.approx(compute_sse(array, partition.labels[row_ranks]))
