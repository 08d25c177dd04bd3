import numpy as np
import pandas as pd
import pytest
import shoal.array as da
import xarray as xr

TIMES = pd.date_range("2001-11-20", periods=60, freq="2D")


@pytest.fixture
def source():
    values = np.random.default_rng(0).normal(280, 5, (60, 4, 3))
    values[:, 1, 2] = values[:3, 0, 0] = values[17, 2] = np.nan
    axes = {"time": TIMES, "lat": np.linspace(-60, 60, 4), "lon": [0.0, 10.0, 20.0]}
    return xr.DataArray(values, axes, tuple(axes), name="t")


@pytest.fixture
def chunked(client, source):
    return source.chunk({"time": 25, "lat": 2}, chunked_array_type="shoal")


def tasks_run(client):
    return sum(worker["tasks_run"] for worker in client.scheduler_info()["workers"].values())


def spread_and_centred(t):
    spread, centred = xr.apply_ufunc(
        lambda a: (a.max(-1) - a.min(-1), a - a.mean(-1, keepdims=True)),
        t,
        input_core_dims=[["lon"]],
        output_core_dims=[[], ["lon"]],
        dask="parallelized",
    )
    return centred / spread


OPERATIONS = {
    "arithmetic": lambda t: np.sqrt(abs(t - t.mean("time"))).where(t > 279).fillna(0) / t.std(),
    "group-by mean": lambda t: t.groupby("time.month").mean(),
    "group-by anomaly": lambda t: t.groupby("time.month") - t.groupby("time.month").mean(),
    "group-by first": lambda t: t.groupby("time.month").first(),
    "group-by map": lambda t: t.groupby("time.dayofweek").map(lambda group: group - group.min("time")),
    "group-by bins": lambda t: t.groupby_bins("lat", [-90, 0, 90]).sum(),
    "rolling mean": lambda t: t.rolling(time=7, center=True).mean(),
    "rolling max": lambda t: t.rolling(time=4, lat=2, min_periods=1).max(),
    "rolling std": lambda t: t.rolling(time=5, min_periods=3).std(),
    "resample max": lambda t: t.resample(time="MS").max(),
    "resample last": lambda t: t.resample(time="MS").last(),
    "resample up": lambda t: t.resample(time="1D").asfreq(),
    "weighted mean": lambda t: t.weighted(np.cos(np.deg2rad(t.lat))).mean(("lat", "lon")),
    "weighted std": lambda t: t.weighted(np.cos(np.deg2rad(t.lat))).std("lat"),
    "coarsen": lambda t: t.coarsen(time=7, lat=2, boundary="pad").mean(),
    "quantile": lambda t: t.quantile([0.1, 0.5], "time"),
    "quantile with NaN": lambda t: t.quantile(0.3, ("lat", "lon"), skipna=False),
    "median": lambda t: t.median("time"),
    "apply_ufunc": spread_and_centred,
    "selection": lambda t: t.sel(time="2002-01").isel(lat=[3, 0]).shift(time=2).diff("lon").cumsum("time").T,
    "concat": lambda t: xr.concat([t, xr.full_like(t, 2)], "member").stack(place=("lat", "lon")).count("place"),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_stays_lazy_and_matches_numpy(client, source, chunked, name):
    before = tasks_run(client)
    result = OPERATIONS[name](chunked)
    assert isinstance(result.data, da.ndarray)
    assert tasks_run(client) == before
    computed = result.compute()
    assert tasks_run(client) > before
    assert isinstance(computed.data, np.ndarray)
    xr.testing.assert_allclose(computed, OPERATIONS[name](source))


def test_quantile_works_as_xarray_calls_it_without_dask(source, chunked, monkeypatch):
    monkeypatch.setattr("xarray.core.variable.module_available", lambda *_: False)
    result = chunked.chunk(time=-1, chunked_array_type="shoal").quantile([0.25, 0.75], "time")
    assert isinstance(result.data, da.ndarray)
    xr.testing.assert_allclose(result.compute(), source.quantile([0.25, 0.75], "time"))


def test_the_option_makes_shoal_the_default_and_dates_stay_in_numpy(client, source):
    with xr.set_options(chunk_manager="shoal"):
        dataset = source.to_dataset().assign(dates=("time", TIMES.values)).chunk(time=(10, 50), lat="auto")
        assert isinstance(dataset.t.data, da.ndarray) and isinstance(dataset.dates.data, np.ndarray)
        assert dataset.t.chunks == ((10, 50), (4,), (3,))
        assert dataset.chunk(lon=2).t.chunks == ((10, 50), (4,), (2, 1))
        assert xr.unify_chunks(dataset.t, source.chunk(time=30))[1].chunks[0] == (10, 20, 30)


def test_a_package_that_would_fetch_the_values_is_pointed_out(client, source, tmp_path, monkeypatch):
    (tmp_path / "flox.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(UserWarning, match="use_flox=False"):
        source.chunk(chunked_array_type="shoal")


def test_a_data_array_wraps_a_shoal_array_and_shows_it_without_computing(client):
    before = tasks_run(client)
    wrapped = xr.DataArray(da.arange(12.0, chunks=5) * 2, dims="x")
    assert wrapped.chunksizes == {"x": (5, 5, 2)}
    assert "shoal" in repr(wrapped) and "<svg width" in wrapped._repr_html_()
    assert tasks_run(client) == before
    assert wrapped.sum().compute().item() == 132
    assert wrapped.values.tolist() == list(range(0, 24, 2))


def test_persist_keeps_the_values_on_the_workers_and_load_fetches_them(client, source, chunked):
    dataset = xr.Dataset({"twice": chunked * 2, "top": chunked.max()}).persist()
    assert len(client.who_has(dataset.twice.data)) == 6
    dataset.load()
    assert isinstance(dataset.twice.data, np.ndarray)
    xr.testing.assert_allclose(dataset, xr.Dataset({"twice": source * 2, "top": source.max()}))


def test_a_shuffle_puts_each_group_in_one_chunk(source, chunked):
    shuffled = chunked.groupby("time.dayofweek").shuffle_to_chunks()
    days = np.split(shuffled.time.dt.dayofweek.values, np.cumsum(shuffled.chunks[0])[:-1])
    assert sum(len(set(each)) for each in days) == 7
    xr.testing.assert_equal(shuffled.compute().sortby("time").reset_coords(drop=True), source)


def test_a_reduction_takes_any_function(source, chunked):
    manager = xr.namedarray.parallelcompat.guess_chunkmanager("shoal")
    result = manager.reduction(chunked.data, np.nansum, aggregate_func=np.sum, axis=(0, 1), dtype=float)
    np.testing.assert_allclose(result.compute(), source.sum(("time", "lat")))


def test_a_file_is_written_and_then_read_by_the_workers(client, source, chunked, tmp_path):
    chunked.to_netcdf(tmp_path / "t.nc", engine="scipy")
    before = tasks_run(client)
    with xr.open_dataarray(tmp_path / "t.nc", engine="scipy", chunks={"time": 40}, chunked_array_type="shoal") as read:
        assert read.chunks[0] == (40, 20) and tasks_run(client) == before
        xr.testing.assert_equal(read.compute(), source)
