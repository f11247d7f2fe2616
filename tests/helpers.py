"""Helpers that start the CLI and read its JSON reports."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parent.parent


def start_process(*arguments, **options):
    """Start the CLI in a subprocess with piped output, and return the `Popen`."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([sys.executable, "-m", "lastfm_clusters", *map(str, arguments)], **streams | options)


def get_cluster_ids(report):
    """Return the cluster ID of each clustered artist, by name."""
    return {artist["name"]: cluster["id"] for cluster in report["clusters"] for artist in cluster["artists"]}


def get_artists(report):
    """Return every artist in `report`, clustered or not, by name."""
    lists = [*(cluster["artists"] for cluster in report["clusters"]), report["unclustered"]]
    return {artist["name"]: artist for artists in lists for artist in artists}


def get_cluster_names(report):
    """Return each cluster's name, by ID."""
    return {cluster["id"]: cluster["name"] for cluster in report["clusters"]}


def find_browser(*executables):
    """Return the first executable on PATH. Without one, skip the test, or fail if REQUIRE_BROWSER is set."""
    for executable in executables:
        if path := shutil.which(executable):
            return path
    message = f"{executables[0]} is not installed"
    if os.environ.get("REQUIRE_BROWSER"):
        pytest.fail(message)
    pytest.skip(message)
