"""Zarr in an S3 server whose proxy refuses, cuts off or stalls requests."""

import concurrent.futures
import dataclasses
import os
import signal
import threading
import uuid

import numpy as np
import pytest
import shoal
import shoal.array as da
from bucket_arrays import VALUES, failure_of, read
from shoal._locations import locate
from shoal.array._writing import ZarrWrite, write_together
from store_servers import Answer, refusal

zarr = pytest.importorskip("zarr")

pytestmark = pytest.mark.usefixtures("proxy")

STALL = Answer(0, then="stall")


def until_no_stall(work):
    while True:
        try:
            return work()
        except shoal.Error as error:
            if "stalled" not in str(error):
                raise


def test_a_region_that_waits_for_its_turn_times_out(proxy, upload):
    url, has_begun, may_end = f"s3://{upload()}", threading.Event(), threading.Event()

    def hold(request):
        if request.method == "PUT" and request.is_for_chunk:
            has_begun.set()
            may_end.wait(60)

    proxy.rule = hold
    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        first = thread.submit(da.to_zarr, -VALUES[0], url, region=0)
        assert has_begun.wait(60)
        message = failure_of(lambda: da.to_zarr(-VALUES[1], url, region=1, timeout=0.3))
        may_end.set()
        first.result()
    assert message.startswith("cancelled")
    assert np.array_equal(read(url), np.vstack([-VALUES[:1], VALUES[1:]]))


def test_a_failed_write_of_many_arrays_waits_for_a_dead_server_only_once(proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    group = f"s3://data/{uuid.uuid4()}"
    proxy.rule = lambda each: refusal(500, "InternalError") if each.is_for_chunk or each.method == "DELETE" else None
    writes = [ZarrWrite(da.asarray(VALUES), locate(group, name), {}) for name in "wxyz"]
    assert "cannot write" in failure_of(lambda: write_together(writes))
    assert sum(each.method == "DELETE" for each in proxy.requests) == 1


def test_a_timeout_ends_a_write_whose_metadata_stalls(proxy, monkeypatch):
    monkeypatch.setenv("SHOAL_STORE_TIMEOUT", "86400")
    proxy.rule = lambda each: STALL if each.method == "PUT" and each.path.endswith("zarr.json") else None
    assert failure_of(lambda: da.to_zarr(VALUES, f"s3://data/{uuid.uuid4()}", timeout=1)).startswith("cancelled")


def test_a_refused_chunk_and_a_missing_bucket_are_not_fill_values(proxy, upload):
    opened = da.from_zarr(f"s3://{upload()}")
    proxy.rule = lambda request: refusal(403, "AccessDenied") if request.path.endswith("/c/1/0") else None
    message = failure_of(opened.compute)
    assert message.startswith("permission_denied") and "c/1/0" in message and "403 AccessDenied" in message
    assert "404 NoSuchBucket" in failure_of(lambda: read("s3://absent/a.zarr"))


FAULTS = {
    "500": (lambda answer: refusal(500, "InternalError"), "500 InternalError"),
    "503": (lambda answer: refusal(503, "SlowDown"), "503 SlowDown"),
    "429": (lambda answer: Answer(429), "429"),
    "reset": (lambda answer: Answer(0, then="reset"), "reset"),
    "cut": (lambda answer: dataclasses.replace(answer, sent_bytes=5, then="close"), "partial"),
    "stall": (lambda answer: STALL, "stalled for 0.3 s"),
    "stall in the body": (lambda answer: dataclasses.replace(answer, sent_bytes=5, then="stall"), "stalled for 0.3 s"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_passes_changes_no_value(server, proxy, upload, monkeypatch, tmp_path, fault):
    monkeypatch.setenv("SHOAL_STORE_TIMEOUT", "0.3" if "stall" in fault else "30")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "12")
    place = upload(chunks=(8, 6))

    def once(request):
        is_struck = request.repeats == 0 and (request.is_for_chunk or "list-type" in request.query)
        return FAULTS[fault][0](proxy.forward(request)) if is_struck else None

    proxy.rule = once
    da.to_zarr(da.from_zarr(f"s3://{place}"), f"s3://{place}-copy", chunks=VALUES.shape)
    assert np.array_equal(zarr.open_array(server.download(f"{place}-copy", tmp_path / "copy")), VALUES)
    assert any(each.is_for_chunk and each.repeats for each in proxy.requests)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_lasts_names_the_chunk_and_the_cause(proxy, upload, monkeypatch, fault):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    monkeypatch.setenv("SHOAL_STORE_TIMEOUT", "0.3" if "stall" in fault else "30")
    place = upload(chunks=VALUES.shape)
    # With these settings a busy machine may fail to open the array.
    opened = until_no_stall(lambda: da.from_zarr(f"s3://{place}"))
    spoil, cause = FAULTS[fault]
    spoilt = spoil(proxy.upstream.request("GET", f"/{place}/c/0/0"))
    proxy.rule = lambda request: spoilt if request.is_for_chunk else None
    message = failure_of(opened.compute)
    assert f"s3://{place}/c/0/0" in message and cause in message and "after 2 attempts" in message


def test_pages_that_never_end_are_an_error(proxy, upload):
    page = b"<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>"
    proxy.rule = lambda request: Answer(200, body=page + b"</ListBucketResult>") if request.query else None
    assert "pages do not end" in failure_of(lambda: read(f"s3://{upload()}"))


@pytest.mark.parametrize("is_chunked", [False, True])
def test_shards_are_read_from_a_server_that_ignores_ranges(proxy, upload, is_chunked):
    opened = da.from_zarr(f"s3://{upload(chunks=(2, 3), shards=(8, 12))}")
    proxy.rule = lambda request: dataclasses.replace(proxy.forward(request, without=["range"]), is_chunked=is_chunked)
    assert np.array_equal(opened[3:5, 4:8].compute(), VALUES[3:5, 4:8])
    assert any(each.headers.get("range", "").startswith("bytes=-") for each in proxy.requests)


def test_a_failed_write_leaves_no_array_that_opens_and_can_be_repeated(server, proxy, upload):
    place = upload()
    proxy.rule = lambda each: refusal(403, "AccessDenied") if each.method == "PUT" and "/c/1/1" in each.path else None
    message = failure_of(lambda: da.to_zarr(-VALUES, f"s3://{place}", overwrite=True, chunks=(4, 6)))
    assert "cannot write" in message and "c/1/1" in message
    assert "zarr.json" not in server.objects(place)
    assert "zarr.json" in failure_of(lambda: read(f"s3://{place}"))
    proxy.rule = lambda request: None
    da.to_zarr(-VALUES, f"s3://{place}", chunks=(8, 6))
    assert sorted(server.objects(place)) == ["c/0/0", "c/0/1", "zarr.json"]
    da.to_zarr(VALUES[1:3], f"s3://{place}", region=slice(1, 3))
    assert np.array_equal(read(f"s3://{place}"), np.vstack([-VALUES[:1], VALUES[1:3], -VALUES[3:]]))


@pytest.mark.parametrize("stalled", ["zarr.json", "c/0/0"])
def test_ctrl_c_ends_a_stalled_request(proxy, upload, monkeypatch, stalled):
    monkeypatch.setenv("SHOAL_STORE_TIMEOUT", "86400")
    url = f"s3://{upload()}"

    def interrupt(request):
        if request.path.endswith(stalled):
            proxy.rule = lambda request: None
            os.kill(os.getpid(), signal.SIGINT)
            return STALL
        return None

    proxy.rule = interrupt
    with pytest.raises(KeyboardInterrupt):
        read(url)
    assert proxy.has_been_left.wait(60), "the client or the worker drops the request"
    assert np.array_equal(read(url), VALUES)
