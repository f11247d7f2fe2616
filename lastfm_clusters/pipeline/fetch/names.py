"""The rules that merge and rename a source's artists once their tags have been looked up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ...models import BEYOND_LIMIT, Artist, Renames, Tags, assign_ranks, merge_artists, merge_spellings, rank_by_plays
from ...names import find_credit_parts, get_loose_key, get_name_key, has_credit_suffix, strip_credit_suffix
from .tag_lookup import TagLookup, apply_lookup_result

_CAMEL_CASE_BOUNDARY = re.compile("(?<=[a-z])(?=[A-Z])")


def resolve_names(
    artists: Sequence[Artist],
    lookup: TagLookup | None,
    corrected_names: Iterable[str],
    file_genres: Mapping[str, Tags] | None = None,
) -> tuple[list[Artist], Renames]:
    """Return the artists after the rules for names, and what each changed name became.

    Args:
        artists: The source's artists, after their lookup.
        lookup: For further lookups, or None if the tags are the file's own genres.
        corrected_names: The names in corrections.toml. They are merged only with another spelling, because a
            correction of a credit would otherwise stop applying.
        file_genres: A file's genres by name key, or None for a service's list, whose names need no repair.
    """
    resolver = _NameResolver(artists, corrected_names)
    if file_genres is not None:
        resolver.strip_suffixes(lookup)
        if not lookup:
            resolver.add_file_genres(file_genres)
    if lookup and lookup.client.by_id:
        resolver.merge_equal_mbids()
    if file_genres is not None:
        resolver.merge_untagged_names()
        if lookup:
            resolver.apply_autocorrections(lookup)
    # An outage is checked before the file's genres can hide it.
    if lookup:
        lookup.guard.finalize_empty_results(resolver.artists)
    resolver.add_file_genres(file_genres or {})
    return resolver.artists, resolver.renames


class _ArtistIndex:
    """Finds an artist by name: by the same spelling, or else the most played one with a loosely equal name."""

    def __init__(self, artists: Iterable[Artist]) -> None:
        least_played_first = sorted(artists, key=lambda artist: artist.plays or 0)
        self._by_name_key = {get_name_key(artist.name): artist for artist in least_played_first}
        self._by_loose_key = {get_loose_key(artist.name): artist for artist in least_played_first}

    def find_artist(self, name: str) -> Artist | None:
        return self._by_name_key.get(get_name_key(name)) or self._by_loose_key.get(get_loose_key(name))

    def split_joint_credit(self, name: str) -> list[Artist]:
        """Return the artists that `name` credits. One such as "Sam & Dave" may span several of its parts."""
        parts, artists, first = find_credit_parts(name), {}, 0
        while first < len(parts):
            spans = (
                (last, self.find_artist(name[parts[first].start : parts[last].stop]))
                for last in reversed(range(first, len(parts)))
            )
            last, artist = next(((last, artist) for last, artist in spans if artist), (first, None))
            if artist:
                artists[artist.name] = artist
            first = last + 1
        return list(artists.values())


class _NameResolver:
    """A list of artists, and the renames that the rules have made in it so far."""

    def __init__(self, artists: Sequence[Artist], corrected_names: Iterable[str]) -> None:
        self.artists = list(artists)
        self.renames: dict[str, list[str]] = {}
        self._corrected_keys = set(map(get_name_key, corrected_names))

    def merge_equal_mbids(self) -> None:
        """Merge the names that resolved to one MusicBrainz id, under the most played spelling."""
        groups: defaultdict[str, list[Artist]] = defaultdict(list)
        for artist in self.artists:
            if artist.mbid and not (self._is_corrected(artist) and has_credit_suffix(artist.name)):
                groups[artist.mbid].append(artist)
        targets: dict[str, list[Artist]] = {}
        for group in (group for group in groups.values() if len(group) > 1):
            target = merge_artists(group)
            targets |= {artist.name: [target] for artist in group if artist.name != target.name}
        self._reassign_plays(targets)

    def strip_suffixes(self, lookup: TagLookup | None) -> None:
        """Give the plays of an untagged "A feat. B", "A - Topic" or "AVEVO" to the plain name, and look that up.

        Without `lookup`, no artist has tags yet, so each can be the target of a loosely equal plain name.
        """
        index = _ArtistIndex(artist for artist in self.artists if artist.tags or not lookup)
        present = {get_name_key(artist.name): artist for artist in self.artists}
        targets, new_names = {}, {}
        for artist in self._list_untagged():
            if (plain_name := strip_credit_suffix(artist.name)) == artist.name or self._is_corrected(artist):
                continue
            if target := index.find_artist(plain_name) or present.get(get_name_key(plain_name)):
                targets[artist.name] = target
            else:
                new_names[artist.name] = plain_name
        targets |= _look_up_names(lookup, new_names)
        # VEVO channels omit the spaces in a name. In one batch, the spaced name's hit would match both spellings.
        spaced_names = {
            name: _CAMEL_CASE_BOUNDARY.sub(" ", plain_name)
            for name, plain_name in new_names.items()
            if name.endswith("VEVO") and not targets[name].tags and _CAMEL_CASE_BOUNDARY.search(plain_name)
        }
        targets |= {name: artist for name, artist in _look_up_names(lookup, spaced_names).items() if artist.tags}
        self._reassign_plays({name: [target] for name, target in targets.items()})

    def merge_untagged_names(self) -> None:
        """Give an untagged name's plays to the tagged artist that it spells, or to each artist that it credits."""
        # A part beyond the limit gets its plays too, as it would if it had been looked up.
        index = _ArtistIndex(artist for artist in self.artists if artist.tags or artist.reason == BEYOND_LIMIT)
        targets = {}
        for artist in self._list_untagged():
            if match := index.find_artist(artist.name):
                credited = [match]
            else:
                credited = [] if self._is_corrected(artist) else index.split_joint_credit(artist.name)
            if any(target.tags for target in credited):
                targets[artist.name] = credited
        self._reassign_plays(targets)

    def apply_autocorrections(self, lookup: TagLookup) -> None:
        """Take the service's correction of each untagged name. It can be another artist, so it never merges two."""
        if not (method := lookup.client.by_autocorrect):
            return
        untagged_names = {artist.name for artist in self._list_untagged() if not self._is_corrected(artist)}
        indexes = {artist.name: index for index, artist in enumerate(self.artists) if artist.name in untagged_names}
        received = lookup.look_up_keys(method, indexes)
        # Responses arrive in any order, and the renames are reported in the source's.
        results = {name: received[name] for name in indexes if name in received and received[name].tags}
        key_counts = Counter(get_name_key(artist.name) for artist in self.artists)
        key_counts.update(
            key for name, result in results.items() if (key := get_name_key(result.name)) != get_name_key(name)
        )
        for name, result in results.items():
            is_unique = key_counts[get_name_key(result.name)] == 1
            artist = self.artists[indexes[name]]._replace(name=result.name if is_unique else name)
            self.artists[indexes[name]] = apply_lookup_result(artist, result)
        self._record_renames({name: [result.name] for name, result in results.items()})

    def add_file_genres(self, genres: Mapping[str, Tags]) -> None:
        """Give each artist without tags the file's `genres` of its name, and of the names merged into it."""
        merged_names: defaultdict[str, list[str]] = defaultdict(list)
        for name, targets in self.renames.items():
            for target in targets:
                merged_names[get_name_key(target)].append(name)
        for index, artist in enumerate(self.artists):
            if artist.has_empty_response:
                tags = dict(genres.get(get_name_key(artist.name), {}))
                # Rows that credit the artist under its own name take precedence.
                for name in [] if tags else merged_names[get_name_key(artist.name)]:
                    tags = dict(Counter(tags) + Counter(genres.get(get_name_key(name), {})))
                if tags:
                    self.artists[index] = artist._replace(tags=tags, reason=None)

    def _is_corrected(self, artist: Artist) -> bool:
        return get_name_key(artist.name) in self._corrected_keys

    def _list_untagged(self) -> list[Artist]:
        return [artist for artist in self.artists if artist.has_empty_response]

    def _reassign_plays(self, targets: Mapping[str, Sequence[Artist]]) -> None:
        """Replace each artist named in `targets` by its target artists, with its plays, and merge equal names."""
        if targets:
            artists = (
                target._replace(plays=artist.plays, months=artist.months, rank=artist.rank)
                for artist in self.artists
                for target in targets.get(artist.name, [artist])
            )
            self.artists = _rerank_artists(merge_spellings(artists))
            self._record_renames({name: [target.name for target in artists] for name, artists in targets.items()})

    def _record_renames(self, new_renames: Mapping[str, list[str]]) -> None:
        for name, targets in self.renames.items():
            self.renames[name] = [final for target in targets for final in new_renames.get(target, [target])]
        self.renames |= new_renames


def _look_up_names(lookup: TagLookup | None, new_names: Mapping[str, str]) -> dict[str, Artist]:
    """Return, for each key of `new_names`, the artist that its value names. Without `lookup`, it has no tags."""
    candidates = [Artist(name) for name in dict.fromkeys(new_names.values())]
    found = {artist.name: artist for artist in (lookup.add_tags(candidates) if lookup else candidates)}
    return {name: found[new_name] for name, new_name in new_names.items()}


def _rerank_artists(artists: list[Artist]) -> list[Artist]:
    """Rank by plays and then by name, or close the gaps in the ranks of a list without plays."""
    if any(artist.plays is not None for artist in artists):
        return rank_by_plays(sorted(artists, key=lambda artist: get_name_key(artist.name)))
    return assign_ranks(artists) if all(artist.rank for artist in artists) else artists
