"""What every system does with a case: load it, time it, and have its result checked."""

import abc
import statistics
import time
from typing import Any

import pandas as pd

from tables import data
from tables.cases import Case, Job, Result

type Tables = dict[str, Any]
type Setting = dict[str, Any]
# A first call this long is hardly slowed by being the first, so it stands as the time.
LONG_CALL_MS = 10_000


def question(case: Case, tables: Tables, setting: Setting) -> Any:
    """With the names of dask.dataframe, which shoal.dataframe has too."""
    if case.operation == "groupby":
        return tables["left"].groupby("key")["value"].agg(list(case.aggregations), **setting)
    if case.operation == "join":
        return tables["left"].merge(tables["right"], on="key", how="inner", **setting)
    return tables["right"].sort_values("key", **setting)


class Peer(abc.ABC):
    @abc.abstractmethod
    def rehearse(self, job: Job) -> None:
        """Starts the workers. The job has no data yet."""

    @abc.abstractmethod
    def load(self, job: Job, table: str) -> Any:
        """Puts a table into the system's own memory."""

    @abc.abstractmethod
    def run(self, case: Case, tables: Tables, setting: Setting) -> Any:
        """Returns once every column of the result is in the system's own memory."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def fetch(self, case: Case, result: Any) -> pd.DataFrame:
        frame = result.compute()
        return frame.reset_index() if case.operation == "groupby" else frame

    def settings(self, job: Job) -> list[Setting]:
        """Each is tried once, and the fastest is timed."""
        return [{}]

    def forget_result(self, tables: Tables) -> None:  # noqa: B027
        """Runs before each call, outside the clock."""

    def after_timing(self, job: Job, tables: Tables) -> None: ...  # noqa: B027

    def release_memory(self) -> None: ...  # noqa: B027

    def measure(self, name: str, job: Job, seconds: float) -> Result:
        self.rehearse(job)
        start = time.perf_counter()
        tables = {table: self.load(job, table) for table in data.COLUMNS[job.case.operation]}
        load_ms = (time.perf_counter() - start) * 1e3
        result = None

        def call_ms(setting: Setting) -> float:
            nonlocal result
            result = None
            self.forget_result(tables)
            start = time.perf_counter()
            result = self.run(job.case, tables, setting)
            return (time.perf_counter() - start) * 1e3

        first_ms, best = min(((call_ms(each), each) for each in self.settings(job)), key=lambda tried: tried[0])
        times = [first_ms] if first_ms > LONG_CALL_MS else []
        while sum(times) < seconds * 1e3 or (len(times) < 3 and sum(times) < LONG_CALL_MS / 2):
            times.append(call_ms(best))
        data.check(job, self.fetch(job.case, result))
        result = None
        self.after_timing(job, tables)
        setting = ", ".join(f"{option}={value}" for option, value in best.items())
        return Result(name, job, None, setting, load_ms, first_ms, statistics.median(times), times)
