"""torch.compile with autotuned kernels, replayed as CUDA graphs where their memory allows."""

import peer_torch
from cases import Case


def is_large(case: Case) -> bool:
    """Neither its graphs nor the copies that it is tuned on would fit beside the other peers."""
    return case.size > 20000


class System(peer_torch.System):
    def mode(self, case: Case) -> str:
        return "max-autotune-no-cudagraphs" if is_large(case) else "max-autotune"

    def rehearse(self, case: Case) -> None:
        if not is_large(case):
            super().rehearse(case)
