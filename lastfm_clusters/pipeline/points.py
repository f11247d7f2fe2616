"""Loading the points that `steps` and `choose-k` cluster."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.features import build_dataset
from ..analysis.history import build_metadata
from ..analysis.results import ReportMetadata
from ..analysis.trace import (
    DOMINANT_VARIANCE_SHARE,
    TraceInput,
    find_dominant_column,
    generate_example_points,
    standardize_columns,
)
from ..config import FREQUENCY, GENRES, ClusterOptions
from ..exceptions import InputError
from ..kmeans.dataset import Dataset
from ..kmeans.validation import FeatureTable
from ..models import Snapshot
from ..readers.parsers.numeric import NumericTable, read_numeric_table
from ..sources import Source
from .context import Context
from .loading import load_latest_snapshot, prepare_snapshot


def load_points(
    context: Context, source: Source | None, options: ClusterOptions, columns: Sequence[str] | None, standardize: bool
) -> tuple[ReportMetadata, TraceInput]:
    """Return what `steps` and `choose-k` cluster: numeric columns, artists, or generated points."""
    if source is None:
        table = NumericTable(generate_example_points(), ["x", "y"], {}, None)
        return _build_numeric_input(Source("file", "", "generated points"), table, options, standardize)
    state = context.load_state(source)
    # A file that was read as artists stays one, however many of its columns are numeric.
    may_be_numeric = source.kind == "file" and (columns or not (state.fetch_started_at or state.columns))
    if may_be_numeric and source.path and (numeric_table := read_numeric_table(source.path, columns)):
        return _build_numeric_input(source, numeric_table, options, standardize)
    if columns or standardize:
        option = "--columns selects" if columns else "--standardize scales"
        raise InputError(f"{option} numeric columns in this command, and {source.label} has none.")
    filtered = prepare_snapshot(load_latest_snapshot(context, source), options, context.overrides)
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
        notes.append("Each column is scaled to mean 0 and variance 1.")
    elif (column := find_dominant_column(rows)) is not None:
        notes.append(
            f"{features[column]} holds over {DOMINANT_VARIANCE_SHARE:.0%} of the variance, so it decides the clusters "
            "almost alone. --standardize gives each column the same weight."
        )
    points = TraceInput(dataset, features, table.row_names, column_notes=notes)
    return build_metadata(source, Snapshot([]), options), points
