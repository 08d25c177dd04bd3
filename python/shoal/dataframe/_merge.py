"""Joins. The library pairs the rows, and this gives the result pandas' names and index."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from shoal import _native
from shoal._client import current
from shoal.dataframe._column import Column, Labelled, NativeFrame, free_name, in_shared_categories
from shoal.dataframe._conversion import filled
from shoal.dataframe._creation import as_lazy
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._options import check_options, listed, number_of
from shoal.dataframe._rows import Rows
from shoal.dataframe._series import Series
from shoal.dataframe._table import Table

# In the library's order.
_JOINS = ("inner", "left", "right", "outer")
_ORIGINS = pd.CategoricalDtype(["left_only", "right_only", "both"])


def _keys(table: Table, on: Any, by_index: bool) -> list[Labelled]:
    if by_index:
        if not table.index:
            raise NotImplementedError("shoal stores no index for these rows; merge on columns")
        return list(table.index)
    if isinstance(on, Series | pd.Series):
        on = [on]
    labels = list(on) if type(on) is tuple and on not in table.columns else listed(on)
    if not all(isinstance(label, Hashable) for label in labels):
        raise NotImplementedError("shoal merges on the names of columns; assign the Series to one first")
    return [table.key(whole if (whole := table.padded(label)) in table.columns else label) for label in labels]


class _Side:
    """One frame of a join. Its columns, its index and its mark are first those that go in, and then the joined ones."""

    def __init__(self, table: Table, keys: list[Labelled], passes_index: bool) -> None:
        self.keys = keys
        self.passes_index = passes_index
        self.is_level = [key in table.index for key in keys]
        self.columns = list(table.columns.items())
        self.index = list(table.index) if passes_index else []
        # It is missing in the rows that this side has no part in.
        self.mark: list[Labelled] = [("mark", filled(1.0, table.rows.partitions))]
        self._names: list[str] = []

    def frame(self, key_names: list[str], taken: set[str]) -> NativeFrame:
        frame = {name: key.native for name, (_, key) in zip(key_names, self.keys, strict=True)}
        for label, column in (*self.columns, *self.index, *self.mark):
            self._names.append(_claimed(label, taken))
            frame[self._names[-1]] = column.native
        return frame

    def take_from(self, joined: NativeFrame) -> None:
        names = iter(self._names)
        for part in (self.columns, self.index, self.mark):
            part[:] = [(label, Column(joined[next(names)], column.categories)) for label, column in part]


def _claimed(label: Hashable, taken: set[str]) -> str:
    taken.add(name := free_name(label, taken))
    return name


def _joined(left: _Side, right: _Side, how: int) -> tuple[list[dict[Hashable, Column]], list[Labelled]]:
    """The columns that come from each side, and the index."""
    taken: set[str] = set()
    ours = [_claimed(label, taken) for label, _ in left.keys]
    # The library makes one column of two keys with one name. pandas also does if either is a level of an index.
    theirs = [
        name if a[0] == b[0] or any(levels) else _claimed(b[0], taken)
        for name, a, b, *levels in zip(ours, left.keys, right.keys, left.is_level, right.is_level, strict=True)
    ]
    joined = _native.frame_merge(current(), left.frame(ours, taken), right.frame(theirs, taken), ours, theirs, how)
    left.take_from(joined)
    right.take_from(joined)

    first, second, index = dict(left.columns), dict(right.columns), left.index + right.index
    for place, ((label, a), (other_label, b)) in enumerate(zip(left.keys, right.keys, strict=True)):
        if ours[place] != theirs[place]:
            continue
        key = in_shared_categories(joined[ours[place]], [a, b])
        if left.is_level[place] and right.is_level[place]:
            index.append((label if label == other_label else None, key))
        elif left.is_level[place] and (label != other_label or right.passes_index):
            second[other_label] = key
        else:
            first = {label: key} | first if left.is_level[place] else first | {label: key}
            if not right.is_level[place]:
                second.pop(other_label, None)
    return [first, second], index


def _suffixed(sides: Sequence[dict[Hashable, Column]], suffixes: Sequence[str | None]) -> list[Labelled]:
    both = sides[0].keys() & sides[1].keys()
    if both and not any(suffixes):
        raise ValueError(f"merge: both frames have {', '.join(sorted(map(repr, both)))}, and there is no suffix")
    return [
        (f"{label}{suffix}" if label in both and suffix is not None else label, column)
        for side, suffix in zip(sides, suffixes, strict=True)
        for label, column in side.items()
    ]


def _origins(left: _Side, right: _Side) -> Column:
    texts = sorted(_ORIGINS.categories)
    with_left = _native.where(right.mark[0][1].isna(), texts.index("left_only"), texts.index("both"))
    codes = _native.where(left.mark[0][1].isna(), texts.index("right_only"), with_left)
    return Column(_native.column_from_codes(codes.astype("int32"), texts)).with_categories(_ORIGINS)


def merge(
    left: Any,
    right: Any,
    how: str = "inner",
    on: Any = None,
    left_on: Any = None,
    right_on: Any = None,
    left_index: bool = False,
    right_index: bool = False,
    suffixes: Sequence[str | None] = ("_x", "_y"),
    indicator: bool | str = False,
    **options: Any,
) -> DataFrame:
    """pandas' join. Either side may be a frame of pandas. A small side is broadcast without being asked."""
    check_options("merge", options, ("npartitions", "copy"), sort=False, validate=None)
    join = number_of("merge", "how", how, _JOINS)
    first, second = (as_lazy(each, "merge")._table for each in (left, right))
    if None in first.columns or None in second.columns:
        raise ValueError("merge: a Series must have a name")
    if isinstance(suffixes, str) or len(suffixes) != 2:
        raise TypeError(f"merge: suffixes are a pair, not {suffixes!r}")
    given = [(left_on is not None) + left_index, (right_on is not None) + right_index]
    if given not in ([0, 0], [1, 1]) or (on is not None and any(given)):
        raise ValueError("merge takes either `on`, or both left_on or left_index, and right_on or right_index")
    if not any(given):
        left_on = right_on = [label for label in first.columns if label in second.columns] if on is None else on

    # If only one side is joined by its index, the other passes its own index on.
    ours = _Side(first, _keys(first, left_on, left_index), right_index and not left_index)
    theirs = _Side(second, _keys(second, right_on, right_index), left_index and not right_index)
    if len(ours.keys) != len(theirs.keys) or not ours.keys:
        raise ValueError(f"merge needs keys, as many on each side, not {len(ours.keys)} and {len(theirs.keys)}")
    sides, index = _joined(ours, theirs, join)
    columns = _suffixed(sides, suffixes)
    if indicator:
        columns.append(("_merge" if indicator is True else indicator, _origins(ours, theirs)))
    table = Table.of(columns, index)
    return DataFrame(table if left_index == right_index else Table(table.columns, Rows(table.rows.partitions), index))
