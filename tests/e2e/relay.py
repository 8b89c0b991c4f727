"""A seeded UDP relay on loopback, which stands in for a bad network."""

import random
import selectors
import socket
import threading
from collections import Counter

LOOPBACK = "127.0.0.1"


def bound_socket():
    endpoint = socket.socket(type=socket.SOCK_DGRAM)
    endpoint.bind((LOOPBACK, 0))
    return endpoint


class Relay:
    """Forwards datagrams between any clients and one server, inside a `with` block.

    `loss`, `duplication` and `reordering` are each datagram's chances, in both directions. Nothing
    passes while `outage` is set. The relay sets it by itself, once, at the first datagram from the
    server for which `cut_at` is true, and that datagram is the first to be lost.
    """

    def __init__(self, server_port, seed=0, loss=0, duplication=0, reordering=0, cut_at=None):
        self.outage = False
        self.harm = Counter()  # how many datagrams were "lost", "duplicated" and "reordered"
        self.clients = []  # the address of each socket that has called, also during an outage
        self.delivered = []  # (the client's place in `clients`, datagram), toward the server
        self._server = (LOOPBACK, server_port)
        self._chances = {"lost": loss, "duplicated": duplication, "reordered": reordering}
        self._cut_at = cut_at
        self._random = random.Random(seed)
        self._front = bound_socket()
        self._backs = []  # a socket for each client, so that the server can tell them apart
        self._held = {}  # by route: a datagram that waits to be overtaken
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._front, selectors.EVENT_READ)
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.address = f"{LOOPBACK}:{self._front.getsockname()[1]}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._thread.join()
        for resource in (self._selector, self._front, *self._backs):
            resource.close()

    def _run(self):
        while not self._stopping:
            for key, _ in self._selector.select(0.02):
                datagram, sender = key.fileobj.recvfrom(65536)
                if key.fileobj is self._front:
                    self._from_client(datagram, sender)
                else:
                    self._from_server(datagram, key.data)

    def _from_client(self, datagram, address):
        if address not in self.clients:
            self._backs.append(bound_socket())
            self._selector.register(self._backs[-1], selectors.EVENT_READ, address)
            self.clients.append(address)
        client = self.clients.index(address)
        for copy in self._damage(datagram, ("from", address)):
            self.delivered.append((client, copy))
            self._backs[client].sendto(copy, self._server)

    def _from_server(self, datagram, address):
        if self._cut_at and self._cut_at(datagram):
            self._cut_at, self.outage = None, True
        for copy in self._damage(datagram, ("to", address)):
            self._front.sendto(copy, address)

    def _damage(self, datagram, route):
        """Returns the datagrams that leave when this one arrives."""
        if self.outage or self._befalls("lost"):
            return []
        if route not in self._held and self._befalls("reordered"):
            self._held[route] = datagram
            return []
        overtaken = [self._held.pop(route)] if route in self._held else []
        return [datagram] * (2 if self._befalls("duplicated") else 1) + overtaken

    def _befalls(self, harm):
        befalls = self._random.random() < self._chances[harm]
        self.harm[harm] += befalls
        return befalls
