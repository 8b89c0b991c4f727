"""`simtrace render`, judged by the stored images and by the scene's own geometry."""

import json
import os
import pty
import re
import resource
import shutil
import signal

import msgpack
import numpy as np
import pytest
from test_images import load, rotation_matrix

from harness import (
    PATIENCE_S,
    ROOT,
    SIMTRACE,
    query,
    scalar,
    simtrace,
    simtrace_json,
    tamper,
    wait_for,
)
from unreal_folder import make_unreal_folder

FEW = ("--size", "32x18", "--every", 50)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    store = tmp_path_factory.mktemp("render") / "runs"
    images = ("--size", "96x54", "--capture-every", 7)
    simtrace("collect", store, "--episodes", 1, "--noise", 0.4, *images)
    return store


@pytest.fixture
def out(tmp_path):
    return tmp_path / "pictures"


def read_index(out):
    return json.loads((out / "render.json").read_text())


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_by_default_it_gives_the_stored_pixels_without_reading_them(runs, store, out):
    shutil.copytree(runs, store, ignore=shutil.ignore_patterns("*.png"))
    result = simtrace_json("render", store, "last", out)
    captures, images = query(runs, "SELECT * FROM captures"), read_index(out)["images"]
    assert result["images"] == len(captures) > 10
    assert result["bytes"] == sum(path.stat().st_size for path in out.rglob("*.png"))
    for image, capture in zip(images, captures, strict=True):
        assert all(image[key] == capture[key] for key in ("sim_frame", "pixel_hash"))
        for key in ("rgb_path", "depth_path"):
            assert np.array_equal(load(out, image[key]), load(runs, capture[key]))


def test_depth_and_pose_put_each_pixel_on_the_surface_of_the_actor_it_names(runs, out):
    simtrace("render", runs, "last", out, "--size", "101x77", "--every", 11)
    index = read_index(out)
    k = index["camera_intrinsics"]
    scene = msgpack.unpackb(scalar(runs, "SELECT data FROM scenes"))
    boxes = {name: (np.array(size), pose) for name, _, size, pose, *_ in scene["actors"]}
    assert list(index["segmentation_names"].values()) == ["sky", *boxes]

    y, x = np.mgrid[: k["height"], : k["width"]][..., None] + 0.5
    seen = set()
    for image in index["images"]:
        assert (out / image["segmentation_path"]).read_bytes()[24:26] == bytes([16, 0])
        units, values = load(out, image["depth_path"]), load(out, image["segmentation_path"])
        assert np.array_equal(units == 0, values == 0)
        rays = (
            image["forward"]
            + image["right"] * (x - k["cx"]) / k["fx"]
            + image["up"] * (k["cy"] - y) / k["fy"]
        )
        points = image["position_cm"] + rays * units[..., None] * (index["depth_max_cm"] / 65535)
        in_range = (units > 0) & (units < 65535)
        for value in np.unique(values[in_range]):
            name = index["segmentation_names"][str(value)]
            size, pose = boxes[name]
            local = (points[in_range & (values == value)] - pose[:3]) @ rotation_matrix(*pose[3:7])
            outside_cm = (np.abs(local) - size / 2).max(axis=-1)
            assert np.abs(outside_cm).max() < 0.03, (image["sim_frame"], name)
            seen.add(name)
    assert {"floor", "hurdle", "target_alpha"} <= seen


def test_the_example_in_the_manual_finds_the_floor(runs, out, monkeypatch):
    simtrace("render", runs, "last", out, *FEW)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/images.md").read_text(), re.DOTALL
    )
    monkeypatch.chdir(out.parent)
    exec(next(example for example in examples if "render.json" in example), names := {})
    assert len(names["floor_cm"]) > 20 and np.abs(names["floor_cm"][:, 2]).max() < 0.03


def test_it_writes_the_chosen_sensors_and_frames_with_their_rows_poses(runs, out):
    simtrace("render", runs, "last", out)
    simtrace("render", runs, "last", out, *FEW, "--sensors", "segmentation")
    rows, index = query(runs, "SELECT * FROM frames WHERE sim_frame % 50 = 0"), read_index(out)
    names = {f"segmentation/{row['sim_frame']:06d}.png" for row in rows}
    assert set(contents(out)) == names | {"render.json", "poses.tum", ".simtrace-output"}
    assert index["sensors"] == ["segmentation"]
    for image, row in zip(index["images"], rows, strict=True):
        assert "rgb_path" not in image and load(out, image["segmentation_path"]).shape == (18, 32)
        assert image["position_cm"] == [row["x_cm"], row["y_cm"], row["z_cm"] + 64]
        assert image["rotation_deg"] == [row["pitch_deg"], row["yaw_deg"], 0]


def test_a_bundle_exported_folders_and_one_core_give_the_same_files(runs, out, tmp_path):
    def render(source, **options):
        simtrace("render", source, "last", out, *FEW, **options)
        return contents(out)

    simtrace("export", "bundle", runs, tmp_path / "bundle")
    simtrace("export", "episodes", runs, tmp_path / "folders", "--images", "never")
    core = min(os.sched_getaffinity(0))
    expected = render(runs)
    assert render(runs, preexec_fn=lambda: os.sched_setaffinity(0, {core})) == expected
    assert render(tmp_path / "bundle") == render(tmp_path / "folders") == expected


def test_many_episodes_get_a_folder_each_with_what_one_alone_gives(store, out, tmp_path):
    simtrace("collect", store, "--episodes", 3, "--no-capture")
    ids = [row["episode_id"] for row in query(store, "SELECT * FROM episodes ORDER BY seed")]
    flags = (*FEW, "--camera", "left=eye", "--camera", "above=top")

    def folders(*chosen):
        simtrace("render", store, *chosen, out, *flags)
        return {path.name for path in out.glob("*/")}

    match = scalar(store, "SELECT match_id FROM episodes WHERE episode_id = ?", ids[1])
    assert folders(match) == folders("--where", f"episode_id = '{ids[1]}'") == {ids[1]}
    assert folders(ids[0], ids[2]) == {ids[0], ids[2]}
    result = simtrace_json("render", store, "--all", out, *flags)
    assert {each["episode_id"] for each in result["episodes"]} == set(ids)
    assert result["images"] == len(list(out.glob("*/above/rgb/*.png")))
    for episode_id in ids:
        simtrace("render", store, episode_id, tmp_path / "one", *flags)
        for camera in ("left", "above"):
            alone = contents(tmp_path / "one" / camera)
            assert {"transforms.json", "poses.tum", "rgb/000000.png"} <= set(alone)
            assert contents(out / episode_id / camera) == alone
    assert "is an episode" in simtrace("render", store, *ids, status=2, cwd=tmp_path).stderr


def test_it_never_replaces_what_it_did_not_write(runs, out):
    simtrace("render", runs, "last", out, *FEW)
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    for target in (out, out / "notes.txt", out / "rgb", runs):
        simtrace("render", runs, "last", target, status=2)
    assert contents(out) == before
    (out / "notes.txt").rename(out / "rgb/000050 copy.png")
    simtrace("render", runs, "last", out, status=2)


def test_a_file_that_is_named_like_an_image_is_still_not_its_own(runs, out):
    flags = ("--size", "16x9", "--every", 2, "--frames", "2:9", "--sensors", "rgb")
    simtrace("render", runs, "last", out, *flags)
    listed = ["render", "poses.tum", "render.json", "rgb/000002.png\t4\t2", "transforms.json"]
    assert (out / ".simtrace-output").read_text().splitlines() == listed
    (out / "depth").mkdir()
    for name in ("depth/000002", "rgb/000000", "rgb/000003", "rgb/000010", "rgb/0000002"):
        (mine := out / f"{name}.png").write_text("mine")
        assert name in simtrace("render", runs, "last", out, *flags, status=2).stderr
        mine.unlink()
    simtrace("render", runs, "last", out, *flags)
    # As 0.1.0 wrote it.
    (out / ".simtrace-output").write_text("\n".join(["render", *contents(out), ""]))
    simtrace("render", runs, "last", out, *flags)


def test_a_failure_keeps_the_earlier_output(runs, store, out):
    simtrace("render", runs, "last", out, *FEW)
    before = contents(out)

    shutil.copytree(runs, store)
    tamper(store, "UPDATE capture_rows SET pixel_hash = 1 WHERE sim_frame = 70")
    assert "frame 70" in simtrace("render", store, "last", out, status=1).stderr

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000))

    flags = ("--size", "8x8", "--every", 1)
    result = simtrace("render", runs, "last", out, *flags, status=1, preexec_fn=limit_files)
    assert f"cannot write {out}: File too large" in result.stderr
    assert contents(out) == before
    assert set(out.parent.iterdir()) == {out, store}


def test_it_shows_progress_and_leaves_nothing_when_interrupted(runs, out, spawn):
    screen, terminal = pty.openpty()
    flags = ("--size", "3000x3000", "--every", 1)
    process = spawn(SIMTRACE, "render", runs, "last", out, *flags, stderr=terminal)
    os.set_blocking(screen, False)
    with open(screen, "rb", buffering=0) as shown, open(terminal):
        assert re.search(rb"\] \d+/\d+ images", wait_for(shown.read))
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_S) == 1
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["last", "--size", "0x10"], "--size takes WxH"),
        (["last", "--every", "0"], "--every"),
        (["last", "--sensors", "rgb, sonar"], "not 'sonar'"),
        (["last", "--fov", "180"], "--fov"),
        (["last", "--camera", '{"fov_deg": 0.5}'], "fov_deg"),
        (["last", "--antialias", "--size", "4096x8"], "antialias"),
        (["last", "--all"], "in one way"),
        (["--all", "--frames", "100000:"], "is not within episode_"),
        ([], "give the episodes and then the folder"),
        (["episode_of_nothing"], "episode_of_nothing"),
    ],
)
def test_a_wrong_call_is_explained(runs, out, arguments, cause):
    assert cause in simtrace("render", runs, *arguments, out, status=2).stderr
    assert not out.exists()


def test_another_engines_episode_says_which_sensor_it_lacks(tmp_path, out):
    folder = make_unreal_folder(tmp_path, frames=3)
    refusal = simtrace("render", folder, "last", out, status=2).stderr
    assert "no segmentation, because another engine" in refusal
    assert not out.exists()
