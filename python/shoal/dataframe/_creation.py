"""Frames from what is in memory. Each has its own copy of the values."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shoal import _native
from shoal.array import asarray, ndarray
from shoal.dataframe._column import Column, Partitions
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._options import check_options
from shoal.dataframe._series import Series
from shoal.dataframe._table import Table
from shoal.dataframe._tabular import Tabular


def _partitions(rows: int, npartitions: int | None, chunksize: int | None) -> Partitions:
    if npartitions is not None and chunksize is not None:
        raise TypeError("give either npartitions or chunksize")
    for name, value in (("npartitions", npartitions), ("chunksize", chunksize)):
        if value is not None and operator.index(value) < 1:
            raise ValueError(f"{name} must be positive, not {value}")
    if chunksize is not None:
        return _native.full((rows,), 0, None, chunksize).chunks[0]
    count = max(1, min(npartitions or max(min(rows // 500_000, 16), -(-rows // 2**24)), rows))
    length, longer = divmod(rows, count)
    return (length + 1,) * longer + (length,) * (count - longer)


def from_pandas(data: Any, npartitions: int | None = None, sort: bool = False, chunksize: int | None = None) -> Any:
    """A DataFrame or a Series. An index that does more than number the rows from 0 is kept, and `sort` sorts by it."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise TypeError(f"from_pandas takes a DataFrame or a Series of pandas, not a {type(data).__name__}")
    data = data.sort_index(kind="stable") if sort else data
    table = Table.from_pandas(data, _partitions(len(data), npartitions, chunksize))
    return Series(table) if isinstance(data, pd.Series) else DataFrame(table)


def from_dict(
    data: Mapping[Any, Any],
    npartitions: int | None = None,
    orient: str = "columns",
    dtype: Any = None,
    columns: Any = None,
) -> Any:
    """As pandas' `DataFrame.from_dict`. The values may also all be shoal arrays, which are not copied."""
    lazy = [isinstance(each, ndarray | Series) for each in data.values()]
    if not any(lazy):
        return from_pandas(pd.DataFrame.from_dict(data, orient, dtype, columns), npartitions)
    check_options("from_dict of shoal arrays", {"orient": orient, "columns": columns}, orient="columns", columns=None)
    first = list(data.values())[lazy.index(True)]
    frame = DataFrame((first if isinstance(first, Series) else from_dask_array(first))._table.with_columns([]))
    for label, values in data.items():
        frame[label] = values
    frame = frame if dtype is None else frame.astype(dtype)
    return frame if npartitions is None else frame.repartition(npartitions=npartitions)


def from_arrow(data: Any, npartitions: int | None = None) -> DataFrame:
    """From anything with `__arrow_c_stream__`, such as a table of pyarrow, Polars or DuckDB."""
    if isinstance(data, pd.DataFrame):
        return from_pandas(data, npartitions)  # type: ignore[no-any-return]
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"from_arrow takes an object with __arrow_c_stream__, which a {type(data).__name__} lacks")
    return DataFrame(Table.from_native(_native.frame_from_stream(data.__arrow_c_stream__(), npartitions)))


def from_dask_array(x: Any, columns: Any = None, **options: Any) -> Any:
    """A Series of a shoal array with one axis, or a frame of one with two. The partitions are its chunks of rows."""
    check_options("from_dask_array", options, index=None)
    array = asarray(x)
    if array.ndim not in (1, 2):
        raise ValueError(f"a frame is made of an array with one axis or two, not of shape {array.shape}")
    if array.ndim == 1 and not pd.api.types.is_list_like(columns):
        return Series(Table.of([(columns, Column.of(array))]))
    arrays = [array] if array.ndim == 1 else [array[:, place] for place in range(array.shape[1])]
    labels = list(range(len(arrays)) if columns is None else columns)
    if len(labels) != len(arrays) or not arrays:
        raise ValueError(f"{len(labels)} names do not fit an array of shape {array.shape}")
    return DataFrame(Table.of(zip(labels, map(Column.of, arrays), strict=True)))


def from_array(arr: Any, chunksize: int | None = None, columns: Any = None, **options: Any) -> Any:
    """As `from_dask_array`, also for NumPy's arrays, whose fields become columns."""
    if isinstance(arr, np.ndarray) and arr.dtype.kind not in "biufc":
        is_series = arr.ndim == 1 and arr.dtype.names is None and not pd.api.types.is_list_like(columns)
        data = pd.Series(arr, name=columns) if is_series else pd.DataFrame(arr, columns=columns)
        return from_pandas(data, chunksize=chunksize)
    return from_dask_array(asarray(arr, chunks=None if chunksize is None else {0: chunksize}), columns, **options)


def as_lazy(given: Any, call: str) -> Tabular:
    if isinstance(given, pd.DataFrame | pd.Series):
        return from_pandas(given)  # type: ignore[no-any-return]
    if not isinstance(given, Tabular):
        raise TypeError(f"{call} takes frames and Series of shoal or of pandas, not a {type(given).__name__}")
    return given
