"""What someone without an invite can read or do, on the way between a player and the server."""

import json
import os
import socket
import struct
import subprocess
from contextlib import ExitStack

import msgpack
import pytest

from harness import PATIENCE_S, SIMTRACE, SIMTRACED, Daemon, query, scalar, simtrace, wait_for
from protocol_client import RELIABLE, UNSEQUENCED, Action, Client, Disconnected
from relay import Relay, bound_socket
from sealed_client import SealedClient

WALK, FIRE = Action(forward=1), Action(fire=True)
EPISODES = 4
HANDSHAKE_TIMEOUT_S = 5


class Tap(Relay):
    """A relay that keeps every datagram, and passes each through `meddle(datagram, way)`."""

    def __init__(self, port, meddle=lambda datagram, _: [datagram]):
        super().__init__(port)
        self.heard = []
        self._meddle = meddle

    def _damage(self, datagram, route):
        self.heard.append(datagram)
        return self._meddle(datagram, route[0])

    def redirect(self, port):
        self._server = (self._server[0], port)


def hashes(store, tag):
    sql = """SELECT seed, status, state_hash FROM episodes JOIN frames USING (episode_id)
             WHERE tag = ? ORDER BY seed, sim_frame"""
    return query(store, sql, tag)


def play(invite, address, tag):
    flags = ["--episodes", EPISODES, "--noise", 0.3, "--tag", tag]
    return [SIMTRACE, "bots", "--invite", invite, "--server", address, *flags]


@pytest.fixture
def player(gated, invite):
    return invite("player")


@pytest.fixture
def undisturbed(gated, player, store):
    simtrace(*play(player, gated.address, "undisturbed")[1:])
    return hashes(store, "undisturbed")


@pytest.mark.parametrize("sealed", [True, False])
def test_no_action_name_or_token_is_readable_unless_invites_are_off(
    start_daemon, invite, store, sealed
):
    player = invite("name-of-a-person")
    daemon = start_daemon("--no-capture", *["--require-invites"] * sealed)
    with Tap(daemon.port) as tap:
        flags = ["--server", tap.address, *["--invite", player] * sealed]
        simtrace("bots", *flags, "--episodes", 1, "--noise", 1)
        hello = {"client_name": "name-of-a-person"}
        client = (
            SealedClient(player, tap.address, **hello) if sealed else Client(tap.address, **hello)
        )
        with client:
            token = client.join().joined["token"]
    wire = b"".join(tap.heard)
    turns = query(
        store, "SELECT DISTINCT look_yaw FROM frames WHERE look_yaw != round(look_yaw, 2)"
    )
    assert len(turns) > 20
    telltales = [b"\xca" + struct.pack(">f", turn["look_yaw"]) for turn in turns]
    telltales += [b"actions", b"steps", b"name-of-a-person", token.encode()]
    assert {telltale in wire for telltale in telltales} == {not sealed}


def altered(packet):
    return packet[:-17] + bytes([packet[-17] ^ 1]) + packet[-16:]


FORGERIES = {
    "plaintext": lambda client, other, data, channel: data,
    "random": lambda client, other, data, channel: os.urandom(len(data) + 24),
    "empty": lambda client, other, data, channel: b"",
    "altered": lambda client, other, data, channel: altered(client.seal(data, channel)),
    "from another connection": lambda client, other, data, channel: other.seal(data, channel),
    "repeated": lambda client, other, data, channel: client.sent[-1],
}


@pytest.mark.parametrize("channel", [RELIABLE, UNSEQUENCED])
def test_a_forged_packet_only_forces_a_reconnect(gated, player, store, channel):
    for kind, forge in FORGERIES.items():
        with SealedClient(player) as client, SealedClient(player) as other:
            for seat in (other.join(), client.join(tag=kind)):
                seat.step(WALK)
            data = msgpack.packb(["actions", [seat.entry(FIRE)]])
            client.send_raw(forge(client, other, data, channel), channel)
            with pytest.raises(Disconnected):
                seat.step(WALK)
            assert client.goodbye is None, kind
        with SealedClient(player) as client:
            resumed = client.resume(seat.joined["token"])
            assert resumed.step(WALK).frame == 1, kind
            assert resumed.abort()["code"] == "saved", kind
    assert scalar(store, "SELECT COUNT(*) FROM frames") >= 2 * len(FORGERIES)
    assert scalar(store, "SELECT SUM(fire_pressed) FROM frames") == 0


def test_a_repeated_unreliable_packet_is_ignored(gated, player):
    with SealedClient(player) as client:
        # It acts for a seat that does not exist yet, so only its repeat could have an effect.
        client.send("actions", [[5, -1, 0, [FIRE]]], UNSEQUENCED)
        recorded = client.sent[-1]
        client.join()
        seat = client.join(seat=5)
        client.send_raw(recorded, UNSEQUENCED)
        client.send_raw(recorded, RELIABLE)
        assert seat.step(WALK, WALK).shots_fired == 0


def test_a_whole_recorded_session_starts_nothing(gated, player, store):
    with SealedClient(player) as client:
        seat = client.join()
        seat.step(WALK, FIRE)
        seat.abort()
    with Client(gated.address, hello=False) as replayer:
        for packet in client.sent:
            replayer.send_bytes(packet)
        heard = []
        replayer.unpack = lambda packet: heard.append(packet) or ("unknown", None)
        with pytest.raises(Disconnected):
            replayer.wait(lambda: len(heard) > 1)
    assert [msgpack.unpackb(packet)[0] for packet in heard] in ([], ["answer"])
    assert gated.status()["seats"]["playing"] == 0
    assert scalar(store, "SELECT COUNT(*) FROM episodes") == 1


@pytest.mark.parametrize("way", ["from", "to"])
def test_bots_record_the_same_through_a_relay_that_alters_and_repeats(
    gated, player, store, undisturbed, way
):
    passed = []

    def meddle(datagram, direction):
        if direction != way or len(datagram) < 60 or b"noise" in datagram:
            return [datagram]
        passed.append(datagram)
        return [altered(datagram)] if len(passed) in (20, 50, 80) else [datagram, datagram]

    with Tap(gated.port, meddle) as tap:
        simtrace(*play(player, tap.address, "meddled")[1:])
    assert len(tap.clients) > 1
    assert hashes(store, "meddled") == undisturbed


def test_refusals_that_anyone_could_send_do_not_end_a_session(
    gated, player, spawn, store, tmp_path, undisturbed
):
    other = tmp_path / "other"
    simtrace("invite", other, "player")
    impostor = Daemon(
        spawn(SIMTRACED, other, "--listen", "127.0.0.1:0", "--require-invites", "--no-capture"),
        other,
    )

    def meddle(datagram, direction):
        if direction == "to" and len(datagram) > 60 and len(tap.heard) > 100 and not cut:
            cut.append(datagram)
            tap.redirect(impostor.port)
            return [altered(datagram)]
        return [datagram]

    def refusals():
        return sum(b"wrong_server" in datagram for datagram in tap.heard)

    cut = []
    with Tap(gated.port, meddle) as tap:
        bots = spawn(*play(player, tap.address, "refused"))
        wait_for(lambda: refusals() >= 3 or bots.poll() is not None)
        assert bots.poll() is None
        tap.redirect(gated.port)
        assert bots.wait(PATIENCE_S) == 0
    assert hashes(store, "refused") == undisturbed


def test_a_closed_port_is_waited_out_and_then_explained(start_daemon, invite, spawn):
    player = invite("player")
    daemon = start_daemon("--require-invites", "--no-capture", "--grace", 0)
    flags = ["--invite", player, "--server", daemon.address, "--pace", "realtime", "--json"]
    bots = spawn(SIMTRACE, "bots", *flags, "--episodes", 1, stderr=subprocess.PIPE)
    wait_for(lambda: daemon.status()["seats"]["playing"])
    daemon.kill()
    # Keeps the port from other programs. Being connected, it refuses as a closed one does.
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind((daemon.host, daemon.port))
        holder.connect(holder.getsockname())
        summary = json.loads(bots.communicate(timeout=PATIENCE_S)[0])
        again = simtrace("bots", *flags, "--episodes", 1, status=1).stderr
    assert (
        summary["seconds"] > 5
        and "Check your network, or ask the server's owner" in summary["error"]
    )
    assert "whether it is running and its firewall" in again


def test_strangers_get_no_data_little_time_and_no_way_to_lock_others_out(gated, player):
    with Tap(gated.port) as tap, Client(tap.address, hello=False) as stranger:
        stranger.send("join", {"seat": 0})
        assert stranger.wait_disconnected()["code"] == "invite_required"
    assert not stranger.welcome and not stranger.seats
    dial = tap.heard[0]

    # More than ENet has peers: callers that never finish connecting, and then ones that idle.
    with ExitStack() as stack:
        callers = [stack.enter_context(bound_socket()) for _ in range(16)]
        for number in range(100):
            for caller in callers:
                connect_id = struct.pack(">I", number)
                caller.sendto(dial[:-8] + connect_id + dial[-4:], (gated.host, gated.port))
            for caller in callers:
                caller.settimeout(PATIENCE_S)
                while caller.recv(2048)[-4:] != connect_id:
                    pass
    idlers = [Client(gated.address, hello=False) for _ in range(70)]
    assert gated.status()["connections"] == 0
    simtrace("bots", "--invite", player, "--episodes", 1)
    # It answers every ping, so only the handshake's own limit can end it.
    assert idlers[-1].wait_disconnected(patience_s=6 * HANDSHAKE_TIMEOUT_S) is None
