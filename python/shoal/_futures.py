"""Results that are still to come."""

import abc
import asyncio
import concurrent.futures
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from shoal import _native
from shoal._background import Pending, when_ended
from shoal._calls import Piece, reduce_to_input
from shoal._encoding import decode

if TYPE_CHECKING:
    from shoal._client import Client


class Future(abc.ABC):
    """The result of a task or of `Client.compute`. It can be awaited, and can be an argument of a task.

    When the last reference to a task's future goes, its value is freed, or the task is cancelled.
    """

    __slots__ = ("__weakref__", "client")
    client: "Client"

    def result(self, timeout: float | None = None) -> Any:
        """Waits for the value, or raises the error. With an asynchronous client, await this."""
        if self.client.asynchronous:
            return asyncio.wait_for(self._awaited(), timeout)
        self._require_end(timeout)
        return self._value()

    def exception(self, timeout: float | None = None) -> Any:
        """Waits for the end, and gives the error or None. With an asynchronous client, await this."""

        def wait() -> BaseException | None:
            self._require_end(timeout)
            return self._error()

        return self.client.sync(wait)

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
        return self.status == "cancelled"

    def add_done_callback(self, callback: Callable[["Future"], object]) -> None:
        """Calls it with this future, on another thread, once it is done."""
        self._ending().add_done_callback(lambda _: callback(self))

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

    def _require_end(self, timeout: float | None) -> None:
        if timeout is not None and not self._wait(timeout):
            raise TimeoutError(f"the future is not done after {timeout} s")

    @abc.abstractmethod
    def _wait(self, seconds: float) -> bool: ...
    @abc.abstractmethod
    def _value(self) -> Any: ...
    @abc.abstractmethod
    def _error(self) -> BaseException | None: ...
    @abc.abstractmethod
    def _ending(self) -> Pending: ...
    @abc.abstractmethod
    async def _awaited(self) -> Any: ...
    @abc.abstractmethod
    def _as_input(self) -> tuple[str, Piece]: ...


class TaskFuture(Future):
    __slots__ = ("ticket", "value_type")

    def __init__(self, client: "Client", ticket: _native.Ticket, value_type: str) -> None:
        self.client = client
        self.ticket = ticket
        self.value_type = value_type

    def cancel(self) -> None:
        self.ticket.cancel()

    def _wait(self, seconds: float) -> bool:
        return self.ticket.ready() or (seconds > 0 and self.ticket.wait_for(seconds))

    def _value(self) -> Any:
        return decode(self.value_type, self.ticket.get())

    def _error(self) -> BaseException | None:
        try:
            self.ticket.check()
        except BaseException as error:
            if not self.ticket.ready():
                raise
            return error
        return None

    def _ending(self) -> Pending:
        return when_ended(self.ticket, False)

    async def _awaited(self) -> Any:
        return decode(self.value_type, await asyncio.wrap_future(when_ended(self.ticket, True)))

    def _as_input(self) -> tuple[str, Piece]:
        return self.value_type, self.ticket


class ArrayFuture(Future):
    """One of the arrays that a call is computing. Cancelling it cancels the call."""

    __slots__ = ("array", "index", "pending")

    def __init__(self, client: "Client", array: _native.Handle, pending: Pending, index: int) -> None:
        self.client = client
        self.array = array
        self.pending = pending
        self.index = index

    def cancel(self) -> None:
        self.pending.cancel()

    def _wait(self, seconds: float) -> bool:
        try:
            self.pending.exception(min(seconds, 1e9))
        except (TimeoutError, concurrent.futures.CancelledError):
            return self.pending.done()
        return True

    def _value(self) -> Any:
        return self.pending.result()[self.index]

    def _error(self) -> BaseException | None:
        try:
            return self.pending.exception()
        except concurrent.futures.CancelledError as error:
            return error

    def _ending(self) -> Pending:
        return self.pending

    async def _awaited(self) -> Any:
        return (await asyncio.wrap_future(self.pending))[self.index]

    def _as_input(self) -> tuple[str, Piece]:
        return "A", self.array
