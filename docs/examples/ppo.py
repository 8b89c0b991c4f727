"""Trains Stable-Baselines3's PPO on the state, and plays 20 courses that it has never seen.

python ppo.py [STEPS]
"""

import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers import FlattenObservation, TransformObservation
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import simtrace

SETTINGS: dict[str, Any] = {"sensors": (), "frame_skip": 6, "look_limit": 1}
# About the range of each of the 12 floats.
SCALE = np.array([1000, 300, 100, 90, 90, 90, 600, 600, 600, 1000, 1000, 100], np.float32)


def normalise(state: np.ndarray) -> np.ndarray:
    angles = (state[3:6] + 180) % 360 - 180
    return np.asarray(np.concatenate([state[:3], angles, state[6:]]) / SCALE)


def wrap(env: gymnasium.Env) -> gymnasium.Env:
    flat = FlattenObservation(env)
    return TransformObservation(flat, normalise, flat.observation_space)


def main(steps: int) -> None:
    torch.set_num_threads(1)
    envs = make_vec_env(lambda: wrap(gymnasium.make("SimTrace-v0", split="train", **SETTINGS)), 8)
    model = PPO("MlpPolicy", envs, n_steps=256, batch_size=256, gamma=0.97, seed=0, device="cpu")
    model.learn(steps)
    envs.close()

    seeds = simtrace.first_seeds(20, "test")
    result = simtrace.evaluate(
        lambda seen: model.predict(seen)[0], seeds, wrap=wrap, split="test", **SETTINGS
    )
    print(f"{result.success_rate:.0%} goals, mean reward {result.mean_reward:.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30_000)
