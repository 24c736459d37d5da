"""A reverse proxy on loopback that ends TLS, as one in front of `feedscout serve` does."""

import ssl
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme


class TlsProxy(ThreadingHTTPServer):
    """Passes what is under `root` to the port `behind`. It sets no forwarding header, and replaces `Host`."""

    def __init__(self, name, root, behind):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        trustme.CA().issue_cert(name).configure_cert(tls)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.root, self.behind, self.url = root, behind, f"https://{name}:{self.server_address[1]}{root}"

    def handle_error(self, *_):
        """A browser drops its first connections, over the unknown certificate."""


class _Forwarder(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith(f"{self.server.root}/"):
            self.send_error(404)
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name not in ("Host", "Connection")}
        with closing(HTTPConnection("127.0.0.1", self.server.behind, timeout=60)) as connection:
            connection.request(self.command, self.path.removeprefix(self.server.root), body, headers)
            reply = connection.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
