"""The distinct elements of arrays. Their number depends on the values, so each function waits for the workers."""

from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from shoal import _native
from shoal._client import current
from shoal.array._ndarray import asarray, ndarray

__all__ = [
    "intersect1d",
    "setdiff1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


def unique_all(x: Any, /) -> UniqueAllResult:
    """The distinct values in ascending order, where each first occurs, which each element is, and their counts.

    Each NaN is a value of its own.
    """
    return UniqueAllResult(*_native.unique_all(current(), x))


def unique_counts(x: Any, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs. Each NaN is a value of its own."""
    found = unique_all(x)
    return UniqueCountsResult(found.values, found.counts)


def unique_inverse(x: Any, /) -> UniqueInverseResult:
    """The distinct values, and where each element is among them. Each NaN is a value of its own."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)


def unique_values(x: Any, /) -> ndarray:
    """The distinct values in ascending order. Each NaN is a value of its own."""
    return unique_all(x).values


def _with_one_nan(found: UniqueAllResult) -> UniqueAllResult:
    values, indices, inverse, counts = found
    nans = _native.count_nonzero(_native.isnan(values), None, False)._values().item()
    if nans < 2:
        return found
    first = values.size - nans
    counts = _native.concat([counts[:first], [nans]], 0)
    return UniqueAllResult(values[: first + 1], indices[: first + 1], _native.minimum(inverse, first), counts)


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values in ascending order. If more of `unique_all` is asked for, a tuple that begins with them."""
    ar = asarray(ar)
    if axis is not None:
        normalize_axis_index(axis, ar.ndim)
        if ar.ndim > 1:
            raise NotImplementedError("unique does not support axis= for an array of several axes")
    found = unique_all(ar)
    if equal_nan and ar.dtype.kind not in "biu":
        found = _with_one_nan(found)
    wanted = (True, return_index, return_inverse, return_counts)
    parts = tuple(part for part, is_wanted in zip(found, wanted, strict=True) if is_wanted)
    return parts if len(parts) > 1 else found.values


def _distinct(a: Any) -> ndarray:
    values: ndarray = unique(a)
    return values


def _those_in(values: ndarray, candidates: Any, invert: bool) -> ndarray:
    return _native.extract(current(), _native.isin(values, candidates, invert), values)


def union1d(ar1: Any, ar2: Any) -> ndarray:
    """The distinct values that are in either array, in ascending order."""
    return _distinct(_native.concat([_native.reshape(ar1, -1), _native.reshape(ar2, -1)], 0))


def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """The distinct values that are in both arrays, in ascending order."""
    ar2 = _native.reshape(ar2, -1)
    promoted = _native.concat([_native.reshape(ar1, -1), ar2[:0]], 0)
    return _those_in(unique_values(promoted), ar2, False)


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """The distinct values of ar1 that are not in ar2. They ascend, or with `assume_unique` keep their order."""
    return _those_in(_native.reshape(ar1, -1) if assume_unique else _distinct(ar1), asarray(ar2), True)
