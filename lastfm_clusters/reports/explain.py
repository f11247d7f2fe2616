"""The output of `explain`: its text and JSON."""

from ..analysis.explain import Explanation
from ..analysis.results import ClusteringResult
from ..models import BEYOND_LIMIT, LEFT, OUTSIDE_PERIOD, ChartRun, Cluster
from ..text import format_count, format_json
from .cluster.summary import OVERRIDES_HINT, REASON_DESCRIPTIONS, describe_options
from .formatting import (
    format_attribution,
    format_cluster_label,
    format_header,
    format_number,
    format_weight,
    serialize_chart_run,
    serialize_source,
)
from .layout import format_labeled_list, format_table, join_paragraphs, wrap_text

MAX_EXPLAINED_TAGS = 8
EXPLANATION_LABEL_WIDTH = 18


def render_explanation_text(explanation: Explanation) -> str:
    """Return an artist's cluster, deciding tags and nearest neighbors, or why it is unclustered."""
    result, artist = explanation.result, explanation.artist
    exclusion = ""
    if artist.reason:
        description = REASON_DESCRIPTIONS[artist.reason]
        hint = "" if artist.reason in (OUTSIDE_PERIOD, LEFT, BEYOND_LIMIT) else OVERRIDES_HINT
        exclusion = f"Left out: {artist.reason}. {description} {hint}"
    tag_rows = [["Tags that decided, by weight", "Artist", "Cluster", "Runner-up"]]
    for name, *weights in explanation.deciding_tags:
        tag_rows.append([name, *(f"{weight:.3g}" for weight in weights)])
    neighbor_rows = [["Nearest artists", "Distance", "Cluster"]]
    neighbor_rows += [
        [neighbor.artist.name, format_number(neighbor.distance), format_cluster_label(neighbor.cluster)]
        for neighbor in explanation.nearest
    ]
    options = [format_count(len(result.clusters), "cluster"), *describe_options(result)]
    return join_paragraphs(
        format_header(f"{artist.name} in", result),
        wrap_text(exclusion),
        _format_artist_details(result, explanation),
        format_table(tag_rows, "<>>>") if explanation.deciding_tags else [],
        format_table(neighbor_rows, "<><") if explanation.nearest else [],
        wrap_text(f"This clustering has {', '.join(options)}."),
        wrap_text(format_attribution(result)),
    )


def _format_artist_details(result: ClusteringResult, explanation: Explanation) -> list[str]:
    artist = explanation.artist
    details = {
        "Cluster": [_format_candidate(*explanation.assigned)] if explanation.assigned else [],
        "Listed under": [artist.genre] if artist.genre else [],
        "Runner-up": [_format_candidate(*explanation.runner_up)] if explanation.runner_up else [],
        "Rank": [f"#{artist.rank}"] if artist.rank else [],
        result.count_noun.capitalize(): [f"{artist.plays:,}"] if artist.plays else [],
        "Run": _describe_chart_run(result.get_chart_run(artist)),
        "Tags": [
            f"{tag} {format_weight(artist.tags[tag])}" for tag in result.get_top_tags(artist.tags, MAX_EXPLAINED_TAGS)
        ],
    }
    lines = []
    for label, items in details.items():
        lines += format_labeled_list(label, items, EXPLANATION_LABEL_WIDTH)
    return lines


def _describe_chart_run(run: ChartRun | None) -> list[str]:
    if not run:
        return []
    days = " to ".join(dict.fromkeys([run.first, run.last]))
    return [days, format_count(run.snapshots, "snapshot"), *([f"peak #{run.peak}"] if run.peak else [])]


def _format_candidate(cluster: Cluster, distance: float) -> str:
    return f"{format_cluster_label(cluster)} (distance {format_number(distance)})"


def render_explanation_json(explanation: Explanation) -> str:
    """Return the output of `explain` as JSON."""
    result, artist = explanation.result, explanation.artist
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
            "chart_run": serialize_chart_run(result.get_chart_run(artist)),
            **serialize_source(result),
            "fetched_at": result.fetched_at,
        }
    )


# By the value of --format.
RENDERERS = {"text": render_explanation_text, "json": render_explanation_json}
