"""The values that pass between the layers, from a fetch to a report."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .names import get_name_key

# From a tag, or a genre, to its weight.
Tags = Mapping[str, float]
# From a name in the user's file to the names of the artists that its plays count for.
Renames = Mapping[str, Sequence[str]]

# Where tags come from: a service, or the genre column of the user's file.
LASTFM, MUSICBRAINZ, FILE_GENRES = "lastfm", "musicbrainz", "file"
TAG_PROVIDERS = (LASTFM, MUSICBRAINZ, FILE_GENRES)
# The reasons why an artist is not clustered.
NO_TAGS = "no tags"
NO_KEPT_TAGS = "no kept tags"
NO_GENRE = "no genre"
NOT_FOUND = "not found"
LOOKUP_FAILED = "lookup failed"
SKIPPED = "skipped"
BEYOND_LIMIT = "beyond limit"
OUTSIDE_PERIOD = "outside period"
LEFT = "left"
# What reports and playlists call the artists in no cluster.
UNCLUSTERED_LABEL = "left out"

# Above any real count, and low enough that sums of squares cannot overflow.
MAX_WEIGHT = 1e15
PALETTE_SIZE = 12
EMPTY_MAPPING: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Record:
    """A named row with sparse features, as input to `fit` and `choose_k`.

    Attributes:
        description: The row's name, such as an artist's.
        features: The value of each feature. A missing feature is a zero.
    """

    description: str
    features: Mapping[str, float]


class Artist(NamedTuple):
    """An artist, with more fields set by each stage. It is a tuple because each run copies thousands.

    Attributes:
        name: The source's spelling.
        plays: The play count, or None if the source counts none.
        tags: The weight of each tag: raw in a snapshot, and filtered and scaled in a cluster.
        rank: The position in the source's list, from 1, or None if it has no order.
        months: The dated plays by UTC month, such as "2024-05".
        mbid: The MusicBrainz id, if known.
        reason: Why the artist is not clustered, or None.
        own_genres: The weight of each genre that the tags name, without inherited parents.
        cluster: The id of the artist's cluster.
        genre: The genre that the artist is listed under.
        distance: The distance to the cluster's centroid, in the clustered feature space.
        first_played: The month of the first dated play in the whole export, even under a period.
        chart_run: In a `Report` of a service's list, the artist's `first` and `last` day, `peak` and `snapshots`.
    """

    name: str
    plays: int | None = None
    tags: Tags = EMPTY_MAPPING
    rank: int | None = None
    months: Mapping[str, int] = EMPTY_MAPPING
    mbid: str | None = None
    reason: str | None = None
    own_genres: Tags = EMPTY_MAPPING
    cluster: int | None = None
    genre: str | None = None
    distance: float | None = None
    first_played: str | None = None
    chart_run: "ChartRun | None" = None

    @property
    def has_empty_response(self) -> bool:
        """Whether the service responded without tags, as opposed to a failed lookup or none."""
        return not self.tags and self.reason not in (LOOKUP_FAILED, BEYOND_LIMIT)


# Given a label and a total, it yields a function to call with each number of completed steps.
ProgressTracker = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


def ignore_progress(label: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
    """The ProgressTracker that shows nothing."""
    return nullcontext(lambda step_count: None)


class TrackRow(NamedTuple):
    """A track as one export spells it. A value that the export lacks is empty."""

    names: tuple[str, ...]
    title: str
    album: str
    isrc: str
    uri: str
    duration_ms: int = 0
    path: str = ""
    """The audio file's absolute path, or another system's path as it is written."""


class TagLookupResult(NamedTuple):
    """A service's spelling of a name, and its tags, which are None if it has no such artist."""

    name: str
    tags: Tags | None
    mbid: str | None = None


class DateRange(NamedTuple):
    """An inclusive range of ISO dates, such as "2024-05-06"."""

    first_day: str
    last_day: str


@dataclass(frozen=True)
class Snapshot:
    """A source's artists at one time. A tag table's is never stored, and has no id, dates or service."""

    artists: Sequence[Artist]
    tags_from: str | None = None
    top_tags: Sequence[str] | None = None
    """The service's global ranking of tags, if it has one."""
    renames: Renames = field(default_factory=dict)
    id: int = 0
    first_seen: str = ""
    """The time of the fetch that created the snapshot."""
    fetched_at: str = ""
    """The time of the last fetch that found it unchanged."""
    total_plays: int | None = None
    """A file's plays. A play counts once, however many artists it credits."""
    monthly_plays: Mapping[str, int] = field(default_factory=dict)
    """The dated ones of those plays, by UTC month."""
    unlisted_count: int = 0
    """The artists that are only in the totals. Before store format 4, those beyond the limit were not stored."""
    period: DateRange | None = None
    """The days that a service's list covers, if known, or that the snapshot was restricted to."""
    count_unit: str = "play"
    """What `plays` count: "play", "track" or "album". Store format 3 also had "track credit" and "album credit"."""
    read_summary: str = ""
    """How a file was read, without the names of files, columns or artists."""
    is_history: bool = False
    """Whether this is a dated listening history, whose plays accumulate from one export to the next."""


def pluralize_count_unit(count_unit: str) -> str:
    """Return the noun for a share, a column heading or one artist's count: "tracks" for "track credit"."""
    return f"{count_unit.removesuffix(' credit')}s"


class GenreTotal(NamedTuple):
    """The number of a snapshot's artists in one genre, and their plays."""

    artist_count: int
    plays: int


class SnapshotGenreCounts(NamedTuple):
    """A snapshot's totals by genre, and the plays of all its artists and of the clustered ones."""

    genres: Mapping[str, GenreTotal]
    total_plays: int
    clustered_plays: int

    @property
    def artist_counts(self) -> Counter[str]:
        """The number of artists that each genre matches."""
        return Counter({genre: total.artist_count for genre, total in self.genres.items()})


class ChartRun(NamedTuple):
    """An artist's time in a source: its latest spelling, first and last day, best and last rank, and snapshots."""

    name: str
    first: str
    last: str
    peak: int | None
    last_rank: int | None
    snapshots: int
    first_snapshot_id: int
    has_left: bool


@dataclass(frozen=True)
class ClusterSummary:
    """The part of a cluster that a history stores."""

    id: int
    color_index: int
    """An index into the palette. An id is never reused, but a free color is."""
    name: str
    name_parts: Sequence[str]
    """The genres, or else the tags, in `name`."""
    mixed: bool
    """Whether no genre describes enough of the members."""
    size: int
    share_of_plays: float | None


class GenreCount(NamedTuple):
    """A genre, and the number of a cluster's artists that are listed under it."""

    name: str
    size: int


@dataclass(frozen=True)
class Cluster(ClusterSummary):
    """A cluster with its members.

    Attributes:
        id: A number that is stable within a history.
        name: Its genres, such as "jazz, soul".
        mixed: Whether no genre describes enough of the members.
        size: The number of artists.
        share_of_plays: Its share of the clustered artists' plays, or None if the source counts none.
        centroid: The members' mean tag weights, in descending order.
        genres: The genres that its artists are listed under, largest first.
        artists: The members, nearest to the centroid first.
    """

    centroid: Tags = field(repr=False)
    genres: Sequence[GenreCount]
    artists: Sequence[Artist] = field(repr=False)


@dataclass(frozen=True)
class ClusteringRun:
    """One snapshot's clustering, as an entry in a history."""

    snapshot_id: int
    first_seen: str
    fetched_at: str
    clusters: Sequence[ClusterSummary]
    next_id: int
    """The lowest cluster id that the history has never used."""
    continues_history: bool
    """Whether the cluster ids continue from the previous run."""
    regrouped: bool
    """Whether a new search replaced the previous run's clusters."""
    weighting: str
    """It differs from the history's weighting only in a run that was migrated from format 1."""
    overrides_digest: str = ""
    """The digest of the corrections.toml that the run was made with."""


def is_dataframe(data: object) -> bool:
    """Recognize a DataFrame by its attributes, because pandas is an optional dependency."""
    return hasattr(data, "columns") and hasattr(data, "iloc")


def merge_spellings(artists: Iterable[Artist]) -> list[Artist]:
    """Return one artist for each name key, in order of first appearance."""
    groups: dict[str, list[Artist]] = {}
    for artist in artists:
        groups.setdefault(get_name_key(artist.name), []).append(artist)
    return [group[0] if len(group) == 1 else merge_artists(group) for group in groups.values()]


def merge_artists(artists: list[Artist]) -> Artist:
    """Return the most played spelling, with the summed plays, the best rank and each tag's maximum weight."""
    artists = sorted(artists, key=lambda artist: -(artist.plays or 0))
    tags: dict[str, float] = {}
    months: Counter[str] = Counter()
    for artist in artists:
        tags |= {tag: max(weight, tags.get(tag, 0)) for tag, weight in artist.tags.items()}
        months.update(artist.months)
    play_counts = [artist.plays for artist in artists if artist.plays is not None]
    return Artist(
        name=artists[0].name,
        plays=sum(play_counts) if play_counts else None,
        tags=tags,
        rank=min((artist.rank for artist in artists if artist.rank), default=None),
        months=dict(months),
        mbid=next((artist.mbid for artist in artists if artist.mbid), None),
        reason=None if tags else artists[0].reason,
        cluster=next((artist.cluster for artist in artists if artist.cluster), None),
    )


def sum_plays(artists: Iterable[Artist]) -> int:
    """Return the total plays of `artists`, which is 0 if the source counts none."""
    return sum(artist.plays or 0 for artist in artists)


def assign_ranks(artists: Iterable[Artist]) -> list[Artist]:
    """Return `artists` with ranks from 1, in the given order."""
    return [artist._replace(rank=rank) for rank, artist in enumerate(artists, 1)]


def rank_by_plays(artists: Sequence[Artist]) -> list[Artist]:
    """Return `artists` sorted and ranked by plays. A list without play counts is returned unranked."""
    if all(artist.plays is None for artist in artists):
        return list(artists)
    return assign_ranks(sorted(artists, key=lambda artist: -(artist.plays or 0)))


def sort_keys_by_weight(weights: Mapping[str, float]) -> list[str]:
    """Return the keys by descending weight. Ties are alphabetical, so the input order has no effect."""
    return sorted(sorted(weights), key=weights.__getitem__, reverse=True)
