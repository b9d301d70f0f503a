"""Downloads from servers and proxies on this machine, which misbehave as real ones do."""

import base64
import contextlib
import gzip
import hashlib
import logging
import os
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import types
import zlib
from http.client import parse_headers
from pathlib import Path

import pytest
import urllib3

import reportgen
from reportgen import FaultError, RefusedError
from reportgen.data.load import load
from reportgen.data.options import DataOptions
from reportgen.data.reading import Wanted
from reportgen.spec.load import load as load_spec

BODY = b"x,y\n" + b"".join(b"%d,%d\n" % (i * i, i % 2) for i in range(500))
WHOLE = (500, hashlib.sha256(BODY).hexdigest())
PACKED = gzip.compress(BODY, mtime=0)


def reply(status=200, body=BODY, *, length=True, **headers):
    if length:
        headers = {"Content_Length": len(body)} | headers
    lines = [f"HTTP/1.1 {status} Reason", *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items())]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


def chunked(body, **headers):
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    return reply(body=chunks, length=False, Transfer_Encoding="chunked", **headers)


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Handler(socketserver.StreamRequestHandler):
    """Gives the server's replies in turn, and the last one from then on. It tunnels to `server.behind` alone."""

    def handle(self):
        method, target, _ = self.rfile.readline().decode().split(" ")
        self.server.targets.append(target)
        self.server.headers.append(parse_headers(self.rfile))
        if method == "CONNECT":
            self.tunnel()
        else:
            replies = self.server.replies
            self.wfile.write(replies.pop(0) if len(replies) > 1 else replies[0])

    def tunnel(self):
        with socket.create_connection(self.server.behind.server_address) as onward:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {onward: self.connection, self.connection: onward}
            while True:
                ready = select.select(list(other), [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                other[ready].sendall(data)


@pytest.fixture(autouse=True)
def pauses(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    taken = []
    monkeypatch.setattr(urllib3.util.retry, "time", types.SimpleNamespace(sleep=taken.append, time=lambda: 0))
    return taken


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    file = tmp_path_factory.mktemp("tls") / "both.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extension = ["-addext", "subjectAltName=IP:127.0.0.1"]
    made = subprocess.run(["openssl", *request.split(), *extension, "-keyout", "-"], capture_output=True, check=True)
    file.write_bytes(made.stdout)
    return file


@pytest.fixture
def serve(request, monkeypatch):
    with contextlib.ExitStack() as stack:

        def start(*replies, tls=False):
            server = stack.enter_context(socketserver.TCPServer(("127.0.0.1", 0), Handler))
            if tls:
                file = request.getfixturevalue("certificate")
                monkeypatch.setenv("SSL_CERT_FILE", str(file))
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(file)
                server.socket = context.wrap_socket(server.socket, server_side=True)
            server.replies = list(replies) or [reply()]
            server.targets, server.headers = [], []
            server.address = f"127.0.0.1:{server.server_address[1]}"
            server.url = f"{'https' if tls else 'http'}://{server.address}/a.csv"
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def fetch(url, **options):
    source = DataOptions(path=url, **options)
    table = load(source, source, Wanted(["x"]), Path())
    return table.frame.size, table.sha256


def logins(server, header="Authorization"):
    return [headers[header] for headers in server.headers]


def with_login(url, login="me:pw"):
    return url.replace("://", f"://{login}@")


@pytest.mark.parametrize(
    "answer",
    [
        reply(body=PACKED, Content_Encoding="gzip"),
        reply(body=PACKED, Content_Encoding="X-Gzip", length=False),
        chunked(PACKED, Content_Encoding="gzip"),
        reply(body=gzip.compress(BODY[:99]) + gzip.compress(BODY[99:]), Content_Encoding="gzip"),
        reply(body=zlib.compress(BODY), Content_Encoding="deflate"),
        reply(body=zlib.compress(BODY, wbits=-15), Content_Encoding="deflate"),
        reply(Content_Encoding="UTF-8"),
        reply(Content_Type="text/html"),
        reply(Content_Range=f"bytes 0-{len(BODY) - 1}/{len(BODY)}"),
    ],
    ids=range(9),
)
def test_the_checksum_is_that_of_the_file_however_it_travels(serve, answer):
    assert fetch(serve(answer).url) == WHOLE


@pytest.mark.parametrize("body", [PACKED, gzip.compress(PACKED)], ids=["as it is", "packed again"])
def test_a_gz_file_stays_one_under_content_encoding(serve, body):
    server = serve(reply(body=body, Content_Encoding="gzip"))
    assert fetch(server.url + ".gz") == (500, hashlib.sha256(PACKED).hexdigest())


BROKEN = {
    "no answer": b"",
    "short": reply()[:-700],
    "short chunk": chunked(BODY)[:-700],
    "no last chunk": chunked(BODY)[:-5],
    "short gzip": reply(body=PACKED[:-300], Content_Encoding="gzip"),
    "short gzip without a length": reply(body=PACKED[:-4], Content_Encoding="gzip", length=False),
    "short deflate": reply(body=zlib.compress(BODY)[:-300], Content_Encoding="deflate"),
    **{str(status): reply(status) for status in (408, 429, 500, 502, 503, 504)},
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_passing_fault_is_tried_again_but_not_for_ever(serve, pauses, kind):
    server = serve(BROKEN[kind])
    with pytest.raises(FaultError, match=rf"({kind}|cut short).* tried 5 times"):
        fetch(server.url)
    assert len(server.targets) == 5
    assert pauses == [1, 2, 4]
    assert fetch(serve(BROKEN[kind], BROKEN[kind], reply()).url) == WHOLE


def test_nothing_remains_of_a_longer_attempt(serve):
    assert fetch(serve(reply(body=BODY * 99)[:-9], reply()).url) == WHOLE


@pytest.mark.parametrize(
    ("asked", "timeout", "expected"),
    [(7, 300, [7]), (86400, 300, [60]), (50, 5, [5]), ("Thu, 01 Jan 1970 00:00:09 GMT", 300, [9]), ("soon", 300, [])],
)
def test_retry_after_is_honoured_within_bounds(serve, pauses, asked, timeout, expected):
    assert fetch(serve(reply(429, Retry_After=asked), reply()).url, timeout=timeout) == WHOLE
    assert pauses == expected


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (reply(206, BODY[:900], Content_Range="bytes 0-899/5000"), FaultError, "only a part"),
        (reply(206), FaultError, "only a part"),
        (reply(200, BODY[:900], Content_Range="bytes 0-899/5000"), FaultError, "only a part"),
        (reply(202), FaultError, "not ready"),
        (reply(203), RefusedError, "203"),
        (reply(204, b""), RefusedError, "204"),
        (reply(304, b""), RefusedError, "304"),
        (reply(302), RefusedError, "302"),
        (reply(401), RefusedError, "401"),
        (reply(Content_Encoding="br"), RefusedError, "'br'"),
        (reply(body=b"\n<!DOCTYPE HTML>\n<form>x,y</form>"), RefusedError, "login page"),
        (reply(302, Location="file:///a.csv"), RefusedError, "neither http nor https"),
        (reply(302, Location="http://[a/a.csv"), RefusedError, "not a valid URL"),
    ],
    ids=range(13),
)
def test_what_is_not_the_file_is_not_analysed(serve, answer, kind, words):
    server = serve(answer)
    with pytest.raises(kind, match=words):
        fetch(server.url)
    assert len(server.targets) == 1


def test_redirects_in_a_circle_are_refused(serve):
    with pytest.raises(RefusedError, match="redirects more than 10"):
        fetch(serve(reply(302, Location="/a.csv")).url)


def test_spaces_and_accents_are_encoded_once(serve):
    server = serve(reply(302, Location="../März 26/b%2Fc.csv?wer=ö ü"), reply())
    assert fetch(f"http://{server.address}/prêts 2026/a%20b.csv?q=é è&sig=a%2Bb+c") == WHOLE
    assert server.targets == [
        "/pr%C3%AAts%202026/a%20b.csv?q=%C3%A9%20%C3%A8&sig=a%2Bb+c",
        "/M%C3%A4rz%2026/b%2Fc.csv?wer=%C3%B6%20%C3%BC",
    ]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_login_follows_a_redirect_on_the_same_server(serve, status):
    server = serve()
    server.replies[:0] = [reply(status, Location="/b.csv"), reply(status, Location=server.url)]
    assert fetch(with_login(server.url)) == WHOLE
    assert logins(server) == [basic("me:pw")] * 3


@pytest.mark.parametrize(
    ("from_tls", "to_tls", "host", "kept"),
    [
        (False, True, "127.0.0.1", True),
        (True, False, "127.0.0.1", False),
        (False, False, "127.0.0.1", False),
        (True, True, "127.0.0.1", False),
        (False, False, "localhost", False),
    ],
)
def test_a_login_reaches_another_server_only_on_the_step_up_to_https(serve, from_tls, to_tls, host, kept):
    second = serve(tls=to_tls)
    first = serve(reply(302, Location=second.url.replace("127.0.0.1", host)), tls=from_tls)
    assert fetch(with_login(first.url)) == WHOLE
    assert logins(second) == [basic("me:pw") if kept else None]


def test_a_login_is_dropped_for_another_host_on_the_same_port(serve):
    server = serve()
    server.replies[:0] = [reply(302, Location=server.url.replace("127.0.0.1", "localhost"))]
    assert fetch(with_login(server.url)) == WHOLE
    assert logins(server) == [basic("me:pw"), None]


def test_a_certificate_that_the_system_does_not_trust_is_a_fault(serve, monkeypatch, pauses):
    server = serve(tls=True)
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(FaultError, match="certificate verify failed"):
        fetch(server.url)
    assert server.targets == pauses == []


@pytest.mark.parametrize("written", ["http://clerk:p%40s%2F@{}", "clerk:p@s/@{}", "http://clerk:p@s/@{}/"])
def test_http_goes_through_the_proxy_with_its_login(serve, monkeypatch, written):
    proxy, origin = serve(), serve()
    monkeypatch.setenv("http_proxy", written.format(proxy.address))
    assert fetch(with_login(origin.url)) == WHOLE
    assert (proxy.targets, origin.targets) == ([origin.url], [])
    assert logins(proxy, "Proxy-Authorization") == [basic("clerk:p@s/")]
    assert logins(proxy) == [basic("me:pw")]


def test_https_is_tunnelled_and_each_login_reaches_only_its_own_server(serve, monkeypatch):
    proxy = serve()
    origin = proxy.behind = serve(tls=True)
    monkeypatch.setenv("HTTPS_PROXY", f"http://clerk:word@{proxy.address}")
    assert fetch(with_login(origin.url)) == WHOLE
    assert proxy.targets == [origin.address]
    assert logins(proxy, "Proxy-Authorization") + logins(proxy) == [basic("clerk:word"), None]
    assert logins(origin, "Proxy-Authorization") + logins(origin) == [None, basic("me:pw")]


def test_no_proxy_is_asked_again_at_each_redirect(serve, monkeypatch):
    inside, outside = serve(), serve()
    proxy = serve(reply(302, Location=inside.url))
    monkeypatch.setenv("http_proxy", f"http://clerk:word@{proxy.address}")
    monkeypatch.setenv("no_proxy", inside.address)
    assert fetch(outside.url) == WHOLE
    assert (proxy.targets, inside.targets) == ([outside.url], ["/a.csv"])
    assert logins(inside, "Proxy-Authorization") == [None]


@pytest.mark.parametrize(("scheme", "words"), [("http", "through the proxy: .*refused"), ("socks5", "http_proxy is")])
def test_a_fault_of_the_proxy_is_named_without_its_password(serve, monkeypatch, scheme, words):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"{scheme}://clerk:hunter2@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(FaultError, match=words) as caught:
            fetch(serve().url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("password", ["p@ss/w#r?d:1", "100%", "é ü+&", "50%25@"])
def test_a_password_from_a_variable_arrives_as_it_is(serve, monkeypatch, password):
    server = serve()
    monkeypatch.setenv("PW", password)
    loaded = load_spec({"data": with_login(server.url, "me:${PW}"), "model": {"formula": "y ~ x"}})
    assert fetch(loaded.spec.data.path) == WHOLE
    assert logins(server) == [basic(f"me:{password}")]
    assert f"path: {server.url}\n" in loaded.recorded


@pytest.mark.parametrize(
    "answer", [b"", reply(503), reply(403), b"HTTP/1.1 500 No\r\nbad header\r\n\r\n"], ids=range(4)
)
def test_no_secret_reaches_a_message_or_any_log(serve, caplog, answer):
    server = serve(reply(302, Location="/b.csv?signature=hunter3"), answer)
    url = with_login(server.url, "me:hunter1") + "?t=hunter2"
    with caplog.at_level(logging.DEBUG), pytest.raises((FaultError, RefusedError)) as caught:
        reportgen.run({"data": url, "model": {"formula": "y ~ x"}})
    assert server.url in str(caught.value)
    assert "hunter" not in str(caught.value) + caplog.text


def test_a_url_that_cannot_be_parsed_is_not_shown(serve):
    with pytest.raises(RefusedError, match="not a valid URL") as caught:
        fetch(with_login(serve().url, "me:hunter/2#x"))
    assert "hunter" not in str(caught.value)


def test_urllib3_is_loaded_only_for_a_download():
    code = "import sys, reportgen.data.load, reportgen.cli; print('urllib3' in sys.modules)"
    root = Path(reportgen.__file__).parent.parent
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root).stdout == "False\n"
