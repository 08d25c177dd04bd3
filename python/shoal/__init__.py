"""A cluster of GPU workers for chunked arrays and Python functions, with Dask's names. `shoal.array` has NumPy's."""

from typing import TYPE_CHECKING

from shoal import _errors, _native, array
from shoal._client import Client, compute, default_client, get_client, persist
from shoal._cluster import LocalCluster, LocalCUDACluster
from shoal._contents import inspect
from shoal._errors import Error
from shoal._futures import Future
from shoal._waiting import as_completed, fire_and_forget, progress, wait
from shoal._worker import get_worker, stop_requested

__version__ = _native.version
__all__ = [
    "Client",
    "Error",
    "Future",
    "LocalCUDACluster",
    "LocalCluster",
    "array",
    "as_completed",
    "compute",
    "default_client",
    "fire_and_forget",
    "get_client",
    "get_worker",
    "inspect",
    "persist",
    "progress",
    "stop_requested",
    "wait",
]

if not TYPE_CHECKING:
    __getattr__ = _errors.lacking(__name__)
