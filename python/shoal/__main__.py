"""`python -m shoal` and the `shoal` command, which become the compiled program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from shoal import _native


def main() -> NoReturn:
    """Replaces this process with the `shoal` program, which gets its arguments."""
    package = Path(_native.__file__).parent
    # A wheel holds the program. In a build tree, the package is python/shoal.
    program = (package if (package / "bin").exists() else package.parent.parent) / "bin" / "shoal"
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
