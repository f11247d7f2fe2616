"""A report's data files: report.json, tree.json, report.csv, history.csv and genres.csv."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ...analysis.results import ClusteringResult
from ...models import Artist, Cluster
from ...text import format_json
from ..changes import serialize_changes
from ..formatting import (
    format_csv,
    format_source_label,
    select_fields,
    serialize_chart_run,
    serialize_source,
    serialize_tuples,
)
from .summary import list_dated_runs

REPORT_FORMAT = 1

MEMBER_KEYS = ("name", "plays", "distance", "rank", "genre", "first_played")
UNCLUSTERED_KEYS = ("name", "reason", "rank", "plays", "first_played")
REPORT_COLUMNS = ("artist", "cluster", "cluster_name", "plays", "distance", "reason", "source", "genre", "rank", "date")


def render_report_json(result: ClusteringResult) -> str:
    """Return report.json."""
    previous = result.previous_period
    return format_json(
        {
            "format": REPORT_FORMAT,
            **serialize_source(result),
            "fetched_at": result.fetched_at,
            "period": result.period and {"from": result.period.first_day, "to": result.period.last_day},
            **select_fields(result, "total_plays", "tags_from"),
            "settings": vars(result.settings),
            **select_fields(result, "sse", "silhouette", "silhouette_sample"),
            "clusters": [_serialize_cluster(result, cluster) for cluster in result.clusters],
            "unclustered": [_serialize_artist(result, artist, UNCLUSTERED_KEYS) for artist in result.unclustered],
            "changes": serialize_changes(result.changes),
            "trend": result.trend and {"since": result.trend.since, "genres": serialize_tuples(result.trend.genres)},
            "discoveries": result.discoveries and [artist.name for artist in result.discoveries],
            "previous_period": previous
            and {
                "from": previous.from_,
                **select_fields(previous, "to", "total_plays"),
                "genres": serialize_tuples(previous.genres),
            },
            "corrections": result.corrections,
            "tags": vars(result.tags),
        }
    )


def _serialize_artist(result: ClusteringResult, artist: Artist, keys: Sequence[str]) -> dict[str, Any]:
    run = result.get_chart_run(artist) if result.is_service_list else None
    return {**select_fields(artist, *keys), "chart_run": serialize_chart_run(run)}


def _serialize_cluster(result: ClusteringResult, cluster: Cluster) -> dict[str, Any]:
    return {
        **select_fields(cluster, "id", "name", "mixed"),
        "genres": serialize_tuples(cluster.genres),
        **select_fields(cluster, "centroid", "share_of_plays"),
        "artists": [_serialize_artist(result, artist, MEMBER_KEYS) for artist in cluster.artists],
    }


def render_tree_json(result: ClusteringResult) -> str:
    """Return tree.json: the source, its clusters and their artists as nested nodes."""
    children = [
        {
            "name": cluster.name,
            "id": cluster.id,
            "children": [{"name": artist.name, "genre": artist.genre} for artist in cluster.artists],
        }
        for cluster in result.clusters
    ]
    return format_json({"name": format_source_label(result), "children": children})


def render_report_csv(result: ClusteringResult) -> str:
    """Return report.csv."""
    return format_csv(REPORT_COLUMNS, iter_report_rows(result))


def iter_report_rows(result: ClusteringResult) -> Iterator[tuple[object, ...]]:
    """Yield the values of REPORT_COLUMNS for each artist, with the unclustered artists last."""
    source = format_source_label(result)
    cluster_names = result.cluster_names
    for artists in (*(cluster.artists for cluster in result.clusters), result.unclustered):
        for artist in artists:
            yield (
                artist.name,
                artist.cluster,
                cluster_names.get(artist.cluster or 0),
                artist.plays,
                artist.distance,
                artist.reason,
                source,
                artist.genre,
                artist.rank,
                result.fetched_at,
            )


def render_history_csv(result: ClusteringResult) -> str:
    """Return history.csv, with a row for each date and cluster."""
    rows = []
    previous_run = None
    for timestamp, run in list_dated_runs(result.history):
        # A run that is listed at two dates was regrouped at the first.
        regrouped = "true" if run.regrouped and run is not previous_run else "false"
        rows += [(timestamp, item.id, item.name, item.size, item.share_of_plays, regrouped) for item in run.clusters]
        previous_run = run
    return format_csv(("date", "cluster", "cluster_name", "artists", "share_of_plays", "regrouped"), rows)


def render_genres_csv(result: ClusteringResult) -> str:
    """Return genres.csv, with a row for each date and genre."""
    # Years of history give 100,000s of rows, for which `format_csv` would take a second.
    quote_genre = cache(lambda genre: format_csv([], [[genre]]).strip())
    lines = ["date,genre,artists,share_of_plays,share_of_all_plays\n"]
    for timestamp, run in list_dated_runs(result.history):
        genres, total_plays, clustered_plays = result.genre_history[run.snapshot_id]
        for genre, (artist_count, plays) in genres.items():
            shares = f"{plays / clustered_plays},{plays / total_plays}" if clustered_plays else ","
            lines.append(f'"{timestamp}",{quote_genre(genre)},{artist_count},{shares}\n')
    return "".join(lines)
