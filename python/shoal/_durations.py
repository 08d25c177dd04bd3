"""Dask's ways to give a timeout."""

import re
from datetime import timedelta
from typing import overload

Duration = float | str | timedelta

_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_UNITS |= {name + s: _UNITS[name[0]] for name in ("second", "minute", "hour", "day") for s in ("", "s")}


@overload
def seconds_of(duration: Duration) -> float: ...
@overload
def seconds_of(duration: None) -> None: ...
def seconds_of(duration: Duration | None) -> float | None:
    if not isinstance(duration, str):
        return duration.total_seconds() if isinstance(duration, timedelta) else duration
    parts = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]*)", duration.strip().lower())
    if not parts or parts[2] not in _UNITS:
        raise ValueError(f'a timeout is a number of seconds, or a text such as "5s" or "100 ms", not {duration!r}')
    return float(parts[1]) * _UNITS[parts[2]]
