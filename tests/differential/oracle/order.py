"""Sorting, searching, distinct values and quantiles."""

import functools
import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from oracle.expected import DOUBLE, Expected, Specials, finite_sizes, in_double, is_inexact, ulp


def argsort(a, axis, descending):
    """NaN is last in either direction."""
    keys = a if not descending else -a if is_inexact(a) else ~a
    return np.argsort(keys, normalize_axis_index(axis, a.ndim), stable=True)


def top_k(a, k, axis, largest):
    if not 0 <= k <= a.shape[axis]:
        raise ValueError("k is out of range")
    indexes = np.take(argsort(a, axis, largest), np.arange(k), axis)
    return np.take_along_axis(a, indexes, axis), indexes


def comparable(*operands):
    """Integers compare by value, where NumPy would round a uint64 and a signed one to float64."""
    arrays = [np.asarray(each) for each in operands]
    dtype = np.result_type(*arrays)
    return [each.astype(dtype if dtype.kind != "f" or any(map(is_inexact, arrays)) else "g") for each in arrays]


def searchsorted(a, values, side, sorter):
    if a.ndim != 1:
        raise ValueError("the array must have one axis")
    return np.searchsorted(*comparable(a, values), side, None if sorter is None else sorter.astype(np.int64))


def unique(wanted, a):
    values, indices, inverse, counts = np.unique(a.ravel(), True, True, True, equal_nan=False)
    found = {"v": values, "i": indices, "r": inverse.reshape(a.shape), "c": counts}
    return [found[letter] for letter in wanted] if len(wanted) > 1 else values


def as_lines(a, axis, keepdims):
    """A row for each result, and the shape of the results. A row without elements has a NaN."""
    axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    shape = np.sum(np.zeros(a.shape, bool), axes, keepdims=keepdims).shape
    length = math.prod(a.shape[each] for each in axes)
    if length == 0:
        return np.full((math.prod(shape), 1), np.nan, a.dtype if is_inexact(a) else np.float64), shape
    return np.moveaxis(a, axes, range(-len(axes), 0)).reshape(-1, length), shape


def quantile(function, whole, a, q, axis, keepdims, method):
    if a.dtype.kind == "c" or not np.all((np.asarray(q) >= 0) & (np.asarray(q) <= whole)):
        raise ValueError("quantiles are of real numbers, and lie in their range")
    lines, shape = as_lines(a, axis, keepdims)
    shape, fractions = np.shape(q) + shape, np.atleast_1d(q) / whole

    def by(way, values):
        return function(values, fractions, 1, method=way).reshape(shape) if math.prod(shape) else np.zeros(shape)

    if method not in ("linear", "midpoint"):
        return Expected(by(method, lines + 0).astype(lines.dtype), signed_zeros=False)
    wide = in_double(lines)
    lower, upper = by("lower", wide), by("higher", wide)
    # NumPy's differences overflow, and make NaN of an infinity that a quantile lies beside.
    between = np.where(np.isfinite(lower) & np.isfinite(upper), 2 * by(method, wide / 2), lower + upper)
    values = np.where(lower == upper, lower, between).astype(lines.dtype if is_inexact(lines) else np.float64)
    # The place of a quantile is rounded too.
    rounding = DOUBLE.eps * (4 * (abs(lower / 2) + abs(upper / 2)) + lines.shape[1] * abs(upper / 2 - lower / 2))
    tolerance = np.where(lower == upper, 0, rounding + 4 * ulp(values))
    return Expected(values, tolerance, signed_zeros=False)


def median(function, a, axis, keepdims):
    lines, shape = as_lines(a, axis, keepdims)
    exact = function(in_double(lines), 1).reshape(shape) if lines.size else np.zeros(shape)
    values = exact.astype(lines.dtype if is_inexact(lines) else np.float64)
    # Some of NumPy's ways add the middle element to itself, and its complex division makes NaN of infinity.
    overflows = np.any(finite_sizes(lines) > DOUBLE.max / 2, 1).reshape(shape) & ~np.isfinite(exact)
    specials = Specials.ALL if a.dtype.kind == "c" else Specials.BY_PARTS
    return Expected(values, ulp(values), overflows, False, specials)


MODELS = {
    "argsort": argsort,
    "sort": lambda a, axis, descending: np.take_along_axis(a, argsort(a, axis, descending), axis),
    "top_k": top_k,
    "searchsorted": searchsorted,
    "isin": lambda elements, candidates, invert: np.isin(*comparable(elements, candidates), invert=invert),
    "unique_values": functools.partial(unique, "v"),
    "unique_counts": functools.partial(unique, "vc"),
    "unique_inverse": functools.partial(unique, "vr"),
    "unique_all": functools.partial(unique, "virc"),
    "median": functools.partial(median, np.median),
    "nanmedian": functools.partial(median, np.nanmedian),
    "quantile": functools.partial(quantile, np.quantile, 1),
    "percentile": functools.partial(quantile, np.quantile, 100),
    "nanquantile": functools.partial(quantile, np.nanquantile, 1),
    "nanpercentile": functools.partial(quantile, np.nanquantile, 100),
}
