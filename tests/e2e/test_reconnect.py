"""libsimtrace's bots record the same data through a bad network as through a good one."""

import itertools
import json
import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest

from harness import PATIENCE_S, SIMTRACE, query, wait_for
from relay import Relay

BOTS, EPISODES = 4, 8


@pytest.fixture
def daemon(start_daemon):
    # No test outlasts this grace, so no seat expires, and no bot gives up by waiting it out.
    return start_daemon("--no-capture", "--grace", 3600)


@pytest.fixture
def start_bots(spawn):
    def start(address, tag, episodes=EPISODES):
        flags = ["--count", BOTS, "--episodes", episodes, "--noise", 0.3, "--tag", tag, "--json"]
        return spawn(SIMTRACE, "bots", "--server", address, *flags, stderr=subprocess.PIPE)

    return start


def finish(bots, status=0):
    output, errors = bots.communicate(timeout=PATIENCE_S)
    assert bots.returncode == status, output + errors
    return json.loads(output)


def recorded(store, tag):
    """(seed, status, each frame's hash) for every episode with the tag."""
    episodes = query(store, "SELECT * FROM episodes WHERE tag = ? ORDER BY seed", tag)
    sql = "SELECT state_hash FROM frames WHERE episode_id = ? ORDER BY sim_frame"
    return [(e["seed"], e["status"], query(store, sql, e["episode_id"])) for e in episodes]


@pytest.fixture
def on_a_clean_link(daemon, start_bots, store):
    assert finish(start_bots(daemon.address, "clean"))["goals"] == EPISODES
    episodes = recorded(store, "clean")
    assert [episode[:2] for episode in episodes] == [(n, "complete") for n in range(EPISODES)]
    return episodes


def test_a_lossy_link_changes_nothing_that_is_recorded(daemon, start_bots, store, on_a_clean_link):
    with Relay(daemon.port, seed=1, loss=0.03, duplication=0.1, reordering=0.02) as relay:
        assert finish(start_bots(relay.address, "lossy"))["episodes"] == EPISODES
    assert all(relay.harm[harm] for harm in ("lost", "duplicated", "reordered"))
    assert recorded(store, "lossy") == on_a_clean_link


def nth(n, word):
    """Picks the nth datagram that has the word in it."""
    counter = itertools.count(1)
    return lambda datagram: word in datagram and next(counter) == n


def test_bots_resume_after_an_outage_at_any_point(daemon, start_bots, store, on_a_clean_link):
    # An outage takes seconds to notice, so these all happen at once, each on a link of its own.
    cuts = {
        "at the first joined": nth(1, b"joined"),
        "in mid-episode": nth(50, b"steps"),
        "at the first ended": nth(1, b"ended"),
        "at the first closed": nth(1, b"closed"),
    }
    with ExitStack() as stack:
        relays = {tag: stack.enter_context(Relay(daemon.port, cut_at=cuts[tag])) for tag in cuts}
        runs = [start_bots(relay.address, tag) for tag, relay in relays.items()]
        # Both ends give the old connection up: the bots call from a new port.
        wait_for(lambda: all(relay.outage and len(relay.clients) > 1 for relay in relays.values()))
        wait_for(lambda: daemon.status()["connections"] == 0)
        for relay in relays.values():
            relay.outage = False
        assert [finish(bots)["episodes"] for bots in runs] == [EPISODES] * len(cuts)

    daemon.stop()  # stores any seat that was left behind
    for tag, relay in relays.items():
        later = b"".join(datagram for client, datagram in relay.delivered if client > 0)
        assert b"hello" in later, tag
        # Without `joined` a seat has no token, and joins again.
        assert (b"resume" in later) == (tag != "at the first joined"), tag
        assert recorded(store, tag) == on_a_clean_link, tag


def test_bots_report_a_killed_daemon_without_waiting_out_the_grace(daemon, start_bots):
    bots = start_bots(daemon.address, "killed", episodes=10**9)
    wait_for(lambda: daemon.status()["recording"]["complete"])
    bots.send_signal(signal.SIGSTOP)
    daemon.kill()
    # Keeps the port from other programs. Being connected, it refuses the bots as a closed one does.
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind((daemon.host, daemon.port))
        holder.connect(holder.getsockname())
        bots.send_signal(signal.SIGCONT)
        summary = finish(bots, status=1)
    assert summary["error"] == (
        f"lost the server at {daemon.address}. "
        "Episodes that were not reported as saved are incomplete"
    )
