"""jax.jit on whole arrays, in 64 bits, fetching into pinned memory."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from cases import Case
from jax.scipy.special import erfc
from peer import Array, Iterate, Peer, formula, stored_inputs


class System(Peer):
    version = jax.__version__

    def __init__(self) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.devices("gpu")  # raises rather than fall back to the CPU
        self.compiled: dict[Case, Array] = {}

    def compile(self, case: Case) -> Array:
        shape = (case.size, case.size)

        def generate(seed: Array) -> Array:
            a = 10 + jax.random.normal(jax.random.key(seed), shape, jnp.float64)
            return a + a.T

        if case not in self.compiled:
            if case.workload in ("generate", "fetch"):
                lowered = jax.jit(generate).lower(0)
            else:
                inputs = [jax.ShapeDtypeStruct(shape, jnp.float64) for _ in stored_inputs(case.workload, np.zeros(1))]
                lowered = jax.jit(formula(case.workload, jnp, erfc)).lower(*inputs)
            self.compiled[case] = lowered.compile()
        return self.compiled[case]

    def prepare(self, case: Case) -> Iterate:
        compute = self.compile(case)
        inputs = stored_inputs(case.workload, jnp.arange(case.size, dtype=jnp.float64))
        seeds = itertools.count()

        def iterate() -> Array:
            result = compute(*inputs) if inputs else compute(next(seeds))
            if case.workload == "fetch":
                result = jax.device_put(result, result.sharding.with_memory_kind("pinned_host"))
            return np.asarray(result) if result.ndim == 0 else result.block_until_ready()

        return iterate

    def sample(self, result: Array, case: Case) -> list[float]:
        return super().sample(np.asarray(result) if case.workload == "fetch" else result, case)

    def rehearse(self, case: Case) -> None:
        """XLA tunes on arrays of the real size and keeps their memory, so large cases wait for their turn."""
        if case.size <= 10000:
            self.compile(case)
