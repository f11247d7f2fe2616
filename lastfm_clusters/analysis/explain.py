"""Explanation of one artist's cluster assignment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..exceptions import InputError
from ..kmeans.arrays import FloatArray
from ..models import OUTSIDE_PERIOD, Artist, Cluster
from ..names import find_similar_names, get_name_key, get_search_key
from .features import build_feature_rows
from .results import ClusteringResult

# Maximum lengths of Explanation.nearest and Explanation.deciding_tags.
MAX_NEIGHBORS = 5
MAX_DECIDING_TAGS = 5
# Maximum number of names suggested for an unknown artist.
MAX_NAME_SUGGESTIONS = 3
# Minimum edit similarity of a suggested name. It is low, because a poor suggestion costs little in an error.
MIN_SUGGESTION_SIMILARITY = 0.6


class Candidate(NamedTuple):
    """A cluster, and the distance from the artist to its centroid."""

    cluster: Cluster
    distance: float


class DecidingTag(NamedTuple):
    """A feature, with its coordinate for the artist, the assigned centroid and the runner-up centroid."""

    name: str
    artist: float
    cluster: float
    runner_up: float


class Neighbor(NamedTuple):
    """A nearby artist, its distance from the explained artist, and its cluster."""

    artist: Artist
    distance: float
    cluster: Cluster


@dataclass(frozen=True)
class Explanation:
    """Why an artist is in its cluster. For an unclustered artist, only `artist` is set.

    Attributes:
        result: The clustering.
        artist: The explained artist.
        assigned: Its cluster.
        runner_up: The nearest other cluster, or None if k is 1.
        deciding_tags: The features that most favor `assigned` over `runner_up`.
        nearest: The nearest artists, in ascending order of distance.
    """

    result: ClusteringResult
    artist: Artist
    assigned: Candidate | None = None
    runner_up: Candidate | None = None
    deciding_tags: Sequence[DecidingTag] = ()
    nearest: Sequence[Neighbor] = ()


def explain_artist(result: ClusteringResult, name: str) -> Explanation:
    """Return the explanation for the artist `name`. Raises InputError if `result` has no such artist."""
    artist = _find_artist(result, name)
    if artist.reason:
        return Explanation(result, artist)
    row = result.artists.index(artist)
    label = int(result.labels[row])
    nearest = _find_neighbors(result, row)
    point = result.dataset.get_coordinates(np.array([row]))[0]
    centroids = result.dataset.compute_centroids(result.labels)
    distances = np.sqrt(((centroids - point) ** 2).sum(axis=1)).tolist()
    candidates = list(map(Candidate, result.clusters, distances))
    other_labels = [other for other in range(len(candidates)) if other != label]
    if not other_labels:
        return Explanation(result, artist, candidates[label], nearest=nearest)
    runner_up = min(other_labels, key=lambda other: distances[other])
    deciding_tags = _find_deciding_tags(result, artist, point, centroids[label], centroids[runner_up])
    return Explanation(result, artist, candidates[label], candidates[runner_up], deciding_tags, nearest)


def _find_neighbors(result: ClusteringResult, row: int) -> list[Neighbor]:
    distances = np.sqrt(result.dataset.compute_squared_distances(row))
    nearest_rows = [other for other in distances.argsort(kind="stable")[: MAX_NEIGHBORS + 1] if other != row]
    return [
        Neighbor(result.artists[other], float(distances[other]), result.clusters[result.labels[other]])
        for other in nearest_rows[:MAX_NEIGHBORS]
    ]


def _find_deciding_tags(
    result: ClusteringResult, artist: Artist, point: FloatArray, centroid: FloatArray, runner_up: FloatArray
) -> list[DecidingTag]:
    """Return the displayable features that most favor `centroid`, those that the artist has first."""
    # Each feature's contribution to the difference between the two squared distances.
    margins = (runner_up - point) ** 2 - (centroid - point) ** 2
    features = result.dataset.table.features
    columns = {features[column]: column for column in (-margins).argsort(kind="stable") if margins[column] > 0}
    (artist_features,) = build_feature_rows(result.filtered.tag_filter, [artist])
    tags = sorted(result.filtered.filter_displayable_tags(columns), key=lambda tag: tag not in artist_features)
    deciding_tags = []
    for tag in tags[:MAX_DECIDING_TAGS]:
        column = columns[tag]
        deciding_tags.append(DecidingTag(tag, float(point[column]), float(centroid[column]), float(runner_up[column])))
    return deciding_tags


def _find_artist(result: ClusteringResult, name: str) -> Artist:
    """Look `name` up by name key, then as a renamed or merged artist, then by a unique search key."""
    # Under a period, these are overridden by the artists that were played in it.
    source_artists = result.filtered.overrides.apply_entries(result.filtered.snapshot).artists
    absent_artists = (Artist(artist.name, reason=OUTSIDE_PERIOD) for artist in source_artists)
    all_artists = (*result.removed_artists, *absent_artists, *result.artists, *result.unclustered)
    artists = {get_name_key(artist.name): artist for artist in all_artists}
    artists_by_alias = {
        get_name_key(alias): artists[key]
        for alias in (*result.filtered.snapshot.renames, *result.filtered.overrides.merge_targets)
        if (key := result.filtered.resolve_artist_keys(alias)[0]) in artists
    }
    known = artists_by_alias | artists
    name_key = get_name_key(name)
    if name_key in known:
        return known[name_key]
    search_key = get_search_key(name)
    search_matches = [key for key in artists if search_key and get_search_key(key) == search_key]
    if len(search_matches) == 1:
        return known[search_matches[0]]
    similar_keys = [
        *search_matches,
        *find_similar_names([name], known, MIN_SUGGESTION_SIMILARITY)[0],
        *(key for key in known if name_key and name_key in key),
    ]
    suggestions = list(dict.fromkeys(known[key].name for key in similar_keys))[:MAX_NAME_SUGGESTIONS]
    remedy = f"Did you mean {' or '.join(suggestions)}?" if suggestions else "Check the spelling and the source."
    artist_count = len(result.artists) + len(result.unclustered)
    raise InputError(f"Artist {name!r} is not among the {artist_count:,} artists of {result.source}. {remedy}")
