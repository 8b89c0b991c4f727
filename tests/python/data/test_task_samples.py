"""What a script told a live agent is what every reader gives for the same step."""

import json
from contextlib import closing

import numpy as np
import pytest

import simtrace
from harness import simtrace as command
from readers import index_lines, minari_episodes, shard_samples
from task_world import FIRST, SECOND, action_of, write_task_world

NAMES = ("where", "keys")
QUICK = {"sensors": (), "capture": False}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The store, and the observation and info of the reset and of each step."""
    folder = tmp_path_factory.mktemp("played")
    options = {"scenario": write_task_world(folder), "store": folder / "store", "frame_skip": 3}
    with simtrace.SimTraceEnv(**options, **QUICK) as env:
        seen = [env.reset(seed=1)]
        for step in range(100):
            observation, _, terminated, truncated, info = env.step(action_of(step))
            assert observation in env.observation_space
            assert (terminated, truncated, info["is_success"]) == (step == 99, False, step == 99)
            seen.append((observation, info))
        assert env.observation_space["keys"].high.tolist() == [1, 1, 1]
    assert [seen[step][1]["instruction"] for step in (0, 1, 2, 99)] == [FIRST, FIRST, SECOND, ""]
    assert [seen[step][1]["health"] for step in (0, 1, 100)] == [70, 69, 50]
    events = [each["event"] for each in json.loads(seen[1][1]["events"])]
    assert events[:2] == ["fire", "shot"] and "used" in events
    return folder / "store", seen


@pytest.mark.parametrize("kind", [None, "bundle"])
def test_a_sample_has_what_the_agent_had_when_it_chose_the_action(played, tmp_path, kind):
    store, seen = played
    if kind:
        command("export", kind, store, tmp_path / "out")
    data = simtrace.Dataset(tmp_path / "out" if kind else store, sensors=())
    assert (data.observations, len(data)) == (NAMES, 100)
    for sample, (observation, before), (_, after) in zip(data, seen, seen[1:], strict=False):
        for name in NAMES:
            np.testing.assert_array_equal(sample[name], observation[name], strict=True)
        assert sample["instruction"] == before["instruction"]
        assert json.loads(sample["events"]) == json.loads(after["events"])
        assert sample["health"][-1] == after["health"]
        assert sample["is_success"] == sample["terminated"] == after["is_success"]
        assert not sample["truncated"]


def test_stacks_and_sequences_have_an_axis_more(played):
    store, seen = played
    sample = simtrace.Dataset(store, sensors=(), stack=2, sequence=3)[0]
    expected = [[seen[max(step, 0)][0]["where"] for step in (n - 1, n)] for n in range(3)]
    np.testing.assert_array_equal(sample["where"], expected)
    assert sample["instruction"] == [FIRST, FIRST, SECOND]


def test_the_exports_agree_with_the_environment(played):
    store, seen = played
    by_frame = {info["frame"]: (observation, info) for observation, info in seen}
    lines = [line for line in index_lines(store) if line["observation_sim_frame"] in by_frame]
    samples = shard_samples(store)
    assert (len(lines), len(samples)) == (99, 100)
    for record in lines + samples:
        observation, info = by_frame[record["observation_sim_frame"]]
        assert record["instruction"] == info["instruction"]
        assert record["is_success"] == record["done"]
        for name in NAMES:
            np.testing.assert_array_equal(
                np.float32(record["observations"][name]), observation[name]
            )
    for sample in samples:
        observation, info = by_frame[sample["outcome_sim_frame"]]
        assert sample["health"][-1] == info["health"]
        assert (np.float32(sample["outcome_observations"]["where"]) == observation["where"]).all()

    ((_, episode),) = minari_episodes(store)
    for name in NAMES:
        np.testing.assert_array_equal(episode.observations[name], [each[name] for each, _ in seen])
    for key in ("health", "is_success"):
        assert list(episode.infos[key]) == [info[key] for _, info in seen]
    texts = [
        each if isinstance(each, str) else each.decode() for each in episode.infos["instruction"]
    ]
    assert texts == [info["instruction"] for _, info in seen]
    assert episode.terminations[-1] and not episode.truncations.any()


def test_a_timeout_is_a_truncation_even_if_it_is_a_success(store, tmp_path):
    params = {"frames": 6, "word": "timeout"}
    options = {"scenario": write_task_world(tmp_path), "params": params, "store": store, **QUICK}
    with closing(simtrace.SimTraceVectorEnv(2, frame_skip=3, **options)) as env:
        _, info = env.reset(seed=0)
        assert list(info["instruction"]) == [FIRST] * 2
        _, _, _, _, info = env.step([action_of(5), action_of(1)])
        assert ["used" in text for text in info["events"]] == [True, False]
        observation, _, terminated, truncated, info = env.step([action_of(1)] * 2)
        assert observation in env.observation_space and observation["keys"][1, 0] == 1
        assert truncated.all() and info["is_success"].all() and not terminated.any()
        assert list(info["instruction"]) == [SECOND] * 2
        observation, _, _, _, info = env.step([action_of(1)] * 2)
        assert not (observation["keys"].any() or info["is_success"].any())
        assert list(info["instruction"]) == [FIRST] * 2
        assert env.segment_names(1) == {0: "sky", 1: "floor", 2: "crate"}
    data = simtrace.Dataset(store, sensors=())
    assert data[-1]["truncated"] and data[-1]["is_success"] and not data[-1]["terminated"]
    assert data.segment_names(data.episode_ids[0]) == {0: "sky", 1: "floor", 2: "crate"}


def test_different_observations_are_not_mixed(store, tmp_path):
    flags = ("--scenario", write_task_world(tmp_path), "--episodes", 1, "--no-capture")
    for size in (3, 4):
        command("collect", store, *flags, "--set", "frames=3", "--set", f"size={size}")
    with pytest.raises(ValueError, match="different observations"):
        simtrace.Dataset(store, sensors=())
    refusal = command("export", "transitions", store, tmp_path / "index", status=2)
    assert "keys[3]" in refusal.stderr and "keys[4]" in refusal.stderr
