"""Parse columns of numbers that use decimal points or decimal commas."""

import re
from collections.abc import Callable, Collection, Sequence

from ..exceptions import InputError
from ..models import MAX_WEIGHT


def _compile_number_pattern(decimal_mark: str, thousands_mark: str) -> re.Pattern[str]:
    integer = rf"[1-9]\d{{0,2}}([{thousands_mark} \xa0\u202f'’]\d{{3}})+|\d+"
    return re.compile(rf"[+-]?(({integer})([{decimal_mark}]\d*)?|[{decimal_mark}]\d+)([eE][+-]?\d+)?", re.ASCII)


_NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


def is_number(text: str) -> bool:
    """Return whether `text` is a number with either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in _NUMBER_PATTERNS.values())


def find_numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """Return the indices of the columns in which most rows have a number."""
    return [
        index
        for index in range(max(map(len, rows), default=0))
        if 2 * sum(index < len(row) and is_number(row[index]) for row in rows) > len(rows)
    ]


def parse_numbers(
    texts: Collection[str],
    decimal_mark: str,
    format_cell_location: Callable[[str], str],
    minimum: float = 0,
    require_integers: bool = False,
) -> dict[str, float]:
    """Return the value of each text. `format_cell_location` returns a text's location for errors.

    One decimal mark applies to all texts: the one that parses more of them, or else `decimal_mark`. So `0,5`
    disambiguates `1,250`. With `require_integers`, an ambiguous `1,250` is 1250.
    """
    other_mark = "." if decimal_mark == "," else ","
    preferred = {text: _parse_number(text.strip(), decimal_mark) for text in texts}
    alternative = {text: _parse_number(text.strip(), other_mark) for text in texts}
    if list(alternative.values()).count(None) < list(preferred.values()).count(None):
        preferred, alternative = alternative, preferred
    is_ambiguous = None not in alternative.values()

    def make_error(text: str, cause: str) -> InputError:
        return InputError(f"{format_cell_location(text)} has {text.strip()!r:.40}{cause}")

    values = {}
    for text, value in preferred.items():
        other_value = alternative[text]
        if value is None and other_value is not None:
            raise make_error(text, ", but other lines use another decimal mark")
        if value is None or not minimum <= value <= MAX_WEIGHT:
            raise make_error(text, f" where a number from {minimum:g} to {MAX_WEIGHT:g} is expected")
        if is_ambiguous and require_integers:
            value = max(value, other_value or 0)
        elif is_ambiguous and other_value and value > other_value > 0:
            raise make_error(text, f", which could be {value:g} or {other_value:g}. Remove thousands separators")
        if require_integers and value % 1:
            raise make_error(text, " where a whole number is expected")
        values[text] = value
    return values


def _parse_number(text: str, decimal_mark: str) -> float | None:
    if not _NUMBER_PATTERNS[decimal_mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^0-9eE+{decimal_mark}-]", "", text).replace(",", "."))
