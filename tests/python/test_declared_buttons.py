"""An action has one more number for each button that the scenario declares."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import simtrace
from button_world import AIM, NAMES, USE, WAVE, recorded_masks, write_button_world
from harness import scalar, simtrace_json
from simtrace.parallel import SimTraceParallelEnv


@pytest.fixture
def world(tmp_path):
    return {"scenario": write_button_world(tmp_path), "sensors": (), "capture": False}


def pressing(*names):
    return [0] * 6 + [name in names for name in NAMES]


def test_a_world_without_buttons_keeps_six_numbers():
    with simtrace.SimTraceEnv(sensors=()) as env:
        assert (env.action_space.shape, env.buttons) == ((6,), ())


def test_buttons_are_held_through_a_skip_and_replay_exactly(world, store):
    with simtrace.SimTraceEnv(store=store, frame_skip=2, **world) as env:
        assert env.buttons == NAMES
        assert env.action_space.low[6:].tolist() == [0] * 4
        assert env.action_space.high[6:].tolist() == [1] * 4
        env.reset(seed=1)
        for names in (["use"], [], ["aim", "wave"]):
            env.step(pressing(*names))
        with pytest.raises(ValueError, match="fire, use, aim, sprint and wave"):
            env.step([0] * 6)
    assert recorded_masks(store) == [USE, USE, 0, 0, AIM | WAVE, AIM | WAVE]
    assert scalar(store, "SELECT count(*) FROM episodes") == 1
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1


def test_gymnasium_accepts_the_environment(world):
    with gymnasium.make("SimTrace-v0", **world) as env:
        check_env(env.unwrapped, skip_render_check=True)


def test_a_remote_environment_knows_its_buttons_before_a_reset(world, store, start_daemon):
    daemon = start_daemon("--scenario", world["scenario"])
    with closing(simtrace.SimTraceVectorEnv(3, server=daemon.address, sensors=())) as envs:
        assert (envs.action_space.shape, envs.buttons) == ((3, 10), NAMES)
        envs.reset(seed=0)
        envs.step([pressing("use"), pressing(), pressing("wave")])
    assert sorted(recorded_masks(store)) == [0, USE, WAVE]


def test_each_agent_of_a_match_has_the_buttons(world, store):
    with closing(SimTraceParallelEnv(2, store=store, **world)) as env:
        assert env.action_space("pawn_1").shape == (10,)
        env.reset(seed=0)
        env.step({"pawn_0": pressing("use"), "pawn_1": pressing("aim")})
    assert sorted(recorded_masks(store)) == [USE, AIM]


def test_the_discrete_menu_gains_an_action_for_each_button(world, store):
    with simtrace.DiscreteActions(simtrace.SimTraceEnv(store=store, **world)) as env:
        assert env.action_space.n == 11 + 4
        env.reset(seed=0)
        for choice in (1, 11, 14):
            env.step(choice)
        with pytest.raises(ValueError, match="rows of 10 numbers"):
            simtrace.DiscreteActions(env.unwrapped, [[0] * 6])
    assert recorded_masks(store) == [0, USE, WAVE]
    with closing(simtrace.DiscreteVectorActions(simtrace.SimTraceVectorEnv(2, **world))) as envs:
        np.testing.assert_array_equal(envs.actions([11, 12]), [pressing("use"), pressing("aim")])


def test_a_branch_from_another_scenario_says_what_to_give(world, store):
    with simtrace.SimTraceEnv(store=store, **world) as env:
        _, info = env.reset(seed=0)
        env.step(pressing("use"))
        env.step(pressing("use"))
    options = {"from_episode_id": info["episode_id"], "from_frame": 1}
    with (
        simtrace.SimTraceEnv(store=store) as env,
        pytest.raises(ValueError, match="the scenario and params of its parent"),
    ):
        env.reset(options=options)


def test_a_seed_with_other_buttons_is_refused(world):
    with simtrace.SimTraceEnv(**world) as env:
        with pytest.raises(ValueError, match=r"seed 99 has the buttons .*'bow'"):
            env.reset(seed=99)
        env.reset(seed=98)
        env.step(pressing("wave"))
