"""Read delimited text: detect its delimiter, header and format, and stream its rows."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ...exceptions import InputError
from ..columns import (
    build_explicit_format,
    detect_roles,
    find_column_index,
    has_artist_column,
    infer_format,
    is_header_row,
    make_unknown_columns_error,
)
from ..formats import FORMATS, Format, find_format
from ..input_file import InputFile
from ..numbers import find_numeric_columns
from .csv_records import RecordParser, Row
from .table import Table

DELIMITERS = "\t;,|"

_MAX_HEADER_CANDIDATES = 20
_MAX_PATTERN_ROW_LENGTH = 5000
_MIN_MULTICOLUMN_SHARE = 0.7
# Markdown fences and rules, Excel's `sep=` line, and blank lines.
_MARKUP_LINE = re.compile(r"```\w*|sep=.?|[-:=| ]*")


class RowSample(NamedTuple):
    """The first rows of a file, split at one candidate delimiter."""

    delimiter: str
    rows: dict[int, list[str]]
    """By line number, without trailing empty cells."""

    @classmethod
    def from_file(cls, file: InputFile, delimiter: str) -> "RowSample":
        """Return the first lines of `file` split at `delimiter`, without markup lines."""
        rows = {}
        # Each line is parsed separately, because a title line need not be valid CSV.
        for line_number, line in enumerate(file.first_lines, 1):
            cells = [cell.strip() for cell in RecordParser(delimiter).parse_line(line)]
            while cells and not cells[-1]:
                cells.pop()
            if not _MARKUP_LINE.fullmatch("".join(cells)):
                rows[line_number] = cells
        return cls(delimiter, rows)

    def iter_header_candidates(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and cells of each row that could be the header."""
        return islice(self.rows.items(), _MAX_HEADER_CANDIDATES)

    def is_table(self) -> bool:
        """Return whether most rows have several cells."""
        multicolumn_count = sum(len(cells) > 1 for cells in self.rows.values())
        return multicolumn_count > max(1, _MIN_MULTICOLUMN_SHARE * len(self.rows))


@dataclass(eq=False)
class DelimitedTable(Table):
    """A table in delimited text, whose data follows `header_line_count` lines."""

    delimiter: str
    header_line_count: int

    def __post_init__(self) -> None:
        self.decimal_mark = "," if self.delimiter == ";" else "."
        header_lines = self.file.first_lines[self.header_line_count - 1 : self.header_line_count]
        # Without a header, the width of a service's export is only an estimate.
        has_exact_width = any(self.keys) or not self.format.kind.is_service_export
        self._parser = RecordParser(self.delimiter, len(self.keys) if has_exact_width else None, self.format.quoting)
        self._header = self._parser.parse_line(header_lines[0]) if header_lines else ()

    def make_getter(self, key: str) -> Callable[[Row], str]:
        """Return a function that extracts the column `key`, given by name or number."""
        index = find_column_index(self.keys, key)
        return (lambda _: "") if index is None else itemgetter(index)

    def hash_rows(self, rows: list[Row]) -> Iterator[int]:
        """Return the hash of each row."""
        return map(hash, rows)

    def iter_batches(self) -> Iterator[list[Row]]:
        """Yield the rows in batches. Only a batch that may have an irregular row is checked row by row."""
        expected_widths = {len(self.keys)}
        irregular_first_cells = {"", "```", *self._header[:1]}
        for line_numbers, batch in self._iter_raw_batches():
            has_expected_width = set(map(len, batch)) == expected_widths
            if has_expected_width and irregular_first_cells.isdisjoint(map(itemgetter(0), batch)):
                yield batch
            else:
                yield list(filter(None, map(self._normalize_row, line_numbers, batch)))

    def iter_numbered_rows(self) -> Iterator[tuple[int, Row]]:
        """Yield each data row with the number of its last line."""
        for line_numbers, batch in self._iter_raw_batches():
            for line_number, cells in zip(line_numbers, batch, strict=True):
                if row := self._normalize_row(line_number, cells):
                    yield line_number, row

    def _iter_raw_batches(self) -> Iterator[tuple[Sequence[int], list[Row]]]:
        with self.file.open_text() as lines:
            deque(islice(lines, self.header_line_count), maxlen=0)
            yield from self._parser.iter_batches(lines, self.header_line_count)

    def _normalize_row(self, line_number: int, row: Row) -> Row | None:
        """Return `row` with one cell per column, or None if it is not data, such as a repeated header."""
        width = len(self.keys)
        nonblank_cells = [cell for cell in row if cell.strip()]
        if row == self._header or not nonblank_cells or _MARKUP_LINE.fullmatch("".join(nonblank_cells)):
            return None
        if len(row) == 1 < width and (row[0].startswith("#") or self.format.plays_key or self.format.tag_key):
            self.skip_counts["line with no columns"] += 1
            return None
        if "".join(row[width:]).strip() and (self._parser.width or self.format.quoting is not None):
            raise InputError(
                f"line {line_number} has {len(row)} columns instead of {width}. "
                f"Put quotes around a value that contains {self.delimiter!r}"
            )
        return row[:width] + ("",) * (width - len(row))


class _PatternMatch(NamedTuple):
    """A format whose `row_pattern` matches the lines `line_numbers` of `sample`."""

    format: Format
    sample: RowSample
    line_numbers: list[int]


def detect_delimited_table(file: InputFile, columns: Mapping[str, str] | None) -> Table | None:
    """Return `file` as a table, or None if it has one column.

    In order of precedence: `columns`, a known header, a service's row pattern, a header with recognizable
    column names, and a generic row pattern.
    """
    samples = [RowSample.from_file(file, delimiter) for delimiter in DELIMITERS if delimiter in file.first_block]
    if columns:
        return _build_explicit_table(file, samples or [RowSample.from_file(file, "\t")], columns)
    for sample in samples:
        for line_number, cells in sample.iter_header_candidates():
            # lastfmstats appends the user name to a column name: `Date#me`.
            if format := find_format(re.sub("#.*", "", cell) for cell in cells):
                keys = [re.sub("(?<=Date)#.*", "", cell) for cell in cells]
                return DelimitedTable(file, format, keys, sample.delimiter, line_number)
    match = next(filter(None, map(_match_row_pattern, samples)), None)
    is_export = match and match.format.kind.is_service_export
    if not is_export and (table := _infer_table_from_header(file, samples, match)):
        return table
    if match:
        return _build_pattern_table(file, match)
    for sample in samples:
        if _has_columns(file, sample):
            raise make_unknown_columns_error(max((cells for _, cells in sample.iter_header_candidates()), key=len))
    return None


def _has_columns(file: InputFile, sample: RowSample) -> bool:
    """Return whether the delimiter separates columns, rather than being part of `Earth, Wind & Fire`."""
    if not sample.is_table():
        return False
    has_uniform_width = len(set(map(len, sample.rows.values()))) == 1 and len(sample.rows) > 4
    has_bare_comma = bool(re.search(r",(?!\s|000)", file.first_block[:1000]))
    return sample.delimiter != "," or has_uniform_width or has_bare_comma


def _match_row_pattern(sample: RowSample) -> _PatternMatch | None:
    rows = {number: "\t".join(cells) for number, cells in sample.rows.items() if len(cells) > 1}
    noncomment_count = sum(not cells[0].startswith("#") for cells in sample.rows.values())
    for format in filter(attrgetter("row_pattern"), FORMATS):
        line_numbers = [
            number
            for number, row in rows.items()
            if len(row) < _MAX_PATTERN_ROW_LENGTH and re.fullmatch(format.row_pattern, row)
        ]
        if not line_numbers:
            continue
        # Allow for title lines, except with two cells, which could be a name that contains a comma.
        title_line_allowance = 2 if len(sample.rows[line_numbers[0]]) > 2 else 0
        if 2 * len(line_numbers) > noncomment_count - title_line_allowance:
            return _PatternMatch(format, sample, line_numbers)
    return None


def _build_pattern_table(file: InputFile, match: _PatternMatch) -> Table:
    format, sample, line_numbers = match
    first_line = line_numbers[0]
    width = max(len(sample.rows[number]) for number in line_numbers)
    leading_rows = {number: cells for number, cells in sample.rows.items() if number < first_line and len(cells) > 1}
    if format.kind.is_service_export:
        # The header may be in any language, and later rows may fill more columns than the sample.
        width = max([width + 1, *map(len, leading_rows.values())])
        return DelimitedTable(file, format, [""] * width, sample.delimiter, first_line - 1)
    for number, cells in leading_rows.items():
        if len(cells) >= width:
            raise make_unknown_columns_error(cells)
        # A track that is still playing has artist, album and title, but no date.
        if format.date_keys and len(cells) == 3:
            first_line = min(first_line, number)
    table = DelimitedTable(file, format, [""] * width, sample.delimiter, first_line - 1)
    if title_line_count := sum(number < first_line for number in sample.rows):
        table.skip_counts["title line"] = title_line_count
    return table


def _infer_table_from_header(file: InputFile, samples: list[RowSample], match: _PatternMatch | None) -> Table | None:
    """Return the table whose header is the earliest row with the most roles, or None if no row qualifies."""
    candidates = []
    for sample in samples:
        for line_number, cells in sample.iter_header_candidates():
            roles = detect_roles(cells)
            if len(cells) < 2 or "artist" not in roles:
                continue
            # A row that matches the pattern is data, even for a song called Name. A narrower row is a title.
            if match and (
                line_number in match.line_numbers or len(cells) < len(match.sample.rows[match.line_numbers[0]])
            ):
                continue
            # `Band, The` is a name.
            if len(roles) > 1 or _has_columns(file, sample) or (has_artist_column(cells) and cells[1] != "The"):
                candidates.append(((len(roles), -line_number), sample, line_number, cells))
    if not candidates:
        return None
    _, sample, line_number, header = max(candidates, key=itemgetter(0))
    rows = [cells for number, cells in sample.rows.items() if number > line_number]
    numeric_keys = [header[index] for index in find_numeric_columns(rows) if index < len(header)]
    format, unused_keys = infer_format(header, numeric_keys, rows)
    return DelimitedTable(file, format, header, sample.delimiter, line_number, unused_keys=unused_keys)


def _build_explicit_table(file: InputFile, samples: list[RowSample], columns: Mapping[str, str]) -> Table:
    """Return the table that --columns describes, with the delimiter and header that match it best."""
    names = [name for name in columns.values() if not name.isdecimal()]

    def score_candidate(candidate: tuple[RowSample, int, list[str]]) -> tuple[int, bool, int]:
        sample, _, cells = candidate
        match_count = sum(find_column_index(cells, name) is not None for name in names)
        return match_count, sample.is_table(), len(cells)

    candidates = [(sample, number, cells) for sample in samples for number, cells in sample.iter_header_candidates()]
    if not candidates:
        raise InputError("it contains no artists")
    sample, line_number, cells = max(candidates, key=score_candidate)
    format = build_explicit_format(cells, columns)
    if names:
        return DelimitedTable(file, format, cells, sample.delimiter, line_number)
    # With column numbers only, the first row is a header if it has role names, or text in a numeric column.
    min_width = 2 if len(cells) > 1 else 1
    line_number, first_row = next(
        (number, row) for number, row in sample.iter_header_candidates() if len(row) >= min_width
    )
    numeric_indices = [int(columns[role]) - 1 for role in ("plays", "weight", "date") if role in columns]
    has_text = any(index < len(first_row) and re.fullmatch(r"\D+", first_row[index]) for index in numeric_indices)
    header_line_count = line_number if has_text or is_header_row(first_row) else line_number - 1
    width = max(map(len, sample.rows.values()))
    return DelimitedTable(file, format, [""] * width, sample.delimiter, header_line_count)
