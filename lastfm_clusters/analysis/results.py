"""The clustering result from which every report format is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np

from ..config import ClusterOptions
from ..kmeans.arrays import FloatArray, IntArray
from ..kmeans.dataset import Dataset
from ..kmeans.metrics import compute_silhouettes, get_silhouette_sample_size
from ..models import (
    LEFT,
    SKIPPED,
    Artist,
    ChartRun,
    Cluster,
    ClusteringRun,
    DateRange,
    SnapshotGenreCounts,
    Tags,
    pluralize_count_unit,
    sum_plays,
)
from ..names import get_name_key
from ..periods import shift_month
from ..tags.filter import FilteredSnapshot, TagFilterSummary
from .changes import Changes, PreviousPeriod, Trend

# Power iterations of the map's principal component analysis. The map needs only an approximation.
MAP_PCA_ITERATIONS = 4


@dataclass(frozen=True, eq=False)
class ReportMetadata:
    """The origin of a result's data, and the options that were applied to it.

    Attributes:
        source: The name of the source. A file is named without its directory.
        kind: The type of the source.
        note: A disclaimer to display with the source, or None.
        fetched_at: The time of the fetch, such as "2027-01-02T06:00:00Z", or None if it was not fetched.
        tags_from: "lastfm" or "musicbrainz", or None if the source has its own tags.
        options: The clustering options as requested.
        count_unit: What `plays` count: "play", "track" or "album".
        is_service_list: Whether the source is a service's list of top artists, whose past members are public.
        plays_accumulate: Whether the source is a listening history or a listener's all-time list.
        period: The days of the `period` option, or else those that a service's list covers, or None.
    """

    source: str
    kind: str
    note: str | None
    fetched_at: str | None
    tags_from: str | None
    options: ClusterOptions
    count_unit: str
    is_service_list: bool
    plays_accumulate: bool
    period: DateRange | None

    @property
    def count_noun(self) -> str:
        """The plural noun for shares and column headings: "plays", "tracks" or "albums"."""
        return pluralize_count_unit(self.count_unit)


@dataclass(frozen=True)
class AppliedOptions(ClusterOptions):
    """Clustering options in which `k` is the actual number of clusters.

    Attributes:
        auto_k: Whether `k` was chosen automatically.
    """

    auto_k: bool = False


@dataclass(frozen=True, eq=False)
class ClusteringResult(ReportMetadata):
    """The clusters of one snapshot, with the attributes of `ReportMetadata`.

    Attributes:
        clusters: The clusters, indexed by label, the largest first.
        changes: The differences from the previous clustering, or None if there is none.
        history: The source's clustering runs, oldest first, ending with this one.
        filtered: The snapshot after overrides and tag filtering.
        dataset: The feature vectors that were clustered, one row for each of `artists`.
        labels: Each row's index into `clusters`.
        title: The user's replacement for the reports' headings, or None.
        trend: The changes of the genres over the last quarter, if it has enough snapshots.
        previous_period: The comparison with the span before the `period` option, if that has enough plays.
        genre_history: The genre counts of each snapshot in `history`, by snapshot id.
        chart_runs: The run of each artist that the source has ever had, by name key.
    """

    clusters: Sequence[Cluster]
    history: Sequence[ClusteringRun] = field(repr=False)
    filtered: FilteredSnapshot = field(repr=False)
    dataset: Dataset = field(repr=False)
    labels: IntArray = field(repr=False)
    title: str | None = None
    changes: Changes | None = field(default=None, repr=False)
    trend: Trend | None = field(default=None, repr=False)
    previous_period: PreviousPeriod | None = field(default=None, repr=False)
    genre_history: Mapping[int, SnapshotGenreCounts] = field(default_factory=dict, repr=False)
    chart_runs: Mapping[str, ChartRun] = field(default_factory=dict, repr=False)

    @cached_property
    def artists(self) -> list[Artist]:
        """The clustered artists, in the order of the dataset's rows."""
        artists_by_name = {artist.name: artist for cluster in self.clusters for artist in cluster.artists}
        return [artists_by_name[artist.name] for artist in self.filtered.artists]

    @property
    def cluster_names(self) -> dict[int, str]:
        """The name of each cluster, by id."""
        return {cluster.id: cluster.name for cluster in self.clusters}

    @property
    def unclustered(self) -> Sequence[Artist]:
        """The artists in no cluster, each with a `reason`, in descending order of plays."""
        return self.filtered.unclustered

    @property
    def total_plays(self) -> int | None:
        """The source's plays, clustered or not, or None if it counts none. A joint credit's play counts once."""
        return self.filtered.total_plays or None

    @property
    def unlisted_count(self) -> int:
        """The left-out artists that only the totals of an old snapshot include. Under a period, an upper bound."""
        return self.filtered.selected.unlisted_count

    @property
    def left_out_count(self) -> int:
        """The number of artists in no cluster."""
        return len(self.unclustered) + self.unlisted_count

    @property
    def left_out_share(self) -> float:
        """The share of all plays that is in no cluster, or 0 if the source counts none."""
        plays = self.filtered.credited_plays
        return (plays - sum_plays(self.artists)) / (plays or 1)

    @cached_property
    def removed_artists(self) -> list[Artist]:
        """The artists that have left the source and were not merged into another, the most recent first."""
        runs = sorted((run for run in self.chart_runs.values() if run.has_left), key=lambda run: run.last, reverse=True)
        current_keys = {get_name_key(artist.name) for artist in (*self.artists, *self.unclustered)} if runs else set()
        resolve_keys = self.filtered.resolve_artist_keys
        return [Artist(run.name, reason=LEFT) for run in runs if current_keys.isdisjoint(resolve_keys(run.name))]

    def get_chart_run(self, artist: Artist) -> ChartRun | None:
        """Return the artist's time in the source, or None if the source is not stored."""
        return self.chart_runs.get(get_name_key(artist.name))

    def get_share(self, cluster: Cluster) -> float:
        """Return the cluster's share of all the source's plays, or of the clustered artists if it counts none."""
        if cluster.share_of_plays is None:
            return cluster.size / len(self.artists)
        return sum_plays(cluster.artists) / self.filtered.credited_plays

    def get_top_tags(self, tags: Tags, limit: int) -> list[str]:
        """Return up to `limit` of `tags` that a report may display, by descending weight."""
        return sorted(self.filtered.filter_displayable_tags(tags), key=tags.__getitem__, reverse=True)[:limit]

    def is_hidden(self, name: str) -> bool:
        """Return whether a shared report must omit `name`, because it may be a skipped artist or one's credit."""
        if artist := self._artists_by_name.get(name):
            return artist.reason == SKIPPED
        return self.filtered.overrides.mentions_skipped_artist(name)

    @cached_property
    def _artists_by_name(self) -> dict[str, Artist]:
        return {artist.name: artist for artist in (*self.artists, *self.unclustered)}

    @cached_property
    def discoveries(self) -> list[Artist] | None:
        """The unskipped artists first played in the `period` option, most played first.

        It is None without a period, or if the plays start under a year before it, when nearly everyone would be new.
        """
        first_month = min(self.filtered.snapshot.monthly_plays, default="")
        if not self.options.period or first_month > shift_month(self.options.period, -12):
            return None
        artists = (artist for artist in (*self.artists, *self.unclustered) if artist.reason != SKIPPED)
        return sorted((a for a in artists if a.first_played in a.months), key=lambda artist: artist.rank or 0)

    @property
    def corrections(self) -> Mapping[str, str]:
        """The input names that were renamed during tag lookup, each with its new name.

        This is the `corrections` key of report.json. It is unrelated to corrections.toml.
        """
        return {name: ", ".join(targets) for name, targets in self.filtered.snapshot.renames.items()}

    @property
    def tags(self) -> TagFilterSummary:
        """Statistics on the tags that were kept, merged and dropped."""
        return self.filtered.tag_summary

    @property
    def settings(self) -> AppliedOptions:
        """The clustering options, with `k` set to the actual number of clusters."""
        applied = AppliedOptions(**asdict(self.options), auto_k=self.options.k == "auto")
        return replace(applied, k=len(self.clusters))

    @cached_property
    def sse(self) -> float:
        """The sum of squared distances from the artists to their centroids, in the clustered space."""
        return self.dataset.compute_sse(self.labels)

    @cached_property
    def silhouette(self) -> float | None:
        """The mean silhouette coefficient, or None if k is 1 or the number of artists."""
        return compute_silhouettes(self.dataset, [self.labels], self.options.seed)[0]

    @property
    def silhouette_sample(self) -> int | None:
        """The size of the sample that `silhouette` is estimated from, or None if it is exact."""
        return get_silhouette_sample_size(len(self.dataset))

    @cached_property
    def map_coordinates(self) -> FloatArray:
        """Each artist's approximate first two principal components, scaled to the range -1 to 1."""
        rows = np.arange(len(self.dataset))
        coordinates = self.dataset.project_to_plane(rows, MAP_PCA_ITERATIONS).coordinates
        return coordinates / (float(np.abs(coordinates).max()) or 1)
