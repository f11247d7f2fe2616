"""Parsing of the SOURCE argument, and the store key and directory name of each source."""

import hashlib
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .exceptions import InputError
from .names import get_name_key, replace_surrogates

SourceArgument = str | os.PathLike[str]

# The periods of a listener's list, by kind of source. The first is all time.
PERIODS = {
    "user": ("overall", "7day", "1month", "3month", "6month", "12month", "history"),
    "listenbrainz": (
        "all_time",
        "week",
        "month",
        "quarter",
        "half_yearly",
        "year",
        "this_week",
        "this_month",
        "this_year",
    ),
}
SOURCE_FORMS = "listenbrainz, listenbrainz:NAME, chart, user:NAME, tag:NAME, country:NAME, sample or a path"
SAMPLE_NOTE = "The sample is model-written and is not Last.fm data."


@dataclass(frozen=True)
class Source:
    """Where a list of artists comes from."""

    kind: str
    """One of listenbrainz, chart, user, tag, country, file, sample, generated, and table, which is in memory."""
    key: str
    """The source's identifier in the store, which is the same however the source is typed."""
    label: str
    """The name in reports. They get shared, so a file's directory is omitted."""
    query: Mapping[str, str] = field(default_factory=dict)
    """The parameters of the request for the list: user and period, tag, or country."""
    path: Path | None = None

    @property
    def is_chart(self) -> bool:
        """Whether this is a service's list that is not one listener's."""
        return not self.path and not self.query.get("user")

    @property
    def is_user_history(self) -> bool:
        """Whether this is a Last.fm user's dated history, which counts as an export."""
        return self.query.get("period") == "history"

    @property
    def is_service_list(self) -> bool:
        """Whether this is a service's public list of top artists, as opposed to someone's export or table."""
        return self.kind in ("listenbrainz", "chart", "user", "tag", "country") and not self.is_user_history

    @property
    def is_all_time_list(self) -> bool:
        """Whether this is one listener's list of all time, which can only grow."""
        return bool(self.query.get("user")) and self.query["period"] == PERIODS[self.kind][0]

    @property
    def shell_argument(self) -> str:
        """The source, quoted for a shell."""
        if self.kind != "file":
            return shlex.quote(self.label)
        # A path such as "chart" would name another source, and one such as "-x" an option.
        is_ambiguous = re.match(r"(?i)-|(chart|sample|listenbrainz)$|(listenbrainz|user|tag|country):", str(self.path))
        return shlex.quote(f"./{self.path}" if is_ambiguous else str(self.path))

    @property
    def directory_name(self) -> str:
        """The name of the source's directory in the data directory. It is unique and safe on any system."""
        if self.kind != "file" and re.fullmatch(r"[a-z]+(:[a-z0-9_-]{1,40}){0,2}", self.key):
            return self.key.replace(":", ".")
        slug = "-".join(re.findall("[a-z0-9]+", self.label.lower().removeprefix(self.kind + ":")))[:40]
        return f"{self.kind}.{slug}+{hashlib.sha256(self.key.encode()).hexdigest()[:8]}"


def parse_source(argument: SourceArgument) -> Source:
    """Return the source that `argument` names. Text that has none of the other SOURCE_FORMS is a path."""
    if isinstance(argument, os.PathLike):
        return _make_file_source(Path(argument))
    if not isinstance(argument, str):
        raise InputError(
            f"A source is {SOURCE_FORMS}, not a {type(argument).__name__}. Only cluster and compare take a table."
        )
    if not argument.strip():
        raise InputError(f"The source is empty. A source is {SOURCE_FORMS}.")
    kind, colon, name = (part.strip() for part in replace_surrogates(argument).partition(":"))
    kind = kind.lower()
    if kind == "chart" and not colon:
        return Source(kind, kind, kind)
    if kind == "sample" and not colon:
        return Source(kind, kind, kind, path=Path(__file__).with_name("sample.csv"))
    if kind == "listenbrainz" or (kind in ("user", "tag", "country") and colon):
        return _make_service_source(argument, kind, name)
    return _make_file_source(Path(argument))


def _make_service_source(argument: str, kind: str, name: str) -> Source:
    query, suffix = {kind: name}, ""
    if kind in PERIODS:
        name, _, period = name.rpartition(":") if ":" in name else (name, "", "")
        default_period = PERIODS[kind][0] if name else "week"
        query = {"user": name, "period": period.lower() or default_period}
        # Last.fm would silently treat a misspelled period as "overall".
        if period and query["period"] not in PERIODS[kind]:
            raise InputError(f"{period!r} is not a period. Choose from: {', '.join(PERIODS[kind])}.")
        suffix = "" if query["period"] == default_period else f":{query['period']}"
    if (not name and kind != "listenbrainz") or name in (".", ".."):
        raise InputError(f"The source {argument!r} lacks a name. Write it as {kind}:NAME.")
    if not name and not suffix:
        return Source(kind, kind, kind, query)
    return Source(kind, f"{kind}:{get_name_key(name)}{suffix}", f"{kind}:{name}{suffix}", query)


def _make_file_source(typed_path: Path) -> Source:
    path = Path(os.path.expanduser(typed_path))
    key = os.path.realpath(path).encode(errors="backslashreplace").decode()
    return Source("file", key, replace_surrogates(path.name or Path(key).name), path=path)
