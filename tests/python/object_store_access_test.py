"""The credentials, regions, certificates and redirects of object stores."""

import base64
import json
import os
import shutil
import subprocess
import urllib.parse
import uuid

import numpy as np
import pytest
import shoal.array as da
from bucket_arrays import VALUES, failure_of, read
from store_servers import ACCESS_KEY, SECRET_KEY, Answer, Proxy, refusal

pytestmark = pytest.mark.usefixtures("proxy")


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


@pytest.mark.parametrize("hint", ["header", "body"])
def test_a_bucket_in_another_region_is_found_once(proxy, upload, hint):
    moved = refusal(301, "PermanentRedirect", x_amz_bucket_region="eu-west-3")
    if hint == "body":
        moved = Answer(400, body=b"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-3</Region></Error>")
    proxy.rule = lambda request: None if "/eu-west-3/s3/" in request.headers["authorization"] else moved
    assert np.array_equal(read(f"s3://{upload()}"), VALUES)
    assert sum("/us-east-1/s3/" in each.headers["authorization"] for each in proxy.requests) == 1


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
