"""Reductions, running totals, and totals for each key."""

import functools
import math

import calls
import numpy as np

from oracle.elementwise import FUNCTION_ULPS
from oracle.expected import DOUBLE, Expected, Specials, finite_sizes, in_double, is_inexact, ulp


def accumulated(name, a, **options):
    """Bounds the rounding of n operations in float64, in any order, by shoal and again by NumPy."""
    function = np.linalg.vector_norm if name == "vector_norm" else getattr(np, name)
    plain = np.asarray(function(a, **options))
    if not is_inexact(plain):
        return Expected(plain)
    wide = in_double(a)
    is_complex = a.dtype.kind == "c"
    exact = np.asarray(function(wide, **options))
    along = {key: options[key] for key in ("axis", "keepdims") if key in options}
    count = a.size if options["axis"] is None else a.size // max(exact.size, 1)
    sizes = finite_sizes(wide)
    if name.startswith("cumulative"):
        count = a.size if options["axis"] is None else np.atleast_1d(a).shape[options["axis"]]
    rounding = (count + 2) * DOUBLE.eps * (4 if is_complex else 1)

    if name == "cumulative_prod":
        sizes = np.where((sizes == 0) | ~np.isfinite(wide), 1, abs(wide.astype(np.result_type(wide, np.longdouble))))
        running = np.cumulative_prod(sizes, **options)
        left_range = (running > DOUBLE.max / 4) | (running < DOUBLE.tiny)
        tolerance, undefined = rounding * abs(exact), np.logical_or.accumulate(left_range, options["axis"] or 0)
    elif name.endswith("prod"):
        largest = np.prod(np.maximum(sizes * (1.5 if is_complex else 1), 1), **along)
        smallest = np.prod(np.where(sizes == 0, 1, np.minimum(sizes, 1)), **along)
        tolerance, undefined = rounding * abs(exact), (largest > DOUBLE.max) | (smallest < DOUBLE.tiny)
    elif name == "vector_norm":
        is_exact = options["ord"] in (0, math.inf, -math.inf) and not is_complex
        tolerance, undefined = 0 if is_exact else 2 * (rounding + 2 * FUNCTION_ULPS * DOUBLE.eps) * abs(exact), False
    elif name in calls.VARIANCES:
        # In two passes, an error in the mean enters only as its square.
        variance = exact.astype(np.longdouble) ** (2 if name.endswith("std") else 1)
        drift = (rounding * np.max(sizes, initial=0, **along)) ** 2 * (1 + options["ddof"])
        tolerance = 2 * rounding * variance + drift + DOUBLE.smallest_subnormal
        if name.endswith("std"):
            tolerance = np.sqrt(variance + tolerance) - np.sqrt(np.maximum(variance - tolerance, 0))
        undefined = drift * count > DOUBLE.max
        if name.startswith("nan"):  # NumPy takes the NaN of infinity minus infinity for one to skip, in some dtypes
            undefined |= is_complex & np.any(np.isinf(wide), **along)
    else:
        total = (np.cumulative_sum if name == "cumulative_sum" else np.sum)(sizes, **options)
        terms = np.sum(~np.isnan(wide), **along) if name.endswith("mean") else 1
        tolerance, undefined = rounding * total / np.maximum(terms, 1), total > DOUBLE.max
    values = exact.astype(plain.dtype)
    specials = Specials.ALL if is_complex and not name.endswith("sum") else Specials.BY_PARTS
    return Expected(values, tolerance + ulp(values), undefined, name == "cumulative_sum", specials)


def extreme(name, a, **options):
    return Expected(getattr(np, name)(a, **options), signed_zeros=False, specials=Specials.ANY_NAN)


def combined_by_key(function, table, values, keys):
    if is_inexact(keys) or keys.shape != values.shape[:1] or keys.ndim != 1:
        raise ValueError("each row needs an integer key")
    if np.any(keys < 0) or np.any(keys.astype(np.uint64) >= len(table)):
        raise ValueError("a key is out of range")
    function.at(table, keys.astype(np.int64), values.astype(table.dtype))
    return table


def sum_by_key(values, keys, length):
    def sums(terms):
        return combined_by_key(np.add, np.zeros((length, *terms.shape[1:]), np.sum(terms).dtype), terms, keys)

    if not is_inexact(values):
        return sums(values)
    exact = sums(in_double(values)).astype(values.dtype)
    total = sums(finite_sizes(values).astype(np.float64))
    tolerance = (sums(np.ones(values.shape)) + 2) * DOUBLE.eps * total + ulp(exact)
    return Expected(exact, tolerance, np.isinf(total), signed_zeros=False)


def extreme_by_key(function, values, keys, length):
    if values.dtype.kind == "c":
        raise TypeError("complex numbers have no largest value")
    limits = np.iinfo(values.dtype) if values.dtype.kind in "iu" else None
    ends = (limits.min, limits.max) if limits else (-math.inf, math.inf) if is_inexact(values) else (False, True)
    table = np.full((length, *values.shape[1:]), ends[function is np.minimum], values.dtype)
    return Expected(combined_by_key(function, table, values, keys), signed_zeros=False)


def bincount(a, length, weights=None):
    if weights is not None:
        if weights.shape != a.shape:
            raise ValueError("each value needs a weight")
        return sum_by_key(in_double(weights), a, length)
    if is_inexact(a) or np.any(a >= length):
        raise ValueError("a value is not an integer below the length")
    return np.bincount(a.astype(np.int64), minlength=length)


def histogram(a, edges):
    if a.dtype.kind == "c":
        raise TypeError("complex numbers have no bins")
    return np.histogram(a.astype(np.uint8) if a.dtype == bool else a, edges)[0]


ACCUMULATED = calls.TOTALS + calls.VARIANCES + ("cumulative_sum", "cumulative_prod", "vector_norm")
MODELS = {
    **{name: functools.partial(accumulated, name) for name in ACCUMULATED},
    **{name: functools.partial(extreme, name) for name in calls.EXTREMES},
    "trace": lambda a, offset: accumulated("sum", np.linalg.diagonal(a, offset=offset), axis=-1),
    "sum_by_key": sum_by_key,
    "min_by_key": functools.partial(extreme_by_key, np.minimum),
    "max_by_key": functools.partial(extreme_by_key, np.maximum),
    "bincount": bincount,
    "histogram": histogram,
}
