"""A source's changes: as the labeled lists of a report, and as the text, JSON and CSV of `changes`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..analysis.changes import SHARE_DIFFERENCE_DECIMALS, Changes, GenreChange, GenreShareChange, NewPlays
from ..analysis.results import ClusteringResult
from ..models import UNCLUSTERED_LABEL, DateRange
from ..text import format_count, format_json, format_percent
from .cluster.summary import list_nameable_unclustered
from .formatting import (
    format_attribution,
    format_cluster_label,
    format_csv,
    format_header,
    format_period,
    format_timestamp,
    select_fields,
    serialize_tuples,
)
from .layout import INDENT, format_labeled_list, join_paragraphs, truncate_list, wrap_text

REGROUPED_NOTE = "The clusters were regrouped, so a move need not mean that an artist has changed."
MAX_GENRES = 4
MAX_RANK_IMPROVEMENTS = 5
MAX_RANK_DROPS = 3
MAX_TOP_ARTISTS = 3
MAX_PLAYED_ARTISTS = 10
# A smaller difference between a genre's shares of the new and the earlier plays is not shown.
MIN_SHARE_DIFFERENCE = 0.02
# In a list this long, a genre's change by one artist is noise.
MIN_NOISY_LIST_LENGTH = 50
CHANGE_LABEL_WIDTH = 19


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


@dataclass(frozen=True)
class ChangeBlock:
    """The changes against one baseline."""

    heading: str
    sections: list[ChangeSection]
    note: str = ""


def build_change_blocks(result: ClusteringResult, is_shared: bool = True, is_brief: bool = False) -> list[ChangeBlock]:
    """Return the changes since the previous period and the previous clustering, and the trend, without skipped artists.

    A report that `is_shared` only counts the artists that left a file, because they may have been removed on purpose.
    With `is_brief`, clusters have no ids and headings no time of day.
    """
    blocks = []
    if is_shared and (previous := result.previous_period):
        totals = [ChangeItem(f"{previous.total_plays:,} → {result.total_plays:,}")]
        sections = [
            ChangeSection(result.count_noun.capitalize(), totals, 1, lists_artists=False),
            *_build_share_sections(previous.significant_genres, "Rising", "Falling", "{before} → {after}"),
        ]
        blocks.append(ChangeBlock(f"Compared with {format_period(DateRange(previous.from_, previous.to))}", sections))
    if changes := result.changes:
        labels = {item.id: item.name if is_brief else format_cluster_label(item) for item in changes.cluster_sizes}
        sections = _build_change_sections(result, changes, labels, is_shared)
        note = REGROUPED_NOTE if changes.regrouped else "" if sections else _describe_no_change(changes)
        since = changes.since[:10] if is_brief else format_timestamp(changes.since)
        blocks.append(ChangeBlock(f"Since {since}", sections, note))
    if is_shared and result.trend and (sections := _build_count_sections(result, result.trend.significant_genres)):
        blocks.append(ChangeBlock(f"Trend since {result.trend.since[:10]}", sections))
    return blocks


def _build_change_sections(
    result: ClusteringResult, changes: Changes, labels: dict[int, str], is_shared: bool
) -> list[ChangeSection]:
    changes = replace(
        changes,
        entered=[name for name in changes.entered if not result.is_hidden(name)],
        left=[name for name in changes.left if not result.is_hidden(name)],
        ranks=[rank for rank in changes.ranks if not result.is_hidden(rank.name)],
    )
    left = ChangeSection("Gone", _list_left(changes), preview_limit=5)
    if is_shared and not result.is_service_list and changes.left:
        left = ChangeSection("Gone", [ChangeItem(format_count(len(changes.left), "artist"))], 1, lists_artists=False)
    if changes.new_plays:
        sections = [
            *_build_new_play_sections(result, changes.new_plays),
            *_build_entry_sections(result, changes),
            left,
            *_build_membership_sections(changes, labels),
        ]
        return [section for section in sections if section.items]
    improvements, drops = _list_rank_changes(changes)
    sections = [
        *_build_count_sections(result, changes.significant_genres),
        *_build_entry_sections(result, changes),
        ChangeSection("Climbers", improvements[:MAX_RANK_IMPROVEMENTS], MAX_RANK_IMPROVEMENTS),
        ChangeSection("Fallers", drops[:MAX_RANK_DROPS], MAX_RANK_DROPS),
        left,
        *_build_membership_sections(changes, labels),
        ChangeSection("Clusters", _list_resized(changes, labels), preview_limit=3, lists_artists=False),
    ]
    sections = [section for section in sections if section.items]
    if sections and (top_artists := _list_top_artists(result)):
        sections.append(ChangeSection("On top", top_artists, MAX_TOP_ARTISTS))
    return sections


def _describe_no_change(changes: Changes) -> str:
    if changes.new_plays:
        return "There are no new plays, and no artist is new, gone or in another cluster."
    return "No artist is new or gone, and none moved or changed rank."


def _build_entry_sections(result: ClusteringResult, changes: Changes) -> list[ChangeSection]:
    items, reentered = _list_entered(result, changes), set(changes.reentered)
    return [
        ChangeSection("New", [item for item in items if item.name not in reentered], preview_limit=8),
        ChangeSection("Back", [item for item in items if item.name in reentered], preview_limit=5),
    ]


def _build_membership_sections(changes: Changes, labels: dict[int, str]) -> list[ChangeSection]:
    moved = [ChangeItem(move.name, f"{labels[move.from_]} → {labels[move.to]}") for move in changes.moved]
    return [
        ChangeSection("Moved", moved, preview_limit=3),
        ChangeSection("Lost all tags", [ChangeItem(name) for name in changes.lost_tags], preview_limit=5),
        ChangeSection("Gained tags", [ChangeItem(name) for name in changes.gained_tags], preview_limit=5),
    ]


def _build_new_play_sections(result: ClusteringResult, new_plays: NewPlays) -> list[ChangeSection]:
    if not new_plays.artists:
        return []
    total_plays = sum(artist.plays for artist in new_plays.artists)
    total = f"{format_count(total_plays, 'play')} of {format_count(len(new_plays.artists), 'artist')}"
    played = [ChangeItem(name, f"{plays:,}") for name, plays in new_plays.artists if not result.is_hidden(name)]
    return [
        ChangeSection("Played", [ChangeItem(total)], 1, lists_artists=False),
        ChangeSection("Mostly", played[:MAX_PLAYED_ARTISTS], MAX_PLAYED_ARTISTS),
        *_build_share_sections(new_plays.significant_genres, "More", "Less", "{after}, usually {before}"),
    ]


def _build_share_sections(
    genres: Sequence[GenreShareChange], increase_label: str, decrease_label: str, template: str
) -> list[ChangeSection]:
    sections = []
    for label, sign in ((increase_label, 1), (decrease_label, -1)):
        items = [
            ChangeItem(
                genre.name, template.format(before=format_percent(genre.before), after=format_percent(genre.after))
            )
            for genre in genres
            if sign * round(genre.after - genre.before, SHARE_DIFFERENCE_DECIMALS) >= MIN_SHARE_DIFFERENCE
        ]
        sections.append(ChangeSection(label, items[:MAX_GENRES], MAX_GENRES, lists_artists=False))
    return [section for section in sections if section.items]


def _build_count_sections(result: ClusteringResult, genres: Sequence[GenreChange]) -> list[ChangeSection]:
    """Return Rising and Falling, each with the largest changes down to a quarter of its first."""
    min_difference = 2 if len(result.artists) + len(result.unclustered) >= MIN_NOISY_LIST_LENGTH else 1
    sections = []
    for label, sign in (("Rising", 1), ("Falling", -1)):
        differences = {genre: sign * (genre.after - genre.before) for genre in genres}
        threshold = max(min_difference, max(differences.values(), default=0) / 4)
        items = [
            ChangeItem(genre.name, f"{genre.before} → {format_count(genre.after, 'artist')}")
            for genre in sorted(genres, key=lambda genre: (-differences[genre], -genre.after))[:MAX_GENRES]
            if differences[genre] >= threshold
        ]
        sections.append(ChangeSection(label, items, MAX_GENRES, lists_artists=False))
    return [section for section in sections if section.items]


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
        detail = UNCLUSTERED_LABEL if artist.reason else f"in {cluster_names[artist.cluster or 0]}"
        items.append(ChangeItem(artist.name, f"#{artist.rank}, {detail}" if artist.rank else detail))
    return items


def _list_left(changes: Changes) -> list[ChangeItem]:
    last_ranks = {name: before for name, before, after in changes.ranks if before and not after}
    names = sorted(changes.left, key=lambda name: last_ranks.get(name, 0))
    return [ChangeItem(name, f"was #{last_ranks[name]}" if name in last_ranks else "") for name in names]


def _list_resized(changes: Changes, labels: dict[int, str]) -> list[ChangeItem]:
    return [
        ChangeItem(labels[cluster.id], f"{cluster.before or 'new'} → {cluster.after or 'gone'}")
        for cluster in sorted(changes.resized, key=lambda cluster: -abs(cluster.after - cluster.before))
    ]


def _list_top_artists(result: ClusteringResult) -> list[ChangeItem]:
    ranked = [artist for artist in (*result.artists, *list_nameable_unclustered(result)) if artist.rank]
    ranked.sort(key=lambda artist: artist.rank or 0)
    return [ChangeItem(artist.name, f"#{artist.rank}") for artist in ranked[:MAX_TOP_ARTISTS]]


def render_changes_text(result: ClusteringResult) -> str:
    """Return the output of `changes`, or the reason why there is nothing to compare."""
    if result.changes:
        paragraphs = list(format_changes(result, is_shared=False))
    elif result.fetched_at:
        hint = "To compare with any older snapshot, add --since DATE."
        paragraphs = [wrap_text(f"No earlier snapshot has been clustered with these settings. {hint}")]
    else:
        paragraphs = [wrap_text("A tag table and the sample have no history.")]
    return join_paragraphs(
        format_header("Changes in", result),
        *paragraphs,
        wrap_text(format_attribution(result)),
    )


def format_changes(result: ClusteringResult, is_shared: bool) -> tuple[list[str], list[str]]:
    """Return the lines of the summary, and the lines of the full lists that the summary truncates."""
    summary: list[str] = []
    details: list[str] = []
    for block in build_change_blocks(result, is_shared):
        summary += [*([""] if summary else []), block.heading, *wrap_text(block.note, INDENT)]
        for section in block.sections:
            items = [str(item) for item in section.items]
            preview = truncate_list(items, section.preview_limit)
            summary += format_labeled_list(section.label, preview, CHANGE_LABEL_WIDTH)
            if len(preview) < len(items):
                details += format_labeled_list(section.label, items, CHANGE_LABEL_WIDTH)
    return summary, ["Changes in full", *details] if details else []


def render_changes_json(result: ClusteringResult) -> str:
    """Return the changes as JSON, which is null if there is no earlier clustering."""
    return format_json(serialize_changes(result.changes))


def serialize_changes(changes: Changes | None) -> dict[str, Any] | None:
    """Return the value of report.json's key `changes`."""
    if changes is None:
        return None
    new_plays = changes.new_plays
    return {
        **select_fields(changes, "since", "entered", "reentered", "left"),
        "moved": [{"name": move.name, "from": move.from_, "to": move.to} for move in changes.moved],
        "resized": serialize_tuples(changes.resized),
        "ranks": serialize_tuples(changes.ranks),
        "genres": serialize_tuples(changes.genres),
        **select_fields(changes, "lost_tags", "gained_tags", "regrouped"),
        "new_plays": new_plays
        and {"artists": serialize_tuples(new_plays.artists), "genres": serialize_tuples(new_plays.genres)},
    }


def render_changes_csv(result: ClusteringResult) -> str:
    """Return CSV with a row for each change, or only the header if there is no earlier clustering."""
    changes = result.changes
    rows = [(*row, changes.since, result.fetched_at) for row in _iter_change_rows(changes)] if changes else []
    return format_csv(("change", "name", "before", "after", "since", "date"), rows)


def _iter_change_rows(changes: Changes) -> Iterator[tuple[object, ...]]:
    """Yield (kind, name, before, after) for each change."""
    for genre in changes.genres:
        yield "genre", genre.name, genre.before, genre.after
    # An artist who entered or left has its ranks in that row, and gets no "rank" row.
    ranks = {rank.name: (rank.before, rank.after) for rank in changes.ranks}
    for kind, names in (("entered", changes.entered), ("left", changes.left)):
        for name in names:
            yield kind, name, *ranks.pop(name, (None, None))
    for name, (before, after) in ranks.items():
        yield "rank", name, before, after
    for move in changes.moved:
        yield "moved", move.name, move.from_, move.to
    for kind, names in (("lost tags", changes.lost_tags), ("gained tags", changes.gained_tags)):
        for name in names:
            yield kind, name, None, None
    for cluster in changes.resized:
        yield "resized", format_cluster_label(cluster), cluster.before, cluster.after


# By the value of --format.
RENDERERS = {"text": render_changes_text, "json": render_changes_json, "csv": render_changes_csv}
