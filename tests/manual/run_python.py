"""Runs the Python blocks of pages of the manual. Each page is one program, and errors name the page's own lines.

A comment after a call of print is what that line must print.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROMISE = re.compile(r"^ *print\(.*\)  # (.*)$", re.MULTILINE)
RUN = "import sys; exec(compile(sys.argv.pop(), sys.argv.pop(), 'exec'))"


def program_of(text):
    """The page with every line blank that is not in a block."""
    program = ""
    for block in BLOCK.finditer(text):
        program += "\n" * (text.count("\n", 0, block.start(1)) - program.count("\n")) + block[1]
    return program


def fault_of(page):
    program = program_of(page.read_text())
    if not program:
        return f"{page} holds no Python"
    on_cpus = os.environ | {"CUDA_VISIBLE_DEVICES": ""}  # functions over a GPU's blocks would need CuPy
    command = [sys.executable, "-B", "-c", RUN, page, program]
    ended = subprocess.run(command, env=on_cpus, stdout=subprocess.PIPE, text=True)
    print(ended.stdout, end="")
    if ended.returncode != 0:
        return f"{page} ended with status {ended.returncode}"
    printed = iter(ended.stdout.splitlines())
    for promise in PROMISE.finditer(program):
        if promise[1] not in printed:
            line = program.count("\n", 0, promise.start()) + 1
            return f"{page}:{line}: this did not print {promise[1]}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    return "\n".join(filter(None, map(fault_of, parser.parse_args().pages))) or 0


if __name__ == "__main__":
    sys.exit(main())
