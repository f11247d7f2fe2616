"""`GenreVectorizer` produces the features that `cluster` clusters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans as SklearnKMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import lastfm_clusters as lc
from lastfm_clusters.analysis.history import cluster_snapshot
from lastfm_clusters.estimator import GenreVectorizer, KMeans
from lastfm_clusters.sources import parse_source
from tests.factories import make_filtered_snapshot, make_tag_table


@pytest.mark.parametrize("artist_count", [40, 1500])
@pytest.mark.parametrize("options", [{}, {"top_tags": 15, "ignore_tags": ["rock"]}], ids=str)
def test_matrix_equals_clustered_features(artist_count, options):
    table = {"Untagged": {}, "Own Name": {"own name": 9, "jazz": 5}} | make_tag_table(artist_count, seed=2)
    report = cluster_snapshot(parse_source("t.json"), make_filtered_snapshot(table, k=4, **options))
    vectorizer = clone(GenreVectorizer(**options))
    matrix = vectorizer.fit_transform(table)
    rows = [list(table).index(artist.name) for artist in report.artists]
    assert vectorizer.get_feature_names_out().tolist() == report.dataset.table.features
    assert np.allclose(matrix[rows].toarray(), report.dataset.get_coordinates(np.arange(len(rows))))
    assert matrix[rows].nnz == matrix.nnz and matrix.shape[0] == len(table)
    assert np.allclose(pickle.loads(pickle.dumps(vectorizer)).transform(table).toarray(), matrix.toarray())
    assert KMeans(4, random_state=0).fit(matrix[rows]).labels_.tolist() == report.labels.tolist()


def test_single_row_has_hand_computed_weights():
    vectorizer = GenreVectorizer()
    matrix = vectorizer.fit_transform(iter([{"Bebop": 100, "piano": 50, "seen live": 70}]))
    weights = np.array([100**0.7, 1.4 * 90**0.7, 50**0.7])
    assert vectorizer.get_feature_names_out().tolist() == ["bebop", "jazz", "piano"]
    assert matrix.toarray()[0] == pytest.approx(weights / np.linalg.norm(weights))


def test_transform_maps_unseen_genres_to_ancestors_and_unusable_rows_to_zero():
    vectorizer = GenreVectorizer().fit([{"bebop": 1, "canadian": 1}, {"thrash metal": 1}])
    rows = [{"FREE JAZZ": 3}, {"seen live": 1}, {"canadian": 1}, {"polka": 1}, {}]
    frame = pd.DataFrame(vectorizer.transform(rows).toarray(), columns=vectorizer.get_feature_names_out())
    assert frame.stack()[lambda values: values != 0].to_dict() == {(0, "jazz"): 1}
    assert vectorizer.transform([]).shape == (0, frame.shape[1])


@pytest.mark.parametrize("estimator", [SklearnKMeans(2, n_init=1), PCA(2)], ids=lambda item: type(item).__name__)
def test_scikit_learn_estimators_accept_matrix(estimator):
    rows = list(make_tag_table(1500, seed=2).values())
    assert make_pipeline(GenreVectorizer(), estimator).fit_transform(rows).shape == (1500, 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"jazz": 1}, {"rock": -1}], "Row 1 of X has the weight -1"),
        (["jazz"], "Row 0 of X has 'jazz' as its tags"),
        (pd.DataFrame({"jazz": [1]}), "it is a DataFrame"),
        ([{"seen live": 1}], "None of the 1 rows"),
    ],
)
def test_invalid_rows_raise_error(rows, message):
    with pytest.raises(lc.InputError, match=message):
        GenreVectorizer().fit(rows)


def test_transform_before_fit_raises_error():
    with pytest.raises(NotFittedError):
        GenreVectorizer().transform([{"jazz": 1}])
