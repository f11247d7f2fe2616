"""Points in Euclidean space: their squared distances and their centroids.

The search evaluates the same distance from cluster sums: see `search.objective`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import FloatArray, IntArray, split_range
from .sparse import Matrix, Sparse, convert_storage, subtract_matrices

# A squared distance below this fraction of the squared norm has lost half its digits to cancellation.
CANCELLATION_THRESHOLD = 1e-8
# Distances are computed in blocks of about BLOCK_CELLS, with at least MIN_BLOCK_ROWS rows.
BLOCK_CELLS = 2**19
MIN_BLOCK_ROWS = 16


@dataclass(frozen=True, eq=False)
class Points:
    """Points in Euclidean space: the rows of `matrix`, each minus its own mean if `centered`.

    The centering is implicit, so that sparse rows stay sparse.
    """

    matrix: Matrix
    centered: bool = False
    sample_weight: FloatArray | None = None

    def __len__(self) -> int:
        return self.matrix.row_count

    def compute_squared_distances(self, others: "Points") -> FloatArray:
        """Return the squared Euclidean distances, with shape (len(others), len(self))."""
        # |p - q|² = |p|² - 2p·q + |q|²
        squared_distances = self.matrix.compute_dot_products(np.multiply(others.to_array().T, -2, order="C"))
        squared_distances += self.squared_norms
        squared_distances += others.squared_norms[:, None]

        # That expansion cancels for points much closer to each other than to the origin.
        # Recompute those pairs by subtracting before squaring.
        is_inexact = squared_distances <= CANCELLATION_THRESHOLD * others.squared_norms[:, None]
        other_rows, own_rows = np.divmod(np.flatnonzero(is_inexact), len(self))
        other_matrix = convert_storage(others.matrix, sparse=isinstance(self.matrix, Sparse))
        block_size = BLOCK_CELLS // (1 + int(other_matrix.count_row_entries().max()))
        for block in split_range(len(own_rows), block_size):
            own, other = own_rows[block], other_rows[block]
            differences = subtract_matrices(self.matrix.take_rows(own), other_matrix.take_rows(other))
            squared_distances[other, own] = Points(differences, self.centered).squared_norms
        return squared_distances

    def compute_centroids_and_errors(self, labels: IntArray) -> tuple["Points", FloatArray]:
        """Return each label's weighted centroid, and each point's squared distance to its centroid."""
        means, errors = self.matrix.compute_means_and_errors(labels, self.weights)
        centroids = Points(means, self.centered)
        return centroids, np.maximum(errors - (self.offsets - centroids.offsets[labels]) ** 2, 0)

    @cached_property
    def weights(self) -> FloatArray:
        """Each point's weight in its centroid and in the SSE: `sample_weight`, or 1."""
        return np.ones(len(self)) if self.sample_weight is None else self.sample_weight

    @cached_property
    def offsets(self) -> FloatArray:
        """The signed length that centering removes from each row: p·q = row_p·row_q - offset_p·offset_q."""
        if not self.centered:
            return np.zeros(len(self))
        column_count = self.matrix.column_count
        return self.matrix.compute_row_sums(np.full(column_count, column_count**-0.5))

    @cached_property
    def squared_norms(self) -> FloatArray:
        """Each point's squared Euclidean norm."""
        return np.maximum(self.matrix.compute_squared_norms() - self.offsets**2, 0)

    def take_rows(self, rows: IntArray | slice) -> "Points":
        """Return the points at the indices `rows`."""
        return Points(self.matrix.take_rows(rows), self.centered, self.weights[rows])

    def to_array(self) -> FloatArray:
        """Return the coordinates as a 2-D array, with the centering applied."""
        array = self.matrix.to_array()
        return array - array.mean(axis=1, keepdims=True) if self.centered else array

    def split_distance_rows(self, other_count: int) -> list[slice]:
        """Split `other_count` other points into blocks that bound the memory of a distance matrix."""
        block_size = BLOCK_CELLS // max(len(self), self.matrix.column_count)
        return split_range(other_count, max(MIN_BLOCK_ROWS, block_size))
