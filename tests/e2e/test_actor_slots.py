"""A world that spawns more actors in its life than it may have at once."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from harness import ROOT, query, scalar, simtrace, simtrace_json
from protocol_client import Client, Disconnected

ACTORS_MAX = 16384
DESTROYED = 64
IDLE = [0, 0, 0, 0, False, False]
# Each frame's darts replace the last frame's. Only the first is visible, from anywhere.
DARTS = """Params = { rate = { Default = 4 }, frames = { Default = 900 } }
local darts, above, size, rate = {}, FVector(0, 0, 400), FVector(9000, 9000, 1), 0
function Build(World, seed, params)
  rate = params.rate
  World:SetTimeLimit(params.frames / 30)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(2000, 2000, 20) }
end
function Tick()
  for _, dart in ipairs(darts) do dart:Destroy() end
  if World:GetFrame() == 1 then World:SpawnBox{ Name = "post", Location = FVector(400, 0, 99) } end
  for i = 1, rate do
    darts[i] = World:SpawnBox{ Location = above, Size = size, Solid = false, Visible = i == 1 }
  end
end
"""


@pytest.fixture
def darts(tmp_path):
    path = tmp_path / "darts.lua"
    path.write_text(DARTS)
    return path


def test_it_is_recorded_replayed_and_drawn_with_a_value_for_each_live_actor(store, darts, tmp_path):
    world = ["--scenario", darts, "--set", "rate=500", "--set", "frames=135"]
    simtrace("collect", store, *world, "--episodes", 1, "--size", "32x18", "--capture-every", 67)
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1
    simtrace("validate", store)

    newest = "SELECT min(actor_id) FROM actor_frames WHERE world_frame = 134 AND flags & 4"
    dart = scalar(store, newest)
    post = scalar(store, "SELECT actor_id FROM actor_frames WHERE actor = 'post'")
    assert dart > 65535 + post
    assert not query(store, "SELECT 1 FROM actor_frames WHERE actor_id IN (65535, ?)", 65535 + post)

    out = tmp_path / "drawn"
    simtrace("render", store, "last", out, "--size", "32x18", "--every", 67)
    index = json.loads((out / "render.json").read_text())
    last = index["images"][-1]
    values = np.asarray(Image.open(out / last["segmentation_path"]))
    assert set(values.flat) - {0, 1, post + 1} == {dart % 65535 + 1}
    assert index["segmentation_names"][str(post + 1)] == "post"
    assert index["segmentation_names"][str(dart % 65535 + 1)] is None  # it had an earlier owner
    stored = scalar(store, "SELECT rgb_path FROM captures WHERE sim_frame = 134")
    assert np.array_equal(Image.open(out / last["rgb_path"]), Image.open(store / stored))


def follow(flags, step):
    """Applies a step as a client does that keeps its actors in a list, by id."""
    for actor_id, _, *body in step.actors:
        assert actor_id <= len(flags)
        if body:
            flags[actor_id : actor_id + 1] = [body[0][4]]
    return [actor_id for actor_id, value in enumerate(flags) if value != DESTROYED]


def test_a_resume_lists_only_live_actors_unless_the_client_needs_every_id(start_daemon, darts):
    daemon = start_daemon("--no-capture", "--scenario", darts)
    with Client(daemon.address, sparse_actors=True) as first:
        seat = first.join()
        seat.step(*[IDLE] * 200)
    with Client(daemon.address, sparse_actors=True) as second:
        step = second.resume(seat.joined["token"]).latest
        assert [actor[0] for actor in step.actors] == [5, *range(794, 802)]
    with Client(daemon.address) as old:
        resumed = old.resume(seat.joined["token"])
        flags = [actor.flags for actor in resumed.actors]
        assert follow(flags, resumed.latest) == [0, 5, *range(798, 802)]
        assert follow(flags, resumed.step(IDLE)) == [0, 5, *range(802, 806)]


def test_a_client_that_needs_every_id_is_refused_when_they_pass_its_limit(start_daemon, darts):
    daemon = start_daemon("--no-capture", "--scenario", darts)
    with Client(daemon.address) as old:
        seat = old.join(params='{"rate": 500}')
        flags = [actor.flags for actor in seat.actors]
        with pytest.raises(Disconnected):
            while True:
                follow(flags, seat.step(IDLE))
        assert ACTORS_MAX - 500 < len(flags) <= ACTORS_MAX
        assert old.goodbye["code"] == "version" and "sparse_actors" in old.goodbye["message"]


def test_the_bot_rides_lifts_and_hits_targets_among_actors_that_come_and_go(store, tmp_path):
    folder = shutil.copytree(ROOT / "server/scenarios", tmp_path / "world")
    with open(folder / "movers.lua", "a") as scenario:
        scenario.write("function Tick() for _ = 1, 3 do World:SpawnTarget{}:Destroy() end end")
    world = ["--scenario", folder / "movers.lua"]
    assert simtrace_json("collect", store, *world, "--episodes", 3, "--no-capture")["goals"] == 3
    assert scalar(store, "SELECT min(frame_count) FROM episodes") > 200
    assert scalar(store, "SELECT count(*) FROM events WHERE target_id LIKE 'target%'") > 0
