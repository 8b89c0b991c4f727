"""Minari's DataCollector records an environment, and recovers it."""

import gymnasium
import minari
import numpy as np
import pytest

import simtrace  # noqa: F401

SETTINGS = {"params": {"seconds": 1}, "size": (32, 24), "frame_skip": 5}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize("record_infos", [False, True])
def test_the_recovered_environment_repeats_each_episode(
    records, record_infos, store, tmp_path, monkeypatch
):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    settings = {"sensors": ("rgb", "depth"), "store": str(store) if records else None, **SETTINGS}
    env = gymnasium.make("SimTrace-Keys-v0", numeric_info=record_infos, **settings)
    with minari.DataCollector(env, record_infos=record_infos, jpeg_encoding=False) as collector:
        # Without a seed, Minari makes one of 64 bits.
        for seed in (1, None):
            collector.reset(seed=seed)
            while not collector.step(collector.action_space.sample())[3]:
                pass
        dataset = collector.create_dataset("keys/random-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (2, 12)
    origins = dataset.storage.get_episode_metadata(range(2))
    with dataset.recover_environment() as env:
        for episode, origin in zip(dataset, origins, strict=True):
            env.reset(seed=int(origin["seed"]))
            last = [env.step(action)[0] for action in episode.actions][-1]
            np.testing.assert_equal(
                last, {key: each[-1] for key, each in episode.observations.items()}
            )
            assert not record_infos or episode.infos["frame"].tolist() == list(range(-1, 30, 5))
