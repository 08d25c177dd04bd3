"""What a write leaves when a process dies, and what other readers make of groups."""

import concurrent.futures
import os
import pathlib
import signal

import numpy as np
import pytest
import shoal
import shoal.array as da

zarr = pytest.importorskip("zarr")
xr = pytest.importorskip("xarray")

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata is currently not part")


@pytest.fixture(scope="module")
def client():
    """On CPUs, since a function over a GPU's blocks needs CuPy."""
    with shoal.Client(n_workers=2, device="cpu") as started:
        yield started


@pytest.mark.filterwarnings("ignore:Object at .shoal-")
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_killed_client_leaves_the_old_array_whole(client, run_program, tmp_path, zarr_format):
    group = tmp_path / "group"
    da.write_zarr_group(group, zarr_format=zarr_format)
    da.arange(1, 9, chunks=2).to_zarr(group / "a", dimension_names=["x"])
    source = f"""
        import os, signal
        import shoal, shoal.array as da

        def add_one(block, client=os.getpid()):
            if 8 in block:
                os.kill(client, signal.SIGKILL)
            return block + 1

        with shoal.Client(n_workers=1, device="cpu"):
            a = da.from_zarr({str(group / "a")!r}, chunks=2)
            a.map_blocks(add_one, dtype=a.dtype).to_zarr({str(group / "a")!r}, overwrite=True)
    """
    run_program(source, status=-signal.SIGKILL)

    assert len(list(group.glob(".shoal-*"))) == 1
    assert [name for name, _ in zarr.open_group(group).members(max_depth=None)] == ["a"]
    dataset = xr.open_zarr(group, chunks=None, consolidated=False)
    assert {name: list(each.values) for name, each in dataset.items()} == {"a": list(range(1, 9))}

    (da.from_zarr(group / "a") * 2).to_zarr(group / "a", overwrite=True)
    assert list(zarr.open_array(group / "a")[:]) == list(range(2, 18, 2))
    assert not list(group.rglob(".shoal-*"))


@pytest.mark.parametrize(("typed", "meant"), [("~/a", "home/a"), ("~a", "~a"), ("./é %20//b/", "é %20/b")])
def test_a_path_means_what_it_does_in_a_shell(client, tmp_path, monkeypatch, typed, meant):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    da.arange(3).to_zarr(typed)
    assert list(zarr.open_array(tmp_path / meant)[:]) == list(da.from_zarr(typed).compute()) == [0, 1, 2]


@pytest.mark.parametrize("url", ["s3://bucket/a", "https://me:hidden@127.0.0.1/a"])
def test_a_url_that_went_through_pathlib_is_not_taken_for_a_folder(client, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(shoal.Error, match="pathlib") as caught:
        da.arange(3).to_zarr(pathlib.Path(url))
    assert "hidden" not in str(caught.value) and not os.listdir()


@pytest.mark.parametrize("shards", [None, (24, 1 << 12)])
def test_regions_that_are_written_at_once_may_share_a_file(client, tmp_path, shards):
    values = np.random.default_rng(1).random((24, 1 << 12))
    da.to_zarr(da.zeros(values.shape), tmp_path, chunks=(1 if shards else 24, -1), shards=shards)
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda row: da.to_zarr(values[row], tmp_path, region=row), range(24)))
    assert np.array_equal(zarr.open_array(tmp_path)[:], values)
    assert not list(tmp_path.glob(".shoal-*"))


def test_regions_of_several_processes_may_share_a_file(client, run_program, tmp_path):
    da.zeros((30, 1 << 13)).to_zarr(tmp_path / "a", chunks=-1)
    run_program(f"""
        import multiprocessing
        import numpy as np, shoal, shoal.array as da

        def write_rows(first, together):
            with shoal.Client(n_workers=1, device="cpu"):
                for row in range(first, 30, 2):
                    together.wait(60)
                    da.to_zarr(np.random.default_rng(row).random(1 << 13), {str(tmp_path / "a")!r}, region=row)

        if __name__ == "__main__":
            together = multiprocessing.Barrier(2)
            writers = [multiprocessing.Process(target=write_rows, args=(first, together)) for first in range(2)]
            for each in writers:
                each.start()
            for each in writers:
                each.join()
    """)
    assert zarr.open_array(tmp_path / "a")[:].all()
    assert not list(tmp_path.rglob(".shoal-*"))


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("stored_chunk", [1, 2])
def test_xarray_appends_values_that_come_from_the_same_store(client, tmp_path, zarr_format, stored_chunk):
    da.write_zarr_group(tmp_path, zarr_format=zarr_format, consolidate=True)
    da.arange(1.0, 4.0).to_zarr(tmp_path, "t", chunks=stored_chunk, dimension_names=["time"], fill_value=np.nan)
    opened = xr.open_zarr(tmp_path, chunked_array_type="shoal")
    (opened.isel(time=[-1]) + 1).to_zarr(tmp_path, append_dim="time")
    assert list(zarr.open_array(tmp_path / "t")[:]) == [1, 2, 3, 4]
    assert list(opened.t[:2].values) == [1, 2]


@pytest.mark.parametrize("region", [None, slice(3, 43)])
def test_a_write_outlasts_a_killed_worker(client, tmp_path, region):
    path, killed = tmp_path / "a", tmp_path / "killed"
    expected = np.arange(50)
    da.from_array(expected).to_zarr(path, chunks=2, shards=4)

    def negated(block):
        if 38 in block and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return -block

    values = da.from_zarr(path, chunks=4) if region is None else da.arange(3, 43, chunks=5)
    values.map_blocks(negated, dtype=values.dtype).to_zarr(path, overwrite=True, region=region)

    assert killed.exists()
    expected[region] *= -1
    assert np.array_equal(zarr.open_array(path)[:], expected)
    assert not list(tmp_path.glob(".shoal-*"))


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("consolidated_by", ["shoal", "zarr"])
def test_xarray_finds_later_writes_in_consolidated_metadata(client, tmp_path, zarr_format, consolidated_by):
    named = {"dimension_names": ["x"], "fill_value": np.nan, "overwrite": True}
    da.write_zarr_group(tmp_path, zarr_format=zarr_format, attributes={"gap": np.inf})
    da.zeros(2).to_zarr(tmp_path, "t", **named)
    if consolidated_by == "shoal":
        da.write_zarr_group(tmp_path, consolidate=True)
    else:
        zarr.consolidate_metadata(tmp_path)

    da.arange(3.0).to_zarr(tmp_path, "t", attributes={"units": "K"}, **named)
    da.asarray(5.0).to_zarr(tmp_path, "level")
    da.ones(3).to_zarr(tmp_path, "inner/deep/u", **named)
    da.write_zarr_group(tmp_path, "inner", attributes={"run": 2})

    expected = {
        "/": xr.Dataset({"t": ("x", [0.0, 1, 2], {"units": "K"}), "level": 5.0}, attrs={"gap": np.inf}),
        "/inner": xr.Dataset(attrs={"run": 2}),
        "/inner/deep": xr.Dataset({"u": ("x", np.ones(3))}),
    }
    tree = xr.open_datatree(tmp_path, engine="zarr", chunks=None, consolidated=True)
    xr.testing.assert_identical(tree, xr.DataTree.from_dict(expected))
