"""A TCP relay on loopback, which can delay what it carries and cut its connections."""

import queue
import random
import socket
import threading
import time
from contextlib import contextmanager, suppress


class TcpRelay:
    """Each piece takes half the round trip, give or take the jitter, and none overtakes another."""

    def __init__(self, port, round_trip_s=0.0, jitter_s=0.0):
        self.round_trip_s, self.jitter_s = round_trip_s, jitter_s
        self.is_down = False  # then it hangs up on newcomers
        self._target = ("127.0.0.1", port)
        self._weather = random.Random(0)
        self._sockets = []
        self._flowing = []  # for each connection, an event for each direction
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        self._start(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()

    def cut(self):
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as each:
                each.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def held(self, to_server=True, to_client=True):
        """The present connections deliver nothing meanwhile, not even their closing."""
        events = [pair[i] for pair in self._flowing for i in (0, 1) if (to_server, to_client)[i]]
        for event in events:
            event.clear()
        try:
            yield
        finally:
            for event in events:
                event.set()

    def _start(self, job, *arguments):
        def until_cut():
            with suppress(OSError):
                job(*arguments)

        threading.Thread(target=until_cut, daemon=True).start()

    def _accept(self):
        while near := self._listener.accept()[0]:
            if self.is_down:
                near.close()
                continue
            far = socket.create_connection(self._target)
            self._sockets += [near, far]
            events = threading.Event(), threading.Event()
            self._flowing.append(events)
            for source, sink, flowing in ((near, far, events[0]), (far, near, events[1])):
                flowing.set()
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                flights = queue.SimpleQueue()
                self._start(self._launch, source, flights)
                self._start(self._land, flights, sink, flowing)

    def _launch(self, source, flights):
        try:
            while piece := source.recv(65536):
                jitter_s = self._weather.uniform(-self.jitter_s, self.jitter_s)
                flights.put((time.monotonic() + self.round_trip_s / 2 + jitter_s, piece))
        finally:
            flights.put(None)

    def _land(self, flights, sink, flowing):
        for due, piece in iter(flights.get, None):
            time.sleep(max(due - time.monotonic(), 0))
            flowing.wait()
            sink.sendall(piece)
        flowing.wait()
        sink.shutdown(socket.SHUT_WR)
