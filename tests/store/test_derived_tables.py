"""Snapshot metadata, appearances and genre counts."""

from dataclasses import replace
from pathlib import Path

import pytest

from lastfm_clusters.models import Artist, DateRange, GenreTotal, Snapshot, SnapshotGenreCounts, assign_ranks
from lastfm_clusters.store.database import open_store


@pytest.fixture
def store():
    """Yield an in-memory store with snapshots 1 to 3 of "chart", and snapshot 4 of "other"."""
    with open_store(Path("missing")) as store:
        for key, names in [("chart", "AB"), ("chart", "BC"), ("chart", "CBaA"), ("other", "A")]:
            store.snapshots.save_snapshot(key, Snapshot(assign_ranks(map(Artist, names)), "lastfm"), 0)
        yield store


def test_metadata_change_updates_latest_snapshot(store):
    period = DateRange("2027-01-01", "2027-01-07")
    snapshot = replace(
        store.snapshots.load_snapshot(3), period=period, count_unit="track", read_summary="CSV", is_history=True
    )
    assert store.snapshots.save_snapshot("chart", snapshot, 0) == (snapshot, False)
    assert store.snapshots.load_snapshot(3) == snapshot
    assert store.snapshots.load_chart_runs("chart", 3)["b"].snapshots == 3


def test_chart_runs_follow_saved_and_deleted_snapshots(store):
    def load_runs(source_key, current_snapshot_id):
        runs = store.snapshots.load_chart_runs(source_key, current_snapshot_id)
        return {key: (run.name, run.peak, run.last_rank, run.snapshots, run.has_left) for key, run in runs.items()}

    expected = {"a": ("a", 1, 3, 2, False), "b": ("B", 1, 2, 3, False), "c": ("C", 1, 1, 2, False)}
    assert load_runs("chart", 3) == expected
    store.snapshots.delete_snapshots([1])
    assert load_runs("chart", 3)["a"] == ("a", 3, 3, 1, False)
    store.snapshots.delete_snapshots([2, 3])
    assert load_runs("chart", 3) == {}
    store.snapshots.save_snapshot("other", Snapshot([Artist("A")], "lastfm"), 0)
    store.snapshots.save_snapshot("other", Snapshot([Artist("B")], "lastfm"), 0)
    assert load_runs("other", 6) == {"a": ("A", 1, None, 2, True), "b": ("B", None, None, 1, False)}


def test_chart_run_spans_from_first_seen_to_last_fetch(store):
    for day, names in [(1, "A"), (2, "A"), (3, "AB"), (4, "AB")]:
        store.snapshots.save_snapshot("new", Snapshot(list(map(Artist, names)), "lastfm"), day * 86400)
    runs = store.snapshots.load_chart_runs("new", 6)
    assert [(run.first, run.last, run.first_snapshot_id) for run in (runs["a"], runs["b"])] == [
        ("1970-01-02", "1970-01-05", 5),
        ("1970-01-04", "1970-01-05", 6),
    ]


def test_genre_counts_are_selected_by_source_history_and_digest(store):
    counts = SnapshotGenreCounts({"rock": GenreTotal(2, 30)}, 40, 35)
    for row in [(1, "key", "old"), (1, "key", "new"), (2, "key", "old"), (3, "other", "new"), (4, "key", "new")]:
        store.clusterings.save_genre_counts(*row, counts)
    assert store.clusterings.load_genre_counts("chart", "key", "new") == {1: counts}
    store.snapshots.delete_snapshots([1, 2, 3])
    assert store.snapshots.connection.execute("SELECT snapshot_id FROM genre_counts").fetchall() == [(4,)]
