"""Partition a source's tracks among its clusters."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ..models import UNCLUSTERED_LABEL, TrackRow
from ..names import get_name_key
from .results import ClusteringResult


class Track(NamedTuple):
    """A row of a playlist. `artist` names every credited artist, and a value that the export lacks is empty."""

    title: str
    artist: str
    album: str
    isrc: str
    plays: int
    uri: str


@dataclass(frozen=True)
class Playlist:
    """One cluster's tracks.

    Attributes:
        cluster: The cluster's id, or None for the tracks of artists in no cluster.
        name: The cluster's name.
        tracks: The tracks, the most played first.
    """

    cluster: int | None
    name: str
    tracks: list[Track] = field(repr=False)


def build_playlists(result: ClusteringResult, row_plays: Mapping[TrackRow, int], size: int | None) -> list[Playlist]:
    """Return each cluster's first `size` tracks of `row_plays`, and then any that belong to no cluster."""
    cluster_ids = {get_name_key(artist.name): artist.cluster for artist in result.artists}
    get_artist_keys = cache(result.filtered.resolve_artist_keys)
    playlists: dict[int | None, Playlist] = {item.id: Playlist(item.id, item.name, []) for item in result.clusters}
    for row, plays in _merge_duplicate_tracks(row_plays, lambda name: get_artist_keys(name)[0]):
        keys = (key for name in row.names for key in get_artist_keys(name))
        cluster_id = next(filter(None, map(cluster_ids.get, keys)), None)
        if cluster_id not in playlists:
            playlists[None] = Playlist(None, UNCLUSTERED_LABEL, [])
        tracks = playlists[cluster_id].tracks
        if size is None or len(tracks) < size:
            tracks.append(Track(row.title, ", ".join(row.names), row.album, row.isrc, plays, row.uri))
    return list(playlists.values())


def _merge_duplicate_tracks(
    row_plays: Mapping[TrackRow, int], get_artist_key: Callable[[str], str]
) -> list[tuple[TrackRow, int]]:
    """Return each track once with its total plays, most first. Its URI, or else its artists and title, identify it."""
    rows_by_identity: dict[Hashable, TrackRow] = {}
    uris_by_key: dict[Hashable, str] = {}
    plays = Counter[Hashable]()
    # Rows with a URI come first, so that a row without one joins the most played URI with its artists and title.
    for row in sorted(row_plays, key=lambda row: (not row.uri, -row_plays[row], row)):
        key = (*map(get_artist_key, row.names), get_name_key(row.title))
        if row.uri:
            uris_by_key.setdefault(key, row.uri)
        identity = row.uri or uris_by_key.get(key) or key
        rows_by_identity.setdefault(identity, row)
        plays[identity] += row_plays[row]
    return [(rows_by_identity[identity], count) for identity, count in plays.most_common()]
