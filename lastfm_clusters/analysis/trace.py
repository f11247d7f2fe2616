"""A step-by-step trace of Lloyd's algorithm, projected onto a plane for the `steps` command."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.random import default_rng

from ..kmeans.api import LloydOptions, iterate_lloyd
from ..kmeans.arrays import FloatArray
from ..kmeans.dataset import Dataset

# Maximum number of points in a trace. All rows are clustered, and a random sample is plotted.
MAX_PLOTTED_POINTS = 2000
# Rows converted to dense form at a time, which bounds the memory for sparse data.
PROJECTION_BATCH_ROWS = 100
# Power iterations of the principal component analysis.
PCA_ITERATIONS = 30
# Number of features with the largest loadings that are considered for each end of an axis.
MAX_AXIS_CANDIDATES = 20
# Maximum number of features that label each end of an axis.
MAX_AXIS_FEATURES = 2
# A feature labels an axis only if its loading exceeds this fraction of the largest absolute loading.
MIN_LOADING_RATIO = 1 / 3
# If one axis spans more than this many times the other, each gets its own scale.
MAX_SPAN_RATIO = 8
DOMINANT_VARIANCE_SHARE = 0.9

Coordinates = list[list[float]]


@dataclass(frozen=True)
class TraceInput:
    """The data to cluster, with its display names.

    Attributes:
        dataset: The rows to cluster.
        features: The name of each column.
        names: The name of each row, or None.
        filter_displayable_features: Returns those of the given feature names that may be displayed.
        column_notes: For a numeric file, sentences that say which columns are used.
    """

    dataset: Dataset
    features: Sequence[str]
    names: Sequence[str] | None = None
    filter_displayable_features: Callable[[Iterable[str]], list[str]] = list
    column_notes: Sequence[str] = ()


class Frame(TypedDict, total=False):
    """What one phase of an iteration changes, with the keys that steps.js reads. `error` is the SSE after it."""

    labels: list[int]
    centroids: Coordinates
    error: float
    empty: list[int]
    """The clusters to which no point was assigned."""


@dataclass(frozen=True)
class LloydStep:
    """One iteration. `relocated` is None unless the centroids of empty clusters were moved onto points.

    Attributes:
        reassigned_count: The number of rows whose label changed in the assignment.
        trail_length: The sum of the distances that the centroids moved in the plane.
        movement: The norm of the centroids' displacement.
    """

    assigned: Frame
    relocated: Frame | None
    moved: Frame
    reassigned_count: int
    trail_length: float
    movement: float


@dataclass(frozen=True)
class LloydTrace:
    """A complete run of Lloyd's algorithm. All coordinates are two-dimensional.

    Attributes:
        input: The data that was clustered.
        options: The algorithm's parameters.
        axis_labels: The labels of the horizontal and vertical axes.
        points: The plotted points, at most MAX_PLOTTED_POINTS.
        has_equal_scales: Whether both axes can be drawn to one scale without flattening the points to a line.
        names: The name of each plotted point, or None.
        initial_centroids: The centroids before the first iteration.
        steps: The iterations.
        search_sse: The SSE that the default search reaches, for comparison.
    """

    input: TraceInput
    options: LloydOptions
    axis_labels: list[str]
    points: Coordinates
    has_equal_scales: bool
    names: list[str] | None
    initial_centroids: Coordinates
    steps: list[LloydStep]
    search_sse: float


def generate_example_points() -> Coordinates:
    """Return 100 points in four Gaussian clusters. The seed is fixed, so that runs are comparable."""
    centers = np.array([[-6.0, 3], [-1.5, -3.5], [2, 3.5], [7, -2]]).repeat(25, axis=0)
    points: Coordinates = (centers + default_rng(0).normal(scale=1.25, size=centers.shape)).tolist()
    return points


def trace_lloyd(trace_input: TraceInput, options: LloydOptions) -> LloydTrace:
    """Run Lloyd's algorithm on `trace_input`, and return every iteration projected onto a plane."""
    dataset = trace_input.dataset
    search_sse = dataset.compute_sse(dataset.search_labels(options.k, options.seed))
    axes, axis_labels = _compute_axes(trace_input)
    plotted_rows = np.sort(default_rng(0).permutation(len(dataset))[:MAX_PLOTTED_POINTS])
    batches = np.array_split(plotted_rows, 1 + len(plotted_rows) // PROJECTION_BATCH_ROWS)
    points = np.concatenate([dataset.get_coordinates(rows) @ axes for rows in batches])
    # Principal components are centered on the mean, while a table's own columns keep their values.
    origin = points.mean(axis=0) if len(trace_input.features) > 2 else np.zeros(2)
    initial_centroids: Coordinates = []
    steps: list[LloydStep] = []
    previous_labels = np.full(len(dataset), -1)
    preprocessor = dataset.preprocessor
    for iteration in iterate_lloyd(dataset, options):
        centroids = preprocessor.unscale_points(iteration.initial_centroids) @ axes - origin
        updated_centroids = preprocessor.unscale_points(iteration.updated_centroids) @ axes - origin
        squared_errors = preprocessor.unscale_squared_distances(iteration.squared_errors)
        if not steps:
            initial_centroids = centroids.tolist()
        assigned = Frame(labels=iteration.nearest_labels[plotted_rows].tolist(), error=float(squared_errors.sum()))
        relocated = None
        relocated_rows = np.flatnonzero(iteration.labels != iteration.nearest_labels)
        if len(relocated_rows):
            empty_clusters = iteration.labels[relocated_rows]
            centroids[empty_clusters] = dataset.get_coordinates(relocated_rows) @ axes - origin
            assigned["empty"] = sorted(empty_clusters.tolist())
            sse = float(np.delete(squared_errors, relocated_rows).sum())
            relocated = Frame(centroids=centroids.tolist(), labels=iteration.labels[plotted_rows].tolist(), error=sse)
        moved = Frame(centroids=updated_centroids.tolist(), error=dataset.compute_sse(iteration.labels))
        reassigned_count = int((iteration.nearest_labels != previous_labels).sum())
        trail_length = float(np.hypot(*(updated_centroids - centroids).T).sum())
        movement = iteration.movement * preprocessor.scale
        steps.append(LloydStep(assigned, relocated, moved, reassigned_count, trail_length, movement))
        previous_labels = iteration.labels
    spans = np.ptp(points, axis=0)
    return LloydTrace(
        input=trace_input,
        options=options,
        axis_labels=axis_labels,
        points=(points - origin).tolist(),
        has_equal_scales=bool(spans.max() <= MAX_SPAN_RATIO * spans.min() or not spans.min()),
        names=[trace_input.names[row] for row in plotted_rows] if trace_input.names else None,
        initial_centroids=initial_centroids,
        steps=steps,
        search_sse=search_sse,
    )


def _compute_axes(trace_input: TraceInput) -> tuple[FloatArray, list[str]]:
    """Return the projection matrix, of shape (features, 2), and the label of each axis."""
    dataset = trace_input.dataset
    features = trace_input.features
    if len(features) <= 2:
        return np.eye(len(features), 2), [*features, ""][:2]
    projection = dataset.project_to_plane(np.arange(len(dataset)), PCA_ITERATIONS)
    total_sse = dataset.compute_sse(np.zeros(len(dataset), np.intp)) or 1
    axis_labels = []
    # A component's sign is arbitrary. Its heaviest feature is made to increase along the axis.
    axes = projection.axes * np.sign(projection.axes[abs(projection.axes).argmax(axis=0), [0, 1]])
    for index, loadings in enumerate(axes.T):
        variance_ratio = len(dataset) * projection.coordinates[:, index].var() / total_sse
        parts = [f"Component {index + 1}, {variance_ratio:.0%} of the variance"]
        for end, signed_loadings in (("low", -loadings), ("high", loadings)):
            if names := _select_axis_features(trace_input, signed_loadings):
                parts.append(f"{end} end: more {', '.join(names)}")
        axis_labels.append("; ".join(parts))
    return axes, axis_labels


def _select_axis_features(trace_input: TraceInput, loadings: FloatArray) -> list[str]:
    """Return the displayable features with the largest positive `loadings`."""
    min_loading = MIN_LOADING_RATIO * abs(loadings).max()
    columns = loadings.argsort()[::-1][:MAX_AXIS_CANDIDATES]
    names = [trace_input.features[column] for column in columns if loadings[column] > min_loading]
    return trace_input.filter_displayable_features(names)[:MAX_AXIS_FEATURES]


def standardize_columns(rows: FloatArray) -> FloatArray:
    """Return `rows` with each column at mean 0 and variance 1. A constant column becomes 0."""
    deviations = _compute_deviations(rows)
    return np.asarray((rows - rows.mean(axis=0)) / np.where(deviations > 0, deviations, np.inf))


def find_dominant_column(rows: FloatArray) -> int | None:
    """Return the index of the column with over DOMINANT_VARIANCE_SHARE of the variance, if there are several."""
    deviations = _compute_deviations(rows)
    variances = (deviations / (deviations.max() or 1)) ** 2
    is_dominant = len(variances) > 1 and variances.max() > DOMINANT_VARIANCE_SHARE * variances.sum()
    return int(variances.argmax()) if is_dominant else None


def _compute_deviations(rows: FloatArray) -> FloatArray:
    """Dividing by the range first avoids overflow, and gives exactly 0 for a constant column."""
    ranges = np.ptp(rows, axis=0)
    return np.asarray(((rows - rows.min(axis=0)) / np.where(ranges > 0, ranges, 1)).std(axis=0) * ranges)
