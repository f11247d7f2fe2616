"""Aggregate the rows of tag tables into artists."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial

from ...exceptions import InputError
from ...models import MAX_WEIGHT, Artist
from .. import limits
from ..numbers import parse_numbers
from ..parsers.table import RecordTable, Table
from ..summary import ReadSummary, is_total_name

TagRow = tuple[str, str, float | None]
"""Artist, tag and weight. A row whose weight is None adds only the artist."""


class TagTally:
    """Collects each artist's tags. A repeated tag keeps its highest weight."""

    def __init__(self, summary: ReadSummary) -> None:
        self._summary = summary
        self._tags_by_artist: dict[str, dict[str, float]] = {}

    def add_table(self, table: Table) -> None:
        """Add the artists and tags of `table`."""
        # In the nested JSON format, one object holds both the tags and their weights.
        is_nested = table.format.tag_key == table.format.weight_key and isinstance(table, RecordTable)
        self.add_rows(_read_nested_rows(table) if is_nested else self._read_flat_rows(table))

    def add_rows(self, rows: Iterable[TagRow]) -> None:
        """Add the artists and tags of `rows`, whose weights are valid."""
        current_artist = None
        tags: dict[str, float] = {}
        for artist, raw_tag, weight in rows:
            if artist != current_artist:
                current_artist = artist
                tags = self._tags_by_artist.setdefault(artist.strip(), {})
            tag = raw_tag.strip()
            if weight is not None and (tag not in tags or weight > tags[tag]):
                tags[tag] = weight

    def build_artists(self) -> list[Artist]:
        """Return the artists with their tags."""
        tag_count = len(set().union(*self._tags_by_artist.values()))
        limits.check_limit(tag_count, limits.MAX_TAGS, "distinct tags")
        return [Artist(name, None, tags) for name, tags in self._tags_by_artist.items()]

    def _read_flat_rows(self, table: Table) -> Iterator[TagRow]:
        format = table.format
        artist_key = format.artist_keys[0]
        getters = [table.make_getter(key) for key in (artist_key, format.tag_key, format.weight_key)]
        rows: dict[tuple[str, ...], None] = {}
        artists: set[str] = set()
        for batch in table.iter_batches():
            columns = [list(map(getter, batch)) for getter in getters]
            rows.update(dict.fromkeys(zip(*columns, strict=True)))
            artists.update(columns[0])
            limits.check_limit(len(artists), limits.MAX_ARTISTS, "artists")
        last_artist, last_tag, _ = next(reversed(rows), ("", "", ""))
        # Total is also a band, but its rows have a tag.
        if is_total_name(last_artist) and not last_tag.strip():
            rows.popitem()
            self._summary.skip_counts["row with totals"] += 1
        for artist in artists:
            if not artist.strip():
                raise InputError(f"{table.locate_cell(artist_key, artist)} has no artist")
        weight_texts = dict.fromkeys(weight for _, tag, weight in rows if tag or weight)
        weights = parse_numbers(weight_texts, table.decimal_mark, partial(table.locate_cell, format.weight_key))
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
