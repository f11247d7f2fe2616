"""report.html, and the JSON data that its scripts display."""

import base64
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.results import ClusteringResult
from ...analysis.timeline import build_timeline
from ...models import BEYOND_LIMIT, LEFT, Artist, Cluster
from ...names import SEARCH_PATTERN, SEARCH_REPLACEMENTS
from ...text import format_percent, sanitize_text
from ..changes import ChangeBlock, build_change_blocks
from ..figures import svg
from ..figures.timeline import render_timeline_svg
from ..figures.tree import render_tree_svg
from ..figures.trend import TrendFigure
from ..formatting import format_period, format_timestamp, format_weight, get_attributions
from ..templating import render_page
from .summary import (
    REASON_DESCRIPTIONS,
    SMALL_GENRES_LABEL,
    describe_cluster_size,
    describe_left_out,
    describe_method,
    describe_unnamed,
    format_report_title,
    get_top_centroid_tags,
    group_artists_compactly,
    list_highlights,
    list_nameable_unclustered,
    list_notes,
    list_totals,
    sort_artists_by_popularity,
    sort_clusters_by_share,
)

MAX_ARTIST_TAGS = 6
# The page can find this many of the artists that have left the source, the most recent first.
MAX_REMOVED_ARTISTS = 1000
# By CSS class. Each figure is rendered at both widths, so that its text is also legible on a phone.
FIGURE_WIDTHS = {"wide": svg.DEFAULT_WIDTH, "narrow": svg.NARROW_WIDTH}

# From a figure's name to a function that returns its SVG for a width.
FigureRenderers = Mapping[str, Callable[[int], str]]


def create_figure_renderers(result: ClusteringResult) -> FigureRenderers:
    """Return the figures that `result` has. They are cached, because the page and the files share them."""
    renderers: dict[str, Callable[[int], str]] = {"tree": partial(render_tree_svg, result)}
    if result.filtered.snapshot.monthly_plays:
        renderers["timeline"] = partial(render_timeline_svg, build_timeline(result))
    if result.genre_history:
        renderers["trend"] = TrendFigure(result).render_svg
    return {name: cache(render) for name, render in renderers.items()}


def render_report_page(result: ClusteringResult, renderers: FigureRenderers) -> str:
    """Return report.html."""
    blocks = build_change_blocks(result, is_brief=True)
    highlights = list_highlights(result)
    mentioned_names = {artist.name for highlighted in highlights.values() for artist in highlighted}
    mentioned_names.update(item.name for block in blocks for section in block.sections for item in section.items)
    unclustered = list_nameable_unclustered(result)
    # Clustered artists come first, so that an artist's index is also its row in the dataset.
    artists = [
        *result.artists,
        *(artist for artist in unclustered if artist.reason != BEYOND_LIMIT or artist.name in mentioned_names),
        *_list_removed_artists(result),
    ]
    has_artists_beyond_limit = any(artist.reason == BEYOND_LIMIT for artist in result.unclustered)
    left_out_share = result.left_out_share
    artist_indices = {artist.name: index for index, artist in enumerate(artists)}
    artist_columns, tag_names = _serialize_artists(result, artists)
    data = {
        "hasCustomTitle": bool(result.title),
        "period": result.period and format_period(result.period),
        "isPeriodReport": bool(result.options.period),
        "monthlyPlays": sorted(result.filtered.selected.monthly_plays.items()),
        "totals": list_totals(result),
        "notes": list(map(sanitize_text, list_notes(result))),
        "fetchedAt": result.fetched_at and format_timestamp(result.fetched_at),
        "discoveryCount": len(result.discoveries or ()),
        "hasPreviousPeriod": bool(result.previous_period),
        "service": result.tags_from,
        "countNoun": result.count_noun,
        "countLabel": result.count_noun.capitalize(),
        "artists": artist_columns,
        "tagNames": tag_names,
        "clusters": [_serialize_cluster(result, cluster, artist_indices) for cluster in sort_clusters_by_share(result)],
        "leftOut": {"share": left_out_share, "percent": format_percent(left_out_share), "count": result.left_out_count},
        "highlights": [
            {"heading": heading, "artists": [artist_indices[artist.name] for artist in highlighted]}
            for heading, highlighted in highlights.items()
        ],
        "points": _serialize_dataset(result),
        "changes": [_serialize_changes(block, artist_indices) for block in blocks],
        "unclustered": describe_left_out(result),
        "reasons": REASON_DESCRIPTIONS,
        "isServiceList": result.is_service_list,
        "runs": _serialize_runs(result, artists),
        "genres": _serialize_genres(result, tag_names),
        "isTruncated": result.is_service_list or result.unlisted_count > 0 or has_artists_beyond_limit,
        "unclusteredHint": describe_unnamed(result),
        "method": {label: list(map(sanitize_text, phrases)) for label, phrases in describe_method(result).items()},
        "credits": {sanitize_text(statement): url for statement, url in get_attributions(result).items()},
        "folding": {"pattern": SEARCH_PATTERN.pattern, "replacements": SEARCH_REPLACEMENTS},
    }
    figures = {
        name: {css_class: render(width) for css_class, width in FIGURE_WIDTHS.items()}
        for name, render in renderers.items()
        # The trend is by fetch date, which would mislead on the page of a period.
        if name != "trend" or (len(result.history) > 1 and not result.options.period)
    }
    title = format_report_title(result)
    return render_page("report.html", title, data, figures=figures, has_feed=result.is_service_list)


def _list_removed_artists(result: ClusteringResult) -> list[Artist]:
    """Those that have left a file stay private."""
    if not result.is_service_list:
        return []
    recent_names = set(result.changes.left if result.changes else ())
    recent_names.update(artist.name for artist in result.removed_artists[:MAX_REMOVED_ARTISTS])
    recent_names -= {artist.name for artist in (*result.artists, *result.unclustered)}
    return [Artist(name, reason=LEFT) for name in sorted(recent_names) if not result.is_hidden(name)]


def _serialize_runs(result: ClusteringResult, artists: Sequence[Artist]) -> dict[str, Any]:
    """Return a row for each artist of a service's list. A row has indices into "dates", to keep the page small."""
    runs = list(map(result.get_chart_run, artists)) if result.is_service_list else []
    dates = sorted({date for run in runs if run for date in (run.first, run.last)})
    rows = [run and [dates.index(run.first), dates.index(run.last), run.peak, run.snapshots] for run in runs]
    last_ranks = {index: run.last_rank for index, run in enumerate(runs) if run and run.has_left}
    return {"dates": dates, "rows": rows, "lastRanks": last_ranks}


def _serialize_genres(result: ClusteringResult, tag_names: Sequence[str]) -> list[Any]:
    """Return, for the search, each genre's spellings and the delta-encoded indices of the artists that it matches."""
    indices: dict[str, list[int]] = {genre: [] for genre in map(result.filtered.tree.get_genre, tag_names) if genre}
    for index, genres in enumerate(result.filtered.matching_genres):
        for genre in genres:
            indices.setdefault(genre, []).append(index)
    spellings = {genre: [sanitize_text(genre)] for genre in sorted(indices)}
    for spelling, genre in result.filtered.tree.list_spellings():
        spellings.get(genre, []).append(sanitize_text(spelling))
    return [[spellings[genre], np.diff([0, *indices[genre]]).tolist()] for genre in spellings]


def _serialize_artists(result: ClusteringResult, artists: Sequence[Artist]) -> tuple[dict[str, list[Any]], list[str]]:
    """Return the artists' non-empty columns, and the tag names that the "tags" column indexes."""
    tag_indices: dict[str, int] = {}
    artist_tags = []
    for artist in artists:
        tags = result.get_top_tags(artist.tags, MAX_ARTIST_TAGS)
        artist_tags.append([tag_indices.setdefault(tag, len(tag_indices)) for tag in tags])
    discovery_months = {artist.name: artist.first_played for artist in result.discoveries or ()}
    columns: dict[str, list[Any]] = {
        "name": [sanitize_text(artist.name) for artist in artists],
        "tags": artist_tags,
        "rank": [artist.rank for artist in artists],
        "plays": [artist.plays for artist in artists],
        "reason": [artist.reason for artist in artists],
        "mbid": [artist.mbid for artist in artists],
        "discoveryMonth": [discovery_months.get(artist.name) for artist in artists],
    }
    non_empty_columns = {name: values for name, values in columns.items() if any(values)}
    return non_empty_columns, list(map(sanitize_text, tag_indices))


def _serialize_cluster(result: ClusteringResult, cluster: Cluster, artist_indices: dict[str, int]) -> dict[str, Any]:
    def serialize_group(artists: Sequence[Artist]) -> dict[str, Any]:
        """Return the artists' indices and mean coordinates, by which the map positions the group."""
        indices = [artist_indices[artist.name] for artist in artists]
        return {"artists": indices, "position": result.map_coordinates[indices].mean(axis=0).round(3).tolist()}

    def serialize_genre(label: str, artists: Sequence[Artist]) -> dict[str, Any]:
        group = {"name": sanitize_text(label), **serialize_group(artists)}
        if label == SMALL_GENRES_LABEL:
            group["artistGenres"] = [sanitize_text(str(artist.genre)) for artist in artists]
        return group

    share = result.get_share(cluster)
    return {
        "id": cluster.id,
        "name": sanitize_text(cluster.name),
        "color": svg.get_color(cluster.color_index),
        "size": describe_cluster_size(result, cluster),
        "share": share,
        "percent": format_percent(share),
        "tags": [
            [sanitize_text(tag), weight, format_weight(weight)]
            for tag, weight in get_top_centroid_tags(result, cluster).items()
        ],
        "genres": [serialize_genre(*item) for item in group_artists_compactly(cluster).items()],
        **serialize_group(sort_artists_by_popularity(cluster.artists)),
    }


def _serialize_dataset(result: ClusteringResult) -> dict[str, Any]:
    """Return the feature matrix quantized to int16, which the page searches for nearest neighbors."""
    lengths, columns, values, offsets = result.dataset.get_sparse_entries()
    max_magnitude = max(np.abs(values).max(initial=0), np.abs(offsets).max()) or 1
    quantization_step = max_magnitude / np.iinfo(np.int16).max
    return {
        "lengths": _encode_typed_array(lengths, np.min_scalar_type(lengths.max())),
        "columns": _encode_typed_array(columns, np.min_scalar_type(columns.max(initial=0))),
        "values": _encode_typed_array((values / quantization_step).round(), np.dtype(np.int16)),
        "offsets": _encode_typed_array((offsets / quantization_step).round(), np.dtype(np.int16)),
    }


def _encode_typed_array(array: NDArray[Any], dtype: np.dtype[Any]) -> list[str]:
    """Return the name of JavaScript's typed array for `dtype`, and the little-endian bytes in Base64."""
    content = array.astype(dtype.newbyteorder("<")).tobytes()
    return [f"{dtype.name.capitalize()}Array", base64.b64encode(content).decode()]


def _serialize_changes(block: ChangeBlock, artist_indices: dict[str, int]) -> dict[str, Any]:
    sections = []
    for section in block.sections:
        items = [
            [
                artist_indices[item.name] if section.lists_artists else sanitize_text(item.name),
                sanitize_text(item.detail),
            ]
            for item in section.items
        ]
        sections.append({"name": section.label, "previewLimit": section.preview_limit, "items": items})
    return {"heading": block.heading, "note": block.note, "sections": sections}
