"""Scores a policy on chosen courses."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import gymnasium

from simtrace.env import SimTraceEnv
from simtrace.settings import checked_seed, whole_number


@dataclass(frozen=True)
class Outcome:
    seed: int
    episode_id: str | None
    end_reason: str
    frames: int
    total_reward: float
    is_success: bool = False


@dataclass(frozen=True)
class Evaluation:
    episodes: list[Outcome]

    @property
    def success_rate(self) -> float:
        """The share of the episodes that were a success, as `goal` always is."""
        return fmean(episode.is_success for episode in self.episodes)

    @property
    def mean_reward(self) -> float:
        return fmean(episode.total_reward for episode in self.episodes)


def _play(env: gymnasium.Env[Any, Any], policy: Callable[[Any], Any], seed: int) -> Outcome:
    observation, info = env.reset(seed=seed)
    if hasattr(policy, "reset"):
        policy.reset()
    total, instruction = 0.0, None
    while True:
        if hasattr(policy, "set_instruction") and info["instruction"] != instruction:
            instruction = info["instruction"]
            policy.set_instruction(instruction)
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total += float(reward)
        if terminated or truncated:
            # A wrapper may stop an episode that the world would carry on.
            end_reason = info["end_reason"] or "manual_abort"
            frames = info["frame"] + 1
            return Outcome(seed, info["episode_id"], end_reason, frames, total, info["is_success"])


def first_seeds(count: int, split: str, **settings: Any) -> list[int]:
    """The lowest `count` seeds that a SimTrace-v0 made with `split` and `settings` would play."""
    count = whole_number("count", count, 1, 2**31)
    with closing(SimTraceEnv(split=split, **settings)) as env:
        return env.courses.first(count)


def evaluate(
    policy: Callable[[Any], Any],
    seeds: Iterable[int],
    *,
    wrap: Callable[[SimTraceEnv], gymnasium.Env[Any, Any]] = lambda env: env,
    **settings: Any,
) -> Evaluation:
    """Plays each seed exactly once, in order, in a SimTrace-v0 made with `settings`.

    `policy` turns an observation into an action. Its `reset` method, if it has one, is called
    before each episode, and its `set_instruction` then and whenever that text changes. `wrap` adds
    the wrappers that the policy was trained with.
    """
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be a list or a range, not {seeds!r}")
    counts = Counter(map(checked_seed, seeds))
    if not counts:
        raise ValueError("there are no seeds to play")
    if repeated := [seed for seed, count in counts.items() if count > 1]:
        raise ValueError(f"seed {repeated[0]} is listed more than once")
    settings["numeric_info"] = False  # the policy never sees `info`, and an outcome needs its text
    with closing(SimTraceEnv(**settings)) as inner, closing(wrap(inner)) as env:
        for seed in counts:
            if objection := inner.courses.objection(seed):
                raise ValueError(f"{objection}. Choose seeds with simtrace.first_seeds")
        return Evaluation([_play(env, policy, seed) for seed in counts])
