"""Trains Stable-Baselines3's PPO on the state, and plays 20 courses that it has never seen.

python ppo.py [STEPS]
"""

import sys
from typing import Any

import torch
from gymnasium.wrappers import FlattenObservation
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import simtrace

SETTINGS: dict[str, Any] = {
    "sensors": (),
    "normalize_state": True,
    "frame_skip": 6,
    "look_limit": 1,
}


def main(steps: int) -> None:
    torch.set_num_threads(1)
    envs = make_vec_env(
        "SimTrace-v0",
        8,
        env_kwargs={"split": "train", **SETTINGS},
        wrapper_class=FlattenObservation,
    )
    model = PPO("MlpPolicy", envs, n_steps=256, batch_size=256, gamma=0.97, seed=0, device="cpu")
    model.learn(steps)
    envs.close()

    seeds = simtrace.first_seeds(20, "test")
    result = simtrace.evaluate(
        lambda seen: model.predict(seen)[0],
        seeds,
        wrap=FlattenObservation,
        split="test",
        **SETTINGS,
    )
    print(f"{result.success_rate:.0%} goals, mean reward {result.mean_reward:.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30_000)
