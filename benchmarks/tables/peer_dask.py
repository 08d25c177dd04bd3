"""dask.dataframe on dask.distributed, with a partition for each single-threaded worker process."""

import time
from typing import Any

import dask
import distributed
import peer_dask

from tables import peer_dask_threads
from tables.cases import Job
from tables.peer import Tables


class System(peer_dask_threads.System):
    shuffle_methods = ("p2p", "tasks")
    client: Any = None

    def rehearse(self, job: Job) -> None:
        if self.client is None:
            dask.config.set({"distributed.p2p.storage.disk": False})
            self.client = distributed.Client(peer_dask.System().start_cluster(job.workers))

    def persist(self, frame: Any) -> Any:
        result = frame.persist()
        distributed.wait(result)
        return result

    def forget_result(self, tables: Tables) -> None:
        """Dask would reuse a result whose key it still knows, so this waits until only the inputs are held."""
        stored = {future.key for future in distributed.futures_of(list(tables.values()))}
        while {key for keys in self.client.has_what().values() for key in keys} - stored:
            time.sleep(0.002)

    def close(self) -> None:
        if self.client is not None:
            cluster = self.client.cluster
            self.client.close()
            cluster.close()
