"""Waiting for several futures or arrays."""

import asyncio
import concurrent.futures
import itertools
import math
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

from shoal import _native
from shoal._background import waker
from shoal._client import default_client, has_default_client
from shoal._collections import LAZY, arrays_in
from shoal._durations import Duration, seconds_of
from shoal._futures import Future
from shoal._nesting import leaves_of


class DoneAndNotDone(NamedTuple):
    done: set[Future]
    not_done: set[Future]


def _one_ends(futures: list[Future], timeout: float | None) -> bool:
    endings = [future._ending() for future in futures]
    try:
        return bool(concurrent.futures.wait(endings, timeout, "FIRST_COMPLETED").done)
    finally:
        for ending in endings:
            ending.cancel()


def wait(fs: Any, timeout: Duration | None = None, return_when: str = "ALL_COMPLETED") -> Any:
    """Waits until futures have ended, or with "FIRST_COMPLETED" until one has, and until arrays are on the workers.

    Gives the sets of the futures that are done and of those that are not. An array has no futures, so it is in neither.
    With an asynchronous client, await this.
    """
    if return_when not in ("ALL_COMPLETED", "FIRST_COMPLETED"):
        raise ValueError(f"return_when is ALL_COMPLETED or FIRST_COMPLETED, not {return_when!r}")
    seconds, given = seconds_of(timeout), leaves_of(fs)
    futures = [each for each in given if isinstance(each, Future)]
    arrays = [array for each in given if isinstance(each, LAZY) for array in arrays_in(each)]
    if not (futures or arrays or has_default_client()):
        return DoneAndNotDone(set(), set())
    client = futures[0].client if futures else default_client()
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)

    def require(has_ended: bool) -> None:
        if not has_ended:
            raise TimeoutError(f"the futures are not done after {seconds} s")

    def check_time(_done: int, _total: int) -> None:
        require(time.monotonic() < deadline)

    def keep_arrays() -> None:
        _native.settle(client._handle, arrays)
        _native.persist(client._handle, arrays, None)

    def work() -> DoneAndNotDone:
        if arrays:
            _native.supervised(keep_arrays, check_time, False)
        if return_when == "ALL_COMPLETED":
            require(all(future._wait(deadline - time.monotonic()) for future in futures))
        elif futures and not any(future.done() for future in futures):
            require(_one_ends(futures, seconds))
        done = {future for future in futures if future.done()}
        return DoneAndNotDone(done, set(futures) - done)

    return client._sync(work)


def fire_and_forget(obj: Any) -> None:
    """Lets a future, or those in a list, run to the end without a reference. Closing the client still cancels them."""
    for future in leaves_of(obj):
        if isinstance(future, Future):
            future.add_done_callback(lambda _: None)


class as_completed:
    """Iterates over futures in the order in which they end, with `for` or `async for`. More can be added meanwhile.

    With `with_results`, it gives pairs of a future and its value. An error is then raised, or without `raise_errors`
    stands in for the value.
    """

    def __init__(
        self, futures: Iterable[Future] = (), *, with_results: bool = False, raise_errors: bool = True
    ) -> None:
        self._with_results = with_results
        self._raise_errors = raise_errors
        self._left = 0
        self._ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._sleepers: list[Callable[[], None]] = []
        self.update(futures)

    def add(self, future: Future) -> None:
        """Gives this future too."""
        future._ending().add_done_callback(lambda _: self._note_end(future))
        self._left += 1

    def update(self, futures: Iterable[Future]) -> None:
        """Gives these futures too."""
        for future in futures:
            self.add(future)

    def count(self) -> int:
        """How many it has yet to give."""
        return self._left

    def is_empty(self) -> bool:
        """Whether it has given them all."""
        return self._left == 0

    def batches(self) -> Iterator[list[Any]]:
        """Waits for a future, gives it in a list with all others that have ended, and so on."""
        for first in self:
            yield [first, *itertools.islice(self, self._ended.qsize())]

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if self._left == 0:
            raise StopIteration
        future = self._ended.get()
        self._left -= 1
        if not self._with_results:
            return future
        try:
            return future, future._error() if self._gives_error(future) else future._value()
        except StopIteration as error:  # It would end the caller's loop without a word.
            raise RuntimeError("a task raised StopIteration") from error

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if self._left == 0:
            raise StopAsyncIteration
        event = asyncio.Event()
        self._sleepers.append(sleeper := waker(event))
        try:
            while self._ended.empty():
                await event.wait()
                event.clear()
        finally:
            self._sleepers.remove(sleeper)
        future = self._ended.get()
        self._left -= 1
        if not self._with_results:
            return future
        return future, future._error() if self._gives_error(future) else await future

    def _note_end(self, future: Future) -> None:
        self._ended.put(future)
        for wake in self._sleepers.copy():
            wake()

    def _gives_error(self, future: Future) -> bool:
        return not self._raise_errors and future._error() is not None


def progress(*futures: Any) -> None:
    """Shows a tqdm bar until these futures have ended. For arrays there is `compute(progress=True)`."""
    from tqdm.auto import tqdm

    given = [each for each in leaves_of(futures) if isinstance(each, Future)]
    for _ in tqdm(as_completed(given), desc="shoal", unit="task", total=len(given)):
        pass
