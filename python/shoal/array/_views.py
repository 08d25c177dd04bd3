"""Functions that rearrange an array. They give views, which share writes with it, exactly where NumPy does."""

import itertools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from shoal import _native
from shoal.array._chunks import shape_of
from shoal.array._ndarray import array_or_scalar, asarray, ndarray

__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_to", "diagonal", "dsplit",
    "expand_dims", "flip", "fliplr", "flipud", "hsplit", "matrix_transpose", "moveaxis", "permute_dims", "ravel",
    "reshape", "rollaxis", "rot90", "sliding_window_view", "split", "squeeze", "swapaxes", "transpose", "unstack",
    "vsplit",
]  # fmt: skip

_ALL = slice(None)


def _is_column_major(a: ndarray, order: str | None) -> bool:
    if order == "F":
        return True
    if order not in (None, "C", "A", "K"):
        raise ValueError(f'order is "C", "F", "A" or "K", not {order!r}')
    if order in ("A", "K") and a._is_permuted:
        raise NotImplementedError(f'order {order!r} depends on a memory layout, which shoal lacks; use "C" or "F"')
    return False


def reshape(a: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> ndarray:
    """The elements in another shape, of which one length may be -1."""
    a, shape = array_or_scalar(a), shape_of(shape)
    if a._is_scalar:
        return _native.reshape(a, shape)
    if order != "C" and _is_column_major(a, order):
        return reshape(a.T, shape[::-1], copy=copy).T
    view = None if copy else _native.reshape_view(a, shape)
    if view is None and copy is False:
        raise ValueError(f"reshape: shape {shape} needs a copy")
    return _native.copy(_native.reshape(a, shape), True) if view is None else view


def ravel(a: Any, order: str = "C") -> ndarray:
    """The elements along one axis. It is a view if they are contiguous."""
    a = asarray(a)
    a = a.T if _is_column_major(a, order) else a
    return reshape(a, (-1,), copy=None if a._is_row_major or a._is_permuted else True)


def transpose(a: Any, axes: Any = None) -> ndarray:
    """Axis i of the view is axis `axes[i]` of the array. By default the axes are reversed."""
    a = array_or_scalar(a)
    return a.T if axes is None else _native.transpose(a, shape_of(axes))


permute_dims = transpose


def swapaxes(a: Any, axis1: int, axis2: int) -> ndarray:
    """A view with two axes exchanged."""
    a = asarray(a)
    axes, first, second = list(range(a.ndim)), normalize_axis_index(axis1, a.ndim), normalize_axis_index(axis2, a.ndim)
    axes[first], axes[second] = second, first
    return _native.transpose(a, axes)


def matrix_transpose(x: Any, /) -> ndarray:
    """A view with the last two axes exchanged."""
    return swapaxes(x, -1, -2)


def moveaxis(a: Any, source: Any, destination: Any) -> ndarray:
    """A view with these axes at those places, and the others in their order."""
    a = asarray(a)
    source, destination = normalize_axis_tuple(source, a.ndim), normalize_axis_tuple(destination, a.ndim)
    axes = [axis for axis in range(a.ndim) if axis not in source]
    for place, axis in sorted(zip(destination, source, strict=True)):
        axes.insert(place, axis)
    return _native.transpose(a, axes)


def rollaxis(a: Any, axis: int, start: int = 0) -> ndarray:
    """A view with the axis moved to before axis `start`."""
    a = asarray(a)
    axis, start = normalize_axis_index(axis, a.ndim), start + a.ndim if start < 0 else start
    return moveaxis(a, axis, start - (axis < start))


def squeeze(a: Any, axis: Any = None) -> ndarray:
    """A view without these axes of length 1, or without all of them."""
    a = array_or_scalar(a)
    shape = a.shape
    axes = [i for i in range(a.ndim) if shape[i] == 1] if axis is None else normalize_axis_tuple(axis, a.ndim)
    if any(shape[each] != 1 for each in axes):
        raise ValueError(f"squeeze: axis {axis} of shape {shape} does not have length 1")
    view: ndarray = a[(*(0 if each in axes else _ALL for each in range(a.ndim)), ...)]
    return view


def expand_dims(a: Any, axis: Any = 0) -> ndarray:
    """A view with axes of length 1 at these places."""
    a, axis = asarray(a), shape_of(axis)
    ndim = a.ndim + len(axis)
    axes = normalize_axis_tuple(axis, ndim)
    view: ndarray = a[(*(None if each in axes else _ALL for each in range(ndim)), ...)]
    return view


def _at_least(arrays: tuple[Any, ...], keys: list[Any]) -> Any:
    views = tuple(a[keys[a.ndim]] if a.ndim < len(keys) else a for a in map(asarray, arrays))
    return views[0] if len(views) == 1 else views


def atleast_1d(*arys: Any) -> Any:
    """Each array with at least one axis."""
    return _at_least(arys, [None])


def atleast_2d(*arys: Any) -> Any:
    """Each array with at least two axes. A vector becomes a row."""
    return _at_least(arys, [(None, None), None])


def atleast_3d(*arys: Any) -> Any:
    """Each array with at least three axes."""
    return _at_least(arys, [(None, None, None), (None, _ALL, None), (..., None)])


def flip(m: Any, axis: Any = None) -> ndarray:
    """A view that is reversed along these axes, or along all."""
    a = asarray(m)
    axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim)
    return a[tuple(slice(None, None, -1) if each in axes else _ALL for each in range(a.ndim))]


def flipud(m: Any) -> ndarray:
    """A view with the rows reversed."""
    return flip(m, 0)


def fliplr(m: Any) -> ndarray:
    """A view with the columns reversed."""
    return flip(m, 1)


def rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> ndarray:
    """A view that is turned `k` times from the first of the axes towards the second."""
    turned = asarray(m)[...]
    first, second = normalize_axis_tuple(axes, turned.ndim)
    for _ in range(k % 4):
        turned = swapaxes(flip(turned, second), first, second)
    return turned


def broadcast_to(array: Any, shape: Any, subok: bool = False, *, chunks: Any = None) -> ndarray:
    """A read-only view that repeats the array to fill a shape. With `chunks` it is a copy."""
    return asarray(_native.broadcast_to(asarray(array), shape_of(shape)), chunks=chunks)


def broadcast_arrays(*args: Any, subok: bool = False) -> tuple[ndarray, ...]:
    """Views of the arrays in their common shape."""
    arrays = [asarray(each) for each in args]
    shape = np.broadcast_shapes(*(each.shape for each in arrays))
    return tuple(each if each.shape == shape else _native.broadcast_to(each, shape) for each in arrays)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    """A read-only view of a diagonal, which becomes the last axis."""
    return _native.diagonal(moveaxis(a, (axis1, axis2), (-2, -1)), offset)


def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> ndarray:
    """A read-only view of every window of this shape. The axes within a window come last."""
    if writeable:
        raise NotImplementedError("sliding_window_view: shoal cannot write through overlapping windows")
    return _native.sliding_window_view(asarray(x), shape_of(window_shape), axis)


def unstack(x: Any, /, *, axis: int = 0) -> tuple[ndarray, ...]:
    """A view for each index along the axis."""
    return tuple(moveaxis(x, axis, 0))


def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[ndarray]:
    """Views of so many nearly equal parts, or of the parts between these indexes."""
    a = asarray(ary)
    axis = normalize_axis_index(axis, a.ndim)
    if np.iterable(indices_or_sections):
        cuts = [0, *np.asarray(indices_or_sections).tolist(), None]
    elif (count := int(indices_or_sections)) > 0:
        each, extra = divmod(a.shape[axis], count)
        cuts = [part * each + min(part, extra) for part in range(count + 1)]
    else:
        raise ValueError(f"the number of sections must be positive, not {count}")
    return [a[(_ALL,) * axis + (slice(*ends),)] for ends in itertools.pairwise(cuts)]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[ndarray]:
    """As `array_split`, but a number of sections must divide the axis."""
    parts = array_split(ary, indices_or_sections, axis)
    if not np.iterable(indices_or_sections) and parts[0].shape[axis] != parts[-1].shape[axis]:
        raise ValueError("array split does not result in an equal division")
    return parts


def vsplit(ary: Any, indices_or_sections: Any) -> list[ndarray]:
    """Splits along the first axis."""
    return split(ary, indices_or_sections, 0)


def hsplit(ary: Any, indices_or_sections: Any) -> list[ndarray]:
    """Splits along the second axis, or a vector along its only one."""
    return split(ary, indices_or_sections, int(asarray(ary).ndim > 1))


def dsplit(ary: Any, indices_or_sections: Any) -> list[ndarray]:
    """Splits along the third axis."""
    return split(ary, indices_or_sections, 2)
