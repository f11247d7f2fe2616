"""A source's history: continuing it, comparing with its earlier snapshots, and saving a new run."""

import hashlib
import logging
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from .. import __version__
from ..analysis.changes import (
    Changes,
    GenreChange,
    Trend,
    compare_genres,
    compare_with_previous_period,
    compute_changes,
)
from ..analysis.genre_trends import count_genres
from ..analysis.history import cluster_snapshot
from ..analysis.results import ClusteringResult
from ..config import TimeRange
from ..models import ChartRun, ClusteringRun, Snapshot, SnapshotGenreCounts
from ..names import get_name_key
from ..reports.cluster.feed import FeedEntry, build_feed_entry
from ..sources import Source
from ..store.snapshots import SnapshotMetadata
from ..tags.filter import FilteredSnapshot, filter_snapshot
from ..tags.normalize import read_list_file
from .context import Context

logger = logging.getLogger(__name__)

# An earlier snapshot with the same artists, fetched within this time, is not the baseline for changes.
REPEATED_FETCH_WINDOW = timedelta(hours=12)
# A trend spans up to a quarter. With fewer earlier snapshots in it, the trend would repeat the changes.
TREND_DAYS, MIN_TREND_SNAPSHOTS = 91, 2
MAX_FEED_ENTRIES = 20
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
        self._new_feed_entries: dict[int, FeedEntry] = {}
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
            trend=None if result.plays_accumulate else self._compute_trend(),
            previous_period=compare_with_previous_period(self._current, self._context.overrides),
            genre_history={run.snapshot_id: self._get_genre_counts(run.snapshot_id) for run in result.history},
            chart_runs=self._chart_runs,
        )

    def build_feed(self, result: ClusteringResult) -> dict[int, FeedEntry]:
        """Return the latest feed entries by snapshot id, newest first. `result` is that of `build_report`."""
        entries: dict[int, FeedEntry] = {}
        runs = list(result.history)
        while runs and len(entries) < MAX_FEED_ENTRIES:
            run = runs.pop()
            if entry := self._store.clusterings.load_feed_entry(run.snapshot_id, self._key):
                entries[run.snapshot_id] = entry
            elif not (runs and self._is_repeated_fetch(runs[-1], run.snapshot_id)):
                # An earlier run lacks its entry if a release without feeds made it.
                report = result if run is result.history[-1] else self._rebuild_report(run.snapshot_id)
                if report:
                    entries[run.snapshot_id] = self._new_feed_entries[run.snapshot_id] = build_feed_entry(report)
        return entries

    def save_report(self, result: ClusteringResult) -> None:
        """Store the options, the run, the genre counts and the feed entries of `result`. The caller commits."""
        snapshot, clusterings = self._current.snapshot, self._store.clusterings
        clusterings.save_last_options(self._source.key, result.options)
        if snapshot.id:
            ids_by_key = {get_name_key(artist.name): artist.cluster for artist in result.artists}
            names = (self._current.overrides.resolve_name(artist.name) for artist in snapshot.artists)
            clusterings.save_run(self._key, result.history[-1], [ids_by_key.get(get_name_key(name)) for name in names])
        for snapshot_id, counts in self._uncached_counts.items():
            clusterings.save_genre_counts(snapshot_id, self._key, self._genre_digest, counts)
        for snapshot_id, entry in self._new_feed_entries.items():
            clusterings.save_feed_entry(snapshot_id, self._key, entry)

    def _rebuild_report(self, snapshot_id: int) -> ClusteringResult | None:
        """Return the report of an earlier snapshot, or None if the corrections now leave it no artist."""
        history = History(self._context, self._source, self._load_filtered_snapshot(snapshot_id), lower_k=True)
        # The counts that `build_report` has just computed are not stored yet.
        history._cached_counts = self._cached_counts
        return history.build_report() if history._current.artists else None

    def _find_baseline_id(self) -> int | None:
        """Return the snapshot that changes are reported against by default, or None if there is no earlier run.

        Repeated fetches are skipped, so that a second refresh on one day still reports the week's changes.
        """
        current_id = self._current.snapshot.id
        earlier_runs = [run for run in self._runs if run.snapshot_id != current_id]
        while len(earlier_runs) > 1 and self._is_repeated_fetch(earlier_runs[-1], current_id):
            earlier_runs.pop()
        return earlier_runs[-1].snapshot_id if earlier_runs else None

    def _is_repeated_fetch(self, earlier_run: ClusteringRun, snapshot_id: int) -> bool:
        first_seen = datetime.fromisoformat(self._snapshots[snapshot_id].first_seen)
        if abs(first_seen - datetime.fromisoformat(earlier_run.fetched_at)) > REPEATED_FETCH_WINDOW:
            return False
        earlier_names, names = map(self._store.snapshots.load_artist_names, (earlier_run.snapshot_id, snapshot_id))
        return set(map(get_name_key, earlier_names)) == set(map(get_name_key, names))

    def _compute_trend(self) -> Trend | None:
        current = self._current.snapshot
        first_day = (datetime.fromisoformat(current.fetched_at) - timedelta(TREND_DAYS)).date().isoformat()
        earlier = [item for item in self._snapshots.values() if item.id < current.id and item.fetched_at >= first_day]
        if len(earlier) < MIN_TREND_SNAPSHOTS:
            return None
        before, after = (self._get_genre_counts(item.id).artist_counts for item in (earlier[0], current))
        return Trend(earlier[0].fetched_at, *compare_genres(GenreChange, before, after, self._current.tree))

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
            baseline = self._load_filtered_snapshot(baseline_id)
            run = replace(runs[-1], clusters=[], fetched_at=baseline.snapshot.fetched_at, regrouped=False)
            if baseline.artists:
                earlier = cluster_snapshot(self._source, baseline, runs[-1:], result.artists, lower_k=True)
                baseline, run = replace(baseline, artists=earlier.artists), earlier.history[-1]
            runs = [run, replace(runs[-1], regrouped=run.regrouped and baseline_id != runs[-1].snapshot_id)]
        older_keys = {key for key, item in self._chart_runs.items() if item.first_snapshot_id < baseline_id}
        return compute_changes(runs, baseline, self._current, result.artists, result.plays_accumulate, older_keys)

    def _get_genre_counts(self, snapshot_id: int) -> SnapshotGenreCounts:
        if snapshot_id not in self._cached_counts:
            filtered = self._load_filtered_snapshot(snapshot_id)
            self._cached_counts[snapshot_id] = self._uncached_counts[snapshot_id] = count_genres(filtered)
        return self._cached_counts[snapshot_id]

    def _load_clustered_snapshot(self, snapshot_id: int) -> Snapshot:
        """Return a run's snapshot with each artist's cluster id."""
        if snapshot_id not in self._clustered_snapshots:
            snapshot = self._current.snapshot
            if snapshot_id != snapshot.id:
                snapshot = self._store.snapshots.load_snapshot(snapshot_id)
            self._clustered_snapshots[snapshot_id] = self._store.clusterings.attach_cluster_ids(self._key, snapshot)
        return self._clustered_snapshots[snapshot_id]

    def _load_filtered_snapshot(self, snapshot_id: int) -> FilteredSnapshot:
        if snapshot_id == self._current.snapshot.id:
            return self._current
        return self._filter_snapshot(self._store.snapshots.load_snapshot(snapshot_id))

    def _filter_snapshot(self, snapshot: Snapshot) -> FilteredSnapshot:
        return filter_snapshot(snapshot, self._current.options, self._context.overrides)

    @cached_property
    def _snapshots(self) -> dict[int, SnapshotMetadata]:
        return {item.id: item for item in self._store.snapshots.list_metadata(self._source.key)}

    @cached_property
    def _chart_runs(self) -> dict[str, ChartRun]:
        return self._store.snapshots.load_chart_runs(self._source.key, self._current.snapshot.id)

    @cached_property
    def _cached_counts(self) -> dict[int, SnapshotGenreCounts]:
        return self._store.clusterings.load_genre_counts(self._source.key, self._key, self._genre_digest)

    @cached_property
    def _genre_digest(self) -> str:
        """Counts made under other corrections or lists are computed again, so that no edit shows as a trend."""
        lines = (line for name in _LIST_FILE_NAMES for line in read_list_file(name))
        return hashlib.sha256("\n".join([__version__, self._context.overrides.digest, *lines]).encode()).hexdigest()
