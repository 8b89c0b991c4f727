"""A script's instruction, observations and verdict in a match and in `evaluate`."""

import simtrace
from harness import query
from harness import simtrace as command
from simtrace.parallel import SimTraceParallelEnv
from task_world import FIRST, SECOND, action_of, write_task_world


def test_each_agent_of_a_match_has_its_own_values(store, tmp_path):
    options = {"scenario": write_task_world(tmp_path), "params": {"frames": 2}, "store": store}
    env = SimTraceParallelEnv(2, **options, sensors=(), capture=False)
    _, infos = env.reset(seed=0)
    assert infos["pawn_1"]["instruction"] == FIRST
    observations, _, _, _, infos = env.step({"pawn_0": action_of(1), "pawn_1": action_of(5)})
    assert [each["where"][1] for each in observations.values()] == [0, 300]
    assert ["used" in each["events"] for each in infos.values()] == [False, True]
    _, _, terminated, _, infos = env.step(dict.fromkeys(env.agents, action_of(1)))
    assert all(terminated.values()) and infos["pawn_0"]["is_success"]
    env.close()
    assert len(query(store, "SELECT * FROM episodes WHERE success")) == 2
    command("replay", store, "--all", "--check")


def test_evaluate_counts_successes_and_passes_the_instruction_on(tmp_path):
    class Policy:
        def __init__(self):
            self.told = []

        def set_instruction(self, text):
            self.told.append(text)

        def __call__(self, observation):
            return action_of(1)

    policy, world = Policy(), write_task_world(tmp_path)
    for success in (True, False):
        params = {"frames": 7, "success": success}
        result = simtrace.evaluate(policy, [0], scenario=world, params=params, sensors=())
        assert (result.success_rate, result.episodes[0].end_reason) == (success, "opened")
    assert policy.told == [FIRST, SECOND] * 2
