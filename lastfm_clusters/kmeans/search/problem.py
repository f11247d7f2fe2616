"""The conversion of `Points` to the search's `Problem`, in an order that is independent of the input's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import FloatArray, IntArray, sum_by_index
from ..dense import Dense
from ..points import Points
from ..sparse import MAX_ALWAYS_DENSE_CELLS, Sparse, convert_storage, count_column_nonzeros, has_low_density
from .objective import EXTRA_TERM_COUNT, Problem
from .wide import WideProblem

# Sort keys are rounded to this many levels, so that keys that differ only by rounding error become equal.
SORT_KEY_LEVELS = 2**30
# At most this many features of a sparse table get dense cluster sums. `wide` handles the rest.
MAX_DENSE_SUM_FEATURES = 2**13
# A sparse column is centered only if more than this fraction of it is nonzero, because centering fills it.
MIN_CENTERING_DENSITY = 0.9
# The search's weights are multiples of WEIGHT_STEP with a total of about MAX_TOTAL_WEIGHT at most. Their sums are
# then exact in float64, so a cluster that loses all its points has a size of exactly 0.
WEIGHT_STEP, MAX_TOTAL_WEIGHT = 2.0**-12, 2.0**40


@dataclass(frozen=True, eq=False)
class CanonicalOrder:
    """An order of a matrix's distinct rows and of its columns that depends only on their values."""

    rows: IntArray
    """One index for each distinct row of positive weight: those of weight 1 first, then by number of entries."""
    weights: FloatArray
    """The total weight of the occurrences of each of `rows`, in units of `get_weight_unit`. Each is at least 1."""
    row_ranks: IntArray
    """For each row of the matrix, the index in `rows` of the identical row, or the last index if there is none."""
    columns: IntArray
    column_means: FloatArray
    """The mean of each column, in the matrix's column order."""


def get_weight_unit(weights: FloatArray) -> float:
    """Return the weight that the search counts as 1. For counts of rows, it is 1."""
    return float(max(weights.min(where=weights > 0, initial=1), weights.max() * len(weights) / MAX_TOTAL_WEIGHT))


def compute_canonical_order(points: Points) -> CanonicalOrder:
    """Deduplicate the rows by hash, and return an order that is independent of the input order."""
    matrix = points.matrix
    row_weights = np.maximum(points.weights / get_weight_unit(points.weights), points.weights > 0)
    _, hash_ranks = np.unique(matrix.hash_rows(), return_inverse=True)
    weights = sum_by_index(hash_ranks, np.rint(row_weights / WEIGHT_STEP) * WEIGHT_STEP, 0)
    representatives = np.empty(len(weights), np.intp)
    representatives[hash_ranks] = np.arange(matrix.row_count)
    ranks = np.full(len(weights), np.count_nonzero(weights) - 1)
    positive = weights.nonzero()[0]
    representatives, weights = representatives[positive], weights[positive]
    # Summing in hash order makes the rounding independent of the row order.
    distinct = matrix.take_rows(representatives)
    means = distinct.compute_column_sums(weights) / weights.sum()

    # Hashes depend on the column order, which differs between dicts and an array of the same table.
    # These keys do not, so they take priority, and the hashes only break ties.
    minima, _ = distinct.compute_column_ranges()
    row_keys = _quantize_keys(distinct.compute_row_sums(means - minima))
    entry_counts = distinct.count_row_entries()
    if isinstance(matrix, Dense) and has_low_density(matrix):
        entry_counts = np.count_nonzero(distinct.values, axis=1)
    row_order = np.lexsort([row_keys, entry_counts, weights > 1])
    positive_row_keys = row_keys + 2.0 * SORT_KEY_LEVELS
    column_order = _quantize_keys(distinct.compute_column_sums(positive_row_keys)).argsort(kind="stable")
    ranks[positive[row_order]] = np.arange(len(row_order))
    return CanonicalOrder(representatives[row_order], weights[row_order], ranks[hash_ranks], column_order, means)


def _quantize_keys(keys: FloatArray) -> FloatArray:
    quantized: FloatArray = np.rint(keys / (np.abs(keys).max(initial=0) or 1) * SORT_KEY_LEVELS)
    return quantized


def build_problem(points: Points, order: CanonicalOrder, dtype: DTypeLike) -> Problem:
    """Return the distinct points as a `Problem`: in canonical order, mean-centered, and stored as `dtype`."""
    matrix = points.matrix
    rows, columns = order.rows, order.columns
    origin = order.column_means
    exclusive_norms: FloatArray = np.zeros(len(rows))
    rare_features = None
    if isinstance(matrix, Sparse) or has_low_density(matrix):
        matrix = matrix.take_rows(rows)
        rows = np.arange(len(rows))
        nonzero_counts = count_column_nonzeros(matrix, np.ones(len(rows)))
        origin = np.where(nonzero_counts > max(MIN_CENTERING_DENSITY * matrix.row_count, 1), origin, 0)
        is_exclusive = nonzero_counts == 1
        exclusive_norms = matrix.replace_values(matrix.values**2).compute_row_sums(is_exclusive.astype(float))
        columns_by_frequency = columns[(-nonzero_counts[columns]).argsort(kind="stable")]
        columns = columns_by_frequency[: np.count_nonzero(nonzero_counts > 1)]
        if len(columns) > MAX_DENSE_SUM_FEATURES:
            rare_features = matrix.extract_submatrix(rows, columns[MAX_DENSE_SUM_FEATURES:], origin, dtype)
            columns = columns[:MAX_DENSE_SUM_FEATURES]

    terms = matrix.extract_submatrix(rows, columns, origin, dtype, padding=EXTRA_TERM_COUNT)
    offsets = np.zeros(len(rows))
    if points.centered:
        offsets = (points.offsets[order.rows] - origin.sum() / matrix.column_count**0.5).astype(dtype)
    squared_norms = terms.compute_squared_norms() + exclusive_norms - offsets**2
    if rare_features is not None:
        squared_norms += rare_features.compute_squared_norms()
    exclusive_terms = exclusive_norms * order.weights
    # In the order OFFSET, EXCLUSIVE, SQUARED_NORM, CONSTANT.
    extra_terms = np.column_stack([offsets, exclusive_terms, squared_norms, np.ones(len(rows))])
    terms = terms.fill_last_columns(extra_terms)
    if terms.row_count * terms.column_count <= max(MAX_ALWAYS_DENSE_CELLS, terms.product_cost // 2):
        terms = Dense(terms.to_array())

    if rare_features is None:
        return Problem(terms, order.weights, exclusive_terms)
    return WideProblem(terms, order.weights, exclusive_terms, Sparse.from_matrix(rare_features).csr.astype(float))


def shrink_gaps(points: Points, sse_bound: float) -> Points:
    """Return an equivalent problem with smaller coordinates, given an SSE that some partition achieves.

    Two points at distance d add at least d²/2 to their cluster's SSE, so no better partition has a cluster
    that spans a wider gap in any column. Shrinking such gaps preserves the distances within those clusters,
    and recovers floating-point precision.
    """
    matrix = points.matrix
    max_gap = 4 * sse_bound**0.5
    rows, columns, values = matrix.get_entries()
    new_values = values.copy()
    minima, maxima = matrix.compute_column_ranges()
    for column in (np.maximum(maxima, -minima) > max_gap).nonzero()[0]:
        entries = (columns == column).nonzero()[0]
        new_values[entries] = _shrink_column_gaps(values[entries], max_gap)
    shrunk = Sparse.from_entries(rows, columns, new_values, (matrix.row_count, matrix.column_count))
    return Points(convert_storage(shrunk, sparse=isinstance(matrix, Sparse)), points.centered, points.weights)


def _shrink_column_gaps(values: FloatArray, max_gap: float) -> FloatArray:
    """Limit the gaps between consecutive sorted values to `max_gap`, keeping zero fixed."""
    distinct_values, ranks = np.unique(np.append(values, 0), return_inverse=True)
    positions = np.append(0, np.minimum(np.diff(distinct_values), max_gap).cumsum())
    shrunk: FloatArray = positions[ranks[:-1]] - positions[ranks[-1]]
    return shrunk
