"""The search's moves: refining a partition, adding and reseeding clusters, and merging them."""

import numpy as np
from numpy.random import Generator

from ..arrays import FloatArray, IntArray, split_range
from .objective import ClusterSums, MoveGains, Partition, Problem

MAX_PASSES = 300
MAX_PASSES_TO_TARGET = 12
# The fraction of the centroids' last movement that is added to them, from this pass on.
MOMENTUM, PASSES_BEFORE_MOMENTUM = 0.8, 2
# Smaller problems converge in a few passes anyway.
MOMENTUM_MIN_ROWS = 300
# From this many points and cells on, passes over the boundary points save more time than selecting them takes.
BOUNDARY_REFINEMENT_MIN_ROWS, BOUNDARY_REFINEMENT_MIN_CELLS = 2500, 150_000
# The boundary holds this fraction of the points, or this multiple of the last pass's moves if that is more.
BOUNDARY_FRACTION = 1 / 8
BOUNDARY_ROWS_PER_MOVE = 3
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
    partition: Partition,
    tolerance: float,
    max_passes: int = MAX_PASSES,
    *,
    target_sse: float = np.inf,
    use_boundary: bool = True,
) -> Partition:
    """Apply Hartigan's moves until the remaining gain is at most `tolerance` times the SSE.

    It stops earlier if MAX_PASSES_TO_TARGET more passes with the current gain would not reach `target_sse`.
    """
    use_boundary = use_boundary and max_passes > 1 and _is_large(partition.problem)
    use_momentum = not use_boundary and len(partition.problem) >= MOMENTUM_MIN_ROWS
    # Only momentum needs the last pass's sums, which for a wide table take megabytes.
    previous_clusters = None
    for pass_index in range(max_passes):
        min_gain = max(tolerance * partition.sse, (partition.sse - target_sse) / MAX_PASSES_TO_TARGET)
        if previous_clusters:
            previous_sse, gains = partition.sse, _extrapolate_gains(partition, previous_clusters)
            previous_clusters = partition.clusters
            partition = _apply_moves_if_better(partition, gains)
            if previous_sse - partition.sse > min_gain:
                continue
        previous_sse, gains = partition.sse, partition.move_gains
        if gains.total_gain <= min_gain:
            break
        if use_momentum and pass_index + 1 >= PASSES_BEFORE_MOMENTUM:
            previous_clusters = partition.clusters
        partition = _apply_improving_moves(partition)
        if partition.sse == previous_sse:
            break
        if use_boundary:
            partition = _refine_boundary(partition, gains, tolerance, target_sse)
    return partition


def _is_large(problem: Problem) -> bool:
    return len(problem) >= BOUNDARY_REFINEMENT_MIN_ROWS and problem.terms.product_cost >= BOUNDARY_REFINEMENT_MIN_CELLS


def _extrapolate_gains(partition: Partition, previous_clusters: ClusterSums) -> MoveGains:
    """Return the gains that the moves would have if the centroids kept moving.

    Without density gaps, centroids move in one direction for many passes, past many shallow local minima.
    """
    extrapolated = partition.clusters.extrapolate_centroids(previous_clusters, MOMENTUM)
    return Partition(partition.problem, partition.labels, extrapolated).move_gains


def _apply_moves_if_better(partition: Partition, gains: MoveGains) -> Partition:
    candidate = partition.move_points(gains.improving_rows, gains.targets, partition.cluster_count)
    return candidate if candidate.sse < partition.sse else partition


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


def _refine_boundary(partition: Partition, previous_gains: MoveGains, tolerance: float, target_sse: float) -> Partition:
    """Refine only the points with the highest net gains in the previous pass."""
    problem = partition.problem
    row_count = max(int(BOUNDARY_FRACTION * len(problem)), BOUNDARY_ROWS_PER_MOVE * len(previous_gains.improving_rows))
    if row_count > len(problem) // 2:
        return partition
    min_gain = np.partition(previous_gains.net_gains, -row_count)[-row_count]
    rows = (previous_gains.net_gains >= min_gain).nonzero()[0]
    boundary = Partition(problem.take_rows(rows), partition.labels[rows], partition.clusters)
    refined = refine_partition(boundary, tolerance, target_sse=target_sse, use_boundary=False)
    is_changed = refined.labels != boundary.labels
    return partition.move_points(rows[is_changed], refined.labels[is_changed], partition.cluster_count)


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
    return partition.relabel_clusters(groups, cluster_count)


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
