"""The commands that make a report: `cluster` and `refresh`."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..analysis.results import ClusteringResult
from ..config import ClusterOptions, FetchOptions
from ..fileio import replace_files
from ..output_files import REPORT_FILE_NAMES, list_report_paths
from ..reports.cluster.feed import render_feed
from ..reports.cluster.files import render_report_files
from ..sources import Source, SourceArgument
from ..tags.filter import FilteredSnapshot
from ..text import format_count
from .context import Context
from .history import History
from .loading import ColumnRoles, TableOrSource, load_latest_snapshot, load_source, prepare_snapshot, read_fetch_input
from .selection import save_default_source, select_fetch_source

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReportOptions:
    """The options of `cluster` and `refresh` that are no part of a history's key."""

    fresh: bool = False
    output_directory: Path | None = None
    columns: ColumnRoles = None
    title: str | None = None


@dataclass(frozen=True)
class SavedReport:
    """A clustering, and the contents of the files that were written for it, by name."""

    result: ClusteringResult
    directory: Path
    files: Mapping[str, str]


def load_report(
    context: Context, argument: "TableOrSource | None", options: ClusterOptions, report_options: ReportOptions
) -> ClusteringResult:
    """Return the result that `write_report` would save. It writes nothing."""
    with context.store.open_read_transaction():
        source, snapshot = load_source(context, argument, report_options.columns)
        history = History(context, source, prepare_snapshot(context, snapshot, options))
        if report_options.fresh:
            history.discard_runs()
        return history.build_report(report_options.title)


def write_report(
    context: Context,
    source: Source,
    options: ClusterOptions,
    report_options: ReportOptions,
    fetched: FilteredSnapshot | None = None,
) -> SavedReport:
    """Cluster `source`'s latest snapshot, and save the run and the report files together or not at all.

    `fetched` is what a fetch has just filtered. It is reused unless another run has fetched since.
    """
    store = context.store
    with context.acquire_lock("clustering") if store.snapshots.get_latest_metadata(source.key) else nullcontext():
        latest = store.snapshots.get_latest_metadata(source.key)
        if fetched and fetched.options == options and fetched.snapshot.id in (0, latest and latest.id):
            current = fetched
        else:
            current = prepare_snapshot(context, load_latest_snapshot(context, source, report_options.columns), options)
        history = History(context, source, current)
        ended_runs = history.discard_runs() if report_options.fresh else []
        result = history.build_report(report_options.title)
        files = render_report_files(result)
        if source.is_service_list:
            files["feed.xml"] = render_feed(result, source.key, history.build_feed(result))

        directory = context.resolve_output_directory(source, report_options.output_directory, files)
        obsolete_paths = [path for path in list_report_paths(directory, source.path) if path.name not in files]
        store.create_file()
        with store.open_transaction():
            context.update_state(source, report_options.columns)
            history.save_report(result)
            with replace_files(directory, files):
                store.commit_transaction()
        for path in obsolete_paths:
            path.unlink(missing_ok=True)
    if ended_runs:
        logger.warning(
            f"--fresh ended the history of {source.label} with k = {options.k} and these options: "
            f"{format_count(len(ended_runs), 'clustering')} since {ended_runs[0].first_seen[:10]}. "
            "Its snapshots are kept."
        )
    return SavedReport(result, directory, files)


def refresh_source(
    context: Context,
    argument: SourceArgument | None,
    fetch_options: FetchOptions,
    options: ClusterOptions,
    report_options: ReportOptions,
) -> SavedReport:
    """Fetch the source that `argument` names, or the default one, then cluster it and save the report."""
    # Deferred, because `cluster` needs no HTTP client.
    from .fetch import fetch_source

    source = select_fetch_source(context, argument)
    contents = read_fetch_input(context, source, fetch_options.columns)
    if not (contents and contents.has_tags):
        # `write_report` checks this too, but only after a fetch that can take minutes.
        context.resolve_output_directory(source, report_options.output_directory, REPORT_FILE_NAMES)
    fetched = fetch_source(context, source, contents, fetch_options, options)
    if argument is None:
        save_default_source(context, source)
    return write_report(context, source, options, report_options, fetched.filtered)
