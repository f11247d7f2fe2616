"""The .m3u8 files of `playlists`, and loading them in a real MPD."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.integration.files import write_audio_file, write_file

# The path, artist, title and genre of each audio file.
TRACKS = [
    ("Ada/01 Tune.wav", "Ada", "Tune", "Jazz"),
    ("#1 hits/夜.wav", "Ada", "夜", "Jazz"),
    ("Bo/100%, loud.wav", "Bo", "Loud", "Metal"),
]


@pytest.fixture
def music_directory(run_cli):
    """Write TRACKS to Music, and fetch their own genres."""
    for name, *tags in TRACKS:
        write_audio_file(f"Music/{name}", *tags)
    run_cli("fetch", "Music", "--tags-from", "file")
    return Path("Music").resolve()


def test_paths_are_relative_only_inside_the_music_directory(run_cli, music_directory):
    Path("Link").symlink_to("Music")
    for directory, expected in [
        ("Link/Lists", "../Bo/100%, loud.wav"),
        ("out", f"{music_directory}/Bo/100%, loud.wav"),
    ]:
        output = run_cli("playlists", "Music", "--out", directory).out
        (path,) = Path(directory).glob("*-metal.m3u8")
        assert path.read_text("utf-8") == f"#EXTM3U\n#PLAYLIST:metal\n#EXTINF:2,Bo - Loud\n{expected}\n"
        assert ".m3u8" in output and "Soundiiz" not in output


def test_relative_path_is_never_a_comment(run_cli, music_directory):
    run_cli("playlists", "Music", "--out", "Music")
    (path,) = music_directory.glob("*-jazz.m3u8")
    assert "./#1 hits/夜.wav" in path.read_text("utf-8").splitlines()


def test_foreign_path_is_kept_and_one_with_a_line_break_is_omitted(run_cli, server):
    write_file("a.csv", 'artist,title,path\nAct 1,One,C:\\Music\\one.mp3\nAct 1,Two,"/music/a\n/etc/b.mp3"\n')
    run_cli("fetch", "a.csv")
    assert "line break" in run_cli("playlists", "a.csv", "--out", "out").err
    (path,) = Path("out").glob("*.m3u8")
    assert [line for line in path.read_text().splitlines() if line[0] != "#"] == ["C:\\Music\\one.mp3"]


@pytest.mark.skipif(not (shutil.which("mpd") and shutil.which("mpc")), reason="needs mpd and mpc")
@pytest.mark.parametrize("subdirectory", ["Playlists", ""])
def test_mpd_loads_every_track(run_cli, music_directory, tmp_path_factory, subdirectory):
    entries = run_cli.json("playlists", "Music", "--out", music_directory / subdirectory)["playlists"]
    # A socket's path must be short.
    work_directory = tmp_path_factory.mktemp("mpd")
    socket_path = work_directory / "socket"
    config_path = write_file(
        work_directory / "mpd.conf",
        f'music_directory "{music_directory}"\ndb_file "{work_directory}/db"\nbind_to_address "{socket_path}"\n'
        'zeroconf_enabled "no"\naudio_output {\ntype "null"\nname "null"\n}\n',
    )

    def run_mpc(*arguments):
        command = [shutil.which("mpc"), "--host", socket_path, *arguments]
        return subprocess.check_output(command, env={"LC_ALL": "C.UTF-8"}, encoding="utf-8", timeout=30)

    with subprocess.Popen(["mpd", "--no-daemon", config_path], stderr=subprocess.DEVNULL) as mpd:
        try:
            deadline = time.monotonic() + 30
            while not socket_path.exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            run_mpc("update", "--wait")
            titles = {}
            for entry in entries:
                run_mpc("clear")
                run_mpc("load", Path(subdirectory, entry["files"][-1]))
                titles[entry["name"]] = sorted(run_mpc("playlist", "--format", "%title%").splitlines())
        finally:
            mpd.terminate()
    assert titles == {"jazz": ["Tune", "夜"], "metal": ["Loud"]}
