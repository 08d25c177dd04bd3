"""NumPy's own scalar types and constants, and the functions that ask about dtypes and shapes."""

import builtins  # noqa: I001 (NumPy's names would take a line each)
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy import (
    bool, bool_, broadcast_shapes, byte, cdouble, complex128, complex64, complexfloating, csingle, double, dtype, e,
    errstate, euler_gamma, float16, float32, float64, floating, generic, geterr, half, index_exp, inexact, inf, int16,
    int32, int64, int8, int_, intc, integer, intp, issubdtype, longlong, nan, ndindex, newaxis, number, pi,
    promote_types, s_, seterr, short, signedinteger, single, ubyte, uint, uint16, uint32, uint64, uint8, uintc, uintp,
    ulonglong, unsignedinteger, ushort,
)  # fmt: skip

from shoal import _native
from shoal._dtypes import BFLOAT16
from shoal.array._info import check_device
from shoal.array._ndarray import array_or_scalar, asarray, ndarray
from shoal.array._reductions import count_along

__all__ = [
    "astype", "bool", "bool_", "broadcast_shapes", "byte", "can_cast", "cdouble", "complex128", "complex64",
    "complexfloating", "csingle", "double", "dtype", "e", "errstate", "euler_gamma", "finfo", "float16", "float32",
    "float64", "floating", "generic", "geterr", "half", "iinfo", "index_exp", "inexact", "inf", "int16", "int32",
    "int64", "int8", "int_", "intc", "integer", "intp", "iscomplexobj", "isdtype", "isrealobj", "isscalar",
    "issubdtype", "longlong", "nan", "ndim", "ndindex", "newaxis", "number", "pi", "promote_types", "result_type",
    "s_", "seterr", "shape", "short", "signedinteger", "single", "size", "ubyte", "uint", "uint16", "uint32", "uint64",
    "uint8", "uintc", "uintp", "ulonglong", "unsignedinteger", "ushort",
]  # fmt: skip


def _dtype_of(given: Any) -> Any:
    return given.dtype if isinstance(given, ndarray | np.ndarray) else given


def astype(
    x: Any,
    dtype: Any,
    order: str = "K",
    casting: Any = "unsafe",
    subok: builtins.bool = True,
    copy: builtins.bool = True,
    *,
    device: Any = None,
) -> ndarray:
    """The values in another dtype. Without `copy`, an array that has the dtype is given back."""
    check_device(device)
    a, dtype = array_or_scalar(x), np.dtype(dtype)
    if casting != "unsafe" and not np.can_cast(a.dtype, dtype, casting):
        raise TypeError(f"cannot cast from {a.dtype} to {dtype} with the casting rule {casting!r}")
    if a._is_scalar and not copy and a.dtype == dtype:
        return a
    if a._is_scalar or (order == "K" and a.ndim and a.dtype != dtype):
        return _native.astype(a, dtype)
    return asarray(a, dtype, order, copy=copy or None)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype to which these arrays, dtypes and numbers promote."""
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


def promoted(values: Iterable[Any]) -> list[ndarray]:
    """Arrays and numbers as arrays of one dtype, in which Python's numbers decide only the kind."""
    given = [each if type(each) in (int, float, complex) else asarray(each) for each in values]
    common = result_type(*given)
    return [asarray(each, common) for each in given]


def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> builtins.bool:
    """Whether the rule allows a cast from an array or a dtype to another dtype."""
    return np.can_cast(_dtype_of(from_), to, casting)


def finfo(type: Any, /) -> Any:
    """The limits of a floating dtype, or of an array's."""
    if BFLOAT16 is not None and _dtype_of(type) == BFLOAT16:
        import ml_dtypes

        return ml_dtypes.finfo(BFLOAT16)  # type: ignore[no-untyped-call]
    return np.finfo(_dtype_of(type))


def iinfo(type: Any, /) -> Any:
    """The limits of an integer dtype, or of an array's."""
    return np.iinfo(_dtype_of(type))


def isdtype(dtype: Any, kind: Any) -> builtins.bool:
    """Whether a dtype is this one, is of a kind such as "integral", or matches one of a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if BFLOAT16 is not None and dtype == BFLOAT16:
        return np.isdtype(np.float16, kind) if isinstance(kind, str) else builtins.bool(kind == BFLOAT16)
    return np.isdtype(dtype, kind)


def isscalar(element: Any) -> builtins.bool:
    """Whether it is a number. A shoal array counts where NumPy would have given a scalar."""
    return element._is_scalar if isinstance(element, ndarray) else np.isscalar(element)


def iscomplexobj(x: Any) -> builtins.bool:
    """Whether its dtype is complex."""
    return asarray(x).dtype.kind == "c"


def isrealobj(x: Any) -> builtins.bool:
    """Whether its dtype is not complex."""
    return not iscomplexobj(x)


def shape(a: Any) -> tuple[int, ...]:
    """The length of each axis."""
    return tuple((a if hasattr(a, "shape") else asarray(a)).shape)


def ndim(a: Any) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: Any, axis: Any = None) -> int:
    """The number of elements, or the number along these axes."""
    return count_along(a if hasattr(a, "shape") else asarray(a), axis)
