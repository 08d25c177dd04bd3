"""Functions that make arrays. Each takes `chunks` in Dask's forms."""

from typing import Any

import numpy as np

from shoal import _native
from shoal.array._chunks import native_chunks, shape_of
from shoal.array._info import check_device
from shoal.array._ndarray import asarray, ndarray
from shoal.array._storage import open_foreign

__all__ = [
    "array", "asanyarray", "ascontiguousarray", "asfortranarray", "copy", "diag", "empty", "empty_like", "eye",
    "from_array", "from_dlpack", "fromiter", "full", "full_like", "identity", "ones", "ones_like",
    "tri", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip

asanyarray = asarray


def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str = "K",
    subok: bool = False,
    ndmin: int = 0,
    chunks: Any = None,
) -> ndarray:
    """A new array of these values, with at least `ndmin` axes."""
    made = asarray(object, dtype, order, copy=copy, chunks=chunks)
    return made[(None,) * (ndmin - made.ndim)] if ndmin > made.ndim else made


def from_array(
    x: Any,
    chunks: Any = "auto",
    name: object = None,
    lock: object = None,
    asarray: bool | None = None,
    fancy: bool = True,
    *,
    meta: object = None,
    inline_array: bool = False,
) -> ndarray:
    """A copy of an array, in these chunks. Dask's other options change nothing.

    The workers read a `zarr.Array` or an h5py dataset when they need it. Anything else is read at once.
    """
    stored = open_foreign(x, chunks)
    return array(x, chunks=chunks) if stored is None else stored


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None, chunks: Any = None) -> ndarray:
    """A copy of another library's tensor, which may be on a GPU."""
    if isinstance(x, ndarray):
        return asarray(x, device=device, copy=copy, chunks=chunks)
    check_device(device)
    if copy is False:
        raise BufferError("a tensor cannot become a shoal array without a copy")
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"a {type(x).__name__} has no __dlpack__")
    if chunks is not None and not hasattr(x, "shape"):
        return asarray(from_dlpack(x), chunks=chunks)
    return _native.copy(_native.from_tensor(x, None, native_chunks(chunks, getattr(x, "shape", ()))), True)


def ascontiguousarray(a: Any, dtype: Any = None) -> ndarray:
    """The array if NumPy would hold it in row-major order, and else a copy."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Any, dtype: Any = None) -> ndarray:
    """The array if NumPy would hold it in column-major order, and else a copy."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def copy(a: Any, order: str = "K") -> ndarray:
    """An array of the same values that does not see later writes."""
    return asarray(a).copy(order)


def fromiter(iter: Any, dtype: Any, count: int = -1, *, chunks: Any = None) -> ndarray:
    """The numbers of an iterable."""
    return asarray(np.fromiter(iter, dtype, count), chunks=chunks)


def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, device: Any = None, chunks: Any = None
) -> ndarray:
    """An array that has this value everywhere."""
    check_device(device)
    shape = shape_of(shape)
    if type(fill_value) in (bool, int, float, complex):
        made = _native.full(shape, fill_value, dtype, native_chunks(chunks, shape, dtype))
    else:
        value = asarray(fill_value, dtype)
        made = _native.full(shape, 0, value.dtype, native_chunks(chunks, shape, value.dtype))
        made[...] = value
    return made if shape and order == "C" else asarray(made).copy(order)


def zeros(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None, chunks: Any = None) -> ndarray:
    """An array of zeros, by default of float64."""
    return full(shape, 0.0, dtype, order, device=device, chunks=chunks)


def ones(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None, chunks: Any = None) -> ndarray:
    """An array of ones, by default of float64."""
    return full(shape, 1.0, dtype, order, device=device, chunks=chunks)


def empty(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None, chunks: Any = None) -> ndarray:
    """An array whose values are unspecified."""
    return full(shape, 0.0, dtype, order, device=device, chunks=chunks)


def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
    chunks: Any = None,
) -> ndarray:
    """An array of this value, by default with the shape, dtype and chunks of `a`."""
    if not isinstance(a, ndarray | np.ndarray):
        a = asarray(a)
    if shape is not None or chunks is not None or not isinstance(a, ndarray):
        shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
        return full(shape, fill_value, dtype, "F" if order == "F" else "C", device=device, chunks=chunks)
    check_device(device)
    is_number = type(fill_value) in (bool, int, float, complex)
    made = _native.full_like(a, fill_value if is_number else 0, dtype)
    if not is_number:
        made[...] = fill_value
    return made if made.ndim and order == "K" else asarray(made).copy(order)


def zeros_like(a: Any, dtype: Any = None, *args: Any, device: Any = None, **options: Any) -> ndarray:
    """As `full_like`, with zeros."""
    return full_like(a, 0, dtype, *args, device=device, **options)


def ones_like(a: Any, dtype: Any = None, *args: Any, device: Any = None, **options: Any) -> ndarray:
    """As `full_like`, with ones."""
    return full_like(a, 1, dtype, *args, device=device, **options)


def empty_like(a: Any, /, dtype: Any = None, *args: Any, device: Any = None, **options: Any) -> ndarray:
    """As `full_like`, with unspecified values."""
    return full_like(a, 0, dtype, *args, device=device, **options)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: Any = None,
    order: str = "C",
    *,
    device: Any = None,
    chunks: Any = None,
) -> ndarray:
    """Ones on diagonal `k`, and zeros elsewhere."""
    check_device(device)
    shape = (N, N if M is None else M)
    k = max(-shape[0], min(k, shape[1]))
    return _native.eye(*shape, k, dtype, native_chunks(chunks, shape, dtype)).copy(order)


def identity(n: int, dtype: Any = None, *, chunks: Any = None) -> ndarray:
    """The identity matrix."""
    return eye(n, dtype=dtype, chunks=chunks)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None, *, chunks: Any = None) -> ndarray:
    """Ones on and below diagonal `k`, and zeros above it."""
    return tril(ones((N, N if M is None else M), dtype, chunks=chunks), k)


def _as_matrices(m: Any) -> ndarray:
    given = asarray(m)
    return _native.broadcast_to(given, given.shape * 2) if given.ndim == 1 else given


def tril(m: Any, k: int = 0) -> ndarray:
    """Each matrix with zeros above diagonal `k`."""
    return _native.tril(_as_matrices(m), k)


def triu(m: Any, k: int = 0) -> ndarray:
    """Each matrix with zeros below diagonal `k`."""
    return _native.triu(_as_matrices(m), k)


def diag(v: Any, k: int = 0) -> ndarray:
    """The matrix with this vector on diagonal `k`, or a read-only view of that diagonal of a matrix."""
    v = asarray(v)
    return _native.diagonal(v, k) if v.ndim == 2 else _native.diag(v, k)
