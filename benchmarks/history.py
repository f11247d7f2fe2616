"""Simulate years of charts to measure cluster stability, store growth and refresh time."""

import json
import random
import statistics
import sys
import time
from unittest.mock import patch

from benchmarks.commands import CLI_COMMAND, back_up_directory, create_environment, measure_seconds
from lastfm_clusters import fetch
from lastfm_clusters.__main__ import run_command
from tests.factories import make_genre_table

SECONDS_PER_DAY = 24 * 60 * 60


def run_refresh(days_ago, *options):
    """Run `refresh` with the clock set back by `days_ago` days."""
    with patch("time.time", return_value=time.time() - days_ago * SECONDS_PER_DAY):
        assert run_command(["refresh", *options]) == 0


def measure_stability(seed):
    """Return the weekly fractions of moved artists and renamed clusters, with 5% of the chart replaced."""
    table = make_genre_table(200, seed)
    moved, renamed = [], []
    names = {}
    with create_environment(table) as (server, data_directory):
        for week in range(21):
            server.chart = list(table)[5 * week :][:100]
            run_refresh(7 * (21 - week))
            report = json.loads((data_directory / "chart/report.json").read_bytes())
            previous_names, names = names, {cluster["id"]: cluster["name"] for cluster in report["clusters"]}
            renamed += [
                names[cluster_id] != previous_names[cluster_id] for cluster_id in names.keys() & previous_names.keys()
            ]
            if week > 0:
                # 95 of the 100 artists were also in the previous chart.
                moved.append(len(report["changes"]["moved"]) / 95)
    return statistics.mean(moved), statistics.mean(renamed)


def measure_yearly_store_size():
    """Return the store's bytes after 365 daily refreshes, each with five new artists and changed tags."""
    table = make_genre_table(2000)
    rng = random.Random(0)
    with create_environment(table) as (server, data_directory):
        for day in range(365):
            server.chart = list(table)[5 * day :][:100]
            for name in server.chart:
                table[name] = {tag: max(1, weight + rng.randint(-1, 1)) for tag, weight in table[name].items()}
            run_refresh(365 - day)
        return (data_directory / "store.sqlite").stat().st_size


def measure_long_history(week_count, size=5000):
    """Return the seconds of the first and the last refresh, both with cached tags, and the store's bytes."""
    table = make_genre_table(size + 10 * week_count)
    rng = random.Random(0)
    cache_options = ["--max-age", "9999d"]
    with create_environment(table) as (server, data_directory):

        def set_chart(week):
            ranks = {name: rank + rng.gauss(0, 50) for rank, name in enumerate(list(table)[10 * week :][:size])}
            server.chart = sorted(ranks, key=ranks.get)

        with patch("time.time", return_value=time.time() - 7 * SECONDS_PER_DAY * (week_count + 1)):
            fetch("tag:all", limit=len(table))
        set_chart(0)
        restore = back_up_directory(data_directory)
        first_seconds = measure_seconds([*CLI_COMMAND, "refresh", f"--limit={size}", *cache_options], restore)
        restore()
        for week in range(week_count):
            run_refresh(7 * (week_count - week), f"--limit={size}", *cache_options)
            set_chart(week + 1)
        last_seconds = measure_seconds([*CLI_COMMAND, "refresh", *cache_options], back_up_directory(data_directory))
        return first_seconds, last_seconds, (data_directory / "store.sqlite").stat().st_size


if __name__ == "__main__":
    moved, renamed = map(statistics.mean, zip(*map(measure_stability, range(12)), strict=True))
    print(f"Each week {moved:.1%} of the artists move and {renamed:.1%} of the clusters are renamed")
    print(f"A year of daily charts takes {measure_yearly_store_size() / 1e6:.1f} MB")
    week_count = int(sys.argv[1]) if sys.argv[1:] else 500
    first_seconds, last_seconds, size = measure_long_history(week_count)
    print(
        f"5,000 artists: {first_seconds:.2f} s at first, "
        f"{last_seconds:.2f} s after {week_count} weeks, in {size / 1e6:.0f} MB"
    )
