"""The library's functions, which call the pipeline as the commands do."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from ..analysis.comparison import Comparison
from ..analysis.history import cluster_snapshot
from ..analysis.playlists import Playlist
from ..config import ClusterOptions, CountOrAuto, FetchOptions, Settings
from ..exceptions import validate_integer
from ..models import Snapshot
from ..pipeline.cluster import continue_history, load_runs
from ..pipeline.context import Context, open_context
from ..pipeline.fetch import fetch_source, read_fetch_input
from ..pipeline.fetch.snapshot import Fetched
from ..pipeline.loading import load_latest_snapshot, load_memory_table, prepare_snapshot
from ..pipeline.playlists import load_playlists
from ..pipeline.queries import cluster_latest_snapshot, compare_snapshots
from ..pipeline.selection import resolve_source, select_fetch_source, select_offline_source
from ..pipeline.trends import load_genre_counts
from ..readers.columns import parse_columns
from ..readers.parsers.memory import TagTable
from ..sources import Source, SourceArgument, make_table_source
from ..tags.overrides import load_overrides
from .results import Report, Timeline


class ClusterKeywords(TypedDict, total=False):
    """The clustering options that `cluster` and `compare` take as keywords."""

    seed: int
    distance: str
    weighting: str
    top_tags: CountOrAuto
    raw_tags: bool
    ignore_tags: Sequence[str]
    period: str | None


def fetch(
    source: SourceArgument | None = None,
    *,
    limit: int | None = None,
    max_age: str | float = FetchOptions.max_age,
    force: bool = False,
    tags_from: str | None = None,
    columns: Mapping[str, str] | str | None = None,
) -> Fetched:
    """Fetch a source's artists and tags, and save a snapshot and records.json in the data directory.

    Args:
        source: "listenbrainz", "listenbrainz:NAME", "chart", "user:NAME", "tag:NAME", "country:NAME", or the
            path of an export. By default "chart" if LASTFM_API_KEY is set, and otherwise "listenbrainz".
        limit: The number of top artists to look up. By default the source's last limit, else 100, or all of a file.
        max_age: The age from which cached tags are requested again: seconds, or text such as "12h".
        force: Accept a much shorter list, lost tags or lost months instead of raising Failure.
        tags_from: For a file, "lastfm", "musicbrainz", or "file" for its own genre column. By default the last
            choice, else "lastfm" if a key is set.
        columns: For a file, the column of each role, such as {"artist": "Band", "plays": "Count"}.

    Returns:
        A Fetched, with `artists`, `tags_from`, `is_new`, `failed` and the path of the `records`.

    Raises:
        InputError: If an argument, a setting or the file is invalid.
        Failure: If the service is unavailable. The last snapshot is kept.
    """
    options = FetchOptions(limit, max_age, force, tags_from, _parse_optional_columns(columns))
    with open_context() as context:
        resolved = select_fetch_source(context, source)
        contents = read_fetch_input(context, resolved, options)
        return fetch_source(context, resolved, contents, options, ClusterOptions())


def cluster(
    source: "SourceArgument | TagTable | None" = None,
    k: CountOrAuto = ClusterOptions.k,
    *,
    fresh: bool = False,
    columns: Mapping[str, str] | str | None = None,
    **keywords: Unpack[ClusterKeywords],
) -> Report:
    """Cluster a source's latest snapshot, or a table. It makes no request, writes no file and changes no history.

    Args:
        source: A fetched source (see `fetch`), the path of a tag table, or "sample". By default "chart" if
            it has a snapshot, else the source fetched last, else "sample". Or a tag table in memory: a dict from
            each artist to its tag weights, a list of Records, or a DataFrame with artist, tag and weight.
        k: The number of clusters, up to 500, or "auto" for the suggestion of `choose_k`.
        fresh: Search from scratch instead of starting from the source's previous clusters.
        columns: For a tag table, the columns of the roles "artist", "tag" and "weight".
        seed: The seed of the random choices. The default is 0.
        distance: "euclidean" (the default), "cosine" or "pearson".
        weighting: "genres" (the default) also counts each genre toward its parents, "frequency" uses the
            plain weights, and "tfidf" favors rare tags.
        top_tags: Keep only this many top tags. 0 keeps all, and "auto" (the default) the top 1,000 and any
            that three artists share.
        raw_tags: Use the tags and weights as given, without merging, dropping or scaling.
        ignore_tags: Further tags to drop.
        period: Use only a dated export's plays of "2024", "2024-05", "2020..2023" or "2024-03..2024-08".

    Returns:
        The Report that the `cluster` command would write.

    Raises:
        InputError: If an argument is invalid, or the source has not been fetched.
    """
    options = ClusterOptions(k, **keywords)
    column_roles = _parse_optional_columns(columns)
    if source is not None and not isinstance(source, str | os.PathLike):
        # A table has no history, so the store is not opened.
        settings = Settings()
        snapshot = load_memory_table(settings, source, column_roles)
        filtered = prepare_snapshot(snapshot, options, load_overrides(settings.data_directory))
        return Report.from_result(cluster_snapshot(make_table_source(source), filtered))
    with open_context() as context:
        resolved = select_offline_source(context, source)
        filtered = prepare_snapshot(load_latest_snapshot(context, resolved, column_roles), options, context.overrides)
        runs = [] if fresh else load_runs(context, resolved, filtered)
        result = continue_history(context, resolved, filtered, runs)
        return Report.from_result(replace(result, genre_history=load_genre_counts(context, resolved, result)[0]))


def timeline(source: SourceArgument | None = None, by: str | None = None) -> Timeline:
    """Split a dated export's plays by period and cluster, with the options of its last clustering.

    Args:
        source: The path of a fetched export. The default is as for `cluster`.
        by: "year" or "month". By default, months for a span of up to three years.

    Returns:
        A Timeline with every period from the first play to the last.

    Raises:
        InputError: If the source has no dated plays.
    """
    with open_context() as context:
        result = cluster_latest_snapshot(context, select_offline_source(context, source))
    return Report.from_result(result).timeline(by)


def compare(
    a: "SourceArgument | TagTable",
    b: "SourceArgument | TagTable",
    k: CountOrAuto = ClusterOptions.k,
    **keywords: Unpack[ClusterKeywords],
) -> Comparison:
    """Cluster the artists of two sources together, and measure how the sources differ.

    Args:
        a: The first source, in any form that `cluster` takes.
        b: The second source.
        k: The number of clusters, or "auto".
        **keywords: `seed`, `distance`, `weighting`, `top_tags`, `raw_tags`, `ignore_tags` and `period`.

    Returns:
        A Comparison with each source's share of each cluster.

    Raises:
        InputError: If an argument is invalid, or a source has not been fetched.
    """
    options = ClusterOptions(k, **keywords)
    with open_context() as context:
        first, first_snapshot = _load_source(context, a)
        second, second_snapshot = _load_source(context, b)
        return compare_snapshots([first, second], [first_snapshot, second_snapshot], options, context.overrides)


def playlists(source: SourceArgument | None = None, *, size: int | None = None) -> list[Playlist]:
    """Split a fetched export's tracks among the clusters of its last clustering. It writes no file.

    Args:
        source: The path of a fetched export that has titles. The default is as for `cluster`.
        size: Keep only this many tracks of each playlist.

    Returns:
        A Playlist, with `cluster`, `name` and `tracks`, for each cluster, and one for any other tracks.

    Raises:
        InputError: If the source has no titles, or its file is gone.
    """
    size = None if size is None else validate_integer(size, 1, "size")
    with open_context() as context:
        return load_playlists(context, select_offline_source(context, source), size)


def _load_source(context: Context, argument: "SourceArgument | TagTable") -> tuple[Source, Snapshot]:
    if not isinstance(argument, str | os.PathLike):
        return make_table_source(argument), load_memory_table(context.settings, argument)
    source = resolve_source(context, argument)
    return source, load_latest_snapshot(context, source)


def _parse_optional_columns(columns: Mapping[str, str] | str | None) -> Mapping[str, str] | None:
    return None if columns is None else parse_columns(columns)
