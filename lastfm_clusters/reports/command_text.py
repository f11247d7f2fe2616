"""The text output of `compare`, `explain`, `choose-k` and `timeline`."""

from collections.abc import Sequence

from ..analysis.comparison import Comparison
from ..analysis.explain import Explanation
from ..analysis.results import ClusteringResult, ReportMetadata
from ..analysis.timeline import Period, Timeline
from ..kmeans.metrics import Sweep
from ..models import BEYOND_LIMIT, LEFT, OUTSIDE_PERIOD, UNCLUSTERED_LABEL, ChartRun
from ..names import get_name_key
from ..text import format_count, format_percent, format_truncated_list
from . import command_summary, formatting, listings, report_summary
from .formatting import format_attribution, format_cluster_label, format_header, format_number
from .layout import INDENT, format_bar, format_labeled_list, format_table, join_paragraphs, wrap_items, wrap_text

MAX_SHARED_ARTISTS = 40
MAX_EXPLAINED_TAGS = 8
EXPLANATION_LABEL_WIDTH = 18
SSE_BAR_WIDTH = 14
SILHOUETTE_BAR_WIDTH = 12
# The number of share columns that fit in one timeline table.
MAX_SHARE_COLUMNS = 10


def render_comparison_text(comparison: Comparison) -> str:
    """Return tables of two sources' shares by cluster and by genre, and their shared artists."""
    cluster_rows = [
        [f"Share of {command_summary.describe_share_unit(comparison)} (number of artists)", *comparison.sources]
    ]
    for cluster in comparison.clusters:
        cells = [
            f"{format_percent(share)} ({artist_count:,})"
            for share, artist_count in zip(cluster.shares, cluster.artists, strict=True)
        ]
        cluster_rows.append([format_cluster_label(cluster), *cells])
    genre_rows = [["Genres that differ most", *comparison.sources]]
    genre_rows += [[genre.name, *map(format_percent, genre.shares)] for genre in comparison.genres]
    return join_paragraphs(
        format_header("Comparing", *comparison.metadata) + wrap_text(command_summary.describe_overlap(comparison)),
        wrap_text(command_summary.describe_coverage(comparison)),
        format_table(cluster_rows, "<>>"),
        format_table(genre_rows, "<>>") if comparison.genres else [],
        wrap_text(format_truncated_list(comparison.shared, MAX_SHARED_ARTISTS), "In both: "),
        _format_suggestions(comparison),
        wrap_text(format_attribution(*comparison.metadata)),
    )


def _format_suggestions(comparison: Comparison) -> list[str]:
    items = [f"{suggestion.name} (like {suggestion.nearest_artist})" for suggestion in comparison.suggestions]
    return [*wrap_text(f"To try, from {comparison.sources[1]}"), *wrap_items(items, INDENT)] if items else []


def render_explanation_text(result: ClusteringResult, explanation: Explanation) -> str:
    """Return an artist's cluster, deciding tags and nearest neighbors, or why it is unclustered."""
    artist = explanation.artist
    exclusion = ""
    if artist.reason:
        description = report_summary.REASON_DESCRIPTIONS[artist.reason]
        hint = "" if artist.reason in (OUTSIDE_PERIOD, LEFT, BEYOND_LIMIT) else report_summary.OVERRIDES_HINT
        exclusion = f"Left out: {artist.reason}. {description} {hint}"
    tag_rows = [["Tags that decided, by weight", "Artist", "Cluster", "Runner-up"]]
    for name, *weights in explanation.deciding_tags:
        tag_rows.append([name, *(f"{weight:.3g}" for weight in weights)])
    neighbor_rows = [["Nearest artists", "Distance", "Cluster"]]
    neighbor_rows += [
        [neighbor.artist.name, format_number(neighbor.distance), format_cluster_label(neighbor.cluster)]
        for neighbor in explanation.nearest
    ]
    options = [format_count(len(result.clusters), "cluster"), *report_summary.describe_options(result)]
    return join_paragraphs(
        format_header(f"{artist.name} in", result),
        wrap_text(exclusion),
        _format_artist_details(result, explanation),
        format_table(tag_rows, "<>>>") if explanation.deciding_tags else [],
        format_table(neighbor_rows, "<><") if explanation.nearest else [],
        wrap_text(f"This is the source's latest clustering: {', '.join(options)}."),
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
        "Run": _describe_chart_run(result.chart_runs.get(get_name_key(artist.name))),
        "Tags": [
            f"{tag} {formatting.format_weight(artist.tags[tag])}"
            for tag in listings.get_top_artist_tags(result, artist, MAX_EXPLAINED_TAGS)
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


def _format_candidate(cluster: formatting.NamedCluster, distance: float) -> str:
    return f"{format_cluster_label(cluster)} (distance {format_number(distance)})"


def render_sweep_text(metadata: ReportMetadata, sweep: Sweep, column_notes: Sequence[str]) -> str:
    """Return a table of the squared error and silhouette of each k, and the suggested k."""
    max_sse = sweep.scores[0].sse or 1
    max_silhouette = max(0.01, *(score.silhouette or 0 for score in sweep.scores))
    markers = command_summary.get_sweep_markers(sweep)
    rows = [["  k", "Squared error", "", "Silhouette", "", ""]]
    rows += [
        [
            str(score.k),
            format_number(score.sse),
            format_bar(score.sse / max_sse, SSE_BAR_WIDTH),
            "-" if score.silhouette is None else f"{score.silhouette:.3f}",
            format_bar((score.silhouette or 0) / max_silhouette, SILHOUETTE_BAR_WIDTH),
            markers.get(score.k, ""),
        ]
        for score in sweep.scores
    ]
    subtitle = wrap_text(" ".join(column_notes)) or wrap_items(report_summary.describe_options(metadata))
    return join_paragraphs(
        format_header("Choosing k for", metadata) + subtitle,
        format_table(rows, ">><><<"),
        wrap_text(command_summary.describe_sweep(sweep)),
        wrap_text(format_attribution(metadata)) if metadata.tags_from else [],
    )


def render_timeline_text(timeline: Timeline) -> str:
    """Return tables of each period's plays, top genre, top artist and cluster shares."""
    result = timeline.result
    rows = [[timeline.by.capitalize(), result.count_noun.capitalize(), "Top genre", "Top artist"]]
    rows += [
        [period.period, f"{period.total_plays:,}", period.top_genre or "-", period.top_artist or "-"]
        for period in timeline.periods
    ]
    return join_paragraphs(
        format_header("Timeline of", result),
        format_table(rows, "<><<"),
        [f"Each cluster's share of the {result.count_noun}, by {timeline.by} in UTC"],
        *_format_share_tables(timeline),
        wrap_text(format_attribution(result)),
    )


def _format_share_tables(timeline: Timeline) -> list[list[str]]:
    """Return a legend paragraph and a table paragraph for each group of MAX_SHARE_COLUMNS clusters."""
    periods = timeline.periods
    legends = []
    columns = []
    for cluster in listings.sort_clusters_by_share(timeline.result):
        legends.append(format_cluster_label(cluster))
        columns.append([f"{cluster.id}.", *(_format_share(period.clusters[cluster.id], period) for period in periods)])
    if any(period.unclustered for period in periods):
        legends.append(f"none: {UNCLUSTERED_LABEL}")
        columns.append(["none", *(_format_share(period.unclustered, period) for period in periods)])
    period_column = [timeline.by.capitalize(), *(period.period for period in periods)]
    paragraphs = []
    for start in range(0, len(columns), MAX_SHARE_COLUMNS):
        group = slice(start, start + MAX_SHARE_COLUMNS)
        rows = zip(period_column, *columns[group], strict=True)
        paragraphs.append(wrap_items(legends[group]))
        paragraphs.append(format_table(rows, "<" + ">" * len(columns[group])))
    return paragraphs


def _format_share(plays: int, period: Period) -> str:
    return format_percent(plays / period.plays) if plays else "-"
