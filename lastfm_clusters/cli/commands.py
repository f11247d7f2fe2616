"""The commands. Each imports NumPy, SciPy and requests only if it needs them, as they dominate start-up."""

import logging
import sys
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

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
    from ..pipeline.cluster import SavedReport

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
      tag:NAME, country:NAME     a tag's or a country's top artists
    """


@cli.command("fetch")
@options.source
@options.add_fetch_options
def run_fetch(source_argument: str | None, fetch_options: FetchOptions) -> None:
    """Fetch a source's artists and tags, and save a snapshot.

    Example: lastfm-clusters fetch listenbrainz::month --limit 500
    """
    from ..pipeline.fetch import fetch_source, read_fetch_input

    with open_command_context() as context:
        source = select_fetch_source(context, source_argument)
        contents = read_fetch_input(context, source, fetch_options)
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
    from ..pipeline.cluster import ReportOptions, cluster_source

    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        report_options = ReportOptions(fresh, output_directory, columns, title)
        report = cluster_source(context, source, cluster_options, report_options)
        _show_report(report, output_format, open_page)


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
    from ..pipeline.cluster import ReportOptions
    from ..pipeline.refresh import refresh_source

    with open_command_context(quiet=True) as context:
        report_options = ReportOptions(fresh, output_directory, title=title)
        report = refresh_source(context, source_argument, fetch_options, cluster_options, report_options)
        _show_report(report, output_format, open_page)


@cli.command("explain")
@click.argument("artist")
@options.source
@options.make_format_option()
def run_explain(artist: str, source_argument: str | None, output_format: str) -> None:
    """Explain why an artist is in its cluster, in the latest clustering.

    Example: lastfm-clusters explain "kendrick lamar"
    """
    from ..analysis.explain import explain_artist
    from ..pipeline import queries
    from ..pipeline.trends import attach_chart_runs
    from ..reports.explain import render_explanation_json, render_explanation_text

    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        result = attach_chart_runs(context, source, queries.load_last_clustering(context, source))
    renderers = {"text": render_explanation_text, "json": render_explanation_json}
    print_result(renderers[output_format](result, explain_artist(result, artist)))


@cli.command("changes")
@options.source
@click.option(
    "--since",
    type=options.parse_time_range,
    metavar="DATE",
    help="Compare with the snapshot of this day (UTC).",
)
@click.option("--until", type=options.parse_time_range, metavar="DATE", help="End at the last snapshot up to this day.")
@options.make_format_option("csv")
def run_changes(
    source_argument: str | None, since: TimeRange | None, until: TimeRange | None, output_format: str
) -> None:
    """List the changes since the previous clustering.

    Example: lastfm-clusters changes --since 2027-01-01
    """
    from ..pipeline import queries
    from ..reports.changes import render_changes_csv, render_changes_json, render_changes_text

    with open_command_context() as context:
        result = queries.query_changes(context, select_offline_source(context, source_argument), since, until)
    renderers = {
        "text": render_changes_text,
        "json": render_changes_json,
        "csv": render_changes_csv,
    }
    print_result(renderers[output_format](result))


@cli.command("timeline")
@options.source
@click.option(
    "--by",
    type=click.Choice(["year", "month"], case_sensitive=False),
    help="By default, month for a span of up to three years.",
)
@options.make_format_option("csv")
@options.output_directory
def run_timeline(
    source_argument: str | None, by: str | None, output_format: str, output_directory: Path | None
) -> None:
    """Show each cluster's share of an export's plays over the years.

    Example: lastfm-clusters timeline my_spotify_data.zip --by year
    """
    from ..analysis.timeline import build_timeline
    from ..pipeline import figures, queries
    from ..reports.figures.timeline import render_timeline_svg
    from ..reports.timeline import render_timeline_csv, render_timeline_json, render_timeline_text

    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        timeline = build_timeline(queries.cluster_latest_snapshot(context, source), by)
        figures.write_svg_figure(
            context, source, output_directory, "timeline.svg", partial(render_timeline_svg, timeline)
        )
    renderers = {
        "text": render_timeline_text,
        "json": render_timeline_json,
        "csv": render_timeline_csv,
    }
    print_result(renderers[output_format](timeline))


@cli.command("playlists")
@options.source
@options.make_integer_option("--size", help="Keep the first N tracks of each playlist.")
@options.make_format_option()
@options.output_directory
def run_playlists(
    source_argument: str | None, size: int | None, output_format: str, output_directory: Path | None
) -> None:
    """Write a playlist of an export's tracks for each cluster.

    Example: lastfm-clusters playlists liked.csv --size 200
    """
    from ..output_files import PLAYLIST_INDEX_NAME
    from ..pipeline.playlists import load_playlists, save_playlist_files
    from ..reports.playlists import render_playlist_files, render_playlists_text

    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        playlists = load_playlists(context, source, size)
        directory = output_directory or context.get_source_directory(source) / "playlists"
        files = render_playlist_files(playlists, directory)
        save_playlist_files(directory, files, source)
    print_result(files[PLAYLIST_INDEX_NAME] if output_format == "json" else render_playlists_text(playlists, directory))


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
    from ..pipeline import figures, queries
    from ..pipeline.loading import load_latest_snapshot
    from ..reports.comparison import render_comparison_csv, render_comparison_json, render_comparison_text
    from ..reports.figures.comparison import render_comparison_svg

    with open_command_context() as context:
        sources = [resolve_source(context, a), resolve_source(context, b)]
        snapshots = [load_latest_snapshot(context, source) for source in sources]
        comparison = queries.compare_snapshots(sources, snapshots, cluster_options, context.overrides)
        figures.write_svg_figure(
            context, sources[0], output_directory, "compare.svg", partial(render_comparison_svg, comparison)
        )
    renderers = {
        "text": render_comparison_text,
        "json": render_comparison_json,
        "csv": render_comparison_csv,
    }
    print_result(renderers[output_format](comparison))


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
    columns: Sequence[str] | None,
    standardize: bool,
    output_format: str,
    output_directory: Path | None,
    cluster_options: ClusterOptions,
) -> None:
    """Score each number of clusters, and suggest one.

    SOURCE may also be a CSV of numeric columns.

    Example: lastfm-clusters choose-k listenbrainz --max 24
    """
    from ..kmeans.api import sweep_k
    from ..pipeline import figures, points
    from ..reports.figures.sweep import render_sweep_svg
    from ..reports.sweep import render_sweep_json, render_sweep_text

    if min_k > max_k:
        raise click.UsageError(f"--min is {min_k}, which is above --max, {max_k}.")
    with open_command_context() as context:
        source = select_offline_source(context, source_argument)
        metadata, trace_input = points.load_points(context, source, cluster_options, columns, standardize)
        sweep = sweep_k(trace_input.dataset, min_k, max_k, cluster_options.seed)
        if output_format == "json" and trace_input.column_notes:
            logger.info(" ".join(trace_input.column_notes))
        figures.write_svg_figure(
            context, source, output_directory, "choose-k.svg", partial(render_sweep_svg, metadata, sweep)
        )
    if output_format == "json":
        print_result(render_sweep_json(metadata, sweep))
    else:
        print_result(render_sweep_text(metadata, sweep, trace_input.column_notes))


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
    columns: Sequence[str] | None,
    standardize: bool,
    output_directory: Path | None,
    cluster_options: ClusterOptions,
) -> None:
    """Show textbook K-Means step by step, as a table and an animation.

    SOURCE may also be a CSV of numeric columns. Without one, 100 generated points in four groups are used.

    Example: lastfm-clusters steps -k 4 --init k-means++ --seed 3
    """
    from ..analysis.trace import trace_lloyd
    from ..kmeans.api import LloydOptions
    from ..pipeline import figures, points
    from ..reports.steps import render_steps_page, render_steps_text

    lloyd_options = LloydOptions(int(cluster_options.k), cluster_options.seed, init, max_iterations, tolerance)
    with open_command_context() as context:
        source = None if source_argument is None else resolve_source(context, source_argument)
        metadata, trace_input = points.load_points(context, source, cluster_options, columns, standardize)
        trace = trace_lloyd(trace_input, lloyd_options)
        figures.write_figure(context, source, output_directory, "steps.html", render_steps_page(metadata, trace))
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
