"""The package's exceptions, and the argument checks that raise them."""

from collections.abc import Collection
from numbers import Integral


class Failure(Exception):
    """An operation failed, as in an outage. The message gives the cause and the remedy. Exit status 1."""


class InputError(Failure, ValueError):
    """An argument, a setting or a file is invalid, so retrying will not help. Exit status 2."""


class DamagedFileError(InputError):
    """A file has a syntax error or is truncated, as opposed to being in an unknown format."""


def validate_integer(value: object, minimum: int, name: str) -> int:
    """Return `value` as an int. Raise InputError unless it is an integer of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def validate_flag(value: object, name: str) -> bool:
    """Return `value` as a bool. Raise InputError unless it equals True or False."""
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r:.80}.")
    return bool(value)


def validate_choice(choices: Collection[str], value: str, name: str) -> str:
    """Return `value`. Raise InputError unless it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
    return value
