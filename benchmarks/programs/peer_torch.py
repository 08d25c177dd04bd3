"""torch.compile with static shapes and without TF32."""

from collections.abc import Callable

import numpy as np
import torch
from peer import Array, Iterate

from programs.cases import Case
from programs.peer import Peer, library, turn_on_gpu

DEVICE = "cuda"


def with_interior(a: Array, interior: Array) -> Array:
    copy = a.clone()
    copy[1:-1, 1:-1] = interior
    return copy


def median_columns(x: Array) -> Array:
    """torch.median gives the lower of two middle elements, and torch.quantile refuses an input of this size."""
    lower = x.median(0).values
    above = x > lower
    upper = torch.where(above, x, torch.inf).amin(0)
    return torch.where(2 * above.sum(0) == len(x), (lower + upper) / 2, lower)


class System(Peer):
    version = str(torch.__version__)
    xp = library(
        torch,
        arange=lambda stop, dtype=None: torch.arange(stop, dtype=dtype, device=DEVICE),
        astype=lambda a, dtype: a.to(dtype),
        take=lambda a, indexes, axis: a.index_select(axis, indexes),
        with_interior=with_interior,
        even_histogram=lambda x, bins, low, high: torch.histc(x, bins, low, high).long(),
        permuted_times=lambda x, axes, factor: (x.permute(axes) * factor).contiguous(),
        sort=lambda x: torch.sort(x).values,
        median_columns=median_columns,
        top_k=lambda x, k: tuple(torch.topk(x, k)),
    )

    def __init__(self) -> None:
        torch.set_float32_matmul_precision("highest")
        self.compiled: dict[Case, Callable[..., Array]] = {}

    def prepare(self, case: Case, inputs: list[Array]) -> Iterate:
        if case not in self.compiled:
            self.compiled[case] = torch.compile(case.program().step, dynamic=False, fullgraph=True)
        step, xp, arguments = self.compiled[case], self.xp, list(inputs)
        on_host = [(place, torch.from_numpy(each)) for place, each in enumerate(inputs) if isinstance(each, np.ndarray)]

        def iterate() -> Array:
            for place, indexes in on_host:
                arguments[place] = indexes.to(DEVICE, non_blocking=True)
            results = step(xp, *arguments)
            torch.cuda.synchronize()
            return results

        return iterate

    def rehearse(self, case: Case) -> None:
        """The first call compiles, and then times variants of the kernels. Only the second part needs the turn."""
        stand_ins = [
            self.input(case, place)
            if wanted.on_host
            else torch.ones(wanted.shape, dtype=getattr(torch, wanted.dtype), device=DEVICE)
            for place, wanted in enumerate(case.program().inputs)
        ]
        with turn_on_gpu() as wait_for_turn:
            callback = torch._dynamo.on_compile_end(lambda *_: wait_for_turn())
            try:
                self.prepare(case, stand_ins)()
            finally:
                torch._dynamo.callback_handler.remove_end_callback(callback)

    def release_memory(self) -> None:
        torch.cuda.empty_cache()
