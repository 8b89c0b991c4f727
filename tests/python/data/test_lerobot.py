"""export_lerobot, read with pyarrow and ffmpeg. tests/loaders reads it with LeRobot itself."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas
import pytest

import simtrace
from harness import ROOT, wait_for
from simtrace import _lerobot_writer
from task_world import FIRST, SECOND, action_of, write_task_world

SIZE = (48, 32)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lerobot")
    settings = {"scenario": write_task_world(folder), "params": {"frames": 32}, "look_limit": 72}
    with simtrace.SimTraceEnv(store=folder / "runs", sensors=(), **settings) as env:
        for seed in range(3):
            env.reset(seed=seed)
            for step in range(32):
                # It nods, so that no two images in a row are alike.
                action = np.array(action_of(step + seed), np.float32)
                action[3] = -1 if step < 12 else 0.5
                env.step(action)
    return folder / "runs"


def read_table(folder):
    return pandas.concat(map(pandas.read_parquet, sorted(folder.glob("*/*.parquet"))))


def decode(root, key, episodes, pixel_format, dtype):
    """Each episode's frames, from where the table of episodes says that they are."""
    info, frames = json.loads((root / "meta/info.json").read_text()), []
    for _, episode in episodes.iterrows():
        place = {name: episode[f"videos/{key}/{name}"] for name in ("chunk_index", "file_index")}
        path = root / info["video_path"].format(video_key=key, **place)
        command = ["ffmpeg", "-i", path, "-f", "rawvideo", "-pix_fmt", pixel_format, "-"]
        raw = subprocess.run(command, capture_output=True, check=True).stdout
        first, end = (episode[f"videos/{key}/{end}_timestamp"] for end in ("from", "to"))
        video = np.frombuffer(raw, dtype).reshape(-1, *info["features"][key]["shape"])
        frames += list(video[round(first * info["fps"]) : round(end * info["fps"])])
    return np.array(frames)


def test_each_frame_is_the_datasets_sample(recorded, tmp_path, monkeypatch):
    # Two episodes in the first file, and several parts in each episode.
    monkeypatch.setattr(_lerobot_writer, "_GROUP_EPISODES", 2)
    monkeypatch.setattr(_lerobot_writer, "_PART_BYTES", 30_000)
    root = simtrace.export_lerobot(recorded, tmp_path / "out", repo_id="lab/errand", size=SIZE)
    samples = list(simtrace.Dataset(recorded, sensors=("rgb", "depth"), size=SIZE))
    wanted = {key: np.array([sample[key] for sample in samples]) for key in samples[0]}
    rows, episodes = read_table(root / "data"), read_table(root / "meta/episodes")

    same = {"action": "action", "sim_frame": "sim_frame", "next.success": "is_success"}
    same |= {"observation.state": "state", "observation.keys": "keys", "step.mask": "mask"}
    for column, key in same.items():
        np.testing.assert_array_equal(np.stack(rows[column]), wanted[key], column)
    assert list(map(json.loads, rows["step.events"])) == list(map(json.loads, wanted["events"]))
    tasks = pandas.read_parquet(root / "meta/tasks.parquet").index
    assert list(tasks) == [FIRST, SECOND]
    assert list(tasks[rows["task_index"]]) == list(wanted["instruction"])
    assert list(rows["index"]) == list(range(33))
    assert list(episodes["episode_id"].iloc[rows["episode_index"]]) == list(wanted["episode_id"])
    assert list(episodes["data/file_index"]) == [0, 0, 1]
    np.testing.assert_allclose(rows["timestamp"], wanted["sim_frame"] / 30, atol=1e-6)

    rgb = decode(root, "observation.images.rgb", episodes, "rgb24", np.uint8).astype(float)
    errors = np.abs(rgb[:, None] - wanted["rgb"][None]).mean(axis=(2, 3, 4))
    assert errors.diagonal().max() < 4
    assert all((errors.diagonal(k) > errors.diagonal()[1:]).all() for k in (1, -1))
    codes = decode(root, "observation.images.depth", episodes, "gray12le", "<u2")[..., 0]
    metres = 3.5 * (23.5 / 3.5) ** (codes / 4095) - 3.5
    np.testing.assert_allclose(metres, wanted["depth"] * (20 / 65535), rtol=2.4e-4, atol=9e-4)

    info = json.loads((root / "meta/info.json").read_text())
    assert (info["fps"], info["total_episodes"], info["total_frames"]) == (10, 3, 33)
    assert info["features"]["action"]["names"][-2:] == ["fire_pressed", "use"]
    stats = json.loads((root / "meta/stats.json").read_text())["action"]
    np.testing.assert_allclose(stats["std"], wanted["action"].std(axis=0), atol=1e-6)
    np.testing.assert_allclose(stats["q90"], np.quantile(wanted["action"], 0.9, axis=0), atol=1e-6)
    card = (root / "README.md").read_text()
    assert 'LeRobotDataset("lab/errand"' in card and card.count("lab/errand") == 1
    assert "It holds every split" in card and info["splits"] == {"all": "0:3"}


def test_an_episode_too_long_for_float32_timestamps_is_divided(recorded, tmp_path, monkeypatch):
    longest = np.arange(_lerobot_writer._EPISODE_MAX_S * 30) / 30
    assert np.abs(longest.astype(np.float32) - longest).max() < 1e-4
    monkeypatch.setattr(_lerobot_writer, "_EPISODE_MAX_S", 1)
    root = simtrace.export_lerobot(recorded, tmp_path / "out", where="seed = 0", sensors=())
    rows = read_table(root / "data")
    assert list(rows["frame_index"]) == [*range(10), 0]
    assert list(rows["sim_frame"]) == list(range(0, 33, 3))


def test_what_is_missing_or_wrong_is_named_before_anything_is_written(
    recorded, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    with pytest.raises(ValueError, match="delta_timestamps"):
        simtrace.export_lerobot(recorded, out, sequence=4)
    with pytest.raises(FileExistsError, match="not an empty folder"):
        simtrace.export_lerobot(recorded, recorded, sensors=())
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(simtrace.SimTraceError, match="apt install ffmpeg"):
        simtrace.export_lerobot(recorded, out)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match="pip install pyarrow"):
        simtrace.export_lerobot(recorded, out)
    assert os.listdir(tmp_path) == []


def test_a_root_among_a_stores_files_is_refused(recorded, tmp_path):
    before = sorted(recorded.glob("episodes/**/*"))
    (tmp_path / "link").symlink_to(recorded)
    for root in (recorded / "episodes/out", tmp_path / "link/episodes/new/out"):
        with pytest.raises(ValueError, match="among the files of a store"):
            simtrace.export_lerobot(recorded, root, sensors=())
    assert sorted(recorded.glob("episodes/**/*")) == before


def replace_ffmpeg(folder, monkeypatch, encode):
    """With a script that lists the real one's encoders, and otherwise runs `encode`."""
    folder.mkdir()
    script = (
        f'#!/bin/sh\nffmpeg={shutil.which("ffmpeg")}\n[ "$2" = -encoders ] && exec $ffmpeg "$@"'
    )
    (folder / "ffmpeg").write_text(f"{script}\n{encode}\n")
    (folder / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def test_a_full_disk_leaves_nothing(recorded, tmp_path, monkeypatch):
    to_full_disk = 'for last; do :; done; ln -s /dev/full "${last#file:}"; exec $ffmpeg -y "$@"'
    replace_ffmpeg(tmp_path / "bin", monkeypatch, to_full_disk)
    with pytest.raises(simtrace.SimTraceError, match="No space left on device"):
        simtrace.export_lerobot(recorded, tmp_path / "out", size=SIZE, sensors="rgb")
    assert os.listdir(tmp_path) == ["bin"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_export_leaves_no_dataset_and_can_be_repeated(
    recorded, tmp_path, monkeypatch, spawn, ending
):
    replace_ffmpeg(tmp_path / "bin", monkeypatch, f"touch {tmp_path}/bin/began; exec sleep 180")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "client/python"))
    out = tmp_path / "out"
    code = "import signal, simtrace, sys; signal.signal(2, signal.default_int_handler); "
    code += "simtrace.export_lerobot(*sys.argv[1:])"
    export = spawn(sys.executable, "-c", code, recorded, out, start_new_session=True)
    wait_for((tmp_path / "bin/began").exists)
    with pytest.raises(FileExistsError, match="another export is writing"):
        simtrace.export_lerobot(recorded, out, sensors=())
    os.killpg(export.pid, ending)  # as a terminal does
    assert export.wait() == -ending
    assert not out.exists() and list(tmp_path.rglob("info.json")) == []
    assert (os.listdir(tmp_path) == ["bin"]) == (ending == signal.SIGINT)

    simtrace.export_lerobot(recorded, out, sensors=())
    assert sorted(os.listdir(tmp_path)) == ["bin", "out"]
    assert sorted(os.listdir(out)) == ["README.md", "data", "meta"]
