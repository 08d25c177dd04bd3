"""Subtracts each month's mean from daily temperatures, from Zarr to Zarr through xarray.

The data is 10 times what the workers may hold. It is made here, so that the right answer is known.
"""

import tempfile

import numpy as np
import shoal
import shoal.array as da
import xarray as xr

WORKERS = 2
LIMIT_BYTES = 16_000_000  # for each worker
TIMES = xr.date_range("2001-01-01", "2008-12-31")
GRID = (120, 240)
DAYS_IN_CHUNK = 8


def write_anomaly(source: str, result: str) -> None:
    t = xr.open_zarr(source).t
    anomaly = t.groupby("time.month") - t.groupby("time.month").mean()
    anomaly.chunk(time=DAYS_IN_CHUNK).to_zarr(result, zarr_format=2)


def daily(values: object) -> xr.DataArray:
    return xr.DataArray(np.asarray(values, np.float32), {"time": TIMES}, "time").chunk(time=DAYS_IN_CHUNK)


def main() -> None:
    xr.set_options(chunk_manager="shoal", use_flox=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        shoal.Client(n_workers=WORKERS, device_memory_limit=LIMIT_BYTES, memory_limit=LIMIT_BYTES) as client,
    ):
        # Each place has its own climate and its own rate of warming, and they share the seasons.
        place = xr.DataArray(da.random.default_rng(0).integers(0, 8, GRID).astype(np.float32), dims=("lat", "lon"))
        t = daily(TIMES.month) + daily(TIMES.year - 2001) * place / 8 + 270 + place
        assert t.nbytes >= 10 * WORKERS * LIMIT_BYTES
        t.rename("t").to_zarr(f"{folder}/source.zarr", zarr_format=2)

        write_anomaly(f"{folder}/source.zarr", f"{folder}/anomaly.zarr")

        years = TIMES.year.to_series()
        expected = daily(years - years.groupby(TIMES.month).transform("mean")) * place / 8
        error = abs(xr.open_zarr(f"{folder}/anomaly.zarr").t - expected).max(skipna=False).compute().item()
        peak_bytes = max(worker["peak_bytes"] for worker in client.scheduler_info()["workers"].values())
        print(
            f"{t.nbytes / 1e6:.0f} MB, with at most {peak_bytes / 1e6:.1f} MB on a worker. Largest error: {error:.1g}"
        )
        assert error < 1e-3 and peak_bytes <= LIMIT_BYTES


if __name__ == "__main__":
    main()
