"""The expert and the random bot, takeovers, and the bots that fill an environment's match."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import simtrace
from harness import query, scalar, simtrace_json

# Each kind of objective in turn. The first comes late, and the way to it passes a trap.
ERRANDS = """
local V = FVector.new
function Build(World, seed)
  World:AddButton("use", { Key = "E" })
  World:AddPawnScript("hands.lua")
  World:SetTimeLimit(30)
  World:AddStart(V(0, 0, 98), seed * 100)
  World:SpawnBox{ Location = V(0, 0, -10), Size = V(2400, 2400, 20) }
  World:SpawnBox{ Location = V(0, 400, 150), Size = V(500, 20, 300) }
  World.Data.Trap = World:SpawnTrigger{ Location = V(300, 0, 50), Size = V(100, 100, 100) }
  World.Data.Lever = World:SpawnBox{ Location = V(900, 300, 120), Size = V(20, 20, 20) }
  World.Data.Drum = World:SpawnBox{ Location = V(-200, 600, 40), Size = V(60, 60, 80) }
  World.Data.Mug = World:SpawnBox{ Location = V(0, -500, 10), Size = V(20, 20, 20), Mass = 1 }
  World.Data.Table = World:SpawnBox{ Location = V(-700, 0, 40), Size = V(150, 90, 80) }
end

local function errands(pawn)
  local data, was_shot = World.Data, false
  local function pursue(objective, is_done)
    pawn:SetObjective(objective)
    while not is_done() do
      if pawn:GetLocation():Distance(data.Trap:GetLocation()) < 95 and objective.Avoid then
        GameMode:EndEpisode(pawn, "trapped")
      end
      coroutine.yield()
    end
  end
  World.OnShots:Add(function(shots) was_shot = was_shot or shots[1].Actor == data.Drum end)
  coroutine.yield()
  coroutine.yield()
  pursue({ GoTo = V(600, 0, 0), Avoid = { data.Trap } },
         function() return pawn:GetLocation():Distance(V(600, 0, 98)) < 30 end)
  pursue({ Use = data.Lever }, function()
    local hit = World:Raycast(pawn:GetEyeLocation(), pawn:GetViewDirection(), 200)
    return pawn:WasPressed("use") and hit and hit.Actor == data.Lever
  end)
  pursue({ Shoot = data.Drum }, function() return was_shot end)
  pursue({ Carry = data.Mug, To = data.Table }, function()
    return not pawn:GetHeld() and math.abs(data.Mug:GetLocation().Z - 90) < 1
       and data.Mug:GetVelocity():Size() < 1
  end)
  GameMode:EndEpisode(pawn, "done", { Success = true })
end

function BeginPlay()
  World.OnPawnSpawned:Add(function(pawn) StartCoroutine(function() errands(pawn) end) end)
end
"""


@pytest.fixture
def errands(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "server/scenarios/actors/hands.lua", tmp_path)
    (tmp_path / "errands.lua").write_text(ERRANDS)
    return tmp_path / "errands.lua"


def collect(store, scenario, *flags):
    return simtrace_json("collect", store, "--scenario", scenario, "--no-capture", *flags)


def follow_expert(env):
    while True:
        *_, terminated, truncated, info = env.step(env.expert_action())
        if terminated or truncated:
            return info


def is_moving(action):
    return bool(np.hypot(action[0], action[1]) > 0.3)


def test_auto_follows_every_kind_of_objective_and_is_recorded_as_the_expert(errands, store):
    collect(store, errands, "--episodes", 3)
    rows = query(store, "SELECT end_reason, settings ->> 'bot' FROM episodes")
    assert [tuple(row.values()) for row in rows] == [("done", "expert")] * 3
    assert collect(store, errands, "--episodes", 4, "--resume")["skipped"] == 3
    assert collect(store, errands, "--episodes", 1, "--resume", "--bot", "explore")["skipped"] == 0


@pytest.mark.parametrize("scenario", ["maze", "movers", "range", "stack", "errands"])
def test_the_expert_finishes_from_where_another_policy_has_left_off(scenario, errands):
    scenario = errands if scenario == "errands" else scenario
    with simtrace.SimTraceEnv(scenario=scenario, sensors=(), frame_skip=2) as env:
        with pytest.raises(ResetNeeded):
            env.expert_action()
        env.reset(seed=1)
        for step in range(40):
            label = env.expert_action()
            assert label in env.action_space
            assert (env.expert_action() == label).all()
            env.step([step // 10 % 2 / 3, 0.3, 2, 0.3, step % 9 == 0, 0] + [0] * len(env.buttons))
        assert follow_expert(env)["is_success"]
        assert not env.expert_action().any()


CRATE = """
local V = FVector.new
function Build(World)
  World:AddButton("use", { Key = "E" })
  World:AddPawnScript("hands.lua")
  World:SetTimeLimit(20)
  World:AddStart(V(0, 0, 98), 0)
  World:SpawnBox{ Location = V(0, 0, -10), Size = V(2400, 2400, 20) }
  World:SpawnBox{ Location = V(-60, 0, 150), Size = V(40, 300, 300) }
  World.Data.Crate = World:SpawnBox{ Location = V(170, 0, 40), Size = V(80, 80, 80), Mass = 30 }
  World.OnPawnSpawned:Add(function(pawn)
    pawn:SetObjective{ Carry = World.Data.Crate, To = V(%d, 0, 0) }
  end)
end
function CheckEnd(pawn)
  local crate = World.Data.Crate
  if not pawn:GetHeld() and crate:GetLocation():Distance(V(%d, 0, 40)) < 30 and %s then
    return "placed", { Success = true }
  end
end
"""


@pytest.mark.parametrize(
    ("x_cm", "condition"),
    [(45, "true"), (220, "math.abs(pawn:GetLocation().Y) > 20")],
    ids=["it stands on the spot with its back to a wall", "the script refuses the first try"],
)
def test_the_expert_places_a_body_from_somewhere_else(errands, store, x_cm, condition):
    errands.write_text(CRATE % (x_cm, x_cm, condition))
    assert collect(store, errands, "--episodes", 1)["goals"] == 1


def test_asking_for_labels_leaves_the_episodes_alone():
    def last_states(asks):
        with closing(simtrace.SimTraceVectorEnv(3, scenario="movers", sensors=())) as envs:
            envs.reset(seed=0)
            for _ in range(30):
                assert not asks or envs.expert_action() in envs.action_space
                observations, *_ = envs.step([[0.2, 1, 0.5, 0, 0, 0]] * 3)
            return observations["state"].tolist()

    assert last_states(True) == last_states(False)


def test_each_agent_of_a_match_has_its_own_expert():
    with closing(simtrace.parallel_env(2, scenario="relay", sensors=())) as env:
        env.reset(seed=0)
        while env.agents:
            *_, infos = env.step(env.expert_action())
    assert [info["is_success"] for info in infos.values()] == [True, True]


def test_a_bot_that_takes_over_goes_on_waiting_for_the_lift(store):
    with simtrace.SimTraceEnv(scenario="movers", sensors=(), store=store, capture=False) as env:
        _, info = env.reset(seed=0)
        actions = []
        while not info["end_reason"]:
            actions.append(env.expert_action())
            observation, *_, info = env.step(actions[-1])
            if observation["state"][2] > 110:
                break
        frames = [n for n in range(30, len(actions) - 20)
                  if not any(map(is_moving, actions[n - 5 : n + 20]))]  # fmt: skip
        assert len(frames) > 10
        parent = info["episode_id"]

        for frame in frames[:: len(frames) // 3]:
            env.reset(options={"from_episode_id": parent, "from_frame": frame})
            assert not is_moving(env.expert_action())
            # So does one that has not been asked before.
            env.reset(seed=0)
            for action in actions[:frame]:
                env.step(action)
            assert not is_moving(env.expert_action())

    frame = frames[-1]
    simtrace_json("collect", store, "--from", f"{parent}@{frame}", "--episodes", 1, "--no-capture")
    (row,) = query(
        store,
        "SELECT episode_id, settings ->> 'bot', end_reason FROM episodes WHERE client_name = 'bot'",
    )
    branch, bot, end_reason = row.values()
    assert (bot, end_reason) == ("navigator", "goal")
    sql = """SELECT max(abs(move_forward) + abs(move_right)) FROM frames
             WHERE episode_id = ? AND sim_frame BETWEEN ? AND ?"""
    assert scalar(store, sql, branch, frame, frame + 10) < 0.3


def test_one_environment_has_bots_to_fight_and_its_match_repeats_exactly(store):
    def healths(env):
        observation, info = env.reset(seed=1)
        seen = []
        while not info["end_reason"]:
            # Out through the gap between the shelters.
            right = np.clip(-observation["state"][1] / 200, -1, 1)
            observation, *_, info = env.step([right, abs(right) < 0.5, 0, 0, 0, 0])
            seen.append(info["health"])
        return seen

    arena = {"scenario": "arena", "sensors": (), "frame_skip": 3, "params": {"seconds": 10}}
    with simtrace.SimTraceEnv(store=store, capture=False, **arena) as env:
        first = healths(env)
        assert min(first) < 100
        assert healths(env) == first
    rows = query(
        store, "SELECT DISTINCT settings ->> 'bot' FROM episodes WHERE tag = 'other_pawns'"
    )
    assert [tuple(row.values()) for row in rows] == [("fighter",)]
    assert scalar(store, "SELECT count(*) FROM episodes") == 16
    own = scalar(store, "SELECT min(episode_id) FROM episodes WHERE pawn = 0")
    trained_on = simtrace.Dataset(store, sensors=()).episode_ids
    assert len(trained_on) == 2 and own in trained_on
    assert simtrace_json("replay", store, own, "--check")["exact"] == 1
    with simtrace.SimTraceEnv(bots=False, **arena) as env:
        assert set(healths(env)) == {100}


def test_the_random_bot_covers_what_the_explorer_does_not_and_never_falls(errands, store, tmp_path):
    for bot in ("random", "explore"):
        collect(store, errands, "--episodes", 3, "--bot", bot)
    simtrace_json("report", store, tmp_path / "report", "--sample", 0)
    summary = json.loads((tmp_path / "report/summary.json").read_text())
    players = {player["name"]: player for player in summary["coverage"]}
    for kind, column in (("jump", "jump_pressed"), ("collision", "collision")):
        sql = f"""SELECT sum({column}) FROM frames JOIN episodes USING (episode_id)
                  WHERE settings ->> 'bot' = 'random'"""
        assert players["random"]["frames_with"][kind] == scalar(store, sql)
    for kind in ("backward", "jump", "fire", "flick"):
        assert players["random"]["frames_with"][kind] > 3 + players["explore"]["frames_with"][kind]
    assert players["random"]["frames_with"]["steep"] < 60
    assert players["random"]["revisits"] > 5
    assert scalar(store, "SELECT count(*) FROM episodes WHERE end_reason = 'fell'") == 0
