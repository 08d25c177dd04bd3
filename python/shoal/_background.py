"""Waiting without blocking the caller. The threads here are daemons, so work in flight never delays an exit."""

import asyncio
import concurrent.futures
import itertools
import os
import threading
from collections.abc import Callable
from typing import Any

from shoal import _native

Pending = concurrent.futures.Future[Any]


def _settle(pending: Pending, error: BaseException | None, result: Any) -> None:
    if not pending.set_running_or_notify_cancel():
        return
    if error is None:
        pending.set_result(result)
    else:
        pending.set_exception(error)


def in_background(work: Callable[[], Any]) -> Pending:
    """Does blocking work on a thread of its own. Cancelling the result cancels shoal's calls within it."""
    pending = Pending()

    def tick(_done: int, _total: int) -> None:
        if pending.cancelled():
            raise concurrent.futures.CancelledError

    def run() -> None:
        try:
            result = _native.supervised(work, tick, False)
        except BaseException as error:
            _settle(pending, error, None)
        else:
            _settle(pending, None, result)

    threading.Thread(target=run, name="shoal call", daemon=True).start()
    return pending


async def awaited(work: Callable[[], Any]) -> Any:
    return await asyncio.wrap_future(in_background(work))


class _Listener:
    """One thread that hears of the ends of any number of tasks."""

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
            _settle(self.pending.pop(key), error, values[0] if values else None)


_listeners: list[_Listener] = []
os.register_at_fork(after_in_child=_listeners.clear)


def when_ended(ticket: _native.Ticket, fetches: bool) -> Pending:
    """Gets the task's error, or else its encoded value if that is to be fetched."""
    if not _listeners:
        _listeners.append(_Listener())
    listener = _listeners[0]
    key = next(listener.keys)
    pending = listener.pending[key] = Pending()
    listener.endings.listen(ticket, key, fetches)
    return pending
