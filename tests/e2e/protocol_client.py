"""A small client for simtraced, written from docs/reference/protocol.md and simulation.md.

with Client("127.0.0.1:7430") as client:
    seat = client.join(seed=7)
    while not seat.latest.last:
        seat.step(Action(forward=1))
    print(seat.wait_closed()["end_reason"])
"""

import itertools
import time
from typing import NamedTuple

import enet
import msgpack

PROTOCOL = 1
RELIABLE, UNSEQUENCED = 0, 1  # the channels
WINDOW = 64  # how many actions may be ahead of a world
PATIENCE_S = 180  # only a bound on a hang


class Action(NamedTuple):
    right: float = 0
    forward: float = 0
    yaw: float = 0
    pitch: float = 0
    jump: bool = False
    fire: bool = False


class Pawn(NamedTuple):
    id: int
    x: float
    y: float
    z: float
    pitch: float
    yaw: float
    vx: float
    vy: float
    vz: float
    grounded: bool


class Actor(NamedTuple):
    name: str
    mesh: str
    size: list
    pose: list
    flags: int
    color: int
    checker_cm: float
    texture: str
    texture_cm: float


class Step(NamedTuple):
    """The result of one frame, as one seat sees it."""

    frame: int
    world_frame: int
    pawn: Pawn
    actors: list  # that have changed
    last: bool
    filled: bool
    collision: bool
    reward: float
    state_hash: int
    shots_fired: int
    shots_hit: int
    last_shot_actor: int
    early_frames: int
    filled_frames: int
    total_reward: float
    task: list | None = None


class Disconnected(Exception):
    """The connection ended while the client was waiting for something else."""


def known(kind, items):
    """Builds a named tuple, without the trailing items that a later version may add."""
    return kind(*items[: len(kind._fields)])


class Seat:
    """One pawn for one episode. Its attributes fill in as its client is serviced."""

    def __init__(self, client, number):
        self.client = client
        self.number = number
        self.messages = []  # the type of each message that named this seat, in order
        self.joined = self.ended = self.closed = None  # those messages' bodies
        self.scene = self.actors = None
        self.notes = []
        self.script_error = None
        self.steps = {}  # by frame; -1 is the starting state
        self.latest = None
        self.next_frame = 0

    def act(self, *actions, first_frame=None, channel=RELIABLE):
        """Sends actions for consecutive frames, by default the next ones, and does not wait."""
        self.client.send("actions", [self.entry(*actions, first_frame=first_frame)], channel)

    def entry(self, *actions, first_frame=None):
        """This seat's part of an `actions` message."""
        first = self.next_frame if first_frame is None else first_frame
        self.next_frame = max(self.next_frame, first + len(actions))
        return [self.number, self.latest.world_frame if self.latest else -1, first, actions]

    def step(self, *actions):
        """Plays in lockstep until the actions or the episode end, and returns the latest step."""
        for start in range(0, len(actions), WINDOW):
            self.act(*actions[start : start + WINDOW])
            if self.wait_frame(self.next_frame - 1).last:
                break
        return self.latest

    def abort(self):
        self.client.send("abort", {"seat": self.number})
        return self.wait_closed()

    def wait_frame(self, frame):
        self.client.wait(lambda: self.latest and (self.latest.frame >= frame or self.latest.last))
        return self.latest

    def wait_closed(self):
        return self.client.wait(lambda: self.closed)

    def _receive(self, kind, body):
        self.messages.append(kind)
        if kind == "joined":
            self.joined = body
            self.scene = msgpack.unpackb(body["scene"])
            self.actors = [known(Actor, actor) for actor in self.scene["actors"]]
        elif kind == "note":
            self.notes.append(body)
        elif kind == "script_error":
            self.script_error = body
        elif kind == "ended":
            self.ended = body
        elif kind == "closed":
            self.closed = body
        else:
            _, frame, (world_frame, pawns, actors, *_), *results = body
            # A seat that resumes after its end gets no `joined`, but its world has only one pawn.
            pawn = next(p for p in pawns if not self.joined or p[0] == self.joined["pawn"])
            step = self.steps[frame] = known(
                Step, [frame, world_frame, known(Pawn, pawn), actors, *results]
            )
            if not self.latest:
                self.next_frame = frame + 1
            if not self.latest or frame > self.latest.frame:
                self.latest = step


class Client:
    """One connection, serviced only inside `wait` and `poll`. Extra keywords go into `hello`."""

    def __init__(self, address, hello=True, **fields):
        host, port = address.rsplit(":", 1)
        self.welcome = self.goodbye = None
        self.connected = False
        self.seats = {}
        self.assets = []  # the offers
        self._chunks = []
        self._numbers = itertools.count()
        self._host = enet.Host(None, 1, 2, 0, 0)
        self._peer = self._host.connect(enet.Address(host.encode(), int(port)), 2)
        self._ended = False
        self.wait(lambda: self.connected)
        if hello:
            self.send("hello", {"protocol": PROTOCOL, **fields})
            self.wait(lambda: self.welcome)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Disconnects. Seats that are still playing wait for the grace period."""
        if self.connected:
            self._peer.disconnect_now()
            self.connected, self._ended = False, True

    def send(self, kind, body, channel=RELIABLE):
        self.send_bytes(msgpack.packb([kind, body]), channel)

    def send_bytes(self, data, channel=RELIABLE):
        flags = enet.PACKET_FLAG_RELIABLE if channel == RELIABLE else enet.PACKET_FLAG_UNSEQUENCED
        if self._peer.send(channel, enet.Packet(data, flags)) < 0:
            raise Disconnected(self.goodbye)
        self._host.flush()

    def request(self, kind, seat=None, **fields):
        """Sends a `join` or a `resume`, and returns its seat without waiting."""
        number = next(self._numbers) if seat is None else seat
        self.seats[number] = Seat(self, number)
        self.send(kind, {"seat": number, **fields})
        return self.seats[number]

    def join(self, **fields):
        """Returns a seat that has its starting state, or has `closed` if it was refused."""
        return self._answered(self.request("join", **fields))

    def resume(self, token, seat=None):
        return self._answered(self.request("resume", seat, token=token))

    def fetch(self, offer):
        data = b""
        while len(data) < offer["size"]:
            self.send("fetch", {"asset_id": offer["asset_id"], "offset": len(data)})
            data += self.wait(lambda: self._chunks).pop()["data"]
        return data

    def _answered(self, seat):
        self.wait(lambda: seat.latest or seat.closed)
        return seat

    def wait(self, condition, patience_s=PATIENCE_S):
        """Services the connection until `condition()` is true, and returns its value."""
        deadline = time.monotonic() + patience_s
        while not (value := condition()):
            if self._ended:
                raise Disconnected(self.goodbye)
            if time.monotonic() > deadline:
                raise TimeoutError(f"the server did not answer within {patience_s} s")
            self.poll(5)
        return value

    def wait_disconnected(self, patience_s=PATIENCE_S):
        """Returns the server's `goodbye`, or None if it sent none."""
        self.wait(lambda: self._ended, patience_s)
        return self.goodbye

    def poll(self, timeout_ms=0):
        """Handles at most one event."""
        event = self._host.service(timeout_ms)
        if event.type == enet.EVENT_TYPE_CONNECT:
            self.connected = True
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            self.connected, self._ended = False, True
        elif event.type == enet.EVENT_TYPE_RECEIVE:
            self.receive(*self.unpack(event.packet.data))

    def receive(self, kind, body, *_):
        if kind == "welcome":
            self.welcome = body
        elif kind == "goodbye":
            self.goodbye = body
        elif kind == "steps":
            for entry in body:
                self._seat(entry[0])._receive(kind, entry)
        elif kind == "asset":
            self.assets.append(body)
        elif kind == "chunk":
            self._chunks.append(body)
        elif kind in ("joined", "note", "script_error", "ended", "closed"):
            self._seat(body["seat"])._receive(kind, body)

    def unpack(self, packet):
        return msgpack.unpackb(packet)

    def _seat(self, number):
        if number not in self.seats:
            self.seats[number] = Seat(self, number)
        return self.seats[number]
