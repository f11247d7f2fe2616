"""The public Python API agrees with the command line."""

import html
import io
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

import lastfm_clusters as lc
from tests.factories import exclude_prefix, make_artists, write_tag_table
from tests.helpers import get_cluster_ids


def read_all_files():
    """Return the bytes of every file under the working directory, by path."""
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_cluster_matches_cli_without_printing_or_writing(run_cli, server, refresh_on_day, capsys):
    refresh_on_day(1, exclude_prefix(make_artists(rock=4, pop=4, jazz=4), "pop 0"), "user:ann")
    server.table = make_artists(rock=4, pop=4, jazz=4)
    server.chart = [*server.table, "Nobody"]
    fetched = lc.fetch("user:ann", limit=50, max_age=0)
    assert (len(fetched.artists), fetched.is_new, fetched.tags_from) == (13, True, "lastfm")
    before = read_all_files()
    report = lc.cluster("user:ann", k=3)
    assert read_all_files() == before and capsys.readouterr() == ("", "")
    expected = run_cli.json("cluster", "user:ann", "-k", 3)
    assert [key for key in expected if not hasattr(report, key)] == []
    assert report.changes.entered == expected["changes"]["entered"] == ["Nobody", "pop 0"]
    assert asdict(report.settings) == expected["settings"] | {"ignore_tags": ()}
    for cluster, expected_cluster in zip(report.clusters, expected["clusters"], strict=True):
        keys = expected_cluster["artists"][0].keys()
        artists = [{key: getattr(artist, key) for key in keys} for artist in cluster.artists]
        for artist in artists:
            run = artist["chart_run"]
            artist["chart_run"] = {key: getattr(run, key) for key in ("first", "last", "peak", "snapshots")}
        assert artists == expected_cluster["artists"]
        assert (cluster.id, cluster.name, cluster.centroid) == (
            expected_cluster["id"],
            expected_cluster["name"],
            expected_cluster["centroid"],
        )
    frame = report.to_frame()
    csv_text = run_cli("cluster", "user:ann", "-k", 3, "--format", "csv").out
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.StringIO(csv_text)).astype(frame.dtypes))
    assert lc.cluster("user:ann", k=3, fresh=True).changes is None


@pytest.mark.parametrize("options", [{}, {"weighting": "tfidf"}, {"distance": "pearson"}, {"raw_tags": True}], ids=str)
def test_predict_returns_own_cluster_for_each_artist(options):
    report = lc.cluster("sample", **options)
    cluster_ids = {artist.name: artist.cluster for artist in report.artists}
    assert {artist.name: report.predict(artist.tags) for artist in lc.fetch("sample").artists} == cluster_ids
    assert not Path("data").exists()


def test_predict_filters_tags_and_resolves_unseen_genres():
    report = lc.cluster(Path(write_tag_table(make_artists(metal=3, jazz=3))), k=2)
    names = {cluster.id: cluster.name for cluster in report.clusters}
    assert names[report.predict({"Polish Death-Metal": 2, "JAZZ": 0.5, "seen live": 90})] == "metal"
    assert names[report.predict(pd.Series({"bebop": 1.0}))] == "jazz"
    for tags in ({"seen live": 1}, {"polka": 1}, {"jazz": -1}, ["jazz"]):
        with pytest.raises(ValueError, match="tags"):
            report.predict(tags)


def test_repr_html_is_sandboxed_iframe():
    report = lc.cluster(write_tag_table({"<b>x": {"jazz": 1}}), k=1)
    markup = report._repr_html_()
    assert markup.count("<") == 2 and "sandbox" in markup and '"name":"jazz"' in html.unescape(markup)
    assert len(repr(lc.cluster("sample"))) < 4000


def test_timeline_and_compare(run_cli, server):
    Path("s.csv").write_text("Wer,Wann\nAct 1,2025-03-01\nAct 2,2026-01-01\n")
    lc.fetch("s.csv", columns="artist=Wer,date=Wann")
    cluster_ids = get_cluster_ids(run_cli.json("cluster", "s.csv", "-k", 2))
    assert [period.clusters[cluster_ids["Act 1"]] for period in lc.timeline("s.csv", by="year").periods] == [
        1,
        0,
    ]
    assert lc.compare("sample", "sample").overlap == pytest.approx(1)


def test_report_timeline_uses_its_own_clusters_and_matches_csv(run_cli, server):
    server.table = make_artists(rock=1, jazz=1, metal=1)
    Path("s.csv").write_text(
        "artist,date\nrock 0,2024-03-01\njazz 0,2026-01-01\nmetal 0,2026-02-01\nNobody,2026-03-01\n"
    )
    run_cli("refresh", "s.csv", "-k", 2)
    frame = lc.cluster("s.csv", k=3).timeline(by="year").to_frame()
    assert frame.groupby("cluster_name")["plays"].sum().to_dict() == {"jazz": 1, "metal": 1, "rock": 1}
    frame = lc.timeline("s.csv", by="year").to_frame()
    csv_text = run_cli("timeline", "s.csv", "--by", "year", "--format", "csv").out
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.StringIO(csv_text)).astype(frame.dtypes))
    with pytest.raises(lc.InputError, match="no dated plays"):
        lc.cluster("sample").timeline()


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 2.5}, {"distance": "far"}, {"top_tags": -1}, {"seed": "x"}], ids=str
)
def test_invalid_keyword_raises_value_error(options):
    with pytest.raises(ValueError, match=repr(*options.values())):
        lc.cluster("sample", **options)


def test_import_is_lazy_and_all_exports_exist():
    code = "import sys, lastfm_clusters; print({'numpy', 'pandas', 'requests', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert all(getattr(lc, name).__name__ == name for name in lc.__all__)


@pytest.mark.parametrize("columns", [{"plays": "n"}, {"artist": "who", "play": "n"}])
def test_fetch_validates_columns(columns):
    Path("t.csv").write_text("who,n\nA,1\n")
    with pytest.raises(ValueError, match="--columns"):
        lc.fetch("t.csv", columns=columns)


def test_predict_returns_id_that_history_gave_the_cluster(refresh_on_day):
    refresh_on_day(1, make_artists(rock=6, jazz=4, pop=3))
    refresh_on_day(8, make_artists(rock=4, jazz=5, pop=7))
    report = lc.cluster(k=3)
    assert [(cluster.id, cluster.name) for cluster in report.clusters] == [(3, "pop"), (2, "jazz"), (1, "rock")]
    assert (report.predict({"pop": 1}), report.predict({"rock": 1})) == (3, 1)
