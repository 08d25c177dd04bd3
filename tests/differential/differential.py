"""Compares shoal with NumPy, and fused runs with unfused ones, on random programs.

A seed decides a whole case, so `--seed S --cases 1` replays one. case.py says what is checked.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import functools
import itertools
import subprocess
import sys
import traceback
import warnings

import kinds
import numpy as np
from case import Case
from driver import Driver, Mismatch

SKIPPED = 4


def run_cases(command, show, seeds):
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    tally = collections.Counter()
    with contextlib.closing(Driver(command)) as driver:
        for seed in seeds:
            kind = kinds.kind_of(seed)
            case = Case(driver, workers=1 + seed % 3, tally=tally, checks_each_array=kind == "expression")
            heading = f"{kind} on {case.workers} worker(s); replay with --seed {seed} --cases 1"
            tally["cases"] += 1
            try:
                kinds.generate(seed, case)
                if show:
                    print("\n  ".join([heading, *case.story(whole=True)]) + "\n", flush=True)
            except Exception as error:
                tally["mismatches"] += 1
                cause = str(error) if isinstance(error, Mismatch) else traceback.format_exc()
                print(
                    "\n  ".join([f"MISMATCH in {heading}", *case.story(show), *cause.splitlines()]) + "\n", flush=True
                )
        if status := driver.close():
            tally["mismatches"] += 1
            print(f"MISMATCH: the driver ended with status {status}", flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="differential_driver", help="its path, unless it is on PATH")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--memory-limit", default="1GB", help="of each worker; a small one makes tasks smaller")
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--kind", nargs="+", choices=kinds.SHARES, default=kinds.SHARES, help="skip other kinds' seeds")
    parser.add_argument("--show", action="store_true", help="print every program in full")
    parser.add_argument("--tally", action="store_true", help="print how many calls of each function were checked")
    parser.add_argument(
        "--jobs", type=int, default=1, help="drivers at once, with two workers each if a multiple of 3, else six"
    )
    options = parser.parse_args()
    if options.device == "cuda" and (status := subprocess.run([options.driver, "has-gpu"]).returncode):
        print("needs a GPU" if status == SKIPPED else "could not start a cluster")
        return status

    wanted = (seed for seed in itertools.count(options.seed) if kinds.kind_of(seed) in options.kind)
    seeds = list(itertools.islice(wanted, options.cases))
    shares = [[seed for seed in seeds if seed % options.jobs == job] for job in range(options.jobs)]
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        run = functools.partial(run_cases, [options.driver, options.device, options.memory_limit], options.show)
        tally = sum(pool.map(run, shares), collections.Counter())
    counts = ("cases", "arrays", "elements", "judged elements", "undefined elements", "fused results")
    counts += ("refusals", "mismatches")
    print(f"NumPy {np.__version__}, {options.device}: " + ", ".join(f"{tally[name]} {name}" for name in counts))
    if options.tally:
        print("\n".join(f"{count:8} {name}" for name, count in sorted(tally.items()) if name.startswith("calls of")))
    return 1 if tally["mismatches"] else 0


if __name__ == "__main__":
    sys.exit(main())
