"""Results that are still to come."""

import abc
import asyncio
import atexit
import concurrent.futures
import os
import traceback
import weakref
from collections.abc import Callable, Generator
from types import TracebackType
from typing import TYPE_CHECKING, Any

from shoal import _native
from shoal._background import Pending, Threads, result_of, settle, when_ended
from shoal._calls import Piece, reduce_to_input
from shoal._collections import Collection
from shoal._durations import Duration, seconds_of
from shoal._encoding import decode
from shoal._errors import traceback_of

if TYPE_CHECKING:
    from shoal._client import Client

_callbacks = Threads("shoal callbacks", 1)


class Future(abc.ABC):
    """The result of a task or of `Client.compute`. It can be awaited, and can be an argument of a task.

    When the last reference to a future goes, its value is freed, or its work is cancelled.
    """

    __slots__ = ("__weakref__", "client")
    client: "Client"

    def result(self, timeout: Duration | None = None) -> Any:
        """Waits for the value, or raises the error. With an asynchronous client, await this."""
        if self.client.asynchronous:
            return asyncio.wait_for(self._awaited(), seconds_of(timeout))
        self._require_end(timeout)
        return self._value()

    def exception(self, timeout: Duration | None = None) -> Any:
        """Waits for the end, and gives the error or None. With an asynchronous client, await this."""

        def wait() -> BaseException | None:
            self._require_end(timeout)
            return self._error()

        return self.client._sync(wait)

    def traceback(self, timeout: Duration | None = None) -> Any:
        """As `exception`, but gives the error's traceback on the worker, or None."""

        def wait() -> TracebackType | None:
            self._require_end(timeout)
            error = self._error()
            return None if error is None else traceback_of(error)

        return self.client._sync(wait)

    @property
    def status(self) -> str:
        """One of "pending", "finished", "error" and "cancelled"."""
        if not self.done():
            return "pending"
        error = self._error()
        if isinstance(error, concurrent.futures.CancelledError):
            return "cancelled"
        return "finished" if error is None else "error"

    def done(self) -> bool:
        """Whether it has finished, failed or been cancelled."""
        return self._wait(0)

    def cancelled(self) -> bool:
        """Whether it, or a task that it needs, has been cancelled."""
        return self.status == "cancelled"

    def add_done_callback(self, callback: Callable[["Future"], object]) -> None:
        """Calls it with this future once that is done. All callbacks run on one thread, which prints their errors."""

        def call() -> None:
            try:
                callback(self)
            except BaseException:
                traceback.print_exc()

        self._ending().add_done_callback(lambda _: _callbacks.add(call))

    @abc.abstractmethod
    def cancel(self) -> None:
        """Unless it is done, it and the tasks that need it are cancelled."""

    def __await__(self) -> Generator[Any, None, Any]:
        return self._awaited().__await__()

    def __reduce__(self) -> tuple[Any, ...]:
        reduced = reduce_to_input(*self._as_input())
        if reduced is None:
            raise TypeError("a Future can go to a worker only within the arguments of a task")
        return reduced

    def __repr__(self) -> str:
        return f"<Future: {self.status}>"

    def _require_end(self, timeout: Duration | None) -> None:
        if timeout is not None and not self._wait(seconds := seconds_of(timeout)):
            raise TimeoutError(f"the future is not done after {seconds} s")

    @abc.abstractmethod
    def _wait(self, seconds: float) -> bool: ...
    @abc.abstractmethod
    def _value(self) -> Any: ...
    @abc.abstractmethod
    def _error(self) -> BaseException | None: ...
    @abc.abstractmethod
    def _ending(self) -> Pending:
        """Done when this is. Cancelling it ends only the wait."""

    @abc.abstractmethod
    async def _awaited(self) -> Any: ...
    @abc.abstractmethod
    def _as_input(self) -> tuple[str, Piece]: ...


class TaskFuture(Future):
    __slots__ = ("_ticket", "_value_type")

    def __init__(self, client: "Client", ticket: _native.Ticket, value_type: str) -> None:
        self.client = client
        self._ticket = ticket
        self._value_type = value_type

    def cancel(self) -> None:
        self._ticket.cancel()

    def _wait(self, seconds: float) -> bool:
        return self._ticket.ready() or (seconds > 0 and self._ticket.wait_for(seconds))

    def _value(self) -> Any:
        return decode(self._value_type, self._ticket.get())

    def _error(self) -> BaseException | None:
        try:
            self._ticket.check()
        except BaseException as error:
            if not self._ticket.ready():
                raise
            return error
        return None

    def _ending(self) -> Pending:
        return when_ended(self._ticket, False)

    async def _awaited(self) -> Any:
        return decode(self._value_type, await result_of(when_ended(self._ticket, True)))

    def _as_input(self) -> tuple[str, Piece]:
        return self._value_type, self._ticket


class Computation:
    """A call that computes the arrays of some futures. It is cancelled when the last of them goes."""

    def __init__(self, pending: Pending) -> None:
        self._pending = pending
        self._pid = os.getpid()
        _computations.add(self)

    @property
    def pending(self) -> Pending:
        if self._pid != os.getpid():
            raise ValueError("this Future belongs to the process that this one was forked from")
        return self._pending

    def abandon(self) -> None:
        if self._pid == os.getpid():
            self._pending.cancel()

    __del__ = abandon


_computations: weakref.WeakSet[Computation] = weakref.WeakSet()


@atexit.register
def _abandon_computations() -> None:
    """Their threads stop at exit, so a later handler would wait for ever."""
    for call in list(_computations):
        call.abandon()


class ArrayFuture(Future):
    """One of the arrays or frames that a call is computing. Cancelling it cancels the call."""

    __slots__ = ("_array", "_call", "_index")

    def __init__(self, client: "Client", array: _native.Handle | Collection, call: Computation, index: int) -> None:
        self.client = client
        self._array = array
        self._call = call
        self._index = index

    def cancel(self) -> None:
        self._call.pending.cancel()

    def _wait(self, seconds: float) -> bool:
        try:
            self._call.pending.exception(min(seconds, 1e9))
        except (TimeoutError, concurrent.futures.CancelledError):
            return self._call.pending.done()
        return True

    def _value(self) -> Any:
        return self._call.pending.result()[self._index]

    def _error(self) -> BaseException | None:
        try:
            return self._call.pending.exception()
        except concurrent.futures.CancelledError as error:
            return error

    def _ending(self) -> Pending:
        ending = Pending()
        self._call.pending.add_done_callback(lambda _: settle(ending, None, None))
        return ending

    async def _awaited(self) -> Any:
        await result_of(self._ending())
        return self._value()

    def _as_input(self) -> tuple[str, Piece]:
        if isinstance(self._array, Collection):
            raise TypeError("a task cannot take the future of a frame; give it the future's result()")
        return "A", self._array
