"""Aggregate the rows of tag tables into artists."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import groupby
from operator import itemgetter

from ...exceptions import InputError
from ...models import MAX_WEIGHT, Artist
from .. import limits
from ..numbers import parse_numbers
from ..parsers.table import RecordTable, Table
from ..summary import ReadSummary, is_total_name

TagRow = tuple[str, str, float | None]
"""Artist, tag and weight. A row whose weight is None adds only the artist."""


def iter_tag_rows(tables: Iterable[Table], summary: ReadSummary) -> Iterator[TagRow]:
    """Yield the rows of the tag tables `tables`, and update `summary`."""
    for table in tables:
        # In the nested JSON format, one object holds both the tags and their weights.
        is_nested = table.format.tag_key == table.format.weight_key and isinstance(table, RecordTable)
        with summary.record_table(table):
            yield from _read_nested_rows(table) if is_nested else _read_flat_rows(table, summary)


def collect_tags(rows: Iterable[TagRow]) -> list[Artist]:
    """Return the artists of `rows`, whose weights are valid. A repeated tag keeps its highest weight."""
    tags_by_artist: dict[str, dict[str, float]] = {}
    for artist, artist_rows in groupby(rows, itemgetter(0)):
        tags = tags_by_artist.setdefault(artist.strip(), {})
        for _, raw_tag, weight in artist_rows:
            tag = raw_tag.strip()
            if weight is not None and (tag not in tags or weight > tags[tag]):
                tags[tag] = weight
    limits.check_limit(len(set().union(*tags_by_artist.values())), limits.MAX_TAGS, "distinct tags")
    return [Artist(name, None, tags) for name, tags in tags_by_artist.items()]


def _read_flat_rows(table: Table, summary: ReadSummary) -> Iterator[TagRow]:
    format = table.format
    artist_key = format.artist_keys[0]
    getters = [table.make_column_getter(key) for key in (artist_key, format.tag_key, format.weight_key)]
    rows: dict[tuple[str, ...], None] = {}
    artists: set[str] = set()
    for batch in table.iter_batches():
        columns = [get_cells(batch) for get_cells in getters]
        rows.update(dict.fromkeys(zip(*columns, strict=True)))
        artists.update(columns[0])
        limits.check_limit(len(artists), limits.MAX_ARTISTS, "artists")
    last_artist, last_tag, _ = next(reversed(rows), ("", "", ""))
    # Total is also a band, but its rows have a tag.
    if is_total_name(last_artist) and not last_tag.strip():
        rows.popitem()
        summary.skip_counts["row with totals"] += 1
    for artist in artists:
        if not artist.strip():
            raise InputError(f"{table.format_cell_location(artist_key, artist)} has no artist")
    weight_texts = dict.fromkeys(weight for _, tag, weight in rows if tag or weight)
    weights = parse_numbers(weight_texts, table.decimal_mark, partial(table.format_cell_location, format.weight_key))
    return ((artist, tag, weights.get(weight)) for artist, tag, weight in rows)


def _read_nested_rows(table: Table) -> Iterator[TagRow]:
    """Yield the rows of records in the form `{"description": artist, "features": {tag: weight}}`."""
    names = set()
    for number, record in table.iter_numbered_rows():
        fields = record if isinstance(record, dict) else {}
        name = fields.get("description")
        features = fields.get("features")
        if not isinstance(name, str) or not name.strip() or not isinstance(features, dict):
            raise InputError(f'record {number} needs a name as "description" and an object as "features"')
        names.add(name)
        limits.check_limit(len(names), limits.MAX_ARTISTS, "artists")
        yield name, "", None
        for tag, weight in features.items():
            if type(weight) not in (int, Decimal) or not 0 <= weight <= MAX_WEIGHT:
                raise InputError(
                    f"record {number} ({name}) has the weight {weight!s:.40} for the tag {tag!r}; "
                    f"expected a number from 0 to {MAX_WEIGHT:g}"
                )
            yield name, tag, float(weight)
