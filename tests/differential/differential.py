"""Compares shoal with NumPy on random expressions. Case i has the seed SEED + i; `--seed S --cases 1` replays one.

Every array of a case is computed from its whole lazy expression, so shoal fuses as it would for a user. NumPy takes
just the last step, from shoal's own values of the operands. So rounding cannot grow from step to step, and the first
mismatch names the call at fault.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import json
import select
import subprocess
import sys
import traceback
import warnings

import numpy as np
import oracle
from calls import Array
from generator import Generator

REPLY_TIMEOUT_SECONDS = 60
SKIPPED = 4


class Mismatch(Exception):
    pass


class Driver:
    """The C++ program that calls shoal. It is started again after it dies."""

    def __init__(self, command):
        self.command = command
        self.process = None

    def ask(self, request):
        self.process = self.process or subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        answered = select.select([self.process.stdout], [], [], REPLY_TIMEOUT_SECONDS)[0]
        line = self.process.stdout.readline() if answered else b""
        if not line:
            self.process.kill()
            raise Mismatch(f"the driver {'died' if answered else 'hung'}, with status {self.close()}")
        return json.loads(line)

    def close(self):
        process, self.process = self.process, None
        if process is None:
            return 0
        process.communicate(timeout=REPLY_TIMEOUT_SECONDS)
        return process.returncode


class Case:
    def __init__(self, seed, driver, tally):
        self.workers = 1 + seed % 3
        self.driver = driver
        self.tally = tally
        self.arrays = 0
        self.story = []

    def run(self, call):
        """Gives the call's array, or None if both sides refuse it."""
        self.story.append(f"x{self.arrays} = {call}")
        reply = self.driver.ask(call.request() | {"workers": self.workers, "number": self.arrays})
        try:
            expected = oracle.expected(call)
        except oracle.REFUSALS as refusal:
            if reply.get("code") not in ("invalid_argument", "task_failed"):
                raise Mismatch(f"NumPy raises {refusal!r}, but shoal gives {reply.get('text', reply)}") from None
            self.story.pop()
            self.tally["refusals"] += 1
            return None
        if "error" in reply:
            raise Mismatch(f"shoal fails with {reply['code']}: {reply['error']}\nNumPy gives {expected.values!r}")
        actual = np.frombuffer(bytes.fromhex(reply["hex"]), reply["dtype"]).reshape(reply["shape"])
        self.story[-1] += f"  # {actual.dtype} {actual.shape}"
        compare(call, actual, expected)
        if reply["text"] != str(actual):
            raise Mismatch(f"shoal prints\n{reply['text']}\nNumPy prints\n{actual!s}")
        undefined = int(np.broadcast_to(expected.undefined, actual.shape).sum())
        self.tally.update({"arrays": 1, "elements": actual.size - undefined, "undefined elements": undefined})
        self.arrays += 1
        return Array(self.arrays - 1, actual)


def compare(call, actual, expected):
    values = np.asarray(expected.values)
    if (actual.dtype, actual.shape) != (values.dtype, values.shape):
        raise Mismatch(f"NumPy gives {values.dtype} {values.shape}")
    if actual.dtype == bool and np.any(actual.view(np.uint8) > 1):
        raise Mismatch("a bool is neither 0 nor 1")
    wrong = np.argwhere(expected.wrong(actual))
    if len(wrong) > 0:
        at = tuple(wrong[0].tolist())
        same_shape = [each for each in call.operands if isinstance(each, Array) and each.shape == actual.shape]
        raise Mismatch(
            f"{len(wrong)} of {actual.size} differ; at {at} shoal gives {actual[at]!r}, and NumPy {values[at]!r}"
            + "".join(f"; {each} is {each.values[at]!r}" for each in same_shape)
        )


def run_cases(command, seeds):
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    tally = collections.Counter()
    with contextlib.closing(Driver(command)) as driver:
        for seed in seeds:
            case = Case(seed, driver, tally)
            tally["cases"] += 1
            try:
                Generator(seed, case.run).case()
            except Exception as error:
                tally["mismatches"] += 1
                cause = str(error) if isinstance(error, Mismatch) else traceback.format_exc()
                heading = f"MISMATCH on {case.workers} worker(s); replay with --seed {seed} --cases 1"
                print("\n  ".join([heading, *case.story, *cause.splitlines()]) + "\n", flush=True)
        if status := driver.close():
            tally["mismatches"] += 1
            print(f"MISMATCH: the driver ended with status {status}", flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="differential_driver", help="its path, unless it is on PATH")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="drivers at once, each with six workers")
    options = parser.parse_args()
    if options.device == "cuda" and (status := subprocess.run([options.driver, "has-gpu"]).returncode):
        print("needs a GPU" if status == SKIPPED else "could not start a cluster")
        return status

    seeds = range(options.seed, options.seed + options.cases)
    shares = [seeds[job :: options.jobs] for job in range(options.jobs)]
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        tallies = pool.map(run_cases, [[options.driver, options.device]] * options.jobs, shares)
        tally = sum(tallies, collections.Counter())
    counts = ("cases", "arrays", "elements", "undefined elements", "refusals", "mismatches")
    print(f"NumPy {np.__version__}, {options.device}: " + ", ".join(f"{tally[name]} {name}" for name in counts))
    return 1 if tally["mismatches"] else 0


if __name__ == "__main__":
    sys.exit(main())
