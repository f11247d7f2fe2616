"""Cluster naming: scoring each cluster's candidate names, and assigning a unique one to each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from ..models import ClusterSummary, GenreCount, Tags, sort_keys_by_weight
from ..tags.filter import FilteredSnapshot
from ..tags.genres import GenreTree
from ..tags.normalize import is_descriptor, is_presentable

# Minimum fraction of members with a matching genre. Below it, a cluster is named by tags.
MIN_GENRE_MEMBER_FRACTION = 1 / 2
# Minimum fraction of members that a genre name must match.
MIN_NAME_COVERAGE = 2 / 3
# Minimum fraction of members that each part of a name must cover. A second genre must add this much.
MIN_PART_COVERAGE = 1 / 5
# Minimum fraction of members that match both genres of a name, if these have no common ancestor.
MIN_COMMON_COVERAGE = 1 / 15
# Absorbs floating-point error in the comparisons with those fractions.
COVERAGE_TOLERANCE = 1e-9
# Score multiplier for a name with two genres.
PAIR_SCORE_FACTOR = 0.8
# Score multiplier for a name with a vague genre.
VAGUE_SCORE_FACTOR = 0.77
# Score multiplier per ancestor, which breaks near-ties in favor of the more specific genre.
ANCESTOR_SCORE_FACTOR = 1.01
# Minimum ratio of a candidate's score to the best one. A qualifier misleads less than a poor name.
MIN_CANDIDATE_SCORE_RATIO = 0.3
# Hysteresis: the previous name is kept while its score is at least this ratio of the best one.
PREVIOUS_NAME_SCORE_RATIO = 0.5
# Fraction of its score that a new name loses at a coverage margin of 0, where it is likely to change in the next run.
ZERO_MARGIN_PENALTY = 0.6
# Maximum number of genres in a "mixed" name.
MAX_MIXED_NAME_GENRES = 3
# Number of a centroid's heaviest eligible tags that are considered for a tag name.
MAX_CANDIDATE_TAGS = 50
# Minimum ratio of the second tag's contrast to the first's, for a name with both.
MIN_SECOND_TAG_RATIO = 0.35
# Score multiplier for each tag that is appended to make a tag name unique.
EXTRA_TAG_SCORE_FACTOR = 0.5
# A tag name is "mixed" unless some tag covers at least this fraction of the members.
MIN_UNMIXED_TAG_COVERAGE = 1 / 4
# The name of a cluster that has no presentable tag.
FALLBACK_NAME = "other"

# Minimum fraction of members that have a qualifier.
MIN_QUALIFIER_COVERAGE = 1 / 3
# Minimum ratio of a qualifier's mean strength in its cluster to that in the other clusters of the same name.
MIN_QUALIFIER_STRENGTH_RATIO = 2


class ClusterName(NamedTuple):
    """The genres or tags in a name, its "mixed" flag, and the qualifier that distinguishes duplicates."""

    parts: tuple[str, ...]
    mixed: bool = False
    qualifier: str = ""

    def __str__(self) -> str:
        prefix = "mixed: " if self.mixed else ""
        suffix = f" ({self.qualifier})" if self.qualifier else ""
        return prefix + ", ".join(self.parts) + suffix


class UnnamedCluster(NamedTuple):
    """The input to naming. `rows` are the members' indices into `FilteredSnapshot.artists`."""

    rows: Sequence[int]
    genres: Sequence[GenreCount]
    centroid: Tags
    predecessor: ClusterSummary | None


NameScores = dict[ClusterName, float]


def score_names(clusters: Sequence[UnnamedCluster], filtered: FilteredSnapshot) -> list[NameScores]:
    """Return each cluster's candidate names, at least one, with their scores. None has a qualifier."""
    rows_by_genre: dict[str, set[int]] = {}
    for row, genres in enumerate(filtered.matching_genres):
        for genre in genres:
            rows_by_genre.setdefault(genre, set()).add(row)
    scores_by_label = []
    for cluster in clusters:
        genre_member_count = sum(bool(filtered.matching_genres[row]) for row in cluster.rows)
        if genre_member_count < MIN_GENRE_MEMBER_FRACTION * len(cluster.rows):
            scores = _score_tag_names(cluster, clusters, filtered)
        else:
            scores = _score_genre_names(cluster, rows_by_genre, filtered)
            scores = scores or _score_mixed_names(cluster, filtered)
        scores_by_label.append(_apply_hysteresis(cluster, scores))
    return scores_by_label


def _apply_hysteresis(cluster: UnnamedCluster, scores: NameScores) -> NameScores:
    previous_name = next((name for name in scores if _is_previous_name(cluster, name)), None)
    if previous_name is None or cluster.predecessor is None:
        return scores
    previous_score = scores[previous_name] / PREVIOUS_NAME_SCORE_RATIO
    if cluster.predecessor.name.endswith(")"):
        # A higher score could take the unqualified name from another cluster, so remove the alternatives instead.
        return {name: score for name, score in scores.items() if name == previous_name or score > previous_score}
    return scores | {previous_name: previous_score}


def _is_previous_name(cluster: UnnamedCluster, name: ClusterName) -> bool:
    """Return whether the predecessor had `name`, ignoring its qualifier and the order of its parts."""
    previous = cluster.predecessor
    return previous is not None and previous.mixed == name.mixed and set(previous.name_parts) == set(name.parts)


def _apply_previous_order(cluster: UnnamedCluster, parts: tuple[str, ...]) -> tuple[str, ...]:
    """Return `parts` in the order of the predecessor's name, if that has the same parts."""
    previous = cluster.predecessor
    return tuple(previous.name_parts) if previous and set(previous.name_parts) == set(parts) else parts


def _is_nested_pair(first: str, second: str, tree: GenreTree) -> bool:
    return tree.is_subgenre(first, second) or tree.is_subgenre(second, first)


def _score_genre_names(
    cluster: UnnamedCluster, rows_by_genre: Mapping[str, set[int]], filtered: FilteredSnapshot
) -> NameScores:
    """Score the names of one or two genres that cover enough members.

    The base score is the F1 score of the name as a predictor of membership, times the genres' mean strength.
    """
    tree = filtered.tree
    members = set(cluster.rows)
    size = len(members)
    member_strengths = [filtered.matching_genres[row] for row in cluster.rows]
    counts = Counter(chain.from_iterable(member_strengths))
    members_by_genre = {
        genre: rows_by_genre[genre] & members
        for genre in sort_keys_by_weight(counts)
        if counts[genre] >= MIN_PART_COVERAGE * size
    }
    scores = {}
    for genres in (*combinations(members_by_genre, 1), *combinations(members_by_genre, 2)):
        # For a single genre, `first` and `last` are equal.
        first, last = genres[0], genres[-1]
        is_pair = len(genres) == 2
        covered_count = len(members_by_genre[first] | members_by_genre[last])
        # The number of members that could leave before the name becomes invalid or changes order.
        margin = covered_count - MIN_NAME_COVERAGE * size
        if is_pair:
            added_count = covered_count - counts[first]
            margin = min(margin, added_count - MIN_PART_COVERAGE * size, counts[first] - counts[last])
            if tree.get_ancestor_weights(first).keys().isdisjoint(tree.get_ancestor_weights(last)):
                # Without a common ancestor, only common members relate the two genres.
                common_count = len(members_by_genre[first] & members_by_genre[last])
                margin = min(margin, common_count - MIN_COMMON_COVERAGE * size)
        if margin < -COVERAGE_TOLERANCE or (is_pair and _is_nested_pair(first, last, tree)):
            continue
        is_tied = counts[first] == counts[last]
        name = ClusterName(_apply_previous_order(cluster, genres) if is_tied else genres)
        ancestor_count = len(tree.get_ancestor_weights(first)) + len(tree.get_ancestor_weights(last))
        total_strength = sum(max(strengths.get(first, 0), strengths.get(last, 0)) for strengths in member_strengths)
        pair_factor = PAIR_SCORE_FACTOR if is_pair else 1
        vague_factor = 1 if tree.vague.isdisjoint(genres) else VAGUE_SCORE_FACTOR

        score = 2 * covered_count / (size + len(rows_by_genre[first] | rows_by_genre[last]))
        score *= pair_factor * vague_factor
        score *= ANCESTOR_SCORE_FACTOR**ancestor_count
        score *= total_strength / covered_count
        if not _is_previous_name(cluster, name):
            score *= 1 - ZERO_MARGIN_PENALTY / (1 + margin)
        scores[name] = score
    min_score = MIN_CANDIDATE_SCORE_RATIO * max(scores.values(), default=0)
    return {name: score for name, score in scores.items() if score >= min_score}


def _score_mixed_names(cluster: UnnamedCluster, filtered: FilteredSnapshot) -> NameScores:
    """Score "mixed" names of the largest genres, for a cluster that no one or two genres cover."""
    tree = filtered.tree
    sizes = Counter(chain.from_iterable(filtered.matching_genres[row] for row in cluster.rows))
    previous_parts = cluster.predecessor.name_parts if cluster.predecessor else ()
    # Among equals, the more specific genre comes first, and then one that the name already has.
    ranked = sorted(
        sizes.keys() - tree.vague or sizes,
        key=lambda genre: (-sizes[genre], -len(tree.get_ancestor_weights(genre)), genre not in previous_parts, genre),
    )
    largest: list[str] = []
    # The genre of a single artist does not describe a cluster.
    for genre in [genre for genre in ranked if sizes[genre] > 1] or ranked:
        if len(largest) < MAX_MIXED_NAME_GENRES and not any(_is_nested_pair(genre, other, tree) for other in largest):
            largest.append(genre)
    candidates = (tuple(largest[:length]) for length in range(1, len(largest) + 1))
    return {ClusterName(genres, True): sum(map(sizes.__getitem__, genres)) / len(cluster.rows) for genres in candidates}


def _score_tag_names(
    cluster: UnnamedCluster, clusters: Sequence[UnnamedCluster], filtered: FilteredSnapshot
) -> NameScores:
    """Score names made of the tags with the highest contrast, for a cluster with few genres."""
    size = len(cluster.rows)
    counts = Counter(chain.from_iterable(filtered.artists[row].tags for row in cluster.rows))
    known_tags = [
        tag for tag in cluster.centroid if counts[tag] >= MIN_PART_COVERAGE * size and filtered.tree.is_known_tag(tag)
    ]
    tags = (known_tags or list(filter(is_presentable, cluster.centroid)))[:MAX_CANDIDATE_TAGS]
    if not tags:
        return {ClusterName((FALLBACK_NAME,)): 0}
    # If the cluster differs from the others only by the tags that it lacks, use its mean weights.
    contrasts = _compute_contrasts(tags, cluster, clusters) or {tag: cluster.centroid[tag] for tag in tags}
    ranked = sort_keys_by_weight(contrasts)
    max_contrast = contrasts[ranked[0]]
    length = 2 if len(ranked) > 1 and contrasts[ranked[1]] >= MIN_SECOND_TAG_RATIO * max_contrast else 1
    is_mixed = max(counts.values()) < MIN_UNMIXED_TAG_COVERAGE * size
    # Longest first, so that if `ranked` is too short, the duplicate name keeps the higher score.
    scores = {
        ClusterName(tuple(ranked[: length + extra_count]), is_mixed): EXTRA_TAG_SCORE_FACTOR**extra_count
        for extra_count in (2, 1, 0)
    }
    previous = cluster.predecessor
    if previous and previous.mixed == is_mixed and set(previous.name_parts) <= contrasts.keys():
        ratios = [contrasts[tag] / max_contrast for tag in previous.name_parts]
        is_valid = min(ratios) >= MIN_SECOND_TAG_RATIO * PREVIOUS_NAME_SCORE_RATIO
        scores[ClusterName(tuple(previous.name_parts), is_mixed)] = max(ratios) if is_valid else 0
    return scores


def _compute_contrasts(
    tags: Sequence[str], cluster: UnnamedCluster, clusters: Sequence[UnnamedCluster]
) -> dict[str, float]:
    """Return each tag's mean weight inside `cluster` minus its mean weight outside, where positive."""
    others = [other for other in clusters if other is not cluster]
    outside_count = max(1, sum(len(other.rows) for other in others))
    contrasts = {}
    for tag in tags:
        outside_mean = sum(other.centroid.get(tag, 0) * len(other.rows) for other in others) / outside_count
        if cluster.centroid[tag] > outside_mean:
            contrasts[tag] = cluster.centroid[tag] - outside_mean
    return contrasts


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
    labels_by_key: dict[tuple[frozenset[str], bool], list[int]] = {}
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
