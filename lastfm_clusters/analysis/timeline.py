"""Aggregation of dated plays by cluster and by year or month."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..exceptions import InputError
from ..models import SKIPPED, Artist, sort_keys_by_weight
from ..periods import list_months
from .results import ClusteringResult

# Maximum span, in months, that is aggregated by month by default. A longer one is aggregated by year.
MAX_MONTHLY_PERIODS = 36


@dataclass(frozen=True)
class Period:
    """The plays of one year or month, in UTC.

    Attributes:
        period: The year or month, such as "2024" or "2024-05".
        plays: The sum of `clusters` and `unclustered`, in which a joint credit counts for each of its artists.
        clusters: The number of plays by cluster id.
        unclustered: The number of plays of artists in no cluster.
        top_genre: The most played genre, or None if no played artist has one.
        top_artist: The name of the most played artist that is not skipped, or None.
        total_plays: The number of plays, each counted once.
    """

    period: str
    plays: int
    clusters: Mapping[int, int]
    unclustered: int
    top_genre: str | None
    top_artist: str | None
    total_plays: int


@dataclass(frozen=True)
class Timeline:
    """A listening history, split by period and by cluster.

    Attributes:
        result: The clustering that the cluster ids refer to.
        by: The period length: "year" or "month".
        periods: Every `Period` from the first play to the last, in order, including empty ones.
    """

    result: ClusteringResult = field(repr=False)
    by: str
    periods: Sequence[Period]


def build_optional_timeline(result: ClusteringResult) -> Timeline | None:
    """Return the timeline with the default period length, or None if the source has no dated plays."""
    return build_timeline(result) if result.filtered.snapshot.monthly_plays else None


def build_timeline(result: ClusteringResult, by: str | None = None) -> Timeline:
    """Return the timeline by "year" or "month". If `by` is None, the span of the plays decides.

    Raises InputError if `by` is invalid or the source has no dated plays.
    """
    if by not in (None, "year", "month"):
        raise InputError(f"by must be 'year' or 'month', not {by!r}.")
    if not (played_months := result.filtered.selected.monthly_plays):
        raise InputError(
            f"{result.source} has no dated {result.count_noun}. A timeline needs a listening history with dates, "
            "such as Spotify's download or a Last.fm export. If this is one, fetch it again."
        )
    artists = [*result.artists, *result.unclustered]
    months = list_months(min(played_months), max(played_months))
    by = by or ("year" if len(months) > MAX_MONTHLY_PERIODS else "month")
    prefix_length = len("YYYY" if by == "year" else "YYYY-MM")
    plays_by_period: dict[str, list[tuple[Artist, int]]] = defaultdict(list)
    for artist in artists:
        for month, plays in artist.months.items():
            plays_by_period[month[:prefix_length]].append((artist, plays))
    periods = dict.fromkeys(month[:prefix_length] for month in months)
    return Timeline(result, by, [_build_period(period, plays_by_period[period], result) for period in periods])


def _build_period(period: str, artist_plays: Sequence[tuple[Artist, int]], result: ClusteringResult) -> Period:
    plays_by_cluster: Counter[int | None] = Counter()
    plays_by_genre: Counter[str] = Counter()
    plays_by_artist: Counter[str] = Counter()
    for artist, plays in artist_plays:
        plays_by_cluster[artist.cluster] += plays
        # An artist that is listed under no genre counts toward its heaviest one.
        genre = artist.genre or max(artist.own_genres, key=artist.own_genres.__getitem__, default=None)
        if genre:
            plays_by_genre[genre] += plays
        if artist.reason != SKIPPED:
            plays_by_artist[artist.name] += plays
    total_plays = sum(n for month, n in result.filtered.selected.monthly_plays.items() if month.startswith(period))
    # The plays of a snapshot's unlisted artists are only in its totals.
    plays_by_cluster[None] += max(0, total_plays - plays_by_cluster.total())
    return Period(
        period=period,
        plays=plays_by_cluster.total(),
        clusters={cluster.id: plays_by_cluster[cluster.id] for cluster in result.clusters},
        unclustered=plays_by_cluster[None],
        top_genre=next(iter(sort_keys_by_weight(plays_by_genre)), None),
        top_artist=next(iter(sort_keys_by_weight(plays_by_artist)), None),
        total_plays=total_plays,
    )
