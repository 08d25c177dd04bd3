"""dask-cuda with one worker, CuPy's memory pool and no spilling. Its clock stops when the GPU has finished."""

import peer_dask_cuda

from programs import peer_dask


class System(peer_dask.System):
    clusters = peer_dask_cuda.System()
    version = clusters.version
    whole_array_module = "programs.peer_cupy"

    def wait_for_device(self) -> None:
        self.client.run(peer_dask_cuda.synchronize)

    def release_memory(self) -> None:
        self.client.run(peer_dask_cuda.free_pool)
