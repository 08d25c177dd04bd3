"""CuPy on whole arrays, with its memory pool, `cupy.fuse` for formulas and a pinned buffer to fetch into."""

from collections.abc import Callable

import cupy
import cupyx
from cases import Case
from cupyx.scipy.special import erfc
from peer import Array, Iterate, Peer, formula, stored_inputs


def multiply_less_two(a: Array, mirror: Array) -> Array:
    return a * mirror - 2


def choose_greater(a: Array, mirror: Array, b: Array) -> Array:
    return cupy.where(a > mirror, a, b)


def with_transpose(function: Callable[..., Array]) -> Callable[..., Array]:
    """cupy.fuse cannot transpose, so the transpose is an argument."""
    fused = cupy.fuse(function)
    return lambda a, *others: fused(a, a.T, *others)


ONE_KERNEL = {"transpose_mul": with_transpose(multiply_less_two), "where": with_transpose(choose_greater)}


class System(Peer):
    version = cupy.__version__

    def prepare(self, case: Case) -> Iterate:
        shape = (case.size, case.size)
        inputs = stored_inputs(case.workload, cupy.arange(case.size, dtype="float64"))
        random = cupy.random.RandomState(42)

        def generate() -> Array:
            a = random.normal(10, 1, shape)
            return a + a.T

        if case.workload == "fetch":
            pinned = cupyx.empty_pinned(shape)
            return lambda: generate().get(out=pinned)
        compute = generate if case.workload == "generate" else formula(case.workload, cupy, erfc)
        if case.workload == "black_scholes":
            compute = cupy.fuse(compute)
        compute = ONE_KERNEL.get(case.workload, compute)
        stream = cupy.cuda.get_current_stream()

        def iterate() -> Array:
            result = compute(*inputs)
            if result.ndim == 0:
                return result.item()
            stream.synchronize()
            return result

        return iterate

    def release_memory(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()
