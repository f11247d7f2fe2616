"""Compare the time, SSE and memory of `fit` with scikit-learn's KMeans, with n_init=10, 1 and 100.

Arguments select the cases whose names contain one of them, such as `tags` or `digits`.
"""

import statistics
import sys
import time
import tracemalloc
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine, make_blobs
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import scale

from lastfm_clusters import fit
from tests.factories import make_tag_table

SEEDS = range(5)
# Larger inputs would take scikit-learn minutes with 100 starts.
MAX_ROWS_FOR_100_STARTS = 2000


def make_tag_rows(artist_count):
    """Return a synthetic tag dict for each artist."""
    return list(make_tag_table(artist_count, seed=artist_count).values())


def make_wide_tag_rows(artist_count, rare_tag_count):
    """Return synthetic tag dicts, each with 20 more low-weight tags sampled uniformly."""
    rare_tags = np.random.default_rng(0).integers(rare_tag_count, size=(artist_count, 20)).tolist()
    return [
        row | {f"rare {tag}": 10 for tag in tags}
        for row, tags in zip(make_tag_rows(artist_count), rare_tags, strict=True)
    ]


def make_blob_array(row_count, column_count, center_count, cluster_std):
    """Return points sampled from Gaussian clusters."""
    return make_blobs(row_count, column_count, centers=center_count, cluster_std=cluster_std, random_state=1)[0]


CASES = [
    ("tags, 100 artists", partial(make_tag_rows, 100), 7),
    ("tags, 1,000 artists", partial(make_tag_rows, 1000), 12),
    ("tags, 10,000 artists", partial(make_tag_rows, 10_000), 24),
    ("tags, 100,000 artists", partial(make_tag_rows, 100_000), 50),
    ("wide, 5,000 artists with 50,000 rare tags", partial(make_wide_tag_rows, 5000, 50_000), 40),
    ("dense, wine, 178 x 13", lambda: scale(load_wine().data), 10),
    ("dense, diabetes, 442 x 10", lambda: load_diabetes().data, 10),
    ("dense, breast cancer, 569 x 30", lambda: load_breast_cancer().data, 8),
    ("dense, digits, 1,797 x 64", lambda: load_digits().data, 10),
    ("dense, blobs, 30,000 x 2", partial(make_blob_array, 30_000, 2, 60, 0.6), 40),
    ("dense, blobs, 40,000 x 24", partial(make_blob_array, 40_000, 24, 50, 5), 25),
    ("dense and wide, blobs, 3,000 x 1,000", partial(make_blob_array, 3000, 1000, 30, 20), 15),
]


def run_fit(data, k, seed):
    """Return the SSE of `fit`."""
    return fit(data, k, seed=seed).sse


def run_scikit_learn(n_init, data, k, seed):
    """Return the SSE of scikit-learn's KMeans. Dicts are vectorized here, because `fit` also does that."""
    if isinstance(data, list):
        data = DictVectorizer().fit_transform(data)
        data.indices = data.indices.astype(np.int32)
        data.indptr = data.indptr.astype(np.int32)
    return KMeans(k, n_init=n_init, random_state=seed).fit(data).inertia_


SOLVERS = [run_fit, *(partial(run_scikit_learn, n_init) for n_init in (10, 1, 100))]
HEADINGS = [
    *["Input", "k", "Our time"],
    *["10 starts: time", "SSE"],
    *["1 start: time", "SSE"],
    *["100 starts: time", "SSE"],
    *["Our memory", "Their memory"],
]


def measure_time(function):
    """Call `function`, and return the elapsed seconds and its result."""
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def measure_peak_megabytes(function):
    """Return the peak memory of `function`. Tracing slows it down, so this run is not timed."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def measure_case(data, k):
    """Return the table cells for one case: median times and mean SSEs relative to `fit`, and peak memory."""
    solvers = SOLVERS if len(data) <= MAX_ROWS_FOR_100_STARTS else SOLVERS[:-1]
    # The solvers alternate, so that changes in machine load affect them equally.
    runs_by_seed = [[measure_time(partial(solve, data, k, seed)) for solve in solvers] for seed in SEEDS]
    summaries = [
        (statistics.median(seconds for seconds, _ in runs), statistics.mean(sse for _, sse in runs))
        for runs in zip(*runs_by_seed, strict=True)
    ]
    fit_seconds, fit_sse = summaries[0]
    cells = [f"{fit_seconds:.3f} s"]
    for seconds, sse in summaries[1:]:
        cells += [f"{seconds / fit_seconds:.1f}x", f"{sse / fit_sse - 1:+.2%}"]
    cells += ["", ""] * (len(SOLVERS) - len(solvers))
    # Memory is measured last, to exclude imports on first use.
    return cells + [f"{measure_peak_megabytes(partial(solve, data, k, 0)):.1f} MB" for solve in SOLVERS[:2]]


def print_row(cells):
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print_row(HEADINGS)
    print_row(["---", *["---:"] * (len(HEADINGS) - 1)])
    for name, make_data, k in CASES:
        if any(word in name for word in sys.argv[1:] or [""]):
            print_row([name, str(k), *measure_case(make_data(), k)])
