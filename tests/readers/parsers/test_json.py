"""JSON that has no known format."""

import json

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.input_file import InputFile
from lastfm_clusters.readers.source import detect_table
from tests.readers.helpers import parse_artists, parse_play_counts, write_input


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
