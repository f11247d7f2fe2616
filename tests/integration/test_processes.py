"""Behavior that needs a subprocess: signals, concurrent runs, a full disk, terminals and pipes."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.fake_server import API_KEY
from tests.helpers import get_cluster_ids, start_process

REPORT_FILES = ["report.txt", "report.json", "report.csv", "report.html", "tree.svg", "tree.json"]
# Runs `refresh` and sends itself SIGKILL just before commit or file rename number argv[1].
KILL_SCRIPT = """
import os, signal, sqlite3, sys
from lastfm_clusters.__main__ import run_command

remaining_writes = int(sys.argv[1])
original_connect, original_replace = sqlite3.connect, os.replace

def count_write():
    global remaining_writes
    remaining_writes -= 1
    if remaining_writes == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def connect_with_trace(*args, **options):
    connection = original_connect(*args, **options)
    connection.set_trace_callback(lambda statement: statement == "COMMIT" and count_write())
    return connection

def replace_with_count(*paths):
    count_write()
    original_replace(*paths)

sqlite3.connect, os.replace = connect_with_trace, replace_with_count
sys.exit(run_command(["refresh"]))
"""


def read_reports():
    """Return the text of each of the chart's report files, by file name."""
    return {name: Path("data/chart", name).read_text("utf-8") for name in REPORT_FILES}


def send_signal_on_lookup(server, artist, process, signal_number):
    """Signal `process` when it requests the tags of `artist`; return its stdout and stderr."""
    server.inject_fault = lambda query: process.send_signal(signal_number) if query.get("artist") == artist else None
    return process.communicate(timeout=60)


def test_kill_before_each_write_leaves_outputs_intact(run_cli, server):
    run_cli("refresh")
    for write_number in range(1, 30):
        previous_chart = sorted(server.chart)
        server.chart = list(server.table)[write_number:][:40]
        return_code = subprocess.run([sys.executable, "-c", KILL_SCRIPT, str(write_number)]).returncode
        reports = read_reports()
        assert sorted(get_cluster_ids(json.loads(reports["report.json"]))) in (
            previous_chart,
            sorted(server.chart),
        )
        assert reports["report.html"].endswith("</html>\n") and reports["tree.svg"].endswith("</svg>\n")
        assert sorted(get_cluster_ids(run_cli.json("refresh"))) == sorted(server.chart)
        if not return_code:
            break
        assert return_code == -signal.SIGKILL and json.loads(reports["tree.json"])["children"]
    assert 8 < write_number < 29


@pytest.mark.parametrize(("signal_number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_interrupted_fetch_is_silent_saves_no_snapshot_and_resumes(run_cli, server, monkeypatch, signal_number, status):
    monkeypatch.setenv("LASTFM_RATE", "60")
    process = start_process("fetch", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert send_signal_on_lookup(server, "Act 25", process, signal_number) == ("", "")
    assert process.returncode == status
    run_cli("cluster", "chart", status=2)
    server.pop_requested_artists()
    run_cli("fetch")
    assert "Act 0" not in server.pop_requested_artists()


def test_concurrent_runs_look_up_each_artist_once(server):
    processes = [start_process("refresh") for _ in range(3)]
    assert [(*process.communicate(timeout=60), process.returncode) for process in processes] == [("", "", 0)] * 3
    assert sorted(server.pop_requested_artists()) == sorted(server.chart)


@pytest.mark.parametrize("arguments", [["refresh"], ["cluster", "sample", "--out", "data/chart"]])
@pytest.mark.parametrize("max_file_size", [0, 3000, 20_000])
def test_full_disk_is_reported_and_preserves_outputs(run_cli, server, arguments, max_file_size):
    run_cli("refresh")
    before = read_reports()
    server.chart = list(server.table)
    process = start_process(
        *arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size)),
    )
    error = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and error.startswith("Error: Cannot")
    assert read_reports() == before and not list(Path().rglob("*.partial"))
    assert len(get_cluster_ids(run_cli.json("refresh"))) == 60


def test_closed_pipe_exits_silently():
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = start_process("cluster", "sample", stdout=write_fd)
    os.close(write_fd)
    assert process.communicate(timeout=60)[1] == "" and process.returncode == 0


def test_output_is_identical_utf8_in_any_locale():
    environments = [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "1"}, os.environ]
    first, second = (start_process("cluster", "sample", env=env).communicate(timeout=60)[0] for env in environments)
    assert first == second and "Björk" in first


def test_terminal_shows_progress_bar(server):
    master_fd, slave_fd = pty.openpty()
    process = start_process("fetch", stderr=slave_fd, env=os.environ | {"TERM": "xterm"})
    output = b""
    os.close(slave_fd)
    with suppress(OSError), open(master_fd, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            output += chunk
    process.communicate(timeout=60)
    assert b"Fetching tags" in output and b"40/40" in output


@pytest.mark.parametrize("argument", ["--help", "status", "fetch"])
def test_non_clustering_commands_do_not_import_numpy(server, argument):
    process = start_process(argument, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imports = process.communicate(timeout=60)[1]
    assert process.returncode == 0 and "click" in imports and "numpy" not in imports


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_unwritable_stderr_does_not_fail_run(server, redirection):
    script = f'"$0" -m lastfm_clusters fetch {redirection}'
    result = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"") and Path("data/chart/records.json").exists()


def test_dotenv_can_be_fifo(keyless_server):
    os.mkfifo(".env")
    threading.Thread(target=Path(".env").write_text, args=[f"LASTFM_API_KEY={API_KEY}\n"], daemon=True).start()
    process = start_process("fetch", "chart")
    assert "Fetched 40" in process.communicate(timeout=60)[1]
