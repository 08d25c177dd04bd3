"""xarray's chunk manager "shoal". xarray finds it by its entry point, so nothing else imports this module."""

import functools
import importlib.util
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from xarray.core import nputils
from xarray.core.indexing import ImplicitToExplicitIndexingAdapter
from xarray.core.options import OPTIONS
from xarray.namedarray.parallelcompat import ChunkManagerEntrypoint

import shoal
from shoal import _native
from shoal._xarray_reading import decoder_like, is_supported, unwrapped
from shoal._xarray_writing import store
from shoal.array._block_calls import align_chunks
from shoal.array._blocks import map_blocks
from shoal.array._chunks import native_chunks
from shoal.array._gufunc import apply_gufunc
from shoal.array._halos import Chunks
from shoal.array._ndarray import asarray, ndarray


def _warn_if_flox_is_used() -> None:
    """xarray hands group-by to flox if it is installed. flox fetches or refuses an array that is not Dask's."""
    if OPTIONS["use_flox"] and importlib.util.find_spec("flox"):
        warnings.warn("to keep group-by on shoal's workers, call xr.set_options(use_flox=False)", stacklevel=1)


def _read_block(source: Any, block_info: Any) -> Any:
    return np.asarray(source[tuple(itertools.starmap(slice, block_info[None]["array-location"]))])


def _first_valid(array: ndarray, axis: int, from_end: bool) -> ndarray:
    """Keeps the axis. Where all values are NaN, so is the result."""
    array = array[*[slice(None)] * axis, ::-1] if from_end else array
    return _native.take_along_axis(array, _native.argmax(array == array, axis, True), axis)


class ShoalManager(ChunkManagerEntrypoint[Any]):
    """Lets xarray make, rechunk and compute shoal arrays, and map functions over their chunks."""

    def __init__(self) -> None:
        self.array_cls = ndarray

    @property
    def array_api(self) -> ModuleType:
        return shoal.array

    def chunks(self, data: ndarray) -> Chunks:
        return data.chunks

    def get_auto_chunk_size(self) -> int:
        """In bytes: that of an automatic chunk of float64."""
        return 128 << 20

    def normalize_chunks(
        self, chunks: Any, shape: Any = None, limit: int | None = None, dtype: Any = None, previous_chunks: Any = None
    ) -> Chunks:
        """Automatic chunks are multiples of `previous_chunks`, which are a file's own."""
        if not isinstance(chunks, Mapping | tuple | list):
            chunks = [chunks] * len(shape)
        cuts = list(native_chunks(chunks, shape, dtype))
        for axis, unit in enumerate(previous_chunks or ()):
            if isinstance(chunks.get(axis) if isinstance(chunks, Mapping) else chunks[axis], str):
                unit = int(np.max(unit, initial=1))
                cuts[axis] = cuts[axis] if len(cuts[axis]) == 1 else max(cuts[axis][0] // unit, 1) * unit
        explicit: Chunks = native_chunks(cuts, shape)
        return explicit

    def from_array(self, data: Any, chunks: Any, **kwargs: Any) -> Any:
        """The workers read a file's variable, chunk by chunk. Dates, strings and objects stay in NumPy."""
        if kwargs.get("lock"):
            raise NotImplementedError("shoal's workers cannot share a lock")
        is_lazy = isinstance(data, ImplicitToExplicitIndexingAdapter)
        if not is_supported(data.dtype):
            return data.get_duck_array() if is_lazy else data
        _warn_if_flox_is_used()
        chunks = self.normalize_chunks(chunks, data.shape, dtype=data.dtype)
        if not is_lazy:
            return asarray(data, chunks=chunks)
        if (values := unwrapped(data, chunks)) is not None:
            return asarray(values, chunks=chunks, copy=True)
        return map_blocks(_read_block, data, chunks=chunks, dtype=data.dtype.newbyteorder("="))

    def rechunk(self, data: ndarray, chunks: Any, **kwargs: Any) -> ndarray:
        result: ndarray = data.rechunk(chunks, **kwargs)
        return result

    def unify_chunks(self, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], list[ndarray]]:
        """Each array is followed by the names of its axes."""
        arrays, names = align_chunks(args[::2], args[1::2]), args[1::2]
        found = (pair for array, own in zip(arrays, names, strict=True) for pair in zip(own, array.chunks, strict=True))
        return dict(sorted(found, key=lambda pair: sum(pair[1]))), arrays

    def compute(self, *data: Any, **kwargs: Any) -> tuple[Any, ...]:
        values = shoal.compute(*data, **kwargs)
        return tuple(np.asarray(each) if isinstance(each, np.generic) else each for each in values)

    def persist(self, *data: Any, **kwargs: Any) -> tuple[Any, ...]:
        return tuple(shoal.default_client().persist(data, **kwargs))

    def map_blocks(self, func: Callable[..., Any], *args: Any, **kwargs: Any) -> ndarray:
        if len(args) == 1 and set(kwargs) <= {"dtype"} and (decode := decoder_like(func)):
            return decode(args[0])
        return map_blocks(func, *args, **kwargs)

    def apply_gufunc(self, func: Callable[..., Any], signature: str, *args: Any, **kwargs: Any) -> Any:
        # Unless Dask is installed, xarray's quantile comes this way, though it calls the array's own namespace.
        if getattr(getattr(func, "func", None), "__qualname__", "").startswith("Variable.quantile."):
            return func(*args).astype(np.float64)
        return apply_gufunc(func, signature, *args, **kwargs)

    def reduction(
        self,
        arr: ndarray,
        func: Callable[..., Any],
        combine_func: Callable[..., Any] | None = None,
        aggregate_func: Callable[..., Any] | None = None,
        axis: int | Sequence[int] | None = None,
        dtype: Any = None,
        keepdims: bool = False,
    ) -> ndarray:
        """`func` reduces each chunk to an array, and `aggregate_func` reduces those at once, without `combine_func`."""
        axes = normalize_axis_tuple(range(arr.ndim) if axis is None else axis, arr.ndim)
        # xarray's functions for first() and last() use pandas, which cannot read a GPU's block.
        operation = func.keywords.get("op") if isinstance(func, functools.partial) else None
        if operation in (nputils.nanfirst, nputils.nanlast) and len(axes) == 1:
            arr = _first_valid(arr, axes[0], operation is nputils.nanlast)
        else:
            for step in (func, aggregate_func or func):
                chunks = [1 if each in axes else own for each, own in enumerate(arr.chunks)]
                arr = map_blocks(step, arr, axis=axes, keepdims=True, chunks=chunks, dtype=dtype)
                arr = self.rechunk(arr, dict.fromkeys(axes, -1))
        return arr if keepdims else arr[tuple(0 if each in axes else slice(None) for each in range(arr.ndim))]

    def shuffle(self, x: ndarray, indexer: list[list[int]], axis: int, chunks: Any) -> ndarray:
        """Reorders the axis so that each group of positions lies within one chunk."""
        if chunks not in (None, "auto"):
            raise NotImplementedError("shoal chooses the chunks of a shuffle itself")
        lengths, longest = [0], max(x.chunks[axis])
        for group in indexer:
            if lengths[-1] and lengths[-1] + len(group) > longest:
                lengths.append(0)
            lengths[-1] += len(group)
        order = np.fromiter(itertools.chain.from_iterable(indexer), np.int64)
        return self.rechunk(_native.take_listed(x, order, axis), {axis: tuple(lengths)})

    def store(self, sources: Any, targets: Any, **kwargs: Any) -> Any:
        """With `compute=False` it gives Dask's `delayed`, since xarray builds its own result from that."""
        if isinstance(sources, ndarray):
            sources, targets = [sources], [targets]
        regions = kwargs.get("regions")
        regions = regions if isinstance(regions, list) else [regions] * len(sources)
        snapshots = [source.copy() for source in sources]

        def write() -> None:
            store(snapshots, targets, regions)

        if kwargs.get("compute", True):
            return write()
        return importlib.import_module("dask").delayed(write, pure=False)()
