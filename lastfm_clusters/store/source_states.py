"""The `sources` table: the settings and state that a source keeps between runs."""

import json
import os
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class SourceState:
    """One row of the table. A source that has no row has the defaults."""

    relative_path: str | None = None
    """A file source's path from the data directory, which survives moving both together."""
    limit: int | None = None
    columns: Mapping[str, str] | None = None
    fetch_started_at: float | None = None
    """The Unix time at which the last successful fetch started."""


@dataclass(frozen=True)
class SourceStateTable:
    """Reads and writes source states. The caller commits."""

    connection: sqlite3.Connection
    data_directory: Path

    def load_state(self, source_key: str) -> SourceState:
        """Return the state of a source."""
        query = "SELECT path, artist_limit, columns, fetch_started_at FROM sources WHERE key = ?"
        if not (row := self.connection.execute(query, [source_key]).fetchone()):
            return SourceState()
        return SourceState(row[0], row[1], json.loads(row[2] or "null"), row[3])

    def update_state(self, source_key: str, absolute_path: str | None, **changes: Any) -> None:
        """Set the SourceState fields in `changes`, and the path of a file source."""
        relative_path = absolute_path and self._make_relative_path(absolute_path)
        state = replace(self.load_state(source_key), relative_path=relative_path, **changes)
        row = [source_key, state.relative_path, state.limit, json.dumps(state.columns), state.fetch_started_at]
        self.connection.execute("REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", row)

    def delete_state(self, source_key: str) -> None:
        """Delete all that a source keeps besides its snapshots."""
        for table in ("last_options", "monthly_charts"):
            self.connection.execute(f"DELETE FROM {table} WHERE source = ?", [source_key])
        self.connection.execute("DELETE FROM sources WHERE key = ?", [source_key])

    def find_file_key(self, absolute_path: str) -> str:
        """Return a file's source key: the absolute path at which it was first seen, even if it has moved."""
        query = "SELECT key FROM sources WHERE path = ?1 ORDER BY key != ?2"
        parameters = [self._make_relative_path(absolute_path), absolute_path]
        if row := self.connection.execute(query, parameters).fetchone():
            return str(row[0])
        # A file that had this path may have moved with the data directory, and then still owns the key.
        key = absolute_path
        while (path := self.load_state(key).relative_path) and (self.data_directory.resolve() / path).exists():
            key += "+"
        return key

    def find_last_fetched_key(self) -> str | None:
        """Return the key of the source that was fetched last, if any."""
        query = """
            SELECT source FROM snapshots JOIN sources ON key = source
            ORDER BY fetch_started_at DESC, id DESC LIMIT 1"""
        row = self.connection.execute(query).fetchone()
        return str(row[0]) if row else None

    def _make_relative_path(self, absolute_path: str) -> str:
        try:
            relative_path = os.path.relpath(absolute_path, os.path.realpath(self.data_directory))
        except ValueError:  # It is on another Windows drive.
            return absolute_path
        return relative_path.encode(errors="backslashreplace").decode()
