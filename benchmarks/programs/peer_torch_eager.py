"""PyTorch without its compiler, which has nothing to add to a single call of a library."""

import torch
from peer import Array, Iterate

from programs import peer_torch
from programs.cases import Case


class System(peer_torch.System):
    def prepare(self, case: Case, inputs: list[Array]) -> Iterate:
        step = case.program().step

        def iterate() -> Array:
            results = step(self.xp, *inputs)
            torch.cuda.synchronize()
            return results

        return iterate

    def rehearse(self, case: Case) -> None:
        """Loads the libraries that the routine needs."""
        self.measure("", Case(case.name, "1024"), 0)
