"""Times the `generate` workload of `shoal bench` on dask.distributed with NumPy, and prints JSON of the same form."""

import argparse
import json
import statistics
import time
from collections.abc import Callable

import dask.array as da
from distributed import Client, LocalCluster, wait


def median_ms(iterate: Callable[[], object], iterations: int) -> float:
    times = []
    for _ in range(iterations + 1):
        start = time.perf_counter()
        result = iterate()
        times.append((time.perf_counter() - start) * 1000)
        del result
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4000)
    parser.add_argument("--chunk-size", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=20)
    arguments = parser.parse_args()

    # Dask reuses a result whose key it still knows, so every iteration gets new inputs under new keys.
    seeds = iter(range(1 << 30))

    def normals() -> da.Array:
        shape = (arguments.size, arguments.size)
        array: da.Array = da.random.default_rng(next(seeds)).normal(10, 1, shape, chunks=arguments.chunk_size)
        return array

    def generate() -> da.Array:
        a = normals()
        result: da.Array = (a + a.T).persist()
        wait(result)
        return result

    options = {"n_workers": arguments.workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster):
        if abs(generate().mean().compute() - 20) > 20 / arguments.size:
            raise SystemExit("Dask's result is wrong")
        results = [{"workload": "generate", "median_ms": median_ms(generate, arguments.iterations)}]
    print(json.dumps({**vars(arguments), "results": results}, indent=2))


if __name__ == "__main__":
    main()
