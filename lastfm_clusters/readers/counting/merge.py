"""The merge rule, which counts each play once however a source's files overlap.

1. Within one format, rows with the same date, time of day, artist and title are one play.
2. Rows without a time of day all count within a file. One that is in several files counts as in the file
   that has most plays of it.
3. Formats may record the same listening, so an artist's plays on a UTC day are those of the format with most.

Rows of libraries and playlists are not plays, and all count.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from .. import dates
from ..formats import Format
from ..summary import ReadSummary
from .rows import PRIVATE_PLAY_REASON, Entry, FileRows, RowGroup

UNDATED_WARNING_SHARE = 0.1

Item = TypeVar("Item", bound=Hashable)
# What an entry's plays count for, such as its artists: each with the key by which formats are compared.
GetItems = Callable[[Entry], Sequence[tuple[Hashable, Item]]]


class _FormatDay(NamedTuple):
    """One format's deduplicated rows of one day."""

    entries: list[Entry]
    is_private: bool
    format: Format


@dataclass
class PlayCounts(Generic[Item]):
    """The result of the merge."""

    by_period: defaultdict[str | None, Counter[Item]] = field(default_factory=lambda: defaultdict(Counter))
    """Each item's plays by period, such as the month "2024-05". The period None has the undated plays."""
    row_counts: Counter[Entry] = field(default_factory=Counter)
    """Each entry's rows after rules 1 and 2."""


def count_plays(
    files: Sequence[FileRows],
    get_items: GetItems[Item],
    summary: ReadSummary,
    get_period: Callable[[str], str | None] = lambda day: day[: len("YYYY-MM")],
) -> PlayCounts[Item]:
    """Merge `files`, whose rows this consumes, and record the days and the skipped plays in `summary`.

    `get_period` maps a day to the period that its plays are summed in.
    """
    get_items = cache(get_items)
    counts = PlayCounts[Item]()
    rows_by_period: defaultdict[str | None, Counter[Entry]] = defaultdict(Counter)
    for day, format_days in _iter_days(files, summary):
        period = get_period(day) if day else None
        public = [format_day for format_day in format_days if not format_day.is_private]
        summary.skip_counts[PRIVATE_PLAY_REASON] += sum(len(item.entries) for item in format_days if item.is_private)
        if day and len(format_days) > 1:
            plays = _merge_formats(format_days, get_items, summary)
            counts.by_period[period].update(plays)
            for format_day in public:
                counts.row_counts.update(entry for entry in format_day.entries if _is_counted(entry, plays, get_items))
        else:
            for format_day in public:
                rows_by_period[period].update(format_day.entries)
        if day and any(entry.names for format_day in public for entry in format_day.entries):
            summary.days.add(day)
    for period, row_counts in rows_by_period.items():
        counts.row_counts.update(row_counts)
        period_plays = counts.by_period[period]
        for entry, row_count in row_counts.items():
            for _, item in get_items(entry):
                # A Counter's `+=` calls Python code for each new key.
                period_plays[item] = period_plays.get(item, 0) + row_count * entry.plays
    return counts


def _is_counted(entry: Entry, plays: Counter[Item], get_items: GetItems[Item]) -> bool:
    return bool(entry.skip_reason) or any(item in plays for _, item in get_items(entry))


def _iter_days(files: Sequence[FileRows], summary: ReadSummary) -> Iterator[tuple[str | None, list[_FormatDay]]]:
    """Yield each day, or None for the undated rows, with each format's rows of it."""
    groups_by_day: defaultdict[str | None, list[tuple[FileRows, dates.DayLabel]]] = defaultdict(list)
    for file, days in zip(files, dates.parse_day_labels([file.groups for file in files]), strict=True):
        _warn_about_undated_rows(file, days, summary)
        for label, day in days.items():
            groups_by_day[day].append((file, label))
    for day, members in groups_by_day.items():
        by_format: defaultdict[Hashable, list[tuple[FileRows, dates.DayLabel]]] = defaultdict(list)
        for file, label in members:
            # Dates in another spelling cannot be compared as text, so such a file counts as another format.
            key = (file.format, file.is_private, file.date_style) if file.format.kind.is_history else None
            by_format[key].append((file, label))
        yield day, [_deduplicate_rows(format_members, summary) for format_members in by_format.values()]


def _deduplicate_rows(members: Sequence[tuple[FileRows, dates.DayLabel]], summary: ReadSummary) -> _FormatDay:
    """Apply rules 1 and 2 to one format's rows of one day."""
    entries: list[Entry] = []
    timed_rows: dict[int, Entry] = {}
    untimed_rows: defaultdict[int, list[RowGroup]] = defaultdict(list)
    row_count = 0
    for file, label in members:
        group = file.groups.pop(label)
        row_count += len(group.entries)
        if not file.format.kind.is_history:
            entries += group.entries
        elif file.has_times and dates.has_time_of_day(label):
            timed_rows.update(zip(group.hashes, group.entries, strict=True))
        else:
            untimed_rows[id(file)].append(group)
    entries += timed_rows.values()
    entries += _select_untimed_rows(list(untimed_rows.values()))
    first_file = members[0][0]
    if not first_file.is_private:
        summary.skip_counts["duplicate"] += row_count - len(entries)
    return _FormatDay(entries, first_file.is_private, first_file.format)


def _select_untimed_rows(files: Sequence[Sequence[RowGroup]]) -> list[Entry]:
    """Return each distinct row as often as in the file that has most plays of it."""
    if len(files) == 1:
        return [entry for group in files[0] for entry in group.entries]
    best_rows: dict[int, list[Entry]] = {}
    for groups in files:
        rows: defaultdict[int, list[Entry]] = defaultdict(list)
        for group in groups:
            for row_hash, entry in zip(group.hashes, group.entries, strict=True):
                rows[row_hash].append(entry)
        for row_hash, entries in rows.items():
            best_rows[row_hash] = max(best_rows.get(row_hash, entries), entries, key=_sum_plays)
    return [entry for entries in best_rows.values() for entry in entries]


def _sum_plays(entries: Sequence[Entry]) -> int:
    return sum(entry.plays for entry in entries)


def _merge_formats(format_days: Sequence[_FormatDay], get_items: GetItems[Item], summary: ReadSummary) -> Counter[Item]:
    """Apply rule 3 to one day, and return the plays of each item."""
    private_plays = Counter[Hashable]()
    for format_day in format_days:
        if format_day.is_private:
            private_plays |= Counter(key for entry in format_day.entries for key, _ in get_items(entry))
    candidates: defaultdict[Hashable, list[Counter[Item]]] = defaultdict(list)
    for format_day in format_days:
        if format_day.is_private:
            continue
        unmatched_private_plays = private_plays.copy() if format_day.format.includes_private_plays else Counter()
        plays_by_key: defaultdict[Hashable, Counter[Item]] = defaultdict(Counter)
        for entry in format_day.entries:
            for key, item in get_items(entry):
                if unmatched_private_plays[key] > 0:
                    unmatched_private_plays[key] -= 1
                else:
                    plays_by_key[key][item] += entry.plays
        for key, plays in plays_by_key.items():
            candidates[key].append(plays)
    result = Counter[Item]()
    for alternatives in candidates.values():
        plays = max(alternatives, key=Counter.total)
        result.update(plays)
        summary.skip_counts["play in two formats"] += sum(map(Counter.total, alternatives)) - plays.total()
    return result


def _warn_about_undated_rows(file: FileRows, days: dates.Days, summary: ReadSummary) -> None:
    row_count = sum(len(group.entries) for group in file.groups.values())
    undated_count = sum(len(group.entries) for label, group in file.groups.items() if not days[label])
    if UNDATED_WARNING_SHARE * row_count < undated_count < row_count and not file.is_private:
        summary.warnings.append(
            f"{undated_count:,} of the {row_count:,} rows of {file.name or 'the file'} have no usable date. "
            "They count, but in no period. Check the date column."
        )
