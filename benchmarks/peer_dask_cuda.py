"""dask-cuda over TCP with CuPy's memory pool and no spilling. Its clock stops before the last kernels have finished."""

import copy
import importlib.util

import cupy
import dask.array as da
import dask_cuda
import peer_dask
from cases import Case
from cupyx.scipy.special import erfc
from peer import Array, formula

fused_call_prices = cupy.fuse(formula("black_scholes", cupy, erfc))


def call_prices(*terms: Array) -> Array:
    """Dask pickles this by name. One of CuPy's own functions would take along handles of this process's kernels."""
    return fused_call_prices(*terms)


def synchronize() -> None:
    cupy.cuda.Device().synchronize()


def free_pool() -> None:
    cupy.get_default_memory_pool().free_all_blocks()


class System(peer_dask.System):
    version = dask_cuda.__version__
    xp = cupy

    def cluster_options(self) -> dict[str, object]:
        """Where RMM is installed, Dask receives chunks into its memory, and so wants a pool there too."""
        return {"rmm_pool_size": "1GB"} if importlib.util.find_spec("rmm") else {}

    def start_cluster(self, workers: int) -> Array:
        gpus = cupy.cuda.runtime.getDeviceCount()
        cluster = dask_cuda.LocalCUDACluster(
            n_workers=min(workers, gpus),
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            device_memory_limit=None,
            memory_limit=None,
            **self.cluster_options(),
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

    def apply(self, workload: str, inputs: list[Array]) -> Array:
        if workload != "black_scholes":
            return super().apply(workload, inputs)
        return da.map_blocks(call_prices, *inputs, meta=cupy.empty((0, 0)))

    def between_iterations(self) -> None:
        self.client.run(synchronize)
        super().between_iterations()

    def release_memory(self) -> None:
        for client in self.clients.values():
            client.run(free_pool)
