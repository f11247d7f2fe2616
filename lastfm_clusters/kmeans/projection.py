"""Principal component analysis in two dimensions, for plots."""

from dataclasses import dataclass

import numpy as np
from numpy.random import default_rng

from .arrays import FloatArray
from .points import Points


@dataclass(frozen=True, eq=False)
class Projection:
    """A projection of points onto their first two principal components."""

    axes: FloatArray
    """The components, with shape (feature count, 2)."""
    coordinates: FloatArray
    """The projected points, with shape (point count, 2), up to a translation."""


def compute_pca(points: Points, iteration_count: int) -> Projection:
    """Find the first two principal components by power iteration, which keeps the rows sparse."""
    matrix = points.matrix

    def center_axes(axes: FloatArray) -> FloatArray:
        # Centering the axes is equivalent to centering the rows.
        return axes - axes.mean(axis=0) if points.centered else axes

    def project_points(axes: FloatArray) -> FloatArray:
        return np.column_stack([matrix.compute_row_sums(axis) for axis in center_axes(axes).T])

    axes: FloatArray = default_rng(0).normal(size=(matrix.column_count, 2))
    for _ in range(iteration_count):
        scores = project_points(axes)
        scores -= scores.mean(axis=0)
        loadings = center_axes(np.column_stack([matrix.compute_column_sums(score) for score in scores.T]))
        # With a single feature there is one component, and the second axis stays zero.
        axes = np.pad(np.linalg.qr(loadings)[0], [(0, 0), (0, max(2 - matrix.column_count, 0))])
    return Projection(axes, project_points(axes))
