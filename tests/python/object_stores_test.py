"""Zarr in a real S3 server on loopback, reached through a proxy that can misbehave."""

import base64
import binascii
import concurrent.futures
import dataclasses
import json
import os
import shutil
import signal
import subprocess
import threading
import urllib.parse
import uuid

import numpy as np
import pytest
import shoal
import shoal.array as da
from shoal._locations import locate
from shoal.array._writing import ZarrWrite, write_together
from store_servers import ACCESS_KEY, SECRET_KEY, Answer, Proxy, S3Server, refusal

zarr = pytest.importorskip("zarr")

VALUES = np.arange(1.0, 8 * 12 + 1).reshape(8, 12)
STALL = Answer(0, then="stall")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if (weed := shutil.which("weed")) is None:
        pytest.skip("SeaweedFS is not installed")
    started = S3Server(weed, tmp_path_factory.mktemp("weed"))
    try:
        started.wait_until_ready()
        yield started
    finally:
        started.close()


@pytest.fixture(scope="module")
def client(server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        with shoal.Client(n_workers=2) as started:
            yield started


@pytest.fixture(autouse=True)
def proxy(server, client, monkeypatch, tmp_path):
    """Every test's endpoint. The variables are set only in the client, since its workers have started already."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with Proxy(server) as started:
        monkeypatch.setenv("AWS_ENDPOINT_URL", started.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", ACCESS_KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
        yield started


@pytest.fixture
def upload(server, tmp_path):
    """Has zarr-python write an array, puts that in the bucket, and gives its "bucket/prefix"."""

    def put(values=VALUES, place=None, **options):
        place, folder = place or f"data/public/{uuid.uuid4()}", tmp_path / str(uuid.uuid4())
        zarr.create_array(folder, data=values, **{"chunks": (4, 6), **options})
        server.upload(folder, place)
        return place

    return put


def read(url, **options):
    return da.from_zarr(url, storage_options=options).compute()


def until_no_stall(work):
    while True:
        try:
            return work()
        except shoal.Error as error:
            if "stalled" not in str(error):
                raise


def failure_of(work):
    with pytest.raises(shoal.Error) as caught:
        work()
    assert ACCESS_KEY not in str(caught.value) and SECRET_KEY not in str(caught.value)
    return f"{caught.value.code}: {caught.value}"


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


def test_options_and_profiles_take_the_place_of_the_variables(proxy, upload, monkeypatch, tmp_path):
    url = f"s3://{upload(place=f'data/{uuid.uuid4()}')}"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert failure_of(lambda: read(url)).startswith("permission_denied")
    assert np.array_equal(read(url, key=ACCESS_KEY, secret=SECRET_KEY), VALUES)
    saved = f"# Notepad\r\n[work]\r\naws_access_key_id = {ACCESS_KEY}\r\naws_secret_access_key = {SECRET_KEY}\r\n"
    (tmp_path / "credentials").write_text(saved, encoding="utf-8-sig", newline="")
    assert np.array_equal(read(url, profile="work"), VALUES)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    proxy.requests.clear()
    assert "set AWS_ACCESS_KEY_ID" in failure_of(lambda: read(url))
    assert "to an anonymous request" in failure_of(lambda: read(url, anon=True))
    assert not any("authorization" in each.headers for each in proxy.requests)


def test_a_session_token_is_sent_and_signed(server, proxy, upload):
    # The server knows no sessions, so the proxy signs in the client's place.
    proxy.rule = lambda request: server.request(request.method, request.path, request.query)
    assert np.array_equal(read(f"s3://{upload()}", key="ASIA1", secret="s", token="to/ken="), VALUES)
    assert all(each.headers["x-amz-security-token"] == "to/ken=" for each in proxy.requests)
    assert all("x-amz-security-token" in each.headers["authorization"] for each in proxy.requests)


def test_a_public_array_is_read_without_listings_and_a_change_is_noticed(server, upload):
    place = upload()
    opened = da.from_zarr(f"s3://{place}", storage_options={"anon": True, "endpoint_url": server.url})
    assert np.array_equal(opened.compute(), VALUES)
    upload(-VALUES, place)
    assert failure_of(opened.compute).startswith("data_lost")


def test_a_refused_chunk_and_a_missing_bucket_are_not_fill_values(proxy, upload):
    opened = da.from_zarr(f"s3://{upload()}")
    proxy.rule = lambda request: refusal(403, "AccessDenied") if request.path.endswith("/c/1/0") else None
    message = failure_of(opened.compute)
    assert message.startswith("permission_denied") and "c/1/0" in message and "403 AccessDenied" in message
    assert "404 NoSuchBucket" in failure_of(lambda: read("s3://absent/a.zarr"))


@pytest.mark.parametrize("hint", ["header", "body"])
def test_a_bucket_in_another_region_is_found_once(proxy, upload, hint):
    moved = refusal(301, "PermanentRedirect", x_amz_bucket_region="eu-west-3")
    if hint == "body":
        moved = Answer(400, body=b"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-3</Region></Error>")
    proxy.rule = lambda request: None if "/eu-west-3/s3/" in request.headers["authorization"] else moved
    assert np.array_equal(read(f"s3://{upload()}"), VALUES)
    assert sum("/us-east-1/s3/" in each.headers["authorization"] for each in proxy.requests) == 1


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


def test_a_source_that_changes_in_the_bucket_is_data_lost(server, upload):
    place = upload()
    opened = da.from_zarr(f"s3://{place}")
    server.request("PUT", f"/{place}/c/0/0", body=server.objects(place)["c/1/1"])
    server.request("DELETE", f"/{place}/c/0/1")
    assert "c/0/0 was written" in failure_of(opened[:4, :6].compute)
    assert failure_of(opened[:4, 6:].compute).startswith("data_lost")
    assert np.array_equal(opened[4:].compute(), VALUES[4:])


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


def test_https_needs_a_trusted_certificate(server, upload, monkeypatch, tmp_path):
    if shutil.which("openssl") is None:
        pytest.skip("OpenSSL's program is not installed")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    place = upload()
    with Proxy(server, (certificate, key)) as secure:
        assert "AWS_CA_BUNDLE" in failure_of(lambda: read(f"s3://{place}", endpoint_url=secure.url))
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        assert np.array_equal(read(f"s3://{place}", endpoint_url=secure.url), VALUES)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        secure.requests.clear()
        assert np.array_equal(read(f"{secure.url}/{place}"), VALUES)
        assert not any("authorization" in each.headers for each in secure.requests)
        assert "can be written" in failure_of(lambda: da.to_zarr(VALUES, f"{secure.url}/{place}-copy"))
        secure.rule = lambda request: Answer(302, {"location": server.url + request.target})
        assert "not https" in failure_of(lambda: read(f"{secure.url}/{place}"))


def test_no_credential_follows_a_redirect_to_another_server(server, proxy, upload):
    place = upload()
    with Proxy(server) as other:
        proxy.rule = lambda request: Answer(307, {"location": other.url + urllib.parse.quote(request.path)})
        assert "not followed" in failure_of(lambda: read(f"s3://{place}", key="k", secret="s", token="t"))
        assert not other.requests
        proxy.requests.clear()
        assert np.array_equal(read(proxy.url.replace("//", "//me:p%40ss@") + f"/{place}?sig=1"), VALUES)
    basic = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert all(each.headers["authorization"] == basic and each.query == {"sig": "1"} for each in proxy.requests)
    assert not any("authorization" in each.headers or each.query for each in other.requests)


def test_credentials_reach_no_log_error_trace_explanation_or_dashboard(server, proxy, upload, run_program, tmp_path):
    place = upload()

    def refuse_one(request):
        if request.path.endswith("/c/1/1"):
            return refusal(403, "AccessDenied")
        return server.request(request.method, request.path, request.query, request.body)

    proxy.rule = refuse_one
    web = proxy.url.replace("//", "//hiddenuser:hiddenword@") + f"/{place}?sig=hiddensignature"
    program = f"""
        import json, os, traceback, urllib.request, shoal, shoal.array as da

        def show(work):
            try:
                print(work())
            except shoal.Error as error:
                traceback.print_exception(error, limit=0)

        if __name__ == "__main__":
            with shoal.Client(n_workers=1, dashboard_address="127.0.0.1:0") as client:
                page = lambda path: urllib.request.urlopen(client.dashboard_link.replace("/?", path + "?")).read()
                page("/state")
                with client.trace({str(tmp_path / "trace.json")!r}):
                    for url in json.loads(os.environ["URLS"]):
                        opened = da.from_zarr(url)
                        print(repr(opened), client.explain(opened.sum()), shoal.inspect(url))
                        show(opened[:4].sum().compute)
                        show(opened.sum().compute)
                        show(lambda: da.from_zarr(url, "absent"))
                        show(lambda: da.to_zarr(opened[:4], url, "copy"))
                print(page("/state"), page("/metrics"))
    """
    settings = {"SHOAL_LOG_LEVEL": "debug", "AWS_SESSION_TOKEN": "hiddentoken"}
    ended = run_program(program, env={**os.environ, **settings, "URLS": json.dumps([f"s3://{place}", web])})
    trace = (tmp_path / "trace.json").read_text()
    assert "open_zarr" in trace and "open_zarr" in ended.stdout and ended.stderr.count("403 AccessDenied") >= 2
    for text in (ended.stdout, ended.stderr, trace):
        assert "hidden" not in text and ACCESS_KEY not in text
