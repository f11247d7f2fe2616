"""Quotes in delimited text."""

import pytest

from lastfm_clusters.exceptions import InputError
from tests.readers.helpers import parse_play_counts


@pytest.mark.parametrize("delimiter", "\t;,|")
@pytest.mark.parametrize("newline", ["\n", "\r"])
@pytest.mark.parametrize("preceding_row_count", [1, 255])
@pytest.mark.parametrize(
    ("rows", "artist"),
    [
        ('"Q" Is for Quiet~Low~2\nSpoon~Can~1', "Low"),
        ('"Words~Low~2\nSpoon~Can~1', "Low"),
        ('"Words~Low~2\nSpoon 12"~Can~1', "Low"),
        ('"Words 12""~"Low"~2\n"Spoon"~"Can"~1', "Low"),
        ('"Say "Hi"~ Bye"~"Low"~2\nSpoon~Can~1', "Low"),
        ('Words~"Weird Al" Yankovic~2\nSpoon~Can~1', '"Weird Al" Yankovic'),
        ('"A~B"~""Weird Al" Yankovic"~2\nSpoon~Can~1', '"Weird Al" Yankovic'),
        ('"Two~\n""lines"""~Low~2\n"Spoon~Can~1', "Low"),
    ],
)
def test_quotes_need_not_be_escaped(rows, artist, preceding_row_count, newline, delimiter):
    content = "title~artist~plays\n" + "A~Yes~1\n" * preceding_row_count + rows + "\n"
    play_counts = parse_play_counts(content.replace("~", delimiter).replace("\n", newline))
    assert play_counts == {"Yes": preceding_row_count, artist: 2, "Can": 1}


def test_multiline_prose_is_one_value():
    assert parse_play_counts('artist,plays,notes\nLow,2,"good\nslow, sad, quiet"\n') == {"Low": 2}


@pytest.mark.parametrize("row", ['1,"A,"B",C"\n', '1,"A "x" B\n', '1,A,"B\n2,C,D"\n', '1,A,"Trunc'])
def test_ambiguous_row_is_refused_with_its_line(row):
    with pytest.raises(InputError, match="line 3 cannot be split into 3 columns"):
        parse_play_counts("plays,title,artist\n1,A,Yes\n" + row)


@pytest.mark.parametrize("titles", [('"A" Side', "B"), ('"A', "B"), ('"A', 'B 12"')])
def test_itunes_rows_may_omit_last_cell_and_have_literal_quotes(titles):
    content = "Name\tArtist\tComposer\tPlays\tLocation\r{}\tLow\t\t2\r{}\tCan\t\t1\r".format(*titles)
    assert parse_play_counts(content) == {"Low": 2, "Can": 1}
