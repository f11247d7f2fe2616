"""Read single-column text: typed lists of artists or tracks, and M3U playlists."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from operator import itemgetter

from ...exceptions import InputError
from ..formats import SPACED_DASH, Format, FormatKind, build_generic_format, normalize_key
from ..input_file import InputFile
from .table import Table

NAME_LIST_FORMAT = build_generic_format({"artist": "artist"})
_COUNT_LIST_FORMAT = build_generic_format({"artist": "artist", "plays": "plays"})
_TITLES_FORMAT = build_generic_format({"artist": "artist", "title": "title"})
_TRACK_LIST_FORMAT = replace(_TITLES_FORMAT, name="List of 'Artist - Title'")
_M3U_FORMAT = replace(
    _TITLES_FORMAT, name="M3U playlist", kind=FormatKind.LIBRARY, seconds_key="seconds", path_key="path"
)

# The last two groups of each pattern are the artist, and the play count or the title, which may be empty.
_LINE_PATTERNS = {
    NAME_LIST_FORMAT: re.compile("(.+)()", re.DOTALL),
    _TRACK_LIST_FORMAT: re.compile(rf"(.+?){SPACED_DASH}(?!Topic$)(.+)"),
    _COUNT_LIST_FORMAT: re.compile(
        rf"(.+?)(?:{SPACED_DASH}|: | \()(?!(?:19|20)\d\d\)?$)(\d[\d,.]*)(?: plays?| scrobbles?)?\)?"
    ),
    _M3U_FORMAT: re.compile(rf"#EXTINF:([^,]*),\s*(.+?){SPACED_DASH}(.+)"),
}
_BULLET_MARKER = re.compile(r"([-*+]\s+|[•◦▪‣·–]\s*)(\[[ xX]\]\s+)?")
_NUMBER_MARKER = re.compile(r"#?\d{1,5}[.):]\s+")
_MARKER = re.compile(f"^(?:{_BULLET_MARKER.pattern}|{_NUMBER_MARKER.pattern})")
_HEADING = re.compile(r"#+\s.*|#+|#[A-Z]+/.*|```\w*|[-=*_]{3,}")
_TITLE = re.compile(r":$|\b(artists|bands|export(ed)?)\b", re.IGNORECASE)
_URL_OR_PATH = re.compile(
    r"\w+://|www\.\S+/|spotify:\w+:|[A-Za-z]:\\|(~|\.\.?)?/\w.*/|.*\.(mp3|flac|m4a|ogg|opus|wav|wma|aac|aiff?)$",
    re.IGNORECASE,
)
_NUMBER_OR_DATE = re.compile(r"[-+\d.,:/ ]+")
_PROSE = re.compile(r"(\S+\s+){14}")
_PADDED_COLUMNS = re.compile(r"[^\s–—-]\s{3,}[^\s(–—-]")
_ARTIST_HEADERS = ("artist", "artists", "artistname", "artistnames", "bands")
_NON_ARTIST_HEADERS = ("track", "trackname", "title", "song", "songtitle", "album", "videoid")
_MAX_MATCH_LENGTH = 2000


class LineTable(Table):
    """A list with one item per line, or with all its names on one line. Rows are (artist, plays or title)."""

    def __init__(self, file: InputFile) -> None:
        lines = {number: line for number, line in enumerate(map(_unquote_line, file.first_lines), 1) if line}
        self._header_line = _find_header_line(lines)
        items = [line for number, line in lines.items() if number > self._header_line and not _HEADING.fullmatch(line)]
        self._has_markers = any(_is_majority_match(marker.match, items) for marker in (_BULLET_MARKER, _NUMBER_MARKER))
        self._is_single_line = len(items) == 1 and len(re.findall("[,;](?!000)", items[0])) > 1
        super().__init__(file, self._detect_format(items), ("artist", "plays", "title"))

    def make_getter(self, key: str) -> Callable[[tuple[str, str]], str]:
        """Return a function that extracts `artist`, `plays`, `title` or an M3U's `path` or `seconds` from a row."""
        return itemgetter({"path": 0, "seconds": 1, "artist": -2}.get(key, -1))

    def iter_numbered_rows(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Yield each item with its line number, and count the skipped lines."""
        pattern = _LINE_PATTERNS[self.format]
        with self.file.open_text() as lines:
            if self.format is _M3U_FORMAT:
                yield from self._iter_m3u_rows(lines)
                return
            for number, line in enumerate(map(_unquote_line, lines), 1):
                if not line or number == self._header_line:
                    continue
                if number < self._header_line or _HEADING.fullmatch(line) or self._is_title(number, line):
                    self.skip_counts["heading"] += 1
                elif _URL_OR_PATH.match(line):
                    self.skip_counts["link or path"] += 1
                elif self._is_single_line:
                    for name in re.split(";" if ";" in line else ",(?!000)", line):
                        yield number, (name, "")
                else:
                    item = _MARKER.sub("", line) if self._has_markers or _BULLET_MARKER.match(line) else line
                    if match := pattern.fullmatch(item):
                        yield number, match.groups()
                    else:
                        self.skip_counts["line in another form"] += 1

    def _iter_m3u_rows(self, lines: Iterator[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
        """An entry is an #EXTINF line, and its path is the next line that is no comment."""
        entries = (item for item in enumerate(map(str.strip, lines), 1) if re.match("#EXTINF|[^#]", item[1]))
        for (number, line), (_, next_line) in pairwise(chain(entries, [(0, "")])):
            if match := _LINE_PATTERNS[_M3U_FORMAT].fullmatch(line):
                yield number, ("" if next_line.startswith("#") else next_line, *match.groups())
            elif line.startswith("#"):
                self.skip_counts["line in another form"] += 1

    def _detect_format(self, items: list[str]) -> Format:
        """Return the format that most `items` match. Raise InputError if they do not name artists."""
        if any(line.startswith("#EXTINF") for line in items):
            if not any(map(_LINE_PATTERNS[_M3U_FORMAT].match, items)):
                raise InputError("the playlist has no 'Artist - Title' entry. Export it as CSV, with artists")
            return _M3U_FORMAT
        if _is_majority_match(_URL_OR_PATH.match, [line for line in items if line != "#EXTM3U"]):
            raise InputError("it lists links or files, not artists. Export the playlist as CSV, with artists")
        if _is_majority_match(_NUMBER_OR_DATE.fullmatch, items) and len(items) > 2:
            raise InputError("it lists numbers or dates, not artists. Add a column 'artist'")
        if self._has_markers:
            items = [_MARKER.sub("", item) for item in items]
        if _is_majority_match(_PADDED_COLUMNS.search, items) and not self._is_single_line:
            raise InputError("it is a table padded with spaces, as in Serato's text export. Export it as CSV")
        is_prose = _is_majority_match(_PROSE.match, items) and not self._is_single_line
        if is_prose or (items and normalize_key(items[0]) in _NON_ARTIST_HEADERS):
            raise InputError("its lines are not artists' names. Put one artist on each line")
        if self._is_single_line and ";" not in items[0] and re.search(r",[^,;]* (&|and) ", items[0]):
            raise InputError("its commas could be separators or part of a name. Put each artist on a line")
        for format in (_COUNT_LIST_FORMAT, _TRACK_LIST_FORMAT):
            if len(items) > 1 and _is_majority_match(_LINE_PATTERNS[format].fullmatch, items):
                return format
        return NAME_LIST_FORMAT

    def _is_title(self, line_number: int, line: str) -> bool:
        """Return whether `line` lacks the list's bullet or number, and comes first or ends with a colon."""
        if not self._has_markers or _MARKER.match(line):
            return False
        return line.endswith(":") or not "".join(self.file.first_lines[: line_number - 1]).strip()


def _find_header_line(lines: dict[int, str]) -> int:
    """Return the line number of the header among the first three `lines`, or 0. Only a title may precede it."""
    header_line, follows_title = 0, True
    for index, (number, line) in enumerate(list(lines.items())[:3]):
        is_header_word = normalize_key(line) in _ARTIST_HEADERS or (index == 0 and line.lower() == "name")
        starts_paragraph = number - 1 not in lines and number + 1 in lines
        if is_header_word and (follows_title or starts_paragraph):
            header_line = number
        follows_title = is_header_word or bool(_HEADING.fullmatch(line) or _TITLE.search(line))
    return header_line


def _is_majority_match(predicate: Callable[[str], object], lines: list[str]) -> bool:
    return 2 * sum(bool(predicate(line[:_MAX_MATCH_LENGTH])) for line in lines) > len(lines)


def _unquote_line(line: str) -> str:
    """Remove the separators and CSV quoting that a spreadsheet adds around a name."""
    line = line.strip().strip(",;").strip()
    return line[1:-1].replace('""', '"').strip() if re.fullmatch(r'"([^"]|"")*"', line) else line
