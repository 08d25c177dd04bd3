"""The `transfer` workload, held against bare_ucp, which moves the same chunks."""

import argparse
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from cases import Case, Result


def against_bare_ucp(
    arguments: argparse.Namespace, case: Case, row: dict[str, Any], transports: str, deadline: float
) -> Result:
    """Each time is how long a sender has a chunk on its way in an iteration: the mean over iterations and senders."""
    pairs = row["pairs"]
    chunk_bytes = 8 * case.chunk_size**2
    if not pairs or any(pair["bytes"] % chunk_bytes for pair in pairs):
        return Result("shoal", case, problem="its iterations did not each move the same whole chunks")
    counts = [pair["bytes"] // chunk_bytes for pair in pairs] + [0]
    program = Path(shutil.which(arguments.shoal) or arguments.shoal).with_name("bare_ucp")
    command = [program, arguments.device, transports, chunk_bytes, *counts[:2], row["iterations"]]
    bare_ms = subprocess.check_output([str(word) for word in command], timeout=max(deadline - time.monotonic(), 0))
    return Result(
        "shoal",
        case,
        median_ms=statistics.mean(1000 * pair["bytes"] / pair["bytes_per_second"] for pair in pairs),
        iterations=row["iterations"],
        floor_ms=statistics.mean(map(float, bare_ms.split())),
        sent_bytes=round(statistics.mean(pair["bytes"] for pair in pairs)),
    )
