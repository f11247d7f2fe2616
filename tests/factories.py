"""Factories for test data. A tag table maps each artist name to a dict of tag weights."""

import json
import random
from itertools import accumulate
from pathlib import Path

import numpy as np

from lastfm_clusters import Record
from lastfm_clusters.config import ClusterOptions
from lastfm_clusters.models import Artist, Snapshot
from lastfm_clusters.tags.filter import filter_snapshot
from lastfm_clusters.tags.genres import load_genre_tree
from lastfm_clusters.tags.overrides import Overrides


def make_tag_table(artists, seed=0, genres=40, tags_each=10):
    """Return a seeded tag table with overlapping genres of uneven size and a long tail of rare tags."""
    rng = np.random.default_rng(seed)
    vocabulary_size = max(200, min(5000, artists))

    def get_zipf_probabilities(count):
        frequencies = 1 / np.arange(1, count + 1)
        return frequencies / frequencies.sum()

    core_tags = [
        rng.choice(
            150,
            8,
            replace=False,
            p=get_zipf_probabilities(150) ** 0.5 / (get_zipf_probabilities(150) ** 0.5).sum(),
        )
        for _ in range(genres)
    ]
    primary_genres, secondary_genres = rng.choice(genres, (2, artists), p=get_zipf_probabilities(genres))
    noise_tags = rng.choice(vocabulary_size, (artists, tags_each), p=get_zipf_probabilities(vocabulary_size))
    table = {}
    for index in range(artists):
        tags = np.concatenate(
            [core_tags[primary_genres[index]], core_tags[secondary_genres[index]][:4], noise_tags[index]]
        )
        weights = np.concatenate([0.7 ** np.arange(8), 0.4 * 0.7 ** np.arange(4), np.full(tags_each, 0.08)])
        weights *= rng.lognormal(0, 0.6, len(weights))
        row = {}
        for position in (-weights).argsort()[:tags_each]:
            row.setdefault(f"tag {tags[position]}", max(1, round(100 * weights[position] / weights.max())))
        table[f"Act {index}"] = row
    return table


def make_genre_table(artists, seed=0):
    """Return a seeded tag table of real genres: two per artist, with the first's ancestors and a sibling."""
    rng = random.Random(seed)
    tree = load_genre_tree({})
    genres = sorted(genre for genre, parents in tree.parents.items() if parents)
    rng.shuffle(genres)
    subgenres = {parent: [genre for genre in genres if parent in tree.parents[genre]] for parent in tree.parents}
    cumulative_weights = list(accumulate(1 / (5 + position) for position in range(len(genres))))
    table = {}
    for index in range(artists):
        primary_genre, secondary_genre = rng.choices(genres, cum_weights=cumulative_weights, k=2)
        sibling = rng.choice(subgenres[tree.parents[primary_genre][0]])
        weights = {
            secondary_genre: 0.3,
            sibling: 0.5,
            f"tag {rng.randrange(artists)}": 0.1,
            f"{rng.randint(6, 9)}0s": 0.2,
        }
        weights = {
            tag: weight * rng.lognormvariate(0, 0.5)
            for tag, weight in (weights | tree.get_ancestor_weights(primary_genre)).items()
        }
        table[f"Act {index}"] = {
            tag: max(1, round(100 * weight / max(weights.values()))) for tag, weight in weights.items()
        }
    return table


def make_records(table):
    """Return a `Record` for each artist in `table`."""
    return [Record(name, tags) for name, tags in table.items()]


def make_artists(**sizes):
    """Return a tag table with `sizes[genre]` nearly identical artists of each genre."""
    genres = {genre.replace("_", " "): size for genre, size in sizes.items()}
    return {
        f"{genre} {index}": {genre: 100, "tag 1": index + 1} for genre, size in genres.items() for index in range(size)
    }


def exclude_prefix(table, prefix):
    """Return `table` without the artists whose names start with `prefix`."""
    return {name: tags for name, tags in table.items() if not name.startswith(prefix)}


def write_tag_table(table, name="table.json"):
    """Write `table` as JSON records to the file `name`, and return `name`."""
    Path(name).write_text(json.dumps([{"description": artist, "features": tags} for artist, tags in table.items()]))
    return name


def make_filtered_snapshot(table, top=None, **options):
    """Return `table` as a snapshot with the top tags `top`, filtered by `ClusterOptions(**options)`."""
    artists = [Artist(name, tags=tags) for name, tags in table.items()]
    return filter_snapshot(Snapshot(artists, top_tags=top), ClusterOptions(**options), Overrides())
