"""The `snapshots` table, and the `appearances` table that is derived from it."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

from ..models import BEYOND_LIMIT, Artist, ChartRun, DateRange, Snapshot
from ..names import get_name_key, replace_surrogates
from ..text import format_iso_timestamp
from .tag_lists import TagListTable, decode_blob, encode_blob

# Indexes into an artist's row in a snapshot's body. See `_serialize_body`.
_NAME, _TAG_LIST_ID, _RANK, _MBID, _REASON = 0, 2, 3, 5, 6
_SELECT_METADATA = "SELECT id, service, first_seen, fetched_at, size FROM snapshots WHERE source = ? ORDER BY id"
# The columns that every fetch updates, so that a change in one of them alone makes no new snapshot.
_UPDATED_COLUMNS = "fetched_at, first_day, last_day, count_unit, read_summary, is_history, body"

# The WHERE clause counts a snapshot once, even if it has two spellings of one name.
_UPSERT_APPEARANCE = """
    INSERT INTO appearances VALUES (?, ?, ?, ?, ?, ?, ?, 1) ON CONFLICT (source, name_key) DO UPDATE SET
        name = excluded.name,
        last_snapshot_id = excluded.last_snapshot_id,
        peak_rank = coalesce(min(peak_rank, excluded.peak_rank), peak_rank, excluded.peak_rank),
        last_rank = excluded.last_rank,
        snapshot_count = snapshot_count + 1
    WHERE last_snapshot_id < excluded.last_snapshot_id"""


class SnapshotMetadata(NamedTuple):
    """The columns of a snapshot that can be read without decoding its body."""

    id: int
    service: str
    first_seen: str
    fetched_at: str
    size: int


@dataclass(frozen=True)
class SnapshotTable:
    """Reads and writes snapshots. The caller commits."""

    connection: sqlite3.Connection

    def list_source_keys(self) -> list[str]:
        """Return the key of each source that has a snapshot."""
        return [key for (key,) in self.connection.execute("SELECT DISTINCT source FROM snapshots ORDER BY 1")]

    def list_metadata(self, source_key: str) -> list[SnapshotMetadata]:
        """Return the metadata of a source's snapshots, oldest first."""
        return [SnapshotMetadata(*row) for row in self.connection.execute(_SELECT_METADATA, [source_key])]

    def get_latest_metadata(self, source_key: str) -> SnapshotMetadata | None:
        """Return the metadata of a source's latest snapshot, or None if it has none."""
        row = self.connection.execute(f"{_SELECT_METADATA} DESC LIMIT 1", [source_key]).fetchone()
        return SnapshotMetadata(*row) if row else None

    def save_snapshot(self, source_key: str, snapshot: Snapshot, now: float) -> tuple[Snapshot, bool]:
        """Return the snapshot as stored, and whether it is new. One with the latest's body updates that row."""
        service, timestamp = snapshot.tags_from or "", format_iso_timestamp(now)
        body = self._serialize_body(snapshot)
        top_tags_id = self._tag_lists.save_list(service, snapshot.top_tags) if snapshot.top_tags else None
        updated_values = [
            timestamp,
            *(snapshot.period or (None, None)),
            snapshot.count_unit,
            snapshot.read_summary,
            snapshot.is_history,
            encode_blob(body),
        ]
        latest = self.get_latest_metadata(source_key)
        if latest and latest.service == service and self._load_body(latest.id) == body:
            # Its clusterings were made with the top tags that it has, so those are kept.
            query = "SELECT top_tags FROM snapshots WHERE id = ?"
            (stored_top_tags_id,) = self.connection.execute(query, [latest.id]).fetchone()
            if stored_top_tags_id or not top_tags_id:
                query = f"UPDATE snapshots SET ({_UPDATED_COLUMNS}) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
                self.connection.execute(query, [*updated_values, latest.id])
                stored = replace(snapshot, id=latest.id, first_seen=latest.first_seen, fetched_at=timestamp)
                return replace(stored, top_tags=self._tag_lists.load_list(stored_top_tags_id)), False
        query = f"""
            INSERT INTO snapshots (source, service, first_seen, size, top_tags, {_UPDATED_COLUMNS})
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
        row = [source_key, service, timestamp, len(snapshot.artists), top_tags_id, *updated_values]
        snapshot_id = self.connection.execute(query, row).lastrowid or 0
        self._update_derived_data(source_key, snapshot_id, top_tags_id, body)
        return replace(snapshot, id=snapshot_id, first_seen=timestamp, fetched_at=timestamp), True

    def load_snapshot(self, snapshot_id: int) -> Snapshot:
        """Return a snapshot with its artists' tags."""
        query = f"SELECT service, first_seen, top_tags, {_UPDATED_COLUMNS} FROM snapshots WHERE id = ?"
        service, first_seen, top_tags_id, *updated_values = self.connection.execute(query, [snapshot_id]).fetchone()
        fetched_at, first_day, last_day, count_unit, read_summary, is_history, blob = updated_values
        body = decode_blob(blob)
        tag_lists = self._tag_lists.load_lists(_list_tag_list_ids(top_tags_id, body))
        return Snapshot(
            artists=[
                Artist(name, plays, tag_lists[list_id], rank, months, mbid, reason)
                for name, plays, list_id, rank, months, mbid, reason in body["artists"]
            ],
            tags_from=service,
            top_tags=tag_lists[top_tags_id],
            renames=body["renames"],
            id=snapshot_id,
            first_seen=first_seen,
            fetched_at=fetched_at,
            total_plays=body["total_plays"],
            monthly_plays=body["monthly_plays"],
            unlisted_count=body["unlisted_count"],
            period=DateRange(first_day, last_day) if first_day else None,
            count_unit=count_unit,
            read_summary=read_summary,
            is_history=bool(is_history),
        )

    def load_artist_names(self, snapshot_id: int) -> list[str]:
        """Return the names of a snapshot's artists, without loading their tags."""
        return [row[_NAME] for row in self._load_body(snapshot_id)["artists"]]

    def load_chart_runs(self, source_key: str, current_snapshot_id: int) -> dict[str, ChartRun]:
        """Return the run of each artist that a source has ever had, by name key."""
        query = """
            SELECT name_key, name, substr(earliest.first_seen, 1, 10), substr(latest.fetched_at, 1, 10),
                peak_rank, last_rank, snapshot_count, first_snapshot_id, last_snapshot_id < ?
            FROM appearances JOIN snapshots AS earliest ON earliest.id = first_snapshot_id
            JOIN snapshots AS latest ON latest.id = last_snapshot_id WHERE appearances.source = ?"""
        rows = self.connection.execute(query, [current_snapshot_id, source_key])
        return {name_key: ChartRun(*values) for name_key, *values in rows}

    def collect_cache_keys(self) -> set[tuple[str, str]]:
        """Return the service and key of each cache entry that a source's latest snapshot was made from."""
        cache_keys = set()
        query = "SELECT service, body FROM snapshots WHERE id IN (SELECT max(id) FROM snapshots GROUP BY source)"
        for service, blob in self.connection.execute(query):
            body = decode_blob(blob)
            keys = [*body["renames"], *(row[index] for row in body["artists"] for index in (_NAME, _MBID))]
            cache_keys |= {(service, key.casefold()) for key in keys if key}
        return cache_keys

    def delete_snapshots(self, snapshot_ids: Sequence[int]) -> None:
        """Delete snapshots, their clusterings and genre counts, and every reference to them."""
        rows = [[snapshot_id] for snapshot_id in snapshot_ids]
        self.connection.executemany("DELETE FROM snapshots WHERE id = ?", rows)
        for table in ("clusterings", "genre_counts", "feed_entries"):
            self.connection.executemany(f"DELETE FROM {table} WHERE snapshot_id = ?", rows)
        self.rebuild_derived_data()

    def rebuild_derived_data(self) -> None:
        """Recompute the appearances, and the latest snapshot that references each tag list."""
        self._tag_lists.clear_references()
        self.connection.execute("DELETE FROM appearances")
        query = "SELECT source, id, top_tags, body FROM snapshots ORDER BY id"
        for source_key, snapshot_id, top_tags_id, blob in self.connection.execute(query):
            self._update_derived_data(source_key, snapshot_id, top_tags_id, decode_blob(blob))

    def _update_derived_data(self, source_key: str, snapshot_id: int, top_tags_id: int | None, body: Any) -> None:
        self._tag_lists.mark_referenced(snapshot_id, _list_tag_list_ids(top_tags_id, body))
        ranks = (
            (replace_surrogates(row[_NAME]), row[_RANK]) for row in body["artists"] if row[_REASON] != BEYOND_LIMIT
        )
        rows = ((source_key, get_name_key(name), name, snapshot_id, snapshot_id, rank, rank) for name, rank in ranks)
        self.connection.executemany(_UPSERT_APPEARANCE, rows)

    @property
    def _tag_lists(self) -> TagListTable:
        return TagListTable(self.connection)

    def _serialize_body(self, snapshot: Snapshot) -> dict[str, Any]:
        """The keys and the order of an artist's values are part of the store's format."""
        save_list = partial(self._tag_lists.save_list, snapshot.tags_from or "")
        # Most artists of a large file can be beyond the limit.
        save_empty_list = cache(lambda: save_list({}))
        return {
            "artists": [
                [
                    a.name,
                    a.plays,
                    save_list(a.tags) if a.tags else save_empty_list(),
                    a.rank,
                    a.months,
                    a.mbid,
                    a.reason,
                ]
                for a in snapshot.artists
            ],
            "renames": snapshot.renames,
            "total_plays": snapshot.total_plays,
            "monthly_plays": snapshot.monthly_plays,
            "unlisted_count": snapshot.unlisted_count,
        }

    def _load_body(self, snapshot_id: int) -> Any:
        query = "SELECT body FROM snapshots WHERE id = ?"
        return decode_blob(self.connection.execute(query, [snapshot_id]).fetchone()[0])


def _list_tag_list_ids(top_tags_id: int | None, body: Any) -> list[int | None]:
    return [top_tags_id, *(row[_TAG_LIST_ID] for row in body["artists"])]
