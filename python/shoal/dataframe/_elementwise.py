"""Operations on the values of a row. An operand is a column, or a value that stands for every row."""

import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

import shoal.array
from shoal import _native
from shoal.dataframe._column import Column, in_shared_categories
from shoal.dataframe._conversion import filled
from shoal.dataframe._types import UNITS, Kind, Missing, type_for

# In the library's order.
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_TIMES = datetime.date | np.datetime64


def is_missing(value: Any) -> bool:
    return not isinstance(value, Column) and pd.api.types.is_scalar(value) and bool(pd.isna(value))


def literal_of(value: Any) -> Any:
    """The library's form of a number, a string or a time."""
    if isinstance(value, _TIMES):
        time = pd.Timestamp(value)
        return int(time.asm8.view(np.int64)), UNITS.index(time.unit)
    if isinstance(value, str | bool | int | float | complex | np.number | np.bool_) and not isinstance(
        value, np.timedelta64
    ):
        return value.item() if isinstance(value, np.generic) else value
    raise TypeError(f"shoal combines a column with numbers, strings and times, not with a {type(value).__name__}")


def _native_of(operand: Any) -> Any:
    return operand.native if isinstance(operand, Column) else literal_of(operand)


def _beside(column: Column, value: Any) -> Any:
    """Beside timestamps, a string is a time in their zone, if it can be read as one."""
    if not isinstance(value, str) or column.type.kind != Kind.TIMESTAMP:
        return value
    try:
        time = pd.Timestamp(value)
    except ValueError:
        return value
    return (
        value
        if time is pd.NaT
        else time.tz_localize(column.type.timezone)
        if column.type.timezone and time.tz is None
        else time
    )


def _family(operand: Any) -> str:
    """Values of different families are never equal."""
    if isinstance(operand, Column):
        kind, has_zone = operand.type.kind, bool(operand.type.timezone)
    else:
        literal = literal_of(operand)
        kind = Kind.STRING if isinstance(literal, str) else Kind.TIMESTAMP if type(literal) is tuple else Kind.NUMBER
        has_zone = getattr(operand, "tzinfo", None) is not None
    return ("numbers", f"times {'with' if has_zone else 'without'} a zone", "strings", "")[kind]


def _are_apart(column: Column, other: Any) -> bool:
    families = {_family(column), _family(other)}
    return len(families) == 2 and "" not in families


def _is_category(column: Column, value: Any) -> bool:
    known = None if column.categories is None else column.categories.categories
    return known is None or value in known


def _ranked(column: Column, other: Any) -> tuple[Column, Any]:
    """The operands of an inequality of categories."""
    if column.categories is None or not column.categories.ordered:
        raise TypeError("categories without an order can only be compared for equality; use astype(str) first")
    if not (other.categories == column.categories if isinstance(other, Column) else _is_category(column, other)):
        raise TypeError("ordered categories compare only with one of them, or with a column of the same categories")
    if not column.has_own_order:
        return column, other
    return column.sort_key(), other.sort_key() if isinstance(other, Column) else column.categories.categories.get_loc(
        other
    )


def compare(name: str, column: Column, other: Any) -> Column:
    other, is_equality = _beside(column, other), name in ("eq", "ne")
    if is_missing(other) or _are_apart(column, other):
        if not (is_equality or is_missing(other)):
            raise TypeError(f"{_family(column)} cannot be compared with {_family(other)}")
        constant = filled(name == "ne", column.native.partitions)
        if not column.is_nullable:
            return constant
        is_known = filled(False, column.native.partitions) if other is pd.NA else column.notna()
        return where(constant.retyped(missing=Missing.NA), is_known, None)
    if column.is_categorical and not is_equality:
        column, other = _ranked(column, other)
    return Column(_native.column_compare(COMPARISONS.index(name), column.native, _native_of(other)))


def _for_arithmetic(operand: Any) -> Any:
    if isinstance(operand, Column) and operand.is_categorical:
        raise TypeError("categories have no arithmetic; use astype first")
    return _native_of(operand)


def combine(name: str, a: Any, b: Any) -> Column:
    return Column(getattr(_native, f"column_{name}")(_for_arithmetic(a), _for_arithmetic(b)))


def unary(name: str, column: Column) -> Column:
    return Column(getattr(_native, f"column_{name}")(_for_arithmetic(column)))


def apply_ufunc(name: str, *operands: Any) -> Column:
    """The function of shoal.array with this name."""
    columns = [each for each in operands if isinstance(each, Column)]
    if not all(each.is_numeric for each in columns):
        raise TypeError(f"{name} takes columns of numbers")
    function = getattr(shoal.array, name)
    if not any(each.is_nullable for each in columns):
        return Column.of(function(*(each.as_array(name) if isinstance(each, Column) else each for each in operands)))
    values = function(*(each.arrays()[0] if isinstance(each, Column) else each for each in operands))
    result = Column.of(values, Missing.NA)
    for each in columns:
        result = where(result, each.notna(), None) if each.native.may_be_missing else result
    return result


def _can_hold(column: Column, other: Any) -> bool:
    other = _beside(column, other)
    return not _are_apart(column, other) and (isinstance(other, Column) or _is_category(column, other))


def _replacement(column: Column, other: Any) -> Any:
    if not _can_hold(column, other):
        raise TypeError(
            f"a column of {column.dtype} cannot hold {_family(other) if isinstance(other, Column) else repr(other)}"
        )
    return _native_of(_beside(column, other))


def _replaced(made: _native.Column, column: Column, other: Any) -> Column:
    return in_shared_categories(made, [column, other] if isinstance(other, Column) else [column])


def where(column: Column, condition: Column, other: Any) -> Column:
    replacement = None if is_missing(other) else _replacement(column, other)
    return _replaced(_native.column_where(column.native, condition.native, replacement), column, other)


def fillna(column: Column, value: Any) -> Column:
    if is_missing(value) or not column.native.may_be_missing:
        return column
    # pandas takes any value for a column in which none is missing.
    if not _can_hold(column, value) and not column.isna().any().compute():
        return column
    return _replaced(_native.column_fillna(column.native, _replacement(column, value)), column, value)


def isin(column: Column, values: Iterable[Any]) -> Column:
    # Python's own integers and strings need no look at each, which would take seconds for a million keys.
    plain = {Kind.NUMBER: int, Kind.STRING: str}.get(Kind(column.type.kind))
    candidates, given = [], []
    for each in values:
        if type(each) is plain:
            candidates.append(each)
        else:
            given.append(_beside(column, each))
    candidates += [literal_of(each) for each in given if not is_missing(each) and not _are_apart(column, each)]
    found = Column(_native.column_isin(column.native, candidates))
    if any(each is pd.NA if column.is_nullable else is_missing(each) for each in given):
        return combine("or", found, Column.of(column.isna()))
    return found


def _may_equal(column: Column, value: Any) -> bool:
    """To pandas' `replace`, a bool is no number."""
    is_bool = isinstance(value, bool | np.bool_)
    return not _are_apart(column, _beside(column, value)) and is_bool == column.is_bool


def replace(column: Column, pairs: Iterable[tuple[list[Any], Any]]) -> Column:
    """Each pair has some old values, and their new one. A new value is not replaced again."""
    result = column
    for given, new in pairs:
        olds = [pd.NA if is_missing(each) else each for each in given if is_missing(each) or _may_equal(column, each)]
        if not olds:
            continue
        found = astype(isin(column, olds), bool)
        fits = is_missing(new) or (_may_equal(column, new) and _can_hold(column, new))
        widens = isinstance(new, float) and not is_missing(new) and column.type.dtype.kind != "f"
        # pandas takes any value, and keeps the dtype, for a column in which there is nothing to replace.
        if (fits and not widens) or found.arrays()[0].any().compute():
            if column.is_numeric and not fits:
                raise TypeError(f"a column of {column.dtype} cannot hold {new!r}; use astype first")
            result = where(result, unary("invert", found), new)
    return result


def rounded(column: Column, decimals: int) -> Column:
    if not column.is_numeric or column.is_bool:
        return column
    values, *marks = column.arrays()
    return column.with_arrays([shoal.array.round(values, decimals), *marks])


def _as_category(column: Column, dtype: pd.CategoricalDtype) -> Column:
    if dtype.categories is None:
        return column if column.is_categorical else column.with_categories(dtype)
    plain = column.with_categories(None)
    return where(plain, isin(plain, dtype.categories), None).with_categories(dtype)


def astype(column: Column, dtype: Any) -> Column:
    if isinstance(dtype := pd.api.types.pandas_dtype(dtype), pd.CategoricalDtype):
        return _as_category(column, dtype)
    column, own, wanted = column.with_categories(None), column.type, type_for(dtype)
    if wanted.kind == Kind.NUMBER and own.kind != Kind.STRING:
        if wanted.dtype.kind == "b" and wanted.missing != Missing.NA and not column.is_nullable:
            return Column.of((column.arrays()[0] != 0) | column.isna())
        return Column(_native.column_astype(column.native, wanted.dtype)).retyped(missing=wanted.missing)
    if wanted.kind == own.kind == Kind.STRING:
        return column.retyped(missing=wanted.missing)
    if wanted.kind == Kind.TIMESTAMP and own.kind == Kind.NUMBER and own.dtype.kind in "iu":
        return astype(column, np.int64).retyped(kind=wanted.kind, unit=wanted.unit, timezone=wanted.timezone)
    if wanted.kind == own.kind and wanted.unit <= own.unit and bool(wanted.timezone) == bool(own.timezone):
        ticks, *marks = column.arrays()
        coarser = column.with_arrays([ticks // 1000 ** (own.unit - wanted.unit), *marks])
        return coarser.retyped(unit=wanted.unit, timezone=wanted.timezone)
    raise NotImplementedError(f"shoal cannot convert a column of {column.dtype} to {dtype}")
