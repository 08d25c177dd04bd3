"""Functions that read and write elements at given places, or find those places."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from shoal import _native
from shoal._client import current
from shoal.array._chunks import shape_of
from shoal.array._keys import check_range, index_of, is_mask
from shoal.array._ndarray import asarray, deliver, ndarray
from shoal.array._types import promoted

__all__ = [
    "argwhere", "choose", "compress", "diag_indices", "extract", "fill_diagonal", "flatnonzero", "nonzero", "put",
    "put_along_axis", "putmask", "take", "take_along_axis", "tril_indices", "triu_indices", "unravel_index",
]  # fmt: skip

_ALL = slice(None)


class Flat:
    """The elements of an array by their row-major positions."""

    def __init__(self, base: ndarray) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[ndarray]:
        return iter(self[:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self[:].__array__(dtype, copy)

    def __eq__(self, other: object) -> ndarray:  # type: ignore[override]
        return self[:] == other

    def __ne__(self, other: object) -> ndarray:  # type: ignore[override]
        return self[:] != other

    def __getitem__(self, key: Any) -> ndarray:
        return _native.reshape(self.base, -1)[key]

    def __setitem__(self, key: Any, values: Any) -> None:
        flat, values = _native.reshape(self.base, -1), asarray(values, self.base.dtype)
        if values.size == 0:
            return
        flat[key] = values.reshape(()) if values.size == 1 else np.resize(values, flat[key].shape)
        self.base[...] = _native.reshape(flat, self.base.shape)


class Blocks:
    """The chunks of an array by their places in its grid. Every axis stays."""

    def __init__(self, base: ndarray) -> None:
        self.base = base
        self.shape = base.numblocks

    def __getitem__(self, key: Any) -> ndarray:
        key = key if isinstance(key, tuple) else (key,)
        if len(key) > self.base.ndim:
            raise IndexError(f"too many indices for a grid of {self.shape} chunks")
        region = []
        for index, lengths in zip(key, self.base.chunks, strict=False):
            chosen = range(len(lengths))[index]
            chosen = range(chosen, chosen + 1) if isinstance(chosen, int) else chosen
            if chosen.step != 1:
                raise NotImplementedError("blocks: shoal takes only integers, and slices without a step")
            region.append(slice(sum(lengths[: chosen.start]), sum(lengths[: chosen.stop])))
        return self.base[tuple(region)]


def _in_mode(indices: Any, length: int, mode: str) -> Any:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f'mode is "raise", "wrap" or "clip", not {mode!r}')
    index = index_of(indices)
    index = index if isinstance(index, ndarray) else np.asarray(index)
    if mode != "raise" or is_mask(index):
        index = index.astype(np.int64)
    return index % length if mode == "wrap" else index.clip(0, length - 1) if mode == "clip" else index


def take(a: Any, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise") -> ndarray:
    """The elements at these indexes along an axis, or of the flattened array."""
    a = _native.reshape(a, -1) if axis is None else asarray(a)
    axis = normalize_axis_index(axis or 0, a.ndim)
    index = _in_mode(indices, a.shape[axis], mode)
    if isinstance(index, ndarray):
        return deliver(_native.take(a, index, axis), out)
    check_range(np.asarray(index), axis, a.shape[axis])
    taken = _native.take_listed(a, np.ascontiguousarray(index, np.int64).ravel(), axis)
    return deliver(_native.reshape(taken, a.shape[:axis] + index.shape + a.shape[axis + 1 :]), out)


def put(a: ndarray, ind: Any, v: Any, mode: str = "raise") -> None:
    """Writes the values at these places of the flattened array."""
    a.flat[_in_mode(ind, a.size, mode)] = v


def putmask(a: ndarray, /, mask: Any, values: Any) -> None:
    """Writes the values, repeated to the array's size, where the mask holds."""
    if (values := asarray(values, a.dtype)).size:
        a[...] = _native.where(_native.reshape(mask, a.shape), np.resize(values, a.shape), a)


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> ndarray:
    """Reads each line along the axis at the indexes in the same line of `indices`."""
    a = _native.reshape(arr, -1) if axis is None else asarray(arr)
    axis = normalize_axis_index(axis or 0, a.ndim)
    check_range(indices, axis, a.shape[axis])
    return _native.take_along_axis(a, indices, axis)


def put_along_axis(arr: ndarray, indices: Any, values: Any, axis: int | None) -> None:
    """Writes each line along the axis at the indexes in the same line of `indices`."""
    a = _native.reshape(arr, -1) if axis is None else arr
    axis = normalize_axis_index(axis or 0, a.ndim)
    check_range(indices, axis, a.shape[axis])
    arr[...] = _native.reshape(_native.put_along_axis(a, indices, values, axis), arr.shape)


def choose(a: Any, choices: Any, out: Any = None, mode: str = "raise") -> ndarray:
    """For each element, that of the array which `a` numbers."""
    index, *arrays = _native.broadcast_arrays([_in_mode(a, len(choices), mode), *promoted(choices)])
    # A negative number must fail as one that is too large does.
    index = _native.where(index < 0, len(arrays), index)
    return deliver(_native.take_along_axis(_native.stack(arrays, 0), index[None], 0)[0], out)


def fill_diagonal(a: ndarray, val: Any) -> None:
    """Writes to the main diagonal."""
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"fill_diagonal takes a matrix, or more axes of one length, not shape {a.shape}")
    places = _native.arange(0, min(a.shape), 1, None, None)
    a[(places,) * a.ndim] = np.resize(asarray(val, a.dtype), places.shape)


def nonzero(a: Any, /) -> tuple[ndarray, ...]:
    """For each axis, the indexes of the elements that are not zero. It computes at once."""
    return tuple(_native.nonzero(current(), a))


def flatnonzero(a: Any) -> ndarray:
    """As `nonzero`, in the flattened array."""
    return nonzero(_native.reshape(a, -1))[0]


def argwhere(a: Any) -> ndarray:
    """A row of indexes for each element that is not zero. It computes at once."""
    a = asarray(a)
    return _native.stack(nonzero(a), 1) if a.ndim else argwhere(a[None])[:, :0]


def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> ndarray:
    """The slices along an axis for which the condition holds. Those beyond its end are left out."""
    a = _native.reshape(a, -1) if axis is None else asarray(a)
    before = (_ALL,) * normalize_axis_index(axis or 0, a.ndim)
    mask = (condition if isinstance(condition, ndarray) else np.asarray(condition)).astype(bool)
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must have one axis, not shape {mask.shape}")
    return deliver(a[(*before, slice(len(mask)))][(*before, mask)], out)


def extract(condition: Any, arr: Any) -> ndarray:
    """The elements for which the condition holds, along one axis."""
    return compress(_native.reshape(condition, -1), arr)


def unravel_index(indices: Any, shape: Any) -> tuple[ndarray, ...]:
    """For each axis, the index of these row-major positions."""
    shape = shape_of(shape)
    positions = take(_native.arange(0, math.prod(shape), 1, None, None), indices)
    return tuple(positions // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape))


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    """The rows and columns on and below diagonal `k`."""
    return nonzero(_native.tril(_native.full((n, n if m is None else m), True, None, None), k))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    """The rows and columns on and above diagonal `k`."""
    return nonzero(_native.triu(_native.full((n, n if m is None else m), True, None, None), k))


def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    """The indexes of the main diagonal."""
    return (_native.arange(0, n, 1, None, None),) * ndim
