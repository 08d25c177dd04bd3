"""DuckDB on all cores, with its own tables in memory. It need not keep the order of rows."""

import os
from typing import Any

import duckdb
import pandas as pd

from tables import data
from tables.cases import Case, Job
from tables.peer import Peer, Setting, Tables


def query(case: Case) -> str:
    if case.operation == "groupby":
        aggregations = ", ".join(f'{name}(value) AS "{name}"' for name in case.aggregations)
        return f"SELECT key, {aggregations} FROM left_table GROUP BY key"
    if case.operation == "join":
        return "SELECT key, a, b FROM left_table JOIN right_table USING (key)"
    return "SELECT key, b FROM right_table ORDER BY key"


class System(Peer):
    def __init__(self) -> None:
        threads = len(os.sched_getaffinity(0))
        self.version = f"{duckdb.__version__} on {threads} threads"
        # Without a folder it cannot spill, and so it is given all the memory that it asks for.
        limits: dict[str, Any] = {"threads": threads, "memory_limit": "1000TB", "temp_directory": ""}
        self.database = duckdb.connect(config={**limits, "preserve_insertion_order": False})

    def rehearse(self, job: Job) -> None:
        self.database.execute("SET enable_progress_bar = false")

    def load(self, job: Job, table: str) -> None:
        self.database.from_df(data.read(job, table)).create(f"{table}_table")

    def run(self, case: Case, tables: Tables, setting: Setting) -> None:
        self.database.execute(f"CREATE TABLE result AS {query(case)}")

    def fetch(self, case: Case, result: None) -> pd.DataFrame:
        self.database.execute("SET preserve_insertion_order = true")
        frame = self.database.table("result").df()
        self.database.execute("SET preserve_insertion_order = false")
        return frame

    def forget_result(self, tables: Tables) -> None:
        self.database.execute("DROP TABLE IF EXISTS result")

    def release_memory(self) -> None:
        for table in ("left_table", "right_table", "result"):
            self.database.execute(f"DROP TABLE IF EXISTS {table}")

    def close(self) -> None:
        self.database.close()
