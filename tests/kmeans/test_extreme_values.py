"""Precision and memory with large offsets, extreme scales and very many features."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from lastfm_clusters import choose_k, fit
from lastfm_clusters.analysis.trace import TraceInput, trace_lloyd
from lastfm_clusters.kmeans.api import LloydOptions, iterate_lloyd
from lastfm_clusters.kmeans.dataset import Dataset
from lastfm_clusters.kmeans.validation import FeatureTable

TRUE_LABELS = np.arange(90) % 3
BLOBS = np.random.default_rng(0).normal(size=(90, 2)) + np.array([[0, 0], [20, 0], [0, 20]])[TRUE_LABELS]
TRUE_SSE = sum(BLOBS[label == TRUE_LABELS].var(axis=0).sum() * 30 for label in range(3))


def is_same_partition(labels, true_labels):
    return len(set(zip(labels, true_labels, strict=True))) == len(set(true_labels)) == len(set(labels))


@pytest.mark.parametrize("empty_columns", [0, 60], ids=["dense", "sparse"])
@pytest.mark.parametrize("offset", [1e4, 1.8e9, -1.8e18, 1e60])
def test_large_offset_column_with_one_zero(offset, empty_columns):
    rows = np.vstack([np.column_stack([BLOBS, np.full(90, offset)]), [0, 0, 0]])
    rows = np.pad(rows, [(0, 0), (0, empty_columns)])
    result = fit(rows, 4)
    assert is_same_partition(result.labels, [*TRUE_LABELS, 3])
    assert result.sse == pytest.approx(TRUE_SSE)
    assert result.predict(rows) == result.labels
    assert is_same_partition(fit(rows, 4, algorithm="lloyd", init=rows[[0, 1, 2, 90]]).labels, [*TRUE_LABELS, 3])


def test_nested_clusters_are_found_at_several_scales():
    rows = np.vstack([np.column_stack([BLOBS, np.full(90, offset)]) for offset in (0, 1e9, 1e40)])
    rows[:90] += [1e9, -1e9, 0]
    true_labels = np.concatenate([TRUE_LABELS, TRUE_LABELS + 3, TRUE_LABELS + 6])
    assert is_same_partition(fit(rows, 9).labels, true_labels)
    expected = silhouette_score(cdist(rows, rows), true_labels, metric="precomputed")
    assert choose_k(rows, 9, 9).scores[0].silhouette == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e-25, 1e25, 1e90])
def test_result_is_scale_invariant(scale):
    rows = np.column_stack([BLOBS * scale, np.ones(90)])
    result = fit(rows, 3)
    sweep = choose_k(rows, 2, 6)
    assert is_same_partition(result.labels, TRUE_LABELS) and result.predict(rows) == result.labels
    assert result.sse == pytest.approx(TRUE_SSE * scale * scale, rel=1e-6, abs=0)
    assert (sweep.suggested, sweep.elbow, sweep.clear) == (3, 3, True)


def test_dataset_returns_unscaled_coordinates():
    rows = BLOBS * 1e12 + [1e18, 0]
    dataset = Dataset(FeatureTable.from_data(rows))
    means = np.array([rows[label == TRUE_LABELS].mean(axis=0) for label in range(3)])
    assert np.array_equal(dataset.get_coordinates(np.arange(90)), rows)
    assert dataset.compute_centroids(TRUE_LABELS) == pytest.approx(means)
    assert dataset.compute_squared_distances(4) == pytest.approx(((rows - rows[4]) ** 2).sum(axis=1))
    projected = dataset.project_to_plane(np.arange(90), 20).coordinates
    assert cdist(projected, projected) == pytest.approx(cdist(rows, rows))
    trace = trace_lloyd(TraceInput(dataset, ["x", "y"]), LloydOptions(3, 0, rows[:3], 9, 1e6))
    first, second = trace.steps
    assert trace.initial_centroids == rows[:3].tolist()
    assert np.array(first.moved["centroids"]) == pytest.approx(means)
    assert first.movement == pytest.approx(np.linalg.norm(means - rows[:3]))
    assert second.assigned["error"] == pytest.approx(TRUE_SSE * 1e24)
    assert len(list(iterate_lloyd(dataset, LloydOptions(3, 0, rows[:3], 9, 1e14)))) == 1


def measure_peak_memory(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_rare_features_separate_clusters_without_dense_sums():
    rng = np.random.default_rng(0)
    true_labels = np.arange(600) % 60
    rows = [{f"{label} {word}": 1.0 for word in rng.choice(1500, 600, replace=False)} for label in true_labels]
    table = FeatureTable.from_data(rows)
    labels, peak_bytes = measure_peak_memory(lambda: Dataset(table).search_labels(60, 0))
    assert is_same_partition(labels, true_labels)
    assert peak_bytes < 2 * 8 * len(table.features) * 120


def test_input_array_is_not_modified_and_memory_is_bounded():
    rows = np.random.default_rng(0).normal(size=(4000, 200))
    rows.flags.writeable = False
    assert measure_peak_memory(lambda: fit(rows, 5))[1] < 2 * rows.nbytes


def test_sparse_input_imports_neither_pandas_nor_scikit_learn():
    script = """
import sys
from lastfm_clusters import choose_k
choose_k([{f"a{n % 700}": 1, f"b{n % 900}": 2} for n in range(3000)], 2, 3)
assert not {"pandas", "sklearn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
