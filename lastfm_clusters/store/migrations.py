"""The store's schema, and the migration to it from each released format."""

import os
import sqlite3
from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ..config import FREQUENCY, GENRES, ClusterOptions
from ..models import LASTFM, ClusteringRun, ClusterSummary
from ..tags.genres import load_genre_tree
from ..tags.normalize import is_presentable
from .clusterings import ClusteringTable
from .snapshots import SnapshotTable
from .source_states import SourceStateTable
from .tag_lists import TagListTable, decode_blob, encode_blob

STORE_FORMAT = 4
APPLICATION_ID = int.from_bytes(b"LFMC")
FORMAT_3_SNAPSHOT_COLUMNS = (
    "first_day TEXT",
    "last_day TEXT",
    "count_unit TEXT NOT NULL DEFAULT 'play'",
    "read_summary TEXT NOT NULL DEFAULT ''",
    "is_history INTEGER NOT NULL DEFAULT 0",
)
TABLES = {
    "tag_lists": """(
        id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, body BLOB NOT NULL,
        last_snapshot INTEGER NOT NULL DEFAULT 0, service TEXT NOT NULL DEFAULT 'lastfm')""",
    "tag_lookups": """(
        service TEXT NOT NULL, method TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL,
        tag_list_id INTEGER, mbid TEXT, received_at REAL NOT NULL,
        PRIMARY KEY (service, method, key)) WITHOUT ROWID""",
    "top_tags": "(service TEXT PRIMARY KEY, tag_list_id INTEGER NOT NULL, received_at REAL NOT NULL)",
    "snapshots": f"""(
        id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, service TEXT NOT NULL,
        first_seen TEXT NOT NULL, fetched_at TEXT NOT NULL, size INTEGER NOT NULL, top_tags INTEGER,
        body BLOB NOT NULL, {", ".join(FORMAT_3_SNAPSHOT_COLUMNS)})""",
    "clusterings": """(
        snapshot_id INTEGER NOT NULL, history_key TEXT NOT NULL, run BLOB NOT NULL, cluster_ids BLOB NOT NULL,
        PRIMARY KEY (snapshot_id, history_key))""",
    "genre_counts": """(
        snapshot_id INTEGER NOT NULL, history_key TEXT NOT NULL, digest TEXT NOT NULL, counts BLOB NOT NULL,
        PRIMARY KEY (snapshot_id, history_key))""",
    "appearances": """(
        source TEXT NOT NULL, name_key TEXT NOT NULL, name TEXT NOT NULL,
        first_snapshot_id INTEGER NOT NULL, last_snapshot_id INTEGER NOT NULL,
        peak_rank INTEGER, last_rank INTEGER, snapshot_count INTEGER NOT NULL,
        PRIMARY KEY (source, name_key)) WITHOUT ROWID""",
    "sources": "(key TEXT PRIMARY KEY, path TEXT, artist_limit INTEGER, columns TEXT, fetch_started_at REAL)",
    "last_options": """(
        id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, period TEXT NOT NULL, history_key TEXT NOT NULL,
        UNIQUE (source, period))""",
    "monthly_charts": """(
        source TEXT NOT NULL, month TEXT NOT NULL, requested_at REAL NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (source, month))""",
    "feed_entries": """(
        snapshot_id INTEGER NOT NULL, history_key TEXT NOT NULL, entry BLOB NOT NULL,
        PRIMARY KEY (snapshot_id, history_key))""",
}
INDEXES = {
    "unreferenced_tag_lists": "tag_lists (id) WHERE NOT last_snapshot",
    "snapshots_by_source": "snapshots (source, id, service, first_seen, fetched_at, size)",
}
# From the names in formats 1 and 2 to the current ones.
RENAMED_METHODS = {"as given": "name", "corrected": "autocorrect"}
FORMAT_2_RENAMED_COLUMNS = {
    "tag_lookups": {"question": "method", "tag_list": "tag_list_id", "received": "received_at"},
    "top_tags": {"tag_list": "tag_list_id", "received": "received_at"},
    "clusterings": {"snapshot": "snapshot_id", "history": "history_key", "chapter": "run", "members": "cluster_ids"},
}
FORMAT_1_REBUILT_TABLES = ("answers", "snapshots", "clusterings", "last_runs")
FORMAT_1_DEFAULT_LIMIT = 100


def upgrade_schema(connection: sqlite3.Connection, store_format: int, data_directory: Path) -> None:
    """Bring a store of `store_format`, which is 0 if it is empty, to STORE_FORMAT. The caller commits."""
    connection.execute("DROP INDEX IF EXISTS loose_tag_lists")
    if store_format == 1:
        _migrate_format_1(connection, data_directory)
    if store_format == 2:
        _migrate_format_2(connection)
    if store_format in (2, 3):
        _migrate_sources(connection)
    _create_tables(connection)
    if 0 < store_format < STORE_FORMAT:
        for old_name, new_name in RENAMED_METHODS.items():
            connection.execute("UPDATE tag_lookups SET method = ? WHERE method = ?", [new_name, old_name])
        _migrate_snapshot_bodies(connection, store_format)
        _sanitize_cluster_names(connection)
        SnapshotTable(connection).rebuild_derived_data()
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {STORE_FORMAT}")


def _create_tables(connection: sqlite3.Connection) -> None:
    for name, columns in TABLES.items():
        connection.execute(f"CREATE TABLE IF NOT EXISTS {name} {columns}")
    for name, definition in INDEXES.items():
        connection.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {definition}")


def _migrate_sources(connection: sqlite3.Connection) -> None:
    """Formats 2 and 3 had only a source's last options. Those of each period come from its latest clustering."""
    source_rows = connection.execute("SELECT * FROM sources").fetchall()
    connection.execute("DROP TABLE sources")
    _create_tables(connection)
    connection.executemany("INSERT INTO sources VALUES (?, ?, ?, ?, ?)", [row[:5] for row in source_rows])
    query = """
        SELECT source, history_key FROM clusterings JOIN snapshots ON id = snapshot_id
        GROUP BY 1, 2 ORDER BY max(clusterings.rowid)"""
    for source_key, history_key in [*connection.execute(query), *((row[0], row[5]) for row in source_rows if row[5])]:
        ClusteringTable(connection).save_last_options(source_key, ClusterOptions.from_history_key(history_key))


def _sanitize_cluster_names(connection: sqlite3.Connection) -> None:
    """Format 1 allowed any tag in a name, and its runs, which have no corrections, were carried into later formats."""
    tree = load_genre_tree({})
    for row_id, blob in connection.execute("SELECT rowid, run FROM clusterings").fetchall():
        run = decode_blob(blob)
        for cluster in [] if run["corrections"] else run["clusters"]:
            tags = cluster["named_by"]
            parts = list(filter(tree.is_known_tag, tags)) or list(filter(is_presentable, tags)) or ["other"]
            if parts != tags:
                cluster |= {"named_by": parts, "name": "mixed: " * cluster["mixed"] + ", ".join(parts)}
                connection.execute("UPDATE clusterings SET run = ? WHERE rowid = ?", [encode_blob(run), row_id])


def _migrate_snapshot_bodies(connection: sqlite3.Connection, store_format: int) -> None:
    """Before format 4, a body had totals only for the artists beyond the limit, and renames as joined text."""
    for snapshot_id, source_key in connection.execute("SELECT id, source FROM snapshots").fetchall():
        old = decode_blob(connection.execute("SELECT body FROM snapshots WHERE id = ?", [snapshot_id]).fetchone()[0])
        unlisted_count, total_plays, *unlisted_months = old["beyond"]
        names, monthly_plays, has_plays = set(), Counter[str](*unlisted_months), False
        for name, plays, _, _, months, *_ in old["artists"]:
            names.add(name)
            total_plays += plays or 0
            has_plays |= plays is not None
            monthly_plays.update(months)
        body = {
            "artists": old["artists"],
            "renames": {name: _split_targets(text, names) for name, text in old["corrections"].items()},
            "total_plays": total_plays if has_plays and _get_file_path(source_key) else None,
            "monthly_plays": monthly_plays,
            "unlisted_count": unlisted_count,
        }
        connection.execute("UPDATE snapshots SET body = ? WHERE id = ?", [encode_blob(body), snapshot_id])
        # In format 2, only a listening history had months.
        if store_format == 2 and monthly_plays:
            connection.execute("UPDATE snapshots SET is_history = 1 WHERE id = ?", [snapshot_id])


def _split_targets(text: str, names: set[str]) -> list[str]:
    """Split a comma-separated list of `names`, which can have commas too. Any other text is one name."""
    parts, targets = text.split(", "), []
    while length := next((n for n in range(len(parts), 0, -1) if ", ".join(parts[:n]) in names), 0):
        targets.append(", ".join(parts[:length]))
        del parts[:length]
    return [text] if parts else targets


def _migrate_format_2(connection: sqlite3.Connection) -> None:
    """Rename and add tables and columns."""
    connection.execute("ALTER TABLE answers RENAME TO tag_lookups")
    for table, columns in FORMAT_2_RENAMED_COLUMNS.items():
        for old_name, new_name in columns.items():
            connection.execute(f"ALTER TABLE {table} RENAME COLUMN {old_name} TO {new_name}")
    for column in FORMAT_3_SNAPSHOT_COLUMNS:
        connection.execute(f"ALTER TABLE snapshots ADD COLUMN {column}")


def _migrate_format_1(connection: sqlite3.Connection, data_directory: Path) -> None:
    """In format 1, all data came from Last.fm."""
    connection.execute("DROP INDEX snapshots_by_source")
    for table in FORMAT_1_REBUILT_TABLES:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    connection.execute("ALTER TABLE tag_lists RENAME COLUMN in_snapshot TO last_snapshot")
    connection.execute(f"ALTER TABLE tag_lists ADD COLUMN service TEXT NOT NULL DEFAULT '{LASTFM}'")
    _create_tables(connection)

    source_states = SourceStateTable(connection, data_directory)
    _migrate_format_1_cache(connection)
    for (snapshot_id,) in connection.execute("SELECT id FROM old_snapshots ORDER BY id").fetchall():
        _migrate_format_1_snapshot(connection, source_states, snapshot_id)
    for source_key, options_json, _ in connection.execute("SELECT * FROM old_last_runs").fetchall():
        source_states.update_state(source_key, _get_file_path(source_key))
        ClusteringTable(connection).save_last_options(source_key, ClusterOptions.from_history_key(options_json))
    for table in FORMAT_1_REBUILT_TABLES:
        connection.execute(f"DROP TABLE old_{table}")


def _get_file_path(source_key: str) -> str | None:
    return source_key if os.path.isabs(source_key) else None


def _migrate_format_1_cache(connection: sqlite3.Connection) -> None:
    connection.execute(
        "INSERT INTO tag_lookups SELECT ?, question, key, name, tag_list, NULL, received FROM old_answers "
        "WHERE question != 'top tags'",
        [LASTFM],
    )
    tag_lists = TagListTable(connection)
    query = "SELECT tag_list, received FROM old_answers WHERE question = 'top tags'"
    for old_list_id, received_at in connection.execute(query).fetchall():
        list_id = tag_lists.save_list(LASTFM, list(tag_lists.load_list(old_list_id)))
        connection.execute("INSERT INTO top_tags VALUES (?, ?, ?)", [LASTFM, list_id, received_at])


def _migrate_format_1_snapshot(
    connection: sqlite3.Connection, source_states: SourceStateTable, snapshot_id: int
) -> None:
    query = "SELECT source, first_seen, fetched_at, size, top_tags, body FROM old_snapshots WHERE id = ?"
    source_key, first_seen, fetched_at, size, top_tags_id, blob = connection.execute(query, [snapshot_id]).fetchone()
    rows, file_path = decode_blob(blob), _get_file_path(source_key)
    play_counts = {name: plays for name, plays, *_ in rows}
    is_ranked = not file_path or any(plays is not None for plays in play_counts.values())
    body = {
        "artists": [
            [name, plays, list_id, rank if is_ranked else None, {}, None, reason]
            for rank, (name, plays, list_id, reason, _) in enumerate(rows, 1)
        ],
        "corrections": dict(rename for *_, rename in rows if rename),
        "beyond": [0, 0],
    }
    # Deleting each old row first keeps the file from growing to twice its size.
    connection.execute("DELETE FROM old_snapshots WHERE id = ?", [snapshot_id])
    connection.execute(
        "INSERT INTO snapshots (id, source, service, first_seen, fetched_at, size, top_tags, body) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [snapshot_id, source_key, LASTFM, first_seen, fetched_at, size, top_tags_id, encode_blob(body)],
    )
    source_states.update_state(
        source_key,
        file_path,
        # Only --limit can have made a service's list longer than the default.
        limit=size if size > FORMAT_1_DEFAULT_LIMIT and not file_path else None,
        fetch_started_at=datetime.fromisoformat(fetched_at).timestamp(),
    )

    query = "SELECT options, body FROM old_clusterings WHERE snapshot = ?"
    for options_json, blob in connection.execute(query, [snapshot_id]).fetchall():
        options = ClusterOptions.from_history_key(options_json)
        _migrate_format_1_run(ClusteringTable(connection), snapshot_id, options, decode_blob(blob), play_counts)
    connection.execute("DELETE FROM old_clusterings WHERE snapshot = ?", [snapshot_id])


def _migrate_format_1_run(
    clusterings: ClusteringTable,
    snapshot_id: int,
    options: ClusterOptions,
    body: Any,
    play_counts: dict[str, int | None],
) -> None:
    groups = body["groups"]
    group_plays = [sum(play_counts[name] or 0 for name in group["members"]) for group in groups]
    clusters = [
        ClusterSummary(
            id=group["id"],
            color_index=group["colour"],
            name=group["name"],
            name_parts=group["name_tags"],
            mixed=group["name"].startswith("mixed: "),
            size=len(group["members"]),
            share_of_plays=plays / sum(group_plays) if any(group_plays) else None,
        )
        for group, plays in zip(groups, group_plays, strict=True)
    ]
    run = ClusteringRun(
        snapshot_id,
        first_seen="",
        fetched_at="",
        clusters=clusters,
        next_id=body["next_id"],
        continues_history=body["continues"],
        regrouped=False,
        weighting=options.weighting,
    )
    cluster_ids_by_name = {name: group["id"] for group in groups for name in group["members"]}
    cluster_ids = [cluster_ids_by_name.get(name) for name in play_counts]
    clusterings.save_run(options.history_key, run, cluster_ids)
    # Frequency weighting was the default, so its history also continues under the current default.
    if options.weighting == FREQUENCY and not options.raw_tags:
        clusterings.save_run(replace(options, weighting=GENRES).history_key, run, cluster_ids)
