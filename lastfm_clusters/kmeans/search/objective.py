"""The K-Means objective: the sum of squared errors (SSE), and how it changes when a point moves.

For a cluster of n points with the sum S, and a point p of weight w, where n and S are weighted:

    SSE of the cluster  =  Σ|p|² - |S|² / n
    cost of adding p    =  w · n / (n + w) · |p - S / n|²  =  w · (n|p|² - 2 p·S + |S|² / n) / (n + w)

The last form is linear in p's features, |p|² and 1. So each point is stored as a row of these *terms*,
each cluster as a column of *coefficients*, and one matrix product gives the cost of every move.

Two more terms keep the rows sparse. A centered point is its row minus an offset (see `Points`). And an
*exclusive* feature, which is nonzero in one point only, adds nothing to a dot product with another point,
so only the sum of the squares of a point's exclusive features is stored:

    p·q   =  features(p)·features(q) - offset(p) · offset(q) + (exclusive(p) if q is p)
    |S|²  =  |Σ features|² - (Σ offset)² + Σ w² · exclusive
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import FloatArray, IntArray, split_range
from ..sparse import Matrix

# Indices of the terms that follow the features, both in a point's row and in a cluster's sums.
EXTRA_TERM_COUNT = 4
OFFSET, EXCLUSIVE, SQUARED_NORM, CONSTANT = range(-EXTRA_TERM_COUNT, 0)
FEATURES = slice(-EXTRA_TERM_COUNT)
# Move costs are computed for this many points at a time, so that they fit in the CPU cache.
BLOCK_ROWS = 2**12
# With fewer terms, blocks are halved, because their costs would use more memory than the table.
NARROW_TERM_COUNT = 16
# An SSE below this multiple of (machine epsilon · Σ|p|²) is dominated by rounding error.
MIN_SSE_EPSILONS = 1000


class ClusterSums:
    """The weighted sums of each cluster's terms, with shape (term count, cluster count)."""

    def __init__(self, sums: FloatArray) -> None:
        self.sums = sums
        self.sizes = sums[CONSTANT]
        features = sums[FEATURES]
        self.squared_norms: FloatArray = np.einsum("ij,ij->j", features, features) - sums[OFFSET] ** 2 + sums[EXCLUSIVE]
        """|S|² for each cluster."""

    def __len__(self) -> int:
        return len(self.sizes)

    def compute_sse(self) -> float:
        """Return the total SSE, or infinity if a cluster is empty."""
        if np.count_nonzero(self.sizes) < len(self.sizes):
            return np.inf
        return math.fsum((self.sums[SQUARED_NORM] - self.squared_norms / self.sizes).tolist())

    def compute_coefficients(self, dtype: np.dtype[np.floating]) -> FloatArray:
        """Return each term's coefficient in the cost of adding a point of weight 1 to each cluster."""
        inverse_sizes = 1 / (self.sizes + 1)
        coefficients = self.sums.astype(dtype)
        coefficients *= (-2 * inverse_sizes).astype(dtype)
        coefficients[OFFSET] = -coefficients[OFFSET]
        coefficients[EXCLUSIVE] = 0
        coefficients[SQUARED_NORM] = self.sizes * inverse_sizes
        coefficients[CONSTANT] = self.squared_norms * inverse_sizes / self.sizes
        return coefficients

    def compute_gram_matrix(self) -> FloatArray:
        """Return the dot products of the clusters' sums."""
        features, offsets = self.sums[FEATURES], self.sums[OFFSET]
        products: FloatArray = features.T @ features - offsets[:, None] * offsets
        products.flat[:: len(self) + 1] = self.squared_norms
        return products

    def merge_clusters(self, membership: FloatArray) -> "ClusterSums":
        """Return the merged sums. `membership[old, new]` is 1 if `old` becomes part of `new`, else 0."""
        return ClusterSums(self.sums @ membership)


@dataclass(frozen=True, eq=False)
class Problem:
    """The input of the search: distinct weighted points, as rows of terms. Those of weight 1 come first."""

    terms: Matrix
    weights: FloatArray
    """The total weight of the identical input rows that each point represents. Each is at least 1."""
    exclusive_terms: FloatArray
    """The EXCLUSIVE term in float64: the weight times the squared norm of the exclusive features."""

    def __len__(self) -> int:
        return self.terms.row_count

    @property
    def dtype(self) -> np.dtype[np.floating]:
        """The precision of the terms."""
        return self.terms.values.dtype

    @cached_property
    def indices(self) -> IntArray:
        """The index of every point."""
        return np.arange(len(self))

    @cached_property
    def blocks(self) -> list[tuple[slice, "Problem"]]:
        """Consecutive subproblems of about equal size, each with its slice of the points."""
        max_rows = BLOCK_ROWS // 2 if self.terms.column_count < NARROW_TERM_COUNT else BLOCK_ROWS
        block_count = math.ceil(len(self) / max_rows)
        block_size = math.ceil(len(self) / block_count)
        return [(rows, self.take_rows(rows)) for rows in split_range(len(self), block_size)]

    def take_rows(self, rows: IntArray | slice) -> "Problem":
        """Return the subproblem of the points at the indices `rows`."""
        return Problem(self.terms.take_rows(rows), self.weights[rows], self.exclusive_terms[rows])

    def compute_cluster_sums(self, labels: IntArray, cluster_count: int) -> ClusterSums:
        """Return the sums of the clusters that `labels` defines."""
        sums = np.zeros((self.terms.column_count, cluster_count))
        self.terms.accumulate_rows(sums, self.weights, labels)
        return ClusterSums(sums)

    def update_cluster_sums(
        self, clusters: ClusterSums, rows: IntArray, sources: IntArray, targets: IntArray, cluster_count: int
    ) -> ClusterSums:
        """Return the sums of `cluster_count` clusters after `rows` move from `sources` to `targets`."""
        added_count = cluster_count - len(clusters)
        sums = clusters.sums
        sums = np.hstack([sums, np.zeros((len(sums), added_count))]) if added_count else sums.copy()
        for block in split_range(len(rows), BLOCK_ROWS):
            moved_rows = rows[block]
            moved_terms = self.terms.take_rows(moved_rows)
            moved_terms.accumulate_rows(sums, self.weights.take(moved_rows), targets[block], sources[block])
        return ClusterSums(sums)

    def compute_insertion_costs(self, clusters: ClusterSums, coefficients: FloatArray) -> FloatArray:
        """Return the SSE increase, per unit of weight, of adding each point (column) to each cluster."""
        costs = self._compute_unit_weight_costs(clusters, coefficients)
        first_weighted, weights = self._weighted_points
        if len(weights):
            sizes = clusters.sizes.astype(costs.dtype)[:, None]
            costs[:, first_weighted:] *= (sizes + 1) / (sizes + weights)
        return costs

    def compute_removal_gains(self, clusters: ClusterSums, labels: IntArray, own_costs: FloatArray) -> FloatArray:
        """Return the SSE decrease, per unit of weight, of removing each point from its cluster.

        `own_costs` are the insertion costs into that cluster, n/(n + w)·d², and removal gains n/(n - w)·d².
        """
        weights, exclusive_errors = self._removal_terms
        sizes = clusters.sizes.astype(own_costs.dtype).take(labels)
        gains: FloatArray = own_costs * (sizes + weights)
        gains -= exclusive_errors
        sizes -= weights
        sizes[sizes == 0] = np.inf
        gains /= sizes
        return gains

    def assign_labels(self, clusters: ClusterSums) -> IntArray:
        """Return each point's cluster of least insertion cost, treating it as a member of none."""
        coefficients = clusters.compute_coefficients(self.dtype)
        return np.concatenate(
            [block.compute_insertion_costs(clusters, coefficients).argmin(axis=0) for _, block in self.blocks]
        )

    def _compute_unit_weight_costs(self, clusters: ClusterSums, coefficients: FloatArray) -> FloatArray:
        return self.terms.compute_dot_products(coefficients)

    @cached_property
    def _weighted_points(self) -> tuple[int, FloatArray]:
        """The index of the first point whose weight is not 1, and the weights from there on."""
        first_weighted = int(np.count_nonzero(self.weights == 1))
        return first_weighted, self.weights[first_weighted:].astype(self.dtype)

    @cached_property
    def _removal_terms(self) -> tuple[FloatArray, FloatArray]:
        """The weights, and what an insertion cost overstates because p·S omits the exclusive features of p."""
        return self.weights.astype(self.dtype), (2 * self.exclusive_terms).astype(self.dtype)


class MoveGains(NamedTuple):
    """The SSE decrease that moving each point alone would give."""

    removal_gains: FloatArray
    """The decrease from removing each point from its cluster, per unit of weight."""
    net_gains: FloatArray
    """`removal_gains` minus the cost of insertion into the best other cluster."""
    improving_rows: IntArray
    """The points with a positive net gain."""
    targets: IntArray
    """The best other cluster for each of `improving_rows`."""
    total_gain: float
    """The weighted sum of the positive net gains."""


class Partition:
    """An immutable assignment of a problem's points to clusters. `sse` is infinite if one is empty."""

    def __init__(self, problem: Problem, labels: IntArray, clusters: ClusterSums) -> None:
        self.problem = problem
        self.labels = labels
        self.clusters = clusters
        self.cluster_count = len(clusters)
        self.sse = clusters.compute_sse()

    @classmethod
    def from_labels(cls, problem: Problem, labels: IntArray) -> "Partition":
        """Build a partition, renumbering `labels` so that none is unused."""
        is_used = np.bincount(labels) > 0
        labels = (is_used.cumsum() - 1)[labels]
        return cls(problem, labels, problem.compute_cluster_sums(labels, int(np.count_nonzero(is_used))))

    @cached_property
    def is_precision_limited(self) -> bool:
        """Whether the SSE is so small relative to the points' norms that rounding may hide a lower one."""
        epsilon = float(np.finfo(self.problem.dtype).eps)
        return self.sse < MIN_SSE_EPSILONS * epsilon * float(self.clusters.sums[SQUARED_NORM].sum())

    def move_points(self, rows: IntArray, targets: IntArray, cluster_count: int) -> "Partition":
        """Return a partition of `cluster_count` clusters in which `rows` have the labels `targets`."""
        labels = self.labels.copy()
        labels[rows] = targets
        sources = self.labels[rows]
        clusters = self.problem.update_cluster_sums(self.clusters, rows, sources, targets, cluster_count)
        return Partition(self.problem, labels, clusters)

    @cached_property
    def move_gains(self) -> MoveGains:
        """The gain of each point's best move, by Hartigan's criterion."""
        problem = self.problem
        coefficients = self.clusters.compute_coefficients(problem.dtype)
        if len(problem.blocks) == 1:
            return self._compute_block_gains(problem, self.labels, coefficients)
        block_gains = [
            self._compute_block_gains(block, self.labels[rows], coefficients) for rows, block in problem.blocks
        ]
        net_gains = np.concatenate([gains.net_gains for gains in block_gains])
        return MoveGains(
            removal_gains=np.concatenate([gains.removal_gains for gains in block_gains]),
            net_gains=net_gains,
            improving_rows=(net_gains > 0).nonzero()[0],
            targets=np.concatenate([gains.targets for gains in block_gains]),
            total_gain=sum(gains.total_gain for gains in block_gains),
        )

    def _compute_block_gains(self, block: Problem, labels: IntArray, coefficients: FloatArray) -> MoveGains:
        costs = block.compute_insertion_costs(self.clusters, coefficients)
        flat_costs = costs.ravel()
        own_cluster_cells = labels * len(labels)
        own_cluster_cells += block.indices
        removal_gains = block.compute_removal_gains(self.clusters, labels, flat_costs.take(own_cluster_cells))
        flat_costs[own_cluster_cells] = np.inf
        net_gains = removal_gains - np.minimum.reduce(costs)
        improving_rows = (net_gains > 0).nonzero()[0]
        targets = costs.take(improving_rows, axis=1).argmin(axis=0)
        total_gain = float(net_gains.take(improving_rows).dot(block.weights.take(improving_rows)))
        return MoveGains(removal_gains, net_gains, improving_rows, targets, total_gain)
