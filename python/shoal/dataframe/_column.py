"""A column of the library, with the categories that pandas gave it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal import _native
from shoal.array import asarray, ndarray
from shoal.dataframe._types import ColumnType, Kind, Missing, dtype_for

Partitions = tuple[int, ...]
NativeFrame = dict[str, _native.Column]


class Column:
    """It never changes. The library holds the values themselves, and knows nothing of the order of `categories`."""

    __slots__ = ("categories", "native", "type")

    def __init__(self, native: _native.Column, categories: pd.CategoricalDtype | None = None) -> None:
        self.native = native
        self.type = ColumnType._make(native.type)
        self.categories = categories

    @classmethod
    def of(cls, values: ndarray, missing: int = Missing.UNKNOWN) -> "Column":
        if values.ndim != 1:
            raise ValueError(f"a column is an array of one axis, not of shape {values.shape}")
        return cls(_native.column_from(ColumnType(Kind.NUMBER, values.dtype, missing=missing), [values], None))

    @classmethod
    def numbering(cls, partitions: Partitions) -> "Column":
        return cls.of(_native.arange(0, sum(partitions), 1, np.int64, (partitions,)))

    @property
    def dtype(self) -> Any:
        return dtype_for(self.type) if self.categories is None else self.categories

    @property
    def is_supported(self) -> bool:
        return self.type.kind != Kind.UNSUPPORTED

    @property
    def is_categorical(self) -> bool:
        return self.type.categorical or self.categories is not None

    @property
    def is_numeric(self) -> bool:
        return self.type.kind == Kind.NUMBER and self.categories is None

    @property
    def is_bool(self) -> bool:
        return self.is_numeric and self.type.dtype.kind == "b"

    @property
    def is_nullable(self) -> bool:
        return self.type.missing == Missing.NA

    def arrays(self) -> list[ndarray]:
        """The values, and then whether each is valid, if the column has that array."""
        return _native.column_arrays(self.native)

    def with_arrays(self, arrays: Sequence[ndarray]) -> "Column":
        return Column(_native.column_from(self.type, arrays, self.native), self.categories)

    def mapped(self, function: Callable[[ndarray], ndarray]) -> "Column":
        return self.with_arrays([function(array) for array in self.arrays()])

    def retyped(self, **changes: Any) -> "Column":
        changed = self.type._replace(**changes)
        if changed == self.type:
            return self
        return Column(_native.column_from(changed, self.arrays(), self.native), self.categories)

    def with_categories(self, categories: pd.CategoricalDtype | None) -> "Column":
        """None makes plain values of it."""
        is_categorical = categories is not None and self.type.kind == Kind.STRING
        return Column(self.retyped(categorical=is_categorical).native, categories)

    def cut(self, partitions: Partitions) -> "Column":
        if self.native.partitions == partitions:
            return self
        return Column(_native.column_in_partitions(self.native, (partitions,)), self.categories)

    def spread(self, partitions: Partitions) -> "Column":
        """Its one row in every row."""
        return Column(_native.column_spread(self.native, sum(partitions)), self.categories).cut(partitions)

    def isna(self) -> ndarray:
        return _native.column_isna(self.native)

    def notna(self) -> "Column":
        return Column(_native.column_invert(Column.of(self.isna()).native))

    def as_array(self, label: Hashable) -> ndarray:
        """With NaN where a number is missing."""
        if self.type.kind == Kind.TIMESTAMP:
            raise TypeError(f"the column {label!r} has timestamps, which no array has; astype('int64') gives ticks")
        if self.type.kind == Kind.STRING:
            raise TypeError(f"the column {label!r} has strings, which no array has; compute() gives them")
        array = _native.column_as_array({str(label): self.native})
        return array.astype(float) if self.type.missing == Missing.NAN and array.dtype.kind in "iu" else array

    def texts(self, codes: np.ndarray[Any, Any] | None = None) -> list[str]:
        """The strings with these codes, or by default the whole dictionary."""
        codes = np.arange(_native.dictionary_size(self.native)) if codes is None else codes
        return _native.dictionary_texts(self.native, codes.astype(np.int32))

    @property
    def has_own_order(self) -> bool:
        """Whether its categories are in another order than their values."""
        known = None if self.categories is None else self.categories.categories
        return known is not None and not known.is_monotonic_increasing

    def sort_key(self) -> "Column":
        """A column whose order is the one that pandas gives this one."""
        if self.categories is None or not self.has_own_order:
            return self
        if self.type.kind != Kind.STRING:
            raise NotImplementedError("shoal orders categories that are no strings only by their values")
        ranks = np.append(np.nan, self.categories.categories.get_indexer(self.texts()))
        return Column.of(_native.take(asarray(ranks), self.arrays()[0] + 1, 0))


Labelled = tuple[Hashable, Column]


def free_name(label: Hashable, taken: Any) -> str:
    """The library's names are distinct strings. They appear in its errors, so each is close to its label."""
    name = str(label)
    while name in taken:
        name += "'"
    return name


def packed(columns: Iterable[Labelled]) -> NativeFrame:
    frame: NativeFrame = {}
    for label, column in columns:
        frame[free_name(label, frame)] = column.native
    return frame


def in_shared_categories(made: _native.Column, sources: Sequence[Column]) -> Column:
    """A column with the values of several has their categories only if they all have the same."""
    if all(each.categories is None for each in sources):
        return Column(made)
    first = sources[0].categories
    is_shared = all(each.categories is not None and each.categories == first for each in sources)
    return Column(made).with_categories(first if is_shared else None)
