"""What a report shows, shared by its text, page and figures: totals, shares, lists and the Method section."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ...analysis.results import ClusteringResult, ReportMetadata
from ...kmeans.metrics import has_clear_clusters
from ...models import (
    BEYOND_LIMIT,
    LEFT,
    LOOKUP_FAILED,
    NO_GENRE,
    NO_KEPT_TAGS,
    NO_TAGS,
    NOT_FOUND,
    OUTSIDE_PERIOD,
    SKIPPED,
    Artist,
    Cluster,
    ClusteringRun,
)
from ...text import format_count, format_percent, format_truncated_list
from ..formatting import format_number, format_period, format_source_name

MAX_LISTED_RENAMES = 20
# Above this share, exclusions are stated in a report's summary instead of in its Method section.
MAJOR_EXCLUSION_SHARE = 0.2
REPORT_TITLE_PREFIX = "Clusters of"
REASON_DESCRIPTIONS = {
    NO_TAGS: "The artist has no tags.",
    NO_KEPT_TAGS: "All of its tags were ignored or are outside the top tags. --top-tags 0 keeps more.",
    NO_GENRE: "Its tags name no genre, only descriptors such as a country or a decade.",
    NOT_FOUND: "The service has no artist with this name.",
    LOOKUP_FAILED: "The tag lookup failed. The next fetch retries it.",
    BEYOND_LIMIT: "Its tags were not looked up. A fetch with a higher --limit includes more artists.",
    LEFT: "It is no longer in this source.",
    OUTSIDE_PERIOD: "It was not played in this --period.",
    SKIPPED: "It is listed under skip in corrections.toml.",
}
OVERRIDES_HINT = "To give an artist tags, or to merge or skip one, write a corrections.toml in the data directory."

MAX_CENTROID_TAGS = 5
# The number of a centroid's top tags that are checked for being displayable.
MAX_CENTROID_TAG_CANDIDATES = 40
MAX_HIGHLIGHTS = 10
FALLBACK_GENRE = "other"
# Genres with fewer members in a cluster are grouped under SMALL_GENRES_LABEL.
MIN_SEPARATE_GENRE_SIZE = 3
SMALL_GENRES_LABEL = "small genres"


def describe_options(metadata: ReportMetadata) -> list[str]:
    """Return a phrase for each clustering option, starting with the distance and the weighting."""
    options = metadata.options
    phrases = [
        f"{options.distance} distance",
        f"{options.weighting} weighting",
        f"top tags: {options.top_tags or 'all'}",
    ]
    if options.raw_tags:
        phrases.append("raw tags")
    if options.ignore_tags:
        phrases.append(f"ignoring {', '.join(options.ignore_tags)}")
    return [*phrases, f"seed {options.seed}"]


def list_totals(result: ClusteringResult) -> list[str]:
    """Return phrases with the source's numbers of plays, if it counts them, of artists and of clusters."""
    plays = [format_count(result.total_plays, result.count_unit)] if result.total_plays else []
    artists = _format_artist_count(result, len(result.artists) + result.left_out_count)
    return [*plays, artists, format_count(len(result.clusters), "cluster")]


def describe_result(result: ClusteringResult) -> str:
    """Return sentences with the source's totals, and the left-out artists if they are a major part."""
    *plays, artists, clusters = list_totals(result)
    totals = f"{plays[0]} by {artists}, in {clusters}" if plays else f"{artists} in {clusters}"
    # The default heading shows the period, and a title replaces that heading.
    if result.title and result.period:
        totals += f" in the period {format_period(result.period)}"
    return f"{totals}. Left out: {describe_left_out(result)}." if has_major_exclusions(result) else f"{totals}."


def format_report_title(result: ClusteringResult) -> str:
    """Return the heading of the page and of the tree figure."""
    return result.title or f"{REPORT_TITLE_PREFIX} {format_source_name(result)}"


def list_notes(result: ClusteringResult) -> list[str]:
    """Return the source's disclaimer and the date of a service's list as sentences, omitting whichever is missing."""
    notes = [result.note] if result.note else []
    return [*notes, f"As of {result.fetched_at[:10]}."] if result.is_service_list and result.fetched_at else notes


def has_major_exclusions(result: ClusteringResult) -> bool:
    """Return whether over MAJOR_EXCLUSION_SHARE of the plays, or else of the artists, are in no cluster."""
    left_out_count = result.left_out_count
    share = result.left_out_share if result.total_plays else left_out_count / (left_out_count + len(result.artists))
    return share > MAJOR_EXCLUSION_SHARE


def describe_left_out(result: ClusteringResult) -> str:
    """Return a phrase with the number of artists in no cluster and their share of all plays, or "" for none."""
    if not (count := result.left_out_count):
        return ""
    artists, share = _format_artist_count(result, count), result.left_out_share
    return f"{artists}, with {format_percent(share)} of all {result.count_noun}" if share else artists


def _format_artist_count(result: ClusteringResult, count: int) -> str:
    is_upper_bound = result.options.period and result.unlisted_count
    return ("up to " if is_upper_bound else "") + format_count(count, "artist")


def describe_unnamed(result: ClusteringResult) -> str:
    """Return sentences that count the left-out artists that a report does not list, and say how to tag the others."""
    reasons = Counter(artist.reason for artist in result.unclustered)
    sentences = []
    if count := reasons[BEYOND_LIMIT] + result.unlisted_count:
        sentences.append(f"Not looked up, because of --limit: {_format_artist_count(result, count)}.")
    if count := reasons[SKIPPED]:
        sentences.append(f"Skipped by corrections.toml: {format_count(count, 'artist')}.")
    if reasons.keys() - {BEYOND_LIMIT, SKIPPED}:
        sentences.append(OVERRIDES_HINT)
    return " ".join(sentences)


def describe_cluster_size(result: ClusteringResult, cluster: Cluster) -> str:
    """Return the cluster's number of artists, and its share of plays if known."""
    artists = format_count(cluster.size, "artist")
    if cluster.share_of_plays is None:
        return artists
    return f"{artists}, {format_percent(result.get_share(cluster))} of {result.count_noun}"


def describe_method(result: ClusteringResult) -> dict[str, list[str]]:
    """Return the phrases of a report's Method section by label, omitting empty lists."""
    metrics = [f"squared error {format_number(result.sse)}"]
    if result.silhouette is not None:
        sample = f" (from a sample of {result.silhouette_sample})" if result.silhouette_sample else ""
        metrics.append(f"silhouette {result.silhouette:.2f}{sample}")
    if result.options.k == "auto":
        metrics.append("k was chosen automatically")
        if not has_clear_clusters(result.dataset, result.labels, result.silhouette):
            metrics.append("the clusters are not well separated, so no k is clearly best")
    tags = result.tags
    tag_counts = {
        "kept": tags.kept,
        "merged with other spellings": len(tags.merged),
        "dropped as junk or ignored": len(tags.dropped) + tags.abusive + tags.own_names,
        "outside the top tags": tags.outside_top,
    }
    renames = [
        f"{original} → {corrected}"
        for original, corrected in result.corrections.items()
        # A name has no dates, so under a period it may be from outside it.
        if not (result.options.period or result.is_hidden(original) or result.is_hidden(corrected))
    ]
    read_summary = result.filtered.snapshot.read_summary
    sections = {
        "Read": [read_summary] if read_summary else [],
        "Left out": [describe_left_out(result)] if result.left_out_count and not has_major_exclusions(result) else [],
        "K-Means": [*describe_options(result), *metrics],
        "Tags": [f"{count:,} {outcome}" for outcome, count in tag_counts.items() if count],
        "No effect": [f"no artist has the ignored tag {tag}" for tag in tags.unmatched],
        "Corrected": [format_truncated_list(renames, MAX_LISTED_RENAMES)] if renames else [],
    }
    return {label: phrases for label, phrases in sections.items() if phrases}


def list_nameable_unclustered(result: ClusteringResult) -> list[Artist]:
    """Return the unclustered artists without the skipped ones, whom a shared report must not name."""
    return [artist for artist in result.unclustered if artist.reason != SKIPPED]


def sort_clusters_by_share(result: ClusteringResult) -> list[Cluster]:
    """Return the clusters by descending share."""
    return sorted(result.clusters, key=lambda cluster: -result.get_share(cluster))


def sort_artists_by_popularity(artists: Sequence[Artist]) -> list[Artist]:
    """Return `artists` by descending plays, then by rank. Ties keep their order."""
    return sorted(artists, key=lambda artist: (-(artist.plays or 0), artist.rank or 0))


def list_highlights(result: ClusteringResult) -> dict[str, list[Artist]]:
    """Return the non-empty lists that follow a report's overview, by heading: top artists and discoveries."""
    played = [artist for artist in (*result.artists, *list_nameable_unclustered(result)) if artist.plays]
    top_heading = "Most played" if result.count_noun == "plays" else f"Most {result.count_noun}"
    discoveries = result.discoveries or []
    discovery_heading = f"Discovered: {format_count(len(discoveries), 'artist')}"
    if len(discoveries) > MAX_HIGHLIGHTS:
        discovery_heading += f", the top {MAX_HIGHLIGHTS}"
    lists = {top_heading: sort_artists_by_popularity(played), discovery_heading: discoveries}
    return {heading: artists[:MAX_HIGHLIGHTS] for heading, artists in lists.items() if artists}


def group_artists_by_genre(cluster: Cluster) -> dict[str, list[Artist]]:
    """Return the artists listed under each of the cluster's genres, most popular first."""
    groups: dict[str, list[Artist]] = {genre.name: [] for genre in cluster.genres}
    for artist in sort_artists_by_popularity(cluster.artists):
        groups.setdefault(artist.genre or FALLBACK_GENRE, []).append(artist)
    return groups


def group_artists_compactly(cluster: Cluster) -> dict[str, list[Artist]]:
    """Return `group_artists_by_genre`, with several small genres under one label if there is a large one."""
    groups = group_artists_by_genre(cluster)
    small_genres = [genre.name for genre in cluster.genres if genre.size < MIN_SEPARATE_GENRE_SIZE]
    if 1 < len(small_genres) < len(cluster.genres):
        members = [artist for genre in small_genres for artist in groups.pop(genre)]
        groups[SMALL_GENRES_LABEL] = sort_artists_by_popularity(members)
    if FALLBACK_GENRE in groups:
        groups[FALLBACK_GENRE] = groups.pop(FALLBACK_GENRE)
    return groups


def get_top_centroid_tags(result: ClusteringResult, cluster: Cluster) -> dict[str, float]:
    """Return the centroid's top displayable tags with their mean weights."""
    candidates = dict(islice(cluster.centroid.items(), MAX_CENTROID_TAG_CANDIDATES))
    return {tag: candidates[tag] for tag in result.get_top_tags(candidates, MAX_CENTROID_TAGS)}


def list_dated_runs(history: Sequence[ClusteringRun]) -> list[tuple[str, ClusteringRun]]:
    """Return (timestamp, run) pairs. A run that was current on several days appears at its first and last."""
    dated_runs = []
    for run in history:
        if run.first_seen[:10] != run.fetched_at[:10]:
            dated_runs.append((run.first_seen, run))
        dated_runs.append((run.fetched_at, run))
    return dated_runs
