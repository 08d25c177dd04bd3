"""NumPy's dtype objects for the library's dtypes."""

import importlib.util
from typing import Any

import numpy as np

from shoal import _native

if importlib.util.find_spec("ml_dtypes"):
    import ml_dtypes

    BFLOAT16: np.dtype[Any] | None = np.dtype(ml_dtypes.bfloat16)
else:
    BFLOAT16 = None

# In the library's order.
DTYPES: list[np.dtype[Any] | None] = [*map(np.dtype, "?bhilBHILfde"), BFLOAT16, np.dtype("F"), np.dtype("D")]
_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES) if dtype is not None}


def dtype_number(given: Any) -> int:
    dtype = np.dtype(given)
    number = _NUMBERS.get(dtype if dtype.isnative else dtype.newbyteorder())
    if number is None:
        raise TypeError(f"shoal has no dtype {dtype}; it has bool, integers, floats and complex numbers")
    return number


_native.provide(dtypes=DTYPES, dtype_number=dtype_number)
