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
    assert store.snapshots.load_appearances("chart")["b"].snapshot_count == 3


def test_appearances_follow_saved_and_deleted_snapshots(store):
    expected = {"a": ("a", 1, 3, 1, 3, 2), "b": ("B", 1, 3, 1, 2, 3), "c": ("C", 2, 3, 1, 1, 2)}
    assert store.snapshots.load_appearances("chart") == expected
    store.snapshots.delete_snapshots([1])
    assert store.snapshots.load_appearances("chart")["a"] == ("a", 3, 3, 3, 3, 1)
    store.snapshots.delete_snapshots([2, 3])
    assert store.snapshots.load_appearances("chart") == {}
    store.snapshots.save_snapshot("other", Snapshot([Artist("A")], "lastfm"), 0)
    assert store.snapshots.load_appearances("other") == {"a": ("A", 4, 5, 1, None, 2)}


def test_genre_counts_are_selected_by_source_history_and_digest(store):
    counts = SnapshotGenreCounts({"rock": GenreTotal(2, 30)}, 40, 35)
    for row in [(1, "key", "old"), (1, "key", "new"), (2, "key", "old"), (3, "other", "new"), (4, "key", "new")]:
        store.clusterings.save_genre_counts(*row, counts)
    assert store.clusterings.load_genre_counts("chart", "key", "new") == {1: counts}
    store.snapshots.delete_snapshots([1, 2, 3])
    assert store.snapshots.connection.execute("SELECT snapshot_id FROM genre_counts").fetchall() == [(4,)]
