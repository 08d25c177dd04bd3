"""Compares shoal.dataframe with pandas on random chains of operations.

A seed decides a whole case, so `--seed S --cases 1` replays one. chain.py says what is checked.
"""

import argparse
import collections
import sys
import traceback
import warnings

import numpy as np
import pandas as pd
import shoal
import steps
from chain import Chain, PandasRefuses

SKIPPED = 4
# The number of workers, and the memory limit of each.
CLUSTERS = [(1, "1GB"), (2, "1GB"), (3, "1GB"), (2, "8MB")]


def run_case(seed, show, tally):
    chain = Chain(seed)
    heading = "on {} worker(s) with {} each".format(*CLUSTERS[seed % len(CLUSTERS)])
    heading += f"; replay with --seed {seed} --cases 1"
    try:
        steps.generate(chain)
    except PandasRefuses:
        tally["ended by pandas"] += 1
    except Exception as error:
        tally["mismatches"] += 1
        cause = str(error) if isinstance(error, AssertionError) else traceback.format_exc(-3)
        print("\n  ".join([f"MISMATCH {heading}", *chain.story, *cause.splitlines()]) + "\n", flush=True)
    if show:
        print("\n  ".join([heading, *chain.story]) + "\n", flush=True)
    tally.update({"cases": 1, "results": chain.results, "rows": chain.rows})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--show", action="store_true", help="print every program")
    options = parser.parse_args()
    if options.device == "cuda":
        try:
            shoal.LocalCUDACluster(n_workers=1).close()
        except shoal.Error as error:
            print(f"needs a GPU: {error}")
            return SKIPPED
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")

    tally = collections.Counter()
    for place, (workers, limit) in enumerate(CLUSTERS):
        if seeds := [
            seed for seed in range(options.seed, options.seed + options.cases) if seed % len(CLUSTERS) == place
        ]:
            with shoal.Client(n_workers=workers, device=options.device, device_memory_limit=limit):
                for seed in seeds:
                    run_case(seed, options.show, tally)
    counts = ("cases", "results", "rows", "ended by pandas", "mismatches")
    print(f"pandas {pd.__version__}, {options.device}: " + ", ".join(f"{tally[name]} {name}" for name in counts))
    return 1 if tally["mismatches"] else 0


if __name__ == "__main__":
    sys.exit(main())
