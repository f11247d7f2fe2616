"""Tag keys, and the classification of tags by the word lists in this directory."""

import re
from functools import cache, lru_cache
from pathlib import Path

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
    return _load_aliases().get(key, key)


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
def _load_aliases() -> dict[str, str]:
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
