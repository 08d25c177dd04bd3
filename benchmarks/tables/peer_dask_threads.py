"""dask.dataframe on threads, with a partition for each."""

import importlib.metadata
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd

from tables import data
from tables.cases import Case, Job
from tables.peer import Peer, Setting, Tables, question

# A table of up to this many rows is one partition, which Dask sends to every partition of the other table.
SMALL_ROWS = 10_000


def read_partition(rows: slice, job: Job, table: str) -> pd.DataFrame:
    return data.read(job, table, rows).copy()


class System(Peer):
    version = f"{importlib.metadata.version('dask')} with pandas {pd.__version__}"
    shuffle_methods: tuple[str, ...] = ("tasks",)

    def rehearse(self, job: Job) -> None:
        dask.config.set(scheduler="threads", num_workers=job.workers)

    def persist(self, frame: Any) -> Any:
        return frame.persist()

    def load(self, job: Job, table: str) -> Any:
        rows = job.case.rows if table == "left" else job.case.keys * job.case.repeats
        step = rows if table == "right" and rows <= SMALL_ROWS else -(-rows // job.workers)
        parts = [slice(start, start + step) for start in range(0, rows, step)]
        meta = data.read(job, table, slice(0))
        return self.persist(dd.from_map(read_partition, parts, args=(job, table), meta=meta))

    def settings(self, job: Job) -> list[Setting]:
        shuffles: list[Setting] = [{"shuffle_method": method} for method in self.shuffle_methods]
        if job.case.operation != "groupby":
            return shuffles
        return [
            {"split_out": 1},
            *({"split_out": job.workers, **each} for each in shuffles if job.case.keys > SMALL_ROWS),
        ]

    def run(self, case: Case, tables: Tables, setting: Setting) -> Any:
        return self.persist(question(case, tables, setting))

    def close(self) -> None: ...
