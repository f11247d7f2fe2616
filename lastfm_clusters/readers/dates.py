"""Determine the UTC day of each play.

A file has far fewer days than rows, so each cell is first reduced cheaply to a `DayLabel`. Only the distinct
labels are parsed, and a whole file's together, because one 13/02/2024 disambiguates 01/02/2024.
"""

import re
import time
from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import groupby

import dateutil.parser

DayLabel = int | str
"""Days since 1970 for a Unix time. Otherwise the date as written, with any time replaced by _TIME_MARKER."""

NO_DATE = ""
_INVALID_DATE = "?"
_TIME_MARKER = "@"

# A date outside this range is a default value or a wrong clock, not a play's.
EARLIEST_DAY, MAX_DAYS_AHEAD = date(1990, 1, 1), 31

_SECONDS_PER_DAY = 86_400
# Ranges in which a number has the form of a date.
_MIN_UNIX_SECONDS, _MAX_UNIX_SECONDS = 10**8, 5 * 10**9
_MIN_SPREADSHEET_DAY, _MAX_SPREADSHEET_DAY = 20_000, 80_000
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# The possessive quantifiers and the leading "Z" alternative nearly halve the time for ISO dates.
_TIME_SUFFIX = re.compile(
    r"(?m)[ T][0-9][0-9]?+:[0-9][0-9][:.0-9]*+(?:Z|(?:[ \u202f]?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT|\+00:?00))?)$"
)
_MIDNIGHT = re.compile(r"[ T](00?:00[:.0]*(?![:.\d])|12:00[:.0]*\s?[Aa][Mm])")
_MONTH_NAME = re.compile("[A-Za-z]{3}")
_YEAR_FIRST_FORMATS = ("%Y %m %d", "%Y%m%d")
_DAY_FIRST_FORMATS = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST_FORMATS = ("%m %d %Y", "%m %d %y")

Days = dict[DayLabel, str | None]
"""Each label's ISO date, or None if it is unusable."""


def find_day_runs(cells: list[str]) -> list[tuple[DayLabel, int]]:
    """Return the run-length encoding of the labels of `cells`, as (label, length) pairs."""
    if runs := _find_sorted_timestamp_runs(cells):
        return runs
    # One substitution over all cells is faster, but misaligns if a cell contains a newline.
    date_parts = _TIME_SUFFIX.sub(_TIME_MARKER, "\n".join(cells)).split("\n")
    labels = map(_make_label, date_parts if len(date_parts) == len(cells) else cells)
    return [(label, len(list(run))) for label, run in groupby(labels)]


def is_date_column(cells: list[str]) -> bool:
    """Return whether most of `cells` are usable dates in either order of day and month."""
    dates = (_parse_label(_make_label(cell), _DAY_FIRST_FORMATS + _MONTH_FIRST_FORMATS) for cell in cells)
    return 2 * sum(day is not None and day >= EARLIEST_DAY for day in dates) > len(cells)


def has_time_of_day(label: DayLabel) -> bool:
    """Return whether the cells behind `label` had a time of day."""
    # Last.fm dates plays of unknown time to 1970.
    return isinstance(label, int) or (label.endswith(_TIME_MARKER) and "1970" not in label)


@lru_cache(4096)
def is_midnight(cell: str) -> bool:
    """Return whether `cell`, which has a time of day, is at 00:00:00."""
    with suppress(ValueError):
        if units_per_day := _get_units_per_day(float(cell), float(cell)):
            return float(cell) % units_per_day == 0
    return _MIDNIGHT.search(cell) is not None


def get_date_style(cell: str) -> str:
    """Return the punctuation of `cell`. Dates can be compared as text only if it is the same."""
    return re.sub(r"\d+|[^\W\d]{2,}", "0", cell)


def parse_day_labels(files: Sequence[Collection[DayLabel]]) -> list[Days]:
    """Return the days of each file's labels.

    The order of day and month is inferred for each file. One that fits both follows the others if they
    agree, and otherwise its ambiguous dates are unusable.
    """
    latest_day = datetime.fromtimestamp(time.time(), UTC).date() + timedelta(MAX_DAYS_AHEAD)

    def parse_labels(labels: Collection[DayLabel], numeric_formats: tuple[str, ...]) -> Days:
        days = {label: _parse_label(label, numeric_formats) for label in labels}
        return {label: str(day) if day and EARLIEST_DAY <= day <= latest_day else None for label, day in days.items()}

    parse_results = [
        (parse_labels(labels, _DAY_FIRST_FORMATS), parse_labels(labels, _MONTH_FIRST_FORMATS)) for labels in files
    ]
    orders = [_select_date_order(*pair) for pair in parse_results]
    known_orders = set(orders) - {None}
    common_order = known_orders.pop() if len(known_orders) == 1 else None
    results = []
    for pair, own_order in zip(parse_results, orders, strict=True):
        order = common_order if own_order is None else own_order
        if order is None:
            results.append({label: day if day == pair[1][label] else None for label, day in pair[0].items()})
        else:
            results.append(pair[order])
    return results


def _select_date_order(day_first: Days, month_first: Days) -> int | None:
    """Return the index of the reading that has more usable dates, or None if they have as many."""
    counts = [sum(map(bool, days.values())) for days in (day_first, month_first)]
    return None if counts[0] == counts[1] else counts.index(max(counts))


def _find_sorted_timestamp_runs(cells: list[str]) -> list[tuple[DayLabel, int]] | None:
    """Return the runs by bisection if `cells` are Unix times in ascending or descending order, else None."""
    # Times of equal length sort as text: 10 digits for seconds, 13 for milliseconds.
    if not "".join(cells).isdecimal() or set(map(len, cells)) not in ({10}, {13}):
        return None
    timestamps = sorted(cells)
    units_per_day = _get_units_per_day(int(timestamps[0]), int(timestamps[-1]))
    if not units_per_day or cells not in (timestamps, timestamps[::-1]):
        return None
    runs: list[tuple[DayLabel, int]] = []
    start = 0
    while start < len(timestamps):
        label = int(timestamps[start]) // units_per_day
        end = bisect_left(timestamps, (label + 1) * units_per_day, start, key=int)
        runs.append((label, end - start))
        start = end
    return runs if cells == timestamps else runs[::-1]


def _get_units_per_day(earliest: float, latest: float) -> int | None:
    """Return the length of a day if both are Unix times in seconds, or both in milliseconds, else None."""
    for units_per_second in (1, 1000):
        if _MIN_UNIX_SECONDS * units_per_second <= earliest <= latest < _MAX_UNIX_SECONDS * units_per_second:
            return _SECONDS_PER_DAY * units_per_second
    return None


@lru_cache(4096)
def _make_label(cell: str) -> DayLabel:
    cell = _TIME_SUFFIX.sub(_TIME_MARKER, cell.strip())
    with suppress(ValueError, OverflowError):
        if ":" in cell:
            timestamp = _parse_named_month(cell) if _MONTH_NAME.search(cell) else datetime.fromisoformat(cell)
            return f"{(timestamp - (timestamp.utcoffset() or timedelta())).date()}{_TIME_MARKER}"
        number = float(cell)
        if units_per_day := _get_units_per_day(number, number):
            # A spreadsheet's 1.7E+09 is too imprecise to determine the month.
            return _INVALID_DATE if "e" in cell.lower() else int(number) // units_per_day
        if _MIN_SPREADSHEET_DAY < number < _MAX_SPREADSHEET_DAY:
            return f"{_SPREADSHEET_EPOCH + timedelta(int(number))}{_TIME_MARKER if number % 1 else ''}"
    if cell == NO_DATE or re.fullmatch(rf"(?=.*\d)[\w ,./-]{{6,40}}{_TIME_MARKER}?", cell):
        return cell
    return _INVALID_DATE


@lru_cache(2**14)
def _parse_label(label: DayLabel, numeric_formats: tuple[str, ...]) -> date | None:
    if isinstance(label, int):
        return datetime.fromtimestamp(label * _SECONDS_PER_DAY, UTC).date()
    label = label.removesuffix(_TIME_MARKER)
    if _MONTH_NAME.search(label):
        with suppress(ValueError, OverflowError):
            return _parse_named_month(label).date()
        return None
    with suppress(ValueError):
        return date.fromisoformat(label)
    # dateutil is not used for numeric dates: it misreads "12", and its `dayfirst` swaps ISO dates.
    text = " ".join(re.findall(r"[^\W_]+", label))
    if text.isdecimal() and len(text) != len("YYYYMMDD"):
        return None
    # Locales that separate with dots put the day first.
    for date_format in (*_YEAR_FIRST_FORMATS, *(_DAY_FIRST_FORMATS if "." in label else numeric_formats)):
        with suppress(ValueError):
            return datetime.strptime(text, date_format).date()
    return None


def _parse_named_month(text: str) -> datetime:
    """Raise ValueError unless `text` has a year, a month and a day. An unknown zone name is taken as UTC."""
    # dateutil fills in missing fields from `default`, so a complete date is one that two defaults agree on.
    first, second = (
        dateutil.parser.parse(text, default=default, tzinfos=lambda name, offset: offset or 0)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError(f"{text!r} is not a complete date")
    return first
