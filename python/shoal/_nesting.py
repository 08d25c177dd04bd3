"""Futures and arrays inside the containers that Dask's calls take."""

import collections
import copy
from collections.abc import Callable, ItemsView, Iterator, KeysView, Sequence, ValuesView
from typing import Any


def _mapped(nested: Any, function: Callable[[Any], Any]) -> Any:
    """The same containers around what the function gives for each item. Iterators and views of dicts become lists."""
    if isinstance(nested, dict):
        rebuilt = copy.copy(nested)
        for key, value in nested.items():
            rebuilt[key] = _mapped(value, function)
        return rebuilt
    if isinstance(nested, list | tuple | set | frozenset | collections.deque):
        return getattr(nested, "_make", type(nested))([_mapped(item, function) for item in nested])
    if isinstance(nested, Iterator | KeysView | ValuesView | ItemsView):
        return [_mapped(item, function) for item in nested]
    return function(nested)


def leaves_of(nested: Any) -> list[Any]:
    leaves: list[Any] = []
    _mapped(nested, leaves.append)
    return leaves


def replaced(nested: Any, kind: type | tuple[type, ...], function: Callable[[list[Any]], Sequence[Any]]) -> Any:
    """The same containers, with what `function` gives for all their items of one kind together."""
    nested = _mapped(nested, lambda leaf: leaf)  # An iterator can be read only once.
    found = [leaf for leaf in leaves_of(nested) if isinstance(leaf, kind)]
    results = iter(function(found) if found else ())
    return _mapped(nested, lambda leaf: next(results) if isinstance(leaf, kind) else leaf)
