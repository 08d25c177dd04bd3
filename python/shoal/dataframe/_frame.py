"""Named columns of one length."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

import shoal
from shoal import _native
from shoal.array import ndarray
from shoal.dataframe import _elementwise
from shoal.dataframe._cells import Cells, is_mask
from shoal.dataframe._column import Column
from shoal.dataframe._conversion import column_from, filled
from shoal.dataframe._options import check_options, is_several, listed, number_of, refuse_attribute
from shoal.dataframe._scalar import Count, MixedSeries, Scalar, reduced
from shoal.dataframe._series import Series, counted
from shoal.dataframe._table import Table
from shoal.dataframe._tabular import ROWS, Tabular, column_for, whole_column_for

if TYPE_CHECKING:
    from shoal.dataframe._groupby import DataFrameGroupBy

_COLUMNS = (1, "columns")


def _values_by_label(series: Any) -> dict[Hashable, Any]:
    """Beside a frame, a Series has a value for each column."""
    if not isinstance(series, Series):
        return dict(series)
    if len(series._table.index) != 1:
        raise ValueError("beside a frame, a Series needs a value for each column, as the frame's mean() has")
    labels, column = Series(Table.of(series._table.index)).compute(), series._column
    return {label: Scalar.of(column.mapped(lambda a, at=at: a[at : at + 1])) for at, label in enumerate(labels)}  # type: ignore[misc]


class DataFrame(Tabular):
    """A lazy table in partitions. `compute()` gives pandas' DataFrame."""

    __slots__ = ()
    ndim = 2

    @staticmethod
    def from_dict(data: Mapping[Any, Any], **options: Any) -> Any:
        """As the function `from_dict`."""
        return shoal.dataframe.from_dict(data, **options)

    @property
    def columns(self) -> pd.Index:
        return pd.Index(list(self._table.columns), dtype=None if self._table.columns else "str")

    @columns.setter
    def columns(self, labels: Any) -> None:
        if len(labels := list(labels)) != len(self._table.columns):
            raise ValueError(f"the frame has {len(self._table.columns)} columns, not {len(labels)}")
        self._table = self._table.with_columns(zip(labels, self._table.columns.values(), strict=True))

    @property
    def dtypes(self) -> pd.Series:
        return pd.Series([column.dtype for column in self._table.columns.values()], self.columns, object)

    @property
    def shape(self) -> tuple[Count, int]:
        return Count(len(self)), len(self._table.columns)

    @property
    def loc(self) -> Cells:
        return Cells(self)

    def to_dask_array(self, lengths: object = None, meta: object = None) -> ndarray:
        """A shoal array of its numbers, with a column for each of its own. Missing values are NaN."""
        return _native.stack([column.as_array(label) for label, column in self._table.columns.items()], 1)

    values = property(to_dask_array)

    def _computed(self, values: list[Any]) -> pd.DataFrame:
        index, arrays = self._table.computed(values)
        frame = pd.DataFrame(dict(enumerate(arrays)), pd.RangeIndex(len(index)), copy=False)
        frame.index, frame.columns = index, self.columns
        return frame

    def _reduced(self, how: str, numeric_only: bool) -> Series | MixedSeries:
        own = self._table.columns.items()
        results = {label: reduced(label, each, how) for label, each in own if each.is_numeric or not numeric_only}
        if len({(each.type.kind, each.is_bool, each.type.timezone) for each in results.values()}) > 1:
            return MixedSeries(Table.of(results.items()))
        labels, partitions = pd.Index(list(results), dtype=None if results else "str"), (len(results),)
        natives = [each.native for each in results.values()]
        values = Column(_native.concat_columns(natives, how)) if results else filled(np.nan, partitions)
        index = [(None, column_from(None, labels.get_level_values(at), partitions)) for at in range(labels.nlevels)]
        return Series(Table.of([(None, values)], index))

    def _operands(self, other: Any, may_select: bool) -> Mapping[Hashable, Any]:
        table = self._table
        if isinstance(other, DataFrame | pd.DataFrame):
            theirs = other._table if isinstance(other, DataFrame) else Table.from_pandas(other, (len(other),))
            found = dict(zip(theirs.columns, table.aligned(theirs, may_select), strict=True))
        elif isinstance(other, Series | pd.Series):
            found = _values_by_label(other)
        elif is_several(other):
            raise NotImplementedError("shoal combines a frame with one value, a Series or another frame")
        else:
            found = dict.fromkeys(table.columns, other)
        if found.keys() != table.columns.keys():
            raise ValueError(f"the operands must have the same columns, not {list(table.columns)} and {list(found)}")
        return {
            label: value if isinstance(value, Column) else column_for(table, value, beside=table.columns[label])
            for label, value in found.items()
        }

    def _combined(self, other: Any, function: Callable[[Column, Any], Column]) -> Self:
        operands = self._operands(other, may_select=False)
        return self._each(lambda label, column: function(column, operands[label]))

    def __getitem__(self, key: Any) -> Any:
        """A column, a list of columns, or the rows of a mask."""
        key, table = key(self) if callable(key) else key, self._table
        if isinstance(key, DataFrame):
            return self.where(key)
        if isinstance(key, slice):
            raise NotImplementedError("shoal selects rows by a mask, or by head or tail")
        if is_mask(key):
            return self._with(table.filtered(whole_column_for(table, key)))
        if is_several(key):
            return self._with(table.selected(label for each in key for label in self._under(each) or [each]))
        if not (under := self._under(key)):
            return Series(table.selected([key]))
        inner = table.with_columns(
            (label[1] if len(label) == 2 else label[1:], table.columns[label]) for label in under
        )
        return Series(inner).rename(key) if list(inner.columns) == [""] else self._with(inner)

    def _under(self, key: Hashable) -> list[tuple[Any, ...]]:
        """The names of several levels that begin with this one."""
        labels = () if key in self._table.columns else self._table.columns
        return [label for label in labels if isinstance(label, tuple) and label[0] == key]

    def __setitem__(self, key: Any, value: Any) -> None:
        table = self._table
        if is_mask(key) or isinstance(key, slice | DataFrame):
            raise NotImplementedError("shoal assigns to rows only as in df.loc[mask, name] = value, or by mask()")
        if not is_several(key):
            self._table = table.with_column(table.padded(key), whole_column_for(table, value))
            return
        if not isinstance(value, DataFrame | pd.DataFrame) and is_several(value):
            raise NotImplementedError("shoal assigns to several columns only a frame, or one value")
        values = [value[label] for label in value] if is_several(value) else [value] * len(key)
        if len(values) != len(key):
            raise ValueError(f"{len(values)} columns cannot be assigned to {len(key)}")
        for label, each in zip(key, values, strict=True):
            table = table.with_column(label, whole_column_for(table, each))
        self._table = table

    def __delitem__(self, key: Hashable) -> None:
        self._table = self.drop(columns=[key])._table

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._table.columns)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._table.columns or bool(self._under(key))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(label for label in self if isinstance(label, str) and label.isidentifier())]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name != "_table" and name in self:
                return self[name]
            refuse_attribute(self, name, "It has no such column either. ")

        def __setattr__(self, name: str, value: Any) -> None:
            if hasattr(type(self), name):
                super().__setattr__(name, value)
            elif name in self:
                self[name] = value
            else:
                raise AttributeError(f"to add a column, write df[{name!r}] = ...")

    def __repr__(self) -> str:
        levels = f", indexed by {[name for name, _ in self._table.index]}" if self._table.index else ""
        heading = f"shoal DataFrame: {len(self)} rows in {self.npartitions} partitions{levels}"
        return "\n".join(
            [heading, self.dtypes.astype(str).to_string(max_rows=60)] if self._table.columns else [heading]
        )

    def assign(self, /, **columns: Any) -> Self:
        """With these columns added or replaced. A function gets the frame with the columns before its own."""
        result = self.copy()
        for name, value in columns.items():
            result[name] = value(result) if callable(value) else value
        return result

    def drop(
        self, labels: Any = None, axis: Any = 0, *, columns: Any = None, errors: str = "raise", **options: Any
    ) -> Self:
        check_options("drop", options, index=None, level=None, inplace=False)
        if (columns is None) == (labels is None) or (labels is not None and axis not in _COLUMNS):
            raise NotImplementedError("shoal drops only columns, as in drop(columns=...) or drop(..., axis=1)")
        dropped = dict.fromkeys(
            label for each in listed(labels) + listed(columns) for label in self._under(each) or [each]
        )
        if number_of("drop", "errors", errors, ("ignore", "raise")):
            self._table.selected(dropped)
        return self._with(self._table.selected(label for label in self if label not in dropped))

    def rename(self, mapper: Any = None, *, columns: Any = None, axis: Any = None, **options: Any) -> Self:
        """By a dict from old names to new ones, or by a function."""
        check_options("rename", options, ("copy",), index=None, level=None, inplace=False, errors="ignore")
        if (columns is None) == (mapper is None) or (mapper is not None and axis not in _COLUMNS):
            raise NotImplementedError("shoal renames only columns, as in rename(columns=...)")
        labels = pd.DataFrame(columns=self.columns).rename(columns=mapper if columns is None else columns).columns
        return self._with(self._table.with_columns(zip(labels, self._table.columns.values(), strict=True)))

    def select_dtypes(self, include: Any = None, exclude: Any = None) -> Self:
        empty = pd.DataFrame({at: pd.Series(dtype=dtype) for at, dtype in enumerate(self.dtypes)})
        return self._with(self._table.selected(self.columns[empty.select_dtypes(include, exclude).columns]))

    def reset_index(self, *, drop: bool = False, **options: Any) -> Self:
        """With the keys of its groups as columns, or else the numbers of its rows. `drop` leaves them out."""
        check_options("reset_index", options, level=None, inplace=False, names=None)
        return self._with(self._table.renumbered() if drop else self._table.with_index_as_columns())

    def fillna(self, value: Any, **options: Any) -> Self:
        """With one value, or with those of a dict or a Series by the names of columns."""
        check_options("fillna", options, axis=ROWS, limit=None, inplace=False)
        if isinstance(value, Mapping | Series | pd.Series):
            values = _values_by_label(value)
        else:
            values = dict(self._operands(value, may_select=True))

        def fill(label: Hashable, column: Column) -> Column:
            return _elementwise.fillna(column, column_for(self._table, values.get(label), beside=column))

        return self._each(fill)

    def sort_values(self, by: Any, *, ascending: Any = True, na_position: str = "last", **options: Any) -> Self:
        """Rows with equal keys keep their order."""
        return self._sorted(self._keys(by), ascending, na_position, options)

    def nlargest(self, n: int, columns: Any, **options: Any) -> Any:
        check_options("nlargest", options, keep="first")
        return self.sort_values(columns, ascending=False).head(max(n, 0), compute=False)

    def nsmallest(self, n: int, columns: Any, **options: Any) -> Any:
        check_options("nsmallest", options, keep="first")
        return self.sort_values(columns).head(max(n, 0), compute=False)

    def value_counts(
        self,
        subset: Any = None,
        normalize: bool = False,
        sort: bool = True,
        ascending: bool = False,
        dropna: bool = True,
    ) -> Any:
        """How often each distinct row appears, the commonest first."""
        counts = Series(counted(self._keys(subset), dropna, sort, ascending))
        return (counts / counts.sum()).rename("proportion") if normalize else counts

    def groupby(self, by: Any = None, **options: Any) -> "DataFrameGroupBy":
        """Groups by names or Series. It takes `as_index`, `sort`, `dropna` and `level`."""
        groups = shoal.dataframe._groupby.Groups.of(self._table, by, **options)
        return shoal.dataframe._groupby.DataFrameGroupBy(groups, self._table.selected(groups.other_labels))

    def merge(self, right: Any, *args: Any, **options: Any) -> "DataFrame":
        """As the function `merge`."""
        return shoal.dataframe.merge(self, right, *args, **options)

    def to_parquet(self, path: Any, **options: Any) -> Any:
        """As the function `to_parquet`."""
        return shoal.dataframe.to_parquet(self, path, **options)
