"""torch.compile with autotuned kernels, replayed as CUDA graphs."""

import peer_torch


class System(peer_torch.System):
    mode = "max-autotune"
