"""From what names a Zarr store in Python to a path or URL that the workers can open. Nothing here imports zarr."""

import os
import re
import urllib.parse
from collections.abc import Mapping
from typing import Any

# s3fs's names, and the library's.
_OPTIONS = {
    "anon": "anonymous",
    "key": "access_key",
    "secret": "secret_key",
    "token": "session_token",
    "profile": "profile",
    "endpoint_url": "endpoint_url",
}
_CLIENT_OPTIONS = {"endpoint_url": "endpoint_url", "region_name": "region"}


class NoLocation(TypeError):
    """The object has no path or URL, as a store in memory has none."""


class Location:
    """A path or URL, with the library's options for its store. Either may hold credentials, which it never shows."""

    def __init__(self, url: str, store: dict[str, Any], is_read_only: bool = False) -> None:
        self.url, self.store, self.is_read_only = url, store, is_read_only

    def __repr__(self) -> str:
        return repr(_split_query(re.sub(r"(?<=://).*@", "", self.url))[0])


def _split_query(url: str) -> tuple[str, str, str]:
    return url.partition("?") if "://" in url else (url, "", "")


def is_a(thing: Any, package: str, name: str) -> bool:
    """Whether it has exactly that class. One that derives from it may read other values."""
    return type(thing).__name__ == name and type(thing).__module__.partition(".")[0] == package


def is_zarr_array(thing: Any) -> bool:
    return is_a(thing, "zarr", "Array")


def _renamed(given: Mapping[str, Any], names: Mapping[str, str], what: str) -> dict[str, Any]:
    if unknown := [repr(name) for name in given if name not in names]:
        raise TypeError(f"{what}: shoal does not have {', '.join(unknown)}; it has {', '.join(names)}")
    return {names[name]: value for name, value in given.items() if value is not None}


def _store_options(storage_options: Mapping[str, Any] | None) -> dict[str, Any]:
    options = _renamed(storage_options or {}, {**_OPTIONS, "client_kwargs": "client"}, "storage_options")
    return _renamed(options.pop("client", {}), _CLIENT_OPTIONS, "client_kwargs") | options


def _in_file_system(system: Any, path: str) -> tuple[str, dict[str, Any]]:
    """For a file system of fsspec."""
    system = system.sync_fs if is_a(system, "fsspec", "AsyncFileSystemWrapper") else system
    if is_a(system, "fsspec", "LocalFileSystem"):
        return path, {}
    options = {name: value for name, value in system.storage_options.items() if name != "asynchronous"}
    if is_a(system, "s3fs", "S3FileSystem"):
        return "s3://" + path.removeprefix("s3://").lstrip("/"), options
    if is_a(system, "fsspec", "HTTPFileSystem") and not options:
        return path, {}
    raise NoLocation(f"shoal's workers cannot open a store in this {type(system).__name__}")


def _of_store(store: Any) -> tuple[str, dict[str, Any]]:
    """A path or URL, and the storage options that belong to it."""
    if isinstance(store, str | bytes | os.PathLike):
        return os.fsdecode(store), {}
    if is_a(store, "zarr", "LocalStore"):
        return os.fspath(store.root.absolute()), {}
    if is_a(store, "zarr", "FsspecStore"):
        return _in_file_system(store.fs, store.path)
    if is_a(store, "fsspec", "FSMap"):
        return _in_file_system(store.fs, store.root)
    raise NoLocation(f"shoal's workers cannot open a {type(store).__name__}; give a path, or an s3:// or https:// URL")


def names_in(component: str | int | None) -> list[str]:
    return [] if component is None else [name for name in str(component).split("/") if name]


def locate(url: Any, component: str | int | None = None, storage_options: Mapping[str, Any] | None = None) -> Location:
    """`url` is a path, a URL, a store, or an array or a group of zarr-python."""
    parts = [component]
    if is_zarr_array(url) or is_a(url, "zarr", "Group"):
        url, parts = url.store, [url.path, component]
    root, own_options = _of_store(url)
    below = [name for part in parts for name in names_in(part)]
    if {".", ".."} & set(below):
        raise ValueError(f"the component {component!r} must not have . or .. in its path")
    if below:
        root, *query = _split_query(root)
        if root.startswith(("file://", "http://", "https://")):
            below = list(map(urllib.parse.quote, below))
        root = "/".join([root.rstrip("/") if root else ".", *below]) + "".join(query)
    store = _store_options({**own_options, **(storage_options or {})})
    return Location(root, store, getattr(url, "read_only", False))
