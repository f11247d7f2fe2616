"""The `--period` option: parsing a range of months, and restricting a snapshot to it."""

import calendar
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from .exceptions import InputError
from .models import Artist, BeyondLimit, DateRange, Snapshot, rank_by_plays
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


def has_dated_plays(snapshot: Snapshot) -> bool:
    """Return whether any artist of `snapshot` has a dated play."""
    return any(artist.months for artist in snapshot.artists)


def collect_played_months(artists: Iterable[Artist], beyond_limit: BeyondLimit) -> set[str]:
    """Return the months in which any of `artists`, or any artist beyond the limit, has plays."""
    return set(beyond_limit.months).union(*(artist.months for artist in artists))


def restrict_to_period(snapshot: Snapshot, period: str) -> Snapshot:
    """Return `snapshot` with only the plays of `period`, and their ranks. Raise InputError if there are none."""
    days = parse_period(period)
    first_month, last_month = (day[:7] for day in days)

    def select_months(months: Mapping[str, int]) -> dict[str, int]:
        return {month: plays for month, plays in months.items() if first_month <= month <= last_month}

    artists = [
        artist._replace(plays=sum(months.values()), months=months, first_played=min(artist.months))
        for artist in snapshot.artists
        if (months := select_months(artist.months))
    ]
    excluded_months = select_months(snapshot.beyond_limit.months)
    if excluded_months and not artists:
        raise InputError(
            f"Every artist played from {days.first_day} to {days.last_day} is beyond the source's --limit. "
            "Fetch it with a higher one."
        )
    if not has_dated_plays(snapshot):
        raise InputError("--period needs an export with dates, and this source has none.")
    if not artists:
        played_months = collect_played_months(snapshot.artists, snapshot.beyond_limit)
        raise InputError(
            f"Nothing was played from {days.first_day} to {days.last_day}. "
            f"The plays are from {min(played_months)} to {max(played_months)}."
        )
    artists.sort(key=lambda artist: get_name_key(artist.name))
    # Only the total plays of the excluded artists are stored by month, so their count is an upper bound.
    excluded_plays = sum(excluded_months.values())
    beyond_limit = BeyondLimit(min(snapshot.beyond_limit.artist_count, excluded_plays), excluded_plays, excluded_months)
    return replace(snapshot, artists=rank_by_plays(artists), beyond_limit=beyond_limit, period=days)
