"""The cached responses, committed as they arrive: the `tag_lookups`, `top_tags` and `monthly_charts` tables."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..models import TagLookupResult
from .tag_lists import TagListTable, decode_blob, encode_blob

# Entries that no source needs are kept this long, for an interrupted fetch or an artist who returns.
RETENTION_SECONDS = 30 * 86400
_KEYS_PER_QUERY = 500
_DELETE_ENTRY = "DELETE FROM tag_lookups WHERE service = ? AND method = ? AND key = ?"


@dataclass(frozen=True)
class TagCache:
    """One service's entries, each keyed by a lookup method's name and a case-folded artist name or id.

    A name's resolved MusicBrainz id is the `mbid` of its "name" entry, and stays valid when that is stale.
    """

    connection: sqlite3.Connection
    service: str
    fresh_since: float
    """Entries that were received before this Unix time are stale."""

    def save_results(self, method_name: str, results: Mapping[str, TagLookupResult]) -> None:
        """Insert or replace the entry for each key of `results`, and commit."""
        tag_lists = TagListTable(self.connection)
        with self.connection:
            for key, result in results.items():
                list_id = None if result.tags is None else tag_lists.save_list(self.service, result.tags)
                row = [self.service, method_name, key.casefold(), result.name, list_id, result.mbid, time.time()]
                self.connection.execute("REPLACE INTO tag_lookups VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def load_results(self, method_name: str, keys: Sequence[str]) -> dict[str, TagLookupResult]:
        """Return the result, fresh or stale, of each of `keys` that has one."""
        rows = self._select_rows("name, tag_list_id, mbid", method_name, keys)
        lists = TagListTable(self.connection).load_lists(list_id for _, list_id, _ in rows.values())
        return {key: TagLookupResult(name, lists[list_id], mbid) for key, (name, list_id, mbid) in rows.items()}

    def find_stale_keys(self, method_name: str, keys: Sequence[str]) -> list[str]:
        """Return those of `keys` whose entry is missing or stale."""
        rows = self._select_rows("received_at", method_name, keys)
        return [key for key in keys if key not in rows or not self._is_fresh(*rows[key])]

    def delete_results(self, entries: Iterable[tuple[str, str]]) -> None:
        """Delete each entry, given as a method name and a key, and commit."""
        rows = [(self.service, method_name, key.casefold()) for method_name, key in entries]
        with self.connection:
            self.connection.executemany(_DELETE_ENTRY, rows)

    def save_top_tags(self, tags: Sequence[str]) -> None:
        """Replace the service's global top tags, and commit."""
        with self.connection:
            list_id = TagListTable(self.connection).save_list(self.service, tags)
            self.connection.execute("REPLACE INTO top_tags VALUES (?, ?, ?)", [self.service, list_id, time.time()])

    def load_top_tags(self) -> tuple[list[str] | None, bool]:
        """Return the service's global top tags, if any, and whether they are fresh."""
        query = "SELECT tag_list_id, received_at FROM top_tags WHERE service = ?"
        if not (row := self.connection.execute(query, [self.service]).fetchone()):
            return None, False
        return TagListTable(self.connection).load_list(row[0]), self._is_fresh(row[1])

    def _select_rows(self, columns: str, method_name: str, keys: Sequence[str]) -> dict[str, Any]:
        rows: dict[str, list[Any]] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            batch = [key.casefold() for key in keys[start : start + _KEYS_PER_QUERY]]
            placeholders = ",".join("?" * len(batch))
            query = (
                f"SELECT key, {columns} FROM tag_lookups WHERE service = ? AND method = ? AND key IN ({placeholders})"
            )
            rows |= {key: row for key, *row in self.connection.execute(query, [self.service, method_name, *batch])}
        return {key: row for key in keys if (row := rows.get(key.casefold()))}

    def _is_fresh(self, received_at: float) -> bool:
        # An entry dated in the future is stale, or one run with a wrong clock would keep entries fresh indefinitely.
        return self.fresh_since <= received_at <= time.time()


def evict_entries(
    connection: sqlite3.Connection, collect_keys: Callable[[], set[tuple[str, str]]], cutoff: float
) -> None:
    """Delete the entries received before `cutoff`, except those whose service and key `collect_keys` returns."""
    rows = connection.execute("SELECT service, method, key FROM tag_lookups WHERE received_at < ?", [cutoff]).fetchall()
    # Collecting reads a snapshot of every source, and most fetches find nothing expired.
    referenced_keys = collect_keys() if rows else set()
    connection.executemany(_DELETE_ENTRY, [row for row in rows if (row[0], row[2]) not in referenced_keys])
    TagListTable(connection).delete_unreferenced()


@dataclass(frozen=True)
class MonthlyChartTable:
    """A Last.fm user's plays by artist, for each month of a source."""

    connection: sqlite3.Connection

    def save_chart(self, source_key: str, month: str, requested_at: float, play_counts: Mapping[str, int]) -> None:
        """Insert or replace the chart of `month`, and commit."""
        with self.connection:
            row = [source_key, month, requested_at, encode_blob(play_counts)]
            self.connection.execute("REPLACE INTO monthly_charts VALUES (?, ?, ?, ?)", row)

    def load_chart(self, source_key: str, month: str) -> Any:
        """Return the play counts of a stored month, by artist name."""
        query = "SELECT body FROM monthly_charts WHERE source = ? AND month = ?"
        return decode_blob(self.connection.execute(query, [source_key, month]).fetchone()[0])

    def load_request_times(self, source_key: str) -> dict[str, float]:
        """Return the Unix time at which each stored month was requested."""
        query = "SELECT month, requested_at FROM monthly_charts WHERE source = ?"
        return dict(self.connection.execute(query, [source_key]))
