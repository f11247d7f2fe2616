"""Differences between two clustering runs of one source: in its artists, its genres and its plays."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from ..models import BEYOND_LIMIT, SKIPPED, Artist, ClusteringRun, Snapshot
from ..names import get_name_key
from ..periods import get_previous_period
from ..tags.filter import FilteredSnapshot, filter_snapshot
from ..tags.genres import GenreTree
from ..tags.overrides import Overrides
from .genre_trends import select_significant_genres, sum_weights_by_genre

Change = TypeVar("Change")

# Decimal places of a difference between shares, so that floating-point error rounds to zero.
SHARE_DIFFERENCE_DECIMALS = 9
# With a smaller fraction of a period's plays, the one before it is mostly outside the export.
MIN_PREVIOUS_PLAYS_FRACTION = 0.2


class ArtistPlays(NamedTuple):
    """An artist's name, and its plays since the earlier snapshot."""

    name: str
    plays: int


class GenreShareChange(NamedTuple):
    """A genre's share of the earlier plays (`before`) and of the later ones (`after`)."""

    name: str
    before: float
    after: float


@dataclass(frozen=True)
class NewPlays:
    """The plays since an earlier snapshot.

    Attributes:
        artists: The artists with known new plays, most first.
        genres: The genres whose share of the new plays differs from that of the earlier ones, largest change first.
        significant_genres: Those of `genres` that are neither vague nor explained by a subgenre's change.
    """

    artists: list[ArtistPlays]
    genres: list[GenreShareChange]
    significant_genres: list[GenreShareChange]


@dataclass(frozen=True)
class PreviousPeriod:
    """The span of equal length just before a period.

    Attributes:
        from_: Its first day.
        to: Its last day.
        total_plays: Its plays.
        genres: Each genre's share of the tagged artists' plays then and in the period, the largest change first.
        significant_genres: Those of `genres` that are neither vague nor explained by a subgenre's change.
    """

    from_: str
    to: str
    total_plays: int
    genres: list[GenreShareChange]
    significant_genres: list[GenreShareChange]


def compare_with_previous_period(current: FilteredSnapshot, overrides: Overrides) -> PreviousPeriod | None:
    """Return how `current` differs from the span before its period, or None if it has none or that has few plays."""
    if not current.options.period:
        return None
    options = replace(current.options, period=get_previous_period(current.options.period))
    previous = filter_snapshot(current.snapshot, options, overrides)
    days = previous.selected.period
    if not days or previous.total_plays < MIN_PREVIOUS_PLAYS_FRACTION * current.total_plays:
        return None
    before, after = (
        _compute_genre_shares(item, {get_name_key(artist.name): artist.plays or 0 for artist in item.artists})
        for item in (previous, current)
    )
    return PreviousPeriod(*days, previous.total_plays, *compare_genres(GenreShareChange, before, after, current.tree))


def compute_new_plays(previous: FilteredSnapshot, current: FilteredSnapshot) -> NewPlays:
    """Return the increase in each artist's plays, and how its genres differ from those of the earlier plays."""
    earlier_plays = {get_name_key(a.name): a.plays or 0 for a in (*previous.artists, *previous.unclustered)}
    current_artists = {get_name_key(artist.name): artist for artist in (*current.artists, *current.unclustered)}
    baseline_plays = _apply_renames(earlier_plays, current, current_artists.keys())
    new_plays: dict[str, int] = {}
    artists = []
    for key, artist in current_artists.items():
        if key in baseline_plays or (current.snapshot.is_history and _is_new(artist, previous)):
            new_plays[key] = max(0, (artist.plays or 0) - baseline_plays.get(key, 0))
            artists.append(ArtistPlays(artist.name, new_plays[key]))
    artists = sorted((item for item in artists if item.plays), key=lambda item: (-item.plays, item.name))
    if not artists:
        return NewPlays([], [], [])
    before, after = _compute_genre_shares(previous, earlier_plays), _compute_genre_shares(current, new_plays)
    return NewPlays(artists, *compare_genres(GenreShareChange, before, after, current.tree))


def compare_genres(
    make_change: Callable[[str, Any, Any], Change],
    before: Mapping[str, float],
    after: Mapping[str, float],
    tree: GenreTree,
) -> tuple[list[Change], list[Change]]:
    """Return the genres whose share or count changed, the largest change first, and the significant ones."""
    pairs = {genre: (before.get(genre, 0), after.get(genre, 0)) for genre in sorted({*before, *after})}
    differences = {genre: round(new - old, SHARE_DIFFERENCE_DECIMALS) for genre, (old, new) in pairs.items()}
    genres = sorted(filter(differences.get, pairs), key=lambda genre: -abs(differences[genre]))
    changes = {genre: make_change(genre, *pairs[genre]) for genre in genres}
    return list(changes.values()), [changes[genre] for genre in select_significant_genres(differences, tree)]


def _apply_renames(
    earlier_plays: Mapping[str, int], current: FilteredSnapshot, current_keys: Collection[str]
) -> Counter[str]:
    """Return `earlier_plays` by the keys that they now count for, so that a merge of two names adds no new plays."""
    baseline_plays: Counter[str] = Counter()
    for key, plays in earlier_plays.items():
        for target in [key] if key in current_keys else current.resolve_artist_keys(key):
            baseline_plays[target] += plays
    return baseline_plays


def is_first_played_after(artist: Artist, snapshot: Snapshot) -> bool:
    """Return whether `artist` was first played after the last month of `snapshot`."""
    return (artist.first_played or "") > max(snapshot.monthly_plays, default="")


def _is_new(artist: Artist, previous: FilteredSnapshot) -> bool:
    """Return whether an artist that `previous` lacks had no plays then, as opposed to being unlisted or renamed."""
    was_renamed = previous.resolve_artist_keys(artist.name) != [get_name_key(artist.name)]
    return not (was_renamed or previous.snapshot.unlisted_count) or is_first_played_after(artist, previous.snapshot)


def _compute_genre_shares(filtered: FilteredSnapshot, plays_by_key: Mapping[str, int]) -> dict[str, float]:
    weights = [plays_by_key.get(get_name_key(artist.name), 0) for artist in filtered.artists]
    genre_plays, total_plays = sum_weights_by_genre(filtered.matching_genres, weights), sum(plays_by_key.values())
    return {genre: plays / total_plays for genre, plays in genre_plays.items() if plays}


class ClusterMove(NamedTuple):
    """An artist that changed cluster.

    Attributes:
        name: The artist's name.
        from_: The id of the earlier cluster.
        to: The id of the current cluster.
    """

    name: str
    from_: int
    to: int


class SizeChange(NamedTuple):
    """A cluster's size in two runs.

    Attributes:
        id: The cluster's id.
        name: Its most recent name.
        before: The earlier number of artists, or 0 for a new cluster.
        after: The current number of artists, or 0 for a cluster that has ended.
    """

    id: int
    name: str
    before: int
    after: int


class RankChange(NamedTuple):
    """An artist's rank in two snapshots. Ranks start at 1.

    Attributes:
        name: The artist's name.
        before: The earlier rank, or None if the artist entered the list.
        after: The current rank, or None if the artist left the list.
    """

    name: str
    before: int | None
    after: int | None


class GenreChange(NamedTuple):
    """The number of artists that a genre matches in two snapshots.

    Attributes:
        name: The genre.
        before: The earlier number of artists.
        after: The current number of artists.
    """

    name: str
    before: int
    after: int


class Trend(NamedTuple):
    """The changes of the genres over several snapshots. The attributes are as in `Changes`."""

    since: str
    genres: list[GenreChange]
    significant_genres: list[GenreChange]


@dataclass(frozen=True)
class Changes:
    """The differences from an earlier clustering of the same source.

    Attributes:
        since: When the earlier snapshot was last fetched, such as "2027-01-02T06:00:00Z".
        entered: The names of the artists that are only in the current snapshot.
        left: The names of the artists that are only in the earlier snapshot.
        moved: The artists that changed cluster.
        cluster_sizes: Both sizes of every cluster of either run, by id. See also `resized`.
        ranks: The artists whose rank changed, the largest change first.
        genres: The genres whose number of artists changed, the largest change first.
        significant_genres: Those of `genres` that are neither vague nor explained by a subgenre's change.
        lost_tags: The names of the artists that were clustered and no longer have usable tags.
        gained_tags: The names of the artists that had no usable tags and are now clustered.
        regrouped: Whether the earlier clusters were discarded in favor of a search from scratch.
        new_plays: What was played since, or None unless the source's plays accumulate.
        reentered: Those of `entered` that were in an older snapshot.
    """

    since: str
    entered: list[str]
    left: list[str]
    moved: list[ClusterMove]
    cluster_sizes: list[SizeChange]
    ranks: list[RankChange]
    genres: list[GenreChange]
    significant_genres: list[GenreChange]
    lost_tags: list[str]
    gained_tags: list[str]
    regrouped: bool
    new_plays: NewPlays | None
    reentered: list[str]

    @property
    def resized(self) -> list[SizeChange]:
        """The clusters whose size changed, from the largest increase to the largest decrease."""
        changed = [size for size in self.cluster_sizes if size.before != size.after]
        return sorted(changed, key=lambda size: size.before - size.after)


def compute_changes(
    runs: Sequence[ClusteringRun],
    previous: FilteredSnapshot,
    current: FilteredSnapshot,
    current_artists: Sequence[Artist],
    plays_accumulate: bool,
    older_keys: Collection[str],
) -> Changes:
    """Return the changes from the first of `runs` to the last.

    The artists of `previous`, and `current_artists`, have their cluster ids. `older_keys` are the name keys of the
    artists in any snapshot before `previous`.
    """
    before = _index_by_name_key([*previous.artists, *previous.unclustered])
    after = _index_by_name_key([*current_artists, *current.unclustered])
    for key in before.keys() - after.keys():
        # An artist whose most played spelling has changed neither leaves nor enters.
        new_key, *other_keys = current.resolve_artist_keys(key)
        if not other_keys and new_key in after and new_key not in before:
            before[new_key] = before.pop(key)
    entered = [artist for key, artist in after.items() if key not in before]
    left_keys = [key for key in before if key not in after]
    if previous.snapshot.unlisted_count:
        # The earlier limit cut other artists than the current one, so crossing it is no change.
        current_keys = {get_name_key(artist.name) for artist in current.selected.artists}
        entered = [artist for artist in entered if is_first_played_after(artist, previous.snapshot)]
        left_keys = [key for key in left_keys if current_keys.isdisjoint(current.resolve_artist_keys(key))]
    pairs = [(before[key], artist) for key, artist in after.items() if key in before]
    genre_counts = previous.genre_artist_counts, current.genre_artist_counts
    genres, significant = compare_genres(GenreChange, *genre_counts, current.tree)
    return Changes(
        since=runs[0].fetched_at,
        reentered=[artist.name for artist in entered if get_name_key(artist.name) in older_keys],
        entered=[artist.name for artist in entered],
        left=[before[key].name for key in left_keys],
        moved=[
            ClusterMove(new.name, old.cluster, new.cluster)
            for old, new in pairs
            if old.cluster and new.cluster and old.cluster != new.cluster
        ],
        cluster_sizes=_compute_size_changes(runs[0], runs[-1]),
        ranks=[] if previous.snapshot.unlisted_count else _compute_rank_changes(before, after),
        genres=genres,
        significant_genres=significant,
        lost_tags=[new.name for old, new in pairs if _is_untagged(new) and not old.reason],
        gained_tags=[new.name for old, new in pairs if _is_untagged(old) and not new.reason],
        regrouped=any(run.regrouped for run in runs[1:]),
        new_plays=compute_new_plays(previous, current) if plays_accumulate else None,
    )


def _is_untagged(artist: Artist) -> bool:
    return artist.reason not in (None, SKIPPED)


def _index_by_name_key(artists: Sequence[Artist]) -> dict[str, Artist]:
    """Return `artists` by name key, in key order. Those beyond the limit count as absent."""
    artists_by_key = {get_name_key(artist.name): artist for artist in artists if artist.reason != BEYOND_LIMIT}
    return {key: artists_by_key[key] for key in sorted(artists_by_key)}


def _compute_size_changes(previous: ClusteringRun, current: ClusteringRun) -> list[SizeChange]:
    old_sizes = {cluster.id: cluster.size for cluster in previous.clusters}
    new_sizes = {cluster.id: cluster.size for cluster in current.clusters}
    names = {cluster.id: cluster.name for cluster in (*previous.clusters, *current.clusters)}
    return [
        SizeChange(cluster_id, name, old_sizes.get(cluster_id, 0), new_sizes.get(cluster_id, 0))
        for cluster_id, name in sorted(names.items())
    ]


def _compute_rank_changes(before: Mapping[str, Artist], after: Mapping[str, Artist]) -> list[RankChange]:
    """Return the rank changes, largest first. An absent artist is sorted as if ranked just below the last."""
    old_ranks = {key: artist.rank for key, artist in before.items() if artist.rank}
    new_ranks = {key: artist.rank for key, artist in after.items() if artist.rank}
    if not old_ranks or not new_ranks:
        return []
    old_absent_rank = max(old_ranks.values()) + 1
    new_absent_rank = max(new_ranks.values()) + 1

    def get_sort_key(key: str) -> tuple[int, int]:
        new_rank = new_ranks.get(key, new_absent_rank)
        return -abs(old_ranks.get(key, old_absent_rank) - new_rank), new_rank

    artists = {**before, **after}
    changed_keys = [key for key in old_ranks | new_ranks if old_ranks.get(key) != new_ranks.get(key)]
    changed_keys.sort(key=get_sort_key)
    return [RankChange(artists[key].name, old_ranks.get(key), new_ranks.get(key)) for key in changed_keys]
