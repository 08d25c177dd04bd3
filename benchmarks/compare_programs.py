"""Times ordinary array programs with shoal on one worker and with its peers, and checks that their results agree.

Writes programs.json and programs.md. A peer that is not installed is left out, with a note.
Exits with 1 if shoal fails or a peer's result differs.
"""

import argparse
import contextlib
import dataclasses
import datetime
import json
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from peer_process import PeerProcess, error_text, when_ready
from programs import report
from programs.cases import GROUPS, SETS, Case, Result, comparisons, load, parse_names, parse_sizes, save
from programs.digest import Digest

# Each peer's module and device, and which cases it runs. Dask comes last, so that it cannot use up the others' time.
PEERS: dict[str, tuple[str, str, Callable[[Case], bool]]] = {
    "CuPy": ("programs.peer_cupy", "cuda", lambda case: True),
    "cupy.fuse": ("programs.peer_cupy_fused", "cuda", lambda case: case.program().elementwise),
    "torch.compile": ("programs.peer_torch", "cuda", lambda case: not case.is_routine()),
    "PyTorch": ("programs.peer_torch_eager", "cuda", Case.is_routine),
    "jax.jit": ("programs.peer_jax", "cuda", lambda case: True),
    "dask-cuda": ("programs.peer_dask_cuda", "cuda", Case.is_routine),
    "NumPy": ("programs.peer_numpy", "cpu", lambda case: True),
    "dask.distributed": ("programs.peer_dask", "cpu", Case.is_routine),
}
GPU_CASE_LIMIT_S = 25
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--programs", default="tuned", help=f"a comma list of programs or of {', '.join([*SETS, *GROUPS])}")
    add("--sizes", help="a comma list of full, small, cpu or divisors (default: full,small on a GPU, and else cpu)")
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--peers", nargs="*", choices=list(PEERS), help="default: all for the device, or none with --peers-from")
    add("--peers-from", type=Path, metavar="FILE", help="an earlier programs.json, for the peers that do not run")
    add("--torch-processes", type=int, default=1, help="how many share torch.compile's compiling (default: 1)")
    add("--seconds", type=float, default=0.1, help="how long a system repeats each case (default: 0.1)")
    add("--budget", type=float, default=540, help="seconds after which what is left is skipped (default: 540)")
    add("--case-limit", type=int, help=f"a system's seconds for a case, or 0 (default: {GPU_CASE_LIMIT_S} on a GPU)")
    add("--strict", action="store_true", help="exit with 1 also if any time is missing, or any result unchecked")
    add("--explain", action="store_true", help="print shoal's explanation of each result")
    add("--trace", type=Path, metavar="FOLDER", help="save shoal's traces there, and print each kernel's time")
    add("--shoal", default="ordinary_programs", help="shoal's side of the comparison (default: ordinary_programs)")
    add("--output", type=Path, default=Path("build"), help="the folder for the two files (default: build)")
    arguments = parser.parse_args()
    if min(arguments.torch_processes, arguments.seconds, arguments.budget) <= 0:
        parser.error("--torch-processes, --seconds and --budget must be positive")
    if arguments.case_limit is None:
        arguments.case_limit = GPU_CASE_LIMIT_S if arguments.device == "cuda" else 0
    if arguments.case_limit < 0:
        parser.error("--case-limit must not be negative")
    try:
        arguments.programs = parse_names(arguments.programs)
        arguments.sizes = parse_sizes(arguments.sizes or ("full,small" if arguments.device == "cuda" else "cpu"))
    except ValueError as error:
        parser.error(str(error))
    arguments.cases = [Case(name, size) for size in arguments.sizes for name in arguments.programs]

    on_device = [name for name, (_, device, _) in PEERS.items() if device == arguments.device]
    if arguments.peers is None:
        arguments.peers = [] if arguments.peers_from else on_device
    if elsewhere := set(arguments.peers) - set(on_device):
        parser.error(f"{', '.join(sorted(elsewhere))} cannot run with --device {arguments.device}")
    arguments.saved = []
    if arguments.peers_from:
        try:
            arguments.saved = [result for result in load(arguments.peers_from) if result.system in on_device]
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read {arguments.peers_from}: {error_text(error)}")
        if not arguments.saved:
            parser.error(f"{arguments.peers_from} has no results of peers for --device {arguments.device}")
    return arguments


def start_peers(arguments: argparse.Namespace, deadline: float) -> Iterator[PeerProcess[Case, Result]]:
    for name in (name for name in PEERS if name in arguments.peers):
        cases = [case for case in arguments.cases if PEERS[name][2](case)]
        count = min(arguments.torch_processes if name == "torch.compile" else 1, len(cases))
        for share in range(count):
            yield PeerProcess(name, PEERS[name][0], cases[share::count], arguments.seconds, deadline, Result)


def time_peer(peer: PeerProcess[Case, Result], arguments: argparse.Namespace) -> Iterator[Result]:
    """After a case has crashed or passed its limit, a new process takes the cases that are left."""
    cases = peer.cases
    try:
        for done, case in enumerate(cases, 1):
            was_running = peer.problem is None
            yield peer.measure(case, arguments.case_limit or math.inf)
            if was_running and peer.problem and cases[done:] and time.monotonic() < peer.deadline:
                module = PEERS[peer.name][0]
                peer = PeerProcess(peer.name, module, cases[done:], arguments.seconds, peer.deadline, Result)
                peer.wait_until_ready(peer.deadline)
    finally:
        peer.stop(min(5, max(peer.deadline - time.monotonic(), 0)))


def run_shoal(arguments: argparse.Namespace, skipped: int, deadline: float) -> tuple[list[bytes], str, bool]:
    """Its lines, why it gave no more, and whether only the case after those is to blame."""
    command = [arguments.shoal, "--programs", ",".join(arguments.programs), "--sizes", ",".join(arguments.sizes)]
    command += ["--device", arguments.device, "--seconds", str(arguments.seconds), "--skip", str(skipped)]
    command += ["--case-limit", str(arguments.case_limit)]
    command += ["--explain"] * arguments.explain + (["--trace", arguments.trace] if arguments.trace else [])
    try:
        ended = subprocess.run(command, stdout=subprocess.PIPE, timeout=max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired as error:
        return (error.stdout or b"").split(b"\n")[:-1], "out of time", False
    except OSError as error:
        return [], error_text(error), False
    problem = f"its process ended with status {ended.returncode}"
    if ended.returncode == -signal.SIGALRM:
        problem = f"it took more than {arguments.case_limit} s"
    return ended.stdout.split(b"\n")[:-1], problem, ended.returncode < 0


def time_shoal(arguments: argparse.Namespace, deadline: float) -> tuple[list[Result], str]:
    """The results, and the device's name. After a crash, a new process takes the cases that are left."""
    results: list[Result] = []
    device = "An unknown device"
    while len(results) < len(arguments.cases):
        lines, problem, crashed = run_shoal(arguments, len(results), deadline)
        for row in (json.loads(line) for line in lines if line.startswith(b"{")):
            device = row.pop("device")
            case = Case(row.pop("program"), row.pop("size"))
            digests = [Digest(**each) for each in row.pop("digests", [])]
            results.append(Result("shoal", case, digests=digests, **row))
        left = arguments.cases[len(results) :]
        results += [Result("shoal", case, problem=problem) for case in (left[:1] if crashed else left)]
    return results, device


def main() -> int:
    arguments = parse_arguments()
    start = time.monotonic()
    deadline = start + arguments.budget
    began = datetime.datetime.now(datetime.UTC)
    arguments.output.mkdir(parents=True, exist_ok=True)
    os.environ.update(ONE_THREAD)
    # Saved results of other cases stay, so that the output can take the place of the file that they came from.
    results = {(result.system, result.case): result for result in arguments.saved}

    def note(text: str) -> None:
        print(f"{time.monotonic() - start:5.1f} s  {text}", file=sys.stderr)

    def record(measured: list[Result], device: str) -> None:
        for result in measured:
            result.run = f"{device}, {began:%Y-%m-%d %H:%M:%S} UTC"
            results[result.system, result.case] = result
        summaries = report.summaries(comparisons(list(results.values())))
        rows = [dataclasses.asdict(summary) for summary in summaries]
        save(arguments.output / "programs.json", list(results.values()), rows)

    with contextlib.ExitStack() as stack:
        peers = when_ready(start_peers(arguments, deadline), stack, start + arguments.budget * 0.7, note)

        ours, device = time_shoal(arguments, (time.monotonic() + deadline) / 2 if peers else deadline)
        record(ours, device)
        note("shoal: done")
        for peer in peers:
            for result in time_peer(peer, arguments):
                record([result], device)
            note(f"{peer.name}: done")

    compared = comparisons(list(results.values()))
    table = report.table(compared)
    print(table, end="")
    (arguments.output / "programs.md").write_text(table)
    failed = any(row.ours.problem not in (None, "out of time") or row.disagreements() for row in compared)
    peer_failed = any(peer.problem and not peer.is_absent() for row in compared for peer in row.peers)
    incomplete = peer_failed or any(row.ratio() is None for row in compared)
    return 1 if failed or (arguments.strict and incomplete) else 0


if __name__ == "__main__":
    sys.exit(main())
