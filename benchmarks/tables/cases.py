"""What is compared on tables, and what a run records."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

# Every key stands for a number from 0 up. Sparse keys spread those over 64 bits, and the last two forms are text.
KeyForm = Literal["dense", "sparse", "category", "string"]
SEVERAL = ("sum", "mean", "min", "max", "count")


@dataclass(frozen=True)
class Case:
    """Groups `left` by its key, joins it with `right`, or sorts `right`.

    The keys of `left` are random draws from `keys` keys. `right` has each of those `repeats` times, in a random order.
    """

    name: str
    operation: Literal["groupby", "join", "sort"]
    rows: int
    keys: int
    form: KeyForm = "dense"
    repeats: int = 1
    hot_share: float = 0  # of the rows of `left`, which get the first key
    aggregations: tuple[str, ...] = ("sum",)

    def label(self) -> str:
        if self.operation == "groupby":
            return f"{self.rows:,} into {self.keys:,}"
        return f"{self.rows:,} with {self.keys * self.repeats:,}" if self.operation == "join" else f"{self.rows:,}"


def cases_of(rows: int) -> dict[str, Case]:
    quarter, tenth, hundredth = rows // 4, rows // 10, rows // 100
    cases = [
        Case("sum_few", "groupby", rows, 100),
        Case("sum_many", "groupby", rows, hundredth),
        Case("join", "join", rows, rows),
        Case("several_few", "groupby", rows, 100, aggregations=SEVERAL),
        Case("several_many", "groupby", rows, hundredth, aggregations=SEVERAL),
        Case("sum_sparse", "groupby", rows, hundredth, "sparse"),
        Case("sum_strings", "groupby", rows, hundredth, "category"),
        Case("sum_hot", "groupby", rows, hundredth, hot_share=0.9),
        Case("join_sparse", "join", rows, rows, "sparse"),
        Case("join_strings", "join", tenth, hundredth, "string"),
        Case("join_repeated", "join", quarter, quarter // 4, repeats=4),
        Case("join_hot", "join", rows, rows, hot_share=0.9),
        Case("join_small", "join", rows, 1000),
        Case("sort", "sort", rows, rows, "sparse"),
    ]
    return {case.name: case for case in cases}


@dataclass(frozen=True)
class Job:
    """A case with its data in place, as a system's process gets it."""

    case: Case
    folder: Path
    device: str
    workers: int
    partitions: int | None = None  # of shoal's tables
    trace: Path | None = None  # a folder for shoal's traces


@dataclass
class Result:
    system: str
    job: Job
    problem: str | None = None
    setting: str = ""  # the fastest of those that the system tried
    load_ms: float | None = None
    first_ms: float | None = None
    median_ms: float | None = None
    times_ms: list[float] = field(default_factory=list)
