"""Count the plays of each track, under the same merge rule as artists."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache

from ...models import DateRange, TrackRow
from ...names import get_name_key
from ..formats import Format
from ..parsers.table import Table
from ..summary import ReadSummary
from .merge import count_plays
from .rows import Entry, FileRows, RowReader

# The usual keys of a track's details, which apply to every format.
_ALBUM_KEYS = (
    "master_metadata_album_album_name",
    "Album Name",
    "Album Title",
    "album.#text",
    "album",
    "track.albumName",
    "track.album.albumtitle",
    "track_metadata.release_name",
)
_ISRC_KEYS = ("ISRC", "track_metadata.additional_info.isrc")
_URI_KEYS = (
    "spotify_track_uri",
    "Track URI",
    "Spotify URI",
    "track.trackUri",
    "uri",
    "track_metadata.additional_info.spotify_id",
)
_SELECTED = "selected"
_SPOTIFY_TRACK_ID = re.compile(r"(?:https://open\.spotify\.com/track/)?([0-9A-Za-z]{22})(?:\?.*)?")


def count_tracks(
    tables: Sequence[Table], period: DateRange | None, get_artist_key: Callable[[str], str]
) -> Counter[TrackRow]:
    """Return the plays of each titled track in `tables`, within `period` if given."""
    summary = ReadSummary()
    readers: dict[tuple[Format, tuple[str, ...]], RowReader] = {}
    files: list[FileRows] = []
    for table in tables:
        if table.format.title_key:
            skip_rules = table.format.skip_rules + table.format.track_skip_rules
            format, track_keys = replace(table.format, skip_rules=skip_rules), _find_track_keys(table)
            files += readers.setdefault((format, track_keys), RowReader(format, summary, track_keys)).read_table(table)
    get_artist_key = cache(get_artist_key)

    # The merge may drop a play's only row that has a URI in favor of another format's.
    uri_rows: dict[Hashable, dict[TrackRow, None]] = {}

    def get_track_key(row: TrackRow) -> Hashable:
        return (*map(get_artist_key, row.names[:1]), get_name_key(row.title))

    def get_items(entry: Entry) -> list[tuple[Hashable, TrackRow]]:
        title, album, isrc, uri = entry.track_cells
        if match := _SPOTIFY_TRACK_ID.fullmatch(uri):
            uri = f"spotify:track:{match[1]}"
        row = TrackRow(entry.names, title, album, isrc, uri)
        key = get_track_key(row)
        if uri:
            uri_rows.setdefault(key, {})[row] = None
        return [(key, row)] if title or uri else []

    def select_day(day: str) -> str | None:
        return _SELECTED if period and period.first_day <= day <= period.last_day else None

    # Without a period, all plays are summed with the undated ones.
    plays = count_plays(files, get_items, summary, select_day).by_period[_SELECTED if period else None]
    for row in [row for row in plays if not row.uri] if uri_rows else []:
        if candidates := uri_rows.get(get_track_key(row)):
            plays[max(candidates, key=plays.__getitem__)] += plays.pop(row)
    return plays


def _find_track_keys(table: Table) -> tuple[str, ...]:
    """Return the keys of the title, album, ISRC and URI, with "" for each that `table` lacks."""
    format = table.format
    candidates = ((format.album_key, *_ALBUM_KEYS), _ISRC_KEYS, (format.uri_key, *_URI_KEYS))
    return (format.title_key, *(next(filter(table.has_key, keys), "") for keys in candidates))
