"""Evenly spaced values, and grids of them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from shoal import _native
from shoal.array._chunks import native_chunks, shape_of
from shoal.array._info import check_device
from shoal.array._ndarray import asarray, ndarray
from shoal.array._views import moveaxis

__all__ = [
    "arange", "fromfunction", "geomspace", "indices", "ix_", "linspace", "logspace", "meshgrid", "mgrid", "ogrid",
]  # fmt: skip


def arange(
    start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None, *, device: Any = None, chunks: Any = None
) -> ndarray:
    """start, start + step, ... up to but without stop. With one argument, they start at 0."""
    check_device(device)
    if stop is None:
        start, stop = 0, start
    step = 1 if step is None else step
    if chunks is not None and step:
        chunks = native_chunks(chunks, max(0, math.ceil((stop - start) / step)), dtype)
    return _native.arange(start, stop, step, dtype, chunks)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
    chunks: Any = None,
) -> Any:
    """`num` evenly spaced values, and with `retstep` their distance. The ends may be arrays."""
    check_device(device)
    steps = num - bool(endpoint)
    if isinstance(start, int | float | np.integer) and isinstance(stop, int | float | np.integer):
        values = _native.linspace(start, stop, num, endpoint, dtype, native_chunks(chunks, num, dtype))
    else:
        start, stop = (end if type(end) in (int, float, complex) else asarray(end) * 1.0 for end in (start, stop))
        span = _native.subtract(stop, start)
        places = _native.arange(0, num, 1, span.real.dtype, None)[(..., *[None] * span.ndim)]
        values = places * (span / max(steps, 1)) + start
        if endpoint and num > 1:
            values[-1] = stop
        if dtype is not None and np.dtype(dtype).kind in "iu":
            values = _native.floor(values)
        values = asarray(moveaxis(values, 0, axis), dtype, chunks=chunks)
    return (values, (stop - start) / steps if steps > 0 else math.nan) if retstep else values


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: Any = None,
    *,
    chunks: Any = None,
) -> ndarray:
    """Powers of the base, with evenly spaced exponents."""
    return asarray(base ** linspace(start, stop, num, endpoint, chunks=chunks), dtype)


def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, *, chunks: Any = None
) -> ndarray:
    """Values with a constant ratio, between real ends of one sign."""
    if not start * stop > 0:
        raise ValueError("geomspace: the ends must have the same sign, and not be zero")
    values = math.copysign(1, start) * logspace(
        math.log10(abs(start)), math.log10(abs(stop)), num, endpoint, chunks=chunks
    )
    values[:1] = start
    if endpoint and num > 1:
        values[-1] = stop
    return asarray(values, dtype)


def _along(vector: ndarray, axis: int, ndim: int) -> ndarray:
    return vector[(None,) * axis + (slice(None),) + (None,) * (ndim - axis - 1)]


def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[ndarray, ...]:
    """For each vector of coordinates, its value at every point of their grid."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'meshgrid: indexing is "xy" or "ij", not {indexing!r}')
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    grids = [_along(asarray(vector).reshape(-1), axis, len(xi)) for vector, axis in zip(xi, axes, strict=True)]
    if grids and not sparse:
        shape = np.broadcast_shapes(*(grid.shape for grid in grids))
        grids = _native.broadcast_arrays(grids) if copy else [_native.broadcast_to(grid, shape) for grid in grids]
    return tuple(grid.copy() if copy else grid for grid in grids)


def _coordinates(shape: Any, dtype: Any, sparse: bool, chunks: Any) -> tuple[ndarray, ...]:
    shape = shape_of(shape)
    cuts = _native.full(shape, 0, None, native_chunks(chunks, shape, dtype)).chunks
    vectors = [_native.arange(0, length, 1, dtype, (cut,)) for length, cut in zip(shape, cuts, strict=True)]
    return meshgrid(*vectors, sparse=sparse, indexing="ij")


def indices(dimensions: Any, dtype: Any = int, sparse: bool = False, *, chunks: Any = None) -> Any:
    """Along each axis, the index of every point of a grid."""
    grids = _coordinates(dimensions, dtype, sparse, chunks)
    return grids if sparse else asarray(grids, dtype)


def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: Any = float, chunks: Any = None, **kwargs: Any
) -> Any:
    """Calls the function once, with an array of indexes for each axis."""
    return function(*_coordinates(shape, dtype, False, chunks), **kwargs)


def ix_(*args: Any) -> tuple[ndarray, ...]:
    """Indexes that select every combination of these."""
    vectors = [asarray(each, None if len(each) else int) for each in args]
    return meshgrid(
        *(each.nonzero()[0] if each.dtype == bool else each for each in vectors), sparse=True, indexing="ij"
    )


class _Grid:
    """Makes a grid from slices. An imaginary step is a number of points, which include the end."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            if isinstance(key.step, complex):
                return linspace(key.start or 0, key.stop, int(abs(key.step)))
            return arange(0 if key.start is None else key.start, key.stop, key.step)
        vectors = [self[each] for each in key]
        dtype = np.result_type(*(each.dtype for each in vectors))
        grids = meshgrid(*(asarray(each, dtype) for each in vectors), sparse=self._sparse, indexing="ij")
        return grids if self._sparse else asarray(grids)


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
