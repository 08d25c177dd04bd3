"""Dask's `store`, which fills arrays of other libraries."""

from typing import Any

from shoal import _xarray_writing
from shoal._client import PendingWrite
from shoal.array._ndarray import asarray, ndarray

__all__ = ["store"]


def store(sources: Any, targets: Any, lock: Any = True, regions: Any = None, compute: bool = True) -> Any:
    """Writes an array, or each of a list, into a target of its shape, or into a region, which is a tuple of slices.

    The workers write a `zarr.Array`. This process fills any other target, one row of chunks at a time, so `lock`
    changes nothing. With `compute=False` it gives an object whose `compute()` writes.
    """
    if isinstance(sources, ndarray):
        sources, targets = [sources], [targets]
    sources = [asarray(source).copy() for source in sources]
    regions = regions if isinstance(regions, list) else [regions] * len(sources)
    if not len(sources) == len(targets) == len(regions):
        raise ValueError(f"store: there are {len(sources)} sources, {len(targets)} targets and {len(regions)} regions")
    for source, target, region in zip(sources, targets, regions, strict=True):
        if not isinstance(region, tuple | None) or not all(isinstance(key, slice) for key in region or ()):
            raise TypeError(f"store: a region is a tuple of slices, not {region!r}")
        shape = list(target.shape)
        for axis, key in enumerate(region or ()):
            shape[axis] = len(range(shape[axis])[key])
        if source.shape != tuple(shape):
            raise ValueError(f"store: an array of shape {source.shape} does not fill a region of shape {tuple(shape)}")
    write = PendingWrite(lambda: _xarray_writing.store(sources, targets, regions))
    return write.compute() if compute else write
