"""What wheel.sh runs in the installed package: the main job, a Python task, and the libraries that load late."""

import ctypes
import functools
import http.server
import importlib.metadata
import os
import ssl  # noqa: F401  # the system's OpenSSL, before the bundled one
import sys
import threading

import h5py
import netCDF4
import numpy as np  # before shoal, so that the system's libstdc++ is loaded before the bundled one
import pandas as pd
import shoal
import shoal.array as da
import shoal.dataframe as dd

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


def check_files():
    values = np.arange(600.0).reshape(20, 30)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=values, compression="gzip")
    for format in ("NETCDF4", "NETCDF3_CLASSIC"):
        with netCDF4.Dataset(format, "w", format=format) as file:
            axes = [file.createDimension("row", 20), file.createDimension("column", 30)]
            file.createVariable("x", "f8", axes, compression="zstd")[:] = values
    np.savez_compressed("a.npz", x=values)
    opened = [da.from_hdf5("a.h5", "x"), da.from_npz("a.npz", "x")]
    opened += [da.from_netcdf("NETCDF4", "x"), da.from_netcdf("NETCDF3_CLASSIC", "x")]
    for compressor in ("zstd", "gzip", "blosc"):
        da.to_zarr(da.asarray(values), f"stores/{compressor}", compressor=compressor, checksum=True)
        opened.append(da.from_zarr(f"stores/{compressor}"))

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=".")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        opened.append(da.from_zarr(f"http://127.0.0.1:{server.server_port}/stores/zstd"))
        for array in opened:
            np.testing.assert_array_equal(array.compute(), values)
        server.shutdown()
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file["x"], values)


def check_tables():
    """pandas loads its own Arrow, before and after shoal's."""
    frame = pd.DataFrame({"name": ["b", "a", None], "amount": [1.5, 2.5, 3.5]})
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv", index=False)
    dd.read_parquet("a.parquet").to_parquet("copy", overwrite=True)
    pd.testing.assert_frame_equal(pd.read_parquet("copy"), frame)
    pd.testing.assert_frame_equal(dd.read_csv("a.csv").compute(), frame)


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
            check_files()
            check_tables()
        if "cuda" in EXTRAS:
            check_nvidia_libraries()
    print("ok")


if __name__ == "__main__":
    main()
