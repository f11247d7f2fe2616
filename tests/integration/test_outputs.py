"""Writing outputs never replaces a user's file or leaves a partial result."""

import os
from pathlib import Path

import pytest

from tests.factories import exclude_prefix, make_artists, write_tag_table
from tests.integration.files import make_history_csv, read_directory, write_file

ARTISTS = make_artists(rock=6, jazz=5, pop=4)


def test_replaced_file_keeps_permission_bits(run_cli):
    run_cli("cluster", "sample")
    Path("data/sample/report.html").chmod(0o600)
    run_cli("cluster", "sample", "-k", 3)
    assert Path("data/sample/report.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["history.csv", "report.csv", "report.json", "tree.svg"])
def test_out_does_not_replace_user_file(run_cli, server, name):
    run_cli("cluster", "sample", "--out", "public")
    write_file(f"public/{name}", make_history_csv(server.chart))
    before = read_directory("public")
    for source in ("chart", f"public/{name}"):
        assert name in run_cli("refresh", source, "--out", "public", status=2).err
    assert read_directory("public") == before and not server.requests


def test_out_replaces_report_text_only_beside_report(run_cli):
    write_file("report.txt", "My thesis")
    assert "report.txt" in run_cli("cluster", "sample", "--out", ".", status=2).err
    write_file("choose-k.svg", "<svg/>")
    run_cli("choose-k", "sample", "--out", ".", status=2)
    for arguments in [("cluster", "sample"), ("choose-k", "sample", "--max", 3), ("steps",)] * 2:
        run_cli(*arguments, "--out", "public")
    run_cli("cluster", write_tag_table(ARTISTS, "public/tree.json"), "--out", "public", status=2)


@pytest.mark.parametrize("arguments", [("refresh", ""), ("steps", " "), ("cluster", "sample", "--out", "")])
def test_empty_argument_is_usage_error(run_cli, arguments):
    assert "empty" in run_cli(*arguments, status=2).err


@pytest.mark.parametrize(
    ("arguments", "name"), [(("cluster", "-k", 3, "--fresh"), "tree.json"), (("fetch",), "records.json")]
)
def test_failed_rename_changes_no_history_and_no_file(run_cli, server, refresh_on_day, monkeypatch, arguments, name):
    refresh_on_day(1, ARTISTS)
    expected, before = refresh_on_day(8, exclude_prefix(ARTISTS, "pop 0")), read_directory("data/chart")
    original_replace = os.replace

    def replace_unless_locked(source, destination):
        if Path(destination).name == name:
            raise PermissionError(13, "Access is denied")
        original_replace(source, destination)

    server.chart.pop()
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_unless_locked)
        run_cli(*arguments, status=1)
    assert read_directory("data/chart") == before
    assert run_cli.json("cluster", "-k", 3) == expected
