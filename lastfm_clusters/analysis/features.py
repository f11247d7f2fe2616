"""Conversion of filtered tags to the feature vectors that K-Means clusters.

The `frequency` and `tfidf` weightings use the filtered tags as features, and `Dataset` applies them.
The `genres` weighting, which is the default, is implemented here:

1. Genre tags are replaced with `Artist.own_genres`, in which synonyms are merged.
2. Each genre's weight propagates to its ancestors, multiplied by PARENT_WEIGHT_FACTOR per level, so
   that artists of sibling genres share a feature. Each feature takes its maximum contribution. Vague genres
   are multiplied by VAGUE_WEIGHT_FACTOR. Both constants are in `tags.genres`.
3. Other tags keep their weights.
4. Each weight is raised to WEIGHT_EXPONENT, and the weight of a family, which is a top-level genre that is
   not vague, is multiplied by FAMILY_WEIGHT_FACTOR.
5. Each row is normalized to unit length, so the scale of the input weights has no effect.

For example, {"bebop": 100, "piano": 50} becomes {"bebop": 100, "jazz": 90, "piano": 50} after step 3.
"""

from collections.abc import Sequence
from functools import cache

from ..config import FREQUENCY, GENRES
from ..exceptions import InputError
from ..kmeans.arrays import IntArray
from ..kmeans.dataset import Dataset
from ..kmeans.validation import FeatureTable
from ..models import BEYOND_LIMIT, Artist, Tags
from ..tags.filter import FilteredSnapshot, TagFilter
from ..text import format_count

# Compresses the weights, so that an artist's secondary tags count for more against its heaviest one.
WEIGHT_EXPONENT = 0.7
# Makes K-Means separate the families before it splits a large one, such as rock, into subgenres.
FAMILY_WEIGHT_FACTOR = 1.4


def build_dataset(filtered: FilteredSnapshot, sample_weight: IntArray | None = None) -> Dataset:
    """Return the dataset with one row for each of `filtered.artists`. Raises InputError if there are none."""
    if not filtered.artists:
        reasons = ", ".join(sorted({str(artist.reason) for artist in filtered.unclustered}))
        remedy = "Check the names, or keep more tags with --top-tags 0."
        raise InputError(
            f"Of {format_count(len(filtered.unclustered), 'artist')}, 0 can be clustered ({reasons}). "
            + ("Fetch the source with a higher --limit." if BEYOND_LIMIT in reasons else remedy)
        )
    table = FeatureTable.from_dicts(build_feature_rows(filtered.tag_filter, filtered.artists))
    options = filtered.options
    if options.weighting != GENRES:
        return Dataset(table, options.distance, options.weighting, sample_weight=sample_weight)
    # Step 5. The engine's cosine distance is Euclidean distance between unit-length rows, and Pearson
    # distance normalizes too. FREQUENCY leaves the weights unchanged.
    distance = "cosine" if options.distance == "euclidean" else options.distance
    return Dataset(table, distance, FREQUENCY, sample_weight=sample_weight)


def build_feature_rows(tag_filter: TagFilter, artists: Sequence[Artist]) -> list[Tags]:
    """Return each artist's features before normalization: steps 1 to 4, or else its filtered tags."""
    if tag_filter.options.weighting != GENRES:
        return [artist.tags for artist in artists]
    tree = tag_filter.tree
    all_tags = set[str]().union(*(artist.tags for artist in artists))
    # A tag such as "modern bollywood" counts only as its genre. As a feature of its own too, it would
    # separate its artists from those with the plain tag.
    genre_tags = {tag for tag in all_tags if any(map(tree.get_genre, tree.find_genre_terms(tag)))}
    families = {genre for genre, parents in tree.parents.items() if not parents} - tree.vague

    @cache
    def list_feature_factors(genre: str) -> list[tuple[str, float]]:
        """Steps 2 and 4 for a genre of weight 1. Both are multiplicative, so they apply to any weight."""
        return [
            (ancestor, factor**WEIGHT_EXPONENT * (FAMILY_WEIGHT_FACTOR if ancestor in families else 1))
            for ancestor, factor in tree.get_ancestor_weights(genre).items()
        ]

    rows: list[Tags] = []
    for artist in artists:
        row: dict[str, float] = {}
        for genre, weight in artist.own_genres.items():
            compressed_weight = weight**WEIGHT_EXPONENT
            for feature, factor in list_feature_factors(genre):
                if feature not in row or factor * compressed_weight > row[feature]:
                    row[feature] = factor * compressed_weight
        for tag, weight in artist.tags.items():
            if tag not in genre_tags:
                row[tag] = weight**WEIGHT_EXPONENT
        rows.append(row)
    return rows
