"""The objective for problems with so many features that dense cluster sums would use too much memory.

The most frequent features stay in `Problem.terms`. The sums of the other, rare features are mostly zeros,
so they are stored in sparse arrays, and their contribution is added to each dot product.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import FloatArray, IntArray
from ..sparse import make_csr
from .objective import ClusterSums, Problem

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class WideClusterSums(ClusterSums):
    """`ClusterSums` plus `rare_sums`, of shape (rare feature count, cluster count)."""

    def __init__(self, sums: FloatArray, rare_sums: "csr_array") -> None:
        super().__init__(sums)
        self.rare_sums = rare_sums
        self.squared_norms += np.bincount(rare_sums.indices, rare_sums.data**2, len(self))

    def merge_clusters(self, membership: FloatArray) -> ClusterSums:
        """Return the merged sums, including the rare features."""
        return WideClusterSums(self.sums @ membership, self.rare_sums @ make_csr(membership))

    def compute_gram_matrix(self) -> FloatArray:
        """Return the dot products of the clusters' sums, including the rare features."""
        products: FloatArray = super().compute_gram_matrix() + (self.rare_sums.T @ self.rare_sums).toarray()
        np.fill_diagonal(products, self.squared_norms)
        return products


@dataclass(frozen=True, eq=False)
class WideProblem(Problem):
    """`Problem` plus `rare_features`, of shape (point count, rare feature count)."""

    rare_features: "csr_array"

    def take_rows(self, rows: IntArray | slice) -> Problem:
        """Return the subproblem of the points at the indices `rows`."""
        terms = self.terms.take_rows(rows)
        return WideProblem(terms, self.weights[rows], self.exclusive_terms[rows], self.rare_features[rows])

    def compute_cluster_sums(self, labels: IntArray, cluster_count: int) -> ClusterSums:
        """Return the dense and the rare sums of the clusters that `labels` defines."""
        sums = super().compute_cluster_sums(labels, cluster_count).sums
        return WideClusterSums(sums, self._sum_rare_features(self.indices, labels, cluster_count))

    def update_cluster_sums(
        self, clusters: ClusterSums, rows: IntArray, sources: IntArray, targets: IntArray, cluster_count: int
    ) -> ClusterSums:
        """Return the dense and the rare sums after `rows` move from `sources` to `targets`."""
        assert isinstance(clusters, WideClusterSums)
        previous = clusters.rare_sums
        resized = make_csr((previous.data, previous.indices, previous.indptr), shape=(previous.shape[0], cluster_count))
        added = self._sum_rare_features(rows, targets, cluster_count)
        removed = self._sum_rare_features(rows, sources, cluster_count)
        sums = super().update_cluster_sums(clusters, rows, sources, targets, cluster_count).sums
        return WideClusterSums(sums, resized + (added - removed))

    def _compute_unit_weight_costs(self, clusters: ClusterSums, coefficients: FloatArray) -> FloatArray:
        assert isinstance(clusters, WideClusterSums)
        costs = super()._compute_unit_weight_costs(clusters, coefficients)
        products = (self.rare_features @ clusters.rare_sums).tocoo()
        costs[products.col, products.row] -= 2 * products.data / (clusters.sizes[products.col] + 1)
        return costs

    def _sum_rare_features(self, rows: IntArray, labels: IntArray, cluster_count: int) -> "csr_array":
        membership = make_csr((self.weights[rows], (labels, rows)), shape=(cluster_count, len(self)))
        return make_csr((membership @ self.rare_features).T)
