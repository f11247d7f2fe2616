"""The scikit-learn estimator."""

import importlib
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from lastfm_clusters import fit
from lastfm_clusters.estimator import KMeans


def test_estimator_passes_scikit_learn_checks():
    check_estimator(KMeans(n_clusters=3, random_state=0), on_skip=None)


def test_pipeline_matches_fit():
    wine = load_wine().data
    scaled = StandardScaler().fit_transform(wine)
    pipeline = make_pipeline(StandardScaler(), KMeans(5, random_state=3))
    expected = fit(scaled, 5, seed=3)
    assert pipeline.fit_predict(wine).tolist() == pipeline.predict(wine).tolist() == expected.labels
    model = pipeline[-1]
    assert model.inertia_ == expected.sse == pytest.approx(-pipeline.score(wine))
    assert model.cluster_centers_[0] == pytest.approx(scaled[model.labels_ == 0].mean(axis=0))
    assert pipeline.transform(wine) == pytest.approx(cdist(scaled, model.cluster_centers_))


def test_integer_random_state_is_used_as_seed():
    noise = np.random.default_rng(0).normal(size=(1500, 8))
    sses = [KMeans(12, random_state=seed).fit(noise).inertia_ for seed in (1, 2)]
    assert sses == [fit(noise, 12, seed=seed).sse for seed in (1, 2)] and sses[0] != sses[1]


def test_missing_scikit_learn_raises_error_with_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, "lastfm_clusters.estimator")
    with pytest.raises(ImportError, match="pip install 'scikit-learn"):
        importlib.import_module("lastfm_clusters.estimator")


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_transform_and_score_keep_input_scale(scale):
    model = KMeans(2, random_state=0).fit(scale * np.array([[0.0], [2], [1], [10]]))
    assert model.transform([[4 * scale]])[0] / scale == pytest.approx([3, 6])
    assert model.score([[4 * scale]]) / scale**2 == pytest.approx(-9)


def test_predict_transform_and_score_read_cluster_centers():
    model = KMeans(2, random_state=0).fit([[0.0], [1], [9], [10]])
    model.cluster_centers_ = np.array([[20.0], [4], [-3]])
    assert model.predict([[0], [9], [15]]).tolist() == [2, 1, 0]
    assert model.transform([[0]]).tolist() == [[20, 4, 3]] and len(model.get_feature_names_out()) == 3
    model.cluster_centers_[2] = 1
    assert model.score([[0], [9]]) == -(1 + 25)
