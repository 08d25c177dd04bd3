"""Measures what the Python package costs: building an op, a call beside the same from C++, and tasks beside Dask's."""

import argparse
import importlib.util
import json
import statistics
import subprocess
import time
import timeit

import shoal
import shoal.array as da

OP_TARGET_US = 3
CALL_TARGET_US = 15
TASKS_TARGET_RATIO = 20
OPS = ["x + y", "x * 2.0", "x < y", "da.sqrt(x)", "x[1:-1, 2:]", "x.sum()", "da.max(x, axis=0)", "x += y", "x[1] = 0.0"]
OPS += ["x[1:-1, 1:-1] = inner"]
# Each batch starts from new arrays, so that assignments do not build one ever longer expression.
OPS_IN_BATCH = 100
OPS_SETUP = "x, y, inner = da.ones((100, 100)), da.ones((100, 100)), da.ones((98, 98))"
# The two languages take turns, so that a change in the machine's load reaches both.
CALL_ROUNDS = 5
STARTUP_LIMIT_SECONDS = 60


def echo(number: int) -> int:
    return number


def op_us(statement: str, seconds: float) -> float:
    """The median time to build the op, and to free it unless it is an assignment."""
    timer = timeit.Timer(statement, OPS_SETUP, globals={"da": da})
    times = [timer.timeit(OPS_IN_BATCH)]
    while sum(times) < seconds:
        times.append(timer.timeit(OPS_IN_BATCH))
    return statistics.median(times) / OPS_IN_BATCH * 1e6


def python_call_us(arguments: argparse.Namespace, seconds: float) -> float:
    """The median time to build and compute the expression of `shoal bench arange_sum`."""
    times: list[float] = []
    with shoal.Client(n_workers=arguments.workers, device=arguments.device):
        da.arange(10000, chunks=1000).sum().compute()
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end or not times:
            total = da.arange(10000, chunks=1000).sum().compute()
            times.append(time.perf_counter() - start)
    if total != sum(range(10000)):
        raise RuntimeError(f"the sum is wrong: {total}")
    return statistics.median(times) * 1e6


def cpp_call_us(arguments: argparse.Namespace, seconds: float) -> float:
    command = [arguments.shoal, "bench", "arange_sum", "--json", "--iterations=10000000"]
    command += [f"--limit-ms={max(round(seconds * 1000), 1)}", f"--workers={arguments.workers}"]
    command += [f"--device={arguments.device}"]
    answer = json.loads(subprocess.check_output(command, timeout=seconds + STARTUP_LIMIT_SECONDS))
    return float(answer["results"][0]["median_ms"]) * 1000


def through_map(client: shoal.Client, numbers: list[int]) -> object:
    return client.gather(client.map(echo, numbers, pure=False))


def through_submits(client: shoal.Client, numbers: list[int]) -> object:
    return client.gather([client.submit(echo, number, pure=False) for number in numbers])


def one_at_a_time(client: shoal.Client, numbers: list[int]) -> object:
    return [client.submit(echo, number, pure=False).result() for number in numbers]


WAYS = {"map, gather": through_map, "submit each, gather": through_submits, "submit, result": one_at_a_time}


def task_us(client: shoal.Client, tasks: int, seconds: float) -> dict[str, float]:
    """The median time for each task, by the way in which they are sent. Freeing their futures is included."""
    medians = {}
    through_map(client, list(range(100)))
    for name, way in WAYS.items():
        numbers = list(range(max(tasks // 50, 1) if way is one_at_a_time else tasks))
        times: list[float] = []
        while not times or sum(times) < seconds:
            start = time.perf_counter()
            results = way(client, numbers)
            times.append(time.perf_counter() - start)
            if results != numbers:
                raise RuntimeError(f"{name}: a task gave a wrong result")
        medians[name] = statistics.median(times) / len(numbers) * 1e6
    return medians


def print_ops(arguments: argparse.Namespace) -> None:
    print(f"\n| Building an op (target: {OP_TARGET_US} µs) | µs |\n|---|--:|")
    for statement in OPS:
        print(f"| `{statement}` | {op_us(statement, arguments.seconds / len(OPS)):.2f} |")


def print_call(arguments: argparse.Namespace) -> None:
    seconds = arguments.seconds / CALL_ROUNDS
    rounds = [(python_call_us(arguments, seconds), cpp_call_us(arguments, seconds)) for _ in range(CALL_ROUNDS)]
    python_us, cpp_us = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"\n| A call (target: {CALL_TARGET_US} µs more) | Python µs | C++ µs | More |\n|---|--:|--:|--:|")
    print(f"| `arange(10000, chunks=1000).sum()` | {python_us:.1f} | {cpp_us:.1f} | {python_us - cpp_us:.1f} |")


def print_tasks(arguments: argparse.Namespace) -> None:
    with shoal.Client(n_workers=arguments.workers, device=arguments.device) as client:
        ours = task_us(client, arguments.tasks, arguments.seconds)
    if not importlib.util.find_spec("distributed"):
        print("\n| An empty task (dask.distributed is not installed) | shoal µs |\n|---|--:|")
        print("\n".join(f"| {name} | {each:.1f} |" for name, each in ours.items()))
        return
    distributed = importlib.import_module("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with distributed.Client(n_workers=arguments.workers, scheduler_kwargs={"dashboard": False}, **options) as client:
        theirs = task_us(client, arguments.tasks, arguments.seconds)
    title = f"An empty task (target: {TASKS_TARGET_RATIO} times faster)"
    print(f"\n| {title} | shoal µs | dask.distributed {distributed.__version__} µs | Ratio |\n|---|--:|--:|--:|")
    for name in WAYS:
        print(f"| {name} | {ours[name]:.1f} | {theirs[name]:.0f} | {theirs[name] / ours[name]:.1f} |")


MEASURES = {"ops": print_ops, "call": print_call, "tasks": print_tasks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("measures", nargs="*", default=list(MEASURES), help=f"any of {', '.join(MEASURES)}")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="what shoal's workers compute on")
    parser.add_argument("--workers", type=int, default=1, help="worker processes, of one thread each")
    parser.add_argument("--tasks", type=int, default=5000, help="tasks in one map, and in one batch of submits")
    parser.add_argument("--seconds", type=float, default=2, help="for how long each measure is repeated")
    parser.add_argument("--shoal", default="shoal", help="the shoal program, which times the call from C++")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - set(MEASURES):
        parser.error(f"{', '.join(sorted(unknown))}: the measures are {', '.join(MEASURES)}")
    print(f"shoal {shoal.__version__}, {arguments.device} workers: {arguments.workers}")
    for name in arguments.measures:
        MEASURES[name](arguments)


if __name__ == "__main__":
    main()
