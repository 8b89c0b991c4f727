"""Sensors and cameras that are chosen after the recording, through every reader."""

import io
import json
import multiprocessing
import operator
import pickle
import shutil
import tarfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from labelled_room import (
    CRATE_M_S,
    FRAME_COUNT,
    ROOM_M,
    TELEPORT_FRAME,
    distance_to_walls_m,
    pixel_centres,
    project,
    record,
    rotation_of,
    unproject,
)
from PIL import Image

import simtrace
from harness import ROOT, query, simtrace_json, tamper
from harness import simtrace as command
from readers import index_lines, minari_episodes
from unreal_folder import make_unreal_folder

LABELS = ("segmentation", "depth_m", "depth8", "normals", "flow", "flow_valid", "semantic")
POSES = ("camera_to_world", "intrinsics")
SENSORS = ("rgb", "depth", *LABELS, "objects", "rays", *POSES)
TILTED = {"fov_deg": 70, "offset_cm": [10, 20, -5], "rotation_deg": [-10, 15, 20]}
CORNER = {"location_cm": [-350, -350, 250], "rotation_deg": [-20, 35, 0]}
RIG = {"eye": {}, "back": "chase"}
RIG_FLAGS = ("--camera", "eye=eye", "--camera", "back=chase")


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return record(tmp_path_factory.mktemp("room"))


def decode(name, data):
    if name.endswith((".json", ".txt")):
        return json.loads(data)
    file = io.BytesIO(data)
    return np.load(file) if name.endswith(".npy") else np.asarray(Image.open(file))


def assert_same(given, sample, key):
    if key.endswith("objects"):
        assert given == json.loads(sample[key])
    else:
        assert given.dtype == sample[key].dtype, key
        np.testing.assert_array_equal(given, sample[key].squeeze(), key)


@pytest.mark.parametrize("camera", [None, TILTED, "chase", CORNER], ids=str)
def test_flow_agrees_with_depth_poses_and_the_crates_motion(room, camera):
    sensors = ("depth_m", "flow", "flow_valid", "semantic")
    data = simtrace.Dataset(room, sensors=sensors, camera=camera, every=3, sequence=2)
    crate, pawn = simtrace.class_number("crate"), simtrace.class_number("pawn")
    checked = crate_pixels = 0
    for pair in data:
        now = {key: pair[key][0] for key in (*sensors, *POSES)}
        points = unproject(now["depth_m"], now["intrinsics"], now["camera_to_world"])
        points[now["semantic"] == crate] += np.multiply(CRATE_M_S, 3 / 30)
        moved = project(points, pair["intrinsics"][1], pair["camera_to_world"][1])
        valid = now["flow_valid"] & (now["semantic"] != pawn)
        assert np.abs(moved - pixel_centres(moved) - now["flow"])[valid].max(initial=0) < 0.05
        checked += valid.sum()
        crate_pixels += (valid & (now["semantic"] == crate)).sum()
    assert checked > 0.5 * len(data) * 64 * 48 and crate_pixels > 100


def near_an_edge(image):
    """Whether any of a pixel's eight neighbours differs from it."""
    padded = np.pad(image.astype(int), ((1, 1), (1, 1), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    return np.ptp(windows, axis=(-1, -2)).max(axis=-1) > 3


@pytest.mark.parametrize("camera", [None, "chase"])
def test_warping_by_the_flow_gives_the_next_image(room, camera):
    sensors = ("rgb", "segmentation", "semantic", "flow", "flow_valid")
    data = simtrace.Dataset(room, sensors=sensors, camera=camera, size=(160, 120), sequence=2)
    wrong = unwarped_wrong = compared = 0
    for pair in (data[index] for index in range(0, len(data), 8)):
        valid = pair["flow_valid"][0]
        if camera == "chase":  # the figure's shadow moves over the floor
            valid &= pair["semantic"][0] != simtrace.class_number("floor")
        x, y = np.floor(pixel_centres(valid) + pair["flow"][0])[valid].astype(int).T
        assert ((x >= 0) & (x < 160) & (y >= 0) & (y < 120)).all()
        first, second = np.dstack([pair["rgb"][0], pair["segmentation"][0] * 4.0]), pair["rgb"][1]
        second = np.dstack([second, pair["segmentation"][1] * 4.0])
        # A pixel on an edge mixes both sides, in shares that depend on where its centre is.
        plain = ~near_an_edge(second)[y, x] & ~near_an_edge(first)[valid]
        wrong += (np.abs(first[valid] - second[y, x]).max(axis=-1) > 3)[plain].sum()
        unwarped_wrong += (np.abs(first - second)[valid].max(axis=-1) > 3)[plain].sum()
        compared += plain.sum()
    assert wrong == 0 and compared > 20_000 and unwarped_wrong > compared / 10


def test_no_flow_is_valid_across_a_cut_or_in_a_short_last_step(room):
    without = []
    for sample in simtrace.Dataset(room, sensors=("flow", "flow_valid"), every=4, size=(16, 12)):
        if not sample["flow_valid"].any():
            assert not sample["flow"].any()
            assert sample["cuts"].any() or not sample["mask"].all()
            without.append(sample["sim_frame"])
    assert without == [TELEPORT_FRAME - 4, FRAME_COUNT - 2]


def test_a_cloud_fused_from_100_views_has_flat_walls(room):
    data = simtrace.Dataset(room, sensors=("depth_m", "semantic"), camera=TILTED, every=1)
    crate = simtrace.class_number("crate")
    views = [data[index] for index in range(100)]
    cloud = np.concatenate(
        [
            unproject(v["depth_m"], v["intrinsics"], v["camera_to_world"])[v["semantic"] != crate]
            for v in views
        ]
    )
    assert distance_to_walls_m(cloud).max() < 0.001
    assert (np.abs(cloud[:, None, :] - ROOM_M) < 0.001).sum(axis=0).min() > 1000


def test_a_stereo_pairs_disparity_is_that_of_its_baseline(room):
    cameras = {"left": {"offset_cm": (0, -20, 0)}, "right": {"offset_cm": (0, 20, 0)}}
    data = simtrace.Dataset(room, sensors=("rgb", "depth_m"), cameras=cameras, size=(160, 120))
    wrong = unshifted_wrong = compared = 0
    for pair in (data[index] for index in range(0, len(data), 10)):
        depth, left, right = pair["left.depth_m"], pair["left.rgb"].astype(int), pair["right.rgb"]
        y, x = np.indices(depth.shape)
        there = np.floor(x + 0.5 - pair["left.intrinsics"][0, 0] * 0.4 / depth).astype(int)
        is_in_both = (there >= 0) & np.isclose(pair["right.depth_m"][y, there], depth, rtol=0.03)
        plain = is_in_both & ~near_an_edge(left) & ~near_an_edge(right)[y, there]
        wrong += (np.abs(left - right[y, there]).max(axis=-1) > 3)[plain].sum()
        unshifted_wrong += (np.abs(left - right).max(axis=-1) > 3)[plain].sum()
        compared += plain.sum()
        assert is_in_both.mean() > 0.75
    assert wrong == 0 and unshifted_wrong > compared / 10


@pytest.mark.parametrize("camera", [TILTED, "chase", "top"], ids=str)
def test_boxes_agree_with_segmentation_and_hold_the_points_of_depth(room, camera):
    sensors = ("objects", "segmentation", "depth_m")
    data = simtrace.Dataset(room, sensors=sensors, camera=camera, every=10)
    names = data.segment_names(data.episode_ids[0])
    for sample in data:
        segments, rows = sample["segmentation"], json.loads(sample["objects"])
        points = unproject(sample["depth_m"], sample["intrinsics"], sample["camera_to_world"])
        assert sorted(row["segmentation"] for row in rows) == sorted(set(segments.flat) - {0})
        for row in rows:
            y, x = np.nonzero(segments == row["segmentation"])
            assert row["box_xyxy"] == [x.min(), y.min(), x.max() + 1, y.max() + 1]
            assert (row["pixels"], row["name"]) == (len(x), names[row["segmentation"]])
            within = (points[y, x] - row["center_m"]) @ rotation_of(np.array(row["rotation_xyzw"]))
            assert (np.abs(within) < np.divide(row["size_m"], 2) + 0.001).all(), row


def test_normals_and_rays_agree_with_depth(room):
    level = {"location_cm": [-100, -50, 120], "rotation_deg": [0, 10, 0]}
    sensors = ("depth_m", "normals", "rays", "segmentation")
    data = simtrace.Dataset(room, sensors=sensors, camera=level, size=(256, 31), every=25)
    for sample in data:
        depth, lens = sample["depth_m"], sample["intrinsics"]
        points = unproject(depth, lens, np.eye(4))
        across = np.cross(*np.gradient(points, axis=(0, 1)))
        across /= np.linalg.norm(across, axis=-1, keepdims=True)
        plain = ~near_an_edge(np.dstack([sample["segmentation"], sample["normals"]]) * 100)
        plain &= sample["segmentation"] != 65535  # the figure's faces are too small
        assert plain.mean() > 0.5 and np.abs(across - sample["normals"])[plain].max() < 0.001

        # The middle row is level, and inverse depth is linear along a flat surface.
        angles = np.radians(90 * ((np.arange(64) + 0.5) / 64 - 0.5))
        x = lens[0, 2] + lens[0, 0] * np.tan(angles) - 0.5
        distances = 1 / np.interp(x, np.arange(256), 1 / depth[15]) / np.cos(angles)
        on_one_face = plain[15, x.astype(int)]
        assert on_one_face.sum() > 32
        np.testing.assert_allclose(sample["rays"][on_one_face], distances[on_one_face], atol=0.001)


def test_objects_have_their_velocities_in_any_order_of_reading(room):
    data = simtrace.Dataset(room, sensors="objects", camera=CORNER)
    for index in (30, 2, 45, 1):
        (crate,) = (row for row in json.loads(data[index]["objects"]) if row["class"] == "crate")
        np.testing.assert_allclose(crate["velocity_m_s"], CRATE_M_S, atol=1e-4)


def test_a_recording_of_a_match_gives_what_its_environment_gave(store):
    sensors = [name for name in SENSORS if not name.startswith("flow")]
    options = {"sensors": sensors, "cameras": RIG, "size": (32, 18), "antialias": True}
    with simtrace.SimTraceEnv(scenario="arena", store=store, **options) as env:
        env.reset(seed=2)
        live = [env.step(np.float32([0.2, 1, 0.3, 0.1, 0, 0]))[0] for _ in range(6)]
    for sample, seen in zip(simtrace.Dataset(store, every=1, **options), live[:-1], strict=True):
        for key in seen:
            np.testing.assert_array_equal(sample[key], seen[key], key)
    (own,) = (row for row in json.loads(seen["back.objects"]) if row["name"] == "pawn_0")
    assert np.linalg.norm(own["velocity_m_s"]) > 1


def test_the_own_figure_has_a_name(room):
    data = simtrace.Dataset(room, sensors=("segmentation", "semantic"), camera="chase")
    sample, names = data[3], data.segment_names(data.episode_ids[0])
    figure = sample["segmentation"][sample["semantic"] == simtrace.class_number("pawn")]
    assert {names[value] for value in figure} == {"pawn_0"}


def test_stored_images_and_their_hashes_serve_the_recorded_view_alone(room, store):
    shutil.copytree(room, store)
    stored = simtrace.Dataset(store)[5]
    drawn = simtrace.Dataset(store, sensors=("rgb", "normals"))[5]
    assert all(np.array_equal(stored[key], drawn[key]) for key in ("rgb", *POSES))
    tamper(store, "UPDATE capture_rows SET pixel_hash = 1 WHERE sim_frame = 10")
    for options in ({}, {"camera": {"fov_deg": 90}}, {"cameras": RIG}):
        with pytest.raises(simtrace.SimTraceError, match="frame 10"):
            simtrace.Dataset(store, **options)[5]
    for options in ({"antialias": True}, {"camera": {"fov_deg": 89}}, {"camera": "top"}):
        assert not np.array_equal(simtrace.Dataset(store, **options)[5]["rgb"], stored["rgb"])
    assert "intrinsics" not in simtrace.Dataset(store, sensors=())[5]


def test_stacks_and_sequences_of_a_rig_hold_each_cameras_own_samples_in_a_worker(room):
    options = {"sensors": SENSORS, "size": (16, 12), "antialias": True}
    data = simtrace.Dataset(room, cameras=RIG, stack=2, sequence=3, **options)
    data[0]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as worker:
        sample = worker.submit(operator.getitem, data, 7).result()
    assert "rgb" not in sample and isinstance(sample["back.objects"][2], list)
    for name, camera in RIG.items():
        alone = pickle.loads(pickle.dumps(simtrace.Dataset(room, camera=camera, **options)))
        for step, age in np.ndindex(3, 2):
            expected = alone[6 + step + age]
            for key in SENSORS:
                np.testing.assert_array_equal(sample[f"{name}.{key}"][step][age], expected[key])


def test_shards_and_render_hold_what_a_dataset_gives(room, tmp_path):
    flags = (*RIG_FLAGS, "--fov", 75, "--antialias", "--size", "16x12", "--every", 8)
    flags += ("--sensors", ",".join(SENSORS))
    described = simtrace_json("export", "webdataset", room, tmp_path / "shards", *flags)
    command("render", room, "last", tmp_path / "pictures", *flags)
    with tarfile.open(next((tmp_path / "shards").glob("*.tar"))) as shard:
        members = {m.name.split("/")[1]: decode(m.name, shard.extractfile(m).read()) for m in shard}
    cameras = {"eye": {"fov_deg": 75}, "back": {"follow": "chase", "fov_deg": 75}}
    data = simtrace.Dataset(
        room, sensors=SENSORS, cameras=cameras, antialias=True, size=(16, 12), every=8
    )
    assert len(members) == len(data) * (2 * len(SENSORS) + 1)
    assert described["sample_count"] == described["drawn_sample_count"] == len(data)
    assert described["images"]["intrinsics_by_camera"]["back"]["horizontal_fov_deg"] == 75
    classes = {str(value): name for value, name in data.class_names(data.episode_ids[0]).items()}
    assert set(classes.values()) == {"sky", "", "pawn", "floor", "ceiling", "wall", "crate"}
    for camera in cameras:
        folder = tmp_path / "pictures" / camera
        index = json.loads((folder / "render.json").read_text())
        assert index["class_names"] == classes
        for sample, image in zip(data, index["images"], strict=True):
            frame = f"{sample['sim_frame']:06d}"
            assert json.loads(members[f"{frame}.json"]["label_names"])["semantic"] == classes
            for sensor in SENSORS:
                key, path = f"{camera}.{sensor}", folder / image[f"{sensor}_path"]
                suffix = path.suffix.replace(".json", ".txt")
                assert_same(members[f"{frame}.{key}{suffix}"], sample, key)
                assert_same(decode(path.name, path.read_bytes()), sample, key)
            for key in (f"{camera}.{sensor}" for sensor in POSES):
                assert members[f"{frame}.json"][key] == sample[key].tolist()


def test_the_index_has_the_pose_of_each_image(room):
    lines = index_lines(room, "sensor_policy.jsonl")
    for line, sample in zip(lines, simtrace.Dataset(room), strict=True):
        assert all(line[key] == sample[key].tolist() for key in POSES)


def test_minari_holds_what_a_dataset_gives_with_the_poses_in_its_infos(room):
    sensors = ("rgb", "flow", "flow_valid", "objects", "rays")
    options = {"sensors": sensors, "cameras": RIG, "size": (16, 12), "every": 8}
    ((_, episode),) = minari_episodes(room, **options)
    assert "back.intrinsics" not in episode.observations
    for step, sample in enumerate(simtrace.Dataset(room, from_start=True, **options)):
        for name in (*sensors, *POSES):
            held = episode.infos if name in POSES else episode.observations
            np.testing.assert_array_equal(held[f"back.{name}"][step], sample[f"back.{name}"])
    assert not episode.observations["back.flow_valid"][-1].any()


def test_the_pose_files_put_depth_on_the_walls_by_their_own_conventions(room, tmp_path):
    out = tmp_path / "pictures"
    sensors = ("--sensors", "rgb,depth_m,semantic")
    command("render", room, "last", out, "--camera", json.dumps(TILTED), "--every", 5, *sensors)
    nerf, tum = json.loads((out / "transforms.json").read_text()), np.loadtxt(out / "poses.tum")
    classes = json.loads((out / "render.json").read_text())["class_names"]
    (crate,) = (int(value) for value, name in classes.items() if name == "crate")
    np.testing.assert_allclose(tum[:, 0], np.arange(0, FRAME_COUNT, 5) / 30, atol=1e-6)
    v, u = np.indices((nerf["h"], nerf["w"])) + 0.5
    right, down = (u - nerf["cx"]) / nerf["fl_x"], (v - nerf["cy"]) / nerf["fl_y"]
    for frame, line in zip(nerf["frames"], tum, strict=True):
        rgb = out / frame["file_path"]
        assert Image.open(rgb).size == (nerf["w"], nerf["h"])
        depth = np.load(out / "depth_m" / f"{rgb.stem}.npy")[..., None]
        is_room = np.asarray(Image.open(out / "semantic" / rgb.name)) != crate
        matrix, ahead = np.array(frame["transform_matrix"]), np.ones_like(u)
        by_nerf = np.dstack([right, -down, -ahead]) * depth @ matrix[:3, :3].T + matrix[:3, 3]
        by_tum = np.dstack([right, down, ahead]) * depth @ rotation_of(line[4:]).T + line[1:4]
        assert distance_to_walls_m(by_nerf[is_room]).max() < 0.001
        assert distance_to_walls_m(by_tum[is_room]).max() < 0.001
        assert np.linalg.det(matrix) == pytest.approx(1)


def test_what_the_first_release_recorded_has_every_sensor_from_a_store_and_a_bundle(tmp_path):
    old = ROOT / "tests/compatibility/fixtures/store1-bundle1-protocol1-sim1"
    with tarfile.open(old / "store.tar.xz") as archive:
        archive.extractall(tmp_path)
    rows = query(tmp_path / "store", "SELECT * FROM episodes WHERE status = 'complete'")
    options = {"sensors": SENSORS, "cameras": RIG, "size": (32, 18), "every": 2, "sequence": 2}
    options |= {"include_filled": True, "include_copied": True}
    compared = []
    for row in rows:
        where = f"episode_id = '{row['episode_id']}'"
        if row["mode"] != "bot" or row["script_errors"] or row["frame_count"] < 8:
            continue
        pair = simtrace.Dataset(tmp_path / "store", where, **options)[1]
        np.testing.assert_equal(
            simtrace.Dataset(old / "episodes.bundle", where, **options)[1], pair
        )
        assert "pawn" in {thing["class"] for thing in json.loads(pair["back.objects"][0])}
        depth, lens, pose = (pair[f"eye.{key}"] for key in ("depth_m", *POSES[::-1]))
        moved = project(unproject(depth[0], lens[0], pose[0]), lens[1], pose[1])
        error = np.abs(moved - pixel_centres(moved) - pair["eye.flow"][0])
        assert np.percentile(error[pair["eye.flow_valid"][0] & (depth[0] > 0)], 75) < 0.05
        compared.append(row)
    assert any(row["pawn"] for row in compared) and any(row["branch_frame"] for row in compared)


def test_another_engines_episode_has_poses_and_names_what_it_lacks(tmp_path):
    folder = make_unreal_folder(tmp_path)
    sample = simtrace.Dataset(folder)[1]
    x, y, z, _, yaw = sample["state"][:5]
    pose = sample["camera_to_world"]
    np.testing.assert_allclose(pose[:3, 3], [x / 100, -y / 100, (z + 64) / 100], atol=1e-5)
    forward = [np.cos(np.radians(yaw)), -np.sin(np.radians(yaw)), 0]
    np.testing.assert_allclose(pose[:3, 2], forward, atol=1e-5)
    assert sample["intrinsics"].tolist() == [[160, 0, 160], [0, 160, 90], [0, 0, 1]]
    command("render", folder, "last", tmp_path / "out", "--sensors", "rgb,depth")
    np.testing.assert_allclose(np.loadtxt(tmp_path / "out/poses.tum")[1, 1:4], pose[:3, 3], 1e-4)

    with pytest.raises(ValueError, match="has no depth_m or flow, because another engine"):
        simtrace.Dataset(folder, sensors=("rgb", "flow", "depth_m"))
    for options in ({"camera": "chase"}, {"antialias": True}):
        with pytest.raises(ValueError, match="another camera or antialiased"):
            simtrace.Dataset(folder, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sensors": ("rgb", "sonar")}, "sonar"),
        ({"camera": {"fov_deg": 180}}, "fov_deg"),
        ({"cameras": {}}, "cameras"),
    ],
)
def test_a_wrong_choice_is_refused_by_name(room, options, cause):
    with pytest.raises(ValueError, match=cause):
        simtrace.Dataset(room, **options)
    with pytest.raises(ValueError, match=cause):
        minari_episodes(room, **options)
