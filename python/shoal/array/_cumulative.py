"""Running sums and products."""

from typing import Any

from shoal import _native
from shoal.array._ndarray import asarray, ndarray
from shoal.array._reductions import finish, without_nan

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "nancumprod", "nancumsum"]


def _running(name: str, a: Any, axis: int | None, dtype: Any, out: Any, initial: bool = False) -> ndarray:
    a = asarray(a, dtype)
    return finish(getattr(_native, name)(a if a.ndim else a[None], axis, initial), dtype, out)


def _flat_without(axis: int | None, a: Any) -> Any:
    return _native.reshape(a, -1) if axis is None else a


def cumulative_sum(
    x: Any, /, *, axis: int | None = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> ndarray:
    """The running sum along an axis, which a vector need not name."""
    return _running("cumulative_sum", x, axis, dtype, out, include_initial)


def cumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """The running sum along an axis, or through the flattened array."""
    return _running("cumulative_sum", _flat_without(axis, a), axis, dtype, out)


def nancumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """As `cumsum`, with NaN taken as 0."""
    return cumsum(without_nan(a, False), axis, dtype, out)


def cumulative_prod(
    x: Any, /, *, axis: int | None = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> ndarray:
    """The running product along an axis, which a vector need not name."""
    return _running("cumulative_prod", x, axis, dtype, out, include_initial)


def cumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """The running product along an axis, or through the flattened array."""
    return _running("cumulative_prod", _flat_without(axis, a), axis, dtype, out)


def nancumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """As `cumprod`, with NaN taken as 1."""
    return cumprod(without_nan(a, True), axis, dtype, out)
