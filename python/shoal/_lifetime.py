"""What clusters and clients share: they start at once or in the background, and close at the latest on exit."""

import atexit
import os
import weakref
from collections.abc import Callable, Generator
from typing import Any, Self

from shoal import _native
from shoal._background import Pending, awaited, in_background, result_of

_open: "weakref.WeakValueDictionary[int, Service]" = weakref.WeakValueDictionary()
os.register_at_fork(after_in_child=_open.clear)


@atexit.register
def _close_all() -> None:
    _native.begin_exit()
    for service in reversed(list(_open.values())):
        service._close()


class Service:
    """With `asynchronous`, it is awaited or entered by `async with`, and so is each of its calls that waits."""

    def __init__(self, start: Callable[[], Any], asynchronous: bool) -> None:
        self.asynchronous = asynchronous
        self._started: Any = None if asynchronous else start()
        self._starting: Pending | None = in_background(start) if asynchronous else None
        _open[id(self)] = self

    def _sync(self, work: Callable[[], Any]) -> Any:
        """Does blocking work, or gives a coroutine that does it without blocking the event loop."""
        return awaited(work) if self.asynchronous else work()

    def close(self) -> Any:
        """Cancels what is pending. Closing again does nothing."""
        return self._sync(self._close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if self._starting is not None:
            await result_of(self._starting)
        return self

    async def __aexit__(self, *_error: object) -> None:
        await awaited(self._close)

    def _ready(self) -> Any:
        if self._started is None and self._starting is not None:
            self._started = self._starting.result()
        return self._started

    def _close(self) -> None:
        _open.pop(id(self), None)
        if self._starting is None or not (self._starting.cancel() or self._starting.exception()):
            self._ready().close()
