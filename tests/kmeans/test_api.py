"""`fit` and `choose_k`, compared with brute force, SciPy and scikit-learn."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from lastfm_clusters import Record, choose_k, fit
from lastfm_clusters.kmeans import metrics
from lastfm_clusters.kmeans.search.search import FINAL_TOLERANCE
from tests.factories import make_records, make_tag_table
from tests.kmeans.helpers import compute_sse

TABLE = make_tag_table(120, seed=1)
DENSE = DictVectorizer(sparse=False).fit_transform(TABLE.values())
ROW_STRATEGY = st.lists(
    st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 100), min_size=1), min_size=1, max_size=25
)


def group_names_by_label(names, labels):
    return {
        frozenset(name for name, label in zip(names, labels, strict=True) if label == cluster) for cluster in labels
    }


def test_fit_returns_labels_centroids_and_sse():
    data = [
        Record("a", {"rock": 100}),
        Record("b", {"rock": 100, "metal": 60}),
        Record("cluster", {"jazz": 100}),
    ]
    result = fit(data, k=2)
    assert result.labels == [0, 0, 1]
    assert result.centroids == [{"rock": 100, "metal": 30}, {"jazz": 100}]
    assert result.sse == 2 * 30**2


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_search_matches_exhaustive_search(seed):
    points = np.random.default_rng(seed).normal(size=(8, 3))
    labelings = (labels for labels in itertools.product(range(3), repeat=7) if len({0, *labels}) == 3)
    assert fit(points, k=3).sse == pytest.approx(min(compute_sse(points, (0, *labels)) for labels in labelings))


@given(ROW_STRATEGY, st.data())
@pytest.mark.slow
def test_fit_returns_local_minimum_with_k_clusters_and_exact_sse(rows, data):
    points = DictVectorizer(sparse=False).fit_transform(rows)
    k = data.draw(st.integers(1, len(np.unique(points, axis=0))))
    result = fit([Record("", row) for row in rows], k)
    assert len(result.labels) == len(rows) and set(result.labels) == set(range(k))
    assert result.sse == pytest.approx(compute_sse(points, result.labels), abs=1e-6)
    for row, target in itertools.product(range(len(rows)), range(k)):
        moved = [*result.labels[:row], target, *result.labels[row + 1 :]]
        assert compute_sse(points, moved) >= result.sse * (1 - FINAL_TOLERANCE) - 1e-6


@pytest.mark.parametrize(("artist_count", "k"), [(120, 9), (3000, 20)])
@pytest.mark.slow
def test_sparse_search_is_order_independent_and_matches_ten_restarts(artist_count, k):
    table = make_tag_table(artist_count, seed=2)
    reversed_table = {name: dict(reversed(tags.items())) for name, tags in reversed(table.items())}
    result = fit(make_records(table), k)
    assert group_names_by_label(table, result.labels) == group_names_by_label(
        reversed_table, fit(make_records(reversed_table), k).labels
    )
    points = DictVectorizer(sparse=False).fit_transform(table.values())
    assert result.sse <= KMeans(k, n_init=10, random_state=0).fit(points).inertia_


@pytest.mark.parametrize(("shape", "k"), [((600, 2), 25), ((4000, 12), 9)])
@pytest.mark.slow
def test_dense_search_is_order_and_thread_independent_and_matches_ten_restarts(shape, k):
    points = np.random.default_rng(3).random(shape) ** 2
    result = fit(points, k)
    with threadpool_limits(1):
        assert fit(points[::-1, ::-1], k).labels[::-1] == result.labels
    # Data without clusters has many local minima within 0.25% of each other.
    assert result.sse <= 1.0025 * KMeans(k, n_init=10, random_state=0).fit(points).inertia_


@pytest.mark.slow
def test_all_seeds_reach_same_sse_on_small_input():
    points = np.random.default_rng(7).random((160, 2)) ** 2
    sses = [fit(points, 25, seed=seed).sse for seed in range(6)]
    assert max(sses) == pytest.approx(min(sses))


@pytest.mark.parametrize(("distance", "metric"), [("cosine", "cosine"), ("pearson", "correlation")])
def test_distances_agree_with_scipy(distance, metric):
    result = fit(make_records(TABLE), 5, distance=distance)
    clusters = [DENSE[np.array(result.labels) == label] for label in range(5)]
    assert result.sse == pytest.approx(
        sum(cdist(cluster, cluster, metric).sum() / len(cluster) for cluster in clusters)
    )


def test_tfidf_matches_documented_formula():
    weighted = np.sqrt(DENSE) * (1 + np.log((1 + len(DENSE)) / (1 + (DENSE > 0).sum(axis=0))))
    weighted /= np.linalg.norm(weighted, axis=1)[:, None]
    result = fit(make_records(TABLE), 5, weighting="tfidf")
    assert result.sse == pytest.approx(compute_sse(weighted, result.labels))


def test_lloyd_agrees_with_scikit_learn_from_dicts_and_from_arrays():
    reference = KMeans(4, init=DENSE[:4], n_init=1, tol=0).fit(DENSE)
    from_dicts = fit(make_records(TABLE), 4, algorithm="lloyd", init=list(TABLE.values())[:4], tolerance=0)
    from_arrays = fit(DENSE, 4, algorithm="lloyd", init=DENSE[:4], tolerance=0)
    assert from_dicts.labels == from_arrays.labels == reference.labels_.tolist()


@pytest.mark.parametrize("init", ["k-means++", "random", "bounding-box", np.zeros((15, DENSE.shape[1]))])
def test_lloyd_leaves_no_empty_cluster(init):
    assert set(fit(DENSE, 15, algorithm="lloyd", init=init, max_iterations=2).labels) == set(range(15))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.array([[0], [0], [1]]), {"k": 3}, "k is 3, but there are only 2 distinct rows among the 3"),
        ([], {"k": 1}, "0 rows"),
        ([Record("a", {"x": float("nan")})], {"k": 1}, "nan for the feature 'x'"),
        ([Record("a", {"x": "much"})], {"k": 1}, "names to numbers"),
        ([[1, 2]], {"k": 1}, "Records or of dicts"),
        (np.ones(3), {"k": 1}, "1-D"),
        (DENSE, {"k": 2.5}, "not 2.5"),
        (DENSE, {"k": 2, "distance": "manhattan"}, "manhattan"),
        (DENSE, {"k": 2, "init": "random"}, "lloyd"),
        (DENSE, {"k": 2, "algorithm": "lloyd", "init": DENSE[:3]}, "3 centroids"),
        (DENSE, {"k": 2, "algorithm": "lloyd", "tolerance": -1}, "tolerance"),
        (np.eye(501), {"k": 501}, "at most 500"),
    ],
)
def test_invalid_arguments_raise_descriptive_errors(data, options, message):
    with pytest.raises(ValueError, match=message):
        fit(data, **options)


def test_sweep_sse_decreases_and_silhouette_matches_scikit_learn():
    sweep = choose_k(make_records(TABLE), 1, 6)
    sses = [score.sse for score in sweep.scores]
    assert sses == sorted(sses, reverse=True)
    assert sweep.scores[0].silhouette is None
    assert sweep.scores[3].silhouette == pytest.approx(silhouette_score(DENSE, fit(DENSE, 4).labels))


def test_separated_clusters_are_clear_and_noise_is_not():
    noise = np.random.default_rng(0).normal(size=(90, 6))
    separated = choose_k(noise + 20 * np.eye(6).repeat(15, axis=0))
    assert (separated.clear, separated.suggested, separated.elbow) == (True, 6, 6)
    assert not choose_k(noise).clear


def test_sampled_silhouette_approximates_exact_and_reports_sample_size(monkeypatch):
    data = make_records(make_tag_table(900))
    exact = choose_k(data, 5, 5)
    monkeypatch.setattr(metrics, "MAX_EXACT_SILHOUETTE_ROWS", 600)
    sampled = choose_k(data, 5, 5)
    assert (exact.silhouette_sample, sampled.silhouette_sample) == (None, 500)
    assert sampled.scores[0].silhouette == pytest.approx(exact.scores[0].silhouette, abs=0.02)


def test_single_k_is_never_clear():
    points = np.random.default_rng(0).normal(size=(30, 3)) + 50 * np.eye(3).repeat(10, axis=0)
    assert choose_k(points, 3, 4).clear
    assert not choose_k(points, 3, 3).clear
