"""The library's functions, which call the pipeline as the commands do."""

import os
from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

from ..analysis.comparison import Comparison
from ..analysis.playlists import Playlist
from ..analysis.timeline import build_timeline
from ..config import ClusterOptions, CountOrAuto, FetchOptions
from ..exceptions import validate_flag
from ..pipeline.context import open_context
from ..pipeline.fetch import fetch_source
from ..pipeline.fetch.snapshot import Fetched
from ..pipeline.loading import read_fetch_input
from ..pipeline.playlists import PlaylistOptions, load_playlists
from ..pipeline.queries import load_clustering, load_comparison
from ..pipeline.report import ReportOptions, load_report
from ..pipeline.selection import select_fetch_source, select_offline_source
from ..readers.columns import parse_columns
from ..readers.parsers.memory import TagTable
from ..sources import SourceArgument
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
        contents = read_fetch_input(context, resolved, options.columns)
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
    report_options = ReportOptions(validate_flag(fresh, "fresh"), columns=_parse_optional_columns(columns))
    # A table has no history, so it neither needs nor migrates the store.
    with open_context(use_store=isinstance(source, str | os.PathLike | None)) as context:
        return Report.from_result(load_report(context, source, options, report_options))


def timeline(
    source: SourceArgument | None = None,
    by: str | None = None,
    *,
    k: CountOrAuto | None = None,
    period: str | None = None,
) -> Timeline:
    """Split a dated export's plays by period and cluster, with the other options of its last clustering.

    Args:
        source: The path of a fetched export. The default is as for `cluster`.
        by: "year" or "month". By default, months if the bulk of the plays spans up to three years.
        k: The number of clusters, instead of that of the last clustering.
        period: Use only the plays of this period, as in `cluster`. It is never inherited.

    Returns:
        A Timeline with every period from the first play to the last.

    Raises:
        InputError: If the source has no dated plays.
    """
    with open_context() as context:
        result = load_clustering(context, select_offline_source(context, source), period, k)
    return Timeline(**vars(build_timeline(result, by)))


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
        return load_comparison(context, [a, b], options)


def playlists(
    source: SourceArgument | None = None,
    *,
    k: CountOrAuto | None = None,
    period: str | None = None,
    split: int | None = None,
    size: int | None = None,
) -> list[Playlist]:
    """Split a fetched export's tracks among its clusters, with the other options of its last clustering.

    It writes no file.

    Args:
        source: The path of a fetched export that has titles. The default is as for `cluster`.
        k: The number of clusters, instead of that of the last clustering.
        period: Use only the plays of this period, as in `cluster`. It is never inherited.
        split: Divide each cluster of more tracks than this into playlists of about this many.
        size: Keep only this many tracks of each playlist.

    Returns:
        Each Playlist, with `cluster`, `name`, `kind` and `tracks`: the user's own, the clusters', and any other tracks.

    Raises:
        InputError: If the source has no titles, or its file is gone.
    """
    options = PlaylistOptions(k, period, split, size)
    with open_context() as context:
        return load_playlists(context, select_offline_source(context, source), options)


def _parse_optional_columns(columns: Mapping[str, str] | str | None) -> Mapping[str, str] | None:
    return None if columns is None else parse_columns(columns)
