"""Reading and writing by masks, lists and arrays of indexes.

What a mask on the cluster selects has no shape until it is computed, so reading by one waits for the cluster.
If the mask has the shape of the array, the wait is put off until the shape or the values are needed.
"""

import operator
from typing import Any

import numpy as np

from shoal import _native
from shoal._client import current
from shoal.array._ndarray import array_or_scalar, asarray, holds_arrays, ndarray

_ALL = slice(None)


def index_of(item: Any) -> Any:
    """An integer, a basic index, or an array of integers or bools on the cluster or on the host."""
    if item is None or item is ... or isinstance(item, slice) or type(item) is int:
        return item
    index = array_or_scalar(item) if isinstance(item, ndarray) or holds_arrays(item) else np.asarray(item)
    if index.size == 0 and isinstance(item, list | tuple | range):
        index = index.astype(np.int64)
    if index.dtype.kind not in "biu":
        raise IndexError("only integers, slices, ..., None and arrays of integers or bools are valid indices")
    is_integer = index.ndim == 0 and index.dtype != bool and not _is_array(item)
    return int(index) if is_integer else index


def _is_array(index: Any) -> bool:
    return isinstance(index, ndarray | np.ndarray)


def is_mask(index: Any) -> bool:
    return _is_array(index) and index.dtype.kind == "b"


def _axes_taken(index: Any) -> int:
    return 0 if index is None or index is ... else index.ndim if is_mask(index) else 1


def check_range(index: Any, axis: int, length: int) -> None:
    if isinstance(index, np.ndarray) and index.size:
        for extreme in (int(index.min()), int(index.max())):
            if not -length <= extreme < length:
                raise IndexError(f"index {extreme} is out of bounds for axis {axis} with size {length}")


def _parse(a: ndarray, key: Any) -> tuple[list[Any], list[int]]:
    """The checked indexes, and the first axis that each one takes."""
    indexes = [index_of(item) for item in (key if isinstance(key, tuple) else (key,))]
    shape, spare = a.shape, a.ndim - sum(map(_axes_taken, indexes))
    if spare < 0 or sum(index is ... for index in indexes) > 1:
        raise IndexError(f"too many indices, or more than one ellipsis, for an array of shape {shape}")
    axes, axis = [], 0
    for index in indexes:
        if is_mask(index):
            if any(own not in (0, length) for own, length in zip(index.shape, shape[axis:], strict=False)):
                raise IndexError(f"a mask of shape {index.shape} does not match shape {shape} from axis {axis} on")
        elif _is_array(index):
            check_range(index, axis, shape[axis])
        axes.append(axis)
        axis += spare if index is ... else _axes_taken(index)
    return indexes, axes


def _without_masks(a: ndarray, indexes: list[Any], axes: list[int]) -> tuple[ndarray, tuple[Any, ...]]:
    """A view and a key with only integer arrays. A mask without axes indexes a new axis of the view."""
    key: list[Any] = []
    for index, axis in zip(reversed(indexes), reversed(axes), strict=True):
        if is_mask(index) and index.ndim == 0:
            a, index = a[(_ALL,) * axis + (None,)], index[None]
        key[:0] = index.nonzero() if is_mask(index) else [index]
    return a, tuple(key)


def _as_integers(a: ndarray, indexes: list[Any]) -> tuple[Any, ...] | None:
    """A key for a view, if its arrays are all scalars such as argmax gives. NumPy takes those as integers."""
    arrays = [index for index in indexes if _is_array(index)]
    if any(is_mask(index) or not (isinstance(index, ndarray) and index._is_scalar) for index in arrays):
        return None
    is_element = len(indexes) == a.ndim and all(_is_array(index) or type(index) is int for index in indexes)
    if arrays and is_element:
        return None
    return tuple(operator.index(index) if _is_array(index) else index for index in indexes)


def _masks_all_axes(a: ndarray, key: Any) -> bool:
    return isinstance(key, ndarray) and is_mask(key) and key.shape == a.shape and a.ndim > 0 and a.size > 0


def get_by_arrays(a: ndarray, key: Any) -> ndarray:
    if _masks_all_axes(a, key):
        return _native.selected(a, key)
    indexes, axes = _parse(a, key)
    if (basic := _as_integers(a, indexes)) is not None:
        return a[basic]
    result = _gathered(a, indexes, axes)
    # NumPy lays out the axes of the indexes first, wherever they are in the shape.
    first = next((place for place, index in enumerate(indexes) if _is_array(index)), 0)
    is_permuted = axes[first] > 0 and any(index is ... or isinstance(index, slice) for index in indexes[:first])
    return _native.copy(result, False) if is_permuted and result.ndim > 1 else result


def _gathered(a: ndarray, indexes: list[Any], axes: list[int]) -> ndarray:
    chosen = [place for place, index in enumerate(indexes) if index is not ... and not isinstance(index, slice)]
    if len(chosen) == 1:
        index, axis = indexes[chosen[0]], axes[chosen[0]]
        whole = (_ALL,) * _axes_taken(index)
        part = a[(*indexes[: chosen[0]], *whole, *indexes[chosen[0] + 1 :])]
        if isinstance(index, ndarray) and is_mask(index) and index.ndim and index.size:
            if index.ndim == a.ndim:
                return _native.selected(part, index)
            merged = _native.reshape(part, (*part.shape[:axis], index.size, *part.shape[axis + index.ndim :]))
            return _native.compress(current(), _native.reshape(index, -1), merged, axis)
        if isinstance(index, np.ndarray) and index.ndim == 1:
            listed = np.flatnonzero(index) if is_mask(index) else index
            return _native.take_listed(part, np.ascontiguousarray(listed, np.int64), axis)
    return _native.get_by_arrays(*_without_masks(a, indexes, axes))


def set_by_arrays(a: ndarray, key: Any, values: Any) -> None:
    if a._is_scalar:  # The standard lets it be written, but it has no views to write through.
        changed = asarray(a)
        changed[key] = values
        a[...] = changed
        return
    if _masks_all_axes(a, key) and _native.set_selected(a, key, values):
        return
    indexes, axes = _parse(a, key)
    arrays = [index for index in indexes if _is_array(index)]
    if type(values) not in (bool, int, float, complex):
        values = asarray(values, None if hasattr(values, "dtype") else a.dtype)
    # One value for a whole mask needs no count of its elements, and so stays lazy.
    if len(arrays) != 1 or not is_mask(arrays[0]) or not arrays[0].size or getattr(values, "shape", ()) != ():
        _native.set_by_arrays(*_without_masks(a, indexes, axes), values)
    elif arrays[0].ndim:
        _native.set_by_arrays(a, tuple(indexes), values)
    else:
        rest = [index for index in indexes if index is not arrays[0]]
        part = a[tuple(rest) if ... in rest else (*rest, ...)]
        part[...] = _native.where(arrays[0], asarray(values, a.dtype), part)
