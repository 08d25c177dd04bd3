"""Sorting and searching. Every sort is stable, and puts NaN last in either direction."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from shoal import _native
from shoal.array._ndarray import asarray, ndarray

__all__ = [
    "argpartition",
    "argsort",
    "argtopk",
    "digitize",
    "isin",
    "lexsort",
    "partition",
    "searchsorted",
    "sort",
    "topk",
]


def _along(a: Any, axis: int | None) -> tuple[Any, int]:
    return (_native.reshape(a, -1), 0) if axis is None else (a, axis)


def sort(
    a: Any, axis: int | None = -1, kind: str | None = None, *, descending: bool = False, stable: bool | None = True
) -> ndarray:
    """A copy that is sorted along an axis, or with None flattened and sorted. It is stable, whatever the kind."""
    return _native.sort(*_along(a, axis), descending)


def argsort(
    a: Any, axis: int | None = -1, kind: str | None = None, *, descending: bool = False, stable: bool | None = True
) -> ndarray:
    """The indexes along an axis that would sort the array. Equal elements keep their order, whatever the kind."""
    return _native.argsort(*_along(a, axis), descending)


def _check_places(a: Any, kth: Any, axis: int | None) -> None:
    a = asarray(a)
    length = a.size if axis is None else a.shape[normalize_axis_index(axis, a.ndim)]
    if length and not all(-length <= place < length for place in np.ravel(kth)):
        raise ValueError(f"kth {kth} is out of range for {length} elements")


def partition(a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect") -> ndarray:
    """A copy whose elements at `kth` are in their sorted places. It sorts them all, so `topk` is faster for a few."""
    _check_places(a, kth, axis)
    return sort(a, axis)


def argpartition(a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect") -> ndarray:
    """The indexes of `partition`. It sorts the whole axis, so `argtopk` is faster for a few."""
    _check_places(a, kth, axis)
    return argsort(a, axis)


def lexsort(keys: Any, axis: int = -1) -> ndarray:
    """The indexes that sort by the last key, then among equals by the key before it, and so on."""
    if len(keys) == 0:
        raise TypeError("lexsort needs at least one key")
    order = argsort(keys[0], axis)
    for key in map(asarray, keys[1:]):
        if key.shape != order.shape:
            raise ValueError(f"lexsort takes keys of one shape, not {order.shape} and {key.shape}")
        order = _native.take_along_axis(order, argsort(_native.take_along_axis(key, order, axis), axis), axis)
    return order


def _top(a: Any, k: int, axis: int) -> list[ndarray]:
    a = asarray(a)
    return _native.top_k(a, min(abs(k), a.shape[normalize_axis_index(axis, a.ndim)]), axis, k > 0)


def topk(a: Any, k: int, axis: int = -1, split_every: Any = None) -> ndarray:
    """The k largest along an axis in descending order, or for a negative k the -k smallest in ascending order.

    NaN is picked last in both cases.
    """
    return _top(a, k, axis)[0]


def argtopk(a: Any, k: int, axis: int = -1, split_every: Any = None) -> ndarray:
    """The indexes of the elements that `topk` gives."""
    return _top(a, k, axis)[1]


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> ndarray:
    """Where each of `v` would go in an ascending array of one axis, on this side of the elements that equal it."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    return _native.searchsorted(a, v, side == "right", sorter)


def digitize(x: Any, bins: Any, right: bool = False) -> ndarray:
    """The index of the bin of each element. The edges must rise or fall, and are fetched to see which."""
    x, edges = asarray(x), np.asarray(bins)
    if "c" in (x.dtype.kind, edges.dtype.kind):
        raise TypeError("digitize takes real numbers")
    if edges.ndim != 1:
        raise ValueError(f"digitize takes edges of one axis, not of shape {edges.shape}")
    if np.all(edges[:-1] <= edges[1:]):
        return _native.searchsorted(edges, x, not right, None)
    if np.all(edges[:-1] >= edges[1:]):
        return len(edges) - _native.searchsorted(edges[::-1].copy(), x, not right, None)
    raise ValueError("bins must be monotonically increasing or decreasing")


def isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: str | None = None
) -> ndarray:
    """Whether each element equals any of the test elements."""
    return _native.isin(element, test_elements, invert)
