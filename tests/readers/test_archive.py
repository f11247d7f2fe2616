"""Directories and zips."""

import json
from pathlib import Path

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers import limits
from lastfm_clusters.readers.source import read_artists
from tests.readers.helpers import make_spotify_play, make_zip, map_listens, write_input


def test_directory_files_are_merged():
    Path("export/more").mkdir(parents=True)
    Path("export/0.json").write_text(json.dumps(map_listens(make_spotify_play)[:2]))
    Path("export/more/1.json").write_text(json.dumps(map_listens(make_spotify_play)[1:]))
    Path("export/Marquee.json").write_text('[{"artistName": "Yes", "segment": "A"}]')
    assert read_artists(Path("export")).summary == (
        "Spotify history: 2 artists, 3 plays from 2021-12-31 to 2022-03-05; "
        "skipped 1 duplicate; read 0.json, 1.json; passed over Marquee.json"
    )


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_FILE_BYTES", 5000, "bytes when unpacked"),
        ("MAX_FILES", 2, "files"),
        ("MAX_ZIP_DEPTH", 1, "levels of nested zips"),
        ("MAX_IN_MEMORY_BYTES", 100, "bytes of nested zips"),
    ],
)
def test_limits_apply_across_nested_zips(monkeypatch, limit, value, cause):
    path = write_input(make_zip({"a": "Low,1\n" * 700, "b.zip": make_zip({"c": "Can,1\n" * 700})}))
    assert len(read_artists(path).snapshot.artists) == 2
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"limit of {value:,} .*{cause}"):
        read_artists(path)
