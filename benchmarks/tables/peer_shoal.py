"""shoal.dataframe, on one GPU worker or on CPU workers."""

from typing import Any

import shoal
import shoal.dataframe as dd

from tables import data
from tables.cases import Case, Job
from tables.peer import Peer, Setting, Tables, question


class System(Peer):
    version = shoal.__version__
    client: Any = None

    def rehearse(self, job: Job) -> None:
        if self.client is None:
            self.client = shoal.Client(n_workers=1 if job.device == "cuda" else job.workers, device=job.device)
            worker = next(iter(self.client.scheduler_info()["workers"].values()))
            self.version += f" on {worker['device_name']}"

    def load(self, job: Job, table: str) -> Any:
        frame = dd.from_pandas(data.read(job, table), npartitions=job.partitions).persist()
        shoal.wait(frame)
        return frame

    def run(self, case: Case, tables: Tables, setting: Setting) -> Any:
        result = question(case, tables, setting).persist()
        shoal.wait(result)
        return result

    def after_timing(self, job: Job, tables: Tables) -> None:
        if job.trace:
            with self.client.trace(job.trace / f"{job.case.name}.json"):
                self.run(job.case, tables, {})

    def close(self) -> None:
        if self.client is not None:
            self.client.close()
