"""Has the workers write arrays to files and stores."""

import functools
import json
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from shoal import _native
from shoal._client import PendingWrite, current, with_bar
from shoal._cluster import choice_among
from shoal._contents import ArrayInfo, contents_at
from shoal._errors import Cancelled, Error
from shoal._locations import Location, is_zarr_array, locate, names_in
from shoal.array._ndarray import asarray, ndarray
from shoal.array._storage import Path, is_regular, open_stored

__all__ = ["save", "to_npy", "to_zarr", "write_zarr_group"]

# The options of to_zarr that have other names in the library.
_FIELDS = {"zarr_format": "format", "order": "fortran_order", "endian": "big_endian"}
_GROUP_FILES = ("zarr.json", ".zgroup")


class ZarrWrite(NamedTuple):
    """`options` are those of the library."""

    values: ndarray
    location: Location
    options: dict[str, Any]


def write_together(writes: Sequence[ZarrWrite]) -> None:
    """Work that the arrays share is done once."""
    options = [{**each.options, "store": each.location.store} for each in writes]
    urls = [each.location.url for each in writes]
    _native.to_zarr(current(), [each.values for each in writes], urls, options)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"attributes: JSON cannot hold a {type(value).__name__}")
    return value.tolist()


def _json_of(attributes: Mapping[str, Any] | None) -> str | None:
    return None if attributes is None else json.dumps(dict(attributes), default=_plain)


def _writable(url: Any, component: str | int | None, storage_options: Mapping[str, Any] | None) -> Location:
    location = locate(url, component, storage_options)
    if location.is_read_only:
        raise ValueError(f"the store of {location} was opened only for reading")
    return location


def array_at(location: Location) -> ArrayInfo:
    """Raises unless it is a Zarr array that shoal can open."""
    contents = contents_at(location.url, location.store)
    if not contents.format.startswith("Zarr") or [each.name for each in contents.arrays] != [""]:
        raise ValueError(f"{location} is not a Zarr array")
    if problem := contents.arrays[0].problem:
        raise ValueError(f"{location}: {problem}")
    return contents.arrays[0]


def region_write(values: ndarray, location: Location, target: ArrayInfo, region: Any) -> ZarrWrite:
    """The values must fill the region, which is a tuple of slices and integers."""
    keys = region if isinstance(region, tuple) else () if region is None else (region,)
    if (gap := next((place for place, key in enumerate(keys) if key is ...), None)) is not None:
        keys = (*keys[:gap], *[slice(None)] * (len(target.shape) - len(keys) + 1), *keys[gap + 1 :])
    if len(keys) > len(target.shape):
        raise IndexError(f"the region has {len(keys)} axes, and the array has {len(target.shape)}")
    spans, shape = [], []
    for key, length in zip([*keys, *[slice(None)] * (len(target.shape) - len(keys))], target.shape, strict=True):
        if isinstance(key, slice):
            spans.append(range(length)[key])
            shape.append(len(spans[-1]))
        elif -length <= (index := operator.index(key)) < length:
            spans.append(range(index % length, index % length + 1))
        else:
            raise IndexError(f"the region's index {index} is out of range for a length of {length}")
    if any(span.step != 1 for span in spans):
        raise NotImplementedError("the slices of a region must have a step of 1")
    if values.shape != tuple(shape):
        raise ValueError(f"an array of shape {values.shape} does not fill a region of shape {tuple(shape)}")
    values = values[tuple(slice(None) if isinstance(key, slice) else None for key in keys)]
    return ZarrWrite(values.astype(target.dtype), location, {"region_start": [span.start for span in spans]})


def _lengths(option: str, given: Any, shape: tuple[int, ...]) -> list[int] | None:
    """One length stands for every axis, and -1 for a whole axis. An array's own `chunks` do, if they are regular."""
    if given is None or (isinstance(given, str) and given == "auto"):
        return None
    lengths = list(given) if np.iterable(given) else [given] * len(shape)
    if len(lengths) != len(shape):
        raise ValueError(f"to_zarr: {option} has {len(lengths)} lengths for shape {shape}")
    for axis, cut in enumerate(lengths):
        if isinstance(cut, tuple | list):
            if not is_regular(cut):
                raise ValueError(f"to_zarr: {option} must be equal along axis {axis}, but for a shorter last one")
            lengths[axis] = max(cut[0], 1)
    return [max(whole, 1) if each in (-1, None) else each for each, whole in zip(lengths, shape, strict=True)]


def _holds_something(location: Location) -> bool:
    try:
        contents_at(location.url, location.store)
    except Error as error:
        if isinstance(error, Cancelled):
            raise
        return False
    return True


def _write_new(write: ZarrWrite, groups: Sequence[Location]) -> None:
    """The groups above it are made last, so that a failure leaves none."""
    try:
        write_together([write])
    except Error as error:
        if "overwrite is not set" in str(error):
            error.add_note("to change a part of it, pass region=; to lengthen it, use xarray's append_dim")
        raise
    # A group on disk is known to be there, and is left alone. One in a bucket is written again as it is.
    groups = [each for each in groups if not any(os.path.exists(f"{each.url}/{name}") for name in _GROUP_FILES)]
    if groups:
        zarr_format = int(contents_at(write.location.url, write.location.store).format.removeprefix("Zarr "))
        for group in groups:
            _native.write_zarr_group(group.url, {"format": zarr_format, "store": group.store})


def to_zarr(
    arr: Any,
    url: Any,
    component: str | int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    region: Any = None,
    compute: bool = True,
    return_stored: bool = False,
    *,
    mode: Literal["a", "r+", "w", "w-"] = "a",
    zarr_format: int | None = None,
    dtype: Any = None,
    chunks: Any = None,
    shards: Any = None,
    compressor: str | None = "zstd",
    level: int | None = None,
    checksum: bool = False,
    order: Literal["C", "F"] = "C",
    endian: Literal["little", "big"] = "little",
    fill_value: Any = 0,
    dimension_names: Sequence[str] | None = None,
    attributes: Mapping[str, Any] | None = None,
    progress: bool = False,
    timeout: float | None = None,
    priority: int = 0,
) -> Any:
    """Has the workers write a Zarr array to a path, an s3:// URL or a store. `storage_options` has s3fs's names.

    An array that is there is replaced only with `overwrite` or `mode="w"`. With a `region` of slices, with `mode="r+"`,
    or if `url` is a `zarr.Array`, the values go into the array that is there, and the options for a new one raise.
    `compressor` is "zstd", "gzip", "zlib", "blosc", "blosc:lz4" and the like, or None.

    With `compute=False` it gives an object whose `compute()` writes the values. An array that is to be replaced stays
    until then, and where there is none, an empty one is made at once.
    With `return_stored` it gives the written values as an array that reads them from the store.
    """
    values, location = asarray(arr, dtype).copy(), _writable(url, component, storage_options)
    if return_stored and not compute:
        raise NotImplementedError("to_zarr: return_stored needs compute=True")
    if not isinstance(compressor, str | None):
        raise TypeError(f'to_zarr: compressor is a name such as "zstd" or "blosc:lz4", not {compressor!r}')
    if fill_value is None and zarr_format != 3:
        raise NotImplementedError("to_zarr: shoal always writes a fill value; give a number, such as 0 or NaN")
    choice_among("mode", mode, ("a", "r+", "w", "w-"))
    # By their names here, and without those that have their defaults.
    layout = {
        "zarr_format": zarr_format,
        "chunks": _lengths("chunks", chunks, values.shape),
        "shards": _lengths("shards", shards, values.shape),
        "compressor": None if compressor == "zstd" else compressor or "none",
        "level": level,
        "checksum": checksum or None,
        "order": choice_among("order", order, ("C", "F")) or None,
        "endian": choice_among("endian", endian, ("little", "big")) or None,
        "fill_value": None if type(fill_value) is int and fill_value == 0 else fill_value,
        "dimension_names": None if dimension_names is None else [name or "" for name in dimension_names],
        "attributes": _json_of(attributes),
    }
    given = {name: value for name, value in layout.items() if value is not None}
    call = {"timeout": timeout, "priority": priority}
    is_new = region is None and not is_zarr_array(url) and mode != "r+"
    if given and not is_new:
        raise ValueError(f"to_zarr: {', '.join(given)} cannot be set for an array that is there")
    replaces, names = overwrite or mode == "w", names_in(component)
    groups = [locate(url, "/".join(names[:depth]), storage_options) for depth in range(len(names))]
    options = {_FIELDS.get(name, name): value for name, value in given.items()} | call
    if is_new and not compute and not (replaces and _holds_something(location)):
        empty = _native.full_like(values, 0 if fill_value is None else fill_value, None)
        _write_new(ZarrWrite(empty, location, options | {"overwrite": False}), groups)
        is_new = False
    if is_new:
        write = functools.partial(_write_new, ZarrWrite(values, location, options | {"overwrite": replaces}), groups)
    else:
        part = region_write(values, location, array_at(location), region)
        write = functools.partial(write_together, [part._replace(options=part.options | call)])
    run = functools.partial(with_bar, write) if progress else write
    if not compute:
        return PendingWrite(run)
    run()
    if return_stored:
        chunks = values.chunks if region is None else None
        stored = open_stored("zarr", location.url, "", chunks, store=location.store)
        return stored if region is None else stored[region]
    return None


def write_zarr_group(
    url: Any,
    component: str | int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    *,
    zarr_format: int | None = None,
    attributes: Mapping[str, Any] | None = None,
    consolidate: bool = False,
) -> None:
    """Makes a Zarr group, or changes the one that is there. Its arrays stay. It needs no cluster.

    With `consolidate` it also stores the metadata of everything below it, so that a reader needs one request.
    """
    location = _writable(url, component, storage_options)
    options = {"format": zarr_format, "attributes": _json_of(attributes), "consolidate": consolidate}
    _native.write_zarr_group(location.url, {**options, "store": location.store})


def to_npy(arr: Any, path: Path) -> None:
    """Has the workers write a .npy file at exactly this path."""
    _native.to_npy(current(), arr, path)


def save(file: Path, arr: Any) -> None:
    """Has the workers write a .npy file. That suffix is added if the name lacks it."""
    to_npy(arr, os.fsdecode(file).removesuffix(".npy") + ".npy")
