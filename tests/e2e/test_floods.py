"""A client that asks too much is told so, or waits its turn, and the others play on."""

from contextlib import ExitStack, suppress

import pytest
from msgpack import packb
from PIL import Image

from harness import query, simtrace, simtrace_json
from limits import constant
from protocol_client import Action, Client, Disconnected
from sealed_client import SealedClient

RUN = Action(forward=1)
SCENARIO = """function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -50), Texture = "a.png" }
  World:SetTimeLimit(3600)
end
"""


@pytest.fixture
def daemon(start_daemon, tmp_path, store):
    """Someone plays in each pace throughout, and their episodes must be whole afterwards."""
    (tmp_path / "yard.lua").write_text(SCENARIO)
    Image.new("RGB", (1, 1)).save(tmp_path / "a.png")
    daemon = start_daemon("--no-capture", "--offer", tmp_path / "yard.lua", "--max-seats", 1000)
    with Client(daemon.address, timeout_s=3600) as lockstep, ExitStack() as stack:
        walker = lockstep.join(tag="bystander")
        walker.step(RUN, RUN)
        # It reads nothing until the end, so it is a slow client too.
        realtime = stack.enter_context(Client(daemon.address, timeout_s=3600))
        stander = realtime.join(tag="bystander", scenario="yard", pace="realtime")
        stander.act(*[Action()] * 64)
        stander.wait_frame(0)
        yield daemon
        walker.step(RUN, RUN)
        assert walker.abort()["frame_count"] == 4
        assert stander.abort()["code"] == "saved"
    filled = "SELECT sim_frame FROM frames JOIN episodes USING (episode_id) WHERE tag = 'bystander'"
    assert query(store, filled + " AND input_source = 'filled' AND sim_frame < 64") == []
    replays = simtrace_json("replay", store, "--where", "tag = 'bystander'", "--check")
    assert replays["exact"] == 2


def flood(client, *messages):
    """Repeats them, reading every answer, until it is sent away. Returns how many it sent."""
    sent = 0
    with suppress(Disconnected):
        while not client.goodbye:
            assert sent < 1_000_000
            for message in messages:
                client.send_bytes(packb(message))
                client.poll()
                client.poll()
            sent += 1
    assert client.wait_disconnected()["code"] == "too_fast"
    return sent


def test_a_flood_ends_its_own_connection_and_says_which_rate_it_passed(daemon):
    with Client(daemon.address) as client:
        count = flood(client, ["follow", {"seat": 1}], ["abort", {"seat": 1}])
        assert count > constant("FOLLOWS_BURST") and " follows at once" in client.goodbye["message"]
    with Client(daemon.address) as client:
        client.join(scenario="yard")
        assert flood(client, ["fetch", client.assets[0]]) > constant("FETCHES_PER_S")
        assert " fetches at once" in client.goodbye["message"]


def test_a_crowd_of_joins_waits_its_turn_and_every_one_is_answered(daemon):
    with Client(daemon.address) as crowd, Client(daemon.address) as other:
        seats = [crowd.request("join", seed=seed) for seed in range(300)]
        assert other.join().step(RUN).frame == 0
        crowd.wait(lambda: seats[-1].latest)
        assert [seat.joined["seed"] for seat in seats] == list(range(300))


def test_a_client_that_is_sent_many_large_scenes_is_not_taken_for_a_deaf_one(store, tmp_path):
    boxes = "for i = 1, 3000 do World:SpawnBox{ Location = FVector.new(500, 120 * i, 0) } end"
    town = tmp_path / "town.lua"
    town.write_text(SCENARIO.replace(', Texture = "a.png"', "").replace("3600)", f"0.1) {boxes}"))
    flags = ["--scenario", town, "--bot", "waypoints", "--no-capture"]
    simtrace("collect", store, "--episodes", 8, *flags)
    assert query(store, "SELECT status FROM episodes") == [{"status": "complete"}] * 8


def test_handshakes_are_rationed_and_those_inside_play_on(gated, invite):
    player = invite("player")
    with SealedClient(player, timeout_s=3600) as inside:
        seat = inside.join()
        # A knock can be recorded and repeated.
        answered = 0
        while True:
            with Client(gated.address, hello=False) as caller:
                heard = []
                caller.unpack = lambda packet, heard=heard: heard.append(packet) or ["none", {}]
                caller.send_bytes(inside.sent[0])
                caller.wait(lambda heard=heard: heard)
            if b"too_fast" in heard[0]:
                break
            answered += 1
            assert b"answer" in heard[0] and answered < 100_000
        assert answered >= constant("HANDSHAKES_PER_ADDRESS_BURST") - 1
        assert seat.step(RUN).frame == 0
