"""A vector environment ends and resets its seats as Gymnasium's SyncVectorEnv does."""

import pickle
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

import harness

# With ACTIONS, two seats reach the goal at different steps, and one never does.
WORLD = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(200, 0, 100), FVector.new(100, 600, 250))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(4000, 4000, 20) }
end
"""
ACTIONS = np.float32([[0, 1, 0, 0, 0, 1], [0, 0, 1, 0, 0, 1], [0, 0.7, 0, 0, 0, 0]])


@pytest.fixture
def make(tmp_path):
    (tmp_path / "walk.lua").write_text(WORLD)
    usual = {"scenario": tmp_path / "walk.lua", "size": (16, 8), "frame_skip": 4, "threads": 1}
    return lambda **more: closing(gymnasium.make_vec("SimTrace-v0", 3, **usual, **more))


def assert_same_info(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key, values in ours.items():
        if key == "final_info":
            assert_same_info(values, theirs[key])
        elif not key.startswith("_"):
            # Gymnasium also counts None as a value.
            mask = theirs[f"_{key}"] & [value is not None for value in theirs[key]]
            assert ours[f"_{key}"].tolist() == mask.tolist(), key
            np.testing.assert_equal(values[mask].tolist(), theirs[key][mask].tolist())


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_gives_what_gymnasiums_own_does(make, mode):
    def compare(method, *arguments, **options):
        *results, info = getattr(ours, method)(*arguments, **options)
        *expected, expected_info = getattr(theirs, method)(*arguments, **options)
        np.testing.assert_equal(results, expected)
        assert_same_info(info, expected_info)
        return results

    settings = {"max_episode_steps": 7, "seeds": [3]}
    synchronous = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    with make(autoreset_mode=mode, **settings) as ours, make(**synchronous, **settings) as theirs:
        assert ours.metadata["autoreset_mode"] == mode
        compare("reset", seed=0)
        ends = np.zeros((2, 3), int)
        for _ in range(16):
            *_, terminated, truncated = compare("step", ACTIONS)
            ends += [terminated, truncated]
            if mode == AutoresetMode.DISABLED and (mask := terminated | truncated).any():
                with pytest.raises(ResetNeeded, match="reset_mask"):
                    ours.step(ACTIONS)
                compare("reset", options={"reset_mask": mask})
    assert ends[0, 0] >= 3 and ends[:, 1].tolist() == [0, 2]


def test_a_mask_resets_and_seeds_only_its_seats(make, store):
    with make(store=store, capture=False) as envs:
        with pytest.raises(ResetNeeded):
            envs.reset(options={"reset_mask": [True, False, False]})
        envs.reset(seed=0)
        envs.step(ACTIONS)
        with pytest.raises(ValueError, match="3 bools"):
            envs.reset(options={"reset_mask": [0, 2]})
        envs.reset(seed=10, options={"reset_mask": np.array([False, True, False])})
        info = envs.step(ACTIONS)[4]
    assert (info["seed"].tolist(), info["frame"].tolist()) == ([0, 11, 2], [7, 3, 7])
    rows = harness.query(store, "SELECT seed, frame_count FROM episodes")
    assert {row["seed"]: row["frame_count"] for row in rows} == {0: 8, 1: 4, 2: 8, 11: 4}


def test_the_step_limit_counts_from_a_branchs_start_and_is_part_of_a_state(make, store):
    def truncations(count):
        return [bool(envs.step(np.zeros((3, 6)))[3].all()) for _ in range(count)]

    with make(store=store, capture=False, max_episode_steps=3) as envs:
        parent = envs.reset(seed=0)[1]["episode_id"][0]
        assert truncations(3) == [False, False, True]
        envs.reset(options={"from_episode_id": parent, "from_frame": 9})
        assert truncations(1) == [False]
        state = pickle.loads(pickle.dumps(envs.clone_state()))
        assert truncations(6) == [False, True, False, False, False, True]
        envs.restore_state(state)
        assert truncations(2) == [False, True]


@pytest.mark.parametrize("wrong", [{"max_episode_steps": 0}, {"autoreset_mode": "later"}])
def test_a_wrong_limit_or_mode_is_named(make, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        make(**wrong)
