"""Read and validate tag tables that are Python objects: mappings, Records and DataFrames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

from ...exceptions import InputError
from ...models import MAX_WEIGHT, Record, Tags, is_dataframe
from ...names import replace_surrogates
from ...text import format_truncated_list
from .. import limits
from ..columns import detect_roles, find_column_index
from ..counting.tags import TagRow, collect_tags
from ..source import merge_and_rank_artists
from ..summary import FileContents, ReadSummary

if TYPE_CHECKING:
    import pandas

TagTable: TypeAlias = "Mapping[str, Tags] | Sequence[Record] | pandas.DataFrame"

_ROLES = ("artist", "tag", "weight")
_FORMS = "a dict from each artist to its tag weights, a list of Records, or a DataFrame with artist, tag and weight"


def read_memory_table(table: TagTable, columns: Mapping[str, str] | None = None) -> FileContents:
    """Return what `read_artists` returns for the same table in a file. `columns` applies to a DataFrame."""
    rows = _iter_frame_rows(table, columns) if is_dataframe(table) else _iter_nested_rows(table)
    artists = merge_and_rank_artists(collect_tags(rows))
    if not artists:
        raise InputError("The table has no artists.")
    return ReadSummary(format_names={"Tag table": None}).build_contents(artists, has_tags=True)


def validate_tags(tags: Any, subject: str) -> dict[str, float]:
    """Return the mapping or Series `tags` as a dict of floats. `subject` starts an error message."""
    if not hasattr(tags, "items"):
        raise InputError(f"{subject} has {tags!r:.80} as its tags; expected a mapping of names to weights.")
    return {_validate_name(tag, "tag", subject): _validate_weight(weight, tag, subject) for tag, weight in tags.items()}


def _iter_nested_rows(table: Any) -> Iterator[TagRow]:
    if isinstance(table, Mapping):
        items: Iterable[tuple[object, object]] = table.items()
    elif isinstance(table, Sequence) and all(isinstance(item, Record) for item in table):
        items = ((record.description, record.features) for record in table)
    else:
        raise InputError(
            f"A source is a name, a path, {_FORMS}, not this {type(table).__name__}. For rows without names, use fit."
        )
    limits.check_limit(len(table), limits.MAX_ARTISTS, "artists")
    for raw_name, tags in items:
        name = _validate_artist(raw_name, "The table")
        yield name, "", None
        for tag, weight in validate_tags(tags, f"The artist {name!r}").items():
            yield name, tag, weight


def _iter_frame_rows(frame: Any, columns: Mapping[str, str] | None) -> Iterator[TagRow]:
    # A `groupby` leaves the artist and the tag in the index.
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.iloc[:, _find_role_indices([str(name) for name in frame.columns], columns)].dropna(how="all")
    cells = frame.astype(object).where(frame.notna(), "")
    for label, raw_name, tag, weight in cells.itertuples(name=None):
        name = _validate_artist(raw_name, f"Row {label}")
        if isinstance(tag, str) and isinstance(weight, str) and not tag + weight:
            yield name, "", None
        else:
            subject = f"Row {label}, of the artist {name!r},"
            yield name, _validate_name(tag, "tag", subject), _validate_weight(weight, tag, subject)


def _find_role_indices(header: list[str], columns: Mapping[str, str] | None) -> list[int]:
    roles = {**detect_roles(header), **(columns or {})}
    indices = [find_column_index(header, roles.get(role, "")) for role in _ROLES]
    if None in indices:
        missing = [role for role, index in zip(_ROLES, indices, strict=True) if index is None]
        raise InputError(
            f"The DataFrame has no column for: {', '.join(missing)}. Its columns are "
            f"[{format_truncated_list(list(map(repr, header)), 8)}]. "
            'Name them with columns={"artist": ..., "tag": ..., "weight": ...}. '
            'If it has a row for each artist and a column for each tag, pass frame.fillna(0).to_dict("index"). '
            "For other numbers, use fit."
        )
    found = [index for index in indices if index is not None]
    for index in found:
        if header.count(header[index]) > 1:
            raise InputError(f"The DataFrame has more than one column named {header[index]!r}. Remove one.")
    return found


def _validate_artist(name: object, subject: str) -> str:
    text = _validate_name(name, "artist", subject)
    if not text.strip():
        raise InputError(
            f"{subject} has an artist without a name. pandas reads a name such as NA or None as missing, "
            "unless it gets keep_default_na=False."
        )
    return text


def _validate_name(name: object, role: str, subject: str) -> str:
    """Return `name` as text. pandas parses a name such as 311 or 1975 as a number."""
    if isinstance(name, str):
        return replace_surrogates(name)
    if (isinstance(name, Integral) and not isinstance(name, bool)) or (isinstance(name, float) and name.is_integer()):
        return str(int(name))
    raise InputError(f"{subject} has the {role} {name!r:.40}; expected a string.")


def _validate_weight(weight: Any, tag: object, subject: str) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (value := float(weight)) <= MAX_WEIGHT:
            return value
    problem = "no weight" if isinstance(weight, str) and not weight else f"the weight {weight!r:.40}"
    raise InputError(f"{subject} has {problem} for the tag {tag!r}; tags need a number from 0 to {MAX_WEIGHT:g}.")
