"""The commands that analyze a source without changing its history."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from ..analysis.comparison import Comparison, build_comparison, merge_snapshots
from ..analysis.explain import Explanation, explain_artist
from ..analysis.history import build_metadata, cluster_snapshot
from ..analysis.results import ClusteringResult
from ..analysis.timeline import Timeline, build_timeline
from ..config import ClusterOptions, CountOrAuto, TimeRange
from ..exceptions import InputError
from ..models import Snapshot
from ..periods import check_period, normalize_period, restrict_to_period
from ..reports.figures.comparison import render_comparison_svg
from ..reports.figures.svg import render_responsive_figure
from ..reports.figures.timeline import render_timeline_svg
from ..sources import Source
from ..tags.filter import filter_snapshot
from .context import Context
from .history import History
from .loading import TableOrSource, load_latest_snapshot, load_source
from .selection import resolve_source


def load_explanation(context: Context, source: Source, name: str, period: str | None) -> Explanation:
    """Return why the artist `name` is in its cluster."""
    with context.store.open_read_transaction():
        result = _open_history(context, source, load_latest_snapshot(context, source), period).build_report()
    return explain_artist(result, name)


def load_changes(
    context: Context, source: Source, period: str | None, since: TimeRange | None, until: TimeRange | None
) -> ClusteringResult:
    """Return the clustering at `until`, or else the latest, with its changes since `since` or the one before."""
    if since and until and since.start > until.end:
        raise InputError("--since is after --until. Swap the two dates.")
    with context.store.open_read_transaction():
        snapshot = load_latest_snapshot(context, source)
        if until and snapshot.id:
            snapshots = context.store.snapshots.list_metadata(source.key)
            earlier = [item for item in snapshots if datetime.fromisoformat(item.first_seen) <= until.end]
            if not earlier:
                first_day = snapshots[0].first_seen[:10]
                raise InputError(f"--until is before the oldest snapshot of {source.label}, which is from {first_day}.")
            snapshot = context.store.snapshots.load_snapshot(earlier[-1].id)
        return _open_history(context, source, snapshot, period).build_report(since=since)


def load_clustering(context: Context, source: Source, period: str | None, k: CountOrAuto | None) -> ClusteringResult:
    """Return the clustering of `source`'s latest snapshot, with the other options of its last clustering."""
    with context.store.open_read_transaction():
        return _open_history(context, source, load_latest_snapshot(context, source), period, k).cluster_current()


def write_timeline(
    context: Context,
    source: Source,
    period: str | None,
    k: CountOrAuto | None,
    by: str | None,
    output_directory: Path | None,
) -> Timeline:
    """Return `source`'s timeline, and write timeline.svg."""
    timeline = build_timeline(load_clustering(context, source, period, k), by)
    figure = render_responsive_figure(partial(render_timeline_svg, timeline))
    context.write_figure(source, output_directory, "timeline.svg", figure)
    return timeline


def load_comparison(context: Context, arguments: Sequence[TableOrSource], options: ClusterOptions) -> Comparison:
    """Cluster the artists of two sources together, and return each source's share of each cluster."""
    with context.store.open_read_transaction():
        (first, first_snapshot), (second, second_snapshot) = (load_source(context, item) for item in arguments)
    snapshots = list(map(context.overrides.apply_to_snapshot, (first_snapshot, second_snapshot)))
    if period := options.period:
        dated_indexes = [index for index, snapshot in enumerate(snapshots) if snapshot.monthly_plays]
        if not dated_indexes:
            raise InputError(
                f"--period needs an export with dates, and neither {first.label} nor {second.label} is one."
            )
        for index in dated_indexes:
            check_period(snapshots[index], period)
            snapshots[index] = restrict_to_period(snapshots[index], period)
        options = replace(options, period=None)
    result = cluster_snapshot(first, filter_snapshot(merge_snapshots(*snapshots), options, context.overrides))
    metadata = [build_metadata(*pair, options) for pair in zip((first, second), snapshots, strict=True)]
    if first.label == second.label and first.key != second.key:
        metadata = [replace(item, source=f"{item.source} ({number})") for number, item in enumerate(metadata, 1)]
    return build_comparison(result, metadata, snapshots)


def write_comparison(
    context: Context, arguments: Sequence[str], options: ClusterOptions, output_directory: Path | None
) -> Comparison:
    """Return the result of `load_comparison`, and write compare.svg for the first source."""
    comparison = load_comparison(context, arguments, options)
    figure = render_responsive_figure(partial(render_comparison_svg, comparison))
    context.write_figure(resolve_source(context, arguments[0]), output_directory, "compare.svg", figure)
    return comparison


def _open_history(
    context: Context, source: Source, snapshot: Snapshot, period: str | None, k: CountOrAuto | None = None
) -> History:
    """The other options are those of the last clustering with this `period`, or else of the last one."""
    period = None if period is None else normalize_period(period)
    options = context.store.clusterings.find_last_options(source.key, period) or ClusterOptions()
    options = replace(options, period=period, k=options.k if k is None else k)
    check_period(snapshot, period)
    return History(context, source, filter_snapshot(snapshot, options, context.overrides), lower_k=k is None)
