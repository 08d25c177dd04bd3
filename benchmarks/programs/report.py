"""The tables of a comparison of ordinary programs."""

import statistics
from dataclasses import dataclass

from report import figure, markdown_rows

from programs.cases import GROUPS, SETS, Comparison, Result, parse_names


@dataclass
class Summary:
    """Of the fastest peer's time over shoal's."""

    size: str
    group: str
    programs: int
    programs_with_ratio: int
    geometric_mean: float
    worst: float
    worst_program: str


def by_size(comparisons: list[Comparison]) -> dict[str, list[Comparison]]:
    sizes: dict[str, list[Comparison]] = {}
    for each in comparisons:
        sizes.setdefault(each.ours.case.size, []).append(each)
    return sizes


def summaries(comparisons: list[Comparison]) -> list[Summary]:
    """For each size, over the ordinary programs, their groups if both ran, and each group of the library."""
    found = []
    for size, rows in by_size(comparisons).items():
        ratios = {row.ours.case.name: row.ratio() for row in rows}
        ordinary = [name for name in parse_names("all") if name in ratios]
        for group in ("all", *GROUPS):
            members = [name for name in parse_names(group) if name in ratios]
            known = {name: ratio for name in members if (ratio := ratios[name])}
            if known and (group not in SETS["all"] or members != ordinary):
                worst = min(known, key=known.__getitem__)
                mean = statistics.geometric_mean(known.values())
                found.append(Summary(size, group, len(members), len(known), mean, known[worst], worst))
    return found


def sentence(summary: Summary) -> str:
    count = f"{summary.programs}"
    if summary.programs_with_ratio < summary.programs:
        count = f"**only {summary.programs_with_ratio}** of {count}"
    noun = {"all": "programs", "routines": "routines"}.get(summary.group, f"{summary.group} programs")
    return (
        f"- Over {count} {noun}: geometric mean {figure(summary.geometric_mean)}, "
        f"worst {figure(summary.worst)} (`{summary.worst_program}`)."
    )


def time_cell(result: Result) -> str:
    return figure(result.median_ms) or ("absent" if result.is_absent() else "failed")


def cells(row: Comparison, systems: list[str], with_dask: bool) -> list[str]:
    times = {peer.system: time_cell(peer) for peer in row.peers}
    times |= dict.fromkeys(row.disagreements(), "differs")
    ours = [time_cell(row.ours), figure(row.ours.first_ms)]
    ratios = [figure(row.ratio()), *[figure(row.dask_ratio())] * with_dask]
    return [row.ours.case.name, *ours, *(times.get(system, "") for system in systems), *ratios]


def origins(comparisons: list[Comparison]) -> list[str]:
    runs: dict[str, dict[str, None]] = {}
    for result in (result for row in comparisons for result in (row.ours, *row.peers) if result.median_ms):
        runs.setdefault(result.run, {})[f"{result.system} {result.version}"] = None
    lines = [f"{run}: {', '.join(systems)}." for run, systems in runs.items()]
    if len(lines) > 1:
        return ["**These times come from different runs.**", "", *(f"- {line}" for line in lines)]
    return lines


def notes(comparisons: list[Comparison]) -> list[str]:
    labels: dict[str, list[str]] = {}
    for row in comparisons:
        failed = [result for result in (row.ours, *row.peers) if result.problem and not result.is_absent()]
        found = [f"No time for {result.system} ({' '.join(str(result.problem).split())})" for result in failed]
        found += [f"{system} differs ({verdict})" for system, verdict in row.disagreements().items()]
        if row.ours.median_ms and not any(peer.median_ms for peer in row.peers):
            found.append("Not checked, for want of a peer's result")
        for note in found:
            labels.setdefault(note, []).append(f"{row.ours.case.name} at size {row.ours.case.size}")
    return [line for note, cases in labels.items() for line in ("", f"{note}: {', '.join(cases)}.")]


def table(comparisons: list[Comparison]) -> str:
    systems = list(dict.fromkeys(peer.system for row in comparisons for peer in row.peers))
    with_dask = any(peer.is_dask() for row in comparisons for peer in row.peers)
    lines = origins(comparisons)
    for size, rows in by_size(comparisons).items():
        headings = [f"Median ms at size {size}", "shoal", "its first call", *systems, "fastest peer / shoal"]
        headings += ["Dask / shoal"] * with_dask
        lines += ["", *markdown_rows(headings, [cells(row, systems, with_dask) for row in rows])]
        if sentences := [sentence(summary) for summary in summaries(rows) if summary.programs > 1]:
            lines += ["", *sentences]
    return "\n".join(lines + notes(comparisons)) + "\n"
