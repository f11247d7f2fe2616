"""Fixtures for the K-Means tests."""

import pytest

from lastfm_clusters.kmeans import dense, sparse
from lastfm_clusters.kmeans.search import objective
from lastfm_clusters.kmeans.search import problem as problem_builder


@pytest.fixture(params=["dense", "sparse", "centered", "wide"])
def storage(request, monkeypatch):
    """Force each storage of `Problem` in turn, with blocks small enough that there are several."""
    monkeypatch.setattr(problem_builder, "MAX_ALWAYS_DENSE_CELLS", 0)
    monkeypatch.setattr(problem_builder, "MAX_DENSE_SUM_FEATURES", 5 if request.param == "wide" else 1000)
    monkeypatch.setattr(sparse, "ENTRY_COST", 0)
    monkeypatch.setattr(objective, "BLOCK_ROWS", 16)
    monkeypatch.setattr(dense, "BLOCK_CELLS", 256)
    return request.param
