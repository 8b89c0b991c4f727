"""What was played with a frame_skip is read as the policy's own steps."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

import simtrace
from harness import scalar, tamper
from harness import simtrace as command
from readers import (
    STRIDED_READERS,
    index_lines,
    minari_episodes,
    shard_samples,
    training_pairs,
)

SIZE = (32, 18)
ACTIONS = np.float32([[0, 0.1, (step + 1) / 10, 0, step == 1, step == 2] for step in range(6)])
EACH_READER = pytest.mark.parametrize("read", STRIDED_READERS)


def play(store, frame_skip, tag, branch=None, **settings):
    """Returns what the policy saw, and its rewards."""
    options = {"store": store, "frame_skip": frame_skip, "size": SIZE, "tag": tag, **settings}
    with simtrace.SimTraceEnv(**options) as env:
        start = (env.reset(options=branch) if branch else env.reset(seed=1))[0]
        steps = [env.step(action) for action in ACTIONS]
    return [start, *(step[0] for step in steps)], [step[1] for step in steps]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    store = tmp_path_factory.mktemp("played") / "runs"
    return store, *play(store, 5, "parent")


@pytest.fixture
def copy(played, store):
    return shutil.copytree(played[0], store)


def branch_off(store, frame, frame_skip):
    parent = scalar(store, "SELECT episode_id FROM episodes WHERE tag = 'parent'")
    play(store, frame_skip, "branch", {"from_episode_id": parent, "from_frame": frame})


def frames(steps):
    return [step[1:] for step in steps]


def decisions(first, frame_skip, count=6):
    return [(first + n * frame_skip, first + (n + 1) * frame_skip) for n in range(count)]


def test_a_sample_pairs_what_the_policy_saw_with_what_it_chose(played):
    store, seen, rewards = played
    data = simtrace.Dataset(store, size=SIZE)
    assert data.every == 5
    for n, (sample, shard) in enumerate(zip(data, shard_samples(store), strict=True)):
        for key in ("rgb", "state"):
            np.testing.assert_array_equal(sample[key], seen[n][key])
        np.testing.assert_array_equal(sample["action"], ACTIONS[n])
        np.testing.assert_array_equal(Image.open(io.BytesIO(shard["rgb"])), seen[n]["rgb"])
        np.testing.assert_array_equal(np.float32(shard["observation_state"]), seen[n]["state"])
        np.testing.assert_array_equal(np.float32(shard["actions"]), sample["actions"])
    assert len(data) == len(ACTIONS)

    ((_, episode),) = minari_episodes(store, sensors=("rgb",), size=SIZE)
    np.testing.assert_array_equal(episode.actions, ACTIONS)
    np.testing.assert_array_equal(episode.rewards, rewards)
    np.testing.assert_array_equal(episode.observations["rgb"], [each["rgb"] for each in seen])
    assert list(episode.truncations) == [False] * 5 + [True]


@EACH_READER
@pytest.mark.parametrize(("every", "count"), [(5, 6), (10, 3), (1, 30)])
def test_a_given_stride_keeps_the_phase(played, read, every, count):
    assert frames(read(played[0], every=every)) == decisions(-1, every, count)


@EACH_READER
def test_a_filled_action_costs_only_its_own_step(copy, read):
    tamper(copy, "UPDATE frame_rows SET filled = 1 WHERE sim_frame IN (0, 12)")
    tamper(copy, "UPDATE episodes SET filled_frames = 2")
    assert frames(read(copy)) == [(4, 9), *decisions(14, 5, 3)]


@EACH_READER
def test_a_branch_and_its_copied_frames_each_keep_their_own_phase(copy, read):
    branch_off(copy, 12, 5)
    own = decisions(11, 5)
    assert frames(read(copy, where="tag = 'branch'")) == own
    everything = read(copy, where="tag = 'branch'", include_copied=True)
    assert frames(everything) == [*decisions(-1, 5, 2), *own]


@EACH_READER
def test_a_replay_has_its_parents_skip_even_without_its_parent(copy, tmp_path, read):
    command("replay", copy, "last")
    options = {"where": "mode = 'input-replay'", "include_input_replay": True}
    command("export", "bundle", copy, tmp_path / "bundle", "--where", options["where"])
    assert frames(read(tmp_path / "bundle", **options)) == decisions(-1, 5)
    # Format 1 gave a replay no settings.
    tamper(copy, "UPDATE episodes SET settings = '{}' WHERE mode = 'input-replay'")
    assert frames(read(copy, **options)) == decisions(-1, 5)


@pytest.mark.parametrize("other_skip", [1, 2])
def test_different_skips_are_refused_unless_the_stride_is_given(copy, tmp_path, other_skip):
    play(copy, other_skip, "other", capture=False)
    for make in (simtrace.Dataset, minari_episodes):
        with pytest.raises(ValueError, match=rf"frame_skip values, \[{other_skip}, 5\]"):
            make(copy)
    refusal = command("export", "webdataset", copy, tmp_path / "out", status=2).stderr
    assert "frame_skip of 5" in refusal and not (tmp_path / "out").exists()
    for read in STRIDED_READERS:
        assert len({step[0] for step in read(copy, every=2)}) == 2
        assert frames(read(copy, where="settings ->> 'frame_skip' = 5")) == decisions(-1, 5)


def test_the_index_and_the_manuals_query_use_only_images_that_the_policy_saw(copy):
    decided = [line["observation_sim_frame"] for line in index_lines(copy) if line["decision"]]
    assert decided == [4, 9, 14, 19, 24]
    for capture_every, seen in ((3, [9, 24]), (1, decided)):
        command("recapture", copy, "--size", "320x180", "--capture-every", capture_every)
        lines = index_lines(copy, "sensor_policy.jsonl")
        assert [line["observation_sim_frame"] for line in lines] == seen
        turns = {pair["sim_frame"]: pair["look_yaw"] for pair in training_pairs(copy)}
        assert turns == pytest.approx({t: 5 * ACTIONS[(t + 1) // 5, 2] for t in seen})
