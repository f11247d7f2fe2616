"""Read tables of numbers, as points for K-Means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from ...exceptions import InputError
from ...models import MAX_WEIGHT
from .. import limits
from ..columns import find_column_index, has_artist_column
from ..formats import Format, FormatKind, find_format, normalize_key
from ..input_file import InputFile, add_path_to_errors
from ..numbers import find_numeric_columns, is_number, parse_numbers
from .csv import DELIMITERS, DelimitedTable, RowSample

_NUMERIC_FORMAT = Format(name="Numbers", kind=FormatKind.NAMES)
_ROW_NUMBER_HEADER = re.compile("|unnamed0|index|idx|row|rownames|rownumber|no|nr|rank")
_ID_HEADER = re.compile(r"(?i:(.*[\W_])?id)|.*[a-z]I[dD]")
_LABEL_HEADER = re.compile("(target|label|class|species|cluster|category|group|variety)(id|code)?")
_MIN_DISTINCT_NAME_SHARE = 0.9


@dataclass(frozen=True)
class NumericTable:
    """The numeric columns of a file."""

    rows: list[list[float]]
    columns: list[str]
    excluded_columns: dict[str, str]
    """The reason for excluding each other column, by name."""
    row_names: list[str] | None
    """The first text column whose values are nearly all distinct, if any."""


def read_numeric_table(path: Path, columns: Sequence[str] | None = None) -> NumericTable | None:
    """Return the numeric table at `path`, or None if it is not one. `columns` are names or numbers from 1."""
    if not path.is_file():
        return None
    with add_path_to_errors(path):
        file = InputFile.from_path(path)
        try:
            if file.first_block.lstrip().startswith(("[", "{", "<", "#AUDIOSCROBBLER")):
                return None
        except InputError:
            return None
        for delimiter in DELIMITERS:
            if table := _read_if_numeric(file, RowSample.from_file(file, delimiter), columns):
                return table
        return None


def _read_if_numeric(file: InputFile, sample: RowSample, selection: Sequence[str] | None) -> NumericTable | None:
    data_rows = {number: cells for number, cells in sample.rows.items() if any(map(is_number, cells))}
    numeric_indices = find_numeric_columns(list(data_rows.values()))
    width = max(map(len, data_rows.values()), default=0)
    if not numeric_indices or 2 * len(data_rows) < len(sample.rows):
        return None
    # One column is accepted only with the last delimiter, because "1,5" is more often two numbers than one.
    if width == 1 and sample.delimiter != DELIMITERS[-1]:
        return None
    first_line = next(
        (number for number, cells in data_rows.items() if len(cells) > numeric_indices[-1]), min(data_rows)
    )
    # pandas numbers the columns of an array, optionally after an unnamed index.
    numbered_header = [str(index) for index in range(width)]
    if len(data_rows) > 1 and width > 1 and data_rows[first_line] in (numbered_header, ["", *numbered_header[:-1]]):
        header_line_count, header = first_line, data_rows[first_line]
    else:
        header_line_count, header = _find_header(sample, first_line, width)
    if find_format(header) or has_artist_column(header):
        return None
    keys = header + [""] * (width - len(header))
    # A rank, a name and a count are an artist chart, in any language.
    ranks = [cells[0] for number, cells in data_rows.items() if number > header_line_count]
    is_chart = width == 3 and numeric_indices == [0, 2] and all(map(str.isdecimal, ranks)) and ranks[:2] == ["1", "2"]
    feature_count = sum(not _classify_by_header(keys[index], []) for index in numeric_indices)
    numeric_share = len(numeric_indices) / width
    is_mostly_numeric = numeric_share > 0.5 or (numeric_share == 0.5 and feature_count > 1)
    if not selection and (is_chart or not is_mostly_numeric):
        return None
    table = DelimitedTable(file, _NUMERIC_FORMAT, keys, sample.delimiter, header_line_count)
    return _read_columns(table, numeric_indices, selection)


def _find_header(sample: RowSample, first_data_line: int, width: int) -> tuple[int, list[str]]:
    """Return the number of lines to skip, and the header, which is empty if there is none."""
    line_number = max((number for number in sample.rows if number < first_data_line), default=None)
    if line_number is None or len(sample.rows[line_number]) < width - 1:
        return first_data_line - 1, []
    cells = sample.rows[line_number]
    return line_number, cells if len(cells) >= min(width, 2) else []


def _read_columns(table: DelimitedTable, numeric_indices: list[int], selection: Sequence[str] | None) -> NumericTable:
    numbered_rows = islice(table.iter_numbered_rows(), limits.MAX_NUMERIC_ROWS + 1)
    rows = {line_number: [cell.strip() for cell in row] for line_number, row in numbered_rows}
    limits.check_limit(len(rows), limits.MAX_NUMERIC_ROWS, "rows")
    if not rows:
        raise InputError("it has no rows of numbers")
    columns = list(zip(*rows.values(), strict=True))
    names = [
        key if key and table.keys.count(key) == 1 else f"column {index + 1}" for index, key in enumerate(table.keys)
    ]
    text_indices = [index for index in range(len(names)) if index not in numeric_indices]
    exclusions = dict.fromkeys(text_indices, "text")
    if selection:
        used_indices = [_get_column_index(names, name) for name in selection]
        exclusions = {
            index: exclusions.get(index, "not chosen") for index in range(len(names)) if index not in used_indices
        }
    else:
        for index in numeric_indices:
            if reason := _get_exclusion_reason(table.keys, index, columns[index], len(numeric_indices)):
                exclusions[index] = reason
        used_indices = [index for index in numeric_indices if index not in exclusions]
    if not used_indices:
        raise InputError("its only numeric columns are ids or labels. To use them, select them with --columns")

    def format_cell_location(text: str) -> str:
        return next(f"line {number}" for number, row in rows.items() if text in map(row.__getitem__, used_indices))

    texts = dict.fromkeys(cell for index in used_indices for cell in columns[index])
    values = parse_numbers(texts, table.decimal_mark, format_cell_location, minimum=-MAX_WEIGHT)
    return NumericTable(
        rows=[[values[row[index]] for index in used_indices] for row in rows.values()],
        columns=[names[index] for index in used_indices],
        excluded_columns={names[index]: exclusions[index] for index in sorted(exclusions)},
        row_names=_find_row_names([columns[index] for index in text_indices]),
    )


def _find_row_names(text_columns: Sequence[Sequence[str]]) -> list[str] | None:
    for column in text_columns:
        if all(column) and len(set(column)) > _MIN_DISTINCT_NAME_SHARE * len(column):
            return list(column)
    return None


def _get_column_index(names: list[str], name: str) -> int:
    index = find_column_index(names, name)
    if index is None:
        raise InputError(f"it has no column {name!r}. Choose from: {', '.join(names)}")
    return index


def _get_exclusion_reason(keys: Sequence[str], index: int, cells: Sequence[str], numeric_count: int) -> str | None:
    if any(keys) and (reason := _classify_by_header(keys[index], cells)):
        return reason
    is_sequential = cells[0] in ("0", "1") and all(
        current == str(int(previous) + 1) for previous, current in pairwise(cells)
    )
    # With only two numeric columns, a sequential one may be an axis.
    return "row number" if index == 0 and numeric_count > 2 and len(cells) > 4 and is_sequential else None


def _classify_by_header(key: str, cells: Sequence[str]) -> str | None:
    """Return `label`, `id` or `row number` if `key` names such a column and `cells` agree, else None."""
    if not all(re.fullmatch(r"-?\d+([.,]0)?", cell) for cell in cells):
        return None
    if _LABEL_HEADER.fullmatch(normalize_key(key)) and len(set(cells)) <= max(10, len(cells) / 4):
        return "label"
    if _ID_HEADER.fullmatch(key):
        return "id"
    if _ROW_NUMBER_HEADER.fullmatch(normalize_key(key)) and len(set(cells)) == len(cells):
        return "row number"
    return None
