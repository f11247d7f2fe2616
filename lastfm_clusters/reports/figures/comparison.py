"""compare.svg: two sources' shares as back-to-back bar charts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...analysis.comparison import Comparison
from ...text import format_percent
from ..comparison import describe_coverage, describe_overlap, describe_share_unit
from ..formatting import format_attribution, format_cluster_label, format_source_name
from ..layout import truncate_text
from . import charts, svg

ROW_HEIGHT = 26
BAR_HEIGHT = 18
PANEL_SPACING = 90
SIDE_MARGIN = 60
MIN_LABEL_WIDTH = 170
MAX_LABEL_CHARACTERS = 44
MAX_SOURCE_CHARACTERS = 32


class _Row(NamedTuple):
    label: str
    color: str
    shares: Sequence[float]


def render_comparison_svg(comparison: Comparison, width: int) -> str:
    """Return a figure with a panel of clusters, and a panel of the genres that differ most."""
    cluster_rows = _prepare_rows(
        _Row(format_cluster_label(cluster), svg.get_color(cluster.color_index), cluster.shares)
        for cluster in comparison.clusters
    )
    genre_rows = _prepare_rows(_Row(genre.name, svg.GRAY, genre.shares) for genre in comparison.genres)
    panels = {"Clusters": cluster_rows} | ({"Genres that differ most": genre_rows} if genre_rows else {})
    draw_panels = _draw_paired_bars if width <= svg.NARROW_WIDTH else _draw_back_to_back_bars
    body, height = draw_panels(comparison, panels, width)
    subtitle = f"{describe_overlap(comparison)} {describe_coverage(comparison)}"
    dates = dict.fromkeys(metadata.fetched_at[:10] for metadata in comparison.metadata if metadata.fetched_at)
    if dates:
        subtitle += f" Fetched {' and '.join(dates)}."
    title = " beside ".join(map(format_source_name, comparison.metadata))
    return svg.render_figure(title, subtitle, body, (width, height), format_attribution(*comparison.metadata))


def _draw_back_to_back_bars(
    comparison: Comparison, panels: Mapping[str, Sequence[_Row]], width: int
) -> tuple[list[str], float]:
    all_rows = [row for rows in panels.values() for row in rows]
    label_width = max(MIN_LABEL_WIDTH, *(svg.estimate_text_width(row.label) for row in all_rows))
    ticks = charts.compute_ticks(0, max(max(row.shares) for row in all_rows))
    tick_labels = {tick: format_percent(tick) for tick in ticks}
    center_x = width / 2
    bar_offset = label_width / 2 + 6
    scales = [
        charts.LinearScale(0, ticks[-1], center_x + sign * bar_offset, center_x + sign * (center_x - SIDE_MARGIN))
        for sign in (-1, 1)
    ]

    body = []
    top = 12.0
    for panel_title, rows in panels.items():
        body.append(svg.draw_text(center_x, top, panel_title, text_anchor="middle", font_weight="bold"))
        axis_y = top + ROW_HEIGHT * (len(rows) + 0.7)
        for source_index, scale in enumerate(scales):
            anchor, label_offset = ("start", 5) if source_index else ("end", -5)
            axis_title = f"Share of clustered {comparison.share_nouns[source_index]}"
            source = truncate_text(comparison.sources[source_index], MAX_SOURCE_CHARACTERS)
            body.append(svg.draw_text(scale.start, top, source, text_anchor=anchor, font_weight="bold"))
            for row_number, row in enumerate(rows, 1):
                share, y = row.shares[source_index], top + ROW_HEIGHT * row_number
                length = scale(share) - scale.start
                body.append(svg.draw_rect(scale.start, y - BAR_HEIGHT / 2, length, BAR_HEIGHT, row.color))
                body.append(svg.draw_label(scale(share) + label_offset, y, format_percent(share), text_anchor=anchor))
            body += charts.draw_x_axis(axis_title, tick_labels, scale, axis_y)
        for row_number, row in enumerate(rows, 1):
            body.append(svg.draw_text(center_x, top + ROW_HEIGHT * row_number, row.label, text_anchor="middle"))
        top += ROW_HEIGHT * len(rows) + PANEL_SPACING
    return body, top - 30


def _draw_paired_bars(
    comparison: Comparison, panels: Mapping[str, Sequence[_Row]], width: int
) -> tuple[list[str], float]:
    """On a narrow screen both bars extend right, so color tells the sources apart."""
    labels = [f"{letter}: {source}" for letter, source in zip("AB", comparison.sources, strict=True)]
    body, y = charts.draw_legend(dict(zip(labels, svg.PALETTE, strict=False)), 0, width)
    max_share = max(share for rows in panels.values() for row in rows for share in row.shares)
    for panel_title, rows in panels.items():
        y += ROW_HEIGHT
        body.append(svg.draw_text(svg.MARGIN, y, panel_title, font_weight="bold"))
        y += svg.LINE_HEIGHT
        body.append(svg.draw_label(svg.MARGIN, y, f"Share of clustered {describe_share_unit(comparison)}"))
        bar_rows = [(row.label, row.shares) for row in rows]
        elements, y = charts.draw_bar_rows(bar_rows, max_share, format_percent, y + 6, width)
        body += elements
    return body, y


def _prepare_rows(rows: Iterable[_Row]) -> list[_Row]:
    truncated = [row._replace(label=truncate_text(row.label, MAX_LABEL_CHARACTERS)) for row in rows]
    return sorted(truncated, key=lambda row: row.shares[1] - row.shares[0])
