"""Frames that are made of several."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from shoal import _native
from shoal._client import current
from shoal.dataframe._column import Column, Labelled, NativeFrame, free_name, in_shared_categories, packed
from shoal.dataframe._conversion import filled
from shoal.dataframe._creation import from_pandas
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._options import check_options, listed, number_of
from shoal.dataframe._rows import Rows
from shoal.dataframe._series import Series
from shoal.dataframe._table import Table
from shoal.dataframe._tabular import Tabular

# In the library's order.
_JOINS = ("inner", "left", "right", "outer")
_ORIGINS = pd.CategoricalDtype(["left_only", "right_only", "both"])


def _lazy(given: Any, call: str) -> Tabular:
    if isinstance(given, pd.DataFrame | pd.Series):
        return from_pandas(given)  # type: ignore[no-any-return]
    if not isinstance(given, Tabular):
        raise TypeError(f"{call} takes frames and Series of shoal or of pandas, not a {type(given).__name__}")
    return given


def _keys(table: Table, on: Any, by_index: bool) -> list[Labelled]:
    if by_index and not table.index:
        raise NotImplementedError("shoal stores no index for these rows; merge on columns")
    if isinstance(on, Tabular | pd.Series) or not all(isinstance(each, Hashable) for each in listed(on)):
        raise NotImplementedError("shoal merges on the names of columns; assign the Series to one first")
    return (
        list(table.index)
        if by_index
        else [table.key(label) for label in (list(on) if type(on) is tuple and on not in table.columns else listed(on))]
    )


def _suffixed(sides: Sequence[list[Labelled]], suffixes: Sequence[str | None]) -> list[Labelled]:
    both = {label for label, _ in sides[0]} & {label for label, _ in sides[1]}
    if both and not any(suffixes):
        raise ValueError(f"merge: both frames have {', '.join(sorted(map(repr, both)))}, and there is no suffix")
    return [
        (f"{label}{suffix}" if label in both and suffix is not None else label, column)
        for side, suffix in zip(sides, suffixes, strict=True)
        for label, column in side
    ]


def _joined(
    keys: Sequence[list[Labelled]], is_shared: list[bool], others: Sequence[list[Labelled]], how: int
) -> tuple[list[Column], list[list[Column]]]:
    """The left keys, which take values from the right where they are shared, and each side's other columns."""
    frames: list[NativeFrame] = [packed(keys[0]), {}]
    key_names, taken = [list(frames[0]), []], set(frames[0])

    def add(side: int, label: Hashable, column: Column, name: str | None = None) -> str:
        taken.add(name := free_name(label, taken) if name is None else name)
        frames[side][name] = column.native
        return name

    for left_name, (label, key), shared in zip(key_names[0], keys[1], is_shared, strict=True):
        key_names[1].append(add(1, label, key, left_name if shared else None))
    names = [[add(side, label, column) for label, column in others[side]] for side in (0, 1)]
    made = _native.frame_merge(current(), *frames, *key_names, how)
    pairs = zip(key_names[0], *keys, strict=True)
    return (
        [in_shared_categories(made[name], [ours, theirs]) for name, (_, ours), (_, theirs) in pairs],
        [
            [Column(made[name], column.categories) for name, (_, column) in zip(names[side], others[side], strict=True)]
            for side in (0, 1)
        ],
    )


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
    tables = [_lazy(each, "merge")._table for each in (left, right)]
    if any(None in table.columns for table in tables):
        raise ValueError("merge: a Series must have a name")
    if isinstance(suffixes, str) or len(suffixes) != 2:
        raise TypeError(f"merge: suffixes are a pair, not {suffixes!r}")
    given = [(left_on is not None) + left_index, (right_on is not None) + right_index]
    if given not in ([0, 0], [1, 1]) or (on is not None and any(given)):
        raise ValueError(
            "merge takes either `on`, or one of left_on and left_index and one of right_on and right_index"
        )
    if not any(given):
        left_on = right_on = [label for label in tables[0].columns if label in tables[1].columns] if on is None else on
    keys = [_keys(tables[0], left_on, left_index), _keys(tables[1], right_on, right_index)]
    if len(keys[0]) != len(keys[1]) or not keys[0]:
        raise ValueError(
            f"merge needs as many keys on each side, and at least one, not {len(keys[0])} and {len(keys[1])}"
        )

    # A pair of keys becomes one column if they have one name, or if either is a level of an index.
    in_index = [[key in table.index for key in own] for table, own in zip(tables, keys, strict=True)]
    is_shared = [a[0] == b[0] or any(levels) for a, b, *levels in zip(*keys, *in_index, strict=True)]
    # The side that is not joined by its index passes that on.
    carried = [
        list(table.index) if left_index != right_index and not by else []
        for table, by in zip(tables, (left_index, right_index), strict=True)
    ]
    marks = [[("mark", filled(1.0, table.rows.partitions))] if indicator else [] for table in tables]
    others = [
        [*table.columns.items(), *levels, *mark] for table, levels, mark in zip(tables, carried, marks, strict=True)
    ]
    shared_keys, made = _joined(keys, is_shared, others, join)

    sides = [dict(zip(table.columns, columns, strict=False)) for table, columns in zip(tables, made, strict=True)]
    index = [
        (name, level)
        for side in (0, 1)
        for (name, _), level in zip(carried[side], made[side][len(sides[side]) :], strict=False)
    ]
    for (ours, _), (theirs, _), key, shared, *levels in zip(*keys, shared_keys, is_shared, *in_index, strict=True):
        if all(levels):
            index.append((ours if ours == theirs else None, key))
        elif levels[0] and ours == theirs and not left_index:
            sides[0] = {ours: key} | sides[0]
            del sides[1][theirs]
        elif levels[0]:
            sides[1][theirs] = key
        elif shared:
            sides[0][ours] = key
            if not levels[1]:
                del sides[1][theirs]
    columns = _suffixed([list(side.items()) for side in sides], suffixes)
    if indicator:
        codes = _native.where(made[0][-1].isna(), 2, _native.where(made[1][-1].isna(), 1, 0)).astype("int32")
        origins = Column(_native.column_from_codes(codes, sorted(_ORIGINS.categories))).with_categories(_ORIGINS)
        columns.append(("_merge" if indicator is True else indicator, origins))
    table = Table.of(columns, index)
    return DataFrame(table if left_index == right_index else Table(table.columns, Rows(table.rows.partitions), index))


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
    if not (given := [_lazy(each, "concat") for each in dfs if each is not None]):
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
