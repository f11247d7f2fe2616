"""Count the plays of each song, under the same merge rule as artists, and decide which rows are one song."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache

from ...models import DateRange, TrackRow
from ...names import get_name_key
from ..parsers.table import Table
from ..summary import ReadSummary
from .merge import count_plays
from .rows import Entry, FileRows, RowReader
from .videos import convert_videos

# The usual keys of a track's details, which apply to every format.
_ALBUM_KEYS = ("Album Name", "Album Title", "album.#text", "album", "track.albumName", "track.album.albumtitle")
_URI_KEYS = ("spotify_track_uri", "Track URI", "Spotify URI", "track.trackUri", "uri")
_MILLISECONDS_KEYS = ("Duration (ms)", "Track Duration (ms)", "Media Duration In Milliseconds")
_SECONDS_KEYS = ("Track Duration", "track.length", "Length")
_SELECTED = "selected"
_SPOTIFY_TRACK = re.compile(r"(?:spotify:track:|https?://open\.spotify\.com/(?:[\w-]+/)?track/|(?=\w{22}$))(\w+)", re.A)
_DURATION = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,9}(?:\.\d+)?)")
_MAX_DURATION_DIFFERENCE_MS = 5000


def count_tracks(
    tables: Sequence[Table], period: DateRange | None, get_artist_key: Callable[[str], str]
) -> Counter[TrackRow]:
    """Return the plays of each song in `tables`, within `period` if given, with its most played row's details."""
    summary = ReadSummary()
    get_artist_key = cache(get_artist_key)
    readers: dict[Hashable, RowReader] = {}
    files: list[FileRows] = []
    for table in tables:
        if table.format.title_key:
            skip_rules = table.format.skip_rules + table.format.track_skip_rules
            format, track_keys = replace(table.format, skip_rules=skip_rules), _find_track_keys(table)
            if format.has_video_titles:
                reader = RowReader(format, summary, (*track_keys, *format.artist_keys))
                files += reader.read_table(table)
                convert_videos(reader.entries.values(), get_artist_key)
            else:
                reader = readers.setdefault((format, track_keys), RowReader(format, summary, track_keys))
                files += reader.read_table(table)
    # Some formats omit guests, so rows of several formats are compared by their first artist.
    artist_count = 1 if len({file.format.name for file in files}) > 1 else None
    # The merge may drop a play's only row that has a URI in favor of another format's.
    uri_rows: set[TrackRow] = set()

    def get_title_key(row: TrackRow) -> Hashable:
        return (get_name_key(row.title), *sorted(set(map(get_artist_key, row.names[:artist_count]))))

    def get_items(entry: Entry) -> list[tuple[Hashable, TrackRow]]:
        row = _parse_track(entry)
        if row.title and row.uri:
            uri_rows.add(row)
        return [(get_title_key(row), row)] if row.title else []

    def select_day(day: str) -> str | None:
        return _SELECTED if period and period.first_day <= day <= period.last_day else None

    # Without a period, all plays are summed with the undated ones.
    plays = count_plays(files, get_items, summary, select_day).by_period[_SELECTED if period else None]
    song_plays = Counter[TrackRow]()
    rows = sorted(plays.keys() | uri_rows, key=lambda row: (-plays[row], row not in plays, not row.uri, row))
    for song_rows in _group_songs(rows, get_title_key):
        if (song := song_rows[0]) in plays:
            uri_plays = Counter[str]()
            for row in song_rows:
                uri_plays[row.uri] += plays[row]
            uri = max(filter(None, uri_plays), key=uri_plays.__getitem__, default="")
            song_plays[song._replace(uri=uri)] = uri_plays.total()
    return song_plays


def _group_songs(rows: Sequence[TrackRow], get_title_key: Callable[[TrackRow], Hashable]) -> list[list[TrackRow]]:
    """Partition `rows`, which are in descending order of plays, into songs. Each song's rows keep that order."""
    # A disjoint-set forest, in which a root has the song's ISRC and duration if any of its rows does.
    parents, isrcs, durations = list(range(len(rows))), [row.isrc for row in rows], [row.duration_ms for row in rows]

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    def merge_songs(*indices: int) -> None:
        root, child = sorted(map(find_root, indices))
        parents[child] = root
        isrcs[root], durations[root] = isrcs[root] or isrcs[child], durations[root] or durations[child]

    first_indices: dict[str, int] = {}
    indices_by_title: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        indices_by_title[get_title_key(row)].append(index)
        for identifier in filter(None, (row.uri, row.isrc)):
            merge_songs(first_indices.setdefault(identifier, index), index)
    # A row joins at most one song of its title, so that it cannot connect two that differ in ISRC or duration.
    for indices in (indices for indices in indices_by_title.values() if len(indices) > 1):
        timed_songs: list[tuple[int, int]] = []
        untimed_songs: list[int] = []
        roots = {index: find_root(index) for index in indices}
        # Rows with neither an ISRC nor a duration join the most played row that has one.
        default_root = next((root for root in roots.values() if isrcs[root] or durations[root]), indices[0])
        for index in sorted(indices, key=lambda i: (not isrcs[roots[i]], rows[i].duration_ms)):
            root = roots[index]
            duration = rows[index].duration_ms or durations[root]
            position = bisect_left(timed_songs, (duration - _MAX_DURATION_DIFFERENCE_MS, 0))
            if isrcs[find_root(root)] and duration:
                insort(timed_songs, (duration, root))
            elif isrcs[find_root(root)]:
                untimed_songs.append(root)
            elif not duration:
                merge_songs(default_root, root)
            elif position < len(timed_songs) and timed_songs[position][0] <= duration + _MAX_DURATION_DIFFERENCE_MS:
                merge_songs(timed_songs[position][1], root)
            else:
                merge_songs(untimed_songs.pop(0) if untimed_songs else root, root)
                insort(timed_songs, (duration, root))
    songs: defaultdict[int, list[TrackRow]] = defaultdict(list)
    for index, row in enumerate(rows):
        songs[find_root(index)].append(row)
    return list(songs.values())


def _parse_track(entry: Entry) -> TrackRow:
    title, album, isrc, uri, url, milliseconds, seconds, *_ = entry.track_cells
    match = _SPOTIFY_TRACK.match(uri) or _SPOTIFY_TRACK.match(url)
    # A placeholder such as "N/A" must not identify a song.
    isrc = isrc.replace("-", "").upper() if re.match(r"[A-Za-z].*\d", isrc) else ""
    duration_ms = round(_parse_duration(milliseconds) or 1000 * _parse_duration(seconds))
    return TrackRow(entry.names, title, album, isrc, f"spotify:track:{match[1]}" if match else "", duration_ms)


def _parse_duration(cell: str) -> float:
    """Return the number in `cell`, the seconds of `m:ss` or `h:mm:ss`, or else 0."""
    match = _DURATION.fullmatch(cell)
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3]) if match else 0


def _find_track_keys(table: Table) -> tuple[str, ...]:
    """Return the keys of the cells that `_parse_track` takes, with "" for each that `table` lacks."""
    format = table.format
    candidates = (
        (format.album_key, *_ALBUM_KEYS),
        (format.isrc_key, "ISRC"),
        (format.uri_key, *_URI_KEYS),
        (format.url_key,),
        (format.milliseconds_key, *_MILLISECONDS_KEYS),
        # In a history, these two are the play's duration and date.
        (format.seconds_key, *_SECONDS_KEYS, *(() if format.kind.is_history else ("Duration", "Time"))),
    )
    # `has_key` knows only the first records of a JSON file, so the format's own key is the default.
    return (format.title_key, *(next(filter(table.has_key, keys), keys[0]) for keys in candidates))
