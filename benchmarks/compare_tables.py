"""Times group-bys, joins and a sort with shoal and with its peers, from data in memory, and checks every result.

Writes tables.json and tables.md after each case. Exits with 1 if shoal fails or any result is wrong.
"""

import argparse
import contextlib
import dataclasses
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from peer_process import PeerProcess, when_ready
from report import figure, markdown_rows, ratio
from tables import data
from tables.cases import Job, Result, cases_of

MODULES = {
    "shoal": "tables.peer_shoal",
    "DuckDB": "tables.peer_duckdb",
    "dask.distributed": "tables.peer_dask",
    "Dask's threads": "tables.peer_dask_threads",
}
USUAL_PEERS = {"cuda": ["DuckDB"], "cpu": ["dask.distributed", "Dask's threads"]}
LEAST_ROWS = 1000
BYTES_PER_ROW = 32  # in the files of the largest case


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"of {', '.join(cases_of(LEAST_ROWS))} (default: all)")
    add("--rows", type=int, default=10**8, help="of the largest tables (default: 100000000)")
    add("--device", choices=list(USUAL_PEERS), default="cuda", help="cuda gives shoal one GPU worker (default)")
    add("--workers", type=int, default=4, help="shoal's CPU workers, and Dask's workers or threads (default: 4)")
    add("--partitions", type=int, help="of shoal's tables (default: automatic)")
    add("--peers", nargs="*", choices=list(MODULES)[1:], help="default: DuckDB beside a GPU, and else Dask")
    add("--seconds", type=float, default=0.5, help="how long a system repeats each case (default: 0.5)")
    add("--case-limit", type=float, default=120, help="a system's seconds for a case, with loading (default: 120)")
    add("--budget", type=float, default=1800, help="seconds after which what is left is skipped (default: 1800)")
    add("--strict", action="store_true", help="exit with 1 also if any time is missing")
    add("--trace", type=Path, metavar="FOLDER", help="save a trace of one more call of shoal for each case there")
    add("--output", type=Path, default=Path("build"), help="the folder for the two files (default: build)")
    arguments = parser.parse_args()
    numbers = arguments.workers, arguments.seconds, arguments.case_limit, arguments.budget
    if min(numbers) <= 0 or (arguments.partitions is not None and arguments.partitions <= 0):
        parser.error("--workers, --partitions, --seconds, --case-limit and --budget must be positive")
    if arguments.rows < LEAST_ROWS:
        parser.error(f"--rows must be at least {LEAST_ROWS}")
    cases = cases_of(arguments.rows)
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"there is no case {', '.join(sorted(unknown))}")
    arguments.cases = [cases[name] for name in dict.fromkeys(arguments.cases or cases)]
    peers = USUAL_PEERS[arguments.device] if arguments.peers is None else arguments.peers
    arguments.systems = list(dict.fromkeys(["shoal", *peers]))
    return arguments


def table(rows: list[list[Result]], versions: dict[str, str | None], arguments: argparse.Namespace) -> str:
    """A row has a result of each system, and shoal's is the first."""
    peers = arguments.systems[1:]
    headings = ["Median ms", "Rows", "shoal", "its first call", *peers, *(f"{peer} / shoal" for peer in peers)]
    lines = []
    for ours, *theirs in rows:
        ratios = [ratio(each.median_ms, ours.median_ms) for each in theirs]
        numbers = [ours.median_ms, ours.first_ms, *(each.median_ms for each in theirs), *ratios]
        lines.append([ours.job.case.name, ours.job.case.label(), *map(figure, numbers)])
    heading = "; ".join(f"{name} {version}" for name, version in versions.items() if version)
    workers = f"; {arguments.workers} CPU workers or threads" * (arguments.device == "cpu")
    failures = (each for row in rows for each in row if each.problem)
    notes = [f"\nNo time for {each.system} in {each.job.case.name}: {each.problem}." for each in failures]
    return "\n".join([f"{heading}{workers}.", "", *markdown_rows(headings, lines), *notes, ""])


def save(rows: list[list[Result]], versions: dict[str, str | None], arguments: argparse.Namespace) -> None:
    results = [{"case": dataclasses.asdict(each.job.case), **vars(each)} for row in rows for each in row]
    for result in results:
        del result["job"]
    run = {"device": arguments.device, "workers": arguments.workers, "versions": versions, "results": results}
    (arguments.output / "tables.json").write_text(json.dumps(run, indent=1) + "\n")
    (arguments.output / "tables.md").write_text(table(rows, versions, arguments))


def is_failure(result: Result, strict: bool) -> bool:
    if result.problem is None:
        return False
    is_wrong = result.problem.startswith(data.WrongResult.__name__)
    return strict or is_wrong or (result.system == "shoal" and result.problem != "out of time")


def main() -> int:
    arguments = parse_arguments()
    start = time.monotonic()
    deadline = start + arguments.budget
    for path in filter(None, (arguments.output, arguments.trace)):
        path.mkdir(parents=True, exist_ok=True)
    has_room = shutil.disk_usage("/dev/shm").free > 2 * BYTES_PER_ROW * arguments.rows
    rows: list[list[Result]] = []

    def note(text: str) -> None:
        print(f"{time.monotonic() - start:5.1f} s  {text}", file=sys.stderr)

    def ready(names: list[str], job: Job) -> dict[str, PeerProcess[Job, Result]]:
        starting = (PeerProcess(name, MODULES[name], [job], arguments.seconds, deadline, Result) for name in names)
        return {peer.name: peer for peer in when_ready(starting, stack, deadline, note)}

    with contextlib.ExitStack() as stack:
        systems: dict[str, PeerProcess[Job, Result]] = {}
        versions: dict[str, str | None] = {}
        for case in arguments.cases:
            with tempfile.TemporaryDirectory(dir="/dev/shm" if has_room else None) as folder:
                job = Job(
                    case, Path(folder), arguments.device, arguments.workers, arguments.partitions, arguments.trace
                )
                row = [Result(name, job, "out of time") for name in arguments.systems]
                if time.monotonic() < deadline:
                    # A system that has crashed or passed its limit gets a new process.
                    systems |= ready(
                        [name for name in arguments.systems if name not in systems or systems[name].problem], job
                    )
                    versions |= {name: system.version for name, system in systems.items() if system.version}
                    data.make(job)
                    note(f"{case.name}: its data is ready")
                    for at, system in enumerate(systems.values()):
                        row[at] = result = system.measure(job, arguments.case_limit)
                        note(f"{case.name}, {system.name}: {result.problem or f'{figure(result.median_ms)} ms'}")
            rows.append(row)
            save(rows, versions, arguments)
        for system in systems.values():
            system.stop()
    print(table(rows, versions, arguments), end="")
    return 1 if any(is_failure(result, arguments.strict) for row in rows for result in row) else 0


if __name__ == "__main__":
    sys.exit(main())
