"""The output of `timeline`: its text, JSON and CSV."""

from collections.abc import Iterator

from ..analysis.timeline import Period, Timeline
from ..models import UNCLUSTERED_LABEL
from ..text import format_count, format_json, format_percent
from .cluster.summary import sort_clusters_by_share
from .formatting import format_attribution, format_cluster_label, format_csv, format_header, serialize_source
from .layout import format_table, join_paragraphs, truncate_list, wrap_items, wrap_text

# The number of share columns that fit in one timeline table.
MAX_SHARE_COLUMNS = 10
TIMELINE_COLUMNS = (
    "period",
    "cluster",
    "cluster_name",
    "plays",
    "share",
    "top_genre",
    "top_artist",
    "distinctive_genre",
)


def render_timeline_text(timeline: Timeline) -> str:
    """Return tables of each bulk period's plays, genres, top artist and cluster shares."""
    result = timeline.result
    rows = [[timeline.by.capitalize(), result.count_noun.capitalize(), "Top genre", "Distinctive genre", "Top artist"]]
    for period in timeline.bulk_periods:
        names = period.top_genre, period.distinctive_genre, period.top_artist
        rows.append([format_period_label(timeline, period), f"{period.total_plays:,}", *(n or "-" for n in names)])
    return join_paragraphs(
        format_header("Timeline of", result),
        format_table(rows, "<><<<"),
        wrap_text(" ".join(describe_coverage(timeline))),
        [f"Each cluster's share of the {result.count_noun}, by {timeline.by} in UTC"],
        *_format_share_tables(timeline),
        wrap_text(format_attribution(result)),
    )


def format_period_label(timeline: Timeline, period: Period) -> str:
    """Return the year or month, with an asterisk if it is partial."""
    return f"{period.period}*" if period.period in timeline.partial_periods else period.period


def describe_coverage(timeline: Timeline) -> Iterator[str]:
    """Yield a sentence about the plays outside the bulk periods, and one about the partial periods."""
    if outliers := [item for item in timeline.periods if item.total_plays and item not in timeline.bulk_periods]:
        count = format_count(sum(period.total_plays for period in outliers), timeline.result.count_noun[:-1])
        yield f"Not shown: {count} in {', '.join(truncate_list([period.period for period in outliers], 3))}."
    if timeline.partial_periods:
        yield f"* Covers only part of {' and '.join(timeline.partial_periods)}."


def _format_share_tables(timeline: Timeline) -> list[list[str]]:
    """Return a legend paragraph and a table paragraph for each group of MAX_SHARE_COLUMNS clusters."""
    periods, clusters = timeline.bulk_periods, sort_clusters_by_share(timeline.result)
    legends = list(map(format_cluster_label, clusters))
    columns = [[f"{c.id}.", *(_format_share(period.clusters[c.id], period) for period in periods)] for c in clusters]
    if any(period.unclustered for period in periods):
        legends.append(f"none: {UNCLUSTERED_LABEL}")
        columns.append(["none", *(_format_share(period.unclustered, period) for period in periods)])
    period_column = [timeline.by.capitalize(), *(format_period_label(timeline, period) for period in periods)]
    paragraphs = []
    for start in range(0, len(columns), MAX_SHARE_COLUMNS):
        group = slice(start, start + MAX_SHARE_COLUMNS)
        rows = zip(period_column, *columns[group], strict=True)
        paragraphs.append(wrap_items(legends[group]))
        paragraphs.append(format_table(rows, "<" + ">" * len(columns[group])))
    return paragraphs


def _format_share(plays: int, period: Period) -> str:
    return format_percent(plays / period.plays) if plays else "-"


def render_timeline_json(timeline: Timeline) -> str:
    """Return the output of `timeline` as JSON."""
    content = {"by": timeline.by, "names": timeline.result.cluster_names, "periods": list(map(vars, timeline.periods))}
    return format_json(serialize_source(timeline.result) | content)


def render_timeline_csv(timeline: Timeline) -> str:
    """Return CSV with a row for each period and cluster."""
    return format_csv(TIMELINE_COLUMNS, iter_timeline_rows(timeline))


def iter_timeline_rows(timeline: Timeline) -> Iterator[tuple[object, ...]]:
    """Yield the values of TIMELINE_COLUMNS for each period and cluster. Unclustered plays have the cluster None."""
    cluster_names = timeline.result.cluster_names
    for period in timeline.periods:
        for cluster_id, plays in (*period.clusters.items(), (None, period.unclustered)):
            share = plays / period.plays if period.plays else None
            names = period.top_genre, period.top_artist, period.distinctive_genre
            yield period.period, cluster_id, cluster_names.get(cluster_id or 0), plays, share, *names


# By the value of --format.
RENDERERS = {"text": render_timeline_text, "json": render_timeline_json, "csv": render_timeline_csv}
