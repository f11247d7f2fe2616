"""The output of `playlists`: each playlist's files, their index, and the text."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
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
_SPOTIFY_URI = re.compile("spotify:[!-~]+")
CSV_INSTRUCTIONS = (
    "To import a playlist, upload its .csv to an importer such as Soundiiz or TuneMyMusic. Their free "
    "plans take a few hundred tracks, and --size keeps that many."
)
URI_INSTRUCTIONS = "For Spotify, copy the lines of its .txt, and paste them into a new playlist in the desktop app."
SPLIT_HINT = "For shorter playlists that are closer in style, add --split 200."


class PlaylistFiles(NamedTuple):
    """A directory, and each playlist with the contents of its files by name. The CSV is first."""

    directory: Path
    playlists: Sequence[tuple[Playlist, Mapping[str, str]]]


def render_playlist_files(playlists: Sequence[Playlist], directory: Path) -> PlaylistFiles:
    """Return the files of `playlists`, with names that are unique even where a file system ignores case."""
    rendered, used_keys = [], set[str]()
    for playlist in playlists:
        slug = re.sub(r"\W+", "-", playlist.name)[:MAX_SLUG_CHARACTERS].strip("-")
        stems = (f"{playlist.cluster or 0:02}-{slug}" + (f"-{number}" if number > 1 else "") for number in count(1))
        stem = next(stem for stem in stems if get_name_key(stem) not in used_keys)
        used_keys.add(get_name_key(stem))
        contents = {f"{stem}.csv": format_csv(Track._fields, playlist.tracks)}
        if uris := [track.uri for track in playlist.tracks if _SPOTIFY_URI.fullmatch(track.uri)]:
            contents[f"{stem}.txt"] = "\n".join(uris) + "\n"
        rendered.append((playlist, contents))
    return PlaylistFiles(directory, rendered)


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
    """Return a table of the playlists, and how to import them."""
    playlists = [playlist for playlist, _ in files.playlists]
    rows = [[f"{item.cluster or 0:02}", item.name, f"{len(item.tracks):,}"] for item in playlists]
    has_uris = any(name.endswith(".txt") for _, contents in files.playlists for name in contents)
    is_large = any(item.kind == CLUSTER and len(item.tracks) > LARGE_PLAYLIST_SIZE for item in playlists)
    return join_paragraphs(
        format_table([["", "Playlist", "Tracks"], *rows], "<<>"),
        [sanitize_text(f"The files are in {files.directory}")],
        wrap_text(f"{CSV_INSTRUCTIONS} {URI_INSTRUCTIONS if has_uris else ''}"),
        wrap_text(SPLIT_HINT) if is_large and not is_split else [],
    )
