"""The tables of a history: each snapshot's clustering, and a cache of its genre counts."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..config import ClusterOptions
from ..models import ClusteringRun, ClusterSummary, GenreTotal, Snapshot, SnapshotGenreCounts
from .tag_lists import decode_blob, encode_blob

# From attribute names to the keys of a stored run, which are part of the store's format.
_RUN_KEYS = {
    "next_id": "next_id",
    "continues_history": "continues",
    "regrouped": "regrouped",
    "weighting": "weighting",
    "overrides_digest": "corrections",
}
_CLUSTER_KEYS = {
    "id": "id",
    "color_index": "colour",
    "name": "name",
    "name_parts": "named_by",
    "mixed": "mixed",
    "size": "size",
    "share_of_plays": "share_of_plays",
}


@dataclass(frozen=True)
class ClusteringTable:
    """Reads and writes histories, each identified by `ClusterOptions.history_key`. The caller commits."""

    connection: sqlite3.Connection

    def save_run(self, history_key: str, run: ClusteringRun, cluster_ids: Sequence[int | None]) -> None:
        """Insert or replace `run`. `cluster_ids` has one item for each artist of its snapshot, in order."""
        row = [run.snapshot_id, history_key, encode_blob(_serialize_run(run)), encode_blob(cluster_ids)]
        self.connection.execute("REPLACE INTO clusterings VALUES (?, ?, ?, ?)", row)

    def load_runs(self, source_key: str, history_key: str, last_snapshot_id: int) -> list[ClusteringRun]:
        """Return the runs up to `last_snapshot_id`, oldest first, from the latest one that started a history."""
        query = """
            SELECT id, first_seen, fetched_at, run FROM snapshots JOIN clusterings ON snapshot_id = id
            WHERE source = ? AND history_key = ? AND id <= ? ORDER BY id DESC"""
        rows = self.connection.execute(query, [source_key, history_key, last_snapshot_id]).fetchall()
        runs = []
        for snapshot_id, first_seen, fetched_at, blob in rows:
            runs.append(_deserialize_run(snapshot_id, first_seen, fetched_at, decode_blob(blob)))
            if not runs[-1].continues_history:
                break
        return runs[::-1]

    def attach_cluster_ids(self, history_key: str, snapshot: Snapshot) -> Snapshot:
        """Return `snapshot` with each artist's stored cluster id."""
        query = "SELECT cluster_ids FROM clusterings WHERE snapshot_id = ? AND history_key = ?"
        cluster_ids = decode_blob(self.connection.execute(query, [snapshot.id, history_key]).fetchone()[0])
        pairs = zip(snapshot.artists, cluster_ids, strict=True)
        return replace(snapshot, artists=[artist._replace(cluster=cluster_id) for artist, cluster_id in pairs])

    def save_last_options(self, source_key: str, options: ClusterOptions) -> None:
        """Record `options` as those of the source's last clustering, and of its last one with their period."""
        row = [source_key, options.period or "", options.history_key]
        self.connection.execute("REPLACE INTO last_options (source, period, history_key) VALUES (?, ?, ?)", row)

    def find_last_options(self, source_key: str, period: str | None = None) -> ClusterOptions | None:
        """Return the options of the source's last clustering with `period`, or else of its last one, if any."""
        query = "SELECT history_key FROM last_options WHERE source = ? ORDER BY period = ? DESC, id DESC"
        row = self.connection.execute(query, [source_key, period or ""]).fetchone()
        return ClusterOptions.from_history_key(row[0]) if row else None

    def save_feed_entry(self, snapshot_id: int, history_key: str, entry: object) -> None:
        """Insert or replace a snapshot's entry in a history's feed."""
        row = [snapshot_id, history_key, encode_blob(entry)]
        self.connection.execute("REPLACE INTO feed_entries VALUES (?, ?, ?)", row)

    def load_feed_entry(self, snapshot_id: int, history_key: str) -> Any:
        """Return a snapshot's entry in a history's feed, or None if none is stored."""
        query = "SELECT entry FROM feed_entries WHERE snapshot_id = ? AND history_key = ?"
        row = self.connection.execute(query, [snapshot_id, history_key]).fetchone()
        return decode_blob(row[0]) if row else None

    def save_genre_counts(self, snapshot_id: int, history_key: str, digest: str, counts: SnapshotGenreCounts) -> None:
        """Cache a snapshot's `counts`. `digest` identifies their other inputs, such as corrections.toml."""
        row = [snapshot_id, history_key, digest, encode_blob(counts._asdict())]
        self.connection.execute("REPLACE INTO genre_counts VALUES (?, ?, ?, ?)", row)

    def load_genre_counts(self, source_key: str, history_key: str, digest: str) -> dict[int, SnapshotGenreCounts]:
        """Return a source's cached counts for `history_key` and `digest`, by snapshot id."""
        query = """
            SELECT id, counts FROM snapshots JOIN genre_counts ON snapshot_id = id
            WHERE source = ? AND history_key = ? AND digest = ?"""
        rows = self.connection.execute(query, [source_key, history_key, digest])
        return {snapshot_id: _deserialize_counts(blob) for snapshot_id, blob in rows}


def _serialize_run(run: ClusteringRun) -> dict[str, Any]:
    clusters = [{key: getattr(cluster, name) for name, key in _CLUSTER_KEYS.items()} for cluster in run.clusters]
    return {key: getattr(run, name) for name, key in _RUN_KEYS.items()} | {"clusters": clusters}


def _deserialize_run(snapshot_id: int, first_seen: str, fetched_at: str, body: dict[str, Any]) -> ClusteringRun:
    clusters = [ClusterSummary(**{name: item[key] for name, key in _CLUSTER_KEYS.items()}) for item in body["clusters"]]
    values = {name: body[key] for name, key in _RUN_KEYS.items()}
    return ClusteringRun(snapshot_id, first_seen, fetched_at, clusters, **values)


def _deserialize_counts(blob: bytes) -> SnapshotGenreCounts:
    body = decode_blob(blob)
    genres = {genre: GenreTotal(*total) for genre, total in body["genres"].items()}
    return SnapshotGenreCounts(genres, body["total_plays"], body["clustered_plays"])
