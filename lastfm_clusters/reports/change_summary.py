"""The labeled lists in which the text report and the HTML page present a source's changes."""

from dataclasses import dataclass, replace

from ..analysis.changes import Changes, GenreChange
from ..analysis.genre_differences import select_significant_genres
from ..analysis.new_plays import NewPlays
from ..analysis.results import ClusteringResult
from ..tags.overrides import Overrides
from ..text import format_count, format_percent
from .formatting import format_cluster_label
from .listings import list_nameable_unclustered

REGROUPED_NOTE = "The clusters were regrouped, so a move need not mean that an artist has changed."
MAX_GENRES = 4
MAX_RANK_IMPROVEMENTS = 5
MAX_RANK_DROPS = 3
MAX_TOP_ARTISTS = 3
MAX_PLAYED_ARTISTS = 10
# A smaller difference between a genre's shares of the new and the earlier plays is not shown.
MIN_SHARE_DIFFERENCE = 0.02


@dataclass(frozen=True)
class ChangeItem:
    """An artist, genre or cluster, and a description of its change."""

    name: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name


@dataclass(frozen=True)
class ChangeSection:
    """A labeled list of changes of one kind."""

    label: str
    items: list[ChangeItem]
    preview_limit: int
    """The number of items shown in the summary at the top of a report."""
    lists_artists: bool = True


def build_change_sections(result: ClusteringResult, changes: Changes, is_shared: bool = True) -> list[ChangeSection]:
    """Return the non-empty sections in display order, without skipped artists.

    A report that `is_shared` only counts the artists that left a file, because they may have been removed on purpose.
    """
    changes = _exclude_skipped(changes, result.filtered.overrides)
    left = ChangeSection("Left", _list_left(changes), preview_limit=5)
    if is_shared and result.kind == "file" and changes.left:
        left = ChangeSection("Left", [ChangeItem(format_count(len(changes.left), "artist"))], 1, lists_artists=False)
    if changes.new_plays:
        sections = [
            *_build_new_play_sections(result, changes.new_plays),
            *_build_entry_sections(result, changes),
            left,
            *_build_membership_sections(changes),
        ]
        return [section for section in sections if section.items]
    rising = [genre for genre in changes.significant_genres if genre.after > genre.before]
    falling = [genre for genre in changes.significant_genres if genre.after < genre.before]
    improvements, drops = _list_rank_changes(changes)
    sections = [
        ChangeSection("Rising", _list_genre_changes(rising), MAX_GENRES, lists_artists=False),
        ChangeSection("Falling", _list_genre_changes(falling), MAX_GENRES, lists_artists=False),
        *_build_entry_sections(result, changes),
        ChangeSection("Climbers", improvements[:MAX_RANK_IMPROVEMENTS], MAX_RANK_IMPROVEMENTS),
        ChangeSection("Fallers", drops[:MAX_RANK_DROPS], MAX_RANK_DROPS),
        left,
        *_build_membership_sections(changes),
        ChangeSection("Clusters", _list_resized(changes), preview_limit=3, lists_artists=False),
    ]
    sections = [section for section in sections if section.items]
    top_artists = _list_top_artists(result)
    if sections and top_artists:
        sections.append(ChangeSection("On top", top_artists, MAX_TOP_ARTISTS))
    return sections


def describe_no_change(changes: Changes) -> str:
    """Return the sentence that replaces an empty list of sections."""
    if changes.new_plays:
        return "There are no new plays, and no artist entered, left or moved."
    return "No artist entered, left, moved or changed rank."


def _build_entry_sections(result: ClusteringResult, changes: Changes) -> list[ChangeSection]:
    items, reentered = _list_entered(result, changes), set(changes.reentered)
    return [
        ChangeSection("New", [item for item in items if item.name not in reentered], preview_limit=8),
        ChangeSection("Back", [item for item in items if item.name in reentered], preview_limit=5),
    ]


def _build_membership_sections(changes: Changes) -> list[ChangeSection]:
    return [
        ChangeSection("Moved", _list_moved(changes), preview_limit=3),
        ChangeSection("Lost all tags", [ChangeItem(name) for name in changes.lost_tags], preview_limit=5),
        ChangeSection("Gained tags", [ChangeItem(name) for name in changes.gained_tags], preview_limit=5),
    ]


def _build_new_play_sections(result: ClusteringResult, new_plays: NewPlays) -> list[ChangeSection]:
    if not new_plays.artists:
        return []
    total_plays = sum(artist.plays for artist in new_plays.artists)
    total = f"{format_count(total_plays, 'play')} of {format_count(len(new_plays.artists), 'artist')}"
    is_skipped = result.filtered.overrides.is_skipped
    played = [ChangeItem(name, f"{plays:,}") for name, plays in new_plays.artists if not is_skipped(name)]
    genres = {genre.name: genre for genre in new_plays.genres}
    differences = {name: genre.difference for name, genre in genres.items()}
    increases: list[ChangeItem] = []
    decreases: list[ChangeItem] = []
    for name in select_significant_genres(differences, result.filtered.tree):
        if abs(differences[name]) >= MIN_SHARE_DIFFERENCE:
            detail = f"{format_percent(genres[name].after)}, usually {format_percent(genres[name].before)}"
            (increases if differences[name] > 0 else decreases).append(ChangeItem(name, detail))
    return [
        ChangeSection("Played", [ChangeItem(total)], 1, lists_artists=False),
        ChangeSection("Mostly", played[:MAX_PLAYED_ARTISTS], MAX_PLAYED_ARTISTS),
        ChangeSection("More", increases[:MAX_GENRES], MAX_GENRES, lists_artists=False),
        ChangeSection("Less", decreases[:MAX_GENRES], MAX_GENRES, lists_artists=False),
    ]


def _exclude_skipped(changes: Changes, overrides: Overrides) -> Changes:
    # The overrides have entries only for the spellings of the current artists.
    is_skipped = overrides.is_skipped
    return replace(
        changes,
        entered=[name for name in changes.entered if not is_skipped(name)],
        left=[name for name in changes.left if not overrides.mentions_skipped_artist(name)],
        ranks=[rank for rank in changes.ranks if not is_skipped(rank.name)],
    )


def _list_genre_changes(genres: list[GenreChange]) -> list[ChangeItem]:
    """Return the largest changes of at least 2 artists and a quarter of the maximum, or else the top two."""
    magnitudes = {genre: abs(genre.after - genre.before) for genre in genres}
    threshold = max(2, max(magnitudes.values(), default=0) / 4)
    genres = sorted(genres, key=lambda genre: (-magnitudes[genre], -genre.after))
    selected = [genre for genre in genres[:MAX_GENRES] if magnitudes[genre] >= threshold] or genres[:2]
    return [ChangeItem(name, f"{before} → {format_count(after, 'artist')}") for name, before, after in selected]


def _list_rank_changes(changes: Changes) -> tuple[list[ChangeItem], list[ChangeItem]]:
    """Return the artists whose rank improved, and those whose rank dropped."""
    improvements: list[ChangeItem] = []
    drops: list[ChangeItem] = []
    for name, before, after in changes.ranks:
        if before and after:
            items = improvements if after < before else drops
            items.append(ChangeItem(name, f"#{before} → #{after}"))
    return improvements, drops


def _list_entered(result: ClusteringResult, changes: Changes) -> list[ChangeItem]:
    entered_names = set(changes.entered)
    cluster_names = result.cluster_names
    artists = [artist for artist in (*result.artists, *result.unclustered) if artist.name in entered_names]
    items = []
    for artist in sorted(artists, key=lambda artist: (artist.rank or 0, artist.name)):
        detail = artist.reason or f"in {cluster_names[artist.cluster or 0]}"
        items.append(ChangeItem(artist.name, f"#{artist.rank}, {detail}" if artist.rank else detail))
    return items


def _list_left(changes: Changes) -> list[ChangeItem]:
    last_ranks = {name: before for name, before, after in changes.ranks if before and not after}
    names = sorted(changes.left, key=lambda name: last_ranks.get(name, 0))
    return [ChangeItem(name, f"was #{last_ranks[name]}" if name in last_ranks else "") for name in names]


def _list_moved(changes: Changes) -> list[ChangeItem]:
    labels = {cluster.id: format_cluster_label(cluster) for cluster in changes.cluster_sizes}
    return [ChangeItem(move.name, f"{labels[move.from_]} → {labels[move.to]}") for move in changes.moved]


def _list_resized(changes: Changes) -> list[ChangeItem]:
    return [
        ChangeItem(format_cluster_label(cluster), f"{cluster.before or 'new'} → {cluster.after or 'gone'}")
        for cluster in sorted(changes.resized, key=lambda cluster: -abs(cluster.after - cluster.before))
    ]


def _list_top_artists(result: ClusteringResult) -> list[ChangeItem]:
    ranked = [artist for artist in (*result.artists, *list_nameable_unclustered(result)) if artist.rank]
    ranked.sort(key=lambda artist: artist.rank or 0)
    return [ChangeItem(artist.name, f"#{artist.rank}") for artist in ranked[:MAX_TOP_ARTISTS]]
