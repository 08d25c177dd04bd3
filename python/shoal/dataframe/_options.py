"""The arguments of pandas and Dask that shoal has no code for, and the names that it lacks."""

from collections.abc import Hashable, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

MANUAL = 'see "What exists" in its manual for shoal.dataframe'
# These steer Dask's graphs, and change no result.
_TUNING = frozenset({"broadcast", "meta", "shuffle_method", "split_every", "split_out"})


def check_options(call: str, given: Mapping[str, Any], ignored: tuple[str, ...] = (), /, **only: Any) -> None:
    """Passes an option that changes no result, or that has the value in `only`, or one of a tuple there."""
    for name, value in given.items():
        if name in _TUNING or name in ignored:
            continue
        if name not in only:
            raise NotImplementedError(f"shoal's {call} lacks the option {name}; {MANUAL}")
        allowed = only[name] if isinstance(only[name], tuple) else (only[name],)
        if not (value is None or np.isscalar(value)) or value not in allowed:
            raise NotImplementedError(f"shoal's {call} has only {name}={allowed[0]!r}, not {value!r}")


def number_of(call: str, option: str, value: Any, choices: tuple[Any, ...]) -> int:
    """The place of a value among the choices, which are in the order of the library's enumeration."""
    if not isinstance(value, Hashable) or value not in choices:
        raise ValueError(f"{call}: {option} is one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def is_several(given: Any) -> bool:
    """A tuple is one label, as in pandas."""
    return pd.api.types.is_list_like(given) and not isinstance(given, tuple)


def listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if is_several(given) else [given]


def refuse_attribute(owner: object, name: str, advice: str = "") -> NoReturn:
    names = ", ".join(each for each in dir(type(owner)) if not each.startswith("_"))
    raise AttributeError(f"shoal's {type(owner).__name__} has no {name!r}. {advice}It has {names}")
