"""Between pandas' arrays and columns."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal import _native
from shoal.array import asarray
from shoal.dataframe._column import Column, Labelled, Partitions
from shoal.dataframe._types import UNITS, Kind, Missing, dtype_for, type_for

Values = np.ndarray[Any, Any]
_NOT_A_TIME = np.iinfo(np.int64).min


def _without_objects(values: pd.Series) -> pd.Series:
    """Python's objects and Arrow's arrays, in the dtype of pandas' own that holds them."""
    if isinstance(values.dtype, pd.ArrowDtype) and values.dtype.kind == "M":
        if not hasattr(arrow_type := values.dtype.pyarrow_dtype, "tz"):
            raise TypeError(f"shoal has no column of {values.dtype}")
        return values.astype(
            pd.DatetimeTZDtype(arrow_type.unit, arrow_type.tz) if arrow_type.tz else values.dtype.numpy_dtype
        )
    if values.dtype != object:
        return values
    known = values.dropna()
    content = pd.api.types.infer_dtype(known)
    if content in ("string", "empty"):
        return values.astype("str")
    inferred = values.astype("boolean") if content == "boolean" else values.infer_objects()
    if inferred.dtype == object:
        raise TypeError(f"shoal has no column of Python objects, and these are of the kind {content!r}")
    return inferred


def _from_categories(values: pd.Categorical, partitions: Partitions) -> Column:
    categories = _without_objects(pd.Series(values.categories))
    if type_for(categories.dtype).kind != Kind.STRING:
        plain = _from_series(pd.Series(categories.array.take(values.codes, allow_fill=True)), partitions)
        return plain.with_categories(values.dtype)
    ranks, texts = pd.factorize(categories, sort=True)
    codes = asarray(np.append(ranks, -1).astype(np.int32)[values.codes], chunks=(partitions,))
    return Column(_native.column_from_codes(codes, texts.tolist())).with_categories(values.dtype)


def _from_series(given: pd.Series, partitions: Partitions) -> Column:
    if isinstance(given.dtype, pd.CategoricalDtype):
        return _from_categories(given.array, partitions)
    values = _without_objects(given)
    own = type_for(values.dtype)
    if own.kind == Kind.STRING:
        codes, texts = pd.factorize(values, sort=True)
        made = _native.column_from_codes(asarray(codes.astype(np.int32), chunks=(partitions,)), texts.tolist())
        return Column(made).retyped(missing=own.missing)
    if own.kind == Kind.TIMESTAMP:
        arrays = [values.to_numpy(f"M8[{UNITS[own.unit]}]").view(np.int64)]
    elif own.missing == Missing.NA:
        arrays = [values.to_numpy(own.dtype, na_value=np.nan if own.dtype.kind == "f" else own.dtype.type(0).item())]
    else:
        arrays = [values.to_numpy()]
    has_marks = own.kind == Kind.TIMESTAMP or (own.missing == Missing.NA and own.dtype.kind != "f")
    if has_marks and values.hasnans:
        arrays.append(values.notna().to_numpy())
    if given.dtype == object and own.missing == Missing.NA:
        own = own._replace(missing=Missing.UNKNOWN)
    return Column(_native.column_from(own, [asarray(array, chunks=(partitions,)) for array in arrays], None))


def column_from(label: Hashable, values: Any, partitions: Partitions) -> Column:
    """A copy. If shoal has no such type, only a call that needs the values fails."""
    try:
        return _from_series(pd.Series(values, copy=False), partitions)
    except TypeError as error:
        like = Column.numbering(partitions).native
        return Column(_native.unsupported_column(like, f"the column {label!r} cannot be used: {error}"))


def filled(value: Any, partitions: Partitions) -> Column:
    if value is None or value is pd.NA:
        value = np.nan
    if isinstance(value, bool | int | float | complex | np.number | np.bool_) and not isinstance(value, np.timedelta64):
        number = np.asarray(value)
        return Column.of(_native.full((sum(partitions),), number.item(), number.dtype, (partitions,)))
    return _from_series(pd.Series([value]), (1,)).spread(partitions)


def levels_from(index: pd.Index, partitions: Partitions) -> list[Labelled]:
    """Nothing for an index that only numbers the rows."""
    is_plain = index.name is None and index.dtype == np.int64
    if is_plain and index.equals(pd.RangeIndex(len(index))):
        return []
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return [(level.name, column_from(level.name or "index", level, partitions)) for level in levels]


def _strings(column: Column, codes: Values) -> Any:
    if column.type.categorical:
        texts = pd.Index(column.texts(), dtype="str")
        if column.categories is None or column.categories.categories is None:
            return pd.Categorical.from_codes(codes, texts, bool(column.categories and column.categories.ordered))
        places = np.append(column.categories.categories.get_indexer(texts), -1)
        return pd.Categorical.from_codes(places[codes], dtype=column.categories)
    used = None
    if len(codes) < _native.dictionary_size(column.native):
        places, used = pd.factorize(np.maximum(codes, 0))
        codes = np.where(codes < 0, -1, places)
    return pd.array(column.texts(used), dtype=column.dtype).take(codes, allow_fill=True)


def _numbers(column: Column, values: Values, is_missing: Values | None) -> Any:
    dtype = dtype_for(column.type)
    if not isinstance(dtype, np.dtype):
        if is_missing is None:
            is_missing = np.isnan(values) if values.dtype.kind == "f" else np.zeros(len(values), bool)
        return dtype.construct_array_type()(values, is_missing)
    if is_missing is None or not is_missing.any():
        return values.astype(dtype, copy=False)
    values = values.astype(object if values.dtype.kind == "b" else float)
    values[is_missing] = np.nan
    return values


def _times(column: Column, ticks: Values, is_missing: Values | None) -> Any:
    times = (ticks if is_missing is None else np.where(is_missing, _NOT_A_TIME, ticks)).view(
        f"M8[{UNITS[column.type.unit]}]"
    )
    return (
        pd.array(times, copy=False).tz_localize("UTC").tz_convert(column.type.timezone)
        if column.type.timezone
        else times
    )


def pandas_arrays(columns: Sequence[Column], computed: Sequence[Values]) -> Iterator[Any]:
    """From the values of all their arrays in turn."""
    rest, addresses = iter(computed), set()
    for column in columns:
        values, *marks = (next(rest) for _ in column.arrays())
        # Equal columns are computed once, but a write to one must not show in the other.
        values = values.copy() if values.ctypes.data in addresses else values
        addresses.add(values.ctypes.data)
        if column.type.kind == Kind.STRING:
            yield _strings(column, values)
            continue
        plain = (_times if column.type.kind == Kind.TIMESTAMP else _numbers)(
            column, values, ~marks[0] if marks else None
        )
        yield plain if column.categories is None else pd.Categorical(plain, dtype=column.categories)


def index_from(names: Sequence[Hashable], levels: Sequence[Any], size: int) -> pd.Index:
    # pandas has no index of float16.
    levels = [each.astype(np.float32) if each.dtype == np.float16 else each for each in levels]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], name=names[0], copy=False) if levels else pd.RangeIndex(size)
