"""Count the plays of each song, under the same merge rule as artists, and decide which rows are one song."""

import os
import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import cache
from os.path import commonprefix
from pathlib import Path
from urllib.parse import unquote

from ...models import DateRange, TrackRow
from ...names import get_credit_key, get_loose_key, get_name_key, list_credited_keys, strip_credit_suffix
from ..formats import SPACED_DASH, TOPIC_SUFFIX
from ..parsers.table import Table
from ..summary import ReadSummary
from .merge import count_plays
from .rows import Entry, FileRows, RowReader

# The usual keys of a track's details, which apply to every format.
_ALBUM_KEYS = ("Album Name", "Album Title", "album.#text", "album", "track.albumName", "track.album.albumtitle")
_URI_KEYS = ("spotify_track_uri", "Track URI", "Spotify URI", "track.trackUri", "uri")
_MILLISECONDS_KEYS = ("Duration (ms)", "Track Duration (ms)", "Media Duration In Milliseconds")
_SECONDS_KEYS = ("Track Duration", "track.length", "Length")
_SELECTED = "selected"
_SPOTIFY_TRACK = re.compile(r"(?:spotify:track:|https?://open\.spotify\.com/(?:[\w-]+/)?track/|(?=\w{22}$))(\w+)", re.A)
_DURATION = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,9}(?:\.\d+)?)")
_MAX_DURATION_DIFFERENCE_MS = 5000
# A column named `location` may hold a city, and one named `file` the export that the row came from.
_PATH_OR_URL = re.compile(r"\w+://.+|.*\.(?!csv|json)[a-z]\w{1,3}", re.I | re.S)
# A URL, or a path of Windows or of classic Mac OS.
_FOREIGN_PATH = re.compile(r"\w+://|[A-Za-z]:[\\/]|[^/]*\\[^/]*$|[^/]*(:[^/ :][^/:]*){2}$")
_LOCAL_FILE_URL = re.compile(r"file:(?://(?:localhost)?)?(?:/(?=[A-Za-z]:)|(?=/[^/]))", re.I)
_MIN_TITLES_FOR_VERB = 5
# Chinese and Japanese have no spaces, so each of their characters is a word.
_PARTIAL_WORD = re.compile(r"(?<![^\s\u3000-\u9fff])[^\s\u3000-\u9fff]+$")
_VIDEO_WORD = (
    r"(off?ici[ae]l|officiel(le)?|offizielles|ufficiale|music(al)?|(musik)?v[ií]d[eé]o(clipe?)?|clipe?|[aá]udio"
    r"|lyrics?|visuali[sz]er|m/?v|hd|hq|4k|remastered(?= (hd|4k|video)))"
)
_VIDEO_LABEL = rf"{_VIDEO_WORD}( {_VIDEO_WORD}){{0,4}}"
_VIDEO_SUFFIX = re.compile(rf" ?[(\[]{_VIDEO_LABEL}[)\]]|( [-–—|] {_VIDEO_LABEL}| official {_VIDEO_LABEL})$", re.I)


def count_tracks(
    tables: Sequence[Table], source_path: Path, period: DateRange | None, get_artist_key: Callable[[str], str]
) -> Counter[TrackRow]:
    """Return the plays of each song in `tables`, within `period` if given, with its most played row's details."""
    summary = ReadSummary()
    get_artist_key = cache(get_artist_key)
    readers: dict[tuple[Path, Hashable], RowReader] = {}
    files: list[FileRows] = []
    for table in tables:
        if table.format.title_key:
            skip_rules = table.format.skip_rules + table.format.track_skip_rules
            format, track_keys = replace(table.format, skip_rules=skip_rules), _find_track_keys(table)
            if format.has_video_titles:
                reader = RowReader(format, summary, (*track_keys, *format.artist_keys))
                files += reader.read_table(table)
                _convert_videos(reader.entries.values(), get_artist_key)
            else:
                # Relative paths start at the file's directory, or at that of the zip or workbook that contains it.
                directory = next(filter(os.path.isdir, (source_path.absolute() / table.file.name).parents))
                reader = readers.setdefault((directory, (format, track_keys)), RowReader(format, summary, track_keys))
                files += reader.read_table(table)
    for (directory, _), reader in readers.items():
        for entry in reader.entries.values():
            *cells, path, file_name = entry.track_cells
            entry.track_cells = (*cells, path and _resolve_path(path, file_name, directory))
    # Some formats omit guests, so rows of several formats are compared by their first artist.
    artist_count = 1 if len({file.format.name for file in files}) > 1 else None
    # The merge may drop a play's only row that has a URI or a path in favor of another format's.
    located_rows: set[TrackRow] = set()

    get_artists_key = cache(lambda names: frozenset(map(get_artist_key, names[:artist_count])))

    def get_title_key(row: TrackRow) -> Hashable:
        return get_name_key(row.title), get_artists_key(row.names)

    def get_items(entry: Entry) -> list[tuple[Hashable, TrackRow]]:
        row = _parse_track(entry)
        if row.title and (row.uri or row.path):
            located_rows.add(row)
        return [(get_title_key(row), row)] if row.title else []

    def select_day(day: str) -> str | None:
        return _SELECTED if period and period.first_day <= day <= period.last_day else None

    # Without a period, all plays are summed with the undated ones.
    plays = count_plays(files, get_items, summary, select_day).by_period[_SELECTED if period else None]
    song_plays = Counter[TrackRow]()
    rows = sorted(plays.keys() | located_rows, key=lambda row: (-plays[row], row not in plays, not row.uri, row))
    for song_rows in _group_songs(rows, get_title_key):
        if (song := song_rows[0]) in plays and len(song_rows) == 1:
            song_plays[song] = plays[song]
        elif song in plays:
            uri_plays = Counter[str]()
            for row in song_rows:
                uri_plays[row.uri] += plays[row]
            uri = max(filter(None, uri_plays), key=uri_plays.__getitem__, default="")
            path = next((row.path for row in song_rows if row.path), "")
            song_plays[song._replace(uri=uri, path=path)] = uri_plays.total()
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
            if (first_index := first_indices.setdefault(identifier, index)) != index:
                merge_songs(first_index, index)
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
    title, album, isrc, uri, url, milliseconds, seconds, path, *_ = entry.track_cells
    match = _SPOTIFY_TRACK.match(uri) or _SPOTIFY_TRACK.match(url)
    # A placeholder such as "N/A" must not identify a song.
    isrc = isrc.replace("-", "").upper() if isrc and re.match(r"[A-Za-z].*\d", isrc) else ""
    duration_ms = round(_parse_duration(milliseconds) or 1000 * _parse_duration(seconds))
    return TrackRow(entry.names, title, album, isrc, f"spotify:track:{match[1]}" if match else "", duration_ms, path)


def _resolve_path(path: str, file_name: str, directory: Path) -> str:
    """Return the value of `TrackRow.path`. If `path` is a directory, as in Mp3tag, `file_name` completes it."""
    if not path.endswith(file_name) and not unquote(path).endswith(file_name):
        separator = "\\" if "\\" in path else "/"
        path = path.removesuffix(separator) + separator + file_name
    if not _PATH_OR_URL.fullmatch(path):
        return ""
    if match := _LOCAL_FILE_URL.match(path):
        path = unquote(path[match.end() :], errors="surrogateescape")
    return path if _FOREIGN_PATH.match(path) else os.path.abspath(os.path.join(directory, path))


def _parse_duration(cell: str) -> float:
    """Return the number in `cell`, the seconds of `m:ss` or `h:mm:ss`, or else 0."""
    match = cell and _DURATION.fullmatch(cell)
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
        (format.path_key, "Path", "Location", "File"),
        ("", "Filename"),
    )
    # `has_key` knows only the first records of a JSON file, so the format's own key is the default.
    return (format.title_key, *(next(filter(table.has_key, keys), keys[0]) for keys in candidates))


def _convert_videos(entries: Collection[Entry], get_artist_key: Callable[[str], str]) -> None:
    """Turn YouTube's "Watched Queen - Mustapha (Official Video)" into a song. The last track cell is the channel."""
    prefix, suffix = _find_verb({entry.track_cells[0] for entry in entries})
    for entry in entries:
        title, *details, channel = entry.track_cells
        title = _VIDEO_SUFFIX.sub("", title.removeprefix(prefix).removesuffix(suffix)).strip()
        # A Topic channel's titles name no artist, as in "Black Sabbath - 2009 Remaster".
        if entry.names and not TOPIC_SUFFIX.search(channel):
            if get_artist_key(name := strip_credit_suffix(channel)) == get_artist_key(channel):
                entry.names = (name,)
            credit, *song = re.split(SPACED_DASH, title, maxsplit=1)
            if song and get_credit_key(channel) in list_credited_keys(credit):
                title, artist = song[0], strip_credit_suffix(credit)
                entry.names = (artist,) if get_loose_key(artist) == get_credit_key(channel) else entry.names
        entry.track_cells = (title, *details, channel)


def _find_verb(titles: set[str]) -> tuple[str, str]:
    """Return the words that all `titles` start with and end with. Takeout translates its "Watched"."""
    if len(titles) < _MIN_TITLES_FOR_VERB or all(title.startswith("Watched ") for title in titles):
        return "Watched ", ""
    prefix, reversed_suffix = commonprefix(list(titles)), commonprefix([title[::-1] for title in titles])  # noqa: RUF071
    return _PARTIAL_WORD.sub("", prefix), _PARTIAL_WORD.sub("", reversed_suffix)[::-1]
