"""Credentials and private listening data do not leak."""

import json
import os
from pathlib import Path

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.source import read_artists
from tests.factories import exclude_prefix, make_artists
from tests.fake_server import API_KEY
from tests.helpers import get_artists
from tests.integration.files import write_file

ARTISTS = make_artists(rock=6, jazz=5, pop=4)


@pytest.mark.parametrize(
    "content",
    [
        f"Act 1\nKEY={API_KEY.upper()}\n",
        "Act 1\nLISTENBRAINZ_TOKEN=another\n",
        f"artist,tag,weight\nAct 1,{API_KEY},1\n",
        f"one;two\nLASTFM key is {API_KEY};x\nthree;four\n",
        f"artist,tag,weight\nAct 1,rock,the API key is {API_KEY}\n",
    ],
)
def test_file_with_secret_is_refused_without_printing_it(run_cli, server, content):
    error = run_cli("refresh", write_file("mine.txt", content), status=2).err
    assert API_KEY[:12] not in error.lower() and "another\n" not in error and not server.requests


def test_netrc_is_ignored_and_proxy_settings_apply(run_cli, server, monkeypatch):
    monkeypatch.setenv("NETRC", str(write_file("netrc", "default login jane password hunter2\n")))
    run_cli("fetch", "chart", "--limit", 2)
    assert not any("Authorization" in request["headers"] for request in server.requests)
    monkeypatch.setenv("http_proxy", os.environ["LASTFM_API_URL"])
    monkeypatch.setenv("LASTFM_API_URL", "http://127.0.0.2:9/")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    run_cli("fetch", "chart", "--limit", 2)
    assert server.requests[-1]["headers"]["Host"] == "127.0.0.2:9"


@pytest.mark.parametrize("response", [(403, {"error": 4}), (200, {"error": 12}), (402, "<html>")])
def test_key_refusal_names_keyless_sources(run_cli, server, response):
    server.inject_fault = lambda query: response
    assert "--tags-from musicbrainz" in run_cli("fetch", status=2).err


@pytest.mark.parametrize("flags", [(False, True), (None, "TRUE"), ("FALSCH", "WAHR")])
def test_private_session_plays_are_skipped(flags):
    plays = [
        {"ts": "2024-05-06T10:00:00Z", "ms_played": 99_000, "master_metadata_album_artist_name": name}
        | {"incognito_mode": flag}
        for name, flag in zip(("Low", "Can"), flags, strict=True)
    ]
    contents = read_artists(write_file("mine/extended.json", json.dumps(plays)))
    assert [artist.name for artist in contents.snapshot.artists] == ["Low"]
    assert "1 play in a private session" in contents.summary
    account_play = {"endTime": "2024-05-06 10:00", "artistName": "Can", "msPlayed": 99_000}
    write_file("mine/account.json", json.dumps([account_play]))
    write_file("mine/extended.json", json.dumps(plays[1:]))
    with pytest.raises(InputError, match="private session"):
        read_artists(Path("mine"))


def test_skipped_artists_are_counted_but_not_named(run_cli, refresh_on_day):
    write_file("data/corrections.toml", 'skip = ["Secret A", "Secret B", "Secret C"]')
    secrets = {f"Secret {letter}": {"rock": 100} for letter in "ABC"}
    refresh_on_day(1, ARTISTS | exclude_prefix(secrets, "Secret C"))
    assert (
        get_artists(refresh_on_day(8, exclude_prefix(secrets, "Secret A") | ARTISTS))["Secret B"]["reason"] == "skipped"
    )
    shared = [run_cli("changes").out, run_cli("compare", "chart", "chart", "-k", 3).out]
    shared += [path.read_text() for path in Path("data/chart").iterdir() if path.suffix not in (".json", ".csv")]
    assert not any("Secret" in text for text in shared)
    for name in ("report.txt", "report.html"):
        assert "Skipped by corrections.toml: 2 artists" in Path("data/chart", name).read_text()


def test_joint_credit_with_skipped_artist_is_not_named(run_cli, server):
    server.table = {"Low": {"rock": 100}, "Can": {"rock": 90, "jazz": 9}, "The Secret Act": {"pop": 100}}
    write_file("data/corrections.toml", 'skip = ["The Secret Act"]')
    write_file("mine.csv", "artist,plays\nLow,9\nCan,5\nThe Secret Act,4\nLow & Secret Act,3\nCan - Topic,1\n")
    run_cli("refresh", "mine.csv", "-k", 1, "--out", "public")
    text = Path("public/report.txt").read_text()
    assert "Can - Topic → Can" in text
    assert "Secret" not in text + Path("public/report.html").read_text()
