"""Which chunks of its inputs each call of `map_blocks` gets, and which chunk of the result it makes."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from shoal.array._block_calls import Input, chunks_seen, with_chunks
from shoal.array._halos import Chunks, Lengths, starts_of


class Layout(NamedTuple):
    """The grid of calls has the inputs' axes, and each new axis that has several chunks."""

    counts: Lengths
    inputs: list[Input]
    output_axes: list[int | None]  # of the grid; None for a new axis with one chunk
    output_chunks: Chunks


def _paired(inputs: Sequence[Input], rank: int, dropped: Sequence[int]) -> list[Input]:
    """A dropped axis becomes one chunk. Axes of one length are cut like the first of them that has several chunks."""
    cuts: dict[tuple[int, int], Lengths] = {}
    paired = []
    for given in inputs:
        chunks = []
        for axis, lengths in enumerate(given.array.chunks, rank - given.array.ndim):
            if axis in dropped:
                lengths = (sum(lengths),)
            chunks.append(cuts.setdefault((axis, sum(lengths)), lengths) if len(lengths) > 1 else lengths)
        paired.append(given._replace(array=with_chunks(given.array, chunks)))
    return paired


def _widest_chunks(all_chunks: Sequence[Chunks], rank: int) -> list[Lengths]:
    """Along each axis, those of the first input that has the most."""
    widest = []
    for axis in range(-rank, 0):
        found = [chunks[axis] for chunks in all_chunks if len(chunks) >= -axis]
        widest.append(max(found, key=lambda lengths: (len(lengths), lengths != (1,))))
        if any(len(lengths) not in (1, len(widest[-1])) for lengths in found):
            raise ValueError(
                f"map_blocks: along axis {rank + axis} the arrays have {[len(each) for each in found]} chunks; "
                "each needs the same number, or one"
            )
    return widest


def _lengths(given: Any, count: int | None, axis: int) -> Lengths:
    """From an item of `chunks=`. A new axis has no `count`."""
    listed = list(given) if isinstance(given, Iterable) else [given] * (count or 1)
    if np.isnan(listed).any():
        raise NotImplementedError(
            "map_blocks: chunks= cannot hold NaN, because a shoal array always knows its shape; to drop elements, "
            "have the function make a mask, and select with a[mask]"
        )
    lengths = tuple(map(operator.index, listed))
    if count not in (None, len(lengths)):
        raise ValueError(f"map_blocks: axis {axis} has {count} blocks, but chunks= lists {len(lengths)}")
    return lengths


def lay_out(inputs: Sequence[Input], chunks: Any, drop_axis: Any, new_axis: Any, with_halos: bool) -> Layout:
    """Without `chunks`, the result's chunks are like the inputs', `with_halos` or without."""
    rank = max((given.array.ndim for given in inputs), default=0)
    dropped = normalize_axis_tuple(() if drop_axis is None else drop_axis, rank, "drop_axis")
    inputs = _paired(inputs, rank, dropped)
    widest = _widest_chunks([chunks_seen(given) if with_halos else given.array.chunks for given in inputs], rank)

    # The inputs' axes are labelled from 0, and the new ones from `rank`.
    labels = [axis for axis in range(rank) if axis not in dropped]
    if new_axis is None:
        new_axis = range(0 if chunks is None else len(chunks) - len(labels))
    new_axis = list(new_axis) if isinstance(new_axis, Iterable) else [new_axis]
    for axis in sorted(normalize_axis_tuple(new_axis, len(labels) + len(new_axis), "new_axis")):
        labels.insert(axis, rank + axis)
    if chunks is None:
        chunks = [widest[label] if label < rank else 1 for label in labels]
    if len(chunks) != len(labels):
        raise ValueError(f"map_blocks: chunks= is for {len(chunks)} axes, but the result has {len(labels)}")
    output_chunks = tuple(
        _lengths(chunks[axis], len(widest[label]) if label < rank else None, axis) for axis, label in enumerate(labels)
    )

    grid, counts, place = list(range(rank)), list(map(len, widest)), 0
    for label, lengths in zip(labels, output_chunks, strict=True):
        if label >= rank and len(lengths) > 1:
            grid.insert(place, label)
            counts.insert(place, len(lengths))
        place = grid.index(label) + 1 if label in grid else place
    inputs = [given._replace(axes=tuple(map(grid.index, range(rank - given.array.ndim, rank)))) for given in inputs]
    output_axes = [grid.index(label) if label in grid else None for label in labels]
    return Layout(tuple(counts), inputs, output_axes, output_chunks)


def _starts(chunks: Chunks) -> list[Any]:
    """As NumPy arrays, since each call unpickles them."""
    return [np.array(starts_of(lengths)) for lengths in chunks]


def _describe(starts: Sequence[Any], location: Sequence[int]) -> dict[str, Any]:
    return {
        "shape": tuple(int(along[-1]) for along in starts),
        "num-chunks": tuple(len(along) - 1 for along in starts),
        "array-location": [(int(along[i]), int(along[i + 1])) for along, i in zip(starts, location, strict=True)],
        "chunk-location": tuple(location),
    }


class Locator:
    """Tells a call where it is, as Dask's `block_id` and `block_info` do. Both count halos as parts of the arrays."""

    def __init__(self, layout: Layout, stored_chunks: Chunks, positions: Sequence[int]) -> None:
        """`positions` are those of the first inputs among the function's arguments."""
        self.stored_starts = _starts(stored_chunks)
        self.output_starts = _starts(layout.output_chunks)
        self.output_axes = layout.output_axes
        self.inputs = {
            position: (given.axes, _starts(chunks_seen(given)))
            for position, given in zip(positions, layout.inputs, strict=False)
        }

    def block_id(self, offset: Sequence[int]) -> Lengths:
        """For the offset of the result's chunk. No call makes an empty chunk, so the offset is unique."""
        return tuple(
            int(starts[:-1].searchsorted(at, "right")) - 1
            for starts, at in zip(self.stored_starts, offset, strict=True)
        )

    def block_info(self, offset: Sequence[int], dtype: Any) -> dict[int | None, dict[str, Any]]:
        location = self.block_id(offset)
        cell = dict(zip(self.output_axes, location, strict=True))
        info: dict[int | None, dict[str, Any]] = {}
        for position, (axes, starts) in self.inputs.items():
            own = [cell[axis] if len(along) > 2 else 0 for axis, along in zip(axes, starts, strict=True)]
            info[position] = _describe(starts, own)
        info[None] = output = _describe(self.output_starts, location)
        output.update({"chunk-shape": tuple(stop - start for start, stop in output["array-location"]), "dtype": dtype})
        return info
