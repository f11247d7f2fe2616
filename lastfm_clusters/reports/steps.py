"""The output of `steps`: a trace of Lloyd's algorithm as a table and as an animated page."""

from ..analysis.results import ReportMetadata
from ..analysis.trace import Frame, LloydTrace
from ..text import format_count, sanitize_text
from .figures.svg import PALETTE
from .formatting import describe_provenance, format_attribution, format_header, format_number
from .layout import format_table, join_paragraphs, wrap_items, wrap_text
from .templating import render_page

# A steps.html in the output directory is recognized by this title.
TITLE_PREFIX = "K-Means step by step on"
SSE_RELATIVE_TOLERANCE = 1e-9
INITIALIZATIONS = {
    "random": "each centroid is placed on a point that is drawn at random",
    "k-means++": "each centroid is placed on a point, and points far from the earlier centroids are the likeliest",
    "bounding-box": "each centroid is placed at random within the range of each column",
}


def render_steps_text(metadata: ReportMetadata, trace: LloydTrace) -> str:
    """Return a table of the iterations, any relocations of empty clusters, and the outcome."""
    rows = [
        ["", "Points that", "Error after", "Error after", "Norm of the"],
        ["Iteration", "changed", "assigning", "moving", "movement"],
    ]
    relocations = []
    for iteration, step in enumerate(trace.steps, 1):
        metrics = map(format_number, (step.assigned["error"], step.moved["error"], step.movement))
        rows.append([str(iteration), f"{step.reassigned_count:,}", *metrics])
        if step.relocated:
            relocations += wrap_text(f"Iteration {iteration}: {_describe_relocation(step.assigned, step.relocated)}")
    header = [
        *format_header(TITLE_PREFIX, metadata),
        *wrap_items(_describe_parameters(metadata, trace)),
        *wrap_text(" ".join(trace.input.column_notes)),
    ]
    outcome = wrap_text(_describe_outcome(trace))
    attribution = wrap_text(format_attribution(metadata)) if metadata.tags_from else []
    return join_paragraphs(header, format_table(rows, ">>>>>"), relocations, outcome, attribution)


def render_steps_page(metadata: ReportMetadata, trace: LloydTrace) -> str:
    """Return steps.html, which animates the trace."""
    notes = ["Numbered rings are centroids, and dashed lines their trails."]
    if len(trace.input.features) > 2:
        notes.append(
            "The plot shows the first two principal components. K-Means works in all the dimensions, "
            "so a point can belong to a centroid that does not look nearest."
        )
    if not trace.has_equal_scales:
        notes.append("The axes have different scales, so a point can belong to a centroid that does not look nearest.")
    axis_labels = trace.axis_labels
    if metadata.options.distance != "euclidean":
        notes.append(f"The {metadata.options.distance} distance rescales each point to length 1.")
        if len(trace.input.features) <= 2:
            axis_labels = [label and f"{label}, rescaled" for label in axis_labels]
    if len(trace.points) < len(trace.input.dataset):
        notes.append(f"A sample of {format_count(len(trace.points), 'point')} is drawn.")
    if metadata.tags_from:
        notes.append(format_attribution(metadata))
    subtitle = [
        " · ".join(_describe_parameters(metadata, trace)) + ".",
        *trace.input.column_notes,
        *describe_provenance(metadata),
    ]
    data = {
        "subtitle": sanitize_text(" ".join(subtitle)),
        "notes": sanitize_text(" ".join(notes)),
        "axes": list(map(sanitize_text, axis_labels)),
        "hasEqualScales": trace.has_equal_scales,
        "points": trace.points,
        "names": trace.names and list(map(sanitize_text, trace.names)),
        "frames": _build_frames(trace),
        "palette": PALETTE,
        "referenceSse": trace.search_sse,
    }
    return render_page("steps.html", f"{TITLE_PREFIX} {metadata.source}", data)


def _describe_parameters(metadata: ReportMetadata, trace: LloydTrace) -> list[str]:
    points = format_count(len(trace.input.dataset), "point")
    dimensions = format_count(len(trace.input.features), "dimension")
    phrases = [f"{points} in {dimensions}", f"{metadata.options.distance} distance"]
    # Only a numeric table has column notes, and only tfidf weighting changes its values.
    if not trace.input.column_notes or metadata.options.weighting == "tfidf":
        phrases.append(f"{metadata.options.weighting} weighting")
    options = trace.options
    return [*phrases, f"k = {options.k}", f"{options.init} start", f"seed {options.seed}"]


def _describe_relocation(assigned: Frame, relocated: Frame) -> str:
    numbers = " and ".join(str(index + 1) for index in assigned["empty"])
    if len(assigned["empty"]) == 1:
        text = f"cluster {numbers} is empty, as no point was assigned to it. Its centroid is moved"
    else:
        text = f"clusters {numbers} are empty, as no point was assigned to them. Each centroid is moved"
    sse = format_number(relocated["error"])
    return f"{text} to the point that is farthest from its own. Squared error: {sse}."


def _describe_outcome(trace: LloydTrace) -> str:
    last_step = trace.steps[-1]
    iterations = format_count(len(trace.steps), "iteration")
    if not last_step.reassigned_count or not last_step.movement:
        stop_reason = f"Converged after {iterations}: the centroids no longer move."
    elif last_step.movement <= trace.options.tolerance:
        stop_reason = (
            f"The tolerance stopped the run after {iterations}: the centroids moved by "
            f"{format_number(last_step.movement)}, and the tolerance is "
            f"{format_number(trace.options.tolerance)}. More iterations might lower the error."
        )
    else:
        stop_reason = f"Stopped at the limit of {iterations}, with the centroids still moving."
    sse = last_step.moved["error"]
    return f"{stop_reason} The squared error is {format_number(sse)}, {_compare_sse(sse, trace.search_sse)}."


def _compare_sse(sse: float, search_sse: float) -> str:
    if abs(sse - search_sse) <= SSE_RELATIVE_TOLERANCE * search_sse:
        return "the same as the default search finds"
    percentage = f"{abs(sse / search_sse - 1):.2%} " if search_sse else ""
    direction = "above" if sse > search_sse else "below"
    return f"{percentage}{direction} the default search's {format_number(search_sse)}"


def _build_frames(trace: LloydTrace) -> list[dict[str, object]]:
    """Return the animation's frames. Each holds only what changed; "iteration" is its x on the error curve."""
    frames: list[dict[str, object]] = [
        {"text": f"Start: {INITIALIZATIONS[str(trace.options.init)]}.", "centroids": trace.initial_centroids}
    ]
    for iteration, step in enumerate(trace.steps, 1):
        caption = (
            f"Iteration {iteration}, assign: each point joins its nearest centroid. "
            f"{format_count(step.reassigned_count, 'point')} changed cluster. "
            f"Squared error: {format_number(step.assigned['error'])}."
        )
        frames.append({"text": caption, **step.assigned, "iteration": iteration - 0.5})
        if step.relocated:
            caption = f"Iteration {iteration}, relocate: {_describe_relocation(step.assigned, step.relocated)}"
            frames.append({"text": caption, **step.relocated, "iteration": iteration - 0.25})
        caption = (
            f"Iteration {iteration}, move: each centroid goes to the mean of its points. The new trails "
            f"add up to {format_number(step.trail_length)}. Squared error: {format_number(step.moved['error'])}."
        )
        frames.append({"text": caption, **step.moved, "iteration": iteration})
    return [*frames, {"text": _describe_outcome(trace)}]
