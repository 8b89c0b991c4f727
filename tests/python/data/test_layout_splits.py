"""A layout has one split in every Python reader."""

import pytest

import harness
import simtrace
from repeating_worlds import write_world


@pytest.fixture
def recorded(store, tmp_path):
    """Seeds 4 and 24 share a train layout, though 24 is a test seed. 7 is test."""
    for seed in (4, 7, 24):
        flags = ["--scenario", write_world(tmp_path), "--seed", seed, "--episodes", 1]
        harness.simtrace("collect", store, *flags, "--no-capture")
    return store, harness.scalar(store, "SELECT episode_id FROM episodes WHERE seed = 24")


def test_a_dataset_names_what_it_leaves_out_whatever_it_chooses(recorded):
    store, repeat = recorded
    with pytest.warns(UserWarning, match=f"same layout in another split: {repeat}"):
        data = simtrace.Dataset(store, where="seed > 4", split="test", sensors=(), every=1)
    assert data.left_out == {repeat: "shared_course"}
    assert len(data) == len(simtrace.Dataset(store, where="seed = 7", sensors=(), every=1))
    with pytest.raises(ValueError, match="left out: 1 shared_course"):
        simtrace.Dataset(store, where="seed = 24", split="test", sensors=())


def test_minari_names_what_it_leaves_out(recorded, tmp_path, monkeypatch):
    store, repeat = recorded
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    with pytest.warns(UserWarning, match=repeat):
        dataset = simtrace.export_minari(store, "splits-v0", split="test", sensors=())
    assert dataset.total_episodes == 1
