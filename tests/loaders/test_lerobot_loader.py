"""LeRobot's own loader reads export_lerobot's folders. `make check-loaders` runs this."""

import json

import numpy as np
import pytest
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_tools import delete_episodes, merge_datasets
from lerobot.utils.feature_utils import dataset_to_policy_features
from torch.utils.data import DataLoader

import simtrace
from harness import simtrace as command
from simtrace import _lerobot_writer

SIZE = (96, 54)


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    store = tmp_path_factory.mktemp("house") / "runs"
    flags = ("--scenario", "house", "--set", "seconds=5", "--bot", "random", "--no-capture")
    command("collect", store, "--episodes", 3, *flags)
    return store


def load(root, **options):
    return LeRobotDataset("lab/test", root=root, depth_output_unit="m", **options)


def assert_depth(frame, key, metres):
    """To half a step of LeRobot's 12-bit log scale."""
    farthest = 20 if key.endswith("depth") else 1000
    half_step = np.log1p(farthest / 3.5) / 4095 / 2
    error = np.abs(frame[f"observation.images.{key}"].numpy().reshape(metres.shape) - metres)
    assert (error <= (metres + 3.5) * half_step * 1.01).all()


def assert_rgb(frame, key, samples, index):
    """It is close to its own sample's image, and closer than to any neighbour's that differs."""
    image = frame[f"observation.images.{key}"].numpy().transpose(1, 2, 0) * 255
    own = samples[index][key].astype(float)
    assert np.abs(image - own).mean() < 6 and np.abs((image - own).mean(axis=(0, 1))).max() < 2.5
    others = [sample[key] for sample in samples[max(index - 2, 0) : index + 3]]
    # The encoder changes a pixel by about 2, so images that differ by less cannot be told apart.
    distinct = [other for other in others if np.abs(other - own).mean() > 3]
    assert all(np.square(image - own).mean() < np.square(image - o).mean() for o in distinct)
    return len(distinct)


@pytest.mark.parametrize("backend", ["torchcodec", "pyav"])
@pytest.mark.parametrize("every", [1, 3, 7])
def test_every_frame_is_the_datasets_sample(house, tmp_path, monkeypatch, backend, every):
    monkeypatch.setattr(_lerobot_writer, "_GROUP_EPISODES", 2)
    options = {"size": SIZE, "every": every, "sensors": ("rgb", "depth")}
    samples = list(simtrace.Dataset(house, **options))
    data = load(simtrace.export_lerobot(house, tmp_path / "out", **options), video_backend=backend)
    assert (len(data), data.num_episodes, data.fps) == (len(samples), 3, 30 / every)
    distinct = 0
    for index in np.random.default_rng(0).permutation(len(data)).tolist():
        frame, sample = data[index], samples[index]
        np.testing.assert_array_equal(frame["action"], sample["action"])
        np.testing.assert_array_equal(frame["step.actions"], sample["actions"].ravel())
        np.testing.assert_array_equal(frame["observation.state"], sample["state"])
        pose = frame["labels.camera_to_world"].reshape(4, 4)
        np.testing.assert_array_equal(pose, sample["camera_to_world"])
        assert frame["task"] == sample["instruction"] != ""
        assert json.loads(frame["step.events"]) == json.loads(sample["events"])
        assert data.meta.episodes[int(frame["episode_index"])]["episode_id"] == sample["episode_id"]
        assert_depth(frame, "depth", sample["depth"] * (20 / 65535))
        distinct += assert_rgb(frame, "rgb", samples, index)
    assert distinct > len(data)


def test_a_rig_far_depth_and_labels_at_an_odd_size(store, tmp_path):
    command("collect", store, "--episodes", 1, "--no-capture")
    sensors = ("rgb", "depth_m", "segmentation", "normals", "flow_valid", "rays", "objects")
    options = {"sensors": sensors, "size": (65, 37), "every": 15}
    options["cameras"] = {"eye": {}, "behind": "chase"}
    samples = list(simtrace.Dataset(store, **options))
    data = load(simtrace.export_lerobot(store, tmp_path / "out", **options))
    assert max(sample["eye.depth_m"].max() for sample in samples) > 20
    for index, sample in enumerate(samples):
        frame = data[index]
        for camera in options["cameras"]:
            assert_rgb(frame, f"{camera}.rgb", samples, index)
            assert_depth(frame, f"{camera}.depth_m", sample[f"{camera}.depth_m"])
        for key in ("eye.segmentation", "behind.normals", "eye.flow_valid", "eye.objects"):
            np.testing.assert_array_equal(frame[f"labels.{key}"], sample[key])
        np.testing.assert_array_equal(frame["observation.eye.rays"], sample["eye.rays"])


def test_a_trainer_gets_batches_of_clips_with_features_and_statistics(house, tmp_path):
    root = simtrace.export_lerobot(house, tmp_path / "out", size=SIZE)
    windows = {"observation.images.rgb": [-0.1, 0], "action": [0, 0.1, 0.2]}
    data = load(root, delta_timestamps=windows, episodes=[1, 2])
    batch = next(iter(DataLoader(data, 4, num_workers=1)))
    assert batch["observation.images.rgb"].shape == (4, 2, 3, 54, 96)
    clips = simtrace.Dataset(house, "seed = 1", sensors=(), sequence=3)
    np.testing.assert_array_equal(batch["action"], [clips[i]["action"] for i in range(4)])

    features = dataset_to_policy_features(data.meta.features)
    assert [key for key, each in features.items() if each.type.name == "ACTION"] == ["action"]
    assert set(features) <= set(data.meta.stats)
    samples = list(simtrace.Dataset(house, sensors=("rgb", "depth"), size=SIZE))
    means = {key: np.mean([s[key] for s in samples], axis=(0, 1, 2)) for key in ("rgb", "depth")}
    for key, unit in (("rgb", 1 / 255), ("depth", 20 / 65535)):
        mean = data.meta.stats[f"observation.images.{key}"]["mean"]
        np.testing.assert_allclose(mean[:, 0, 0], means[key] * unit, rtol=0.05)


def test_lerobots_tools_edit_and_merge_it(house, tmp_path):
    data = load(simtrace.export_lerobot(house, tmp_path / "out", size=SIZE))
    fewer = delete_episodes(data, [0], output_dir=tmp_path / "fewer", repo_id="lab/fewer")
    merge_datasets([fewer, data], "lab/merged", tmp_path / "merged")
    merged = load(tmp_path / "merged")
    assert merged.num_episodes == 5
    for key in ("action", "observation.images.depth"):
        np.testing.assert_array_equal(merged[len(fewer) - 1][key], data[len(data) - 1][key])
        np.testing.assert_array_equal(merged[len(merged) - 1][key], data[len(data) - 1][key])


def test_the_last_frames_of_a_long_episode_are_found(store, tmp_path):
    (tmp_path / "long.lua").write_text("""
        function Build(World)
          World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(900000, 900000, 20) }
          World:AddStart(FVector(0, 0, 100))
          World:SetEndRules{ Goal = false }
          World:SetTimeLimit(2200)
        end""")
    flags = ("--scenario", tmp_path / "long.lua", "--bot", "random", "--no-capture")
    command("collect", store, "--episodes", 1, *flags)
    options = {"size": (16, 16), "every": 7, "sensors": ("rgb", "depth")}
    samples = simtrace.Dataset(store, **options)
    data = load(simtrace.export_lerobot(store, tmp_path / "out", **options))
    assert len(data) == len(samples) > 2100 * 30 / 7
    end = data.meta.episodes[0]["length"]
    for index in [*range(end - 20, end + 20), *range(len(data) - 20, len(data))]:
        np.testing.assert_array_equal(data[index]["action"], samples[index]["action"])
        assert_depth(data[index], "depth", samples[index]["depth"] * (20 / 65535))
