"""Sort a chart's or a listener's artists into named groups by their tags, with a sparse K-Means."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from .exceptions import Failure, InputError
from .models import Record

if TYPE_CHECKING:
    from .api import Comparison, Fetched, Report, Timeline, cluster, compare, fetch, playlists, timeline
    from .kmeans.api import Clustering, Score, Sweep, choose_k, euclidean_distance, fit

__all__ = [
    "Clustering",
    "Comparison",
    "Failure",
    "Fetched",
    "InputError",
    "Record",
    "Report",
    "Score",
    "Sweep",
    "Timeline",
    "choose_k",
    "cluster",
    "compare",
    "euclidean_distance",
    "fetch",
    "fit",
    "playlists",
    "timeline",
]
__version__ = "4.0.0"

# The library prints nothing unless the application configures logging.
logging.getLogger(__name__).addHandler(logging.NullHandler())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that the commands that need no NumPy start quickly.
        if name in __all__:
            for module_name in (".kmeans.api", ".api"):
                if hasattr(module := import_module(module_name, __name__), name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
