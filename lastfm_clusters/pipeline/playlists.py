"""The `playlists` command: read a source's tracks again, and save them by cluster."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..analysis.playlists import Playlist, build_playlists
from ..exceptions import InputError
from ..fileio import write_files
from ..output_files import PLAYLIST_INDEX_NAME, check_output_paths, is_output_path
from ..readers.source import read_tracks
from ..sources import Source
from .context import Context
from .loading import redact_input_errors, reject_secrets
from .queries import load_last_clustering


def load_playlists(context: Context, source: Source, size: int | None) -> list[Playlist]:
    """Return the tracks in `source`'s file, split by its last clustering. Each playlist has at most `size`."""
    if not source.path:
        raise InputError(f"{source.label} lists artists but no tracks. Playlists need an export with titles.")
    if not source.path.exists():
        raise InputError(f"There is no file {source.path}. Tracks are never stored, so playlists need the file.")
    result = load_last_clustering(context, source)
    columns = context.load_state(source).columns or None
    with redact_input_errors(context.settings):
        row_plays = read_tracks(source.path, columns, context.data_directory, result.period)
    texts = {text for row in row_plays for text in (*row.names, row.title, row.album)}
    reject_secrets(texts, context.settings, str(source.path))
    return build_playlists(result, row_plays, size)


def save_playlist_files(directory: Path, files: Mapping[str, str], source: Source) -> None:
    """Write `files` to `directory`, and delete the other playlists that its earlier index lists."""
    obsolete_names = [name for name in _list_indexed_names(directory) if name not in files]
    check_output_paths(directory, directory, [*files, *obsolete_names], source.path)
    write_files(directory, files)
    for name in obsolete_names:
        (directory / name).unlink(missing_ok=True)


def _list_indexed_names(directory: Path) -> list[str]:
    """Return the playlist files that `directory`'s index lists. A damaged index lists none."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        entries = json.loads((directory / PLAYLIST_INDEX_NAME).read_bytes())["playlists"]
        names = [Path(entry["file"]).stem + suffix for entry in entries for suffix in (".csv", ".txt")]
        return [name for name in names if is_output_path(directory / name)]
    return []
