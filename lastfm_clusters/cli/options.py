"""The arguments and options that several commands share."""

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

import click

from ..config import DISTANCES, WEIGHTINGS, ClusterOptions, CountOrAuto, FetchOptions, TimeRange
from ..models import TAG_PROVIDERS
from ..names import replace_surrogates
from ..readers.columns import parse_columns

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def parse_time_range(value: str) -> TimeRange:
    """Return the whole UTC day of a date, or the single instant of an ISO 8601 time."""
    try:
        if len(value) <= len("2027-01-02"):
            day = date.fromisoformat(value)
            return TimeRange(datetime.combine(day, time.min, UTC), datetime.combine(day, time.max, UTC))
        instant = datetime.fromisoformat(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a date. Write it like 2027-01-02.") from None
    instant = instant.replace(tzinfo=instant.tzinfo or UTC)
    return TimeRange(instant, instant)


def make_integer_option(*names: str, minimum: int = 1, **attributes: Any) -> Decorator:
    """Return an option that takes an integer of at least `minimum`."""
    return click.option(*names, type=click.IntRange(min=minimum), metavar="N", **attributes)


def make_format_option(*extra_formats: str, default: str | None = "text") -> Decorator:
    """Return the --format option, with the choices text, json and `extra_formats`."""
    choices = click.Choice(["text", "json", *extra_formats], case_sensitive=False)
    return click.option("--format", "output_format", type=choices, default=default, help="What to print.")


def _make_count_parser(minimum: int) -> Callable[[Any], CountOrAuto]:
    def parse_count(value: Any) -> CountOrAuto:
        if str(value).lower() == "auto":
            return "auto"
        if re.fullmatch("[0-9]{1,18}", str(value)) and int(value) >= minimum:
            return int(value)
        raise click.BadParameter(f"{value!r} is neither 'auto' nor a whole number of at least {minimum}.")

    return parse_count


def _parse_directory(context: click.Context, parameter: click.Parameter, value: str | None) -> Path | None:
    # Path("") is the current directory, which an unset shell variable must not select.
    if value is not None and not value.strip():
        raise click.BadParameter("The directory name is empty. For the current directory, write '.'.")
    return None if value is None else Path(value)


def _group_options(parameter_name: str, options_class: Any, *options: Decorator) -> Decorator:
    """Return a decorator that adds `options`, and passes them as one instance of the dataclass `options_class`."""
    field_names = {field.name for field in fields(options_class)}

    def add_options(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in field_names & arguments.keys()}
            command(**{parameter_name: options_class(**values)}, **arguments)

        decorated: Command = wrapper
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return add_options


source = click.argument("source_argument", metavar="[SOURCE]", required=False)
output_directory = click.option(
    "--out",
    "output_directory",
    type=click.Path(file_okay=False),
    callback=_parse_directory,
    metavar="DIR",
    help="Write the files here instead of in the source's directory.",
)
k = click.option(
    "-k",
    type=_make_count_parser(1),
    default=ClusterOptions.k,
    metavar="N|auto",
    help="The number of clusters.",
)
inherited_k = click.option(
    "-k", type=_make_count_parser(1), metavar="N|auto", help="The number of clusters; by default, as last clustered."
)
period = click.option(
    "--period",
    metavar="PERIOD",
    help="Use only a dated export's plays of 2024, 2024-05, 2020..2023 or 2024-03..2024-08.",
)
fresh = click.option("--fresh", is_flag=True, help="End the history; later clusterings continue from this one.")
column_roles = click.option(
    "--columns",
    type=parse_columns,
    metavar="ROLE=NAME,...",
    help="Which of a file's columns is the artist, plays, date, title, genre, tag or weight. Stored; auto clears it.",
)
numeric_columns = click.option(
    "--columns",
    type=lambda value: [name.strip() for name in replace_surrogates(value).split(",")],
    metavar="NAME,...",
    help="The columns to use, in a numeric file.",
)
standardize = click.option("--standardize", is_flag=True, help="Scale each numeric column to unit variance.")
add_fetch_options = _group_options(
    "fetch_options",
    FetchOptions,
    make_integer_option(
        "--limit", help="The number of artists to look up. Stored; at first 100 of a service's list, or all of a file."
    ),
    click.option(
        "--max-age",
        default=FetchOptions.max_age,
        metavar="AGE",
        help="Use cached tags that are younger than this; 0 requests all again.",
    ),
    click.option("--force", is_flag=True, help="Accept a much shorter list, lost tags or lost months."),
    click.option(
        "--tags-from",
        type=click.Choice(TAG_PROVIDERS, case_sensitive=False),
        help="Where a file's tags come from; file uses its genre column. Stored; at first Last.fm if a key is set.",
    ),
    column_roles,
)
add_cluster_options = _group_options(
    "cluster_options",
    ClusterOptions,
    click.option(
        "--top-tags",
        type=_make_count_parser(0),
        default=ClusterOptions.top_tags,
        metavar="N|auto",
        help="Keep only the top N tags; 0 keeps all. auto: the top 1,000, and any that three artists share.",
    ),
    click.option("--raw-tags", is_flag=True, help="Use tags and weights as given, without cleaning."),
    click.option(
        "--ignore-tag",
        "ignore_tags",
        type=replace_surrogates,
        multiple=True,
        metavar="TAG",
        help="Drop this tag too; may be repeated.",
    ),
    period,
    click.option("--distance", type=click.Choice(DISTANCES, case_sensitive=False), default=ClusterOptions.distance),
    click.option(
        "--weighting",
        type=click.Choice(WEIGHTINGS, case_sensitive=False),
        help="genres, the default, also counts each genre toward its parents; frequency, the default with "
        "--raw-tags, uses the plain weights; tfidf favors rare tags.",
    ),
    make_integer_option("--seed", minimum=0, default=ClusterOptions.seed, help="The seed of the random choices."),
)
