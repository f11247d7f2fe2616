"""The clustered fraction of each compared source."""

from lastfm_clusters.analysis.comparison import build_comparison, merge_snapshots
from lastfm_clusters.analysis.history import cluster_snapshot
from lastfm_clusters.config import ClusterOptions
from lastfm_clusters.models import Artist, Snapshot
from lastfm_clusters.reports.comparison import render_comparison_text
from lastfm_clusters.reports.figures.comparison import render_comparison_svg
from lastfm_clusters.sources import parse_source
from lastfm_clusters.tags.filter import filter_snapshot
from lastfm_clusters.tags.overrides import Overrides


def test_coverage_counts_untagged_plays_and_plays_beyond_the_limit() -> None:
    artists = [Artist("A", 37, {"jazz": 100}), Artist("B", 13, reason="no tags")]
    snapshots = [Snapshot(artists, total_plays=100, unlisted_count=5), Snapshot([Artist("C", 9, {"techno": 100})])]
    filtered = filter_snapshot(merge_snapshots(*snapshots), ClusterOptions(2), Overrides())
    result = cluster_snapshot(parse_source("a.csv"), filtered)
    comparison = build_comparison(result, [result, result], snapshots)
    assert comparison.coverage == [0.37, 1]
    assert "37% of the plays" in render_comparison_text(comparison)
    assert "37%" in render_comparison_svg(comparison, 900)
