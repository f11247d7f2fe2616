"""Matrix storage for tables with many nonzero values: a NumPy array, processed in blocks of rows."""

from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from .arrays import FloatArray, HashArray, IntArray, hash_values, make_column_salts, split_range

# A temporary array of this many cells fits in the CPU cache.
BLOCK_CELLS = 2**15
# Smaller blocks of rows make a matrix product inefficient.
MIN_PRODUCT_ROWS = 256

_get_identity_matrix = lru_cache(64)(np.eye)


class Dense:
    """A 2-D array with the operations that K-Means needs. `Sparse` has the same methods.

    `values` may be the caller's array, so only `fill_last_columns` writes to it.
    """

    def __init__(self, values: FloatArray) -> None:
        self.values = values
        self.row_count: int = values.shape[0]
        self.column_count: int = values.shape[1]

    @property
    def product_cost(self) -> int:
        """The approximate cost of `compute_dot_products`, in cells of a dense matrix."""
        return self.values.size

    def to_array(self) -> FloatArray:
        """Return the matrix as a 2-D array, without copying."""
        return self.values

    def get_entries(self) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the rows, columns and values of the nonzero cells, in row-major order."""
        rows, columns = (self.values != 0).nonzero()
        return rows, columns, self.values[rows, columns]

    def replace_values(self, values: FloatArray) -> "Dense":
        """Return a matrix of the same structure that stores `values`."""
        return Dense(values)

    def broadcast_row_values(self, row_values: FloatArray) -> FloatArray:
        """Return one number per row, shaped for elementwise operations with `values`."""
        return row_values[:, None]

    def broadcast_column_values(self, column_values: FloatArray) -> FloatArray:
        """Return one number per column, shaped for elementwise operations with `values`."""
        return column_values

    def take_rows(self, rows: IntArray | slice) -> "Dense":
        """Return `rows`, in the given order: a view for a slice, and otherwise a copy."""
        return Dense(self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0))

    def extract_submatrix(
        self, rows: IntArray, columns: IntArray, origin: FloatArray, dtype: DTypeLike, padding: int = 0
    ) -> "Dense":
        """Return `(self - origin)[rows][:, columns]` as `dtype`, followed by `padding` zero columns."""
        result = np.zeros((len(rows), len(columns) + padding), dtype)
        for block in split_range(len(rows), BLOCK_CELLS // (self.column_count + 1)):
            shifted = self.values.take(rows[block], axis=0)
            shifted -= origin
            result[block, : len(columns)] = shifted[:, columns]
        return Dense(result)

    def fill_last_columns(self, values: FloatArray) -> "Dense":
        """Write `values` into the padding of an `extract_submatrix` result, in place, and return it."""
        self.values[:, -values.shape[1] :] = values
        return self

    def count_row_entries(self) -> IntArray:
        """Return the number of values that each row stores."""
        return np.full(self.row_count, self.column_count)

    def compute_column_ranges(self) -> tuple[FloatArray, FloatArray]:
        """Return the minimum and the maximum of each column."""
        return self.values.min(axis=0), self.values.max(axis=0)

    def compute_max_norms(self) -> FloatArray:
        """Return the largest absolute value in each row."""
        norms: FloatArray = np.abs(self.values).max(axis=1, initial=0)
        return norms

    def compute_squared_norms(self) -> FloatArray:
        """Return each row's squared Euclidean norm, in float64."""
        norms: FloatArray = np.einsum("ij,ij->i", self.values, self.values, dtype=float)
        return norms

    def compute_row_sums(self, column_weights: FloatArray) -> FloatArray:
        """Return `self @ column_weights`."""
        # Unlike BLAS, einsum rounds a row in the same way at every row index.
        sums: FloatArray = np.einsum("ij,j->i", self.values, column_weights)
        return sums

    def compute_column_sums(self, row_weights: FloatArray) -> FloatArray:
        """Return `row_weights @ self`."""
        return row_weights @ self.values

    def hash_rows(self) -> HashArray:
        """Return a 64-bit hash of each row."""
        salts = make_column_salts(self.column_count)
        return np.concatenate([hash_values(self.values[block]) @ salts for block in self._split_rows()])

    def compute_dot_products(self, vectors: FloatArray) -> FloatArray:
        """Return `(self @ vectors).T`, C-contiguous."""
        return vectors.T @ self.values.T

    def accumulate_rows(
        self, sums: FloatArray, weights: FloatArray, targets: IntArray, sources: IntArray | None = None
    ) -> None:
        """Add row i times `weights[i]` to `sums[:, targets[i]]`; subtract it from `sums[:, sources[i]]`."""
        cluster_count = sums.shape[1]
        block_size = max(MIN_PRODUCT_ROWS, 2 * BLOCK_CELLS // max(self.column_count, cluster_count))
        identity = _get_identity_matrix(cluster_count)
        for block in split_range(self.row_count, block_size):
            membership = identity.take(targets[block], axis=0)
            if sources is not None:
                membership -= identity.take(sources[block], axis=0)
            membership *= weights[block, None]
            sums += self.values[block].astype(float, copy=False).T.dot(membership)

    def sum_by_label(self, labels: IntArray, weights: FloatArray) -> "Dense":
        """Return a matrix whose row c is the weighted sum of the rows with label c."""
        sums = np.zeros((self.column_count, labels.max() + 1))
        self.accumulate_rows(sums, weights, labels)
        return Dense(np.ascontiguousarray(sums.T))

    def compute_means_and_errors(self, labels: IntArray, weights: FloatArray) -> tuple["Dense", FloatArray]:
        """Return each label's weighted mean, and each row's squared distance to the mean of its label."""
        sizes = np.bincount(labels, weights)
        reference_rows = np.zeros(len(sizes), np.intp)
        reference_rows[labels[weights > 0]] = weights.nonzero()[0]
        # Summing the differences from one member keeps the precision of a cluster far from the origin.
        references = self.values[reference_rows]
        sums = np.zeros((self.column_count, len(sizes)))
        for block in self._split_rows():
            self._compute_residuals(block, references, labels).accumulate_rows(sums, weights[block], labels[block])
        means = references + (sums / sizes).T
        errors = [self._compute_residuals(block, means, labels).compute_squared_norms() for block in self._split_rows()]
        return Dense(means), np.concatenate(errors)

    def _compute_residuals(self, block: slice, centers: FloatArray, labels: IntArray) -> "Dense":
        row_centers = centers.take(labels[block], axis=0)
        return Dense(np.subtract(self.values[block], row_centers, out=row_centers))

    def _split_rows(self) -> list[slice]:
        return split_range(self.row_count, BLOCK_CELLS // (self.column_count + 1))
