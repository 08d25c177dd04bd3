"""Zarr in a real S3 server on loopback, reached through a proxy that sees each request."""

import base64
import binascii
import concurrent.futures
import json
import threading
import uuid

import numpy as np
import pytest
import shoal
import shoal.array as da
from bucket_arrays import VALUES, failure_of, read
from store_servers import Answer, refusal

zarr = pytest.importorskip("zarr")

pytestmark = pytest.mark.usefixtures("proxy")


@pytest.mark.parametrize("layout", [{"zarr_format": 2}, {"zarr_format": 3}, {"shards": (8, 6)}], ids=str)
def test_zarr_python_and_shoal_read_what_the_other_put_in_a_bucket(server, upload, tmp_path, layout):
    values = VALUES.copy()
    values[:4, :6] = 0
    place = upload(values, f"data/{uuid.uuid4()}/a b+c&<é>=%41#'", **layout)
    opened = da.from_zarr(f"s3://{place}/")
    assert np.array_equal(opened.compute(), values)
    da.to_zarr(opened + 1, f"s3://{place} plus one", chunks=(4, 6), **layout)
    assert np.array_equal(zarr.open_array(server.download(f"{place} plus one", tmp_path / "copy")), values + 1)


def test_a_chunk_of_several_megabytes_goes_both_ways():
    values, url = np.random.default_rng(1).random(700_000), f"s3://data/{uuid.uuid4()}"
    da.to_zarr(values, url, chunks=values.shape, compressor=None, checksum=True)
    assert np.array_equal(read(url), values)


def test_a_slice_fetches_only_its_chunks_and_connections_are_kept(proxy, upload):
    opened = da.from_zarr(f"s3://{upload()}")
    proxy.requests.clear()
    for _ in range(20):
        assert opened[5, 7].compute() == VALUES[5, 7]
    assert {each.path.split("/c/")[1] for each in proxy.requests if each.is_for_chunk} == {"1/1"}
    assert len({each.connection for each in proxy.requests}) <= 4


def test_the_chunks_of_one_task_are_in_flight_together(proxy, upload):
    opened = da.from_zarr(f"s3://{upload()}", chunks=VALUES.shape)
    together = threading.Barrier(4, timeout=20)
    proxy.rule = lambda request: together.wait() and None if request.is_for_chunk else None
    assert np.array_equal(opened.compute(), VALUES)


def test_the_objects_of_one_task_are_written_together(proxy):
    url, together = f"s3://data/{uuid.uuid4()}", threading.Barrier(4, timeout=20)
    proxy.rule = lambda each: together.wait() and None if each.method == "PUT" and each.is_for_chunk else None
    da.to_zarr(da.from_array(VALUES, chunks=VALUES.shape), url, chunks=(4, 6))
    assert np.array_equal(read(url), VALUES)


def test_regions_of_one_process_take_turns_at_an_object(upload):
    url = f"s3://{upload(chunks=VALUES.shape)}"
    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda row: da.to_zarr(-VALUES[row], url, region=row), range(8)))
    assert np.array_equal(read(url), -VALUES)


def test_without_listings_an_append_is_no_change_but_a_longer_array_that_lacks_a_chunk_is(server, upload):
    place = upload()
    opened = da.from_zarr(f"s3://{place}", storage_options={"anon": True, "endpoint_url": server.url})
    metadata = json.loads(server.objects(place)["zarr.json"])
    server.request("PUT", f"/{place}/zarr.json", body=json.dumps({**metadata, "shape": [9, 12]}).encode())
    assert np.array_equal(opened.compute(), VALUES)
    server.request("DELETE", f"/{place}/c/0/1")
    assert failure_of(opened.compute).startswith("data_lost")


BATCH_ANSWERS = {
    "erases": None,
    "lacks the call": refusal(501, "NotImplemented"),
    "ignores the call": Answer(200),
    "keeps an object": Answer(200, body=b"<DeleteResult><Error><Code>InternalError</Code></Error></DeleteResult>"),
}


@pytest.mark.parametrize("behaviour", BATCH_ANSWERS)
def test_many_objects_are_erased_in_one_request_or_else_singly(server, proxy, behaviour):
    place = f"data/{uuid.uuid4()}/a b+&<é>"
    da.to_zarr(VALUES, f"s3://{place}", chunks=(2, 2))
    proxy.requests.clear()
    proxy.rule = lambda request: BATCH_ANSWERS[behaviour] if request.method == "POST" else None
    da.to_zarr(VALUES[:1], f"s3://{place}", overwrite=True)
    assert sorted(server.objects(place)) == ["c/0/0", "zarr.json"]
    assert sum(each.method == "DELETE" and each.is_for_chunk for each in proxy.requests) == 24 * (behaviour != "erases")
    (batch,) = [each for each in proxy.requests if each.method == "POST"]
    assert base64.b64decode(batch.headers["x-amz-checksum-crc32"]) == binascii.crc32(batch.body).to_bytes(4)


def test_options_that_blosc_cannot_take_are_refused_before_the_old_array_is_erased(upload):
    url = f"s3://{upload()}"
    assert "2 GiB" in failure_of(lambda: da.to_zarr(VALUES, url, overwrite=True, chunks=1 << 14, compressor="blosc"))
    assert np.array_equal(read(url), VALUES)


def test_an_old_array_on_a_web_server_opens_without_waiting_and_a_change_is_noticed(proxy, upload):
    def aged(request):
        answer = proxy.forward(request)
        answer.headers["last-modified"] = "Sun, 06 Nov 1994 08:49:37 GMT"
        return answer

    place, proxy.rule = upload(), aged
    opened = da.from_zarr(f"{proxy.url}/{place}")
    assert sum(each.method == "HEAD" for each in proxy.requests) == 1
    assert np.array_equal(opened.compute(), VALUES)
    upload(-VALUES, place)
    proxy.rule = lambda request: None if request.is_for_chunk else aged(request)
    assert failure_of(opened.compute).startswith("data_lost")


def test_a_public_array_is_read_without_listings_and_a_change_is_noticed(server, upload):
    place = upload()
    opened = da.from_zarr(f"s3://{place}", storage_options={"anon": True, "endpoint_url": server.url})
    assert np.array_equal(opened.compute(), VALUES)
    upload(-VALUES, place)
    assert failure_of(opened.compute).startswith("data_lost")


def test_listings_are_read_page_by_page(server, proxy, upload):
    def small_pages(request):
        if "list-type" not in request.query:
            return None
        assert proxy.forward(request).status == 200, "the server checks the signature"
        return server.request("GET", request.path, {**request.query, "max-keys": 2})

    group, names = f"data/{uuid.uuid4()}", ["a b", "c+d", "e&<f>", "g%2F", "é"]
    da.write_zarr_group(f"s3://{group}")
    for name in names:
        upload(place=f"{group}/{name}")
    proxy.rule = small_pages
    assert [each.name for each in shoal.inspect(f"s3://{group}").arrays] == names
    assert np.array_equal(read(f"s3://{group}/e&<f>"), VALUES)
    da.to_zarr(np.zeros(3), f"s3://{group}/c+d", overwrite=True)
    assert list(server.objects(f"{group}/c+d")) == ["zarr.json"]
    assert any("continuation-token" in each.query for each in proxy.requests)


def test_a_source_that_changes_in_the_bucket_is_data_lost(server, upload):
    place = upload()
    opened = da.from_zarr(f"s3://{place}")
    server.request("PUT", f"/{place}/c/0/0", body=server.objects(place)["c/1/1"])
    server.request("DELETE", f"/{place}/c/0/1")
    assert "c/0/0 was written" in failure_of(opened[:4, :6].compute)
    assert failure_of(opened[:4, 6:].compute).startswith("data_lost")
    assert np.array_equal(opened[4:].compute(), VALUES[4:])


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_an_array_in_a_consolidated_group_is_written_onto_itself(server, proxy, tmp_path, zarr_format):
    place = f"data/{uuid.uuid4()}"
    url = f"s3://{place}/inner/a"

    def members():
        group = zarr.open_consolidated(server.download(place, tmp_path / str(uuid.uuid4())))
        return {name: each[:] for name, each in group["inner"].arrays()}

    da.write_zarr_group(f"s3://{place}", zarr_format=zarr_format, consolidate=True)
    da.to_zarr(VALUES, url, chunks=(4, 6))
    da.to_zarr(da.from_zarr(url, chunks=(4, 6)).T, url, overwrite=True)
    da.to_zarr(da.from_zarr(url, chunks=(6, 4))[:0:-1], url, region=slice(0, 11))
    assert np.array_equal(members()["a"], np.vstack([VALUES.T[:0:-1], VALUES.T[-1:]]))
    assert not [key for key in server.objects(place) if ".shoal-" in key]

    proxy.rule = lambda each: refusal(403, "AccessDenied") if each.method == "PUT" and each.path.endswith("1") else None
    assert "cannot write" in failure_of(lambda: da.to_zarr(VALUES, url, overwrite=True, chunks=(4, 6)))
    assert members() == {}


def test_a_forked_child_leaves_its_parents_connections_alone(proxy, upload, run_program):
    run_program(f"""
        import os, shoal
        look = lambda: shoal.inspect("s3://{upload()}").arrays[0].shape
        look()
        if (child := os.fork()) == 0:
            raise SystemExit(look() != (8, 12))
        assert os.waitpid(child, 0)[1] == 0 and look() == (8, 12)
    """)
    first, *rest, last = [each.connection for each in proxy.requests]
    assert first == last and set(rest) - {first}
