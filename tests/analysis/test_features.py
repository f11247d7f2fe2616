"""Tests of the genres weighting."""

import pytest

from lastfm_clusters.analysis.features import build_feature_rows
from lastfm_clusters.config import ClusterOptions
from lastfm_clusters.models import Artist, Snapshot
from lastfm_clusters.tags.filter import filter_snapshot
from lastfm_clusters.tags.overrides import Overrides
from tests.factories import write_tag_table


def test_default_features_are_propagated_weights_at_unit_length(run_cli):
    source = write_tag_table({"A": {"bebop": 100, "odd": 50}, "B": {"jazz": 100}})
    bebop, jazz, odd = 100**0.7, 1.4 * 90**0.7, 50**0.7
    cosine = jazz / (bebop**2 + jazz**2 + odd**2) ** 0.5
    report = run_cli.json("cluster", source, "-k", 1)
    assert report["sse"] == pytest.approx(1 - cosine)
    assert report["clusters"][0]["centroid"] == {"bebop": 50, "jazz": 50, "odd": 25}
    assert run_cli.json("cluster", source, "-k", 1, "--raw-tags")["settings"]["weighting"] == "frequency"


def test_shared_ancestor_takes_maximum_contribution():
    filtered = filter_snapshot(
        Snapshot([Artist("A", tags={"bebop": 50, "cool jazz": 100, "jazz": 20})]), ClusterOptions(), Overrides()
    )
    expected = {"bebop": 50**0.7, "cool jazz": 100**0.7, "jazz": 1.4 * 90**0.7}
    assert build_feature_rows(filtered.tag_filter, filtered.artists) == [pytest.approx(expected)]
