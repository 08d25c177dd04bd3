"""Functions that copy elements to new places: joining, repeating, padding and rechunking."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from shoal import _native
from shoal._client import current
from shoal.array._chunks import native_chunks, shape_of
from shoal.array._keys import index_of
from shoal.array._ndarray import asarray, deliver, ndarray
from shoal.array._ranges import mgrid
from shoal.array._types import astype, promoted
from shoal.array._views import array_split, atleast_1d, atleast_2d, atleast_3d, moveaxis

__all__ = [
    "append", "block", "c_", "column_stack", "concat", "concatenate", "delete", "dstack", "hstack", "insert", "pad",
    "r_", "rechunk", "repeat", "resize", "roll", "stack", "tile", "vstack",
]  # fmt: skip

# In the library's order.
_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
# Up to so many slices are joined, rather than listing the index of every element on the host.
_MAX_RUNS = 64


def _parts(arrays: Any, dtype: Any, casting: str) -> list[Any]:
    return list(arrays) if dtype is None else [astype(each, dtype, casting=casting) for each in arrays]


def concatenate(
    arrays: Any, /, axis: int | None = 0, out: Any = None, *, dtype: Any = None, casting: str = "same_kind"
) -> ndarray:
    """Joins arrays along an axis that they have, or with `axis=None` after flattening them."""
    parts = _parts(arrays, dtype, casting)
    if axis is None:
        parts, axis = [_native.reshape(each, -1) for each in promoted(parts)], 0
    return deliver(_native.concat(parts, axis), out)


concat = concatenate


def stack(arrays: Any, axis: int = 0, out: Any = None, *, dtype: Any = None, casting: str = "same_kind") -> ndarray:
    """Joins arrays of one shape along a new axis."""
    return deliver(_native.stack(_parts(arrays, dtype, casting), axis), out)


def vstack(tup: Any, **options: Any) -> ndarray:
    """Joins rows."""
    return concatenate([atleast_2d(each) for each in tup], 0, **options)


def hstack(tup: Any, **options: Any) -> ndarray:
    """Joins along the second axis, or vectors end to end."""
    parts = [atleast_1d(each) for each in tup]
    return concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0, **options)


def dstack(tup: Any) -> ndarray:
    """Joins along the third axis."""
    return concatenate([atleast_3d(each) for each in tup], 2)


def column_stack(tup: Any) -> ndarray:
    """Joins columns. A vector is one column."""
    return concatenate([each if each.ndim > 1 else atleast_2d(each).T for each in map(asarray, tup)], 1)


class _Joiner:
    """Joins the arrays, numbers and ranges between its brackets."""

    def __init__(self, join: Callable[[list[ndarray]], ndarray]) -> None:
        self._join = join

    def __getitem__(self, key: Any) -> ndarray:
        items = [mgrid[each] if isinstance(each, slice) else each for each in (key if type(key) is tuple else (key,))]
        return self._join([atleast_1d(each) for each in promoted(items)])


r_ = _Joiner(concatenate)
c_ = _Joiner(lambda parts: concatenate([part[:, None] if part.ndim == 1 else part for part in parts], -1))


def block(arrays: Any) -> ndarray:
    """Joins nested lists of arrays. The innermost lists run along the last axis."""

    def join(nested: Any) -> tuple[ndarray, int]:
        if not isinstance(nested, list):
            return asarray(nested), 0
        parts, depths = zip(*map(join, nested), strict=True)
        if len(set(depths)) > 1:
            raise ValueError("block: the lists are nested to different depths")
        depth = depths[0] + 1
        ndim = max(depth, *(part.ndim for part in parts))
        return concatenate([part[(None,) * (ndim - part.ndim)] for part in parts], -depth), depth

    return join(arrays)[0].copy()


def append(arr: Any, values: Any, axis: int | None = None) -> ndarray:
    """A copy with the values at its end."""
    return concatenate((asarray(arr), asarray(values)), axis)


def _places(obj: Any, length: int, last: int) -> np.ndarray[Any, Any]:
    """A slice, a mask or indexes along an axis, as indexes on the host from 0 to `last`."""
    places = np.arange(*obj.indices(length)) if isinstance(obj, slice) else np.asarray(index_of(obj))
    if places.dtype == bool:
        if places.shape != (length,):
            raise ValueError(f"a mask of shape {places.shape} does not match an axis of length {length}")
        return np.flatnonzero(places)
    if places.size and not -length <= int(places.min()) <= int(places.max()) <= last:
        raise IndexError(f"an index is out of bounds for an axis of length {length}")
    return np.where(places < 0, places.astype(np.int64) + length, places.astype(np.int64))


def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> ndarray:
    """A copy with the values before these places along an axis."""
    a = _native.reshape(arr, -1) if axis is None else asarray(arr)
    axis = normalize_axis_index(axis or 0, a.ndim)
    length, new = a.shape[axis], asarray(values, a.dtype)
    new = new[(None,) * (a.ndim - new.ndim) + (...,)]
    places = _places(obj, length, length)
    if places.ndim == 0:
        new = moveaxis(new, 0, axis)
    count = new.shape[axis] if places.size == 1 else places.size
    new = _native.broadcast_to(new, (*a.shape[:axis], count, *a.shape[axis + 1 :]))
    if places.size == 1:
        before, after = array_split(a, places.ravel(), axis)
        return _native.concat([before, new, after], axis)
    joined = _native.concat([a, new], axis)
    return _native.take_listed(joined, np.insert(np.arange(length), places, length + np.arange(count)), axis)


def delete(arr: Any, obj: Any, axis: int | None = None) -> ndarray:
    """A copy without these places along an axis."""
    a = _native.reshape(arr, -1) if axis is None else asarray(arr)
    axis = normalize_axis_index(axis or 0, a.ndim)
    length = a.shape[axis]
    places = np.unique(_places(obj, length, length - 1))
    # Each run of neighbours that stay begins and ends at these.
    ends = np.setxor1d(places, places + 1, assume_unique=True)
    if len(ends) <= 2 * _MAX_RUNS:
        return _native.concat(array_split(a, ends, axis)[::2], axis)
    return _native.take_listed(a, np.delete(np.arange(length), places), axis)


def roll(a: Any, shift: Any, axis: Any = None) -> ndarray:
    """Moves the elements on along the axes, or through the flattened array, and wraps them around."""
    if axis is None:
        a = asarray(a)
        return _native.reshape(_native.roll(_native.reshape(a, -1), sum(shape_of(shift)), 0), a.shape)
    a, shifts = asarray(a), dict[int, int]()
    for each, along in np.broadcast(shape_of(shift), shape_of(axis)):
        along = normalize_axis_index(along, a.ndim)
        shifts[along] = shifts.get(along, 0) + each
    return _native.roll(a, list(shifts.values()), list(shifts))


def repeat(a: Any, repeats: Any, axis: int | None = None) -> ndarray:
    """Each element so many times in a row. A count for each element is computed at once, since it sets the shape."""
    if isinstance(repeats, int | np.integer):
        return _native.repeat(a, repeats, axis)
    counts = asarray(repeats)
    if counts.size == 1:
        return _native.repeat(a, counts.item(), axis)
    return _native.repeat_each(current(), _native.reshape(a, -1) if axis is None else a, counts, axis or 0)


def tile(A: Any, reps: Any) -> ndarray:
    """The whole array so many times along each of the last axes."""
    return _native.tile(A, shape_of(reps))


def resize(a: Any, new_shape: Any) -> ndarray:
    """A copy in another shape, for which the elements repeat or are cut off."""
    flat, size = _native.reshape(a, -1), int(np.prod(new_shape))
    filled = tile(flat, -(-size // flat.size))[:size] if flat.size else _native.full(size, 0, flat.dtype, None)
    return _native.reshape(filled, shape_of(new_shape))


def pad(
    array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0, reflect_type: str = "even"
) -> ndarray:
    """Adds elements before and after each axis. The modes are constant, edge, reflect, symmetric and wrap."""
    a = asarray(array)
    mode = "constant" if mode == "empty" else mode
    if mode not in _PAD_MODES or reflect_type != "even":
        raise NotImplementedError(f"pad: shoal has the modes {', '.join(_PAD_MODES)}, and only even reflection")
    if isinstance(pad_width, dict):
        by_axis = {normalize_axis_index(axis, a.ndim): width for axis, width in pad_width.items()}
        pad_width = [np.broadcast_to(by_axis.get(axis, 0), 2) for axis in range(a.ndim)]
    widths = np.broadcast_to(np.asarray(pad_width), (a.ndim, 2)).tolist()
    values = np.asarray(constant_values).astype(a.dtype)
    if values.size == 1 or mode != "constant":
        return _native.pad(a, widths, _PAD_MODES.index(mode), values.item(0))
    for axis, pair in enumerate(np.broadcast_to(values, (a.ndim, 2))):
        for side, value in enumerate(pair):
            one_side = [[0, 0] for _ in widths]
            one_side[axis][side] = widths[axis][side]
            a = _native.pad(a, one_side, 0, value)
    return a


def rechunk(x: Any, chunks: Any = "auto") -> ndarray:
    """The same values in other chunks. An axis that a dict leaves out, or that is None, keeps its chunks."""
    a = asarray(x)
    return _native.rechunk(a, native_chunks(chunks, a.shape, a.dtype, a.chunks))
