"""Stable-Baselines3 checks the environments, and trains on their images."""

import re

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import NatureCNN
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

import harness
import simtrace

SETTINGS = {"size": (48, 36), "normalize_state": True, "frame_skip": 4, "max_episode_steps": 10}
IDS = [name for name in gymnasium.registry if name.startswith("SimTrace")]
QUICK_PPO = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_learns(model, steps=32):
    """Each weight stays finite, and training reaches the first layer of each image's network."""
    networks = [each for each in model.policy.modules() if isinstance(each, NatureCNN)]
    before = [each.cnn[0].weight.clone() for each in networks]
    model.learn(steps)
    assert all(weights.isfinite().all() for weights in model.policy.parameters())
    return sum(
        not torch.equal(old, new.cnn[0].weight) for old, new in zip(before, networks, strict=True)
    )


@pytest.mark.parametrize("name", IDS)
def test_ppo_trains_on_rgb_and_depth_in_each_task(name):
    with gymnasium.make(name, sensors=("rgb", "depth8"), **SETTINGS) as env:
        check_env(env)
        assert assert_learns(PPO("MultiInputPolicy", env, **QUICK_PPO)) == 2


def test_the_other_depths_train_as_flat_vectors():
    settings = {"sensors": ("rgb", "depth", "depth_m"), **SETTINGS}
    envs = VecNormalize(
        make_vec_env("SimTrace-v0", 2, env_kwargs=settings), norm_obs_keys=["depth"]
    )
    assert assert_learns(PPO("MultiInputPolicy", envs, **QUICK_PPO)) == 1
    envs.close()


def test_processes_record_while_it_trains_and_a_saved_model_is_scored(store, tmp_path):
    settings = {"sensors": ("rgb", "depth8"), "store": store, "split": "train", **SETTINGS}
    envs = make_vec_env(
        "simtrace:SimTrace-v0", 2, 0, env_kwargs=settings, vec_env_cls=SubprocVecEnv
    )
    envs = VecFrameStack(envs, 2)
    model = PPO("MultiInputPolicy", envs, **QUICK_PPO)
    assert assert_learns(model) == 2
    model.save(tmp_path / "model")
    _, lengths = evaluate_policy(PPO.load(tmp_path / "model"), envs, 2, return_episode_rewards=True)
    envs.close()
    assert lengths == [10, 10]
    rows = harness.query(store, "SELECT seed FROM episodes WHERE status = 'complete'")
    assert len(rows) >= 6 and {simtrace.split_of_seed(row["seed"]) for row in rows} == {"train"}


@pytest.mark.parametrize(
    ("algorithm", "wrap"), [(DQN, simtrace.DiscreteActions), (SAC, gymnasium.Wrapper)]
)
def test_replay_buffers_hold_the_observations(algorithm, wrap):
    with wrap(gymnasium.make("SimTrace-v0", sensors=("rgb", "depth8"), **SETTINGS)) as env:
        model = algorithm(
            "MultiInputPolicy", env, buffer_size=64, learning_starts=8, batch_size=8, seed=0
        )
        assert assert_learns(model, 16) >= 2
    assert np.ptp(model.replay_buffer.observations["depth8"][:16]) > 100


def test_several_cameras_train_once_their_keys_have_no_dots():
    def rename(parts):
        return {key.replace(".", "_"): part for key, part in parts.items()}

    with gymnasium.make("SimTrace-v0", cameras={"front": "eye", "above": "top"}, **SETTINGS) as env:
        space = gymnasium.spaces.Dict(rename(env.observation_space))
        renamed = gymnasium.wrappers.TransformObservation(env, rename, space)
        assert assert_learns(PPO("MultiInputPolicy", renamed, **QUICK_PPO)) == 2


def test_a_model_with_the_bounds_of_version_0_1_loads_as_the_changelog_says(tmp_path):
    largest = np.finfo(np.float32).max
    old = gymnasium.spaces.Dict(state=gymnasium.spaces.Box(-largest, largest, (12,)))
    with gymnasium.make("SimTrace-v0", sensors=()) as env:
        model = PPO(
            "MultiInputPolicy", gymnasium.wrappers.TransformObservation(env, dict, old), **QUICK_PPO
        )
        model.save(tmp_path / "old")
        spaces = {"observation_space": env.observation_space}
        loaded = PPO.load(tmp_path / "old", env, custom_objects=spaces)
        seen, _ = env.reset(seed=0)
    np.testing.assert_array_equal(
        *(each.predict(seen, deterministic=True)[0] for each in (model, loaded))
    )


def test_the_manuals_example_runs():
    page = (harness.ROOT / "docs/reference/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (example,) = (each for each in examples if "stable_baselines3" in each)
    exec(example, {"gymnasium": gymnasium})
