"""A user's Build that takes long, or never ends, holds up only the join that asked for it."""

import pytest

from harness import simtrace
from protocol_client import Action, Client

SCENARIO = """function Build(World, seed)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(900, 900, 20) }
  while seed == 13 do pcall(function() while true do end end) end
end
"""
ENDLESS = {"scenario": "yard", "seed": 13}


@pytest.fixture
def daemon(start_daemon, tmp_path):
    (tmp_path / "yard.lua").write_text(SCENARIO)
    return start_daemon("--no-capture", "--offer", tmp_path / "yard.lua", "--max-seats", 16)


@pytest.fixture
def running(daemon):
    """A seat in a realtime world that has started."""
    with Client(daemon.address) as client:
        seat = client.join(pace="realtime")
        seat.act(Action())
        seat.wait_frame(1)
        yield seat


def test_others_join_and_play_while_endless_builds_are_refused(running):
    client = running.client
    doomed = [client.request("join", **ENDLESS) for _ in range(4)]
    assert client.join().joined and not doomed[-1].closed
    frame = running.wait_frame(running.latest.frame + 1).frame
    for seat in doomed:
        assert seat.wait_closed()["code"] == "invalid"
        assert seat.closed["message"].startswith("yard.lua:4: ran past the budget")
        assert seat.closed["message"].endswith("(seed 13)")
    assert running.latest.frame > frame
    assert client.join(scenario="yard").step(Action()).frame == 0


def test_a_waiting_join_can_be_aborted_or_sent_actions(running):
    client = running.client
    *_, aborted = [client.request("join", **ENDLESS) for _ in range(3)]
    eager = client.request("join", scenario="yard")
    eager.act(Action(), Action())
    assert aborted.abort()["code"] == "empty"
    assert eager.wait_frame(1).frame == 1


def test_a_client_that_waits_for_too_many_is_refused_and_may_leave(daemon, running):
    with Client(daemon.address) as client:
        *_, last = [client.request("join", **ENDLESS) for _ in range(40)]
        client.wait(
            lambda: any(s.closed and s.closed["code"] == "full" for s in client.seats.values())
        )
        assert not last.joined
    simtrace("stop", daemon.store)
    assert daemon.process.wait() == 0
