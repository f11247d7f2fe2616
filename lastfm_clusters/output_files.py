"""Recognition of the files that any release writes. They are never input, and only they may be replaced."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from .exceptions import InputError

STORE_FILE_NAME = "store.sqlite"
# The files that a report of a fetched source replaces.
REPORT_FILE_NAMES = (
    "report.json",
    "report.txt",
    "report.csv",
    "report.html",
    "tree.svg",
    "tree.json",
    "history.csv",
    "genres.csv",
    "trend.svg",
    "timeline.svg",
    "feed.xml",
)
PLAYLIST_INDEX_NAME = "playlists.json"
RECORDS_FILE_NAME = "records.json"
PREFIX_BYTES = 512

_SVG = rb'<svg xmlns="http://www\.w3\.org/2000/svg" [^>]*font-size="1[23]" role="img"'
# Figures are written alone, so each is recognized by its own first bytes.
_FIGURE_PATTERNS = {
    **dict.fromkeys(("tree.svg", "trend.svg", "timeline.svg", "compare.svg", "choose-k.svg"), _SVG),
    "steps.html": rb"(?s)<!doctype html>.*<title>K-Means step by step",
}
# An index file marks its directory as an output directory.
_INDEX_PATTERNS = {"report.json": rb'\{\s*"format": \d+,\s*"source": '}
# These are output files only in an output directory. A CSV also needs a header that some release writes.
_MEMBER_PATTERNS = {
    **dict.fromkeys(("report.txt", "report.html", "tree.json", RECORDS_FILE_NAME), b""),
    "report.csv": rb"artist,cluster,cluster_name,plays,distance,reason,source(,genre,rank,date)?\r?\n",
    "history.csv": rb"date,cluster,cluster_name,artists,share_of_plays(,regrouped)?\r?\n",
    "genres.csv": rb"date,genre,artists,share_of_plays(,share_of_all_plays)?\r?\n",
    "feed.xml": rb"(?s)<\?xml .*<generator>lastfm-clusters</generator>",
}
# Playlists have an index of their own, and are named after their clusters.
_PLAYLIST_INDEX_PATTERNS = {PLAYLIST_INDEX_NAME: rb'\{\s*"playlists": \[\s*\{\s*"cluster"'}
_PLAYLIST_NAME_PATTERN = r"\d{2,}-[\w-]*\.(csv|txt|m3u8)"
_PLAYLIST_PATTERN = rb"title,artist,album,isrc,plays,uri\r?\n|spotify:|#EXTM3U\n#PLAYLIST:"


def is_output_file(name: str, read_prefix: Callable[[str], bytes]) -> bool:
    """Return whether the file `name` was written by this program.

    `read_prefix` returns the first PREFIX_BYTES of a file in the same directory, or b"" if it is missing.
    """

    def has_signature(file_name: str, patterns: dict[str, bytes]) -> bool:
        return file_name in patterns and re.match(patterns[file_name], read_prefix(file_name)) is not None

    if re.fullmatch(_PLAYLIST_NAME_PATTERN, name) and has_signature(PLAYLIST_INDEX_NAME, _PLAYLIST_INDEX_PATTERNS):
        return re.match(_PLAYLIST_PATTERN, read_prefix(name)) is not None
    if has_signature(name, _FIGURE_PATTERNS | _INDEX_PATTERNS | _PLAYLIST_INDEX_PATTERNS):
        return True
    return has_signature(name, _MEMBER_PATTERNS) and has_signature("report.json", _INDEX_PATTERNS)


def is_output_path(path: Path) -> bool:
    """Return whether `path` is a file that this program wrote."""

    def read_prefix(name: str) -> bytes:
        if (path.parent / name).is_file():
            with suppress(OSError), (path.parent / name).open("rb") as file:
                return file.read(PREFIX_BYTES)
        return b""

    return is_output_file(path.name, read_prefix)


def list_report_paths(directory: Path, source_path: Path | None) -> list[Path]:
    """Return the files of the report in `directory`, if it has one, except `source_path`."""
    paths = [directory / name for name in REPORT_FILE_NAMES if is_output_path(directory / name)]
    return (
        [path for path in paths if not _is_same_file(path, source_path)] if directory / "report.json" in paths else []
    )


def resolve_output_directory(
    output_directory: Path | None, default_directory: Path, names: Iterable[str], source_path: Path | None
) -> Path:
    """Return the directory to write `names` to: `output_directory` (--out) if given, else the default.

    Raise InputError if a name would replace `source_path`, or a file in --out that is not an output file.
    """
    directory = output_directory or default_directory
    for path in (directory / name for name in names):
        if not path.is_file():
            continue
        if _is_same_file(path, source_path):
            raise InputError(f"Writing {path} would replace the source. Choose another directory with --out.")
        if output_directory and not is_output_path(path):
            raise InputError(
                f"{path} is not part of an earlier report, so it will not be replaced. "
                "Move it, or choose another directory with --out."
            )
    return directory


def _is_same_file(path: Path, source_path: Path | None) -> bool:
    return source_path is not None and source_path.exists() and path.samefile(source_path)
