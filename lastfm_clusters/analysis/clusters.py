"""Construction of named clusters, with ids, colors and members, from K-Means labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from ..config import GENRES
from ..kmeans.dataset import Dataset
from ..kmeans.validation import FeatureTable
from ..models import PALETTE_SIZE, Cluster, ClusterSummary, GenreCount, sort_keys_by_weight, sum_plays
from ..tags.filter import FilteredSnapshot
from .genre_assignment import assign_genres, score_genres
from .matching import Assignment
from .name_candidates import UnnamedCluster
from .naming import name_clusters


def build_clusters(filtered: FilteredSnapshot, dataset: Dataset, assignment: Assignment, next_id: int) -> list[Cluster]:
    """Return one cluster per label. Those without a predecessor get consecutive ids from `next_id`."""
    labels = assignment.labels
    rows_by_label = [np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1)]
    scores = score_genres(filtered)
    genres_by_label = [assign_genres([scores[row] for row in rows]) for rows in rows_by_label]
    # Reported centroids are mean tag weights, so they exclude the weights propagated to ancestors.
    if filtered.options.weighting == GENRES:
        tag_table = FeatureTable.from_dicts([artist.tags for artist in filtered.artists])
    else:
        tag_table = dataset.table
    unnamed_clusters = [
        UnnamedCluster(
            rows=rows_by_label[label],
            genres=_count_genres(genres_by_label[label]),
            centroid=centroid,
            predecessor=assignment.predecessors.get(label),
        )
        for label, centroid in enumerate(tag_table.compute_means(labels).to_sorted_dicts())
    ]
    names = name_clusters(unnamed_clusters, filtered)

    distances = (dataset.compute_squared_errors(labels) ** 0.5).tolist()
    total_plays = sum_plays(filtered.artists)
    new_ids = count(next_id)
    free_colors = _iter_free_colors(assignment.predecessors.values(), next_id)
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
