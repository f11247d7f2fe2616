"""Settings from the environment, and the validated options that the commands and the library share."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from io import StringIO
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .exceptions import InputError, validate_choice, validate_flag, validate_integer
from .models import TAG_PROVIDERS
from .periods import normalize_period

CountOrAuto = int | Literal["auto"]

GENRES, FREQUENCY = "genres", "frequency"
WEIGHTINGS = (GENRES, FREQUENCY, "tfidf")
DISTANCES = ("euclidean", "cosine", "pearson")
# The default --limit of a service's list, and of a user's history. A file has none.
DEFAULT_LIMIT, DEFAULT_HISTORY_LIMIT = 100, 500
# Above any list, and within the range of the store's integers.
MAX_LIMIT = 10**18
# The engine's defaults are here so that --help need not import NumPy: the range of `choose_k`, and
# the stopping criteria of Lloyd's algorithm.
MIN_K, MAX_K = 2, 16
MAX_ITERATIONS, TOLERANCE = 300, 1e-4

SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
DEFAULT_URLS = {
    "LASTFM_API_URL": "https://ws.audioscrobbler.com/2.0/",
    "LISTENBRAINZ_API_URL": "https://api.listenbrainz.org/1/",
    "MUSICBRAINZ_API_URL": "https://musicbrainz.org/ws/2/",
}
SECRET_SETTINGS = ("LASTFM_API_KEY", "LISTENBRAINZ_TOKEN")
# This many leading characters identify a secret in a message that truncates it.
SECRET_PREFIX_LENGTH = 12


class TimeRange(NamedTuple):
    """A range of times that includes both ends."""

    start: datetime
    end: datetime


@dataclass(frozen=True)
class ClusterOptions:
    """The options that determine a clustering. A source has one history for each distinct value.

    The fields' names are keys of the store and of report.json.
    """

    k: CountOrAuto = 7
    seed: int = 0
    distance: str = "euclidean"
    weighting: str = ""
    """If empty, it becomes "genres", or "frequency" with `raw_tags`."""
    top_tags: CountOrAuto = "auto"
    raw_tags: bool = False
    ignore_tags: Sequence[str] = ()
    period: str | None = None

    def __post_init__(self) -> None:
        is_list = isinstance(self.ignore_tags, Iterable) and not isinstance(self.ignore_tags, str)
        ignore_tags: list[Any] = list(self.ignore_tags) if is_list else [self.ignore_tags]
        if not all(isinstance(tag, str) for tag in ignore_tags):
            raise InputError(f"ignore_tags must be a list of strings, not {self.ignore_tags!r:.80}.")
        weighting = self.weighting or (FREQUENCY if self.raw_tags else GENRES)
        # The class is frozen, so the normalized values are set through its __dict__.
        vars(self).update(
            k=_validate_count_or_auto(self.k, 1, "k"),
            seed=validate_integer(self.seed, 0, "seed"),
            distance=validate_distance_name(self.distance),
            weighting=validate_choice(WEIGHTINGS, weighting, "weighting"),
            top_tags=_validate_count_or_auto(self.top_tags, 0, "top_tags"),
            raw_tags=validate_flag(self.raw_tags, "raw_tags"),
            # Neither the order nor the letter case of ignored tags should start another history.
            ignore_tags=tuple(sorted({tag.strip().casefold() for tag in ignore_tags})),
            period=None if self.period is None else normalize_period(self.period),
        )

    @property
    def history_key(self) -> str:
        """The options as JSON. Defaults are omitted, so that adding an option orphans no stored history.

        The weighting has no fixed default, so it is always included.
        """
        defaults = vars(ClusterOptions()) | {"weighting": None}
        changed = {name: value for name, value in vars(self).items() if value != defaults[name]}
        return json.dumps(changed, sort_keys=True)

    @staticmethod
    def from_history_key(key: str) -> "ClusterOptions":
        """Return the options whose `history_key` is `key`."""
        return ClusterOptions(**json.loads(key))


@dataclass(frozen=True)
class FetchOptions:
    """The options of a fetch. If `limit`, `tags_from` or `columns` is None, the source's stored value applies."""

    limit: int | None = None
    max_age: str | float = "6d"
    """The age from which cached tags are stale: seconds, or text such as "12h"."""
    force: bool = False
    tags_from: str | None = None
    columns: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.limit is not None:
            vars(self)["limit"] = validate_integer(self.limit, 1, "limit")
            if self.limit > MAX_LIMIT:
                raise InputError(f"limit must be at most {MAX_LIMIT:,}, not {self.limit}.")
        if self.tags_from is not None:
            validate_choice(TAG_PROVIDERS, self.tags_from, "tags_from")
        validate_flag(self.force, "force")
        parse_duration(self.max_age)


class Settings:
    """The environment's variables, and those in `.env` that it lacks.

    Each is validated when it is read, so that an invalid rate does not stop an offline command.
    """

    def __init__(self) -> None:
        items = [*_read_dotenv(Path(".env")).items(), *os.environ.items()]
        self._values = {name: value.strip() for name, value in items if value and value.strip()}

    @property
    def data_directory(self) -> Path:
        """The directory of the store, corrections.toml and the default output directories."""
        return Path(os.path.expanduser(self._values.get("LASTFM_CLUSTERS_DATA", "data")))

    @property
    def secret_pattern(self) -> re.Pattern[str]:
        """A pattern for the key, the token, or a line that assigns either, even if its end is cut off."""
        patterns = [rf"{name}\s*[=:]\s*\S*" for name in SECRET_SETTINGS]
        for secret in filter(None, map(self.get_text, SECRET_SETTINGS)):
            # A short value could be part of an ordinary name, so it must be a whole word.
            prefix = re.escape(secret[:SECRET_PREFIX_LENGTH])
            is_long = len(secret) >= SECRET_PREFIX_LENGTH
            patterns.append(rf"{prefix}[\w-]*" if is_long else rf"(?<!\w)(?-i:{prefix})(?!\w)")
        return re.compile("|".join(patterns), re.IGNORECASE)

    def get_text(self, name: str) -> str:
        """Return the setting `name`, or "" if it is not set."""
        return self._values.get(name, "")

    def get_url(self, name: str) -> str:
        """Return the URL setting `name`, or its default."""
        url = self._values.get(name, DEFAULT_URLS[name])
        if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
            raise InputError(f"{name} must be an HTTP or HTTPS URL, such as {DEFAULT_URLS[name]}")
        return url

    def get_number(self, name: str, default: float, minimum: float = 0.001) -> float:
        """Return the numeric setting `name`, or `default`."""
        if name not in self._values:
            return default
        with suppress(ValueError):
            if minimum <= (number := float(self._values[name])) <= 1e6:
                return number
        raise InputError(f"{name} must be a number from {minimum} to 1000000, such as {default or 2}.")


def validate_distance_name(distance: str | Callable[..., float]) -> str:
    """Return `distance`. Raise InputError unless it is one of DISTANCES."""
    if callable(distance):
        raise InputError(
            'A distance function needs fit(..., algorithm="lloyd"). The default search accepts only the distances '
            f"that it can reduce to Euclidean distance: {', '.join(DISTANCES)}."
        )
    return validate_choice(DISTANCES, distance, "distance")


def parse_duration(duration: str | float) -> float:
    """Return the seconds in `duration`, which is a number of seconds or text such as "12h"."""
    if isinstance(duration, int | float) and duration >= 0:
        return duration
    if match := re.fullmatch(r"([0-9]+\.?[0-9]*) ?([smhdw])|0", str(duration).lower()):
        return float(match[1]) * SECONDS_PER_UNIT[match[2]] if match[1] else 0
    raise InputError(f"{duration!r} is not an age. Write it like 6d, 12h, 30m, 45s, 2w or 0.")


def _read_dotenv(path: Path) -> dict[str, str | None]:
    if not (path.is_file() or path.is_fifo()):
        return {}
    # Deferred, because --help needs neither dotenv nor chardet.
    from dotenv import dotenv_values

    from .encoding import read_settings_file

    return dotenv_values(stream=StringIO(read_settings_file(path), newline=None))


def _validate_count_or_auto(value: CountOrAuto, minimum: int, name: str) -> CountOrAuto:
    return "auto" if value == "auto" else validate_integer(value, minimum, name)
