"""Means and variances along axes."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from shoal import _native
from shoal.array._ndarray import asarray, ndarray
from shoal.array._reductions import count_along, finish, sum

__all__ = ["average", "mean", "nanmean", "nanstd", "nanvar", "std", "var"]


def _widened(a: Any, dtype: Any) -> Any:
    return a if dtype is None else asarray(a, np.result_type(asarray(a).dtype, dtype))


def _mean(
    skips_nan: bool, a: Any, axis: Any, dtype: Any, out: Any, keepdims: bool, where: Any = True, split_every: Any = None
) -> ndarray:
    a = _widened(a, dtype)
    if where is True:
        return finish((_native.nanmean if skips_nan else _native.mean)(a, axis, keepdims), dtype, out)
    mean = _native.nanmean(_native.where(where, a, math.nan), axis, keepdims)
    return finish(mean if skips_nan else _with_nan_of(a, where, axis, keepdims, mean), dtype, out)


def _with_nan_of(a: Any, where: Any, axis: Any, keepdims: bool, result: ndarray) -> ndarray:
    return _native.where(_native.any(_native.isnan(a) & where, axis, keepdims), math.nan, result)


def _spread(
    name: str,
    a: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    ddof: float,
    keepdims: bool,
    correction: float | None,
    where: Any = True,
    split_every: Any = None,
) -> ndarray:
    if correction is not None and ddof:
        raise ValueError(f"{name}: give ddof or correction, not both")
    a, ddof, skips_nan = _widened(a, dtype), ddof if correction is None else correction, name.startswith("nan")
    if where is not True:
        kept = _native.where(where, a, math.nan)
        result = _spread("nan" + name[-3:], kept, axis, None, None, ddof, keepdims, None)
        return finish(result if skips_nan else _with_nan_of(a, where, axis, keepdims, result), dtype, out)
    if ddof == int(ddof):
        return finish(getattr(_native, name)(a, axis, keepdims, int(ddof)), dtype, out)
    a = asarray(a)
    result = getattr(_native, name)(a, axis, keepdims, 0)
    count = _native.count_nonzero(a == a, axis, keepdims) if skips_nan else asarray(count_along(a, axis))
    factor = count / _native.maximum(count - ddof, 0)
    factor = _native.sqrt(factor) if name.endswith("std") else factor
    return finish(result * _native.astype(factor, result.dtype), dtype, out)


def mean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, **options: Any
) -> ndarray:
    """The mean along the axes. It takes `where`."""
    return _mean(False, a, axis, dtype, out, keepdims, **options)


def var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    **options: Any,
) -> ndarray:
    """The variance along the axes. `correction` is the standard's name for `ddof`."""
    return _spread("var", a, axis, dtype, out, ddof, keepdims, correction, **options)


def std(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    **options: Any,
) -> ndarray:
    """The standard deviation along the axes. `correction` is the standard's name for `ddof`."""
    return _spread("std", a, axis, dtype, out, ddof, keepdims, correction, **options)


def nanmean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, **options: Any
) -> ndarray:
    """The mean along the axes, without NaN. It takes `where`."""
    return _mean(True, a, axis, dtype, out, keepdims, **options)


def nanvar(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    **options: Any,
) -> ndarray:
    """The variance along the axes, without NaN. `correction` is the standard's name for `ddof`."""
    return _spread("nanvar", a, axis, dtype, out, ddof, keepdims, correction, **options)


def nanstd(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    **options: Any,
) -> ndarray:
    """The standard deviation along the axes, without NaN. `correction` is the standard's name for `ddof`."""
    return _spread("nanstd", a, axis, dtype, out, ddof, keepdims, correction, **options)


def average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    """The weighted mean, and with `returned` the sum of the weights. Weights that add up to zero give NaN."""
    a = asarray(a)
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        return (result, _native.full_like(result, count_along(a, axis), None)) if returned else result
    weights = asarray(weights)
    dtype = np.result_type(a.dtype, weights.dtype, *([float] if a.dtype.kind in "biu" else []))
    if weights.shape != a.shape:
        if axis is None:
            raise TypeError("average: an axis must be given when the shapes of the array and the weights differ")
        axes = normalize_axis_tuple(axis, a.ndim)
        if weights.shape != tuple(a.shape[each] for each in axes):
            raise ValueError(f"average: weights of shape {weights.shape} do not match axes {axes} of shape {a.shape}")
        spread = [length if each in axes else 1 for each, length in enumerate(a.shape)]
        weights = weights.transpose(np.argsort(axes)).reshape(spread)
    weights = asarray(weights, dtype)
    total = sum(weights, axis, keepdims=keepdims)
    result = sum(a * weights, axis, keepdims=keepdims) / total
    return (result, _native.broadcast_to(total, result.shape).copy()) if returned else result
