"""Steps under random actions, with resets as they fall due, and prints the steps a second.

Usage: stepping_job.py SECONDS vizdoom
       stepping_job.py SECONDS single|vector SCENARIO WIDTHxHEIGHT|none
       stepping_job.py SECONDS restore SCENARIO none    (prints the restores a second)
"""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np
from part import calls_a_second

import simtrace  # noqa: F401

ENVS = 64
HELD_FRAMES, DISTINCT_ACTIONS = 12, 1000
PITCH = 3  # its place in an action
RESTORED_FRAME = 900
RANDOM = np.random.default_rng(0)


def held(actions: Any) -> Iterator[Any]:
    return itertools.cycle([action for action in actions for _ in range(HELD_FRAMES)])


def level_actions(space: Any) -> Iterator[Any]:
    """They never look up or down, since a picture of the sky or the floor alone is cheap."""
    actions = RANDOM.uniform(space.low, space.high, (DISTINCT_ACTIONS, *space.shape))
    actions[..., PITCH] = 0
    return held(actions.astype(np.float32))


def vizdoom(seconds: float) -> float:
    from vizdoom import ScreenResolution
    from vizdoom_job import start_game

    with closing(start_game(ScreenResolution.RES_160X120, for_dataset=False)) as game:
        pressed = RANDOM.random((DISTINCT_ACTIONS, game.get_available_buttons_size())) < 0.5
        actions = held(pressed.tolist())

        def step() -> None:
            game.make_action(next(actions))
            if game.is_episode_finished():
                game.new_episode()
            game.get_state()

        return calls_a_second(step, seconds)


def stepper(env: gymnasium.Env[Any, Any]) -> Callable[[], None]:
    actions = level_actions(env.action_space)
    env.reset(seed=0)

    def step() -> None:
        _, _, terminated, truncated, _ = env.step(next(actions))
        if terminated or truncated:
            env.reset()

    return step


def single(seconds: float, **settings: Any) -> float:
    with closing(gymnasium.make("SimTrace-v0", **settings)) as env:
        return calls_a_second(stepper(env), seconds)


def vector(seconds: float, **settings: Any) -> float:
    with closing(gymnasium.make_vec("SimTrace-v0", num_envs=ENVS, **settings)) as envs:
        actions = level_actions(envs.action_space)
        envs.reset(seed=0)
        return ENVS * calls_a_second(lambda: envs.step(next(actions)), seconds)


def restore(seconds: float, **settings: Any) -> float:
    """The world moves on between restores, and that is not timed."""
    with closing(gymnasium.make("SimTrace-v0", **settings)) as env:
        step = stepper(env)
        for _ in range(RESTORED_FRAME + 1):
            step()
        unwrapped: Any = env.unwrapped
        state = unwrapped.clone_state()
        count, spent_s, until = 0, 0.0, time.perf_counter() + seconds
        while count == 0 or time.perf_counter() < until:
            for _ in range(HELD_FRAMES):
                step()
            started = time.perf_counter()
            _, info = unwrapped.restore_state(state)
            count, spent_s = count + 1, spent_s + time.perf_counter() - started
        if info["frame"] != RESTORED_FRAME:
            sys.exit(f"the episode ended before frame {RESTORED_FRAME}")
        return count / spent_s


def in_simtrace(seconds: float, kind: str, scenario: str, size: str) -> float:
    job = {"single": single, "vector": vector, "restore": restore}[kind]
    if size == "none":
        return job(seconds, scenario=scenario, sensors=())
    return job(seconds, scenario=scenario, size=tuple(map(int, size.split("x"))))


if __name__ == "__main__":
    seconds, words = float(sys.argv[1]), sys.argv[2:]
    print(vizdoom(seconds) if words == ["vizdoom"] else in_simtrace(seconds, *words))
