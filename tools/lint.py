"""Runs clang-format, clang-tidy, ruff and mypy over the project. `./dev lint` builds first, then calls this.

clang-tidy takes seconds a file, so a clean result is remembered by a hash of everything that the file includes.
"""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "release"
CLEAN = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shoal" / "tidy"


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def sources(*patterns: str) -> list[str]:
    listed = output("git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns).splitlines()
    return [name for name in listed if (ROOT / name).exists()]


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def included_files() -> dict[str, list[Path]]:
    """For each object file, what it was compiled from, as Ninja recorded it."""
    records = (record.splitlines() for record in output("ninja", "-C", BUILD, "-t", "deps").split("\n\n"))
    return {lines[0].split(":")[0]: [BUILD / line.strip() for line in lines[1:]] for lines in records if lines}


def tidy_command(entry: dict[str, str]) -> list[str]:
    command = ["clang-tidy", "--quiet", entry["file"]]
    if not entry["file"].endswith(".cu"):
        return [*command, "-p", str(BUILD), "--extra-arg=-Wno-unknown-warning-option", "--removed-arg=-fno-gnu-unique"]
    # Clang cannot read nvcc's flags.
    prefix = Path(sys.prefix)
    toolkit = prefix / "targets" / "x86_64-linux"
    return [
        *command,
        "--",
        *(flag for flag in entry["command"].split() if flag.startswith("-I")),
        *("-xcuda", "-std=c++20", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"),
        *("--target=x86_64-conda-linux-gnu", f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl"),
    ]


def tidy(entry: dict[str, str], includes: list[Path], version: str) -> bool:
    command = tidy_command(entry)
    key = hashlib.sha256(f"{version}{command}{entry['command']}".replace(str(ROOT), "").encode())
    own_settings = [ROOT / "tests" / ".clang-tidy"] if entry["file"].startswith(str(ROOT / "tests")) else []
    for path in [ROOT / ".clang-tidy", *own_settings, *includes]:
        key.update(digest(path))
    mark = CLEAN / key.hexdigest()
    if mark.exists():
        return True
    result = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    mark.touch()
    return True


def tidy_all() -> bool:
    CLEAN.mkdir(parents=True, exist_ok=True)
    includes = included_files()
    version = output("clang-tidy", "--version").splitlines()[:2]

    def check(entry: dict[str, str]) -> bool:
        return tidy(entry, includes[os.path.relpath(BUILD / entry["output"], BUILD)], str(version))

    # The build also compiles nanobind's own sources.
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    ours = [entry for entry in entries if not Path(entry["file"]).is_relative_to(sys.prefix)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, ours)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat the files instead of checking their format")
    fix = parser.parse_args().fix
    cpp = sources("*.cpp", "*.hpp", "*.cu", "*.cuh")
    python = sources("*.py", "*.pyi")
    results = {
        "clang-format": passes("clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *cpp),
        "ruff format": passes("ruff", "format", "--quiet", *([] if fix else ["--check"]), *python),
        "ruff": passes("ruff", "check", "--quiet", *python),
        "mypy": passes("mypy", "--no-error-summary", *(name for name in python if not name.startswith("tests/"))),
        "clang-tidy": tidy_all(),
    }
    for name, passed in results.items():
        print(f"{name}: {'ok' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
