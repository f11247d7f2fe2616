"""Matrix storage for tables that are mostly zeros, and `Matrix`, the union of both storages."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from .arrays import FloatArray, HashArray, IntArray, hash_values, make_column_salts, sum_by_index
from .dense import Dense

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A matrix with fewer nonzero cells than this fraction is mostly zeros.
MIN_DENSE_FRACTION = 1 / 8
# A matrix of up to this many cells is stored as `Dense` even then, because BLAS is faster on it.
MAX_ALWAYS_DENSE_CELLS = 2**17
# In a matrix product, one sparse entry costs about as much as this many dense cells.
ENTRY_COST = 16


def make_csr(data: Any, shape: Any = None) -> "csr_array":
    """Return a SciPy CSR array. SciPy takes over 0.1 s to import, and small tables never need it."""
    from scipy.sparse import csr_array

    return csr_array(data, shape=shape)


class Sparse:
    """A SciPy CSR array with sorted column indices and the same methods as `Dense`."""

    def __init__(self, csr: "csr_array") -> None:
        # Sorted indices fix the order of summation within a row, and hence its rounding.
        csr.sort_indices()
        self.csr = csr
        self.values: FloatArray = csr.data
        self.row_count: int = csr.shape[0]
        self.column_count: int = csr.shape[1]

    @classmethod
    def from_entries(cls, rows: IntArray, columns: IntArray, values: FloatArray, shape: tuple[int, int]) -> "Sparse":
        """Build a matrix from entries in any order, dropping the zeros."""
        csr = make_csr((values, (rows, columns)), shape=shape)
        csr.eliminate_zeros()
        return cls(csr)

    @classmethod
    def from_matrix(cls, matrix: "Matrix") -> "Sparse":
        """Return `matrix` in sparse storage, without copying if it already is."""
        return matrix if isinstance(matrix, Sparse) else cls(make_csr(matrix.values))

    @property
    def entry_rows(self) -> IntArray:
        """The row index of each of `values`."""
        return np.arange(self.row_count).repeat(self.count_row_entries())

    @property
    def entry_columns(self) -> IntArray:
        """The column index of each of `values`."""
        return self.csr.indices.astype(np.intp, copy=False)

    @property
    def product_cost(self) -> int:
        """The approximate cost of `compute_dot_products`, in cells of a dense matrix."""
        return ENTRY_COST * len(self.values)

    def to_array(self) -> FloatArray:
        """Return the matrix as a 2-D array."""
        array: FloatArray = self.csr.toarray()
        return array

    def get_entries(self) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the rows, columns and values of the stored cells, in row-major order."""
        return self.entry_rows, self.entry_columns, self.values

    def replace_values(self, values: FloatArray) -> "Sparse":
        """Return a matrix of the same structure that stores `values`."""
        return Sparse(make_csr((values, self.csr.indices, self.csr.indptr), shape=self.csr.shape))

    def broadcast_row_values(self, row_values: FloatArray) -> FloatArray:
        """Return one number per row, shaped for elementwise operations with `values`."""
        return row_values.repeat(self.count_row_entries())

    def broadcast_column_values(self, column_values: FloatArray) -> FloatArray:
        """Return one number per column, shaped for elementwise operations with `values`."""
        return column_values[self.entry_columns]

    def take_rows(self, rows: IntArray | slice) -> "Sparse":
        """Return a copy of `rows`, in the given order."""
        return Sparse(self.csr[rows])

    def extract_submatrix(
        self, rows: IntArray, columns: IntArray, origin: FloatArray, dtype: DTypeLike, padding: int = 0
    ) -> "Sparse":
        """Return `(self - origin)[rows][:, columns]` as `dtype`, followed by `padding` zero columns."""
        csr = self.csr[rows]
        if origin.any():
            csr = csr - make_csr(origin[None, :])[np.zeros(len(rows), np.intp)]
        csr = csr[:, columns]
        csr.eliminate_zeros()
        shape = (len(rows), len(columns) + padding)
        return Sparse(make_csr((csr.data.astype(dtype), csr.indices, csr.indptr), shape=shape))

    def fill_last_columns(self, values: FloatArray) -> "Sparse":
        """Return an `extract_submatrix` result with `values` in its padding."""
        from scipy.sparse import hstack

        last_columns = make_csr(values.astype(self.values.dtype))
        return Sparse(make_csr(hstack([self.csr[:, : -values.shape[1]], last_columns], format="csr")))

    def count_row_entries(self) -> IntArray:
        """Return the number of values that each row stores."""
        return np.diff(self.csr.indptr).astype(np.intp, copy=False)

    def compute_column_ranges(self) -> tuple[FloatArray, FloatArray]:
        """Return the minimum and the maximum of each column."""
        columns = self.entry_columns
        # A column that some row does not store includes a zero.
        minima = np.where(np.bincount(columns, minlength=self.column_count) < self.row_count, 0, np.inf)
        maxima = 0 - minima
        np.minimum.at(minima, columns, self.values)
        np.maximum.at(maxima, columns, self.values)
        return minima, maxima

    def compute_max_norms(self) -> FloatArray:
        """Return the largest absolute value in each row."""
        norms: FloatArray = abs(self.csr).max(axis=1).toarray().ravel()
        return norms

    def compute_squared_norms(self) -> FloatArray:
        """Return each row's squared Euclidean norm, in float64."""
        return sum_by_index(self.entry_rows, np.square(self.values, dtype=float), self.row_count)

    def compute_row_sums(self, column_weights: FloatArray) -> FloatArray:
        """Return `self @ column_weights`."""
        sums: FloatArray = self.csr @ column_weights
        return sums

    def compute_column_sums(self, row_weights: FloatArray) -> FloatArray:
        """Return `row_weights @ self`."""
        sums: FloatArray = self.csr.T @ row_weights
        return sums

    def hash_rows(self) -> HashArray:
        """Return a 64-bit hash of each row."""
        entry_hashes = hash_values(self.values) * make_column_salts(self.column_count)[self.entry_columns]
        prefix_sums = np.zeros(len(self.values) + 1, np.uint64)
        entry_hashes.cumsum(out=prefix_sums[1:])
        return np.diff(prefix_sums[self.csr.indptr])

    def compute_dot_products(self, vectors: FloatArray) -> FloatArray:
        """Return `(self @ vectors).T`, C-contiguous."""
        return np.ascontiguousarray((self.csr @ vectors).T)

    def accumulate_rows(
        self, sums: FloatArray, weights: FloatArray, targets: IntArray, sources: IntArray | None = None
    ) -> None:
        """Add row i times `weights[i]` to `sums[:, targets[i]]`; subtract it from `sums[:, sources[i]]`."""
        # A SciPy product would allocate a second array as large as `sums`.
        entry_counts = self.count_row_entries()
        flat_offsets = self.entry_columns * sums.shape[1]
        weighted_values = self.values * weights.repeat(entry_counts)
        np.add.at(sums.reshape(-1), flat_offsets + targets.repeat(entry_counts), weighted_values)
        if sources is not None:
            np.subtract.at(sums.reshape(-1), flat_offsets + sources.repeat(entry_counts), weighted_values)

    def sum_by_label(self, labels: IntArray, weights: FloatArray) -> "Sparse":
        """Return a matrix whose row c is the weighted sum of the rows with label c."""
        membership = make_csr((weights, (labels, np.arange(self.row_count))))
        return Sparse(membership @ self.csr)

    def compute_means_and_errors(self, labels: IntArray, weights: FloatArray) -> tuple["Sparse", FloatArray]:
        """Return each label's weighted mean, and each row's squared distance to the mean of its label."""
        sizes = np.bincount(labels)
        rows, columns, values = self.get_entries()
        # A cell is a (label, column) pair with at least one entry.
        cells, entry_cells = np.unique(labels[rows] * self.column_count + columns, return_inverse=True)
        cell_labels, cell_columns = np.divmod(cells, self.column_count)
        entry_weights, cell_weights = weights[rows], np.bincount(labels, weights)[cell_labels]
        means = sum_by_index(entry_cells, entry_weights * values, len(cells)) / cell_weights

        # Only a column that all members store can be far from the origin with a small variance.
        # A second pass corrects the rounding error of its mean.
        is_full = np.bincount(entry_cells, minlength=len(cells)) == sizes[cell_labels]
        residuals = entry_weights * (values - means[entry_cells])
        means += is_full * sum_by_index(entry_cells, residuals, len(cells)) / cell_weights

        # Each column that a row does not store adds the squared mean to that row's error.
        squared_means = np.where(is_full, 0, means**2)
        label_totals = sum_by_index(cell_labels, squared_means, len(sizes))
        zero_errors = label_totals[labels] - sum_by_index(rows, squared_means[entry_cells], self.row_count)
        entry_errors = sum_by_index(rows, (values - means[entry_cells]) ** 2, self.row_count)
        mean_matrix = Sparse.from_entries(cell_labels, cell_columns, means, (len(sizes), self.column_count))
        return mean_matrix, entry_errors + np.maximum(zero_errors, 0)


Matrix = Dense | Sparse


def has_low_density(matrix: Matrix) -> bool:
    """Return whether less than MIN_DENSE_FRACTION of the cells are nonzero."""
    return int(np.count_nonzero(matrix.values != 0)) < MIN_DENSE_FRACTION * matrix.row_count * matrix.column_count


def count_column_nonzeros(matrix: Matrix, row_weights: FloatArray) -> FloatArray:
    """Return, for each column, the total weight of the rows in which it is nonzero."""
    return matrix.replace_values((matrix.values != 0).astype(float)).compute_column_sums(row_weights)


def build_matrix(rows: IntArray, columns: IntArray, values: FloatArray, shape: tuple[int, int]) -> Matrix:
    """Return a matrix of distinct entries: `Dense` if it is small, and otherwise `Sparse`."""
    if shape[0] * shape[1] > MAX_ALWAYS_DENSE_CELLS:
        return Sparse.from_entries(rows, columns, values, shape)
    array = np.zeros(shape)
    array[rows, columns] = values
    return Dense(array)


def convert_storage(matrix: Matrix, *, sparse: bool) -> Matrix:
    """Return `matrix` as `Sparse` if `sparse` is true, and otherwise as `Dense`."""
    return Sparse.from_matrix(matrix) if sparse else Dense(matrix.to_array())


def subtract_matrices(left: Matrix, right: Matrix) -> Matrix:
    """Return `left - right`, in the storage of `left`."""
    if isinstance(left, Dense):
        return Dense(left.values - right.to_array())
    return Sparse(left.csr - Sparse.from_matrix(right).csr)
