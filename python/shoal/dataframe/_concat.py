"""Frames one after another, or side by side."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from shoal import _native
from shoal.dataframe._column import Column, free_name, in_shared_categories
from shoal.dataframe._creation import as_lazy
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._options import check_options, number_of
from shoal.dataframe._rows import Rows
from shoal.dataframe._series import Series
from shoal.dataframe._table import Table
from shoal.dataframe._tabular import Tabular


def _stacked(tables: Sequence[Table]) -> Table:
    """The rows of each in turn."""
    depth = max(len(table.index) for table in tables)
    indexes = [table.index or [(None, Column.numbering(table.rows.partitions))] for table in tables]
    if depth and any(len(index) != depth for index in indexes):
        raise ValueError("concat: the indexes have different numbers of levels; pass ignore_index=True")
    levels = []
    for parts in zip(*indexes, strict=True) if depth else ():
        made = _native.concat_columns([level.native for _, level in parts], "concat without ignore_index")
        name = parts[0][0] if all(label == parts[0][0] for label, _ in parts) else None
        levels.append((name, in_shared_categories(made, [level for _, level in parts])))

    names: dict[Hashable, str] = {}
    taken = {""}
    for label in dict.fromkeys(label for table in tables for label in table.columns):
        taken.add(names.setdefault(label, free_name(label, taken)))
    frames = [
        {"": Column.numbering(table.rows.partitions).native}
        | {names[label]: each.native for label, each in table.columns.items()}
        for table in tables
    ]
    whole = _native.frame_concat(frames)
    columns = {
        label: in_shared_categories(whole[name], [table.columns[label] for table in tables if label in table.columns])
        for label, name in names.items()
    }
    partitions = whole[""].partitions
    return Table(columns, Rows(partitions), [(name, level.cut(partitions)) for name, level in levels])


def concat(
    dfs: Iterable[Any], axis: Any = 0, join: str = "outer", *, ignore_index: bool = False, **options: Any
) -> Any:
    """The rows of each frame or Series in turn, or with `axis=1` the columns of some that have the same rows."""
    unneeded = ("interleave_partitions", "ignore_unknown_divisions", "ignore_order", "copy")
    check_options("concat", options, unneeded, sort=False, keys=None)
    is_inner = number_of("concat", "join", join, ("outer", "inner"))
    if isinstance(dfs, Tabular | pd.DataFrame | dict):
        raise TypeError(f"concat takes a list, not a {type(dfs).__name__}")
    if not (given := [as_lazy(each, "concat") for each in dfs if each is not None]):
        raise ValueError("concat needs a frame")
    is_beside = number_of("concat", "axis", axis, (0, "index", 1, "columns")) > 1
    if not is_beside and all(isinstance(each, Series) for each in given):
        name = names.pop() if len(names := {each.name for each in given}) == 1 else None  # type: ignore[attr-defined]
        tables = [each.rename(name)._table for each in given]  # type: ignore[attr-defined]
        kind: type[Tabular] = Series
    else:
        numbers = iter(range(len(given)))
        unnamed = (
            each.to_frame(next(numbers) * is_beside) if isinstance(each, Series) and each.name is None else each
            for each in given
        )
        tables, kind = [each._table for each in unnamed], DataFrame
    if is_beside:
        columns = [
            each for table in tables for each in zip(table.columns, tables[0].aligned(table, False), strict=True)
        ]
        return DataFrame(tables[0].with_columns(enumerate(each for _, each in columns) if ignore_index else columns))
    if is_inner:
        shared = [label for label in tables[0].columns if all(label in table.columns for table in tables)]
        tables = [table.selected(shared) for table in tables]
    return kind(_stacked([table.renumbered() for table in tables]).renumbered() if ignore_index else _stacked(tables))
