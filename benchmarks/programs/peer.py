"""What the peers of the ordinary programs share."""

import contextlib
import fcntl
import functools
import statistics
from collections.abc import Callable, Iterator
from types import ModuleType, SimpleNamespace

import numpy as np
from peer import Array, Iterate, time_iterations

from programs.cases import Case, Result
from programs.digest import Digest
from programs.pattern import sums_and_sample, values_of
from programs.program import Library

BLOCK_SIZE = 2**24


def with_interior(a: Array, interior: Array) -> Array:
    copy = a.copy()
    copy[1:-1, 1:-1] = interior
    return copy


def top_k_by_partition(x: Array, k: int) -> tuple[Array, Array]:
    candidates = x.argpartition(len(x) - k)[len(x) - k :]
    indices = candidates[(-x[candidates]).argsort()]
    return x[indices], indices


def library(module: ModuleType, **own: Callable[..., Array]) -> Library:
    """The module's names, and what the programs need beyond them. `own` has the functions that it spells otherwise."""
    additions = {
        "astype": lambda a, dtype: a.astype(dtype),
        "take": lambda a, indexes, axis: a.take(indexes, axis),
        "with_interior": with_interior,
        "even_histogram": lambda x, bins, low, high: module.histogram(x, bins, (low, high))[0],
        "permuted_times": lambda x, axes, factor: module.ascontiguousarray(x.transpose(axes) * factor),  # row-major
        "rfft2": lambda x: module.fft.rfft2(x),
        "fft_rows": lambda x: module.fft.fft(x),
        "median_columns": lambda x: module.median(x, axis=0),
        "masked": lambda x, mask: x[mask],
        "top_k": top_k_by_partition,
        "cholesky": lambda a: module.linalg.cholesky(a),
        "solve": lambda a, b: module.linalg.solve(a, b),
        "reduced_qr": lambda a: tuple(module.linalg.qr(a)),
        "thin_svd": lambda a: tuple(module.linalg.svd(a, full_matrices=False)),
        "sum_by_key": lambda values, keys, length: module.bincount(keys, weights=values, minlength=length),
    }
    return SimpleNamespace(**(vars(module) | additions | own))


def as_tuple(results: Array) -> tuple[Array, ...]:
    return results if isinstance(results, tuple) else (results,)


@contextlib.contextmanager
def turn_on_gpu() -> Iterator[Callable[[], None]]:
    """Gives a function that waits until no other peer has the turn, and then keeps it to the end of the block.

    The peers compile side by side. A compiler that times kernels to choose among them needs the GPU to itself.
    """
    with open(__file__) as lock:
        yield functools.partial(fcntl.flock, lock, fcntl.LOCK_EX)


class Peer:
    """By default, a library that runs each operation as it is called."""

    version: str
    xp: Library

    def prepare(self, case: Case, inputs: list[Array]) -> Iterate:
        """Each call of the result runs the step afresh, and returns once the work has finished."""
        return functools.partial(case.program().step, self.xp, *inputs)

    def stored_input(self, case: Case, place: int) -> Array:
        return values_of(self.xp, case.program().inputs[place], place + 1, BLOCK_SIZE)

    def sums_and_sample(self, result: Array) -> tuple[Array, Array, Array]:
        return sums_and_sample(self.xp, result, BLOCK_SIZE)

    def rehearse(self, case: Case) -> None:
        """Compiles what it can ahead of its turn, while the other peers do the same."""

    def release_memory(self) -> None:
        return

    def close(self) -> None:
        return

    def input(self, case: Case, place: int) -> Array:
        program = case.program()
        if program.inputs[place].on_host:
            return values_of(np, program.inputs[place], place + 1, BLOCK_SIZE)
        values = self.stored_input(case, place)
        return program.arrange(self.xp, values) if program.arrange and place == 0 else values

    def inputs(self, case: Case) -> list[Array]:
        return [self.input(case, place) for place in range(len(case.program().inputs))]

    def digest(self, result: Array) -> Digest:
        weighted_sum, sum_of_squares, sample = self.sums_and_sample(result)
        dtype = str(result.dtype).removeprefix("torch.")
        return Digest(list(result.shape), dtype, float(weighted_sum), float(sum_of_squares), sample.tolist())

    def digests(self, case: Case, results: tuple[Array, ...]) -> list[Digest]:
        checked = case.program().checked
        return [self.digest(result) for result in (checked(*results) if checked else results)]

    def measure(self, system: str, case: Case, seconds: float) -> Result:
        times, results = time_iterations(self.prepare(case, self.inputs(case)), seconds)
        digests = self.digests(case, as_tuple(results))
        return Result(system, case, statistics.median(times), None, len(times), version=self.version, digests=digests)
