"""Generalized ufuncs: functions of whole core axes, which loop over the other axes."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from shoal import _native
from shoal._worker import Block
from shoal.array._block_calls import (
    Input,
    align_chunks,
    call_compiled,
    call_python,
    checked_result,
    dtype_of,
    trial_call,
    with_chunks,
    write_block,
)
from shoal.array._ndarray import asarray, ndarray

__all__ = ["apply_gufunc"]

Core = tuple[str, ...]  # the names of one argument's core axes

_ARGUMENT = r"\((?:\w+(?:,\w+)*,?)?\)"
_SIGNATURE = re.compile(rf"((?:{_ARGUMENT}(?:,{_ARGUMENT})*)?)->({_ARGUMENT}(?:,{_ARGUMENT})*)")


def _parse(signature: str) -> list[list[Core]]:
    """The core axes of the inputs, and those of the outputs."""
    sides = _SIGNATURE.fullmatch("".join(signature.split()))
    if not sides:
        raise ValueError(f"{signature!r} is not a gufunc's signature, such as '(i,j),(j)->(i)'")
    return [[tuple(re.findall(r"\w+", each)) for each in re.findall(_ARGUMENT, side)] for side in sides.groups()]


@dataclass
class _GufuncTask:
    function: Callable[..., Any]
    keywords: dict[str, Any]
    core_ranks: list[int]  # of the inputs
    output_count: int
    is_vectorized: bool

    def call(self, blocks: Sequence[Any]) -> Sequence[Any]:
        results = self.function(*blocks, **self.keywords)
        if self.output_count > 1 and (not isinstance(results, tuple | list) or len(results) != self.output_count):
            raise ValueError(f"the function must return a tuple of {self.output_count} results, as its signature says")
        return results if self.output_count > 1 else [results]

    def fill(self, blocks: Sequence[Any], targets: Sequence[Any]) -> None:
        for target, result in zip(targets, self.call(blocks), strict=True):
            write_block(target, checked_result(result, target.shape, target.dtype))

    def __call__(self, blocks: list[Any], outputs: list[Block]) -> None:
        if not self.is_vectorized:
            return self.fill(blocks, [output.values for output in outputs])
        # numpy.vectorize would refuse CuPy's arrays.
        ranks = [block.ndim - rank for block, rank in zip(blocks, self.core_ranks, strict=True)]
        loop = outputs[0].values.shape[: max(ranks, default=0)]
        blocks = [np.broadcast_to(block, loop + block.shape[rank:]) for block, rank in zip(blocks, ranks, strict=True)]
        for index in np.ndindex(loop):
            self.fill([block[index] for block in blocks], [output.values[*index, ...] for output in outputs])


def _core_positions(ins: list[Core], outs: list[Core], axes: Any, axis: int | None, keepdims: bool) -> list[Any]:
    """Where the core axes of each input and each output are. With `keepdims`, the outputs have the inputs'."""
    if keepdims and (any(outs) or len(set(map(len, ins))) != 1):
        raise ValueError("keepdims needs inputs with equally many core axes, and outputs with none")
    cores = ins + ([ins[0]] * len(outs) if keepdims else outs)
    if axis is not None:
        if axes is not None:
            raise ValueError("give axis or axes, not both")
        if len({core for core in cores if core}) != 1 or max(map(len, cores)) != 1:
            raise ValueError("axis needs a signature with one core axis, which the arguments share; use axes")
        return [(axis,) * len(core) for core in cores]
    if axes is None:
        return [tuple(range(-len(core), 0)) for core in cores]
    positions = [tuple(each) if isinstance(each, Sequence) else (each,) for each in axes]
    if len(positions) == len(ins) and not any(outs):
        positions += [()] * len(outs)
    if keepdims:
        positions[len(ins) :] = [each or positions[0] for each in positions[len(ins) :]]
    if list(map(len, positions)) != list(map(len, cores)):
        raise ValueError(f"axes {axes} must list the core axes of each input and each output of the signature")
    return positions


def _core_last(ndim: int, positions: Sequence[int]) -> list[int]:
    core = normalize_axis_tuple(positions, ndim)
    return [*(axis for axis in range(ndim) if axis not in core), *core]


def _transposed(array: ndarray, order: list[int]) -> ndarray:
    return array if order == sorted(order) else _native.transpose(array, order)


def _prepared(value: Any, core: Core, positions: Sequence[int], sizes: dict[str, int], may_rechunk: bool) -> ndarray:
    """The argument with its core axes last, each in one chunk. Their lengths are added to `sizes`."""
    array = asarray(value)
    if array.ndim < len(core):
        raise ValueError(f"an argument of shape {array.shape} has too few axes for the core axes {core}")
    array = _transposed(array, _core_last(array.ndim, positions))
    chunks, growth = list(array.chunks), 1.0
    for axis, name in enumerate(core, -len(core)):
        if sizes.setdefault(name, int(name) if name.isdigit() else array.shape[axis]) != array.shape[axis]:
            raise ValueError(f"the core axis {name!r} has different lengths: {sizes[name]} and {array.shape[axis]}")
        if len(chunks[axis]) > 1 and isinstance(value, ndarray) and not may_rechunk:
            raise ValueError(
                f"the core axis {name!r} has {len(chunks[axis])} chunks; rechunk it into one, or give "
                "allow_rechunk=True, which moves data between the workers"
            )
        growth *= array.shape[axis] / max(*chunks[axis], 1)
        chunks[axis] = (array.shape[axis],)
    # The loop's chunks shrink as the core's grow, so that a block needs about as much memory as before.
    for axis in range(array.ndim - len(core)):
        if growth > 1 and (longest := max(chunks[axis])) > 1:
            piece = math.ceil(longest / growth)
            chunks[axis] = tuple(min(piece, n - at) for n in chunks[axis] for at in range(0, n, piece))
            growth /= longest
    return with_chunks(array, chunks)


def _declared_dtypes(output_dtypes: Any, meta: Any, count: int) -> list[Any] | None:
    if output_dtypes is not None and meta is not None:
        raise ValueError("give meta or output_dtypes, not both")
    given = output_dtypes if meta is None else meta
    if given is None:
        return None
    each = list(given) if isinstance(given, tuple | list) else [given]
    if len(each) != count:
        raise ValueError(f"the signature has {count} outputs, but {len(each)} dtypes are given")
    return each if meta is None else list(map(dtype_of, each))


def _inferred_dtypes(task: _GufuncTask, arrays: Sequence[ndarray]) -> list[Any]:
    def call(module: Any) -> Any:
        blocks = []
        for array, rank in zip(arrays, task.core_ranks, strict=True):
            loop = () if task.is_vectorized else (1,) * (array.ndim - rank)
            # Short core axes keep their lengths, on which a function may rely, as a cross product does.
            core = tuple(min(length, 16) for length in array.shape[array.ndim - rank :])
            blocks.append(module.ones(loop + core, array.dtype)[()])
        return task.call(blocks)

    return list(map(dtype_of, trial_call(call, "give output_dtypes= or meta=")))


def apply_gufunc(
    func: Callable[..., Any] | str,
    signature: str,
    *args: Any,
    axes: Sequence[int | Sequence[int]] | None = None,
    axis: int | None = None,
    keepdims: bool = False,
    output_dtypes: Any = None,
    output_sizes: Mapping[str, int] | None = None,
    vectorize: bool | None = None,
    allow_rechunk: bool = False,
    meta: Any = None,
    **kwargs: Any,
) -> Any:
    """Applies a function with a signature such as "(i,j),(j)->(i)" to blocks. Several outputs come as a tuple.

    The function gets blocks whose core axes are whole and last, or with `vectorize` only the core axes. `axes`, `axis`
    and `keepdims` say where they are in the arrays, as for NumPy's gufuncs. A core axis in several chunks needs
    `allow_rechunk`. `output_sizes` has the lengths of the core axes that only outputs have. Without `output_dtypes` or
    `meta`, one call on tiny blocks finds the dtypes.

    `func` may be the name of a plugin's C++ block function. Its inputs are broadcast along the other axes, and must
    have equally many core axes. The dtypes are by default the first input's.
    """
    ins, outs = _parse(signature)
    if len(args) != len(ins):
        raise ValueError(f"the signature {signature!r} takes {len(ins)} arguments, not {len(args)}")
    positions = _core_positions(ins, outs, axes, axis, keepdims)
    sizes: dict[str, int] = {}
    arrays = [_prepared(*each, sizes, allow_rechunk) for each in zip(args, ins, positions, strict=False)]
    new_sizes = {name: int(name) for core in outs for name in core if name.isdigit()} | sizes | dict(output_sizes or {})
    if unknown := [name for core in outs for name in core if name not in new_sizes]:
        raise ValueError(f"output_sizes must give the length of the core axis {unknown[0]!r}")

    # The grid of calls has the loop's axes, and then room for the core axes.
    loop_axes = [range(len(core) - array.ndim, 0) for array, core in zip(arrays, ins, strict=True)]
    arrays = align_chunks(arrays, [[*loop, *core] for loop, core in zip(loop_axes, ins, strict=True)])
    loop_rank, core_rank = max(map(len, loop_axes), default=0), max(map(len, ins), default=0)
    loop_chunks: list[tuple[int, ...]] = [(1,)] * loop_rank
    inputs = []
    for array, loop, core in zip(arrays, loop_axes, ins, strict=True):
        for own, lengths in zip(loop, array.chunks, strict=False):
            loop_chunks[own] = loop_chunks[own] if lengths == (1,) else lengths
        inputs.append(Input(array, tuple(range(loop_rank - len(loop), loop_rank + len(core)))))
    chunks = [(*loop_chunks, *((new_sizes[name],) for name in core)) for core in outs]

    dtypes = _declared_dtypes(output_dtypes, meta, len(outs))
    if isinstance(func, str):
        if kwargs or vectorize or len(set(map(len, ins))) != 1:
            raise NotImplementedError(
                f"the C++ function {func} needs inputs with equally many core axes, no keywords and no vectorize"
            )
        for position, (array, core) in enumerate(zip(arrays, ins, strict=True)):
            full = (*loop_chunks, *((sizes[name],) for name in core))
            inputs[position] = Input(with_chunks(_native.broadcast_to(array, tuple(map(sum, full))), full), ())
        results = call_compiled(func, (), inputs, dtypes or [arrays[0].dtype] * len(outs), chunks)
    else:
        task = _GufuncTask(func, kwargs, list(map(len, ins)), len(outs), bool(vectorize))
        counts = (*map(len, loop_chunks), *[1] * core_rank)
        results = call_python(task, counts, inputs, dtypes or _inferred_dtypes(task, arrays), chunks)

    for position, (result, core_axes) in enumerate(zip(results, positions[len(ins) :], strict=True)):
        result = result[..., *[None] * len(core_axes)] if keepdims else result
        results[position] = _transposed(result, np.argsort(_core_last(result.ndim, core_axes)).tolist())
    return results[0] if len(results) == 1 else tuple(results)
