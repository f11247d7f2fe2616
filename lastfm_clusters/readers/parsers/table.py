"""The interface that every reader implements: rows in a known format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, repeat
from operator import attrgetter
from types import NoneType
from typing import Any

from msgspec import Struct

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

    def make_column_getter(self, key: str) -> Callable[[list[Any]], list[str]]:
        """Return a function that extracts the cell `key` from each row of a batch."""
        get_cell = self.make_getter(key)
        return lambda rows: list(map(get_cell, rows))

    def has_key(self, key: str) -> bool:
        """Return whether the table has the column `key`."""
        return bool(key) and find_column_index(self.keys, key) is not None

    def iter_batches(self) -> Iterator[list[Any]]:
        """Yield the data rows in lists of at most BATCH_SIZE."""
        return split_batches(row for _, row in self.iter_numbered_rows())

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
    requested_keys: set[str] = field(default_factory=set, init=False)
    """The top-level keys that the column getters read."""

    row_unit = "record"

    def iter_numbered_rows(self) -> Iterator[tuple[int, Any]]:
        """Yield each record with its number, from 1."""
        convert_record = self.format.convert_record
        return enumerate(map(convert_record, self.iter_records()) if convert_record else self.iter_records(), 1)

    def make_getter(self, key: str) -> Callable[[Any], str]:
        """Return a function that extracts the value at the path `key` as text."""
        return partial(_get_cell, self._split_path(key))

    def make_column_getter(self, key: str) -> Callable[[list[Any]], list[str]]:
        """Return a function that extracts the values at the path `key` as text."""
        path = self._split_path(key)
        self.requested_keys.update(path[:1])
        return partial(_get_column, path)

    def _split_path(self, key: str) -> list[str]:
        index = find_column_index(self.keys, key)
        return (key if index is None else self.keys[index]).split(".") if key else []


def split_batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    """Yield `rows` in lists of at most BATCH_SIZE."""
    iterator = iter(rows)
    while batch := list(islice(iterator, BATCH_SIZE)):
        yield batch


def get_field_name(key: str) -> str:
    """Return the identifier under which a record that is a struct has the JSON key `key`."""
    return f"key_{key.encode().hex()}"


def _get_column(path: Sequence[str], values: list[Any]) -> list[str]:
    """Return `_get_cell` of each of `values`. A column of one type is processed at once, which is faster."""
    if path and values and isinstance(values[0], Struct):
        return _get_column(path[1:], list(map(attrgetter(get_field_name(path[0])), values)))
    types = set(map(type, values))
    if types <= {NoneType}:
        return [""] * len(values)
    if path and types <= {dict, NoneType}:
        return _get_column(path[1:], [value.get(path[0]) if value else None for value in values])
    if types <= {list, NoneType} and list not in map(type, items := list(chain(*filter(None, values)))):
        cells = iter(_get_column(path, items))
        return [LIST_SEPARATOR.join(islice(cells, len(value))) if value else "" for value in values]
    if not path and types <= {str, int, bool}:
        return values if types == {str} else list(map(str, values))
    return list(map(_get_cell, repeat(path), values))


def _get_cell(path: Sequence[str], value: Any) -> str:
    """Return the text at `path` in `value`. The items of a list are joined with LIST_SEPARATOR."""
    for depth, key in enumerate(path):
        if isinstance(value, list):
            return LIST_SEPARATOR.join(_get_cell(path[depth:], item) for item in value if not isinstance(item, list))
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return LIST_SEPARATOR.join(_get_cell((), item) for item in value if not isinstance(item, list))
    return "" if value is None or isinstance(value, dict) else str(value)
