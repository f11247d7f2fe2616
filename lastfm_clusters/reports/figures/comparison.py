"""compare.svg: two sources' shares as back-to-back bar charts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...analysis.comparison import Comparison
from ...text import format_percent
from ..comparison import describe_coverage, describe_overlap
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
    """A cluster or a genre, with its share in each source."""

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
    footer = format_attribution(*comparison.metadata)
    return svg.render_figure(title, subtitle, body, (width, height), footer)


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
            body += _draw_bars(comparison, source_index, rows, scale, top)
            body += charts.draw_x_axis(f"Share of {comparison.share_nouns[source_index]}", tick_labels, scale, axis_y)
        for row_number, row in enumerate(rows, 1):
            body.append(svg.draw_text(center_x, top + ROW_HEIGHT * row_number, row.label, text_anchor="middle"))
        top += ROW_HEIGHT * len(rows) + PANEL_SPACING
    return body, top - 30


def _draw_paired_bars(
    comparison: Comparison, panels: Mapping[str, Sequence[_Row]], width: int
) -> tuple[list[str], float]:
    """On a narrow screen both bars extend right, so color tells the sources apart."""
    colors = [svg.get_color(0), svg.get_color(1)]
    labels = [f"{letter}: {source}" for letter, source in zip("AB", comparison.sources, strict=True)]
    body, y = charts.draw_legend(dict(zip(labels, colors, strict=True)), 0, width)
    max_share = max(share for rows in panels.values() for row in rows for share in row.shares)
    for panel_title, rows in panels.items():
        y += ROW_HEIGHT
        body.append(svg.draw_text(svg.MARGIN, y, panel_title, font_weight="bold"))
        bar_rows = [
            (
                row.label,
                [
                    charts.Bar(share / max_share, color, format_percent(share))
                    for share, color in zip(row.shares, colors, strict=True)
                ],
            )
            for row in rows
        ]
        elements, y = charts.draw_bar_rows(bar_rows, y + 6, width)
        body += elements
    return body, y


def _prepare_rows(rows: Iterable[_Row]) -> list[_Row]:
    """Truncate the labels, and sort the rows by the first source's lead over the second."""
    truncated = [row._replace(label=truncate_text(row.label, MAX_LABEL_CHARACTERS)) for row in rows]
    return sorted(truncated, key=lambda row: row.shares[1] - row.shares[0])


def _draw_bars(
    comparison: Comparison, source_index: int, rows: Sequence[_Row], scale: charts.LinearScale, top: float
) -> list[str]:
    """Return one source's name and bars, which extend left for the first source and right for the second."""
    anchor, label_offset = ("start", 5) if source_index else ("end", -5)
    source = truncate_text(comparison.sources[source_index], MAX_SOURCE_CHARACTERS)
    elements = [svg.draw_text(scale.start, top, source, text_anchor=anchor, font_weight="bold")]
    for row_number, row in enumerate(rows, 1):
        share = row.shares[source_index]
        y = top + ROW_HEIGHT * row_number
        end_x = scale(share)
        elements += [
            svg.create_element(
                "rect",
                x=min(scale.start, end_x),
                width=abs(end_x - scale.start),
                y=y - BAR_HEIGHT / 2,
                height=BAR_HEIGHT,
                fill=row.color,
            ),
            svg.draw_text(
                end_x + label_offset,
                y,
                format_percent(share),
                text_anchor=anchor,
                font_size=svg.LABEL_FONT_SIZE,
            ),
        ]
    return elements
