"""Elementwise functions as objects with the options and methods of NumPy's ufuncs."""

import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from shoal import _native
from shoal.array import _cumulative, _reductions
from shoal.array._keys import index_of, is_mask
from shoal.array._ndarray import asarray, deliver, ndarray

T = TypeVar("T")

_REDUCTIONS: dict[str, Callable[..., ndarray]] = {
    "add": _reductions.sum,
    "multiply": _reductions.prod,
    "minimum": _reductions.min,
    "maximum": _reductions.max,
    "fmin": _reductions.nanmin,
    "fmax": _reductions.nanmax,
    "logical_and": _reductions.all,
    "logical_or": _reductions.any,
}
_ACCUMULATIONS = {"add": _cumulative.cumsum, "multiply": _cumulative.cumprod}
_BY_KEY = {"add": "sum_by_key", "subtract": "sum_by_key", "minimum": "min_by_key", "maximum": "max_by_key"}


def _cast(value: Any, dtype: Any, casting: Any) -> ndarray:
    is_weak = type(value) in (int, float, complex)
    own = np.result_type(value, dtype) if is_weak else (value := asarray(value)).dtype
    if not np.can_cast(own, dtype, casting):
        raise TypeError(f"cannot cast an operand from {own} to {np.dtype(dtype)} with the casting rule {casting!r}")
    return asarray(value, dtype)


class ufunc:
    """An elementwise function. Its operands broadcast, and it takes `out`, `where`, `dtype` and `casting`."""

    nin: int
    nout = 1

    def __init__(self, name: str, function: Callable[..., ndarray] | None = None) -> None:
        self.__name__ = name
        self.__doc__ = f"NumPy's `{name}` of each element. It takes `out`, `where`, `dtype` and `casting`."
        self._function = function or getattr(_native, name)

    def __repr__(self) -> str:
        return f"<shoal ufunc {self.__name__!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"shoal.array:{self.__name__}",)

    def _call(
        self,
        operands: Any,
        out: Any,
        *,
        where: Any = True,
        dtype: Any = None,
        casting: Any = "same_kind",
        order: str = "K",
        subok: bool = True,
    ) -> ndarray:
        (out,) = out if type(out) is tuple else (out,)
        # A comparison's dtype is that of its result, and says nothing about its operands.
        if dtype is not None and not (np.dtype(dtype) == bool and self._function(*operands).dtype == bool):
            operands = [_cast(each, dtype, casting) for each in operands]
        result = self._function(*operands)
        if dtype is not None and result.dtype != dtype:
            result = _cast(result, dtype, casting)
        if out is not None and casting != "same_kind":
            result = _cast(result, out.dtype, casting)
        if where is not True:
            result = _native.where(where, result, result.dtype.type(0) if out is None else out)
        return deliver(result if order == "K" else result.copy(order), out)


class Unary(ufunc):
    nin = 1

    def __call__(self, x: Any, /, out: Any = None, **options: Any) -> ndarray:
        return self._function(x) if out is None and not options else self._call((x,), out, **options)


class Binary(ufunc):
    nin = 2

    def __call__(self, x1: Any, x2: Any, /, out: Any = None, **options: Any) -> ndarray:
        return self._function(x1, x2) if out is None and not options else self._call((x1, x2), out, **options)

    def _find(self, table: dict[str, T], method: str) -> T:
        if self.__name__ not in table:
            raise NotImplementedError(f"shoal has no {self.__name__}.{method}; it has that for {', '.join(table)}")
        return table[self.__name__]

    def outer(self, a: Any, b: Any, /, **options: Any) -> ndarray:
        """The function of every pair of elements."""
        b = asarray(b)
        return self(asarray(a)[(..., *[None] * b.ndim)], b, **options)

    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None, **options: Any) -> ndarray:
        """Combines the elements along an axis."""
        result = self._find(_REDUCTIONS, "reduce")(asarray(array, dtype), axis, **options)
        return deliver(result if dtype is None else _native.astype(result, dtype), out)

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> ndarray:
        """The running result along an axis."""
        return self._find(_ACCUMULATIONS, "accumulate")(array, axis, dtype, out)

    def at(self, a: ndarray, indices: Any, b: Any, /) -> None:
        """Combines `b` into `a` at these integer indexes, once for every time that an index occurs."""
        by_key = getattr(_native, self._find(_BY_KEY, "at"))
        if not isinstance(a, ndarray):
            raise TypeError(f"{self.__name__}.at changes a shoal array, not a {type(a).__name__}")
        key = [index_of(item) for item in (indices if isinstance(indices, tuple) else (indices,))]
        # The axes after those that the key names are combined as whole rows.
        count = a.ndim if any(index is None or index is ... or is_mask(index) for index in key) else len(key)
        rows, rest = int(np.prod(a.shape[:count])), a.shape[count:]
        keys = _native.arange(0, rows, 1, None, None).reshape(a.shape[:count])[tuple(key)]
        # Integers wrap around alike before a sum and after it.
        wraps = by_key is _native.sum_by_key and {a.dtype.kind, asarray(b).dtype.kind} <= set("iu")
        given = _cast(b, a.dtype, "unsafe" if wraps else "same_kind")
        values = _native.broadcast_to(given, keys.shape + rest).reshape((keys.size, *rest))
        a[...] = self(a, by_key(values, keys.reshape(-1), rows).reshape(a.shape))
