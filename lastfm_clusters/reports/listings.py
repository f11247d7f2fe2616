"""The selection and display order of the clusters, artists, tags and runs that a report lists."""

from collections.abc import Sequence

from ..analysis.results import ClusteringResult
from ..models import (
    BEYOND_LIMIT,
    SKIPPED,
    Artist,
    Cluster,
    ClusteringRun,
    sum_plays,
)
from ..text import format_count

MAX_CENTROID_TAGS = 5
# The number of a centroid's top tags that are checked for being displayable.
MAX_CENTROID_TAG_CANDIDATES = 40
MAX_HIGHLIGHTS = 10
FALLBACK_GENRE = "other"
# Genres with fewer members in a cluster are grouped under SMALL_GENRES_LABEL.
MIN_SEPARATE_GENRE_SIZE = 3
SMALL_GENRES_LABEL = "small genres"


def list_nameable_unclustered(result: ClusteringResult) -> list[Artist]:
    """Return the unclustered artists without the skipped ones, whom a shared report must not name."""
    return [artist for artist in result.unclustered if artist.reason != SKIPPED]


def list_displayed_unclustered(result: ClusteringResult) -> list[Artist]:
    """Return the nameable unclustered artists without those beyond the limit, which can be most of a file."""
    return [artist for artist in list_nameable_unclustered(result) if artist.reason != BEYOND_LIMIT]


def get_cluster_share(result: ClusteringResult, cluster: Cluster) -> float:
    """Return the cluster's share of all the source's plays, or of the clustered artists if it counts no plays."""
    if cluster.share_of_plays is None:
        return cluster.size / len(result.artists)
    return sum_plays(cluster.artists) / result.filtered.credited_plays


def sort_clusters_by_share(result: ClusteringResult) -> list[Cluster]:
    """Return the clusters by descending share."""
    return sorted(result.clusters, key=lambda cluster: -get_cluster_share(result, cluster))


def sort_artists_by_popularity(artists: Sequence[Artist]) -> list[Artist]:
    """Return `artists` by descending plays, then by rank. Ties keep their order."""
    return sorted(artists, key=lambda artist: (-(artist.plays or 0), artist.rank or 0))


def list_highlights(result: ClusteringResult) -> dict[str, list[Artist]]:
    """Return the non-empty lists that follow a report's overview, by heading: top artists and discoveries."""
    played = [artist for artist in (*result.artists, *list_nameable_unclustered(result)) if artist.plays]
    top_heading = "Most played" if result.count_noun == "plays" else f"Most {result.count_noun}"
    discovery_heading = f"Discovered: {format_count(len(result.discoveries), 'artist')}"
    if len(result.discoveries) > MAX_HIGHLIGHTS:
        discovery_heading += f", the top {MAX_HIGHLIGHTS}"
    lists = {top_heading: sort_artists_by_popularity(played), discovery_heading: list(result.discoveries)}
    return {heading: artists[:MAX_HIGHLIGHTS] for heading, artists in lists.items() if artists}


def group_artists_by_genre(cluster: Cluster) -> dict[str, list[Artist]]:
    """Return the artists listed under each of the cluster's genres, most popular first."""
    groups: dict[str, list[Artist]] = {genre.name: [] for genre in cluster.genres}
    for artist in sort_artists_by_popularity(cluster.artists):
        groups.setdefault(artist.genre or FALLBACK_GENRE, []).append(artist)
    return groups


def group_artists_compactly(cluster: Cluster) -> dict[str, list[Artist]]:
    """Return `group_artists_by_genre`, with several small genres under one label if there is a large one."""
    groups = group_artists_by_genre(cluster)
    small_genres = [genre.name for genre in cluster.genres if genre.size < MIN_SEPARATE_GENRE_SIZE]
    if 1 < len(small_genres) < len(cluster.genres):
        members = [artist for genre in small_genres for artist in groups.pop(genre)]
        groups[SMALL_GENRES_LABEL] = sort_artists_by_popularity(members)
    if FALLBACK_GENRE in groups:
        groups[FALLBACK_GENRE] = groups.pop(FALLBACK_GENRE)
    return groups


def get_top_centroid_tags(result: ClusteringResult, cluster: Cluster) -> dict[str, float]:
    """Return the centroid's top displayable tags with their mean weights."""
    tags = result.filtered.filter_displayable_tags(list(cluster.centroid)[:MAX_CENTROID_TAG_CANDIDATES])
    return {tag: cluster.centroid[tag] for tag in tags[:MAX_CENTROID_TAGS]}


def get_top_artist_tags(result: ClusteringResult, artist: Artist, limit: int) -> list[str]:
    """Return up to `limit` of the artist's displayable tags, by descending weight."""
    tags = result.filtered.filter_displayable_tags(artist.tags)
    return sorted(tags, key=artist.tags.__getitem__, reverse=True)[:limit]


def list_dated_runs(history: Sequence[ClusteringRun]) -> list[tuple[str, ClusteringRun]]:
    """Return (timestamp, run) pairs. A run that was current on several days appears at its first and last."""
    dated_runs = []
    for run in history:
        first_seen, fetched_at = str(run.first_seen), str(run.fetched_at)
        if first_seen[:10] != fetched_at[:10]:
            dated_runs.append((first_seen, run))
        dated_runs.append((fetched_at, run))
    return dated_runs
