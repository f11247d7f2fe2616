"""List the files inside a directory, zip or workbook. Nothing is extracted to disk."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ..exceptions import DamagedFileError, InputError
from ..output_files import PREFIX_BYTES, STORE_FILE_NAME, is_output_file
from . import limits
from .input_file import DATA_SUFFIXES, InputFile
from .parsers.audio import AUDIO_SUFFIXES
from .parsers.workbook import check_workbook_size, read_sheets

# A name that starts with an ellipsis, like the album "...And Justice for All", is not meant to be hidden.
HIDDEN_NAME = re.compile(r"\.[^.]")
_SIGNATURE_LENGTH = 4
_ENCRYPTED_FLAG = 0x1
_ZIP_SIGNATURE = b"PK\3\4"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Beside audio files, only these are opened, since they may be a history. Covers and logs can be as many as tracks.
_HISTORY_SUFFIXES = (*DATA_SUFFIXES, "scrobbler.log")
_SELECT_REMEDY = "Pass only those with listening data"
_UNPACK_REMEDY = "Unpack it, and pass only the files with listening data"


class FileCollector:
    """Collects the files of one source. The size limits apply to their total, across nested zips."""

    def __init__(self, open_files: ExitStack, data_directory: Path | None = None) -> None:
        self._open_files = open_files
        self._data_directory = data_directory
        self._file_count = 0
        self._unpacked_bytes = 0
        self._buffered_bytes = 0
        self.warnings: list[str] = []
        self.audio_paths: list[str] = []

    def collect_files(self, path: Path) -> list[InputFile]:
        """Return the files in `path`, with zips and workbooks replaced by their members and sheets."""
        files = self.list_directory(path) if path.is_dir() else [InputFile.from_path(path)]
        return [member for file in files for member in self._expand_file(file, depth=1)]

    def _add_file_count(self, count: int) -> None:
        self._file_count += count
        limits.check_limit(self._file_count, limits.MAX_FILES, "files", _SELECT_REMEDY)

    def list_directory(self, path: Path) -> list[InputFile]:
        """Return the files below `path` that may be input. Audio files go to `audio_paths` instead."""
        if self._is_data_directory(path):
            raise InputError("it is the data directory, which is never input. Pass the path of the export")

        def handle_error(error: OSError) -> None:
            if Path(error.filename) == path:
                raise error
            self.warnings.append(f"Did not read the directory {error.filename}: {error.strerror}.")

        other_paths, entry_count = [], 0
        for directory, subdirectories, names in os.walk(path, onerror=handle_error):
            subdirectories[:] = [name for name in sorted(subdirectories) if self._should_enter(directory, name)]
            entry_count += len(subdirectories) + len(names)
            limits.check_limit(entry_count, limits.MAX_DIRECTORY_ENTRIES, "files and directories", _SELECT_REMEDY)
            absolute_directory = os.path.abspath(directory)
            for name in sorted(names):
                if not name.lower().endswith(AUDIO_SUFFIXES):
                    other_paths.append(os.path.join(directory, name))
                elif not HIDDEN_NAME.match(name):
                    self.audio_paths.append(os.path.join(absolute_directory, name))
            limits.check_limit(len(self.audio_paths), limits.MAX_AUDIO_FILES, "audio files", "Pass a subdirectory")
        if self.audio_paths:
            other_paths = [name for name in other_paths if name.lower().endswith(_HISTORY_SUFFIXES)]
        self._add_file_count(len(other_paths) if self.audio_paths else entry_count)
        files = [
            InputFile(file_path.relative_to(path).as_posix(), partial(_open_regular_file, file_path))
            for file_path in map(Path, filter(os.path.isfile, other_paths))
        ]
        return _exclude_generated_files([file for file in files if not _is_metadata_file(file.name)])

    def _should_enter(self, parent: str, name: str) -> bool:
        path = Path(parent, name)
        if HIDDEN_NAME.match(name) or self._is_data_directory(path):
            return False
        if path.is_symlink():
            self.warnings.append(f"Did not read the directory {path}: it is a symbolic link.")
        return not path.is_symlink()

    def _is_data_directory(self, path: Path) -> bool:
        return bool(self._data_directory and os.path.realpath(path) == os.path.realpath(self._data_directory))

    def _expand_file(self, file: InputFile, depth: int) -> list[InputFile]:
        """Return the members of `file`, or else `file`. One of several that does not open is reported as binary."""
        try:
            with file.add_name_to_errors():
                signature = _read_prefix(file, _SIGNATURE_LENGTH)
                if signature == _ZIP_SIGNATURE:
                    return list(self._expand_zip(file, depth))
                return list(read_sheets(file)) if signature == _XLS_SIGNATURE else [file]
        except DamagedFileError:
            if not file.name:
                raise
            return [file]
        except InputError as error:
            # Zipped albums soon exceed the limits, which must not prevent reading the audio files beside them.
            if not self.audio_paths:
                raise
            self.warnings.append(f"Passed over a file: {error}.")
            return []

    def _expand_zip(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        limits.check_limit(depth, limits.MAX_ZIP_DEPTH, "levels of nested zips", _UNPACK_REMEDY)
        stream = self._open_files.enter_context(file.open())
        try:
            # A nested zip is buffered: ZipFile seeks, and each backward seek restarts decompression.
            archive = ZipFile(io.BytesIO(stream.read()) if depth > 1 else stream)
        except (NotImplementedError, ValueError) as error:
            raise BadZipFile from error
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        self._add_file_count(len(members))
        self._unpacked_bytes += sum(member.file_size for member in members)
        limits.check_limit(self._unpacked_bytes, limits.MAX_FILE_BYTES, "bytes when unpacked", _UNPACK_REMEDY)
        if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
            check_workbook_size(archive)
            yield from read_sheets(file)
            return
        sizes = {}
        for member in members:
            if member.file_size and not _is_metadata_file(member.filename):
                name = f"{file.name}/{member.filename}" if file.name else member.filename
                sizes[InputFile(name, partial(_open_member, archive, member))] = member.file_size
        for member_file in _exclude_generated_files(list(sizes)):
            if _read_prefix(member_file, _SIGNATURE_LENGTH) == _ZIP_SIGNATURE:
                self._buffered_bytes += sizes[member_file]
            limits.check_limit(self._buffered_bytes, limits.MAX_IN_MEMORY_BYTES, "bytes of nested zips", _UNPACK_REMEDY)
            yield from self._expand_file(member_file, depth + 1)


def _read_prefix(file: InputFile, size: int) -> bytes:
    with file.open() as stream:
        return stream.read(size)


def _open_regular_file(path: Path) -> IO[bytes]:
    return InputFile.from_path(path).open()


def _open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    # For other compression methods, zipfile does not bound the output of one read.
    if member.flag_bits & _ENCRYPTED_FLAG or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(f"{member.filename} is password-protected or uses unsupported compression. {_UNPACK_REMEDY}")
    try:
        return archive.open(member)
    except (NotImplementedError, ValueError) as error:
        raise BadZipFile from error


def _is_metadata_file(name: str) -> bool:
    """Return whether `name` is a macOS or Windows metadata file, or an Office lock file."""
    path = PurePosixPath(name)
    return "__MACOSX" in path.parts or path.name.startswith(("._", ".DS_Store", "Thumbs.db", "~$"))


def _exclude_generated_files(files: list[InputFile]) -> list[InputFile]:
    by_path = {PurePosixPath(file.name): file for file in files}
    data_directories = {path.parent for path in by_path if path.name == STORE_FILE_NAME}

    def read_prefix(directory: PurePosixPath, name: str) -> bytes:
        if file := by_path.get(directory / name):
            with suppress(OSError):
                return _read_prefix(file, PREFIX_BYTES)
        return b""

    def is_generated(path: PurePosixPath) -> bool:
        is_in_data_directory = not data_directories.isdisjoint(path.parents)
        return is_in_data_directory or is_output_file(path.name, partial(read_prefix, path.parent))

    return [file for file in files if not is_generated(PurePosixPath(file.name))]
