"""Read the tags of a music directory's audio files as one table, with a row for each file."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from tinytag import TinyTag, TinyTagException

from ...models import ProgressTracker
from ...text import sanitize_text
from ..formats import LIST_SEPARATOR, Format, FormatKind
from ..input_file import InputFile
from .table import Table

AUDIO_SUFFIXES = tuple(set(TinyTag.SUPPORTED_FILE_EXTENSIONS) - {".asf", ".m4v", ".mp4", ".ogv", ".wmv"})

_KEYS = ("artist", "mbid", "genre", "title", "album", "isrc", "seconds", "path")
_FORMAT = Format(
    name="Music directory",
    kind=FormatKind.AUDIO,
    artist_keys=("artist",),
    mbid_key="mbid",
    genre_key="genre",
    title_key="title",
    seconds_key="seconds",
)
# The names of the tag with each field's ids: in ID3 and MP4, in Vorbis comments, and in WMA.
_MBID_TAGS = {
    "artist": ("musicbrainz artist id", "musicbrainz_artistid", "musicbrainz/artist id"),
    "albumartist": ("musicbrainz album artist id", "musicbrainz_albumartistid", "musicbrainz/album artist id"),
}
# ID3v2.3 has no lists, so taggers join the values with one of these.
_VALUE_SEPARATOR = re.compile(r"\s*[/;]\s*")


class AudioTable(Table):
    """The audio files at the absolute `paths`. Their durations take further reads, so they are optional."""

    def __init__(self, paths: Sequence[str], track_progress: ProgressTracker, read_durations: bool) -> None:
        super().__init__(InputFile("", io.BytesIO), _FORMAT, _KEYS)
        self._paths = paths
        self._track_progress = track_progress
        self._read_durations = read_durations

    def make_getter(self, key: str) -> Callable[[tuple[str, ...]], str]:
        """Return a function that extracts the cell `key` from a row."""
        return itemgetter(_KEYS.index(key.lower()))

    def iter_numbered_rows(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Yield the row of each file that has an artist, and count the other files."""
        with self._track_progress("Reading audio files", len(self._paths)) as advance:
            for number, path in enumerate(self._paths, 1):
                try:
                    # Opening a named pipe would block.
                    if not os.path.isfile(path):
                        raise FileNotFoundError(path)
                    tag = TinyTag.get(path, duration=self._read_durations)
                    if row := _build_row(tag, path):
                        yield number, row
                    else:
                        # A damaged MP3 raises nothing, but has no duration.
                        has_audio = TinyTag.get(path, tags=False).duration
                        self.skip_counts["file with no artist" if has_audio else "damaged file"] += 1
                except (OSError, TinyTagException) as error:
                    self.skip_counts["unreadable file" if isinstance(error, OSError) else "damaged file"] += 1
                advance(1)


def _build_row(tag: TinyTag, path: str) -> tuple[str, ...] | None:
    """Return the cells of _KEYS, or None if `tag` has neither an artist nor an album artist."""
    field = "artist" if _list_values(tag, "artist") else "albumartist"
    if not (names := _list_values(tag, field)):
        return None
    id_values = [value for key in _MBID_TAGS[field] for value in _list_values(tag, key)]
    mbids = list(dict.fromkeys(mbid for value in id_values for mbid in _VALUE_SEPARATOR.split(value.lower())))
    # Picard writes the joint credit, "A feat. B", in addition to a value for each artist.
    names = [name for name in names if sum(other in name for other in names) < 3]
    # The number of ids distinguishes the list "A/B" from "AC/DC". Every other value is then its joint credit.
    for parts in map(_VALUE_SEPARATOR.split, names):
        if len(parts) == len(mbids) > 1 and all(part in name for part in parts for name in names):
            names = parts
            break
    title = (tag.title or "").strip() or sanitize_text(os.path.splitext(os.path.basename(path))[0])
    lists = map(LIST_SEPARATOR.join, (names, mbids, _list_values(tag, "genre")))
    return (*lists, title, tag.album or "", tag.other.get("isrc", [""])[0], f"{tag.duration or 0:.3f}", path)


def _list_values(tag: TinyTag, field: str) -> list[str]:
    # tinytag does not split a custom ID3 frame at the NUL between its values.
    values = "\0".join((getattr(tag, field, None) or "", *tag.other.get(field, ()))).split("\0")
    return list(dict.fromkeys(filter(None, map(str.strip, values))))
