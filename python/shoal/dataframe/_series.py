"""One column with a name."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

import shoal
from shoal import _native
from shoal._client import current
from shoal.array import ndarray
from shoal.dataframe import _elementwise
from shoal.dataframe._column import Column, Labelled, packed
from shoal.dataframe._conversion import column_from
from shoal.dataframe._options import check_options, is_several, number_of, refuse_attribute
from shoal.dataframe._scalar import Count, Scalar, reduced
from shoal.dataframe._table import Table
from shoal.dataframe._tabular import ROWS, Tabular, column_for, whole_column_for
from shoal.dataframe._types import Missing

if TYPE_CHECKING:
    from shoal.dataframe._frame import DataFrame
    from shoal.dataframe._groupby import SeriesGroupBy

_ADVICE = {
    "index": "reset_index() gives the keys of groups. ",
    "dt": "astype('int64') gives the ticks of timestamps. ",
    **dict.fromkeys(
        ["map", "str"], "To change values, merge with a frame of pandas that has the old and the new ones. "
    ),
}


def counted(keys: Sequence[Labelled], dropna: bool, sort: bool, ascending: bool) -> Table:
    """The distinct rows are the index, and their counts the column."""
    frame = packed([("count", keys[0][1]), *keys])
    del frame["count"]
    *levels, counts = _native.frame_value_counts(current(), frame, dropna, sort, ascending).values()
    index = [(label, Column(level, key.categories)) for (label, key), level in zip(keys, levels, strict=True)]
    return Table.of([("count", Column(counts))], index)


def _with_every_category(counts: Table) -> Table:
    """pandas counts the categories in their order, also those that no row has, and then the missing values."""
    ((label, found),) = counts.index
    known = None if found.categories is None else found.categories.categories
    if known is None:
        return counts.sorted(counts.index, [True])
    every = column_from(label, pd.Categorical(known, dtype=found.categories), (len(known),))
    frames = {"key": every.native}, {"key": found.native, "count": counts.columns["count"].native}
    key, count = _native.frame_merge(current(), *frames, ["key"], ["key"], 3).values()
    whole = _elementwise.astype(_elementwise.fillna(Column(count), 0), "int64")
    table = Table.of([("count", whole)], [(label, Column(key).with_categories(found.categories))])
    return table.sorted(table.index, [True])


class Series(Tabular):
    """A lazy column. `compute()` gives pandas' Series."""

    __slots__ = ()
    ndim = 1

    @property
    def _column(self) -> Column:
        return next(iter(self._table.columns.values()))

    def _holding(self, column: Column, name: Hashable) -> Self:
        return self._with(self._table.with_columns([(name, column)]))

    @property
    def name(self) -> Hashable:
        return next(iter(self._table.columns))

    @name.setter
    def name(self, name: Hashable) -> None:
        self._table = self.rename(name)._table

    @property
    def dtype(self) -> Any:
        return self._column.dtype

    dtypes = dtype

    @property
    def shape(self) -> tuple[Count]:
        return (Count(len(self)),)

    @property
    def loc(self) -> Self:
        """Selects as `[]` does."""
        return self

    def to_dask_array(self, lengths: object = None, meta: object = None) -> ndarray:
        """A shoal array of its numbers, without a copy. Missing values are NaN."""
        return self._column.as_array(self.name)

    values = property(to_dask_array)

    def _computed(self, values: list[Any]) -> pd.Series:
        index, (array,) = self._table.computed(values)
        return pd.Series(array, index, name=self.name, copy=False)

    def _reduced(self, how: str, numeric_only: bool) -> Scalar:
        return Scalar.of(reduced(self.name, self._column, how))

    def _operands(self, other: Any, may_select: bool) -> Mapping[Hashable, Any]:
        return {self.name: column_for(self._table, other, may_select, self._column)}

    def _combined(self, other: Any, function: Callable[[Column, Any], Column]) -> Any:
        if isinstance(other, Tabular | pd.DataFrame) and other.ndim == 2:
            return NotImplemented
        name = None if isinstance(other, Series | pd.Series) and other.name != self.name else self.name
        return self._holding(function(self._column, self._operands(other, may_select=False)[self.name]), name)

    def __getitem__(self, key: Any) -> Any:
        """The rows of a mask, or the value of a key in the index."""
        key = key(self) if callable(key) else key
        if is_several(key):
            return self._with(self._table.filtered(whole_column_for(self._table, key)))
        if len(self._table.index) != 1 or isinstance(key, slice):
            raise NotImplementedError("shoal selects rows by a mask, by head or tail, or by the one key of a group")
        found = self._with(self._table.filtered(_elementwise.compare("eq", self._table.index[0][1], key)))
        if len(found) == 0:
            raise KeyError(key)
        return Scalar.of(found._column.cut((1,))) if len(found) == 1 else found

    def __iter__(self) -> Iterator[Any]:
        return iter(self.compute())

    def __contains__(self, key: object) -> bool:
        raise NotImplementedError("`in` looks at pandas' index, which shoal does not store; use isin")

    def __repr__(self) -> str:
        return f"<shoal Series {self.name!r} of {self.dtype}: {len(self)} rows in {self.npartitions} partitions>"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            refuse_attribute(self, name, _ADVICE.get(name, ""))

    def rename(self, index: Hashable = None, **options: Any) -> Self:
        """With another name."""
        check_options("rename", options, inplace=False)
        if callable(index) or not isinstance(index, Hashable):
            raise NotImplementedError("shoal renames a Series, but not the labels of its index")
        return self._holding(self._column, index)

    def to_frame(self, name: Hashable = None) -> "DataFrame":
        label = next(each for each in (name, self.name, 0) if each is not None)
        return shoal.dataframe.DataFrame(self.rename(label)._table)

    def reset_index(self, *, drop: bool = False, name: Hashable = None, **options: Any) -> Any:
        """A frame with the index among its columns, or with `drop` a Series without it."""
        check_options("reset_index", options, level=None, inplace=False)
        return self._with(self._table.renumbered()) if drop else self.to_frame(name).reset_index()

    def fillna(self, value: Any, **options: Any) -> Self:
        check_options("fillna", options, axis=ROWS, limit=None, inplace=False)
        return self._holding(_elementwise.fillna(self._column, self._operands(value, True)[self.name]), self.name)

    def between(self, left: Any, right: Any, inclusive: str = "both") -> Any:
        number_of("between", "inclusive", inclusive, ("both", "neither", "left", "right"))
        above = self >= left if inclusive in ("both", "left") else self > left
        return above & (self <= right if inclusive in ("both", "right") else self < right)

    def sort_values(self, *, ascending: Any = True, na_position: str = "last", **options: Any) -> Self:
        """Rows with equal values keep their order."""
        return self._sorted(self._keys(None), ascending, na_position, options)

    def nlargest(self, n: int = 5, **options: Any) -> Any:
        check_options("nlargest", options, keep="first")
        return self.sort_values(ascending=False).head(max(n, 0), compute=False)

    def nsmallest(self, n: int = 5, **options: Any) -> Any:
        check_options("nsmallest", options, keep="first")
        return self.sort_values().head(max(n, 0), compute=False)

    def quantile(self, q: Any = 0.5, **options: Any) -> Any:
        """Exact, and without the missing values. Several `q` give a Series."""
        check_options("quantile", options, ("method",), interpolation="linear")
        if not self._column.is_numeric or self._column.is_bool:
            raise TypeError(f"shoal has quantiles only of numbers, not of {self.dtype}")
        points = [float(each) for each in (q if pd.api.types.is_list_like(q) else [q])]
        values = self.values.astype(float) if len(self) else shoal.array.full(1, float("nan"))
        dtype = "float32" if self.dtype == "float32" else float
        missing = Missing.NA if self._column.is_nullable else Missing.UNKNOWN
        found = Column.of(shoal.array.nanquantile(values, points).astype(dtype), missing)
        if not pd.api.types.is_list_like(q):
            return Scalar.of(found)
        return self._with(
            Table.of([(self.name, found)], [(None, column_from(None, pd.Index(points, float), (len(points),)))])
        )

    def unique(self, **options: Any) -> Self:
        """A Series of its distinct values, in the order in which they first appear."""
        return self.drop_duplicates(ignore_index=True, **options)

    def nunique(self, dropna: bool = True, **options: Any) -> Any:
        check_options("nunique", options)
        count = self._reduced("nunique", False)
        return count if dropna else count + self.isna().any()

    def value_counts(
        self,
        *,
        normalize: bool = False,
        sort: bool | None = True,
        ascending: bool = False,
        dropna: bool = True,
        **options: Any,
    ) -> "Series":
        """How often each value appears, the commonest first."""
        check_options("value_counts", options, bins=None)
        sort, column = sort is None or sort, self._column
        is_missing_last = column.is_nullable and column.is_numeric and not dropna
        table = counted(self._keys(None), dropna, sort and not (column.is_categorical or is_missing_last), ascending)
        if column.is_categorical or is_missing_last:
            marks = [("missing", Column.of(table.index[0][1].isna()))]
            table = _with_every_category(table) if column.is_categorical else table.sorted(marks, [True])
            table = table.sorted(list(table.columns.items()), [ascending]) if sort else table
        counts = Series(table.mapped(lambda each: each.retyped(missing=Missing.NA)) if column.is_nullable else table)
        return (counts / counts.sum()).rename("proportion") if normalize else counts

    def groupby(self, by: Any = None, **options: Any) -> "SeriesGroupBy":
        """Groups by other Series, or by the levels of its index."""
        groups = shoal.dataframe._groupby.Groups.of(self._table.with_columns([]), by, **options)
        return shoal.dataframe._groupby.SeriesGroupBy(groups, self._table)
