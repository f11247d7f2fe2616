"""choose-k.svg: the squared error and the silhouette of each k."""

from ...analysis.results import ReportMetadata
from ...kmeans.metrics import Sweep
from ..formatting import describe_provenance, format_attribution, format_number
from ..sweep import describe_sweep, get_sweep_markers
from . import charts, svg

MAX_WIDTH = 620
PLOT_LEFT = 84
PANEL_HEIGHT = 170
PANEL_SPACING = 90
# An axis with a greater tick is labeled in scientific notation, which fits in PLOT_LEFT.
MAX_PLAIN_TICK = 1e7
CURVE_COLOR = svg.get_color(0)
SUGGESTED_COLOR = svg.get_color(4)
ELBOW_COLOR = svg.get_color(2)


def render_sweep_svg(metadata: ReportMetadata, sweep: Sweep, column_note: str, width: int) -> str:
    """Return a figure with a panel for each metric, which marks the elbow and the suggested k."""
    panels = {
        "Squared error (lower is tighter)": {score.k: score.sse for score in sweep.scores},
        "Silhouette (higher is better separated)": {
            score.k: score.silhouette for score in sweep.scores if score.silhouette is not None
        },
    }
    width = min(width, MAX_WIDTH)
    x_scale = charts.LinearScale(sweep.scores[0].k - 0.5, sweep.scores[-1].k + 0.5, PLOT_LEFT, width - svg.MARGIN)
    k_labels: dict[float, str] = {score.k: str(score.k) for score in sweep.scores}
    # The markers are named in a legend, because any position beside them can lie on the curve.
    markers = get_sweep_markers(sweep)
    colors = {k: SUGGESTED_COLOR if k == sweep.suggested else ELBOW_COLOR for k in markers}
    body, top = charts.draw_legend({f"{label}: {k}": colors[k] for k, label in markers.items()}, -10, width)
    top += charts.Y_AXIS_TITLE_HEIGHT + 6
    for panel_title, values in panels.items():
        ticks = charts.compute_ticks(min([0, *values.values()]), max([0, *values.values()]))
        y_scale = charts.LinearScale(ticks[0], ticks[-1], top + PANEL_HEIGHT, top)
        points = {k: (x_scale(k), y_scale(value)) for k, value in values.items()}
        format_tick = "{:.3g}".format if ticks[-1] >= MAX_PLAIN_TICK else format_number
        body += charts.draw_y_axis(panel_title, ticks, format_tick, x_scale, y_scale)
        if points:
            body.append(svg.draw_polyline(points.values(), CURVE_COLOR, stroke_width=2))
        for k, (x, y) in points.items():
            radius = 6 if k in markers else 3.5
            body.append(svg.create_element("circle", cx=x, cy=y, r=radius, fill=colors.get(k, CURVE_COLOR)))
        body += charts.draw_x_axis("k, the number of clusters", k_labels, x_scale, y_scale.start)
        top += PANEL_HEIGHT + PANEL_SPACING
    size = (width, top - PANEL_SPACING + charts.X_AXIS_HEIGHT)
    # The attribution of a source without a service repeats its note.
    footer = " ".join(dict.fromkeys([column_note, *describe_provenance(metadata), format_attribution(metadata)]))
    return svg.render_figure(f"Choosing k for {metadata.source}", describe_sweep(sweep), body, size, footer.strip())
