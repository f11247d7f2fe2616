"""The ListenBrainz client: top artists, and batch lookups of MusicBrainz's tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from ..config import Settings
from ..exceptions import Failure, InputError
from ..models import Artist, DateRange, TagLookupResult, merge_spellings, rank_by_plays
from ..names import get_name_key
from ..text import format_iso_timestamp
from .http import HttpClient, raise_for_rejected_user_agent
from .protocols import ArtistList
from .schemas import parse_count, parse_mbid, parse_name, parse_tag_votes, require_object, require_object_list
from .transport import MethodRefusedError, NotFoundError, PermanentRequestError, Response

MAX_ARTIST_COUNT = 1000
# In the year 2286. A greater value is not in seconds.
MAX_UNIX_TIME = 1e10


class ListenBrainzClient(HttpClient):
    """An ArtistListClient for ListenBrainz. The token is optional."""

    name = "ListenBrainz"
    url_setting = "LISTENBRAINZ_API_URL"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.secret = settings.get_text("LISTENBRAINZ_TOKEN")
        if self.secret:
            self.headers["Authorization"] = f"Token {self.secret}"

    def raise_for_service_error(self, response: Response, cause: str) -> None:
        """Raise for statistics that are not computed yet, an invalid token or agent, or an unknown user."""
        if response.status == 204:
            raise Failure("ListenBrainz has not computed these statistics yet. Try tomorrow, or another range.")
        if response.status == 401:
            raise InputError(f"ListenBrainz requires a valid token ({cause}). Check LISTENBRAINZ_TOKEN.")
        raise_for_rejected_user_agent(self.name, response, cause)
        if response.status == 404 and response.body:
            raise NotFoundError(cause)

    def get_top_artists(self, kind: str, query: Mapping[str, str], limit: int) -> ArtistList:
        """Return up to `limit` top artists of `query["user"]`, or of the whole site if that is empty."""
        user = query["user"]
        path = f"stats/user/{quote(user, safe='')}/artists" if user else "stats/sitewide/artists"
        # An artist can appear twice, with and without an id, so request enough to fill `limit` after merging.
        count = min(2 * limit, MAX_ARTIST_COUNT)
        artist_list = self.get_json(path, _parse_artist_list, range=query["period"], count=count)
        artists = rank_by_plays(merge_spellings(_disambiguate_names(artist_list.artists)))[:limit]
        if not user:
            # Sitewide play counts do not describe one listener, so only the ranks are kept.
            artists = [artist._replace(plays=None) for artist in artists]
        return replace(artist_list, artists=artists)

    def get_artist_tags(self, mbids: Sequence[str]) -> dict[str, TagLookupResult]:
        """Return the result for each of `mbids`. Its `tags` are None if the id is unknown."""
        try:
            results = self.get_json("metadata/artist/", _parse_artist_tags, artist_mbids=",".join(mbids), inc="tag")
        except (InputError, PermanentRequestError) as error:
            raise MethodRefusedError(str(error)) from error
        return {mbid: results.get(mbid, TagLookupResult("", None)) for mbid in mbids}


def _disambiguate_names(artists: Sequence[Artist]) -> list[Artist]:
    """Append " (2)" and so on to the less played of artists that have one name and different ids."""
    mbids_by_name: dict[str, list[str]] = {}
    for artist in sorted(artists, key=lambda artist: -(artist.plays or 0)):
        mbids = mbids_by_name.setdefault(get_name_key(artist.name), [])
        if artist.mbid and artist.mbid not in mbids:
            mbids.append(artist.mbid)
    renamed = []
    for artist in artists:
        index = mbids_by_name[get_name_key(artist.name)].index(artist.mbid) if artist.mbid else 0
        renamed.append(artist._replace(name=f"{artist.name} ({index + 1})") if index else artist)
    return renamed


def _parse_artist_list(body: Any) -> ArtistList:
    payload = require_object(require_object(body).get("payload"))
    artists = [
        Artist(
            parse_name(item.get("artist_name")),
            int(parse_count(item.get("listen_count"))),
            mbid=parse_mbid(item.get("artist_mbid")),
        )
        for item in require_object_list(payload.get("artists"))
    ]
    computed_at = parse_count(payload.get("last_updated") or 0) or None
    return ArtistList(
        [artist for artist in artists if artist.name.strip()],
        computed_at=computed_at,
        period=_parse_period(payload, computed_at),
    )


def _parse_period(payload: Mapping[str, Any], computed_at: float | None) -> DateRange | None:
    """`to_ts` is the midnight after the range's last day, even if that is later than `computed_at`."""
    start, end = (parse_count(payload.get(key) or 0) for key in ("from_ts", "to_ts"))
    end = min(end - 1, computed_at or end)
    if not 0 < start <= end < MAX_UNIX_TIME:
        return None
    return DateRange(format_iso_timestamp(start)[:10], format_iso_timestamp(end)[:10])


def _parse_artist_tags(body: Any) -> dict[str | None, TagLookupResult]:
    results = (
        TagLookupResult(
            parse_name(item.get("name", "")),
            parse_tag_votes(require_object(item.get("tag") or {}).get("artist"), "tag"),
            parse_mbid(item.get("artist_mbid") or item.get("mbid")),
        )
        for item in require_object_list(body)
    )
    return {result.mbid: result for result in results}
