"""Loading a source's artists without the network: from its file, or from its latest snapshot."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from ..config import ClusterOptions, Settings
from ..exceptions import InputError
from ..models import Snapshot
from ..periods import check_period
from ..readers.parsers.memory import TagTable, read_memory_table
from ..readers.source import get_change_time, has_tag_table, read_artists
from ..readers.summary import FileContents
from ..sources import SOURCE_FORMS, Source, SourceArgument
from ..tags.filter import FilteredSnapshot, filter_snapshot
from ..tags.overrides import Overrides
from .context import Context
from .selection import select_offline_source

logger = logging.getLogger(__name__)

# The value of --columns, from role to column name. None means the ones that the source has stored.
ColumnRoles = Mapping[str, str] | None
TableOrSource: TypeAlias = "SourceArgument | TagTable"


def load_source(
    context: Context, argument: "TableOrSource | None", columns: ColumnRoles = None
) -> tuple[Source, Snapshot]:
    """Return the source that `argument` names, or the default one, with its artists. It may be a table in memory."""
    if argument is None or isinstance(argument, str | os.PathLike):
        source = select_offline_source(context, argument)
        return source, load_latest_snapshot(context, source, columns)
    with redact_input_errors(context.settings):
        contents = read_memory_table(argument, columns)
    _check_contents_for_secrets(contents, context.settings, "the table")
    # A table is never stored, so its key only tells two tables apart.
    return Source("table", f"table:{id(argument)}", "table"), contents.snapshot


def read_fetch_input(context: Context, source: Source, columns: ColumnRoles) -> FileContents | None:
    """Return the contents of `source`'s file, or None if a service lists its artists."""
    return _read_source_file(context, source, columns) if source.path else None


def _read_source_file(context: Context, source: Source, columns: ColumnRoles) -> FileContents:
    """Return the contents of `source`'s file, and log its warnings. Raise InputError if it holds a secret."""
    with _prepare_reading(context, source, columns) as (path, effective_columns):
        contents = read_artists(path, effective_columns, context.data_directory, context.track_progress)
    _check_contents_for_secrets(contents, context.settings, str(source.path))
    for warning in contents.warnings:
        logger.warning(context.settings.secret_pattern.sub("[secret]", warning))
    return contents


@contextmanager
def _prepare_reading(context: Context, source: Source, columns: ColumnRoles) -> Iterator[tuple[Path, ColumnRoles]]:
    """Provide `source`'s path, and `columns` or else the stored ones. The body's errors are redacted."""
    if not source.path or not source.path.exists():
        raise InputError(f"There is no file {source.path}. A source is {SOURCE_FORMS}.")
    stored_columns = context.load_state(source).columns
    has_stored_columns = columns is None and stored_columns
    hint = " This file has stored --columns; --columns auto clears them." if has_stored_columns else ""
    with redact_input_errors(context.settings, hint):
        yield source.path, (stored_columns if columns is None else columns) or None


@contextmanager
def redact_input_errors(settings: Settings, suffix: str = "") -> Iterator[None]:
    """Remove secrets from an InputError of the body, which may quote a line of a file, and append `suffix`."""
    try:
        yield
    except InputError as error:
        # Not chained, because the original message can quote a secret.
        raise InputError(settings.secret_pattern.sub("[secret]", str(error)) + suffix) from None


def load_latest_snapshot(context: Context, source: Source, columns: ColumnRoles = None) -> Snapshot:
    """Return a tag table's artists, or else the latest snapshot. Raise InputError if a fetch is needed first."""
    latest, state = context.store.snapshots.get_latest_metadata(source.key), context.load_state(source)
    stored_columns = state.columns or {}
    has_new_columns = columns is not None and columns != stored_columns
    if not latest or (source.path and (has_new_columns or "tag" in stored_columns)):
        if source.path and (table := _read_tag_table(context, source, columns)):
            return table
        qualifier = " with these --columns" if columns else ""
        raise InputError(
            f"{source.label} has not been fetched yet{qualifier}. To fetch it and cluster it, run{qualifier}: "
            f"lastfm-clusters refresh {source.shell_argument} --format text"
        )
    # A changed file may have become a tag table.
    if (
        source.path
        and source.path.exists()
        and get_change_time(source.path, context.data_directory) > (state.fetch_started_at or 0)
    ):
        with suppress(InputError):
            if table := _read_tag_table(context, source, columns):
                return table
        logger.warning(
            f"{source.label} has changed since its last fetch. This run uses the fetched snapshot. To update it, run: "
            f"lastfm-clusters fetch {source.shell_argument}"
        )
    return context.store.snapshots.load_snapshot(latest.id)


def prepare_snapshot(context: Context, snapshot: Snapshot, options: ClusterOptions) -> FilteredSnapshot:
    """Return `snapshot` with the overrides and tag filters applied, and warn about misspelled overrides."""
    check_period(snapshot, options.period)
    warn_about_misspellings(snapshot, context.overrides)
    return filter_snapshot(snapshot, options, context.overrides)


def warn_about_misspellings(snapshot: Snapshot, overrides: Overrides) -> None:
    """Log a warning for each name in `overrides` that only nearly matches an artist of `snapshot`."""
    for name, similar_name in overrides.find_misspellings(snapshot).items():
        logger.warning(f"corrections.toml has {name!r}, which matches no artist. Did you mean {similar_name!r}?")


def _read_tag_table(context: Context, source: Source, columns: ColumnRoles) -> Snapshot | None:
    with _prepare_reading(context, source, columns) as (path, effective_columns):
        if not has_tag_table(path, effective_columns, context.data_directory):
            return None
    contents = _read_source_file(context, source, columns)
    if not contents.has_tags:
        return None
    # A tag table is never fetched, so this is the only chance to report what was skipped.
    if contents.remarks and source.kind == "file":
        logger.info(f"{contents.summary}.")
    return contents.snapshot


def _check_contents_for_secrets(contents: FileContents, settings: Settings, source_name: str) -> None:
    artists = contents.snapshot.artists
    names = [artist.name for artist in artists]
    tags = set[str]().union(*(artist.tags for artist in artists), *contents.genres.values())
    reject_secrets([*names, *tags, contents.summary], settings, source_name)


def reject_secrets(texts: Iterable[str], settings: Settings, source_name: str) -> None:
    """Raise InputError if any of `texts`, which were read from `source_name`, contains a secret."""
    if settings.secret_pattern.search("\n".join(texts)):
        raise InputError(
            f"Cannot read {source_name}: it contains your Last.fm key or ListenBrainz token, which would be "
            "sent or written as an artist, a title or a tag. Remove that line, or name another source."
        )
