"""The rarer layouts of Zarr against zarr-python, and what reading asks of a web server that gives no listings."""

import http.server
import json
import os
import random
import threading

import numpy as np
import pytest
import shoal
import shoal.array as da

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")

pytestmark = [pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning"), pytest.mark.usefixtures("client")]

VALUES = np.arange(1, 1 + 9 * 13 * 5, dtype="i4").reshape(9, 13, 5)


def codec(name, **configuration):
    return {"name": name, "configuration": configuration}


def random_codecs(choose, shape, depth):
    """With shards this deep, and transposes and codecs of bytes around each."""
    codecs = []
    for _ in range(choose.randint(0, 2)):
        order = choose.sample(range(len(shape)), len(shape))
        shape = [shape[axis] for axis in order]
        codecs.append(codec("transpose", order=order))
    serializer = codec("bytes", endian=choose.choice(["little", "big"]))
    after = [codec("zstd", level=1, checksum=True), codec("gzip", level=1), codec("numcodecs.crc32c", location="start")]
    if depth == 0:
        shuffle = [codec("numcodecs.shuffle", elementsize=4)] * choose.randint(0, 1)
        return [*codecs, serializer, *shuffle, *choose.sample(after, choose.randint(0, 2))]
    chunk = [choose.choice([min(shape), min(shape) // 2]) for _ in shape]
    transposed_index = [codec("transpose", order=choose.sample(range(4), 4))] * choose.randint(0, 1)
    sharding = codec(
        "sharding_indexed",
        chunk_shape=chunk,
        codecs=random_codecs(choose, chunk, depth - 1),
        index_codecs=[*transposed_index, serializer, *[{"name": "crc32c"}] * choose.randint(0, 1)],
        index_location=choose.choice(["start", "end"]),
    )
    return [*codecs, sharding, *choose.sample(after, choose.choice([0, 0, 1]))]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHOAL_ZARR_CASES", "20"))))
def test_nested_and_transposed_shards_are_read_and_written_as_zarr_python_does(seed, tmp_path):
    choose = random.Random(seed)
    # zarr-python wants the chunks of a shard to divide it both before and after a transpose.
    cell = [4, 4, 4]
    codecs = random_codecs(choose, cell, depth=1 + seed % 2)
    stored = zarr.create(VALUES.shape, chunks=cell, dtype="i4", fill_value=-1, codecs=codecs, store=tmp_path)
    expected = np.full_like(VALUES, -1)
    stored[1:7, 3:, :4] = expected[1:7, 3:, :4] = VALUES[1:7, 3:, :4]
    np.testing.assert_array_equal(da.from_zarr(tmp_path).compute(), expected)
    np.testing.assert_array_equal(da.from_zarr(tmp_path)[2::5, 3:10, 1].compute(), expected[2::5, 3:10, 1])

    region = np.s_[5:9, 0:6, 2:5]
    expected[region] = -VALUES[region]
    da.to_zarr(da.asarray(expected[region]), tmp_path, region=region)
    np.testing.assert_array_equal(stored[...], expected)


@pytest.mark.parametrize("order", "CF")
def test_the_filters_of_format_2_are_undone_in_order(order, tmp_path):
    filters = [numcodecs.Shuffle(4), numcodecs.Zlib()]
    zarr.create_array(
        tmp_path, data=VALUES.astype(">i4"), chunks=(4, 5, 3), zarr_format=2, order=order, filters=filters
    )
    np.testing.assert_array_equal(da.from_zarr(tmp_path).compute(), VALUES)


def test_nested_chunks_that_the_metadata_does_not_announce_are_not_fill_values(tmp_path):
    zarr.create_array(tmp_path, data=VALUES, zarr_format=2, chunk_key_encoding={"name": "v2", "separator": "/"})
    metadata = json.loads((tmp_path / ".zarray").read_text())
    del metadata["dimension_separator"]
    (tmp_path / ".zarray").write_text(json.dumps(metadata))
    with pytest.raises(shoal.Error, match='needs "dimension_separator": "/"'):
        da.from_zarr(tmp_path)


@pytest.mark.parametrize(
    ("start", "kind"), [(b"PK\3\4", "a zip file"), (b"\x89HDF\r\n\x1a\n", "an HDF5"), (b"{}", "not a folder")]
)
def test_a_file_of_another_format_is_named_as_such(tmp_path, start, kind):
    (tmp_path / "a.zarr").write_bytes(start)
    with pytest.raises(shoal.Error, match=kind):
        da.from_zarr(tmp_path / "a.zarr")


def test_metadata_is_read_as_editors_save_it(tmp_path):
    zarr.create_array(tmp_path, data=VALUES)
    file = tmp_path / "zarr.json"
    file.write_text(file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(da.from_zarr(tmp_path).compute(), VALUES)


class Files(http.server.BaseHTTPRequestHandler):
    def do_GET(self):  # noqa: N802
        path = self.server.folder / self.path.lstrip("/")
        if not path.is_file():
            self.send_error(self.server.absent_status)
            return
        whole = path.read_bytes()
        first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
        span = range(len(whole))[
            slice(int(first), int(last) + 1 if last else None) if first else slice(-int(last), None)
        ]
        self.server.sent.append((self.path, len(span)))
        self.send_response(206 if "Range" in self.headers else 200)
        if "Range" in self.headers:
            self.send_header("Content-Range", f"bytes {span.start}-{span.stop - 1}/{len(whole)}")
        self.send_header("Content-Length", len(span))
        self.send_header("ETag", f'"{path.stat().st_mtime_ns}"')
        self.end_headers()
        self.wfile.write(whole[span.start : span.stop])

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.folder, server.sent, server.absent_status = tmp_path, [], 404
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_without_listings_a_group_is_known_from_its_consolidated_metadata(zarr_format, site):
    root = zarr.create_group(site.folder / "g", zarr_format=zarr_format, attributes={"title": "all"})
    root.create_array("a", data=VALUES, attributes={"units": "K"})
    root.create_group("inner", attributes={"title": "some"}).create_array("b", shape=3, dtype="M8[s]")
    with pytest.raises(shoal.Error, match="no consolidated metadata"):
        shoal.inspect(f"{site.url}/g")
    zarr.consolidate_metadata(site.folder / "g")
    assert shoal.inspect(f"{site.url}/g") == shoal.inspect(site.folder / "g")
    with pytest.raises(shoal.Error, match='its arrays: "a", "inner/b"'):
        da.from_zarr(f"{site.url}/g")


def test_format_2_is_found_on_a_server_that_denies_what_is_absent(site):
    zarr.create_array(site.folder / "a", data=VALUES, zarr_format=2)
    (site.folder / "a/.zattrs").unlink()
    site.absent_status = 403
    np.testing.assert_array_equal(da.from_zarr(f"{site.url}/a").compute(), VALUES)
    with pytest.raises(shoal.Error, match="403"):
        da.from_zarr(f"{site.url}/b")


def test_of_a_shard_only_the_index_and_the_wanted_chunks_are_fetched(site):
    values = np.arange(16 << 15, dtype="i4").reshape(16, -1)
    da.to_zarr(da.asarray(values), site.folder / "a", chunks=(1, 1 << 15), shards=values.shape, compressor=None)
    opened = da.from_zarr(f"{site.url}/a")
    np.testing.assert_array_equal(opened[5:8, 7].compute(), values[5:8, 7])
    assert [size for path, size in site.sent if path == "/a/c/0/0"] == [16 * 16 + 4, 3 * values[0].nbytes]
