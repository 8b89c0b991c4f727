"""clone_state and restore_state: the same future each time, in memory and by replay."""

import copy
import os
import pickle
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import simtrace
from harness import ROOT, query, scalar, simtrace_json, wait_for
from relay import Relay
from simtrace._daemon import Daemon
from simtrace._saving import StateSaver

WORLDS = sorted(file.stem for file in (ROOT / "server/scenarios").glob("*.lua"))
FORWARD = [0, 1, 0, 0, 0, 0]

# Its rewards depend on a coroutine, on random numbers, on the order of a table's keys, and on
# scripts and actors that come and go.
BUSY = """
local V = FVector.new
Params = { ballast = { Default = 0, Min = 0, Max = 15, Help = "MiB of strings" } }
function Build(World, seed, params)
  World:AddStart(V(0, 0, 98))
  World:SpawnBox{ Location = V(0, 0, -10), Size = V(30000, 9000, 20) }
  World:AddPawnScript("pawn.lua")
  World.Data.Ballast = {}
  for i = 1, 16 * params.ballast do World.Data.Ballast[i] = string.rep("x", 65000) end
end
"""
BUSY_PAWN = """
local V, boxes = FVector.new, {}
local numbers = coroutine.wrap(function()
  local sum = 0
  while true do sum = sum + math.random(); coroutine.yield(sum) end
end)
function Tick()
  local at = MyActor:GetLocation() + V(300, math.random(-99, 99), 100)
  local box = World:SpawnBox{ Location = at, Size = V(20, 20, 20), Mass = 1, Script = "box.lua" }
  boxes[box] = string.rep("y", math.random(2000))
  for old, text in pairs(boxes) do
    if math.random() < 0.2 then
      old:Destroy()
      boxes[old] = nil
      GameMode:AddReward(MyActor, #text)
    end
  end
  GameMode:AddReward(MyActor, numbers())
end
"""


@pytest.fixture
def busy(tmp_path):
    (tmp_path / "busy.lua").write_text(BUSY)
    (tmp_path / "pawn.lua").write_text(BUSY_PAWN)
    (tmp_path / "box.lua").write_text("function Tick() math.random() end")
    return tmp_path / "busy.lua"


@pytest.fixture
def replays(monkeypatch):
    """Gets an item for each world that is restored by replay."""
    seen, replay = [], StateSaver._replay

    def counted(self, worlds):
        seen.extend(first for first, _ in worlds)
        replay(self, worlds)

    monkeypatch.setattr(StateSaver, "_replay", counted)
    return seen


def digest(observation, info):
    arrays = {key: zlib.crc32(array.tobytes()) for key, array in observation.items()}
    return arrays, {key: value for key, value in info.items() if key != "episode_id"}


def play(env, steps, seed):
    """Mostly follows the expert. Gives all that can be seen of each step."""
    random, seen = np.random.default_rng(seed), []
    space = copy.deepcopy(env.action_space)
    space.seed(seed)
    for _ in range(steps):
        label = env.expert_action()
        observation, reward, *_, info = env.step(label if random.random() < 0.8 else space.sample())
        seen.append((label.tolist(), reward, digest(observation, info)))
        if info["end_reason"]:
            break
    return seen


def walk(env, steps):
    results = [env.step(FORWARD) for _ in range(steps)]
    return [(reward, digest(observation, info)) for observation, reward, *_, info in results]


@pytest.mark.parametrize("world", WORLDS)
def test_a_state_of_a_shipped_world_has_the_same_future_each_time(world, replays):
    random = np.random.default_rng(WORLDS.index(world))
    settings = {"sensors": ("rgb", "segmentation"), "size": (32, 18), "frame_skip": 3}
    params = {"pawns": 4} if world == "arena" else {}
    with simtrace.SimTraceEnv(scenario=world, params=params, **settings) as env:
        present, saved = digest(*env.reset(seed=3)), []
        while len(saved) < 4 and not present[1]["end_reason"]:
            state, steps = env.clone_state(), int(random.integers(5, 30))
            future = play(env, steps, len(saved))
            saved.append((state, present, steps, len(saved), future))
            present = future[-1][2]
        assert len(saved) >= 2

        for index in [*random.permutation(len(saved)), len(saved) - 1]:
            state, present, steps, seed, future = saved[index]
            assert digest(*env.restore_state(state)) == present
            assert play(env, steps, seed) == future
            env.restore_state(state)
            play(env, 3, 99)
            if index == 1:
                env.reset(seed=4)
        assert not replays

        assert digest(*env.restore_state(pickle.loads(pickle.dumps(state)))) == present
        assert play(env, steps, seed) == future
        assert len(replays) == 1


def test_a_state_covers_coroutines_random_numbers_and_scripts_that_come_and_go(busy, replays):
    with simtrace.SimTraceEnv(scenario=busy, size=(32, 18)) as env:
        env.reset(seed=1)
        early = env.clone_state()
        whole = walk(env, 330)
        late = env.clone_state()
        future = walk(env, 40)
        assert len({reward for reward, _ in whole}) == len(whole)
        for state, expected in ((early, whole[:60]), (late, future)) * 2:
            env.restore_state(state)
            assert walk(env, len(expected)) == expected
        assert not replays
        pickled = pickle.dumps(late)
    assert len(pickled) < 330 * 20 + 1000

    # The first environment has closed, and this one has never been reset.
    with gymnasium.make("SimTrace-v0", scenario=busy, size=(32, 18)) as env:
        for state in (late, *[pickle.loads(pickled)] * 3):
            assert digest(*env.unwrapped.restore_state(state)) == whole[-1][1]
            assert walk(env, 40) == future
        assert len(replays) == 2


def test_the_server_evicts_the_oldest_states_and_frees_those_that_are_dropped(busy, replays):
    def clone_another_world():
        env.reset(seed=2)
        return env.clone_state()

    # A world and its first state count as four times their 15 MiB, so nine pass the limit.
    with simtrace.SimTraceEnv(scenario=busy, params={"ballast": 15}, sensors=()) as env:
        env.reset(seed=1)
        walk(env, 5)
        first = env.clone_state()
        future = walk(env, 5)
        for _ in range(8):
            clone_another_world()
        env.restore_state(first)
        assert not replays

        kept = [clone_another_world() for _ in range(8)]
        env.restore_state(kept[-1])
        assert not replays
        env.restore_state(first)
        assert len(replays) == 1
        assert walk(env, 5) == future


def test_dropping_a_state_runs_no_python_code_in_which_ctrl_c_would_be_lost():
    with simtrace.SimTraceEnv(sensors=()) as env:
        env.reset(seed=1)
        states, events = [env.clone_state()], []
        sys.setprofile(lambda frame, event, argument: events.append(event))
        states.clear()
        sys.setprofile(None)
    assert "c_call" in events and "call" not in events


def test_each_dropped_state_is_freed_once_whether_its_environment_is_open_or_closed(monkeypatch):
    library, freed = simtrace._abi.functions(), []
    free = library.clone_free
    monkeypatch.setattr(library, "clone_free", lambda *both: (freed.append(both), free(*both)))
    with simtrace.SimTraceEnv(sensors=()) as env:
        env.reset(seed=1)
        states = [env.clone_state() for _ in range(4)]
        states.pop()
        states.append(env.clone_state())
        assert len(freed) == 1
        states.pop()
        env.step(FORWARD)
        assert len(freed) == 2
        states.pop()
    assert len(freed) == 3
    states.clear()
    assert [batch is None for _, batch in freed] == [False, False, True, True, True]


def test_a_state_keeps_its_scripts_through_a_hot_reload_and_a_failure(busy, replays):
    with simtrace.SimTraceEnv(scenario=busy, sensors=(), frame_skip=2) as env:
        env.reset(seed=1)
        walk(env, 3)
        state = env.clone_state()
        future = walk(env, 5)
        busy.with_name("pawn.lua").write_text("function Tick() error('edited') end")
        with pytest.raises(simtrace.ScriptError, match="edited"):
            for _ in range(800):
                env.step([0] * 6)
                time.sleep(0.02)
        failed = env.clone_state()
        for _ in range(2):
            env.restore_state(state)
            assert walk(env, 5) == future
            with pytest.raises(simtrace.ScriptError, match="edited"):
                env.restore_state(failed)
        assert not replays


def test_an_ended_state_stays_ended_and_an_earlier_one_plays_on():
    with simtrace.SimTraceEnv(scenario="arena", params={"seconds": 0.2}, sensors=()) as env:
        with pytest.raises(ResetNeeded):
            env.clone_state()
        env.reset(seed=1)
        start = env.clone_state()
        future = walk(env, 6)
        end = env.clone_state()
        assert future[-1][1][1]["end_reason"] == "timeout"
        for state in (end, pickle.loads(pickle.dumps(end))):
            env.restore_state(start)
            assert walk(env, 6) == future
            assert digest(*env.restore_state(state)) == future[-1][1]
            with pytest.raises(ResetNeeded):
                env.step(FORWARD)


def test_a_state_from_other_settings_or_another_version_is_refused_by_name(busy):
    own = {"scenario": "maze", "sensors": ()}
    with simtrace.SimTraceEnv(**own) as env:
        env.reset(seed=1)
        walk(env, 3)
        state = env.clone_state()
        future = walk(env, 3)
        env.restore_state(state)

        old = pickle.loads(pickle.dumps(state))
        old.settings["version"] = "0.0.1"
        with pytest.raises(ValueError, match=r"the state has version='0\.0\.1'"):
            env.restore_state(old)
        with pytest.raises(ValueError, match="expected a state"):
            env.restore_state(b"state")
        assert walk(env, 3) == future

        history = state._histories()[0]
        for damaged, cause in (
            (history[:-9], "damaged"),
            (history.replace(b"sim_version\x02", b"sim_version\x07"), "sim_version 7"),
        ):
            with pytest.raises(ValueError, match=cause):
                env.restore_state(simtrace.State(state.settings, 1, [damaged]))
        env.restore_state(state)
        assert walk(env, 3) == future

    for name, value, cause in (
        ("scenario", "range", "scenario='maze', but this environment has scenario='range'"),
        ("params", {"vary": True}, "params={}"),
        ("frame_skip", 2, "frame_skip=1"),
        ("seeds", [5], "seed 1 is not in seeds"),
    ):
        with (
            simtrace.SimTraceEnv(**own | {name: value}) as other,
            pytest.raises(ValueError, match=cause),
        ):
            other.restore_state(state)

    with simtrace.SimTraceEnv(scenario=busy, sensors=()) as env:
        env.reset(seed=1)
        walk(env, 3)
        state = env.clone_state()
    busy.with_name("box.lua").write_text("")
    with (
        simtrace.SimTraceEnv(scenario=busy, sensors=()) as env,
        pytest.raises(ValueError, match="files of the scenario 'busy' differ"),
    ):
        env.restore_state(state)


def test_a_restore_whose_answer_is_lost_with_the_connection_replays(replays):
    def is_restored(datagram):
        return b"restored" in datagram

    with (
        closing(Daemon(None)) as daemon,
        Relay(int(daemon.status["address"].split(":")[1]), cut_at=is_restored) as relay,
        simtrace.SimTraceEnv(server=relay.address, scenario="maze", sensors=()) as env,
        ThreadPoolExecutor(1) as pool,
    ):
        env.reset(seed=1)
        walk(env, 5)
        state = env.clone_state()
        future = walk(env, 5)
        restoring = pool.submit(env.restore_state, state)
        wait_for(lambda: len(relay.clients) > 1)
        relay.outage = False
        restoring.result()
        assert walk(env, 5) == future and len(replays) == 1


def test_a_match_with_other_clients_cannot_be_cloned():
    with simtrace.SimTraceEnv(sensors=(), match="ours", match_size=1) as env:
        env.reset(seed=1)
        with pytest.raises(ValueError, match="other clients"):
            env.clone_state()


@pytest.mark.parametrize("world", ["movers", "arena"])
def test_play_after_a_restore_is_recorded_as_a_branch_that_replays(store, world):
    pawns = 3 if world == "arena" else 1
    settings = {"scenario": world, "params": {"pawns": 3} if pawns > 1 else {}, "sensors": ()}
    with simtrace.SimTraceEnv(store=store, capture=False, **settings) as env:
        parent = env.reset(seed=2)[1]["episode_id"]
        play(env, 20, 0)
        state = env.clone_state()
        future = play(env, 40, 1)
        # Nothing is played after the first, so it is not kept.
        env.restore_state(state)
        branch = env.restore_state(env.clone_state())[1]["episode_id"]
        assert play(env, 40, 1) == future
    sql = "SELECT episode_id, parent_episode_id, branch_frame, frame_count FROM episodes"
    assert [tuple(row.values()) for row in query(store, sql + " WHERE pawn = 0 ORDER BY 3")] == [
        (parent, None, 0, 60),
        (branch, parent, 20, 60),
    ]
    assert scalar(store, "SELECT count(*) FROM episodes WHERE branch_frame = 20") == pawns
    assert simtrace_json("replay", store, "--where", "true", "--check")["exact"] == 2 * pawns
    simtrace_json("validate", store)

    with simtrace.SimTraceEnv(**settings) as env:
        env.restore_state(state)
        assert play(env, 40, 1) == future


def test_a_state_of_a_branch_goes_on_from_that_branch(store):
    with simtrace.SimTraceEnv(scenario="movers", store=store, capture=False, sensors=()) as env:
        parent = env.reset(seed=2)[1]["episode_id"]
        play(env, 20, 0)
        branch = env.reset(options={"from_episode_id": parent, "from_frame": 10})[1]["episode_id"]
        play(env, 5, 1)
        state = env.clone_state()
        future = play(env, 10, 2)
        restored = env.restore_state(state)[1]["episode_id"]
        assert play(env, 10, 2) == future
    sql = "SELECT parent_episode_id || '@' || branch_frame FROM episodes WHERE episode_id = ?"
    assert scalar(store, sql, restored) == f"{branch}@15"
    assert simtrace_json("replay", store, restored, "--check")["exact"] == 1


def test_a_vector_environment_takes_a_state_for_each_seat_or_one_for_all(busy, replays):
    def rewards(envs):
        return np.array([envs.step([FORWARD] * 3)[1] for _ in range(10)])

    with closing(simtrace.SimTraceVectorEnv(3, scenario=busy, sensors=())) as envs:
        envs.reset(seed=1)
        rewards(envs)
        states = envs.clone_state()
        future = rewards(envs)
        assert envs.restore_state(states)[1]["seed"].tolist() == [1, 2, 3]
        assert (rewards(envs) == future).all() and not replays
        for _ in range(2):
            envs.restore_state(states[1])
            assert (rewards(envs) == future[:, [1, 1, 1]]).all()
            assert replays == [0, 2]
        with pytest.raises(ValueError, match="one state or 3"):
            envs.restore_state(states[:2])
    with simtrace.SimTraceEnv(scenario=busy, sensors=()) as env:
        env.restore_state(states[2])
        assert [reward for reward, _ in walk(env, 10)] == future[:, 2].tolist()


def test_a_restore_repeats_the_courses_of_autoresets_but_not_those_of_resets():
    def courses():
        return [tuple(envs.step([FORWARD] * 2)[4]["seed"]) for _ in range(6)]

    settings = {"scenario": "arena", "params": {"seconds": 0.2, "pawns": 2}, "sensors": ()}
    with closing(simtrace.SimTraceVectorEnv(2, frame_skip=6, **settings)) as envs:
        envs.reset(seed=1)
        states = envs.clone_state()
        early = courses()
        later = envs.clone_state()
        late = courses()
        assert len({*early, *late}) == 7
        seen = [*{*early, *late}]
        for saved, expected in ((states, early), (pickle.loads(pickle.dumps(later)), late)) * 2:
            envs.restore_state(saved)
            assert courses() == expected
            seen.append(tuple(envs.reset()[1]["seed"]))
        assert len(set(seen)) == len(seen)

        envs.restore_state(states)
        courses()
        envs.restore_state(envs.clone_state())
        assert courses() == late


def test_rendering_needs_an_episode_and_leaves_its_events_to_a_state():
    with gymnasium.make("SimTrace-v0", render_mode="rgb_array", size=(32, 18)) as env:
        with pytest.raises(ResetNeeded):
            env.render()
        env.reset(seed=1)
        info = env.step([0, 0, 0, 0, 0, 1])[4]
        env.render()
        assert "shot" in info["events"]
        assert env.unwrapped.restore_state(env.unwrapped.clone_state())[1] == info


def test_a_pettingzoo_state_covers_the_whole_match(tmp_path, replays):
    def rest(env):
        seen = []
        while env.agents:
            observations, rewards, *_, infos = env.step(dict.fromkeys(env.agents, FORWARD))
            seen.append({n: (rewards[n], digest(observations[n], infos[n])) for n in infos})
        return seen

    # The first pawn starts near the edge, and falls.
    (tmp_path / "ledge.lua").write_text("""
    local V = FVector.new
    function Build(World)
      World:SetTimeLimit(3)
      for i = 0, 2 do World:AddStart(V(-i * 3000, i * 100, 98)) end
      World:SpawnBox{ Location = V(-3500, 0, -10), Size = V(7100, 900, 20) }
    end""")
    settings = {"scenario": tmp_path / "ledge.lua", "size": (32, 18), "frame_skip": 2}
    with closing(simtrace.parallel_env(3, **settings)) as env:
        env.reset(seed=1)
        start = env.clone_state()
        whole = rest(env)
        env.restore_state(start)
        while len(env.agents) == 3:
            env.step(dict.fromkeys(env.agents, FORWARD))
        later = env.clone_state()
        future = rest(env)
        assert len(future) > 5 and future == whole[-len(future) :]
        for state in (later, pickle.loads(pickle.dumps(later))):
            assert list(env.restore_state(state)[0]) == env.agents == ["pawn_1", "pawn_2"]
            assert rest(env) == future
        assert len(replays) == 1


def test_the_example_finds_a_way_by_search():
    variables = os.environ | {"PYTHONPATH": str(ROOT / "client/python")}
    command = [sys.executable, ROOT / "docs/examples/search.py"]
    printed = subprocess.check_output(command, env=variables, text=True, timeout=120)
    assert "From a fresh reset they end in: goal" in printed
