"""Size and nesting limits on input files."""

import json
from pathlib import Path

import openpyxl
import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers import limits
from lastfm_clusters.readers.source import read_artists
from tests.integration.files import make_zip, read_play_counts, write_file


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"artist": "A", "x": ' + "[" * 99 + "]" * 99 + "}]", "100 levels"),
        ("[" + ("[" * 100 + '"' + "]" * 100 + '",') * 2, "100 levels"),
        ('<?xml version="1.0"?>' + "<a>" * 101, "100 levels"),
        ('[{"artist": "A", "x": "' + "a" * 3_000_000 + '"}]', "one JSON record"),
        ('<?xml version="1.0"?><a>' + "a" * 3_000_000, "one XML record"),
        ("artist,plays\n" + "A,1\n" * 300 + "," * 65_537, "65,536 characters in one line"),
    ],
    ids=range(6),
)
def test_input_past_limit_is_refused(monkeypatch, content, cause):
    monkeypatch.setattr(limits, "MAX_RECORD_LENGTH", 2_000_000)
    with pytest.raises(InputError, match=cause):
        read_artists(write_file("large", content))


def test_brackets_and_escapes_in_strings_are_no_nesting():
    tracks = [{"artist": "A", "track": '[{\\"' * (index % 400) + "\\"} for index in range(900)]
    assert read_play_counts(write_file("tracks.json", json.dumps(tracks))) == {"A": 900}


@pytest.mark.parametrize("cell", ["XFD5000", "Z1048576"])
def test_workbook_with_far_value_is_refused(cell):
    workbook = openpyxl.Workbook()
    for row in (["artist", "plays"], ["Low", 3]):
        workbook.active.append(row)
    workbook.active[cell].number_format = "0.00"
    workbook.save("plays.xlsx")
    assert read_play_counts("plays.xlsx") == {"Low": 3}
    workbook.active[cell] = "x"
    workbook.save("plays.xlsx")
    with pytest.raises(InputError, match="8,000,000 cells"):
        read_artists(Path("plays.xlsx"))


def test_ods_with_far_value_is_refused():
    content = (
        '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">'
        '<t:table-row t:number-rows-repeated="9000"/><t:table-row>'
        '<t:table-cell t:number-columns-repeated="1000"/><t:table-cell value-type="float"/>'
        "</t:table-row></t:table>"
    )
    with pytest.raises(InputError, match="8,000,000 cells"):
        read_artists(write_file("plays.ods", make_zip({"content.xml": content})))
