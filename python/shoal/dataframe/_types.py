"""The library's types of columns, and pandas' dtypes for them."""

import datetime
import enum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shoal._dtypes import DTYPES, dtype_number

UNITS = ("s", "ms", "us", "ns")


class Kind(enum.IntEnum):
    NUMBER = 0
    TIMESTAMP = 1
    STRING = 2
    UNSUPPORTED = 3


class Missing(enum.IntEnum):
    """The library's MissingAs."""

    UNKNOWN = 0
    NAN = 1
    NA = 2


class ColumnType(NamedTuple):
    kind: int
    dtype: np.dtype[Any]
    unit: int = UNITS.index("ns")
    timezone: str = ""
    missing: int = Missing.UNKNOWN
    categorical: bool = False


def zone_name(zone: datetime.tzinfo | None) -> str:
    """As Arrow names it."""
    if zone is None:
        return ""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = zone.utcoffset(None)
    if offset is None or offset.seconds % 60:
        raise TypeError(f"shoal cannot name the time zone {zone!r}; use one of zoneinfo")
    minutes = int(offset.total_seconds()) // 60
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"


def type_for(given: Any) -> ColumnType:
    """Of anything that names a dtype to pandas. Objects count as strings, and so do categories."""
    dtype = pd.api.types.pandas_dtype(given)
    missing = Missing.NA if getattr(dtype, "na_value", None) is pd.NA else Missing.UNKNOWN
    if isinstance(dtype, pd.CategoricalDtype):
        return ColumnType(Kind.STRING, np.dtype(np.int32), categorical=True)
    if pd.api.types.is_string_dtype(dtype) and dtype.kind != "S":
        return ColumnType(Kind.STRING, np.dtype(np.int32), missing=missing)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return ColumnType(Kind.TIMESTAMP, np.dtype(np.int64), UNITS.index(dtype.unit), zone_name(dtype.tz))
    if isinstance(dtype, np.dtype) and dtype.kind == "M" and np.datetime_data(dtype)[0] in UNITS:
        return ColumnType(Kind.TIMESTAMP, np.dtype(np.int64), UNITS.index(np.datetime_data(dtype)[0]))
    plain = getattr(dtype, "numpy_dtype", dtype)
    if not isinstance(plain, np.dtype) or plain.kind in "MmOSU":
        raise TypeError(f"shoal has no column of {dtype}; it has numbers, bools, timestamps, strings and categories")
    return ColumnType(Kind.NUMBER, np.dtype(DTYPES[dtype_number(plain)]), missing=missing)


def dtype_for(own: ColumnType) -> Any:
    """pandas' dtype, as far as it is known without the values."""
    if own.kind == Kind.UNSUPPORTED:
        return np.dtype(object)
    if own.kind == Kind.STRING:
        na_value = pd.NA if own.missing == Missing.NA else np.nan
        return pd.CategoricalDtype() if own.categorical else pd.StringDtype(na_value=na_value)
    if own.kind == Kind.TIMESTAMP:
        unit = UNITS[own.unit]
        return pd.DatetimeTZDtype(unit, own.timezone) if own.timezone else np.dtype(f"M8[{unit}]")
    if own.missing == Missing.NA and (own.dtype.kind in "biu" or own.dtype in (np.float32, np.float64)):
        return pd.array(np.empty(0, own.dtype)).dtype
    return np.dtype(float) if own.missing == Missing.NAN and own.dtype.kind in "iu" else own.dtype
