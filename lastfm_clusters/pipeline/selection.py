"""Selection of a command's source: from its SOURCE argument, from a stored key, or by default."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from ..fileio import write_files
from ..sources import SAMPLE_NOTE, Source, SourceArgument, parse_source
from .context import Context

logger = logging.getLogger(__name__)

# It holds the source key of the last `refresh` that had no SOURCE.
DEFAULT_SOURCE_FILE_NAME = "refresh.default"


def resolve_source(context: Context, argument: SourceArgument) -> Source:
    """Return the source that `argument` names. A file keeps the key under which it was first stored."""
    source = parse_source(argument)
    if source.kind != "file":
        return source
    return replace(source, key=context.store.source_states.find_file_key(source.key))


def resolve_stored_source(context: Context, source_key: str) -> Source:
    """Return the source that is stored under `source_key`, with a file's current path."""
    relative_path = context.store.source_states.load_state(source_key).relative_path
    if not relative_path:
        return parse_source(source_key)
    path = Path(os.path.normpath(context.data_directory.resolve() / relative_path))
    return replace(parse_source(path if path.exists() else Path(source_key)), key=source_key)


def select_fetch_source(context: Context, argument: SourceArgument | None) -> Source:
    """Return the source that `argument` names, or the default of `fetch` and `refresh`."""
    if argument is not None:
        return resolve_source(context, argument)
    snapshots = context.store.snapshots
    # A cron job that has lost its key must fail instead of switching to another chart.
    if context.settings.get_text("LASTFM_API_KEY") or snapshots.get_latest_metadata("chart"):
        source = parse_source("chart")
    else:
        source = parse_source("listenbrainz")
        if not snapshots.get_latest_metadata(source.key):
            logger.warning("LASTFM_API_KEY is not set, so the source is listenbrainz, which needs no key.")
    _warn_if_default_changed(context, source)
    return source


def select_offline_source(context: Context, argument: SourceArgument | None) -> Source:
    """Return the source that `argument` names, or the default of the commands that do not fetch."""
    if argument is not None:
        return resolve_source(context, argument)
    store = context.store
    key = "chart" if store.snapshots.get_latest_metadata("chart") else store.source_states.find_last_fetched_key()
    if not key:
        logger.info(f"Nothing has been fetched yet, so this is the sample. {SAMPLE_NOTE}")
        return parse_source("sample")
    source = resolve_stored_source(context, key)
    _warn_if_default_changed(context, source)
    return source


def save_default_source(context: Context, source: Source) -> None:
    """Record the source of a `refresh` that had no SOURCE."""
    if _load_default_key(context) != source.key:
        write_files(context.data_directory, {DEFAULT_SOURCE_FILE_NAME: source.key})


def _load_default_key(context: Context) -> str:
    path = context.data_directory / DEFAULT_SOURCE_FILE_NAME
    return path.read_text("utf-8", "replace") if path.exists() else ""


def _warn_if_default_changed(context: Context, source: Source) -> None:
    previous_key = _load_default_key(context)
    if previous_key and previous_key != source.key:
        logger.warning(
            f"With no SOURCE, this run uses {source.label}, but the previous refresh used {previous_key}. "
            "Name the source to choose one."
        )
