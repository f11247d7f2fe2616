"""The parts of a chart: scales, axes, legends, bars and series labels."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..layout import truncate_text
from . import svg
from .svg import LINE_HEIGHT, MARGIN

# The vertical space above a plot for its y-axis title, and below it for its x-axis.
Y_AXIS_TITLE_HEIGHT = 34
X_AXIS_HEIGHT = 44
SWATCH_WIDTH = 17
BAR_TEXT_WIDTH = 50


@dataclass(frozen=True)
class LinearScale:
    """A linear map from values between `low` and `high` to pixels between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        fraction = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.start + fraction * (self.end - self.start)


def compute_ticks(low: float, high: float, min_step: float = 0) -> list[float]:
    """Return about five round tick values that cover `low` to `high`."""
    raw_step = max((high - low) / 5, min_step) or 1
    magnitude = 10.0 ** math.floor(math.log10(raw_step))
    # 0.999 and 1e-9 absorb floating-point error.
    step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= raw_step * 0.999)
    first = math.floor(low / step)
    last = max(first + 1, math.ceil(high / step - 1e-9))
    return [step * index for index in range(first, last + 1)]


def draw_y_axis(
    title: str,
    ticks: Iterable[float],
    format_tick: Callable[[float], str],
    x_scale: LinearScale,
    y_scale: LinearScale,
) -> list[str]:
    """Return the elements of a y-axis: its title, and a grid line and a label for each tick."""
    elements = [svg.draw_text(MARGIN, y_scale.end - 20, title, font_weight="bold")]
    for tick in ticks:
        y = y_scale(tick)
        elements.append(svg.draw_polyline([(x_scale.start, y), (x_scale.end, y)], opacity=0.2))
        elements.append(svg.draw_label(x_scale.start - 8, y, format_tick(tick), text_anchor="end"))
    return elements


def draw_x_axis(title: str, tick_labels: Mapping[float, str], x_scale: LinearScale, y: float) -> list[str]:
    """Return the elements of an x-axis at `y`, with every nth tick so that the labels do not overlap."""
    ticks = list(tick_labels)
    label_width = max(svg.estimate_text_width(label, svg.LABEL_FONT_SIZE) for label in tick_labels.values()) + 10
    span = abs(x_scale(ticks[-1]) - x_scale(ticks[0])) or 1
    stride = math.ceil(label_width * (len(ticks) - 1) / span) or 1
    elements = [svg.draw_polyline([(x_scale.start, y), (x_scale.end, y)], opacity=0.6)]
    for tick in ticks[::stride]:
        x = x_scale(tick)
        elements.append(svg.draw_polyline([(x, y), (x, y + 5)], opacity=0.6))
        elements.append(svg.draw_label(x, y + 15, tick_labels[tick], text_anchor="middle"))
    center_x = (x_scale.start + x_scale.end) / 2
    return [*elements, svg.draw_text(center_x, y + 35, title, text_anchor="middle", font_weight="bold")]


def draw_legend(colors_by_label: Mapping[str, str], top: float, width: float) -> tuple[list[str], float]:
    """Return the elements of a legend that flows in lines from `top`, and the y at which it ends."""
    elements = []
    x, y = float(MARGIN), top + LINE_HEIGHT
    for full_label, color in colors_by_label.items():
        label = truncate_text(full_label, int((width - 2 * MARGIN - SWATCH_WIDTH) / svg.estimate_text_width("x")))
        item_width = SWATCH_WIDTH + svg.estimate_text_width(label)
        if x > MARGIN and x + item_width > width - MARGIN:
            x, y = MARGIN, y + LINE_HEIGHT + 4
        elements.append(svg.create_element("circle", cx=x + 6, cy=y, r=6, fill=color))
        elements.append(svg.draw_text(x + SWATCH_WIDTH, y, label))
        x += item_width + 10
    return elements, y + LINE_HEIGHT / 2


def draw_bar_rows(
    rows: Iterable[tuple[str, Sequence[float]]],
    max_value: float,
    format_value: Callable[[float], str],
    top: float,
    width: float,
    colors: Sequence[str] = svg.PALETTE,
) -> tuple[list[str], float]:
    """Return each row's label above a bar for each of its values, in `colors` order, and the y at which they end."""
    elements, y = [], top
    for label, values in rows:
        for line in svg.wrap_to_width(label, width - 2 * MARGIN):
            y += LINE_HEIGHT
            elements.append(svg.draw_text(MARGIN, y, line))
        for value, color in zip(values, colors, strict=False):
            y += LINE_HEIGHT
            length = value / max_value * (width - 2 * MARGIN - BAR_TEXT_WIDTH)
            elements.append(svg.draw_rect(MARGIN, y - 6, length, 12, color))
            elements.append(svg.draw_label(MARGIN + length + 6, y, format_value(value)))
        y += LINE_HEIGHT / 2
    return elements, y


class SeriesLabels:
    """Labels to the right of a plot, each with a leader line to the end of its series.

    `left` is the x at which the plot must end, and `height` is the plot's minimum height.
    """

    LEADER_WIDTH = 34
    SPACING = 3
    MAX_WIDTH_FRACTION = 0.3

    def __init__(self, names: Sequence[str], figure_width: float) -> None:
        text_width = min(max(map(svg.estimate_text_width, names)), self.MAX_WIDTH_FRACTION * figure_width)
        self._lines = [svg.wrap_to_width(name, text_width) for name in names]
        self._heights = [LINE_HEIGHT * len(lines) + self.SPACING for lines in self._lines]
        self.left = figure_width - MARGIN - text_width - self.LEADER_WIDTH
        self.height = sum(self._heights)

    def draw_labels(self, end_ys: Sequence[float], colors: Sequence[str], y_scale: LinearScale) -> list[str]:
        """Return the elements of non-overlapping labels, each as near as possible to its y in `end_ys`."""
        elements = []
        half_line = LINE_HEIGHT / 2
        min_top = y_scale.end - half_line
        remaining_height = self.height
        for index in sorted(range(len(end_ys)), key=lambda index: (round(end_ys[index], 1), -index)):
            # A label starts below the previous one, and leaves space for all those that follow.
            max_top = y_scale.start + half_line - remaining_height
            top = max(min_top, min(end_ys[index] - half_line, max_top))
            min_top = top + self._heights[index]
            remaining_height -= self._heights[index]
            y = top + half_line
            elements.append(svg.draw_polyline([(self.left + 4, end_ys[index]), (self.left + 20, y)], colors[index]))
            elements.append(svg.create_element("circle", cx=self.left + 24, cy=y, r=4.5, fill=colors[index]))
            # The trailing space separates the lines when the text is copied or searched.
            elements += [
                svg.draw_text(self.left + self.LEADER_WIDTH, y + LINE_HEIGHT * line_index, f"{line} ")
                for line_index, line in enumerate(self._lines[index])
            ]
        return elements
