"""The interface that every reader implements: rows in a known format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from ..columns import find_column_index
from ..formats import LIST_SEPARATOR, Format
from ..input_file import InputFile

# Rows are processed column-wise, which keeps the loops in C. A small batch stays in the CPU cache.
BATCH_SIZE = 256


@dataclass(eq=False)
class Table(ABC):
    """The rows of one file. Their type is up to the subclass; `make_getter` extracts cells from them."""

    file: InputFile
    format: Format
    keys: Sequence[str]
    """The names of the columns."""
    unused_keys: Sequence[str] = field(default=(), kw_only=True)
    """Columns that are ignored although they may hold counts or tags."""
    skip_counts: Counter[str] = field(default_factory=Counter, init=False)

    row_unit = "line"
    """What the row numbers in error messages count."""
    decimal_mark = "."

    @abstractmethod
    def iter_numbered_rows(self) -> Iterator[tuple[int, Any]]:
        """Yield the line or record number and the row, for each data row."""

    @abstractmethod
    def make_getter(self, key: str) -> Callable[[Any], str]:
        """Return a function that extracts the cell `key` from a row. A missing column reads as empty."""

    def has_key(self, key: str) -> bool:
        """Return whether the table has the column `key`."""
        return bool(key) and find_column_index(self.keys, key) is not None

    def iter_batches(self) -> Iterator[list[Any]]:
        """Yield the data rows in lists of at most BATCH_SIZE."""
        rows = self.iter_numbered_rows()
        while batch := [row for _, row in islice(rows, BATCH_SIZE)]:
            yield batch

    def hash_rows(self, rows: list[Any]) -> Iterator[int]:
        """Return a hash of all the fields of each row."""
        return map(hash, map(repr, rows))

    def format_cell_location(self, key: str, text: str) -> str:
        """Return the first location, such as `line 6`, at which column `key` is `text`.

        This rereads the file, so that batches need not carry row numbers.
        """
        get_cell = self.make_getter(key)
        row_number = next(number for number, row in self.iter_numbered_rows() if get_cell(row) == text)
        return f"{self.row_unit} {row_number}"


@dataclass(eq=False)
class RecordTable(Table):
    """A table of JSON or XML records. Keys are dotted paths, such as `date.uts`."""

    iter_records: Callable[[], Iterator[Any]]

    row_unit = "record"

    def iter_numbered_rows(self) -> Iterator[tuple[int, Any]]:
        """Yield each record with its number, from 1."""
        convert_record = self.format.convert_record
        return enumerate(map(convert_record, self.iter_records()) if convert_record else self.iter_records(), 1)

    def make_getter(self, key: str) -> Callable[[Any], str]:
        """Return a function that extracts the value at the path `key` as text."""
        index = find_column_index(self.keys, key)
        path = key if index is None else self.keys[index]
        return partial(_get_cell, path.split(".") if key else [])


def _get_cell(path: Sequence[str], value: Any) -> str:
    """Return the text at `path` in `value`. The items of a list are joined with LIST_SEPARATOR."""
    for depth, key in enumerate(path):
        if isinstance(value, list):
            return LIST_SEPARATOR.join(_get_cell(path[depth:], item) for item in value)
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return LIST_SEPARATOR.join(_get_cell((), item) for item in value if not isinstance(item, list))
    return "" if value is None or isinstance(value, dict) else str(value)
