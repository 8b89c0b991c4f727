"""TorchRL's wrappers pass its own check of specs, and see each episode's end."""

from contextlib import closing

import gymnasium
import pytest
import torch
from torchrl.envs import GymEnv, GymWrapper, ParallelEnv, PettingZooWrapper, check_env_specs

import simtrace

SETTINGS = {"size": (32, 24), "sensors": ("rgb", "depth8", "depth_m"), "frame_skip": 2}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_rollout_is_what_the_environment_gives():
    with closing(GymWrapper(gymnasium.make("SimTrace-Keys-v0", seeds=[2], **SETTINGS))) as env:
        check_env_specs(env)
        rollout = env.rollout(5)
    with gymnasium.make("SimTrace-Keys-v0", **SETTINGS) as env:
        env.reset(seed=2)
        for step in rollout:
            for key, values in env.step(step["action"].numpy())[0].items():
                name = "observation" if key == "state" else key
                assert (step["next", name].numpy() == values).all(), key


def test_it_makes_an_environment_from_its_id_in_worker_processes():
    def make():
        return GymEnv("simtrace:SimTrace-v0", size=(32, 24), max_episode_steps=3)

    with closing(ParallelEnv(2, make, mp_start_method="fork")) as envs:
        rollout = envs.rollout(7, break_when_any_done=False)
    assert rollout["next", "truncated"].sum() == 4 and rollout["rgb"].shape == (2, 7, 24, 32, 3)


def test_it_resets_the_seats_of_a_vector_environment():
    vector = gymnasium.make_vec(
        "SimTrace-v0", 2, max_episode_steps=3, autoreset_mode="Disabled", **SETTINGS
    )
    with closing(GymWrapper(vector)) as envs:
        rollout = envs.rollout(7, break_when_any_done=False)
    assert rollout["next", "truncated"][1].flatten().nonzero().flatten().tolist() == [2, 5]
    speeds, next_speeds = (
        each["observation"][..., 6:8].norm(dim=-1) for each in (rollout, rollout["next"])
    )
    assert (speeds[:, [0, 3, 6]] == 0).all() and (next_speeds[:, [2, 5]] > 0).all()


def test_it_refuses_the_autoreset_that_it_would_misread():
    with (
        closing(gymnasium.make_vec("SimTrace-v0", 2, **SETTINGS)) as vector,
        pytest.raises(RuntimeError, match="SAME_STEP or DISABLED"),
    ):
        GymWrapper(vector)


def test_it_plays_a_match_to_its_end():
    arena = simtrace.parallel_env(2, numeric_info=True, params={"seconds": 1}, **SETTINGS)
    with closing(PettingZooWrapper(arena, categorical_actions=False)) as env:
        check_env_specs(env)
        rollout = env.rollout(100)
    frames = rollout["next", "pawn", "info", "frame"]
    assert torch.equal(frames[:, 0].long(), torch.arange(1, 30, 2))
    assert rollout["next", "truncated"][-1].all()
