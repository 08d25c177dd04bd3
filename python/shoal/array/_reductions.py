"""Reductions along axes, and running sums and products."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from shoal import _native
from shoal.array._ndarray import asarray, deliver, ndarray

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "average", "count_nonzero", "cumprod", "cumsum",
    "cumulative_prod", "cumulative_sum", "max", "mean", "min", "nanargmax", "nanargmin", "nancumprod", "nancumsum",
    "nanmax", "nanmean", "nanmin", "nanprod", "nanstd", "nansum", "nanvar", "prod", "ptp", "std", "sum", "var",
]  # fmt: skip

# How each reduction takes in an initial value, and what stands for an element that `where` leaves out.
_COMBINE = {
    "sum": "add",
    "prod": "multiply",
    "min": "minimum",
    "max": "maximum",
    "all": "logical_and",
    "any": "logical_or",
}
_COMBINE |= {"nansum": "add", "nanprod": "multiply", "nanmin": "fmin", "nanmax": "fmax"}
_NEUTRAL = {"sum": False, "nansum": False, "any": False, "prod": True, "nanprod": True, "all": True}


def _count(a: ndarray, axis: Any) -> int:
    return a.size if axis is None else math.prod(a.shape[each] for each in normalize_axis_tuple(axis, a.ndim))


def _finish(result: ndarray, dtype: Any, out: Any) -> ndarray:
    if dtype is not None and result.dtype != dtype:
        result = _native.astype(result, dtype)
    if out is not None and out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    return result if out is None else deliver(asarray(result, out.dtype), out)


def _reduce(
    name: str,
    a: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    keepdims: bool,
    initial: Any = None,
    where: Any = True,
    split_every: Any = None,
) -> ndarray:
    """Dask's `split_every` is accepted, but the library shapes its own tree."""
    reduction = getattr(_native, name)
    if dtype is None and out is None and initial is None and where is True:
        result: ndarray = reduction(a, axis, keepdims)
        return result
    a = asarray(a)
    if dtype is not None:
        a = _native.astype(_without_nan(a, _NEUTRAL[name]) if name in ("nansum", "nanprod") else a, dtype)
    if where is not True:
        if name not in _NEUTRAL and initial is None:
            raise ValueError(f"{name} has no identity, so `where` needs `initial`")
        a = _native.where(where, a, _NEUTRAL[name] if name in _NEUTRAL else asarray(initial, a.dtype))
    if initial is None:
        return _finish(reduction(a, axis, keepdims), dtype, out)
    if name not in _NEUTRAL and _count(a, axis) == 0:
        return _finish(_native.full_like(_native.any(a, axis, keepdims), initial, a.dtype), dtype, out)
    result = reduction(a, axis, keepdims)
    return _finish(getattr(_native, _COMBINE[name])(result, asarray(initial, result.dtype)), dtype, out)


def _without_nan(a: Any, value: bool) -> ndarray:
    return _native.where(_native.isnan(a), value, a)


def _widened(a: Any, dtype: Any) -> Any:
    return a if dtype is None else asarray(a, np.result_type(asarray(a).dtype, dtype))


def _mean(
    skips_nan: bool, a: Any, axis: Any, dtype: Any, out: Any, keepdims: bool, where: Any = True, split_every: Any = None
) -> ndarray:
    a = _widened(a, dtype)
    if where is True:
        return _finish((_native.nanmean if skips_nan else _native.mean)(a, axis, keepdims), dtype, out)
    mean = _native.nanmean(_native.where(where, a, math.nan), axis, keepdims)
    return _finish(mean if skips_nan else _with_nan_of(a, where, axis, keepdims, mean), dtype, out)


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
        return _finish(result if skips_nan else _with_nan_of(a, where, axis, keepdims, result), dtype, out)
    if ddof == int(ddof):
        return _finish(getattr(_native, name)(a, axis, keepdims, int(ddof)), dtype, out)
    a = asarray(a)
    result = getattr(_native, name)(a, axis, keepdims, 0)
    count = _native.count_nonzero(a == a, axis, keepdims) if skips_nan else asarray(_count(a, axis))
    factor = count / _native.maximum(count - ddof, 0)
    factor = _native.sqrt(factor) if name.endswith("std") else factor
    return _finish(result * _native.astype(factor, result.dtype), dtype, out)


def _running(name: str, a: Any, axis: int | None, dtype: Any, out: Any, initial: bool = False) -> ndarray:
    a = asarray(a, dtype)
    return _finish(getattr(_native, name)(a if a.ndim else a[None], axis, initial), dtype, out)


def _flat_without(axis: int | None, a: Any) -> Any:
    return _native.reshape(a, -1) if axis is None else a


def sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, **options: Any
) -> ndarray:
    """The sum along the axes. It takes `initial` and `where`."""
    return _reduce("sum", a, axis, dtype, out, keepdims, **options)


def prod(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, **options: Any
) -> ndarray:
    """The product along the axes. It takes `initial` and `where`."""
    return _reduce("prod", a, axis, dtype, out, keepdims, **options)


def min(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> ndarray:
    """The least value along the axes. It takes `initial` and `where`."""
    return _reduce("min", a, axis, None, out, keepdims, **options)


def max(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> ndarray:
    """The greatest value along the axes. It takes `initial` and `where`."""
    return _reduce("max", a, axis, None, out, keepdims, **options)


def argmin(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    """The first place of the least value along an axis, or in the flattened array."""
    return _reduce("argmin", a, axis, None, out, keepdims)


def argmax(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    """The first place of the greatest value along an axis, or in the flattened array."""
    return _reduce("argmax", a, axis, None, out, keepdims)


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


def nansum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, **options: Any
) -> ndarray:
    """The sum along the axes, without NaN. It takes `initial` and `where`."""
    return _reduce("nansum", a, axis, dtype, out, keepdims, **options)


def nanprod(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, **options: Any
) -> ndarray:
    """The product along the axes, without NaN. It takes `initial` and `where`."""
    return _reduce("nanprod", a, axis, dtype, out, keepdims, **options)


def nanmin(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> ndarray:
    """The least value along the axes, without NaN. It takes `initial` and `where`."""
    return _reduce("nanmin", a, axis, None, out, keepdims, **options)


def nanmax(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> ndarray:
    """The greatest value along the axes, without NaN. It takes `initial` and `where`."""
    return _reduce("nanmax", a, axis, None, out, keepdims, **options)


def nanargmin(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    """The first place of the least value along an axis, or in the flattened array, without NaN."""
    return _reduce("nanargmin", a, axis, None, out, keepdims)


def nanargmax(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    """The first place of the greatest value along an axis, or in the flattened array, without NaN."""
    return _reduce("nanargmax", a, axis, None, out, keepdims)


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


def all(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> ndarray:
    """Whether every element along the axes is true. It takes `where`."""
    return _reduce("all", a, axis, None, out, keepdims, **options)


def any(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> ndarray:
    """Whether any element along the axes is true. It takes `where`."""
    return _reduce("any", a, axis, None, out, keepdims, **options)


def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> ndarray:
    """How many elements along the axes are not zero."""
    return _native.count_nonzero(a, axis, keepdims)


def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> ndarray:
    """The greatest value minus the least."""
    return _finish(max(a, axis, None, keepdims) - min(a, axis, None, keepdims), None, out)


def cumulative_sum(
    x: Any, /, *, axis: int | None = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> ndarray:
    """The running sum along an axis, which a vector need not name."""
    return _running("cumulative_sum", x, axis, dtype, out, include_initial)


def cumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """The running sum along an axis, or through the flattened array."""
    return _running("cumulative_sum", _flat_without(axis, a), axis, dtype, out)


def nancumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """As `cumsum`, with NaN taken as 0."""
    return cumsum(_without_nan(a, False), axis, dtype, out)


def cumulative_prod(
    x: Any, /, *, axis: int | None = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> ndarray:
    """The running product along an axis, which a vector need not name."""
    return _running("cumulative_prod", x, axis, dtype, out, include_initial)


def cumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """The running product along an axis, or through the flattened array."""
    return _running("cumulative_prod", _flat_without(axis, a), axis, dtype, out)


def nancumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """As `cumprod`, with NaN taken as 1."""
    return cumprod(_without_nan(a, True), axis, dtype, out)


amin, amax = min, max


def average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    """The weighted mean, and with `returned` the sum of the weights. Weights that add up to zero give NaN."""
    a = asarray(a)
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        return (result, _native.full_like(result, _count(a, axis), None)) if returned else result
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
