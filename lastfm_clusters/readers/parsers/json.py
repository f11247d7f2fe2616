"""Read JSON and JSON Lines as records: in blocks with msgspec, or as a stream with ijson if that fails."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, partial
from itertools import accumulate, chain, islice
from operator import attrgetter
from types import GenericAlias
from typing import IO, Any, NamedTuple

import ijson
import msgspec

from ...exceptions import DamagedFileError, InputError
from .. import limits
from ..columns import (
    build_explicit_format,
    find_column_index,
    has_artist_column,
    infer_format,
    is_header_row,
    make_unknown_columns_error,
)
from ..formats import Format, FormatKind, build_generic_format, find_format, normalize_key
from ..input_file import BLOCK_CHARACTERS, InputFile
from .table import RecordTable, Table, get_field_name, split_batches

# A service's history is recognized from the short sample, which matters for a download of many files.
_SHORT_SAMPLE_EVENT_COUNT, _SAMPLE_EVENT_COUNT = 1000, 50_000
# A small block stays in the CPU's cache. Decoding the largest can take 30 times its size in memory.
_BLOCK_BYTES, _MAX_BLOCK_BYTES = 2**17, 2**20
# The groups: an object up to the array at the key %b, if any; the array's bracket, if any; and an object's first key.
_FIRST_OBJECT_TEMPLATE = rb'(\s*\{[^][{}]*"%b"\s*:(?=\s*\[))?\s*(\[?)\s*(\{\s*"[^"]*")'
_MAX_CANDIDATES = 100
_NON_STRUCTURAL_BYTES = bytes(set(range(256)) - set(b'[]{}"'))
_DEPTH_CHANGES = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


class _Candidate(NamedTuple):
    """A location in the document that may hold the records."""

    prefix: str
    """An ijson prefix: a dotted path in which `item` stands for each element of an array."""
    keys: list[str]
    numeric_keys: list[str]
    has_array_rows: bool = False
    """Whether each record is an array. Its keys are then column numbers from 1."""
    sample_row: tuple[str, ...] = ()

    @property
    def known_format(self) -> Format | None:
        return find_format(self.keys, self.prefix.removesuffix(".item").rpartition(".")[2])


@dataclass(eq=False)
class JsonTable(RecordTable):
    """The objects at an ijson `prefix`."""

    prefix: str

    def iter_batches(self) -> Iterator[list[Any]]:
        """Yield the records with only their requested keys. Streaming takes over at any irregularity or error."""
        record_count, convert_record = 0, self.format.convert_record
        # Without a title, all of a record's fields identify a play.
        is_projected = self.has_key(self.format.title_key) and not convert_record
        with suppress(ValueError, RecursionError, ArithmeticError), self.file.open() as stream:
            for records in _decode_blocks(stream, self.prefix, self.requested_keys if is_projected else None):
                record_count += len(records)
                yield from split_batches(map(convert_record, records) if convert_record else records)
            return
        yield from split_batches(row for _, row in islice(self.iter_numbered_rows(), record_count, None))


def _decode_blocks(stream: IO[bytes], prefix: str, keys: Collection[str] | None) -> Iterator[list[Any]]:
    """Yield the records of each block. Raise ValueError unless the document has the same shape throughout."""
    record_type = dict if keys is None else _define_struct(dict.fromkeys(keys, Any), default=None)

    @cache
    def build_decoder(*path: str) -> "msgspec.json.Decoder[Any]":
        block_type: Any = record_type
        for key in reversed(path):
            block_type = GenericAlias(list, block_type) if key == "item" else _define_struct({key: block_type})
        return msgspec.json.Decoder(block_type, float_hook=Decimal)

    for block, path in _split_documents(stream, prefix.split(".") if prefix else []):
        values = build_decoder(*path).decode_lines(block)
        for key in path:
            values = list(chain(*values) if key == "item" else map(attrgetter(get_field_name(key)), values))
        yield values


def _define_struct(field_types: Mapping[str, Any], default: Any = msgspec.NODEFAULT) -> Any:
    """Return a struct type with a field for each JSON key of `field_types`."""
    names = {get_field_name(key): key for key in field_types}
    fields = [(name, field_types[key], default) for name, key in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, gc=False)


def _split_documents(stream: IO[bytes], path: list[str]) -> Iterator[tuple[bytes, list[str]]]:
    """Yield blocks of JSON Lines or of an array, each with the path to its records.

    A block ends before an object that starts like the first one. If that object is nested, the block fails to parse.
    """
    content = stream.read(_BLOCK_BYTES).removeprefix(BOM_UTF8)
    if not (match := re.match(_FIRST_OBJECT_TEMPLATE % re.escape("".join(path[:1]).encode()), content)):
        raise ValueError("the document does not start with objects")
    parent_start, bracket, object_start = match.groups(b"")
    content = content.removeprefix(parent_start)
    while block := stream.read(_BLOCK_BYTES):
        head, _, tail = content.rpartition(object_start)
        head = head.rstrip()
        if head.endswith(b"," if bracket else b"}"):
            yield head[:-1] + b"]" if bracket else head, path[1:] if parent_start else path
            content = bracket + object_start + tail
        elif len(content) > _MAX_BLOCK_BYTES:
            raise ValueError("an object is larger than _MAX_BLOCK_BYTES")
        content += block
    yield parent_start + content, path


def detect_json_table(file: InputFile, columns: Mapping[str, str] | None) -> Table:
    """Return the records in `file` that match `columns`, or else a known format, or else an inferred one."""
    candidates, parse_error = _find_candidates(file, _SHORT_SAMPLE_EVENT_COUNT)
    if columns or not any((format := item.known_format) and format.kind.is_history for item in candidates):
        candidates, parse_error = _find_candidates(file, _SAMPLE_EVENT_COUNT)
    for selected, format, unused_keys in _iter_matches(candidates, columns):
        siblings = [other.prefix for other in candidates if _is_sibling(selected, other)]
        if siblings and not format.required_keys:
            raise InputError(
                f"it has artists under both {selected.prefix!r} and {siblings[0]!r}. Merge them into one list"
            )
        unused_keys += [prefix.removesuffix(".item") for prefix in siblings]
        iter_records = partial(_iter_array_records if selected.has_array_rows else _iter_records, file, selected.prefix)
        return JsonTable(file, format, selected.keys, iter_records, selected.prefix, unused_keys=unused_keys)
    if parse_error:
        raise parse_error
    if not columns and any(candidate.has_array_rows for candidate in candidates):
        raise InputError(
            "its rows are arrays, which have no column names. "
            "Specify the columns by number from 1, as in --columns artist=2,plays=4"
        )
    keys = next((candidate.keys for candidate in candidates if any(candidate.keys)), [])
    if not keys:
        raise InputError("it contains no artists")
    if columns:
        build_explicit_format(keys, columns)  # Raises an error that names the missing column.
    raise make_unknown_columns_error(keys)


def _iter_matches(
    candidates: list[_Candidate], columns: Mapping[str, str] | None
) -> Iterator[tuple[_Candidate, Format, list[str]]]:
    """Yield each candidate that has a format, with that format and its unused keys, best first."""
    if columns:
        for candidate in candidates:
            if all(find_column_index(candidate.keys, name) is not None for name in columns.values()):
                yield candidate, build_generic_format(columns), []
        return
    for candidate in candidates:
        if format := candidate.known_format:
            yield candidate, format, []
    for candidate in candidates:
        prefix, keys, numeric_keys, _, sample_row = candidate
        if keys == [""] and prefix == "item":  # A top-level array of strings.
            yield candidate, build_generic_format({"artist": ""}), []
        elif has_artist_column(keys, prefix) and "banned" not in normalize_key(prefix):
            format, unused_keys = infer_format(keys, numeric_keys, [sample_row])
            if format.kind is FormatKind.NAMES and normalize_key(format.artist_keys[0]) != "name" and prefix:
                format = replace(format, name="List of tracks", kind=FormatKind.GENERIC_COUNTS)
            yield candidate, format, unused_keys


def _is_sibling(first: _Candidate, second: _Candidate) -> bool:
    """Return whether both have the same keys, and neither contains the other."""
    is_nested = _contains_path(first.prefix, second.prefix) or _contains_path(second.prefix, first.prefix)
    return first.keys == second.keys and not is_nested


def _contains_path(prefix: str, path: str) -> bool:
    return not prefix or f"{path}.".startswith(f"{prefix}.")


def _find_candidates(file: InputFile, event_count: int) -> tuple[list[_Candidate], InputError | None]:
    """Return the candidates at the start of `file`, shallowest first, and any error that ended the scan."""
    object_prefixes: dict[str, None] = {}
    sample_values: dict[str, Any] = {}
    array_widths: dict[str, int] = {}
    open_array_lengths: dict[str, int] = {}
    document_count = 0
    parse_error = None
    try:
        for path, event, value in islice(_parse_file(file, ijson.parse), event_count):
            if not path and event in ("start_map", "start_array"):
                document_count += 1
            if event == "start_map" and len(object_prefixes) < _MAX_CANDIDATES:
                object_prefixes[path] = None
            parent_path, _, key = path.rpartition(".")
            if key == "item" and parent_path in open_array_lengths and not event.startswith(("end_", "map_key")):
                open_array_lengths[parent_path] += 1
                if event in ("string", "number") or parent_path in array_widths:
                    array_widths[parent_path] = max(array_widths.get(parent_path, 0), open_array_lengths[parent_path])
            if event == "start_array" and (key == "item" or not path):
                open_array_lengths[path] = 0
            if event in ("string", "number", "boolean", "null") or path.endswith("features"):
                is_replaced = event == "number" or sample_values.get(path) in (None, "")
                sample_values[path] = value if is_replaced else sample_values[path]
    except InputError as error:
        parse_error = error
    # Top-level objects are the records of JSON Lines, but a single one is more likely a wrapper.
    root_order = -1 if document_count > 1 else limits.MAX_NESTING_DEPTH
    if document_count < 2:
        array_widths.pop("", None)  # A single top-level array is a list, not a row.
    row_prefixes = list(islice(array_widths, _MAX_CANDIDATES))
    all_prefixes = object_prefixes | dict.fromkeys(row_prefixes) | ({} if "" in row_prefixes else {"item": None})
    prefixes = sorted(all_prefixes, key=lambda path: path.count(".") if path else root_order)
    candidates = []
    for prefix in prefixes:
        if prefix in row_prefixes and prefix not in object_prefixes:
            column_numbers = [str(index + 1) for index in range(array_widths[prefix])]
            candidates.append(_Candidate(prefix, column_numbers, [], has_array_rows=True))
            continue
        record = {}
        for path, value in sample_values.items():
            if _contains_path(prefix, path):
                record[re.sub(r"\.item\b", "", path[len(prefix) :]).removeprefix(".")] = value
        numeric_keys = [key for key, value in record.items() if type(value) in (int, Decimal)]
        candidates.append(_Candidate(prefix, list(record), numeric_keys, sample_row=tuple(map(str, record.values()))))
    return candidates, parse_error


def _iter_records(file: InputFile, prefix: str) -> Iterator[Any]:
    # Last.fm writes a page with one track as an object, not an array, so each page is parsed whole.
    if prefix.startswith("item.") and prefix.endswith("track.item"):
        prefix = prefix.removesuffix(".item")
    for value in _parse_file(file, partial(ijson.items, prefix=prefix)):
        yield from value if isinstance(value, list) else [value]


def _iter_array_records(file: InputFile, prefix: str) -> Iterator[dict[str, Any]]:
    """Yield each array at `prefix` as a record whose keys are column numbers. A header row is skipped."""
    for index, value in enumerate(_parse_file(file, partial(ijson.items, prefix=prefix))):
        row = value if isinstance(value, list) else [value]
        if index or not is_header_row(list(map(str, row))):
            yield {str(number): cell for number, cell in enumerate(row, 1)}


class _LimitedStream:
    """A binary stream over text chunks, for ijson. Enforces the limits on nesting depth and record length."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = filter(None, chunks)
        self.line_number = 1
        """The current line, if the chunks are lines."""
        self._previous_chunk = ""
        self.record_length = 0
        """Characters read since the consumer last reset this, on receiving a value."""
        self._depth = 0
        self._is_in_string = False
        self._pending_backslash = b""

    def read(self, size: int = -1) -> bytes:
        """Return the next chunk as UTF-8, whatever its length, or nothing if `size` is 0."""
        chunk = next(self._chunks, "") if size else ""
        if chunk:
            if self._previous_chunk.endswith(("\n", "\r")):
                self.line_number += 1
            self._previous_chunk = chunk
        self.record_length += len(chunk)
        limits.check_limit(self.record_length, limits.MAX_RECORD_LENGTH, "characters in one JSON record")
        content = chunk.encode()
        self._check_depth(content)
        return content

    def _check_depth(self, content: bytes) -> None:
        """The parser's memory grows with the square of the depth, so it is checked before parsing."""
        unescaped = (self._pending_backslash + content).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._pending_backslash = b"\\" if unescaped.endswith(b"\\") else b""
        # Removing adjacent quotes leaves each bracket on the same side of a string's boundary.
        parts = unescaped.translate(None, _NON_STRUCTURAL_BYTES).replace(b'""', b"").split(b'"')
        brackets = b"".join(parts[self._is_in_string :: 2])
        self._is_in_string ^= len(parts) % 2 == 0
        depths = list(accumulate(map(_DEPTH_CHANGES.__getitem__, brackets), initial=self._depth))
        self._depth = depths[-1]
        limits.check_limit(max(depths), limits.MAX_NESTING_DEPTH, "levels of nesting", "Export the list as CSV")


def _parse_file(file: InputFile, parse: Callable[..., Iterator[Any]]) -> Iterator[Any]:
    """Yield the values of the ijson function `parse`. Raise DamagedFileError on a syntax error."""
    error_types = (ijson.JSONError, ValueError, ArithmeticError)
    with file.open_text(BLOCK_CHARACTERS) as blocks:
        try:
            stream = _LimitedStream(blocks)
            for value in parse(stream, multiple_values=True):
                stream.record_length = 0
                yield value
            return
        except InputError:
            raise
        except error_types as error:
            parse_error = error
    # ijson reports no position, so the file is parsed again line by line.
    with file.open_text(BLOCK_CHARACTERS) as blocks, suppress(*error_types):
        stream = _LimitedStream(line for block in blocks for line in io.StringIO(block, newline=""))
        for _ in ijson.basic_parse(stream, multiple_values=True):
            stream.record_length = 0
    cause = re.sub(r"^b?['\"]?\w+ error: |\.?(\\n|\n).*", "", str(parse_error), flags=re.DOTALL)
    raise DamagedFileError(
        f"the JSON is invalid on line {stream.line_number} ({cause:.80}). Fix it, or download it again"
    ) from parse_error
