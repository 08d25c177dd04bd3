"""The array class. Its operators and its basic indexing are those of the native base."""

import inspect
import math
import numbers
import types
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

import shoal
from shoal import _errors, _native  # noqa: F401 (it provides the native module's exceptions)
from shoal._calls import Piece, reduce_to_input
from shoal._client import current
from shoal._dtypes import BFLOAT16, DTYPES, dtype_number
from shoal.array._chunks import native_chunks
from shoal.array._conversions import Convertible
from shoal.array._info import API_VERSIONS, DEVICE, check_device


class Flags(NamedTuple):
    c_contiguous: bool
    f_contiguous: bool
    writeable: bool


def _method(name: str, module: str = "") -> Callable[..., Any]:
    """The function of that name as a method. It is looked up late, because its module imports this one."""

    def method(self: Any, /, *args: Any, **options: Any) -> Any:
        return getattr(getattr(shoal.array, module) if module else shoal.array, name)(self, *args, **options)

    method.__name__, method.__doc__ = name, f"As the function `{name}` of this array."
    return method


class ndarray(Convertible):
    """A chunked array that a cluster computes when its values are needed. It changes and has views as NumPy's does."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    __array_priority__ = 11

    def __new__(cls, shape: Any, dtype: Any = float, *, chunks: Any = None) -> "ndarray":
        return shoal.array.empty(shape, dtype, chunks=chunks)

    def __init__(self, shape: Any, dtype: Any = float, *, chunks: Any = None) -> None:
        pass

    def __class_getitem__(cls, parameters: Any) -> types.GenericAlias:
        return types.GenericAlias(cls, parameters)

    all, any, sum, prod, mean, var, std = map(_method, ["all", "any", "sum", "prod", "mean", "var", "std"])
    min, max, argmin, argmax, cumsum, cumprod = map(_method, ["min", "max", "argmin", "argmax", "cumsum", "cumprod"])
    ravel, squeeze, swapaxes, diagonal, repeat = map(_method, ["ravel", "squeeze", "swapaxes", "diagonal", "repeat"])
    take, put, nonzero, choose, clip, round = map(_method, ["take", "put", "nonzero", "choose", "clip", "round"])
    astype, dot, trace = map(_method, ["astype", "dot", "trace"])
    argsort, argpartition, searchsorted = map(_method, ["argsort", "argpartition", "searchsorted"])
    topk, argtopk, rechunk, to_zarr = map(_method, ["topk", "argtopk", "rechunk", "to_zarr"])
    _repr_html_ = _method("repr_html", "_display")
    _get_by_arrays = _method("get_by_arrays", "_keys")
    _set_by_arrays = _method("set_by_arrays", "_keys")
    __array_ufunc__ = _method("array_ufunc", "_protocols")
    __array_function__ = _method("array_function", "_protocols")

    def persist(self, *, priority: int = 0) -> "ndarray":
        """Starts to compute it, and gives an array that stays on the workers. Awaiting that waits for the work."""
        return _native.start_persist(current(), (self,), priority)[0]

    def __await__(self) -> Generator[Any, None, Self]:
        waited = shoal.wait(self)
        if inspect.isawaitable(waited):
            yield from waited.__await__()
        return self

    @property
    def T(self) -> "ndarray":
        """A view with the axes reversed."""
        return _native.transpose(self, tuple(range(self.ndim - 1, -1, -1)))

    @property
    def mT(self) -> "ndarray":
        """A view with the last two axes swapped."""
        return shoal.array.matrix_transpose(self)

    @property
    def real(self) -> "ndarray":
        """A view of the real parts."""
        if self.dtype.kind != "c":
            return self
        return _native.real(self) if self._is_scalar else _native.real_view(self)

    @real.setter
    def real(self, values: Any) -> None:
        self._for_writing("real").real[...] = values

    @property
    def imag(self) -> "ndarray":
        """A view of the imaginary parts, or read-only zeros."""
        if self._is_scalar:
            return _native.imag(self)
        is_complex = self.dtype.kind == "c"
        return _native.imag_view(self) if is_complex else _native.read_only(_native.full_like(self, 0, None))

    @imag.setter
    def imag(self, values: Any) -> None:
        self._for_writing("imag").imag[...] = values

    @property
    def flat(self) -> Any:
        """Reads and writes the elements by their row-major positions."""
        return shoal.array._indexing.Flat(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[:] = values

    @property
    def flags(self) -> Flags:
        """Whether NumPy would hold it contiguously, and whether it can be written."""
        return Flags(self._is_row_major, self._is_column_major(), self._is_writable)

    @property
    def device(self) -> str:
        """Always "cluster"."""
        return DEVICE

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self.size * self.dtype.itemsize

    @property
    def chunksize(self) -> tuple[int, ...]:
        """The longest chunk along each axis."""
        return tuple(map(max, self.chunks))

    @property
    def numblocks(self) -> tuple[int, ...]:
        """The number of chunks along each axis."""
        return tuple(map(len, self.chunks))

    @property
    def npartitions(self) -> int:
        """The number of chunks."""
        return math.prod(self.numblocks)

    @property
    def blocks(self) -> Any:
        """Gives views of whole chunks, by integers and slices that count chunks."""
        return shoal.array._indexing.Blocks(self)

    def compute_chunk_sizes(self) -> Self:
        """The array itself, since its chunks are always known."""
        return self

    def reshape(self, *shape: Any, **options: Any) -> "ndarray":
        """As the function `reshape`. The lengths may be separate arguments."""
        return shoal.array.reshape(self, shape[0] if len(shape) == 1 else options.pop("shape", shape), **options)

    def transpose(self, *axes: Any) -> "ndarray":
        """As the function `transpose`. The axes may be separate arguments."""
        return shoal.array.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> "ndarray":
        """A copy with one axis."""
        return _native.copy(shoal.array.ravel(self, order), True)

    def copy(self, order: str = "C") -> "ndarray":
        """An array of the same values that does not see later writes. It costs nothing."""
        if self._is_scalar:
            return self[()]
        is_by_columns = order in ("K", "A") and self._is_permuted and not self.T._is_permuted
        if order == "F" or (is_by_columns and (order == "K" or self._is_column_major())):
            return _native.copy(self.T, True).T
        return _native.copy(self, order == "C" or not self._is_permuted)

    def conj(self) -> "ndarray":
        """The complex conjugates, or a real array itself."""
        return _native.conj(self) if self.dtype.kind == "c" else self

    conjugate = conj

    def view(self, dtype: Any = None) -> "ndarray":
        """Another array of the same elements. It cannot have another dtype."""
        if dtype is not None and dtype is not ndarray and np.dtype(dtype) != self.dtype:
            raise NotImplementedError("view: shoal cannot read the bytes of an array as another dtype")
        return self[...]

    def fill(self, value: Any) -> None:
        """Sets every element."""
        self[...] = value

    def sort(self, axis: int = -1, *args: Any, **options: Any) -> None:
        """Sorts it in place."""
        self[...] = shoal.array.sort(self, axis, *args, **options)

    def compress(self, condition: Any, axis: int | None = None, out: Any = None) -> "ndarray":
        """The slices along an axis for which the condition holds."""
        return shoal.array.compress(condition, self, axis, out)

    def map_blocks(self, func: Any, *args: Any, **options: Any) -> "ndarray":
        """As the function `map_blocks`, with this array first."""
        return asarray(shoal.array.map_blocks(func, self, *args, **options))

    def map_overlap(self, func: Any, depth: Any, boundary: Any = None, trim: bool = True, **options: Any) -> "ndarray":
        """As the function `map_overlap` of this array."""
        return asarray(shoal.array.map_overlap(func, self, depth=depth, boundary=boundary, trim=trim, **options))

    def to_device(self, device: Any, /, *, stream: Any = None) -> Self:
        """The array itself, since the cluster is the only device."""
        check_device(device)
        return self

    def item(self, *index: Any) -> Any:
        """Computes its only element, or the one at this index, as a Python number."""
        if index:
            key = index[0] if len(index) == 1 else index
            return (self if isinstance(key, tuple) else self.flat)[key].item()
        if self.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return self._values().item()

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator["ndarray"]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __eq__(self, other: object) -> "ndarray":  # type: ignore[override]
        result = _native.Handle.__eq__(self, other)
        return self._compared_with_object(other, False) if result is NotImplemented else result

    def __ne__(self, other: object) -> "ndarray":  # type: ignore[override]
        result = _native.Handle.__ne__(self, other)
        return self._compared_with_object(other, True) if result is NotImplemented else result

    def _compared_with_object(self, other: object, if_unequal: bool) -> Any:
        """Python would compare the identities, and give one bool."""
        if isinstance(other, numbers.Number | Sequence) and not isinstance(other, str | bytes):
            return self != asarray(other) if if_unequal else self == asarray(other)
        may_answer = type(other).__eq__ is not object.__eq__ and type(other).__module__ not in ("builtins", "numpy")
        return NotImplemented if may_answer else _native.full_like(self, if_unequal, bool)

    def _in_own_dtype(self, values: Any) -> "ndarray":
        return asarray(values, self.dtype)

    def _for_writing(self, attribute: str) -> Self:
        if self._is_scalar:
            raise AttributeError(f"the attribute {attribute!r} of a scalar is not writable")
        return self

    def __neg__(self) -> "ndarray":
        return _native.negative(self)

    def __pos__(self) -> "ndarray":
        return _native.positive(self)

    def __abs__(self) -> "ndarray":
        return _native.abs(self)

    def __invert__(self) -> "ndarray":
        return _native.bitwise_invert(self)

    def __divmod__(self, other: Any) -> tuple["ndarray", "ndarray"]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple["ndarray", "ndarray"]:
        return other // self, other % self

    def __copy__(self) -> "ndarray":
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> "ndarray":
        return self.copy("K")

    def __repr__(self) -> str:
        return f"shoal.array<shape={self.shape}, dtype={self.dtype}, chunksize={self.chunksize}>"

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"shoal does not have version {api_version!r} of the array API standard")
        return shoal.array

    def __dlpack__(
        self, /, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        return shoal.array._protocols.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return shoal.array._protocols.dlpack_device()

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_to_input(*self._as_input()) or (asarray, (self._values(),))

    def _as_input(self) -> tuple[str, Piece]:
        return "A", self


def holds_arrays(values: Any) -> bool:
    if not isinstance(values, list | tuple):
        return False
    kinds = set(map(type, values))
    return ndarray in kinds or (bool(kinds & {list, tuple}) and any(map(holds_arrays, values)))


def _from_host(host: np.ndarray[Any, Any], chunks: Any) -> ndarray:
    dtype = DTYPES[dtype_number(host.dtype)]
    if host.ndim == 0:
        return _native.copy(_native.full((), host.item(), dtype, None), True)
    host = host.astype(dtype, copy=False)
    steps = [abs(stride) for stride, length in zip(host.strides, host.shape, strict=True) if length > 1 and stride]
    if any(stride % host.itemsize for stride in host.strides):
        host = host.copy()
    bits = host.view(np.uint16) if dtype is BFLOAT16 else host
    array = _native.from_tensor(bits, dtype, native_chunks(chunks, host.shape, dtype))
    # NumPy would keep the layout, which decides whether a reshape is a view.
    if steps == sorted(steps, reverse=True):
        return array
    return array.copy("F") if steps == sorted(steps) else _native.copy(array, False)


def _is_on_gpu(values: Any) -> bool:
    return hasattr(type(values), "__dlpack_device__") and values.__dlpack_device__()[0] in (2, 13)


def asarray(
    a: Any,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Any = None,
    copy: bool | None = None,
    chunks: Any = None,
) -> ndarray:
    """A shoal array as it is, or a copy of a number, nested lists, or an array of NumPy, CuPy or PyTorch."""
    if device is not None:
        check_device(device)
    if isinstance(a, ndarray):
        # An array that is made from a scalar can change, and the scalar cannot.
        array = _native.copy(a, True) if a._is_scalar and copy is not False else a
    elif copy is False:
        raise ValueError(f"a {type(a).__name__} cannot become a shoal array without a copy")
    elif isinstance(a, np.ndarray) and hasattr(a, "mask"):
        raise TypeError("shoal has no masked arrays; fill the masked elements first")
    elif holds_arrays(a):
        array = _native.copy(_native.stack([asarray(item, dtype) for item in a], 0), True)
    elif _is_on_gpu(a):
        array, chunks = _native.from_tensor(a, None, native_chunks(chunks, tuple(a.shape))), None
    else:
        array, chunks = _from_host(np.asarray(a, dtype), chunks), None
    if dtype is None and order is None and copy is None and chunks is None:
        return array
    given = array
    if dtype is not None and array.dtype != dtype:
        array = asarray(_native.astype(array, dtype))
    if chunks is not None:
        array = shoal.array.rechunk(array, chunks)
    if order in ("C", "F") and (not (laid := array if order == "C" else array.T)._is_row_major or laid._is_permuted):
        array = array.copy(order)
    if copy is False and array is not given:
        raise ValueError("asarray: another dtype, order or chunks need a copy")
    return array.copy(order or "K") if copy and array is given else array


def array_or_scalar(a: Any) -> ndarray:
    """As `asarray`, but a shoal scalar stays one."""
    return a if isinstance(a, ndarray) else asarray(a)


def deliver(result: ndarray, out: Any) -> ndarray:
    """NumPy's `out`: writes the result there, if there is such an array."""
    if type(out) is tuple:
        (out,) = out
    if out is None:
        return result
    if isinstance(out, np.ndarray):
        np.copyto(out, result._values())
    else:
        _native.write_result(out, result)
    written: ndarray = out
    return written


def _as_operand(value: Any) -> Any:
    if isinstance(value, np.generic) and not isinstance(value, str | bytes):
        return _native.full((), value.item(), value.dtype, None)
    is_data = isinstance(value, np.ndarray | list | tuple | range | int | float | complex)
    return asarray(value) if is_data else NotImplemented


_native.provide(array_class=ndarray, as_operand=_as_operand)
