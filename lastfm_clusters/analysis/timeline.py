"""Aggregation of dated plays by cluster and by year or month."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean

from ..exceptions import InputError
from ..models import SKIPPED, Artist, sort_keys_by_weight
from ..periods import list_months, select_months
from .results import ClusteringResult

# Maximum span, in months, that is aggregated by month by default. A longer one is aggregated by year.
MAX_MONTHLY_PERIODS = 36
# Months at either end are outliers if they average under this fraction of the mean played month,
# and together have at most this share of all plays.
OUTLIER_RATE = 0.02
MAX_OUTLIER_SHARE = 0.05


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
        distinctive_genre: The genre whose share of `plays` most exceeds its share in all periods, or None.
    """

    period: str
    plays: int
    clusters: Mapping[int, int]
    unclustered: int
    top_genre: str | None
    top_artist: str | None
    total_plays: int
    distinctive_genre: str | None


@dataclass(frozen=True)
class Timeline:
    """A listening history, split by period and by cluster.

    Attributes:
        result: The clustering that the cluster ids refer to.
        by: The period length: "year" or "month".
        periods: Every `Period` from the first play to the last, in order, including empty ones.
        bulk_periods: The consecutive `periods` that remain without the outliers at either end.
        partial_periods: The first and last of those, by name, if the plays cover only a part of them.
    """

    result: ClusteringResult = field(repr=False)
    by: str
    periods: Sequence[Period]
    bulk_periods: Sequence[Period] = field(repr=False)
    partial_periods: Sequence[str] = field(repr=False)


def build_timeline(result: ClusteringResult, by: str | None = None) -> Timeline:
    """Return the timeline by "year" or "month". If `by` is None, the span of the bulk of the plays decides.

    Raises InputError if `by` is invalid or the source has no dated plays.
    """
    if by not in (None, "year", "month"):
        raise InputError(f"by must be 'year' or 'month', not {by!r}.")
    if not (played_months := result.filtered.selected.monthly_plays):
        raise InputError(
            f"{result.source} has no dated {result.count_noun}. A timeline needs a listening history with dates, "
            "such as Spotify's download or a Last.fm export. If this is one, fetch it again."
        )
    bulk_months = _find_bulk_months(played_months)
    by = by or ("year" if len(bulk_months) > MAX_MONTHLY_PERIODS else "month")
    prefix_length = len("YYYY" if by == "year" else "YYYY-MM")
    plays_by_period: dict[str, list[tuple[Artist, int]]] = defaultdict(list)
    overall_plays: Counter[str | None] = Counter()
    for artist in (*result.artists, *result.unclustered):
        overall_plays[_get_genre(artist)] += sum(artist.months.values())
        for month, plays in artist.months.items():
            plays_by_period[month[:prefix_length]].append((artist, plays))
    overall_plays[None] += max(0, sum(played_months.values()) - overall_plays.total())
    names = dict.fromkeys(month[:prefix_length] for month in list_months(min(played_months), max(played_months)))
    periods = [_build_period(name, plays_by_period[name], overall_plays, result) for name in names]
    first, last = bulk_months[0][:prefix_length], bulk_months[-1][:prefix_length]
    partial_periods = sorted({first, last} & {month[:prefix_length] for month in _find_partial_months(result)})
    return Timeline(result, by, periods, [item for item in periods if first <= item.period <= last], partial_periods)


def _find_bulk_months(monthly_plays: Mapping[str, int]) -> list[str]:
    """Return the consecutive months that remain without the outliers at either end."""
    months = list_months(min(monthly_plays), max(monthly_plays))
    min_rate = OUTLIER_RATE * fmean(monthly_plays.values())
    max_plays = MAX_OUTLIER_SHARE * sum(monthly_plays.values())
    for _ in ("start", "end"):
        totals = accumulate((monthly_plays.get(month, 0) for month in months), initial=0)
        deficits = [min_rate * month_count - total for month_count, total in enumerate(totals) if total <= max_plays]
        months = months[deficits.index(max(deficits)) :][::-1]
    return months


def _find_partial_months(result: ClusteringResult) -> set[str]:
    """Return the months of the played years that the history or the `period` option does not fully cover."""
    plays = result.filtered.snapshot.monthly_plays
    covered = {month: plays.get(month, 0) for month in _find_bulk_months(plays)}
    # Days are not stored, so only its low count shows that a first or last month is partial.
    partial = {month for month in (min(covered), max(covered)) if covered[month] < fmean(covered.values()) / 2}
    covered = select_months(covered, result.period) if result.period else covered
    months = list_months(f"{min(plays)[:4]}-01", f"{max(plays)[:4]}-12")
    return {*partial, result.filtered.snapshot.first_seen[:7], *(month for month in months if month not in covered)}


def _get_genre(artist: Artist) -> str | None:
    # An artist that is listed under no genre counts toward its heaviest one.
    return artist.genre or max(artist.own_genres, key=artist.own_genres.__getitem__, default=None)


def _build_period(
    period: str, artist_plays: list[tuple[Artist, int]], overall_plays: Counter[str | None], result: ClusteringResult
) -> Period:
    plays_by_cluster: Counter[int | None] = Counter()
    plays_by_genre: Counter[str] = Counter()
    plays_by_artist: Counter[str] = Counter()
    for artist, plays in artist_plays:
        plays_by_cluster[artist.cluster] += plays
        if genre := _get_genre(artist):
            plays_by_genre[genre] += plays
        if artist.reason != SKIPPED:
            plays_by_artist[artist.name] += plays
    total_plays = sum(n for month, n in result.filtered.selected.monthly_plays.items() if month.startswith(period))
    # The plays of a snapshot's unlisted artists are only in its totals.
    plays_by_cluster[None] += max(0, total_plays - plays_by_cluster.total())
    # The differences of shares are multiplied by both denominators, so that ties and zero are exact.
    play_count, overall_count = plays_by_cluster.total(), overall_plays.total()
    excess = Counter({name: n * overall_count - overall_plays[name] * play_count for name, n in plays_by_genre.items()})
    return Period(
        period=period,
        plays=play_count,
        clusters={cluster.id: plays_by_cluster[cluster.id] for cluster in result.clusters},
        unclustered=plays_by_cluster[None],
        top_genre=next(iter(sort_keys_by_weight(plays_by_genre)), None),
        top_artist=next(iter(sort_keys_by_weight(plays_by_artist)), None),
        total_plays=total_plays,
        distinctive_genre=next(iter(sort_keys_by_weight(+excess)), None),
    )
