"""What wheel.sh runs in the installed package: the main job, a Python task, and the libraries that load late."""

import ctypes
import importlib.metadata
import os
import sys

import numpy as np  # first, so that the system's libstdc++ is loaded before the bundled one
import shoal
import shoal.array as da

EXTRAS = os.environ["EXTRAS"].split(",")


def check_main_job(client):
    a = da.random.RandomState(42).normal(10, 1, (1000, 1000), chunks=250)
    both = (a + a.T).compute()
    assert (both == both.T).all() and abs(both.mean() - 20) < 0.02
    assert client.submit(lambda values: np.sum(values), [1, 2, 3]).result() == 6
    assert client.submit(lambda: sys.prefix).result() == sys.prefix


def check_cpu_libraries():
    matrix = np.random.default_rng(0).normal(size=(8, 8))
    np.testing.assert_allclose(da.linalg.inv(da.asarray(matrix)).compute(), np.linalg.inv(matrix))
    try:
        np.testing.assert_allclose(da.fft.fft(da.asarray(matrix)).compute(), np.fft.fft(matrix))
    except shoal.Error as error:
        assert "mkl" not in EXTRAS and "libmkl_rt" in str(error), error


def check_nvidia_libraries():
    """Without a GPU no worker opens them, so this looks where libshoal's run path leads."""
    folder = os.path.join(os.path.dirname(shoal.__file__), "lib", "../../nvidia/cu13/lib")
    for name in ("libcudart.so.13", "libnvrtc.so.13", "libcublas.so.13", "libcufft.so.12", "libcusolver.so.12"):
        ctypes.CDLL(os.path.join(folder, name))


def main():
    (entry,) = importlib.metadata.entry_points(group="xarray.chunkmanagers")
    assert entry.name == "shoal" and importlib.metadata.version("shoal") == shoal.__version__
    if sys.argv[1] == "running":
        with shoal.Client.connect() as client:
            check_main_job(client)
    else:
        with shoal.LocalCluster(n_workers=2) as cluster, shoal.Client(cluster) as client:
            check_main_job(client)
        with shoal.Client(n_workers=1, device="cpu"):
            check_cpu_libraries()
        if "cuda" in EXTRAS:
            check_nvidia_libraries()
    print("ok")


if __name__ == "__main__":
    main()
