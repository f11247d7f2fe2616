"""Text encodings."""

from pathlib import Path

import pytest

from lastfm_clusters.encoding import read_settings_file
from tests.integration.files import read_play_counts, write_file
from tests.readers.helpers import get_summary, parse_play_counts


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Sigur Rós", "Röyksopp"], "cp1252"),
        (["Сплин", "Гражданская оборона"], "cp1251"),
        (["Czesław Niemen", "Dżem", "Dawid Podsiadło"], "cp1250"),
        (["宇多田ヒカル", "椎名林檎"], "shift_jis"),
        (["Low"], "utf-16-le"),
    ],
)
@pytest.mark.parametrize("ascii_row_count", [3, 20_000])
def test_encoding_is_detected_at_any_offset(names, encoding, ascii_row_count):
    content = "Can\n" * ascii_row_count + "\n".join(names)
    assert list(parse_play_counts(content.encode(encoding))) == ["Can", *names]
    assert read_settings_file(Path("input_file")) == content
    assert (f"read as Windows-{encoding[2:]}" in get_summary(content.encode(encoding))) == ("cp" in encoding)


def test_invalid_byte_after_the_sample_affects_only_its_line():
    content = ("artist,plays\n" + "Röyksopp,1\n" * 10_000).encode() + b"Beyonc\xe9,1\n"
    assert parse_play_counts(content) == {"Röyksopp": 10_000, "Beyonc\ufffd": 1}
    assert "an undecodable byte in Beyonc" in get_summary(content)


@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_json_is_never_decoded_as_a_legacy_encoding(bom):
    content = f'{bom}["Björk", "Beyonc'.encode() + b'\xe9"]'
    assert list(parse_play_counts(content)) == ["Björk", "Beyonc\ufffd"]


def test_json_may_be_utf16():
    assert list(parse_play_counts('["Björk"]'.encode("utf-16"))) == ["Björk"]


def test_stray_latin_1_byte_does_not_garble_utf_8_names():
    names = ["Sigur Rós", "Motörhead", "Beyoncé"]
    content = "\n".join(["Queen", *names, "Muse", ""]).encode() + "Björk\n".encode("latin-1")
    assert set(names) <= read_play_counts(write_file("names.txt", content)).keys()
