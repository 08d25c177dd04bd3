"""Random arrays. NumPy draws other numbers, so these are judged by their ranges and distributions."""

import collections
import math

import dtypes
import numpy as np

from oracle.expected import Outcome, judged
from oracle.matrices import require

# A right distribution lies this many times 1 / sqrt(count) from its sample once in 10^10 tries.
MOST_DISTANCE = 3.5


def require_distribution(below, not_above):
    """Both hold a probability for each of the sorted values: of a smaller one, and of one that is not larger."""
    if count := len(below):
        ranks = np.arange(count)
        distance = max(np.max(below - ranks / count), np.max((ranks + 1) / count - not_above))
        require("the distance from the distribution", distance, MOST_DISTANCE / math.sqrt(count))


def real_draw(shape, dtype, cumulative, low=-math.inf, high=math.inf):
    dtype = dtype or "float64"
    if dtype not in dtypes.FLOATS + dtypes.HALVES:
        raise TypeError("the dtype is not a real float")

    def judge(values):
        values = np.sort(values.ravel()).astype(np.float64)
        require("the number of values out of range", np.sum(~((values >= low) & (values < high))), 0)
        rounding = abs(values) * (2.0 ** (1 - dtypes.BFLOAT16_BITS) if dtype == "bfloat16" else np.finfo(dtype).eps)
        require_distribution(cumulative(values - rounding), cumulative(values + rounding))

    return Outcome([judged(shape, dtype)], judge)


def normal(mean, stddev, shape, dtype, seed):
    erfc = np.vectorize(math.erfc, otypes=[float])
    return real_draw(shape, dtype, lambda x: erfc((mean - x) / stddev / math.sqrt(2)) / 2)


def uniform(low, high, shape, dtype, seed):
    return real_draw(shape, dtype, lambda x: (x - low) / (high - low), low, high)


def exponential(scale, shape, dtype, seed):
    if scale < 0:
        raise ValueError("the scale is negative")
    return real_draw(shape, dtype, lambda x: -np.expm1(-x / scale), 0)


def choice(count, shape, replace, p, seed):
    size = math.prod(shape)
    weights = np.ones(count) / max(count, 1) if p is None else p.astype(np.float64)
    if size > (np.count_nonzero(weights) if not replace else size * bool(count)):
        raise ValueError("there are too few elements")
    if p is not None and (p.shape != (count,) or not np.all(p >= 0) or abs(weights.sum() - 1) > 0.1):
        raise ValueError("these are no probabilities")

    def judge(values):
        values = np.sort(values.ravel())
        require("the number of values out of range", np.sum((values < 0) | (values >= count)), 0)
        require("the number of impossible values", np.sum(weights[values] == 0), 0)
        require("the number of repeats", np.sum(np.diff(values) == 0), 0, not replace)
        if replace or p is None or size * np.max(weights, initial=0) < 0.02:
            ends = np.cumsum(weights) / weights.sum()
            require_distribution((ends - weights / weights.sum())[values], ends[values])

    return Outcome([judged(shape, "int64")], judge)


def permutation(count, dtype, seed):
    dtype = dtype or "int64"
    if dtype not in dtypes.INTEGERS or count - 1 > np.iinfo(dtype).max:
        raise TypeError("the dtype does not hold the numbers")

    def judge(values):
        require("the number of missing values", np.sum(np.sort(values) != np.arange(count)), 0)
        first = np.sort(values[: count // 4]).astype(np.float64)
        require_distribution(first / max(count, 1), (first + 1) / max(count, 1))

    return Outcome([judged((count,), dtype)], judge)


def rows_drawn(a, shape, replace):
    def counted(rows):
        return collections.Counter(row.tobytes() for row in np.where(np.isnan(rows), True, rows))

    def judge(values):
        drawn, given = counted(values.reshape(math.prod(shape), *a.shape[1:])), counted(a)
        strays = drawn.keys() - given.keys() if replace else drawn - given
        require("the number of rows that the array lacks", len(strays), 0)

    return Outcome([judged((*shape, *a.shape[1:]), a.dtype)], judge)


def choice_of_rows(a, shape, replace, p, seed):
    choice(len(a), shape, replace, p, seed)  # for its refusals
    return rows_drawn(a, shape, replace)


MODELS = {
    function.__name__: function for function in (normal, uniform, exponential, choice, choice_of_rows, permutation)
}
MODELS["permutation_of_rows"] = lambda a, seed: rows_drawn(a, (len(a),), False)
