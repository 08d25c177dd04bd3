"""Reductions along axes."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from shoal import _native
from shoal.array._ndarray import asarray, deliver, ndarray

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "max", "min", "nanargmax", "nanargmin",
    "nanmax", "nanmin", "nanprod", "nansum", "prod", "ptp", "sum",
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


def count_along(a: ndarray, axis: Any) -> int:
    shape = a.shape
    return math.prod(shape if axis is None else (shape[each] for each in normalize_axis_tuple(axis, len(shape))))


def finish(result: ndarray, dtype: Any, out: Any) -> ndarray:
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
        a = _native.astype(without_nan(a, _NEUTRAL[name]) if name in ("nansum", "nanprod") else a, dtype)
    if where is not True:
        if name not in _NEUTRAL and initial is None:
            raise ValueError(f"{name} has no identity, so `where` needs `initial`")
        a = _native.where(where, a, _NEUTRAL[name] if name in _NEUTRAL else asarray(initial, a.dtype))
    if initial is None:
        return finish(reduction(a, axis, keepdims), dtype, out)
    if name not in _NEUTRAL and count_along(a, axis) == 0:
        return finish(_native.full_like(_native.any(a, axis, keepdims), initial, a.dtype), dtype, out)
    result = reduction(a, axis, keepdims)
    return finish(getattr(_native, _COMBINE[name])(result, asarray(initial, result.dtype)), dtype, out)


def without_nan(a: Any, value: bool) -> ndarray:
    return _native.where(_native.isnan(a), value, a)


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
    return finish(max(a, axis, None, keepdims) - min(a, axis, None, keepdims), None, out)


amin, amax = min, max
