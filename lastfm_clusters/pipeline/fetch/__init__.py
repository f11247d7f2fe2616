"""Fetching a source: `service` and `file` build its snapshot, and `snapshot` saves it."""

from ...config import ClusterOptions, FetchOptions
from ...readers.summary import FileContents
from ...sources import Source
from ..context import Context
from ..loading import warn_about_misspellings
from .file import fetch_file
from .service import fetch_service_list
from .snapshot import Fetched


def fetch_source(
    context: Context,
    source: Source,
    contents: FileContents | None,
    options: FetchOptions,
    cluster_options: ClusterOptions,
) -> Fetched:
    """Fetch `source`: a file with these `contents`, or else a service's list."""
    if contents:
        fetched = fetch_file(context, source, contents, options, cluster_options)
    else:
        fetched = fetch_service_list(context, source, options, cluster_options)
    # Under a period, the clustering that follows filters the snapshot again, and warns then.
    if not cluster_options.period:
        warn_about_misspellings(fetched.filtered.snapshot, context.overrides)
    return fetched
