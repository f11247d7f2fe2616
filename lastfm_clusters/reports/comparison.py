"""The output of `compare`: its text, JSON and CSV, and the sentences that its figure shares."""

from ..analysis.comparison import Comparison
from ..text import format_count, format_json, format_percent, format_truncated_list
from .formatting import (
    format_attribution,
    format_cluster_label,
    format_csv,
    format_header,
    select_fields,
    serialize_tuples,
)
from .layout import INDENT, format_table, join_paragraphs, wrap_items, wrap_text

MAX_SHARED_ARTISTS = 40


def render_comparison_text(comparison: Comparison) -> str:
    """Return tables of two sources' shares by cluster and by genre, and their shared artists."""
    cluster_rows = [[f"Share of {describe_share_unit(comparison)} (number of artists)", *comparison.sources]]
    for cluster in comparison.clusters:
        cells = [
            f"{format_percent(share)} ({artist_count:,})"
            for share, artist_count in zip(cluster.shares, cluster.artists, strict=True)
        ]
        cluster_rows.append([format_cluster_label(cluster), *cells])
    genre_rows = [["Genres that differ most", *comparison.sources]]
    genre_rows += [[genre.name, *map(format_percent, genre.shares)] for genre in comparison.genres]
    return join_paragraphs(
        format_header("Comparing", *comparison.metadata) + wrap_text(describe_overlap(comparison)),
        wrap_text(describe_coverage(comparison)),
        format_table(cluster_rows, "<>>"),
        format_table(genre_rows, "<>>") if comparison.genres else [],
        wrap_text(format_truncated_list(comparison.shared, MAX_SHARED_ARTISTS), "In both: "),
        _format_suggestions(comparison),
        wrap_text(format_attribution(*comparison.metadata)),
    )


def _format_suggestions(comparison: Comparison) -> list[str]:
    items = [f"{suggestion.name} (like {suggestion.nearest_artist})" for suggestion in comparison.suggestions]
    return [*wrap_text(f"To try, from {comparison.sources[1]}"), *wrap_items(items, INDENT)] if items else []


def describe_share_unit(comparison: Comparison) -> str:
    """Return what the shares are of, such as "plays", or "plays and tracks" if the sources' units differ."""
    return " and ".join(dict.fromkeys(comparison.share_nouns))


def describe_overlap(comparison: Comparison) -> str:
    """Return sentences with two sources' cluster overlap and number of shared artists."""
    overlap = format_percent(comparison.overlap)
    shared = format_count(len(comparison.shared), "artist")
    return f"Their clusters overlap by {overlap}, counting {describe_share_unit(comparison)}. They share {shared}."


def describe_coverage(comparison: Comparison) -> str:
    """Return a sentence with the clustered fraction of each source."""
    parts = zip(comparison.coverage, comparison.share_nouns, comparison.sources, strict=True)
    shares = " and ".join(f"{format_percent(share)} of the {noun} of {source}" for share, noun, source in parts)
    return f"This covers {shares}."


def render_comparison_json(comparison: Comparison) -> str:
    """Return the output of `compare` as JSON."""
    return format_json(
        {
            **select_fields(comparison, "sources", "by"),
            "clusters": [select_fields(cluster, "id", "name", "artists", "shares") for cluster in comparison.clusters],
            "genres": serialize_tuples(comparison.genres),
            **select_fields(comparison, "shared", "overlap", "coverage"),
            "suggestions": serialize_tuples(comparison.suggestions),
            "credit": format_attribution(*comparison.metadata),
        }
    )


def render_comparison_csv(comparison: Comparison) -> str:
    """Return CSV with a row for each cluster and source."""
    rows = (
        (cluster.id, cluster.name, source, artist_count, share)
        for cluster in comparison.clusters
        for source, artist_count, share in zip(comparison.sources, cluster.artists, cluster.shares, strict=True)
    )
    return format_csv(("cluster", "cluster_name", "source", "artists", "share"), rows)


# By the value of --format.
RENDERERS = {"text": render_comparison_text, "json": render_comparison_json, "csv": render_comparison_csv}
