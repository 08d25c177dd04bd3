"""The methods of an array that compute it, and bring its values to the program."""

import operator
from typing import Any

import numpy as np

from shoal import _native
from shoal._client import compute, current
from shoal._durations import Duration


class Convertible(_native.Handle):
    __slots__ = ()

    def compute(self, *, progress: bool = False, timeout: Duration | None = None, scheduler: Any = None) -> Any:
        """Its values, as a NumPy array, or without axes as a NumPy scalar. The options are `shoal.compute`'s."""
        if progress or timeout is not None or scheduler is not None:
            return compute(self, progress=progress, timeout=timeout, scheduler=scheduler)[0]
        values = _native.values(current(), (self,), False, None, 0)[0]
        return values if values.ndim else values[()]

    def tolist(self) -> Any:
        """Computes its values, as nested lists of Python numbers."""
        return self._values().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        """Computes its values, as bytes."""
        return self._values().tobytes("F" if order == "A" and self._is_column_major() else order)

    def _is_column_major(self) -> bool:
        return _native.transpose(self, range(self.ndim)[::-1])._is_row_major

    def _number(self) -> Any:
        if self.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self._values().item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"The truth value of an array with {self.size} elements is ambiguous. Use any() or all()")
        return bool(self._values())

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return operator.index(self._number())

    def __trunc__(self) -> int:
        return int(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._number()) if ndigits is None else _native.round(self, ndigits)

    def __str__(self) -> str:
        """An array without axes stands where NumPy has a scalar, so printing it computes it."""
        return repr(self) if self.ndim else str(self._values())

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if self.ndim else format(self._values(), spec)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a shoal array cannot become a NumPy array without a copy")
        return self._values() if dtype is None else self._values().astype(dtype, copy=False)

    def _values(self) -> np.ndarray[Any, Any]:
        """For what a NumPy program asks, as by float(). The named arrays around it are kept on the workers."""
        return _native.values(current(), (self,), True, None, 0)[0]
