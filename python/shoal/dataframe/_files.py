"""Parquet and CSV, which the workers read and write."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal import _native
from shoal._client import PendingWrite, current
from shoal._locations import locate
from shoal.dataframe import _elementwise
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._options import check_options, listed
from shoal.dataframe._table import Table
from shoal.dataframe._types import UNITS, type_for

_OPERATORS = {"=": "eq", "==": "eq", "in": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def _located(paths: Any, storage_options: Mapping[str, Any] | None) -> tuple[list[str], dict[str, Any]]:
    given = list(paths) if isinstance(paths, list | tuple) else [paths]
    if not given or not all(isinstance(each, str | os.PathLike) for each in given):
        raise TypeError(f"the workers need a path, a glob, a URL or a list of those, not {paths!r:.100}")
    locations = [locate(os.path.expanduser(each), None, storage_options) for each in given]
    return [each.url for each in locations], locations[0].store


def _conditions(given: Any) -> list[tuple[str, int, list[Any]]]:
    """The library's filters that must all hold for one of pyarrow's."""
    if not isinstance(given, list | tuple) or len(given) != 3 or given[1] not in (*_OPERATORS, "not in"):
        operators = ", ".join([*_OPERATORS, "not in"])
        raise ValueError(f"a filter is (column, operator, value), with one of {operators}, not {given!r}")
    column, operator, value = given
    if pd.api.types.is_list_like(value) != (operator in ("in", "not in")):
        raise TypeError(f"the filter {given!r} needs {'a list' if operator.endswith('in') else 'one value'}")
    values = list(value) if operator.endswith("in") else [value]
    if any(map(_elementwise.is_missing, values)):
        raise NotImplementedError(f"the filter {given!r} has a missing value; use isna() on the frame")
    literals = list(map(_elementwise.literal_of, values))
    if operator == "not in":
        return [(column, _elementwise.COMPARISONS.index("ne"), [each]) for each in literals]
    return [(column, _elementwise.COMPARISONS.index(_OPERATORS[operator]), literals)]


def _alternatives(filters: Any) -> list[list[tuple[str, int, list[Any]]]]:
    if filters is None:
        return []
    if not isinstance(filters, list | tuple):
        raise TypeError(f"filters are a list of tuples, or a list of such lists, not a {type(filters).__name__}")
    is_flat = (
        bool(filters) and isinstance(filters[0], list | tuple) and bool(filters[0]) and isinstance(filters[0][0], str)
    )
    return [[each for given in group for each in _conditions(given)] for group in ([filters] if is_flat else filters)]


def read_parquet(
    path: Any,
    columns: Any = None,
    filters: Any = None,
    *,
    storage_options: Mapping[str, Any] | None = None,
    partition_rows: int | None = None,
    page_checksum_verification: bool = False,
    coerce_int96_timestamp_unit: str | None = None,
    **options: Any,
) -> Any:
    """A file, a folder, a glob or a list of them, on disk or on S3. Only the columns that a call needs are read.

    `filters` are pyarrow's: tuples such as ("x", ">", 0) that must all hold, or lists of them of which one must.
    """
    unneeded = ("engine", "calculate_divisions", "ignore_metadata_file", "metadata_task_size", "split_row_groups")
    check_options(
        "read_parquet",
        options,
        (*unneeded, "blocksize", "aggregate_files"),
        index=(None, False),
        categories=None,
        dtype_backend=None,
        filesystem=(None, "fsspec", "arrow"),
    )
    if (unit := coerce_int96_timestamp_unit or "ns") not in UNITS:
        raise ValueError(f"coerce_int96_timestamp_unit is one of {', '.join(UNITS)}, not {unit!r}")
    paths, store = _located(path, storage_options)
    given = {
        "columns": listed(columns),
        "any_filters": _alternatives(filters),
        "partition_rows": partition_rows,
        "page_checksum_verification": bool(page_checksum_verification),
        "coerce_int96_timestamp_unit": UNITS.index(unit),
        "store": store,
    }
    frame = DataFrame(Table.from_native(_native.read_parquet(current(), paths, given)))
    return frame if columns is None else frame[columns if isinstance(columns, str) else list(columns)]


def to_parquet(
    df: DataFrame,
    path: Any,
    *,
    compression: str | None = "snappy",
    write_index: bool = True,
    overwrite: bool = False,
    row_group_size: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    compute: bool = True,
    **options: Any,
) -> PendingWrite | None:
    """Writes a folder with a file for each partition. The keys of groups, or an index from pandas, become columns."""
    only = {"append": False, "partition_on": None, "name_function": None, "write_metadata_file": (None, False)}
    check_options("to_parquet", options, ("engine", "ignore_divisions"), schema="infer", custom_metadata=None, **only)
    if not isinstance(df, DataFrame):
        raise TypeError(f"to_parquet takes a shoal DataFrame, not a {type(df).__name__}")
    if others := [label for label in df if not isinstance(label, str)]:
        raise ValueError(f"the names of Parquet's columns are strings, which {others[0]!r} is not; set df.columns")
    (location,), store = _located([path], storage_options)
    frame = (df._table if write_index else df._table.renumbered()).for_export()
    given = {"compression": (compression or "none").lower(), "overwrite": overwrite, "row_group_size": row_group_size}
    write = PendingWrite(lambda: _native.to_parquet(current(), frame, location, given | {"store": store}))
    return write.compute() if compute else write  # type: ignore[func-returns-value]


def _character(option: str, given: Any) -> Any:
    given = "\t" if given == r"\t" else given
    if given is not None and not (isinstance(given, str) and len(given) == 1 and given.isascii()):
        raise NotImplementedError(f"shoal's read_csv takes one ASCII character as {option}, not {given!r}")
    return given


def _bytes_in(size: Any) -> int | None:
    """None is one partition for each file."""
    if not isinstance(size, str):
        return np.iinfo(np.int64).max if size is None else int(size)
    if size == "default":
        return None
    text = size.lower().replace(" ", "").removesuffix("b")
    number = text.rstrip("kmgi")
    if text[len(number) :] not in _BYTES:
        raise ValueError(f'blocksize: {size!r} is not a size such as "64MB"')
    return int(float(number) * _BYTES[text[len(number) :]])


def read_csv(
    urlpath: Any,
    blocksize: Any = "default",
    *,
    sep: str | None = None,
    delimiter: str | None = None,
    header: Any = "infer",
    names: Sequence[Any] | None = None,
    usecols: Any = None,
    dtype: Any = None,
    parse_dates: Any = None,
    skiprows: int | None = None,
    na_values: Any = None,
    keep_default_na: bool = True,
    decimal: str | None = None,
    thousands: str | None = None,
    skipfooter: int | None = None,
    skipinitialspace: bool | None = None,
    skip_blank_lines: bool | None = None,
    ragged_rows: bool = False,
    quotechar: str | None = '"',
    encoding: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> DataFrame:
    """A file, a folder, a glob or a list of them. What is not given, such as the separator, is worked out.

    It goes through the files at once, to count the rows and to find the columns' types.
    """
    only = {"assume_missing": False, "include_path_column": False, "index_col": (None, False)}
    only |= {"compression": ("infer", None), "on_bad_lines": "error", "comment": None}
    check_options("read_csv", options, ("sample", "sample_rows", "engine", "low_memory", "enforce"), **only)
    if not (header in (None, "infer") or type(header) is int) or not (skiprows is None or type(skiprows) is int):
        raise NotImplementedError("shoal's read_csv takes a number or None as header and as skiprows")
    if isinstance(na_values, Mapping) or callable(usecols) or parse_dates is True:
        raise NotImplementedError("shoal's read_csv takes lists as na_values, usecols and parse_dates")
    has_header = names is None if header == "infer" else header is not None
    lines_above, header_row = skiprows, 0
    if type(header) is int:  # it counts empty lines only where those are rows
        if header < 0:
            raise ValueError(f"header cannot be negative, as {header} is")
        header_row = 0 if skip_blank_lines is False else header
        lines_above = (skiprows or 0) + header - header_row
    paths, store = _located(urlpath, storage_options)
    given = {
        "sep": _character("sep", sep if delimiter is None else delimiter),
        "decimal": _character("decimal", decimal),
        "quotechar": _character("quotechar", quotechar) or "\0",
        "thousands": _character("thousands", thousands),
        "skipfooter": skipfooter,
        "skipinitialspace": skipinitialspace,
        "skip_blank_lines": skip_blank_lines,
        "ragged_rows": ragged_rows,
        "skiprows": lines_above,
        "header_row": header_row,
        "header": has_header,
        "names": list(map(str, names or ())),
        "na_values": [str(each) for each in (na_values if pd.api.types.is_list_like(na_values) else listed(na_values))],
        "keep_default_na": keep_default_na,
        "encoding": encoding or "utf-8",
        "blocksize": _bytes_in(blocksize),
        "store": store,
    }

    def read(usecols: list[str], dates: list[str], dtypes: Mapping[str, Any]) -> DataFrame:
        types = {name: type_for(each) for name, each in dtypes.items()}
        chosen = given | {"usecols": usecols, "parse_dates": dates, "dtype": types}
        return DataFrame(Table.from_native(_native.read_csv(current(), paths, chosen)))

    used, dates = [] if usecols is None else list(usecols), list(parse_dates or ())
    by_name = dtype if isinstance(dtype, Mapping) else {} if dtype is None else {"": dtype}
    # To the library, the empty name stands for all other columns. Positions need a pass of their own for the names.
    has_positions = any(not isinstance(each, str) for each in (*used, *dates, *by_name))
    found = list(read([], [], {"": str})) if has_positions else []

    def name_of(label: Any) -> str:
        return str(label if isinstance(label, str) or label in (names or ()) else found[label])

    dtypes = {name_of(label): each for label, each in by_name.items()}
    frame = read(list(map(name_of, used)), list(map(name_of, dates)), dtypes)
    if any(isinstance(each, pd.CategoricalDtype) for each in dtypes.values()):
        categorical = [name for name, column in frame._table.columns.items() if column.is_categorical]
        frame = frame.astype({name: dtypes.get(str(name), dtypes.get("")) for name in categorical})
    if names is not None:
        return frame.rename(columns={str(label): label for label in names})
    return frame if has_header else frame.rename(columns=int)


def read_table(urlpath: Any, blocksize: Any = "default", *, sep: str = "\t", **options: Any) -> DataFrame:
    """As `read_csv`, with tabs between the fields."""
    return read_csv(urlpath, blocksize, sep=sep, **options)
