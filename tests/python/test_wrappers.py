"""Gymnasium's own wrappers and checker work on the environments, and so do copies of them."""

import copy
import pickle
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector

import harness
import simtrace

TURN = np.float32([0, 1, -1, 0.25, 0, 0])
TINY = {"size": (16, 8), "threads": 1}
NUMBERS = {"seed", "frame", "health", "is_success"}
ROOM = """
function Build(World)
  World:SetTimeLimit(1)
  World:AddStart(FVector.new(%d, 0, 96), -90)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(4000, 4000, 20) }
  World:AddObservation("free")
  World:AddObservation("share", { Min = 0, Max = 1 })
end
"""


def write_room(folder, x_cm=0):
    folder.mkdir()
    (folder / "scenario.lua").write_text(ROOM % x_cm)
    return folder


def only(key):
    return lambda env: wrappers.TransformObservation(
        env, lambda observation: observation[key], env.observation_space[key]
    )


@pytest.mark.filterwarnings("ignore:.*WARN")
def test_the_checker_accepts_an_environment_that_records(store, start_daemon):
    start_daemon("--no-capture")
    settings = {"store": store, "sensors": (), "capture": False}
    with gymnasium.make("SimTrace-v0", **settings) as made, simtrace.SimTraceEnv(**settings) as own:
        for env in (made, own):
            check_env(env, skip_render_check=True, skip_close_check=True)
    # Without the episode's id, nothing excuses it from the checks of determinism.
    with gymnasium.make("SimTrace-v0", numeric_info=True, **settings) as env:
        assert not env.spec.nondeterministic
        check_env(env, skip_render_check=True, skip_close_check=True)
    with gymnasium.make("SimTrace-v0", sensors=()) as env:
        assert not env.spec.nondeterministic


SINGLE = {
    "passive checker": [wrappers.PassiveEnvChecker, wrappers.OrderEnforcing],
    "episodes": [
        lambda env: wrappers.TimeLimit(env, 3),
        wrappers.TimeAwareObservation,
        wrappers.RecordEpisodeStatistics,
        wrappers.Autoreset,
    ],
    "history": [
        lambda env: wrappers.DelayObservation(env, 2),
        lambda env: wrappers.FrameStackObservation(env, 3, padding_type="zero"),
    ],
    "flat": [
        lambda env: wrappers.FilterObservation(env, ["state", "depth"]),
        wrappers.FlattenObservation,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
    ],
    "images": [
        only("rgb"),
        lambda env: wrappers.MaxAndSkipObservation(env, 2),
        wrappers.GrayscaleObservation,
        lambda env: wrappers.DtypeObservation(env, np.float32),
    ],
    "rendered": [lambda env: wrappers.AddRenderObservation(env, render_only=False)],
    "actions": [
        lambda env: wrappers.RescaleAction(env, np.float32(-1), np.float32(1)),
        wrappers.ClipAction,
        lambda env: wrappers.StickyAction(env, 0.5),
    ],
    "binned actions": [lambda env: wrappers.DiscretizeAction(env, 3, multidiscrete=True)],
}


@pytest.mark.filterwarnings("ignore:.*WARN", "error:.*not within the observation space")
@pytest.mark.parametrize("chain", SINGLE)
def test_a_wrapped_environment_stays_within_its_space(chain):
    env = gymnasium.make("SimTrace-v0", sensors=("rgb", "depth"), render_mode="rgb_array", **TINY)
    for wrap in SINGLE[chain]:
        env = wrap(env)
    with env:
        env.action_space.seed(0)
        assert env.reset(seed=1)[0] in env.observation_space
        for _ in range(8):
            assert env.step(env.action_space.sample())[0] in env.observation_space


def test_vector_wrappers_see_each_episode():
    envs = gymnasium.make_vec("SimTrace-v0", 2, max_episode_steps=3, **TINY)
    envs = vector.NormalizeObservation(vector.FlattenObservation(envs))
    envs = vector.ClipAction(vector.NormalizeReward(vector.RecordEpisodeStatistics(envs)))
    with closing(vector.DictInfoToList(envs)) as envs:
        envs.reset(seed=0)
        steps = [envs.step(np.stack([TURN] * 2)) for _ in range(7)]
    assert all(step[0] in envs.observation_space for step in steps)
    lengths = [step[4][1].get("episode", {}).get("l") for step in steps]
    assert lengths == [None, None, 3, None, None, None, 3]


def test_only_real_bounds_are_finite(tmp_path):
    sensors = ("depth_m", "normals", "rays", "camera_to_world", "intrinsics")
    room = write_room(tmp_path / "room")
    with gymnasium.make("SimTrace-v0", scenario=room, sensors=sensors, **TINY) as env:
        assert env.reset(seed=0)[0] in env.observation_space
        for key, space in env.observation_space.items():
            bounds = np.abs([space.low, space.high])
            assert (bounds[np.isfinite(bounds)] <= 360).all(), key
        assert env.observation_space["share"].is_bounded()
        for key in ("state", "free", "depth_m"):
            with pytest.raises(ValueError, match="unbounded"):
                wrappers.RescaleObservation(only(key)(env), np.float32(-1), np.float32(1))


def test_a_normalized_state_is_continuous_through_a_whole_turn():
    with (
        gymnasium.make("SimTrace-v0", sensors=(), normalize_state=True) as env,
        gymnasium.make("SimTrace-v0", sensors=()) as plain,
    ):
        env.reset(seed=0), plain.reset(seed=0)
        looks = [[0, 0, -2, 1 if step % 8 in (0, 1, 6, 7) else -1, 0, 0] for step in range(80)]
        seen = [env.step(look)[0] for look in looks]
        recorded = np.array([plain.step(look)[0]["state"] for look in looks])
        assert all(each in env.observation_space for each in seen)
    states = np.array([each["state"] for each in seen])
    assert (np.abs(np.diff(recorded[:, 3:5], axis=0)).max(axis=0) > 350).all()
    assert np.abs(np.diff(states[:, 3:6], axis=0)).max() < 0.09
    np.testing.assert_array_equal(simtrace.normalize_state(recorded), states)


def test_a_normalized_state_has_the_documented_numbers():
    # It faces +Y and looks down, so its right is -X.
    state = [1000, -500, 100, 315, 90, 0, -300, 600, 60, 2000, 0, -100]
    expected = [1, -0.5, 0.1, -0.5, 1, 0, 1, 0.5, 0.1, 2, 0, -0.1]
    assert simtrace.normalize_state(state) == pytest.approx(expected, abs=1e-6)
    assert simtrace.normalize_state(np.tile(state, (2, 3, 1)))[1, 2] == pytest.approx(
        expected, abs=1e-6
    )
    with pytest.raises(ValueError, match="12 numbers"):
        simtrace.normalize_state([0] * 11)


def test_numeric_info_has_only_numbers_to_the_end(tmp_path):
    room = write_room(tmp_path / "room")
    settings = {"scenario": room, "sensors": (), "frame_skip": 30, "numeric_info": True}
    with gymnasium.make("SimTrace-v0", **settings) as env:
        assert env.reset(seed=4)[1].keys() == NUMBERS
        last = {"seed": 4, "frame": 29, "health": 0, "is_success": False}
        assert env.step(TURN)[2:] == (False, True, last)
    with closing(gymnasium.make_vec("SimTrace-v0", 2, **settings)) as envs:
        envs.reset(seed=4)
        *_, truncated, info = envs.step([TURN] * 2)
        assert truncated.all() and info.keys() == NUMBERS | {f"_{key}" for key in NUMBERS}
        assert envs.step([TURN] * 2)[4]["frame"].tolist() == [-1, -1]
    with closing(simtrace.parallel_env(1, **settings)) as env:
        env.reset(seed=4)
        assert env.step({"pawn_0": TURN})[4]["pawn_0"].keys() == NUMBERS | {"team"}
        assert env.agents == []
    assert simtrace.evaluate(lambda _: TURN, [4], **settings).episodes[0].end_reason == "timeout"


KINDS = {
    "single": lambda **settings: gymnasium.make("SimTrace-v0", **settings),
    "wrapped": lambda **settings: simtrace.DiscreteActions(
        gymnasium.make("SimTrace-v0", max_episode_steps=1, **settings)
    ),
    "vector": lambda **settings: gymnasium.make_vec(
        "SimTrace-v0", 2, max_episode_steps=1, autoreset_mode="SameStep", **settings
    ),
    "wrapped vector": lambda **settings: simtrace.DiscreteVectorActions(
        gymnasium.make_vec("SimTrace-v0", 2, **settings)
    ),
    "parallel": lambda **settings: simtrace.parallel_env(2, **settings),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_plays_alike_and_outlives_its_original(kind):
    def play(env):
        first = env.reset(seed=0)
        if kind == "parallel":
            return first, env.step(dict.fromkeys(env.agents, TURN))
        env.action_space.seed(0)
        return first, env.step(env.action_space.sample())

    with closing(KINDS[kind](seeds=filter(None, [0, 5, 6]), frame_skip=2, **TINY)) as env:
        expected = play(env)
        copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
        if env.unwrapped is env:
            copies.append(copy.copy(env))
    for each in copies:
        with closing(each):
            assert repr(play(each)) == repr(expected)
            assert kind == "parallel" or each.unwrapped.spec.id == "SimTrace-v0"


@pytest.mark.parametrize("records", [False, True])
def test_a_plain_name_is_a_shipped_scenario_or_else_a_folder(records, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("yard", "range"):
        write_room(tmp_path / name, x_cm=123)
    settings = {"sensors": (), "capture": False, "store": store if records else None}
    with gymnasium.make("SimTrace-v0", scenario="yard", **settings) as env:
        assert env.reset()[0]["state"][0] == 123
        with gymnasium.make("SimTrace-v0", scenario="range", **settings) as shipped:
            assert shipped.reset()[0]["state"][0] != 123
        with gymnasium.make("SimTrace-v0", scenario="./range", **settings) as folder:
            assert folder.reset()[0]["state"][0] == 123
        with pytest.raises(ValueError, match="garden"):
            gymnasium.make("SimTrace-v0", scenario="garden", **settings)
        env.reset()
        env.step(TURN)
    if records:
        assert harness.scalar(store, "SELECT scenario FROM episodes WHERE frame_count") == "yard"
