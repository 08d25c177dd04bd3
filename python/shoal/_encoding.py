"""The bytes of the values that functions take and return.

A type is spelled as in <shoal/value_type.hpp>. `P`, which C++ lacks, is a string that holds a pickle.
"""

import pickle
import struct
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle
import numpy as np

from shoal._dtypes import DTYPES, dtype_number

_COUNT = struct.Struct("<Q")
_NUMBERS = "?bhiqBHIQfd"
PLAIN_TYPES = frozenset({int, float, str, bytes, bool, complex, type(None)})


def counted(data: bytes) -> bytes:
    return _COUNT.pack(len(data)) + data


def pickled(value: object) -> bytes:
    return counted(pickle.dumps(value) if type(value) in PLAIN_TYPES else cloudpickle.dumps(value))


def split_types(spelling: str) -> list[str]:
    """The types that follow each other in a spelling."""

    def end_of(at: int) -> int:
        if spelling[at] == "(":
            at += 1
            while spelling[at] != ")":
                at = end_of(at)
        elif spelling[at] in "[O{":
            return end_of(end_of(at + 1) if spelling[at] == "{" else at + 1)
        return at + 1

    types, start = [], 0
    while start < len(spelling):
        types.append(spelling[start : (start := end_of(start))])
    return types


def encode(kind: str, value: Any, stand_in: Callable[[str, Any], Any]) -> Iterator[Any]:
    """Yields bytes, and whatever `stand_in` gives for a value that is on the cluster."""
    if (remote := stand_in(kind, value)) is not None:
        yield remote
    elif kind in _NUMBERS:
        try:
            yield struct.pack("<" + kind, value)
        except struct.error as error:
            raise TypeError(f"{value!r} does not fit a parameter of type {np.dtype(kind)}") from error
    elif kind == "s":
        yield counted(value.encode(errors="surrogateescape") if isinstance(value, str) else bytes(memoryview(value)))
    elif kind == "S":
        yield from encode("[q", value, stand_in)
    elif kind == "A":
        array = np.asarray(value)
        number = dtype_number(array.dtype)
        yield from encode("(SB)", (array.shape, number), stand_in)
        yield array.astype(DTYPES[number], copy=False).tobytes()
    elif kind[0] == "O":
        yield bytes([value is not None])
        if value is not None:
            yield from encode(kind[1:], value, stand_in)
    elif kind[0] in "[{":
        yield _COUNT.pack(len(value))
        for item in value.items() if kind[0] == "{" else value:
            yield from encode(f"({kind[1:]})" if kind[0] == "{" else kind[1:], item, stand_in)
    elif kind[0] == "(":
        fields = split_types(kind[1:-1])
        if len(value) != len(fields):
            raise TypeError(f"the function takes {len(fields)} values here, not {len(value)}")
        for field, item in zip(fields, value, strict=True):
            yield from encode(field, item, stand_in)
        yield b"" if fields else b"\0"
    else:
        raise TypeError("the C++ function has a type that Python cannot express")


class Reader:
    """Decodes values from the front of some bytes."""

    __slots__ = ("at", "data")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def counted(self) -> bytes:
        start = self.at + 8
        self.at = start + _COUNT.unpack_from(self.data, self.at)[0]
        return self.data[start : self.at]

    def value(self, kind: str) -> Any:
        if kind == "P":
            return pickle.loads(self.counted())
        if kind in _NUMBERS:
            return struct.unpack("<" + kind, self.take(struct.calcsize("<" + kind)))[0]
        if kind == "s":
            return self.counted().decode(errors="surrogateescape")
        if kind == "S":
            return tuple(self.value("[q"))
        if kind == "A":
            shape, number = self.value("(SB)")
            if (dtype := DTYPES[number]) is None:
                raise TypeError("NumPy has no bfloat16; install ml_dtypes")
            array = np.frombuffer(self.data, dtype, int(np.prod(shape)), self.at)
            self.at += array.nbytes
            return array.reshape(shape).copy()
        if kind[0] == "O":
            return self.value(kind[1:]) if self.value("?") else None
        if kind[0] == "[":
            return [self.value(kind[1:]) for _ in range(self.value("Q"))]
        if kind[0] == "{":
            return dict(self.value(f"[({kind[1:]})"))
        if kind[0] == "(":
            self.at += kind == "()"
            return tuple(self.value(field) for field in split_types(kind[1:-1]))
        if kind == "v":
            return None
        raise TypeError("the C++ function has a type that Python cannot express")


def decode(kind: str, data: bytes) -> Any:
    return pickle.loads(memoryview(data)[8:]) if kind == "P" else Reader(data).value(kind)
