"""JSON that has no known format, and JSON that spans many blocks."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.input_file import InputFile
from lastfm_clusters.readers.parsers.table import RecordTable
from lastfm_clusters.readers.source import detect_table
from tests.readers.helpers import join_lines, parse_artists, parse_play_counts, write_input


@pytest.mark.parametrize(
    "template", ["[{},{}]", '{{"rows": [{},{}]}}', "{}\n{}\n", '[["title","artist","plays"],{},{}]']
)
def test_json_array_rows_need_column_numbers(template):
    content = template.format('["Words", "Low", 2]', '["Spoon", "Can", 1]')
    with pytest.raises(InputError, match=r"by number.*--columns"):
        parse_artists(content)
    assert parse_play_counts(content, "artist=2,plays=3") == {"Low": 2, "Can": 1}


def test_json_key_is_read_if_it_first_appears_after_the_sample():
    records = [{"artistName": "Low"}] * 20_000 + [{"artistName": "Can", "mapping": {"artists": [{"id": "7"}]}}]
    table = detect_table(InputFile.from_path(write_input(json.dumps(records))), None)
    *_, (_, last_record) = table.iter_numbered_rows()
    assert table.make_getter("mapping.artists.id")(last_record) == "7"


PLAYS = [
    {"artist": f'Bänd {index % 7} }},{{"artist"', "track": f"Song {index}", "date": 1_600_000_000 + 60 * index}
    for index in range(6000)
]
LAYOUTS = {
    "array": json.dumps(PLAYS),
    "indented array with a byte-order mark": "\ufeff" + json.dumps(PLAYS, indent=2, ensure_ascii=False),
    "lines": join_lines(*PLAYS),
    "array in an object": json.dumps({"user": "me", "plays": PLAYS, "count": 1}),
    "pages": json.dumps([{"plays": PLAYS[start : start + 200]} for start in range(0, len(PLAYS), 200)]),
    "lines of pages": join_lines(*({"plays": PLAYS[start : start + 200]} for start in range(0, len(PLAYS), 200))),
    "nested objects that start like a record": json.dumps([play | {"x": [1, {"artist": "Yes"}]} for play in PLAYS]),
    "other key order later": json.dumps([*PLAYS[:10], *(dict(reversed(play.items())) for play in PLAYS[10:])]),
    "a number among the records": json.dumps([*PLAYS[:5000], 7, *PLAYS[5000:]]),
    "UTF-16": json.dumps(PLAYS).encode("utf-16"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_a_long_file_gives_each_play_once(layout):
    assert parse_play_counts(LAYOUTS[layout]) == Counter(play["artist"] for play in PLAYS)


def test_syntax_error_far_into_a_file_names_its_line():
    with pytest.raises(InputError, match=r"line 5,?001"):
        parse_artists(join_lines(*PLAYS[:5000], '{"artist": oops}', *PLAYS[5000:]))


def test_array_after_the_records_is_not_read_as_their_continuation():
    tracks, banned = ([{"artist": name, "track": str(n), "uri": "u"} for n in range(6000)] for name in ("Low", "Yes"))
    assert parse_play_counts(json.dumps({"tracks": tracks, "bannedTracks": banned})) == {"Low": 6000}


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "Low"]),
    lambda children: st.lists(children, max_size=2) | st.dictionaries(st.sampled_from("ab"), children),
    max_leaves=5,
)


@given(st.lists(JSON_VALUES, max_size=3), st.sampled_from(["a", "a.b", "a.b.a"]))
def test_column_equals_the_cells_of_its_rows(values, key):
    table, rows = RecordTable(None, None, [], None), [{"a": value} for value in values]
    assert table.make_column_getter(key)(rows) == list(map(table.make_getter(key), rows))
