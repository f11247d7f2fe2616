"""The tables of a history: each snapshot's clustering, and a cache of its genre counts."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..models import ClusteringRun, ClusterSummary, GenreTotal, Snapshot, SnapshotGenreCounts
from .tag_lists import decode_blob, encode_blob


@dataclass(frozen=True)
class ClusteringTable:
    """Reads and writes clustering runs. A history is identified by `ClusterOptions.history_key`."""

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


def _serialize_run(run: ClusteringRun) -> dict[str, Any]:
    """The keys are part of the store's format, and independent of the attribute names."""
    return {
        "next_id": run.next_id,
        "continues": run.continues_history,
        "regrouped": run.regrouped,
        "weighting": run.weighting,
        "corrections": run.overrides_digest,
        "clusters": [
            {
                "id": cluster.id,
                "colour": cluster.color_index,
                "name": cluster.name,
                "named_by": cluster.name_parts,
                "mixed": cluster.mixed,
                "size": cluster.size,
                "share_of_plays": cluster.share_of_plays,
            }
            for cluster in run.clusters
        ],
    }


def _deserialize_run(snapshot_id: int, first_seen: str, fetched_at: str, body: dict[str, Any]) -> ClusteringRun:
    clusters = [
        ClusterSummary(
            item["id"],
            item["colour"],
            item["name"],
            item["named_by"],
            item["mixed"],
            item["size"],
            item["share_of_plays"],
        )
        for item in body["clusters"]
    ]
    return ClusteringRun(
        snapshot_id,
        first_seen,
        fetched_at,
        clusters,
        body["next_id"],
        body["continues"],
        body["regrouped"],
        body["weighting"],
        body["corrections"],
    )


@dataclass(frozen=True)
class GenreCountTable:
    """Reads and writes genre counts. The caller commits.

    A `digest` identifies the inputs other than the snapshot and the options, such as corrections.toml.
    """

    connection: sqlite3.Connection

    def save_counts(self, snapshot_id: int, history_key: str, digest: str, counts: SnapshotGenreCounts) -> None:
        """Insert a snapshot's `counts` for `history_key`, replacing those of any digest."""
        plays = {"total_plays": counts.total_plays, "clustered_plays": counts.clustered_plays}
        blob = encode_blob({"genres": dict(counts.genres), **plays})
        self.connection.execute(
            "REPLACE INTO genre_counts VALUES (?, ?, ?, ?)", [snapshot_id, history_key, digest, blob]
        )

    def load_counts(self, source_key: str, history_key: str, digest: str) -> dict[int, SnapshotGenreCounts]:
        """Return a source's counts for `history_key` and `digest` by snapshot id, oldest first."""
        query = """
            SELECT id, counts FROM snapshots JOIN genre_counts ON snapshot_id = id
            WHERE source = ? AND history_key = ? AND digest = ? ORDER BY id"""
        rows = self.connection.execute(query, [source_key, history_key, digest])
        return {snapshot_id: _deserialize_counts(blob) for snapshot_id, blob in rows}


def _deserialize_counts(blob: bytes) -> SnapshotGenreCounts:
    body = decode_blob(blob)
    genres = {genre: GenreTotal(*total) for genre, total in body["genres"].items()}
    return SnapshotGenreCounts(genres, body["total_plays"], body["clustered_plays"])
