"""A function and its arguments, as they go to a worker.

A Python call is the client's installation, the versions of its modules, the pickled function, the pickled arguments,
the types of its inputs, and those inputs. An input is a future or an array, whose value the cluster puts in.
"""

import functools
import operator
import os
import pickle
import sys
import sysconfig
import threading
from collections.abc import Callable
from typing import Any

from shoal import _native
from shoal._encoding import PLAIN_TYPES, Reader, counted, encode, pickled, split_types
from shoal._imports import check_imports, describe_imports

Piece = bytes | _native.Ticket | _native.Handle


class _Inputs(threading.local):
    """Those of the arguments that this thread is pickling, as (type, piece), or that it is unpickling, as values."""

    collected: list[tuple[str, Piece]] | None = None
    values: list[Any]


_inputs = _Inputs()
# Whether any call or array has needed workers that can run Python.
has_used_python = False
is_on_worker = False
_MAX_CACHED_FUNCTION_BYTES = 100_000


def _input_at(index: int) -> Any:
    return _inputs.values[index]


def reduce_to_input(kind: str, piece: Piece) -> tuple[Any, ...] | None:
    """For the __reduce__ of a value that is on the cluster. None unless the arguments of a call are being pickled."""
    if _inputs.collected is None:
        return None
    _inputs.collected.append((kind, piece))
    return _input_at, (len(_inputs.collected) - 1,)


def _pickled_with_inputs(value: object) -> tuple[bytes, list[tuple[str, Piece]]]:
    inputs: list[tuple[str, Piece]] = []
    _inputs.collected = inputs
    try:
        return pickled(value), inputs
    finally:
        _inputs.collected = None


@functools.lru_cache(1)
def _describe_installation(folders: tuple[str, ...]) -> bytes:
    variable = sysconfig.get_config_var
    name = f"libpython{variable('LDVERSION')}.so.1.0"
    # An interpreter that has been moved, as those of conda and uv are, keeps its library under its own prefix.
    places = [os.path.join(folder, name) for folder in (os.path.join(sys.base_prefix, "lib"), variable("LIBDIR"))]
    library = next(filter(os.path.exists, places), name)
    fields = [sysconfig.get_python_version(), library, sys.executable, *map(os.path.abspath, folders)]
    return counted(b"".join(os.fsencode(field) + b"\0" for field in fields))


def installation() -> bytes:
    global has_used_python
    has_used_python = True
    return _describe_installation(tuple(map(str, sys.path)))


class PythonCall:
    """Encodes the calls of any Python function."""

    function = _native.python_task
    result_type = "P"

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, or the name of a C++ function, not {type(function).__name__}")
        own, inputs = _pickled_with_inputs(function)
        # Only arguments can have inputs, so a function that holds an array or a future becomes the first argument.
        self.first_args = (function,) if inputs else ()
        self.head = installation() + counted(describe_imports()) + (pickled(operator.call) if inputs else own)

    def pieces(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Piece]:
        args = self.first_args + args
        if not kwargs and PLAIN_TYPES.issuperset(map(type, args)):
            return [self.head + counted(pickle.dumps((args, kwargs))) + _NO_INPUTS]
        arguments, inputs = _pickled_with_inputs((args, kwargs))
        types = counted("".join(kind for kind, _ in inputs).encode())
        return [self.head + arguments + types, *(piece for _, piece in inputs)]


_NO_INPUTS = counted(b"")
_load_function = functools.lru_cache(64)(pickle.loads)


def decode_call(call: bytes) -> tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]:
    """On the worker, for what follows the installation."""
    global is_on_worker
    is_on_worker = True
    reader = Reader(call)
    imports = reader.counted()
    check_imports(imports)
    decoded = _decode_function_and_arguments(reader)
    check_imports(imports)  # Unpickling may have imported more.
    return decoded


def _decode_function_and_arguments(reader: Reader) -> tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]:
    own, arguments, types = reader.counted(), reader.counted(), reader.counted()
    function = _load_function(own) if len(own) <= _MAX_CACHED_FUNCTION_BYTES else pickle.loads(own)
    if not types:
        return function, *pickle.loads(arguments)
    _inputs.values = [reader.value(kind) for kind in split_types(types.decode())]
    try:
        return function, *pickle.loads(arguments)
    finally:
        del _inputs.values


class CompiledCall:
    """Encodes the calls of a C++ function of a plugin."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.function = _native.function_named(name)
        self.result_type, *self.parameter_types = split_types(self.function.types)

    def pieces(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Piece]:
        return [piece for argument in self.each_argument(args, kwargs) for piece in argument]

    def each_argument(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[list[Any]]:
        if kwargs or len(args) != len(self.parameter_types):
            raise TypeError(f"{self.name} takes {len(self.parameter_types)} arguments, all by position")
        return [list(encode(*pair, self._stand_in)) for pair in zip(self.parameter_types, args, strict=True)]

    def _stand_in(self, wanted: str, value: Any) -> Any:
        if not hasattr(value, "_as_input"):
            return None
        kind, piece = value._as_input()
        if kind != wanted and wanted != "O" + kind:
            raise TypeError(f"{self.name} cannot take this {type(value).__name__}, whose value has another C++ type")
        return piece if kind == wanted else None


def call_of(function: Callable[..., Any] | str) -> PythonCall | CompiledCall:
    return CompiledCall(function) if isinstance(function, str) else PythonCall(function)
