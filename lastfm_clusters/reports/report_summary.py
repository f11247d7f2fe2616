"""A report's heading, totals, shares, exclusions and Method section, shared by the text, the page and the figures."""

from typing import NamedTuple

from ..analysis.results import ClusteringResult, ReportMetadata
from ..kmeans.metrics import CLEAR_SILHOUETTE
from ..models import (
    LEFT,
    LOOKUP_FAILED,
    NO_GENRE,
    NO_KEPT_TAGS,
    NO_TAGS,
    NOT_FOUND,
    OUTSIDE_PERIOD,
    SKIPPED,
    UNCLUSTERED_LABEL,
    Cluster,
    sum_plays,
)
from ..text import format_count, format_percent, format_truncated_list
from .formatting import describe_provenance, format_number, format_period, format_source_name
from .listings import get_cluster_share, list_nameable_unclustered

MAX_LISTED_RENAMES = 20
# Above this share, exclusions are stated in a report's summary instead of in its Method section.
MAJOR_EXCLUSION_SHARE = 0.2
REPORT_TITLE_PREFIX = "Clusters of"
BEYOND_LIMIT_LABEL = "beyond --limit"
REASON_DESCRIPTIONS = {
    NO_TAGS: "The artist has no tags.",
    NO_KEPT_TAGS: "All of its tags were ignored or are outside the top tags. --top-tags 0 keeps more.",
    NO_GENRE: "Its tags name no genre, only descriptors such as a country or a decade.",
    NOT_FOUND: "The service has no artist with this name.",
    LOOKUP_FAILED: "The tag lookup failed. The next fetch retries it.",
    LEFT: "It is no longer in this source.",
    OUTSIDE_PERIOD: "It was not played in the --period of the last clustering.",
    SKIPPED: "It is listed under skip in corrections.toml.",
}
OVERRIDES_HINT = "To give an artist tags, or to merge or skip one, write a corrections.toml in the data directory."


class ExcludedShare(NamedTuple):
    """Artists in no cluster, and their share of all plays."""

    label: str
    artist_count: int
    share: float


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


def describe_result(result: ClusteringResult) -> str:
    """Return sentences that count the clustered artists, and the excluded ones if they are a major part."""
    totals = f"{format_count(len(result.artists), 'artist')} in {format_count(len(result.clusters), 'cluster')}"
    if plays := sum_plays(result.artists):
        totals += f", with {format_count(plays, result.count_unit)}"
    # The default heading shows the period, and a title replaces that heading.
    if result.title and result.period:
        totals += f" in the period {format_period(result.period)}"
    if result.options.k == "auto":
        totals += "; k was chosen automatically"
        if (result.silhouette or 0) < CLEAR_SILHOUETTE:
            totals += f", though the silhouette is below {CLEAR_SILHOUETTE}, so no k is clearly best"
    exclusions = describe_exclusions(result) if has_major_exclusions(result) else []
    return " ".join([f"{totals}.", *exclusions])


def format_report_title(result: ClusteringResult) -> str:
    """Return the heading of the page and of the tree figure."""
    return result.title or f"{REPORT_TITLE_PREFIX} {format_source_name(result)}"


def format_report_subtitle(result: ClusteringResult) -> str:
    """Return the totals and the provenance as sentences."""
    return " ".join([describe_result(result), *describe_provenance(result)])


def has_major_exclusions(result: ClusteringResult) -> bool:
    """Return whether over MAJOR_EXCLUSION_SHARE of the plays, or else of the artists, are in no cluster."""
    if result.total_plays:
        return result.total_plays - sum_plays(result.artists) > MAJOR_EXCLUSION_SHARE * result.total_plays
    excluded_count = len(result.unclustered) + result.filtered.beyond_limit.artist_count
    return excluded_count > MAJOR_EXCLUSION_SHARE * (excluded_count + len(result.artists))


def describe_exclusions(result: ClusteringResult) -> list[str]:
    """Return a sentence each for the unclustered and the unfetched artists, if there are any."""
    unclustered = f"Left out: {describe_unclustered(result)}." if result.unclustered else ""
    return list(filter(None, [unclustered, describe_unfetched(result)]))


def describe_unfetched(result: ClusteringResult) -> str:
    """Return a sentence that counts the artists beyond --limit, or "" if there are none."""
    artist_count, plays, _ = result.filtered.beyond_limit
    if not artist_count:
        return ""
    qualifier = "up to " if result.options.period else ""
    return f"Not fetched, because of --limit: {qualifier}{_describe_subset(result, artist_count, plays)}."


def describe_unclustered(result: ClusteringResult) -> str:
    """Return a phrase with the number of unclustered artists and their share of all plays."""
    return _describe_subset(result, len(result.unclustered), sum_plays(result.unclustered))


def _describe_subset(result: ClusteringResult, artist_count: int, plays: int) -> str:
    artists = format_count(artist_count, "artist")
    if not plays:
        return artists
    return f"{artists}, with {format_percent(plays / result.total_plays)} of all {result.count_noun}"


def describe_skipped(result: ClusteringResult) -> str:
    """Return a sentence that counts the skipped artists, or "" if there are none."""
    count = len(result.unclustered) - len(list_nameable_unclustered(result))
    return f"Skipped by corrections.toml: {format_count(count, 'artist')}." if count else ""


def get_overrides_hint(result: ClusteringResult) -> str:
    """Return OVERRIDES_HINT if the report names an unclustered artist, and otherwise ""."""
    return OVERRIDES_HINT if list_nameable_unclustered(result) else ""


def describe_cluster_size(result: ClusteringResult, cluster: Cluster) -> str:
    """Return the cluster's number of artists, and its share of plays if known."""
    artists = format_count(cluster.size, "artist")
    if cluster.share_of_plays is None:
        return artists
    return f"{artists}, {format_percent(get_cluster_share(result, cluster))} of {result.count_noun}"


def list_excluded_shares(result: ClusteringResult) -> list[ExcludedShare]:
    """Return the rows that complete the clusters' shares of plays to 100%, omitting those without plays."""
    beyond_limit = result.filtered.beyond_limit
    subsets = [
        (UNCLUSTERED_LABEL, len(result.unclustered), sum_plays(result.unclustered)),
        (BEYOND_LIMIT_LABEL, beyond_limit.artist_count, beyond_limit.plays),
    ]
    has_plays = result.clusters[0].share_of_plays is not None
    return [
        ExcludedShare(label, artist_count, plays / result.total_plays)
        for label, artist_count, plays in subsets
        if plays and has_plays
    ]


def describe_method(result: ClusteringResult) -> dict[str, list[str]]:
    """Return the phrases of a report's Method section by label, omitting empty lists."""
    metrics = [f"squared error {format_number(result.sse)}"]
    if result.silhouette is not None:
        sample = f" (from a sample of {result.silhouette_sample})" if result.silhouette_sample else ""
        metrics.append(f"silhouette {result.silhouette:.2f}{sample}")
    tags = result.tags
    tag_counts = {
        "kept": tags.kept,
        "merged with other spellings": len(tags.merged),
        "dropped as junk or ignored": len(tags.dropped) + tags.abusive + tags.own_names,
        "outside the top tags": tags.outside_top,
    }
    mentions_skipped = result.filtered.overrides.mentions_skipped_artist
    renames = [
        f"{original} → {corrected}"
        for original, corrected in result.corrections.items()
        if not (mentions_skipped(original) or mentions_skipped(corrected))
    ]
    read_summary = result.filtered.snapshot.read_summary
    sections = {
        "Read": [read_summary] if read_summary else [],
        "Excluded": [] if has_major_exclusions(result) else [text.rstrip(".") for text in describe_exclusions(result)],
        "K-Means": [*describe_options(result), *metrics],
        "Tags": [f"{count:,} {outcome}" for outcome, count in tag_counts.items() if count],
        "No effect": [f"no artist has the ignored tag {tag}" for tag in tags.unmatched],
        "Corrected": [format_truncated_list(renames, MAX_LISTED_RENAMES)] if renames else [],
    }
    return {label: phrases for label, phrases in sections.items() if phrases}
