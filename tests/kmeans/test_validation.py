"""The input types and the validation of `fit` and `Clustering.predict`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csc_matrix, csr_array

from lastfm_clusters import InputError, Record, choose_k, fit
from tests.factories import make_tag_table

ROWS = list(make_tag_table(700, seed=4).values())
FRAME = pd.DataFrame(ROWS).fillna(0)
OPTIONS = [{}, {"distance": "cosine"}, {"distance": "pearson"}, {"weighting": "tfidf"}]


def transform_reference(array, training, distance="euclidean", weighting="frequency"):
    if weighting == "tfidf":
        array = np.sqrt(array) * (1 + np.log((1 + len(training)) / (1 + (training > 0).sum(axis=0))))
    if distance == "pearson":
        array = array - array.mean(axis=1, keepdims=True)
    if (distance, weighting) != ("euclidean", "frequency"):
        array = array / np.linalg.norm(array, axis=1, keepdims=True)
    return array


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_result_is_independent_of_input_type(options):
    array = FRAME.to_numpy()
    expected = fit(ROWS, 30, **options)
    for data in ([Record("", row) for row in ROWS], FRAME, array, csr_array(array), csc_matrix(array)):
        result = fit(data, 30, **options)
        assert result.labels == expected.labels
        assert result.sse == pytest.approx(expected.sse)
    assert fit(FRAME, 30, **options).centroids == expected.centroids


def test_choose_k_accepts_dataframe_and_dicts():
    assert choose_k(FRAME[:60], 2, 4).suggested == choose_k(ROWS[:60], 2, 4).suggested


def test_duplicate_sparse_entries_are_summed():
    assert fit(coo_array(([1, 2, 0], ([0, 0, 0], [1, 1, 0]))), 1).centroids == [{"1": 3}]


@pytest.mark.parametrize("column_count", [12, FRAME.shape[1]], ids=["dense", "sparse"])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_predict_returns_nearest_centroid_in_transformed_space(options, column_count):
    frame = FRAME.iloc[:, :column_count]
    frame = frame[frame.any(axis=1)]
    training, new = frame[:200].to_numpy(), frame[200:]
    result = pickle.loads(pickle.dumps(fit(frame[:200], 8, **options)))
    points = transform_reference(training, training, **options)
    labels = np.array(result.labels)
    means = np.array([points[labels == label].mean(axis=0) for label in range(8)])
    differences = transform_reference(new.to_numpy(), training, **options)[:, None] - means
    expected = (differences**2).sum(axis=2).argmin(axis=1).tolist()
    dicts = [{**row, "unknown": 500} for row in new.to_dict("records")]
    for data in (new[new.columns[::-1]].assign(unseen=500), new.to_numpy(), csr_array(new.to_numpy()), dicts):
        assert result.predict(data) == expected
    assert [result.predict([row])[0] for row in dicts[:20]] == expected[:20]
    assert result.predict([]) == []


def test_predict_maps_unknown_features_to_origin():
    result = fit([{"a": 9}, {"a": 8}, {"b": 1}], 2)
    assert result.predict([{"c": 5}, {}, {"a": 7}]) == [1, 1, 0]
    assert result.predict(pd.DataFrame({"a": [7, 0]})) == [0, 1]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("data", [[{}, {}], np.zeros((2, 0)), np.zeros((2, 3)), np.full((2, 3), 0.1)])
def test_identical_rows_form_one_cluster(data, options):
    result = fit(data, 1, **options)
    assert (result.labels, result.sse, result.predict(data)) == ([0, 0], 0, [0, 0])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"a": [1, None]}), "Row 1 has nan for the feature 'a'"),
        (pd.DataFrame({"a": [1, None]}, dtype="Int64"), "Row 1 has nan for the feature 'a'"),
        (pd.DataFrame({"a": [1], "name": ["x"], "day": pd.to_datetime([0])}), "not numeric: 'name', 'day'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column named 'a'"),
        (csr_array([[0, np.inf]]), "Row 0 has inf for the feature '1'"),
        (csr_array([[1j]]), "complex"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        ({"a": 1}, "list of Records or of dicts"),
        (None, "list of Records or of dicts"),
    ],
)
def test_invalid_data_raises_descriptive_error(data, message):
    with pytest.raises(ValueError, match=message):
        fit(data, 1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((1, 3)), "3 features, but the clustered data has 2"),
        (pd.DataFrame({"a": [1], "B": [1]}), "lacks .* 'b'"),
    ],
)
def test_predict_requires_clustered_columns(data, message):
    with pytest.raises(ValueError, match=message):
        fit(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), 2).predict(data)


@pytest.mark.parametrize("columns", [[0, 1], [10, 2], ["x", 1], [0.5, 1.5], [("a", 1), ("a", 2)]], ids=str)
def test_predict_matches_non_string_names_across_input_types(columns):
    frame = pd.DataFrame([[1.0, 9], [2, 9], [9, 1]], columns=columns)
    dicts = frame.to_dict("records")
    for fitted in (frame, dicts):
        result = fit(fitted, 2)
        assert result.predict(dicts) == result.predict(frame) == result.predict(frame.iloc[:, ::-1]) == [0, 0, 1]


def test_predict_matches_integer_keys_to_array_columns():
    assert fit(np.array([[1.0, 9], [2, 9], [9, 1]]), 2).predict([{0: 9}, {1: 9}]) == [1, 0]


@pytest.mark.parametrize("keywords", [{"max_iterations": 300}, {"tolerance": 0}])
def test_search_rejects_lloyd_keywords(keywords):
    with pytest.raises(InputError, match=next(iter(keywords))):
        fit(np.eye(3), 2, **keywords)


def test_model_fitted_on_dicts_accepts_an_array_only_if_keys_are_numbers():
    assert fit([{0: 9}, {1: 9}, {1: 8}], 2).predict(np.array([[9, 0]])) == [1]
    with pytest.raises(InputError, match="names as keys"):
        fit([{"rock": 9}, {"jazz": 9}], 2).predict(np.array([[9, 0]]))
