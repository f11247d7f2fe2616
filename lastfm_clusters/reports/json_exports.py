"""All JSON output: the report's files, and each command's --format json."""

from typing import Any

from ..analysis.changes import Changes
from ..analysis.comparison import Comparison
from ..analysis.explain import Explanation
from ..analysis.new_plays import NewPlays
from ..analysis.results import ClusteringResult, ReportMetadata
from ..analysis.timeline import Timeline
from ..kmeans.metrics import Sweep
from ..models import Cluster
from ..names import get_name_key
from ..text import format_json
from .formatting import format_attribution, format_source_label

REPORT_FORMAT = 1


def _serialize_source(metadata: ReportMetadata) -> dict[str, Any]:
    return {"source": metadata.source, "note": metadata.note, "credit": format_attribution(metadata)}


def render_report_json(result: ClusteringResult) -> str:
    """Return report.json."""
    unclustered = [
        {
            "name": artist.name,
            "reason": artist.reason,
            "rank": artist.rank,
            "plays": artist.plays,
            "first_played": artist.first_played,
        }
        for artist in result.unclustered
    ]
    return format_json(
        {
            "format": REPORT_FORMAT,
            **_serialize_source(result),
            "fetched_at": result.fetched_at,
            "period": result.period and {"from": result.period.first_day, "to": result.period.last_day},
            "total_plays": result.total_plays,
            "tags_from": result.tags_from,
            "settings": result.settings.to_dict() | {"auto_k": result.settings.auto_k},
            "sse": result.sse,
            "silhouette": result.silhouette,
            "silhouette_sample": result.silhouette_sample,
            "clusters": [_serialize_cluster(cluster) for cluster in result.clusters],
            "unclustered": unclustered,
            "changes": _serialize_changes(result.changes),
            "corrections": result.corrections,
            "tags": {
                "kept": result.tags.kept,
                "merged": result.tags.merged,
                "dropped": result.tags.dropped,
                "abusive": result.tags.abusive,
                "own_names": result.tags.own_names,
                "outside_top": result.tags.outside_top,
                "unmatched": result.tags.unmatched,
            },
        }
    )


def _serialize_cluster(cluster: Cluster) -> dict[str, Any]:
    return {
        "id": cluster.id,
        "name": cluster.name,
        "mixed": cluster.mixed,
        "genres": [{"name": genre.name, "size": genre.size} for genre in cluster.genres],
        "centroid": cluster.centroid,
        "share_of_plays": cluster.share_of_plays,
        "artists": [
            {
                "name": artist.name,
                "plays": artist.plays,
                "distance": artist.distance,
                "rank": artist.rank,
                "genre": artist.genre,
                "first_played": artist.first_played,
            }
            for artist in cluster.artists
        ],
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


def render_changes_json(result: ClusteringResult) -> str:
    """Return the changes as JSON, which is null if there is no earlier clustering."""
    return format_json(_serialize_changes(result.changes))


def _serialize_changes(changes: Changes | None) -> dict[str, Any] | None:
    if changes is None:
        return None
    return {
        "since": changes.since,
        "entered": changes.entered,
        "reentered": changes.reentered,
        "left": changes.left,
        "moved": [{"name": move.name, "from": move.from_, "to": move.to} for move in changes.moved],
        "resized": [
            {"id": cluster.id, "name": cluster.name, "before": cluster.before, "after": cluster.after}
            for cluster in changes.resized
        ],
        "ranks": [{"name": rank.name, "before": rank.before, "after": rank.after} for rank in changes.ranks],
        "genres": [{"name": genre.name, "before": genre.before, "after": genre.after} for genre in changes.genres],
        "lost_tags": changes.lost_tags,
        "gained_tags": changes.gained_tags,
        "regrouped": changes.regrouped,
        "new_plays": changes.new_plays and _serialize_new_plays(changes.new_plays),
    }


def _serialize_new_plays(new_plays: NewPlays) -> dict[str, Any]:
    return {
        "artists": [{"name": artist.name, "plays": artist.plays} for artist in new_plays.artists],
        "genres": [{"name": genre.name, "before": genre.before, "after": genre.after} for genre in new_plays.genres],
    }


def render_comparison_json(comparison: Comparison) -> str:
    """Return the output of `compare` as JSON."""
    clusters = [
        {"id": cluster.id, "name": cluster.name, "artists": cluster.artists, "shares": cluster.shares}
        for cluster in comparison.clusters
    ]
    return format_json(
        {
            "sources": comparison.sources,
            "by": comparison.by,
            "clusters": clusters,
            "genres": [{"name": genre.name, "shares": genre.shares} for genre in comparison.genres],
            "shared": comparison.shared,
            "overlap": comparison.overlap,
            "coverage": comparison.coverage,
            "suggestions": [
                {"name": item.name, "cluster": item.cluster, "nearest_artist": item.nearest_artist}
                for item in comparison.suggestions
            ],
            "credit": format_attribution(*comparison.metadata),
        }
    )


def render_explanation_json(result: ClusteringResult, explanation: Explanation) -> str:
    """Return the output of `explain` as JSON."""
    artist = explanation.artist
    run = result.chart_runs.get(get_name_key(artist.name))
    return format_json(
        {
            "name": artist.name,
            "cluster": explanation.assigned.cluster.id if explanation.assigned else None,
            "genre": artist.genre,
            "rank": artist.rank,
            "runner_up": explanation.runner_up.cluster.id if explanation.runner_up else None,
            "deciding_tags": [tag.name for tag in explanation.deciding_tags],
            "nearest": [neighbor.artist.name for neighbor in explanation.nearest],
            "reason": artist.reason,
            "chart_run": run and {"first": run.first, "last": run.last, "peak": run.peak, "snapshots": run.snapshots},
            **_serialize_source(result),
            "fetched_at": result.fetched_at,
        }
    )


def render_sweep_json(metadata: ReportMetadata, sweep: Sweep) -> str:
    """Return the output of `choose-k` as JSON."""
    scores = [{"k": score.k, "sse": score.sse, "silhouette": score.silhouette} for score in sweep.scores]
    return format_json(
        {
            "scores": scores,
            "elbow": sweep.elbow,
            "suggested": sweep.suggested,
            "clear": sweep.clear,
            "silhouette_sample": sweep.silhouette_sample,
            **_serialize_source(metadata),
        }
    )


def render_timeline_json(timeline: Timeline) -> str:
    """Return the output of `timeline` as JSON."""
    cluster_names = timeline.result.cluster_names
    periods = [
        {
            "period": period.period,
            "plays": period.plays,
            "total_plays": period.total_plays,
            "clusters": period.clusters,
            "unclustered": period.unclustered,
            "top_genre": period.top_genre,
            "top_artist": period.top_artist,
        }
        for period in timeline.periods
    ]
    return format_json(
        {**_serialize_source(timeline.result), "by": timeline.by, "names": cluster_names, "periods": periods}
    )
