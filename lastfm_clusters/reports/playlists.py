"""The output of `playlists`: each playlist's files, their index, and the text."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ..analysis.playlists import CLUSTER, Playlist, Track
from ..names import get_name_key, replace_surrogates
from ..text import format_json, sanitize_text
from .formatting import format_csv, select_fields
from .layout import format_table, join_paragraphs, wrap_text

# At four bytes for a character, a temporary file's name stays under the usual limit of 255 bytes.
MAX_SLUG_CHARACTERS = 50
# The text suggests --split if a cluster's playlist has more tracks than this.
LARGE_PLAYLIST_SIZE = 500
CSV_COLUMNS = ("title", "artist", "album", "isrc", "plays", "uri")
_SPOTIFY_URI = re.compile("spotify:[!-~]+")
CSV_INSTRUCTIONS = (
    "To import a playlist, upload its .csv to an importer such as Soundiiz or TuneMyMusic. Their free "
    "plans take a few hundred tracks, and --size keeps that many."
)
URI_INSTRUCTIONS = "For Spotify, copy the lines of its .txt, and paste them into a new playlist in the desktop app."
M3U_INSTRUCTIONS = (
    "To play a playlist, open its .m3u8 file in your player. MPD finds one only inside its music directory: "
    "run mpc update, then mpc load with the file's path from there."
)
SPLIT_HINT = "For shorter playlists that are closer in style, add --split 200."


class PlaylistFiles(NamedTuple):
    """A directory, and each playlist with the contents of its files by name. The CSV is first."""

    directory: Path
    playlists: Sequence[tuple[Playlist, Mapping[str, str]]]


def render_playlist_files(
    playlists: Sequence[Playlist], directory: Path, music_directory: Path | None
) -> PlaylistFiles:
    """Return the files of `playlists`, with names that are unique even where a file system ignores case.

    With `music_directory`, which contains `directory`, the paths of the tracks in it are relative.
    """
    rendered, used_keys = [], set[str]()
    for playlist in playlists:
        slug = re.sub(r"\W+", "-", playlist.name)[:MAX_SLUG_CHARACTERS].strip("-")
        stems = (f"{playlist.cluster or 0:02}-{slug}" + (f"-{number}" if number > 1 else "") for number in count(1))
        stem = next(stem for stem in stems if get_name_key(stem) not in used_keys)
        used_keys.add(get_name_key(stem))
        contents = {f"{stem}.csv": format_csv(CSV_COLUMNS, map(attrgetter(*CSV_COLUMNS), playlist.tracks))}
        if uris := [track.uri for track in playlist.tracks if _SPOTIFY_URI.fullmatch(track.uri)]:
            contents[f"{stem}.txt"] = "\n".join(uris) + "\n"
        if tracks := [track for track in playlist.tracks if len(track.path.splitlines()) == 1]:
            entries = (_format_m3u_entry(track, directory, music_directory) for track in tracks)
            contents[f"{stem}.m3u8"] = f"#EXTM3U\n#PLAYLIST:{sanitize_text(playlist.name)}\n{''.join(entries)}"
        rendered.append((playlist, contents))
    return PlaylistFiles(directory, rendered)


def _format_m3u_entry(track: Track, directory: Path, music_directory: Path | None) -> str:
    path = track.path
    if music_directory and Path(path).is_relative_to(music_directory):
        # The two may be spelled through different symbolic links.
        path = os.path.relpath(music_directory.resolve() / Path(path).relative_to(music_directory), directory.resolve())
    # A player would take a leading "#" for a comment, and strip a leading space.
    prefix = "./" if path.startswith(("#", " ")) else ""
    description = sanitize_text(" - ".join(filter(None, [track.artist, track.title])))
    return f"#EXTINF:{round(track.duration_ms / 1000) or -1},{description}\n{prefix}{path}\n"


def render_playlist_index(files: PlaylistFiles, obsolete_names: Sequence[str] = ()) -> str:
    """Return playlists.json. `obsolete_names` are earlier files that have yet to be deleted."""
    entries = [
        {
            **select_fields(playlist, "cluster", "name", "kind"),
            "file": replace_surrogates(str(files.directory / next(iter(contents)))),
            "files": list(contents),
            "tracks": len(playlist.tracks),
        }
        for playlist, contents in files.playlists
    ]
    return format_json({"playlists": entries} | ({"obsolete": obsolete_names} if obsolete_names else {}))


def render_playlists_text(files: PlaylistFiles, is_split: bool) -> str:
    """Return a table of the playlists, and how to play or import them."""
    playlists = [playlist for playlist, _ in files.playlists]
    rows = [[f"{item.cluster or 0:02}", item.name, f"{len(item.tracks):,}"] for item in playlists]
    suffixes = {Path(name).suffix for _, contents in files.playlists for name in contents}
    instructions = f"{CSV_INSTRUCTIONS} {URI_INSTRUCTIONS if '.txt' in suffixes else ''}"
    is_large = any(item.kind == CLUSTER and len(item.tracks) > LARGE_PLAYLIST_SIZE for item in playlists)
    return join_paragraphs(
        format_table([["", "Playlist", "Tracks"], *rows], "<<>"),
        [sanitize_text(f"The files are in {files.directory}")],
        wrap_text(M3U_INSTRUCTIONS if ".m3u8" in suffixes else instructions),
        wrap_text(SPLIT_HINT) if is_large and not is_split else [],
    )
