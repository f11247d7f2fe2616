"""The known formats of exports: which columns have which role, and how a cell is split into artists."""

import csv
import html
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

LIST_SEPARATOR = "\x1f"
"""Joins the items of a JSON list into one cell."""

SPACED_DASH = r"\s[-–—]\s"
"""The pattern of the separator in `Artist - Title`."""

TOPIC_SUFFIX = re.compile(
    rf"{SPACED_DASH}(topic|topik|th?[eéè]ma|temat|temă|thème|sujet|subiect|onderwerp|ämne|emne|aihe|konu|chủ đề"
    r"|тема|θέμα|נושא|موضوع|विषय|หัวข้อ|トピック|주제|主题|主題)$",
    re.IGNORECASE,
)

MIN_PLAY_MILLISECONDS = 30_000


def split_all_cells(*cells: str) -> list[str]:
    """Return the names in every cell."""
    return [name for cell in cells for name in cell.split(LIST_SEPARATOR)]


def split_first_nonempty_cell(*cells: str) -> list[str]:
    """Return the names in the first non-empty cell."""
    cell = next(filter(None, cells), "")
    # pandas writes a list into a cell as its repr.
    if re.fullmatch(r"""\[['"].*['"]\]""", cell):
        return [name for _, name in re.findall(r"""(['"])(.*?)\1(?:, ?|\]$)""", cell)] or [cell]
    return split_all_cells(cell)


def split_by_uri_count(cell: str, uris: str = "") -> list[str]:
    """Split `cell` at commas into one name per Spotify URI in `uris`, or return it whole if none fits.

    The count is needed because older exports do not escape a comma inside a name.
    """
    uri_count = uris.count("spotify:")
    for separator in (r"(?<!\\), (?!The |[^,]* & )", r"(?<!\\), "):
        names = re.split(separator, cell)
        if uri_count in (0, len(names)):
            break
    else:
        names = [cell]
    return [name.replace("\\,", ",") for name in names]


def parse_artist_before_dash(cell: str) -> list[str]:
    """Return the artist of an `Artist - Title` cell, or an empty list if it has no dash."""
    artist, *title = re.split(SPACED_DASH, cell, maxsplit=1)
    return [artist] if title else []


def parse_channel_name(cell: str) -> list[str]:
    """Return the first YouTube channel in `cell`, without its localized ` - Topic` suffix."""
    channel = cell.partition(LIST_SEPARATOR)[0]
    name = TOPIC_SUFFIX.sub("", channel)
    # YouTube's catch-all channel keeps its suffix, which distinguishes it from a band called Release.
    return ["Release - Topic" if name == "Release" != channel else name]


def join_html_name_parts(first_name: str, last_name: str) -> list[str]:
    """Return the one name that two HTML-escaped cells hold."""
    return [html.unescape(f"{first_name.strip()} {last_name.strip()}")]


def parse_discogs_name(cell: str) -> list[str]:
    """Return the name without the numbers and asterisks by which Discogs marks namesakes and variants."""
    return [re.sub(r"(?<=\S)( \(\d+\)|\*)(?=$|,| [&/=] | [A-Za-z.]+ )", "", cell)]


def select_by_entry_type(artist: str, title: str, entry_type: str) -> list[str]:
    """Return the row's artist. A followed artist's row has the name in the title column."""
    return [artist or title] if entry_type.strip().casefold() == "artist" else [artist]


def expand_local_track(item: Any) -> Any:
    """Return a Spotify playlist's `item`, with its `track` decoded from the URI if it is a local file."""
    match item:
        case {"localTrack": {"uri": str(uri)}}:
            values = map(unquote_plus, uri.split(":")[2:])  # spotify:local:ARTIST:ALBUM:TITLE:SECONDS
            return {"track": dict(zip(("artistName", "albumName", "trackName"), values, strict=False))}
    return item


class FormatKind(IntEnum):
    """What a format contains, by priority: only the first kind in a source that has any artist is read."""

    HISTORY = auto()
    """Dated plays in a service's export."""
    GENERIC_HISTORY = auto()
    """Dated plays in a table whose columns were inferred or given. It is read together with HISTORY."""
    AUDIO = auto()
    """The tags of a directory's audio files."""
    LIBRARY = auto()
    """Saved tracks, playlists or play counts in a service's export."""
    GENERIC_COUNTS = auto()
    """Play counts or tracks in a table whose columns were inferred or given."""
    TAGS = auto()
    """Artists with weighted tags."""
    GUESSED_HISTORY = auto()
    """A dated table whose artist column is only called `name` or `description`, as in a bank statement."""
    NAMES = auto()
    """Artist names only."""

    @property
    def is_history(self) -> bool:
        """Whether the rows are dated plays, which overlapping files can repeat."""
        return self in (FormatKind.HISTORY, FormatKind.GENERIC_HISTORY, FormatKind.GUESSED_HISTORY)

    @property
    def is_service_export(self) -> bool:
        """Whether formats of this kind are specific to one service or player."""
        return self in (FormatKind.HISTORY, FormatKind.LIBRARY)


class SkipRule(NamedTuple):
    """A rule that excludes rows which are not plays."""

    reason: str
    """Singular noun phrase under which the summary counts the skipped rows."""
    keys: tuple[str, ...]
    predicate: Callable[..., object]
    """Takes one cell per key, and returns a true value to skip the row."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """How to recognize one file format, and which of its values to read.

    A key is a column name, a dotted path into a JSON or XML record (`date.uts`), or a column number from 1.
    Case and punctuation are ignored, and a key that the file lacks reads as an empty cell.
    """

    name: str
    """Shown in the summary. Variants of one format share a name."""
    kind: FormatKind

    # Detection. An entry of FORMATS sets either `required_keys` or `row_pattern`.
    required_keys: tuple[str, ...] = field(default=(), compare=False)
    """The format matches a header or record that has all of these keys. Variants that differ only here are equal."""
    parent_key: str = ""
    """For JSON and XML: the key that must contain the records, if other lists have the same keys."""
    row_pattern: str = ""
    """For files without a fixed header: a regular expression that most rows match, when joined by tabs."""

    # Values.
    artist_keys: tuple[str, ...] = ()
    """The cells that are passed to `split_artists`."""
    split_artists: Callable[..., list[str]] = split_first_nonempty_cell
    """Takes one cell per artist key, and returns the names of the row's artists."""
    credits_key: str = ""
    """A list of the credited artists. If it has several, they replace the joint credit in `artist_keys`."""
    date_keys: tuple[str, ...] = ()
    """The date of the play or of the library entry, and optionally a fallback for rows in which it is empty."""
    plays_key: str = ""
    """The play count. Without one, each row is one play."""
    mbid_key: str = ""
    """The MusicBrainz id of each of the row's artists."""
    title_key: str = ""
    """The track's title, which identifies a play together with its time and artist."""
    title_prefix: str = ""
    """A regular expression for text before the title, which playlists omit."""
    has_video_titles: bool = False
    """Whether titles and artists are YouTube's videos and channels, which `tracks.py` converts."""
    album_key: str = ""
    """This and the next six are a track's details, if their keys are not the usual ones in `tracks.py`."""
    isrc_key: str = ""
    uri_key: str = ""
    url_key: str = ""
    milliseconds_key: str = ""
    seconds_key: str = ""
    path_key: str = ""
    genre_key: str = ""
    """The track's or the artist's genres, separated by commas or semicolons."""
    tag_key: str = ""
    """For FormatKind.TAGS: the tag."""
    weight_key: str = ""
    """For FormatKind.TAGS: the tag's weight."""

    # Special cases.
    convert_record: Callable[[Any], Any] | None = None
    """For JSON: rewrites each record before its keys are read."""
    offline_time_key: str = ""
    """A Unix time that distinguishes offline repeats of a track, which can share one date and time."""
    skip_rules: tuple[SkipRule, ...] = ()
    """Applied in order. A row is counted under the first rule that skips it."""
    track_skip_rules: tuple[SkipRule, ...] = ()
    """Further rules for playlists: the rows that count for an artist but are no tracks."""
    quoting: int | None = csv.QUOTE_MINIMAL
    """A `csv.QUOTE_*` constant, or None if the exporter does not escape quotes."""
    private_key: str = ""
    """A flag that marks a play in a private session, which is skipped."""
    includes_private_plays: bool = False
    """Whether the format has another format's private plays without marking them."""
    entry_unit: str = "track"
    """What a row is, if it is neither a dated play nor has a play count."""
    rejection_reason: str = ""
    """If set, the format is recognized but unusable. The error message is `name`, then this text."""

    @property
    def count_unit(self) -> str:
        """What the format counts: "play", or `entry_unit`."""
        return "play" if self.kind.is_history or self.plays_key else self.entry_unit


def normalize_key(key: str) -> str:
    """Return the letters and digits of `key`, case-folded."""
    return re.sub(r"[\W_]", "", key.casefold())


def find_format(keys: Iterable[str], parent_key: str = "") -> Format | None:
    """Return the first of FORMATS whose required keys are all in `keys`, or None."""
    present_keys = set(map(normalize_key, keys))
    for format in FORMATS:
        required_keys = set(map(normalize_key, format.required_keys))
        if required_keys and required_keys <= present_keys and format.parent_key in ("", parent_key):
            return format
    return None


def build_generic_format(roles: Mapping[str, str]) -> Format:
    """Return the format of a table that belongs to no service. `roles` maps each role to its key."""
    if "tag" in roles:
        name, kind = "Tag table", FormatKind.TAGS
    elif "date" in roles:
        name, kind = "Table of plays", FormatKind.GENERIC_HISTORY
    elif roles.get("plays"):
        name, kind = "List with plays", FormatKind.GENERIC_COUNTS
    elif "track" in roles or "title" in roles:
        name, kind = "List of tracks", FormatKind.GENERIC_COUNTS
    else:
        name, kind = "List of artists", FormatKind.NAMES
    return Format(
        name=name,
        kind=kind,
        artist_keys=(roles["artist"],),
        date_keys=(roles["date"],) if "date" in roles else (),
        plays_key=roles.get("plays", ""),
        title_key=roles.get("title", ""),
        genre_key=roles.get("genre", ""),
        entry_unit="album" if "track" in roles and "title" not in roles else "track",
        tag_key=roles.get("tag", ""),
        weight_key=roles.get("weight", ""),
    )


def _make_now_playing_rule(date_key: str) -> SkipRule:
    """In Last.fm's exports, the track that was playing has no date."""
    return SkipRule("track still playing", (date_key,), operator.not_)


def _make_scrobble_format(date_key: str, required_keys: tuple[str, ...]) -> Format:
    return Format(
        name="Last.fm scrobbles",
        kind=FormatKind.HISTORY,
        required_keys=required_keys,
        artist_keys=("artist",),
        date_keys=(date_key,),
        title_key="track",
        skip_rules=(_make_now_playing_rule(date_key),),
    )


def _is_short_play(milliseconds: str) -> bool:
    try:
        return float(milliseconds or 0) < MIN_PLAY_MILLISECONDS
    except ValueError:
        return False


# The bases of formats that have several variants.
_SPOTIFY_HISTORY = Format(
    name="Spotify history",
    kind=FormatKind.HISTORY,
    required_keys=("endTime", "msPlayed", "artistName"),
    artist_keys=("artistName",),
    date_keys=("endTime",),
    title_key="trackName",
    skip_rules=(SkipRule("podcast", ("podcastName",), bool), SkipRule("short play", ("msPlayed",), _is_short_play)),
    includes_private_plays=True,
)
_SPOTIFY_PLAYLISTS = Format(
    name="Spotify playlists",
    kind=FormatKind.LIBRARY,
    required_keys=("track.artistName",),
    parent_key="items",
    artist_keys=("track.artistName",),
    title_key="track.trackName",
    album_key="track.albumName",
    convert_record=expand_local_track,
    skip_rules=(SkipRule("podcast", ("episode.episodeName",), bool),),
)
_EXPORTIFY = Format(
    name="Exportify playlist",
    kind=FormatKind.LIBRARY,
    artist_keys=("Artist Name(s)",),
    split_artists=re.compile(";").split,
    date_keys=("Added At",),
    title_key="Track Name",
    genre_key="Genres",
    skip_rules=(SkipRule("podcast", ("1",), lambda uri: uri.startswith("spotify:episode:")),),
)
# A comma before a space or `000` is part of a name.
_EXPORTIFY_WITH_IDS = replace(_EXPORTIFY, split_artists=re.compile(r",(?! |000\b)").split, quoting=None)
_APPLE_MEDIA_FLAGS = ("Podcast", "Movie", "TV Show", "Audiobook")

# Fragments of row patterns.
_ANY_CELL = r"[^\t]*\t"
_ARTIST_AND_TAG = _ANY_CELL + r"[^\t]*[^\t\d., ][^\t]*\t"
_DATETIME = r"\d{1,4}[ ./-]\w+[ ./-]\d{2,4},?[ T]\d\d?:\d\d[^\t]*"
# A number that is neither a Unix time nor a year.
_COUNT = r"(?!(\d{9,13}|19[5-9]\d|20[0-3]\d)$)[-+]?[\d.,][\d.,'’ \xa0\u202f]*([eE][-+]?\d+)?"

# The first match is used, so a format must precede any whose required keys are a subset of its own.
FORMATS = (
    Format(
        name="Spotify extended history",
        kind=FormatKind.HISTORY,
        required_keys=("ts", "ms_played", "master_metadata_album_artist_name"),
        artist_keys=("master_metadata_album_artist_name",),
        date_keys=("ts",),
        title_key="master_metadata_track_name",
        album_key="master_metadata_album_album_name",
        skip_rules=(
            SkipRule("podcast", ("episode_name",), bool),
            SkipRule("audiobook chapter", ("audiobook_title",), bool),
            SkipRule("short play", ("ms_played",), _is_short_play),
        ),
        private_key="incognito_mode",
        offline_time_key="offline_timestamp",
    ),
    _SPOTIFY_HISTORY,
    replace(_SPOTIFY_HISTORY, required_keys=("endTime", "msPlayed", "podcastName")),
    Format(
        name="Spotify library",
        kind=FormatKind.LIBRARY,
        required_keys=("artist", "track", "uri"),
        parent_key="tracks",
        artist_keys=("artist",),
        title_key="track",
    ),
    _SPOTIFY_PLAYLISTS,
    replace(_SPOTIFY_PLAYLISTS, required_keys=("localTrack.uri",)),
    Format(
        name="Spotify's Marquee.json",
        kind=FormatKind.LIBRARY,
        required_keys=("artistName", "segment"),
        rejection_reason="lists advertising segments, not plays. Pass the directory or zip that contains it",
    ),
    replace(
        _EXPORTIFY,
        row_pattern=rf"spotify:local:.*|spotify:{_ANY_CELL}{_ANY_CELL}spotify:(artist|show):.*",
        artist_keys=("4", "3"),
        split_artists=split_by_uri_count,
        date_keys=("19",),
        title_key="2",
        album_key="6",
        uri_key="1",
        milliseconds_key="13",
    ),
    replace(
        _EXPORTIFY,
        required_keys=("Track URI", "Artist URI(s)", "Artist Name(s)"),
        artist_keys=("Artist Name(s)", "Artist URI(s)"),
        split_artists=split_by_uri_count,
        genre_key="Artist Genres",
    ),
    replace(_EXPORTIFY, required_keys=("Track URI", "Artist Name(s)"), quoting=None),
    replace(_EXPORTIFY_WITH_IDS, required_keys=("Track ID", "Artist Name(s)"), uri_key="Track ID"),
    replace(_EXPORTIFY_WITH_IDS, required_keys=("Spotify ID", "Artist Name(s)"), uri_key="Spotify ID"),
    replace(_EXPORTIFY, required_keys=("Track Name", "Artist Name(s)")),
    replace(
        _EXPORTIFY,
        required_keys=("Spotify URI", "Artist Name", "Added At"),
        artist_keys=("Artist Name",),
        split_artists=split_by_uri_count,
    ),
    _make_scrobble_format("uts", required_keys=("uts", "artist", "track")),
    replace(
        _make_scrobble_format("date.uts", required_keys=("name", "date.uts")),
        artist_keys=("artist.#text", "artist.name", "artist"),
        title_key="name",
    ),
    _make_scrobble_format("date", required_keys=("artist", "track", "albumId", "date")),
    Format(
        name="Last.fm top artists",
        kind=FormatKind.LIBRARY,
        required_keys=("name", "playcount"),
        parent_key="artist",
        artist_keys=("name",),
        plays_key="playcount",
    ),
    Format(
        name="ListenBrainz listens",
        kind=FormatKind.HISTORY,
        required_keys=("listened_at", "track_metadata.artist_name"),
        artist_keys=("track_metadata.artist_name",),
        date_keys=("listened_at",),
        title_key="track_metadata.track_name",
        album_key="track_metadata.release_name",
        isrc_key="track_metadata.additional_info.isrc",
        uri_key="track_metadata.additional_info.spotify_id",
        url_key="track_metadata.additional_info.origin_url",
        milliseconds_key="track_metadata.additional_info.duration_ms",
        seconds_key="track_metadata.additional_info.duration",
        credits_key="track_metadata.mbid_mapping.artists.artist_credit_name",
        mbid_key="track_metadata.mbid_mapping.artist_mbids",
    ),
    Format(
        name="Maloja scrobbles",
        kind=FormatKind.HISTORY,
        required_keys=("time", "track.artists"),
        artist_keys=("track.artists",),
        date_keys=("time",),
        title_key="track.title",
    ),
    Format(
        name="Pano Scrobbler log",
        kind=FormatKind.HISTORY,
        required_keys=("timeMs", "artist"),
        artist_keys=("artist",),
        date_keys=("timeMs",),
        title_key="track",
        skip_rules=(SkipRule("other event", ("event",), lambda event: event.lower() not in ("", "scrobble")),),
    ),
    Format(
        name="Rockbox log",
        kind=FormatKind.HISTORY,
        row_pattern=rf"({_ANY_CELL}){{5}}[LS]\t\d+(\t.*)?",
        artist_keys=("1",),
        date_keys=("7",),
        title_key="3",
        album_key="2",
        seconds_key="5",
        skip_rules=(SkipRule("unfinished play", ("6",), lambda rating: rating == "S"),),
        quoting=csv.QUOTE_NONE,
    ),
    Format(
        name="Apple Music activity",
        kind=FormatKind.HISTORY,
        required_keys=("Artist Name", "Event Start Timestamp", "Play Duration Milliseconds"),
        artist_keys=("Artist Name",),
        date_keys=("Event Start Timestamp", "Event End Timestamp"),
        title_key="Content Name",
        genre_key="Genre",
        skip_rules=(
            SkipRule("other event", ("Event Type",), lambda event: event not in ("", "PLAY_END")),
            SkipRule("short play", ("Play Duration Milliseconds",), _is_short_play),
        ),
    ),
    Format(
        name="Apple Music's play activity",
        kind=FormatKind.HISTORY,
        required_keys=("Event Start Timestamp", "Play Duration Milliseconds"),
        rejection_reason="has no artist column. Pass 'Apple Music - Play History Daily Tracks.csv' instead",
    ),
    Format(
        name="Apple Music daily tracks",
        kind=FormatKind.HISTORY,
        required_keys=("Track Description", "Date Played", "Play Count"),
        artist_keys=("Track Description",),
        split_artists=parse_artist_before_dash,
        date_keys=("Date Played",),
        title_key="Track Description",
        title_prefix=f".*?{SPACED_DASH}",
        plays_key="Play Count",
    ),
    Format(
        name="Apple Music library",
        kind=FormatKind.LIBRARY,
        required_keys=("Track ID",),
        parent_key="plist",
        artist_keys=("Artist", "Album Artist"),
        title_key="Name",
        genre_key="Genre",
        plays_key="Play Count",
        milliseconds_key="Total Time",
        path_key="Location",
        skip_rules=(SkipRule("podcast or film", _APPLE_MEDIA_FLAGS, lambda *flags: "true" in flags),),
    ),
    *(
        Format(
            name="iTunes playlist",
            kind=FormatKind.LIBRARY,
            required_keys=("Name", "Artist", "Composer", plays_key),
            artist_keys=("Artist", "Album Artist"),
            plays_key=plays_key,
            title_key="Name",
            genre_key="Genre",
            quoting=None,
        )
        for plays_key in ("Plays", "Play Count")
    ),
    Format(
        name="Shazam library",
        kind=FormatKind.LIBRARY,
        required_keys=("TagTime", "Title", "Artist"),
        artist_keys=("Artist",),
        date_keys=("TagTime",),
        title_key="Title",
        quoting=None,
    ),
    Format(
        name="RateYourMusic ratings",
        kind=FormatKind.LIBRARY,
        required_keys=("RYM Album", "First Name", "Last Name"),
        artist_keys=("First Name", "Last Name"),
        split_artists=join_html_name_parts,
        entry_unit="album",
    ),
    Format(
        name="Discogs collection",
        kind=FormatKind.LIBRARY,
        required_keys=("Catalog#", "Artist", "Title", "Label"),
        artist_keys=("Artist",),
        split_artists=parse_discogs_name,
        date_keys=("Date Added",),
        entry_unit="album",
    ),
    Format(
        name="TuneMyMusic library",
        kind=FormatKind.LIBRARY,
        required_keys=("Track name", "Artist name", "Playlist name", "Type"),
        artist_keys=("Artist name", "Track name", "Type"),
        split_artists=select_by_entry_type,
        title_key="Track name",
        uri_key="Spotify - id",
        track_skip_rules=(SkipRule("artist or album", ("Type",), lambda kind: kind.lower() in ("artist", "album")),),
    ),
    Format(
        name="YouTube Music history",
        kind=FormatKind.HISTORY,
        required_keys=("header", "title", "time"),
        artist_keys=("subtitles.name",),
        split_artists=parse_channel_name,
        date_keys=("time",),
        title_key="title",
        has_video_titles=True,
        track_skip_rules=(SkipRule("removed video", ("subtitles.name",), operator.not_),),
        skip_rules=(
            SkipRule("video", ("header",), lambda header: header.split() != ["YouTube", "Music"]),
            SkipRule("advert", ("details.name",), lambda detail: "Google" in detail),
        ),
    ),
    Format(
        name="YouTube Music library",
        kind=FormatKind.LIBRARY,
        required_keys=("Artist Name 1",),
        artist_keys=tuple(f"Artist Name {number}" for number in range(1, 21)),
        split_artists=split_all_cells,
        title_key="Song Title",
    ),
    Format(
        name="Deezer history",
        kind=FormatKind.HISTORY,
        required_keys=("Song Title", "Artist", "Listening Time", "Date"),
        artist_keys=("Artist",),
        date_keys=("Date",),
        title_key="Song Title",
    ),
    replace(
        build_generic_format({"artist": "description", "tag": "features", "weight": "features"}),
        required_keys=("description", "features"),
        parent_key="item",
    ),
    # The remaining patterns are generic, so a header with known column names takes precedence over them.
    replace(
        build_generic_format({"artist": "1", "title": "3", "date": "4"}),
        name="lastfm-to-csv scrobbles",
        row_pattern=rf"({_ANY_CELL}){{3}}{_DATETIME}",
        album_key="2",
        skip_rules=(_make_now_playing_rule("4"),),
    ),
    replace(build_generic_format({"artist": "1", "tag": "2", "weight": "3"}), row_pattern=_ARTIST_AND_TAG + _COUNT),
    replace(build_generic_format({"artist": "1", "plays": "2"}), row_pattern=_ANY_CELL + _COUNT),
)
