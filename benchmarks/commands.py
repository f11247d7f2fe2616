"""Time each command through the CLI, make and the Python API, against the fake server."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import lastfm_clusters as lc
from lastfm_clusters.estimator import GenreVectorizer
from tests.factories import make_genre_table
from tests.fake_server import FakeServer

ARTIST_COUNTS = (100, 1000, 10_000)
PLAYS_PER_ARTIST = 50
LLOYD_ITERATIONS = 2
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


def measure_seconds(job, setup=lambda: None, run_count=3):
    """Return the median duration of `job`, a function or a command line. `setup` precedes each run."""
    run_job = job if callable(job) else partial(subprocess.run, job, check=True, capture_output=True)
    durations = []
    for _ in range(run_count):
        setup()
        start_time = time.perf_counter()
        run_job()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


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


def measure_commands(artist_count):
    """Return each command's duration in seconds for `artist_count` artists, by label."""
    table = make_genre_table(artist_count * 21 // 20, seed=artist_count + 1)
    names = list(table)
    tag_dicts = {name: table[name] for name in names[:artist_count]}
    tag_rows = [(name, *item) for name, tags in tag_dicts.items() for item in tags.items()]
    frame = pd.DataFrame(tag_rows, columns=["artist", "tag", "weight"])
    fit_lloyd = partial(lc.fit, list(tag_dicts.values()), 7, algorithm="lloyd", max_iterations=LLOYD_ITERATIONS)
    with create_environment(table) as (server, data_directory):
        export = write_spotify_zip(data_directory.with_name("export.zip"), names[:artist_count])
        durations = {
            "fetch, nothing cached": measure_seconds([*CLI_COMMAND, "fetch", f"--limit={artist_count}"], run_count=1)
        }
        restore = back_up_directory(data_directory)
        for name, job in {
            "fetch, all cached": [*CLI_COMMAND, "fetch"],
            "make fetch, all cached": ["make", "fetch"],
            "lc.fetch(), all cached": lc.fetch,
            "fetch ZIP, all cached": [*CLI_COMMAND, "fetch", export],
            "cluster": [*CLI_COMMAND, "cluster"],
            "make cluster": ["make", "cluster"],
            "lc.cluster()": lc.cluster,
        }.items():
            durations[name] = measure_seconds(job, restore)
        for job in (["cluster"], ["refresh", export]):
            measure_seconds([*CLI_COMMAND, *job], run_count=1)
        restore = back_up_directory(data_directory)
        server.chart = names[-artist_count:]
        durations["refresh, 5% new"] = measure_seconds([*CLI_COMMAND, "refresh"], restore)
        durations["make refresh, 5% new"] = measure_seconds(["make", "refresh"], restore)
        for name, job in {
            "changes": [*CLI_COMMAND, "changes"],
            "explain": [*CLI_COMMAND, "explain", names[artist_count // 2]],
            "timeline ZIP": [*CLI_COMMAND, "timeline", export],
            "lc.timeline(ZIP)": partial(lc.timeline, export),
            "playlists ZIP": [*CLI_COMMAND, "playlists", export],
            "make playlists ZIP": ["make", "playlists", f"SOURCE={export}"],
            "lc.playlists(ZIP)": partial(lc.playlists, export),
            "cluster ZIP": [*CLI_COMMAND, "cluster", export],
            "cluster ZIP --period": [*CLI_COMMAND, "cluster", export, "--period=2024"],
            "compare ZIP chart": [*CLI_COMMAND, "compare", export, "chart"],
            "lc.compare(ZIP, 'chart')": partial(lc.compare, export, "chart"),
            "lc.cluster(dict)": partial(lc.cluster, tag_dicts),
            "lc.cluster(DataFrame)": partial(lc.cluster, frame),
            "GenreVectorizer().fit_transform": partial(GenreVectorizer().fit_transform, tag_dicts),
            "lc.fit(algorithm='lloyd')": fit_lloyd,
            "lc.fit(algorithm='lloyd', distance=function)": partial(fit_lloyd, distance=lc.euclidean_distance),
            "choose-k": [*CLI_COMMAND, "choose-k"],
            "steps chart": [*CLI_COMMAND, "steps", "chart"],
            "status": [*CLI_COMMAND, "status"],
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
