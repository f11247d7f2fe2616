"""Construction of named clusters from K-Means labels, and the genre that each member is listed under."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np

from ..config import GENRES
from ..kmeans.arrays import IntArray
from ..kmeans.dataset import Dataset
from ..kmeans.validation import FeatureTable
from ..models import PALETTE_SIZE, Cluster, ClusterSummary, GenreCount, sort_keys_by_weight, sum_plays
from ..tags.filter import FilteredSnapshot
from .naming import UnnamedCluster, name_clusters

# An artist's own genre is a candidate if its weight is at least this fraction of the heaviest one's.
MIN_CANDIDATE_STRENGTH = 0.6
# The same for a top-level genre. Most of a cluster shares it, so it would displace a much heavier subgenre.
MIN_TOP_LEVEL_STRENGTH = 0.7
# A genre is preferred if it is a candidate for at least this many members of the cluster.
MIN_GROUP_SIZE = 3
# In a large cluster, the bound rises to the square root of the cluster size divided by this.
GROUP_SIZE_DIVISOR = 2
# Added to the inverse document frequency, so that a genre that matches every artist scores above 0.
IDF_OFFSET = 0.3
# Exponent of a genre's inverse document frequency.
IDF_EXPONENT = 0.7
# Score multipliers for the genres that genres.txt marks as vague or as overused.
VAGUE_SCORE_FACTOR = 0.5
OVERUSED_SCORE_FACTOR = 0.6

GenreScores = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Assignment:
    """Cluster labels, and their relation to the previous run.

    Attributes:
        labels: The label of each dataset row.
        predecessors: The previous cluster that each label continues, for the labels that have one.
        regrouped: Whether the warm start was rejected in favor of a search from scratch.
    """

    labels: IntArray
    predecessors: Mapping[int, ClusterSummary] = field(default_factory=dict)
    regrouped: bool = False


def build_clusters(filtered: FilteredSnapshot, dataset: Dataset, assignment: Assignment, next_id: int) -> list[Cluster]:
    """Return one cluster per label. Those without a predecessor get consecutive ids from `next_id`."""
    labels, predecessors = assignment.labels, assignment.predecessors
    rows_by_label = [np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1)]
    scores = score_genres(filtered)
    genres_by_label = [assign_genres([scores[row] for row in rows]) for rows in rows_by_label]
    # Reported centroids are mean tag weights, so they exclude the weights propagated to ancestors.
    if filtered.options.weighting == GENRES:
        tag_table = FeatureTable.from_dicts([artist.tags for artist in filtered.artists])
    else:
        tag_table = dataset.table
    unnamed_clusters = [
        UnnamedCluster(rows_by_label[label], _count_genres(genres_by_label[label]), centroid, predecessors.get(label))
        for label, centroid in enumerate(tag_table.compute_means(labels).to_sorted_dicts())
    ]
    names = name_clusters(unnamed_clusters, filtered)

    distances = (dataset.compute_squared_errors(labels) ** 0.5).tolist()
    total_plays = sum_plays(filtered.artists)
    new_ids = count(next_id)
    free_colors = _iter_free_colors(predecessors.values(), next_id)
    clusters = []
    for unnamed, name, genres in zip(unnamed_clusters, names, genres_by_label, strict=True):
        predecessor = unnamed.predecessor
        cluster_id = predecessor.id if predecessor else next(new_ids)
        members = [
            filtered.artists[row]._replace(cluster=cluster_id, genre=genre, distance=distances[row])
            for row, genre in zip(unnamed.rows, genres, strict=True)
        ]
        members.sort(key=lambda artist: (artist.distance, artist.name))
        plays = sum_plays(members)
        clusters.append(
            Cluster(
                id=cluster_id,
                color_index=predecessor.color_index if predecessor else next(free_colors),
                name=str(name),
                name_parts=name.parts,
                mixed=name.mixed,
                size=len(members),
                share_of_plays=plays / total_plays if total_plays else None,
                centroid=unnamed.centroid,
                genres=unnamed.genres,
                artists=members,
            )
        )
    return clusters


def _iter_free_colors(predecessors: Iterable[ClusterSummary], next_id: int) -> Iterator[int]:
    """Yield palette indices for new clusters, skipping the inherited ones unless all are inherited."""
    inherited = {predecessor.color_index % PALETTE_SIZE for predecessor in predecessors}
    # Start from the id, so that a new cluster does not reuse the color of one that has just ended.
    for index in count(next_id - 1):
        color_index = index % PALETTE_SIZE
        if color_index not in inherited or len(inherited) == PALETTE_SIZE:
            yield color_index


def _count_genres(genres: list[str | None]) -> list[GenreCount]:
    sizes = Counter(filter(None, genres))
    return [GenreCount(genre, sizes[genre]) for genre in sort_keys_by_weight(sizes)]


def score_genres(filtered: FilteredSnapshot) -> list[GenreScores]:
    """Score each artist's candidate genres by strength times inverse document frequency."""
    tree = filtered.tree
    genre_weights = {}
    for genre, artist_count in filtered.genre_artist_counts.items():
        weight = (IDF_OFFSET + math.log(len(filtered.artists) / artist_count)) ** IDF_EXPONENT
        if genre in tree.vague:
            weight *= VAGUE_SCORE_FACTOR
        elif genre in tree.overused:
            weight *= OVERUSED_SCORE_FACTOR
        genre_weights[genre] = weight
    min_strengths = {
        genre: MIN_CANDIDATE_STRENGTH if parents else MIN_TOP_LEVEL_STRENGTH for genre, parents in tree.parents.items()
    }
    scores: list[GenreScores] = []
    for artist in filtered.artists:
        max_weight = max(artist.own_genres.values(), default=0)
        scores.append(
            {
                genre: strength * genre_weights[genre]
                for genre, weight in artist.own_genres.items()
                if (strength := weight / max_weight) >= min_strengths[genre]
            }
        )
    return scores


def assign_genres(member_scores: Sequence[GenreScores]) -> list[str | None]:
    """Return the genre of each member of one cluster, or None for a member without candidates."""
    min_size = max(MIN_GROUP_SIZE, math.sqrt(len(member_scores)) / GROUP_SIZE_DIVISOR)
    counts = Counter(chain.from_iterable(member_scores))
    return [
        min(scores, key=lambda genre: (counts[genre] < min_size, -scores[genre], genre), default=None)
        for scores in member_scores
    ]
