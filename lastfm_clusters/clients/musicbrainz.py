"""The MusicBrainz client: searches for many names at once, and batch lookups by id."""

from collections.abc import Sequence

from ..config import Settings
from ..models import MUSICBRAINZ, TagLookupResult
from .http import HttpClient, raise_for_rejected_user_agent
from .listenbrainz import ListenBrainzClient
from .name_search import NAMES_PER_REQUEST, PAGE_SIZE, SPECIAL_PURPOSE_MBIDS, NameSearch, SearchPage, parse_search_page
from .protocols import ArtistListClient, LookupMethod
from .transport import LoadSheddingError, Response

# A similar ListenBrainz endpoint is reported to fail at 81 ids.
ID_BATCH_SIZE = 75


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
