"""Tag filtering: merge spellings, drop junk and rare tags, scale weights, and derive genres."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from ..config import GENRES, ClusterOptions
from ..models import (
    EMPTY_MAPPING,
    NO_GENRE,
    NO_KEPT_TAGS,
    NO_TAGS,
    Artist,
    Snapshot,
    Tags,
    sort_keys_by_weight,
    sum_plays,
)
from ..names import get_name_key
from ..periods import restrict_to_period
from .genres import GenreResolver, GenreTree
from .normalize import TagVocabulary, count_artists_per_tag, is_abusive, is_descriptor, is_presentable
from .overrides import Overrides

# With top_tags="auto", the number of top-ranked tags that are kept.
AUTO_TOP_TAG_COUNT = 1000
# With top_tags="auto", any other tag is kept if at least this many artists have it.
AUTO_MIN_ARTISTS_PER_TAG = 3
# Weight of an artist's heaviest kept tag after scaling.
SCALED_MAX_WEIGHT = 100


@dataclass(frozen=True)
class TagFilterSummary:
    """Statistics of tag filtering. Tags are listed in descending order of artist count.

    Attributes:
        kept: The number of distinct tags that were kept.
        merged: The other spellings of each kept tag that has any.
        dropped: The junk and ignored tags, except the abusive ones.
        abusive: The number of abusive tags that were dropped.
        own_names: The number of artists that lost a tag equal to their own name.
        outside_top: The number of tags that the top_tags option excluded.
        unmatched: The entries of ignore_tags that no artist has, in the order given.
    """

    kept: int
    merged: Mapping[str, Sequence[str]]
    dropped: Sequence[str]
    abusive: int
    own_names: int
    outside_top: int
    unmatched: Sequence[str]


@dataclass(frozen=True, eq=False)
class TagFilter:
    """The filter that was fitted to a snapshot, for use on new artists. It holds none of the snapshot's.

    Attributes:
        vocabulary: All tags of the snapshot, with their canonical spellings.
        kept_tags: The canonical tags that the top_tags option selected.
        options: The clustering options.
        tree: The genre tree, including the user's additions.
        requires_genre: Whether artists with only descriptors were left out.
    """

    vocabulary: TagVocabulary
    kept_tags: set[str]
    options: ClusterOptions
    tree: GenreTree
    requires_genre: bool

    def filter_artists(self, artists: Sequence[Artist]) -> list[Artist]:
        """Return each artist with its filtered tags and its genres, or with a `reason` if it is not clusterable."""
        spellings = self.vocabulary.get_canonical_spellings(set[str]().union(*(artist.tags for artist in artists)))
        rows, _ = _clean_tags(artists, spellings, self.vocabulary)
        filtered = _build_artists(artists, rows, self.kept_tags, self.options, self.tree)
        return _exclude_descriptor_only_artists(filtered) if self.requires_genre else filtered


@dataclass(frozen=True, eq=False)
class FilteredSnapshot:
    """A snapshot after overrides and tag filtering.

    Attributes:
        snapshot: The original snapshot.
        selected: The snapshot after overrides, within the period of `options`.
        options: The options that it was filtered with.
        overrides: The overrides that were applied, extended to the snapshot's spellings.
        artists: The artists that can be clustered, with filtered `tags` and with `own_genres`.
        unclustered: The other artists, each with a `reason`, in descending order of plays.
        tag_summary: Statistics of the filtering.
        tag_filter: The fitted filter.
    """

    snapshot: Snapshot
    selected: Snapshot
    options: ClusterOptions
    overrides: Overrides
    artists: Sequence[Artist]
    unclustered: Sequence[Artist]
    tag_summary: TagFilterSummary
    tag_filter: TagFilter
    # A dict, because a function from `functools.cache` could not be pickled.
    _displayable_cache: dict[str, bool] = field(default_factory=dict, repr=False)

    @property
    def tree(self) -> GenreTree:
        """The genre tree, including the user's additions."""
        return self.overrides.tree

    @cached_property
    def total_plays(self) -> int:
        """The source's plays, each once. It is 0 if the source counts none."""
        return self.selected.total_plays or sum_plays(self.selected.artists)

    @cached_property
    def credited_plays(self) -> int:
        """The plays that shares are of: `total_plays`, but a joint credit's count once for each of its artists."""
        return max(self.total_plays, sum_plays(self.selected.artists))

    @cached_property
    def matching_genres(self) -> list[dict[str, float]]:
        """For each of `artists`, its matching genres and their strengths."""
        return [self.tree.get_matching_genres(artist.own_genres) for artist in self.artists]

    @cached_property
    def genre_artist_counts(self) -> Counter[str]:
        """The number of `artists` that each genre matches."""
        return Counter(chain.from_iterable(self.matching_genres))

    def filter_displayable_tags(self, tags: Iterable[str]) -> list[str]:
        """Return those of `tags` that a report may display.

        Tags are user-submitted, so only genres and descriptors qualify. If no artist has a genre, any
        presentable tag does, and with raw_tags every tag does.
        """
        if self.options.raw_tags:
            return list(tags)
        known = self._displayable_cache
        return [tag for tag in tags if (known[tag] if tag in known else self._check_displayable(tag))]

    def resolve_artist_keys(self, name: str) -> list[str]:
        """Return the name keys of the artists that the plays of `name`, as a file spells it, count for."""
        targets = self._renames_by_key.get(get_name_key(name), [name])
        # A skipped credit stays in its main artist's plays until the next fetch, but its tracks need not.
        if self.overrides.is_skipped(name) and not self.overrides.is_skipped(targets[0]):
            targets = [name]
        return [get_name_key(self.overrides.resolve_name(target)) for target in targets]

    @cached_property
    def _renames_by_key(self) -> dict[str, Sequence[str]]:
        # An artist that got the tags of another one's name keeps its own plays.
        own_keys = {get_name_key(artist.name) for artist in self.snapshot.artists}
        renames = {get_name_key(name): targets for name, targets in self.snapshot.renames.items()}
        return {key: targets for key, targets in renames.items() if key not in own_keys}

    def _check_displayable(self, tag: str) -> bool:
        is_displayable = self.tree.is_known_tag(tag) if self.genre_artist_counts else is_presentable(tag)
        return self._displayable_cache.setdefault(tag, is_displayable)


def filter_snapshot(snapshot: Snapshot, options: ClusterOptions, overrides: Overrides) -> FilteredSnapshot:
    """Apply `overrides` and the period to `snapshot`, filter its tags, and separate the clusterable artists."""
    overrides = overrides.extend_to_spellings(snapshot)
    selected = overrides.apply_entries(snapshot)
    if options.period:
        selected = restrict_to_period(selected, options.period)
    artists = selected.artists
    vocabulary = TagVocabulary(artists, options)
    rows, own_name_count = _clean_tags(artists, vocabulary.canonical_spellings, vocabulary)
    artist_counts = count_artists_per_tag(rows)
    kept_tags = _select_top_tags(artist_counts, snapshot.top_tags, options, vocabulary, overrides)
    artists = _build_artists(artists, rows, kept_tags, options, overrides.tree)
    requires_genre = options.weighting == GENRES and _is_mostly_genre_tagged(artists)
    if requires_genre:
        artists = _exclude_descriptor_only_artists(artists)
    unclustered = [artist for artist in artists if artist.reason]
    outside_top_count = len(artist_counts) - len(kept_tags)
    return FilteredSnapshot(
        snapshot=snapshot,
        selected=selected,
        options=options,
        overrides=overrides,
        artists=[artist for artist in artists if not artist.reason],
        unclustered=sorted(unclustered, key=lambda artist: -(artist.plays or 0)),
        tag_summary=_summarize_filtering(vocabulary, options, kept_tags, own_name_count, outside_top_count),
        tag_filter=TagFilter(vocabulary, kept_tags, options, overrides.tree, requires_genre),
    )


def _clean_tags(
    artists: Sequence[Artist], spellings: Mapping[str, str], vocabulary: TagVocabulary
) -> tuple[list[dict[str, float]], int]:
    """Return each artist's tags in `spellings` and without its own name, and the number who lost such a tag."""
    rows = [_merge_tags(artist.tags, spellings) for artist in artists]
    own_name_count = 0
    for artist, row in zip(artists, rows, strict=True):
        if own_name_tags := vocabulary.find_own_name_tags(artist):
            removed_weights = [row.pop(tag, 0) for tag in own_name_tags]
            own_name_count += any(removed_weights)
    return rows, own_name_count


def _merge_tags(tags: Tags, targets: Mapping[str, str]) -> dict[str, float]:
    """Rename `tags` by `targets`, keeping the maximum weight per target. Tags without one are dropped."""
    merged: dict[str, float] = {}
    for tag, weight in tags.items():
        target = targets.get(tag)
        if target is not None and weight > merged.get(target, 0):
            merged[target] = weight
    return merged


def _select_top_tags(
    artist_counts: Counter[str],
    global_ranking: Sequence[str] | None,
    options: ClusterOptions,
    vocabulary: TagVocabulary,
    overrides: Overrides,
) -> set[str]:
    """Return the tags that `options.top_tags` keeps, plus those that `overrides` assigns.

    `global_ranking` is Last.fm's list of top tags. Without it, tags are ranked by `artist_counts`.
    """
    if options.top_tags == 0:
        return set(artist_counts)
    limit = AUTO_TOP_TAG_COUNT if options.top_tags == "auto" else options.top_tags
    min_artist_count = AUTO_MIN_ARTISTS_PER_TAG if options.top_tags == "auto" else math.inf
    kept_keys = set(map(vocabulary.get_key, chain.from_iterable(overrides.tags.values())))
    kept_tags: set[str] = set()
    if global_ranking is None:
        kept_tags.update(sort_keys_by_weight(artist_counts)[:limit])
    else:
        kept_keys.update(map(vocabulary.get_key, global_ranking[:limit]))
    return kept_tags | {
        tag
        for tag, count in artist_counts.items()
        if count >= min_artist_count or vocabulary.keys_by_tag[tag] in kept_keys
    }


def _build_artists(
    artists: Sequence[Artist],
    rows: Sequence[Tags],
    kept_tags: set[str],
    options: ClusterOptions,
    tree: GenreTree,
) -> list[Artist]:
    """Return each artist with the scaled tags and genres of its row, or with a `reason` if no tag is kept."""
    # A rare genre is still informative, so genres bypass the top tags unless top_tags is explicit.
    all_tags = set[str]().union(*rows)
    resolver = GenreResolver(all_tags if options.top_tags == "auto" else all_tags & kept_tags, tree)
    filtered_artists = []
    for artist, row in zip(artists, rows, strict=True):
        if artist.months and not artist.first_played:
            artist = artist._replace(first_played=min(artist.months))
        tags = row if kept_tags.issuperset(row) else {tag: row[tag] for tag in row if tag in kept_tags}
        if not tags and options.weighting == GENRES:
            tags = {tag: row[tag] for tag in row if resolver.has_genre(tag)}
        if not tags:
            reason = artist.reason or (NO_KEPT_TAGS if artist.tags else NO_TAGS)
            filtered_artists.append(artist._replace(tags=EMPTY_MAPPING, reason=reason, cluster=None))
            continue
        genres = resolver.resolve_genres(row)
        max_weight = max(tags.values())
        if not options.raw_tags and max_weight != SCALED_MAX_WEIGHT:
            tags = _scale_weights(tags, max_weight)
            genres = _scale_weights(genres, max_weight)
        filtered_artists.append(artist._replace(tags=tags, own_genres=genres))
    return filtered_artists


def _is_mostly_genre_tagged(artists: Sequence[Artist]) -> bool:
    has_genres = [bool(artist.own_genres) for artist in artists if not artist.reason]
    return 2 * sum(has_genres) > len(has_genres)


def _exclude_descriptor_only_artists(artists: Sequence[Artist]) -> list[Artist]:
    """Give the reason NO_GENRE to artists with only descriptors."""
    return [
        artist._replace(tags=EMPTY_MAPPING, reason=NO_GENRE, cluster=None)
        if not (artist.own_genres or artist.reason) and all(map(is_descriptor, artist.tags))
        else artist
        for artist in artists
    ]


def _scale_weights(tags: Tags, max_weight: float) -> dict[str, float]:
    return {tag: SCALED_MAX_WEIGHT * (weight / max_weight) for tag, weight in tags.items()}


def _summarize_filtering(
    vocabulary: TagVocabulary,
    options: ClusterOptions,
    kept_tags: set[str],
    own_name_count: int,
    outside_top_count: int,
) -> TagFilterSummary:
    merged: dict[str, list[str]] = {}
    for tag, canonical in vocabulary.canonical_spellings.items():
        if tag != canonical and canonical in kept_tags:
            merged.setdefault(canonical, []).append(tag)
    dropped_keys = {
        tag: key
        for tag, key in vocabulary.keys_by_tag.items()
        if tag not in vocabulary.canonical_spellings and tag == vocabulary.spellings_by_key[key]
    }
    inoffensive_tags = [tag for tag, key in dropped_keys.items() if not is_abusive(key)]
    unmatched = [tag for tag in options.ignore_tags if vocabulary.get_key(tag) not in vocabulary.spellings_by_key]
    return TagFilterSummary(
        kept=len(kept_tags),
        merged=merged,
        dropped=inoffensive_tags,
        abusive=len(dropped_keys) - len(inoffensive_tags),
        own_names=own_name_count,
        outside_top=outside_top_count,
        unmatched=unmatched,
    )
