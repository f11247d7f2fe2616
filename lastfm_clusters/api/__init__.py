"""The commands as functions, for scripts and notebooks. They print nothing."""

from ..analysis.comparison import Comparison
from ..pipeline.fetch.snapshot import Fetched
from .functions import cluster, compare, fetch, playlists, timeline
from .results import Report, Timeline

__all__ = ["Comparison", "Fetched", "Report", "Timeline", "cluster", "compare", "fetch", "playlists", "timeline"]
