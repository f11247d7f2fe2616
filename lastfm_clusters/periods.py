"""The `--period` option: parsing a range of months, and restricting a snapshot to it."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import replace

from .exceptions import InputError
from .models import DateRange, Snapshot, rank_by_plays, sum_plays
from .names import get_name_key

_BOUND = r"([1-9][0-9]{3})(?:-(0[1-9]|1[0-2]))?"
_PERIOD = re.compile(rf"{_BOUND}(?:\.\.{_BOUND})?")


def parse_period(period: str | int) -> DateRange:
    """Return the days of a year, a month, or a range of either. Raise InputError if `period` is malformed."""
    match = _PERIOD.fullmatch(str(period).strip())
    if not match:
        raise InputError(f"{period!r} is not a period. Write it like 2024, 2024-05, 2020..2023 or 2024-03..2024-08.")
    last_year, last_month = match.group(3, 4) if match[3] else match.group(1, 2)
    last_month = last_month or "12"
    _, day_count = calendar.monthrange(int(last_year), int(last_month))
    days = DateRange(f"{match[1]}-{match[2] or '01'}-01", f"{last_year}-{last_month}-{day_count}")
    if days.first_day > days.last_day:
        raise InputError(f"The period {period} ends before it starts. Put the earlier date first.")
    return days


def normalize_period(period: str | int) -> str:
    """Return `period` as "YYYY-MM..YYYY-MM", so that equal periods share a history."""
    return "..".join(day[:7] for day in parse_period(period))


def check_period(snapshot: Snapshot, period: str | None) -> None:
    """Raise InputError if there is a `period`, and `snapshot` has no play in it."""
    if period and not snapshot.monthly_plays:
        raise InputError("--period needs an export with dates, and this source has none.")
    if period and not select_months(snapshot.monthly_plays, days := parse_period(period)):
        raise InputError(
            f"Nothing was played from {days.first_day} to {days.last_day}. "
            f"The plays are from {min(snapshot.monthly_plays)} to {max(snapshot.monthly_plays)}."
        )


def select_months(monthly_plays: Mapping[str, int], days: DateRange) -> dict[str, int]:
    """Return the items of `monthly_plays` whose month is within `days`."""
    first_month, last_month = days.first_day[:7], days.last_day[:7]
    return {month: plays for month, plays in monthly_plays.items() if first_month <= month <= last_month}


def restrict_to_period(snapshot: Snapshot, period: str) -> Snapshot:
    """Return `snapshot` with only the plays of `period`, and their ranks."""
    days = parse_period(period)
    artists = [
        artist._replace(plays=sum(months.values()), months=months, first_played=min(artist.months))
        for artist in snapshot.artists
        if (months := select_months(artist.months, days))
    ]
    monthly_plays = select_months(snapshot.monthly_plays, days)
    total_plays = sum(monthly_plays.values())
    return replace(
        snapshot,
        artists=rank_by_plays(sorted(artists, key=lambda artist: get_name_key(artist.name))),
        total_plays=total_plays,
        monthly_plays=monthly_plays,
        # An upper bound, because only the plays of the unlisted artists are known by month.
        unlisted_count=min(snapshot.unlisted_count, max(0, total_plays - sum_plays(artists))),
        period=days,
    )


def shift_month(month: str, month_count: int) -> str:
    """Return the month that is `month_count` after `month`, both in the format YYYY-MM."""
    year, index = divmod(12 * int(month[:4]) + int(month[5:7]) - 1 + month_count, 12)
    return f"{year:04}-{index + 1:02}"


def list_months(first: str, last: str) -> list[str]:
    """Return the months from `first` to `last` inclusive."""
    months = (shift_month(first, index) for index in range(12 * (int(last[:4]) - int(first[:4])) + 12))
    return [month for month in months if first <= month <= last]


def get_month_times(month: str) -> tuple[int, int]:
    """Return the Unix times at which `month` and the next one start, in UTC."""
    start, end = (
        calendar.timegm((int(item[:4]), int(item[5:]), 1, 0, 0, 0)) for item in (month, shift_month(month, 1))
    )
    return start, end


def get_previous_period(period: str) -> str:
    """Return the period of equal length that ends just before the normalized `period`."""
    first, last = period.split("..")
    bounds = shift_month(first, -len(list_months(first, last))), shift_month(first, -1)
    return "..".join(max(month, "1000-01") for month in bounds)
