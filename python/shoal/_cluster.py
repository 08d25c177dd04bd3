"""A cluster on this machine."""

import os
from collections.abc import Iterable
from typing import Any, Literal

from shoal import _native
from shoal._lifetime import Service

Path = str | os.PathLike[str]
Limit = int | float | str | None


def choice_among(option: str, given: str, choices: tuple[str, ...]) -> int:
    if given not in choices:
        raise ValueError(f"{option} is one of {', '.join(choices)}, not {given!r}")
    return choices.index(given)


class LocalCluster(Service):
    """A scheduler in this process, and a worker process for each GPU, or without GPUs for each core.

    The options have dask-cuda's names, and the meanings of `shoal cluster start`. A limit is bytes, a text such as
    "8GB", or a fraction. `device_memory_limit` bounds the chunks on a worker's device, which for a CPU worker is RAM,
    and `memory_limit` bounds those that it spills to the host. A worker's pool grows up to its limit, so
    `rmm_pool_size` changes nothing.
    """

    def __init__(
        self,
        n_workers: int | None = None,
        *,
        device: Literal["auto", "cuda", "cpu"] = "auto",
        CUDA_VISIBLE_DEVICES: str | int | Iterable[str | int] = (),
        threads_per_worker: Literal[1] = 1,
        device_memory_limit: Limit = None,
        memory_limit: Limit = None,
        rmm_pool_size: Limit = None,
        local_directory: Path | None = None,
        protocol: Literal["ucx", "tcp"] | None = None,
        interface: str | None = None,
        enable_tcp_over_ucx: bool | None = None,
        enable_infiniband: bool | None = None,
        enable_nvlink: bool | None = None,
        enable_rdmacm: bool | None = None,
        ucx_net_devices: str | None = None,
        dashboard_address: str | None = None,
        worker_timeout: float = 30,
        plugins: Iterable[Path] = (),
        checkpoints: bool = True,
        asynchronous: bool = False,
    ) -> None:
        if threads_per_worker != 1:
            raise ValueError("a shoal worker has one thread for each client; ask for more workers instead")
        gpus = CUDA_VISIBLE_DEVICES
        self._plugins = [os.path.abspath(plugin) for plugin in plugins]
        options: dict[str, Any] = {
            "n_workers": n_workers,
            "device": choice_among("device", device, ("auto", "cuda", "cpu")),
            "gpus": [str(gpu).strip() for gpu in (str(gpus).split(",") if isinstance(gpus, str | int) else gpus)],
            "device_memory_limit": None if device_memory_limit == "auto" else device_memory_limit,
            "host_memory_limit": None if memory_limit == "auto" else memory_limit,
            "local_directory": local_directory or "",
            "protocol": choice_among("protocol", protocol or "ucx", ("ucx", "tcp")),
            "interface": interface or "",
            "enable_tcp_over_ucx": enable_tcp_over_ucx,
            "enable_infiniband": enable_infiniband,
            "enable_nvlink": enable_nvlink,
            "enable_rdmacm": enable_rdmacm,
            "ucx_net_devices": ucx_net_devices or "",
            "dashboard_address": dashboard_address or "",
            "worker_timeout": worker_timeout,
            "plugins": self._plugins,
            "checkpoints": checkpoints,
        }
        super().__init__(lambda: _native.start_cluster(options), asynchronous)

    @property
    def _handle(self) -> _native.Cluster:
        cluster: _native.Cluster = self._ready()
        return cluster

    @property
    def scheduler_address(self) -> str:
        """Where its scheduler listens."""
        return self._handle.address

    @property
    def dashboard_link(self) -> str:
        """Empty unless the cluster has a `dashboard_address`."""
        return self._handle.dashboard_link


class LocalCUDACluster(LocalCluster):
    """A `LocalCluster` that fails to start without a GPU."""

    def __init__(self, CUDA_VISIBLE_DEVICES: Any = None, n_workers: int | None = None, **options: Any) -> None:
        gpus = () if CUDA_VISIBLE_DEVICES is None else CUDA_VISIBLE_DEVICES
        super().__init__(n_workers, device="cuda", CUDA_VISIBLE_DEVICES=gpus, **options)
