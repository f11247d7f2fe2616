"""Detect which files of a source (a file, zip or directory) hold artists, and read them."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..exceptions import DamagedFileError, InputError
from ..models import Artist, DateRange, ProgressTracker, TrackRow, ignore_progress, merge_spellings, rank_by_plays
from ..names import get_credit_key, get_name_key
from ..text import format_truncated_list
from . import limits
from .archive import HIDDEN_NAME, FileCollector
from .counting.plays import count_artists
from .counting.tags import collect_tags, iter_tag_rows
from .counting.tracks import count_tracks
from .formats import FORMATS, FormatKind
from .input_file import BLOCK_CHARACTERS, JSON_SIGNATURE, SIGNATURE_LENGTH, InputFile, add_path_to_errors
from .parsers.audio import AudioTable
from .parsers.csv import detect_delimited_table
from .parsers.json import detect_json_table
from .parsers.lists import NAME_LIST_FORMAT, LineTable
from .parsers.table import Table
from .parsers.xml import detect_xml_table
from .summary import FileContents, ReadSummary

_XML_SIGNATURE = re.compile(r"\s*<([?!]|[A-Za-z][\w:]*(\s[^<>]*=[^<>]*>|>\s*<))")


class _Source(NamedTuple):
    files: list[InputFile]
    table_groups: list[list[Table]]
    """The tables that are read together, in the order of FormatKind."""
    errors: list[InputError]
    warnings: list[str]


def read_artists(
    path: Path,
    columns: Mapping[str, str] | None = None,
    data_directory: Path | None = None,
    track_progress: ProgressTracker = ignore_progress,
) -> FileContents:
    """Return the artists in the file, zip or directory `path`. Raise InputError if it has none.

    `columns` maps roles to columns, and overrides format detection. `data_directory` is never read.
    """
    with _open_source(path, columns, data_directory, track_progress) as source:
        omissions = []
        for tables in source.table_groups:
            summary = ReadSummary(warnings=list(source.warnings))
            has_tags = tables[0].format.kind is FormatKind.TAGS
            artists = collect_tags(iter_tag_rows(tables, summary)) if has_tags else count_artists(tables, summary)
            if artists := merge_and_rank_artists(artists):
                used_files = {table.file for table in tables}
                names = _get_display_names(source.files)
                summary.used_files = [name for file, name in names.items() if file in used_files and len(names) > 1]
                summary.unused_files = [name for file, name in names.items() if file not in used_files]
                errors = [error for error in source.errors if isinstance(error, DamagedFileError)]
                summary.warnings += [f"Skipped a damaged file of {path}: {error}." for error in errors]
                return summary.build_contents(artists, has_tags)
            omissions += summary.format_omissions()
        causes = format_truncated_list([*omissions, *source.warnings, *map(str, source.errors)], 3)
        raise InputError(f"it contains no artists ({causes})" if causes else "it contains no artists")


def read_tracks(
    path: Path,
    columns: Mapping[str, str] | None,
    data_directory: Path,
    period: DateRange | None,
    get_artist_key: Callable[[str], str] = get_credit_key,
    track_progress: ProgressTracker = ignore_progress,
) -> Counter[TrackRow]:
    """Return the plays of each song in `path` during `period`. Raise InputError if it has no titles.

    `get_artist_key` maps a name as the file spells it to a key that is equal for all names of one artist.
    """
    with _open_source(path, columns, data_directory, track_progress, read_durations=True) as source:
        for tables in source.table_groups:
            if plays := count_tracks(tables, path, period, get_artist_key):
                return plays
        raise InputError("it has no track titles. Playlists need an export of plays or tracks")


def get_change_time(path: Path, data_directory: Path) -> float:
    """Return the latest ctime of the file `path`, or of the input files in the directory `path`."""
    if not path.is_dir():
        return path.stat().st_ctime
    with suppress(InputError, OSError):
        collector = FileCollector(ExitStack(), data_directory)
        input_paths = {os.path.abspath(path / file.name) for file in collector.list_directory(path)}
        input_paths.update(filter(os.path.exists, collector.audio_paths))
        # A deletion changes only the directory's ctime. So does writing a report, so a directory counts
        # only if it contains nothing but input files.
        input_paths |= {
            directory
            for directory in set(map(os.path.dirname, input_paths))
            if all(os.path.join(directory, name) in input_paths for name in os.listdir(directory))
        }
        return max(map(os.path.getctime, input_paths), default=math.inf)
    return math.inf


def has_tag_table(path: Path, columns: Mapping[str, str] | None, data_directory: Path) -> bool:
    """Return whether `path` has a table of tags, without reading all its rows or any audio file."""
    collector = FileCollector(ExitStack(), data_directory)
    with suppress(InputError, OSError):
        collector.list_directory(path)
    if collector.audio_paths:
        return False
    with _open_source(path, columns, data_directory, ignore_progress) as source:
        return any(tables[0].format.kind is FormatKind.TAGS for tables in source.table_groups)


@contextmanager
def _open_source(
    path: Path,
    columns: Mapping[str, str] | None,
    data_directory: Path | None,
    track_progress: ProgressTracker,
    read_durations: bool = False,
) -> Iterator[_Source]:
    """Provide the tables of `path`. Within the context, its zips are open and errors name `path`."""
    with add_path_to_errors(path), ExitStack() as open_files:
        collector = FileCollector(open_files, data_directory)
        files = collector.collect_files(path)
        tables, errors = _detect_tables(files, columns)
        if collector.audio_paths:
            # Notes can parse as any later kind. A library's export remains in case no audio file has an artist.
            tables = [table for table in tables if table.format.kind <= FormatKind.LIBRARY]
            tables.append(AudioTable(collector.audio_paths, track_progress, read_durations))
        groups: dict[FormatKind, list[Table]] = {}
        for table in _exclude_ambiguous_lists(tables, errors):
            kind = FormatKind.HISTORY if table.format.kind is FormatKind.GENERIC_HISTORY else table.format.kind
            groups.setdefault(kind, []).append(table)
        yield _Source(files, [groups[kind] for kind in sorted(groups)], list(errors.values()), collector.warnings)


def _detect_tables(
    files: list[InputFile], columns: Mapping[str, str] | None
) -> tuple[list[Table], dict[InputFile, InputError]]:
    """Return the table in each recognized file, and the error of each other file that is not hidden."""
    tables = []
    errors = {}
    for file in files:
        is_hidden = any(HIDDEN_NAME.match(part) for part in PurePosixPath(file.name).parts)
        try:
            with file.add_name_to_errors():
                if not file.first_block:
                    if file.has_data_suffix:
                        raise DamagedFileError("it is empty")
                    continue
                table = detect_table(file, columns)
            if not is_hidden or _has_export_format(table):
                tables.append(table)
        except InputError as error:
            if not file.name:
                raise
            if not is_hidden:
                errors[file] = error
        file.clear_cached_text()
    return tables, errors


def _has_export_format(table: Table) -> bool:
    """Return whether the format is too specific for an unrelated file to match by chance."""
    return table.format.kind.is_service_export or (table.format in FORMATS and bool(table.format.date_keys))


def _exclude_ambiguous_lists(tables: list[Table], errors: Mapping[InputFile, InputError]) -> list[Table]:
    """Return `tables` without plain lists, unless there is nothing else.

    Any text parses as a list, private notes included, and a bank statement as a table of dated names.
    """

    def get_container_name(file: InputFile) -> str:
        return file.name if file.workbook_name is None else file.workbook_name

    lists = [
        table
        for table in tables
        if table.format.kind in (FormatKind.NAMES, FormatKind.GUESSED_HISTORY)
        or (isinstance(table, LineTable) and not _has_export_format(table))
    ]
    other_tables = [table for table in tables if table not in lists]
    if len({get_container_name(file) for file in (*errors, *(table.file for table in tables))}) <= 1:
        # The sheets of one workbook were chosen together, so only a sheet of notes beside a table is dropped.
        has_table = errors or any(table.format.kind is not FormatKind.NAMES for table in tables)
        return [table for table in tables if not (has_table and table.format == NAME_LIST_FORMAT)]
    if other_tables or not lists:
        return other_tables
    # Several files in the same structured format, such as "Artist - Title", are a set of playlists.
    list_formats = {table.format for table in lists}
    if not errors and len(list_formats) == 1 and lists[0].format.kind is not FormatKind.NAMES:
        return lists
    names = format_truncated_list(list(dict.fromkeys(get_container_name(table.file) for table in lists)), 12)
    causes = f" ({format_truncated_list(list(map(str, errors.values())), 3)})" if errors else ""
    raise InputError(
        f"it contains no export{causes}, and a plain list is read only if it is the only file. "
        f"Pass one of these files: {names}"
    )


def _get_display_names(files: list[InputFile]) -> dict[InputFile, str]:
    """Return each file's base name, or its whole path if another file has the same base name."""
    base_names = {file: PurePosixPath(file.name).name for file in files}
    counts = Counter(base_names.values())
    return {file: name if counts[name] == 1 else file.name for file, name in base_names.items()}


def merge_and_rank_artists(artists: list[Artist]) -> list[Artist]:
    """Return one artist for each name key, ranked by plays if there are any. Raise InputError past a limit."""
    name_length = max((len(artist.name) for artist in artists), default=0)
    limits.check_limit(name_length, limits.MAX_NAME_LENGTH, "characters in one name", "Put each artist on a line")
    if any(artist.plays is not None for artist in artists):
        # Ties in plays are broken by name, so that the order of the rows cannot change a rank or a spelling.
        artists.sort(key=lambda artist: (get_name_key(artist.name), artist.name))
    artists = merge_spellings(artists)
    limits.check_limit(len(artists), limits.MAX_ARTISTS, "artists")
    return rank_by_plays(artists)


def detect_table(file: InputFile, columns: Mapping[str, str] | None) -> Table:
    """Return `file` as a table, or raise InputError. `columns` overrides the detection of column roles."""
    prefix = file.first_block[:SIGNATURE_LENGTH]
    if JSON_SIGNATURE.search(prefix):
        table = detect_json_table(file, columns)
    elif _XML_SIGNATURE.match(prefix):
        table = detect_xml_table(file, columns)
    elif file.first_lines and len(file.first_lines[0]) >= BLOCK_CHARACTERS:
        raise InputError(f"its first line has more than {BLOCK_CHARACTERS:,} characters. Put each artist on a line")
    elif prefix.startswith("#EXT"):  # M3U playlist
        table = LineTable(file)
    else:
        table = detect_delimited_table(file, columns) or LineTable(file)
    if table.format.rejection_reason:
        raise InputError(f"{table.format.name} {table.format.rejection_reason}")
    return table
