"""What a DataFrame or a Series holds at one time."""

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from shoal import _native
from shoal._client import current
from shoal.dataframe import _elementwise
from shoal.dataframe._column import Column, Labelled, NativeFrame, Partitions, packed
from shoal.dataframe._conversion import column_from, index_from, levels_from, pandas_arrays
from shoal.dataframe._rows import Rows, Step


def by_label(columns: Iterable[Labelled]) -> dict[Hashable, Column]:
    found: dict[Hashable, Column] = {}
    for label, column in columns:
        if label in found:
            raise ValueError(f"two columns would be named {label!r}, but in shoal the names must differ")
        found[label] = column
    return found


def _are_equal(ours: Sequence[Column], theirs: Sequence[Column]) -> bool:
    def agree(a: Column, b: Column) -> bool:
        equal = _elementwise.fillna(_elementwise.compare("eq", a, b), False).arrays()[0]
        return bool((equal | (a.isna() & b.isna())).all().compute())

    return len(ours) == len(theirs) and all(a is b or agree(a, b) for a, b in zip(ours, theirs, strict=True))


@dataclasses.dataclass(frozen=True, slots=True, eq=False)
class Table:
    """`index` has the columns that become pandas' index, such as the keys of groups. Most tables have none."""

    columns: dict[Hashable, Column]
    rows: Rows
    index: Sequence[Labelled] = ()

    @classmethod
    def of(cls, columns: Iterable[Labelled], index: Sequence[Labelled] = ()) -> "Table":
        """With new rows, which are cut like its first column."""
        own = by_label(columns)
        partitions = (index[0][1] if index else next(iter(own.values()))).native.partitions
        return cls({}, Rows(partitions, are_numbered=not index), index).with_columns(own.items())

    @classmethod
    def from_native(cls, frame: NativeFrame) -> "Table":
        return cls.of((name, Column(column)) for name, column in frame.items())

    @classmethod
    def from_pandas(cls, data: pd.DataFrame | pd.Series, partitions: Partitions) -> "Table":
        given = [(data.name, data)] if isinstance(data, pd.Series) else data.items()
        columns = by_label((label, column_from(label, values, partitions)) for label, values in given)
        index = levels_from(data.index, partitions)
        return cls(columns, Rows(partitions, are_numbered=not index), index)

    def column(self, label: Hashable) -> Column:
        if label not in self.columns:
            shown = ", ".join(map(repr, list(self.columns)[:30])) + (", ..." if len(self.columns) > 30 else "")
            raise KeyError(f"there is no column {label!r}; the frame has {shown or 'none'}")
        return self.columns[label]

    def key(self, label: Hashable) -> Labelled:
        """A column, or a level of the index."""
        levels = [each for each in self.index if each[0] == label]
        if levels and label in self.columns:
            raise ValueError(f"{label!r} is both a level of the index and a column")
        whole = self.padded(label)
        return levels[0] if levels else (label, self.column(whole if whole in self.columns else label))

    def padded(self, label: Hashable) -> Hashable:
        """Among names of several levels, "a" stands for ("a", "")."""
        first = next(iter(self.columns), None)
        is_short = isinstance(first, tuple) and not isinstance(label, tuple) and label not in self.columns
        return (label, *[""] * (len(first) - 1)) if isinstance(first, tuple) and is_short else label

    def everything(self) -> list[Labelled]:
        return [*self.index, *self.columns.items()]

    def with_columns(self, columns: Iterable[Labelled]) -> "Table":
        """These alone, in the same rows."""
        own = by_label((label, column.cut(self.rows.partitions)) for label, column in columns)
        return Table(own, self.rows, self.index)

    def with_column(self, label: Hashable, column: Column) -> "Table":
        return Table(self.columns | {label: column.cut(self.rows.partitions)}, self.rows, self.index)

    def selected(self, labels: Iterable[Hashable]) -> "Table":
        return Table(by_label((label, self.column(label)) for label in labels), self.rows, self.index)

    def mapped(self, function: Callable[[Column], Column]) -> "Table":
        return self.with_columns((label, function(column)) for label, column in self.columns.items())

    def _refilled(self, columns: Sequence[Column], rows: Rows) -> "Table":
        both = list(zip((label for label, _ in self.everything()), columns, strict=False))
        return Table(dict(both[len(self.index) :]), rows, both[: len(self.index)])

    def after(self, step: Step, keeps_rows: bool = False) -> "Table":
        columns = step(self.everything() or [("", Column.numbering(self.rows.partitions))])
        partitions = columns[0].native.partitions
        if keeps_rows:
            return self._refilled(columns, dataclasses.replace(self.rows, partitions=partitions))
        return self._refilled(columns, Rows(partitions, origin=(self.rows, step)))

    def filtered(self, mask: Column) -> "Table":
        if not mask.is_bool:
            raise TypeError(f"rows are selected by a Series of bools, not of {mask.dtype}")
        step = Step(lambda frame, keys: _native.frame_filter(current(), frame, frame[keys[0]]), [("mask", mask)])
        return self.after(step)

    def sorted(self, keys: Sequence[Labelled], ascending: Sequence[bool], na_first: bool = False) -> "Table":
        ranks = [(label, key.sort_key()) for label, key in keys]
        return self.after(Step(lambda frame, by: _native.frame_sort_values(frame, by, ascending, na_first), ranks))

    def renumbered(self) -> "Table":
        return self if self.rows.are_numbered else Table(self.columns, Rows(self.rows.partitions, are_numbered=True))

    def with_index_as_columns(self) -> "Table":
        """As `reset_index` names them."""
        depth = max((len(label) for label in self.columns if isinstance(label, tuple)), default=0)
        levels = self.index or [(None, Column.numbering(self.rows.partitions))]
        is_single = len(levels) == 1 and "index" not in self.columns
        columns = []
        for place, (name, column) in enumerate(levels):
            label = name if name is not None else "index" if is_single else f"level_{place}"
            columns.append(((label, *[""] * (depth - 1)) if depth and not isinstance(label, tuple) else label, column))
        return Table.of([*columns, *self.columns.items()])

    def for_export(self) -> NativeFrame:
        """Files and Arrow's tables have no index, so a stored one goes first among the columns."""
        return packed((self.with_index_as_columns() if self.index else self).columns.items())

    def has_rows_of(self, other: "Table") -> bool:
        """It computes, if the rows were made separately and might still be the same."""
        if self.rows.identity is other.rows.identity:
            return True
        if self.rows.size != other.rows.size:
            return False
        if self.rows.are_numbered and other.rows.are_numbered:
            return True
        if self.index or other.index:
            return _are_equal([level for _, level in self.index], [level for _, level in other.index])
        numbers = self.rows.numbers_beside(other.rows)
        return numbers is not None and _are_equal(*numbers)

    def aligned(self, other: "Table", may_select: bool = True) -> list[Column]:
        """The other's columns in these rows. With `may_select`, these may have been selected from the other's."""
        taken = self.rows.taken_from(other.rows, list(other.columns.items())) if may_select else None
        if taken is None and not self.has_rows_of(other):
            raise ValueError(
                f"these have different rows ({self.rows.size} and {other.rows.size} of them), which pandas would "
                "align by their index; take both from one frame, or merge them, or pair them by position after "
                "reset_index(drop=True)"
            )
        return [column.cut(self.rows.partitions) for column in taken or other.columns.values()]

    def arrays(self, fetches: bool) -> list[Any]:
        """An unsupported column fails a fetch, but not a persist."""
        return [array for _, each in self.everything() if fetches or each.is_supported for array in each.arrays()]

    def persisted(self, arrays: list[Any]) -> "Table":
        """It forgets the steps to its rows, which would hold on to their inputs."""
        rest = iter(arrays)
        columns = [
            each.with_arrays([next(rest) for _ in each.arrays()]) if each.is_supported else each
            for _, each in self.everything()
        ]
        return self._refilled(columns, dataclasses.replace(self.rows, origin=None))

    def computed(self, values: list[Any]) -> tuple[pd.Index, list[Any]]:
        """pandas' index, and its array for each column."""
        arrays = list(pandas_arrays([column for _, column in self.everything()], values))
        levels = len(self.index)
        return index_from([name for name, _ in self.index], arrays[:levels], self.rows.size), arrays[levels:]
