"""Tag tables."""

import json

import pytest

from tests.readers.helpers import TAG_TABLE_CSV, parse_artists

EXPECTED_TAGS = {
    "NA": {"rock": 1.5},
    "311": {"ska": 20},
    "Tyler, the Creator": {"rap": 3},
    "Björk": {"pop": 4},
}


@pytest.mark.parametrize(
    "content",
    [
        *(TAG_TABLE_CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        TAG_TABLE_CSV.replace("\n", "\r\n\r\n"),
        TAG_TABLE_CSV.replace("\n", "\r"),
        "My artists, 2027\n\n" + TAG_TABLE_CSV.replace("artist,tag,weight", " Artist,TAG,Weight ") + ",,\n",
        TAG_TABLE_CSV.split("\n", 1)[1],
        f"```csv\n{TAG_TABLE_CSV}```\n",
        TAG_TABLE_CSV + TAG_TABLE_CSV + "Total,,57\n",
        "artist;tag;weight\nNA;rock;1,5\n311;ska;20\nTyler, the Creator;rap;3\nBjörk;pop;4\n",
        "count\tid\ttag\tartist\n1.5\t1\trock\tNA\n20\t2\tska\t311\n3\t3\trap\tTyler, the Creator\n4\t4\tpop\tBjörk",
        json.dumps([{"description": name, "features": tags} for name, tags in EXPECTED_TAGS.items()] * 2),
    ],
)
def test_tag_table_variants_give_same_tags(content):
    assert {artist.name: artist.tags for artist in parse_artists(content)} == EXPECTED_TAGS
