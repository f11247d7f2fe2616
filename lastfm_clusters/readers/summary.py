"""The result of reading a source, and its one-line summary."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..encoding import LEGACY_ENCODING_NAMES, REPLACEMENT_CHARACTER
from ..models import Artist, Snapshot, Tags
from ..text import format_count, format_truncated_list, sanitize_text
from .parsers.table import Table

_TOTAL_ROW_NAMES = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class FileContents:
    """The artists in a file, zip or directory, and messages about how they were read."""

    snapshot: Snapshot
    """The artists and totals, as yet without a service's tags."""
    has_tags: bool
    """True for a tag table, which needs no tag lookup."""
    summary: str
    """One printable line with the format, the artist and play counts, the date range, and `remarks`."""
    remarks: list[str]
    """What was skipped or is uncertain."""
    warnings: list[str]
    """Problems that even a quiet run reports."""
    genres: Mapping[str, Tags] = field(default_factory=dict)
    """For each artist's name key, the number of its rows that have each of the file's own genres."""


@dataclass
class ReadSummary:
    """Statistics that accumulate while a source is read. The dicts are ordered sets."""

    format_names: dict[str, None] = field(default_factory=dict)
    days: set[str] = field(default_factory=set)
    total_plays: int | None = None
    monthly_plays: Mapping[str, int] = field(default_factory=dict)
    undated_count: int = 0
    count_unit: str = "play"
    is_history: bool = False
    genres: Mapping[str, Tags] = field(default_factory=dict)
    encodings: set[str] = field(default_factory=set)
    skip_counts: Counter[str] = field(default_factory=Counter)
    unused_columns: dict[str, None] = field(default_factory=dict)
    used_files: list[str] = field(default_factory=list)
    unused_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def record_table(self, table: Table) -> Iterator[None]:
        """Provide the context for reading `table`: errors name its file, and its statistics are added on exit."""
        with table.file.add_name_to_errors():
            yield
        self.format_names[table.format.name] = None
        self.encodings.add(table.file.encoding)
        self.skip_counts.update(table.skip_counts)
        self.unused_columns |= dict.fromkeys(table.unused_keys)

    def build_contents(self, artists: list[Artist], has_tags: bool) -> FileContents:
        """Return `artists` with these statistics formatted as messages."""
        description = f"{' and '.join(self.format_names)}: {format_count(len(artists), 'artist')}"
        if self.total_plays is not None:
            description += f", {format_count(self.total_plays, self.count_unit)}"
        if self.days:
            description += f" from {min(self.days)} to {max(self.days)}"
        remarks = []
        if self.undated_count:
            undated = format_count(self.undated_count, self.count_unit)
            remarks.append(f"{undated} with no usable date, which a timeline leaves out")
        # Legacy encodings are detected statistically, which is unreliable on a few names.
        remarks += [f"read as {name}" for codec, name in LEGACY_ENCODING_NAMES.items() if codec in self.encodings]
        public_summary = "; ".join([description, *remarks, *self._format_skipped_rows()])
        if damaged_names := [artist.name for artist in artists if REPLACEMENT_CHARACTER in artist.name]:
            remarks.append(f"an undecodable byte in {format_truncated_list(damaged_names, 3)}")
        snapshot = Snapshot(
            artists,
            total_plays=self.total_plays,
            monthly_plays=self.monthly_plays,
            count_unit=self.count_unit,
            read_summary=public_summary,
            is_history=self.is_history,
        )
        remarks += self.format_omissions()
        summary = sanitize_text("; ".join([description, *remarks]))
        return FileContents(snapshot, has_tags, summary, remarks, self.warnings, self.genres)

    def format_omissions(self) -> list[str]:
        """Return a phrase each for the skipped rows, unused columns, and used and unused files, if there are any."""
        lists = {
            "did not use": list(map(repr, self.unused_columns)),
            "read": self.used_files,
            "passed over": self.unused_files,
        }
        phrases = [f"{verb} {format_truncated_list(items, 12)}" for verb, items in lists.items() if items]
        return self._format_skipped_rows() + phrases

    def _format_skipped_rows(self) -> list[str]:
        counts = [_format_skip_count(count, reason) for reason, count in self.skip_counts.items() if count]
        return [f"skipped {', '.join(counts)}"] if counts else []


def is_total_name(name: str) -> bool:
    """Return whether `name` is what a spreadsheet's row of totals has in place of an artist."""
    return name.strip(" :").casefold() in _TOTAL_ROW_NAMES


def _format_skip_count(count: int, reason: str) -> str:
    """Return `count` and `reason`, pluralizing the noun that precedes any `with`, `in` or `still`."""
    noun, *qualifier = re.split("(?= with| in | still )", reason, maxsplit=1)
    return format_count(count, noun) + "".join(qualifier)
