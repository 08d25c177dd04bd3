"""Whether a peer computed what shoal did."""

import math

import numpy as np
from cases import Result


def disagreement(ours: Result, theirs: Result) -> str | None:
    expected, got = np.array(ours.sample), np.array(theirs.sample)
    if got.shape != expected.shape:
        return f"its sample has {got.size} values, and shoal's {expected.size}"
    if got.size == 0:
        return "there is no sample to compare"
    if ours.case.workload in ("generate", "fetch"):
        return unlike_symmetric_normals(got)
    if np.allclose(got, expected, rtol=1e-10, atol=1e-9):
        return None
    return f"its result differs from shoal's by up to {np.abs(got - expected).max():.3g}"


def unlike_symmetric_normals(sample: np.ndarray) -> str | None:
    """Each system has its own random numbers, so a + a.T is held to its symmetry, mean and variance."""
    side = math.isqrt(sample.size)
    matrix = sample.reshape(side, side)
    values = matrix[np.triu_indices(side, 1)]
    if not np.array_equal(matrix, matrix.T):
        return "its result is not symmetric"
    mean_error = math.sqrt(2 / values.size)
    if abs(values.mean() - 20) > 6 * mean_error or abs(values.var() - 2) > 12 * mean_error:
        return f"its result has mean {values.mean():.3g} and variance {values.var():.3g}, not 20 and 2"
    return None
