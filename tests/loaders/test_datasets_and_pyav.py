"""Hugging Face's `datasets` and PyAV read the shards and the videos as `Dataset` gives them."""

import io
import json
import os
import tarfile

os.environ["HF_HUB_OFFLINE"] = "1"

import av
import datasets
import numpy as np
import pytest
from PIL import Image

import simtrace
from harness import simtrace as command
from varied_episodes import RECORDERS


def members_of(shards):
    members = {}
    for path in shards.glob("*.tar"):
        with tarfile.open(path) as shard:
            members |= {member.name: shard.extractfile(member).read() for member in shard}
    return members


def by_frame(data):
    return {(sample["episode_id"], sample["sim_frame"]): sample for sample in data}


def assert_same_actions(line, samples):
    sample = samples.pop((line["episode_id"], line["observation_sim_frame"]))
    np.testing.assert_array_equal(np.float32(line["actions"]), sample["actions"][sample["mask"]])
    assert json.loads(line["events"]) == json.loads(sample["events"])
    return sample


def assert_same_member(value, name, data):
    if name.endswith(".json"):
        written = json.loads(data)
        # `datasets` keeps only the keys of the first samples, so label_names is the one to read.
        for sample in (written, value):
            sample.pop("segment_names", None)
        np.testing.assert_equal(value, written)
    elif name.endswith(".txt"):
        assert value == data.decode()
    else:
        read = np.load if name.endswith(".npy") else Image.open
        np.testing.assert_array_equal(value, read(io.BytesIO(data)))


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("record", RECORDERS)
def test_datasets_loads_all_that_the_shards_hold(tmp_path, record, streaming):
    source, flags = record(tmp_path)
    shards = tmp_path / "shards"
    command("export", "webdataset", source, shards, *flags)
    members, samples = members_of(shards), by_frame(simtrace.Dataset(source, sensors=()))
    splits = datasets.load_dataset(
        "webdataset", data_dir=str(shards), cache_dir=str(tmp_path / "cache"), streaming=streaming
    )
    for split, rows in splits.items():
        for row in rows:
            assert row["json"]["split"] == split
            assert_same_actions(row["json"], samples)
            for suffix in row.keys() - {"__key__", "__url__"}:
                name = f"{row['__key__']}.{suffix}"
                assert_same_member(row[suffix], name, members.pop(name))
    assert not members and not samples


@pytest.mark.parametrize("record", RECORDERS)
def test_datasets_loads_the_labels_of_videos_by_their_card(tmp_path, record):
    source, flags = record(tmp_path)
    if "--sensors" in flags:
        flags += ("--sensors", "rgb,segmentation,semantic,objects,rays")
    command("export", "video", source, tmp_path / "videos", *flags)
    samples = by_frame(simtrace.Dataset(source, sensors=()))
    splits = datasets.load_dataset(str(tmp_path / "videos"), cache_dir=str(tmp_path / "cache"))
    for split, lines in splits.items():
        for line in lines:
            assert line["split"] == split
            assert_same_actions(line, samples)
    assert not samples


@pytest.mark.parametrize("every", [1, 7])
def test_pyav_finds_each_picture_on_its_own_frame(tmp_path, every):
    runs, out = tmp_path / "runs", tmp_path / "videos"
    play = ("--scenario", "house", "--bot", "random", "--set", "seconds=4", "--no-capture")
    command("collect", runs, "--episodes", 2, *play)
    flags = ("--size", "96x64", "--every", every, "--sensors", "rgb,depth")
    command("export", "video", runs, out, *flags)
    samples = by_frame(simtrace.Dataset(runs, size=(96, 64), every=every, sensors=("rgb", "depth")))
    for labels in out.glob("*/*.jsonl"):
        own = [assert_same_actions(json.loads(line), samples) for line in labels.open()]
        with av.open(labels.with_suffix(".depth.mkv")) as video:
            depths = [frame.to_ndarray() for frame in video.decode(video=0)]
        np.testing.assert_array_equal(depths, [sample["depth"] for sample in own])

        drawn = np.int16([sample["rgb"] for sample in own])
        with av.open(labels.with_suffix(".mp4")) as video:
            frames = list(video.decode(video=0))
            assert len(frames) == video.streams.video[0].frames == len(own)
            for number, frame in enumerate(frames):
                assert frame.time == pytest.approx(number * every / 30)
                errors = np.abs(drawn - frame.to_ndarray(format="rgb24")).mean(axis=(1, 2, 3))
                assert errors[number] < min(errors.min() + 0.1, 6)
            video.seek(frames[-2].pts, stream=video.streams.video[0])
            (found,) = (frame for frame in video.decode(video=0) if frame.pts == frames[-2].pts)
            np.testing.assert_array_equal(found.to_ndarray(), frames[-2].to_ndarray())
    assert not samples
