"""What runs on a worker, once it has started Python."""

import contextlib
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from shoal import _native
from shoal._calls import decode_call
from shoal._encoding import pickled
from shoal._errors import describe_failure

Described = tuple[int, tuple[int, ...], np.dtype[Any], tuple[int, ...]]


class Block(NamedTuple):
    """One chunk in the worker's memory, as a NumPy or a CuPy array. It lasts until the function returns."""

    values: Any
    offset: tuple[int, ...]  # of its first element in its array; a halo may make it negative


def get_worker() -> SimpleNamespace:
    """The name, address, pid, device and so on of the worker that is running the caller."""
    return SimpleNamespace(**_native.this_worker())


def stop_requested() -> bool:
    """Whether the task that is running the caller has been cancelled, so that it may return at once."""
    return _native.stop_requested()


def _run_task(call: bytes) -> bytes | str:
    try:
        function, args, kwargs = decode_call(call)
        return pickled(function(*args, **kwargs))
    except BaseException as error:
        return describe_failure(error)


def _block_on_cpu(described: Described, is_output: bool) -> Block:
    address, shape, dtype, offset = described
    values = _native.block_at(address, shape, dtype)
    values.flags.writeable = is_output
    return Block(values, offset)


def _block_on_gpu(described: Described, is_output: bool) -> Block:
    import cupy

    address, shape, dtype, offset = described
    size = int(np.prod(shape)) * dtype.itemsize
    memory = cupy.cuda.UnownedMemory(address, size, None, cupy.cuda.runtime.getDevice())
    return Block(cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0)), offset)


def _on_stream(stream: int | None) -> contextlib.AbstractContextManager[Any]:
    if stream is None:
        return contextlib.nullcontext()
    import cupy

    context: contextlib.AbstractContextManager[Any] = cupy.cuda.ExternalStream(stream)
    return context


def _run_block(call: bytes, inputs: list[Described], outputs: list[Described], stream: int | None) -> str | None:
    """The function takes a list of input blocks and one of output blocks, which it must fill."""
    block = _block_on_cpu if stream is None else _block_on_gpu
    try:
        function, args, kwargs = decode_call(call)
        with _on_stream(stream):
            function([block(each, False) for each in inputs], [block(each, True) for each in outputs], *args, **kwargs)
    except BaseException as error:
        if isinstance(error, ValueError) and "read-only" in str(error):
            error.add_note("A function must not change its block b, so begin with b = b.copy().")
        return describe_failure(error)
    return None


_native.serve(_run_task, _run_block)
