"""dask-cuda over UCXX with cuda_ipc. All its device memory comes from RMM's pool, which a peer maps only once."""

import importlib
import os

import peer_dask_cuda


class System(peer_dask_cuda.System):
    def __init__(self) -> None:
        super().__init__()
        self.version = importlib.import_module("distributed_ucxx").__version__
        os.environ.setdefault("UCX_NET_DEVICES", "lo")  # UCX listens on every device that it may use

    def cluster_options(self) -> dict[str, object]:
        return {
            **super().cluster_options(),
            "rmm_allocator_external_lib_list": ["cupy"],
            "protocol": "ucx",
            "enable_tcp_over_ucx": True,
            "enable_nvlink": True,
        }
