"""The documentation is complete, and its examples run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from lastfm_clusters.cli.commands import cli
from tests.helpers import PROJECT_ROOT, get_artists
from tests.integration.files import write_audio_file

PAGES = [PROJECT_ROOT / "README.md", *sorted((PROJECT_ROOT / "docs").glob("*.md"))]


def read_page(name):
    """Return the text of the page `name` in docs/."""
    return (PROJECT_ROOT / "docs" / name).read_text("utf-8")


def find_code_blocks(text, language):
    """Return the contents of the fenced code blocks of `language` in `text`."""
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def checkout(server):
    """Return a checkout with an installed .venv, whose parent directory has a space in its name."""
    directory = Path("lastfm-clusters").resolve()
    (directory / ".venv/bin").mkdir(parents=True)
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy2(PROJECT_ROOT / name, directory)
    (directory / ".venv/bin/python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (directory / ".venv/bin/python").chmod(0o755)
    (directory / ".venv/.run").touch()
    (directory / ".env").write_text("".join(f"{name}={value}\n" for name, value in server.settings.items()))
    return directory


@pytest.mark.parametrize("name", cli.commands)
def test_commands_and_options_are_documented(name):
    options = [flag for parameter in cli.commands[name].params for flag in parameter.opts if flag.startswith("-")]
    assert [word for word in [f"| `{name}", *options] if word not in read_page("commands.md")] == []


def test_settings_are_documented():
    code = "".join(path.read_text("utf-8") for path in (PROJECT_ROOT / "lastfm_clusters").rglob("*.py"))
    settings = set(re.findall(r'"((?:LASTFM|LISTENBRAINZ|MUSICBRAINZ)_[A-Z_]+)"', code))
    assert len(settings) == 11
    assert all(
        name in read_page("commands.md") and name in (PROJECT_ROOT / ".env.example").read_text() for name in settings
    )


def test_json_keys_are_documented(run_cli, server):
    run_cli("refresh")
    server.chart.append("Nobody")
    report = run_cli.json("refresh")
    cluster = report["clusters"][0]
    parts = [report, cluster, cluster["artists"][0], *report["unclustered"], run_cli.json("explain", "Act 1")]
    parts += [report[key] for key in ("settings", "tags", "changes")]
    assert [key for part in parts for key in part if f"`{key}`" not in read_page("reports.md")] == []


def test_readme_report_matches_actual_output(run_cli):
    (documented_report,) = find_code_blocks((PROJECT_ROOT / "README.md").read_text("utf-8"), "text")
    assert documented_report in run_cli("cluster", "-k", 7).out


@pytest.fixture
def downloads(server, monkeypatch):
    """Write the input files that the examples refer to."""
    monkeypatch.setenv("HOME", str(Path.cwd()))
    write_audio_file("Music/a.wav", "Act 1", "Song", "Rock")
    server.table |= {name: {"rock": 100} for name in ("Björk", "The Beatles", "Beatles", "Rain Sounds for Sleeping")}
    plays = [
        {
            "ts": f"{2026 - index % 3}-03-04T09:15:00Z",
            "ms_played": 99_000,
            "master_metadata_album_artist_name": name,
        }
        for index, name in enumerate([*server.table, "Our Garage Band"])
    ]
    with zipfile.ZipFile("my_spotify_data.zip", "w") as archive:
        archive.writestr("History/Streaming_History_Audio_2017.json", json.dumps(plays))
    for file in ("scrobbles.csv", "friend.csv"):
        Path(file).write_text("".join(f"{name},Album,Song,3 Jan 2027 09:30\n" for name in server.chart))
    tracks = [f"spotify:track:{index},Song,Album,{name}\n" for index, name in enumerate(server.chart)]
    Path("Liked_Songs.csv").write_text("".join(["Track URI,Track Name,Album Name,Artist Name(s)\n", *tracks]))


def run_examples(run_cli, text):
    """Run the commands in `text` in order, saving TOML blocks as overrides; return the command count."""
    command_count = 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "toml":
            Path("data").mkdir(exist_ok=True)
            Path("data/corrections.toml").write_text(block, "utf-8")
        for line in re.findall("^lastfm-clusters (.*)", block, re.MULTILINE):
            run_cli(*map(os.path.expanduser, shlex.split(line, comments=True)))
            command_count += 1
    return command_count


def test_command_examples_run(run_cli, downloads):
    assert sum(run_examples(run_cli, path.read_text("utf-8")) for path in PAGES) > 20


def test_listener_tutorial_runs_without_api_key(run_cli, downloads, keyless_server):
    run_examples(run_cli, read_page("groups.md") + read_page("your-music.md"))
    (directory,) = Path("data").glob("file.my-spotify*")
    artists = get_artists(json.loads((directory / "report.json").read_bytes()))
    assert artists["The Beatles"]["plays"] == 2 and artists["Rain Sounds for Sleeping"]["reason"] == "skipped"
    assert "reason" not in artists["Our Garage Band"]
    assert json.loads(Path("my-2026/report.json").read_bytes())["period"] == {"from": "2026-01-01", "to": "2026-12-31"}
    assert {"timeline.svg", "compare.svg"} < {path.name for path in directory.iterdir()}


def test_playlist_examples_run_without_api_key(run_cli, downloads, keyless_server):
    run_examples(run_cli, read_page("playlists.md"))
    assert len(list(Path("data").glob("file.liked-songs*/playlists/*.txt"))) >= 7
    (playlist,) = Path("Music/Playlists").glob("*.m3u8")
    assert "../a.wav" in playlist.read_text("utf-8").splitlines()


def test_readme_images_exist():
    images = re.findall('<img src="([^"]+)"', (PROJECT_ROOT / "README.md").read_text("utf-8"))
    assert images and all((PROJECT_ROOT / image).is_file() for image in images)


@pytest.mark.parametrize("example", find_code_blocks(read_page("library.md") + read_page("algorithm.md"), "python"))
def test_library_examples_run(example, keyless_server):
    assert "assert" in example
    exec(example, {})


def test_crontab_line_is_silent_in_empty_environment(checkout):
    (line,) = find_code_blocks(read_page("scheduling.md"), "crontab")
    command = ["env", "-i", f"HOME={checkout.parent}", "/bin/sh", "-c", line.split(maxsplit=5)[5]]
    result = subprocess.run(command, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert (checkout / "data/listenbrainz/report.html").exists()


def test_make_passes_source_verbatim(checkout):
    source = 'tag:A$AP\'s `best` "hits"'
    command = ["make", "refresh", "K=3", f"SOURCE={source}", "ARGS=--format text"]
    printed = subprocess.run(command, cwd=checkout, capture_output=True, encoding="utf-8", check=True).stdout
    assert f"Clusters of {source}\n" in printed and "in 3 clusters" in printed


def test_link_targets_exist():
    other_pages = [PROJECT_ROOT / name for name in ("CHANGELOG.md", "CONTRIBUTING.md", "data/README.md")]
    for path in PAGES + other_pages:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            headings = re.findall("^#+ (.*)", (path.parent / (file or path.name)).read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (path.name, file, anchor)
