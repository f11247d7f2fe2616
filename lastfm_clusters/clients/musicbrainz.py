"""The MusicBrainz client, which resolves many artist names with few searches.

One query holds the phrases of many names. A phrase matches every name that contains it, and a page holds only
the 100 best hits, so a page is often truncated. A name is resolved from such a page only by a confident match.
The others are searched again: alone if their partial matches fill the page, and otherwise in a later batch.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from ..config import Settings
from ..models import MUSICBRAINZ, TagLookupResult
from ..names import get_loose_key, get_name_key, get_search_key, strip_article
from .http import HttpClient, raise_for_rejected_user_agent
from .listenbrainz import ListenBrainzClient
from .protocols import ArtistListClient, LookupMethod
from .schemas import parse_count, parse_mbid, parse_name, parse_tag_votes, require_object, require_object_list
from .transport import LoadSheddingError, Response

PAGE_SIZE = 100
MAX_BATCH_SIZE = 40
# The typical number of names that a request resolves, repeated searches included.
NAMES_PER_REQUEST = 12
# Of a query's URL-encoded phrases. They are repeated for three fields, which keeps a query under 3,500 bytes. The
# longest that is known to work has 4,400, and an overflow looks like an outage.
MAX_PHRASE_BYTES = 1140
# A name that is part of this many hits of a truncated page is searched alone.
MIN_HITS_FOR_SINGLE_SEARCH = 10
# The number of pages that are read for a name that is searched alone.
MAX_PAGES = 3
# On a truncated page, a match with fewer votes or among the last hits may have a better namesake on the next.
MIN_CONFIDENT_VOTES, UNCERTAIN_TAIL_LENGTH = 2, 5
# The factor on the votes of an artist who has the name only as an alias or sort name.
ALIAS_VOTE_FACTOR = 0.1
SEARCH_FIELDS = ("artist", "alias", "sortname")
# Various Artists, [unknown], [anonymous], [data], [dialogue], [no artist] and [traditional].
SPECIAL_PURPOSE_MBIDS = frozenset(
    {
        "89ad4ac3-39f7-470e-963a-56509c546377",
        "125ec42a-7229-4250-afc5-e057484327fe",
        "f731ccc4-e22a-43af-a747-64213329e088",
        "33cf029c-63b0-41a0-9855-be2a3665fb3b",
        "314e1c25-dde7-4e4d-b2f4-0a7b9f7c56dc",
        "eec63d3c-3b81-4ad4-b1e4-7c147d4d2b61",
        "9be7f096-97ec-4615-8957-8d40b5dcbc41",
    }
)

# A similar ListenBrainz endpoint is reported to fail at 81 ids.
ID_BATCH_SIZE = 75


class Hit(NamedTuple):
    """One artist in a search result."""

    result: TagLookupResult
    aliases: list[str]
    """The artist's aliases and sort name."""


class SearchPage(NamedTuple):
    """One page of hits, best first, and the number of hits on all pages."""

    hits: list[Hit]
    total_count: int


class _Match(NamedTuple):
    """A hit that has a name. The greatest is the best."""

    is_exact: bool
    votes: float
    is_primary_name: bool
    negated_index: int
    result: TagLookupResult


@dataclass
class _NameState:
    max_batch_size: int = MAX_BATCH_SIZE
    is_second_search: bool = False
    """Whether a complete page had no match. The second search omits any "The"."""


class NameSearch:
    """The search state of one fetch. Each name is in at most one batch at a time, so threads may share it."""

    def __init__(self, request_page: Callable[[str, int], SearchPage]) -> None:
        """`request_page` takes a Lucene query and an offset."""
        self._request_page = request_page
        self._states: defaultdict[str, _NameState] = defaultdict(_NameState)

    def make_batches(self, names: Sequence[str]) -> Iterator[list[str]]:
        """Yield `names` in batches that respect each name's maximum batch size and the length of a URL."""
        names_by_size: defaultdict[int, list[str]] = defaultdict(list)
        for name in names:
            names_by_size[self._states[name].max_batch_size].append(name)
        for max_size, group in names_by_size.items():
            batch, byte_count = list[str](), 0
            for name in group:
                name_bytes = _count_phrase_bytes(name)
                if batch and (len(batch) == max_size or byte_count + name_bytes > MAX_PHRASE_BYTES):
                    yield batch
                    batch, byte_count = [], 0
                batch.append(name)
                byte_count += name_bytes
            yield batch

    def search_batch(self, names: Sequence[str]) -> dict[str, TagLookupResult]:
        """Return the result of each name that this search resolves. The others must be batched again."""
        if len(names) == 1:
            return self._search_single_name(names[0])
        page = self._request_page(self._build_query(names), 0)
        if page.total_count > len(page.hits):
            return self._resolve_truncated_page(names, page.hits)
        return self._resolve_complete_page(names, page.hits, is_partial_possible=True)

    def _search_single_name(self, name: str) -> dict[str, TagLookupResult]:
        if _count_phrase_bytes(name) > MAX_PHRASE_BYTES:
            return {name: TagLookupResult(name, None)}
        hits: list[Hit] = []
        for _ in range(MAX_PAGES):
            page = self._request_page(self._build_query([name]), len(hits))
            hits += page.hits
            match = _find_best_matches([name], hits).get(name)
            if not page.hits or len(hits) >= page.total_count or (match and match.is_exact):
                break
        return self._resolve_complete_page([name], hits, is_partial_possible=False)

    def _resolve_complete_page(
        self, names: Sequence[str], hits: Sequence[Hit], is_partial_possible: bool
    ) -> dict[str, TagLookupResult]:
        """A long query can time out on the server and silently give a partial result, so a miss is confirmed."""
        results, matches = {}, _find_best_matches(names, hits)
        for name in names:
            match, state = matches.get(name), self._states[name]
            can_find_more = is_partial_possible or strip_article(name) != name
            if not match and not state.is_second_search and can_find_more:
                state.is_second_search = True
            else:
                results[name] = match.result if match else TagLookupResult(name, None)
        return results

    def _resolve_truncated_page(self, names: Sequence[str], hits: Sequence[Hit]) -> dict[str, TagLookupResult]:
        results, matches, has_common_name = {}, _find_best_matches(names, hits), False
        hit_texts = ["\n".join(map(get_search_key, [hit.result.name, *hit.aliases])) for hit in hits]
        for name in names:
            if name in matches and _is_confident(matches[name], len(hits)):
                results[name] = matches[name].result
            elif sum(get_loose_key(name) in text for text in hit_texts) >= MIN_HITS_FOR_SINGLE_SEARCH:
                self._states[name].max_batch_size, has_common_name = 1, True
        if not results and not has_common_name:
            for name in names:
                self._states[name].max_batch_size = (len(names) + 1) // 2
        return results

    def _build_query(self, names: Sequence[str]) -> str:
        texts = (strip_article(name) if self._states[name].is_second_search else name for name in names)
        phrases = " OR ".join(map(_quote_phrase, texts))
        return " OR ".join(f"{field}:({phrases})" for field in SEARCH_FIELDS)


def parse_search_page(body: Any) -> SearchPage:
    """Return the hits in the JSON `body` of a search. Raise ValueError if it has another structure."""
    hits = []
    for artist in require_object_list(require_object(body).get("artists")):
        name = parse_name(artist.get("name"))
        aliases = [parse_name(alias.get("name")) for alias in require_object_list(artist.get("aliases") or [])]
        result = TagLookupResult(name, parse_tag_votes(artist.get("tags"), "name"), parse_mbid(artist.get("id")))
        hits.append(Hit(result, [*aliases, parse_name(artist.get("sort-name") or name)]))
    return SearchPage(hits, int(parse_count(body.get("count") or len(hits))))


def _quote_phrase(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _count_phrase_bytes(name: str) -> int:
    return len(quote(f"{_quote_phrase(name)} OR ", safe=""))


def _find_best_matches(names: Sequence[str], hits: Sequence[Hit]) -> dict[str, _Match]:
    """Prefer an exact spelling to a loose one, and then the artist with most tag votes."""
    names_by_key = defaultdict(list)
    for name in names:
        names_by_key[get_loose_key(name)].append(name)
    matches = defaultdict(list)
    for index, (result, aliases) in enumerate(hits):
        if result.mbid in SPECIAL_PURPOSE_MBIDS:
            continue
        for spelling in dict.fromkeys([result.name, *aliases]):
            for name in names_by_key.get(get_loose_key(spelling), []):
                is_exact, is_primary = get_name_key(spelling) == get_name_key(name), spelling == result.name
                votes = sum((result.tags or {}).values()) * (1 if is_primary else ALIAS_VOTE_FACTOR)
                # An exact match keeps `name`, even through an alias, which is how the cache tells it from a loose one.
                named_result = result._replace(name=name) if is_exact else result
                matches[name].append(_Match(is_exact, votes, is_primary, -index, named_result))
    return {name: max(candidates) for name, candidates in matches.items()}


def _is_confident(match: _Match, hit_count: int) -> bool:
    is_in_tail = -match.negated_index >= hit_count - UNCERTAIN_TAIL_LENGTH
    return match.is_exact and match.votes >= MIN_CONFIDENT_VOTES and not is_in_tail


class MusicBrainzClient(HttpClient):
    """A TagClient for MusicBrainz's tags. Lookups by id use `batch_client`, which serves the same tags."""

    name = "MusicBrainz"
    service = MUSICBRAINZ
    url_setting = "MUSICBRAINZ_API_URL"

    def __init__(self, settings: Settings, batch_client: ListenBrainzClient) -> None:
        super().__init__(settings)
        self.default_params = {"fmt": "json"}
        self._batch_client = batch_client
        self.list_client: ArtistListClient = batch_client
        search = NameSearch(self.search_artists)
        self.by_name = LookupMethod(
            "name", search.search_batch, self.rate_limiter, search.make_batches, NAMES_PER_REQUEST
        )
        self.by_id: LookupMethod | None = LookupMethod(
            "id", self._look_up_ids, batch_client.rate_limiter, _make_id_batches, ID_BATCH_SIZE
        )
        # The search already covers aliases, and a fuzzier match could be a different artist.
        self.by_autocorrect: LookupMethod | None = None

    def raise_for_service_error(self, response: Response, cause: str) -> None:
        """Raise for a rejected User-Agent, or a search that was shed for load."""
        raise_for_rejected_user_agent(self.name, response, cause)
        if response.status == 503 and response.headers.get("X-RateLimit-Who") in ("search-shed", "global"):
            raise LoadSheddingError(f"its search server is overloaded ({cause})")

    def get_top_tags(self) -> list[str] | None:
        """Return None, because MusicBrainz has no list of top tags."""
        return None

    def search_artists(self, query: str, offset: int) -> SearchPage:
        """Return the page of hits for the Lucene `query` that starts at `offset`."""
        return self.get_json("artist", parse_search_page, query=query, limit=PAGE_SIZE, offset=offset)

    def _look_up_ids(self, mbids: Sequence[str]) -> dict[str, TagLookupResult]:
        results = self._batch_client.get_artist_tags(mbids)
        return results | dict.fromkeys(SPECIAL_PURPOSE_MBIDS.intersection(mbids), TagLookupResult("", None))


def _make_id_batches(mbids: Sequence[str]) -> list[Sequence[str]]:
    return [mbids[start : start + ID_BATCH_SIZE] for start in range(0, len(mbids), ID_BATCH_SIZE)]
