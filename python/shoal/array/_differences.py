"""Differences between neighbours, and the integral that sums them up."""

from typing import Any

import numpy as np

from shoal import _native
from shoal.array._ndarray import asarray, ndarray

__all__ = ["diff", "ediff1d", "gradient", "trapezoid"]


def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> ndarray:
    """Each element minus the one before it, `n` times over."""
    return _native.diff(a, n, axis, prepend, append)


def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> ndarray:
    """The differences of the flattened array, between optional first and last values."""
    steps = diff(_native.reshape(ary, -1))
    parts = [part for part in (to_begin, steps, to_end) if part is not None]
    return _native.concat([_native.reshape(asarray(part, steps.dtype), -1) for part in parts], 0)


def _spacing(given: Any, length: int) -> Any:
    """Even coordinates on the host become their distance. Then, as in NumPy, no slope reads its own element."""
    if isinstance(given, np.ndarray | list | tuple) and np.shape(given) == (length,) and length > 1:
        steps = np.diff(np.asarray(given, float))
        if (steps == steps[0]).all():
            return float(steps[0])
    return given


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences. `varargs` are the distances, or the coordinates."""
    f = asarray(f)
    axes = range(f.ndim) if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, f.ndim)
    if len(varargs) == len(axes):
        varargs = tuple(_spacing(given, f.shape[along]) for given, along in zip(varargs, axes, strict=True))
    slopes = _native.gradient(f, axis, varargs, edge_order)
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> ndarray:
    """The integral along an axis, by the trapezoidal rule."""
    y = asarray(y)
    if x is not None:
        x = asarray(x)
        dx = diff(x)[(..., *[None] * (y.ndim - 1 - axis % y.ndim))] if x.ndim == 1 else diff(x, axis=axis)
    before = (slice(None),) * (axis % y.ndim)
    return _native.sum(dx * (y[(*before, slice(1, None))] + y[(*before, slice(-1))]) / 2.0, axis, False)
