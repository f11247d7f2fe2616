"""The files and the text of `playlists`."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..analysis.playlists import Playlist, Track
from ..names import replace_surrogates
from ..output_files import PLAYLIST_INDEX_NAME
from ..text import format_json, sanitize_text
from .formatting import format_csv
from .layout import format_table, join_paragraphs, wrap_text

MAX_STEM_CHARACTERS = 50
_SPOTIFY_URI = re.compile("spotify:[!-~]+")
CSV_INSTRUCTIONS = (
    "To import a playlist, upload its .csv to an importer such as Soundiiz or TuneMyMusic. Their free "
    "plans take a few hundred tracks, and --size keeps that many."
)
URI_INSTRUCTIONS = "For Spotify, copy the lines of its .txt, and paste them into a new playlist in the desktop app."


def render_playlist_files(playlists: Sequence[Playlist], directory: Path) -> dict[str, str]:
    """Return the content of each file by name. The index is first, because it marks the others as output files."""
    files, entries = {}, []
    for playlist in playlists:
        stem = _format_stem(playlist)
        files[f"{stem}.csv"] = format_csv(Track._fields, playlist.tracks)
        if uris := _list_spotify_uris(playlist):
            files[f"{stem}.txt"] = "\n".join(uris) + "\n"
        path = replace_surrogates(str(directory / f"{stem}.csv"))
        entries.append(
            {"cluster": playlist.cluster, "name": playlist.name, "file": path, "tracks": len(playlist.tracks)}
        )
    return {PLAYLIST_INDEX_NAME: format_json({"playlists": entries}), **files}


def render_playlists_text(playlists: Sequence[Playlist], directory: Path) -> str:
    """Return a table of the playlists, and how to import them."""
    rows = [["Playlist", "Tracks", "File"]]
    rows += [[playlist.name, f"{len(playlist.tracks):,}", f"{_format_stem(playlist)}.csv"] for playlist in playlists]
    has_uris = any(map(_list_spotify_uris, playlists))
    return join_paragraphs(
        format_table(rows, "<><"),
        [sanitize_text(f"The files are in {directory}")],
        wrap_text(f"{CSV_INSTRUCTIONS} {URI_INSTRUCTIONS if has_uris else ''}"),
    )


def _format_stem(playlist: Playlist) -> str:
    slug = re.sub(r"\W+", "-", playlist.name)[:MAX_STEM_CHARACTERS].strip("-")
    return f"{playlist.cluster or 0:02}-{slug}"


def _list_spotify_uris(playlist: Playlist) -> list[str]:
    return [track.uri for track in playlist.tracks if _SPOTIFY_URI.fullmatch(track.uri)]
