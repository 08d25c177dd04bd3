"""Under xarray, the workers read and write files without Python, and give exactly xarray's own values."""

import numpy as np
import pandas as pd
import pytest
import shoal.array as da
import xarray as xr

zarr = pytest.importorskip("zarr")
pytest.importorskip("netCDF4")

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings("error:.*because shoal cannot"),
    pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning", "ignore::xarray.SerializationWarning"),
]
SHOAL = {"chunked_array_type": "shoal"}
AXES = ("time", "lat", "lon")


@pytest.fixture
def source():
    values = np.random.default_rng(0).normal(280, 5, (20, 4, 6))
    values[:, 1, 2] = values[7] = np.nan
    axes = {"time": pd.date_range("2001-01-20", periods=20), "lat": np.linspace(-60, 60, 4), "lon": np.arange(6.0)}
    return xr.Dataset({"t": (AXES, values)}, axes)


@pytest.fixture
def no_fetching(monkeypatch):
    monkeypatch.setattr("shoal._xarray_writing._write_slabs", lambda *_: pytest.fail("the client wrote the values"))


def needs_python(client, variable):
    return "python" in client.explain(variable.data)


def assert_native_and_same(client, ours, theirs):
    for name, variable in ours.data_vars.items():
        assert isinstance(variable.data, da.ndarray) and not needs_python(client, variable), name
    computed = ours.compute()
    xr.testing.assert_identical(computed, theirs)
    assert computed.dtypes == theirs.dtypes


def undecoded():
    """Variables as a file holds them."""
    counts = np.random.default_rng(1).integers(-128, 128, (20, 4, 6))
    counts[::3, 1] = -7
    f4, f8 = np.float32, np.float64
    variables = {
        "plain": ("i4", {}),
        "masked": ("i2", {"_FillValue": np.int16(-7)}),
        "two_masks": ("f4", {"_FillValue": f4(-7), "missing_value": f4(3)}),
        "single": ("i2", {"_FillValue": np.int16(-7), "scale_factor": f4(0.013), "add_offset": f4(273.15)}),
        "double": ("i2", {"_FillValue": np.int16(-7), "scale_factor": f8(0.013), "add_offset": f8(273.15)}),
        "mixed": ("i4", {"scale_factor": f4(0.013), "add_offset": f8(273.15)}),
        "scaled": ("f4", {"scale_factor": f4(0.1)}),
        "unsigned": ("i1", {"_Unsigned": "true", "_FillValue": np.int8(-7)}),
    }
    dataset = xr.Dataset({name: (AXES, counts.astype(dtype), own) for name, (dtype, own) in variables.items()})
    return dataset.assign(flags=(AXES, counts > 0))


@pytest.mark.parametrize(
    ("write", "engine", "group"),
    [
        (lambda ds, path: ds.to_zarr(path, zarr_format=2), "zarr", None),
        (lambda ds, path: ds.to_zarr(path, zarr_format=3, group="a/b"), "zarr", "a/b"),
        (lambda ds, path: ds.to_netcdf(path, engine="netcdf4", group="a/b"), "netcdf4", "/a/b"),
        (lambda ds, path: ds.to_netcdf(path, engine="scipy"), "netcdf4", None),
        (lambda ds, path: ds.to_netcdf(path, engine="scipy"), "scipy", None),
    ],
)
def test_masks_and_scales_are_applied_as_xarray_applies_them(client, write, engine, group, tmp_path):
    write(undecoded(), tmp_path / "file")
    options = {"filename_or_obj": tmp_path / "file", "engine": engine, "group": group}
    expected = xr.load_dataset(**options)
    with xr.open_dataset(**options, chunks={}, **SHOAL) as opened:
        assert_native_and_same(client, opened, expected)
    with xr.open_dataset(**options, chunks={}, decode_cf=False, **SHOAL) as opened:
        assert_native_and_same(client, xr.decode_cf(opened), expected)


SELECTIONS = {
    "slices": lambda ds: ds.isel(time=slice(3, 17), lon=slice(None, None, -2)),
    "an integer": lambda ds: ds.isel(lat=-1),
    "lists": lambda ds: ds.isel(time=[19, 0, 0, 4], lat=2, lon=[1, 2, 3]),
    "nothing": lambda ds: ds.isel(time=slice(5, 5)),
    "a transpose": lambda ds: ds.isel(time=slice(1, 9), lat=[2]).transpose("lon", "time", "lat").isel(lon=[5, 1]),
    "repeats": lambda ds: ds.transpose("lat", "lon", "time").isel(lon=[1, 1], lat=0),
    "loaded values": lambda ds: [ds.t.values, ds][1],
}


@pytest.mark.parametrize("name", SELECTIONS)
def test_a_selection_before_chunking_is_made_by_the_workers(client, source, name, tmp_path):
    source.to_netcdf(tmp_path / "t.nc", encoding={"t": {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}})
    with xr.open_dataset(tmp_path / "t.nc") as lazy:
        chunked = SELECTIONS[name](lazy).chunk(time=3, **SHOAL)
        assert max(chunked.chunksizes["time"]) <= 3
        assert_native_and_same(client, chunked, SELECTIONS[name](xr.load_dataset(tmp_path / "t.nc")))


def test_many_files_are_one_dataset(client, source, tmp_path):
    for start in (0, 8, 16):
        source.isel(time=slice(start, start + 8)).to_netcdf(tmp_path / f"{start}.nc")
    with xr.open_mfdataset(str(tmp_path / "*.nc"), **SHOAL) as opened:
        assert opened.chunksizes["time"] == (8, 8, 4)
        assert_native_and_same(client, opened, source)


def test_what_shoal_cannot_read_itself_the_workers_read_through_python(client, source, tmp_path):
    bz2 = pytest.importorskip("numcodecs").BZ2()
    source.to_zarr(tmp_path / "z", zarr_format=2, encoding={"t": {"compressors": [bz2]}})
    with pytest.warns(UserWarning, match="read through Python.*bz2"):
        by_codec = xr.open_zarr(tmp_path / "z", **SHOAL)
    points = {"lat": xr.DataArray([0, 3, 1], dims="point"), "lon": xr.DataArray([5, 0, 2], dims="point")}
    source.to_zarr(tmp_path / "plain")
    by_points = xr.open_zarr(tmp_path / "plain", chunks=None).isel(points).chunk(**SHOAL)
    for opened, expected in [(by_codec, source), (by_points, source.isel(points))]:
        assert needs_python(client, opened.t)
        xr.testing.assert_identical(opened.compute(), expected)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_the_workers_write_what_xarray_would(source, zarr_format, no_fetching, tmp_path):
    def derived(ds):
        return ds.assign(packed=ds.t, narrow=ds.t, warm=ds.t > 280, top=ds.t.max(), count=ds.t.count("time"))

    encoding = {
        "packed": {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32768},
        "narrow": {"dtype": "f4", "_FillValue": -9999.0, "chunks": (2, 2, 3)}
        | ({"shards": (8, 4, 6)} if zarr_format == 3 else {}),
    }
    derived(source.chunk(time=8, **SHOAL)).to_zarr(tmp_path / "ours", zarr_format=zarr_format, encoding=encoding)
    derived(source).to_zarr(tmp_path / "theirs", zarr_format=zarr_format, encoding=encoding)
    ours, theirs = (xr.open_zarr(tmp_path / name, chunks=None, decode_cf=False) for name in ("ours", "theirs"))
    xr.testing.assert_identical(ours, theirs)
    assert ours.dtypes == theirs.dtypes


def test_appending_and_regions_keep_the_rest_of_a_chunk(source, no_fetching, tmp_path):
    def part(start, stop):
        return source.isel(time=slice(start, stop)).chunk(**SHOAL)

    part(0, 7).to_zarr(tmp_path / "z", encoding={"t": {"chunks": (5, 4, 3)}})
    part(7, 20).to_zarr(tmp_path / "z", append_dim="time")
    (-part(8, 12)).to_zarr(tmp_path / "z", region="auto", mode="a")
    source.t[8:12] *= -1
    xr.testing.assert_identical(xr.open_zarr(tmp_path / "z", chunks=None), source)


def test_a_store_is_updated_from_its_own_values(source, no_fetching, tmp_path):
    source.to_zarr(tmp_path / "z", encoding={"t": {"chunks": (5, 4, 3)}})
    (xr.open_zarr(tmp_path / "z", **SHOAL) * 2).to_zarr(tmp_path / "z", mode="r+")
    xr.testing.assert_identical(xr.open_zarr(tmp_path / "z", chunks=None), source * 2)


def test_a_store_is_lengthened_by_values_that_come_from_it(source, no_fetching, tmp_path):
    source.to_zarr(tmp_path / "z", encoding={"t": {"chunks": (8, 4, 3)}})
    later = xr.open_zarr(tmp_path / "z", **SHOAL) + 1
    later.chunk(time=-1, **SHOAL).to_zarr(tmp_path / "z", append_dim="time")
    xr.testing.assert_identical(xr.open_zarr(tmp_path / "z", chunks=None), xr.concat([source, source + 1], "time"))


def test_a_template_is_written_first_and_its_values_later(source, no_fetching, tmp_path):
    pytest.importorskip("dask")
    delayed = source.chunk(time=10, **SHOAL).to_zarr(tmp_path / "z", compute=False)
    assert xr.open_zarr(tmp_path / "z", chunks=None).t.isnull().all()
    delayed.compute()
    xr.testing.assert_identical(xr.open_zarr(tmp_path / "z", chunks=None), source)


def test_variables_that_share_work_do_it_once(source, no_fetching, tmp_path):
    def counted(block, log=tmp_path / "calls"):
        with open(log, "a") as file:
            file.write("x")
        return block + 0

    shared = xr.DataArray(da.asarray(source.t.values, chunks=(5, 4, 6)).map_blocks(counted, dtype=float), dims=AXES)
    xr.Dataset({"a": shared + 1, "b": shared * 2, "c": shared.max("time")}).to_zarr(tmp_path / "z")
    assert (tmp_path / "calls").read_text() == "x" * 4
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "z/b")[...], source.t * 2)


def test_what_shoal_cannot_write_itself_the_client_writes(source, tmp_path):
    chunked, in_memory = source.chunk(time=8, **SHOAL), zarr.storage.MemoryStore()
    chunked.to_zarr(in_memory)
    with pytest.warns(UserWarning, match="pass through this process.*bz2"):
        encoding = {"t": {"compressors": [pytest.importorskip("numcodecs").BZ2()]}}
        chunked.to_zarr(tmp_path / "codec", zarr_format=2, encoding=encoding)
    with pytest.warns(UserWarning, match="write_empty_chunks"):
        chunked.to_zarr(tmp_path / "full", write_empty_chunks=True)
    for store in (in_memory, tmp_path / "codec", tmp_path / "full"):
        xr.testing.assert_identical(xr.open_zarr(store, chunks=None), source)


def test_a_climate_analysis_runs_from_zarr_to_zarr(client, no_fetching, tmp_path):
    def analyse(t):
        anomaly = t.groupby("time.month") - t.groupby("time.month").mean()
        smooth = anomaly.rolling(time=7, center=True).mean().weighted(np.cos(np.deg2rad(t.lat))).mean(("lat", "lon"))
        peaks = t.resample(time="YS").max().rename(time="year")
        return xr.Dataset({"smooth": smooth, "spread": anomaly.std("time"), "peaks": peaks})

    values = np.random.default_rng(2).normal(280, 5, (500, 6, 8))
    values[:, 2, 5] = np.nan
    axes = {"time": pd.date_range("2003-03-01", periods=500), "lat": np.linspace(-75, 75, 6), "lon": np.arange(8.0)}
    t = xr.DataArray(values, axes, AXES, name="t")
    t.to_zarr(tmp_path / "in", encoding={"t": {"chunks": (90, 3, 8)}})
    result = analyse(xr.open_zarr(tmp_path / "in", **SHOAL).t)
    assert not any(needs_python(client, variable) for variable in result.data_vars.values())
    result.chunk(time=100, **SHOAL).to_zarr(tmp_path / "out")
    xr.testing.assert_allclose(xr.open_zarr(tmp_path / "out", chunks=None), analyse(t))
