"""A generated artist library, and a loopback stand-in for MusicBrainz's phrase search over it."""

import math
import random
import re
from collections import defaultdict
from itertools import product
from typing import NamedTuple

from tests.fake_server import FakeServer, make_mbid

# The shares of a library's names that the server does not know, has no tags for, and has inside many other names.
UNKNOWN_SHARE, UNTAGGED_SHARE, COMMON_WORD_SHARE = 0.05, 0.15, 0.02
# The number of other artists whose name contains a library's name: for a common word, and for any other name.
COMMON_WORD_HIT_RANGE, PARTIAL_HIT_COUNTS = (20, 300), (0, 0, 0, 1, 1, 4)
SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprstvz", "aeiou")]
TAGS = ("rock", "pop", "jazz", "folk", "techno", "hip hop", "soul", "metal")
SHED_RESPONSE = 503, {"error": "The search server is busy"}, {"X-RateLimit-Who": "search-shed"}


class Library(NamedTuple):
    """A listener's artist names, and the server's tag votes by artist name."""

    names: list[str]
    table: dict[str, dict[str, int]]


def generate_library(name_count, seed=0):
    """Return a Library of `name_count` names in random order. Its table also has artists that match in part."""
    rng = random.Random(seed)
    words = iter(rng.sample(["".join(parts).title() for parts in product(SYLLABLES, repeat=3)], 10 * name_count))

    def generate_tags():
        return {tag: int(rng.paretovariate(1.2)) for tag in rng.sample(TAGS, rng.randint(1, 4))}

    unknown_count, untagged_count, common_word_count = (
        round(share * name_count) for share in (UNKNOWN_SHARE, UNTAGGED_SHARE, COMMON_WORD_SHARE)
    )
    common_words = [next(words) for _ in range(common_word_count)]
    other_names = [f"{next(words)} {next(words)}" for _ in range(name_count - common_word_count)]
    # A common word can also be unknown or untagged, which is the most expensive case.
    known_names = rng.sample(common_words + other_names, name_count - unknown_count)
    table = {name: {} for name in known_names[:untagged_count]}
    table |= {name: generate_tags() for name in known_names[untagged_count:]}
    hit_counts = {name: rng.choice(PARTIAL_HIT_COUNTS) for name in known_names}
    hit_counts |= {word: rng.randint(*COMMON_WORD_HIT_RANGE) for word in common_words}
    for name, hit_count in hit_counts.items():
        table |= {f"{name} {next(words)}": generate_tags() if rng.random() < 0.3 else {} for _ in range(hit_count)}
    return Library(rng.sample(common_words + other_names, name_count), table)


class SearchServer(FakeServer):
    """A FakeServer whose search matches phrases within names, pages its hits, and sheds `shed_share` of requests."""

    def __init__(self, table, shed_share=0.0):
        super().__init__(table)
        self._shed_share = shed_share
        self._rng = random.Random(0)
        self._names_by_mbid = {make_mbid(name): name for name in table}
        self._names_by_word = defaultdict(list)
        for name in table:
            for word in name.split():
                self._names_by_word[word].append(name)

    def build_response(self, query):
        """Return the response to a MusicBrainz search or a ListenBrainz lookup by id."""
        if "artist_mbids" in query:
            return 200, [
                {"artist_mbid": mbid, "name": name, "tag": {"artist": self._list_tag_votes(name, "tag")}}
                for mbid in query["artist_mbids"].split(",")
                if (name := self._names_by_mbid.get(mbid))
            ]
        if self._rng.random() < self._shed_share:
            return SHED_RESPONSE
        names = self._search_names(set(re.findall('"([^"]*)"', query["query"])))
        page = names[int(query["offset"]) :][: int(query["limit"])]
        hits = [{"id": make_mbid(name), "name": name, "tags": self._list_tag_votes(name, "name")} for name in page]
        return 200, {"count": len(names), "artists": hits}

    def _search_names(self, phrases):
        """Rank the names that contain a phrase by the share of the name that it covers, boosted by tag votes."""
        scores = {
            name: len(phrase) / len(name) * (1 + math.log1p(sum(self.table[name].values())))
            for phrase in sorted(phrases, key=len)
            for name in self._names_by_word.get(phrase.split()[0], [])
            if f" {phrase} " in f" {name} "
        }
        return sorted(scores, key=lambda name: (-scores[name], name))

    def _list_tag_votes(self, name, key):
        return [{key: tag, "count": count} for tag, count in self.table[name].items()]
