"""The commands that cluster plain points, of artists or of a numeric file: `steps` and `choose-k`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..analysis.features import build_dataset
from ..analysis.history import build_metadata
from ..analysis.results import ReportMetadata
from ..analysis.trace import (
    DOMINANT_VARIANCE_SHARE,
    LloydTrace,
    TraceInput,
    find_dominant_column,
    generate_example_points,
    standardize_columns,
    trace_lloyd,
)
from ..config import FREQUENCY, GENRES, ClusterOptions
from ..exceptions import InputError
from ..kmeans.api import LloydOptions, sweep_k
from ..kmeans.dataset import Dataset
from ..kmeans.metrics import Sweep
from ..kmeans.validation import FeatureTable
from ..models import Snapshot
from ..readers.parsers.numeric import NumericTable, read_numeric_table
from ..reports.figures.svg import render_responsive_figure
from ..reports.figures.sweep import render_sweep_svg
from ..reports.steps import render_steps_page
from ..sources import Source
from .context import Context
from .loading import load_latest_snapshot, prepare_snapshot

# The source of `steps` without a SOURCE. Its key is also the name of its output directory.
GENERATED_POINTS = Source("generated", "steps", "generated points")


@dataclass(frozen=True)
class PointOptions:
    """The options that `steps` and `choose-k` share, besides the clustering options."""

    columns: Sequence[str] | None
    standardize: bool
    output_directory: Path | None


def write_sweep(
    context: Context, source: Source, options: ClusterOptions, point_options: PointOptions, min_k: int, max_k: int
) -> tuple[ReportMetadata, Sweep, Sequence[str]]:
    """Score each k and write choose-k.svg. Return the data's origin, the scores and the notes on the columns."""
    metadata, points = _load_points(context, source, options, point_options)
    sweep = sweep_k(points.dataset, min_k, max_k, options.seed)
    figure = render_responsive_figure(partial(render_sweep_svg, metadata, sweep, " ".join(points.column_notes)))
    context.write_figure(source, point_options.output_directory, "choose-k.svg", figure)
    return metadata, sweep, points.column_notes


def write_steps(
    context: Context, source: Source, options: ClusterOptions, point_options: PointOptions, lloyd_options: LloydOptions
) -> tuple[ReportMetadata, LloydTrace]:
    """Trace Lloyd's algorithm and write steps.html. Return the data's origin and the trace."""
    metadata, points = _load_points(context, source, options, point_options)
    trace = trace_lloyd(points, lloyd_options)
    context.write_figure(source, point_options.output_directory, "steps.html", render_steps_page(metadata, trace))
    return metadata, trace


def _load_points(
    context: Context, source: Source, options: ClusterOptions, point_options: PointOptions
) -> tuple[ReportMetadata, TraceInput]:
    columns, standardize = point_options.columns, point_options.standardize
    if source is GENERATED_POINTS:
        table = NumericTable(generate_example_points(), ["x", "y"], {}, None)
        return _build_numeric_input(source, table, options, standardize)
    state = context.load_state(source)
    # A file that was read as artists stays one, however many of its columns are numeric.
    may_be_numeric = source.kind == "file" and (columns or not (state.fetch_started_at or state.columns))
    if may_be_numeric and source.path and (numeric_table := read_numeric_table(source.path, columns)):
        return _build_numeric_input(source, numeric_table, options, standardize)
    if columns or standardize:
        option = "--columns selects" if columns else "--standardize scales"
        raise InputError(f"{option} numeric columns in this command, and {source.label} has none.")
    with context.store.open_read_transaction():
        filtered = prepare_snapshot(context, load_latest_snapshot(context, source), options)
    dataset, names = build_dataset(filtered), [artist.name for artist in filtered.artists]
    points = TraceInput(dataset, dataset.table.features, names, filtered.filter_displayable_tags)
    return build_metadata(source, filtered.snapshot, options), points


def _build_numeric_input(
    source: Source, table: NumericTable, options: ClusterOptions, standardize: bool
) -> tuple[ReportMetadata, TraceInput]:
    if options.period:
        raise InputError(f"--period needs an export with dates, and {source.label} has numeric columns.")
    if options.weighting == GENRES:
        options = replace(options, weighting=FREQUENCY)
    rows, features = np.array(table.rows), table.columns
    if standardize:
        rows, features = standardize_columns(rows), [f"{name}, standardized" for name in features]
    dataset = Dataset(FeatureTable.from_data(rows), options.distance, options.weighting)
    notes = [f"Columns used: {', '.join(table.columns)}."]
    if table.excluded_columns:
        excluded = ", ".join(f"{name} ({reason})" for name, reason in table.excluded_columns.items())
        notes.append(f"Left out: {excluded}. --columns chooses others.")
    if standardize:
        notes.append("Each column is standardized: scaled to mean 0 and variance 1.")
    elif (column := find_dominant_column(rows)) is not None:
        notes.append(
            f"{features[column]} holds over {DOMINANT_VARIANCE_SHARE:.0%} of the variance, so it decides the clusters "
            "almost alone. --standardize gives each column the same weight."
        )
    points = TraceInput(dataset, features, table.row_names, column_notes=notes)
    return build_metadata(source, Snapshot([]), options), points
