"""The commands. Each imports NumPy, SciPy and requests only if it needs them, as they dominate start-up."""

import logging
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import __version__
from ..config import MAX_ITERATIONS, MAX_K, MIN_K, TOLERANCE, ClusterOptions, FetchOptions, TimeRange
from ..names import replace_surrogates
from ..pipeline.context import INTERACTIVE
from ..pipeline.maintenance import get_status, prune_snapshots
from ..pipeline.selection import resolve_source, select_fetch_source, select_offline_source
from ..reports.status import render_status_text
from ..text import format_count, format_truncated_list
from . import options
from .console import open_command_context, print_result

if TYPE_CHECKING:
    from ..pipeline.report import SavedReport

logger = logging.getLogger(__name__)

title_option = click.option(
    "--title",
    type=lambda text: " ".join(replace_surrogates(text).split()),
    metavar="TEXT",
    help="The heading of the text, the page and the figures.",
)
open_option = click.option("--open", "open_page", is_flag=True, help="Show the page in your browser.")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="lastfm-clusters")
def cli() -> None:
    """Sort a chart's or a listener's artists into named groups by their tags.

    \b
    A SOURCE that needs no key:
      listenbrainz               ListenBrainz's chart of last week
      listenbrainz:NAME[:RANGE]  a listener there; RANGE is all_time, week,
                                 month, quarter, half_yearly, year, this_week,
                                 this_month or this_year
      a file, zip or directory   a listening export, a list or a tag table
      sample                     a model-written sample

    \b
    With LASTFM_API_KEY, in the environment or in a file named .env:
      chart                      Last.fm's global chart
      user:NAME[:PERIOD]         a listener there; PERIOD is overall, 7day,
                                 1month, 3month, 6month or 12month
      user:NAME:history          a listener's whole dated history
      tag:NAME, country:NAME     a tag's or a country's top artists
    """


@cli.command("fetch")
@options.source
@options.add_fetch_options
def run_fetch(source_argument: str | None, fetch_options: FetchOptions) -> None:
    """Fetch a source's artists and tags, and save a snapshot.

    Example: lastfm-clusters fetch listenbrainz::month --limit 500
    """
    from ..pipeline.fetch import fetch_source
    from ..pipeline.loading import read_fetch_input

    with open_command_context() as context:
        source = select_fetch_source(context, source_argument)
        contents = read_fetch_input(context, source, fetch_options.columns)
        fetched = fetch_source(context, source, contents, fetch_options, ClusterOptions())
        if not fetched.records:
            logger.info(f"{fetched.source} holds its own tags, so there is nothing to fetch. Cluster it.")
            return
        if renames := [f"{name} to {', '.join(new)}" for name, new in fetched.filtered.snapshot.renames.items()]:
            logger.info(f"Corrected {format_truncated_list(renames, 20)}.")
        unchanged_note = "" if fetched.is_new else "; nothing has changed"
        logger.info(
            f"Fetched {format_count(len(fetched.artists), 'artist')} of {fetched.source}{unchanged_note}. "
            f"Their records are in {fetched.records}."
        )


@cli.command("cluster")
@options.source
@options.k
@options.fresh
@options.make_format_option("csv")
@options.output_directory
@options.column_roles
@title_option
@open_option
@options.add_cluster_options
def run_cluster(
    source_argument: str | None,
    fresh: bool,
    output_format: str,
    output_directory: Path | None,
    columns: Mapping[str, str] | None,
    title: str | None,
    open_page: bool,
    cluster_options: ClusterOptions,
) -> None:
    """Cluster the latest snapshot, and print and write the report.

    It never uses the network.

    Example: lastfm-clusters cluster -k 9 --ignore-tag british
    """
    from ..pipeline.report import ReportOptions, write_report

    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        report_options = ReportOptions(fresh, output_directory, columns, title)
        _show_report(write_report(context, source, cluster_options, report_options), output_format, open_page)


@cli.command("refresh")
@options.source
@options.add_fetch_options
@options.k
@options.fresh
@options.make_format_option("csv", default=None)
@options.output_directory
@title_option
@open_option
@options.add_cluster_options
def run_refresh(
    source_argument: str | None,
    fetch_options: FetchOptions,
    fresh: bool,
    output_format: str | None,
    output_directory: Path | None,
    title: str | None,
    open_page: bool,
    cluster_options: ClusterOptions,
) -> None:
    """Fetch, then cluster. For cron, it prints only warnings and errors.

    Example: lastfm-clusters refresh listenbrainz -k 7 --out public
    """
    from ..pipeline.report import ReportOptions, refresh_source

    with open_command_context(quiet=True) as context:
        report_options = ReportOptions(fresh, output_directory, title=title)
        report = refresh_source(context, source_argument, fetch_options, cluster_options, report_options)
        _show_report(report, output_format, open_page)


@cli.command("explain")
@click.argument("artist")
@options.source
@options.period
@options.make_format_option()
def run_explain(artist: str, source_argument: str | None, period: str | None, output_format: str) -> None:
    """Explain why an artist is in its cluster.

    Example: lastfm-clusters explain "kendrick lamar"
    """
    from ..pipeline.queries import load_explanation
    from ..reports.explain import RENDERERS

    with open_command_context() as context:
        explanation = load_explanation(context, select_offline_source(context, source_argument), artist, period)
    print_result(RENDERERS[output_format](explanation))


@cli.command("changes")
@options.source
@click.option(
    "--since", type=options.parse_time_range, metavar="DATE", help="Compare with the snapshot of this day (UTC)."
)
@click.option("--until", type=options.parse_time_range, metavar="DATE", help="End at the last snapshot up to this day.")
@options.make_format_option("csv")
@options.period
def run_changes(
    source_argument: str | None,
    since: TimeRange | None,
    until: TimeRange | None,
    output_format: str,
    period: str | None,
) -> None:
    """List the changes since the previous clustering.

    Example: lastfm-clusters changes --since 2027-01-01
    """
    from ..pipeline.queries import load_changes
    from ..reports.changes import RENDERERS

    with open_command_context() as context:
        result = load_changes(context, select_offline_source(context, source_argument), period, since, until)
    print_result(RENDERERS[output_format](result))


@cli.command("timeline")
@options.inherited_k
@options.period
@options.source
@click.option(
    "--by",
    type=click.Choice(["year", "month"], case_sensitive=False),
    help="By default, month if the bulk of the plays spans up to three years.",
)
@options.make_format_option("csv")
@options.output_directory
def run_timeline(source_argument: str | None, output_format: str, **arguments: Any) -> None:
    """Show each cluster's share of an export's plays over the years.

    Example: lastfm-clusters timeline my_spotify_data.zip --by year
    """
    from ..pipeline.queries import write_timeline
    from ..reports.timeline import RENDERERS

    with open_command_context() as context:
        timeline = write_timeline(context, select_offline_source(context, source_argument), **arguments)
    print_result(RENDERERS[output_format](timeline))


@cli.command("playlists")
@options.inherited_k
@options.period
@options.source
@options.make_integer_option("--split", help="Divide each larger cluster into playlists of about N tracks.")
@options.make_integer_option("--size", help="Keep the first N tracks of each playlist.")
@options.make_format_option()
@options.output_directory
def run_playlists(
    source_argument: str | None, output_format: str, output_directory: Path | None, **arguments: Any
) -> None:
    """Write an export's tracks as playlists, by cluster.

    Example: lastfm-clusters playlists Liked_Songs.csv --split 200
    """
    from ..pipeline.playlists import PlaylistOptions, write_playlists
    from ..reports.playlists import render_playlist_index, render_playlists_text

    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        files = write_playlists(context, source, PlaylistOptions(**arguments), output_directory)
    is_json = output_format == "json"
    print_result(render_playlist_index(files) if is_json else render_playlists_text(files, bool(arguments["split"])))


@cli.command("compare")
@click.argument("a")
@click.argument("b")
@options.k
@options.make_format_option("csv")
@options.output_directory
@options.add_cluster_options
def run_compare(
    a: str, b: str, output_format: str, output_directory: Path | None, cluster_options: ClusterOptions
) -> None:
    """Cluster two sources together, and show how they differ.

    Example: lastfm-clusters compare country:spain chart
    """
    from ..pipeline.queries import write_comparison
    from ..reports.comparison import RENDERERS

    with open_command_context() as context:
        comparison = write_comparison(context, [a, b], cluster_options, output_directory)
    print_result(RENDERERS[output_format](comparison))


@cli.command("choose-k")
@options.source
@options.make_integer_option("--min", "min_k", default=MIN_K, help="The smallest k.")
@options.make_integer_option("--max", "max_k", default=MAX_K, help="The largest k.")
@options.numeric_columns
@options.standardize
@options.make_format_option()
@options.output_directory
@options.add_cluster_options
def run_choose_k(
    source_argument: str | None,
    min_k: int,
    max_k: int,
    output_format: str,
    cluster_options: ClusterOptions,
    **arguments: Any,
) -> None:
    """Score each number of clusters, and suggest one.

    SOURCE may also be a CSV of numeric columns.

    Example: lastfm-clusters choose-k listenbrainz --max 24
    """
    from ..pipeline.points import PointOptions, write_sweep
    from ..reports.sweep import render_sweep_json, render_sweep_text

    if min_k > max_k:
        raise click.UsageError(f"--min is {min_k}, which is above --max, {max_k}.")
    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        metadata, sweep, notes = write_sweep(context, source, cluster_options, PointOptions(**arguments), min_k, max_k)
        if output_format == "json" and notes:
            logger.info(" ".join(notes))
    is_json = output_format == "json"
    print_result(render_sweep_json(metadata, sweep) if is_json else render_sweep_text(metadata, sweep, notes))


@cli.command("steps")
@options.source
@options.make_integer_option("-k", default=4, help="The number of clusters.")
@click.option(
    "--init",
    type=click.Choice(["random", "k-means++", "bounding-box"]),
    default="random",
    help="How the centroids are initialized.",
)
@options.make_integer_option("--max-iterations", default=MAX_ITERATIONS, help="Stop after this many iterations.")
@click.option("--tolerance", default=TOLERANCE, metavar="X", help="Stop when the centroids move at most this far.")
@options.numeric_columns
@options.standardize
@options.output_directory
@options.add_cluster_options
def run_steps(
    source_argument: str | None,
    init: str,
    max_iterations: int,
    tolerance: float,
    cluster_options: ClusterOptions,
    **arguments: Any,
) -> None:
    """Show textbook K-Means step by step, as a table and an animation.

    SOURCE may also be a CSV of numeric columns. Without one, 100 generated points in four groups are used.

    Example: lastfm-clusters steps -k 4 --init k-means++ --seed 3
    """
    from ..kmeans.api import LloydOptions
    from ..pipeline.points import GENERATED_POINTS, PointOptions, write_steps
    from ..reports.steps import render_steps_text

    lloyd_options = LloydOptions(int(cluster_options.k), cluster_options.seed, init, max_iterations, tolerance)
    with open_command_context() as context:
        source = GENERATED_POINTS if source_argument is None else resolve_source(context, source_argument)
        metadata, trace = write_steps(context, source, cluster_options, PointOptions(**arguments), lloyd_options)
    print_result(render_steps_text(metadata, trace))


@cli.command("status")
def run_status() -> None:
    """List the sources, their age and snapshots, and the store's size.

    Example: lastfm-clusters status
    """
    with open_command_context() as context:
        status = get_status(context)
    print_result(render_status_text(status.path, status.size, status.sources, time.time()))


@cli.command("prune")
@options.source
@options.make_integer_option(
    "--keep", "keep_count", minimum=0, required=True, help="The number of latest snapshots to keep."
)
def run_prune(source_argument: str | None, keep_count: int) -> None:
    """Permanently delete old snapshots, of one source or of each.

    Example: lastfm-clusters prune chart --keep 52
    """
    with open_command_context() as context:
        source = None if source_argument is None else resolve_source(context, source_argument)
        deleted_count = prune_snapshots(context, source, keep_count)
    print_result(f"Deleted {format_count(deleted_count, 'snapshot')}.\n")


def _show_report(report: "SavedReport", output_format: str | None, open_page: bool) -> None:
    from ..reports.cluster.text import render_report_text

    if output_format == "text" and sys.stdout.isatty():
        print_result(render_report_text(report.result, True))
    elif output_format:
        print_result(report.files["report.txt" if output_format == "text" else f"report.{output_format}"])
    page_path = report.directory / "report.html"
    if open_page:
        import webbrowser

        if not webbrowser.open(page_path.resolve().as_uri()):
            logger.warning(f"--open found no browser. Open {page_path} yourself.")
    elif output_format == "text":
        logger.log(INTERACTIVE, f"For the page, open {page_path}")
