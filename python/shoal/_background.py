"""Waiting without blocking the caller. The threads here are daemons, so work in flight never delays an exit."""

import asyncio
import concurrent.futures
import contextlib
import heapq
import itertools
import math
import os
import threading
from collections.abc import Callable
from typing import Any

from shoal import _native

Pending = concurrent.futures.Future[Any]


def settle(pending: Pending, error: BaseException | None, result: Any) -> None:
    if not pending.set_running_or_notify_cancel():
        return
    if error is None:
        pending.set_result(result)
    else:
        pending.set_exception(error)


class Threads:
    """At most so many threads, which last while there are jobs. They take the oldest job of the highest priority."""

    def __init__(self, name: str, limit: float) -> None:
        self._name = name
        self._limit = limit
        self._order = itertools.count()
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def add(self, job: Callable[[], None], priority: int = 0) -> None:
        """The job must not raise."""
        with self._lock:
            if self._count < self._limit:
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
                self._count += 1
            heapq.heappush(self._jobs, (-priority, next(self._order), job))

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._jobs: list[tuple[int, int, Callable[[], None]]] = []
        self._count = 0

    def _work(self) -> None:
        while job := self._take():
            job()
            del job

    def _take(self) -> Callable[[], None] | None:
        with self._lock:
            if self._jobs:
                return heapq.heappop(self._jobs)[2]
            self._count -= 1
            return None


# A wait may last until a later one has begun, so these have no limit.
_waits = Threads("shoal call", math.inf)


def in_background(work: Callable[[], Any], threads: Threads = _waits, priority: int = 0) -> Pending:
    """Does blocking work on another thread. Cancelling the result cancels shoal's calls within it."""
    pending = Pending()

    def tick(_done: int, _total: int) -> None:
        if pending.cancelled():
            raise concurrent.futures.CancelledError

    def run() -> None:
        try:
            tick(0, 0)
            result = _native.supervised(work, tick, False)
        except BaseException as error:
            settle(pending, error, None)
        else:
            settle(pending, None, result)

    threads.add(run, priority)
    return pending


def waker(event: asyncio.Event) -> Callable[..., None]:
    """Sets an event of the running loop from any thread."""
    loop = asyncio.get_running_loop()

    def wake(*_: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(event.set)

    return wake


async def result_of(pending: Pending) -> Any:
    """Cancelling the wait cancels `pending`. Unlike asyncio's own futures, this takes any exception."""
    try:
        ended = asyncio.Event()
        pending.add_done_callback(waker(ended))
        await ended.wait()
        return pending.result()
    finally:
        pending.cancel()


async def awaited(work: Callable[[], Any]) -> Any:
    return await result_of(in_background(work))


class _Listener:
    """One thread that hears of the ends of any number of tasks. It runs none of the program's code."""

    def __init__(self) -> None:
        self.endings = _native.Endings()
        self.keys = itertools.count()
        self.pending: dict[int, Pending] = {}
        threading.Thread(target=self.run, name="shoal futures", daemon=True).start()

    def run(self) -> None:
        while True:
            self.settle(self.endings.take())

    def settle(self, endings: list[tuple[int, BaseException | None, list[bytes]]]) -> None:
        for key, error, values in endings:
            settle(self.pending.pop(key), error, values[0] if values else None)


_listeners: list[_Listener] = []
os.register_at_fork(after_in_child=_listeners.clear)


def when_ended(ticket: _native.Ticket, fetches: bool) -> Pending:
    """Gets the task's error, or else its encoded value if that is to be fetched. It holds the task until cancelled."""
    if not _listeners:
        _listeners.append(_Listener())
    listener = _listeners[0]
    key = next(listener.keys)
    pending = listener.pending[key] = Pending()
    notice = listener.endings.listen(ticket, key, fetches)
    pending.add_done_callback(lambda ended: notice.cancel() if ended.cancelled() else None)
    return pending
