"""Typed lists of artists."""

import json

import pytest

from lastfm_clusters.exceptions import InputError
from tests.readers.helpers import parse_artists, parse_play_counts


def test_list_names_are_not_split():
    names = ["Earth, Wind & Fire", "[dunkelbunt]", "10,000 Maniacs", "311", "Motorhead", "Motörhead"]
    assert [(artist.name, artist.plays) for artist in parse_artists("\n\n ".join([*names, "motorhead"]))] == [
        (n, None) for n in names
    ]


LIST_NAMES = ["Low", "2 Unlimited", "Name", "10,000 Maniacs", "*NSYNC", "Blood, Sweat & Tears"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LIST_NAMES),
        "Mine\n\nArtist\n" + "\n".join(LIST_NAMES),
        "\n".join(f"{n}. {name}" for n, name in enumerate(LIST_NAMES, 1)),
        "Top six:\n" + "\n".join(f"{n}) {name}" for n, name in enumerate(LIST_NAMES, 1)),
        "# Mine\n" + "\n".join(map("{} {}".format, ["-", "*", "•", "- [ ]", "- [x]", "+"], LIST_NAMES)),
        "; ".join(LIST_NAMES[:-1]) + "; Blood, Sweat & Tears",
        json.dumps(LIST_NAMES),
        "artist,year\n" + "".join(f'"{name}",1990\n' for name in LIST_NAMES),
    ],
)
def test_list_variants_give_same_names(content):
    assert parse_play_counts(content) == dict.fromkeys(LIST_NAMES)


@pytest.mark.parametrize("separator", ["\n", "\n\n"])
@pytest.mark.parametrize("names", [["Low", "Artist", "Can"], ["Low", "Can", "Bands", "Yes"]])
def test_header_word_below_a_name_is_a_name(names, separator):
    assert list(parse_play_counts(separator.join(names))) == names


@pytest.mark.parametrize("title", ["# Mine", "Mine:", "My top artists"])
def test_header_word_below_a_title_is_a_header(title):
    assert list(parse_play_counts(f"{title}\nArtist\nLow\nCan")) == ["Low", "Can"]


def test_space_padded_table_is_rejected():
    with pytest.raises(InputError, match=r"padded with spaces.*CSV"):
        parse_artists("name      deck   artist\n-----\nWords     1      Low\n-----\nSpoon     2      Can\n")


@pytest.mark.parametrize("content", ["1.    Low\n2.    Can", "Low    -    Words\nCan    -    Spoon"])
def test_aligned_list_is_not_a_padded_table(content):
    assert set(parse_play_counts(content)) == {"Low", "Can"}
