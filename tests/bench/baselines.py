"""Prints how often the expert, and three policies that do not look, succeed at each task."""

import argparse
import itertools
import os
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean

import simtrace
from simtrace._programs import program

# `range` shows that the blind policies can win where a world lets them.
TASKS = ["keys", "recall", "forage", "stack", "survive", "relay", "house", "range"]
PAWNS = {"relay": 2}
HELD_FRAMES = 10  # a constant action presses jump and fire once in this many

Action = tuple[float, ...]  # with one button, which a task without any leaves out

# Sideways, forward, turn, jump, and fire with the button.
CONSTANT_ACTIONS = [
    (right, forward, yaw, 0, jump, press, press)
    for right, forward, yaw, jump, press in itertools.product(
        (0, 1), (1, -1), (0, 0.25, -1), (0, 1), (0, 1)
    )
]


class Player:
    """Plays a task with fixed actions, one for each of its pawns in each step."""

    def __init__(self, task: str, frame_skip: int) -> None:
        self.env = simtrace.parallel_env(
            PAWNS.get(task, 1), scenario=task, sensors=(), frame_skip=frame_skip, look_limit=72
        )

    def play(self, seed: int, steps: Iterable[Iterable[Action]]) -> tuple[bool, float]:
        """Whether it succeeded, and its reward."""
        env, total, size = self.env, 0.0, 6 + len(self.env.buttons)
        env.reset(seed=seed)
        for actions in steps:
            by_pawn = dict(zip(env.possible_agents, (a[:size] for a in actions), strict=False))
            _, rewards, _, _, infos = env.step(by_pawn)
            total += sum(rewards.values())
            if not env.agents:
                return all(info["is_success"] for info in infos.values()), total
        return False, total

    def close(self) -> None:
        self.env.close()


def record(task: str, bot: str, seeds: int, store: Path) -> float:
    episodes = str(seeds * PAWNS.get(task, 1))
    flags = ["--scenario", task, "--bot", bot, "--episodes", episodes, "--no-capture"]
    subprocess.run([program("simtrace"), "collect", store, *flags], check=True, capture_output=True)
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        return float(database.execute("SELECT avg(success) FROM episodes").fetchone()[0])


def recorded_steps(store: Path, seed: int) -> Iterator[tuple[Action, ...]]:
    actions = """SELECT move_right, move_forward, look_yaw, look_pitch, jump_pressed, fire_pressed,
                        buttons FROM frames WHERE episode_id = ? ORDER BY sim_frame"""
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        ids = database.execute(
            "SELECT episode_id FROM episodes WHERE seed = ? ORDER BY pawn", (seed,)
        ).fetchall()
        return zip(*(database.execute(actions, each).fetchall() for each in ids), strict=False)


def best_constant(task: str, seeds: int, trials: int) -> float:
    """The action is chosen on other seeds, by its successes and then by its reward."""
    with closing(Player(task, HELD_FRAMES)) as player:

        def score(action: Action, on: range) -> tuple[float, float]:
            results = [player.play(seed, itertools.repeat([action] * 2)) for seed in on]
            return fmean(won for won, _ in results), fmean(reward for _, reward in results)

        best = max(CONSTANT_ACTIONS, key=partial(score, on=range(seeds, seeds + trials)))
        return score(best, range(seeds))[0]


def measure(task: str, seeds: int, trials: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, closing(Player(task, 1)) as player:
        shown = Path(folder, "expert")
        expert = record(task, "expert", seeds, shown)
        other_seed = fmean(
            player.play(seed, recorded_steps(shown, (seed + 1) % seeds))[0] for seed in range(seeds)
        )
        random = record(task, "random", seeds, Path(folder, "random"))
    return [expert, best_constant(task, seeds, trials), random, other_seed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=10, help="seeds for each constant action")
    options = parser.parse_args()
    print("| Task | Expert | Best constant action | `random` | Expert's actions for another seed |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        rows = pool.map(partial(measure, seeds=options.seeds, trials=options.trials), options.tasks)
        for task, rates in zip(options.tasks, rows, strict=True):
            print(f"| `{task}` |", " | ".join(f"{rate:.1%}" for rate in rates), "|", flush=True)


if __name__ == "__main__":
    main()
