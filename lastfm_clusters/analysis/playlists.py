"""Partitioning a source's songs into playlists, and ordering each for listening."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ..kmeans.arrays import IntArray
from ..kmeans.dataset import MAX_CLUSTER_COUNT, Dataset
from ..models import SKIPPED, UNCLUSTERED_LABEL, Artist, TrackRow, sort_keys_by_weight
from ..names import get_name_key
from ..tags.filter import FilteredSnapshot
from ..tags.genres import GenreTree
from ..tags.overrides import find_spellings
from .features import build_dataset
from .genre_trends import sum_weights_by_genre
from .results import ClusteringResult

CLUSTER, CUSTOM = "cluster", "custom"
# A part of a split cluster has at least this fraction of the requested size. One above the maximum is split again.
MIN_PART_FRACTION, MAX_PART_FRACTION = 0.25, 2.5
# K-Means gives outliers small parts of their own, which are removed, so these multiples of k are tried in turn.
K_FACTORS = (1, 1.5, 2.5)
# The fraction of the requested number of parts that ends those trials.
MIN_PART_COUNT_FRACTION = 0.8


class Track(NamedTuple):
    """A row of a playlist. `artist` names every credited artist, and a value that the export lacks is empty."""

    title: str
    artist: str
    album: str
    isrc: str
    plays: int
    uri: str
    path: str
    duration_ms: int


@dataclass(frozen=True)
class Playlist:
    """The tracks of a cluster, of a part of one, or of an entry under [playlists] in corrections.toml.

    Attributes:
        cluster: The cluster's id, or None for a custom playlist and for the tracks of artists in no cluster.
        name: The playlist's name.
        kind: "cluster", "custom" or "left out".
        tracks: The tracks, the most played first. Among equals, each artist's are spread evenly.
    """

    cluster: int | None
    name: str
    kind: str
    tracks: list[Track] = field(repr=False)


# From the name key of the artist that decides a track's playlist to its tracks.
TracksByArtist = Mapping[str, Sequence[Track]]


def build_playlists(
    result: ClusteringResult, songs: Mapping[TrackRow, int], split: int | None, size: int | None
) -> list[Playlist]:
    """Return the non-empty playlists: the user's own, the clusters', and the left-out tracks.

    Args:
        result: The clustering of the source's artists.
        songs: The plays of each song.
        split: Divide a cluster with more tracks than this into parts of about this many.
        size: Keep only this many tracks of each playlist.
    """
    # A playlist's key is its name if it is custom, and otherwise its cluster's id or None.
    playlist_keys: dict[str, str | int | None] = {get_name_key(a.name): a.cluster for a in result.artists}
    playlist_keys |= _assign_custom_playlists(result)
    tracks: defaultdict[str | int | None, dict[str, list[Track]]] = defaultdict(dict)
    resolve_artist_keys = cache(result.filtered.resolve_artist_keys)
    for song, plays in songs.items():
        keys = [key for name in song.names for key in resolve_artist_keys(name)] or [""]
        key = next(filter(playlist_keys.__contains__, keys), keys[0])
        track = Track(
            song.title, ", ".join(song.names), song.album, song.isrc, plays, song.uri, song.path, song.duration_ms
        )
        tracks[playlist_keys.get(key)].setdefault(key, []).append(track)

    def iter_groups() -> Iterator[tuple[int | None, str, str, TracksByArtist]]:
        tree = result.filtered.tree
        for name in result.filtered.overrides.playlists:
            yield None, name, CUSTOM, tracks[name]
        for cluster in result.clusters:
            artists = [artist for artist in cluster.artists if get_name_key(artist.name) in tracks[cluster.id]]
            parts = _split_artists(result.filtered, artists, tracks[cluster.id], split) if split else []
            if len(parts) < 2:
                yield cluster.id, cluster.name, CLUSTER, tracks[cluster.id]
                continue
            cluster_shares = _compute_genre_shares(tree, artists, tracks[cluster.id])
            for part in parts:
                part_tracks = {key: tracks[cluster.id][key] for key in (get_name_key(artist.name) for artist in part)}
                genre = _select_part_genre(tree, _compute_genre_shares(tree, part, part_tracks), cluster_shares)
                name = f"{genre or cluster.name} ({', '.join(_list_top_artists(part, part_tracks))})"
                yield cluster.id, name, CLUSTER, part_tracks
        yield None, UNCLUSTERED_LABEL, UNCLUSTERED_LABEL, tracks[None]

    counts_plays = result.count_unit == "play"
    return [
        Playlist(cluster_id, name, kind, _order_tracks(group, counts_plays)[:size])
        for cluster_id, name, kind, group in iter_groups()
        if group
    ]


def _assign_custom_playlists(result: ClusteringResult) -> dict[str, str]:
    """Map name keys to the first playlist that names the artist, or else its genre or that one's nearest ancestor."""
    overrides = result.filtered.overrides
    entries = [(entry, name) for name, playlist_entries in overrides.playlists.items() for entry in playlist_entries]
    spellings = find_spellings([entry for entry, _ in entries], result.filtered.snapshot)
    names_by_key: dict[str, str] = {}
    indexes_by_genre: dict[str | None, int] = {}
    for index, (entry, name) in enumerate(entries):
        indexes_by_genre.setdefault(overrides.tree.get_genre(entry), index)
        for spelling in (entry, *spellings[get_name_key(entry)]):
            names_by_key.setdefault(get_name_key(overrides.resolve_name(spelling)), name)

    def find_genre_playlist(genres: Sequence[str]) -> str | None:
        if indexes := [indexes_by_genre[genre] for genre in genres if genre in indexes_by_genre]:
            return entries[min(indexes)][1]
        return find_genre_playlist([p for genre in genres for p in overrides.tree.parents[genre]]) if genres else None

    assigned = {}
    for artist in (*result.artists, *result.unclustered) if entries else ():
        key = get_name_key(artist.name)
        playlist_name = names_by_key.get(key) or find_genre_playlist([artist.genre] if artist.genre else [])
        if playlist_name and artist.reason != SKIPPED:
            assigned[key] = playlist_name
    return assigned


def _split_artists(
    filtered: FilteredSnapshot, artists: Sequence[Artist], tracks: TracksByArtist, size: int
) -> list[Sequence[Artist]]:
    """Return parts of about `size` tracks, largest first, by one K-Means with each artist weighted by its tracks."""
    weights = np.array([len(tracks[get_name_key(artist.name)]) for artist in artists])
    if weights.sum() <= size:
        return [artists]
    dataset = build_dataset(replace(filtered, artists=artists), weights)
    part_count = max(2, round(weights.sum() / size))
    labels = np.zeros(len(artists), np.intp)
    for factor in K_FACTORS:
        k = min(round(factor * part_count), dataset.distinct_row_count, MAX_CLUSTER_COUNT)
        trial = _reassign_small_parts(dataset, dataset.search_labels(k, filtered.options.seed), weights, size)
        labels = max(labels, trial, key=np.max)
        if labels.max() + 1 >= MIN_PART_COUNT_FRACTION * part_count:
            break
    parts: list[Sequence[Artist]] = []
    track_counts = np.bincount(labels, weights)
    for label in (-track_counts).argsort(kind="stable"):
        part = [artists[row] for row in np.flatnonzero(labels == label).tolist()]
        is_too_large = labels.any() and track_counts[label] > MAX_PART_FRACTION * size
        parts += _split_artists(filtered, part, tracks, size) if is_too_large else [part]
    return parts


def _reassign_small_parts(dataset: Dataset, labels: IntArray, weights: IntArray, size: int) -> IntArray:
    while True:
        track_counts = np.bincount(labels, weights)
        small_count = np.count_nonzero(track_counts < MIN_PART_FRACTION * size)
        if not small_count:
            return labels
        # Only the smaller half goes at once, because the others may grow enough.
        removed_labels = track_counts.argsort(kind="stable")[: (small_count + 1) // 2]
        labels = dataset.run_lloyd_from_labels(np.where(np.isin(labels, removed_labels), -1, labels))


def _compute_genre_shares(tree: GenreTree, artists: Sequence[Artist], tracks: TracksByArtist) -> dict[str, float]:
    weights = [len(tracks[get_name_key(artist.name)]) for artist in artists]
    counts = sum_weights_by_genre((tree.get_matching_genres(artist.own_genres) for artist in artists), weights)
    total = sum(weights)
    return {genre: count / total for genre, count in counts.items()}


def _select_part_genre(tree: GenreTree, inside: Mapping[str, float], overall: Mapping[str, float]) -> str | None:
    """Of the genres with half of a part's tracks, return the one whose share `inside` most exceeds that `overall`."""
    return max(
        sorted(genre for genre, share in inside.items() if share >= 0.5),
        key=lambda genre: (inside[genre] - overall[genre], len(tree.get_ancestor_weights(genre))),
        default=None,
    )


def _list_top_artists(part: Sequence[Artist], tracks: TracksByArtist) -> list[str]:
    plays = {artist.name: sum(track.plays for track in tracks[get_name_key(artist.name)]) for artist in part}
    return sort_keys_by_weight(plays)[:2]


def _order_tracks(tracks: TracksByArtist, counts_plays: bool) -> list[Track]:
    """Sort by plays. Equals get evenly spaced positions from 0 to 1, so any prefix has each artist's share."""
    positioned = []
    for artist_key, artist_tracks in tracks.items():
        tiers = defaultdict(list)
        # An artist's own tracks are shuffled too, or a prefix would have only the alphabet's first titles.
        for track in sorted(artist_tracks, key=lambda track: (_hash_to_fraction(track.title), track)):
            tiers[track.plays if counts_plays else 0].append(track)
        offset = _hash_to_fraction(artist_key)
        for plays, tier in tiers.items():
            positioned += [(-plays, (index + offset) / len(tier), track) for index, track in enumerate(tier)]
    return [track for _, _, track in sorted(positioned)]


def _hash_to_fraction(text: str) -> float:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=4).digest()
    return int.from_bytes(digest) / 2**32
