"""Cluster naming: the assignment of a unique name to each cluster from its scored candidates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..models import ClusteringRun, ClusterSummary, sort_keys_by_weight
from ..tags.filter import FilteredSnapshot
from ..tags.genres import GenreTree
from ..tags.normalize import is_descriptor, is_presentable
from .name_candidates import FALLBACK_NAME, PREVIOUS_NAME_SCORE_RATIO, ClusterName, UnnamedCluster, score_names

# Minimum fraction of members that have a qualifier.
MIN_QUALIFIER_COVERAGE = 1 / 3
# Minimum ratio of a qualifier's mean strength in its cluster to that in the other clusters of the same name.
MIN_QUALIFIER_STRENGTH_RATIO = 2

NameKey = tuple[frozenset[str], bool]


def name_clusters(clusters: Sequence[UnnamedCluster], filtered: FilteredSnapshot) -> list[ClusterName]:
    """Return a unique name for each cluster.

    A name that several clusters have as a candidate goes to the one with the highest score. The others take their
    next candidate, or else share their best one and are distinguished by a qualifier.
    """
    candidates = sorted(
        (-score, label, name)
        for label, scores in enumerate(score_names(clusters, filtered))
        for name, score in scores.items()
    )
    names: dict[int, ClusterName] = {}
    labels_by_key: dict[NameKey, list[int]] = {}
    for allow_duplicates in (False, True):
        for _, label, name in candidates:
            # Names that differ only in case or in the order of their parts are duplicates.
            key = frozenset(map(str.casefold, name.parts)), name.mixed
            if label not in names and (allow_duplicates or key not in labels_by_key):
                names[label] = name
                labels_by_key.setdefault(key, []).append(label)
    for labels in labels_by_key.values():
        if len(labels) > 1:
            qualifiers = _assign_qualifiers([clusters[label] for label in labels], names[labels[0]], filtered)
            for label, qualifier in zip(labels, qualifiers, strict=True):
                names[label] = names[label]._replace(qualifier=qualifier)
    return [names[label] for label in range(len(clusters))]


def sanitize_cluster_names(run: ClusteringRun, tree: GenreTree) -> ClusteringRun:
    """Return `run` without undisplayable tags in its names. Store format 1 allowed any tag in a name."""
    return replace(run, clusters=[_sanitize_name(cluster, tree) for cluster in run.clusters])


def _sanitize_name(cluster: ClusterSummary, tree: GenreTree) -> ClusterSummary:
    known_parts = list(filter(tree.is_known_tag, cluster.name_parts))
    parts = known_parts or list(filter(is_presentable, cluster.name_parts))
    if len(parts) == len(cluster.name_parts):
        return cluster
    name = ClusterName(tuple(parts or [FALLBACK_NAME]), cluster.mixed)
    return replace(cluster, name=str(name), name_parts=name.parts)


def _assign_qualifiers(clusters: Sequence[UnnamedCluster], name: ClusterName, filtered: FilteredSnapshot) -> list[str]:
    """Return a distinct qualifier for each of `clusters`, which share `name` and start with its best match.

    One qualifier is empty. Clusters that no tag distinguishes are numbered in descending order of size.
    """
    qualifiers: list[str] = []
    for cluster in clusters:
        other_rows = [row for other in clusters if other is not cluster for row in other.rows]
        ranked = _rank_qualifiers(cluster, other_rows, name, filtered)
        qualifiers.append(next((qualifier for qualifier in ranked if qualifier not in qualifiers), ""))
    if all(qualifiers):
        qualifiers[0] = ""
    unqualified = [index for index, qualifier in enumerate(qualifiers) if not qualifier]
    unqualified.sort(key=lambda index: -len(clusters[index].rows))
    for number, index in enumerate(unqualified[1:], start=2):
        qualifiers[index] = str(number)
    return qualifiers


def _rank_qualifiers(
    cluster: UnnamedCluster, other_rows: Sequence[int], name: ClusterName, filtered: FilteredSnapshot
) -> list[str]:
    """Return the descriptors and subgenres of `name` that distinguish `cluster` from `other_rows`, best first."""
    inside = [_get_qualifier_strengths(row, name, filtered) for row in cluster.rows]
    outside = [_get_qualifier_strengths(row, name, filtered) for row in other_rows]
    scores = {}
    for qualifier, count in Counter(qualifier for strengths in inside for qualifier in strengths).items():
        is_previous = cluster.predecessor is not None and cluster.predecessor.name.endswith(f" ({qualifier})")
        hysteresis = PREVIOUS_NAME_SCORE_RATIO if is_previous else 1
        if count < hysteresis * MIN_QUALIFIER_COVERAGE * len(inside):
            continue
        inside_mean, outside_mean = (
            sum(strengths.get(qualifier, 0) for strengths in rows) / len(rows) for rows in (inside, outside)
        )
        if inside_mean > hysteresis * MIN_QUALIFIER_STRENGTH_RATIO * outside_mean:
            scores[qualifier] = (inside_mean - outside_mean) / hysteresis
    return sort_keys_by_weight(scores)


def _get_qualifier_strengths(row: int, name: ClusterName, filtered: FilteredSnapshot) -> dict[str, float]:
    """Map the descriptors of the artist at `row`, and its subgenres of `name`, to strengths from 0 to 1."""
    tags = filtered.artists[row].tags
    max_weight = max(tags.values())
    descriptors = {tag: weight / max_weight for tag, weight in tags.items() if is_descriptor(tag)}
    subgenres = {
        genre: strength
        for genre, strength in filtered.matching_genres[row].items()
        if any(filtered.tree.is_subgenre(genre, part) for part in name.parts)
    }
    return {tag: strength for tag, strength in (descriptors | subgenres).items() if tag not in name.parts}
