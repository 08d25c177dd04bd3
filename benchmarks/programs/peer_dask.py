"""dask.distributed with one worker and Dask's automatic chunks, for the library's routines.

The worker makes the inputs and the digests as whole arrays, outside the timed calls.
"""

import functools
import importlib
import statistics
import time
from types import SimpleNamespace
from typing import NoReturn

import dask
import dask.array as da
import distributed
import numpy as np
import peer_dask
from dask.delayed import delayed
from peer import Array, time_iterations

from programs.cases import Absent, Case, Result
from programs.digest import Digest
from programs.peer import Peer, as_tuple, top_k_by_partition


def in_whole_rows(x: Array) -> Array:
    return x.rechunk({0: "auto", 1: -1})


def rfft2(x: Array) -> Array:
    """Dask transforms only along an axis that has one chunk."""
    return da.fft.fft(da.fft.rfft(in_whole_rows(x)).rechunk({0: -1, 1: "auto"}), axis=0)


def sort(x: Array) -> NoReturn:
    raise Absent("Dask has no sort")


def top_of_chunk(chunk: Array, start: int, k: int) -> tuple[Array, Array]:
    values, indices = top_k_by_partition(chunk, min(k, len(chunk)))
    return values, indices + start


def top_of_tops(tops: list[tuple[Array, Array]], k: int) -> tuple[Array, Array]:
    values, places = top_k_by_partition(np.concatenate([values for values, _ in tops]), k)
    return values, np.concatenate([indices for _, indices in tops])[places]


def top_k(x: Array, k: int) -> tuple[Array, Array]:
    """`argtopk` keeps its indexes in NumPy arrays whatever the chunks are, and would repeat the work of `topk`."""
    starts = np.cumsum((0, *x.chunks[0])).tolist()
    tops = [delayed(top_of_chunk)(chunk, start, k) for chunk, start in zip(x.to_delayed(), starts, strict=False)]
    top = delayed(top_of_tops)(tops, k)
    return da.from_delayed(top[0], (k,), meta=x._meta), da.from_delayed(top[1], (k,), meta=x._meta.astype("int64"))


XP = SimpleNamespace(
    rfft2=rfft2,
    fft_rows=lambda x: da.fft.fft(in_whole_rows(x)),
    sort=sort,
    median_columns=lambda x: da.median(x, axis=0),
    masked=lambda x, mask: x[mask],
    top_k=top_k,
    cholesky=lambda a: da.linalg.cholesky(a, lower=True),
    solve=lambda a, b: da.linalg.solve(a, b.rechunk((a.chunks[0], -1))),
    reduced_qr=da.linalg.qr,
    thin_svd=lambda a: da.linalg.svd(a, coerce_signs=False),
    sum_by_key=lambda values, keys, length: da.bincount(keys, values, minlength=length),
)


@functools.cache
def whole_array_peer(module: str) -> Peer:
    peer: Peer = importlib.import_module(module).System()
    return peer


def whole_input(module: str, case: Case, place: int) -> Array:
    return whole_array_peer(module).input(case, place)


def whole_digests(module: str, case: Case, *results: Array) -> list[Digest]:
    return whole_array_peer(module).digests(case, results)


def own_copy(chunk: Array) -> Array:
    return chunk.copy()


class System(Peer):
    clusters = peer_dask.System()  # starts the same cluster as in compare.py
    version = clusters.version
    xp = XP
    whole_array_module = "programs.peer_numpy"

    def __init__(self) -> None:
        dask.config.set({"array.rechunk.method": "tasks"})  # p2p goes through the host's memory
        self.client: Array = distributed.Client(self.clusters.start_cluster(1))

    def wait_for_device(self) -> None:
        return

    def persisted(self, arrays: list[Array]) -> list[Array]:
        kept: list[Array] = self.client.persist(arrays)
        for future in distributed.wait(kept).done:
            if future.status != "finished":
                future.result()  # raises the task's error
        self.wait_for_device()
        return kept

    def input(self, case: Case, place: int) -> Array:
        wanted = case.program().inputs[place]
        meta = self.clusters.xp.empty((0,) * len(wanted.shape), wanted.dtype)
        whole = delayed(whole_input)(self.whole_array_module, case, place)
        chunks = da.core.normalize_chunks("auto", wanted.shape, dtype=meta.dtype)
        chunked = da.from_delayed(whole, wanted.shape, meta=meta).rechunk(chunks)
        return self.persisted([chunked.map_blocks(own_copy, meta=meta)])[0]

    def measure(self, system: str, case: Case, seconds: float) -> Result:
        step, inputs = case.program().step, self.inputs(case)
        stored_keys = {future.key for future in distributed.futures_of(inputs)}

        def forget_results() -> None:
            """Dask would reuse a result whose key it still knows."""
            while {key for keys in self.client.has_what().values() for key in keys} - stored_keys:
                time.sleep(0.002)

        times, results = time_iterations(
            lambda: self.persisted(list(as_tuple(step(self.xp, *inputs)))), seconds, forget_results
        )
        digests = delayed(whole_digests)(self.whole_array_module, case, *results).compute()
        return Result(system, case, statistics.median(times), None, len(times), version=self.version, digests=digests)

    def close(self) -> None:
        cluster = self.client.cluster
        self.client.close()
        cluster.close()
