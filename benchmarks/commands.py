"""Time each command through the CLI, make and the Python API, against the fake server."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import lastfm_clusters as lc
from tests.factories import make_genre_table
from tests.fake_server import FakeServer
from tests.integration.files import write_audio_file

ARTIST_COUNTS = (100, 1000, 10_000)
PLAYS_PER_ARTIST = 50
FILES_PER_ARTIST = 2
CLI_COMMAND = [sys.executable, "-m", "lastfm_clusters"]


@contextmanager
def create_environment(table):
    """Yield a fake server for `table` and a temporary data directory, both set in the environment."""
    with (
        FakeServer(table) as server,
        tempfile.TemporaryDirectory() as directory,
        patch.dict(os.environ, server.settings, LASTFM_CLUSTERS_DATA=f"{directory}/data"),
    ):
        yield server, Path(directory, "data")


def measure_seconds(job, setup=lambda: None):
    """Return the duration of `job`, a function or a command line, after running `setup`."""
    run_job = job if callable(job) else partial(subprocess.run, job, check=True, capture_output=True)
    setup()
    start_time = time.perf_counter()
    run_job()
    return time.perf_counter() - start_time


def back_up_directory(data_directory):
    """Copy `data_directory`, and return a function that restores it from the copy."""
    backup = shutil.copytree(data_directory, data_directory.with_name("saved"), dirs_exist_ok=True)

    def restore():
        shutil.rmtree(data_directory)
        shutil.copytree(backup, data_directory)

    return restore


def write_spotify_zip(path, names):
    """Write a Spotify export with ten years of plays of `names`, and return its path."""
    rng = random.Random(0)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for year in range(2017, 2027):
            plays = [
                {
                    "ts": f"{year}-{rng.randint(1, 12):02}-01T10:00:00.{index:06}Z",
                    "ms_played": 200_000,
                    "master_metadata_album_artist_name": rng.choice(names),
                    "master_metadata_track_name": f"Track {index % 7}",
                }
                for index in range(len(names) * PLAYS_PER_ARTIST // 10)
            ]
            archive.writestr(f"Streaming_History_Audio_{year}.json", json.dumps(plays))
    return str(path)


def write_music_directory(directory, names):
    """Write tagged WAV files for each of `names`, and return the directory's path."""
    for index, name in enumerate(names * FILES_PER_ARTIST):
        write_audio_file(directory / str(index % 100) / f"{index}.wav", name, f"Track {index}", "Rock", byte_count=160)
    return str(directory)


def write_long_list(path, names):
    """Write play counts for `names` and for twice as many less played artists, and return the path."""
    all_names = [*names, *(f"Unheard {index}" for index in range(2 * len(names)))]
    path.write_text("artist,plays\n" + "".join(f"{name},{len(all_names) - n}\n" for n, name in enumerate(all_names)))
    return str(path)


def measure_commands(artist_count):
    """Return each command's duration in seconds for `artist_count` artists, by label."""
    table = make_genre_table(artist_count * 21 // 20, seed=artist_count + 1)
    names = list(table)[:artist_count]
    limit = f"--limit={artist_count}"
    with create_environment(table) as (server, data_directory):
        export = write_spotify_zip(data_directory.with_name("export.zip"), names)
        music = write_music_directory(data_directory.with_name("music"), names)
        long_list = write_long_list(data_directory.with_name("list.csv"), names)
        server.scrobbles = [(int(time.time()) - index * 10**8 // len(names), name) for index, name in enumerate(names)]
        durations = {"fetch, nothing cached": measure_seconds([*CLI_COMMAND, "fetch", limit])}
        restore = back_up_directory(data_directory)
        for name, job in {
            "fetch": [*CLI_COMMAND, "fetch"],
            "make fetch": ["make", "fetch"],
            "lc.fetch()": lc.fetch,
            "fetch ZIP": [*CLI_COMMAND, "fetch", export],
            "fetch MUSIC": [*CLI_COMMAND, "fetch", music],
            "lc.fetch(MUSIC)": partial(lc.fetch, music),
            "fetch LIST --limit": [*CLI_COMMAND, "fetch", long_list, limit],
            "fetch user:NAME:history": [*CLI_COMMAND, "fetch", "user:ann:history", limit],
            "cluster": [*CLI_COMMAND, "cluster"],
            "make cluster": ["make", "cluster"],
            "lc.cluster()": lc.cluster,
        }.items():
            durations[name] = measure_seconds(job, restore)
        for job in (["cluster"], ["refresh", export]):
            measure_seconds([*CLI_COMMAND, *job])
        restore = back_up_directory(data_directory)
        server.chart = list(table)[-artist_count:]
        durations["refresh, 5% new"] = measure_seconds([*CLI_COMMAND, "refresh"], restore)
        for name, job in {
            "cluster ZIP --period": [*CLI_COMMAND, "cluster", export, "--period=2024"],
            "timeline ZIP": [*CLI_COMMAND, "timeline", export],
            "playlists ZIP": [*CLI_COMMAND, "playlists", export],
            "make playlists ZIP --split": ["make", "playlists", f"SOURCE={export}", "ARGS=--split=200"],
            "choose-k": [*CLI_COMMAND, "choose-k"],
        }.items():
            durations[name] = measure_seconds(job)
    return durations


if __name__ == "__main__":
    columns = [measure_commands(artist_count) for artist_count in ARTIST_COUNTS]
    print(
        "| Seconds for artists | "
        + " | ".join(f"{artist_count:,}" for artist_count in ARTIST_COUNTS)
        + " |\n|---|---:|---:|---:|"
    )
    for job in columns[0]:
        print(f"| `{job}` | " + " | ".join(f"{column[job]:.2f}" for column in columns) + " |")
