"""Lloyd's algorithm with a distance function."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import lastfm_clusters as lc
from tests.factories import make_tag_table

# A feature that all rows share prevents ties between distances, which rounding would break either way.
TAG_ROWS = [tags | {"shared": index + 1} for index, tags in enumerate(make_tag_table(60, seed=1).values())]
POINTS = np.random.default_rng(0).normal(size=(40, 3))


def compute_manhattan_distance(first, second):
    return sum(abs(first.get(key, 0) - second.get(key, 0)) for key in {*first, *second})


def compute_jaccard_distance(first, second):
    return 1 - len(first.keys() & second.keys()) / len(first.keys() | second.keys())


def test_euclidean_distance_treats_missing_key_as_zero():
    assert lc.euclidean_distance({"rock": 3, "pop": 7}, {"jazz": 4, "pop": 7}) == 5
    assert lc.euclidean_distance({}, {}) == 0
    assert lc.euclidean_distance({"x": 3e200}, {"y": 4e200}) == pytest.approx(5e200)


@pytest.mark.parametrize("init", ["k-means++", "random", "bounding-box"])
@pytest.mark.parametrize(
    ("data", "weighting"),
    [
        (TAG_ROWS, "frequency"),
        (TAG_ROWS, "tfidf"),
        (POINTS * 1e12 + 1e16, "frequency"),
        (csr_array(POINTS), "frequency"),
    ],
    ids=["dicts", "tfidf", "scaled array", "sparse"],
)
def test_euclidean_function_matches_named_distance(data, weighting, init):
    options = {"algorithm": "lloyd", "init": init, "weighting": weighting, "seed": 2}
    expected = lc.fit(data, 4, **options)
    result = lc.fit(data, 4, distance=lc.euclidean_distance, **options)
    assert (result.labels, result.centroids) == (expected.labels, expected.centroids)
    assert result.sse == pytest.approx(expected.sse)
    assert pickle.loads(pickle.dumps(result)).predict(data) == expected.predict(data)


def test_function_decides_assignment_prediction_and_sse():
    # (0, 0) is nearer to (2, 2) by Euclidean distance, 2.83 against 3, and to (-3, 0) by Manhattan, 3 against 4.
    centroids = [{"x": 2, "y": 2}, {"x": -3}]
    result = lc.fit([*centroids, {}], 2, algorithm="lloyd", init=centroids, distance=compute_manhattan_distance)
    assert result.labels == [0, 1, 1] and result.centroids == [{"x": 2, "y": 2}, {"x": -1.5}]
    assert result.sse == 2 * 1.5**2
    # (1.3, 0) is at Manhattan distances 2.7 and 2.8, and (1, 0) at 3 and 2.5. Both are Euclidean-nearer to (2, 2).
    assert result.predict([{"x": 1.3}, {"x": 1}]) == [0, 1] and result.predict([]) == []


def test_sse_sums_squares_of_function():
    result = lc.fit([{"x": 1, "y": 1}, {"x": 3, "y": 5}], 1, algorithm="lloyd", distance=compute_manhattan_distance)
    assert result.sse == 2 * (1 + 2) ** 2


def test_kmeans_plus_plus_samples_by_function():
    def compute_y_distance(first, second):
        return abs(first["y"] - second["y"])

    # Only the last row differs in y, so it becomes a centroid, although x has the wider range.
    rows = [{"x": 1000 * index, "y": 0} for index in range(20)] + [{"x": 0, "y": 1}]
    for seed in range(5):
        result = lc.fit(rows, 2, algorithm="lloyd", distance=compute_y_distance, seed=seed, max_iterations=1)
        assert result.labels.count(result.labels[-1]) == 1


def test_predict_passes_unknown_features_to_function():
    rows = [{"a": 1}, dict.fromkeys("abcdefgh", 1)]
    result = lc.fit(rows, 2, algorithm="lloyd", init=rows, distance=compute_jaccard_distance)
    # Jaccard similarities: 1/2 against 2/8, and with ten unknown features 1/12 against 2/18.
    assert result.predict([dict.fromkeys("ab", 1), dict.fromkeys("abqrstuvwxyz", 1)]) == [0, 1]


@pytest.mark.parametrize("convert", [list, pd.DataFrame, iter])
def test_function_can_index_every_feature_of_complete_rows(convert):
    def compute_distance(first, second):
        return abs(first["x"] - second["x"]) + abs(first["y"] - second["y"])

    rows = [{"x": 0, "y": 0}, {"x": 0, "y": 1}, {"x": 9, "y": 0}]
    result = lc.fit(convert(rows), 2, algorithm="lloyd", init=rows[::2], distance=compute_distance)
    assert result.labels == result.predict(convert(rows)) == [0, 0, 1]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1, None, "1"])
def test_invalid_distance_raises_error_with_value(value):
    with pytest.raises(lc.InputError, match=f"returned {value!r} for the row {{'x': 1.0}}"):
        lc.fit([{"x": 1}], 1, algorithm="lloyd", distance=lambda first, second: value)


@pytest.mark.parametrize(
    "function", [lc.fit, lc.choose_k, lambda _, k, distance: lc.cluster("sample", distance=distance)]
)
def test_default_search_rejects_function(function):
    with pytest.raises(lc.InputError, match='algorithm="lloyd"'):
        function(TAG_ROWS, 2, distance=lc.euclidean_distance)


def test_function_gets_fitted_feature_names():
    result = lc.fit([{0: 1}, {0: 9}], 2, algorithm="lloyd", init=[{0: 1}, {0: 9}], distance=lc.euclidean_distance)
    assert result.predict([{"0": 1}, {"0": 9}]) == [0, 1]
