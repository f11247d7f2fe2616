"""The names that the shared files of a report must not contain."""

import json
from pathlib import Path

import pytest

from tests.helpers import get_artists, get_cluster_ids
from tests.integration.files import write_file

BASE_PLAYS = {"Owl": 30, "Newt": 20}


@pytest.fixture(autouse=True)
def serve_artists(keyless_server):
    names = ["Owl", "Newt", "Zebu", "Earth", "Earth, Wind & Fire", "Adele", "Adèle"]
    keyless_server.table = {name: {"rock": 9, "jazz": index + 1} for index, name in enumerate(names)}
    keyless_server.aliases = {"Zebu": ["The Zebu", "Humped Ox"]}


@pytest.fixture
def refresh(run_cli):
    """Return a function that refreshes BASE_PLAYS, of 2024, and further `plays`, and returns the JSON report."""

    def refresh_plays(plays, *options, year=2024):
        rows = [f'"{name}",{count},2024-03-04\n' for name, count in BASE_PLAYS.items()]
        rows += [f'"{name}",{count},{year}-03-04\n' for name, count in plays.items()]
        write_file("me.csv", "artist,plays,date\n" + "".join(rows))
        return run_cli.json("refresh", "me.csv", "-k", 1, "--out", "out", *options)

    return refresh_plays


def read_shared_text():
    return "".join(
        path.read_text("utf-8") for path in Path("out").iterdir() if path.suffix in (".html", ".txt", ".svg")
    )


def test_artist_that_left_a_file_is_counted_but_not_named(refresh, run_cli):
    refresh({"Zebu": 5})
    assert refresh({})["changes"]["left"] == ["Zebu"]
    assert "Zebu" not in read_shared_text() and "Gone           1 artist" in read_shared_text()
    assert "Zebu" in run_cli("changes", "me.csv").out


@pytest.mark.parametrize("skipped_name", ["Zebu", "the zebu", "Humped Ox"])
def test_skip_applies_to_every_spelling(refresh, run_cli, skipped_name):
    refresh({"Zebu": 9, "The Zebu": 3, "Humped Ox": 1})
    write_file("data/corrections.toml", f'skip = ["{skipped_name}"]')
    assert get_artists(run_cli.json("cluster", "me.csv", "-k", 1))["Zebu"]["reason"] == "skipped"
    assert refresh({"Zebu": 9, "The Zebu": 23, "Humped Ox": 1})["changes"]["entered"] == []
    assert "Zebu" not in read_shared_text() and "Humped" not in read_shared_text()


@pytest.mark.parametrize("limit", [2, 99])
def test_skip_hides_credits(refresh, limit):
    write_file("data/corrections.toml", 'skip = ["Zebu"]')
    refresh({"Zebu feat. Ant": 3, "Ant feat. Zebu": 3, "Zebu & Bee": 3, "ZebuVEVO": 2}, "--limit", limit)
    assert "Zebu" not in read_shared_text()


def test_skip_spares_other_artists_that_the_service_knows(refresh):
    write_file("data/corrections.toml", 'skip = ["Earth", "Adele"]')
    report = refresh({"Earth": 3, "Earth, Wind & Fire": 3, "Adele": 2, "Adèle": 2})
    assert get_cluster_ids(report).keys() == {*BASE_PLAYS, "Earth, Wind & Fire", "Adèle"}


def test_correction_of_a_credit_applies_only_to_it(refresh, run_cli):
    refresh({"Owl feat. Zebu": 3})
    write_file("data/corrections.toml", 'skip = ["Owl feat. Zebu"]')
    assert "Owl" in get_cluster_ids(run_cli.json("cluster", "me.csv", "-k", 1))
    artists = get_artists(refresh({"Owl feat. Zebu": 3}))
    assert (artists["Owl"]["plays"], artists["Owl feat. Zebu"]["reason"]) == (30, "skipped")


def test_period_names_no_credit_from_outside_and_keeps_all_records(refresh):
    refresh({"Owl feat. Zebu": 3, "Adele": 2}, "--period", 2024, year=2020)
    assert "Zebu" not in read_shared_text()
    assert len(json.loads(next(Path("data").glob("*/records.json")).read_bytes())) == 3


def test_artist_beyond_limit_is_named_only_among_the_most_played(refresh):
    report = refresh({f"Act {plays:02}": plays for plays in range(1, 13)}, "--limit", 2)
    assert len(report["unclustered"]) == 12 and "Act 04" in Path("out/report.csv").read_text()
    assert "Act 05" in read_shared_text() and "Act 04" not in read_shared_text()
