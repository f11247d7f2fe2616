"""Aggregate rows of plays, tracks or names into artists."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ...models import Artist, Tags
from ...names import get_credit_key, get_name_key
from ..formats import LIST_SEPARATOR, FormatKind
from ..parsers.table import Table
from ..summary import ReadSummary, is_total_name
from .merge import count_plays
from .rows import Entry, FileRows, RowReader

# A conjunction after a comma belongs to the separator, as in Discogs' `Folk, World, & Country`.
_GENRE_SEPARATOR = re.compile(rf",\s*(?:&|and)\s|[,;{LIST_SEPARATOR}]")


def count_artists(tables: Sequence[Table], summary: ReadSummary) -> list[Artist]:
    """Return the artists of `tables`, which may have any formats, with their plays by month. Update `summary`."""
    readers = {table.format: RowReader(table.format, summary) for table in tables}
    files: list[FileRows] = []
    for table in tables:
        with summary.record_table(table):
            files += readers[table.format].read_table(table)
    formats = list(readers)
    counts = count_plays(files, _get_artist_items, summary)
    entries = [entry for reader in readers.values() for entry in reader.entries.values() if entry in counts.row_counts]
    for entry in entries:
        if entry.skip_reason:
            summary.skip_counts[entry.skip_reason] += counts.row_counts[entry]
    summary.genres = _count_genres(counts.row_counts)

    monthly_plays: dict[str, dict[str, int]] = {name: {} for entry in entries for name in entry.names}
    totals = dict.fromkeys(monthly_plays, 0)
    # A play counts once in the source's total: for its first artist.
    source_plays = Counter[str | None]()
    for month in sorted(counts.by_period, key=lambda month: month or ""):
        source_plays[month] = sum(plays for (_, is_first), plays in counts.by_period[month].items() if is_first)
        for (name, _), plays in counts.by_period[month].items():
            totals[name] += plays
            if month and plays:
                monthly_plays[name][month] = monthly_plays[name].get(month, 0) + plays
    if any(format.plays_key for format in formats) and _has_total_row(totals):
        name, plays = totals.popitem()
        source_plays[next(iter(monthly_plays[name]), None)] -= plays
        summary.skip_counts["row with totals"] += 1
    if formats[0].kind is FormatKind.NAMES:
        summary.skip_counts["repeated name"] += sum(totals.values()) - len(totals)
        return list(map(Artist, totals))

    summary.is_history = formats[0].kind.is_history
    if summary.is_history or any(file.date_style for file in files):
        summary.undated_count = source_plays[None]
    summary.total_plays = source_plays.total()
    summary.monthly_plays = {month: plays for month, plays in source_plays.items() if month and plays}
    units = {format.count_unit for format in formats}
    summary.count_unit = next(unit for unit in ("play", "track", "album") if unit in units)
    mbids = _select_mbids(counts.row_counts)
    return [Artist(name, total, months=monthly_plays[name], mbid=mbids.get(name)) for name, total in totals.items()]


def _get_artist_items(entry: Entry) -> list[tuple[str, tuple[str, bool]]]:
    return [(get_credit_key(name), (name, index == 0)) for index, name in enumerate(entry.names)]


def _select_mbids(row_counts: Mapping[Entry, int]) -> dict[str, str]:
    """Return the id that most of each name's rows have."""
    mbid_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry, row_count in row_counts.items():
        for name, mbid in entry.mbids.items():
            mbid_counts[name][mbid] += row_count
    return {name: max(sorted(counts), key=counts.__getitem__) for name, counts in mbid_counts.items()}


def _count_genres(row_counts: Mapping[Entry, int]) -> dict[str, Tags]:
    """Return the number of rows with each genre, by name key. Rows that credit an artist alone take precedence."""
    sole_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    joint_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry, row_count in row_counts.items():
        if genres := dict.fromkeys(filter(None, map(str.strip, _GENRE_SEPARATOR.split(entry.genres))), row_count):
            for name in entry.names:
                (sole_counts if len(entry.names) == 1 else joint_counts)[get_name_key(name)].update(genres)
    return {key: dict(sorted(counts.items())) for key, counts in (joint_counts | sole_counts).items()}


def _has_total_row(totals: dict[str, int]) -> bool:
    """Return whether the last item is the sum of the others. The name is not enough: Total is a band."""
    last_name = next(reversed(totals), "")
    return is_total_name(last_name) and 2 * totals[last_name] == sum(totals.values())
