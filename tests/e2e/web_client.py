"""A `simtrace web` for the tests, and a client that talks to it as the page does."""

import http.client
import itertools
import json
import select
import socket
import subprocess
from contextlib import closing, suppress
from urllib.parse import urlencode

import msgpack
from websockets.client import ClientConnection
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from harness import PATIENCE_S, SIMTRACE
from protocol_client import PROTOCOL, RELIABLE, Client

DATA_ROUTES = [f"/api/{name}" for name in ("store", "episodes", "part", "events", "picture")]


class Gateway:
    """On a free loopback port. `tls` is the SSL context that trusts it, if it has a certificate."""

    def __init__(self, spawn, store, *flags, tls=None):
        command = [SIMTRACE, "web", store, "--listen", "127.0.0.1:0", "--json", *flags]
        self.process = spawn(*command, stderr=subprocess.PIPE)
        assert select.select([self.process.stdout], [], [], PATIENCE_S)[0]
        self.announcement = json.loads("".join(iter(self.process.stdout.readline, "}\n")) + "}")
        self.url = self.announcement["url"]
        self.origin = "/".join(self.url.split("/")[:3])
        self.address = self.announcement["listening"]
        self.port = int(self.address.split(":")[1])
        self.tls = tls

    def open_socket(self, source="127.0.0.1"):
        plain = socket.create_connection(("127.0.0.1", self.port), PATIENCE_S, (source, 0))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.tls.wrap_socket(plain, server_hostname="localhost") if self.tls else plain

    def request(self, path="/", method="GET", **headers):
        """Returns the response, with its `body`."""
        connection = http.client.HTTPConnection(self.address)
        with self.open_socket() as connection.sock:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
        return response

    def stop(self):
        """Returns what it has logged."""
        self.process.terminate()
        _, log = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0, log
        return log


class StoreBrowser:
    """Asks a gateway's store browser as its page does. A header that is None is left out."""

    def __init__(self, gateway):
        self.url = gateway.announcement["browse_url"]
        self.origin, _, self.key = self.url.partition("/#key=")
        self.port = int(self.origin.rpartition(":")[2])

    def send(self, path, method="GET", **headers):
        headers = {"Authorization": f"Bearer {self.key}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request(
            method, path, headers={k: v for k, v in headers.items() if v is not None}
        )
        return connection

    def request(self, path, method="GET", **headers):
        """Returns the response, with its `body`."""
        with closing(self.send(path, method, **headers)) as connection:
            response = connection.getresponse()
            response.body = response.read()
        return response

    def ask(self, route, **parameters):
        response = self.request(f"/api/{route}?{urlencode(parameters)}")
        assert response.status == 200, response.body
        return json.loads(response.body)


class WebClient(Client):
    """With an `invite` of None it only opens the socket. `status` is the upgrade's."""

    def __init__(self, gateway, invite="", hello=True, path="play", protocol="simtrace", **headers):
        self.welcome = self.goodbye = self.status = None
        self.seats, self.assets, self._chunks = {}, [], []
        self.channels = set()  # on which anything has come
        self._numbers = itertools.count()
        self._ended = False
        self._socket = gateway.open_socket()
        uri = parse_uri(f"ws://{gateway.address}/{path}")
        self._link = ClientConnection(uri, subprotocols=[protocol], max_size=None)
        request = self._link.connect()
        for name, value in {"Origin": gateway.origin, **headers}.items():
            if name in request.headers:
                del request.headers[name]
            if value is not None:
                request.headers[name] = value
        self._link.send_request(request)
        self._flush()
        self.wait(lambda: self.status)
        if self.status == 101 and invite is not None:
            self.send_frame(invite)
            if hello:
                self.send("hello", {"protocol": PROTOCOL, "timeout_s": 30})
                self.wait(lambda: self.welcome or self._ended)

    def close(self):
        self._socket.close()
        self._ended = True

    def send_frame(self, *pieces):
        """Sends one message, of text or of bytes, in as many fragments as there are pieces."""
        for i, piece in enumerate(pieces):
            is_text = isinstance(piece, str)
            first = self._link.send_text if is_text else self._link.send_binary
            send = self._link.send_continuation if i else first
            send(piece.encode() if is_text else piece, i == len(pieces) - 1)
        self._flush()

    def send_bytes(self, data, channel=RELIABLE):
        self.send_frame(bytes([channel]) + data)

    def poll(self, timeout_ms=0):
        self._socket.settimeout(max(timeout_ms, 1) / 1000)
        try:
            data = self._socket.recv(1 << 20)
        except TimeoutError:
            return
        except ConnectionError:
            data = b""
        self._link.receive_data(data)
        self._ended |= not data
        for event in self._link.events_received():
            if not isinstance(event, Frame):
                self.status = event.status_code
            elif event.opcode == Opcode.BINARY:
                self.channels.add(event.data[0])
                self.receive(*msgpack.unpackb(event.data[1:]))
            elif event.opcode == Opcode.CLOSE:
                self._ended = True
        self._flush()

    def _flush(self):
        self._socket.settimeout(PATIENCE_S)
        with suppress(OSError):  # the next poll finds out
            self._socket.sendall(b"".join(self._link.data_to_send()))
