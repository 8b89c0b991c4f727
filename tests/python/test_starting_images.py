"""A recording's starting state is drawn as its environment's `reset` drew it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import simtrace
from harness import ROOT, scalar, tamper
from harness import simtrace as command

SHIPPED = sorted(path.stem for path in (ROOT / "server/scenarios").glob("*.lua"))
VIEW = {
    "sensors": ("rgb", "depth_m", "segmentation", "semantic", "objects"),
    "cameras": {"eye": "eye", "back": "chase"},
    "size": (32, 18),
}
# Each pawn's joining spawns, moves, recolours and destroys. Its gift is gone a frame later.
WELCOME = """
local slider, gift
function Build(World)
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(9000, 9000, 20) }
  local door = World:SpawnBox{ Location = FVector(700, 0, 100), Size = FVector(20, 900, 200) }
  local wall = World:SpawnBox{ Location = FVector(900, 0, 100), Size = FVector(20, 300, 400) }
  slider = World:SpawnBox{ Location = FVector(600, -200, 100), Size = FVector(90, 90, 200) }
  for i = 0, 1 do World:AddStart(FVector(0, 150 * i, 100)) end
  World:SetEndRules{ Goal = false }
  World.OnPawnSpawned:Add(function(pawn)
    gift = World:SpawnBox{ Name = "gift_" .. (World:GetFrame() + 1), Class = "gift",
                           Location = FVector(400, 100, 100), Size = FVector(90, 90, 200) }
    wall:SetLocation(wall:GetLocation() + FVector(0, 100, 0))
    wall:SetStyle{ Color = door and "#ff0000" or "#0000ff" }
    if door then door:Destroy() end
    door = nil
  end)
end
function Tick()
  slider:SetLocation(FVector(600, -200 + 5 * (World:GetFrame() + 1), 100))
  if gift then gift:Destroy() end
  gift = nil
end
"""


@pytest.fixture
def welcome(tmp_path):
    (tmp_path / "welcome.lua").write_text(WELCOME)
    return tmp_path / "welcome.lua"


def stand(env):
    return env.step(np.zeros(env.action_space.shape, np.float32))[0]


def assert_drawn_as(live, source, episode_id):
    """`live` has the observations from the reset on. An episode's last state is no sample."""
    data = simtrace.Dataset(source, from_start=True, every=1, **VIEW)
    samples = [sample for sample in data if sample["episode_id"] == episode_id]
    for sample, seen in zip(samples, live[:-1], strict=True):
        for key in (key for key in seen if "." in key):
            np.testing.assert_array_equal(sample[key], seen[key], f"{key} {sample['sim_frame']}")


def record(store, **settings):
    with simtrace.SimTraceEnv(store=store, **VIEW, **settings) as env:
        start, info = env.reset(seed=2)
        return [start, stand(env), stand(env)], info["episode_id"]


@pytest.mark.parametrize("scenario", SHIPPED)
def test_every_shipped_world_starts_as_it_did_live(store, scenario):
    live, episode_id = record(store, scenario=scenario)
    assert_drawn_as(live, store, episode_id)


def test_a_branch_starts_as_its_parent_did(store, welcome):
    live, parent = record(store, scenario=welcome)
    assert simtrace.class_number("gift") in live[0]["eye.semantic"]
    branches = []
    with simtrace.SimTraceEnv(scenario=welcome, store=store, **VIEW) as env:
        for frame in (0, 1):
            start, info = env.reset(options={"from_episode_id": parent, "from_frame": frame})
            np.testing.assert_array_equal(start["eye.rgb"], live[frame]["eye.rgb"])
            branches.append(info["episode_id"])
            for _ in range(2 - frame):
                stand(env)
    assert_drawn_as(live, store, parent)
    for frame, episode_id in enumerate(branches):
        assert_drawn_as(live[frame:], store, episode_id)


def test_a_late_pawn_starts_as_it_did_live_in_every_copy(start_daemon, welcome, store, tmp_path):
    daemon = start_daemon("--no-capture", "--scenario", welcome)
    settings = {"server": daemon.address, "scenario": "welcome", "match": "yard", **VIEW}
    with simtrace.SimTraceEnv(match_size=2, **settings) as first:
        first.reset(seed=1)
        for _ in range(7):
            stand(first)
        with simtrace.SimTraceEnv(**settings) as late, ThreadPoolExecutor() as pool:
            start, info = late.reset()

            def play_late():
                with late:
                    return [start, stand(late), stand(late)]

            played = pool.submit(play_late)
            while not played.done():
                stand(first)
    live, episode_id = played.result(), info["episode_id"]
    entered = "SELECT first_world_frame FROM episodes WHERE episode_id = ?"
    assert scalar(store, entered, episode_id) > 7
    assert simtrace.class_number("gift") in start["eye.semantic"]
    command("replay", store, episode_id)
    command("export", "bundle", store, tmp_path / "late.simtrace")
    command("import", tmp_path / "copy", tmp_path / "late.simtrace")
    for source in (store, tmp_path / "late.simtrace", tmp_path / "copy"):
        assert_drawn_as(live, source, episode_id)
    assert "gift_7" in simtrace.Dataset(store, **VIEW).segment_names(episode_id).values()


def test_a_damaged_start_is_found(store, welcome):
    record(store, scenario=welcome)
    assert scalar(store, "SELECT count(*) FROM observations") == 0
    tamper(store, "UPDATE event_rows SET data = 'AAAA' WHERE target_id = 'start.world.snapshot'")
    assert "starting state" in command("validate", store, status=1).stdout
    with pytest.raises(simtrace.SimTraceError, match="starting state"):
        simtrace.Dataset(store, from_start=True, **VIEW)[0]
