"""The array class. Its operators and its basic indexing are those of the native base."""

from typing import Any

import numpy as np

from shoal import _errors, _native  # noqa: F401 (it provides the native module's exceptions)
from shoal._calls import Piece, reduce_to_input
from shoal._client import compute, default_client
from shoal._dtypes import BFLOAT16, DTYPES, dtype_number


class ndarray(_native.Handle):
    """A chunked array that a cluster computes when its values are needed. It changes and has views as NumPy's does."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def compute(self, *, progress: bool = False, timeout: float | None = None) -> Any:
        """Its values, as a NumPy array, or without axes as a NumPy scalar."""
        if progress:
            return compute(self, progress=True, timeout=timeout)[0]
        values = _native.values(default_client().native, (self,), False, timeout, 0)[0]
        return values if values.ndim else values[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a shoal array cannot become a NumPy array without a copy")
        return self._values() if dtype is None else self._values().astype(dtype, copy=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_to_input(*self._as_input()) or (asarray, (self._values(),))

    def _values(self) -> np.ndarray[Any, Any]:
        """For what a NumPy program asks, as by float(). The named arrays around it are kept on the workers."""
        return _native.values(default_client().native, (self,), True, None, 0)[0]

    def _as_input(self) -> tuple[str, Piece]:
        return "A", self


def asarray(values: Any, chunks: Any = None) -> ndarray:
    if isinstance(values, ndarray):
        return values
    host = np.asarray(values)
    host = host.astype(DTYPES[dtype_number(host.dtype)], copy=False)
    if host.ndim == 0:
        return _native.copy(_native.full((), host.item(), host.dtype, None), True)
    is_bfloat16 = BFLOAT16 is not None and host.dtype == BFLOAT16
    return _native.from_tensor(host.view(np.uint16) if is_bfloat16 else host, host.dtype, chunks)


def _as_operand(value: Any) -> Any:
    is_data = isinstance(value, np.ndarray | np.generic | list | tuple | range | int | float | complex)
    return asarray(value) if is_data else NotImplemented


_native.provide(array_class=ndarray, as_operand=_as_operand)
