import http.server
import ssl
import subprocess
import threading

import pytest

from kithguard.core import limits
from kithguard.gateway import fetch
from tests.support.moderators import noise
from tests.support.needs import program


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A trusted https server. Gives its host and the paths that it was asked for."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *options.split(), "-keyout", key, "-out", certificate], check=True)
    monkeypatch.setattr(fetch, "_trusted", lambda: ssl.create_default_context(cafile=certificate))
    asked = []

    class Pages(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response({"/moved": 302, "/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/image")
            self.end_headers()
            self.wfile.write(noise().ljust(limits.IMAGE_BYTES + 1 if self.path == "/huge" else 0))

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


async def status_of(gateway, url):
    return (await gateway.http.post("/v1/moderate", json={"image": url, "prompt": "a lake"})).status_code


async def test_a_listed_host_is_fetched_without_following_it_elsewhere(site, start_gateway):
    host, asked = site
    gateway = await start_gateway(image_host=[host])
    paths = {"/image": 200, "/moved": 400, "/gone": 400, "/huge": 413}
    assert {path: await status_of(gateway, f"https://{host}{path}") for path in paths} == paths
    assert asked == list(paths)


async def test_nothing_else_is_fetched(site, start_gateway):
    host, asked = site
    assert await status_of(await start_gateway(), f"https://{host}/image") == 400
    assert await status_of(await start_gateway(image_host=[host]), f"http://{host}/image") == 400
    other = await start_gateway(image_host=["localhost", "127.0.0.1"])
    for url in (f"https://{host}/image", f"https://localhost@{host}/image"):
        assert await status_of(other, url) == 400
    assert asked == []
