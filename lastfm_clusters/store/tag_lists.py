"""The `tag_lists` table, which stores each distinct list of tags once, and the encoding of all BLOBs."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..models import LASTFM


def encode_blob(value: Any) -> bytes:
    """Return `value` as zlib-compressed JSON."""
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 4)


def decode_blob(blob: bytes) -> Any:
    """Return the value that `encode_blob` encoded."""
    return json.loads(zlib.decompress(blob))


@dataclass(frozen=True)
class TagListTable:
    """Content-addressed lists. An artist's list maps tags to weights; a list of top tags is a sequence."""

    connection: sqlite3.Connection

    def save_list(self, service: str, tags: Any) -> int:
        """Return the id of `service`'s list `tags`, inserting it if it is new."""
        content = json.dumps(tags, sort_keys=True).encode()
        salt = b"" if service == LASTFM else service.encode()
        digest = hashlib.blake2b(content, digest_size=16, salt=salt).digest()
        if row := self.connection.execute("SELECT id FROM tag_lists WHERE digest = ?", [digest]).fetchone():
            return int(row[0])
        query = "INSERT INTO tag_lists (digest, body, service) VALUES (?, ?, ?)"
        return self.connection.execute(query, [digest, encode_blob(tags), service]).lastrowid or 0

    def load_lists(self, list_ids: Iterable[int | None]) -> dict[int | None, Any]:
        """Return the lists by id. The id None maps to None."""
        distinct_ids = list(set(list_ids) - {None})
        query = "SELECT id, body FROM tag_lists WHERE id IN (SELECT value FROM json_each(?))"
        rows = self.connection.execute(query, [json.dumps(distinct_ids)]).fetchall()
        if len(rows) < len(distinct_ids):
            raise sqlite3.DatabaseError("a tag list is missing")
        # One parser call for all lists is several times faster than one for each.
        lists = json.loads(b"[%b]" % b",".join(zlib.decompress(body) for _, body in rows))
        return {None: None} | {row[0]: tags for row, tags in zip(rows, lists, strict=True)}

    def load_list(self, list_id: int | None) -> Any:
        """Return one list, or None if `list_id` is None."""
        return self.load_lists([list_id])[list_id]

    def mark_referenced(self, snapshot_id: int, list_ids: Iterable[int | None]) -> None:
        """Record the latest snapshot that references each list, so that eviction need not scan snapshots."""
        query = "UPDATE tag_lists SET last_snapshot = ? WHERE id IN (SELECT value FROM json_each(?))"
        self.connection.execute(query, [snapshot_id, json.dumps(list(list_ids))])

    def clear_references(self) -> None:
        """Undo every `mark_referenced`."""
        self.connection.execute("UPDATE tag_lists SET last_snapshot = 0")

    def delete_unreferenced(self) -> None:
        """Delete the lists that neither a snapshot nor the cache references."""
        self.connection.execute(
            "DELETE FROM tag_lists WHERE NOT last_snapshot AND id NOT IN "
            "(SELECT tag_list_id FROM tag_lookups WHERE tag_list_id IS NOT NULL UNION SELECT tag_list_id FROM top_tags)"
        )
