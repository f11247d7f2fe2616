"""timeline.svg: a stacked area chart of the clusters' shares, above a bar chart of each period's plays."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from ...analysis.timeline import Timeline
from ...models import UNCLUSTERED_LABEL
from ...text import format_percent
from ..formatting import format_attribution, format_number, format_source_name
from ..timeline import describe_coverage, format_period_label
from . import charts, svg
from .charts import LinearScale

PLOT_LEFT = 66
PLOT_HEIGHT = 340
PANEL_SPACING = 42
BAR_CHART_HEIGHT = 56
BAR_COLOR = "#66788F"
# A monthly timeline with more periods than this is labeled by year.
MAX_MONTH_TICKS = 36
# The shares of a period with fewer plays are mostly sampling noise.
MIN_PERIOD_PLAYS = 20
LABEL_SEARCH_STEP = 8


class _Band(NamedTuple):
    """One series of the stacked chart, with its plays in each period."""

    label: str
    color: str
    plays: list[int]


def render_timeline_svg(timeline: Timeline, width: int = svg.DEFAULT_WIDTH) -> str:
    """Return the timeline figure, `width` pixels wide."""
    result, periods = timeline.result, timeline.bulk_periods
    bands = _build_bands(timeline)
    # If every period is sparse, none stands out.
    min_plays = MIN_PERIOD_PLAYS if any(period.total_plays >= MIN_PERIOD_PLAYS for period in periods) else 0
    sparse_indices = [index for index, period in enumerate(periods) if 0 < period.total_plays < min_plays]
    x_scale = LinearScale(-0.5, len(periods) - 0.5, PLOT_LEFT, width - svg.MARGIN - 10)
    top = charts.Y_AXIS_TITLE_HEIGHT
    y_scale = LinearScale(0, 1, top + PLOT_HEIGHT, top)
    bar_top = y_scale.start + PANEL_SPACING
    bar_scale = LinearScale(0, max(period.total_plays for period in periods), bar_top + BAR_CHART_HEIGHT, bar_top)
    body = [
        *charts.draw_y_axis(f"Share of {result.count_noun}", [0, 0.25, 0.5, 0.75, 1], format_percent, x_scale, y_scale),
        *_draw_bands(bands, sparse_indices, x_scale, y_scale),
        *charts.draw_y_axis(result.count_noun.capitalize(), [0, bar_scale.high], format_number, x_scale, bar_scale),
        *_draw_bars(timeline, x_scale, bar_scale),
        *charts.draw_x_axis(timeline.by.capitalize(), _get_period_ticks(timeline), x_scale, bar_scale.start),
    ]
    legend_top = bar_scale.start + charts.X_AXIS_HEIGHT
    legend, height = charts.draw_legend({band.label: band.color for band in reversed(bands)}, legend_top, width)
    title = result.title or f"Listening in {format_source_name(result)}, by {timeline.by}"
    notes = [" to ".join(dict.fromkeys([periods[0].period, periods[-1].period])) + ".", *describe_coverage(timeline)]
    if sparse_indices:
        notes.append(f"A faded {timeline.by} has fewer than {MIN_PERIOD_PLAYS} {result.count_noun}.")
    return svg.render_figure(title, " ".join(notes), body + legend, (width, height), format_attribution(result))


def _build_bands(timeline: Timeline) -> list[_Band]:
    """Return the bands from bottom to top."""
    periods = timeline.bulk_periods
    bands = [
        _Band(cluster.name, svg.get_color(cluster.color_index), [period.clusters[cluster.id] for period in periods])
        for cluster in timeline.result.clusters
        if any(period.clusters[cluster.id] for period in periods)
    ]
    # Clusters that peak early lie above those that peak late, so that a shift in taste forms one slope.
    bands.sort(key=lambda band: -np.average(range(len(periods)), weights=band.plays))
    for index in range(1, len(bands)):
        # Colors repeat in a large palette, and two touching bands would merge.
        if bands[index].color == bands[index - 1].color:
            neighbor_colors = {band.color for band in bands[index - 1 : index + 2]}
            bands[index] = bands[index]._replace(color=next(c for c in svg.PALETTE[::-1] if c not in neighbor_colors))
    left_out = _Band(f"{UNCLUSTERED_LABEL}: artists in no cluster", svg.GRAY, [item.unclustered for item in periods])
    return [*bands, left_out] if any(left_out.plays) else bands


def _draw_bars(timeline: Timeline, x_scale: LinearScale, y_scale: LinearScale) -> list[str]:
    elements = []
    bar_width = 0.8 * (x_scale(1) - x_scale(0))
    for index, period in enumerate(timeline.bulk_periods):
        x, y = x_scale(index), y_scale(period.total_plays)
        is_partial = period.period in timeline.partial_periods
        style = {"fill_opacity": 0.1, "stroke": "currentColor", "stroke_dasharray": 2} if is_partial else {}
        elements.append(svg.draw_rect(x - bar_width / 2, y, bar_width, y_scale.start - y, BAR_COLOR, **style))
        if is_partial:
            elements.append(svg.draw_text(x, y - 6, "*", text_anchor="middle"))
    return elements


def _draw_bands(bands: list[_Band], sparse_indices: list[int], x_scale: LinearScale, y_scale: LinearScale) -> list[str]:
    stacks = [list(accumulate(plays, initial=0)) for plays in zip(*(band.plays for band in bands), strict=True)]
    # A band ends at an empty or a sparse period. A sparse one is its own segment, so that it bends no other.
    groups = groupby(range(len(stacks)), lambda index: index in sparse_indices or not stacks[index][-1])
    segments = [list(indices) for is_excluded, indices in groups if not is_excluded]
    segments += [[index] for index in sparse_indices]

    areas, inline_labels = [], []
    for band_index, band in enumerate(bands):
        lower_ys = [y_scale(stack[band_index] / (stack[-1] or 1)) for stack in stacks]
        upper_ys = [y_scale(stack[band_index + 1] / (stack[-1] or 1)) for stack in stacks]
        outline = "".join(
            f"M{_format_edge(segment, upper_ys, x_scale, 1)}L{_format_edge(segment[::-1], lower_ys, x_scale, -1)}Z"
            for segment in segments
        )
        areas.append(svg.create_element("path", d=outline, fill=band.color, stroke="#fff", stroke_width=0.5))
        # A label must not lie in a faded period, so the band counts as having no height there.
        for index in sparse_indices:
            upper_ys[index] = lower_ys[index]
        # Where the name does not fit, its first words refer to the legend.
        labels = band.label, re.split("[:,] | [(/&]", band.label)[0]
        inline_labels += [item for text in labels for item in _draw_inline_label(text, lower_ys, upper_ys, x_scale)][:1]
    size = x_scale(1) - x_scale(0), y_scale.start - y_scale.end
    for index in sparse_indices:
        areas.append(svg.draw_rect(x_scale(index - 0.5), y_scale.end, *size, "#fff", class_="background", opacity=0.8))
    return areas + inline_labels


def _format_edge(indices: Sequence[int], ys: Sequence[float], x_scale: LinearScale, direction: int) -> str:
    """Return path data for a curve that is horizontal and exact at the center of each period.

    `direction` is 1 if `indices` ascend, and -1 if they descend.
    """
    first = indices[0]
    path = f"{x_scale(first - direction / 2):.1f},{ys[first]:.1f}H{x_scale(first):.1f}"
    for start, end in pairwise(indices):
        control_x = x_scale((start + end) / 2)
        path += f"C{control_x:.1f},{ys[start]:.1f} {control_x:.1f},{ys[end]:.1f} {x_scale(end):.1f},{ys[end]:.1f}"
    return f"{path}H{x_scale(indices[-1] + direction / 2):.1f}"


def _draw_inline_label(label: str, lower_ys: list[float], upper_ys: list[float], x_scale: LinearScale) -> list[str]:
    """Return a text element where the band is thickest, or no element if the label fits nowhere."""
    half_width = svg.estimate_text_width(label) / 2
    period_xs = [x_scale(index) for index in range(len(lower_ys))]
    candidates = []
    for x in np.arange(x_scale.start + half_width + 4, x_scale.end - half_width - 4, LABEL_SEARCH_STEP).tolist():
        sample_xs = np.arange(x - half_width, x + half_width + 1)
        top = float(np.interp(sample_xs, period_xs, upper_ys).max())
        bottom = float(np.interp(sample_xs, period_xs, lower_ys).min())
        candidates.append((bottom - top, x, top))
    height, x, top = max(candidates, default=(0, 0, 0))
    text = svg.draw_text(x, top + height / 2, label, text_anchor="middle", fill="#000")
    return [text] if height >= svg.LINE_HEIGHT else []


def _get_period_ticks(timeline: Timeline) -> dict[float, str]:
    labels = {float(index): format_period_label(timeline, period) for index, period in enumerate(timeline.bulk_periods)}
    if timeline.by == "month" and len(labels) > MAX_MONTH_TICKS:
        return {index: month[:4] for index, month in labels.items() if month[5:7] == "01"}
    return labels
