"""Fixtures and Hypothesis profiles shared by all tests."""

import json
import os
import socket
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import settings

from lastfm_clusters.__main__ import run_command
from tests.factories import make_tag_table
from tests.fake_server import API_KEY, FakeServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", deadline=None, database=None, max_examples=20_000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Run each test in an empty directory with a space in its name, without the developer's settings."""
    (tmp_path / "working directory").mkdir()
    monkeypatch.chdir(tmp_path / "working directory")
    for name in list(os.environ):
        if name.startswith(("LASTFM_", "LISTENBRAINZ_", "MUSICBRAINZ_")):
            monkeypatch.delenv(name)
    # The port is bound but never listens, so requests are refused and cannot reach a real service.
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        for service in ("LASTFM", "LISTENBRAINZ", "MUSICBRAINZ"):
            monkeypatch.setenv(f"{service}_API_URL", f"http://127.0.0.1:{reserved_socket.getsockname()[1]}/")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield


@pytest.fixture
def server(monkeypatch):
    """Yield a configured `FakeServer` that knows 60 artists and lists the first 40."""
    with FakeServer(make_tag_table(60, genres=6)) as server:
        server.chart = server.chart[:40]
        for name, value in server.settings.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def run_cli(capsys):
    """Return a function that runs the CLI in process, asserts its exit `status`, and returns `out` and `err`.

    `run_cli.json(...)` adds `--format json` and returns the parsed stdout.
    """

    def invoke_cli(*arguments, status=0):
        actual_status = run_command(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert actual_status == status, err
        assert API_KEY not in out + err
        return SimpleNamespace(out=out, err=err)

    invoke_cli.json = lambda *arguments: json.loads(invoke_cli(*arguments, "--format", "json").out)
    return invoke_cli


@pytest.fixture
def keyless_server(server, monkeypatch):
    """Return `server` with LASTFM_API_KEY unset."""
    monkeypatch.delenv("LASTFM_API_KEY")
    return server


@pytest.fixture
def set_clock(monkeypatch):
    """Return a function that freezes `time.time` at `day` and `hour` UTC, where day 1 is 2027-01-01."""

    def set_time(day, hour=6):
        now = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=day - 1, hours=hour)
        monkeypatch.setattr(time, "time", now.timestamp)

    return set_time


@pytest.fixture
def refresh_on_day(run_cli, server, set_clock):
    """Return a function that serves `table` as the chart, refreshes on `day`, and returns the JSON report."""

    def refresh(day, table, *options, hour=6):
        server.table, server.chart = table, list(table)
        set_clock(day, hour)
        return run_cli.json("refresh", "-k", 3, *options)

    return refresh
