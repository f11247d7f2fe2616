"""Comparison of two sources whose artists are clustered together, and suggestions from one for the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..exceptions import InputError
from ..models import SKIPPED, Artist, Snapshot
from ..names import get_name_key
from .changes import compare_genres
from .genre_trends import sum_weights_by_genre
from .results import ClusteringResult, ReportMetadata

MAX_SUGGESTIONS = 20
# Similarity is measured to this many top artists, which keeps the work linear in the number of artists.
MAX_REFERENCE_ARTISTS = 300
# Similarity falls by a factor of e to this power between an artist and one at its mean squared distance.
SIMILARITY_DECAY = 4

# Maximum length of Comparison.genres.
MAX_COMPARED_GENRES = 10


class Suggestion(NamedTuple):
    """A suggested artist.

    Attributes:
        name: The artist's name.
        cluster: The id of its cluster in the joint clustering.
        nearest_artist: The name of the most similar artist of the first source.
    """

    name: str
    cluster: int
    nearest_artist: str


def suggest_artists(
    result: ClusteringResult, reference_weights: Mapping[int, int], candidate_rows: Sequence[int]
) -> list[Suggestion]:
    """Return the `candidate_rows` with the highest weighted sum of similarities to the `reference_weights` rows."""
    dataset = result.dataset
    reference_rows = sorted(reference_weights, key=lambda row: -reference_weights[row])
    similarity_sums = np.zeros(len(dataset))
    for row in reference_rows[:MAX_REFERENCE_ARTISTS] if candidate_rows else []:
        distances = dataset.compute_squared_distances(row)
        similarity_sums += reference_weights[row] * np.exp(-SIMILARITY_DECAY * distances / (distances.mean() or 1))
    suggestions = []
    for row in sorted(candidate_rows, key=lambda row: -similarity_sums[row])[:MAX_SUGGESTIONS]:
        nearest_row = reference_rows[dataset.compute_squared_distances(row)[reference_rows].argmin()]
        cluster_id = result.clusters[result.labels[row]].id
        suggestions.append(Suggestion(result.artists[row].name, cluster_id, result.artists[nearest_row].name))
    return suggestions


@dataclass(frozen=True)
class SharedCluster:
    """A cluster of the joint clustering.

    Attributes:
        id: The cluster's id.
        name: The cluster's name.
        color_index: The index of its color in the figures' palette.
        artists: The number of its artists in each of the two sources.
        shares: Its fraction of each source's clustered plays or artists, according to `Comparison.by`.
    """

    id: int
    name: str
    color_index: int
    artists: Sequence[int]
    shares: Sequence[float]


class GenreShares(NamedTuple):
    """A genre's share of two sources.

    Attributes:
        name: The genre.
        shares: The fraction of each source's clustered plays or artists that the genre matches.
    """

    name: str
    shares: Sequence[float]


@dataclass(frozen=True)
class Comparison:
    """Two sources, clustered together. Every pair of values is in the order of `sources`.

    Attributes:
        metadata: The origin and options of each source's data.
        sources: The names of the two sources.
        by: The unit of all shares: "plays" if both sources have play counts, otherwise "artists".
        clusters: The joint clusters, each with `id`, `name`, and the pairs `artists` and `shares`.
        genres: Up to ten genres whose shares differ most, each with `name` and the pair `shares`.
        shared: The names of the artists in both sources, in descending order of their smaller share.
        overlap: The sum over clusters of the smaller share, from 0 (disjoint) to 1 (identical).
        coverage: The clustered fraction of each source's plays or artists.
        suggestions: Up to 20 artists that only the second source has, by descending similarity to the first.
    """

    metadata: Sequence[ReportMetadata] = field(repr=False)
    sources: Sequence[str]
    by: str
    clusters: Sequence[SharedCluster]
    genres: Sequence[GenreShares]
    shared: Sequence[str] = field(repr=False)
    overlap: float
    coverage: Sequence[float]
    suggestions: Sequence[Suggestion] = field(repr=False)

    @property
    def share_nouns(self) -> list[str]:
        """What each source's shares are of: "artists", or its "plays", "tracks" or "albums"."""
        return [item.count_noun if self.by == "plays" else self.by for item in self.metadata]


def merge_snapshots(first: Snapshot, second: Snapshot) -> Snapshot:
    """Return the union of two snapshots. An artist in both keeps its tags from `first`, if it has any."""
    artists = {get_name_key(artist.name): artist for artist in first.artists}
    for artist in second.artists:
        key = get_name_key(artist.name)
        existing = artists.setdefault(key, artist)
        if not existing.tags:
            artists[key] = existing._replace(tags=artist.tags, reason=artist.reason)
    return Snapshot(list(artists.values()), top_tags=first.top_tags if second.top_tags else None)


def build_comparison(
    result: ClusteringResult, metadata: Sequence[ReportMetadata], snapshots: Sequence[Snapshot]
) -> Comparison:
    """Split the joint clustering `result` by source. The other arguments have one item per source.

    Raises InputError if a source has no clustered artist.
    """
    source_artists = [snapshot.artists for snapshot in snapshots]
    by_plays = all(any(artist.plays for artist in artists) for artists in source_artists)
    source_weights = [
        {get_name_key(artist.name): (artist.plays or 0) if by_plays else 1 for artist in artists}
        for artists in source_artists
    ]
    rows_by_key = {get_name_key(artist.name): row for row, artist in enumerate(result.artists)}
    counts = {cluster.id: [0, 0] for cluster in result.clusters}
    shares = {cluster.id: [0.0, 0.0] for cluster in result.clusters}
    genre_shares = []
    coverage = []
    first_rows, second_rows = (
        {rows_by_key[key]: weight for key, weight in weights.items() if key in rows_by_key}
        for weights in source_weights
    )
    for source_index, row_weights in enumerate((first_rows, second_rows)):
        total_weight = sum(row_weights.values())
        if not total_weight:
            raise InputError(f"No artist of {metadata[source_index].source} has tags, so there is nothing to compare.")
        snapshot, listed_weight = snapshots[source_index], sum(source_weights[source_index].values())
        all_weight = (
            max(listed_weight, snapshot.total_plays or 0) if by_plays else listed_weight + snapshot.unlisted_count
        )
        coverage.append(total_weight / all_weight)
        for row, weight in row_weights.items():
            cluster_id = result.clusters[result.labels[row]].id
            counts[cluster_id][source_index] += 1
            shares[cluster_id][source_index] += weight / total_weight
        totals = sum_weights_by_genre((result.filtered.matching_genres[r] for r in row_weights), row_weights.values())
        genre_shares.append({genre: weight / total_weight for genre, weight in totals.items()})

    first, second = genre_shares
    _, genres = compare_genres(lambda genre, *pair: GenreShares(genre, list(pair)), first, second, result.filtered.tree)
    # Weight by the first source's plays, even if the second has no play counts.
    reference_weights = {row: result.artists[row].plays or 1 for row in first_rows}
    return Comparison(
        metadata=metadata,
        sources=[item.source for item in metadata],
        by="plays" if by_plays else "artists",
        clusters=[
            SharedCluster(cluster.id, cluster.name, cluster.color_index, counts[cluster.id], shares[cluster.id])
            for cluster in result.clusters
        ],
        genres=genres[:MAX_COMPARED_GENRES],
        shared=_find_shared_artists(source_artists[0], source_weights),
        overlap=min(1, sum(map(min, shares.values()))),
        coverage=coverage,
        suggestions=suggest_artists(result, reference_weights, [row for row in second_rows if row not in first_rows]),
    )


def _find_shared_artists(first_artists: Sequence[Artist], source_weights: Sequence[Mapping[str, int]]) -> list[str]:
    """Return the names of the unskipped artists in both sources, in descending order of the smaller share."""
    first_weights, second_weights = source_weights
    first_total = sum(first_weights.values())
    second_total = sum(second_weights.values())
    min_shares = {}
    for artist in first_artists:
        key = get_name_key(artist.name)
        if key in second_weights and artist.reason != SKIPPED:
            min_shares[artist.name] = min(first_weights[key] / first_total, second_weights[key] / second_total)
    return sorted(min_shares, key=lambda name: -min_shares[name])
