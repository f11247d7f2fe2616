"""Which files of a directory, archive or workbook are read as input."""

from pathlib import Path

import openpyxl
import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.source import read_artists
from tests.helpers import get_artists
from tests.integration.files import make_history_csv, make_zip, read_play_counts, write_file


@pytest.fixture(params=["directory", "zip"])
def make_container(request):
    def write_container(members):
        if request.param == "zip":
            return write_file("mine", make_zip(members))
        for name, text in members.items():
            write_file(f"mine/{name}", text)
        return Path("mine")

    return write_container


def test_hidden_file_is_read_only_in_named_format(make_container):
    hidden = {".env": "PASSWORD=hunter2\n", ".pins.csv": "bank,1234\nphone,5678\n", ".git/HEAD": "ref"}
    assert read_play_counts(make_container(hidden | {"bands.txt": "Low\nCan\n"})) == {
        "Low": None,
        "Can": None,
    }
    log = "#AUDIOSCROBBLER/1.1\nYes\tAlbum\tSong\t1\t200\tL\t1700000000\t\n"
    assert read_play_counts(make_container(hidden | {".scrobbler.log": log})) == {"Yes": 1}


@pytest.mark.parametrize(
    "notes", ["Buy milk\nWifi hunter2\n", "Bank: 1234\nPhone: 5678\n", "Wifi - a\nMail - b\n", '["hunter2"]']
)
def test_several_lists_are_refused_by_name(make_container, notes):
    with pytest.raises(InputError, match=r"bands\.txt, notes\.txt"):
        read_artists(make_container({"bands.txt": "Low\nCan\n", "notes.txt": notes}))


def test_notes_beside_table_are_not_read(make_container):
    path = make_container({"plays.csv": "artist,plays\nLow,3\n", "notes.txt": "Bank: 1234\nPhone: 5678\n"})
    assert read_play_counts(path) == {"Low": 3}


def test_hidden_sheet_is_not_read():
    workbook = openpyxl.Workbook()
    for sheet, name in [(workbook.active, "Low"), (workbook.create_sheet("Old"), "Can")]:
        sheet.append(["artist", "plays"])
        sheet.append([name, 3])
    workbook["Old"].sheet_state = "hidden"
    workbook.save("plays.xlsx")
    assert read_play_counts("plays.xlsx") == {"Low": 3}


def test_outputs_and_data_directory_are_never_input(run_cli, server):
    for count in (10, 11, 12):
        write_file("mine.csv", "artist,plays\n" + "".join(f"{name},2\n" for name in server.chart[:count]))
        report = run_cli.json("refresh", ".", "--out", "public")
        assert [artist["plays"] for artist in get_artists(report).values()] == [2] * count
    assert "changed" not in run_cli("cluster", ".", "--out", "public").err
    archive = make_zip({str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()})
    assert set(read_play_counts(write_file("all.zip", archive)).values()) == {2}
    assert "data directory" in run_cli("fetch", "data", status=2).err


@pytest.mark.parametrize("change", [lambda path: path.write_text("artist,plays\nAct 1,9\n"), Path.unlink])
def test_change_inside_directory_is_noted(run_cli, server, change):
    for name in ("a", "b"):
        path = write_file(f"mine/inner/{name}.csv", make_history_csv(server.chart[:9]))
    run_cli("refresh", "mine")
    change(path)
    assert "has changed" in run_cli("cluster", "mine").err


def test_unread_inputs_are_warned_about_by_refresh(run_cli, server):
    write_file("mine/a.csv", make_history_csv(server.chart[:9]) + "Act 9,Song,soon\n" * 2)
    write_file("mine/b.json", '[{"endTime": "2024')
    write_file("mine/guide.pdf", "%PDF-1.4")
    Path("mine/linked").symlink_to(Path.cwd())
    warnings = run_cli("refresh", "mine").err
    assert all(part in warnings for part in ("linked", "damaged", "b.json", "2 of the 11 rows of a.csv"))
    assert "guide.pdf" not in warnings


def test_dated_rows_with_zero_plays_have_no_timeline(run_cli, server):
    run_cli("refresh", write_file("zero.csv", "artist,plays,date\nAct 1,0,2020-01-15\n"), "-k", 1)
    assert "no dated plays" in run_cli("timeline", "zero.csv", status=2).err


def test_unreadable_containers_beside_export_are_skipped(make_container):
    others = {"old.zip": make_zip({"a.csv": "artist\nCan\n"})[:-30], "letter.doc": b"\xd0\xcf\x11\xe0" + bytes(600)}
    contents = read_artists(make_container(others | {"plays.csv": make_history_csv(["Low"])}))
    assert [artist.name for artist in contents.snapshot.artists] == ["Low"]
    (warning,) = contents.warnings
    assert "old.zip" in warning and "letter.doc" in contents.summary


def test_list_beside_damaged_zip_is_not_read(make_container):
    with pytest.raises(InputError, match=r"old\.zip"):
        read_artists(make_container({"old.zip": make_zip({"a.csv": "x"})[:-30], "notes.txt": "Buy milk\nCall home\n"}))
