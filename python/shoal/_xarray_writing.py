"""Fills the arrays that xarray has made in a store or a file."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import shoal
from shoal._errors import Cancelled, Error
from shoal._locations import is_a, is_zarr_array, locate
from shoal.array._halos import starts_of
from shoal.array._ndarray import ndarray
from shoal.array._writing import ZarrWrite, array_at, region_write, write_together

Region = tuple[slice, ...] | None


def _by_workers(source: ndarray, target: Any, region: Region) -> ZarrWrite | None:
    """None if only this process can write the target."""
    if not is_zarr_array(target) or is_a(target.store, "zarr", "MemoryStore") or target.read_only:
        return None
    try:
        if target.config.write_empty_chunks:
            raise ValueError("it leaves out chunks that hold only the fill value, and write_empty_chunks is set")
        location = locate(target)
        return region_write(source, location, array_at(location), region)
    except (Error, TypeError, ValueError, NotImplementedError) as error:
        if isinstance(error, Cancelled):
            raise
        warnings.warn(f"the values pass through this process, because shoal cannot write them: {error}", stacklevel=1)
        return None


def _write_slabs(source: ndarray, target: Any, region: Region) -> None:
    """Fetches one row of chunks at a time."""
    if not source.ndim:
        target[region or ...] = source.compute()
        return
    first, *others = region or (slice(None),)
    rows = range(*first.indices(target.shape[0])) if region else range(source.shape[0])
    others += [slice(None)] * (source.ndim - 1 - len(others))
    for start, stop in itertools.pairwise(starts_of(source.chunks[0])):
        part = rows[start:stop]
        target[slice(part.start, part.stop, part.step), *others] = source[start:stop].compute()


def store(sources: Sequence[ndarray], targets: Sequence[Any], regions: Sequence[Region]) -> None:
    """The workers write Zarr arrays as they compute them. For other targets they keep the values, and this fetches."""
    native, others = [], []
    for source, target, region in zip(sources, targets, regions, strict=True):
        if write := _by_workers(source, target, region):
            native.append(write)
        else:
            others.append((source, target, region))
    if native:
        write_together(native)
    for source, (_, target, region) in zip(shoal.persist(*(each[0] for each in others)), others, strict=True):
        _write_slabs(source, target, region)
