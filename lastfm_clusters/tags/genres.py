"""The genre tree: the mapping from tags to genres, and from genres to their ancestors."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from ..exceptions import InputError
from ..models import Tags
from .normalize import get_tag_key, is_descriptor, load_aliases, read_list_file

# Multiplier of a genre's weight for each level that it propagates up the tree.
PARENT_WEIGHT_FACTOR = 0.9
# Multiplier of the weight that a vague genre receives.
VAGUE_WEIGHT_FACTOR = 0.8
# A genre matches an artist if its weight is at least this fraction of the artist's maximum genre weight.
MIN_MATCH_STRENGTH = 0.3
# Words that end the suffix search, so that "not metal" is no subgenre of metal.
NEGATION_WORDS = ("not", "no", "non", "anti", "hate")
# Words that make a tag a phrase if they directly precede its genre, as in "best songs in the world".
PHRASE_WORDS = ("the", "my", "your", "to", "of", "wanna", "let's", "lets")
# Words that join the genres of a catch-all tag, such as "classic pop and rock".
CONJUNCTIONS = ("and", "&", "n", "'n'")
# Minimum support for a meaning of an ambiguous tag, as a fraction of the tag's weight.
MIN_MEANING_SUPPORT = 0.15
# Spaces of indentation per tree level in genres.txt.
INDENT_WIDTH = 2

_WORD_SEPARATOR_PATTERN = re.compile(r"[\s_-]+")


class GenreTree:
    """The genre hierarchy. It is a directed acyclic graph, because a genre can have several parents.

    Attributes:
        parents: The direct parents of every genre.
        vague: Genres that say little about an artist, such as "indie". genres.txt marks them with ~.
        overused: Genres that listeners often apply to artists outside them. genres.txt marks them with ?.
        compounds: Genres that an artist gets by having both of two component genres, with those two.
        meanings: For the key of each ambiguous tag, the genre that it denotes in each context genre.
    """

    def __init__(self, lines: Iterable[str], additions: Mapping[str, str]) -> None:
        """Parse `lines` in the format of genres.txt, then add `additions`, which maps genres to parents."""
        self.parents: dict[str, list[str]] = {}
        self.vague: set[str] = set()
        self.overused: set[str] = set()
        self.compounds: dict[str, list[str]] = {}
        self.meanings: dict[str, dict[str, str]] = {}
        self._genres_by_key: dict[str, str] = {}
        self._ancestor_weight_cache: dict[str, dict[str, float]] = {}
        self._supported_meaning_cache: dict[tuple[str, str], str | None] = {}
        ancestor_stack: list[str] = []
        for line in lines:
            depth = (len(line) - len(line.lstrip())) // INDENT_WIDTH
            del ancestor_stack[depth:]
            ancestor_stack.append(self._parse_line(line.strip(), parents=ancestor_stack[-1:]))
        self._add_genres(additions)

    def get_genre(self, tag: str) -> str | None:
        """Return the genre of which `tag` is a spelling or synonym, or None."""
        return self._genres_by_key.get(get_tag_key(tag))

    def list_spellings(self) -> list[tuple[str, str]]:
        """Return each normalized name, synonym and alias of a genre, with that genre."""
        return [(key, genre) for key in {**self._genres_by_key, **load_aliases()} if (genre := self.get_genre(key))]

    def infer_genre(self, tag: str) -> str | None:
        """Return the genre named by the longest word suffix of `tag`, or None.

        For example, "finnish folk metal" gives "folk metal".
        """
        suffix = self._find_genre_suffix(tag)
        return self.get_genre(suffix) if suffix else None

    def find_genre_terms(self, tag: str) -> list[str]:
        """Return the parts of `tag` that are genres or ambiguous tags: at most one, unless "/" joins them."""
        if "/" in tag and not self.get_genre(tag):
            return list(filter(None, map(self._find_genre_suffix, self._split_joined_tag(tag))))
        suffix = self._find_genre_suffix(tag)
        return [suffix] if suffix else []

    def is_ambiguous(self, term: str) -> bool:
        """Return whether the genre that `term` denotes depends on the artist's other genres."""
        return get_tag_key(term) in self.meanings

    def resolve_term(self, term: str, weight: float, other_genres: Tags) -> str | None:
        """Return the genre that `term`, of weight `weight`, denotes for an artist with `other_genres`.

        Each of `other_genres` adds its weight to the meaning of its most specific context. Without
        MIN_MEANING_SUPPORT for any meaning, the result is `get_genre(term)`.
        """
        key = get_tag_key(term)
        support: dict[str, float] = {}
        if key in self.meanings:
            for genre, genre_weight in other_genres.items():
                if meaning := self._get_supported_meaning(key, genre):
                    support[meaning] = support.get(meaning, 0) + genre_weight
        default = self.get_genre(term)
        if not support or (max_support := max(support.values())) < MIN_MEANING_SUPPORT * weight:
            return default
        tied_meanings = [meaning for meaning in support if support[meaning] == max_support]
        return default if default in tied_meanings else min(tied_meanings)

    def _get_supported_meaning(self, key: str, genre: str) -> str | None:
        """A genre supports itself, or else the meaning of its deepest context, which is the last in case of a tie."""
        if (key, genre) not in self._supported_meaning_cache:
            meanings = self.meanings[key]
            contexts = [context for context in reversed(meanings) if context in self.get_ancestor_weights(genre)]
            deepest = max(contexts, key=lambda context: len(self.get_ancestor_weights(context)), default="")
            self._supported_meaning_cache[key, genre] = genre if genre in meanings.values() else meanings.get(deepest)
        return self._supported_meaning_cache[key, genre]

    def get_ancestor_weights(self, genre: str) -> dict[str, float]:
        """Map `genre` and each of its ancestors to the fraction of the genre's weight that it receives."""
        if genre not in self._ancestor_weight_cache:
            factors = {genre: VAGUE_WEIGHT_FACTOR if genre in self.vague else 1}
            for parent in self.parents[genre]:
                for ancestor, factor in self.get_ancestor_weights(parent).items():
                    factors[ancestor] = max(PARENT_WEIGHT_FACTOR * factor, factors.get(ancestor, 0))
            self._ancestor_weight_cache[genre] = factors
        return self._ancestor_weight_cache[genre]

    def is_subgenre(self, genre: str, other: str) -> bool:
        """Return whether `genre` is `other`, descends from it, or has a name that ends in it."""
        return other in self.get_ancestor_weights(genre) or genre.endswith(f" {other}")

    def get_matching_genres(self, own_genres: Tags) -> dict[str, float]:
        """Map each genre that matches an artist, ancestors included, to its strength.

        Strength is the genre's weight divided by the maximum in `own_genres`. An ancestor takes the
        strength of its strongest descendant, without decay.
        """
        max_weight = max(own_genres.values(), default=0)
        strengths: dict[str, float] = {}
        for genre, weight in own_genres.items():
            strength = weight / max_weight
            if strength >= MIN_MATCH_STRENGTH:
                for ancestor in self.get_ancestor_weights(genre):
                    if ancestor not in strengths or strength > strengths[ancestor]:
                        strengths[ancestor] = strength
        return strengths

    def is_known_tag(self, tag: str) -> bool:
        """Return whether `tag` is a genre or a descriptor."""
        return bool(self.get_genre(tag)) or is_descriptor(tag)

    def _find_genre_suffix(self, tag: str) -> str | None:
        """Return the longest word suffix of `tag` that is a genre or an ambiguous tag, or None."""
        if self.get_genre(tag) or self.is_ambiguous(tag):
            return tag
        words = _WORD_SEPARATOR_PATTERN.split(tag.casefold().strip())
        if len(words) == 1 or is_descriptor(tag):
            return None
        for start in range(1, len(words)):
            previous_word = words[start - 1]
            if previous_word in NEGATION_WORDS:
                break
            if previous_word in CONJUNCTIONS and self._ends_in_genre(words[: start - 1]):
                break
            if self.get_genre(suffix := " ".join(words[start:])):
                return None if previous_word in PHRASE_WORDS else suffix
        return None

    def _ends_in_genre(self, words: list[str]) -> bool:
        return any(self.get_genre(" ".join(words[start:])) for start in range(len(words)))

    def _split_joined_tag(self, tag: str) -> list[str]:
        """Split `tag` at slashes. A part can share the last word: "black/death metal" has "black metal"."""
        parts = [part.strip() for part in tag.split("/")]
        last_word = parts[-1].rpartition(" ")[2]
        return [
            completed if not self.get_genre(part) and self.get_genre(completed := f"{part} {last_word}") else part
            for part in parts
        ]

    def _parse_line(self, line: str, parents: list[str]) -> str:
        """Register the genre on one line of genres.txt, and return its name."""
        genre, *annotations = re.split(r" (?=[=+~?<*])", line)
        self.parents[genre] = parents
        self._genres_by_key[get_tag_key(genre)] = genre
        for annotation in annotations:
            match annotation[0], annotation[2:]:
                case "=", synonym:
                    self._genres_by_key[get_tag_key(synonym)] = genre
                case "+", parent:
                    parents.append(parent)
                case "<", components:
                    self.compounds[genre] = components.split(", ")
                case "*", meaning:
                    tag, contexts = meaning.split(": ")
                    self.meanings.setdefault(get_tag_key(tag), {}).update(dict.fromkeys(contexts.split(", "), genre))
                case "?", _:
                    self.overused.add(genre)
                case "~", _:
                    self.vague.add(genre)
        return genre

    def _add_genres(self, additions: Mapping[str, str]) -> None:
        # Register all names first, so that an addition can be the parent of an earlier one.
        for name in additions:
            # The user's definition of a tag replaces its context-dependent meanings.
            self.meanings.pop(get_tag_key(name), None)
            genre = self._genres_by_key.setdefault(get_tag_key(name), name)
            self.parents.setdefault(genre, [])
        for name, parent_name in additions.items():
            genre = self._genres_by_key[get_tag_key(name)]
            parent = self.infer_genre(parent_name)
            if not parent:
                raise InputError(f"the parent of {name!r} is {parent_name!r}, which is not a known genre")
            if genre in self.get_ancestor_weights(parent):
                raise InputError(
                    f"{parent_name!r} cannot be the parent of {name!r}, because it is a subgenre of {name!r}"
                )
            self.parents[genre].append(parent)
            self._ancestor_weight_cache.clear()


def load_genre_tree(additions: Mapping[str, str]) -> GenreTree:
    """Return the bundled genre tree extended with `additions`, which maps genres to parents."""
    return GenreTree(read_list_file("genres.txt"), additions) if additions else _load_bundled_tree()


@cache
def _load_bundled_tree() -> GenreTree:
    return GenreTree(read_list_file("genres.txt"), {})


class GenreResolver:
    """Maps rows of tags to genres. Each of `tags` is parsed once, and any other tag has no genre."""

    def __init__(self, tags: Iterable[str], tree: GenreTree) -> None:
        self._tree = tree
        # Fast path: most genre tags denote one genre in every context.
        self._genres_by_tag: dict[str, str] = {}
        self._terms_by_tag: dict[str, list[str]] = {}
        for tag in tags:
            terms = tree.find_genre_terms(tag)
            if len(terms) == 1 and not tree.is_ambiguous(terms[0]) and (genre := tree.get_genre(terms[0])):
                self._genres_by_tag[tag] = genre
            elif terms:
                self._terms_by_tag[tag] = terms

    def has_genre(self, tag: str) -> bool:
        """Return whether `tag` denotes a genre without the support of other tags."""
        return tag in self._genres_by_tag or any(map(self._tree.get_genre, self._terms_by_tag.get(tag, ())))

    def resolve_genres(self, tags: Tags) -> dict[str, float]:
        """Return the genres that `tags` denote, compounds included, each with its maximum weight."""
        genres: dict[str, float] = {}
        deferred_terms: list[tuple[str, float]] = []
        genres_by_tag, terms_by_tag = self._genres_by_tag, self._terms_by_tag
        for tag, weight in tags.items():
            if tag in genres_by_tag:
                genre = genres_by_tag[tag]
                if genre not in genres or weight > genres[genre]:
                    genres[genre] = weight
            elif tag in terms_by_tag:
                deferred_terms += [(term, weight) for term in terms_by_tag[tag]]
        if deferred_terms:
            # Unambiguous terms first, because they are the context of the ambiguous ones.
            self._add_terms(genres, [item for item in deferred_terms if not self._tree.is_ambiguous(item[0])])
            self._add_terms(genres, [item for item in deferred_terms if self._tree.is_ambiguous(item[0])])
        for compound, (first, second) in self._tree.compounds.items():
            if first in genres and second in genres:
                genres[compound] = max(min(genres[first], genres[second]), genres.get(compound, 0))
        return genres

    def _add_terms(self, genres: dict[str, float], terms: list[tuple[str, float]]) -> None:
        """Add the genres of the weighted `terms` in place. All are resolved first, so order has no effect."""
        for genre, weight in [(self._tree.resolve_term(term, weight, genres), weight) for term, weight in terms]:
            if genre and weight > genres.get(genre, 0):
                genres[genre] = weight
