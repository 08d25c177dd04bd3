"""Which programs are compared at which sizes, and what a run records."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path

from cases import without_folders

from programs.digest import Digest, disagreement
from programs.held_out import held_out_programs
from programs.program import Program
from programs.routines import by_key_programs, ill_conditioned_programs, routine_programs
from programs.tuned import tuned_programs

GROUPS = {
    "tuned": tuned_programs,
    "held-out": held_out_programs,
    "routines": routine_programs,
    "ill-conditioned": ill_conditioned_programs,
    "by-key": by_key_programs,
}
SETS = {"all": ("tuned", "held-out"), "library": ("routines", "ill-conditioned", "by-key")}
# What the axes that vary with the size are divided by, as in options.cpp.
DIVISORS = {"full": 1, "small": 64, "cpu": 32}


@dataclass(frozen=True)
class Case:
    name: str
    size: str  # one of DIVISORS, or a divisor

    def program(self) -> Program:
        divisor = DIVISORS.get(self.size) or int(self.size)
        return next(program for group in GROUPS.values() for program in group(divisor) if program.name == self.name)

    def is_routine(self) -> bool:
        return self.name in parse_names("library")


def parse_names(text: str) -> list[str]:
    """Reads a list of programs and groups."""
    known = {program.name: group for group, programs in GROUPS.items() for program in programs(1)}
    names = []
    for choice in text.split(","):
        chosen = [name for name, group in known.items() if choice in (name, group) or group in SETS.get(choice, ())]
        if not chosen:
            raise ValueError(f"{choice!r} is none of {', '.join([*SETS, *GROUPS, *known])}")
        names += chosen
    return list(dict.fromkeys(names))


def parse_sizes(text: str) -> list[str]:
    for size in text.split(","):
        if size not in DIVISORS and not (size.isdecimal() and int(size) > 0):
            raise ValueError(f"{size!r} is neither a divisor nor one of {', '.join(DIVISORS)}")
    return list(dict.fromkeys(text.split(",")))


class Absent(Exception):
    """The system does not have the routine."""


@dataclass
class Result:
    system: str
    case: Case
    median_ms: float | None = None
    first_ms: float | None = None  # of shoal alone, since the peers compile before their turn
    iterations: int = 0
    problem: str | None = None  # why there is no time
    version: str = ""
    run: str = ""  # on which device and when it was measured
    digests: list[Digest] = field(default_factory=list)  # of the last call's results

    def __post_init__(self) -> None:
        self.problem = self.problem and without_folders(self.problem)

    def is_absent(self) -> bool:
        return (self.problem or "").startswith(f"{Absent.__name__}:")

    def is_dask(self) -> bool:
        return self.system.startswith("dask")


@dataclass
class Comparison:
    """shoal's result for a case, beside the peers'."""

    ours: Result
    peers: list[Result]

    def disagreements(self) -> dict[str, str]:
        """What is wrong, by peer."""
        tolerance = self.ours.case.program().tolerance
        timed = [peer for peer in self.peers if peer.median_ms and self.ours.median_ms]
        verdicts = {peer.system: disagreement(self.ours.digests, peer.digests, tolerance) for peer in timed}
        return {system: verdict for system, verdict in verdicts.items() if verdict}

    def ratio(self) -> float | None:
        """The time of the fastest whole-array peer that agrees, over shoal's."""
        return self.lead_over([peer for peer in self.peers if not peer.is_dask()])

    def dask_ratio(self) -> float | None:
        return self.lead_over([peer for peer in self.peers if peer.is_dask()])

    def lead_over(self, peers: list[Result]) -> float | None:
        differing = self.disagreements()
        times = [peer.median_ms for peer in peers if peer.median_ms and peer.system not in differing]
        return min(times) / self.ours.median_ms if times and self.ours.median_ms else None


def comparisons(results: list[Result]) -> list[Comparison]:
    peers = [result for result in results if result.system != "shoal"]
    ours = [result for result in results if result.system == "shoal"]
    return [Comparison(result, [peer for peer in peers if peer.case == result.case]) for result in ours]


def save(path: Path, results: list[Result], summaries: list[dict[str, object]]) -> None:
    def lines(rows: list[dict[str, object]]) -> str:
        return ",\n".join(f"  {json.dumps(row)}" for row in rows)

    rows = [dataclasses.asdict(result) for result in results]
    path.write_text(f'{{"summaries": [\n{lines(summaries)}\n], "results": [\n{lines(rows)}\n]}}\n')


def load(path: Path) -> list[Result]:
    return [
        Result(**{**row, "case": Case(**row["case"]), "digests": [Digest(**each) for each in row["digests"]]})
        for row in json.loads(path.read_text())["results"]
    ]
