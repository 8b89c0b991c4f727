"""A bad message gets the documented answer, and costs nobody but its sender."""

import json
import math
import random
import socket
from contextlib import suppress

import pytest
from msgpack import packb

from harness import PATIENCE_S, query, wait_for
from protocol_client import UNSEQUENCED, WINDOW, Action, Client, Disconnected

RUN = Action(forward=1)
KIB = 1024


def recorded(store, seat):
    """The episode's status and its frames' hashes."""
    episode_id = seat.joined["episode_id"]
    episodes = query(store, "SELECT status FROM episodes WHERE episode_id = ?", episode_id)
    sql = "SELECT state_hash FROM frames WHERE episode_id = ? ORDER BY sim_frame"
    hashes = [int(row["state_hash"], 16) for row in query(store, sql, episode_id)]
    return (episodes[0]["status"] if episodes else None), hashes


@pytest.fixture
def daemon(start_daemon, store):
    """A daemon with a bystander in mid-episode, who must be able to finish after the test."""
    daemon = start_daemon("--no-capture")
    with Client(daemon.address, timeout_s=3600) as bystander:
        seat = bystander.join(seat=0)
        seat.step(RUN, RUN, RUN)
        yield daemon
        seat.step(RUN, RUN, RUN)
        assert seat.abort()["code"] == "saved"
    assert recorded(store, seat) == ("complete", [seat.steps[n].state_hash for n in range(6)])
    daemon.stop()


def hello(**fields):
    return packb(["hello", {"protocol": 1, **fields}])


def join(**fields):
    return packb(["join", {"seat": 1, **fields}])


def actions(*actions, first_frame=2):
    return packb(["actions", [[0, -1, first_frame, actions]]])


def nested(levels):
    """A harmless message whose arrays are this deep, counting the outermost."""
    return b"\x93" + packb("actions") + packb([]) + b"\x91" * (levels - 1) + b"\x00"


def padded(size):
    """A harmless message of exactly this size."""
    head = b"\x93" + packb("actions") + packb([]) + b"\xc6"
    padding = size - len(head) - 4
    return head + padding.to_bytes(4, "big") + bytes(padding)


FIRST_MESSAGES = {
    "protocol 0": (hello(protocol=0), "version"),
    "protocol 2": (hello(protocol=2), "version"),
    "protocol 2 with other types": (hello(protocol=2, client_name=[]), "version"),
    "protocol 2^32 + 1": (hello(protocol=2**32 + 1), "bad_message"),
    "no protocol": (packb(["hello", {}]), "bad_message"),
    "protocol as text": (hello(protocol="1"), "bad_message"),
    "long client_name": (hello(client_name="n" * 65), "bad_message"),
    "timeout_s 0": (hello(timeout_s=0), "bad_message"),
    "timeout_s 3601": (hello(timeout_s=3601), "bad_message"),
    "join": (join(), "out_of_order"),
    "actions": (actions(RUN), "out_of_order"),
    "abort": (packb(["abort", {"seat": 0}]), "out_of_order"),
    "resume": (packb(["resume", {"seat": 0, "token": "0"}]), "out_of_order"),
    "array of 2^32 - 1 items": (bytes.fromhex("ddffffffff"), "bad_message"),
}

MALFORMED = {
    "empty packet": b"",
    "array of 2^32 - 1 items": bytes.fromhex("ddffffffff"),
    "map of 2^32 - 1 items": b"\x92\xa4join" + bytes.fromhex("dfffffffff"),
    "text of 2^32 - 1 bytes": bytes.fromhex("92dbffffffff"),
    "reserved byte": b"\xc1",
    "truncated": join(seed=2**40)[:-1],
    "trailing byte": actions(RUN) + b"\x00",
    "two messages": join() + join(seat=2),
    "33 levels": nested(33),
    "60000 levels": nested(60000),
    "JSON": b'["join", {"seat": 1}]',
    "a map": packb({"join": {"seat": 1}}),
    "no body": packb(["join"]),
    "type as a number": packb([1, {}]),
    "unknown type": packb(["teleport", {}]),
    "a server's type": packb(["steps", []]),
    "join as an array": packb(["join", [1]]),
    "join without a seat": packb(["join", {}]),
    "seat as text": join(seat="1"),
    "fractional seed": join(seed=0.5),
    "seed 2^63": join(seed=2**63),
    "NaN seed": join(seed=math.nan),
    "width 2^32 + 8": join(width=2**32 + 8, height=8),
    "unknown mode": join(mode="input-replay"),
    "unknown pace": join(pace="fast"),
    "flag 2": join(capture=2),
    "invalid UTF-8": join(tag="??").replace(b"??", b"\xc3\x28"),
    "overlong UTF-8": join(tag="??").replace(b"??", b"\xc0\xaf"),
    "UTF-8 surrogate": join(tag="???").replace(b"???", b"\xed\xa0\x80"),
    "NUL in text": join(tag="a\0b"),
    "escape in text": join(tag="\x1b[2J"),
    "long tag": join(tag="t" * 129),
    "long scenario": join(scenario="s" * 65),
    "long settings": join(settings=json.dumps({"k": "v" * 504})),
    "abort without a seat": packb(["abort", {}]),
    "resume without a token": packb(["resume", {"seat": 1}]),
    "actions as a map": packb(["actions", {}]),
    "short entry": packb(["actions", [[0, -1, 2]]]),
    "65 actions in an entry": actions(*[RUN] * (WINDOW + 1)),
    "short action": actions(RUN[:5]),
    "move as text": actions(Action(forward="1")),
    "nil move": actions(Action(forward=None)),
    "negative frame": actions(RUN, first_frame=-1),
    "float32 NaN": packb(["actions", [[0, -1, 2, [Action(math.nan)]]]], use_single_float=True),
    **{
        f"{value} {field}": actions(Action(**{field: value}))
        for field in ("right", "forward", "yaw", "pitch")
        for value in (math.nan, math.inf, -math.inf)
    },
}

LATER_MESSAGES = {
    **{name: (data, "bad_message") for name, data in MALFORMED.items()},
    "64 KiB and a byte": (padded(64 * KIB + 1), "too_large"),
    "256 KiB": (padded(256 * KIB), "too_large"),
    "second hello": (hello(), "out_of_order"),
    "join on a seat in use": (join(seat=0), "out_of_order"),
    "resume on a seat in use": (packb(["resume", {"seat": 0, "token": "0"}]), "out_of_order"),
    "gap": (actions(RUN, first_frame=3), "out_of_order"),
    "65 frames ahead": (
        packb(["actions", [[0, -1, 2, [RUN] * WINDOW], [0, -1, 2 + WINDOW, [RUN]]]]),
        "out_of_order",
    ),
}


@pytest.mark.parametrize(("data", "code"), FIRST_MESSAGES.values(), ids=FIRST_MESSAGES)
def test_a_bad_first_message_gets_its_goodbye(daemon, data, code):
    with Client(daemon.address, hello=False) as client:
        client.send_bytes(data)
        assert client.wait_disconnected()["code"] == code
        assert client.welcome is None


@pytest.mark.parametrize(("data", "code"), LATER_MESSAGES.values(), ids=LATER_MESSAGES)
def test_a_bad_message_gets_its_goodbye_and_leaves_its_episode_incomplete(daemon, data, code):
    with Client(daemon.address) as client:
        seat = client.join(seat=0)
        seat.step(RUN, RUN)
        client.send_bytes(data)
        goodbye = client.wait_disconnected()
    assert goodbye["code"] == code
    assert goodbye["message"]
    wait_for(lambda: recorded(daemon.store, seat)[0] == "incomplete")
    assert recorded(daemon.store, seat)[1] == [seat.steps[n].state_hash for n in range(2)]


def test_a_message_at_the_limits_of_size_and_depth_is_not_bad(daemon):
    with Client(daemon.address) as client:
        client.send_bytes(nested(32))
        client.send_bytes(padded(64 * KIB))
        assert client.join().latest.frame == -1


def test_a_client_that_never_says_hello_is_sent_away(daemon):
    with Client(daemon.address, hello=False) as client:
        assert client.wait_disconnected()["code"] == "out_of_order"


def test_a_packet_beyond_256_kib_is_never_read_and_its_sender_times_out(daemon):
    with Client(daemon.address) as client:
        seat = client.join(seat=0)
        client.send_bytes(padded(256 * KIB + 1))
        seat.act(RUN)  # stuck behind it
        assert client.wait_disconnected() is None
    with Client(daemon.address) as second:
        assert second.resume(seat.joined["token"]).latest.frame == -1


@pytest.mark.parametrize("size", [0, 1, 3, 48, 1400, 4096, 4097, 65507])
def test_a_datagram_of_junk_is_ignored(daemon, size):
    rng = random.Random(size)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        # The headers are those of a new peer, of the bystander, and of nobody.
        for header in (b"\x0f\xff", b"\x00\x00", b"\x80\x00", b""):
            sender.sendto((header + rng.randbytes(size))[:size], (daemon.host, daemon.port))
    with Client(daemon.address) as client:
        assert client.join().latest.frame == -1


def mutate(rng, message):
    data = bytearray(message)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 1, 2])] = rng.randbytes(rng.choice([0, 1, 1, 1, 2]))
    return bytes(data)


def test_a_mutated_message_is_either_obeyed_or_gets_a_goodbye(daemon):
    rng = random.Random(1)
    valid = [
        hello(client_name="mutant", timeout_s=30),
        join(seed=7, pace="realtime", lead=2, tag="tag", settings='{"a": 1}', width=64),
        actions(Action(0.5, -0.5, 1.5, 2.5, True, False), RUN, first_frame=0),
        packb(["abort", {"seat": 0}]),
        packb(["resume", {"seat": 2, "token": "0123456789abcdef" * 2}]),
    ]
    answers = set()
    for _ in range(300):
        with Client(daemon.address) as client:
            client.join(seat=0)
            client.send_bytes(mutate(rng, rng.choice(valid)))
            with suppress(Disconnected):
                client.resume("", seat=-(2**40))  # answered only if the connection lives
            answers.add(client.goodbye["code"] if client.goodbye else client.connected)
    assert {True, "bad_message", "out_of_order"} <= answers
    assert answers <= {True, "bad_message", "out_of_order", "version"}


@pytest.fixture
def control(daemon, monkeypatch):
    monkeypatch.chdir(daemon.store)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE_S)
        connection.connect("control.sock")
        yield connection


def replay(**fields):
    return json.dumps({"command": "replay", "seed": 0, **fields}).encode()


UNREADABLE_LINES = {
    "not JSON": b"status",
    "truncated": b'{"command": "status"',
    "trailing text": b'{"command": "stop"} x',
    "text after a NUL": b'{"command": "stop"}\0x',
    "not an object": b'["stop"]',
    "deep nesting": b"[" * 100000,
    "invalid UTF-8": b'{"command": "\xc3\x28"}',
    "NaN": replay(inputs=[[math.nan, 0, 0, 0, 0, 0, "0"]]),
}

BAD_REQUESTS = {
    "no command": b"{}",
    "command as a number": b'{"command": 1}',
    "unknown command": b'{"command": "dance"}',
    "delete of nothing": b'{"command": "delete"}',
    "replay of nothing": b'{"command": "replay"}',
    "inputs as text": replay(inputs="forward"),
    "short input": replay(inputs=[[0, 1]]),
    "hash that is not hexadecimal": replay(inputs=[[0, 0, 0, 0, 0, 0, "xyz"]]),
}


@pytest.mark.parametrize("line", UNREADABLE_LINES.values(), ids=UNREADABLE_LINES)
def test_a_control_line_that_is_no_json_object_gets_an_error_and_ends_its_connection(control, line):
    control.sendall(line + b"\n")
    with control.makefile() as replies:
        (failure,) = map(json.loads, replies)
    assert (sorted(failure), failure["status"]) == (["error", "status"], 2)


@pytest.mark.parametrize("line", BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_a_bad_control_request_gets_an_error_and_the_connection_goes_on(control, line):
    with control.makefile() as replies:
        control.sendall(line + b"\n")
        failure = json.loads(replies.readline())
        assert (sorted(failure), failure["status"]) == (["error", "status"], 2)
        control.sendall(b'{"command": "status", "id": 7}\n')
        status = json.loads(replies.readline())
        assert status["id"] == 7 and "error" not in status


def test_a_control_line_beyond_16_mib_ends_its_connection(control):
    with pytest.raises(ConnectionError):
        control.sendall(b" " * (32 * KIB * KIB))


def test_half_a_control_line_is_not_obeyed(control):
    control.sendall(b'{"command": "stop"}')
    control.shutdown(socket.SHUT_WR)
    assert control.recv(1) == b""


def test_a_client_that_asks_and_never_reads_is_dropped(daemon):
    with Client(daemon.address, timeout_s=3600) as deaf:

        def is_dropped():
            for _ in range(200):
                deaf.send("resume", {"seat": 1, "token": "none"}, UNSEQUENCED)
            return daemon.status()["connections"] == 1

        # Sooner than its ration of resumes, of over 8,000, would have it sent away.
        assert any(is_dropped() for _ in range(40))
