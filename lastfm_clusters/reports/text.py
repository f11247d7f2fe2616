"""The text of a clustering report and of `changes`."""

from collections.abc import Sequence

from ..analysis.results import ClusteringResult
from ..models import UNCLUSTERED_LABEL, Artist, Cluster
from ..text import format_percent
from . import formatting, listings, report_summary
from .change_summary import REGROUPED_NOTE, build_change_sections, describe_no_change
from .layout import (
    INDENT,
    LINE_WIDTH,
    format_bar,
    format_labeled_list,
    format_table,
    join_paragraphs,
    wrap_items,
    wrap_text,
)

# On a screen, a report of more than SCREEN_MAX_ARTISTS shows SCREEN_LIST_LIMIT items of each list.
SCREEN_MAX_ARTISTS = 300
SCREEN_LIST_LIMIT = 6
CHANGE_LABEL_WIDTH = 19
METHOD_LABEL_WIDTH = 15
SHARE_BAR_WIDTH = 16


def render_report_text(result: ClusteringResult, for_screen: bool = False) -> str:
    """Return the text report. With `for_screen`, truncate the lists of a large one."""
    is_truncated = for_screen and len(result.artists) + len(result.unclustered) > SCREEN_MAX_ARTISTS
    limit = SCREEN_LIST_LIMIT if is_truncated else None
    change_summary, change_details = _format_changes(result, is_shared=True)
    method = ["Method"]
    for label, phrases in report_summary.describe_method(result).items():
        method += format_labeled_list(label, phrases, METHOD_LABEL_WIDTH)
    header = formatting.format_header(report_summary.REPORT_TITLE_PREFIX, result, title=result.title)
    return join_paragraphs(
        [*header, *wrap_text(report_summary.describe_result(result))],
        change_summary,
        _format_overview(result),
        *(
            [heading, *wrap_items(map(_format_artist, artists), INDENT)]
            for heading, artists in listings.list_highlights(result).items()
        ),
        *(_format_cluster(result, cluster, limit) for cluster in listings.sort_clusters_by_share(result)),
        [] if is_truncated else change_details,
        _format_unclustered(result, 2 * SCREEN_LIST_LIMIT if is_truncated else None),
        ["The full lists are in report.txt."] if is_truncated else [],
        method,
        wrap_text(formatting.format_attribution(result)),
    )


def render_changes_text(result: ClusteringResult) -> str:
    """Return the output of `changes`, or the reason why there is nothing to compare."""
    if result.changes:
        paragraphs = list(_format_changes(result, is_shared=False))
    elif result.fetched_at:
        hint = "To compare with any older snapshot, add --since DATE."
        paragraphs = [wrap_text(f"No earlier snapshot has been clustered with these settings. {hint}")]
    else:
        paragraphs = [wrap_text("A tag table and the sample have no history.")]
    return join_paragraphs(
        formatting.format_header("Changes in", result),
        *paragraphs,
        wrap_text(formatting.format_attribution(result)),
    )


def _format_changes(result: ClusteringResult, is_shared: bool) -> tuple[list[str], list[str]]:
    """Return the lines of the summary, and the lines of the full lists that the summary truncates."""
    changes = result.changes
    if not changes:
        return [], []
    summary = [f"Since {formatting.format_timestamp(changes.since)}"]
    if changes.regrouped:
        summary += wrap_text(REGROUPED_NOTE, INDENT)
    details: list[str] = []
    sections = build_change_sections(result, changes, is_shared)
    for section in sections:
        items = [str(item) for item in section.items]
        preview = _truncate_list(items, section.preview_limit)
        summary += format_labeled_list(section.label, preview, CHANGE_LABEL_WIDTH)
        if len(preview) < len(items):
            details += format_labeled_list(section.label, items, CHANGE_LABEL_WIDTH)
    if not sections:
        summary += wrap_text(describe_no_change(changes), INDENT)
    return summary, ["Changes in full", *details] if details else []


def _truncate_list(items: Sequence[str], limit: int | None) -> Sequence[str]:
    """Replace the items after `limit` with their count, if there are at least two."""
    if limit is None or len(items) <= limit + 1:
        return items
    return [*items[:limit], f"and {len(items) - limit:,} more"]


def _format_overview(result: ClusteringResult) -> list[str]:
    has_plays = result.clusters[0].share_of_plays is not None
    entries = [
        (str(cluster.id), cluster.name, cluster.size, listings.get_cluster_share(result, cluster))
        for cluster in listings.sort_clusters_by_share(result)
    ]
    if left_out_share := report_summary.get_left_out_share(result):
        entries.append(("", f"({UNCLUSTERED_LABEL})", report_summary.count_left_out(result), left_out_share))
    max_share = max(share for *_, share in entries)
    rows = [[" id", "Cluster", "Artists", result.count_noun.capitalize() if has_plays else "Share", ""]]
    for cluster_id, name, size, share in entries:
        bar = format_bar(share / max_share, SHARE_BAR_WIDTH)
        rows.append([cluster_id, name, f"{size:,}", format_percent(share), bar])
    return format_table(rows, "><>><")


def _format_cluster(result: ClusteringResult, cluster: Cluster, limit: int | None) -> list[str]:
    lines = wrap_text(f"{cluster.name} ({report_summary.describe_cluster_size(result, cluster)})", f"{cluster.id:>3}  ")
    lines.append(INDENT.ljust(LINE_WIDTH, "-"))
    for label, artists in listings.group_artists_compactly(cluster).items():
        items = list(map(_format_artist, artists))
        if label == listings.SMALL_GENRES_LABEL:
            items = [f"{item} [{artist.genre}]" for item, artist in zip(items, artists, strict=True)]
        lines += format_labeled_list(label, _truncate_list(items, limit))
    tags = [
        f"{tag} {formatting.format_weight(weight)}"
        for tag, weight in listings.get_top_centroid_tags(result, cluster).items()
    ]
    return lines + format_labeled_list("(mean tags)", tags)


def _format_artist(artist: Artist) -> str:
    return f"{artist.name} ({artist.plays:,})" if artist.plays else artist.name


def _format_unclustered(result: ClusteringResult, limit: int | None) -> list[str]:
    if not report_summary.count_left_out(result):
        return []
    artists_by_reason: dict[str, list[str]] = {}
    for artist in listings.list_displayed_unclustered(result):
        artists_by_reason.setdefault(str(artist.reason), []).append(_format_artist(artist))
    lines = [f"Left out: {report_summary.describe_left_out(result)}"]
    for reason, artists in artists_by_reason.items():
        lines += format_labeled_list(reason, _truncate_list(artists, limit))
    return lines + wrap_text(report_summary.describe_unnamed(result), INDENT)
