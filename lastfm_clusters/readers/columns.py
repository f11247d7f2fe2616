"""Assign roles (artist, plays, date, title, genre, tag, weight) to columns, from --columns or from the header."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from ..exceptions import InputError
from ..names import replace_surrogates
from ..text import format_truncated_list
from .dates import is_date_column
from .formats import Format, FormatKind, build_generic_format, normalize_key

ROLES = ("artist", "plays", "date", "title", "genre", "tag", "weight")
_USAGE_EXAMPLE = "--columns artist=NAME,plays=NAME"

# Normalized header names for each role, separated by spaces, in order of preference.
_TITLE_HEADERS = "track trackname tracktitle song songname songtitle title"
_HEADER_NAMES = {
    "artist": "artist artistname artists artistnames artistsname artisttext trackartist trackartistname "
    "trackartistsname mastermetadataalbumartistname band bandname performer albumartist description name",
    "tag": "tag tagname tags genre feature",
    "weight": "weight tagweight count tagcount frequency score value",
    "plays": "plays playcount scrobbles listens streams listencount scrobblecount trackplaycount totalplays "
    "timesplayed",
    "date": "uts timestamp ts playedat listenedat endtime datetime utctime dateplayed date time",
    "track": f"{_TITLE_HEADERS} album albumname name",
}
_AMBIGUOUS_ARTIST_HEADERS = ("description", "name")
_DATE_HEADER = re.compile("date|datum|fecha|day|time|when|(at|on)$")
_NON_PLAY_DATE_HEADER = re.compile(
    "release|publish|album|year|birth|born|formed|add|sav|like|love|fav|follow|purchas|modif|updat|first|last(?!fm)"
)
_TRACK_NUMBER = re.compile(r"([A-H]?\d[\d/.-]*)?")
_NON_COUNT_HEADER = re.compile(
    r"|no|nr|index|unnamed0|row|pos|position|place|formed|founded|born|.*(number|rank|id|year|date|duration.*)"
)


def parse_columns(specification: str | Mapping[str, str]) -> dict[str, str]:
    """Validate `artist=Wer,plays=Wie oft` or the equivalent mapping, and return the column of each role.

    `auto` returns an empty dict.
    """
    if isinstance(specification, str):
        if specification.strip().lower() == "auto":
            return {}
        # A comma that is not followed by `role=` is part of a column name.
        pairs = [part.partition("=")[::2] for part in re.split(",(?=[^,]*=)", replace_surrogates(specification))]
    else:
        pairs = [(str(role), str(name)) for role, name in specification.items()]
    columns: dict[str, str] = {}
    for raw_role, name in pairs:
        role = raw_role.strip().lower()
        if role not in ROLES or role in columns or not name.strip():
            assignment = f"{raw_role}={name}".rstrip("=")
            raise InputError(
                f"--columns has the invalid assignment {assignment!r}. "
                f"Give each of {', '.join(ROLES)} at most once, as in {_USAGE_EXAMPLE}."
            )
        columns[role] = name
    if "artist" not in columns:
        raise InputError(f"--columns must specify the artist column, as in {_USAGE_EXAMPLE}.")
    if ("tag" in columns or "weight" in columns) and columns.keys() != {"artist", "tag", "weight"}:
        raise InputError("--columns for a tag table must have artist, tag and weight, and no other role.")
    return {role: name.strip(", ") for role, name in columns.items()}


def detect_roles(header: Sequence[str]) -> dict[str, str]:
    """Return the header cell that best matches each role, including the auxiliary role `track`."""
    roles = {role: cell for role, names in _HEADER_NAMES.items() if (cell := _find_header_cell(header, names))}
    # `name` is the track only if another column is the artist.
    if roles.get("track") == roles.get("artist"):
        roles.pop("track", None)
    return roles


def has_artist_column(header: Sequence[str], path: str = "") -> bool:
    """Return whether `header`, of CSV columns or of the JSON records at `path`, is evidently about artists.

    Anything can have a `name`, so that column also needs play counts, weighted tags, or a `path` like `artists`.
    """
    roles = detect_roles(header)
    return "artist" in roles and (
        _get_stem(roles["artist"]) not in _AMBIGUOUS_ARTIST_HEADERS
        or "plays" in roles
        or {"tag", "weight"} <= roles.keys()
        or bool(re.search("artist|band", normalize_key(path)))
    )


def is_header_row(cells: Sequence[str]) -> bool:
    """Return whether the first row of a table whose columns are given by number has column names."""
    return len(detect_roles(cells)) > 1 or "artist" in map(str.casefold, cells)


def infer_format(
    header: Sequence[str], numeric_keys: Sequence[str], rows: Sequence[Sequence[str]] = ()
) -> tuple[Format, list[str]]:
    """Return the format implied by `header` and sample `rows`, and the unused columns that may hold counts or tags."""
    roles = detect_roles(header)
    stems = {role: _get_stem(cell) for role, cell in roles.items()}
    header_stems = list(map(_get_stem, header))
    for role in roles.keys() - {"track"}:
        if header_stems.count(stems[role]) > 1:
            raise InputError(f"the header has two columns named {roles[role]!r}. Remove one")
    is_track_table = "track" in roles or any("artist" in normalize_key(cell) for cell in header)
    if "artist" not in roles or (stems["artist"] in _AMBIGUOUS_ARTIST_HEADERS and is_track_table):
        raise make_unknown_columns_error(header)
    # Next to a play count, `Time` is usually the track's duration.
    if stems.get("date") == "time" and "plays" in roles:
        del roles["date"]
    if {"tag", "weight"} <= roles.keys() and ("track" not in roles or "tag" in stems["tag"]):
        return build_generic_format({role: roles[role] for role in ("artist", "tag", "weight")}), []
    if stems.get("tag") in ("tag", "tagname", "feature") and "track" not in roles:
        raise InputError(
            "the header has a tag column but no weight column. "
            "Add a column 'weight', or specify it with --columns artist=NAME,tag=NAME,weight=NAME"
        )
    if "weight" in roles and "plays" not in roles and (stems["weight"] == "count" or len(header) == 2):
        roles["plays"] = roles["weight"]
    columns = {key: [row[index] for row in rows if index < len(row)] for index, key in enumerate(header)}
    if not roles.keys() & {"date", "plays"} and stems["artist"] not in _AMBIGUOUS_ARTIST_HEADERS:
        date_keys = (key for key in header if key not in roles.values() and _has_play_dates(key, columns[key]))
        if date_key := next(date_keys, None):
            roles["date"] = date_key
    weight_key = roles.pop("weight", None)
    tag_key = roles.pop("tag", None)
    unused_keys = [
        key for key in numeric_keys if key not in roles.values() and not _NON_COUNT_HEADER.fullmatch(normalize_key(key))
    ]
    if len(roles) == 1 and weight_key:
        raise InputError(
            f"the header has a weight column but no tag column. Add a column 'tag', or use {_USAGE_EXAMPLE}"
        )
    if len(roles) == 1 and unused_keys:
        assignment = f"artist={roles['artist']}"
        raise InputError(
            f"the column {unused_keys[0]!r} is numeric. If it holds play counts, use "
            f"--columns '{assignment},plays={unused_keys[0]}'; if not, --columns '{assignment}'"
        )
    title_names = f"{_TITLE_HEADERS} name" if "track" in roles else ""
    if stems.get("track") == "track":
        cells = columns[roles["track"]]
        if roles["track"] in numeric_keys or 2 * len(list(filter(_TRACK_NUMBER.fullmatch, cells))) > len(cells):
            title_names = f"{title_names.removeprefix('track ')} track"
    for role, names in (("title", title_names), ("genre", "genre genres")):
        if cell := _find_header_cell(header, names):
            roles[role] = cell
    if tag_key and tag_key != roles.get("genre"):
        unused_keys.append(tag_key)
    format = build_generic_format(roles)
    if format.kind is FormatKind.GENERIC_HISTORY and stems["artist"] in _AMBIGUOUS_ARTIST_HEADERS:
        format = replace(format, kind=FormatKind.GUESSED_HISTORY)
    return format, unused_keys


def build_explicit_format(keys: Sequence[str], columns: Mapping[str, str]) -> Format:
    """Return the format that --columns describes. Raise InputError if a column is not among `keys`."""
    for name in columns.values():
        if find_column_index(keys, name) is None:
            raise InputError(f"it has no column {name!r}. Valid names for --columns: {_format_keys(keys)}")
    return build_generic_format(columns)


def find_column_index(keys: Sequence[str], name: str) -> int | None:
    """Return the index of `name` in `keys`: by exact name, then normalized name, then number from 1."""
    for normalize in (str.strip, normalize_key):
        normalized_name = normalize(name)
        normalized_keys = list(map(normalize, keys))
        if normalized_name and normalized_name in normalized_keys:
            return normalized_keys.index(normalized_name)
    if re.fullmatch("[0-9]{1,4}", name) and 0 < int(name) <= len(keys):
        return int(name) - 1
    return None


def make_unknown_columns_error(keys: Sequence[str]) -> InputError:
    """Return the error for a table whose artist column cannot be identified."""
    return InputError(
        f"no header identifies the artist column among {_format_keys(keys)}. Specify it with "
        f"{_USAGE_EXAMPLE}, by name or by number from 1; date, title, genre, tag and weight are also accepted"
    )


def _has_play_dates(key: str, cells: list[str]) -> bool:
    """An id can look like a date, so `cells` need a time of day, or `key` must suggest a date."""
    is_candidate = _DATE_HEADER.search(_get_stem(key)) or any(":" in cell for cell in cells)
    return bool(is_candidate) and not _NON_PLAY_DATE_HEADER.search(_get_stem(key)) and is_date_column(cells)


def _find_header_cell(header: Sequence[str], names: str) -> str | None:
    """The space-separated `names` are in order of preference."""
    cells_by_stem = {_get_stem(cell): cell for cell in reversed(header)}
    return next((cells_by_stem[name] for name in names.split() if name in cells_by_stem), None)


@lru_cache(1024)
def _get_stem(cell: str) -> str:
    """Return the normalized header cell without a unit or user name, as in `Weight (%)` and `Date#me`."""
    return normalize_key(re.sub(r"(?<=[^.])[(\[#].*", "", cell))


def _format_keys(keys: Sequence[str]) -> str:
    return format_truncated_list([f"{key!r:.40}" for key in keys], 12)
