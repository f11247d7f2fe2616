"""Opening the store, its integrity check, its transactions and its size."""

import math
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..exceptions import Failure
from ..output_files import STORE_FILE_NAME
from .cache import RETENTION_SECONDS, MonthlyChartTable, TagCache, evict_entries
from .clusterings import ClusteringTable
from .migrations import APPLICATION_ID, STORE_FORMAT, upgrade_schema
from .snapshots import SnapshotTable
from .source_states import SourceStateTable

BUSY_TIMEOUT_SECONDS = 60


class ServiceUsage(NamedTuple):
    """The bytes that one service's data takes."""

    total_bytes: float
    source_bytes: dict[str, float]
    """The part that each source takes, by key."""


class Store:
    """The store of one data directory. Until `create_file` is called, a missing one is empty and in memory."""

    def __init__(self, data_directory: Path, use_file: bool = True) -> None:
        self.path = data_directory / STORE_FILE_NAME
        self._is_on_disk = use_file and self.path.exists()
        self._open_tables()

    def get_cache(self, service: str, fresh_since: float) -> TagCache:
        """Return `service`'s cache, in which entries received before the Unix time `fresh_since` are stale."""
        return TagCache(self._connection, service, fresh_since)

    def evict_cache(self, keep_recent: bool = True) -> None:
        """Delete the cache entries that no latest snapshot needs, with `keep_recent` only the expired ones."""
        cutoff = time.time() - RETENTION_SECONDS if keep_recent else math.inf
        evict_entries(self._connection, self.snapshots.collect_cache_keys, cutoff)

    def get_used_bytes(self) -> int:
        """Return the size of the file without its free pages."""
        query = """
            SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        return int(self._connection.execute(query).fetchone()[0])

    def measure_usage(self, service: str) -> ServiceUsage:
        """Return the bytes that `service`'s data takes, with the file's overhead distributed in proportion.

        A tag list counts for the source of the last snapshot that references it.
        """
        rows = self._connection.execute("""
            SELECT service, source, length(body)
                + (SELECT total(length(run) + length(cluster_ids)) FROM clusterings WHERE snapshot_id = id)
                + (SELECT total(length(counts)) FROM genre_counts WHERE snapshot_id = id)
            FROM snapshots
            UNION ALL SELECT 'lastfm', source, sum(length(body)) FROM monthly_charts GROUP BY 2
            UNION ALL SELECT tag_lists.service, source, sum(length(tag_lists.body))
            FROM tag_lists LEFT JOIN snapshots ON snapshots.id = last_snapshot GROUP BY 1, 2""").fetchall()
        scale = self.get_used_bytes() / (sum(size for *_, size in rows) or 1)
        source_bytes: defaultdict[Any, float] = defaultdict(float)
        for row_service, source_key, size in rows:
            if row_service == service:
                source_bytes[source_key] += scale * size
        return ServiceUsage(sum(source_bytes.values()), {key: size for key, size in source_bytes.items() if key})

    def create_file(self) -> None:
        """Create the data directory and the file, if they are missing. Call this before any write."""
        if not self._is_on_disk:
            self.close()
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._is_on_disk = True
            self._open_tables()

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Commit the body's writes when it ends, or roll back those not yet committed if it raises."""
        with self._connection:
            yield

    @contextmanager
    def open_read_transaction(self) -> Iterator[None]:
        """Give the body one consistent state of the store. Writers wait until it ends, so keep it short."""
        with self._connection:
            self._connection.execute("BEGIN")
            yield

    def commit_transaction(self) -> None:
        """Commit the open transaction before its block ends."""
        self._connection.commit()

    def enable_secure_delete(self) -> None:
        """Overwrite deleted content with zeros from now on."""
        self._connection.execute("PRAGMA secure_delete = ON")

    def compact_file(self) -> None:
        """Return the file's free pages to the file system. If that raises Failure, no commit is lost."""
        try:
            self._connection.execute("VACUUM")
        except sqlite3.OperationalError as error:
            raise Failure(f"could not compact {self.path}: {error}") from error

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    def _open_tables(self) -> None:
        self._connection = self._open_connection()
        self.snapshots = SnapshotTable(self._connection)
        self.clusterings = ClusteringTable(self._connection)
        self.source_states = SourceStateTable(self._connection, self.path.parent)
        self.monthly_charts = MonthlyChartTable(self._connection)

    def _open_connection(self) -> sqlite3.Connection:
        # SQLite takes an empty file for a new database, which would hide the loss of every history.
        # A killed first run leaves an empty file too, but no records.json or report.json beside it.
        if (
            self._is_on_disk
            and self.path.exists()
            and not self.path.stat().st_size
            and any(self.path.parent.glob("*/re*.json"))
        ):
            raise sqlite3.DatabaseError("the file is empty")
        connection = sqlite3.connect(self.path if self._is_on_disk else ":memory:", timeout=BUSY_TIMEOUT_SECONDS)
        try:
            if self._check_format(connection) < STORE_FORMAT:
                # One transaction, so that a kill or a full disk leaves the old format intact.
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    # Checked again, because another process may have upgraded it while this one waited.
                    upgrade_schema(connection, self._check_format(connection), self.path.parent)
        except BaseException:
            connection.close()
            raise
        return connection

    def _check_format(self, connection: sqlite3.Connection) -> int:
        """Return the file's format, or 0 if it has no tables. Raise if it is newer, foreign or corrupt."""
        application_id, store_format, table_count = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if store_format > STORE_FORMAT:
            raise Failure(
                f"The store {self.path} has format {store_format}, from a newer release; this one reads format "
                f"{STORE_FORMAT}. It was not modified. Upgrade lastfm-clusters."
            )
        if table_count and application_id != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")
        return int(store_format) if table_count else 0


@contextmanager
def open_store(data_directory: Path, use_file: bool = True) -> Iterator[Store]:
    """Yield the store in `data_directory`, and translate the database errors of the body into Failure."""
    path = data_directory / STORE_FILE_NAME
    try:
        with closing(Store(data_directory, use_file)) as store:
            yield store
    except sqlite3.OperationalError as error:
        raise Failure(f"Cannot use the store {path}: {error}. Its earlier contents are intact.") from error
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise Failure(
            f"The store {path} is damaged ({error}) and was not modified. "
            "Restore it from a backup, or move it away to start a new one."
        ) from error
