"""HDF5, NetCDF and .npz, as h5py, netCDF4 and NumPy write them."""

import json
import os
import subprocess
import zipfile
import zlib

import numpy as np
import pytest
import shoal
import shoal.array as da

h5py = pytest.importorskip("h5py")
netCDF4 = pytest.importorskip("netCDF4")

pytestmark = pytest.mark.usefixtures("client")

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def sample(shape, dtype="f4"):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 100, shape) - (50 if np.dtype(dtype).kind in "ifcb" else 0)
    return np.asarray(values + 1j * rng.integers(0, 100, shape) if np.dtype(dtype).kind == "c" else values, dtype)


def assert_same(array, expected):
    expected = np.asarray(expected)
    np.testing.assert_array_equal(array.compute(), expected.astype(expected.dtype.newbyteorder("=")), strict=True)


def refusal(call, *arguments):
    with pytest.raises((shoal.Error, ValueError, OSError)) as raised:
        call(*arguments).compute()
    return str(raised.value)


def flip_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x55
    path.write_bytes(content)


def write_hdf5(path, values, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, **options)


def write_netcdf(path, values, format="NETCDF4", **options):
    with netCDF4.Dataset(path, "w", format=format) as file:
        axes = [file.createDimension(f"d{axis}", length if axis else None) for axis, length in enumerate(values.shape)]
        file.createVariable("x", values.dtype, axes, **options)[...] = values


def write_npz(path, values, save=np.savez):
    with open(path, "wb") as file:
        save(file, x=values)


every_format = pytest.mark.parametrize(
    ("write", "read"),
    [
        pytest.param(write_hdf5, da.from_hdf5, id="hdf5"),
        pytest.param(lambda *both: write_hdf5(*both, compression="gzip"), da.from_hdf5, id="hdf5-gzip"),
        pytest.param(write_netcdf, da.from_netcdf, id="netcdf4"),
        pytest.param(lambda *both: write_netcdf(*both, CLASSIC[0]), da.from_netcdf, id="classic"),
        pytest.param(write_npz, da.from_npz, id="npz"),
        pytest.param(lambda *both: write_npz(*both, np.savez_compressed), da.from_npz, id="npz-deflate"),
    ],
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data #1 é"


@every_format
def test_any_chunks_and_slices_give_the_stored_values(path, write, read):
    values = sample((13, 7, 11))
    write(path, values)
    for chunks in (None, (4, 3, 5), (13, 7, 2)):
        assert_same(read(path, "x", chunks), values)
        assert_same(read(path, "x", chunks)[2:11:3, 5, ::-2], values[2:11:3, 5, ::-2])


@every_format
def test_a_path_is_taken_as_it_is(path, write, read):
    write(path, sample((2, 3)))
    assert_same(read(path.rename(path.with_name("c:\\a#mode=zarr")), "x"), sample((2, 3)))


@every_format
def test_several_files_are_joined_along_an_axis(tmp_path, write, read):
    parts = [sample((4, width)) + width for width in (3, 1, 5)]
    paths = [tmp_path / str(number) for number in range(3)]
    for each, part in zip(paths, parts, strict=True):
        write(each, part)
    assert_same(read(paths, "x", axis=1), np.concatenate(parts, axis=1))


@every_format
def test_a_file_that_is_rewritten_after_opening_is_data_lost(path, write, read):
    write(path, sample((6, 5)))
    os.utime(path, (1, 1))
    opened = read(path, "x")
    write(path, sample((6, 5)) + 1)
    with pytest.raises(shoal.Error, match="has changed since it was opened") as raised:
        opened.compute()
    assert raised.value.code == "data_lost"
    assert_same(read(path, "x"), sample((6, 5)) + 1)


@every_format
def test_a_truncated_file_is_refused(path, write, read, capfd):
    write(path, sample((60, 50)))
    for size in (path.stat().st_size - 1, 200, 60):
        os.truncate(path, size)
        message = refusal(read, path, "x")
        assert "truncated" in message and "data #1" in message
    assert capfd.readouterr().err == ""


@every_format
def test_a_wrong_name_or_file_says_what_is_there(path, write, read):
    assert "No such file" in refusal(read, path, "x")
    assert "not a regular file" in refusal(read, path.parent, "x")
    assert "only Zarr" in refusal(read, "s3://bucket/file", "x")
    write(path, sample((2, 2)))
    assert 'the file has "x"' in refusal(read, path, "y")
    path.write_text("1,2,3\n")
    assert "the file is not" in refusal(read, path, "x")


def test_hdf5_has_every_dtype_in_either_byte_order(path):
    expected = {order + code: sample((5, 4), order + code) for code in [*NUMBERS, "?"] for order in "<>"}
    with h5py.File(path, "w") as file:
        for name, values in expected.items():
            file[f"whole/{name}"] = values
            file.create_dataset(f"packed/{name}", data=values, chunks=(3, 3), compression="gzip", shuffle=True)
    for name, values in expected.items():
        assert_same(da.from_hdf5(path, f"whole/{name}"), values)
        assert_same(da.from_hdf5(path, f"/packed/{name}"), values)


def test_hdf5_has_its_own_complex_numbers_enums_and_narrow_integers(path):
    narrow = h5py.h5t.STD_I16BE.copy()
    narrow.set_precision(12)
    narrow.set_offset(3)
    types = {
        "c8": (h5py.h5t.COMPLEX_IEEE_F32BE, sample(6, ">c8"), h5py.h5t.COMPLEX_IEEE_F32BE),
        "c16": (h5py.h5t.COMPLEX_IEEE_F64LE, sample(6, "c16"), h5py.h5t.COMPLEX_IEEE_F64LE),
        "narrow": (narrow, sample(6, "i2"), None),
    }
    with h5py.File(path, "w", libver="latest") as file:
        for name, (stored, values, in_memory) in types.items():
            dataset = h5py.h5d.create(file.id, name.encode(), stored, h5py.h5s.create_simple((6,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values, in_memory)
        file.create_dataset("enum", data=[7, 2, 7], dtype=h5py.enum_dtype({"land": 2, "sea": 7}, "u2"))
    for name, (_, values, _) in types.items():
        assert_same(da.from_hdf5(path, name), values)
    assert_same(da.from_hdf5(path, "enum"), np.uint16([7, 2, 7]))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shuffle": True},
        {"fletcher32": True},
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
        {"compression": "szip"},
        {"scaleoffset": 0},
    ],
    ids=str,
)
def test_hdf5_filters_are_undone_and_unwritten_chunks_have_the_fill_value(path, options):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (25, 31), ">i4", chunks=(8, 9), maxshape=(None, 31), fillvalue=-7, **options)
        dataset[5:25, 10:31] = sample((20, 21), "i4")
        expected = dataset[...]
    assert expected[0, 0] == -7
    assert_same(da.from_hdf5(path, "x"), expected)
    assert_same(da.from_hdf5(path, "x", (10, 20)), expected)


def test_hdf5_may_have_no_axes_no_elements_or_nothing_written(path):
    with h5py.File(path, "w", userblock_size=1024) as file:
        file["scalar"] = 2.5
        file.create_dataset("empty", (0, 3), "i2", maxshape=(None, 3))
        file.create_dataset("unwritten", (4,), "f4", fillvalue=np.nan)
        file.create_dataset("unfilled", (4,), "f4", chunks=(3,), fill_time="never")
        file.create_dataset("many", data=np.arange(2500), chunks=(1,))
        skipping = file.create_dataset("skipping", (3,), "i2", chunks=(3,), compression="gzip", shuffle=True)
        skipping.id.write_direct_chunk((0,), zlib.compress(np.int16([1, 2, 3])), filter_mask=1)
    with h5py.File(path) as file:
        for name, dataset in file.items():
            assert_same(da.from_hdf5(path, name), dataset[...])


def test_hdf5_links_are_followed_and_a_linked_file_may_not_change(tmp_path):
    path, other = tmp_path / "links.h5", tmp_path / "other.h5"
    write_hdf5(other, sample(5))
    os.utime(other, (1, 1))
    with h5py.File(path, "w") as file:
        file["a/b"] = np.arange(3)
        file["a/up"] = file["/"]
        file["soft"] = h5py.SoftLink("/a/b")
        file["outside"] = h5py.ExternalLink("other.h5", "/x")
        file["dangling"] = h5py.SoftLink("/nowhere")
    assert_same(da.from_hdf5(path, "a/up/soft"), np.arange(3))
    assert "leads nowhere" in refusal(da.from_hdf5, path, "dangling")
    assert '"a/b", "outside", "soft"' in refusal(da.from_hdf5, path, "a")
    assert "two names" in refusal(da.from_netcdf, path, "soft")
    outside = da.from_hdf5(path, "outside")
    assert_same(outside + 0, sample(5))
    write_hdf5(other, sample(5) + 1)
    with pytest.raises(shoal.Error, match='other.h5" has changed'):
        (outside + 1).compute()


def test_what_hdf5_has_and_shoal_lacks_is_refused_by_name(path):
    with h5py.File(path, "w") as file:
        file["string"] = ["a", "b"]
        file["compound"] = np.zeros(2, "i4,f4")
        file["float of 80 bits"] = np.zeros(2, np.longdouble)
        file["neither a shape"] = h5py.Empty("f4")
        file.create_dataset("lzf", data=np.zeros(100), compression="lzf")
        file.create_dataset("raw files", (4,), "u1", external=[("absent", 0, 4)])
        file.create_virtual_dataset("virtual", h5py.VirtualLayout((4,), "f4"))
    problems = {each.name: each.problem for each in shoal.inspect(path).arrays}
    assert len(problems) == 7
    for name, problem in problems.items():
        assert name in problem and problem in refusal(da.from_hdf5, path, name)


@pytest.mark.parametrize(("options", "cause"), [({"fletcher32": True}, "checksum"), ({"compression": "gzip"}, "zlib")])
def test_a_damaged_hdf5_chunk_is_named_and_spares_other_slices(path, options, cause):
    values = sample((20, 20))
    write_hdf5(path, values, chunks=(10, 10), **options)
    with h5py.File(path) as file:
        stored = file["x"].id.get_chunk_info_by_coord((10, 0))
    flip_byte(path, stored.byte_offset + stored.size // 2)
    message = refusal(da.from_hdf5, path, "x")
    assert "data #1" in message and "the chunk at (10, 0)" in message and cause in message
    assert_same(da.from_hdf5(path, "x")[:, 10:], values[:, 10:])


@pytest.mark.parametrize("size_bytes", [399, 401, 100_000])
def test_an_hdf5_chunk_must_decode_to_its_declared_size(path, size_bytes):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (100,), "f4", chunks=(100,), compression="gzip")
        dataset.id.write_direct_chunk((0,), zlib.compress(bytes(size_bytes)))
    assert "the chunk at (0,)" in refusal(da.from_hdf5, path, "x")


def test_other_readers_of_hdf5_are_welcome_and_a_writer_is_reported(path):
    write_netcdf(path, sample((4, 3)))
    with h5py.File(path), netCDF4.Dataset(path):
        assert_same(da.from_hdf5(path, "x") + da.from_netcdf(path, "x"), 2 * sample((4, 3)))
    with h5py.File(path, "r+"):
        assert "close it in the program that writes it" in refusal(da.from_hdf5, path, "x")


@pytest.mark.parametrize("format", [*CLASSIC, "NETCDF4_CLASSIC", "NETCDF4"])
def test_netcdf_has_fixed_scalar_and_record_variables_of_every_dtype(path, format):
    codes = ["i1", "i2", "i4", "f4", "f8"]
    codes += ["u1", "u2", "u4", "i8", "u8"] if format in ("NETCDF3_64BIT_DATA", "NETCDF4") else []
    shapes = {"scalar": ((), ()), "fixed": (("x",), (3,)), "record": (("time", "x"), (5, 3))}
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        file.createVariable("letters", "S1", ("x",))
        for code in codes:
            for kind, (axes, shape) in shapes.items():
                file.createVariable(f"{kind}_{code}", code, axes)[...] = sample(shape, code)
    for code in codes:
        for kind, (_, shape) in shapes.items():
            assert_same(da.from_netcdf(path, f"{kind}_{code}"), sample(shape, code))
    assert "is not supported" in refusal(da.from_netcdf, path, "letters")


@pytest.mark.parametrize("format", CLASSIC)
@pytest.mark.parametrize("records", [0, 5])
def test_the_only_record_variable_of_a_classic_file_has_no_padding(path, format, records):
    write_netcdf(path, sample((records, 3), "i1"), format)
    assert_same(da.from_netcdf(path, "x"), sample((records, 3), "i1"))


@pytest.mark.parametrize("compression", ["zlib", "zstd", "blosc_lz4"])
def test_netcdf4_compressors_work_with_shuffle_and_checksums(path, compression):
    values = np.arange(6000.0).reshape(60, 100)
    write_netcdf(path, values, compression=compression, fletcher32=True, chunksizes=(25, 33))
    assert_same(da.from_netcdf(path, "x"), values)


def test_netcdf4_has_groups_and_variables_that_are_shorter_than_their_dimensions(path):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("depth", None)
        group = file.createGroup("ocean/deep")
        group.createVariable("long", ">f4", ("time", "depth"), endian="big")[:6, :4] = sample((6, 4))
        group.createVariable("short", ">i2", ("time", "depth"), endian="big", fill_value=-9)[:2, :3] = 1
        group.createVariable("unwritten", "f8", ("time",))
        file.createVariable("depth", "i4", ("time",))[:3] = [1, 2, 3]  # named like a dimension that is not its own
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        for name in ("ocean/deep/long", "/ocean/deep/unwritten", "depth"):
            assert_same(da.from_netcdf(path, name), file[name][...])
    short = np.full((6, 4), -9, "i2")
    short[:2, :3] = 1
    assert_same(da.from_netcdf(path, "ocean/deep/short", 3), short)
    assert "no such array" in refusal(da.from_netcdf, path, "time")


@pytest.mark.filterwarnings("ignore:variable .* has multiple fill values")
@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_mask_and_scale_gives_what_xarray_gives(path, format):
    xr = pytest.importorskip("xarray")
    f4 = np.float32
    cases = {
        "singles": ("i2", -3, {"scale_factor": f4(0.1), "add_offset": f4(273.15)}),
        "doubles": ("i2", -3, {"scale_factor": 0.1, "add_offset": 273.15}),
        "mixed": ("i2", None, {"scale_factor": f4(0.1), "add_offset": 273.15}),
        "wide": ("i4", 2, {"scale_factor": f4(0.1), "add_offset": f4(1)}),
        "scaled": ("f4", None, {"scale_factor": f4(3)}),
        "missing": ("i1", 1, {"missing_value": np.int8([-2, 4])}),
        "unsigned": ("i1", -1, {"_Unsigned": "true"}),
        "nan": ("f4", np.nan, {}),
        "infinite": ("f4", -np.inf, {}),
        "plain": ("i4", None, {}),
    }
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.createDimension("x", 11)
        for name, (code, fill, attributes) in cases.items():
            variable = file.createVariable(name, code, ("x",), fill_value=fill)
            variable[:] = [*range(-5, 5), 5 if fill is None else fill]
            variable.setncatts(attributes)
    with xr.open_dataset(path, engine="netcdf4") as expected:
        for name in cases:
            for read in (da.from_netcdf, da.from_hdf5) if format == "NETCDF4" else (da.from_netcdf,):
                assert_same(read(path, name, mask_and_scale=True), expected[name].values)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_has_every_dtype_and_order(tmp_path, save):
    expected = {"big_" + code: sample((4, 3), ">" + code) for code in [*NUMBERS, "?"]}
    expected |= {"fortran": np.asfortranarray(sample((3, 4, 5))), "scalar": np.float32(3), "a/empty": np.zeros((0, 2))}
    save(tmp_path / "a.npz", text=np.array(["a"]), **expected)
    for name, values in expected.items():
        assert_same(da.from_npz(tmp_path / "a.npz", name), values)
    assert_same(da.from_npz(tmp_path / "a.npz", "fortran.npy", (2, 3, 4)), expected["fortran"])
    assert "is not supported" in refusal(da.from_npz, tmp_path / "a.npz", "text")
    assert "open_npz" in refusal(da.from_npy, tmp_path / "a.npz")


def test_npz_may_be_zip64_throughout(path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    write_npz(path, sample((30, 4)))
    assert b"PK\6\6" in path.read_bytes()
    assert_same(da.from_npz(path, "x", 7), sample((30, 4)))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_member_fails_its_checksum(path, save):
    write_npz(path, np.random.default_rng(0).integers(0, 256, 200_000, "u1"), save)
    flip_byte(path, 150_000)
    assert "checksum" in refusal(da.from_npz, path, "x")


def test_a_slice_of_an_uncompressed_npz_member_reads_only_its_own_bytes(path):
    values = sample(50_000)
    write_npz(path, values)
    flip_byte(path, 150_000)
    assert_same(da.from_npz(path, "x", 10_000)[40_000:], values[40_000:])


def run_inspect(*arguments, status=0):
    ended = subprocess.run(["shoal", "inspect", *arguments], capture_output=True, text=True)
    assert ended.returncode == status, ended.stderr
    return ended.stdout + ended.stderr


def test_inspect_tells_the_format_from_the_content(path):
    values = sample((6, 5), "i2")

    def described():
        document = json.loads(run_inspect("--json", path))
        (array,) = document["arrays"]
        assert array["shape"] == [6, 5] and array["dtype"] == "int16" and array["problem"] is None
        return document["format"], array["name"], array["chunks"], array["codecs"], array["dimension_names"]

    write_hdf5(path, values, chunks=(2, 5), compression="gzip", shuffle=True)
    assert described() == ("HDF5", "x", [2, 5], ["shuffle", "deflate"], [])
    write_netcdf(path, values, compression="zstd", chunksizes=(3, 5))
    assert described() == ("NetCDF-4", "x", [3, 5], ["zstd"], ["d0", "d1"])
    write_netcdf(path, values, CLASSIC[2])
    assert described() == ("NetCDF classic", "x", None, [], ["d0", "d1"])
    write_npz(path, values, np.savez_compressed)
    assert described() == ("npz", "x", None, ["deflate"], [])
    write_npz(path, values, lambda file, x: np.save(file, x))
    assert described() == ("npy", "", None, [], [])
    path.write_text("1,2,3\n")
    assert "it is not HDF5, NetCDF" in run_inspect(path, status=1)
    assert "--anonymous" in run_inspect(status=2)


def test_inspect_gives_groups_attributes_and_dimension_names(path):
    with h5py.File(path, "w") as file:
        file["axes/lat"] = [0.0, 1.0]
        file["axes/lat"].make_scale()
        file["t"] = np.zeros((3, 2))
        file["t"].dims[0].label = "time"
        file["t"].dims[1].attach_scale(file["axes/lat"])
        file["axes"].attrs.update(
            {"text": "é", "fixed": np.bytes_("ab"), "flag": True, "most": np.uint64(2**64 - 1), "complex": 1j}
        )
        file.attrs["range"] = np.float16([0.5, np.nan, -np.inf])
    document = json.loads(run_inspect("--json", path))
    assert document["groups"] == [
        {"name": "", "attributes": {"range": [0.5, "NaN", "-Infinity"]}},
        {"name": "axes", "attributes": {"text": "é", "fixed": "ab", "flag": True, "most": 2**64 - 1}},
    ]
    assert [(each["name"], each["dimension_names"]) for each in document["arrays"]] == [
        ("axes/lat", []),
        ("t", ["time", "lat"]),
    ]


def test_inspect_prints_a_table_with_the_text_of_the_file_escaped(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("t", (6, 5), "f4", chunks=(2, 5), compression="gzip")
        file["\x1b[2J"] = "text"
    assert run_inspect(path).splitlines() == [
        "HDF5",
        "",
        "array      shape   dtype    chunks  codecs   dimensions",
        '"\\x1b[2J"  ()      string   -       -        -',
        "t          (6, 5)  float32  (2, 5)  deflate  -",
        "",
        "shoal cannot open:",
        '- "\\x1b[2J": its dtype (string) is not supported',
    ]


def test_inspect_prints_the_shards_of_zarr_and_strict_json(tmp_path):
    zarr = pytest.importorskip("zarr")
    group = zarr.create_group(tmp_path, attributes={"missing": float("nan")})
    group.create_array("t", shape=(8, 8), dtype="f4", chunks=(2, 2), shards=(4, 4))
    assert "(2, 2) in shards of (4, 4)" in run_inspect(tmp_path)
    assert json.loads(run_inspect("--json", tmp_path))["groups"][0]["attributes"] == {"missing": "NaN"}
