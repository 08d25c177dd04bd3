"""Dask's ways to say how an array is cut into chunks."""

import math
import operator
import re
from typing import Any

import numpy as np

# What the library aims for when it chooses.
_AUTO_ELEMENTS = 2**24
# The library's limit, which must hold before a length is listed for each chunk.
_MAX_CHUNKS = 4_000_000
_SIZE = re.compile(r"([\d.]+)\s*([kmgt]?)(i?)b", re.IGNORECASE)


def shape_of(given: Any) -> tuple[int, ...]:
    """One length or several, as a tuple."""
    if type(given) is tuple:
        return given
    return tuple(map(operator.index, given)) if np.iterable(given) else (operator.index(given),)


def _elements_in(size: str, dtype: Any) -> int:
    if size == "auto":
        return _AUTO_ELEMENTS
    if not (parts := _SIZE.fullmatch(size)):
        raise ValueError(f'chunks: {size!r} is neither "auto" nor a size such as "64 MiB"')
    unit = (1024 if parts[3] else 1000) ** " kmgt".index(parts[2].lower() or " ")
    return int(float(parts[1]) * unit / np.dtype(dtype).itemsize)


def _cut(length: int, each: Any) -> tuple[int, ...]:
    if np.iterable(each):
        return tuple(each)
    if each == -1 or each >= length:
        return (length,)
    if each <= 0:
        raise ValueError(f"chunks: a length must be positive or -1, not {each}")
    whole, rest = divmod(length, int(each))
    if whole > _MAX_CHUNKS:
        raise ValueError(f"chunks: length {each} makes {whole} chunks, but an array has at most {_MAX_CHUNKS}")
    return (int(each),) * whole + (rest,) * (rest > 0)


def native_chunks(chunks: Any, shape: Any, dtype: Any = None, previous: Any = None) -> Any:
    """The library's form of `chunks`. An axis that is left out or None keeps its `previous` chunks, or is whole."""
    if chunks is None or type(chunks) is int:
        return chunks
    if isinstance(chunks, str) and chunks == "auto":
        return None
    shape = shape_of(shape)
    if isinstance(chunks, dict):
        by_axis = {np.lib.array_utils.normalize_axis_index(axis, len(shape)): each for axis, each in chunks.items()}
        chunks = [by_axis.get(axis) for axis in range(len(shape))]
    elif isinstance(chunks, str) or not np.iterable(chunks):
        chunks = [chunks] * len(shape)
    elif len(shape) == 1 and len(chunks) > 1:
        chunks = [chunks]
    if len(chunks) != len(shape):
        raise ValueError(f"chunks: {len(chunks)} axes are given for shape {shape}")
    cuts = {
        axis: _cut(shape[axis], each if each is not None else previous[axis] if previous else -1)
        for axis, each in enumerate(chunks)
        if not isinstance(each, str)
    }
    # The free axes share what the others leave. Short ones go first, so that long ones get what those do not use.
    for axis in sorted(set(range(len(shape))) - set(cuts), key=shape.__getitem__):
        room = _elements_in(chunks[axis], dtype) / math.prod(max(1, *cut) for cut in cuts.values())
        cuts[axis] = _cut(shape[axis], max(1, int(room ** (1 / (len(shape) - len(cuts))) + 1e-6)))
    return tuple(cuts[axis] for axis in range(len(shape)))
