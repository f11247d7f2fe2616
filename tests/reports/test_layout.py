"""Tests of plain-text tables."""

from lastfm_clusters.reports.layout import LINE_WIDTH, format_table, join_paragraphs, measure_width


def test_table_does_not_interpret_markup_or_control_characters():
    rows = [["[bold]x[/]", "1"], [":smile:", "22"], ["a\x1b\nb", "333"]]
    assert format_table(rows, "<>") == ["[bold]x[/]    1", ":smile:      22", "a\ufffd\ufffdb        333"]


def test_table_truncates_only_widest_column():
    lines = format_table([["1", "坂本 龍一 " * 30, "1,000"], ["2", "jazz", "5"]], "><>")
    assert [measure_width(line) for line in lines] == [LINE_WIDTH, LINE_WIDTH]
    assert lines[0].startswith("1  坂本") and lines[0].endswith("…  1,000")


def test_table_ignores_terminal_settings(monkeypatch):
    for name, value in {"COLUMNS": "20", "LINES": "1", "FORCE_COLOR": "1", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)
    table = format_table([["x" * 60, "", "1"], ["y", "", "2"]], "<<>")
    assert join_paragraphs(table) == f"{'x' * 60}    1\n{'y':60}    2\n"
