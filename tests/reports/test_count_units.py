"""A file's count unit, read summary and history flag, from the reader to the reports and the month guard."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from lastfm_clusters.pipeline import loading

READ_SUMMARY = "CSV: 6 artists; skipped " + ", ".join(f"{count} rows" for count in range(2, 20))


@pytest.fixture
def override_contents(monkeypatch):
    """Return a function that overrides fields of every FileContents that is read."""
    read_artists = loading.read_artists

    def override(**fields):
        def read_with_fields(*arguments):
            contents = read_artists(*arguments)
            return replace(contents, snapshot=replace(contents.snapshot, **fields))

        monkeypatch.setattr(loading, "read_artists", read_with_fields)

    return override


def write_dated_rows(rows):
    """Write mine.csv with a row for each (artist, month), each on another day."""
    lines = [f"{name},{month}-{day:02}\n" for day, (name, month) in enumerate(rows, 1)]
    Path("mine.csv").write_text("artist,date\n" + "".join(lines), "utf-8")


def test_reports_use_count_unit_and_show_read_summary(run_cli, server, override_contents):
    override_contents(count_unit="track", read_summary=READ_SUMMARY)
    write_dated_rows((name, "2024-05") for name in server.chart[:6])
    report = run_cli("refresh", "mine.csv", "-k", 2, "--limit", 5, "--format", "text").out
    assert "6 tracks by 6 artists" in report and "of all tracks" in " ".join(report.split())
    assert READ_SUMMARY in " ".join(report.split()) and max(map(len, report.splitlines())) <= 100
    outputs = [
        report,
        run_cli("timeline", "mine.csv").out,
        run_cli("explain", min(server.chart[:5]), "mine.csv").out,
        run_cli("compare", "mine.csv", "mine.csv", "-k", 2).out,
        next(Path("data").glob("*/timeline.svg")).read_text("utf-8"),
    ]
    for output in outputs:
        assert "tracks" in output.lower() and not re.search(r"(?i)\bplays\b", output)
    page = next(Path("data").glob("*/report.html")).read_text("utf-8")
    assert READ_SUMMARY in page and re.search('"countLabel": ?"Tracks"', page)


def test_tag_table_report_shows_read_summary(run_cli, override_contents):
    override_contents(read_summary="A tag table: 2 artists")
    Path("tags.csv").write_text("artist,tag,weight\nOwl,rock,1\nNewt,jazz,1\n")
    assert "A tag table: 2 artists" in run_cli("cluster", "tags.csv", "-k", 2, "--format", "text").out


@pytest.mark.parametrize(("is_history", "expected_status"), [(True, 1), (False, 0)])
def test_month_guard_counts_plays_beyond_limit(run_cli, server, override_contents, is_history, expected_status):
    override_contents(is_history=is_history)
    recent_rows = [(server.chart[0], "2024-05")] * 2
    write_dated_rows([*recent_rows, *((name, "2023-05") for name in server.chart[1:4])])
    run_cli("fetch", "mine.csv", "--limit", 1)
    write_dated_rows(recent_rows)
    assert ("60%" in run_cli("fetch", "mine.csv", status=expected_status).err) == is_history
