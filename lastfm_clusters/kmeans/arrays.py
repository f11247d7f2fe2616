"""Array type aliases and NumPy helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.intp]
HashArray = NDArray[np.uint64]

# 2**64 divided by the golden ratio, as in Fibonacci hashing.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def sum_by_index(indices: IntArray, values: FloatArray, length: int) -> FloatArray:
    """Return the sum of `values` for each index from 0 to `length` - 1."""
    return np.bincount(indices, values, length).astype(float, copy=False)


def split_range(length: int, block_size: int) -> list[slice]:
    """Return consecutive slices of `block_size` (at least 1) that cover `range(length)`."""
    block_size = max(block_size, 1)
    return [slice(start, min(start + block_size, length)) for start in range(0, length, block_size)]


def hash_values(values: FloatArray) -> HashArray:
    """Return a 64-bit hash of each value. Zero hashes to zero, so sparse and dense rows hash alike."""
    bits = (values + 0.0).view(np.uint64)  # Adding zero makes a copy, and turns -0.0 into 0.0.
    bits ^= bits >> np.uint64(32)
    bits *= HASH_MULTIPLIER
    bits ^= bits >> np.uint64(32)
    return bits


def make_column_salts(column_count: int) -> HashArray:
    """Return an odd multiplier for each column, so that a value hashes differently in each."""
    return hash_values(np.sqrt(np.arange(column_count) + 0.5)) | np.uint64(1)
