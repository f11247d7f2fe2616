"""Decode a file, zip member or worksheet as text."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, Self
from zipfile import BadZipFile

from ..encoding import LEGACY_ENCODING_NAMES, REPLACEMENT_CHARACTER, detect_encoding
from ..exceptions import DamagedFileError, InputError
from . import limits

BLOCK_CHARACTERS = 2**16
SIGNATURE_LENGTH = 2000
# A leading bracket is not enough, because an artist's name can start with one.
JSON_SIGNATURE = re.compile(r'\A\s*(\[\s*([\[{"\]]|\Z)|\{\s*("|\}|\Z))|^[ \t\[]*\{\s*"', re.MULTILINE)
_SAMPLE_LINE_COUNT = 200
# A file with such a suffix that is empty or binary is damaged, not merely unrelated.
DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xml", ".zip", ".xlsx", ".xls", ".xlsb", ".ods")


@dataclass(eq=False)
class InputFile:
    """A file on disk, a zip member or a worksheet."""

    name: str
    """The path relative to the source. Empty if the source is this file."""
    open: Callable[[], IO[bytes]]
    """Returns a new stream on each call, so that no file stays open between detection and reading."""
    workbook_name: str | None = None
    """For a sheet, the name of the workbook that contains it."""

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Return the file at `path`. Raise InputError if it is not a regular file or is too large."""
        if not path.is_file():
            raise InputError("it is not a regular file. Pass the path of a file")
        limits.check_limit(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
        return cls("", lambda: path.open("rb"))

    @property
    def has_data_suffix(self) -> bool:
        """Whether the name has the suffix of a supported format."""
        return PurePosixPath(self.name).suffix.lower() in DATA_SUFFIXES

    @cached_property
    def encoding(self) -> str:
        """The detected text encoding. JSON that starts like UTF-8 is UTF-8 (RFC 8259), and needs no scan."""
        with self.open() as stream:
            if JSON_SIGNATURE.search(stream.read(SIGNATURE_LENGTH).decode("utf-8-sig", "replace")):
                return "utf-8"
        with self.open() as stream:
            return detect_encoding(stream)

    @cached_property
    def first_block(self) -> str:
        """The first BLOCK_CHARACTERS characters. Raises InputError if they are not text."""
        with self.open_text(BLOCK_CHARACTERS) as blocks:
            block = next(blocks, "")
        invalid_count = block.count(REPLACEMENT_CHARACTER) + block.count("\0")
        if block.startswith("%PDF") or invalid_count > 1 + len(block) / 50:
            error_type = DamagedFileError if self.has_data_suffix else InputError
            raise error_type(
                f"it is not text in UTF-8, UTF-16, {', '.join(LEGACY_ENCODING_NAMES.values())}, "
                "nor a zip or a workbook. Unpack it, or save it as CSV (UTF-8)"
            )
        if "\0" in block:
            line_number = block.count("\n", 0, block.index("\0")) + 1
            raise DamagedFileError(f"line {line_number} has a NUL byte, so it is not text. Save it as CSV (UTF-8)")
        return block

    @cached_property
    def first_lines(self) -> list[str]:
        """The first lines, from which the format is detected."""
        return list(islice(io.StringIO(self.first_block, newline=""), _SAMPLE_LINE_COUNT))

    def add_name_to_errors(self) -> AbstractContextManager[None]:
        """Return a context in which errors name this file, unless it is the whole source."""
        return add_path_to_errors(self.name, "in {}, {}" if self.name else "{}{}")

    def clear_cached_text(self) -> None:
        """Release `first_block` and `first_lines`, because a source can have thousands of files."""
        for attribute in ("first_block", "first_lines"):
            vars(self).pop(attribute, None)

    @contextmanager
    def open_text(self, block_size: int | None = None) -> Iterator[Iterator[str]]:
        """Provide an iterator over the lines, or over blocks of `block_size` characters, without a BOM."""
        encoding = self.encoding
        with io.TextIOWrapper(self.open(), encoding, errors="replace", newline="") as text:
            chunks: Iterator[str]
            chunks = iter(partial(text.read, block_size), "") if block_size else chain.from_iterable(_read_lines(text))
            if encoding in LEGACY_ENCODING_NAMES and not block_size:
                # One stray byte can make UTF-8 pass for a legacy encoding. Deferred, because few files need it.
                from ftfy import fix_encoding

                chunks = map(fix_encoding, chunks)
            yield chain([next(chunks, "").lstrip("\ufeff")], chunks)


def _read_lines(text: IO[str]) -> Iterator[Iterator[str]]:
    """Yield the lines of `text` in blocks, without ever holding much more than MAX_LINE_LENGTH characters."""
    while block := text.read(limits.MAX_LINE_LENGTH):
        rest = text.readline(limits.MAX_LINE_LENGTH + 1)
        # Only the line that crosses the end of the block can exceed the limit.
        length = len(block) - 1 - max(block.rfind("\n"), block.rfind("\r")) + len(rest.rstrip("\r\n"))
        limits.check_limit(length, limits.MAX_LINE_LENGTH, "characters in one line", "Put each row on a line")
        yield io.StringIO(block + rest, newline="")


@contextmanager
def add_path_to_errors(name: object, template: str = "Cannot read {}: {}.") -> Iterator[None]:
    """Re-raise input, zip and OS errors as InputError, formatting `template` with `name` and the cause."""
    try:
        yield
    except InputError as error:
        raise type(error)(template.format(name, error)) from error
    except (BadZipFile, EOFError, zlib.error) as error:
        cause = "the zip is damaged or truncated. Download it again"
        raise DamagedFileError(template.format(name, cause)) from error
    except OSError as error:
        raise DamagedFileError(template.format(name, error.strerror or error)) from error
