"""A stand-in for one of PUBG's hosts, on loopback."""

import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import run


def make_certificate(folder):
    """Returns the certificate's file. Its key is beside it."""
    certificate = folder / "mock.pem"
    run(
        *("openssl", "req", "-x509", "-nodes", "-days", 1, "-subj", "/CN=mock"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
        *("-addext", "subjectAltName=IP:127.0.0.1,IP:127.0.0.2"),
        *("-out", certificate, "-keyout", certificate.with_suffix(".key")),
    )
    return certificate


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers), time.monotonic()))
        answers = self.server.answers.get(self.path, [Answer(404)])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        self.send_response_only(answer.status)
        for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)


class MockHost(ThreadingHTTPServer):
    """Gives each path's `answers` in turn, and repeats the last."""

    def __init__(self, certificate, host="127.0.0.1", port=0):
        super().__init__((host, port), Handler)
        self.answers, self.requests, self.connections = {}, [], 0
        self.port = self.server_address[1]
        self.url = f"https://{host}:{self.port}"
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def server_bind(self):
        # The inherited method would look the address up by name.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def get_request(self):
        connection, address = self.socket.accept()
        self.connections += 1
        return self.tls.wrap_socket(connection, server_side=True), address

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
