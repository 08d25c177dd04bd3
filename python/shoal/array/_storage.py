"""Arrays in files and stores, which the workers read when they need them. Opening reads only metadata."""

import contextlib
import os
import re
import types
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from shoal import _native
from shoal._client import current
from shoal._contents import inspect
from shoal._errors import Cancelled, Error, InvalidArgument
from shoal._locations import is_a, is_zarr_array, locate
from shoal.array._chunks import native_chunks
from shoal.array._ndarray import asarray, ndarray

__all__ = ["from_hdf5", "from_netcdf", "from_npy", "from_npz", "from_zarr", "load"]

Path = str | os.PathLike[str]


def _listed(paths: Any) -> list[Any]:
    """In their own order. A set and a search of a folder, such as `Path.glob`, have none, and so are sorted."""
    if isinstance(paths, types.GeneratorType):
        is_search = paths.gi_frame and paths.gi_frame.f_globals.get("__name__") in ("pathlib", "glob")
        return sorted(paths) if is_search else list(paths)
    if isinstance(paths, set | frozenset):
        return sorted(paths)
    return list(paths) if isinstance(paths, list | tuple | np.ndarray) else [paths]


def _advise(error: Error, form: str, paths: list[Any]) -> None:
    names = [os.fsdecode(path) for path in paths]
    if any("://" not in name and set(name) & set("*?[") and not os.path.exists(name) for name in names):
        error.add_note("shoal does not expand patterns; pass sorted(glob.glob(pattern))")
    if form == "hdf5" and re.search("not supported|need the filter", str(error)):
        error.add_note("from_array of an h5py dataset reads it through h5py, all at once")


def is_regular(cut: Any) -> bool:
    """Whether the lengths are equal, but for a shorter last one."""
    return len(set(cut[:-1])) <= 1 and bool(cut[-1] <= cut[0])


def _chunks_of_each(chunks: Any, first: ndarray, axis: int) -> Any:
    """For files that differ in their lengths along the axis. There, a length is kept as a rule, and not as cuts."""
    cuts = native_chunks(chunks, first.shape, first.dtype)
    if not isinstance(cuts, tuple) or not all(map(is_regular, cuts)):
        return cuts
    lengths = [max(cut[0], 1) if len(cut) > 1 else -1 for cut in cuts]
    if isinstance(chunks, dict):
        chunks = [chunks.get(each, chunks.get(each - first.ndim)) for each in range(first.ndim)]
    if isinstance(chunks, tuple | list) and -first.ndim <= axis < first.ndim == len(chunks):
        lengths[axis] = chunks[axis] if hasattr(type(chunks[axis]), "__index__") else lengths[axis]
    return lengths


def open_stored(form: str, paths: Any, name: str, chunks: Any, **options: Any) -> ndarray:
    """`options` are those of the library."""
    paths = _listed(paths)
    client, options = current(), {"store": {}, **options}

    def opened(paths: list[Any], chunks: Any) -> ndarray:
        try:
            return asarray(_native.open_stored(client, form, paths, name, chunks, options)).copy()
        except Error as error:
            _advise(error, form, paths)
            raise

    if chunks is None or (isinstance(chunks, str | tuple) and chunks in ("auto", ())):
        return opened(paths, None)
    # Opening lists the stored chunks, so a second one, for the shape, is spared where the library knows the form.
    if type(chunks) is int or (type(chunks) is tuple and set(map(type, chunks)) == {tuple}):
        return opened(paths, chunks)
    if type(chunks) is tuple and set(map(type, chunks)) == {int}:
        with contextlib.suppress(InvalidArgument):  # for an array with one axis, several lengths are its cuts
            return opened(paths, chunks)
    first = opened(paths[:1], None)
    if len(paths) > 1:
        return opened(paths, _chunks_of_each(chunks, first, options["axis"]))
    return opened(paths, native_chunks(chunks, first.shape, first.dtype))


def from_zarr(
    url: Any,
    component: str | int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    chunks: Any = None,
    name: object = None,
    inline_array: object = None,
    *,
    dtype: Any = None,
    mask_and_scale: bool = False,
    axis: int = 0,
) -> ndarray:
    """A Zarr array, by its path, its s3:// or https:// URL, its store or its `zarr.Array`. A list is joined on `axis`.

    `component` is its path within a group, and `storage_options` has s3fs's names. By default the chunks are multiples
    of the stored ones. `mask_and_scale` applies `_FillValue`, `missing_value`, `scale_factor` and `add_offset`.
    `name` and `inline_array` change nothing.
    """
    locations = [locate(each, component, storage_options) for each in _listed(url)]
    store = locations[0].store if locations else {}
    if any(each.store != store for each in locations):
        raise ValueError("from_zarr: the stores of a list must have the same options")
    urls = [each.url for each in locations]
    return open_stored("zarr", urls, "", chunks, dtype=dtype, mask_and_scale=mask_and_scale, axis=axis, store=store)


def from_hdf5(
    path: Path | Iterable[Path],
    name: str,
    chunks: Any = None,
    *,
    dtype: Any = None,
    mask_and_scale: bool = False,
    axis: int = 0,
) -> ndarray:
    """A dataset of an HDF5 file. Those of a list of files are joined along `axis`, and each is cut into `chunks`."""
    return open_stored("hdf5", path, name, chunks, dtype=dtype, mask_and_scale=mask_and_scale, axis=axis)


def from_netcdf(
    path: Path | Iterable[Path],
    name: str,
    chunks: Any = None,
    *,
    dtype: Any = None,
    mask_and_scale: bool = False,
    axis: int = 0,
) -> ndarray:
    """A variable of a NetCDF file, 4 or classic, or of a list of them. In a group, its name is "group/variable"."""
    return open_stored("netcdf", path, name, chunks, dtype=dtype, mask_and_scale=mask_and_scale, axis=axis)


def from_npz(
    path: Path | Iterable[Path], name: str, chunks: Any = None, *, dtype: Any = None, axis: int = 0
) -> ndarray:
    """A member of a .npz file, or of a list of them, by the name that NumPy gives it."""
    return open_stored("npz", path, name, chunks, dtype=dtype, axis=axis)


def from_npy(path: Path, chunks: Any = None) -> ndarray:
    """The array of a .npy file."""
    client = current()
    opened = _native.open_npy(client, path, None)
    if chunks is not None:
        opened = _native.open_npy(client, path, native_chunks(chunks, opened.shape, opened.dtype))
    return asarray(opened).copy()


class NpzFile(Mapping[str, ndarray]):
    """The members of a .npz file, each of which is opened when it is asked for."""

    def __init__(self, path: Path, chunks: Any) -> None:
        self._path, self._chunks = os.path.abspath(path), chunks
        self.files = [each.name for each in inspect(self._path).arrays]

    def __getitem__(self, name: str) -> ndarray:
        if name not in self:
            raise KeyError(name)
        return from_npz(self._path, name, self._chunks)

    def __contains__(self, name: object) -> bool:
        return name in self.files

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        """Does nothing, since this process holds no file open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def load(file: Path, mmap_mode: str | None = None, *, chunks: Any = None) -> Any:
    """The array of a .npy file, or a mapping of those of a .npz file. Writes to them never reach the file."""
    if mmap_mode not in (None, "r", "c"):
        raise NotImplementedError(f"load: shoal cannot write to a file through mmap_mode={mmap_mode!r}")
    if os.fsdecode(file).endswith(".npz"):
        return NpzFile(file, chunks)
    opened = from_npy(file, chunks)
    return _native.read_only(opened) if mmap_mode == "r" else opened


def open_like(other: Any, form: str, path: Any, name: str, chunks: Any, instead: str) -> ndarray | None:
    """Opens the array that another library has open. If shoal cannot, a warning says what is done `instead`."""
    try:
        cuts = native_chunks(chunks, other.shape, other.dtype)
        opened = from_zarr(path, chunks=cuts) if form == "zarr" else open_stored(form, path, name, cuts)
    except (Error, TypeError) as error:
        if isinstance(error, Cancelled):
            raise
        reason = str(error)
    else:
        if opened.shape == other.shape and opened.dtype == other.dtype.newbyteorder("="):
            return opened
        reason = f"it finds {opened.dtype} of shape {opened.shape}, and not {other.dtype} of shape {other.shape}"
    warnings.warn(f"{instead}, because shoal cannot open the array: {reason}", stacklevel=3)
    return None


def open_foreign(x: Any, chunks: Any) -> ndarray | None:
    """The array of a `zarr.Array` or of an h5py dataset, unless its values can only be reached from this process."""
    instead = "from_array reads all the values at once"
    if is_zarr_array(x) and not is_a(x.store, "zarr", "MemoryStore"):
        return open_like(x, "zarr", x, "", chunks, instead)
    # A file that is open for writing may not hold its latest values.
    if is_a(x, "h5py", "Dataset") and x.file.mode == "r" and x.file.driver == "sec2" and x.name and x.shape is not None:
        return open_like(x, "hdf5", x.file.filename, x.name, chunks, instead) if _is_at_its_path(x.file) else None
    return None


def _is_at_its_path(file: Any) -> bool:
    """The working directory may have changed since h5py opened it, or another file may have taken its name."""
    try:
        return os.path.samestat(os.fstat(file.id.get_vfd_handle()), os.stat(file.filename))
    except OSError:
        return False
