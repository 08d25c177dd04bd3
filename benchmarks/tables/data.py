"""Makes a case's tables and its right answer with NumPy, as .npy files, and checks a result against that answer."""

import concurrent.futures
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tables.cases import Case, Job

BLOCK_ROWS = 1 << 19
PREFIX = "key-"
COLUMNS = {
    "groupby": {"left": ("key", "value")},
    "join": {"left": ("key", "a"), "right": ("key", "b")},
    "sort": {"right": ("key", "b")},
}


class WrongResult(Exception):
    pass


def in_blocks[T](rows: int, work: Callable[[slice], T]) -> list[T]:
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, (slice(at, min(at + BLOCK_ROWS, rows)) for at in range(0, rows, BLOCK_ROWS))))


def mixed(numbers: Any) -> Any:
    """Spreads int64 values over all 64 bits. No two give the same."""
    bits = (numbers.view(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0xD6E8FEB86659FD93)
    return (bits ^ (bits >> np.uint64(29))).view(np.int64)


def factor(numbers: Any) -> Any:
    """A table's checksum is the sum, over its rows, of the product of their values' factors, modulo 2⁶⁴."""
    return mixed(numbers).view(np.uint64) | np.uint64(1)


@functools.cache
def permutation(rows: int) -> Any:
    return np.random.default_rng(0).permutation(rows)


def stored_keys(case: Case, numbers: Any) -> Any:
    return mixed(numbers) if case.form == "sparse" else numbers


def new_column(folder: Path, name: str, rows: int, dtype: str = "int64") -> Any:
    return np.lib.format.open_memmap(folder / f"{name}.npy", "w+", dtype, (rows,))


def draw_keys(case: Case, rows: slice) -> tuple[Any, np.random.Generator]:
    random = np.random.default_rng([1, rows.start])
    numbers = random.integers(0, case.keys, rows.stop - rows.start)
    if case.hot_share:
        numbers[random.random(len(numbers)) < case.hot_share] = 0
    return numbers, random


def make_groups(case: Case, folder: Path) -> dict[str, Any]:
    keys, values = new_column(folder, "left.key", case.rows), new_column(folder, "left.value", case.rows, "float64")
    numbers = np.empty(case.rows, np.int64)

    def fill(rows: slice) -> None:
        numbers[rows], random = draw_keys(case, rows)
        keys[rows], values[rows] = stored_keys(case, numbers[rows]), random.random(rows.stop - rows.start)

    def extremes(function: np.ufunc, start: float) -> Any:
        found = np.full(case.keys, start)
        function.at(found, numbers, np.asarray(values))
        return found

    in_blocks(case.rows, fill)
    counts, sums = (np.bincount(numbers, weights, case.keys) for weights in (None, values))
    answer = {"count": counts, "sum": sums, "mean": sums / np.maximum(counts, 1)}
    if "min" in case.aggregations:
        answer |= {"min": extremes(np.minimum, np.inf), "max": extremes(np.maximum, -np.inf)}
    answer["key"] = stored_keys(case, np.arange(case.keys))
    order = np.argsort(answer["key"])
    return {name: column[order[counts[order] > 0]] for name, column in answer.items()}


def make_right(case: Case, folder: Path) -> int:
    """Gives the checksum. The rows of the key k have the payloads of k, k + `case.keys` and so on."""
    order = permutation(case.keys * case.repeats)
    keys, payloads = (new_column(folder, f"right.{name}", len(order)) for name in ("key", "b"))

    def fill(rows: slice) -> int:
        keys[rows], payloads[rows] = stored_keys(case, order[rows] % case.keys), mixed(~order[rows])
        return int((factor(keys[rows]) * factor(payloads[rows])).sum())

    return sum(in_blocks(len(order), fill))


def make_left(case: Case, folder: Path) -> int:
    """Gives the checksum of the join."""
    keys, payloads = (new_column(folder, f"left.{name}", case.rows) for name in ("key", "a"))

    def fill(rows: slice) -> int:
        numbers, random = draw_keys(case, rows)
        keys[rows], payloads[rows] = stored_keys(case, numbers), random.integers(0, 1 << 62, len(numbers))
        matches = sum(factor(mixed(~(numbers + repeat * case.keys))) for repeat in range(case.repeats))
        return int((factor(keys[rows]) * factor(payloads[rows]) * matches).sum())

    return sum(in_blocks(case.rows, fill))


def make(job: Job) -> None:
    case = job.case
    if case.operation == "groupby":
        answer = make_groups(case, job.folder)
    else:
        checksum = make_right(case, job.folder)
        if case.operation == "join":
            checksum = make_left(case, job.folder)
        answer = {"rows": case.rows * case.repeats, "checksum": np.uint64(checksum % 2**64)}
    np.savez(job.folder / "answer.npz", **answer)


def read(job: Job, table: str, rows: slice = slice(None)) -> pd.DataFrame:
    """The numbers stay in their files' pages, so a system has to copy them."""
    case = job.case
    columns = {
        name: np.asarray(np.load(job.folder / f"{table}.{name}.npy", "c"))[rows]
        for name in COLUMNS[case.operation][table]
    }
    if case.form in ("category", "string"):
        names = PREFIX + pd.RangeIndex(case.keys).astype("str").str.zfill(10)
        codes = columns["key"]
        columns["key"] = pd.Categorical.from_codes(codes, names) if case.form == "category" else names.take(codes).array
    return pd.DataFrame(columns, copy=False)


def numbers_of(column: pd.Series) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy()
    codes, names = pd.factorize(column, use_na_sentinel=False)
    return pd.Index(names).astype("str").str.removeprefix(PREFIX).astype("int64").to_numpy()[codes]


def require(holds: Any, what: str) -> None:
    if not holds:
        raise WrongResult(f"{what} is not the right answer's")


def check(job: Job, result: pd.DataFrame) -> None:
    """The rows of a group-by or a join may be in any order."""
    case = job.case
    with np.load(job.folder / "answer.npz") as file:
        answer = dict(file)
    columns = {name: numbers_of(result[name]) for name in result.columns}
    if case.operation == "groupby":
        require(list(columns) == ["key", *case.aggregations], "the list of columns")
        order = np.argsort(columns["key"])
        require(np.array_equal(columns["key"][order], answer["key"]), "the set of keys")
        for name in case.aggregations:
            tolerance = 1e-9 if name in ("sum", "mean") else 0
            require(np.allclose(columns[name][order], answer[name], tolerance, 0), f"a {name}")
        return

    def checksum(rows: slice) -> int:
        return int(functools.reduce(np.multiply, (factor(column[rows]) for column in columns.values())).sum())

    require(len(result) == answer["rows"], "the number of rows")
    require(sum(in_blocks(len(result), checksum)) % 2**64 == int(answer["checksum"]), "the checksum")
    if case.operation == "sort":
        require((columns["key"][:-1] <= columns["key"][1:]).all(), "the order")
