"""Validators that convert parts of a JSON response to typed values. An invalid part raises ValueError."""

from typing import Any

from ..models import MAX_WEIGHT
from ..names import MBID_PATTERN, replace_surrogates


def require_object(value: Any) -> dict[str, Any]:
    """Return `value`, which must be a JSON object."""
    if not isinstance(value, dict):
        raise ValueError(f"expected an object, got {type(value).__name__}")
    return value


def require_object_list(value: Any) -> list[dict[str, Any]]:
    """Return `value`, which must be a list of JSON objects."""
    if not isinstance(value, list):
        raise ValueError(f"expected a list, got {type(value).__name__}")
    return [require_object(item) for item in value]


def parse_name(value: Any) -> str:
    """Return a string or an integer as text that can be encoded in UTF-8."""
    if type(value) not in (str, int):
        raise ValueError(f"expected a string or an integer as a name, got {type(value).__name__}")
    return replace_surrogates(str(value))


def parse_count(value: Any) -> float:
    """Return a number or a numeric string as a count. Downvotes can make it negative, which gives 0."""
    count = float(str(value))
    # The negated comparison also rejects NaN.
    if not abs(count) <= MAX_WEIGHT:
        raise ValueError(f"expected a count of magnitude at most {MAX_WEIGHT:g}, got {count:g}")
    return max(count, 0)


def parse_mbid(value: Any) -> str | None:
    """Return a MusicBrainz id, or None if it is malformed, because it would fail a whole batch request."""
    return value if MBID_PATTERN.fullmatch(str(value)) else None


def parse_tag_counts(items: list[dict[str, Any]], name_key: str) -> dict[str, float]:
    """Return each tag's count by its name, `item[name_key]`. A duplicate tag keeps its highest count."""
    counts: dict[str, float] = {}
    for item in items:
        name = parse_name(item.get(name_key))
        counts[name] = max(parse_count(item.get("count")), counts.get(name, 0))
    return counts


def parse_tag_votes(items: Any, name_key: str) -> dict[str, float]:
    """Return the vote counts of the MusicBrainz tags that have more upvotes than downvotes."""
    counts = parse_tag_counts(require_object_list(items or []), name_key)
    return {tag: count for tag, count in counts.items() if count}
