"""dask-cuda over TCP with CuPy's memory pool and no spilling. Its clock stops before the last kernels have finished."""

import copy

import cupy
import dask.array as da
import dask_cuda
import peer_dask
from cases import Case
from cupyx.scipy.special import erfc
from peer import Array


def synchronize() -> None:
    cupy.cuda.Device().synchronize()


def free_pool() -> None:
    cupy.get_default_memory_pool().free_all_blocks()


class System(peer_dask.System):
    version = dask_cuda.__version__
    xp = cupy

    def start_cluster(self, workers: int) -> Array:
        gpus = cupy.cuda.runtime.getDeviceCount()
        cluster = dask_cuda.LocalCUDACluster(
            n_workers=min(workers, gpus),
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            device_memory_limit=None,
            memory_limit=None,
        )
        # It starts at most one worker on a GPU, and shoal's share them when there are too few.
        specs = list(cluster.worker_spec.values())
        for extra in range(gpus, workers):
            cluster.worker_spec[f"extra-{extra}"] = copy.deepcopy(specs[extra % gpus])
        cluster.scale(workers)
        cluster.wait_for_workers(workers, timeout=60)
        return cluster

    def normals(self, seed: int, case: Case) -> Array:
        random = da.random.RandomState(seed, RandomState=cupy.random.RandomState)
        return random.normal(10, 1, (case.size, case.size), chunks=case.chunk_size)

    def erfc(self, x: Array) -> Array:
        return x.map_blocks(erfc)

    def between_iterations(self) -> None:
        self.client.run(synchronize)
        super().between_iterations()

    def release_memory(self) -> None:
        for client in self.clients.values():
            client.run(free_pool)
