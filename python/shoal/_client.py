"""A connection to a cluster."""

import contextlib
import ctypes
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from shoal import _calls, _native
from shoal._background import Threads, in_background
from shoal._cluster import LocalCluster, Path
from shoal._collections import LAZY, computed, persisted, snapshot_of
from shoal._durations import Duration, seconds_of
from shoal._encoding import decode, pickled
from shoal._futures import ArrayFuture, Computation, Future, TaskFuture
from shoal._lifetime import Service
from shoal._nesting import leaves_of, replaced

Function = Callable[..., Any] | str
Workers = str | Iterable[str] | None

# The last is the default.
_clients: list["Client"] = []
_starting_default = threading.Lock()
os.register_at_fork(after_in_child=_clients.clear)
# The first tasks of a map run while the rest are encoded.
_BATCH = 512
_computations = Threads("shoal compute", 64)
# Dask's own keywords, which must not reach the function as if they were its arguments.
_TASK_OPTIONS = frozenset({"actor", "actors", "allow_other_workers", "fifo_timeout", "resources"})
_RUN_OPTIONS = frozenset({"nanny", "on_error", "wait", "workers"})


class PendingWrite:
    """What `to_zarr(compute=False)` gives. `shoal.compute` takes it too."""

    def __init__(self, write: Callable[[], None]) -> None:
        self._write = write

    def compute(self) -> None:
        """Computes the values and writes them."""
        self._write()


def _written(nested: Any) -> Any:
    return replaced(nested, PendingWrite, lambda writes: list(map(PendingWrite.compute, writes)))


def _refuse(options: frozenset[str], kwargs: dict[str, Any]) -> None:
    if kwargs and (given := sorted(options & kwargs.keys())):
        raise NotImplementedError(
            f"shoal lacks Dask's option {given[0]}; to give the function such an argument, use functools.partial"
        )


def _names(workers: Workers) -> list[str]:
    return [workers] if isinstance(workers, str) else list(workers or ())


def _without_failures(nested: Any) -> Any:
    if isinstance(nested, list):
        nested = [each for each in nested if not isinstance(each, Future) or each._error() is None]
    return replaced(nested, Future, lambda found: [each._value() if each._error() is None else None for each in found])


class Client(Service):
    """Connects to a `LocalCluster`, to an address such as "ucx://host:port", or to the cluster of a `scheduler_file`.

    Without any of those it starts a `LocalCluster` with the other options, which it also closes. `Client.connect()`
    joins the cluster that `shoal cluster start` began. Arrays are computed by the latest client that is open.
    """

    def __init__(
        self,
        address: LocalCluster | str | None = None,
        *,
        scheduler_file: Path | None = None,
        token: str = "",
        timeout: Duration = 30,
        reconnect: bool = False,
        asynchronous: bool = False,
        set_as_default: bool = True,
        **cluster_options: Any,
    ) -> None:
        if isinstance(address, os.PathLike) or (isinstance(address, str) and re.search(r"^[/.~]|\.json$", address)):
            raise ValueError(f"{str(address)!r} is a path and not an address; give it as scheduler_file=")
        self._owns_cluster = address is None and scheduler_file is None
        if cluster_options and not self._owns_cluster:
            raise TypeError(
                f"{', '.join(cluster_options)}: these are options for starting a cluster, not for joining one"
            )
        if self._owns_cluster:
            address = LocalCluster(asynchronous=asynchronous, **cluster_options)
        self.cluster = cluster = address if isinstance(address, LocalCluster) else None
        # The workers of a LocalCluster load whichever library a call names.
        self._has_python = cluster is not None
        for plugin in cluster._plugins if cluster else ():
            ctypes.CDLL(plugin)

        def connect() -> _native.Client:
            if isinstance(address, LocalCluster):
                return _native.connect_local(address._handle)
            return _native.connect(scheduler_file or "", address or "", token, seconds_of(timeout), reconnect)

        super().__init__(connect, asynchronous)
        if set_as_default:
            _clients.append(self)

    @classmethod
    def connect(cls, **options: Any) -> Self:
        """Joins the cluster of $SHOAL_CLUSTER_FILE, or else the one that `shoal cluster start` began for this user."""
        return cls(scheduler_file="", **options)

    @property
    def _handle(self) -> _native.Client:
        client: _native.Client = self._started or self._ready()
        if not self._has_python and _calls.has_used_python:
            _native.load_plugin(client, _native.python_plugin)
            self._has_python = True
        return client

    @property
    def dashboard_link(self) -> str:
        """Empty unless it has a `LocalCluster` with a `dashboard_address`."""
        return self.cluster.dashboard_link if self.cluster else ""

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        """Makes it the default for a while."""
        _clients.append(self)
        try:
            yield
        finally:
            if self in _clients:
                del _clients[len(_clients) - 1 - _clients[::-1].index(self)]

    def compute(self, collections: Any, sync: bool = False, *, priority: int = 0) -> Any:
        """Gives a future for an array or a frame, or for each of a list, which are computed together.

        With `sync`, it gives their values instead.
        """

        def futures(arrays: list[Any]) -> list[Future]:
            snapshots = [snapshot_of(array) for array in arrays]
            call = Computation(in_background(lambda: self._values(snapshots, None, priority), _computations, priority))
            return [ArrayFuture(self, array, call, index) for index, array in enumerate(snapshots)]

        def values() -> Any:
            return replaced(_written(collections), LAZY, lambda each: self._values(each, priority=priority))

        def refuse(_writes: list[Any]) -> list[Any]:
            raise NotImplementedError("a write has no future; call its compute(), or pass sync=True")

        if sync:
            return self._sync(values)
        return replaced(replaced(collections, PendingWrite, refuse), LAZY, futures)

    def persist(self, collections: Any, *, priority: int = 0) -> Any:
        """Starts to compute an array or a frame, or those of a list, and gives ones that stay on the workers."""
        return replaced(collections, LAZY, lambda each: persisted(self._handle, each, priority))

    def submit(
        self,
        func: Function,
        /,
        *args: Any,
        workers: Workers = None,
        priority: int = 0,
        retries: int = 0,
        key: object = None,
        pure: bool | None = None,
        **kwargs: Any,
    ) -> Future:
        """Runs a Python function, or a plugin's C++ function of that name, on a worker.

        Futures and arrays among the arguments, at any depth, arrive as their values. Every call runs, so `key` and
        `pure` change nothing.
        """
        _refuse(_TASK_OPTIONS, kwargs)
        call = _calls.call_of(func)
        tickets = _native.submit(
            self._handle, call.function, [call.pieces(args, kwargs)], _names(workers), priority, retries
        )
        return TaskFuture(self, tickets[0], call.result_type)

    def map(
        self,
        func: Function,
        /,
        *iterables: Iterable[Any],
        workers: Workers = None,
        priority: int = 0,
        retries: int = 0,
        key: object = None,
        pure: bool | None = None,
        batch_size: int | None = None,
        **kwargs: Any,
    ) -> list[Future]:
        """Submits the function for each position in the iterables, up to the end of the shortest.

        The options are those of `submit`. Tasks always go in batches, so `batch_size` changes nothing.
        """
        _refuse(_TASK_OPTIONS, kwargs)
        call, names, rows = _calls.call_of(func), _names(workers), zip(*iterables, strict=False)
        futures: list[Future] = []
        while batch := [call.pieces(args, kwargs) for _, args in zip(range(_BATCH), rows, strict=False)]:
            tickets = _native.submit(self._handle, call.function, batch, names, priority, retries)
            futures += [TaskFuture(self, ticket, call.result_type) for ticket in tickets]
        return futures

    def gather(self, futures: Any, errors: str = "raise") -> Any:
        """The values of a future, or of those in lists, tuples and dicts. Raises as soon as one has failed.

        With `errors="skip"`, a future that fails or is cancelled is left out of an outermost list, or else is None.
        """
        if errors not in ("raise", "skip"):
            raise ValueError(f'errors is "raise" or "skip", not {errors!r}')
        if errors == "skip":
            return self._sync(lambda: _without_failures(futures))

        def values(found: list[Future]) -> list[Any]:
            encoded = iter(_native.gather(self._handle, [each._ticket for each in found if type(each) is TaskFuture]))
            return [
                decode(each._value_type, next(encoded)) if type(each) is TaskFuture else each._value() for each in found
            ]

        if type(futures) is list and all(type(each) is TaskFuture for each in futures):
            return self._sync(lambda: values(futures))
        return self._sync(lambda: replaced(futures, Future, values))

    def scatter(self, data: Any, workers: Workers = None, broadcast: bool = False) -> Any:
        """Sends a value to the cluster, and gives its future. A list, tuple or dict gives a future for each item."""

        def one(value: Any) -> Future:
            return TaskFuture(self, _native.scatter(self._handle, pickled(value), _names(workers), broadcast), "P")

        def each() -> Any:
            if type(data) is dict:
                return {name: one(value) for name, value in data.items()}
            return type(data)(map(one, data)) if type(data) in (list, tuple) else one(data)

        return self._sync(each)

    def run(self, function: Function, /, *args: Any, **kwargs: Any) -> Any:
        """Calls the function once on every worker, ahead of any tasks, and gives its results by the workers' names."""
        _refuse(_RUN_OPTIONS, kwargs)
        call = _calls.call_of(function)
        pieces = call.pieces(args, kwargs)
        return self._sync(
            lambda: {
                name: decode(call.result_type, value)
                for name, value in _native.run(self._handle, call.function, pieces).items()
            }
        )

    def cancel(self, futures: Any) -> Any:
        """Cancels a future, or those in a list."""
        for future in leaves_of(futures):
            future.cancel()
        return self._sync(lambda: None)

    def load_plugin(self, path: Path) -> Any:
        """Loads a library of C++ functions here and on every worker, so that they can be called by their names."""
        ctypes.CDLL(os.path.abspath(path))
        return self._sync(lambda: _native.load_plugin(self._handle, os.path.abspath(path)))

    def scheduler_info(self) -> dict[str, Any]:
        """Under "workers", the memory and the counters of each worker, by its name."""
        return {"workers": {worker["name"]: worker for worker in _native.workers(self._handle)}}

    def nthreads(self) -> Any:
        """How many of this client's tasks each worker runs at a time, by its name. That is always 1."""
        return self._sync(lambda: dict.fromkeys(self.scheduler_info()["workers"], 1))

    def shutdown(self) -> Any:
        """Closes the client and its `LocalCluster`."""
        if self.cluster is None:
            raise NotImplementedError("a client can shut down only a LocalCluster; run `shoal cluster stop`")
        self._owns_cluster = True
        return self.close()

    def wait_for_workers(self, n_workers: int, timeout: Duration = 120) -> Any:
        """Waits until so many workers have joined, for at most `timeout` seconds."""
        return self._sync(lambda: _native.wait_for_workers(self._handle, n_workers, seconds_of(timeout)))

    def who_has(self, array: Any) -> Any:
        """The name of a worker for each chunk of a persisted array, row-major."""
        return self._sync(lambda: _native.who_has(self._handle, array))

    def rebalance(self, array: Any) -> Any:
        """Gives every worker its share of a persisted array."""
        return self._sync(lambda: _native.rebalance(self._handle, array))

    def explain(self, array: Any) -> Any:
        """A table of the kernels and the transfers that computing the array would take."""
        return self._sync(lambda: _native.explain(self._handle, array))

    @contextlib.contextmanager
    def trace(self, path: Path) -> Iterator[None]:
        """Records what the workers do meanwhile, in a file that Perfetto opens."""
        _native.start_trace(self._handle)
        try:
            yield
        finally:
            _native.stop_trace(self._handle, path)

    def _values(self, arrays: Sequence[Any], timeout: float | None = None, priority: int = 0) -> list[Any]:
        return computed(self._handle, arrays, timeout, priority)

    def _close(self) -> None:
        _clients[:] = [client for client in _clients if client is not self]
        super()._close()
        if self._owns_cluster and self.cluster:
            self.cluster._close()


def default_client() -> Client:
    """The latest client that is open. If there is none, this starts one, with a `LocalCluster`."""
    if _clients:
        return _clients[-1]
    if _calls.is_on_worker:
        raise NotImplementedError(
            "a function on a worker cannot compute shoal arrays or submit tasks; it gets NumPy's or CuPy's arrays, "
            "so call that library's functions in it"
        )
    with _starting_default:
        return _clients[-1] if _clients else Client()


def has_default_client() -> bool:
    return bool(_clients)


def current() -> _native.Client:
    """What the native functions take for the default client."""
    return default_client()._handle


get_client = default_client


def with_bar(work: Callable[[], Any]) -> Any:
    from tqdm.auto import tqdm

    with tqdm(desc="shoal", unit="task") as bar:

        def tick(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return _native.supervised(work, tick, True)


def _client_for(scheduler: object) -> Client:
    if isinstance(scheduler, Client):
        return scheduler
    if scheduler not in (None, "distributed", "threads", "threading", "processes", "multiprocessing"):
        raise NotImplementedError(
            f"shoal lacks the scheduler {scheduler!r}, because it computes only in its workers' processes; "
            "to run one task at a time, use Client(n_workers=1)"
        )
    return default_client()


def compute(
    *args: Any, progress: bool = False, timeout: Duration | None = None, scheduler: Client | str | None = None
) -> tuple[Any, ...]:
    """The arguments, with each array or frame among them replaced by its values. They are computed together.

    `progress` shows a tqdm bar. After `timeout` seconds, the work stops with a `TimeoutError`. `scheduler` may be
    the client that computes the arrays. The names of Dask's parallel schedulers change nothing.
    """
    seconds = seconds_of(timeout)

    def work() -> Any:
        return replaced(_written(args), LAZY, lambda arrays: _client_for(scheduler)._values(arrays, seconds))

    results: tuple[Any, ...] = with_bar(work) if progress else work()
    return results


def persist(*args: Any) -> tuple[Any, ...]:
    """The arguments, with each array or frame replaced by one that stays on the workers. It does not wait."""
    results: tuple[Any, ...] = default_client().persist(args)
    return results


_native.provide(current_client=current)
