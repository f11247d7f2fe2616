"""Normalization of artist names, which decides when two spellings are one name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from itertools import combinations_with_replacement

MBID_PATTERN = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The folding rule of search keys, which report.html also applies, so the pattern must be valid in JavaScript.
# In lowercase NFKD text, a match of SEARCH_PATTERN becomes its value in SEARCH_REPLACEMENTS, or else is removed.
SEARCH_REPLACEMENTS = dict(zip("øđðłıħς$!ʼ", "oddlihσsi'", strict=True))
SEARCH_REPLACEMENTS |= {"æ": "ae", "œ": "oe", "þ": "th", "ß": "ss", "&": " and ", "+": " and "}
# The ranges are the Latin, Greek and Cyrillic accents and the variation selectors. "!" is a letter only as in "P!nk".
SEARCH_PATTERN = re.compile(
    f"[\u0300-\u036f\ufe00-\ufe0f{''.join(SEARCH_REPLACEMENTS).replace('!', '')}]|(?<=[a-z])!(?=[a-z])"
)
_ASCII_PUNCTUATION = str.maketrans("‘’ʼ´`“”‐‑–—", "'''''\"\"----")
_CREDIT_SUFFIX = re.compile(
    r"(?i:(\s+|\s*[(\[])(feat\.|ft\.|"
    # Without a full stop, the word may end a name, as in "Little Feat", so a guest's name must follow it.
    r"(feat|ft|featuring)\s(?![-&(\[]|(and|x|feat|ft|featuring)[.\s]|official$)).+"
    r"|\s+- Topic$|\s+Official$)|\s*VEVO$| \(\d{1,3}\)$"
)
_CREDIT_SEPARATOR = re.compile(r"\s+(?:&|and|x|×)\s+|\s*[,;/]\s*(?:(?:&|and)\s+)?", re.IGNORECASE)
# A longer credit is not split, because the work grows with the square of its parts.
MAX_CREDIT_PARTS = 20
_ASCII_NON_ALPHANUMERIC = re.compile("[^0-9a-z]+")
_ARTICLE = re.compile(r"^the\s+|[,\s]\s*the$", re.IGNORECASE)
# Name keys that services and taggers use in place of an artist.
_PLACEHOLDER = re.compile(
    r"various( artists?)?|v\.a\.?|v/a|unknown( artist)?|no artist|release - topic|n/a|<unknown>"
    r"|\[(unknown|unknown artist|anonymous|data|dialogue|no artist|traditional)\]"
    r"|varios artistas|vários artistas|vários intérpretes|verschiedene interpreten|artistes divers|multi-interprètes"
    r"|artisti vari|diverse artiesten|blandade artister|różni wykonawcy|разные исполнители|ヴァリアス・アーティスト"
    r"|unbekannter (künstler|interpret)|artiste inconnu|artista (desconocido|desconhecido|sconosciuto)"
    r"|неизвестный исполнитель"
)


def normalize_typography(name: str) -> str:
    """Return `name` in NFKC, with ASCII quotes and hyphens, and single spaces."""
    if not name.isascii() or "`" in name:
        name = unicodedata.normalize("NFKC", name.translate(_ASCII_PUNCTUATION))
    return " ".join(name.split())


def get_name_key(name: str) -> str:
    """Return a key that is equal for spellings that differ only in letter case, typography or Unicode form."""
    return normalize_typography(name).casefold()


def get_search_key(name: str) -> str:
    """Return the name key without accents, spaces or punctuation. Different artists can share it."""
    decomposed = unicodedata.normalize("NFKD", get_name_key(name))
    folded = SEARCH_PATTERN.sub(lambda match: SEARCH_REPLACEMENTS.get(match[0], ""), decomposed)
    if folded.isascii():
        return _ASCII_NON_ALPHANUMERIC.sub("", folded.lower())
    # The remaining marks make another letter, like a Devanagari vowel or kana voicing.
    return "".join(character for character in folded if unicodedata.category(character)[0] in "LNM")


def get_loose_key(name: str) -> str:
    """Return a key that is equal for names that differ only in accents, punctuation, spaces, "&" or "The"."""
    return get_search_key(strip_article(name)) or get_name_key(name)


def strip_article(name: str) -> str:
    """Return `name` without a leading or trailing "The"."""
    return _ARTICLE.sub("", name.strip(), count=1) or name


def strip_credit_suffix(name: str) -> str:
    """Return `name` without a "feat. ..." credit, a YouTube channel's suffix or Discogs' number."""
    return _CREDIT_SUFFIX.sub("", name).strip() or name


def has_credit_suffix(name: str) -> bool:
    """Return whether `name` has a suffix other than Discogs' number, which marks a different artist."""
    return strip_credit_suffix(name) != re.sub(r" \(\d+\)$", "", name).strip()


def get_credit_key(name: str) -> str:
    """Return a key that is equal for an artist's spellings, with or without a credit suffix."""
    return get_loose_key(strip_credit_suffix(name))


def find_credit_parts(name: str) -> list[slice]:
    """Return the position of each part of a joint credit such as "A, B & C", or [] if `name` is none."""
    separators = list(_CREDIT_SEPARATOR.finditer(name))
    if not 0 < len(separators) < MAX_CREDIT_PARTS:
        return []
    starts = [0, *(match.end() for match in separators)]
    return list(map(slice, starts, [*(match.start() for match in separators), len(name)]))


def list_part_keys(name: str) -> set[str]:
    """Return the loose keys of the artists that a joint credit may include: each run of its parts."""
    runs = combinations_with_replacement(find_credit_parts(name), 2)
    return {get_loose_key(name[first.start : last.stop]) for first, last in runs}


def list_credited_keys(name: str) -> set[str]:
    """Return the loose keys of all the artists that `name` may credit, itself and its guests included."""
    main = strip_credit_suffix(name)
    guests = re.sub(r"^\W*\w+\.?\s*", "", name.strip().removeprefix(main))
    return {*map(get_loose_key, (name, main, guests)), *list_part_keys(main), *list_part_keys(guests)}


def find_similar_names(names: Iterable[str], candidates: Iterable[str], min_similarity: float) -> list[list[str]]:
    """Return, for each of `names`, the few `candidates` with at least this normalized edit similarity, best first."""
    # Deferred, because every command imports this module and few runs get this far.
    from rapidfuzz import distance, process

    keys = {candidate: get_loose_key(candidate) for candidate in candidates}
    extract = partial(process.extract, scorer=distance.OSA.normalized_similarity, score_cutoff=min_similarity)
    return [[candidate for _, _, candidate in extract(get_loose_key(name), keys)] for name in names]


def is_placeholder(name: str) -> bool:
    """Return whether `name` stands for a compilation or an unknown artist, as "Various Artists" does."""
    key = get_name_key(name)
    return bool(_PLACEHOLDER.fullmatch(key) or _PLACEHOLDER.fullmatch(key.removesuffix(" - topic")))


def replace_surrogates(text: str) -> str:
    """Return `text` with "?" for each lone surrogate, which JSON allows but UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()
