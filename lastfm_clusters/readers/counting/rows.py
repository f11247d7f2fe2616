"""Read the rows of a table of plays, tracks or names into a compact form that can be merged.

Rows with the same raw cells share one `Entry`, so only distinct entries are parsed. The per-row work is
column-wise, so that it runs in C.
"""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from itertools import compress, count
from operator import not_
from typing import Any

from ...names import MBID_PATTERN, is_placeholder
from .. import dates, limits
from ..formats import LIST_SEPARATOR, Format
from ..numbers import parse_numbers
from ..parsers.table import Table
from ..summary import ReadSummary

PRIVATE_PLAY_REASON = "play in a private session"
# One artist can have several entries, with different play counts, genres or guest artists.
_ENTRIES_PER_ARTIST = 4
# Spreadsheets translate TRUE and FALSE, so a flag is true unless it is a known form of false.
_is_false_flag = lru_cache(re.compile(r"(?i)\s*(|0|0\.0|n.*|f.*|ложь|onwaar|epätosi|usann|hamis)\s*").fullmatch)


@dataclass(eq=False, slots=True)
class Entry:
    """The parsed values of a row, apart from its date."""

    names: tuple[str, ...]
    mbids: dict[str, str]
    """The MusicBrainz id of each name that has one."""
    genres: str
    skip_reason: str = ""
    """Why the row does not count, if it has no artist or no play count."""
    plays: int = 1
    track_cells: tuple[str, ...] = ()
    """The values of the reader's `track_keys`, starting with the title."""


@dataclass
class RowGroup:
    """Rows of one day. Each has an entry and, in a history, a hash of what identifies the play."""

    entries: list[Entry] = field(default_factory=list)
    hashes: "array[int]" = field(default_factory=lambda: array("q"))


@dataclass
class FileRows:
    """The rows of one file, by the label of their day."""

    name: str
    format: Format
    is_private: bool = False
    """Whether these are the file's plays in private sessions, which must not count."""
    groups: defaultdict[dates.DayLabel, RowGroup] = field(default_factory=lambda: defaultdict(RowGroup))
    has_times: bool = False
    """Whether any row has a time of day other than 00:00:00."""
    date_style: str = ""


class RowReader:
    """Reads tables of one format."""

    def __init__(self, format: Format, summary: ReadSummary, track_keys: Sequence[str] = ()) -> None:
        """With `track_keys`, of which the first is the title's, each track gets an entry of its own."""
        self._track_keys = track_keys
        self._format = format
        self._summary = summary
        optional_keys = (format.credits_key, format.mbid_key, format.genre_key, format.plays_key)
        self._keys = [*format.artist_keys, *filter(None, track_keys), *filter(None, optional_keys)]
        # In order of first appearance, by raw cells: a tuple with one for each of `_keys`, or a lone string.
        self.entries: dict[Any, Entry] = {}
        # An artist has an entry for each of its tracks or play counts.
        self._get_credits = cache(partial(_parse_credits, format))

    def read_table(self, table: Table) -> list[FileRows]:
        """Return the rows of `table` that count, followed by its private plays if it has any."""
        format = self._format
        public_rows, private_rows = FileRows(table.file.name, format), FileRows(table.file.name, format, True)
        skip_rules = [(rule, list(map(table.make_column_getter, rule.keys))) for rule in format.skip_rules]
        get_private_flags = table.make_column_getter(format.private_key) if format.private_key else None
        add_rows = self._make_row_adder(table)
        known_entry_count = len(self.entries)
        for rows in table.iter_batches():
            for rule, getters in skip_rules:
                skip_mask = list(map(rule.predicate, *(get_cells(rows) for get_cells in getters)))
                if any(skip_mask):
                    rows = list(compress(rows, map(not_, skip_mask)))
                    self._summary.skip_counts[rule.reason] += len(skip_mask) - len(rows)
            if get_private_flags and not all(is_public := list(map(_is_false_flag, get_private_flags(rows)))):
                add_rows(private_rows, list(compress(rows, map(not_, is_public))))
                rows = list(compress(rows, is_public))
            if rows:
                add_rows(public_rows, rows)
        if format.plays_key:
            self._parse_play_counts(table, list(self.entries.items())[known_entry_count:])
        return [public_rows, private_rows] if private_rows.groups else [public_rows]

    def _make_row_adder(self, table: Table) -> Callable[[FileRows, list[Any]], None]:
        format = self._format
        entry_getters = list(map(table.make_column_getter, self._keys))
        date_getters = list(map(table.make_column_getter, format.date_keys))
        get_titles = table.make_column_getter(format.title_key) if table.has_key(format.title_key) else None
        get_offline_times = table.make_column_getter(format.offline_time_key) if format.offline_time_key else None

        def add_rows(file_rows: FileRows, rows: list[Any]) -> None:
            columns = [get_cells(rows) for get_cells in entry_getters]
            entries = self._get_entries(columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)))
            if not date_getters:
                file_rows.groups[dates.NO_DATE].entries += entries
                return
            date_cells = date_getters[0](rows)
            for get_cells in [] if all(date_cells) else date_getters[1:]:
                date_cells = [cell or fallback for cell, fallback in zip(date_cells, get_cells(rows), strict=True)]
            hashes: list[int] = []
            if format.kind.is_history and get_titles:
                identity_columns = [date_cells, get_titles(rows), *columns[: len(format.artist_keys)]]
                if get_offline_times:
                    # Exports differ in the unit (seconds have 10 digits), and write 0 or null for no time.
                    identity_columns.append([cell and cell[:10].lstrip("0.") for cell in get_offline_times(rows)])
                hashes = list(map(hash, zip(*identity_columns, strict=True)))
            elif format.kind.is_history:
                hashes = list(table.hash_rows(rows))
            _add_dated_rows(file_rows, date_cells, entries, hashes)

        return add_rows

    def _get_entries(self, raw_entries: Sequence[Any]) -> list[Entry]:
        entries: list[Any] = list(map(self.entries.get, raw_entries))
        if all(entries):
            return entries
        for index in list(compress(count(), map(not_, entries))):
            raw_entry = raw_entries[index]
            entries[index] = self.entries[raw_entry] = self.entries.get(raw_entry) or self._parse_entry(raw_entry)
        if self._track_keys:
            limits.check_limit(len(self.entries), limits.MAX_TRACKS, "distinct tracks")
        else:
            limits.check_limit(len(self.entries) // _ENTRIES_PER_ARTIST, limits.MAX_ARTISTS, "artists")
        return entries

    def _parse_entry(self, raw_entry: str | tuple[str, ...]) -> Entry:
        format = self._format
        raw_cells = (raw_entry,) if isinstance(raw_entry, str) else raw_entry
        artist_key_count = len(format.artist_keys)
        cells = dict(zip(self._keys[artist_key_count:], raw_cells[artist_key_count:], strict=True))
        names, mbids, skip_reason = self._get_credits(
            raw_cells[:artist_key_count], cells.get(format.credits_key, ""), cells.get(format.mbid_key, "")
        )
        track_cells = [cells.get(key, "").strip() for key in self._track_keys]
        if track_cells and format.title_prefix:
            track_cells[0] = re.sub(f"^{format.title_prefix}", "", track_cells[0])
        return Entry(names, mbids, cells.get(format.genre_key, ""), skip_reason, track_cells=tuple(track_cells))

    def _parse_play_counts(self, table: Table, new_entries: Sequence[tuple[Any, Entry]]) -> None:
        """The counts are parsed together, because one of them can determine the decimal mark of all."""
        texts = dict.fromkeys(raw_entry[-1] for raw_entry, _ in new_entries if raw_entry[-1].strip())
        format_cell_location = partial(table.format_cell_location, self._format.plays_key)
        counts = parse_numbers(texts, table.decimal_mark, format_cell_location, require_integers=True)
        for raw_entry, entry in new_entries:
            entry.plays = int(counts.get(raw_entry[-1], 0))
            if raw_entry[-1] not in counts and not entry.skip_reason:
                entry.skip_reason = "row with no count"


def _parse_credits(
    format: Format, artist_cells: tuple[str, ...], credits_cell: str, mbid_cell: str
) -> tuple[tuple[str, ...], dict[str, str], str]:
    """Return the `names`, `mbids` and `skip_reason` of an entry."""
    credits = credits_cell.split(LIST_SEPARATOR)
    raw_names = credits if len(credits) > 1 else format.split_artists(*artist_cells)
    all_names = list(map(_normalize_name, raw_names))
    mbids = mbid_cell.split(LIST_SEPARATOR)
    pairs = zip(all_names, mbids, strict=True) if len(mbids) == len(all_names) else ()
    names = tuple(dict.fromkeys(name for name in all_names if name and not is_placeholder(name)))
    skip_reason = "" if names else "placeholder" if any(all_names) else "row with no artist"
    valid_mbids = {name: mbid for name, mbid in pairs if MBID_PATTERN.fullmatch(mbid)}
    return names, valid_mbids, skip_reason


def _add_dated_rows(file_rows: FileRows, date_cells: list[str], entries: list[Entry], hashes: list[int]) -> None:
    start = 0
    for label, run_length in dates.find_day_runs(date_cells):
        end = start + run_length
        group = file_rows.groups[label]
        group.entries += entries[start:end]
        group.hashes.fromlist(hashes[start:end])
        if label != dates.NO_DATE and not file_rows.date_style:
            file_rows.date_style = dates.get_date_style(date_cells[start])
        if not file_rows.has_times and dates.has_time_of_day(label):
            file_rows.has_times = not all(map(dates.is_midnight, date_cells[start:end]))
        start = end


def _normalize_name(name: str) -> str:
    # Concatenated files have a byte-order mark before a name.
    return unicodedata.normalize("NFC", name.strip().lstrip("\ufeff"))
