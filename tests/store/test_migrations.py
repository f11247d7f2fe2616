"""Stores written by earlier releases still open.

The fixtures hold synthetic data. Never regenerate one: every later release must open these exact bytes.
"""

import hashlib
import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import feedparser
import pytest

from lastfm_clusters.store.database import open_store
from tests.helpers import PROJECT_ROOT, get_artists, get_cluster_ids, start_process

STORE_PATH = Path("data/store.sqlite")
EXPECTED_CLUSTER_IDS = {"Owl": 1, "Wren": 1, "Moth": 1, "Ékho": 2, "Newt": 2}
LIMITED_PLAYS = """artist,plays,date
Owl,7,2026-01-05
"Earth, Wind & Fire",6,2026-01-05
Newt,5,2026-02-07
Ékho,3,2026-01-06
Ekho,3,2026-01-06
Wren,2,2026-02-08
"Owl & Earth, Wind & Fire",1,2026-02-08
"""
# Runs `status` and sends itself SIGKILL after argv[1] SQL statements.
KILL_SCRIPT = """
import os, signal, sqlite3, sys
from lastfm_clusters.__main__ import run_command

remaining_statements = int(sys.argv[1])
original_connect = sqlite3.connect

def count_statement(statement):
    global remaining_statements
    if remaining_statements == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    remaining_statements -= 1

def connect_with_trace(*args, **options):
    connection = original_connect(*args, **options)
    # A one-page cache makes SQLite write uncommitted pages to the file.
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(count_statement)
    return connection

sqlite3.connect = connect_with_trace
sys.exit(run_command(["status"]))
"""


def install_fixture_store(version):
    """Replace the data directory with one that holds the fixture store of format `version`."""
    shutil.rmtree("data", ignore_errors=True)
    STORE_PATH.parent.mkdir()
    shutil.copy(PROJECT_ROOT / f"tests/fixtures/store-format-{version}.sqlite", STORE_PATH)


def execute_statements(*statements):
    """Execute each `(sql, parameters)` in one transaction and return the rows of each."""
    with closing(sqlite3.connect(STORE_PATH)) as connection, connection:
        return [connection.execute(*statement).fetchall() for statement in statements]


@pytest.mark.parametrize("weighting", [["--weighting", "frequency"], []], ids=["old default", "new default"])
def test_format_1_store_migrates_with_history(run_cli, weighting):
    install_fixture_store(1)
    status = run_cli("status").out
    assert "3 snapshots since 2027-01-01" in status and "user:example" in status
    report = run_cli.json("cluster", "-k", 2, *weighting)
    assert get_cluster_ids(report) == EXPECTED_CLUSTER_IDS and report["tags_from"] == "lastfm"
    chart_run = {"first": "2027-01-01", "last": "2027-01-03", "peak": 5, "snapshots": 3}
    assert report["unclustered"] == [
        {
            "name": "Nobody",
            "reason": "not found",
            "rank": 5,
            "plays": None,
            "first_played": None,
            "chart_run": chart_run,
        }
    ]
    assert report["changes"]["moved"] == [{"name": "Moth", "from": 2, "to": 1}]
    assert report["changes"]["regrouped"] == (not weighting)
    assert run_cli.json("changes", "--since", "2027-01-01")["entered"] == ["Newt"]
    assert Path("data/chart/history.csv").read_text().count("\n") == 1 + 3 * 2
    assert run_cli.json("cluster", "user:example", "-k", 2, *weighting)["clusters"][0]["share_of_plays"] == 0.9


def test_migration_keeps_cache_and_last_options(run_cli, server, set_clock):
    install_fixture_store(1)
    set_clock(4)
    assert run_cli.json("explain", "Moth")["cluster"] == 1
    server.chart = ["Owl", "Wren", "Moth", "Newt"]
    run_cli("fetch")
    assert [query["method"] for query in server.requests] == ["chart.getTopArtists"]


def test_migration_keeps_file_history_output_directory_and_service(run_cli, server, set_clock, monkeypatch):
    install_fixture_store(1)
    file = Path("mine.txt").resolve()
    execute_statements(
        *(
            (f"UPDATE {table} SET source = ? WHERE source = 'chart'", [str(file)])
            for table in ("snapshots", "last_runs")
        )
    )
    file.write_text("Owl\nWren\nMoth\nÉkho\nNobody\n", "utf-8")
    set_clock(4)
    report = run_cli.json("refresh", file, "-k", 2)
    assert report["changes"]["left"] == ["Newt"] and get_artists(report)["Owl"]["rank"] is None
    assert Path(f"data/file.mine-txt+{hashlib.sha256(str(file).encode()).hexdigest()[:8]}/report.txt").exists()
    monkeypatch.delenv("LASTFM_API_KEY")
    assert "--tags-from" in run_cli("refresh", file, status=2).err


def test_migration_sets_limit_and_last_snapshot_of_tag_lists(run_cli, server):
    install_fixture_store(1)
    execute_statements(["UPDATE snapshots SET size = 150 WHERE id = 3"])
    run_cli("status")
    assert execute_statements(["SELECT DISTINCT last_snapshot FROM tag_lists ORDER BY 1"])[0][-1] == (4,)
    run_cli("fetch", "--force")
    assert server.requests[0]["limit"] == "150"


def test_migration_sets_no_limit_for_large_file():
    install_fixture_store(1)
    path = str(Path("mine.csv").resolve())
    execute_statements(["UPDATE snapshots SET size = 150, source = ? WHERE source = 'user:example'", [path]])
    with open_store(STORE_PATH.parent) as store:
        state = store.source_states.load_state(path)
    assert state.fetch_started_at and state.limit is None


def test_migrated_cluster_names_are_sanitized(run_cli):
    install_fixture_store(1)
    ((body,),) = execute_statements(["SELECT body FROM clusterings WHERE snapshot = 1"])[0]
    clustering = json.loads(zlib.decompress(body))
    clustering["groups"][0] |= {"name": "worst band ever, rock", "name_tags": ["worst band ever", "rock"]}
    execute_statements(
        [
            "UPDATE clusterings SET body = ? WHERE snapshot = 1",
            [zlib.compress(json.dumps(clustering).encode())],
        ]
    )
    run_cli("cluster", "-k", 2)
    assert '"2027-01-01T06:00:00Z",1,"rock",3' in Path("data/chart/history.csv").read_text()


def dump_store():
    """Return the store's schema and rows as SQL statements."""
    with closing(sqlite3.connect(STORE_PATH)) as connection:
        return list(connection.iterdump())


@pytest.mark.slow
@pytest.mark.parametrize(("version", "step"), [(1, 31), (2, 17), (3, 7)])
def test_killed_migration_is_atomic(run_cli, version, step):
    install_fixture_store(version)
    original = dump_store()
    run_cli("status")
    migrated = dump_store()
    for statement_count in range(0, 1000, step):
        install_fixture_store(version)
        return_code = subprocess.run(
            [sys.executable, "-c", KILL_SCRIPT, str(statement_count)], capture_output=True
        ).returncode
        assert dump_store() in (original, migrated)
        run_cli("status")
        assert dump_store() == migrated
        if not return_code:
            break
        assert return_code == -signal.SIGKILL
    assert 3 * step < statement_count < 900


@pytest.mark.parametrize("max_file_size", [0, 20_000, 60_000])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_migration_on_full_disk_keeps_old_format(run_cli, version, max_file_size):
    install_fixture_store(version)
    original = dump_store()
    process = start_process(
        "status", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))
    )
    assert process.communicate(timeout=60)[1].startswith("Error: Cannot use the store")
    assert execute_statements(["PRAGMA user_version"]) == [[(version,)]] and dump_store() == original
    assert "snapshots since" in run_cli("status").out


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_migrated_schema_equals_new_schema(version):
    query = """
        SELECT m.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
        FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY m.name, c.cid"""
    install_fixture_store(version)
    with open_store(STORE_PATH.parent) as migrated, open_store(Path("missing")) as new:
        actual, expected = (store.snapshots.connection.execute(query).fetchall() for store in (migrated, new))
    assert actual == expected


def test_format_2_migration_derives_new_data():
    install_fixture_store(2)
    with open_store(STORE_PATH.parent) as store:
        snapshots = store.snapshots
        history_keys = [
            key
            for key in snapshots.list_source_keys()
            if snapshots.load_snapshot(snapshots.get_latest_metadata(key).id).is_history
        ]
        assert [Path(key).name for key in history_keys] == ["plays.csv"]
        assert store.snapshots.load_chart_runs(history_keys[0], 0)["owl"].peak == 1


def test_format_3_totals_and_joined_renames_survive(run_cli, server, set_clock):
    """The fixture is LIMITED_PLAYS, refreshed with --limit 3 and -k 2."""
    install_fixture_store("3-limit")
    report = run_cli.json("cluster", "plays.csv", "-k", 2)
    assert (
        report["total_plays"] == 28 and report["corrections"]["Owl & Earth, Wind & Fire"] == "Owl, Earth, Wind & Fire"
    )
    assert "Left out: 3 artists, with 29% of all plays" in run_cli("cluster", "plays.csv", "-k", 2).out
    assert [period["unclustered"] for period in run_cli.json("timeline", "plays.csv")["periods"]] == [6, 2]
    with open_store(STORE_PATH.parent) as store:
        assert store.snapshots.load_snapshot(1).renames == {"Owl & Earth, Wind & Fire": ["Owl", "Earth, Wind & Fire"]}

    # The two spellings of Ékho now count as one, and displace Newt.
    server.table = {name: {"rock": 9, "pop": len(name)} for name in ("Owl", "Earth, Wind & Fire", "Newt", "Ékho")}
    Path("plays.csv").write_text(LIMITED_PLAYS, "utf-8")
    set_clock(9)
    changes = run_cli.json("refresh", "plays.csv", "-k", 2)["changes"]
    assert changes["entered"] == changes["left"] == changes["ranks"] == changes["new_plays"]["artists"] == []


def test_format_3_period_inherits_the_options_of_its_latest_clustering():
    install_fixture_store(3)
    query = "INSERT INTO clusterings SELECT 4, ?, run, cluster_ids FROM clusterings LIMIT 1"
    period = "2026-01..2026-12"
    execute_statements(*((query, [json.dumps({"k": k, "period": period})]) for k in (5, 3, 4)))
    with open_store(STORE_PATH.parent) as store:
        assert store.clusterings.find_last_options("/home/example/plays.csv", period).k == 4


def test_format_3_store_opens_with_all_data(run_cli):
    install_fixture_store(3)
    with open_store(STORE_PATH.parent) as store:
        history_key = store.clusterings.find_last_options("chart").history_key
        assert store.clusterings.load_genre_counts("chart", history_key, "digest") == {2: ({"rock": (3, 0)}, 0, 0)}
    report = run_cli.json("cluster", "chart", "-k", 2)
    assert report["changes"]["entered"] == ["Newt"]
    assert get_cluster_ids(report) == {"Owl": 1, "Wren": 1, "Lark": 1, "Ékho": 2, "Newt": 2}
    text = run_cli("cluster", "liked.csv", "-k", 2, "--format", "text").out
    assert "6 track credits by 3 artists" in text and "CSV: 3 artists" in text
    with open_store(STORE_PATH.parent) as store:
        assert store.snapshots.load_snapshot(2).period == ("2027-01-02", "2027-01-08")
        limited = store.snapshots.load_snapshot(3)
        assert (limited.unlisted_count, limited.total_plays, limited.monthly_plays["2026-03"]) == (1, 6, 1)
        assert store.snapshots.load_snapshot(4).is_history
        run = store.snapshots.load_chart_runs("chart", 2)["owl"]
        assert (run.name, run.peak, run.last_rank, run.snapshots, run.has_left) == ("Owl", 1, 2, 2, False)
        assert store.get_cache("musicbrainz", 0).load_results("name", ["Owl"])["Owl"].mbid.endswith("0001")
        assert store.get_cache("lastfm", 0).load_top_tags()[0] == ["rock", "jazz"]


@pytest.mark.slow
def test_concurrent_runs_migrate_once(run_cli):
    install_fixture_store(1)
    processes = [start_process("status") for _ in range(3)]
    assert all("3 snapshots" in process.communicate(timeout=60)[0] for process in processes)


def test_format_2_store_opens_with_all_data(run_cli, server, set_clock):
    install_fixture_store(2)
    report = run_cli.json("cluster", "listenbrainz", "-k", 2)
    assert report["tags_from"] == "musicbrainz" and report["changes"]["entered"] == ["Newt"]
    assert report["changes"]["ranks"][0] == {"name": "Newt", "before": None, "after": 1}
    assert get_cluster_ids(report) == {"Owl": 1, "Wren": 1, "Lark": 1, "Ékho": 2, "Newt": 2}
    periods = run_cli.json("timeline", "plays.csv")["periods"]
    assert [(period["period"], period["plays"]) for period in periods] == [("2026-01", 2), ("2026-02", 1)]
    set_clock(9)
    Path("plays.csv").write_text("Wer,Wann\nOwl,2026-01-05\nOwl,2026-01-06\nNewt,2026-02-07\nWren,2026-02-08\n")
    assert "--limit looks up the first 2" in run_cli("fetch", "plays.csv").err and not server.requests


def test_format_4_store_opens_with_all_data(run_cli, server, set_clock):
    """The fixture has two weeks of a chart, LIMITED_PLAYS with --limit 3, and a user's history, all with -k 2."""
    install_fixture_store(4)
    set_clock(9)
    report = run_cli.json("cluster", "chart", "-k", 2)
    assert get_cluster_ids(report) == {"Owl": 1, "Wren": 1, "Ékho": 2, "Newt": 2}
    assert (report["changes"]["entered"], report["changes"]["left"]) == (["Newt"], ["Lark"])

    report = run_cli.json("cluster", "plays.csv", "-k", 2)
    assert report["total_plays"] == 27 and set(get_cluster_ids(report)) == {"Owl", "Earth, Wind & Fire", "Ékho"}
    reasons = {artist["name"]: artist["reason"] for artist in report["unclustered"]}
    assert reasons == {"Newt": "beyond limit", "Wren": "beyond limit"}

    periods = run_cli.json("timeline", "user:example:history")["periods"]
    assert [(period["period"], period["plays"]) for period in periods] == [("2026-11", 3), ("2026-12", 2)]
    # November is stored and final, so the fetch does not see this play.
    server.scrobbles = [(int(datetime(2026, 11, 1, tzinfo=UTC).timestamp()), "Lark")]
    report = run_cli.json("refresh", "user:example:history", "-k", 2)
    assert {name: artist["plays"] for name, artist in get_artists(report).items()} == {"Owl": 2, "Newt": 1}
    assert not server.pop_requested_artists()


def test_format_4_feed_entries_are_read_from_the_store(run_cli):
    install_fixture_store(4)
    # An entry that was built again would have the cluster name that this correction gives.
    Path("data/corrections.toml").write_text('[tags]\n"Newt" = ["polka"]\n"Ékho" = ["polka"]\n', "utf-8")
    run_cli("cluster", "chart", "-k", 2)
    latest, first = feedparser.parse("data/chart/feed.xml").entries
    assert (first.updated, latest.updated) == ("2027-01-01T06:00:00Z", "2027-01-08T06:00:00Z")
    assert "Newt (#1, in jazz)" in latest.summary and "Lark (was #3)" in latest.summary
    assert "3 artists" in first.summary
