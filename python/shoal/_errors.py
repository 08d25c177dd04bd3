"""The exceptions of the library, and those that a function has raised on a worker."""

import base64
import concurrent.futures
import contextlib
import pickle
import re
import sys
import traceback
from collections.abc import Callable
from types import TracebackType
from typing import NoReturn

import cloudpickle
import numpy as np

from shoal import _native


class Error(Exception):
    """A failure that shoal reports. `code` is its kind, such as "data_lost". Most are also a built-in exception."""

    code = ""


class InvalidArgument(Error, ValueError):
    pass


class WrongDType(InvalidArgument, TypeError):
    pass


class OutOfRange(InvalidArgument, IndexError):
    pass


class BadAxis(OutOfRange, np.exceptions.AxisError):
    pass


class DoesNotFit(InvalidArgument, OverflowError):
    pass


class BadMatrix(InvalidArgument, np.linalg.LinAlgError):
    pass


class Cancelled(Error, concurrent.futures.CancelledError):
    pass


class TimedOut(Cancelled, TimeoutError):
    pass


class OutOfMemory(Error, MemoryError):
    pass


class SystemFailure(Error, OSError):
    pass


class NoSuchFile(SystemFailure, FileNotFoundError):
    pass


class RemoteTraceback(Exception):
    """The cause of an exception from a worker. Its text is the traceback there."""


_BY_CODE: dict[str, type[Error]] = {
    "invalid_argument": InvalidArgument,
    "cancelled": Cancelled,
    "out_of_memory": OutOfMemory,
    "io": SystemFailure,
    "unavailable": SystemFailure,
    "connection_lost": SystemFailure,
    "permission_denied": SystemFailure,
}
# NumPy tells apart what the library calls an invalid argument.
_BY_MESSAGE: list[tuple[type[Error], re.Pattern[str]]] = [
    (BadMatrix, re.compile(r": a matrix (is|holds) |did not converge|takes (square )?matrices")),
    (WrongDType, re.compile(r" is not defined for |complex values do not fit|takes real ")),
    (BadAxis, re.compile(r"\baxis -?\d+ is out of range ")),
    (OutOfRange, re.compile(r" is out of range ")),
    (DoesNotFit, re.compile(r"^\S+ does not fit u?int")),
    (TimedOut, re.compile(r"^timed out")),
    (NoSuchFile, re.compile(r": No such file or directory$")),
]

# A worker passes on 16 kB of a failure's text.
_MAX_TRACEBACK_BYTES = 6000
_MAX_PICKLE_BYTES = 6000
_PICKLE_MARK = "\npickled: "
_REMOTE = re.compile(r"python_(?:task|block) failed on (.*?): (.*)" + _PICKLE_MARK + r"([\w+/=]*)", re.DOTALL)


def lacking(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a module. Type checkers must not see it, or they would accept any name."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f'shoal lacks {module}.{name}; see "What is not supported" in its manual for Python')

    return refuse


def traceback_of(error: BaseException) -> TracebackType | None:
    """The worker's if the error comes from there. Its frames have only their files, lines and names."""
    if not isinstance(error.__cause__, RemoteTraceback):
        return error.__traceback__
    text = str(error.__cause__).rpartition("\nTraceback (most recent call last):")[2]
    rebuilt = None
    for file, line, name in reversed(re.findall(r'^  File "(.*)", line (\d+), in (.*)$', text, re.MULTILINE)):
        frame = eval(compile("frame()", file, "eval").replace(co_name=name), {"frame": sys._getframe})
        rebuilt = TracebackType(rebuilt, frame, -1, int(line))
    return rebuilt


def _instance_of(kind: type[BaseException], text: str) -> BaseException:
    return kind.__new__(kind, text)


class _TypeAndText:
    """Stands for an exception that is too large to send, or that does not survive pickling."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[object, ...]:
        return _instance_of, (type(self.error), str(self.error)[:1000])


def describe_failure(error: BaseException) -> str:
    """The text of a failed task, from which the client raises the same exception."""
    pickled = b""
    for candidate in (error, _TypeAndText(error)):
        with contextlib.suppress(Exception):
            attempt = cloudpickle.dumps(candidate)
            if not pickled and len(attempt) <= _MAX_PICKLE_BYTES and type(pickle.loads(attempt)) is type(error):
                pickled = attempt
    text = "".join(traceback.format_exception(error)).encode(errors="backslashreplace")
    if len(text) > _MAX_TRACEBACK_BYTES:
        text = text[: _MAX_TRACEBACK_BYTES // 2] + b"\n...\n" + text[-_MAX_TRACEBACK_BYTES // 2 :]
    return text.replace(b"\0", b"\\0").decode(errors="replace") + _PICKLE_MARK + base64.b64encode(pickled).decode()


def _make_error(code: str, message: str) -> BaseException:
    if code == "task_failed" and (remote := _REMOTE.fullmatch(message)):
        message = f"on {remote[1]}:\n{remote[2]}"
        with contextlib.suppress(Exception):
            raised: BaseException = pickle.loads(base64.b64decode(remote[3]))
            raised.__cause__ = RemoteTraceback(message)
            return raised
    kind = _BY_CODE.get(code, Error)
    kind = next(
        (
            finer
            for finer, sign in _BY_MESSAGE
            if issubclass(finer, kind) and kind is not Error and sign.search(message)
        ),
        kind,
    )
    error = kind(message)
    error.code = code
    return error


_native.provide(make_error=_make_error)
