"""Fetching a Last.fm user's dated history, month by month, as the contents of an export."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from ...clients.lastfm import LastFmClient
from ...config import FetchOptions, parse_duration
from ...exceptions import InputError
from ...models import LASTFM, Artist
from ...names import is_placeholder
from ...periods import get_month_times, list_months
from ...readers.source import merge_and_rank_artists
from ...readers.summary import FileContents, ReadSummary
from ...sources import Source
from ...text import format_iso_timestamp
from ..context import Context
from .service import explain_list_errors
from .snapshot import lock_fetch
from .tag_lookup import WORKER_COUNT

# A play can be submitted this late, so a month that was requested any sooner after its end is requested again.
LATE_PLAY_SECONDS = 14 * 86400


def fetch_scrobbles(context: Context, source: Source, options: FetchOptions) -> FileContents:
    """Return the plays of every month since the user registered. Each month is stored as it arrives."""
    client, user = LastFmClient(context.settings), source.query["user"]
    with lock_fetch(context, source, LASTFM), explain_list_errors(client, context.settings, source):
        table = context.store.monthly_charts
        months = list_months(*(format_iso_timestamp(t)[:7] for t in (client.get_registration_time(user), time.time())))
        request_times = table.load_request_times(source.key) if parse_duration(options.max_age) else {}
        stale_months = [
            month
            for month in months
            if not get_month_times(month)[1] + LATE_PLAY_SECONDS <= request_times.get(month, 0) <= time.time()
        ]
        executor = ThreadPoolExecutor(WORKER_COUNT)
        try:
            charts = executor.map(lambda month: client.get_play_counts(user, *get_month_times(month)), stale_months)
            with context.track_progress("Fetching months", len(stale_months)) as advance_progress:
                for month, play_counts in zip(stale_months, charts, strict=True):
                    table.save_chart(source.key, month, context.started_at, play_counts)
                    advance_progress(1)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
        return _build_contents(user, {month: table.load_chart(source.key, month) for month in months})


def _build_contents(user: str, charts: Mapping[str, Mapping[str, int]]) -> FileContents:
    summary = ReadSummary(format_names={"Last.fm's monthly charts": None}, is_history=True)
    months_by_name: dict[str, dict[str, int]] = {}
    monthly_plays: dict[str, int] = {}
    for month, play_counts in charts.items():
        for name, plays in play_counts.items():
            if is_placeholder(name):
                summary.skip_counts["placeholder"] += plays
            else:
                months_by_name.setdefault(name, {})[month] = plays
                monthly_plays[month] = monthly_plays.get(month, 0) + plays
    if not monthly_plays:
        raise InputError(f"{user} has no plays at Last.fm.")
    summary.days = set(monthly_plays)
    summary.monthly_plays = monthly_plays
    summary.total_plays = sum(monthly_plays.values())
    artists = [Artist(name, sum(months.values()), months=months) for name, months in months_by_name.items()]
    return summary.build_contents(merge_and_rank_artists(artists), has_tags=False)
