"""Functions of the user's own, on each chunk: `map_blocks` and `map_overlap`, with Dask's arguments."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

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
from shoal.array._block_layout import Locator, lay_out
from shoal.array._halos import NO_HALO, Halo, halos_of, merge_short_chunks
from shoal.array._ndarray import ndarray

__all__ = ["map_blocks", "map_overlap"]

BlockFunction = Callable[..., Any] | str
Axes = int | Sequence[int] | None


@dataclass
class _BlockTask:
    function: Callable[..., Any]
    arguments: dict[int | str, Any]  # by position or keyword, with None for each array
    slots: list[int | str]  # where each input goes among them
    wanted: list[str]  # which of block_id and block_info the function takes
    locator: Locator | None
    trims: list[Halo]  # for each axis of the result, with the result's length

    def call(self, blocks: list[Any], offset: Sequence[int], dtype: Any) -> Any:
        arguments = self.arguments | dict(zip(self.slots, blocks, strict=True))
        if self.locator and "block_id" in self.wanted:
            arguments["block_id"] = self.locator.block_id(offset)
        if self.locator and "block_info" in self.wanted:
            arguments["block_info"] = self.locator.block_info(offset, dtype)
        keywords = {slot: value for slot, value in arguments.items() if isinstance(slot, str)}
        return self.function(*(value for slot, value in arguments.items() if slot not in keywords), **keywords)

    def __call__(self, blocks: list[Any], outputs: list[Block]) -> None:
        target, offset = outputs[0]
        shape, kept = [], []
        for halo, start, length in zip(self.trims, offset, target.shape, strict=True):
            before, after = halo.widths(start == 0, start + length == halo.length)
            shape.append(before + length + after)
            kept.append(slice(before, before + length))
        result = checked_result(self.call(blocks, offset, target.dtype), tuple(shape), target.dtype)
        write_block(target, result[*kept, ...])


def _location_keywords(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return []
    return [name for name in ("block_id", "block_info") if name in parameters]


def _inferred_dtype(task: _BlockTask, inputs: Sequence[Input]) -> np.dtype[Any]:
    def call(module: Any) -> Any:
        shapes = [[1 + 2 * halo.depth for halo in given.halos] or [1] * given.array.ndim for given in inputs]
        blocks = [module.ones(shape, given.array.dtype) for shape, given in zip(shapes, inputs, strict=True)]
        return task.call(blocks, [0] * len(task.trims), None)

    return dtype_of(trial_call(call, "give dtype= or meta="))


def _map(
    func: BlockFunction,
    args: Sequence[Any],
    inputs: list[Input],
    trim: bool,
    /,
    *,
    name: str | None = None,
    token: str | None = None,
    dtype: Any = None,
    chunks: Any = None,
    drop_axis: Axes = None,
    new_axis: Axes = None,
    enforce_ndim: bool = False,
    meta: Any = None,
    **kwargs: Any,
) -> ndarray:
    """`inputs` stand for the arrays among `args`. With `trim`, the function's result has the halos of its inputs."""
    if dtype is None and hasattr(meta, "dtype") and not isinstance(meta, type):
        dtype = meta.dtype
    layout = lay_out(inputs, chunks, drop_axis, new_axis, trim)
    if isinstance(func, str):
        if kwargs:
            raise TypeError(f"the C++ function {func} takes its arguments by position, not {', '.join(kwargs)}")
        parameters = [value for value in args if not isinstance(value, ndarray)]
        dtypes = [inputs[0].array.dtype if dtype is None and inputs else dtype]
        return call_compiled(func, parameters, layout.inputs, dtypes, [layout.output_chunks])[0]
    if not callable(func):
        raise TypeError(f"the first argument must be a function, or a C++ function's name, not {type(func).__name__}")

    widest = max(layout.inputs, key=lambda given: given.array.ndim, default=None)
    halos: dict[int | None, Halo] = dict(zip(widest.axes, widest.halos, strict=True)) if trim and widest else {}
    trims = [halos.get(axis, NO_HALO) for axis in layout.output_axes]
    stored = tuple(halo.resize(lengths, -1) for halo, lengths in zip(trims, layout.output_chunks, strict=True))
    trims = [halo._replace(length=sum(lengths)) for halo, lengths in zip(trims, stored, strict=True)]

    positions = [position for position, value in enumerate(args) if isinstance(value, ndarray)]
    whole = {keyword: _native.rechunk(value, -1) for keyword, value in kwargs.items() if isinstance(value, ndarray)}
    rank = len(layout.counts)
    inputs = layout.inputs + [Input(array, tuple(range(rank - array.ndim, rank))) for array in whole.values()]
    slots: list[int | str] = [*positions, *whole]
    arguments: dict[Any, Any] = dict(enumerate(args)) | kwargs | dict.fromkeys(slots)
    wanted = _location_keywords(func)
    task = _BlockTask(func, arguments, slots, wanted, Locator(layout, stored, positions) if wanted else None, trims)
    dtype = _inferred_dtype(task, inputs) if dtype is None else dtype
    return call_python(task, layout.counts, inputs, [dtype], [stored])[0]


def map_blocks(
    func: BlockFunction,
    *args: Any,
    name: str | None = None,
    token: str | None = None,
    dtype: Any = None,
    chunks: Any = None,
    drop_axis: Axes = None,
    new_axis: Axes = None,
    enforce_ndim: bool = False,
    meta: Any = None,
    **kwargs: Any,
) -> ndarray:
    """An array whose chunks `func` makes, from the matching chunks of the shoal arrays among `args`.

    A block is a NumPy array on a CPU worker and a CuPy array on a GPU. The function must not change it or keep it.
    Other arguments go to every call, and so does the whole of a shoal array that is given by keyword. A function with
    a parameter `block_id` or `block_info` learns where its block is.

    Without `dtype` or `meta`, one call on tiny blocks finds the dtype. If the function changes its block's shape,
    `chunks`, `drop_axis` and `new_axis` must say how. The shape is always checked, so `enforce_ndim` changes nothing,
    and neither do `name` and `token`.

    `func` may be the name of a plugin's C++ block function. The arrays are then its inputs, the other `args` are its
    parameters, and the dtype is by default the first array's.
    """
    inputs = [Input(value, ()) for value in args if isinstance(value, ndarray)]
    options = {"dtype": dtype, "chunks": chunks, "drop_axis": drop_axis, "new_axis": new_axis, "meta": meta}
    return _map(func, args, inputs, False, **options, **kwargs)


def _one_for_each(name: str, given: Any, count: int) -> list[Any]:
    if isinstance(given, list) and len(given) != count:
        raise ValueError(f"map_overlap: a list has a {name} for each of the {count} arrays; use a tuple for axes")
    return given if isinstance(given, list) else [given] * count


def _with_room_for_halos(inputs: list[Input], allow_rechunk: bool) -> list[Input]:
    """With the boundary "none", only the first and last blocks lack a halo, so no chunk may be shorter than it."""
    least: dict[int, int] = {}
    for given in inputs:
        for axis, halo in enumerate(given.halos, -len(given.halos)):
            least[axis] = max(least.get(axis, 0), halo.depth if halo.boundary == "none" else 0)
    merged = []
    for given in inputs:
        chunks = given.array.chunks
        wanted = tuple(merge_short_chunks(lengths, least[axis]) for axis, lengths in enumerate(chunks, -len(chunks)))
        if wanted != chunks and not allow_rechunk:
            raise ValueError("map_overlap: a chunk is shorter than the depth; rechunk, or give allow_rechunk=True")
        merged.append(given._replace(array=with_chunks(given.array, wanted)))
    return merged


def map_overlap(
    func: BlockFunction,
    *args: Any,
    depth: Any = None,
    boundary: Any = None,
    trim: bool = True,
    align_arrays: bool = True,
    allow_rechunk: bool = True,
    **kwargs: Any,
) -> ndarray:
    """Like `map_blocks`, but each block has a halo: `depth` elements of its neighbours on each side.

    `boundary` says what lies past the array's edge: "none" (the default), "periodic", "reflect", "nearest" or a number.
    Both options take one value, a tuple or a dict with a value for each axis, or a list with one of those for each
    array. With the boundary "none", an axis's depth may be a pair (before, after).

    With `trim`, the function returns its block with the halo, which is then cut off. Without `trim` it returns only
    the chunk, or the shape that `chunks` gives. A C++ function always writes only the chunk.
    """
    arrays = [value for value in args if isinstance(value, ndarray)]
    if not arrays or any(isinstance(value, np.ndarray) for value in args):
        raise TypeError("map_overlap takes a function and then shoal arrays; pass a NumPy array by keyword")
    if align_arrays:
        arrays = align_chunks(arrays, [range(-array.ndim, 0) for array in arrays])
    depths, boundaries = _one_for_each("depth", depth, len(arrays)), _one_for_each("boundary", boundary, len(arrays))
    inputs = [
        Input(array, (), halos_of(array.shape, *options))
        for array, *options in zip(arrays, depths, boundaries, strict=True)
    ]
    return _map(func, args, _with_room_for_halos(inputs, allow_rechunk), trim and not isinstance(func, str), **kwargs)
