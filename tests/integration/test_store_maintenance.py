"""Pruning, compaction and damage detection in the store."""

import sqlite3
from pathlib import Path

import pytest
from filelock import FileLock

from lastfm_clusters.pipeline import context
from lastfm_clusters.store import database
from tests.integration.files import write_file

STORE_PATH = Path("data/store.sqlite")


@pytest.mark.parametrize("job", ["fetch", "clustering"])
def test_prune_waits_for_locks(run_cli, server, monkeypatch, job):
    run_cli("fetch")
    for name in ("LOCK_NOTICE_SECONDS", "LOCK_WARNING_SECONDS", "LOCK_TIMEOUT_SECONDS"):
        monkeypatch.setattr(context, name, 0.01)
    with FileLock(f"data/{job}.lock"):
        assert job in run_cli("prune", "chart", "--keep", 0, status=1).err
    assert "1 snapshot" in run_cli("status").out


def test_explain_works_after_clustered_snapshot_is_pruned(run_cli, server):
    run_cli("refresh")
    server.chart.pop()
    run_cli("fetch")
    run_cli("prune", "--keep", 1)
    assert run_cli.json("explain", "Act 1")["cluster"]


def test_keep_zero_needs_source_and_erases_its_names(run_cli, server):
    names = server.chart
    for server.chart in (names[:10], names[5:15]):
        run_cli("refresh", "user:ann")
    run_cli("fetch", "chart", "--limit", 1)
    run_cli("prune", "--keep", 0, status=2)
    assert "data/user.ann" in run_cli("prune", "user:ann", "--keep", 0).err
    assert [name for name in names[:10] if name.encode() in STORE_PATH.read_bytes()] == ["Act 5"]


def test_failed_compaction_reports_deleted_snapshots(run_cli, server, monkeypatch):
    class FullDiskConnection(sqlite3.Connection):
        def execute(self, statement, *parameters):
            if statement == "VACUUM":
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(statement, *parameters)

    for limit in (30, 31, 32):
        run_cli("fetch", "--limit", limit)
    monkeypatch.setattr(database.sqlite3, "connect", lambda path, timeout: FullDiskConnection(path))
    error = run_cli("prune", "--keep", 1, status=1).err
    assert "Deleted 2 snapshots" in error and "intact" not in error


def test_empty_store_is_damaged_unless_first_run_left_it(run_cli, server):
    write_file(STORE_PATH, "")
    run_cli("fetch")
    write_file(STORE_PATH, "")
    assert "damaged" in run_cli("fetch", status=1).err and STORE_PATH.read_bytes() == b""
