"""What a file or a store holds."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from shoal import _native
from shoal._locations import locate


class GroupInfo(NamedTuple):
    name: str
    attributes: dict[str, Any]


class ArrayInfo(NamedTuple):
    """`name` is empty if the inspected location is the array itself. `problem` is why shoal cannot open it, if so."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    chunks: tuple[int, ...]
    shards: tuple[int, ...]
    codecs: list[str]
    dimension_names: list[str]
    attributes: dict[str, Any]
    problem: str


class Contents(NamedTuple):
    """Groups and arrays are each sorted by name."""

    format: str
    groups: list[GroupInfo]
    arrays: list[ArrayInfo]


def contents_at(url: str, store: Mapping[str, Any]) -> Contents:
    form, groups, arrays = _native.inspect(url, store)
    return Contents(
        form,
        [GroupInfo(name, json.loads(attributes)) for name, attributes in groups],
        [ArrayInfo._make([*fields, json.loads(attributes), problem]) for *fields, attributes, problem in arrays],
    )


def inspect(url: Any, storage_options: Mapping[str, Any] | None = None) -> Contents:
    """Describes the arrays of a Zarr store, or of an HDF5, NetCDF, .npy or .npz file. It needs no cluster."""
    location = locate(url, None, storage_options)
    return contents_at(location.url, location.store)
