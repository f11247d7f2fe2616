"""Split the lines of delimited text into cells, even where quotes are not escaped."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from ...exceptions import InputError
from .table import BATCH_SIZE

Row = tuple[str, ...]

# Bounds the search in one line.
_MAX_QUOTED_DELIMITERS = 100
_ESCAPED_CELL = re.compile(r'"(?:[^"]|"")*"')
# As in `"Q" Is for "Quiet"`, whose outer quotes belong to the value.
_TWO_QUOTATIONS = re.compile(r'"[^"]*[^"\s(\\]"\s[^"]*"[^"]+"')


@dataclass(frozen=True)
class RecordParser:
    """Parses valid CSV with the csv module, and any other line by its expected number of columns."""

    delimiter: str
    width: int | None = None
    """The number of columns, if known."""
    quoting: int | None = csv.QUOTE_MINIMAL
    """As in `Format.quoting`."""

    def iter_batches(self, lines: Iterator[str], line_number: int) -> Iterator[tuple[Sequence[int], list[Row]]]:
        """Yield the last line numbers and the cells of the records in `lines`, which follow `line_number`."""
        while block := list(islice(lines, BATCH_SIZE)):
            rows: list[Row] = []
            with suppress(csv.Error):
                rows = list(map(tuple, self._make_reader(block)))
            if len(rows) == len(block) and (
                not self.width or min(map(len, rows)) >= self.width or '"' not in "".join(block)
            ):
                yield range(line_number + 1, line_number + len(rows) + 1), rows
            else:
                yield self._parse_irregular_block(block, lines, line_number)
            line_number += len(block)

    def parse_line(self, line: str) -> Row:
        """Return the most likely cells of `line`, which need not be valid CSV."""
        try:
            return tuple(next(self._make_reader([line]), ()))
        except csv.Error:
            return next(iter(self._find_splits(line)), (line,))

    def _make_reader(self, lines: Iterable[str]) -> Any:
        quoting: Any = self.quoting or csv.QUOTE_MINIMAL
        return csv.reader(lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=True, strict=True)

    def _parse_irregular_block(
        self, block: list[str], lines: Iterator[str], line_number: int
    ) -> tuple[list[int], list[Row]]:
        """Return the batch for `block`, which is extended from `lines` if its last record continues there."""
        line_numbers, rows = [], []
        index, min_width = 0, self.width or 0
        while index < len(block):
            start = index
            reader = self._make_reader(chain(islice(block, start, None), _iter_and_append(lines, block)))
            with suppress(csv.Error):
                for row in map(tuple, reader):
                    end = start + reader.line_num
                    if (end > index + 1 or len(row) < min_width) and self._has_merged_cells(row, block[index:end]):
                        # Both parses are valid. Values rarely contain tabs, or whole rows before more columns.
                        is_ambiguous = end == index + 1 or re.search("[\r\n]", row[-1])
                        if is_ambiguous and self.delimiter != "\t" and self.quoting is not None:
                            raise self._make_quote_error(line_number + index + 1)
                        break
                    index = end
                    line_numbers.append(line_number + index)
                    rows.append(row)
                    if index == len(block):
                        return line_numbers, rows
            rows.append(self._split_line(block[index], line_number + index + 1))
            index += 1
            line_numbers.append(line_number + index)
        return line_numbers, rows

    def _split_line(self, line: str, line_number: int) -> Row:
        """Return the cells of `line`, whose quotes are not escaped. Raise InputError if they are ambiguous."""
        splits = self._find_splits(line)
        is_truncated = not line.endswith(("\n", "\r")) and any(re.fullmatch('"[^"]*', row[-1]) for row in splits)
        if len(splits) != 1 or is_truncated:
            raise self._make_quote_error(line_number)
        return splits[0]

    def _make_quote_error(self, line_number: int) -> InputError:
        return InputError(
            f"line {line_number} cannot be split into {self.width or 'its'} columns unambiguously. "
            "Put quotes around each value, and double the quotes inside it"
        )

    def _has_merged_cells(self, row: Row, lines: list[str]) -> bool:
        """Return whether a literal quote may have merged cells or rows of `lines` into the valid CSV `row`."""
        if self.quoting == csv.QUOTE_NONE or (len(lines) == 1 and '"' not in lines[0]):
            return False
        # In prose and in numbers, punctuation is followed by a space or by thousands.
        pattern = "\t" if self.delimiter == "\t" else re.escape(self.delimiter) + "(?! |000)"
        if not any(re.search(pattern, cell) for cell in row):
            return False
        if self.delimiter == "\t" and self.quoting is None:
            return True
        min_width = self.width or len(row)
        return all(
            len(re.findall(pattern, line)) + 1 >= min_width
            and (self.delimiter == "\t" or any(len(split) >= min_width for split in self._find_splits(line)))
            for line in (lines[0], lines[-1])
        )

    def _find_splits(self, line: str) -> list[Row]:
        """Return the splits of `line` into `width` cells with the fewest irregular quotes. Two mean a tie."""
        parts = line.rstrip("\r\n").split(self.delimiter)
        if len(parts) > (self.width or _MAX_QUOTED_DELIMITERS) + _MAX_QUOTED_DELIMITERS:
            return []
        # For each prefix of `parts` and each cell count, the two splits with the lowest cost.
        best: list[dict[int, list[tuple[int, Row]]]] = [{0: [(0, ())]}, *({} for _ in parts)]
        for start in range(len(parts)):
            for end, cell_cost, cell in self._iter_cells(parts, start):
                for count, splits in best[start].items():
                    is_surplus = count == self.width
                    if is_surplus and cell.strip():
                        continue
                    new_count = count + 1 if self.width and not is_surplus else count
                    extended = [(cost + cell_cost, row if is_surplus else (*row, cell)) for cost, row in splits]
                    best[end][new_count] = sorted(best[end].get(new_count, []) + extended)[:2]
        # Values rarely contain tabs, so a tab-separated row is unambiguous even if it omits its last cells.
        complete = best[-1].get(max(best[-1], default=0) if self.delimiter == "\t" else self.width or 0, [])
        return [row for cost, row in complete if cost == complete[0][0]]

    def _iter_cells(self, parts: list[str], start: int) -> Iterator[tuple[int, int, str]]:
        """Yield the end index, the cost (1 for irregular quotes) and the value of each cell at `parts[start]`."""
        first = parts[start].lstrip(" ")
        is_quoted = len(first) > 1 and first[0] == first[-1] == '"' and not _TWO_QUOTATIONS.fullmatch(first)
        if not is_quoted:
            yield start + 1, int(first.startswith('"') or first.endswith('"')), first
        if not first.startswith('"'):
            return
        for end in range(start + 1 if is_quoted else start + 2, len(parts) + 1):
            if not parts[end - 1].endswith('"'):
                continue
            text = self.delimiter.join([first, *parts[start + 1 : end]])
            if _ESCAPED_CELL.fullmatch(text):
                yield end, 0, text[1:-1].replace('""', '"')
            elif f'"{self.delimiter}"' in text[1:-1]:  # The boundary between two quoted cells.
                return
            else:
                yield end, 1, text[1:-1].replace('\\"', '"')


def _iter_and_append(lines: Iterator[str], block: list[str]) -> Iterator[str]:
    """Yield `lines`, appending each to `block` so that it can be parsed again."""
    for line in lines:
        block.append(line)
        yield line
