"""NumPy's own scalar types and constants, and the functions that ask about dtypes and shapes."""

import builtins  # noqa: I001 (NumPy's names would take a line each)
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
from shoal.array._ndarray import asarray, ndarray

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
    x: Any, dtype: Any, order: str = "K", casting: Any = "unsafe", *, copy: builtins.bool = True, device: Any = None
) -> ndarray:
    """The values in another dtype. Without `copy`, an array that has the dtype is given back."""
    check_device(device)
    x, dtype = asarray(x), np.dtype(dtype)
    if casting != "unsafe" and not np.can_cast(x.dtype, dtype, casting):
        raise TypeError(f"cannot cast from {x.dtype} to {dtype} with the casting rule {casting!r}")
    if order == "K" and x.ndim and x.dtype != dtype:
        return _native.astype(x, dtype)
    return asarray(x, dtype, order, copy=copy or None)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype to which these arrays, dtypes and numbers promote."""
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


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
    """Whether it is a number. A shoal array without axes counts, since it stands for NumPy's scalars."""
    return element.ndim == 0 if isinstance(element, ndarray) else np.isscalar(element)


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


def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, or the length of an axis."""
    return int(np.prod(shape(a))) if axis is None else shape(a)[axis]
