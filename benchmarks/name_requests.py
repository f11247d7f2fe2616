"""Count the requests with which a fetch gets MusicBrainz's tags for a list of names."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import lastfm_clusters as lc
from benchmarks.musicbrainz_server import SearchServer, generate_library
from lastfm_clusters.exceptions import Failure

NAME_COUNTS = (100, 1000, 10_000)
SHED_SHARE = 0.58
# The default rate limit of each service. Lookups by id precede the searches, so their durations add up.
REQUESTS_PER_SECOND = 1
MAX_FETCH_COUNT = 5


class Measurement(NamedTuple):
    """The cost and the accuracy of one completed fetch."""

    request_count: int
    restart_count: int
    """The number of times that the fetch failed and was resumed."""
    error_count: int
    """The number of names that are missing, or whose tags differ from the server's."""


@contextmanager
def serve_library(library, shed_share=0.0):
    """Yield a server for `library` and the path of its list of names, with an empty data directory."""
    with (
        SearchServer(library.table, shed_share) as server,
        tempfile.TemporaryDirectory() as directory,
        patch.dict(os.environ, server.settings, LASTFM_CLUSTERS_DATA=f"{directory}/data"),
    ):
        path = Path(directory, "library.csv")
        path.write_text("artist,plays\n" + "".join(f"{name},1\n" for name in library.names))
        yield server, path


def measure_fetch(library, server, path, **options):
    """Fetch `path` with `options`, resuming after each failure, and return the Measurement."""
    server.requests.clear()
    for restart_count in range(MAX_FETCH_COUNT):
        try:
            fetched = lc.fetch(str(path), tags_from="musicbrainz", **options)
        except Failure:
            if restart_count == MAX_FETCH_COUNT - 1:
                raise
        else:
            break
    tags = {artist.name: set(artist.tags) for artist in fetched.artists}
    error_count = sum(tags.get(name) != set(library.table.get(name, ())) for name in library.names)
    return Measurement(len(server.requests), restart_count, error_count)


def measure_scenarios(name_count):
    """Return each scenario's Measurement for a library of `name_count` names, by label."""
    library = generate_library(name_count)
    with serve_library(library) as (server, path):
        measurements = {"First fetch": measure_fetch(library, server, path)}
        # After a week every cached result is stale, as it is with max_age=0.
        measurements["A week later"] = measure_fetch(library, server, path, max_age=0)
    with serve_library(library, SHED_SHARE) as (server, path):
        measurements[f"First fetch, {SHED_SHARE:.0%} of searches refused"] = measure_fetch(library, server, path)
    return measurements


def main():
    """Print a Markdown table with a row for each name count and scenario."""
    print("| Names | Scenario | Requests | Waiting time (min:s) | Restarts | Names with wrong tags |")
    print("|---:|---|---:|---:|---:|---:|")
    for name_count in NAME_COUNTS:
        for label, (request_count, restart_count, error_count) in measure_scenarios(name_count).items():
            minutes, seconds = divmod(round(request_count / REQUESTS_PER_SECOND), 60)
            duration = f"{minutes}:{seconds:02}"
            print(f"| {name_count:,} | {label} | {request_count:,} | {duration} | {restart_count} | {error_count} |")


if __name__ == "__main__":
    main()
