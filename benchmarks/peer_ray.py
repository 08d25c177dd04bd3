"""Ray tasks on NumPy chunks in its object store, one task for each chunk of a stage."""

import itertools
from collections.abc import Callable

import numpy as np
import ray
from cases import Case
from peer import Array, Iterate, Peer, stored_inputs


def task(function: Callable[..., Array]) -> Array:
    return ray.remote(function).remote


normals = task(lambda seed, shape: np.random.default_rng(seed).normal(10, 1, shape))
empty = task(lambda number: number)
add_transposed = task(lambda chunk, mirror: chunk + mirror.T)
sum_with_transposed = task(lambda chunk, mirror: (chunk + mirror.T).sum())


class System(Peer):
    version = ray.__version__

    def prepare(self, case: Case) -> Iterate:
        if not ray.is_initialized():
            ray.init(address="local", num_cpus=case.workers, include_dashboard=False, _node_ip_address="127.0.0.1")
        if case.workload == "map":
            return lambda: ray.get([empty(number) for number in range(case.size)])
        if case.workload == "submit":
            return lambda: ray.get(empty(42))
        starts = range(0, case.size, case.chunk_size)
        corners = list(itertools.product(starts, starts))
        stored = {
            (y, x): ray.put(np.ascontiguousarray(a[y : y + case.chunk_size, x : x + case.chunk_size]))
            for a in stored_inputs(case.workload, np.arange(case.size, dtype="float64"))
            for y, x in corners
        }
        seeds = itertools.count()

        def iterate() -> Array:
            a = stored or {
                corner: normals(next(seeds), [min(case.chunk_size, case.size - start) for start in corner])
                for corner in corners
            }
            if case.workload == "transpose_sum":
                return sum(ray.get([sum_with_transposed(a[y, x], a[x, y]) for y, x in corners]))
            result = {(y, x): add_transposed(a[y, x], a[x, y]) for y, x in corners}
            ray.wait(list(result.values()), num_returns=len(result), fetch_local=False)
            return result

        return iterate

    def sample(self, result: Array, case: Case) -> list[float]:
        starts = range(0, case.size, case.chunk_size)
        if isinstance(result, dict):
            result = np.block([[ray.get(result[y, x]) for x in starts] for y in starts])
        return super().sample(result, case)

    def close(self) -> None:
        ray.shutdown()
