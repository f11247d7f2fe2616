"""What was played between two snapshots of a source whose plays accumulate."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..models import Artist, Snapshot
from ..names import get_name_key
from ..tags.filter import FilteredSnapshot

# Decimal places of a difference between shares, so that floating-point error rounds to zero.
SHARE_DIFFERENCE_DECIMALS = 9


class ArtistPlays(NamedTuple):
    """An artist's name, and its plays since the earlier snapshot."""

    name: str
    plays: int


class GenreShareChange(NamedTuple):
    """A genre's share of the earlier plays (`before`) and of the new ones (`after`)."""

    name: str
    before: float
    after: float

    @property
    def difference(self) -> float:
        """The change in share, which is positive if the genre was played more than before."""
        return round(self.after - self.before, SHARE_DIFFERENCE_DECIMALS)


@dataclass(frozen=True)
class NewPlays:
    """The plays since an earlier snapshot.

    Attributes:
        artists: The artists with known new plays, most first.
        genres: The genres whose share of the new plays differs from that of the earlier ones, largest change first.
    """

    artists: list[ArtistPlays]
    genres: list[GenreShareChange]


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
        return NewPlays([], [])
    before, after = _compute_genre_shares(previous, earlier_plays), _compute_genre_shares(current, new_plays)
    changes = [GenreShareChange(genre, before.get(genre, 0), after.get(genre, 0)) for genre in sorted(before | after)]
    changes.sort(key=lambda change: -abs(change.difference))
    return NewPlays(artists, [change for change in changes if change.difference])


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
    genre_plays: Counter[str] = Counter()
    for artist, genres in zip(filtered.artists, filtered.matching_genres, strict=True):
        if plays := plays_by_key.get(get_name_key(artist.name)):
            genre_plays.update(dict.fromkeys(genres, plays))
    total_plays = sum(plays_by_key.values())
    return {genre: plays / total_plays for genre, plays in genre_plays.items()}
