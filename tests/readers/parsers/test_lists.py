"""Typed lists of artists."""

import json

import pytest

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
