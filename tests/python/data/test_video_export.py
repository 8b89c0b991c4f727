"""`export video`, and exports in parts. tests/loaders reads the same with other loaders."""

import hashlib
import json
import os
import signal
import subprocess

import numpy as np
import pytest

import simtrace
from harness import PATIENCE_S, SIMTRACE, query, run, simtrace_json, tamper, wait_for
from harness import simtrace as command
from readers import read_lines
from unreal_folder import make_unreal_folder

SIZE = (48, 32)
SMALL = ("--size", "48x32")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A match of two and an episode alone, in which the view keeps turning. One has a gap."""
    store = tmp_path_factory.mktemp("video") / "runs"
    flags = ("--scenario", "maze", "--set", "seconds=2", "--bot", "random", "--no-capture")
    command("collect", store, "--episodes", 2, "--match-size", 2, *flags)
    command("collect", store, "--episodes", 1, "--seed", 1, *flags)
    tamper(store, "UPDATE frame_rows SET filled = 1 WHERE episode_key = 1 AND sim_frame = 20")
    tamper(store, "UPDATE episodes SET filled_frames = 1 WHERE episode_key = 1")
    return store


@pytest.fixture(scope="module")
def whole(runs):
    command("export", "video", runs, runs.parent / "whole", *SMALL)
    return runs.parent / "whole"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def decode(path, pixel_format, dtype, *channels):
    line = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", pixel_format, "-"]
    return np.frombuffer(subprocess.check_output(line), dtype).reshape(-1, *SIZE[::-1], *channels)


def samples_of(runs, episode_id, **options):
    return list(simtrace.Dataset(runs, f"episode_id = '{episode_id}'", size=SIZE, **options))


def test_each_frame_and_its_line_are_a_sample_of_dataset(runs, whole):
    index = read_lines(whole / "episodes.jsonl")
    assert [entry["gap_count"] for entry in index].count(1) == 1 and len(index) == 3
    for entry in index:
        stem = whole / entry["split"] / entry["episode_id"]
        samples, lines = samples_of(runs, stem.name), read_lines(stem.with_suffix(".jsonl"))
        assert stem.name in simtrace.Dataset(runs, split=entry["split"]).episode_ids
        (row,) = query(runs, "SELECT * FROM episodes WHERE episode_id = ?", stem.name)
        for number, (line, sample) in enumerate(zip(lines, samples, strict=True)):
            np.testing.assert_array_equal(line["actions"], sample["actions"][sample["mask"]])
            assert line["camera_to_world"] == sample["camera_to_world"].tolist()
            assert line["video_frame"] == number
            assert (line["match_id"], line["pawn"]) == (row["match_id"], row["pawn"])
            assert line["world_frame"] == row["first_world_frame"] + sample["sim_frame"]
            assert line["after_gap"] == (row["episode_key"] == 1 and sample["sim_frame"] == 21)

        frames = decode(stem.with_suffix(".mp4"), "rgb24", np.uint8, 3).astype(int)
        drawn = np.stack([sample["rgb"] for sample in samples])
        errors = np.abs(frames[:, None] - drawn).mean(axis=(2, 3, 4))
        assert (errors.diagonal() < errors.min(axis=1) + 0.1).all() and errors.diagonal().max() < 8
        assert np.abs((frames - drawn).mean(axis=(0, 1, 2))).max() < 2
        for file in entry["files"]:
            assert hashlib.sha256((whole / file["name"]).read_bytes()).hexdigest() == file["sha256"]


def test_the_videos_are_tagged_and_the_card_names_their_splits(runs, whole):
    probe = ("ffprobe", "-v", "error", "-show_streams", "-of", "json", next(whole.rglob("*.mp4")))
    (stream,) = json.loads(run(*probe).stdout)["streams"]
    expected = {"codec_name": "h264", "pix_fmt": "yuv420p", "avg_frame_rate": "10/1"}
    expected |= {"color_range": "tv", "color_space": "smpte170m", "color_primaries": "bt709"}
    assert expected.items() <= stream.items() and stream["color_transfer"] == "iec61966-2-1"
    described = json.loads((whole / "dataset.json").read_text())
    assert described["sample_count"] == len(simtrace.Dataset(runs))
    card = (whole / "README.md").read_text()
    for split in ("train", "validation", "test"):
        assert (f"path: {split}/*.jsonl" in card) == (whole / split).exists()


def test_other_cameras_and_sensors_lose_nothing(runs, tmp_path):
    flags = ("--camera", "a=eye", "--camera", "b=chase", "--sensors", "depth,depth8,objects,rays")
    command("export", "video", runs, tmp_path / "out", *SMALL, *flags, "--where", "seed = 1")
    (labels,) = tmp_path.glob("out/*/*.jsonl")
    options = {"cameras": {"a": {}, "b": {"follow": "chase"}}, "sensors": flags[-1].split(",")}
    samples = samples_of(runs, labels.stem, **options)
    for key, form in {"a.depth": ("gray16le", "<u2"), "b.depth8": ("gray", "u1", 1)}.items():
        frames = decode(labels.with_suffix(f".{key}.mkv"), *form)
        np.testing.assert_array_equal(frames, [sample[key] for sample in samples])
    for line, sample in zip(read_lines(labels), samples, strict=True):
        assert (line["b.objects"], line["a.rays"]) == (sample["b.objects"], list(sample["a.rays"]))


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (("--size", "33x18"), "--size 34x18"),
        (("--sensors", "rgb,flow"), "cannot hold flow"),
        (("--sensors", "rays"), "none that makes a video"),
        (("--parts", 2, "--part", 2), "counts from 0"),
    ],
)
def test_what_a_video_cannot_be_is_refused(runs, tmp_path, flags, reason):
    assert reason in command("export", "video", runs, tmp_path / "out", *flags, status=2).stderr
    assert os.listdir(tmp_path) == []


def test_a_missing_ffmpeg_is_named(runs, tmp_path):
    result = command("export", "video", runs, tmp_path / "out", status=1, env={"PATH": "/absent"})
    assert "apt install ffmpeg" in result.stderr and os.listdir(tmp_path) == []


def with_ffmpeg(folder, second_call):
    """An environment whose ffmpeg runs that shell code first, on each call after the first."""
    script = folder / "bin/ffmpeg"
    script.parent.mkdir()
    first = f"mkdir {script.parent}/called 2>/dev/null"
    script.write_text(f'#!/bin/sh\n{first} || {second_call}\nPATH=${{PATH#*:}} exec ffmpeg "$@"\n')
    script.chmod(0o755)
    return os.environ | {"PATH": f"{script.parent}:{os.environ['PATH']}"}


def on_one_core(*arguments):
    return ("taskset", "--cpu-list", min(os.sched_getaffinity(0)), SIMTRACE, *arguments)


def test_a_failed_write_leaves_no_export_and_a_repeat_carries_on(runs, whole, tmp_path):
    export = ("export", "video", runs, tmp_path / "out", *SMALL)
    failure = run(*on_one_core(*export), status=1, env=with_ffmpeg(tmp_path, "ulimit -f 1"))
    assert "File too large" in failure.stderr and "carry on" in failure.stderr
    assert sorted(os.listdir(tmp_path)) == [".out.simtrace-parts", "bin"]
    assert "1 episode had been written" in command(*export).stderr
    assert contents(tmp_path / "out") == contents(whole)
    assert sorted(os.listdir(tmp_path)) == ["bin", "out"]


def test_ctrl_c_leaves_no_export_and_other_settings_reuse_nothing(runs, tmp_path, spawn):
    export = ("export", "video", runs, tmp_path / "out", *SMALL)
    env = with_ffmpeg(tmp_path, f"exec sh -c 'touch {tmp_path}/bin/waiting; exec sleep 600'")
    process = spawn(*on_one_core(*export), env=env, stderr=subprocess.PIPE, start_new_session=True)
    wait_for((tmp_path / "bin/waiting").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert "interrupted" in process.communicate(timeout=PATIENCE_S)[1]
    assert not (tmp_path / "out").exists()
    (finished,) = tmp_path.glob(".out.simtrace-parts/*/*.mp4")
    other = ("--crf", 40, "--where", f"episode_id = '{finished.stem}'")
    assert "already" not in command(*export, *other).stderr


def test_parts_make_the_same_videos_and_a_damaged_one_is_made_again(runs, whole, tmp_path):
    export = ("export", "video", runs, tmp_path / "out", *SMALL, "--parts", 2)
    parts = [simtrace_json(*export, "--part", part) for part in (1, 0, 1)]
    assert [part["episode_count"] for part in parts] == [1, 2, 1]
    assert not (tmp_path / "out").exists()
    next(tmp_path.glob(".out.simtrace-parts/*/*.mp4")).write_bytes(b"short")
    assert "2 episodes had been written" in command(*export).stderr
    assert contents(tmp_path / "out") == contents(whole)


@pytest.mark.parametrize("rule", ["stable", "rank"])
def test_the_last_run_of_shards_in_parts_only_numbers_them(runs, tmp_path, rule):
    flags = (*SMALL, "--split", rule)
    export = ("export", "webdataset", runs, tmp_path / "out", *flags, "--parts", 4)
    for part in range(4):
        command(*export, "--part", part)
    written = {path.stat().st_ino for path in tmp_path.glob(".out.simtrace-parts/*/shard")}
    command(*export)
    assert {path.stat().st_ino for path in tmp_path.glob("out/*.tar")} == written
    command("export", "webdataset", runs, tmp_path / "alone", *flags, "--shard-samples", 1)
    assert contents(tmp_path / "out") == contents(tmp_path / "alone")
    assert sorted(os.listdir(tmp_path)) == ["alone", "out"]


def test_a_dry_run_gives_the_counts_and_writes_nothing(runs, whole, tmp_path):
    totals = simtrace_json("export", "video", runs, tmp_path / "out", *SMALL, "--dry-run")
    described = json.loads((whole / "dataset.json").read_text())
    assert totals == {key: described[key] for key in ("episode_count", "sample_count", "images")}
    assert list(tmp_path.iterdir()) == []


def test_another_engines_id_stays_text_in_the_labels(tmp_path):
    name = 'take "2"'
    folder = make_unreal_folder(tmp_path / "source", episode_id=name)
    command("export", "video", folder, tmp_path / "videos")
    (labels,) = tmp_path.glob("videos/*/*.jsonl")
    assert {line["episode_id"] for line in read_lines(labels)} == {name}
    command("export", "transitions", folder, tmp_path / "index")
    first = read_lines(tmp_path / "index/sensor_policy.jsonl")[0]
    assert first["transition_id"] == f"{name}:000001"
    assert (folder.parent / first["rgb_path"]).is_file()
