"""Polynomials, interpolation and convolution."""

import sys
from typing import Any

import numpy as np

from shoal import _native
from shoal.array._blocks import map_blocks, map_overlap
from shoal.array._ndarray import asarray, ndarray
from shoal.array.linalg import lstsq, vector_norm

__all__ = ["convolve", "interp", "polyfit", "polyval"]


def polyval(p: Any, x: Any) -> ndarray:
    """The polynomial with these coefficients, highest power first, at each `x`."""
    x = asarray(x)
    y = _native.full_like(x, 0, None)
    for coefficient in asarray(p):
        y = y * x + coefficient
    return y


def polyfit(
    x: Any, y: Any, deg: int, rcond: float | None = None, full: bool = False, w: Any = None, cov: bool = False
) -> ndarray:
    """The coefficients, highest power first, that fit `y` or each of its columns. A poor fit gives no warning."""
    if full or cov:
        raise NotImplementedError("polyfit does not support full or cov")
    x, y = asarray(x) + 0.0, asarray(y) + 0.0
    if deg < 0:
        raise ValueError(f"polyfit: the degree must not be negative, but is {deg}")
    if x.ndim != 1 or not x.size or y.ndim > 2 or y.shape[:1] != x.shape or (w is not None and np.shape(w) != x.shape):
        raise TypeError("polyfit takes a vector x that is not empty, and a row of y and a weight for each element")
    powers = x[:, None] ** np.arange(int(deg), -1, -1, dtype=float)
    if w is not None:
        powers, y = powers * asarray(w)[:, None], (y.T * asarray(w)).T
    # Columns of equal norms make the system better conditioned.
    norms = vector_norm(powers, axis=0)
    solution = lstsq(powers / norms, y, x.size * float(np.finfo(x.dtype).eps) if rcond is None else rcond)[0]
    return asarray((solution.T / norms).T)


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> ndarray:
    """The line through the points (`xp`, `fp`) at each `x`. The workers call NumPy, or CuPy, with all the points."""
    x, xp, fp = asarray(x), asarray(xp), asarray(fp)
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"interp takes two vectors of one length above 0, not shapes {xp.shape} and {fp.shape}")
    dtype = complex if fp.dtype.kind == "c" else float
    found = map_blocks(np.interp, x[None], xp=xp, fp=fp, left=left, right=right, period=period, dtype=dtype)
    return found[0]


def _convolve_block(a: Any, v: Any, mode: Any = "full") -> Any:
    """CuPy convolves floats by Fourier transforms, which would spread one infinity or NaN over the whole block."""
    if isinstance(a, np.ndarray) or (np.isfinite(a).all() and np.isfinite(v).all()):
        return np.convolve(a, v, mode)
    return sys.modules["cupy"].asarray(np.convolve(a.get(), v.get(), mode))


def convolve(a: Any, v: Any, mode: str = "full") -> ndarray:
    """The convolution of two vectors. The workers call NumPy, or CuPy, with the whole of the shorter one."""
    a, v = sorted((each if each.ndim else each[None] for each in map(asarray, (a, v))), key=len, reverse=True)
    if a.ndim != 1 or v.ndim != 1 or not v.size:
        raise ValueError(f"convolve takes two vectors that are not empty, not shapes {a.shape} and {v.shape}")
    if mode not in ("full", "same", "valid"):
        raise ValueError(f'convolve: the mode is "full", "same" or "valid", not {mode!r}')
    n, dtype = len(v), np.result_type(a.dtype, v.dtype)
    same = map_overlap(_convolve_block, a, depth=n, v=v, mode="same", dtype=dtype)
    if mode != "full":
        return same if mode == "same" else same[n // 2 : len(a) - (n - 1) // 2]
    first, last = (
        map_blocks(_convolve_block, end.rechunk(-1), v=v, chunks=(2 * n - 1,), dtype=dtype) for end in (a[:n], a[-n:])
    )
    return _native.concat([first[: (n - 1) // 2], same, last[len(last) - n // 2 :]], 0)
