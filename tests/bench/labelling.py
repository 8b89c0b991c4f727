"""What `expert_action()` costs. Run as a program, it prints one scenario's figure."""

import sys
import time
from pathlib import Path

from part import Bench, Table, output_of

SCENARIOS = ("range", "maze", "movers", "keys", "forage", "stack", "house")
TURN_STEPS = 15


def mean_ms(scenario: str, episodes: int) -> float:
    import simtrace

    spent_s, calls = 0.0, 0
    with simtrace.SimTraceEnv(scenario=scenario, sensors=()) as env:
        env.action_space.seed(0)
        for seed in range(episodes):
            _, info = env.reset(seed=seed)
            while not info["end_reason"]:
                start_s = time.thread_time()
                action = env.expert_action()
                spent_s += time.thread_time() - start_s
                calls += 1
                is_random = info["frame"] // TURN_STEPS % 3 == 0
                *_, info = env.step(env.action_space.sample() if is_random else action)
    return 1000 * spent_s / calls


def expert_action(bench: Bench) -> Table:
    package = Path(__file__).parents[2] / "client/python"
    variables = f"PYTHONPATH={package}", f"SIMTRACE_BUILD={bench.build}"
    command = "env", *variables, sys.executable, __file__
    cells = [f"{float(output_of(*command, each, bench.scaled(10))):.3f} ms" for each in SCENARIOS]
    return Table([f"`{each}`" for each in SCENARIOS], [cells])


if __name__ == "__main__":
    print(mean_ms(sys.argv[1], int(sys.argv[2])))
