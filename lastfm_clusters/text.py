"""Formatting of names, counts and times for messages and reports."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime

import humanize

# Control codes, line separators, bidirectional overrides, and code points that UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def sanitize_text(text: str) -> str:
    """Return `text` with U+FFFD for each character that a terminal or a browser could act on."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)


def format_json(value: object) -> str:
    """Return `value` as a line of JSON in which only the characters that a terminal could act on are escaped."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if not text.isprintable():
        text = _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text + "\n"


def format_truncated_list(items: Sequence[str], max_count: int) -> str:
    """Return the first `max_count` items, followed by the number of the others: "a, b and 3 more"."""
    suffix = f" and {len(items) - max_count:,} more" if len(items) > max_count else ""
    return ", ".join(items[:max_count]) + suffix


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the singular or the plural: "1,200 artists"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_percent(share: float) -> str:
    """Return `share` as a whole percentage that is 0% or 100% only if that is exact."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def format_duration(seconds: float) -> str:
    """Return an approximate duration of at least one second: "17 minutes"."""
    return humanize.naturaldelta(max(1, seconds), months=False)


def format_iso_timestamp(unix_time: float) -> str:
    """Return `unix_time` in ISO 8601, in UTC: "2027-01-02T06:00:00Z"."""
    return datetime.fromtimestamp(unix_time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
