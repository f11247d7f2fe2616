"""report.txt, and its shorter form for a terminal."""

from ...analysis.results import ClusteringResult
from ...models import BEYOND_LIMIT, UNCLUSTERED_LABEL, Artist, Cluster
from ...text import format_percent
from ..changes import format_changes
from ..formatting import format_attribution, format_header, format_weight
from ..layout import (
    INDENT,
    LINE_WIDTH,
    format_bar,
    format_labeled_list,
    format_table,
    join_paragraphs,
    truncate_list,
    wrap_items,
    wrap_text,
)
from .summary import (
    REPORT_TITLE_PREFIX,
    SMALL_GENRES_LABEL,
    describe_cluster_size,
    describe_left_out,
    describe_method,
    describe_result,
    describe_unnamed,
    get_top_centroid_tags,
    group_artists_compactly,
    list_highlights,
    list_nameable_unclustered,
    sort_clusters_by_share,
)

# On a screen, a report of more than SCREEN_MAX_ARTISTS shows SCREEN_LIST_LIMIT items of each list.
SCREEN_MAX_ARTISTS = 300
SCREEN_LIST_LIMIT = 6
METHOD_LABEL_WIDTH = 15
SHARE_BAR_WIDTH = 16


def render_report_text(result: ClusteringResult, for_screen: bool = False) -> str:
    """Return the text report. With `for_screen`, truncate the lists of a large one."""
    is_truncated = for_screen and len(result.artists) + len(result.unclustered) > SCREEN_MAX_ARTISTS
    limit = SCREEN_LIST_LIMIT if is_truncated else None
    change_summary, change_details = format_changes(result, is_shared=True)
    method = ["Method"]
    for label, phrases in describe_method(result).items():
        method += format_labeled_list(label, phrases, METHOD_LABEL_WIDTH)
    header = format_header(REPORT_TITLE_PREFIX, result, title=result.title)
    return join_paragraphs(
        [*header, *wrap_text(describe_result(result))],
        change_summary,
        _format_overview(result),
        *(
            [heading, *wrap_items(map(_format_artist, artists), INDENT)]
            for heading, artists in list_highlights(result).items()
        ),
        *(_format_cluster(result, cluster, limit) for cluster in sort_clusters_by_share(result)),
        [] if is_truncated else change_details,
        _format_unclustered(result, 2 * SCREEN_LIST_LIMIT if is_truncated else None),
        ["The full lists are in report.txt."] if is_truncated else [],
        method,
        wrap_text(format_attribution(result)),
    )


def _format_overview(result: ClusteringResult) -> list[str]:
    has_plays = result.clusters[0].share_of_plays is not None
    entries = [
        (str(cluster.id), cluster.name, cluster.size, result.get_share(cluster))
        for cluster in sort_clusters_by_share(result)
    ]
    if left_out_share := result.left_out_share:
        entries.append(("", f"({UNCLUSTERED_LABEL})", result.left_out_count, left_out_share))
    max_share = max(share for *_, share in entries)
    rows = [[" id", "Cluster", "Artists", result.count_noun.capitalize() if has_plays else "Share", ""]]
    for cluster_id, name, size, share in entries:
        bar = format_bar(share / max_share, SHARE_BAR_WIDTH)
        rows.append([cluster_id, name, f"{size:,}", format_percent(share), bar])
    return format_table(rows, "><>><")


def _format_cluster(result: ClusteringResult, cluster: Cluster, limit: int | None) -> list[str]:
    lines = wrap_text(f"{cluster.name} ({describe_cluster_size(result, cluster)})", f"{cluster.id:>3}  ")
    lines.append(INDENT.ljust(LINE_WIDTH, "-"))
    for label, artists in group_artists_compactly(cluster).items():
        items = list(map(_format_artist, artists))
        if label == SMALL_GENRES_LABEL:
            items = [f"{item} [{artist.genre}]" for item, artist in zip(items, artists, strict=True)]
        lines += format_labeled_list(label, truncate_list(items, limit))
    tags = [f"{tag} {format_weight(weight)}" for tag, weight in get_top_centroid_tags(result, cluster).items()]
    return lines + format_labeled_list("(mean tags)", tags)


def _format_artist(artist: Artist) -> str:
    return f"{artist.name} ({artist.plays:,})" if artist.plays else artist.name


def _format_unclustered(result: ClusteringResult, limit: int | None) -> list[str]:
    if not result.left_out_count:
        return []
    artists_by_reason: dict[str, list[str]] = {}
    for artist in list_nameable_unclustered(result):
        if artist.reason != BEYOND_LIMIT:  # Those can be most of a file.
            artists_by_reason.setdefault(str(artist.reason), []).append(_format_artist(artist))
    lines = [f"Left out: {describe_left_out(result)}"]
    for reason, artists in artists_by_reason.items():
        lines += format_labeled_list(reason, truncate_list(artists, limit))
    return lines + wrap_text(describe_unnamed(result), INDENT)
