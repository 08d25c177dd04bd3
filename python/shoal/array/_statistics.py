"""Quantiles, covariances, histograms, and rows combined by key."""

import operator
from typing import Any

import numpy as np

from shoal import _native
from shoal.array._ndarray import asarray, deliver, ndarray
from shoal.array._views import matrix_transpose

__all__ = [
    "bincount",
    "corrcoef",
    "cov",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "max_by_key",
    "median",
    "min_by_key",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "quantile",
    "sum_by_key",
]

_METHODS = ("linear", "lower", "higher", "nearest", "midpoint")  # In the library's order.


def median(
    a: Any, axis: Any = None, out: ndarray | None = None, overwrite_input: bool = False, keepdims: bool = False
) -> ndarray:
    """The exact median along these axes, by default all."""
    return deliver(_native.median(a, axis, keepdims, False), out)


def nanmedian(
    a: Any, axis: Any = None, out: ndarray | None = None, overwrite_input: bool = False, keepdims: bool = False
) -> ndarray:
    """The exact median of the elements that are not NaN."""
    return deliver(_native.median(a, axis, keepdims, True), out)


def _quantile_function(name: str, whole: int, skips_nan: bool) -> Any:
    def function(
        a: Any,
        q: Any,
        axis: Any = None,
        out: ndarray | None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: None = None,
    ) -> ndarray:
        if weights is not None:
            raise NotImplementedError(f"{name} does not support weights")
        if method not in _METHODS:
            raise NotImplementedError(f"{name} does not support the method {method!r}; it has {', '.join(_METHODS)}")
        a, places = asarray(a), np.asarray(q)
        if not np.all((places >= 0) & (places <= whole)):
            raise ValueError(f"{name} takes q in the range [0, {whole}]")
        if type(q) not in (int, float) and a.dtype.kind == "f" and method in ("linear", "midpoint"):
            a = _native.astype(a, np.promote_types(a.dtype, (places / whole).dtype))
        if whole == 1 and places.dtype.kind in "iu" and method == "linear":
            method = "lower"  # 0 and 1 fall on elements, which keep their dtype.
        fractions = (places.ravel().astype(float) / whole).tolist()
        found = _native.quantiles(a, fractions, axis, keepdims, _METHODS.index(method), skips_nan)
        return deliver(_native.reshape(found, places.shape + found.shape[1:]), out)

    function.__name__ = function.__qualname__ = name
    elements = "the elements that are not NaN" if skips_nan else "the elements"
    function.__doc__ = f"The exact values at `q`, from 0 to {whole}, among {elements}. The axes of `q` come first."
    return function


quantile = _quantile_function("quantile", 1, False)
nanquantile = _quantile_function("nanquantile", 1, True)
percentile = _quantile_function("percentile", 100, False)
nanpercentile = _quantile_function("nanpercentile", 100, True)


def _variables(m: Any, y: Any, rowvar: bool) -> ndarray:
    """A matrix with a row for each variable of both arrays."""
    rows = []
    for a in map(asarray, [m] if y is None else [m, y]):
        if a.ndim > 2:
            raise ValueError(f"covariances take one or two axes, not shape {a.shape}")
        rows.append(_native.reshape(a, (1, a.size)) if a.ndim < 2 else a if rowvar else matrix_transpose(a))
    return rows[0] if y is None else _native.concat(rows, 0)


def _finished(matrix: ndarray, dtype: Any) -> ndarray:
    matrix = matrix if dtype is None else _native.astype(matrix, dtype)
    return _native.reshape(matrix, ()) if matrix.size == 1 else matrix


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: None = None,
    aweights: None = None,
    *,
    dtype: Any = None,
) -> ndarray:
    """The covariance of each pair of variables in `m` and `y`, which are their rows, or else their columns."""
    if fweights is not None or aweights is not None:
        raise NotImplementedError("cov does not support fweights or aweights")
    return _finished(_native.cov(_variables(m, y, rowvar), True, int(not bias) if ddof is None else ddof), dtype)


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> ndarray:
    """Pearson's coefficient for each pair of variables in `x` and `y`, which are their rows, or else their columns."""
    return _finished(_native.corrcoef(_variables(x, y, rowvar), True), dtype)


def _extremes(a: ndarray) -> np.ndarray[Any, Any]:
    """The least and the greatest element, fetched together, or nothing for an empty array."""
    if a.size == 0:
        return np.empty(0, a.dtype)
    return _native.stack([_native.min(a, None, False), _native.max(a, None, False)], 0)._values()


def _key_count(keys: ndarray) -> int:
    if keys.size and keys.dtype.kind not in "biu":
        raise TypeError(f"the keys must be integers, not {keys.dtype}")
    extremes = _extremes(keys)
    if np.any(extremes < 0):
        raise ValueError(f"the keys must not be negative, but one is {extremes[0]}")
    return int(extremes[1]) + 1 if keys.size else 0


def bincount(x: Any, /, weights: Any = None, minlength: int = 0, *, length: int | None = None) -> ndarray:
    """How often each integer from 0 occurs, or the sum of its weights.

    It computes the largest element at once, to know the shape. With `length`, which all must be below, it stays lazy.
    """
    x = asarray(x)
    if minlength < 0:
        raise ValueError("minlength must not be negative")
    if x.dtype.kind == "b" or x.size == 0:
        x = _native.astype(x, np.int64)
    return _native.bincount(x, max(minlength, _key_count(x) if length is None else length), weights)


def _edges(a: ndarray, bins: Any, limits: Any) -> np.ndarray[Any, Any]:
    if isinstance(bins, str):
        raise NotImplementedError(f"histogram does not support bins={bins!r}; give a number of bins, or their edges")
    bins = np.asarray(bins)
    if limits is not None:
        limits = tuple(np.asarray(limit)[()] if isinstance(limit, ndarray) else limit for limit in limits)
    # The edges depend only on the dtype and the extremes, so NumPy's come out to the last bit.
    sample = _extremes(a) if bins.ndim == 0 and limits is None else np.empty(0, a.dtype)
    return np.histogram_bin_edges(sample, bins if bins.ndim else operator.index(bins), limits)


def _bin_keys(a: ndarray, edges: np.ndarray[Any, Any]) -> ndarray:
    """Each element's bin, counted from 1. The first key and the last collect what lies outside the edges."""
    return _native.where(a == edges[-1], len(edges) - 1, _native.searchsorted(edges, a, True, None))


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> ndarray:
    """The edges that `histogram` uses."""
    return asarray(_edges(asarray(a), bins, range))


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ndarray, ndarray]:
    """The count or the weight in each bin, and the edges. A bin includes its left edge, and the last bin both.

    Given neither edges nor a range, it computes the extremes of the array at once.
    """
    a = asarray(a)
    edges = _edges(a, bins, range)
    if weights is None:
        totals = _native.histogram(a, edges.astype(float).tolist())
    else:
        weights = asarray(weights)
        if weights.shape != a.shape:
            raise ValueError(f"the weights have shape {weights.shape}, but the array has shape {a.shape}")
        keys = _bin_keys(a, edges)
        sums = _native.sum_by_key(_native.reshape(weights, -1), _native.reshape(keys, -1), len(edges) + 1)
        totals = _native.astype(sums[1:-1], weights.dtype)
    if density:
        totals = totals / np.diff(edges).astype(float) / _native.sum(totals, None, False)
    return totals, asarray(edges)


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ndarray, ndarray, ndarray]:
    """As `histogram`, for pairs of values. `bins` serves both, or is a pair. The totals are floats."""
    x, y = asarray(x), asarray(y)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(f"histogram2d takes two vectors of one length, not shapes {x.shape} and {y.shape}")
    each_bins = bins if np.iterable(bins) and operator.length_hint(bins) == 2 else (bins, bins)
    edges = [_edges(*each) for each in zip((x, y), each_bins, (None, None) if range is None else range, strict=True)]
    rows, columns = (len(each) + 1 for each in edges)
    keys = _bin_keys(x, edges[0]) * columns + _bin_keys(y, edges[1])
    totals = _native.bincount(keys, rows * columns, weights).reshape(rows, columns)[1:-1, 1:-1].astype(float)
    if density:
        totals = totals / np.outer(*map(np.diff, edges)) / totals.sum()
    return totals, asarray(edges[0]), asarray(edges[1])


def sum_by_key(values: Any, keys: Any, length: int | None = None) -> ndarray:
    """Row k is the sum of the rows of `values` whose key is k. Without a length, it computes the largest key."""
    return _native.sum_by_key(values, keys, _key_count(asarray(keys)) if length is None else length)


def min_by_key(values: Any, keys: Any, length: int | None = None) -> ndarray:
    """As `sum_by_key`, with minima. A key without rows gets infinity, or the dtype's largest value."""
    return _native.min_by_key(values, keys, _key_count(asarray(keys)) if length is None else length)


def max_by_key(values: Any, keys: Any, length: int | None = None) -> ndarray:
    """As `sum_by_key`, with maxima. A key without rows gets minus infinity, or the dtype's smallest value."""
    return _native.max_by_key(values, keys, _key_count(asarray(keys)) if length is None else length)
