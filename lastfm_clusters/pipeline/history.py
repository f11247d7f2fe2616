"""A source's history: continuing it, comparing with its earlier snapshots, and saving a new run."""

import hashlib
import logging
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from .. import __version__
from ..analysis.changes import Changes, PreviousPeriod, compare_periods, compute_changes
from ..analysis.genre_trends import count_genres
from ..analysis.history import cluster_snapshot
from ..analysis.results import ClusteringResult
from ..config import TimeRange
from ..models import Appearance, ChartRun, ClusteringRun, Snapshot, SnapshotGenreCounts
from ..names import get_name_key
from ..periods import get_previous_period
from ..sources import Source
from ..store.snapshots import SnapshotMetadata
from ..tags.filter import FilteredSnapshot, filter_snapshot
from ..tags.normalize import read_list_file
from .context import Context

logger = logging.getLogger(__name__)

# An earlier snapshot with the same artists, fetched within this time, is not the baseline for changes.
REPEATED_FETCH_WINDOW = timedelta(hours=12)
# The lists that decide which genres match an artist.
_LIST_FILE_NAMES = ("genres.txt", "aliases.txt", "descriptors.txt", "ignored.txt", "abusive.txt")


class History:
    """The stored runs of one source and one set of options, up to the `current` snapshot. A tag table has none."""

    def __init__(self, context: Context, source: Source, current: FilteredSnapshot, lower_k: bool = False) -> None:
        """With `lower_k`, a k above the number of distinct artists is lowered instead of being an error."""
        self._context, self._store, self._source = context, context.store, source
        self._current = current
        self._lower_k = lower_k
        self._key = current.options.history_key
        self._uncached_counts: dict[int, SnapshotGenreCounts] = {}
        self._clustered_snapshots: dict[int, Snapshot] = {}
        self._runs = self._store.clusterings.load_runs(source.key, self._key, current.snapshot.id)

    def discard_runs(self) -> list[ClusteringRun]:
        """Make the current snapshot start a new history, and return the runs of the one that this ends."""
        runs, self._runs = self._runs, []
        return runs

    def cluster_current(self) -> ClusteringResult:
        """Return the clustering of the current snapshot that continues the stored runs, without changes or trends."""
        previous = self._load_clustered_snapshot(self._runs[-1].snapshot_id) if self._runs else Snapshot([])
        previous_artists = self._context.overrides.apply_to_snapshot(previous).artists
        return cluster_snapshot(self._source, self._current, self._runs, previous_artists, self._lower_k)

    def build_report(self, title: str | None = None, since: TimeRange | None = None) -> ClusteringResult:
        """Return the clustering with all that the earlier snapshots add to it. It writes nothing."""
        result = self.cluster_current()
        if not self._current.snapshot.id:
            return replace(result, title=title)
        baseline_id = self._find_snapshot_id(since) if since else self._find_baseline_id()
        return replace(
            result,
            title=title,
            changes=self._compute_changes(result, baseline_id) if baseline_id else None,
            previous_period=self._compare_with_previous_period(),
            genre_history={run.snapshot_id: self._get_genre_counts(run.snapshot_id) for run in result.history},
            chart_runs={key: self._build_chart_run(item) for key, item in self._appearances.items()},
        )

    def save_report(self, result: ClusteringResult) -> None:
        """Store the options, the run and the genre counts of `build_report`'s result. The caller commits."""
        snapshot, clusterings = self._current.snapshot, self._store.clusterings
        clusterings.save_last_options(self._source.key, result.options)
        if snapshot.id:
            ids_by_key = {get_name_key(artist.name): artist.cluster for artist in result.artists}
            names = (self._current.overrides.resolve_name(artist.name) for artist in snapshot.artists)
            clusterings.save_run(self._key, result.history[-1], [ids_by_key.get(get_name_key(name)) for name in names])
        for snapshot_id, counts in self._uncached_counts.items():
            clusterings.save_genre_counts(snapshot_id, self._key, self._genre_digest, counts)

    def _find_baseline_id(self) -> int | None:
        """Return the snapshot that changes are reported against by default, or None if there is no earlier run.

        Repeated fetches are skipped, so that a second refresh on one day still reports the week's changes.
        """
        snapshot = self._current.snapshot
        earlier_runs = [run for run in self._runs if run.snapshot_id != snapshot.id]

        def is_repeated_fetch(run: ClusteringRun) -> bool:
            age = datetime.fromisoformat(snapshot.first_seen) - datetime.fromisoformat(run.fetched_at)
            if abs(age) > REPEATED_FETCH_WINDOW:
                return False
            name_keys = set(map(get_name_key, self._store.snapshots.load_artist_names(run.snapshot_id)))
            return name_keys == {get_name_key(artist.name) for artist in snapshot.artists}

        while len(earlier_runs) > 1 and is_repeated_fetch(earlier_runs[-1]):
            earlier_runs.pop()
        return earlier_runs[-1].snapshot_id if earlier_runs else None

    def _find_snapshot_id(self, time_range: TimeRange) -> int:
        """Return the first snapshot seen in `time_range`, or else the last before it, or else the oldest."""
        snapshots = [item for item in self._snapshots.values() if item.id <= self._current.snapshot.id]
        started = [item for item in snapshots if datetime.fromisoformat(item.first_seen) <= time_range.end]
        if not started:
            logger.info(f"The oldest snapshot is from {snapshots[0].first_seen[:10]}, so that is used.")
            return snapshots[0].id
        in_range = [item for item in started if datetime.fromisoformat(item.fetched_at) >= time_range.start]
        return (in_range[0] if in_range else started[-1]).id

    def _compute_changes(self, result: ClusteringResult, baseline_id: int) -> Changes:
        runs = [run for run in result.history if run.snapshot_id >= baseline_id]
        if len(runs) > 1 and runs[0].snapshot_id == baseline_id:
            baseline = self._filter_snapshot(self._load_clustered_snapshot(baseline_id))
        else:
            # A snapshot outside the history is clustered starting from the current clusters, so that the ids agree.
            baseline = self._filter_snapshot(self._store.snapshots.load_snapshot(baseline_id))
            run = replace(runs[-1], clusters=[], fetched_at=baseline.snapshot.fetched_at, regrouped=False)
            if baseline.artists:
                earlier = cluster_snapshot(self._source, baseline, runs[-1:], result.artists, lower_k=True)
                baseline, run = replace(baseline, artists=earlier.artists), earlier.history[-1]
            runs = [run, replace(runs[-1], regrouped=run.regrouped and baseline_id != runs[-1].snapshot_id)]
        older_keys = {key for key, item in self._appearances.items() if item.first_snapshot_id < baseline_id}
        return compute_changes(runs, baseline, self._current, result.artists, result.plays_accumulate, older_keys)

    def _compare_with_previous_period(self) -> PreviousPeriod | None:
        current = self._current
        if not current.options.period:
            return None
        options = replace(current.options, period=get_previous_period(current.options.period))
        return compare_periods(filter_snapshot(current.snapshot, options, self._context.overrides), current)

    def _get_genre_counts(self, snapshot_id: int) -> SnapshotGenreCounts:
        if snapshot_id not in self._cached_counts:
            filtered = self._current
            if snapshot_id != filtered.snapshot.id:
                filtered = self._filter_snapshot(self._store.snapshots.load_snapshot(snapshot_id))
            self._cached_counts[snapshot_id] = self._uncached_counts[snapshot_id] = count_genres(filtered)
        return self._cached_counts[snapshot_id]

    def _build_chart_run(self, appearance: Appearance) -> ChartRun:
        return ChartRun(
            name=appearance.name,
            first=self._snapshots[appearance.first_snapshot_id].first_seen[:10],
            last=self._snapshots[appearance.last_snapshot_id].fetched_at[:10],
            peak=appearance.peak_rank,
            last_rank=appearance.last_rank,
            snapshots=appearance.snapshot_count,
            has_left=appearance.last_snapshot_id < self._current.snapshot.id,
        )

    def _load_clustered_snapshot(self, snapshot_id: int) -> Snapshot:
        """Return a run's snapshot with each artist's cluster id."""
        if snapshot_id not in self._clustered_snapshots:
            snapshot = self._current.snapshot
            if snapshot_id != snapshot.id:
                snapshot = self._store.snapshots.load_snapshot(snapshot_id)
            self._clustered_snapshots[snapshot_id] = self._store.clusterings.attach_cluster_ids(self._key, snapshot)
        return self._clustered_snapshots[snapshot_id]

    def _filter_snapshot(self, snapshot: Snapshot) -> FilteredSnapshot:
        return filter_snapshot(snapshot, self._current.options, self._context.overrides)

    @cached_property
    def _snapshots(self) -> dict[int, SnapshotMetadata]:
        return {item.id: item for item in self._store.snapshots.list_metadata(self._source.key)}

    @cached_property
    def _appearances(self) -> dict[str, Appearance]:
        return self._store.snapshots.load_appearances(self._source.key)

    @cached_property
    def _cached_counts(self) -> dict[int, SnapshotGenreCounts]:
        return self._store.clusterings.load_genre_counts(self._source.key, self._key, self._genre_digest)

    @cached_property
    def _genre_digest(self) -> str:
        """Counts made under other corrections or lists are computed again, so that no edit shows as a trend."""
        lines = (line for name in _LIST_FILE_NAMES for line in read_list_file(name))
        return hashlib.sha256("\n".join([__version__, self._context.overrides.digest, *lines]).encode()).hexdigest()
