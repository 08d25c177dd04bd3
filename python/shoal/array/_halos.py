"""The halo of a block: the elements around its chunk that `map_overlap` shows to a function."""

import itertools
import numbers
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from shoal._worker import Block

Lengths = tuple[int, ...]
Chunks = tuple[Lengths, ...]

# In the order of the library's Boundary. For any other boundary the library gives zeros, which `finish_block` mends.
_NATIVE_BOUNDARIES = {"nearest": 1, "reflect": 2, "periodic": 3}


class Halo(NamedTuple):
    """Along one axis of an array."""

    before: int
    after: int
    boundary: Any  # a name, or the constant past the edges
    length: int  # of the axis

    @property
    def depth(self) -> int:
        return max(self.before, self.after)

    @property
    def native_boundary(self) -> int:
        return _NATIVE_BOUNDARIES.get(self.boundary, 0) if self.depth else 0

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.boundary, str)

    @property
    def is_native(self) -> bool:
        """Whether the library's block needs no change."""
        return not self.depth or (self.boundary == 0 if self.is_constant else self.boundary != "none")

    def widths(self, is_first: bool, is_last: bool) -> tuple[int, int]:
        """How far a block reaches before its chunk, and after it."""
        stops = self.boundary == "none"
        return 0 if stops and is_first else self.before, 0 if stops and is_last else self.after

    def resize(self, lengths: Lengths, sign: int) -> Lengths:
        """The lengths of chunks with their halos added (1) or removed (-1)."""
        return tuple(n + sign * sum(self.widths(i == 0, i == len(lengths) - 1)) for i, n in enumerate(lengths))


NO_HALO = Halo(0, 0, "none", 0)


def _for_each_axis(name: str, given: Any, default: Any, ndim: int) -> list[Any]:
    if isinstance(given, dict):
        if not all(-ndim <= axis < ndim for axis in given):
            raise ValueError(f"map_overlap: {name} {given} names an axis that an array with {ndim} axes lacks")
        return [given.get(axis, given.get(axis - ndim, default)) for axis in range(ndim)]
    if not isinstance(given, tuple):
        return [default if given is None else given] * ndim
    if len(given) > ndim:
        raise ValueError(f"map_overlap: {name} is given for {len(given)} axes, but the array has {ndim}")
    return [*given, *[default] * (ndim - len(given))]


def halos_of(shape: Lengths, depth: Any, boundary: Any) -> tuple[Halo, ...]:
    """For Dask's `depth` and `boundary` of one array."""
    depths = _for_each_axis("depth", depth, 0, len(shape))
    boundaries = _for_each_axis("boundary", boundary, "none", len(shape))
    halos = []
    for length, reach, edge in zip(shape, depths, boundaries, strict=True):
        before, after = map(operator.index, reach if isinstance(reach, tuple) else (reach, reach))
        edge = "none" if edge is None else edge
        if not isinstance(edge, numbers.Number) and edge not in ("none", *_NATIVE_BOUNDARIES):
            raise ValueError(
                f"map_overlap: a boundary is 'none', 'periodic', 'reflect', 'nearest' or a number, not {edge!r}"
            )
        if min(before, after) < 0:
            raise ValueError(f"map_overlap: depth {reach} is negative")
        if before != after and edge != "none":
            raise NotImplementedError(f"map_overlap: the uneven depth {reach} needs the boundary 'none', not {edge!r}")
        halos.append(Halo(before, after, edge, length))
    return tuple(halos)


def merge_short_chunks(lengths: Lengths, least: int) -> Lengths:
    """Joins neighbours until each chunk has at least that length, or there is only one."""
    merged: list[int] = []
    for length in lengths:
        if merged and merged[-1] < least:
            merged[-1] += length
        else:
            merged.append(length)
    if len(merged) > 1 and merged[-1] < least:
        merged[-2:] = [sum(merged[-2:])]
    return tuple(merged)


def starts_of(lengths: Lengths) -> list[int]:
    """Where each chunk starts, and then where the last one ends."""
    return [0, *itertools.accumulate(lengths)]


def finish_block(block: Block, halos: Sequence[Halo]) -> Any:
    """On a worker: the block that the function sees, from the library's, which has each halo's depth on both sides."""
    values, is_copy = block.values, False
    for axis, halo in enumerate(halos):
        size, earlier = values.shape[axis], (slice(None),) * axis
        first_inside, end_inside = max(-block.offset[axis], 0), min(halo.length - block.offset[axis], size)
        if halo.boundary == "none":
            start, stop = halo.depth - halo.before, size - halo.depth + halo.after
            values = values[*earlier, max(start, first_inside) : min(stop, end_inside)] if halo.depth else values
        # In a corner, the later axis's constant wins, even if it is zero.
        elif halo.is_constant and (is_copy or not halo.is_native) and (first_inside > 0 or end_inside < size):
            values, is_copy = values if is_copy else values.copy(), True
            values[*earlier, :first_inside] = values[*earlier, end_inside:] = halo.boundary
    return values
