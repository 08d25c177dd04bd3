"""A peer in a process of its own, so that it can get ready beside the others and gives its memory back when it ends."""

import contextlib
import gc
import importlib
import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection

from cases import FORMULAS, MAIN_WORKLOADS

ON_ONE_GPU = (*MAIN_WORKLOADS, *FORMULAS, "fetch")
TASKS = ("map", "submit")
ON_DASK_CUDA = (*ON_ONE_GPU, "exchange", "rechunk", "arange_sum", "submit")
ON_DASK = (*MAIN_WORKLOADS, "sum", "transpose_mul", "where", "standardise", "exchange", "rechunk", "fetch")
# Each peer's module, device and workloads.
PEERS = {
    "CuPy": ("peer_cupy", "cuda", ON_ONE_GPU),
    "torch.compile": ("peer_torch", "cuda", (*ON_ONE_GPU, "jacobi_steps")),
    "torch max-autotune": ("peer_torch_autotuned", "cuda", (*MAIN_WORKLOADS, *FORMULAS)),
    "jax.jit": ("peer_jax", "cuda", ON_ONE_GPU),
    "dask-cuda": ("peer_dask_cuda", "cuda", ON_DASK_CUDA),
    "dask-cuda UCXX": ("peer_dask_ucxx", "cuda", ON_DASK_CUDA),
    "dask-cuda P2P": ("peer_dask_cuda_p2p", "cuda", ("rechunk",)),
    "dask.distributed": ("peer_dask", "cpu", (*ON_DASK, "arange_sum", *TASKS)),
    "dask.distributed P2P": ("peer_dask_p2p", "cpu", ("rechunk",)),
    "Ray": ("peer_ray", "cpu", (*MAIN_WORKLOADS, *TASKS)),
}

SETTINGS = {
    # JAX would take most of the GPU while it waits for its turn.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.9",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "DASK_LOGGING__DISTRIBUTED": "error",
    # By default a worker gets two tasks at a time, and waits for the scheduler between them.
    "DASK_DISTRIBUTED__SCHEDULER__WORKER_SATURATION": "inf",
}


def serve[Case](name: str, module: str, cases: list[Case], seconds: float, parent: Connection) -> None:
    os.setpgid(0, 0)
    os.dup2(2, 1)
    os.environ.update(SETTINGS | dict(os.environ))
    try:
        peer = importlib.import_module(module).System()
    except Exception as error:
        parent.send(error_text(error))
        return
    with contextlib.closing(peer), contextlib.suppress(EOFError):
        for case in cases:
            with contextlib.suppress(Exception):  # its turn reports the same error
                peer.rehearse(case)
            peer.release_memory()
        parent.send({"version": peer.version})
        while True:
            case = parent.recv()
            try:
                result = peer.measure(name, case, seconds)
            except Exception as error:
                result = error_text(error)
            gc.collect()
            peer.release_memory()
            parent.send(result)
    os._exit(0)  # some of these libraries take seconds to unload


def error_text(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:300]


class PeerProcess[Case, Result]:
    """Runs the `System` of a module. Nothing here waits past the deadline, which is on the monotonic clock.

    `failure(name, case, problem=...)` makes the result of a case that has no time.
    """

    def __init__(
        self, name: str, module: str, cases: list[Case], seconds: float, deadline: float, failure: Callable[..., Result]
    ) -> None:
        self.name = name
        self.cases = cases
        self.deadline = deadline
        self.failure = failure
        self.version: str | None = None
        self.problem: str | None = None
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(name, module, cases, seconds, far_end))
        self.process.start()
        far_end.close()

    def receive(self, deadline: float) -> Result | dict[str, str] | str | None:
        try:
            if self.pipe.poll(max(0, deadline - time.monotonic())):
                answer: Result | dict[str, str] | str = self.pipe.recv()
                return answer
            self.problem = "out of time"
        except (EOFError, OSError):
            self.problem = "its process ended"
        self.stop(0)
        return None

    def wait_until_ready(self, deadline: float) -> None:
        answer = self.receive(deadline)
        if isinstance(answer, dict):
            self.version = answer["version"]
        elif isinstance(answer, str):
            self.problem = answer

    def measure(self, case: Case, limit_s: float = math.inf) -> Result:
        """A case that passes its limit ends the process."""
        if self.problem is None:
            with contextlib.suppress(OSError):
                self.pipe.send(case)
            answer = self.receive(min(self.deadline, time.monotonic() + limit_s))
            if isinstance(answer, str):
                return self.failure(self.name, case, problem=answer)
            if answer is not None and not isinstance(answer, dict):
                return answer
        return self.failure(self.name, case, problem=self.problem)

    def stop(self, patience: float = 5) -> None:
        if self.pipe.closed:
            return
        self.pipe.close()
        self.process.join(patience)
        if self.process.is_alive() and self.process.pid is not None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)  # with the workers that it has started
            self.process.kill()
            self.process.join()


def when_ready[Case, Result](
    starting: Iterable[PeerProcess[Case, Result]],
    stack: contextlib.ExitStack,
    deadline: float,
    note: Callable[[str], None],
) -> list[PeerProcess[Case, Result]]:
    """Starts all the peers, and waits until each is ready or has a problem. The stack stops them."""
    peers = []
    for peer in starting:
        stack.callback(peer.stop, 0)
        peers.append(peer)
    for peer in peers:
        peer.wait_until_ready(deadline)
        note(f"{peer.name}: {peer.problem or 'ready'}")
    return peers
