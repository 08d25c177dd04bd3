"""The lazy results of reductions."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from shoal import _native
from shoal.dataframe import _elementwise
from shoal.dataframe._column import Column
from shoal.dataframe._lazy import Lazy, Operand
from shoal.dataframe._table import Table
from shoal.dataframe._types import Missing

# In the library's order.
AGGREGATIONS = ("sum", "count", "size", "mean", "var", "std", "min", "max", "median", "nunique")


def check_aggregation(label: Hashable, column: Column, how: str) -> None:
    """The library checks the rest, but does not know of categories."""
    if not column.is_categorical or how in ("count", "size", "nunique"):
        return
    if how not in ("min", "max") or column.categories is None or not column.categories.ordered:
        raise TypeError(f"the column {label!r} has categories, which have no {how}; use astype first")
    if column.has_own_order:
        raise NotImplementedError(f"shoal lacks the {how} of categories that are not in the order of their values")


def reduced(label: Hashable, column: Column, how: str) -> Column:
    """One row."""
    if how in ("any", "all"):
        truths = _elementwise.astype(_elementwise.fillna(_elementwise.astype(column, "boolean"), how == "all"), bool)
        return Column.of(getattr(truths.arrays()[0], how)(keepdims=True))
    check_aggregation(label, column, how)
    (made,) = _native.frame_aggregate({str(label): column.native}, AGGREGATIONS.index(how)).values()
    return Column(made).with_categories(None)


class Count(int):
    """shoal knows the number of rows, which Dask's programs must compute."""

    def compute(self, **_options: Any) -> int:
        return int(self)


class Scalar(Operand):
    """One value, such as a column's mean. It can stand for a number in an expression."""

    __slots__ = ()

    @classmethod
    def of(cls, column: Column) -> "Scalar":
        return cls(Table.of([(None, column)]))

    @property
    def dtype(self) -> Any:
        return self._table.columns[None].dtype

    def _beside(self, column: Column | None, partitions: tuple[int, ...]) -> Column:
        """In every row. As with a number in pandas, neither its precision nor its being nullable passes on."""
        own = self._table.columns[None]
        own = own.retyped(missing=Missing.UNKNOWN) if own.is_nullable else own
        if column is not None and own.is_numeric and column.is_numeric:
            dtype = np.result_type(column.type.dtype, own.type.dtype.type(0).item())
            own = _elementwise.astype(own, dtype) if dtype.kind in "fc" else own
        return own.spread(partitions)

    def _combined(self, other: Any, function: Callable[[Column, Any], Column]) -> Any:
        if isinstance(other, Scalar):
            other = other._table.columns[None]
        elif isinstance(other, _native.Handle) and other.ndim == 0:
            other = Column.of(_native.reshape(other, (1,)))
        elif isinstance(other, _native.Handle):
            raise TypeError("to combine a lazy scalar with an array, reduce an array, as in df.x.values.mean()")
        elif not pd.api.types.is_scalar(other):
            return NotImplemented
        return Scalar.of(function(self._table.columns[None], other))

    def _computed(self, values: list[Any]) -> Any:
        return pd.Series(self._table.computed(values)[1][0]).iloc[0]

    def __bool__(self) -> bool:
        return bool(self.compute())

    def __int__(self) -> int:
        return int(self.compute())

    def __float__(self) -> float:
        return float(self.compute())

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self.compute(), ndigits)

    def __format__(self, spec: str) -> str:
        return format(self.compute(), spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"<shoal Scalar of {self.dtype}>"


class MixedSeries(Lazy):
    """A value for each column of a frame, of types that no one column holds. It computes to a Series of objects."""

    __slots__ = ()

    def __getitem__(self, label: Hashable) -> Scalar:
        return Scalar.of(self._table.column(label))

    def _computed(self, values: list[Any]) -> pd.Series:
        items = [pd.Series(array).iloc[0] for array in self._table.computed(values)[1]]
        return pd.Series(items, list(self._table.columns), np.dtype(object))

    def __repr__(self) -> str:
        return f"<shoal Series of object with {len(self._table.columns)} rows>"
