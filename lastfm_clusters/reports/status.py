"""The output of `status`. This module must not import NumPy, so that the command starts quickly."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ..models import FILE_GENRES, LASTFM
from ..sources import Source
from ..store.snapshots import SnapshotMetadata
from ..text import format_count, format_duration, sanitize_text

JUST_NOW_SECONDS = 90


def render_status_text(
    store_path: Path,
    store_bytes: int,
    sources: Sequence[tuple[Source, Sequence[SnapshotMetadata]]],
    now: float,
) -> str:
    """Return a summary of each source's snapshots, which are given oldest first, and of the store."""
    lines = [] if sources else ["Nothing has been fetched yet. Run: lastfm-clusters fetch", ""]
    for source, snapshots in sources:
        latest = snapshots[-1]
        age = _format_age(now - datetime.fromisoformat(latest.fetched_at).timestamp())
        first_date = snapshots[0].first_seen[:10]
        service = {LASTFM: "Last.fm", FILE_GENRES: "the file"}.get(latest.service, "MusicBrainz")
        lines += [
            sanitize_text(str(source.path or source.key)),
            f"    {format_count(latest.size, 'artist')}, fetched {age} ({latest.fetched_at})",
            f"    {format_count(len(snapshots), 'snapshot')} since {first_date}; tags from {service}",
            "",
        ]
    lines.append(f"Store: {store_bytes / 1e6:.2f} MB in {sanitize_text(str(store_path))}\n")
    return "\n".join(lines)


def _format_age(seconds: float) -> str:
    if seconds >= JUST_NOW_SECONDS:
        return f"{format_duration(seconds)} ago"
    return "just now" if seconds > -JUST_NOW_SECONDS else "in the future"
