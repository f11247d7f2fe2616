"""Fetching a source: `service` and `file` build its snapshot, and `snapshot` saves it."""

from dataclasses import replace

from ...config import DEFAULT_HISTORY_LIMIT, ClusterOptions, FetchOptions
from ...exceptions import InputError
from ...readers.summary import FileContents
from ...sources import Source
from ..context import Context
from ..loading import warn_about_misspellings
from .file import fetch_file
from .scrobbles import fetch_scrobbles
from .service import fetch_service_list
from .snapshot import Fetched


def fetch_source(
    context: Context,
    source: Source,
    contents: FileContents | None,
    options: FetchOptions,
    cluster_options: ClusterOptions,
) -> Fetched:
    """Fetch `source`: a file with these `contents`, or else a user's history or a service's list."""
    if options.columns and not contents:
        raise InputError(f"--columns applies to files, and {source.label} is not a file.")
    if source.is_user_history:
        contents = fetch_scrobbles(context, source, options)
        options = replace(options, limit=options.limit or context.load_state(source).limit or DEFAULT_HISTORY_LIMIT)
    if contents:
        fetched = fetch_file(context, source, contents, options, cluster_options)
    else:
        fetched = fetch_service_list(context, source, options, cluster_options)
    # Under a period, the clustering that follows filters the snapshot again, and warns then.
    if not cluster_options.period:
        warn_about_misspellings(fetched.filtered.snapshot, context.overrides)
    return fetched
