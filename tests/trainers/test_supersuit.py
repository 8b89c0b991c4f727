"""SuperSuit and PettingZoo's converters take a match, as far as a shared policy."""

from contextlib import closing

import numpy as np
import pytest
import supersuit
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.utils import parallel_to_aec
from stable_baselines3 import PPO

import simtrace

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def arena(**settings):
    return simtrace.parallel_env(2, params={"seconds": 1}, size=(64, 48), frame_skip=3, **settings)


def only(key, env):
    return supersuit.observation_lambda_v0(env, lambda seen, _: seen[key], lambda space: space[key])


def images():
    env = supersuit.color_reduction_v0(only("rgb", arena()), "full")
    return supersuit.frame_stack_v1(supersuit.resize_v1(env, 40, 40), 3)


def test_a_match_becomes_an_aec_environment():
    with closing(parallel_to_aec(arena())) as env:
        api_test(env, 30)


def test_image_wrappers_keep_to_the_api():
    with closing(supersuit.black_death_v3(images())) as env:
        parallel_api_test(env, 30)
        assert env.reset(seed=0)[0]["pawn_0"].shape == (40, 40, 3)


def test_state_and_action_wrappers_keep_to_the_api():
    env = supersuit.agent_indicator_v0(only("state", arena(sensors=(), normalize_state=True)))
    env = supersuit.sticky_actions_v0(supersuit.clip_actions_v0(env), 0.25)
    with closing(supersuit.clip_reward_v0(supersuit.frame_skip_v0(env, 2))) as env:
        parallel_api_test(env, 30)
        assert env.reset(seed=0)[0]["pawn_1"][12:].tolist() == [0, 1]


@pytest.mark.parametrize("processes", [0, 2])
def test_copies_of_a_match_run_side_by_side_through_its_end(processes):
    with closing(images()) as match:
        vector = supersuit.pettingzoo_env_to_vec_env_v1(match)
        envs = supersuit.concat_vec_envs_v1(vector, 2, num_cpus=processes)
    with closing(envs):
        assert envs.reset(seed=0)[0].shape == (4, 40, 40, 3)
        truncated = [envs.step(np.zeros((4, 6), np.float32))[3].all() for _ in range(20)]
    assert np.flatnonzero(truncated).tolist() == [9, 19]


def test_one_policy_trains_for_every_pawn():
    with closing(images()) as match:
        vector = supersuit.pettingzoo_env_to_vec_env_v1(match)
        envs = supersuit.concat_vec_envs_v1(vector, 2, base_class="stable_baselines3")
    with closing(envs):
        model = PPO("CnnPolicy", envs, n_steps=16, batch_size=16, n_epochs=1).learn(64)
    assert all(weights.isfinite().all() for weights in model.policy.parameters())
    assert model.num_timesteps == 64
