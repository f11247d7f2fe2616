"""The silhouette, the elbow of the SSE curve, and whether clusters are clear."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import default_rng

from .arrays import FloatArray, IntArray
from .dataset import Dataset, limit_blas_threads
from .lloyd import update_centroids

# Above MAX_EXACT_SILHOUETTE_ROWS points, the silhouette is the mean over a sample.
MAX_EXACT_SILHOUETTE_ROWS = 2000
SILHOUETTE_SAMPLE_SIZE = 500
CLEAR_SILHOUETTE = 0.5
# A gap between two clusters has at most this fraction of the density at either centroid. It must also be this
# many standard deviations below an even density, unless the silhouette is obvious, as for a few tight groups.
MAX_GAP_DENSITY, MIN_GAP_DEVIATIONS, OBVIOUS_SILHOUETTE = 0.5, 2.5, 0.8
# An elbow lies below the SSE curve's chord by more than this fraction of the curve's total decrease.
MIN_ELBOW_DEPTH = 0.2


@dataclass(frozen=True)
class Score:
    """The quality of the clustering for one k.

    Attributes:
        k: The number of clusters.
        sse: The sum of squared distances to the centroids, in the space that was clustered.
        silhouette: The mean silhouette coefficient, from -1 to 1; higher is better. None if k is 1 or
            equals the number of rows.
    """

    k: int
    sse: float
    silhouette: float | None


@dataclass(frozen=True)
class Sweep:
    """The result of `choose_k`.

    Attributes:
        scores: A `Score` for each k, in ascending order of k. The SSE never increases.
        elbow: The k whose SSE is furthest below the line between the first and the last SSE. None unless
            that distance exceeds a fifth of the total decrease.
        suggested: The k with the highest silhouette; or `elbow`, if there is one and `clear` is false.
        clear: Whether the highest silhouette is at least 0.5, its clusters are separated by gaps, and more than
            one k was scored.
        silhouette_sample: The number of rows sampled for the silhouettes (500, above 2,000 rows), or None
            if they are exact.
    """

    scores: list[Score]
    elbow: int | None
    suggested: int
    clear: bool
    silhouette_sample: int | None


def get_silhouette_sample_size(row_count: int) -> int | None:
    """Return the silhouette's sample size for `row_count` rows, or None if all rows are used."""
    return SILHOUETTE_SAMPLE_SIZE if row_count > MAX_EXACT_SILHOUETTE_ROWS else None


@limit_blas_threads()
def compute_silhouettes(dataset: Dataset, labelings: Sequence[IntArray], seed: int) -> list[float | None]:
    """Return the mean silhouette of each labeling, computing the pairwise distances only once."""
    points = dataset.points
    rows = np.arange(len(points))
    sample_size = get_silhouette_sample_size(len(points))
    if sample_size:
        canonical_rows = dataset.row_ranks.argsort(kind="stable")
        rows = canonical_rows[default_rng(seed).choice(len(points), sample_size, replace=False)]
    memberships = [labels == np.arange(labels.max() + 1)[:, None] for labels in labelings]
    stacked_memberships = np.concatenate(memberships).astype(float)
    distance_sums = np.empty((len(stacked_memberships), len(rows)))
    for block in points.split_distance_rows(len(rows)):
        squared_distances = points.compute_squared_distances(points.take_rows(rows[block]))
        distance_sums[:, block] = stacked_memberships @ np.sqrt(squared_distances, out=squared_distances).T
    split_indices = np.cumsum([len(membership) for membership in memberships])[:-1]
    return [
        _compute_mean_silhouette(sums, labels, rows)
        for sums, labels in zip(np.split(distance_sums, split_indices), labelings, strict=True)
    ]


def _compute_mean_silhouette(distance_sums: FloatArray, labels: IntArray, rows: IntArray) -> float | None:
    """Average over `rows`. `distance_sums[c, i]` is the total distance from cluster c to `rows[i]`."""
    sizes = np.bincount(labels)
    if len(sizes) in (1, len(labels)):
        return None
    own_cluster_cells = (labels[rows], np.arange(len(rows)))
    other_member_counts = sizes[labels[rows]] - 1
    intra_distances = distance_sums[own_cluster_cells] / np.maximum(other_member_counts, 1)
    mean_distances = distance_sums / sizes[:, None]
    mean_distances[own_cluster_cells] = np.inf
    inter_distances = mean_distances.min(axis=0)
    denominators = np.maximum(intra_distances, inter_distances)
    # The silhouette of a singleton cluster is 0 by convention.
    denominators = np.where((other_member_counts > 0) & (denominators > 0), denominators, np.inf)
    return float(((inter_distances - intra_distances) / denominators).mean())


def has_clear_clusters(dataset: Dataset, labels: IntArray, silhouette: float | None) -> bool:
    """Return whether `labels`, whose mean silhouette is `silhouette`, are clusters that gaps separate."""
    if silhouette is None or silhouette < CLEAR_SILHOUETTE:
        return False
    return _has_density_gaps(dataset, labels, needs_significance=silhouette < OBVIOUS_SILHOUETTE)


@limit_blas_threads()
def _has_density_gaps(dataset: Dataset, labels: IntArray, needs_significance: bool) -> bool:
    """Return whether the density dips between each cluster and its nearest one. Singletons are ignored.

    The silhouette is not enough: cutting uniform noise along one dominant column scores over 0.6.
    """
    clusters = np.flatnonzero(np.bincount(labels) > 1)
    centroids = update_centroids(dataset.points, labels).take_rows(clusters)
    distances = dataset.points.compute_squared_distances(centroids)
    separations = centroids.compute_squared_distances(centroids) + np.diag(np.full(len(clusters), np.inf))
    for first in range(len(clusters)) if len(clusters) > 1 else ():
        second = separations[first].argmin()
        members = np.isin(labels, clusters[[first, second]])
        # Each member's position along the line from the first centroid, at 0, to the second, at 1.
        positions = 0.5 + (distances[first] - distances[second])[members] / (2 * separations[first, second])
        start, middle, end = (int((abs(positions - center) < 1 / 6).sum()) for center in (0, 0.5, 1))
        # Without a gap, the middle's count is binomial with a probability of at least 1/3.
        total = start + middle + end
        is_significant = total / 3 - middle > MIN_GAP_DEVIATIONS * (2 * total / 9) ** 0.5
        if middle > MAX_GAP_DENSITY * min(start, end) or (needs_significance and not is_significant):
            return False
    return len(clusters) > 1


def find_elbow(k_values: list[int], sses: list[float]) -> int | None:
    """Return the k whose SSE is furthest below the curve's chord, or None if the curve is too straight."""
    depths = np.linspace(sses[0], sses[-1], len(sses)) - sses
    return k_values[depths.argmax()] if depths.max() > MIN_ELBOW_DEPTH * (sses[0] - sses[-1]) else None
