"""A real S3 server on loopback, and a proxy that misbehaves in front of it."""

import contextlib
import ctypes
import dataclasses
import hashlib
import hmac
import http.client
import http.server
import json
import pathlib
import signal
import socket
import ssl
import struct
import subprocess
import threading
import time
import urllib.parse
from xml.etree import ElementTree

ACCESS_KEY = "AKIASHOALTESTS000001"
SECRET_KEY = "hidden/Secret+Key0123456789"
PARTS = ("s3", "master", "volume", "filer")
PR_SET_PDEATHSIG = 1


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def fetch(port, method, target, headers, body=b""):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, target, body or None, headers)
        response = connection.getresponse()
        return Answer(response.status, {name.lower(): value for name, value in response.getheaders()}, response.read())


@dataclasses.dataclass
class Answer:
    status: int
    headers: dict = dataclasses.field(default_factory=dict)
    body: bytes = b""
    # How much of the body is sent, and what happens to the connection then: "close", "reset" or "stall".
    sent_bytes: int | None = None
    then: str | None = None
    is_chunked: bool = False


def refusal(status, code, **headers):
    """Like S3's own errors, it repeats what it was sent."""
    body = f"<Error><Code>{code}</Code><Message>{ACCESS_KEY} {SECRET_KEY}</Message></Error>"
    return Answer(status, {name.replace("_", "-"): value for name, value in headers.items()}, body.encode())


class S3Server:
    """SeaweedFS, with the bucket "data". Anyone may read what is under "public/", but not list it."""

    def __init__(self, weed, folder):
        identities = [
            {
                "name": "tests",
                "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
                "actions": ["Admin", "Read", "Write", "List"],
            },
            {"name": "anonymous", "actions": ["Read:data/public/*"]},
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        names = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = self.ports["s3.port"]
        self.url = f"http://127.0.0.1:{self.port}"
        command = [weed, "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += [
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.electionTimeout=200ms",
            "-master.heartbeatInterval=50ms",
        ]
        command += ["-master.volumeSizeLimitMB=64", "-volume.max=64", "-volume.minFreeSpace=0"]
        command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
        command += [f"-{name}={port}" for name, port in self.ports.items()]
        self.log = folder / "weed.log"
        prctl = ctypes.CDLL(None).prctl
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env={"HOME": str(folder), "TMPDIR": str(folder)},
                stdout=log,
                stderr=log,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def wait_until_ready(self):
        # The master takes no write in its first 15 s, and it makes only one volume in that time.
        steps = [
            lambda: self.request("PUT", "/data"),
            lambda: fetch(self.ports["master.port"], "GET", "/vol/grow?collection=data&count=1", {}),
            lambda: self.request("PUT", "/data/ready", body=b"yes"),
        ]
        deadline = time.monotonic() + 120
        while steps:
            with contextlib.suppress(OSError):
                if steps[0]().status == 200:
                    del steps[0]
                    continue
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.05)

    def close(self):
        self.process.kill()
        self.process.wait()
        # No flag moves these.
        for part in PARTS:
            pathlib.Path(f"/tmp/seaweedfs-{part}-grpc-{self.ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)

    def request(self, method, path, query=(), body=b""):
        """Signs by itself, so that what the tests put and see does not depend on shoal."""
        path = urllib.parse.quote(path)
        query = urllib.parse.urlencode(sorted(dict(query).items()), quote_via=urllib.parse.quote)
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": digest, "x-amz-date": now}
        names = ";".join(headers)
        lines = [method, path, query, *(f"{name}:{value}" for name, value in headers.items()), "", names, digest]
        scope = f"{now[:8]}/us-east-1/s3/aws4_request"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n" + hashlib.sha256("\n".join(lines).encode()).hexdigest()
        key = f"AWS4{SECRET_KEY}".encode()
        for part in [*scope.split("/"), text]:
            key = hmac.digest(key, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        )
        return fetch(self.port, method, f"{path}?{query}", headers, body)

    def upload(self, folder, location):
        for file in folder.rglob("*"):
            if file.is_file():
                path = f"/{location}/{file.relative_to(folder)}"
                assert self.request("PUT", path, body=file.read_bytes()).status == 200

    def objects(self, location):
        """The bytes of everything under "bucket/prefix", by key."""
        bucket, prefix = location.split("/", 1)
        page = ElementTree.fromstring(self.request("GET", f"/{bucket}", {"list-type": 2, "prefix": f"{prefix}/"}).body)
        assert page.findtext("{*}IsTruncated") == "false"
        keys = [key.text for key in page.findall("{*}Contents/{*}Key") if not key.text.endswith("/")]
        return {key[len(prefix) + 1 :]: self.request("GET", f"/{bucket}/{key}").body for key in keys}

    def download(self, location, folder):
        for key, body in self.objects(location).items():
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(body)
        return folder


@dataclasses.dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    connection: tuple
    # How many times the proxy has seen this request before.
    repeats: int

    @property
    def path(self):
        return urllib.parse.unquote(urllib.parse.urlsplit(self.target).path)

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.target).query))

    @property
    def is_for_chunk(self):
        return "/c/" in self.path


class ProxyHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with proxy.lock:
            same = (self.command, self.path, headers.get("range"))
            repeats = sum((old.method, old.target, old.headers.get("range")) == same for old in proxy.requests)
            request = Request(self.command, self.path, headers, body, self.client_address, repeats)
            proxy.requests.append(request)
        answer = proxy.rule(request) or proxy.forward(request)
        if answer.status:
            self.send(answer)
        if answer.then == "stall":
            with contextlib.suppress(OSError):
                self.rfile.read()
            proxy.has_been_left.set()
        if answer.then == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
        self.close_connection = answer.then is not None

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = respond

    def send(self, answer):
        self.send_response_only(answer.status)
        for name, value in answer.headers.items():
            if name not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        body = answer.body
        if answer.is_chunked:
            self.send_header("transfer-encoding", "chunked")
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        else:
            self.send_header("content-length", len(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: answer.sent_bytes])

    def log_message(self, *arguments):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests on to the server, unless `rule` gives an answer. An answer with the status 0 sends nothing."""

    request_queue_size = 128

    def __init__(self, server, certificate=None):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.upstream = server
        self.rule = lambda request: None
        self.requests = []
        self.lock = threading.Lock()
        self.has_been_left = threading.Event()  # in a stall
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def forward(self, request, without=()):
        headers = {name: value for name, value in request.headers.items() if name not in without}
        return fetch(self.upstream.port, request.method, request.target, headers, request.body)

    def handle_error(self, request, address):
        """A client that hangs up is what many of the tests bring about."""

    def server_close(self):
        self.shutdown()
        super().server_close()
