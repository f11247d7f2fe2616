"""Tables of numbers."""

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.parsers.numeric import NumericTable, read_numeric_table
from tests.readers.helpers import TAG_TABLE_CSV, write_input

ROWS = [[1.5, -2], [3, 4]]
DEFAULT_COLUMN_NAMES = ["column 1", "column 2"]


@pytest.mark.parametrize(
    ("content", "columns", "excluded_columns", "row_names"),
    [
        ("x,y\n1.5,-2\n3,4\n", ["x", "y"], {}, None),
        ("Run 2\n\nx,y\n1.5,-2\n3,4\n", ["x", "y"], {}, None),
        ("1,5;-2\n3;4\n", DEFAULT_COLUMN_NAMES, {}, None),
        ("0,1\n1.5,-2\n3,4\n", ["0", "1"], {}, None),
        (",0,1\n0,1.5,-2\n1,3,4\n", ["0", "1"], {"column 1": "row number"}, None),
        ("x\ty\tkind\n1.5\t-2\ta\n3\t4\ta\n", ["x", "y"], {"kind": "text"}, None),
        ("Id,x,y,target\n7,1.5,-2,0\n9,3,4,1\n", ["x", "y"], {"Id": "id", "target": "label"}, None),
        (
            "name,sex,height,weight\nA,f,1.5,-2\nB,f,3,4\n",
            ["height", "weight"],
            {"name": "text", "sex": "text"},
            ["A", "B"],
        ),
    ],
)
def test_feature_columns_are_detected(content, columns, excluded_columns, row_names):
    assert read_numeric_table(write_input(content)) == NumericTable(ROWS, columns, excluded_columns, row_names)


def test_sequential_column_is_excluded_only_with_two_other_columns():
    assert read_numeric_table(write_input("".join(f"{n},{n % 2},7\n" for n in range(1, 9)))).excluded_columns == {
        "column 1": "row number"
    }
    assert read_numeric_table(write_input("".join(f"{n},7\n" for n in range(1, 9)))).columns == DEFAULT_COLUMN_NAMES


def test_single_column_is_read():
    assert read_numeric_table(write_input("x\n1.5\n3\n")) == NumericTable([[1.5], [3]], ["x"], {}, None)


def test_columns_are_selected_by_name_or_number():
    path = write_input("id,x,y\n7,1.5,-2\n9,3,4\n")
    assert read_numeric_table(path, ["Y", "1"]) == NumericTable(
        [[-2, 7], [4, 9]], ["y", "id"], {"x": "not chosen"}, None
    )
    with pytest.raises(InputError, match=r"no column 'z'.*id, x, y"):
        read_numeric_table(path, ["z"])


def test_invalid_number_error_names_line():
    with pytest.raises(InputError, match="line 4 has 'NA'"):
        read_numeric_table(write_input("x,y\n1,2\n3,4\n5,NA\n"))


@pytest.mark.parametrize(
    "content",
    [
        TAG_TABLE_CSV,
        "artist,plays\nLow,2\nCan,1\n",
        "rank,artist,plays,year\n1,Low,2,1993\n2,Can,1,1968\n",
        "Rang,Gruppe,Mal\n1,Low,2\n2,Can,1\n",
        "Low\n311\nCan\n",
        '[\n{"a": 1, "b": 2},\n{"a": 1, "b": 2}]',
        b"PK\3\4\0\0\0\0",
        "",
    ],
)
def test_non_numeric_input_returns_none(content, tmp_path):
    assert read_numeric_table(write_input(content)) is None
    assert read_numeric_table(tmp_path) is None
