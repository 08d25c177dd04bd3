"""What is made of arrays, and is computed and persisted with them, as a frame is."""

import abc
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Self

from shoal import _native


class Collection(abc.ABC):
    __slots__ = ()

    @abc.abstractmethod
    def _arrays(self, fetches: bool) -> list[Any]:
        """Those to fetch for its value, or else those to keep on the workers."""

    @abc.abstractmethod
    def _computed(self, values: list[Any]) -> Any:
        """Its value, from NumPy's arrays for those of `_arrays`."""

    @abc.abstractmethod
    def _persisted(self, arrays: list[Any]) -> Self:
        """The same, made of these arrays in place of those of `_arrays`."""

    @abc.abstractmethod
    def __copy__(self) -> Self: ...


LAZY = (_native.Handle, Collection)


def snapshot_of(lazy: Any) -> Any:
    """A copy that sees no later write."""
    return lazy.__copy__() if isinstance(lazy, Collection) else _native.copy(lazy, True)


def arrays_in(lazy: Any, fetches: bool = False) -> list[Any]:
    return lazy._arrays(fetches) if isinstance(lazy, Collection) else [lazy]


def _together(
    given: Sequence[Any], fetches: bool, call: Callable[[list[Any]], list[Any]]
) -> list[tuple[Any, list[Any]]]:
    """Each array or collection, with its share of what one call gives for all their arrays."""
    arrays = [arrays_in(each, fetches) for each in given]
    results = iter(call(list(itertools.chain.from_iterable(arrays))) if any(arrays) else ())
    return [(each, list(itertools.islice(results, len(own)))) for each, own in zip(given, arrays, strict=True)]


def computed(client: _native.Client, given: Sequence[Any], timeout: float | None, priority: int) -> list[Any]:
    """As Dask gives them: an array without axes is a NumPy scalar."""
    return [
        each._computed(values) if isinstance(each, Collection) else values[0] if values[0].ndim else values[0][()]
        for each, values in _together(
            given, True, lambda arrays: _native.values(client, arrays, False, timeout, priority)
        )
    ]


def persisted(client: _native.Client, given: Sequence[Any], priority: int) -> list[Any]:
    return [
        each._persisted(kept) if isinstance(each, Collection) else kept[0]
        for each, kept in _together(given, False, lambda arrays: _native.start_persist(client, arrays, priority))
    ]
