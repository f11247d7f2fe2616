"""`sample_weight` in `fit` and in the estimator."""

import numpy as np
import pytest
from scipy.sparse import random_array
from scipy.spatial.distance import cdist

from lastfm_clusters import InputError, euclidean_distance, fit
from lastfm_clusters.estimator import KMeans

LINE = np.array([[0.0], [1.0], [4.0], [10.0], [11.0], [1e90]])
LLOYD = {"algorithm": "lloyd"}


@pytest.mark.parametrize("keywords", [{}, LLOYD, {**LLOYD, "distance": euclidean_distance}])
def test_centroids_and_sse_are_weighted(keywords):
    result = fit(LINE, 2, sample_weight=[1.5, 0.5, 0, 0.5, 0.5, 0], **keywords)
    assert result.sse == pytest.approx(0.625)
    assert sorted(centroid["0"] for centroid in result.centroids) == [0.25, 10.5]
    assert result.labels[0] == result.labels[2] != result.labels[3]


@pytest.mark.parametrize("shape", [(60, 12), (400, 500)])
@pytest.mark.parametrize(
    "keywords",
    [{}, {"weighting": "tfidf"}, {"distance": "pearson"}, LLOYD, {**LLOYD, "init": "random"}],
)
def test_integer_weights_equal_repeated_rows(keywords, shape):
    rng = np.random.default_rng(0)
    array = random_array(shape, density=10 / shape[1], random_state=0).toarray()
    weights = rng.integers(4, size=len(array))
    weighted, repeated = fit(array, 5, sample_weight=weights, **keywords), fit(array.repeat(weights, 0), 5, **keywords)
    assert np.repeat(weighted.labels, weights).tolist() == repeated.labels
    assert weighted.sse == pytest.approx(repeated.sse)
    assert np.array(weighted.labels)[weights == 0].tolist() == repeated.predict(array[weights == 0])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("keywords", [{}, LLOYD, {**LLOYD, "init": "bounding-box", "max_iterations": 1}])
def test_weights_of_any_range_give_k_clusters_and_their_sse(keywords, seed):
    rng = np.random.default_rng(seed)
    array = rng.normal(size=(60, 3))
    weights = 10.0 ** rng.uniform(-(seed**2), seed, 60) * (rng.random(60) < 0.7)
    result = fit(array, 9, sample_weight=weights, **keywords)
    labels = np.array(result.labels)
    means = np.array([np.average(array[labels == label], 0, weights[labels == label]) for label in range(9)])
    assert result.sse == pytest.approx(weights @ ((array - means[labels]) ** 2).sum(axis=1))
    assert np.array_equal(labels[weights == 0], cdist(array[weights == 0], means).argmin(axis=1))


@pytest.mark.parametrize("scale", [1e-30, 0.003, 7.5, 1e30])
def test_scaling_the_weights_scales_the_sse(scale):
    rng = np.random.default_rng(0)
    array, weights = rng.normal(size=(100, 2)), rng.uniform(0.1, 5, 100)
    expected_sse = fit(array, 4, sample_weight=weights).sse
    assert fit(array, 4, sample_weight=weights * scale).sse / scale == pytest.approx(expected_sse, rel=0.01)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [1, np.inf], [0, 0], [[1], [1]], ["a", "b"], 2])
def test_invalid_weights_are_rejected(weights):
    with pytest.raises(InputError, match="sample_weight"):
        fit(LINE[:2], 1, sample_weight=weights)


def test_rows_of_weight_zero_do_not_count_toward_k():
    with pytest.raises(InputError, match="only 2 distinct rows"):
        fit(LINE[:3], 3, sample_weight=[1, 0, 1])


def test_estimator_methods_use_weights():
    rows, weights, model = LINE[:5], [3, 1, 0, 1, 1], KMeans(2, random_state=0)
    assert model.fit_transform(rows, sample_weight=weights)[0].tolist() == [0.25, 10.5]
    assert model.fit_predict(rows, sample_weight=weights).tolist() == [0, 0, 0, 1, 1]
    assert model.inertia_ == -model.score(rows, sample_weight=weights) == 1.25
