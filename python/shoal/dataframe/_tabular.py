"""The methods that a DataFrame and a Series share."""

import abc
import numbers
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from shoal import _native
from shoal._client import current
from shoal.dataframe import _elementwise
from shoal.dataframe._column import Column, Labelled
from shoal.dataframe._conversion import column_from, filled
from shoal.dataframe._lazy import Operand, operate
from shoal.dataframe._options import check_options, listed, number_of
from shoal.dataframe._rows import Step
from shoal.dataframe._scalar import Count, Scalar
from shoal.dataframe._table import Table

ROWS = (0, "index", None)


def _reduction(how: str) -> Callable[..., Any]:
    def method(self: "Tabular", axis: Any = 0, *, numeric_only: bool = False, **options: Any) -> Any:
        only = {"skipna": True, "ddof": 1, "min_count": 0, "dropna": True, "dtype": None, "out": None}
        check_options(how, {"axis": axis, **options}, axis=ROWS if self.ndim == 1 else ROWS[:2], **only)
        return self._reduced(how, numeric_only)

    method.__name__, method.__doc__ = how, f"The lazy {how} of each column, which skips missing values."
    return method


def _named_operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Tabular", other: Any, **options: Any) -> Any:
        check_options(name, options, level=None, fill_value=None, axis=ROWS if self.ndim == 1 else ("columns", 1))
        return self._combined(other, lambda column, value: operate(name, column, value, is_reflected))

    return method


def column_for(table: Table, value: Any, may_select: bool = True, beside: Column | None = None) -> Any:
    """A Series, an array or a lazy scalar as a column in the table's rows. A plain value stays as it is."""
    partitions = table.rows.partitions
    if isinstance(value, Scalar):
        return value._beside(beside, partitions)
    if isinstance(value, Tabular | pd.Series | pd.DataFrame):
        other = value._table if isinstance(value, Tabular) else Table.from_pandas(value, (len(value),))
        if len(other.columns) != 1:
            raise ValueError(f"one column is needed here, not a frame of {len(other.columns)}")
        return table.aligned(other, may_select)[0]
    if isinstance(value, _native.Handle) and value.ndim == 0:
        return Scalar.of(Column.of(_native.reshape(value, (1,))))._beside(beside, partitions)
    if not isinstance(value, _native.Handle | np.ndarray | list | range | pd.Index | pd.api.extensions.ExtensionArray):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return value[()]
    if (shape := getattr(value, "shape", None) or (len(value),)) != (table.rows.size,):  # type: ignore[arg-type]
        raise ValueError(f"values of shape {shape} do not fit a frame of {table.rows.size} rows")
    return Column.of(value).cut(partitions) if isinstance(value, _native.Handle) else column_from("", value, partitions)  # type: ignore[arg-type]


def whole_column_for(table: Table, value: Any) -> Column:
    made = column_for(table, value)
    if not isinstance(made, Column) and not pd.api.types.is_scalar(made):
        raise TypeError(f"a column cannot be made of a {type(value).__name__}")
    return made if isinstance(made, Column) else filled(made, table.rows.partitions)


class Tabular(Operand):
    __slots__ = ()
    ndim: int

    @abc.abstractmethod
    def _reduced(self, how: str, numeric_only: bool) -> Any: ...

    @abc.abstractmethod
    def _operands(self, other: Any, may_select: bool) -> Mapping[Hashable, Any]:
        """What `other` has for each column: a column in these rows, or a plain value."""

    sum, count, mean, var, std = map(_reduction, ["sum", "count", "mean", "var", "std"])
    min, max, median, nunique, any, all = map(_reduction, ["min", "max", "median", "nunique", "any", "all"])
    add, sub, mul, truediv, floordiv, mod, pow = map(
        _named_operator, ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
    )
    eq, ne, lt, le, gt, ge = map(_named_operator, _elementwise.COMPARISONS)
    div = truediv

    def _with(self, table: Table, ignore_index: bool = False) -> Self:
        return type(self)(table.renumbered() if ignore_index else table)

    def _each(self, function: Callable[[Hashable, Column], Column]) -> Self:
        columns = []
        for label, column in self._table.columns.items():
            try:
                columns.append((label, function(label, column)))
            except (TypeError, ValueError, NotImplementedError) as error:
                error.add_note(f"This is about the column {label!r}.")
                raise
        return self._with(self._table.with_columns(columns))

    def _keys(self, labels: Any) -> list[Labelled]:
        """By default, every column."""
        return (
            list(self._table.columns.items()) if labels is None else [self._table.key(each) for each in listed(labels)]
        )

    def __len__(self) -> int:
        return self._table.rows.size

    def __bool__(self) -> NoReturn:
        raise ValueError(f"the truth of a {type(self).__name__} is ambiguous; use &, | and ~, or any() or all()")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self.compute(), dtype)

    @property
    def npartitions(self) -> int:
        return len(self._table.rows.partitions)

    @property
    def size(self) -> Count:
        return Count(len(self) * len(self._table.columns))

    @property
    def empty(self) -> bool:
        return self.size == 0

    def copy(self, deep: bool = False) -> Self:
        return self.__copy__()

    def pipe(self, func: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return func(self, *args, **kwargs)

    def abs(self) -> Any:
        return self.__abs__()

    def round(self, decimals: int = 0, out: None = None) -> Self:
        """Halves go to the even neighbour. Columns that hold no numbers stay as they are."""
        check_options("round", {"out": out}, out=None)
        if not isinstance(decimals, int | np.integer):
            raise NotImplementedError("shoal rounds all columns to one number of decimals")
        return self._each(lambda _, column: _elementwise.rounded(column, int(decimals)))

    __round__ = round

    def clip(self, lower: Any = None, upper: Any = None, **options: Any) -> Self:
        """Its values, limited to a range. A missing bound is no limit."""
        check_options("clip", options, axis=None, inplace=False, out=None)
        if all(isinstance(each, numbers.Real) for each in (lower, upper)) and lower > upper:
            lower, upper = upper, lower
        result = self
        for bound, name in ((lower, "lt"), (upper, "gt")):
            if not _elementwise.is_missing(bound):
                result = result.mask(getattr(self, name)(bound).fillna(False), bound)
        return result

    def replace(self, to_replace: Any, value: Any = ..., **options: Any) -> Self:
        """Replaces a value or those of a list by `value`, or the keys of a dict by its values."""
        check_options("replace", options, regex=False, inplace=False)
        is_dict = isinstance(to_replace, Mapping)
        olds = to_replace if pd.api.types.is_list_like(to_replace) else [to_replace]
        pairs = [([old], new) for old, new in to_replace.items()] if is_dict else [(list(olds), value)]
        if is_dict != (value is ...) or not all(pd.api.types.is_scalar(new) for _, new in pairs):
            raise NotImplementedError(
                "shoal has only replace(old, new), replace([old, ...], new) and replace({old: new})"
            )
        return self._each(lambda _, column: _elementwise.replace(column, pairs))

    def isna(self) -> Self:
        return self._each(lambda _, column: Column.of(column.isna()))

    def notna(self) -> Self:
        return self._each(lambda _, column: column.notna())

    isnull, notnull = isna, notna

    def isin(self, values: Any) -> Self:
        """Whether each value is among these. The values of a shoal Series or array are fetched first."""
        if isinstance(values, Mapping | pd.DataFrame) or not pd.api.types.is_list_like(values):
            raise TypeError(f"isin takes a list of values, not a {type(values).__name__}")
        if isinstance(values, Tabular | pd.Series) and (self.ndim, values.ndim) != (1, 1):
            raise NotImplementedError("shoal's isin takes a Series only on a Series; give a list")
        values = values.drop_duplicates() if isinstance(values, Tabular) else values
        values = values.compute() if hasattr(values, "compute") else values
        if isinstance(values, pd.Series) and values.dtype.kind in "iuf" and values.hasnans:
            values = values.astype(object).where(values.notna(), np.nan)  # as pandas takes those of Int64
        is_plain = isinstance(values, pd.Series) or (isinstance(values, np.ndarray) and values.dtype.kind in "iuU")
        given = values.tolist() if is_plain else list(values)
        return self._each(lambda _, column: _elementwise.isin(column, given))

    def astype(self, dtype: Any, **options: Any) -> Self:
        """To one dtype, or to those of a dict by the names of columns."""
        check_options("astype", options, ("copy",), errors="raise")
        dtypes = dict(dtype) if isinstance(dtype, Mapping | pd.Series) else dict.fromkeys(self._table.columns, dtype)
        self._table.selected(dtypes)
        return self._each(lambda label, each: _elementwise.astype(each, dtypes[label]) if label in dtypes else each)

    def where(self, cond: Any, other: Any = np.nan, **options: Any) -> Self:
        """Its values where the condition is true, and elsewhere the other's."""
        check_options("where", options, inplace=False, axis=None, level=None)
        return self._replaced(cond, other, keeps=True)

    def mask(self, cond: Any, other: Any = np.nan, **options: Any) -> Self:
        """The other's values where the condition is true, and elsewhere its own."""
        check_options("mask", options, inplace=False, axis=None, level=None)
        return self._replaced(cond, other, keeps=False)

    def _replaced(self, cond: Any, other: Any, keeps: bool) -> Self:
        cond, other = (each(self) if callable(each) else each for each in (cond, other))
        others = self._operands(other, may_select=True)
        if getattr(cond, "ndim", 1) == 2:
            conditions = self._operands(cond, may_select=True)
        else:
            conditions = dict.fromkeys(self._table.columns, whole_column_for(self._table, cond))

        def replace(label: Hashable, column: Column) -> Column:
            if not conditions[label].is_bool:
                raise TypeError(f"a condition has bools, not {conditions[label].dtype}")
            condition = conditions[label] if keeps else _elementwise.unary("invert", conditions[label])
            return _elementwise.where(column, condition, others[label])

        return self._each(replace)

    def head(self, n: int = 5, npartitions: int = 1, compute: bool = True) -> Any:
        """The first rows, whichever partitions they are in."""
        first = self._with(self._table.after(Step(lambda frame, _: _native.frame_head(frame, n))))
        return first.compute() if compute else first

    def tail(self, n: int = 5, compute: bool = True) -> Any:
        """The last rows, whichever partitions they are in."""
        last = self._with(self._table.after(Step(lambda frame, _: _native.frame_tail(frame, n))))
        return last.compute() if compute else last

    def repartition(self, *, npartitions: int | None = None, **options: Any) -> Self:
        """The same rows in so many partitions of about equal length."""
        check_options("repartition", options, ("force",), divisions=None, partition_size=None, freq=None)
        if npartitions is None:
            raise TypeError("repartition needs npartitions")
        step = Step(lambda frame, _: _native.frame_repartition(frame, npartitions))
        return self._with(self._table.after(step, keeps_rows=True))

    def shuffle(
        self, on: Any = None, ignore_index: bool = False, npartitions: int | None = None, **options: Any
    ) -> Self:
        """The same rows, such that those with equal keys are in one partition."""
        check_options("shuffle", options, ("max_branch",), on_index=False)
        keys = [("key", column_for(self._table, on))] if isinstance(on, Tabular) else self._keys(on)
        step = Step(lambda frame, names: _native.frame_shuffle(current(), frame, names, npartitions), keys)
        return self._with(self._table.after(step), ignore_index)

    def dropna(self, *, how: str = "any", subset: Any = None, ignore_index: bool = False, **options: Any) -> Self:
        """Without the rows in which any of these columns is missing, or all of them are."""
        check_options("dropna", options, axis=ROWS, thresh=None, inplace=False)
        number, keys = number_of("dropna", "how", how, ("any", "all")), self._keys(subset)
        if not keys:
            return self._with(self._table, ignore_index) if how == "any" else self.head(0, compute=False)
        step = Step(lambda frame, names: _native.frame_dropna(current(), frame, names, number), keys)
        return self._with(self._table.after(step), ignore_index)

    def drop_duplicates(
        self, subset: Any = None, *, keep: Any = "first", ignore_index: bool = False, **options: Any
    ) -> Self:
        """The rows that stay keep their order."""
        check_options("drop_duplicates", options, inplace=False)
        number, keys = number_of("drop_duplicates", "keep", keep, ("first", "last", False)), self._keys(subset)
        if not keys:
            raise ValueError("drop_duplicates needs a column")
        step = Step(lambda frame, names: _native.frame_drop_duplicates(current(), frame, names, number), keys)
        return self._with(self._table.after(step), ignore_index)

    def _sorted(self, keys: list[Labelled], ascending: Any, na_position: str, options: dict[str, Any]) -> Self:
        ignore_index = options.pop("ignore_index", False)
        check_options("sort", options, ("kind", "npartitions", "upsample"), axis=ROWS, key=None, inplace=False)
        directions = list(ascending) if pd.api.types.is_list_like(ascending) else [ascending] * len(keys)
        if len(directions) != len(keys):
            raise ValueError(f"ascending has {len(directions)} values for {len(keys)} keys")
        na_first = bool(number_of("sort", "na_position", na_position, ("last", "first")))
        return self._with(self._table.sorted(keys, directions, na_first) if keys else self._table, ignore_index)

    def sort_index(self, *, ascending: Any = True, na_position: str = "last", **options: Any) -> Self:
        """By the keys of groups, or by the index that pandas gave it."""
        if not self._table.index and not self._table.rows.are_numbered:
            raise NotImplementedError("shoal stores no index for these rows; sort_values sorts by a column")
        keys = list(self._table.index) or [(None, Column.numbering(self._table.rows.partitions))]
        return self._sorted(keys, ascending, na_position, options)

    def describe(self, **options: Any) -> Self:
        """The count, mean, std, min, quartiles and max of each column of real numbers."""
        check_options(
            "describe", options, ("percentiles_method",), percentiles=None, include=(None, "number"), exclude=None
        )
        real = {
            label: each
            for label, each in self._table.columns.items()
            if each.is_numeric and each.type.dtype.kind not in "bc"
        }
        if not real:
            raise NotImplementedError("shoal describes only columns of real numbers, and there is none")
        names, *columns = map(
            Column,
            _native.frame_describe({str(place): each.native for place, each in enumerate(real.values())}).values(),
        )
        return self._with(Table.of(zip(real, columns, strict=True), [(None, names)]))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Computes it, for pyarrow, Polars, DuckDB or pandas."""
        return _native.frame_to_stream(current(), self._table.for_export())
