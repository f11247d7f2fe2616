"""Parsing and application of the user's corrections.toml, which applies to every source."""

import hashlib
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from ..encoding import read_settings_file
from ..exceptions import InputError
from ..models import EMPTY_MAPPING, SKIPPED, Artist, Snapshot, Tags, merge_spellings, rank_by_plays
from ..names import find_similar_names, get_loose_key, get_name_key, has_credit_suffix, list_credited_keys
from .genres import GenreTree, load_genre_tree

Value = TypeVar("Value")

FILE_NAME = "corrections.toml"
# Weight of the first tag in a [tags] list.
FIRST_TAG_WEIGHT = 100
# Ratio of each further tag's weight to the previous one's. The first four reach MIN_MATCH_STRENGTH.
TAG_WEIGHT_DECAY = 0.7
# Minimum normalized edit similarity of a suggested name: one edit in five characters.
MIN_NAME_SIMILARITY = 0.79
# An example entry of each TOML table, for error messages.
TABLE_EXAMPLES = {
    "same": '"Beatles" = "The Beatles"',
    "tags": '"Enya" = ["new age"]',
    "genres": '"jerk" = "trap"',
    "playlists": '"Sunday morning" = ["jazz", "Nick Drake"]',
}


@dataclass(frozen=True)
class Overrides:
    """The contents of corrections.toml. Artists are identified by name key; see also `extend_to_spellings`.

    Attributes:
        skipped_keys: The artists to exclude from clustering, from `skip`.
        merge_targets: The name that each artist is merged into, from [same], with chains resolved.
        tags: The tags that replace an artist's own, from [tags].
        tree: The genre tree, extended by [genres].
        digest: A hash of the parsed contents, or "" if there are none. Comments do not affect it.
        artist_names: Every artist name in the file, as written.
        playlists: The artists and genres of each custom playlist, from [playlists]. They affect no clustering.
        skipped_credit_keys: A snapshot's credits of skipped artists, such as "A feat. B".
    """

    skipped_keys: frozenset[str] = frozenset()
    merge_targets: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, Tags] = field(default_factory=dict)
    tree: GenreTree = field(default_factory=lambda: load_genre_tree({}))
    digest: str = ""
    artist_names: Sequence[str] = ()
    playlists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    skipped_credit_keys: frozenset[str] = frozenset()

    def is_skipped(self, name: str) -> bool:
        """Return whether the artist `name`, or the artist that it is merged into, is skipped."""
        key = get_name_key(self.resolve_name(name))
        return key in self.skipped_keys or key in self.skipped_credit_keys

    def mentions_skipped_artist(self, name: str) -> bool:
        """Return whether `name` may be a spelling or a credit of a skipped artist."""
        return bool(self.skipped_keys) and not self._skipped_loose_keys.isdisjoint(list_credited_keys(name))

    @cached_property
    def _skipped_loose_keys(self) -> set[str]:
        return {get_loose_key(key) for key in (*self.skipped_keys, *self.merge_targets) if self.is_skipped(key)}

    def extend_to_spellings(self, snapshot: Snapshot) -> Self:
        """Return these overrides with entries for the other spellings, and the skipped credits, in `snapshot`."""
        spellings = find_spellings(self.artist_names, snapshot)

        def extend_table(table: Mapping[str, Value]) -> dict[str, Value]:
            return {other: value for key, value in table.items() for other in spellings[key]} | dict(table)

        # The other spellings of a target under [same] are merged into it too.
        merge_targets = {get_name_key(target): target for target in self.merge_targets.values()}
        merge_targets = {other: target for key, target in merge_targets.items() for other in spellings[key] - {key}}
        extended = replace(
            self,
            skipped_keys=self.skipped_keys.union(*map(spellings.__getitem__, self.skipped_keys)),
            merge_targets=merge_targets | extend_table(self.merge_targets),
            tags=extend_table(self.tags),
        )
        # With tags, "Earth, Wind & Fire" is an artist of its own, and no credit of Earth.
        credit_keys = {
            get_name_key(artist.name)
            for artist in (snapshot.artists if self.skipped_keys else ())
            if (not artist.tags or has_credit_suffix(artist.name))
            and not extended.is_skipped(artist.name)
            and extended.mentions_skipped_artist(artist.name)
        }
        return replace(extended, skipped_credit_keys=frozenset(credit_keys - extended.tags.keys()))

    def find_misspellings(self, snapshot: Snapshot) -> dict[str, str]:
        """Map each name in the file that matches no artist of `snapshot` to a similar artist name, if any."""
        spellings = find_spellings(self.artist_names, snapshot)
        unmatched = [name for name in self.artist_names if not spellings[get_name_key(name)]]
        # Do not suggest an artist that the file names elsewhere, such as the target of [same].
        matched_keys = set[str]().union(*spellings.values())
        candidates = (artist.name for artist in snapshot.artists if get_name_key(artist.name) not in matched_keys)
        return _suggest_names(unmatched, candidates)

    def find_playlist_misspellings(self, snapshot: Snapshot) -> dict[str, str]:
        """Map each entry under [playlists] that is no artist of `snapshot` and no genre to a similar one, if any."""
        entries = [entry for entries in self.playlists.values() for entry in entries if not self.tree.get_genre(entry)]
        spellings = find_spellings([*entries, *self.artist_names], snapshot)
        merged_keys = {get_name_key(target) for key, target in self.merge_targets.items() if spellings[key]}
        unmatched = [entry for entry in entries if not (spellings[key := get_name_key(entry)] or key in merged_keys)]
        return _suggest_names(unmatched, [*(artist.name for artist in snapshot.artists), *self.tree.parents])

    def resolve_name(self, name: str) -> str:
        """Return the name that `name` is merged into, or `name` if it is skipped or not merged."""
        key = get_name_key(name)
        return name if key in self.skipped_keys else self.merge_targets.get(key, name)

    def apply_to_snapshot(self, snapshot: Snapshot) -> Snapshot:
        """Return `snapshot` with its artists merged, skipped and retagged, in any of their spellings."""
        return self.extend_to_spellings(snapshot).apply_entries(snapshot)

    def apply_entries(self, snapshot: Snapshot) -> Snapshot:
        """Return `snapshot` with the entries applied to exactly the names that they have."""
        if not self.artist_names:
            return snapshot
        return replace(snapshot, artists=list(map(self._apply_to_artist, self._merge_artists(snapshot.artists))))

    def _merge_artists(self, artists: Sequence[Artist]) -> Sequence[Artist]:
        """Apply [same]. A merge target that is in `artists` and has tags keeps its spelling and tags."""
        new_names = {artist.name: name for artist in artists if (name := self.resolve_name(artist.name)) != artist.name}
        if not new_names:
            return artists
        targets = {get_name_key(artist.name): artist for artist in artists if artist.name not in new_names}
        merged = merge_spellings(artist._replace(name=new_names.get(artist.name, artist.name)) for artist in artists)
        for index, artist in enumerate(merged):
            target = targets.get(get_name_key(artist.name))
            if target and target.tags:
                merged[index] = artist._replace(
                    name=target.name, tags=target.tags, mbid=target.mbid, cluster=target.cluster
                )
        return rank_by_plays(merged)

    def _apply_to_artist(self, artist: Artist) -> Artist:
        key = get_name_key(artist.name)
        if key in self.skipped_keys or key in self.skipped_credit_keys:
            return artist._replace(tags=EMPTY_MAPPING, reason=SKIPPED)
        return artist._replace(tags=self.tags[key], reason=None) if key in self.tags else artist


def load_overrides(data_directory: Path) -> Overrides:
    """Parse corrections.toml in `data_directory`. A missing file gives empty overrides.

    Raises InputError if the file is invalid.
    """
    path = data_directory / FILE_NAME
    if not path.exists():
        return Overrides()
    text = read_settings_file(path)
    try:
        return _parse_overrides(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, InputError, RecursionError) as error:
        raise InputError(f"Invalid corrections file {path}: {error}.") from error


def find_spellings(names: Sequence[str], snapshot: Snapshot) -> dict[str, set[str]]:
    """Map the key of each of `names` to the name keys of the artists of `snapshot` that it spells.

    Those are the artist of that name, or the one that it was merged into unless it is a credit, and any with a
    loosely equal name that the service does not know as a different artist.
    """
    if not names:
        return {}
    artists = {get_name_key(artist.name): artist for artist in snapshot.artists}
    keys_by_loose_key = defaultdict(list)
    for key in artists:
        keys_by_loose_key[get_loose_key(key)].append(key)
    respellings = {
        get_name_key(name): get_name_key(targets[0])
        for name, targets in snapshot.renames.items()
        if get_loose_key(targets[0]) not in list_credited_keys(name) - {get_loose_key(name)}
    }
    spellings = {}
    for key in map(get_name_key, names):
        own_key = key if key in artists else respellings.get(key, key)
        has_tags = own_key in artists and artists[own_key].tags
        similar_keys = keys_by_loose_key[get_loose_key(own_key)]
        spellings[key] = {other for other in similar_keys if other == own_key or not (has_tags and artists[other].tags)}
    return spellings


def _suggest_names(names: Sequence[str], candidates: Iterable[str]) -> dict[str, str]:
    matches = find_similar_names(names, candidates, MIN_NAME_SIMILARITY) if names else []
    return {name: similar_names[0] for name, similar_names in zip(names, matches, strict=True) if similar_names}


def _parse_overrides(document: dict[str, Any]) -> Overrides:
    if unknown_keys := document.keys() - {"skip", *TABLE_EXAMPLES}:
        raise InputError(f"unknown key {min(unknown_keys)!r}; expected skip, [same], [tags], [genres] or [playlists]")
    skip = document.get("skip", [])
    if not _is_name_list(skip):
        raise InputError('skip must be a list of names, like skip = ["White Noise"]')
    same = _get_valid_table(document, "same")
    tags = _get_valid_table(document, "tags")
    genres = _get_valid_table(document, "genres")

    direct_targets = {get_name_key(name): target.strip() for name, target in same.items()}
    merge_targets = {key: _resolve_merge_chain(key, direct_targets) for key in direct_targets}
    tags_by_key = {}
    for name, tag_list in tags.items():
        target = merge_targets.get(get_name_key(name), name)
        tags_by_key[get_name_key(target)] = {
            tag: FIRST_TAG_WEIGHT * TAG_WEIGHT_DECAY**index for index, tag in enumerate(dict.fromkeys(tag_list))
        }
    # The store persists the digest, so its input format must stay stable.
    contents = [skip, same, tags, genres]
    return Overrides(
        skipped_keys=frozenset(map(get_name_key, skip)),
        merge_targets=merge_targets,
        tags=tags_by_key,
        tree=load_genre_tree(genres),
        digest=hashlib.sha256(repr(contents).encode()).hexdigest()[:16] if any(contents) else "",
        artist_names=list(dict.fromkeys([*skip, *same, *same.values(), *tags])),
        playlists=_get_valid_table(document, "playlists"),
    )


def _get_valid_table(document: dict[str, Any], name: str) -> dict[str, Any]:
    """Return the TOML table `name`, or {} if it is absent. Raises InputError if it is malformed."""
    table = document.get(name, {})
    example = TABLE_EXAMPLES[name]
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table: a line [{name}], then lines like {example}")
    for key, value in table.items():
        # TOML assigns every key below a table header to that table.
        if key == "skip" and isinstance(value, list):
            raise InputError(f"skip must come first in the file, above [{name}]")
        if not key.strip() or not _is_name_list(value if name in ("tags", "playlists") else [value]):
            raise InputError(f"the entry {key!r} under [{name}] must have the form {example}")
    return table


def _is_name_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)


def _resolve_merge_chain(key: str, targets: Mapping[str, str]) -> str:
    """Follow `targets` from `key`, and return the final name. Raises InputError on a cycle."""
    visited = set()
    while True:
        visited.add(key)
        target = targets[key]
        target_key = get_name_key(target)
        # An entry that maps a key to itself only changes the spelling.
        if target_key == key or target_key not in targets:
            return target
        if target_key in visited:
            raise InputError(f"the entries under [same] form a cycle through {target!r}")
        key = target_key
