"""Tag keys, and the classification of tags by the word lists in this directory."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from ..config import ClusterOptions
from ..models import Artist, Tags, sort_keys_by_weight
from ..names import get_name_key

_AND_PATTERN = re.compile(r"&|(?<=[ '-])n(?=[ '-])")
# A separator between digits is significant: "2-4" differs from "24".
_SEPARATOR_PATTERN = re.compile(r"(?<![0-9])[ '_-]+|[ '_-]+(?![0-9])")
# Maximum word count of an unknown tag in a cluster name. Longer tags are often insults.
MAX_PRESENTABLE_WORDS = 3


@lru_cache(maxsize=2**16)
def get_tag_key(tag: str) -> str:
    """Return the key that all spellings and aliases of `tag` share.

    Letters, accents and symbols of every script are preserved.
    """
    key = _normalize_spelling(tag)
    return load_aliases().get(key, key)


def is_junk(key: str) -> bool:
    """Return whether the tag key is empty, abusive or listed in ignored.txt."""
    return not key or is_abusive(key) or _compile_list_pattern("ignored.txt").fullmatch(key) is not None


def is_abusive(key: str) -> bool:
    """Return whether the tag key is listed in abusive.txt."""
    return _compile_list_pattern("abusive.txt").fullmatch(key) is not None


def is_descriptor(tag: str) -> bool:
    """Return whether `tag` is listed in descriptors.txt: a country, decade, instrument or mood, say."""
    return get_tag_key(tag) in _load_descriptors()


def is_presentable(tag: str) -> bool:
    """Return whether an arbitrary user-submitted tag is short and inoffensive enough for a cluster name."""
    words = re.findall(r"\w+", tag.casefold())
    if not tag.strip() or len(words) > MAX_PRESENTABLE_WORDS or is_abusive(get_tag_key(tag)):
        return False
    return not any(map(_compile_list_pattern("unpresentable.txt").fullmatch, words))


def read_list_file(file_name: str) -> list[str]:
    """Return the lines of a text file in this directory, without blank lines and comments."""
    lines = Path(__file__).with_name(file_name).read_text("utf-8").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _normalize_spelling(tag: str) -> str:
    """Fold the case, replace "&" and "n" with "and", and remove separators."""
    if tag.isascii():
        # Fast path: most tags consist of ASCII letters and spaces.
        lowercase = tag.lower()
        letters = lowercase.replace(" ", "")
        if letters.isalpha() and " n " not in lowercase:
            return letters
    return _SEPARATOR_PATTERN.sub("", _AND_PATTERN.sub("and", get_name_key(tag)))


@cache
def load_aliases() -> dict[str, str]:
    """Map each normalized spelling in aliases.txt to the first one on its line."""
    groups = [list(map(_normalize_spelling, line.split("="))) for line in read_list_file("aliases.txt")]
    return {spelling: group[0] for group in groups for spelling in group}


def _read_tag_keys(file_name: str) -> list[str]:
    return [get_tag_key(tag.strip()) for line in read_list_file(file_name) for tag in line.split(",")]


@cache
def _load_descriptors() -> frozenset[str]:
    return frozenset(_read_tag_keys("descriptors.txt"))


@cache
def _compile_list_pattern(file_name: str) -> re.Pattern[str]:
    """Compile a list's keys into one alternation, with * and ? as glob wildcards."""
    pattern = "|".join(map(re.escape, _read_tag_keys(file_name)))
    return re.compile(pattern.replace(r"\*", ".*").replace(r"\?", "."))


class TagVocabulary:
    """The tags of a set of artists, grouped by tag key.

    Attributes:
        get_key: The key function. With raw_tags it only folds case.
        keys_by_tag: The key of every tag, in descending order of artist count.
        spellings_by_key: The most common spelling of each key.
        canonical_spellings: The spelling that replaces each tag. Dropped tags are absent.
    """

    def __init__(self, artists: Iterable[Artist], options: ClusterOptions) -> None:
        self._is_raw = options.raw_tags
        self.get_key = str.casefold if self._is_raw else get_tag_key
        self._ignored_keys = set(map(self.get_key, options.ignore_tags))
        artist_counts = count_artists_per_tag(artist.tags for artist in artists)
        self.keys_by_tag = {tag: self.get_key(tag) for tag in sort_keys_by_weight(artist_counts)}
        # Reversed, so that the most common spelling is assigned last.
        self.spellings_by_key = {key: tag for tag, key in reversed(self.keys_by_tag.items())}
        self.canonical_spellings = self.get_canonical_spellings(self.keys_by_tag)

    def get_canonical_spellings(self, tags: Iterable[str]) -> dict[str, str]:
        """Map each of `tags` to its canonical spelling, omitting ignored and junk tags."""
        keys = {tag: key for tag in tags if (key := self.get_key(tag)) not in self._ignored_keys}
        if self._is_raw:
            return {tag: tag for tag in keys}
        return {tag: self.spellings_by_key.get(key, tag) for tag, key in keys.items() if not is_junk(key)}

    def find_own_name_tags(self, artist: Artist) -> list[str]:
        """Return the canonical tags that equal the artist's name, with or without a leading "the"."""
        if self._is_raw:
            return []
        name = artist.name.casefold()
        spellings = [self.spellings_by_key.get(get_tag_key(name))]
        if name.startswith("the "):
            spellings.append(self.spellings_by_key.get(get_tag_key(name.removeprefix("the "))))
        return list(filter(None, spellings))


def count_artists_per_tag(rows: Iterable[Tags]) -> Counter[str]:
    """Return the number of `rows` that have each tag."""
    return Counter(chain.from_iterable(rows))
