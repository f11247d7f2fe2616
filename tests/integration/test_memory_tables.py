"""A tag table in memory gives the same result as that table in a file."""

import io
import pickle
from pathlib import Path

import pandas as pd
import pytest

import lastfm_clusters as lc
from tests.factories import make_artists

CSV_TEXT = """Artist,Tag,Count
Slayer,Thrash Metal,100
 SLAYER ,thrash metal,40
Slayer,seen live,60
Slayer,slayer,30
311,metal,0.5
311,metal,0.25
Miles Davis,jazz,100
Untagged,,
,,
Bill Evans,cool jazz,80
"""
NESTED_TABLE = {
    "Slayer": {"Thrash Metal": 100, "seen live": 60, "slayer": 30},
    " SLAYER ": {"thrash metal": 40},
    311: {"metal": 0.5},
    "Miles Davis": pd.Series({"jazz": 100}),
    "Untagged": {},
    "Bill Evans": {"cool jazz": 80},
}


def read_frame(**options):
    return pd.read_csv(io.StringIO(CSV_TEXT), **options)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (NESTED_TABLE, {}),
        ([lc.Record(name, tags) for name, tags in NESTED_TABLE.items()], {}),
        (read_frame(), {}),
        (read_frame(dtype=str), {}),
        (read_frame().convert_dtypes(), {}),
        (read_frame().astype({"Artist": "category"}), {}),
        (read_frame().set_index(["Artist", "Tag"]), {}),
        (read_frame(header=0, names=["a", "b", "c"]), {"columns": {"artist": "a", "tag": "b", "weight": "c"}}),
    ],
    ids=["dict", "records", "frame", "text", "nullable", "category", "index", "columns"],
)
def test_table_matches_file(table, options):
    Path("table.csv").write_text(CSV_TEXT)
    expected = lc.cluster("table.csv", k=2)
    report = lc.cluster(table, k=2, **options)
    assert [cluster.size for cluster in report.clusters] == [2, 2]
    assert (report.clusters, report.unclustered) == (expected.clusters, expected.unclustered)
    assert (report.sse, report.tags, report.source) == (expected.sse, expected.tags, "table")
    assert "Slayer" in report._repr_html_() and not Path("data").exists()


def test_table_applies_corrections_without_opening_store():
    Path("data").mkdir()
    Path("data/corrections.toml").write_text('skip = ["Slayer"]')
    Path("data/store.sqlite").write_text("damaged")
    with pytest.raises(lc.Failure, match="damaged"):
        lc.cluster("sample")
    reasons = {artist.name: artist.reason for artist in lc.cluster(NESTED_TABLE, k=2).unclustered}
    assert reasons == {"Slayer": "skipped", "Untagged": "no tags"}


def test_compare_accepts_tables():
    comparison = lc.compare(make_artists(jazz=3, metal=1), make_artists(metal=2), k=2)
    assert comparison.sources == ["table (1)", "table (2)"] and comparison.overlap == pytest.approx(1 / 4)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"Queen": {"rock": float("nan")}}, "'Queen' has the weight nan for the tag 'rock'"),
        ({"Queen": {"rock": -1}}, "'Queen' has the weight -1"),
        ({"Queen": {None: 1}}, "'Queen' has the tag None"),
        ({"Queen": ["rock"]}, "'Queen' has .* expected a mapping"),
        ({" ": {"rock": 1}}, "artist without a name"),
        ({True: {"rock": 1}}, "has the artist True"),
        (pd.DataFrame({"artist": ["Queen"], "tag": [pd.array(["a", "b"])], "weight": [1]}), "expected a string"),
        ({}, "no artists"),
        ([{"rock": 1}], "use fit"),
        (pd.DataFrame({"rock": [1]}, index=["Queen"]), "no column for: artist, tag, weight.*to_dict"),
        (pd.DataFrame({"artist": ["Queen"], "tag": ["rock"], "weight": [None]}), "Row 0.*'Queen'.* no weight"),
        (pd.DataFrame({"artist": [None], "tag": ["rock"], "weight": [1]}), "Row 0.*keep_default_na"),
        (pd.DataFrame([["Queen", "rock", 1, 2]], columns=["artist", "tag", "weight", "weight"]), "more than one"),
    ],
)
def test_invalid_table_raises_error_with_cause(table, message):
    with pytest.raises(lc.InputError, match=message):
        lc.cluster(table, k=1)


def test_table_with_secret_is_refused(monkeypatch):
    monkeypatch.setenv("LASTFM_API_KEY", "0123456789abcdef")
    with pytest.raises(lc.InputError, match="contains your Last") as error:
        lc.cluster({"0123456789abcdef": {"rock": 1}}, k=1)
    assert "0123" not in str(error.value)


def test_report_compares_by_identity_and_can_be_pickled_after_display():
    report = lc.cluster(NESTED_TABLE, k=2)
    assert report != lc.cluster(make_artists(rock=2, pop=2), k=2)
    markup = report._repr_html_()
    assert pickle.loads(pickle.dumps(report))._repr_html_() == markup


def test_columns_may_name_only_some_roles():
    report = lc.cluster(read_frame().rename(columns={"Artist": "who"}), k=2, columns={"artist": "who"})
    assert len(report.artists) == 4


def test_predict_names_filters_if_no_tag_is_kept():
    with pytest.raises(lc.InputError, match="outside top_tags"):
        lc.cluster(NESTED_TABLE, k=2, top_tags=100).predict({"bebop": 100})
