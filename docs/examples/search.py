"""Solves a maze by best-first search over cloned states, with no map and no expert."""

import heapq
import itertools

import numpy as np

import simtrace

SEED = 1
CELL_CM = 100
# Forward, back, left and right, each for a third of a second.
MOVES = [[right, forward, 0, 0, 0, 0] for right, forward in ((0, 1), (0, -1), (-1, 0), (1, 0))]


def search(env: simtrace.SimTraceEnv) -> list[list[int]]:
    env.reset(seed=SEED)
    order = itertools.count()
    frontier: list[tuple[float, int, simtrace.State, list[list[int]]]]
    frontier = [(0, next(order), env.clone_state(), [])]
    visited = set()
    while frontier:
        _, _, state, plan = heapq.heappop(frontier)
        for move in MOVES:
            env.restore_state(state)
            observation, _, terminated, truncated, info = env.step(move)
            if info["is_success"]:
                return [*plan, move]
            cell = tuple(observation["state"][:2] // CELL_CM)
            if cell not in visited and not terminated and not truncated:
                visited.add(cell)
                to_goal_cm = float(np.linalg.norm(observation["state"][9:]))
                heapq.heappush(
                    frontier, (to_goal_cm, next(order), env.clone_state(), [*plan, move])
                )
    raise SystemExit("no way to the goal was found")


with simtrace.SimTraceEnv(scenario="maze", sensors=(), frame_skip=10) as env:
    plan = search(env)
    env.reset(seed=SEED)
    infos = [env.step(move)[4] for move in plan]
    print(f"Found {len(plan)} moves. From a fresh reset they end in: {infos[-1]['end_reason']}")
