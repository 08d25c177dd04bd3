"""Takes apart xarray's lazy view of a file's variable, and builds the same values from shoal's own functions.

The classes and functions here are private to xarray. Each is known by its exact name and arguments, and anything else
gives None, so that the workers call xarray's own code.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from shoal import _native
from shoal._dtypes import DTYPES
from shoal._locations import is_a, is_zarr_array
from shoal.array._ndarray import asarray, ndarray
from shoal.array._storage import open_like
from shoal.array._views import broadcast_to

Step = Callable[[ndarray], ndarray]

_INSTEAD = "the workers read through Python"
_TRANSPARENT = ("ImplicitToExplicitIndexingAdapter", "MemoryCachedArray", "CopyOnWriteArray", "NativeEndiannessArray")
_NETCDF = ("NetCDF4ArrayWrapper", "ScipyArrayWrapper", "H5NetCDFArrayWrapper")


def is_supported(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind != "T" and dtype.newbyteorder("=") in DTYPES


def _masked(values: ndarray, encoded_fill_values: Any, decoded_fill_value: Any, dtype: Any) -> ndarray:
    values = values.astype(dtype)
    for fill in encoded_fill_values:
        values = _native.where(values == fill, values.dtype.type(decoded_fill_value), values)
    return values


def _scaled(values: ndarray, scale_factor: Any, add_offset: Any, dtype: Any) -> ndarray:
    """In place, as in xarray, so that each step is rounded to the dtype."""
    values = values.astype(dtype).copy()
    if scale_factor is not None:
        values *= scale_factor
    if add_offset is not None:
        values += add_offset
    return values


def decoder_like(function: Any) -> Step | None:
    """shoal's form of a function with which xarray decodes a variable."""
    if type(function) is not functools.partial or function.args or function.keywords.get("dtype") is None:
        return None
    given, names = function.keywords, set(function.keywords) - {"dtype"}
    name = f"{getattr(function.func, '__module__', '')}.{getattr(function.func, '__name__', '')}"
    if function.func is np.asarray and not names:
        step, numbers = lambda values: values.astype(given["dtype"]), []
    elif name == "xarray.coding.variables._apply_mask" and names == {"encoded_fill_values", "decoded_fill_value"}:
        step, numbers = functools.partial(_masked, **given), [*given["encoded_fill_values"]]
    elif name == "xarray.coding.variables._scale_offset_decoding" and names == {"scale_factor", "add_offset"}:
        step, numbers = functools.partial(_scaled, **given), [given[each] for each in names if given[each] is not None]
    else:
        return None
    dtypes = [np.dtype(given["dtype"]), *(np.asarray(each).dtype for each in numbers)]
    return step if all(map(is_supported, dtypes)) else None


def _as_slice(positions: Any) -> Any:
    """A slice for positions that follow each other, since a slice moves no values."""
    if isinstance(positions, np.ndarray) and positions.size and positions[0] >= 0 and (np.diff(positions) == 1).all():
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions


def _each_axis(values: ndarray, keys: Any) -> ndarray:
    """Outer indexing. Slices and integers go first, so that only what they leave is read."""
    keys = list(map(_as_slice, keys))
    values = values[*(slice(None) if isinstance(key, np.ndarray) else key for key in keys), ...]
    for axis, key in enumerate(key for key in keys if isinstance(key, np.ndarray | slice)):
        if isinstance(key, np.ndarray):
            values = values[*[slice(None)] * axis, key]
    return values


def _without_repeats(key: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Undoes broadcasting."""
    for axis in range(key.ndim):
        first = key[*[slice(None)] * axis, :1]
        key = first if (key == first).all() else key
    return key


def _permuted(lazy: Any) -> Step | None:
    """xarray writes a transpose as vectorised indexing, in which each axis's positions vary along one axis."""
    keys = lazy.key.tuple
    if not all(isinstance(key, np.ndarray) and key.ndim == lazy.ndim for key in keys):
        return None
    keys = list(map(_without_repeats, keys))
    varying = [[axis for axis, length in enumerate(key.shape) if length != 1] for key in keys]
    axes = [axis for own in varying for axis in own]
    if any(len(own) > 1 for own in varying) or len(set(axes)) < len(axes):
        return None
    order, shape = sorted(range(len(keys)), key=varying.__getitem__), np.broadcast(*keys).shape

    def step(values: ndarray) -> ndarray:
        chosen = _each_axis(values, [key.ravel() for key in keys])
        return broadcast_to(chosen.transpose(order).reshape(shape), lazy.shape)

    return step


def _open_netcdf(lazy: Any, chunks: Any) -> ndarray | None:
    manager = lazy.datastore._manager
    if not is_a(manager, "xarray", "CachingFileManager") or manager._mode != "r" or not manager._args:
        return None
    path = manager._args[0]
    if not isinstance(path, str) or not os.path.isabs(path) or manager._kwargs.get("memory") is not None:
        return None
    group = (getattr(lazy.datastore, "_group", None) or "").strip("/")
    # The lock is xarray's for the NetCDF and HDF5 libraries, which this process may share with it.
    with lazy.datastore.lock:
        return open_like(lazy, "netcdf", path, f"{group}/{lazy.variable_name}".lstrip("/"), chunks, _INSTEAD)


def _step_of(lazy: Any) -> Step | None:
    if is_a(lazy, "xarray", "LazilyIndexedArray"):
        return functools.partial(_each_axis, keys=lazy.key.tuple)
    if is_a(lazy, "xarray", "LazilyVectorizedIndexedArray"):
        return _permuted(lazy)
    if is_a(lazy, "xarray", "_ElementwiseFunctionArray"):
        return decoder_like(lazy.func)
    if is_a(lazy, "xarray", "BoolTypeArray"):
        return lambda values: values.astype(bool)
    return (lambda values: values) if any(is_a(lazy, "xarray", name) for name in _TRANSPARENT) else None


def unwrapped(lazy: Any, chunks: Any) -> ndarray | None:
    """An array of the same values, in `chunks` if that comes for free, and otherwise in any."""
    if not is_supported(getattr(lazy, "dtype", None)):
        return None
    if is_a(lazy, "xarray", "NumpyIndexingAdapter"):
        return asarray(lazy.array, chunks=chunks)
    if is_a(lazy, "xarray", "ZarrArrayWrapper") and is_zarr_array(array := lazy.get_array()):
        return open_like(lazy, "zarr", array, "", chunks, _INSTEAD)
    if any(is_a(lazy, "xarray", name) for name in _NETCDF):
        return _open_netcdf(lazy, chunks)
    if not (step := _step_of(lazy)):
        return None
    inner = unwrapped(lazy.array, chunks if lazy.array.shape == lazy.shape else None)
    if inner is None:
        return None
    values = step(inner)
    return values if values.shape == lazy.shape and values.dtype == lazy.dtype.newbyteorder("=") else None
