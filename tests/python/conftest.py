import os
import shutil
import subprocess
import sys
import textwrap
import uuid

import pytest
import shoal
from bucket_arrays import VALUES
from store_servers import ACCESS_KEY, SECRET_KEY, Proxy, S3Server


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


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    if (weed := shutil.which("weed")) is None:
        pytest.skip("SeaweedFS is not installed")
    started = S3Server(weed, tmp_path_factory.mktemp("weed"))
    try:
        started.wait_until_ready()
        yield started
    finally:
        started.close()


@pytest.fixture(scope="module")
def bucket_client(server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        with shoal.Client(n_workers=2) as started:
            yield started


@pytest.fixture
def proxy(server, bucket_client, monkeypatch, tmp_path):
    """The endpoint of s3://. The variables are set only in the client, since its workers have started already."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with Proxy(server) as started:
        monkeypatch.setenv("AWS_ENDPOINT_URL", started.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", ACCESS_KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
        yield started


@pytest.fixture
def upload(server, tmp_path):
    """Has zarr-python write an array, puts that in the bucket, and gives its "bucket/prefix"."""
    zarr = pytest.importorskip("zarr")

    def put(values=VALUES, place=None, **options):
        place, folder = place or f"data/public/{uuid.uuid4()}", tmp_path / str(uuid.uuid4())
        zarr.create_array(folder, data=values, **{"chunks": (4, 6), **options})
        server.upload(folder, place)
        return place

    return put
