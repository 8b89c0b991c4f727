"""Steps with RGB and depth at 320 x 180, under random actions, with resets as they fall due.

Usage: stepping_job.py vizdoom|single|vector STEPS
"""

import sys

import numpy as np

ENVS = 64
RANDOM = np.random.default_rng(0)


def in_vizdoom(steps: int) -> None:
    from vizdoom_job import start_game

    game = start_game()
    for action in (RANDOM.random((steps, game.get_available_buttons_size())) < 0.4).tolist():
        if game.is_episode_finished():
            game.new_episode()
        game.get_state()
        game.make_action(action)
    game.close()


def in_simtrace(steps: int, vector: bool) -> None:
    import gymnasium

    import simtrace  # noqa: F401

    low, high, sensors = [-1, -1, -4, -1, 0, 0], [1, 1, 4, 1, 0.52, 0.52], ("rgb", "depth")
    if vector:
        envs = gymnasium.make_vec("SimTrace-v0", num_envs=ENVS, sensors=sensors)
        envs.reset(seed=0)
        for actions in RANDOM.uniform(low, high, (steps // ENVS, ENVS, 6)):
            _observations, *_ = envs.step(actions)
        envs.close()
        return
    with gymnasium.make("SimTrace-v0", sensors=sensors) as env:
        env.reset(seed=0)
        for action in RANDOM.uniform(low, high, (steps, 6)).astype(np.float32):
            _observation, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()


if __name__ == "__main__":
    if sys.argv[1] == "vizdoom":
        in_vizdoom(int(sys.argv[2]))
    else:
        in_simtrace(int(sys.argv[2]), vector=sys.argv[1] == "vector")
