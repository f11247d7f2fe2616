"""The `playlists` command: read a source's songs again, and replace the playlist files of a directory."""

import json
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..analysis.playlists import Playlist, build_playlists
from ..config import CountOrAuto
from ..exceptions import InputError, validate_integer
from ..fileio import write_files
from ..output_files import PLAYLIST_INDEX_NAME, is_output_path, resolve_output_directory
from ..readers.source import read_tracks
from ..reports.playlists import PlaylistFiles, render_playlist_files, render_playlist_index
from ..sources import Source
from ..text import format_truncated_list
from .context import Context
from .loading import redact_input_errors, reject_secrets
from .queries import load_clustering

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlaylistOptions:
    """The options of `playlists`. None means the last clustering's k, all time, no split, and every track."""

    k: CountOrAuto | None = None
    period: str | None = None
    split: int | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        for name in ("split", "size"):
            if (value := getattr(self, name)) is not None:
                validate_integer(value, 1, name)


def load_playlists(context: Context, source: Source, options: PlaylistOptions) -> list[Playlist]:
    """Return the songs in `source`'s file as playlists."""
    if not source.path:
        raise InputError(f"{source.label} lists artists but no tracks. Playlists need an export with titles.")
    if not source.path.exists():
        raise InputError(f"There is no file {source.path}. Tracks are never stored, so playlists need the file.")
    result = load_clustering(context, source, options.period, options.k)
    for entry, similar in context.overrides.find_playlist_misspellings(result.filtered.snapshot).items():
        logger.warning(f"[playlists] has {entry!r}, which matches no artist or genre. Did you mean {similar!r}?")

    def get_artist_key(name: str) -> str:
        return "\n".join(result.filtered.resolve_artist_keys(name))

    columns = context.load_state(source).columns or None
    with redact_input_errors(context.settings):
        songs = read_tracks(
            source.path, columns, context.data_directory, result.period, get_artist_key, context.track_progress
        )
    texts = {text for song in songs for text in (*song.names, song.title, song.album, song.path)}
    reject_secrets(texts, context.settings, str(source.path))
    return build_playlists(result, songs, options.split, options.size)


def write_playlists(
    context: Context, source: Source, options: PlaylistOptions, output_directory: Path | None
) -> PlaylistFiles:
    """Write the files of `load_playlists`. Only those that the directory's index lists are replaced or deleted."""
    directory = output_directory or context.get_source_directory(source) / "playlists"
    playlists = load_playlists(context, source, options)
    if paths := [track.path for item in playlists for track in item.tracks if len(track.path.splitlines()) > 1]:
        logger.warning(f"An .m3u8 file cannot list a path with a line break: {format_truncated_list(paths, 5)}.")
    music_directory = Path(os.path.abspath(source.path or ""))
    is_inside = directory.resolve().is_relative_to(music_directory.resolve())
    files = render_playlist_files(playlists, directory, music_directory if is_inside else None)
    contents = {name: text for _, texts in files.playlists for name, text in texts.items()}
    listed_names = [name for name in _list_indexed_names(directory) if is_output_path(directory / name)]
    resolve_output_directory(directory, directory, [PLAYLIST_INDEX_NAME, *contents, *listed_names], source.path)
    for name in sorted(contents.keys() - listed_names):
        if (directory / name).exists():
            raise InputError(
                f"{directory / name} is not listed in {PLAYLIST_INDEX_NAME}, so it will not be replaced. "
                "Move it, or choose another directory with --out."
            )
    # The index comes first and lists the obsolete files until they are deleted, so that a kill orphans none.
    obsolete_names = [name for name in listed_names if name not in contents]
    write_files(directory, {PLAYLIST_INDEX_NAME: render_playlist_index(files, obsolete_names), **contents})
    for name in obsolete_names:
        (directory / name).unlink(missing_ok=True)
    write_files(directory, {PLAYLIST_INDEX_NAME: render_playlist_index(files)})
    return files


def _list_indexed_names(directory: Path) -> list[str]:
    """Return the file names that `directory`'s index lists. A damaged index lists none."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = json.loads((directory / PLAYLIST_INDEX_NAME).read_bytes())
        names = [name for entry in index["playlists"] for name in _list_entry_names(directory, entry)]
        return [Path(name).name for name in (*names, *index.get("obsolete", []))]
    return []


def _list_entry_names(directory: Path, entry: Mapping[str, str]) -> list[str]:
    """Release 3.0 listed only the CSV, and also wrote a .txt file if that has a Spotify URI."""
    if "files" in entry:
        return list(entry["files"])
    path = directory / Path(entry["file"]).name
    has_uris = path.exists() and b',"spotify:' in path.read_bytes()
    return [path.name, path.with_suffix(".txt").name] if has_uris else [path.name]
