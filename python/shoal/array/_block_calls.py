"""Calls a function once for each cell of a grid, with the chunks of several arrays that belong to that cell."""

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from shoal import _native
from shoal._calls import CompiledCall, PythonCall
from shoal._worker import Block
from shoal.array._halos import NO_HALO, Chunks, Halo, Lengths, finish_block
from shoal.array._ndarray import ndarray

# On a worker, it takes the values of the inputs' blocks, and fills the outputs' blocks.
Task = Callable[[list[Any], list[Block]], None]


class Input(NamedTuple):
    """An array, and the axis of the grid for each of its own, in rising order. A lone chunk serves a whole axis."""

    array: ndarray
    axes: tuple[int, ...]
    halos: tuple[Halo, ...] = ()  # for each of its axes, or empty


class _Unpacking(NamedTuple):
    """How a worker gets an input's block from the library's."""

    halos: tuple[Halo, ...]
    key: tuple[Any, ...]  # drops the axes that were added to pair the chunks


def _run(inputs: list[Block], outputs: list[Block], task: Task, unpackings: list[tuple[int, _Unpacking]]) -> None:
    task([finish_block(inputs[position], halos)[*key, ...] for position, (halos, key) in unpackings], outputs)


def _copy_block(blocks: list[Any], outputs: list[Block]) -> None:
    outputs[0].values[...] = blocks[0]


def _spread(given: Input, rank: int) -> tuple[ndarray, _Unpacking]:
    """The library pairs axes from the last one, so the array gets an axis of length 1 for each that it skips."""
    axes = range(given.axes[0] if given.axes else rank, rank)
    halos = dict(zip(given.axes, given.halos, strict=False))
    array = given.array
    if len(axes) > array.ndim:
        array = array[tuple(slice(None) if axis in given.axes else None for axis in axes)]
    return array, _Unpacking(
        tuple(halos.get(axis, NO_HALO) for axis in axes) if any(halo.depth for halo in given.halos) else (),
        tuple(slice(None) if axis in given.axes else 0 for axis in axes),
    )


def _native_halos(array: ndarray, halos: tuple[Halo, ...]) -> tuple[list[int], list[int]]:
    halos = halos or (NO_HALO,) * array.ndim
    return [halo.depth for halo in halos], [halo.native_boundary for halo in halos]


def chunks_seen(given: Input) -> Chunks:
    """The lengths of an input's blocks, with their halos."""
    chunks = given.array.chunks
    return tuple(halo.resize(n, 1) for halo, n in zip(given.halos, chunks, strict=True)) if given.halos else chunks


def _with_halos_stored(given: Input) -> Input:
    """The library gives all inputs the same halo or none, so an input with another halo needs a step of its own."""
    array, chunks = given.array, chunks_seen(given)
    alone = given._replace(axes=tuple(range(array.ndim)))
    stored = call_python(_copy_block, tuple(map(len, chunks)), [alone], [array.dtype], [chunks])[0]
    return Input(stored, given.axes)


def call_python(
    task: Task, counts: Lengths, inputs: Sequence[Input], dtypes: Sequence[Any], chunks: Sequence[Chunks]
) -> list[ndarray]:
    """The grid has `counts` cells along each axis. Each output has a chunk for each cell, in row-major order."""
    spread = [_spread(given, len(counts)) for given in inputs]
    # The library makes one call for each chunk of its first input. If none has enough chunks, a stand-in comes first.
    complete = (i for i, (array, _) in enumerate(spread) if math.prod(map(len, array.chunks)) == math.prod(counts))
    leader = next(complete, None)
    first, first_halos = (
        (_native.full(counts, False, np.dtype(bool), 1), ())
        if leader is None
        else (spread[leader][0], spread[leader][1].halos)
    )
    arrays, unpackings, native_halos = [first], [], _native_halos(first, first_halos)
    for position, (array, unpacking) in enumerate(spread):
        if position != leader:
            if array.chunks != first.chunks or _native_halos(array, unpacking.halos) != native_halos:
                if unpacking.halos:
                    array, unpacking = _spread(_with_halos_stored(inputs[position]), len(counts))
                if array.shape == first.shape:  # The library would cut it like the first, and give it that halo.
                    array, unpacking = array[None], _Unpacking((), (0, *unpacking.key))
            arrays.append(array)
        unpackings.append((0 if position == leader else len(arrays) - 1, unpacking))
    call, *remote = PythonCall(_run).pieces((task, unpackings), {})
    if remote:
        raise TypeError(
            "a block function cannot use a future, or a shoal array inside its closure or inside another argument; "
            "pass the future's result, or the array itself, as an argument"
        )
    return _native.map_blocks(_native.python_block, [call], arrays, *native_halos, dtypes, chunks)


def call_compiled(
    name: str, arguments: Sequence[Any], inputs: Sequence[Input], dtypes: Sequence[Any], chunks: Sequence[Chunks]
) -> list[ndarray]:
    """The inputs pair as <shoal/map_blocks.hpp> says. `arguments` are for the parameters after the BlockContext."""
    call = CompiledCall(name)
    encoded = call.each_argument(tuple(arguments), {})
    if not all(isinstance(piece, bytes) for pieces in encoded for piece in pieces):
        raise TypeError(f"the block function {name} cannot take a future")
    if not all(halo.is_native for given in inputs for halo in given.halos):
        raise NotImplementedError(
            f"the boundary for the C++ function {name} must be 'periodic', 'reflect', 'nearest' or 0"
        )
    if not inputs:
        raise TypeError(f"the block function {name} needs an array, whose chunks say what to call it on")
    first = inputs[0].array
    halos = _native_halos(first, inputs[0].halos)
    for array, _, own in inputs:
        if _native_halos(array, own) != (halos if array.shape == first.shape else _native_halos(array, ())):
            raise NotImplementedError(
                f"for the C++ function {name}, arrays of the first one's shape have its halo, and others have none"
            )
    arrays = [given.array for given in inputs]
    return _native.map_blocks(call.function, list(map(b"".join, encoded)), arrays, *halos, dtypes, chunks)


def _rank_of_kind(dtype: np.dtype[Any]) -> int:
    return {"b": 0, "i": 1, "u": 1, "f": 2, "V": 2, "c": 3}.get(dtype.kind, 4)  # The kind of bfloat16 is "V".


def checked_result(result: Any, shape: Lengths, dtype: np.dtype[Any]) -> Any:
    """On a worker: what a function has returned, as a NumPy or CuPy array that suits a block of this shape."""
    result = (sys.modules["cupy"] if hasattr(result, "__cuda_array_interface__") else np).asarray(result)
    if _rank_of_kind(result.dtype) > _rank_of_kind(dtype):
        returned = "None" if result.shape == () and result.item() is None else f"{result.dtype} values"
        raise TypeError(f"the function returned {returned} for a block of {dtype}; declare the dtype that it returns")
    if result.shape != shape and not result.size == math.prod(shape) == 1:
        raise ValueError(
            f"the function returned shape {result.shape} for a block of shape {shape}; declare the shape that it "
            "returns, with chunks=, drop_axis= and new_axis=, or with a gufunc's signature and output_sizes="
        )
    return result.reshape(shape)


def write_block(target: Any, result: Any) -> None:
    """On a worker: copies a checked result. A GPU's block also takes a NumPy array."""
    if isinstance(result, np.ndarray) and not isinstance(target, np.ndarray):
        result = sys.modules["cupy"].asarray(np.asarray(result, target.dtype, order="C"))
    target[...] = result


def trial_call(call: Callable[[Any], Any], advice: str) -> Any:
    """Runs `call` with the module that makes its tiny blocks: NumPy, or else CuPy if the program has imported it."""
    errors = []
    for module in filter(None, (np, sys.modules.get("cupy"))):
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                return call(module)
        except Exception as error:
            errors.append(error)
    raise ValueError(f"the function failed on a tiny block, so its dtype is unknown; {advice}") from errors[0]


def dtype_of(result: Any) -> np.dtype[Any]:
    """Of a function's result, or of a `meta`."""
    dtype: np.dtype[Any] = (result if hasattr(result, "dtype") else np.asarray(result)).dtype
    return dtype


def common_cuts(all_lengths: Sequence[Lengths]) -> Lengths:
    """The chunks of an axis that is cut wherever one of these is."""
    if len(set(all_lengths)) == 1:
        return all_lengths[0]
    ends = np.unique(np.concatenate([np.cumsum(lengths) for lengths in all_lengths]))
    return tuple(np.diff(ends, prepend=0).tolist())


def with_chunks(array: ndarray, chunks: Sequence[Lengths]) -> ndarray:
    return array if array.chunks == tuple(chunks) else _native.rechunk(array, tuple(chunks))


def align_chunks(arrays: Sequence[ndarray], labels: Sequence[Sequence[Any]]) -> list[ndarray]:
    """Cuts the axes that have the same label alike, except those of length 1, which broadcast."""
    found: dict[Any, list[Lengths]] = {}
    for array, own in zip(arrays, labels, strict=True):
        for label, lengths in zip(own, array.chunks, strict=True):
            if sum(lengths) != 1:
                found.setdefault(label, []).append(lengths)
    if any(len(set(map(sum, each))) > 1 for each in found.values()):
        raise ValueError(f"the shapes {', '.join(str(array.shape) for array in arrays)} do not broadcast together")
    cuts = {label: common_cuts(each) for label, each in found.items()}
    return [
        with_chunks(array, [(1,) if n == 1 else cuts[label] for label, n in zip(own, array.shape, strict=True)])
        for array, own in zip(arrays, labels, strict=True)
    ]
