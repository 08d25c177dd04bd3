"""Aggregations of the rows that have equal keys."""

import abc
import dataclasses
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from shoal import _native
from shoal._client import current
from shoal.dataframe._column import Column, Labelled, free_name, packed
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._options import check_options, is_several, listed, refuse_attribute
from shoal.dataframe._rows import Rows
from shoal.dataframe._scalar import AGGREGATIONS, check_aggregation
from shoal.dataframe._series import Series
from shoal.dataframe._table import Table
from shoal.dataframe._tabular import whole_column_for
from shoal.dataframe._types import Missing

# The label of a result, the column that it comes from, and the aggregation.
Wanted = tuple[Hashable, Labelled, Any]
# These give what the aggregations give. NumPy's var and std, and Python's sum, min and max, do not.
_FUNCTIONS: dict[Any, str] = {np.sum: "sum", np.mean: "mean", np.min: "min", np.max: "max", len: "size"}


def _aggregation(given: Any) -> str:
    how = _FUNCTIONS.get(given, given) if isinstance(given, Hashable) else None
    if how not in AGGREGATIONS:
        raise NotImplementedError(f"shoal lacks the aggregation {given!r}; it has {', '.join(AGGREGATIONS)}")
    return str(how)


def _name_of(function: Any) -> Any:
    return getattr(function, "__name__", function)


def _key(table: Table, given: Any) -> Labelled:
    if callable(given) or isinstance(given, Mapping) or type(given).__name__.endswith("Grouper"):
        raise NotImplementedError("shoal groups by the names of columns, or by Series")
    return (getattr(given, "name", None), whole_column_for(table, given)) if is_several(given) else table.key(given)


def _result(made: _native.Column, source: Column, how: str) -> Column:
    """pandas counts the values of a nullable column in a nullable dtype."""
    if source.is_nullable and (how == "size" or (how == "count" and source.is_numeric)):
        return Column(made).retyped(missing=Missing.NA)
    return Column(made, source.categories if how in ("min", "max") else None)


@dataclasses.dataclass(frozen=True, eq=False)
class Groups:
    """All its aggregations have the same rows, whose identity it holds."""

    table: Table
    keys: Sequence[Labelled]
    as_index: bool
    sort: bool
    dropna: bool
    identity: object = dataclasses.field(default_factory=object)

    @classmethod
    def of(
        cls,
        table: Table,
        by: Any,
        *,
        level: Any = None,
        as_index: bool = True,
        sort: bool | None = True,
        dropna: bool | None = True,
        observed: bool | None = True,
        **options: Any,
    ) -> "Groups":
        check_options("groupby", options, ("group_keys",))
        if by is not None and level is not None:
            raise TypeError("groupby takes either `by` or `level`")
        if level is not None and not table.index:
            raise NotImplementedError("shoal stores no index for these rows; group by a column")
        keys = [_key(table, each) for each in (by if isinstance(by, list) else [] if by is None else [by])]
        keys += [table.index[each] if isinstance(each, int) else table.key(each) for each in listed(level)]
        if not keys:
            raise ValueError("groupby needs a key")
        if observed is False and any(key.is_categorical for _, key in keys):
            raise NotImplementedError("shoal's groupby has only observed=True, which leaves out unused categories")
        return cls(table, keys, as_index, sort is None or sort, dropna is None or dropna)

    @property
    def other_labels(self) -> list[Hashable]:
        keys = [(self.table.padded(label), column) for label, column in self.keys]
        return [label for label, column in self.table.columns.items() if (label, column) not in keys]

    def aggregated(self, wanted: Sequence[Wanted]) -> Table:
        """With the keys as its index."""
        if not self.sort:
            wanted = [*wanted, (self, ("index", Column.numbering(self.table.rows.partitions)), "min")]
        frame = packed(self.keys)
        keys, calls = list(frame), []
        names: dict[Column, str] = {}
        for place, (_, (label, column), function) in enumerate(wanted):
            check_aggregation(label, column, how := _aggregation(function))
            if column not in names:
                names[column] = free_name(label, frame)
                frame[names[column]] = column.native
            calls.append((names[column], AGGREGATIONS.index(how), free_name(f"result {place}", keys)))
        made = list(_native.frame_groupby(current(), frame, keys, calls, self.dropna).values())
        index = [(label, Column(level, key.categories)) for (label, key), level in zip(self.keys, made, strict=False)]
        columns = [
            (label, _result(result, column, _aggregation(function)))
            for (label, (_, column), function), result in zip(wanted, made[len(keys) :], strict=True)
        ]
        table = Table.of(columns, index)
        if not self.sort:
            table = table.sorted(columns[-1:], [True]).selected(label for label, _ in columns[:-1])
        elif any(key.has_own_order for _, key in self.keys):
            table = table.sorted(index, [True])
        return Table(table.columns, Rows(table.rows.partitions, identity=self.identity), table.index)

    def frame(self, wanted: Sequence[Wanted]) -> DataFrame:
        table = self.aggregated(wanted)
        if self.as_index:
            return DataFrame(table)
        # As in pandas, a result takes the place of a key with its name.
        index = [level for level in table.index if level[0] not in table.columns]
        return DataFrame(Table(table.columns, table.rows, index)).reset_index(drop=not index)

    def series(self, wanted: Wanted) -> Series | DataFrame:
        if self.as_index:
            return Series(self.aggregated([wanted]))
        return self.frame([("size" if wanted[2] == "size" else wanted[0], *wanted[1:])])


def _method(how: str) -> Callable[..., Any]:
    def method(self: "_GroupBy", *, numeric_only: bool = False, **options: Any) -> Any:
        check_options(how, options, skipna=True, ddof=1, min_count=(0, -1, None), dropna=True)
        columns = self._table.columns
        kept = [label for label, column in columns.items() if column.is_numeric or not numeric_only]
        return type(self)(self._groups, self._table.selected(kept) if kept or self._ndim == 2 else self._table).agg(how)

    method.__name__, method.__doc__ = how, f"The {how} of each group."
    return method


class _GroupBy(abc.ABC):
    _ndim: int

    def __init__(self, groups: Groups, table: Table) -> None:
        self._groups = groups
        self._table = table

    sum, count, size, mean, var, std, min, max, median, nunique = map(_method, AGGREGATIONS)

    def agg(self, func: Any = None, /, **named: Any) -> Any:
        """Takes the name of an aggregation, a list of names, a dict of either by column, or named aggregations."""
        for name in ("split_every", "split_out", "shuffle_method"):
            named.pop(name, None)
        func = named.pop("arg", named.pop("func", None)) if func is None else func
        if (func is None) == (not named):
            raise TypeError("agg takes either aggregations, or keywords that name them")
        return self._named(named) if named else self._aggregated(func)

    aggregate = agg

    def __iter__(self) -> Any:
        raise NotImplementedError(f"shoal does not iterate over groups; it has agg, {', '.join(AGGREGATIONS)}")

    @abc.abstractmethod
    def _named(self, named: Mapping[str, Any]) -> Any: ...

    @abc.abstractmethod
    def _aggregated(self, func: Any) -> Any: ...


class SeriesGroupBy(_GroupBy):
    _ndim = 1

    def _named(self, named: Mapping[str, Any]) -> DataFrame:
        (source,) = self._table.columns.items()
        return self._groups.frame([(name, source, function) for name, function in named.items()])

    def _aggregated(self, func: Any) -> Series | DataFrame:
        (source,) = self._table.columns.items()
        if isinstance(func, list | tuple):
            return self._groups.frame([(_name_of(each), source, each) for each in func])
        return self._groups.series((source[0], source, func))

    if not TYPE_CHECKING:
        __getattr__ = refuse_attribute


class DataFrameGroupBy(_GroupBy):
    _ndim = 2

    def _source(self, label: Hashable) -> Labelled:
        return label, self._groups.table.column(label)

    def _named(self, named: Mapping[str, Any]) -> DataFrame:
        pairs = {
            name: (each.column, each.aggfunc) if hasattr(each, "aggfunc") else each for name, each in named.items()
        }
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs.values()):
            raise TypeError("a named aggregation is a pair of a column and a function, as in total=('x', 'sum')")
        return self._groups.frame([(name, self._source(label), function) for name, (label, function) in pairs.items()])

    def _aggregated(self, func: Any) -> Series | DataFrame:
        if isinstance(func, str) and func == "size":
            return self._groups.series((None, ("size", Column.numbering(self._table.rows.partitions)), func))
        chosen = func if isinstance(func, Mapping) else dict.fromkeys(self._table.columns, func)
        if not any(isinstance(each, list | tuple) for each in chosen.values()):
            return self._groups.frame([(label, self._source(label), each) for label, each in chosen.items()])
        return self._groups.frame(
            [
                ((label, _name_of(each)), self._source(label), each)
                for label, given in chosen.items()
                for each in (given if isinstance(given, list | tuple) else [given])
            ]
        )

    def __getitem__(self, key: Any) -> "SeriesGroupBy | DataFrameGroupBy":
        kind = DataFrameGroupBy if is_several(key) else SeriesGroupBy
        return kind(self._groups, self._groups.table.selected(key if is_several(key) else [key]))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and name in self._groups.table.columns:
                return self[name]
            refuse_attribute(self, name, "It has no such column either. ")
