"""The search's moves: refining a partition, adding and reseeding clusters, and merging them."""

import numpy as np
from numpy.random import Generator

from ..arrays import FloatArray, IntArray, split_range
from .objective import ClusterSums, Partition, Problem

MAX_PASSES = 300
# A refinement is abandoned if this many more passes at the current gain could not reach its target SSE.
MAX_PASSES_TO_TARGET = 12
# The new clusters share CANDIDATE_BUDGET candidate points, but each gets at least MIN_CANDIDATES.
CANDIDATE_BUDGET = 16
MIN_CANDIDATES = 2
# Keeps the sampling distribution valid when every removal gain is zero.
MIN_SAMPLING_WEIGHT = 1e-100
# Candidates are evaluated in batches of this many costs, or of more if the problem itself is larger.
CANDIDATE_BATCH_CELLS = 2**17

# A move of a whole cluster must gain this fraction of the centroids' squared norms, which exceeds rounding error.
MIN_REGROUPING_GAIN = 1e-12


def refine_partition(
    partition: Partition, tolerance: float, max_passes: int = MAX_PASSES, *, target_sse: float = np.inf
) -> Partition:
    """Apply Hartigan's moves until the remaining gain is at most `tolerance` times the SSE.

    It stops earlier if MAX_PASSES_TO_TARGET more passes with the current gain would not reach `target_sse`.
    """
    for _ in range(max_passes):
        min_gain = max(tolerance * partition.sse, (partition.sse - target_sse) / MAX_PASSES_TO_TARGET)
        if partition.move_gains.total_gain <= min_gain:
            break
        previous_sse = partition.sse
        partition = _apply_improving_moves(partition)
        if partition.sse == previous_sse:
            break
    return partition


def _apply_improving_moves(partition: Partition) -> Partition:
    gains = partition.move_gains
    rows, targets = gains.improving_rows, gains.targets
    while len(rows):
        candidate = partition.move_points(rows, targets, partition.cluster_count)
        if candidate.sse < partition.sse:
            return candidate
        # Moves that each lower the SSE can raise it together. The best move alone always lowers it.
        weighted_gains = gains.net_gains[rows] * partition.problem.weights[rows]
        best_half = (-weighted_gains).argsort(kind="stable")[: len(rows) // 2]
        rows, targets = rows[best_half], targets[best_half]
    return partition


def add_clusters(partition: Partition, max_added: int, rng: Generator) -> Partition:
    """Return a partition with 1 to `max_added` more clusters, seeded as in greedy k-means++."""
    problem = partition.problem
    old_count = partition.cluster_count
    candidates_per_cluster = max(MIN_CANDIDATES, CANDIDATE_BUDGET // max_added)
    candidates = _sample_candidates(partition, (max_added, candidates_per_cluster), rng)

    labels = partition.labels.copy()
    current_costs = partition.move_gains.removal_gains
    weights = problem.weights.astype(current_costs.dtype)
    batch_cells = max(CANDIDATE_BATCH_CELLS, problem.terms.product_cost // 2)
    for batch in split_range(max_added, batch_cells // (len(problem) * candidates_per_cluster)):
        batch_costs = _compute_candidate_costs(partition, candidates[batch].ravel())
        batch_costs = batch_costs.reshape(-1, candidates_per_cluster, len(problem))
        for new_label, costs in enumerate(batch_costs, old_count + batch.start):
            np.minimum(costs, current_costs, out=costs)
            best_costs = costs[costs.dot(weights).argmin()].copy()
            np.putmask(labels, best_costs < current_costs, new_label)
            current_costs = best_costs
        del batch_costs, costs  # Free this batch before the next one is allocated.

    is_used = np.bincount(labels, minlength=old_count) > 0
    new_count = int(np.count_nonzero(is_used))
    if new_count <= old_count:
        # No point moved, or old clusters became empty. Fall back to one new singleton cluster.
        return partition.move_points(candidates[0, :1], np.array([old_count]), old_count + 1)
    # Fill unused labels with the highest used ones, so that few points change their label.
    label_map = np.arange(len(is_used))
    label_map[new_count:][is_used[new_count:]] = (~is_used[:new_count]).nonzero()[0]
    labels = label_map[labels]
    moved_rows = (labels != partition.labels).nonzero()[0]
    return partition.move_points(moved_rows, labels[moved_rows], new_count)


def reseed_clusters(partition: Partition, max_clusters: int, rng: Generator) -> Partition:
    """Return a partition around up to `max_clusters` sampled points, which keeps none of the old clusters."""
    problem = partition.problem
    seeds = np.flatnonzero(np.bincount(_sample_candidates(partition, (1, max_clusters), rng)[0]))
    return Partition.from_labels(problem, problem.assign_labels(_compute_singleton_sums(problem, seeds)))


def _sample_candidates(partition: Partition, shape: tuple[int, int], rng: Generator) -> IntArray:
    """Sample points in proportion to their removal gain, except those alone in their cluster."""
    weights = partition.problem.weights
    is_removable = partition.clusters.sizes[partition.labels] > weights
    sampling_weights = np.maximum(partition.move_gains.removal_gains * weights, MIN_SAMPLING_WEIGHT)
    cumulative = (sampling_weights * is_removable).cumsum()
    candidates: IntArray = cumulative.searchsorted(rng.random(shape) * cumulative[-1], side="right")
    return candidates


def _compute_candidate_costs(partition: Partition, candidates: IntArray) -> FloatArray:
    """Return the cost of adding each point (column) to the singleton cluster of each candidate (row)."""
    problem = partition.problem
    singletons = _compute_singleton_sums(problem, candidates)
    costs = problem.compute_insertion_costs(singletons, singletons.compute_coefficients(problem.dtype))
    costs[np.arange(len(candidates)), candidates] = 0
    return costs


def _compute_singleton_sums(problem: Problem, rows: IntArray) -> ClusterSums:
    return problem.take_rows(rows).compute_cluster_sums(np.arange(len(rows)), len(rows))


def merge_clusters(partition: Partition, cluster_count: int, bias: FloatArray | None = None) -> Partition:
    """Merge the pair that raises the SSE least (Ward's criterion) until `cluster_count` clusters remain.

    `bias` has a factor for each cluster, which multiplies the costs of merging it. Without one, the goal is the
    lowest SSE, so the greedy result is then improved by `_regroup_clusters`.
    """
    clusters = partition.clusters
    gram_matrix = clusters.compute_gram_matrix()
    costs = _compute_merge_costs(gram_matrix, clusters.sizes)
    if bias is not None:
        costs *= bias[:, None] * bias
    groups = _merge_greedily(costs, clusters.sizes.copy(), cluster_count)
    if bias is None:
        groups = _regroup_clusters(groups, gram_matrix, clusters.sizes)
    membership = (groups[:, None] == np.arange(cluster_count)).astype(float)
    return Partition(partition.problem, groups[partition.labels], clusters.merge_clusters(membership))


def _compute_merge_costs(gram_matrix: FloatArray, sizes: FloatArray) -> FloatArray:
    """Return mn/(m + n)·d² for each pair of clusters with sizes m and n and centroid distance d."""
    centroid_norms = gram_matrix.diagonal() / sizes**2
    numerators = (centroid_norms[:, None] + centroid_norms) * (sizes[:, None] * sizes) - 2 * gram_matrix
    costs: FloatArray = numerators / (sizes[:, None] + sizes)
    costs.flat[:: len(sizes) + 1] = np.inf
    return costs


def _merge_greedily(costs: FloatArray, sizes: FloatArray, group_count: int) -> IntArray:
    """Return each cluster's group, from 0 to `group_count` - 1. This overwrites `costs` and `sizes`."""
    roots = np.arange(len(sizes))
    for _ in range(len(sizes) - group_count):
        kept, removed = divmod(int(costs.argmin()), len(sizes))
        # The Lance-Williams update for Ward's criterion.
        numerators = (
            (sizes + sizes[kept]) * costs[kept]
            + (sizes + sizes[removed]) * costs[removed]
            - sizes * costs[kept, removed]
        )
        sizes[kept] += sizes[removed]
        costs[kept] = costs[:, kept] = numerators / (sizes + sizes[kept])
        costs[removed] = costs[:, removed] = np.inf
        roots[roots == removed] = kept
    is_root = roots == np.arange(len(sizes))
    groups: IntArray = (is_root.cumsum() - 1)[roots]
    return groups


def _regroup_clusters(groups: IntArray, gram_matrix: FloatArray, sizes: FloatArray) -> IntArray:
    """Move whole clusters between `groups`, in place and the best move first, while that lowers the SSE.

    Moves of single points cannot do this: each point of a tight cluster is best where the others are.
    """
    indices, norms = np.arange(len(groups)), gram_matrix.diagonal()
    min_gain = MIN_REGROUPING_GAIN * (norms / sizes).sum()
    for _ in indices:
        membership = groups == np.arange(groups.max() + 1)[:, None]
        products = membership @ gram_matrix
        group_sizes = (membership @ sizes)[:, None]
        group_norms = (products * membership).sum(axis=1, keepdims=True)
        # A group's SSE is a constant minus |S|²/n. A cluster is removed from its own group and added to another.
        signs = 1 - 2 * membership
        new_sizes = group_sizes + signs * sizes
        gains = (group_norms + 2 * signs * products + norms) / np.maximum(new_sizes, 1) - group_norms / group_sizes
        gains += np.where(new_sizes[groups, indices] > 0, gains[groups, indices], -np.inf)
        gains[membership] = -np.inf
        target, cluster = divmod(int(gains.argmax()), len(groups))
        if gains[target, cluster] <= min_gain:
            break
        groups[cluster] = target
    return groups
