"""How Python's arguments reach the calls for files and stores. The formats themselves have their own tests."""

import os

import numpy as np
import pytest
import shoal
import shoal.array as da

zarr = pytest.importorskip("zarr")
h5py = pytest.importorskip("h5py")
netCDF4 = pytest.importorskip("netCDF4")

pytestmark = pytest.mark.usefixtures("client")
VALUES = np.arange(120.0).reshape(12, 10)


@pytest.fixture
def stored(tmp_path):
    return zarr.create_array(tmp_path / "s.zarr", name="g/a", data=VALUES, chunks=(4, 5))


def is_read_from_a_file(client, array):
    return "open_" in client.explain(array)


def test_an_array_is_named_by_a_path_a_url_a_store_or_itself(stored, tmp_path):
    root = tmp_path / "s.zarr"
    through_fsspec = zarr.storage.FsspecStore.from_url(f"file://{root}")
    ways = [[root / "g/a"], [str(root), "/g/a/"], [f"file://{root}", "g/a"], [stored.store, "g/a"], [stored]]
    for way in [*ways, [zarr.open_group(root)["g"], "a"], [through_fsspec, "g/a"]]:
        np.testing.assert_array_equal(da.from_zarr(*way).compute(), VALUES)
    with pytest.raises(TypeError, match="MemoryStore"):
        da.from_zarr(zarr.create_array({}, data=VALUES))
    with pytest.raises(ValueError, match="component"):
        da.from_zarr(root, "g/../g/a")


def test_chunks_have_dasks_forms(stored, tmp_path):
    da.arange(5).to_zarr(tmp_path / "line")
    assert da.from_zarr(tmp_path / "line", chunks=(2, 3)).chunks == ((2, 3),)
    assert da.from_zarr(stored, chunks=(8, -1)).chunks == ((8, 4), (10,))
    assert da.from_zarr(stored, chunks={1: 5}).chunks == ((12,), (5, 5))
    assert da.from_zarr(stored, chunks=((1, 11), (10,))).chunks == ((1, 11), (10,))
    assert da.from_zarr(stored, chunks=7, dtype="f4").chunksize == (7, 7)
    assert da.from_zarr(stored, dtype="f4").dtype == np.float32


def test_an_unknown_storage_option_is_refused_by_name_and_no_value_is_shown(stored):
    for options in ({"secret": "hush", "use_ssl": "hush"}, {"client_kwargs": {"use_ssl": "hush"}}):
        with pytest.raises(TypeError, match="'use_ssl'") as caught:
            da.from_zarr(stored, storage_options=options)
        assert "hush" not in str(caught.value)


def test_an_array_is_replaced_only_on_request(tmp_path):
    da.asarray(VALUES).to_zarr(tmp_path / "a")
    with pytest.raises(shoal.Error, match="region="):
        da.to_zarr(VALUES + 1, tmp_path / "a")
    da.to_zarr(da.from_zarr(tmp_path / "a") + 1, tmp_path / "a", overwrite=True)
    again = da.to_zarr(da.from_zarr(tmp_path / "a", chunks=6) * 2, tmp_path / "a", mode="w", return_stored=True)
    assert again.chunksize == (6, 6)
    np.testing.assert_array_equal(again.compute(), (VALUES + 1) * 2)


def test_a_zarr_array_is_written_in_place_and_keeps_its_dtype(stored):
    da.to_zarr(da.ones((12, 10), "i4", chunks=7), stored)
    da.to_zarr(da.arange(3), stored, region=(-1, slice(-4, -1)))
    da.to_zarr(da.zeros(12), stored, region=(..., 0))
    expected = np.ones((12, 10))
    expected[:, 0] = 0
    expected[-1, -4:-1] = range(3)
    np.testing.assert_array_equal(stored[...], expected, strict=True)


def test_a_write_that_does_not_fit_its_place_changes_nothing(stored, tmp_path):
    for error, values, url, region in [
        (ValueError, da.ones((2, 10)), stored, None),
        (ValueError, da.ones((2, 10)), stored, slice(0, 3)),
        (IndexError, da.ones(10), stored, 12),
        (NotImplementedError, da.ones((6, 10)), stored, slice(0, 12, 2)),
        (ValueError, da.ones((12, 10)), tmp_path / "s.zarr/g", ()),
        (ValueError, da.ones((12, 10)), zarr.open_array(tmp_path / "s.zarr/g/a", mode="r"), None),
    ]:
        with pytest.raises(error):
            da.to_zarr(values, url, region=region)
    np.testing.assert_array_equal(stored[...], VALUES)


def test_a_write_that_is_put_off_makes_an_empty_array_and_fills_it_later(client, tmp_path):
    values = da.asarray(VALUES, chunks=(5, 10))
    first, second = (values.to_zarr(tmp_path / name, compute=False, fill_value=-1) for name in "ab")
    values[...] = 0
    assert zarr.open_array(tmp_path / "a").chunks == (5, 10) and (zarr.open_array(tmp_path / "a")[...] == -1).all()
    with pytest.raises(NotImplementedError):
        client.compute(first)
    first.compute()
    assert shoal.compute(second, da.ones(3).sum()) == (None, 3)
    for name in "ab":
        np.testing.assert_array_equal(zarr.open_array(tmp_path / name)[...], VALUES)


def test_an_array_stays_until_a_write_that_was_put_off_replaces_it(stored, tmp_path):
    pending = (da.from_zarr(stored) + 1).to_zarr(tmp_path / "s.zarr/g/a", overwrite=True, compute=False)
    np.testing.assert_array_equal(stored[...], VALUES)
    pending.compute()
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "s.zarr/g/a")[...], VALUES + 1)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_component_gets_the_groups_above_it(zarr_format, tmp_path):
    values = da.asarray(VALUES, chunks=(5, 4))
    (tmp_path / "new").mkdir()
    (tmp_path / "new/notes").touch()
    values.to_zarr(tmp_path / "new", "a/b/c", zarr_format=zarr_format, chunks=values.chunks)
    (tmp_path / "new/notes").unlink()
    zarr.open_group(tmp_path / "new").attrs["kept"] = 1
    values.to_zarr(tmp_path / "new", 0)
    root = zarr.open_group(tmp_path / "new", mode="r", zarr_format=zarr_format)
    assert sorted(name for name, _ in root.members(max_depth=None)) == ["0", "a", "a/b", "a/b/c"]
    assert root["a/b/c"].chunks == (5, 4) and root.attrs["kept"] == 1
    np.testing.assert_array_equal(da.from_zarr(tmp_path / "new", 0).compute(), VALUES)


def test_an_option_that_cannot_be_honoured_is_refused(stored, tmp_path):
    with pytest.raises(ValueError, match="compressor, attributes cannot"):
        da.to_zarr(VALUES[0], stored, region=0, attributes={"a": 1}, compressor=None)
    with pytest.raises(ValueError, match="along axis 0"):
        da.to_zarr(VALUES, tmp_path / "new", chunks=((1, 11), (10,)))
    with pytest.raises(NotImplementedError, match="fill value"):
        da.to_zarr(VALUES, tmp_path / "new", zarr_format=2, fill_value=None)
    assert not (tmp_path / "new").exists()


def test_a_search_of_a_folder_is_sorted_and_other_paths_keep_their_order(tmp_path):
    for number in range(6):
        write_hdf5(tmp_path / f"{number}.h5", [number])
    assert da.from_hdf5(tmp_path.glob("*.h5"), "v").tolist() == list(range(6))
    assert da.from_hdf5((tmp_path / f"{number}.h5" for number in (4, 1)), "v").tolist() == [4, 1]
    with pytest.raises(shoal.Error, match="does not expand patterns"):
        da.from_hdf5(tmp_path / "*.h5", "v")


def test_a_filter_that_only_h5py_has_is_read_by_from_array(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("v", data=VALUES, compression="lzf")
    with pytest.raises(shoal.Error, match="from_array"):
        da.from_hdf5(tmp_path / "a.h5", "v")
    with h5py.File(tmp_path / "a.h5") as file, pytest.warns(UserWarning, match="lzf"):
        np.testing.assert_array_equal(da.from_array(file["v"]).compute(), VALUES)


def test_attributes_may_hold_numpy_values(tmp_path):
    da.write_zarr_group(tmp_path / "g", attributes={"n": np.int16(3), "text": np.bytes_(b"K")})
    da.to_zarr(VALUES, tmp_path / "g", "a", chunks=(5, -1), attributes={"range": np.arange(2.0)})
    contents = shoal.inspect(tmp_path / "g")
    assert contents.groups[0].attributes == {"n": 3, "text": "K"}
    assert (contents.arrays[0].chunks, contents.arrays[0].attributes) == ((5, 10), {"range": [0.0, 1.0]})


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["v"] = values


def write_netcdf(path, values):
    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension(f"d{axis}", length) for axis, length in enumerate(values.shape)]
        file.createVariable("v", values.dtype, axes)[...] = values


@pytest.mark.parametrize(
    ("write", "read"),
    [(write_hdf5, da.from_hdf5), (write_netcdf, da.from_netcdf), (lambda path, v: np.savez(path, v=v), da.from_npz)],
)
def test_files_of_different_lengths_are_each_cut_and_then_joined(write, read, tmp_path):
    paths = [tmp_path / "0.npz", tmp_path / "1.npz"]
    write(paths[0], VALUES[:, :3])
    write(paths[1], VALUES[:, 3:])
    joined = read(paths, "v", (6, 4), axis=1)
    assert joined.chunks == ((6, 6), (3, 4, 3))
    assert read(paths, "v", {0: 5}, axis=-1).chunks == ((5, 5, 2), (3, 7))
    np.testing.assert_array_equal(joined.compute(), VALUES)


def test_numpys_own_files_are_written_and_read(tmp_path):
    da.to_npy(da.asarray(VALUES, chunks=5), tmp_path / "plain")
    np.testing.assert_array_equal(da.from_npy(tmp_path / "plain", (7, -1)).compute(), np.load(tmp_path / "plain"))
    np.savez(tmp_path / "both.npz", a=VALUES, b=VALUES[0], words=["no", "numbers"])
    with da.load(tmp_path / "both.npz") as members:
        assert sorted(members.files) == ["a", "b", "words"] and "c" not in members and "words" in members
        np.testing.assert_array_equal((members["a"] + members["b"]).compute(), VALUES + VALUES[0])


def test_from_array_leaves_the_reading_to_the_workers(client, stored, tmp_path):
    write_hdf5(tmp_path / "a.h5", VALUES)
    with h5py.File(tmp_path / "a.h5") as file:
        arrays = [da.from_array(stored, (4, 10)), da.from_array(file["v"], (4, 10))]
    for array in arrays:
        assert is_read_from_a_file(client, array) and array.chunksize == (4, 10)
        np.testing.assert_array_equal(array.compute(), VALUES)


def test_from_array_copies_what_only_this_process_can_read(client, tmp_path):
    with h5py.File(tmp_path / "open.h5", "w") as file:
        arrays = [
            da.from_array(file.create_dataset("v", data=VALUES)),
            da.from_array(zarr.create_array({}, data=VALUES)),
        ]
    with h5py.File(tmp_path / "open.h5") as file:
        write_hdf5(tmp_path / "other.h5", -VALUES)
        os.replace(tmp_path / "other.h5", tmp_path / "open.h5")
        arrays.append(da.from_array(file["v"]))
    bz2 = pytest.importorskip("numcodecs").BZ2()
    with pytest.warns(UserWarning, match="bz2"):
        arrays.append(da.from_array(zarr.create_array(tmp_path / "z", data=VALUES, zarr_format=2, compressors=bz2)))
    for array in arrays:
        assert not is_read_from_a_file(client, array)
        np.testing.assert_array_equal(array.compute(), VALUES)


def test_zarr_needs_no_other_package_and_a_stalled_store_yields_to_ctrl_c(run_program, tmp_path):
    program = f"""
        import os, signal, socket, sys, threading
        sys.modules.update(zarr=None, numcodecs=None, fsspec=None, dask=None)
        import shoal, shoal.array as da

        shoal.Client(n_workers=1)
        da.arange(10).to_zarr({str(tmp_path / "a")!r})
        print(da.from_zarr({str(tmp_path / "a")!r}).sum().compute())

        def interrupt(server, held=[]):
            held.append(server.accept())
            os.kill(os.getpid(), signal.SIGINT)

        for call in (da.from_zarr, shoal.inspect, da.write_zarr_group, da.ones(3).to_zarr):
            with socket.create_server(("127.0.0.1", 0)) as server:
                threading.Thread(target=interrupt, args=[server]).start()
                endpoint = f"http://127.0.0.1:{{server.getsockname()[1]}}"
                try:
                    call("s3://bucket/a", storage_options=dict(key="k", secret="s", endpoint_url=endpoint))
                except KeyboardInterrupt:
                    print("interrupted")
    """
    assert run_program(program).stdout.split() == ["45", *["interrupted"] * 4]
