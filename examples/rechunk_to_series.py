"""Rewrites a Zarr array of time slices as one of time series, in which a place's whole history is in one chunk.

Every new chunk needs a piece of every old one, and the data is 10 times what the workers may hold.
"""

import tempfile

import shoal
import shoal.array as da

WORKERS = 2
LIMIT_BYTES = 16_000_000  # for each worker
SHAPE = (2800, 120, 240)  # time, latitude, longitude
SLICES = (8, 120, 240)
SERIES = (2800, 4, 20)


def positions(chunks: tuple[int, ...]) -> da.Array:
    """Each element is its own row-major position, so one in the wrong place shows."""
    time, lat, lon = (da.arange(length, dtype="i4", chunks=each) for length, each in zip(SHAPE, chunks, strict=True))
    return da.asarray((time[:, None, None] * SHAPE[1] + lat[:, None]) * SHAPE[2] + lon, chunks=chunks)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        shoal.Client(n_workers=WORKERS, device_memory_limit=LIMIT_BYTES, memory_limit=LIMIT_BYTES) as client,
    ):
        positions(SLICES).to_zarr(f"{folder}/slices.zarr", compressor="blosc")

        slices = da.from_zarr(f"{folder}/slices.zarr", chunks=SLICES)
        slices.rechunk(SERIES).to_zarr(f"{folder}/series.zarr", compressor="blosc")

        assert slices.nbytes >= 10 * WORKERS * LIMIT_BYTES
        assert shoal.inspect(f"{folder}/series.zarr").arrays[0].chunks == SERIES
        assert (da.from_zarr(f"{folder}/series.zarr", chunks=SERIES) == positions(SERIES)).all().compute()
        peak_bytes = max(worker["peak_bytes"] for worker in client.scheduler_info()["workers"].values())
        print(f"{slices.nbytes / 1e6:.0f} MB, with at most {peak_bytes / 1e6:.1f} MB on a worker")
        assert peak_bytes <= LIMIT_BYTES


if __name__ == "__main__":
    main()
