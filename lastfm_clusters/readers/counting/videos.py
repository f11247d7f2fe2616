"""Turn the entries of a YouTube history, such as "Watched Queen - Mustapha (Official Video)", into songs."""

import re
from collections.abc import Callable, Collection
from os.path import commonprefix

from ...names import get_credit_key, get_loose_key, list_credited_keys, strip_credit_suffix
from ..formats import TOPIC_SUFFIX
from .rows import Entry

_MIN_TITLES_FOR_VERB = 5
# Chinese and Japanese have no spaces, so each of their characters is a word.
_PARTIAL_WORD = re.compile(r"(?<![^\s\u3000-\u9fff])[^\s\u3000-\u9fff]+$")
_VIDEO_WORD = (
    r"(off?ici[ae]l|officiel(le)?|offizielles|ufficiale|music(al)?|(musik)?v[ií]d[eé]o(clipe?)?|clipe?|[aá]udio"
    r"|lyrics?|visuali[sz]er|m/?v|hd|hq|4k|remastered(?= (hd|4k|video)))"
)
_VIDEO_LABEL = rf"{_VIDEO_WORD}( {_VIDEO_WORD}){{0,4}}"
_VIDEO_SUFFIX = re.compile(rf" ?[(\[]{_VIDEO_LABEL}[)\]]|( [-–—|] {_VIDEO_LABEL}| official {_VIDEO_LABEL})$", re.I)


def convert_videos(entries: Collection[Entry], get_artist_key: Callable[[str], str]) -> None:
    """Set the song's title and artist in one file's `entries`, whose last track cell is the channel."""
    prefix, suffix = _find_verb({entry.track_cells[0] for entry in entries})
    for entry in entries:
        title, *details, channel = entry.track_cells
        title = _VIDEO_SUFFIX.sub("", title.removeprefix(prefix).removesuffix(suffix)).strip()
        # A Topic channel's titles name no artist, as in "Black Sabbath - 2009 Remaster".
        if entry.names and not TOPIC_SUFFIX.search(channel):
            if get_artist_key(name := strip_credit_suffix(channel)) == get_artist_key(channel):
                entry.names = (name,)
            credit, *song = re.split(r"\s[-–—]\s", title, maxsplit=1)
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
