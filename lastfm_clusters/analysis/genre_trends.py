"""Genre counts over a source's history, and the genres whose change is worth reporting."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..models import GenreTotal, SnapshotGenreCounts, sort_keys_by_weight, sum_plays
from ..tags.filter import FilteredSnapshot
from ..tags.genres import GenreTree

MAX_TREND_GENRES = 6

# A genre is not significant if one subgenre accounts for at least this fraction of its difference.
EXPLAINED_DIFFERENCE_FRACTION = 0.6


def sum_weights_by_genre(artist_genres: Iterable[Iterable[str]], weights: Iterable[int]) -> Counter[str]:
    """Return the total weight of each genre's artists. Both arguments have an item for each artist."""
    totals = Counter[str]()
    for genres, weight in zip(artist_genres, weights, strict=True):
        for genre in genres:
            totals[genre] += weight
    return totals


def count_genres(filtered: FilteredSnapshot) -> SnapshotGenreCounts:
    """Return the artists and plays of each genre that matches any artist, the most common first."""
    artist_counts = filtered.genre_artist_counts
    plays = sum_weights_by_genre(filtered.matching_genres, (artist.plays or 0 for artist in filtered.artists))
    totals = {genre: GenreTotal(artist_counts[genre], plays[genre]) for genre in sort_keys_by_weight(artist_counts)}
    return SnapshotGenreCounts(totals, filtered.credited_plays, sum_plays(filtered.artists))


def select_trend_series(
    history: Sequence[SnapshotGenreCounts], by_plays: bool, tree: GenreTree
) -> dict[str, list[float]]:
    """Return the values of the genres with the widest range, or of the largest ones if none has changed.

    A value is a share of all plays if `by_plays`, and otherwise a number of artists.
    """
    series: dict[str, list[float]] = {}
    for index, counts in enumerate(history):
        for genre, (artist_count, plays) in counts.genres.items():
            if genre not in series:
                series[genre] = [0] * len(history)
            series[genre][index] = plays / counts.total_plays if by_plays else artist_count
    ranges: Mapping[str, float] = {genre: max(values) - min(values) for genre, values in series.items()}
    latest_values = {genre: values[-1] for genre, values in series.items()}
    genres = select_significant_genres(ranges, tree) or select_significant_genres(latest_values, tree)
    return {genre: series[genre] for genre in genres[:MAX_TREND_GENRES]}


def select_significant_genres(differences: Mapping[str, float], tree: GenreTree) -> list[str]:
    """Return the genres with a nonzero difference, in descending order of its magnitude.

    Vague genres are omitted, as are those whose difference is mostly due to one subgenre.
    """
    excluded = set(tree.vague)
    for genre, difference in differences.items():
        for ancestor in tree.get_ancestor_weights(genre):
            if ancestor == genre or not differences.get(ancestor):
                continue
            if difference / differences[ancestor] >= EXPLAINED_DIFFERENCE_FRACTION:
                excluded.add(ancestor)
    significant = [genre for genre in differences if differences[genre] and genre not in excluded]
    return sorted(significant, key=lambda genre: (-abs(differences[genre]), genre))
