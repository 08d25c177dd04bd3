"""jax.jit, compiled ahead, with 64-bit dtypes and without TF32."""

import functools
import sys

import jax
import jax.numpy as jnp
from peer import Array, Iterate

from programs.cases import Case
from programs.pattern import sums_and_sample, values_of
from programs.peer import Peer, as_tuple, library, turn_on_gpu
from programs.program import Input


def top_k(x: Array, k: int) -> tuple[Array, Array]:
    values, indices = jax.lax.top_k(x, k)
    return values, indices.astype(jnp.int64)


XP = library(
    jnp,
    take=lambda a, indexes, axis: a.take(indexes, axis, mode="clip"),
    with_interior=lambda a, interior: a.at[1:-1, 1:-1].set(interior),
    even_histogram=lambda x, bins, low, high: jnp.histogram(x, bins, (low, high))[0].astype(jnp.int64),
    permuted_times=lambda x, axes, factor: x.transpose(axes) * factor,
    masked=lambda x, mask: x[jnp.nonzero(mask)],  # x[mask] would take the mask to the host
    top_k=top_k,
    cholesky=lambda a: jax.lax.linalg.cholesky(a, symmetrize_input=False),
    sum_by_key=lambda values, keys, length: jnp.bincount(keys, values, length=length),
)
UNTUNED = {"xla_gpu_autotune_level": 0}  # for what is not timed, so that compiling leaves the GPU alone


@functools.cache
def compile_input(wanted: Input) -> Array:
    return jax.jit(lambda seed: values_of(XP, wanted, seed, sys.maxsize)).lower(0).compile(UNTUNED)


@functools.cache
def compile_digest(shape: tuple[int, ...], dtype: str) -> Array:
    digest = jax.jit(lambda result: sums_and_sample(XP, result, sys.maxsize))
    return digest.lower(jax.ShapeDtypeStruct(shape, dtype)).compile(UNTUNED)


@functools.cache
def compile_step(case: Case) -> Array:
    program = case.program()
    inputs = [jax.ShapeDtypeStruct(wanted.shape, wanted.dtype) for wanted in program.inputs]
    lowered = jax.jit(lambda *inputs: as_tuple(program.step(XP, *inputs))).lower(*inputs)
    with turn_on_gpu() as wait_for_turn:
        wait_for_turn()
        return lowered.compile()


class System(Peer):
    version = jax.__version__
    xp = XP

    def __init__(self) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        jax.devices("gpu")  # raises rather than fall back to the CPU

    def prepare(self, case: Case, inputs: list[Array]) -> Iterate:
        program = case.program()
        step = functools.partial(program.step, XP) if program.shaped_by_values else compile_step(case)

        def iterate() -> Array:
            results = step(*inputs)
            for result in as_tuple(results):
                result.block_until_ready()
            return results

        return iterate

    def stored_input(self, case: Case, place: int) -> Array:
        return compile_input(case.program().inputs[place])(place + 1)

    def sums_and_sample(self, result: Array) -> tuple[Array, Array, Array]:
        weighted_sum, sum_of_squares, sample = compile_digest(result.shape, str(result.dtype))(result)
        return weighted_sum, sum_of_squares, sample

    def rehearse(self, case: Case) -> None:
        program = case.program()
        for wanted in program.inputs:
            if not wanted.on_host:
                compile_input(wanted)
        if program.shaped_by_values:
            return
        results = [jax.ShapeDtypeStruct(result.shape, result.dtype) for result in compile_step(case).out_info]
        for result in jax.eval_shape(program.checked, *results) if program.checked else results:
            compile_digest(result.shape, str(result.dtype))
