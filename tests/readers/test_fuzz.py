"""Any file content yields artists or an InputError."""

import json
from contextlib import suppress

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.formats import FORMATS
from lastfm_clusters.readers.parsers.numeric import read_numeric_table
from lastfm_clusters.readers.source import read_artists
from tests.readers.helpers import HISTORIES, LIBRARIES, TAG_TABLE_CSV, make_zip, write_input

TOKENS = [
    *',;\t|"\n\r [{}]:<>#-',
    "artist",
    "tag",
    "weight",
    "plays",
    "track",
    "date",
    "1",
    "2.5",
    "1,250",
    "1e999",
    "null",
    "é",
    '"description"',
    '"features"',
    '"artistName"',
    '"\\ud800"',
    "3 Jan 2027 09:30",
    " - ",
    TAG_TABLE_CSV,
]
EXPORTS = [*(content for content, _ in HISTORIES.values()), *LIBRARIES.values()]

texts = st.lists(st.sampled_from(TOKENS), max_size=30).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*TOKENS, "\ud800", "\udc00"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(TOKENS), inner, max_size=2),
    max_leaves=3,
)
columns = st.none() | st.sampled_from([{"artist": "1", "date": "2"}, {"artist": "artist", "plays": "3"}])
fuzz_settings = settings(suppress_health_check=list(HealthCheck), max_examples=settings().max_examples * 3)


@st.composite
def draw_damaged_export(draw):
    content = draw(st.sampled_from(range(len(EXPORTS))).map(EXPORTS.__getitem__))
    content = content if isinstance(content, bytes) else content.encode()
    offset = draw(st.integers(0, len(content)))
    patch = draw(st.binary(max_size=3) | st.sampled_from(TOKENS).map(str.encode))
    deleted_length = draw(st.sampled_from([0, len(patch), 40, len(content)]))
    return content[:offset] + patch + content[offset + deleted_length :]


@st.composite
def draw_known_format_records(draw):
    format = draw(st.sampled_from([format for format in FORMATS if format.required_keys]))
    records = [{} for _ in range(draw(st.integers(1, 3)))]
    for record in records:
        for key in filter(
            None,
            dict.fromkeys([*format.required_keys, *format.artist_keys[:1], format.plays_key, format.mbid_key]),
        ):
            first, *inner = key.split(".")
            value = draw(values)
            for part in reversed(inner):
                value = {part: value}
            record[first] = value
    return json.dumps(records if format.parent_key in ("", "item") else {format.parent_key: records})


def check_read_invariants(content, columns=None):
    path = write_input(content)
    with suppress(InputError):
        table = read_numeric_table(path)
        assert table is None or all(len(row) == len(table.columns) > 0 for row in table.rows)
    try:
        contents = read_artists(path, columns)
    except InputError as error:
        assert "input_file" in str(error)
    else:
        assert contents.snapshot.artists and contents.summary.encode()
        for artist in contents.snapshot.artists:
            assert artist.name.strip().encode() and sum(artist.months.values()) <= (artist.plays or 0)


@fuzz_settings
@given(texts | st.binary() | texts.map(lambda text: make_zip({"a": text, "b": TAG_TABLE_CSV})), columns)
@example("artist,tag,weight\n" + "A" * 200_000 + ",pop,1", None)
def test_arbitrary_content_is_read_or_rejected(content, columns):
    check_read_invariants(content, columns)


@fuzz_settings
@given(draw_damaged_export())
def test_damaged_export_is_read_or_rejected(content):
    check_read_invariants(content)


@fuzz_settings
@given(draw_known_format_records())
def test_arbitrary_values_in_known_format_are_read_or_rejected(content):
    check_read_invariants(content)
