"""The output of `choose-k`: its text and JSON, and the sentences that its figure shares."""

from collections.abc import Sequence

from ..analysis.results import ReportMetadata
from ..kmeans.metrics import CLEAR_SILHOUETTE, Sweep
from ..text import format_json
from .cluster.summary import describe_options
from .formatting import format_attribution, format_header, format_number, select_fields, serialize_source
from .layout import format_bar, format_table, join_paragraphs, wrap_items, wrap_text

SSE_BAR_WIDTH = 14
SILHOUETTE_BAR_WIDTH = 12


def render_sweep_text(metadata: ReportMetadata, sweep: Sweep, column_notes: Sequence[str]) -> str:
    """Return a table of the squared error and silhouette of each k, and the suggested k."""
    max_sse = sweep.scores[0].sse or 1
    max_silhouette = max(0.01, *(score.silhouette or 0 for score in sweep.scores))
    markers = get_sweep_markers(sweep)
    rows = [["  k", "Squared error", "", "Silhouette", "", ""]]
    rows += [
        [
            str(score.k),
            format_number(score.sse),
            format_bar(score.sse / max_sse, SSE_BAR_WIDTH),
            "-" if score.silhouette is None else f"{score.silhouette:.3f}",
            format_bar((score.silhouette or 0) / max_silhouette, SILHOUETTE_BAR_WIDTH),
            markers.get(score.k, ""),
        ]
        for score in sweep.scores
    ]
    subtitle = wrap_text(" ".join(column_notes)) or wrap_items(describe_options(metadata))
    return join_paragraphs(
        format_header("Choosing k for", metadata) + subtitle,
        format_table(rows, ">><><<"),
        wrap_text(describe_sweep(sweep)),
        wrap_text(format_attribution(metadata)) if metadata.tags_from else [],
    )


def describe_sweep(sweep: Sweep) -> str:
    """Return sentences that give the suggested k, the reason for it, and any caveats."""
    min_k, max_k = sweep.scores[0].k, sweep.scores[-1].k
    k = sweep.suggested
    if min_k == max_k:
        return f"Only k = {k} was scored, so no k can be suggested. Widen --min and --max."
    if sweep.clear:
        text = f"The data has a clear k: {k}, where the silhouette is highest."
    else:
        reason = "the elbow of the error" if sweep.elbow else "the highest silhouette, as the error has no elbow"
        has_high_silhouette = any((score.silhouette or 0) >= CLEAR_SILHOUETTE for score in sweep.scores)
        cause = "no gaps separate the clusters" if has_high_silhouette else f"no silhouette reaches {CLEAR_SILHOUETTE}"
        text = f"The data has no clear k: {cause}. Suggested: {k}, {reason}."
    if k == max_k:
        text += " That is at the edge of the range; try a higher --max."
    elif k == min_k:
        hint = "; try a lower --min" if k > 2 else ""
        text += f" That is at the edge of the range{hint}."
    if sweep.silhouette_sample:
        text += f" Silhouettes are means over a seeded sample of {sweep.silhouette_sample}."
    return text


def get_sweep_markers(sweep: Sweep) -> dict[int, str]:
    """Return the labels of the elbow and of the suggested k, keyed by k."""
    markers = {sweep.elbow: "elbow"} if sweep.elbow else {}
    if len(sweep.scores) > 1:
        markers[sweep.suggested] = "suggested, elbow" if sweep.suggested in markers else "suggested"
    return markers


def render_sweep_json(metadata: ReportMetadata, sweep: Sweep) -> str:
    """Return the output of `choose-k` as JSON."""
    scores = [select_fields(score, "k", "sse", "silhouette") for score in sweep.scores]
    suggestion = select_fields(sweep, "elbow", "suggested", "clear", "silhouette_sample")
    return format_json({"scores": scores, **suggestion, **serialize_source(metadata)})
