"""Functions of the user's own, on each line of an array or on each of its windows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import shoal
from shoal.array._block_calls import dtype_of, trial_call
from shoal.array._blocks import map_blocks
from shoal.array._gufunc import apply_gufunc
from shoal.array._ndarray import asarray, ndarray

__all__ = ["apply_along_axis", "coarsen"]


def apply_along_axis(
    func1d: Callable[..., Any],
    axis: int,
    arr: Any,
    *args: Any,
    dtype: Any = None,
    shape: Sequence[int] | None = None,
    **kwargs: Any,
) -> ndarray:
    """Calls the function on each line along an axis. The axes of its result take the place of that axis.

    Without the result's `dtype` and `shape`, one call on a line of ones finds them.
    """
    arr = asarray(arr)
    axis = normalize_axis_index(axis, arr.ndim)

    def call(line: Any) -> Any:
        return func1d(line, *args, **kwargs)

    if dtype is None or shape is None:
        sample = trial_call(lambda module: call(module.ones(arr.shape[axis], arr.dtype)), "give dtype= and shape=")
        dtype, shape = dtype_of(sample) if dtype is None else dtype, np.shape(sample) if shape is None else shape
    signature, axes = f"(n)->({','.join(map(str, shape))})", [(axis,), range(axis, axis + len(shape))]
    result: ndarray = apply_gufunc(
        call, signature, arr, axes=axes, output_dtypes=dtype, vectorize=True, allow_rechunk=True
    )
    return result


def coarsen(
    reduction: Callable[..., Any], x: Any, axes: Mapping[int, int], trim_excess: bool = False, **kwargs: Any
) -> ndarray:
    """Reduces each window to one element. `axes` has the windows' lengths, and `reduction` takes a tuple as `axis`."""
    x = asarray(x)
    given = {normalize_axis_index(axis, x.ndim): width for axis, width in axes.items()}
    widths = [given.get(axis, 1) for axis in range(x.ndim)]
    if any(width < 1 or (length % width and not trim_excess) for length, width in zip(x.shape, widths, strict=True)):
        raise ValueError(f"coarsen: the windows {dict(axes)} do not divide shape {x.shape}; trim_excess drops the rest")
    pairs = [(length // width, width) for length, width in zip(x.shape, widths, strict=True)]
    windows = x[tuple(slice(count * width) for count, width in pairs)].reshape([n for pair in pairs for n in pair])
    within = tuple(range(1, windows.ndim, 2))
    name = getattr(reduction, "__name__", "")
    if (own := getattr(shoal.array, name, None)) and reduction in (own, getattr(np, name, None)):
        return asarray(own(windows, axis=within, **kwargs))
    return map_blocks(lambda block: reduction(block, axis=within, **kwargs), windows, drop_axis=within)
