"""Round trips, cache eviction, corruption, the size cap and pruning."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastfm_clusters.models import Artist, ClusteringRun, ClusterSummary, Snapshot, TagLookupResult
from lastfm_clusters.pipeline import maintenance
from lastfm_clusters.store.database import open_store
from lastfm_clusters.store.migrations import STORE_FORMAT
from tests.factories import make_tag_table
from tests.fake_server import OFFLINE

STORE_PATH = Path("data/store.sqlite")
TAGS = st.dictionaries(st.text(), st.floats(0, 1e15), max_size=4)
OPTIONAL_COUNTS, OPTIONAL_TEXT = st.none() | st.integers(0, 10**15), st.none() | st.text()
MONTHLY_PLAYS = st.dictionaries(st.text(), st.integers(0), max_size=2)
ARTISTS = st.tuples(st.text(), OPTIONAL_COUNTS, TAGS, OPTIONAL_COUNTS, MONTHLY_PLAYS, OPTIONAL_TEXT, OPTIONAL_TEXT).map(
    lambda fields: Artist(*fields)
)


def open_memory_store():
    """Return a context manager for an empty in-memory store."""
    return open_store(Path("nowhere"))


def count_tag_lists(store):
    """Return the row count of the `tag_lists` table."""
    return store.snapshots.connection.execute("SELECT count(*) FROM tag_lists").fetchone()[0]


@given(
    st.lists(ARTISTS, max_size=5),
    st.lists(st.text(), min_size=1, max_size=3),
    st.builds(TagLookupResult, st.text(), st.none() | TAGS, OPTIONAL_TEXT),
)
def test_store_round_trips_snapshots_clusterings_and_lookups(artists, top_tags, lookup_result):
    epoch = "1970-01-01T00:00:00Z"
    snapshot = Snapshot(artists, "lastfm", top_tags, {"a": lookup_result.name}, 1, epoch, epoch)
    clustering_run = ClusteringRun(
        1,
        epoch,
        epoch,
        [ClusterSummary(3, 0, lookup_result.name, top_tags, False, 5, 0.5)],
        4,
        True,
        False,
        "",
    )
    with open_memory_store() as store:
        assert store.snapshots.save_snapshot("chart", snapshot, now=0) == (snapshot, True)
        assert store.snapshots.load_snapshot(1) == snapshot
        store.clusterings.save_run("key", clustering_run, [3] * len(artists))
        assert store.clusterings.load_runs("chart", "key", 1) == [clustering_run]
        assert store.clusterings.attach_cluster_ids("key", snapshot).artists == [
            artist._replace(cluster=3) for artist in artists
        ]
        store.get_cache("lastfm", 0).save_results("id", {"A": lookup_result})
        assert store.get_cache("lastfm", 0).load_results("id", ["a", "b"]) == {"a": lookup_result}
        assert store.get_cache("musicbrainz", 0).load_results("id", ["a"]) == {}


def test_identical_snapshot_only_updates_fetch_time():
    def make_chart(*names):
        return Snapshot([Artist(name, None, {"rock": 1}, rank) for rank, name in enumerate(names)], "lastfm")

    with open_memory_store() as store:
        is_new_flags = [
            store.snapshots.save_snapshot("chart", make_chart(*names), day * 86400)[1]
            for day, names in enumerate(["AB", "AB", "BA"])
        ]
        assert is_new_flags == [True, False, True] and count_tag_lists(store) == 1
        first = store.snapshots.list_metadata("chart")[0]
        assert (first.first_seen[:10], first.fetched_at[:10]) == ("1970-01-01", "1970-01-02")


def test_eviction_drops_only_expired_unreferenced_entries(set_clock):
    days = {"needed": 1, "historic": 1, "useless": 1, "recent": 3}
    with open_memory_store() as store:
        tag_cache = store.get_cache("lastfm", 0)
        for name, day in days.items():
            set_clock(day)
            tag_cache.save_results("name", {name: TagLookupResult(name, {name: 1})})
        store.snapshots.save_snapshot("chart", Snapshot([Artist("historic", tags={"historic": 1})], "lastfm"), now=0)
        set_clock(32)
        store.snapshots.save_snapshot("chart", Snapshot([Artist("needed", tags={"needed": 1})], "lastfm"), now=0)
        store.snapshots.save_snapshot("other", Snapshot([Artist("useless", tags={"recent": 1})], "musicbrainz"), 0)
        store.evict_cache()
        assert list(tag_cache.load_results("name", list(days))) == ["needed", "recent"]
        assert store.snapshots.load_snapshot(1).artists[0].tags == {"historic": 1}
        assert count_tag_lists(store) == 4


def set_newer_format_version():
    """Mark the store as written by a later release."""
    with closing(sqlite3.connect(STORE_PATH)) as connection:
        connection.execute(f"PRAGMA user_version = {STORE_FORMAT + 1}")


@pytest.mark.parametrize(
    ("modify_store", "cause"),
    [
        (set_newer_format_version, "newer release"),
        (lambda: STORE_PATH.write_bytes(b"not a database" * 99), "damaged"),
        (lambda: STORE_PATH.write_bytes(STORE_PATH.read_bytes()[:9000]), "damaged"),
        (
            lambda: STORE_PATH.write_bytes(STORE_PATH.read_bytes()[:8192].ljust(STORE_PATH.stat().st_size, b"x")),
            "damaged",
        ),
    ],
)
def test_newer_or_corrupt_store_is_rejected_unmodified(run_cli, server, modify_store, cause):
    run_cli("fetch")
    modify_store()
    before = STORE_PATH.read_bytes()
    for name in ("fetch", "cluster", "status"):
        assert cause in run_cli(name, status=1).err
    assert STORE_PATH.read_bytes() == before


def test_history_near_size_cap_is_deleted_only_by_prune(run_cli, server, monkeypatch):
    for week in range(4):
        server.chart = list(server.table)[5 * week :][:40]
        latest = run_cli.json("refresh")
    monkeypatch.setattr(maintenance, "LASTFM_WARNING_BYTES", 1)
    assert "lastfm-clusters prune chart --keep N" in run_cli("refresh").err
    monkeypatch.setattr(maintenance, "LASTFM_QUOTA_BYTES", 1)
    assert "prune" in run_cli("refresh", status=1).err
    assert "4 snapshots" in run_cli("status").out
    assert run_cli("prune", "--keep", 2).out == "Deleted 2 snapshots.\n"
    assert "2 snapshots" in run_cli("status").out
    after = run_cli.json("cluster")
    # A chart run covers only the kept snapshots.
    for report in (after, latest):
        for cluster in report["clusters"]:
            for artist in cluster["artists"]:
                del artist["chart_run"]
    assert (after["clusters"], after["changes"]) == (latest["clusters"], latest["changes"])


def test_quota_warning_names_largest_source(run_cli, server, monkeypatch):
    for week in range(5):
        server.chart = list(server.table)[week:][:10]
        run_cli("fetch", "chart")
    server.table = {f"{name} B": tags for name, tags in make_tag_table(200).items()}
    server.chart = list(server.table)
    run_cli("fetch", "user:ann", "--limit", 200)
    monkeypatch.setattr(maintenance, "LASTFM_WARNING_BYTES", 1)
    assert "The largest source is user:ann" in run_cli("status").err


def test_only_lastfm_data_counts_toward_size_cap(run_cli, server, monkeypatch):
    run_cli("fetch", "chart", "--limit", 1)
    server.table = make_tag_table(1000)
    server.chart = list(server.table)
    run_cli("fetch", "listenbrainz", "--limit", 1000)
    for name in ("LASTFM_WARNING_BYTES", "LASTFM_QUOTA_BYTES"):
        monkeypatch.setattr(maintenance, name, STORE_PATH.stat().st_size / 5)
    assert "prune" not in run_cli("fetch", "chart").err
    monkeypatch.setattr(maintenance, "LASTFM_WARNING_BYTES", 1)
    monkeypatch.setattr(maintenance, "LASTFM_QUOTA_BYTES", 1)
    run_cli("fetch", "listenbrainz")


def test_prune_keeps_other_sources_and_interrupted_fetch_cache(run_cli, server):
    all_artists = list(server.table)
    for server.chart in (all_artists[:10], all_artists[:11]):
        run_cli("fetch", "chart")
        run_cli("fetch", "user:ann")
    server.chart = all_artists
    server.inject_fault = lambda query: OFFLINE if query.get("artist") in all_artists[50:] else None
    run_cli("fetch", "tag:rock", status=1)
    assert run_cli("prune", "user:ann", "--keep", 1).out == "Deleted 1 snapshot.\n"
    server.inject_fault, server.requests = lambda query: None, []
    run_cli("fetch", "tag:rock")
    assert set(server.pop_requested_artists()).isdisjoint(all_artists[:45])
    run_cli("prune", "user:ann", "--keep", 0)
    status = run_cli("status").out
    assert "2 snapshots" in status and "user:ann" not in status


def test_read_transaction_keeps_writers_out(run_cli, server):
    run_cli("fetch")
    with open_store(STORE_PATH.parent) as store, closing(sqlite3.connect(STORE_PATH, timeout=0)) as writer:
        with store.open_read_transaction():
            (metadata,) = store.snapshots.list_metadata("chart")
            with pytest.raises(sqlite3.OperationalError, match="locked"), writer:
                writer.execute("DELETE FROM snapshots")
            assert len(store.snapshots.load_snapshot(metadata.id).artists) == 40
        with writer:
            writer.execute("DELETE FROM snapshots")
