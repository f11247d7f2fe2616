"""The default algorithm: an iterated local search that adds clusters, refines, and merges back to k."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
from numpy.random import Generator, default_rng

from ..arrays import FloatArray, IntArray
from ..sparse import Sparse
from .moves import add_clusters, merge_clusters, refine_partition, reseed_clusters
from .objective import Partition, Problem

# Refinement tolerances, relative to the SSE: before a merge, after a merge, and for the result.
PRE_MERGE_TOLERANCE = 1e-3
ROUND_TOLERANCE = 3e-4
FINAL_TOLERANCE = 1e-6
PRE_MERGE_PASSES = 2
# A large problem is initialized from a sample of this many points per cluster, and at least MIN_SAMPLE_SIZE.
SAMPLE_SIZE_PER_CLUSTER = 40
MIN_SAMPLE_SIZE = 500
# Local minima within this relative gap of the best make a lower one likely, and allow extra rounds.
NEAR_BEST_GAP = 0.015
NEAR_BEST_EXTRA_ROUNDS = 36
# After STAGNATION_ROUNDS without improvement, accept results up to ACCEPTANCE_MARGIN / k above the best.
STAGNATION_ROUNDS = 8
ACCEPTANCE_MARGIN = 0.3
# In dense matrix cells: a pass's cost per point besides the product, and the budget for extra rounds. Narrow
# tables get the most, because their local minima differ the most.
PASS_COST_PER_POINT = 20
EXTRA_ROUND_BUDGET = 900_000
# Problems with fewer points have many poor local minima, and get extra rounds.
SMALL_PROBLEM_ROWS = 600
# The maximum standard deviation of the log of a random merge bias.
MAX_BIAS_SIGMA = 0.3
# The merge bias that keeps the new cluster of a swap from being merged.
SWAP_BIAS = 10

# A perturbation returns a partition with at least k clusters, and the `bias` for `merge_clusters`.
Perturbation = Callable[[Partition, Generator], tuple[Partition, FloatArray | None]]


def search_partition(problem: Problem, k: int, seed: int) -> Partition:
    """Return the partition into `k` clusters with the lowest SSE that the search finds."""
    if k in (1, len(problem)):
        return Partition.from_labels(problem, problem.indices % k)
    rng = default_rng(seed)
    initial = refine_partition(_initialize_partition(problem, k, rng), PRE_MERGE_TOLERANCE, PRE_MERGE_PASSES)
    best = current = refine_partition(merge_clusters(initial, k), ROUND_TOLERANCE)

    perturbations = cycle(_build_perturbation_schedule(k))
    perturb = next(perturbations)
    local_minima = [best.sse]
    no_improvement_count = 0
    for _ in range(_get_max_rounds(problem, k)):
        if best.sse <= 0 or best.is_precision_limited:
            break
        if no_improvement_count >= _get_max_no_improvement(local_minima, best.sse, k):
            break
        acceptance_threshold = best.sse
        if no_improvement_count >= STAGNATION_ROUNDS:
            acceptance_threshold *= 1 + ACCEPTANCE_MARGIN / k

        perturbed, bias = perturb(current, rng)
        merged = merge_clusters(perturbed, k, bias)
        candidate = refine_partition(merged, ROUND_TOLERANCE, target_sse=acceptance_threshold)

        # A refinement that was abandoned did not reach a local minimum.
        is_converged = candidate.move_gains.total_gain <= ROUND_TOLERANCE * candidate.sse
        if is_converged and all(abs(candidate.sse - sse) > ROUND_TOLERANCE * sse for sse in local_minima):
            local_minima.append(candidate.sse)
        if candidate.sse < best.sse * (1 - ROUND_TOLERANCE):
            no_improvement_count = 0
        else:
            no_improvement_count += 1
            perturb = next(perturbations)
        if candidate.sse < acceptance_threshold:
            current = candidate
        if candidate.sse < best.sse:
            best = candidate
    return refine_partition(best, FINAL_TOLERANCE)


def refine_from_labels(problem: Problem, labels: IntArray, k: int, seed: int) -> Partition:
    """Return the local minimum reached from `labels`, after adding clusters until there are `k`."""
    partition = _grow_partition(Partition.from_labels(problem, labels), k, k, default_rng(seed))
    return refine_partition(partition, FINAL_TOLERANCE)


def _get_max_rounds(problem: Problem, k: int) -> int:
    """Return the search's budget in rounds. A limit in seconds would make the result depend on the machine."""
    # A sparse tag table needs more rounds for a large k, and its passes are cheap.
    base_rounds = min(2 + k // 25 * (2 if isinstance(problem.terms, Sparse) else 1), 8)
    pass_cost = problem.terms.product_cost + PASS_COST_PER_POINT * len(problem)
    low_cost_rounds = min(EXTRA_ROUND_BUDGET // pass_cost, k + 1, 9)
    small_problem_rounds = min(int((SMALL_PROBLEM_ROWS / len(problem)) ** 8), 1000)
    return base_rounds + low_cost_rounds + small_problem_rounds


def _get_max_no_improvement(local_minima: list[float], best_sse: float, k: int) -> float:
    """Return how many consecutive rounds without improvement end the search."""
    gaps = (sse / best_sse - 1 for sse in local_minima)
    near_best_weight = sum((1 - gap / NEAR_BEST_GAP) ** 2 for gap in gaps if ROUND_TOLERANCE < gap < NEAR_BEST_GAP)
    # The number of possible rearrangements grows with k.
    return min(k + 2, 8) + k**3 // 100 + NEAR_BEST_EXTRA_ROUNDS * min(near_best_weight, 1)


def _initialize_partition(problem: Problem, k: int, rng: Generator) -> Partition:
    """Return a partition with about 2k clusters."""
    max_clusters = min(len(problem), max(2 * k, k + 4))
    min_clusters = max_clusters - (max_clusters - k) // 4
    sample_size = max(MIN_SAMPLE_SIZE, SAMPLE_SIZE_PER_CLUSTER * max_clusters)
    labels = np.zeros(len(problem), np.intp)
    if len(problem) >= 2 * sample_size:
        sample = problem.take_rows(np.sort(rng.choice(len(problem), sample_size, replace=False)))
        sample_partition = _initialize_partition(sample, k, rng)
        sample_partition = refine_partition(sample_partition, PRE_MERGE_TOLERANCE, PRE_MERGE_PASSES)
        labels = problem.assign_labels(sample_partition.clusters)
    return _grow_partition(Partition.from_labels(problem, labels), min_clusters, max_clusters, rng)


def _grow_partition(partition: Partition, min_clusters: int, max_clusters: int, rng: Generator) -> Partition:
    while partition.cluster_count < min_clusters:
        max_added = min(2 * partition.cluster_count, max_clusters - partition.cluster_count)
        partition = add_clusters(partition, max_added, rng)
    return partition


def _build_perturbation_schedule(k: int) -> list[Perturbation]:
    """Return the perturbations in order of use. A round without improvement advances to the next."""
    # `_add_cluster_batch` needs more rounds to converge as `k` grows.
    schedule: list[Perturbation] = [_add_cluster_batch] * (1 + k // 20)
    schedule += [_restart_from_seeds, _swap_cluster, _add_random_clusters]
    return schedule


def _get_batch_size(k: int) -> int:
    return max(8, 2 * k // 3)


def _add_cluster_batch(partition: Partition, rng: Generator) -> tuple[Partition, None]:
    """Add a full batch of clusters, for an unbiased merge."""
    grown = add_clusters(partition, _get_batch_size(partition.cluster_count), rng)
    return refine_partition(grown, PRE_MERGE_TOLERANCE, PRE_MERGE_PASSES), None


def _add_random_clusters(partition: Partition, rng: Generator) -> tuple[Partition, FloatArray]:
    """Add a random number of clusters and refine for one pass, for a randomly biased merge."""
    max_added = int(rng.integers(_get_batch_size(partition.cluster_count))) + 1
    grown = refine_partition(add_clusters(partition, max_added, rng), PRE_MERGE_TOLERANCE, max_passes=1)
    return grown, _sample_merge_bias(grown.cluster_count, rng)


def _swap_cluster(partition: Partition, rng: Generator) -> tuple[Partition, FloatArray]:
    """Add one cluster, and bias the merge so that two old clusters merge even at a higher cost."""
    grown = refine_partition(add_clusters(partition, 1, rng), PRE_MERGE_TOLERANCE, PRE_MERGE_PASSES)
    bias = _sample_merge_bias(grown.cluster_count, rng)
    bias[partition.cluster_count :] *= SWAP_BIAS
    return grown, bias


def _restart_from_seeds(partition: Partition, rng: Generator) -> tuple[Partition, None]:
    """Replace all clusters. With a small k, a better partition can differ in all of them, unlike any merge."""
    k = partition.cluster_count
    reseeded = _grow_partition(reseed_clusters(partition, k + max(2, k // 2), rng), k, k, rng)
    return refine_partition(reseeded, PRE_MERGE_TOLERANCE, max_passes=1), None


def _sample_merge_bias(cluster_count: int, rng: Generator) -> FloatArray:
    return np.exp(rng.normal(0, MAX_BIAS_SIGMA * rng.random(), cluster_count))
