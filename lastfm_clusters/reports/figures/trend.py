"""trend.svg: a line chart of the genres that changed most over a source's history."""

from collections.abc import Callable
from datetime import UTC, datetime

from ...analysis.genre_trends import select_trend_series
from ...analysis.results import ClusteringResult
from ...text import format_percent
from ..cluster.summary import list_dated_runs
from ..formatting import format_attribution, format_number, format_period
from . import charts, svg
from .charts import LinearScale

SECONDS_PER_DAY = 86400
PLOT_LEFT = 62
MIN_PLOT_HEIGHT = 300
# With more dates than this, only the last point of each series gets a dot.
MAX_DOTTED_DATES = 40
# Equal values are drawn this many pixels apart, so that no line hides another.
TIE_SPACING = 3
# A line has a neutral color and a dash pattern, because hues identify clusters in the report.
LINE_STYLES = [(color, dashes) for dashes in ("none", "9 4", "2 4") for color in ("currentColor", svg.GRAY)]


class TrendFigure:
    """The figure's data, which is selected once and rendered at several widths."""

    def __init__(self, result: ClusteringResult) -> None:
        self._result = result
        dated_runs = sorted(list_dated_runs(result.history), key=lambda pair: pair[0])
        self._times = [datetime.fromisoformat(timestamp).timestamp() for timestamp, _ in dated_runs]
        history = [result.genre_history[run.snapshot_id] for _, run in dated_runs]
        self._by_plays = all(counts.total_plays for counts in history)
        self._total = history[-1].total_plays if self._by_plays else len(result.filtered.artists)
        self._series = select_trend_series(history, self._by_plays, result.filtered.tree)

    def render_svg(self, width: int) -> str:
        """Return the figure, `width` pixels wide. A single date gives a bar chart of the largest genres."""
        result, times = self._result, self._times
        unit = f"Share of all {result.count_noun}" if self._by_plays else "Artists"
        format_value = format_percent if self._by_plays else format_number
        subtitle = " to ".join(dict.fromkeys(f"{datetime.fromtimestamp(times[end], UTC):%Y-%m-%d}" for end in (0, -1)))
        body: list[str] = []
        if not self._series:
            height, subtitle = 0.0, f"{subtitle}. No artist has a genre."
        elif len(times) == 1:
            max_value = max(map(max, self._series.values()))
            body, height = charts.draw_bar_rows(self._series.items(), max_value, format_value, 0, width, [svg.GRAY])
            subtitle = format_period(result.period) if result.period else subtitle
            subtitle += f". {unit} by genre. Genres overlap, and these leave out {self._describe_omitted_share()}."
        else:
            body, height = self._draw_lines(unit, format_value, width)
            subtitle += ". An artist counts for each of its genres."
        if self._series:
            has_changed = any(min(values) < max(values) for values in self._series.values())
            subtitle += f" Chosen by {'range' if has_changed else 'size'}, skipping vague genres and those that"
            subtitle += " one subgenre mostly accounts for."
        title = result.title or f"Genres of {result.source}{' over time' if len(times) > 1 else ''}"
        return svg.render_figure(title, subtitle, body, (width, height), format_attribution(result))

    def _describe_omitted_share(self) -> str:
        pairs = zip(self._result.filtered.artists, self._result.filtered.matching_genres, strict=True)
        plays = [artist.plays or 0 for artist, genres in pairs if self._series.keys() & genres]
        covered, noun = (sum(plays), self._result.count_noun) if self._by_plays else (len(plays), "artists")
        return f"{format_percent(1 - covered / self._total)} of the {noun}"

    def _draw_lines(self, unit: str, format_value: Callable[[float], str], width: int) -> tuple[list[str], float]:
        times, series = self._times, list(self._series.values())
        names = [f"{genre} {format_value(values[-1])}" for genre, values in self._series.items()]
        labels = charts.SeriesLabels(names, width)
        ticks = charts.compute_ticks(0, max(map(max, series)), min_step=0.01 if self._by_plays else 1)
        x_scale = LinearScale(times[0], times[-1], PLOT_LEFT, labels.left)
        top = charts.Y_AXIS_TITLE_HEIGHT
        y_scale = LinearScale(0, ticks[-1], top + max(MIN_PLOT_HEIGHT, labels.height), top)
        body = charts.draw_y_axis(unit, ticks, format_value, x_scale, y_scale)
        body += charts.draw_x_axis("Date (UTC)", _compute_date_ticks(times[0], times[-1]), x_scale, y_scale.start)
        colors, end_ys = [color for color, _ in LINE_STYLES], []
        for index, (values, (color, dashes)) in enumerate(zip(series, LINE_STYLES, strict=False)):
            tie_counts = [sum(other[step] == value for other in series[:index]) for step, value in enumerate(values)]
            points = [
                (x_scale(time), y_scale(value) - TIE_SPACING * tie_count)
                for time, value, tie_count in zip(times, values, tie_counts, strict=True)
            ]
            body.append(
                svg.draw_polyline(points, color, stroke_width=2.4, stroke_linejoin="round", stroke_dasharray=dashes)
            )
            dots = points if len(times) <= MAX_DOTTED_DATES else points[-1:]
            body += [svg.create_element("circle", cx=x, cy=y, r=2.8, fill=color) for x, y in dots]
            end_ys.append(points[-1][1])
        return body + labels.draw_labels(end_ys, colors, y_scale), y_scale.start + charts.X_AXIS_HEIGHT


def _compute_date_ticks(start: float, end: float) -> dict[float, str]:
    """Return tick labels by POSIX time: the two ends, or every day, week, month or year, by the span."""
    day_span = (end - start) / SECONDS_PER_DAY
    if day_span < 2:
        return {time: f"{datetime.fromtimestamp(time, UTC):%d %b %H:%M}" for time in (start, end)}
    # The 0.1 keeps the last day's tick if its fetch ran slightly earlier in the day than the first.
    days = [datetime.fromtimestamp(start + SECONDS_PER_DAY * index, UTC) for index in range(int(day_span + 0.1) + 1)]
    if day_span > 1500:
        return {day.timestamp(): f"{day:%Y}" for day in days if (day.month, day.day) == (1, 1)}
    if day_span > 150:
        return {day.timestamp(): f"{day:%b %Y}" for day in days if day.day == 1}
    stride = 7 if day_span > 13 else 1
    return {day.timestamp(): f"{day.day} {day:%b}" for day in days[::stride]}
