"""Times shoal and Dask on Zarr data, with equal numbers of workers and a warm page cache, and checks their results.

Each iteration opens the store again. Both libraries try tasks of several sizes, and Dask tries its threads and
dask.distributed's processes. The fastest of each counts. CPU seconds are those of this process and all its workers.
Both call the same compressor, so its own CPU seconds, through numcodecs on one thread, bound what shoal can gain.
"""

import argparse
import contextlib
import functools
import importlib.metadata
import itertools
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import dask
import dask.array
import distributed
import numcodecs
import numpy as np
import psutil
import shoal
import shoal.array
import xarray as xr
import zarr
import zarr.codecs

TARGETS = {"sum": 2, "anomaly": 5, "untuned_anomaly": 5}
GRID = (180, 360)
DASK_SETUPS = ("threads", "processes")
# The defaults of zarr-python 3 and 2, each as zarr-python and as numcodecs have it.
COMPRESSORS = {
    "zstd": (zarr.codecs.ZstdCodec(), numcodecs.Zstd()),
    "blosc": (zarr.codecs.BloscCodec(cname="lz4", clevel=5, shuffle="shuffle"), numcodecs.Blosc("lz4", 5, typesize=4)),
}


class Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    setup: str


class Weather:
    """Daily temperatures to a hundredth of a degree, as float32, and the right answers."""

    def __init__(self, days: int) -> None:
        values = np.random.default_rng(0).standard_normal((days, *GRID), np.float32)
        values += 280 + 10 * np.sin(np.arange(days, dtype=np.float32) / 58)[:, None, None]
        times = xr.date_range("2001-01-01", periods=days)
        self.t = xr.DataArray(values.round(2, out=values), {"time": times}, ("time", "lat", "lon"), name="t")
        self.total = values.sum(dtype=np.float64)
        self.anomaly = values.copy()
        for chosen in (times.month == month for month in set(times.month)):
            self.anomaly[chosen] -= values[chosen].mean(0, dtype=np.float64).astype(np.float32)


class Store:
    """The temperatures in one layout. A result gets the same layout."""

    def __init__(self, weather: Weather, folder: Path, compressor: str, days: int) -> None:
        self.weather, self.days, self.codec = weather, days, COMPRESSORS[compressor][1]
        self.name = f"{compressor}, {weather.t[:days].nbytes / 1e6:.2g} MB"
        self.source, self.result = folder / f"{compressor}-{days}.zarr", folder / "result.zarr"
        self.encoding = {"t": {"chunks": (days, *GRID), "compressors": [COMPRESSORS[compressor][0]]}}
        weather.t.to_zarr(self.source, encoding=self.encoding)

    def codec_seconds(self, case: str) -> float:
        """From the first 60 days or so."""
        starts = range(0, min(60, len(self.weather.t)), self.days)
        encoded = [self.codec.encode(self.weather.t.values[start : start + self.days]) for start in starts]
        before = time.process_time()
        decoded_bytes = sum(len(self.codec.decode(each)) for each in encoded)
        for start in starts if case != "sum" else ():
            self.codec.encode(self.weather.anomaly[start : start + self.days])
        return (time.process_time() - before) * self.weather.t.nbytes / decoded_bytes

    def check(self, case: str, total: Any) -> None:
        if case == "sum":
            np.testing.assert_allclose(total, self.weather.total, rtol=1e-5)
            return
        errors = np.asarray(zarr.open_array(self.result / "t", mode="r")[...])
        errors -= self.weather.anomaly
        if not (error := np.abs(errors, out=errors).max()) < 2e-3:
            raise RuntimeError(f"the anomaly is off by {error}")
        shutil.rmtree(self.result)


def read_and_sum(store: Store, library: str, days: int) -> Any:
    arrays: Any = shoal.array if library == "shoal" else dask.array
    return arrays.from_zarr(str(store.source), "t", chunks=(days, *GRID)).sum().compute()


def write_anomaly(store: Store, library: str, days: int, tunes_dask: bool = True) -> None:
    """With the twelve means in one chunk, Dask needs no task for each day. flox makes it no faster."""
    with xr.set_options(chunk_manager=library, use_flox=False):
        t = xr.open_zarr(store.source, chunks={"time": days}).t
        means = t.groupby("time.month").mean()
        anomaly = t.groupby("time.month") - (means.chunk(month=-1) if tunes_dask and library == "dask" else means)
        anomaly.drop_vars("month").chunk(time=days).to_zarr(store.result, encoding=store.encoding)


CASES: dict[str, Callable[[Store, str, int], Any]] = {
    "sum": read_and_sum,
    "anomaly": write_anomaly,
    "untuned_anomaly": functools.partial(write_anomaly, tunes_dask=False),
}


def cpu_seconds() -> float:
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return float(sum(sum(process.cpu_times()[:2]) for process in processes))


def measure(work: Callable[[], Any], check: Callable[[Any], None], seconds: float) -> tuple[float, float]:
    """The medians of wall and CPU seconds, over as many runs as it takes to fill the time."""
    walls: list[float] = []
    cpus: list[float] = []
    while not walls or sum(walls) < seconds:
        cpu, start = cpu_seconds(), time.perf_counter()
        result = work()
        walls.append(time.perf_counter() - start)
        cpus.append(cpu_seconds() - cpu)
        check(result)
    return statistics.median(walls), statistics.median(cpus)


@contextlib.contextmanager
def cluster_of(setup: str, arguments: argparse.Namespace) -> Iterator[None]:
    workers = arguments.workers
    if setup == "shoal":
        with shoal.Client(n_workers=1 if arguments.device == "cuda" else workers, device=arguments.device):
            yield
    elif setup == "threads":
        with dask.config.set(scheduler="threads", num_workers=workers):
            yield
    else:
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
        with distributed.Client(n_workers=workers, scheduler_kwargs={"dashboard": False}, **options):
            yield


def time_all(stores: list[Store], arguments: argparse.Namespace) -> dict[tuple[str, ...], list[Timing]]:
    """By case, layout and library. On each cluster, a first run that does not count loads the code and maps memory."""
    timings: dict[tuple[str, ...], list[Timing]] = {}
    for setup in ["shoal", *arguments.peers]:
        library = "shoal" if setup == "shoal" else "dask"
        with cluster_of(setup, arguments):
            for case in arguments.cases:
                stores[-1].check(case, CASES[case](stores[-1], library, max(arguments.task_days)))
            # dask.distributed pays the most for each task, so it tries only the largest.
            sizes = [max(arguments.task_days)] if setup == "processes" else arguments.task_days
            for case, store, days in itertools.product(arguments.cases, stores, sizes):
                work, check = functools.partial(CASES[case], store, library, days), functools.partial(store.check, case)
                timing = Timing(*measure(work, check, arguments.seconds), f"{setup}, {days} days")
                timings.setdefault((case, store.name, library), []).append(timing)
                if arguments.verbose:
                    print(f"{case}; {store.name}; {timing.setup}: {timing[0]:.3f} s, {timing[1]:.2f} s of CPU")
    return timings


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=["sum", "anomaly"], help="what is timed")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="cuda gives shoal one GPU worker")
    parser.add_argument("--workers", type=int, default=2, help="CPU workers, or Dask's threads")
    parser.add_argument("--days", type=int, default=480, help="of 180 by 360 values each")
    parser.add_argument(
        "--compressors", nargs="+", choices=list(COMPRESSORS), default=list(COMPRESSORS), help="layouts"
    )
    parser.add_argument("--stored-days", nargs="+", type=int, default=[30, 1], help="in a stored chunk")
    parser.add_argument("--task-days", nargs="+", type=int, default=[30, 120], help="in a task: multiples of those")
    parser.add_argument("--peers", nargs="*", choices=DASK_SETUPS, default=DASK_SETUPS, help="what Dask runs on")
    parser.add_argument("--seconds", type=float, default=0.3, help="for how long each measure is repeated")
    parser.add_argument("--folder", type=Path, help="for the data; by default /dev/shm, if it has room")
    parser.add_argument("--verbose", action="store_true", help="print every measure")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    warnings.filterwarnings("ignore", "Consolidated metadata")
    numcodecs.blosc.use_threads = False
    weather = Weather(arguments.days)
    print(f"shoal {shoal.__version__} on {arguments.device}, Dask {importlib.metadata.version('dask')}, ", end="")
    print(f"zarr {zarr.__version__}, xarray {xr.__version__}")
    print(f"{arguments.workers} workers, {weather.t.nbytes / 1e6:.0f} MB of values", end="")
    # A disk can take longer to remove the results than the whole comparison takes.
    has_room = shutil.disk_usage("/dev/shm").free > 10 * weather.t.nbytes
    with tempfile.TemporaryDirectory(dir=arguments.folder or ("/dev/shm" if has_room else None)) as folder:
        print(f" in {Path(folder).parent}", flush=True)
        layouts = itertools.product(arguments.compressors, arguments.stored_days)
        stores = [Store(weather, Path(folder), compressor, days) for compressor, days in layouts]
        timings = time_all(stores, arguments)
    print(
        "\n| Case | Stored chunks | Codec CPU s | shoal s | CPU s | Dask's best | s | CPU s | Times faster | Target |"
    )
    print("|---|---|--:|--:|--:|---|--:|--:|--:|--:|")
    for case, store in itertools.product(arguments.cases, stores):
        ours = min(timings[case, store.name, "shoal"])
        cells = [case, store.name, f"{store.codec_seconds(case):.2f}", f"{ours[0]:.3f}", f"{ours[1]:.2f}"]
        if arguments.peers:
            wall, cpu, setup = min(timings[case, store.name, "dask"])
            cells += [setup, f"{wall:.3f}", f"{cpu:.2f}", f"{wall / ours.wall_seconds:.2f}", str(TARGETS[case])]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
