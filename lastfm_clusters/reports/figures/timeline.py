"""timeline.svg: a stacked area chart of the clusters' shares, above a bar chart of each period's plays."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from ...analysis.timeline import Period, Timeline
from ...models import UNCLUSTERED_LABEL
from ...text import format_percent
from ..formatting import format_attribution, format_cluster_label, format_number, format_source_name
from . import charts, svg
from .charts import LinearScale

PLOT_LEFT = 66
PLOT_HEIGHT = 340
PANEL_SPACING = 42
BAR_CHART_HEIGHT = 56
# A monthly timeline with more periods than this is labeled by year.
MAX_MONTH_TICKS = 24
# The shares of a period with fewer plays are mostly sampling noise.
MIN_PERIOD_PLAYS = 20
MIN_LABELED_BAND_HEIGHT = svg.LINE_HEIGHT
LABEL_SEARCH_STEP = 8
LABEL_SAMPLE_COUNT = 24


class _Band(NamedTuple):
    """One series of the stacked chart, with its plays in each period."""

    label: str
    color: str
    plays: list[int]


def render_timeline_svg(timeline: Timeline, width: int = svg.DEFAULT_WIDTH) -> str:
    """Return the timeline figure, `width` pixels wide."""
    result, periods = timeline.result, timeline.periods
    bands = _build_bands(timeline)
    sparse_indices = _find_sparse_periods(periods)
    x_scale = LinearScale(-0.5, len(periods) - 0.5, PLOT_LEFT, width - svg.MARGIN - 10)
    top = charts.Y_AXIS_TITLE_HEIGHT
    y_scale = LinearScale(0, 1, top + PLOT_HEIGHT, top)
    bar_top = y_scale.start + PANEL_SPACING
    bar_scale = LinearScale(0, max(period.total_plays for period in periods), bar_top + BAR_CHART_HEIGHT, bar_top)
    body = [
        *charts.draw_y_axis(f"Share of {result.count_noun}", [0, 0.25, 0.5, 0.75, 1], format_percent, x_scale, y_scale),
        *_draw_bands(bands, periods, sparse_indices, x_scale, y_scale),
        *charts.draw_y_axis(result.count_noun.capitalize(), [0, bar_scale.high], format_number, x_scale, bar_scale),
        *_draw_bars(periods, sparse_indices, x_scale, bar_scale),
        *charts.draw_x_axis(f"{timeline.by.capitalize()} (UTC)", _get_period_ticks(timeline), x_scale, bar_scale.start),
    ]
    legend_top = bar_scale.start + charts.X_AXIS_HEIGHT
    legend, height = charts.draw_legend({band.label: band.color for band in reversed(bands)}, legend_top, width)
    title = result.title or f"Listening in {format_source_name(result)}, by {timeline.by}"
    subtitle = " to ".join(dict.fromkeys([periods[0].period, periods[-1].period])) + "."
    if sparse_indices:
        subtitle += f" A faded {timeline.by} has fewer than {MIN_PERIOD_PLAYS} {result.count_noun}."
    return svg.render_figure(title, subtitle, body + legend, (width, height), format_attribution(result))


def _build_bands(timeline: Timeline) -> list[_Band]:
    """Return the bands from bottom to top."""
    bands = [
        _Band(
            format_cluster_label(cluster),
            svg.get_color(cluster.color_index),
            [period.clusters[cluster.id] for period in timeline.periods],
        )
        for cluster in timeline.result.clusters
    ]
    # Clusters that peak early lie above those that peak late, so that a shift in taste forms one slope.
    bands.sort(key=lambda band: -_compute_mean_period_index(band.plays))
    for index in range(1, len(bands)):
        # Colors repeat in a large palette, and two touching bands would merge.
        if bands[index].color == bands[index - 1].color:
            neighbor_colors = {band.color for band in bands[index - 1 : index + 2]}
            bands[index] = bands[index]._replace(color=next(c for c in svg.PALETTE[::-1] if c not in neighbor_colors))
    left_out_plays = [period.unclustered for period in timeline.periods]
    return [*bands, _Band(UNCLUSTERED_LABEL, svg.GRAY, left_out_plays)] if any(left_out_plays) else bands


def _find_sparse_periods(periods: Sequence[Period]) -> list[int]:
    """Return the indices of the periods that have plays, but too few. If all have, none stands out."""
    indices = [index for index, period in enumerate(periods) if 0 < period.total_plays < MIN_PERIOD_PLAYS]
    return indices if any(period.total_plays >= MIN_PERIOD_PLAYS for period in periods) else []


def _draw_bars(
    periods: Sequence[Period], sparse_indices: Sequence[int], x_scale: LinearScale, y_scale: LinearScale
) -> list[str]:
    """Return the bars, and the count above each sparse one unless it would overlap the previous count."""
    elements, min_x = [], 0.0
    bar_width = 0.8 * (x_scale(1) - x_scale(0))
    for index, period in enumerate(periods):
        y = y_scale(period.total_plays)
        elements.append(svg.draw_rect(x_scale(index) - bar_width / 2, y, bar_width, y_scale.start - y, svg.GRAY))
    for index in sparse_indices:
        x, plays = x_scale(index), periods[index].total_plays
        if x >= min_x:
            elements.append(svg.draw_label(x, y_scale(plays) - 9, str(plays), text_anchor="middle"))
            min_x = x + svg.estimate_text_width("00")
    return elements


def _compute_mean_period_index(plays: Sequence[int]) -> float:
    return sum(index * count for index, count in enumerate(plays)) / (sum(plays) or 1)


def _draw_bands(
    bands: Sequence[_Band],
    periods: Sequence[Period],
    sparse_indices: Sequence[int],
    x_scale: LinearScale,
    y_scale: LinearScale,
) -> list[str]:
    # boundaries[period][band] is the y of the band's lower edge; the last entry is the top of the stack.
    boundaries = []
    for index, period in enumerate(periods):
        cumulative_plays = accumulate((band.plays[index] for band in bands), initial=0)
        boundaries.append([y_scale(plays / (period.plays or 1)) for plays in cumulative_plays])
    # Periods without plays split the chart into segments of consecutive period indices.
    groups = groupby(range(len(periods)), lambda index: periods[index].total_plays > 0)
    segments = [list(indices) for has_plays, indices in groups if has_plays]

    areas = []
    inline_labels = []
    for band_index, band in enumerate(bands):
        lower_ys = [stack[band_index] for stack in boundaries]
        upper_ys = [stack[band_index + 1] for stack in boundaries]
        outline = "".join(
            f"M{_format_edge(segment, upper_ys, x_scale, 1)}L{_format_edge(segment[::-1], lower_ys, x_scale, -1)}Z"
            for segment in segments
        )
        areas.append(svg.create_element("path", d=outline, fill=band.color, stroke="#fff", stroke_width=0.5))
        # A label must not lie in a faded period, so the band counts as having no height there.
        for index in sparse_indices:
            upper_ys[index] = lower_ys[index]
        # Where the name does not fit, the cluster's id or the first words refer to the legend.
        short_label = re.split("[.:]", band.label)[0]
        inline_labels += _draw_inline_label(band.label, lower_ys, upper_ys, x_scale) or _draw_inline_label(
            short_label, lower_ys, upper_ys, x_scale
        )
    size = x_scale(1) - x_scale(0), y_scale.start - y_scale.end
    overlays = [
        svg.draw_rect(x_scale(index - 0.5), y_scale.end, *size, "#fff", class_="background", opacity=0.8)
        for index in sparse_indices
    ]
    return areas + overlays + inline_labels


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


def _draw_inline_label(
    label: str, lower_ys: Sequence[float], upper_ys: Sequence[float], x_scale: LinearScale
) -> list[str]:
    """Return a text element where the band is thickest, or no element if the label fits nowhere."""
    half_width = svg.estimate_text_width(label) / 2
    period_xs = [x_scale(index) for index in range(len(lower_ys))]
    candidates = []
    for x in np.arange(x_scale.start + half_width + 4, x_scale.end - half_width - 4, LABEL_SEARCH_STEP).tolist():
        sample_xs = np.linspace(x - half_width, x + half_width, LABEL_SAMPLE_COUNT)
        top = float(np.interp(sample_xs, period_xs, upper_ys).max())
        bottom = float(np.interp(sample_xs, period_xs, lower_ys).min())
        candidates.append((bottom - top, x, top))
    height, x, top = max(candidates, default=(0, 0, 0))
    if height < MIN_LABELED_BAND_HEIGHT:
        return []
    return [svg.draw_text(x, top + height / 2, label, text_anchor="middle", fill="#000")]


def _get_period_ticks(timeline: Timeline) -> dict[float, str]:
    labels = {float(index): period.period for index, period in enumerate(timeline.periods)}
    if timeline.by == "month" and len(labels) > MAX_MONTH_TICKS:
        return {index: month[:4] for index, month in labels.items() if month.endswith("-01")}
    return labels
