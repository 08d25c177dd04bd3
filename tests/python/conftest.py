import subprocess
import sys
import textwrap

import pytest
import shoal


@pytest.fixture(scope="session")
def client():
    """Two workers: on the GPU if there is one, and else on CPUs."""
    with shoal.Client(n_workers=2) as started:
        yield started


@pytest.fixture
def run_program(tmp_path):
    """Runs a program in a new interpreter, and gives its output. It must exit with this status."""

    def run(source, status=0, **options):
        script = tmp_path / "program.py"
        script.write_text(textwrap.dedent(source))
        ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100, **options)
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended

    return run
