"""The images on disk, judged by rays cast here from the stored rows and scenes."""

import os
import shutil
import signal

import msgpack
import numpy as np
import pytest
import xxhash
from PIL import Image

from harness import (
    PATIENCE_S,
    SIMTRACE,
    SIMTRACED,
    is_running,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
    wait_for,
)


def load(store, path):
    with Image.open(store / path) as image:
        return np.asarray(image)


def pixel_hash(store, capture):
    rgb, depth = load(store, capture["rgb_path"]), load(store, capture["depth_path"])
    seed = xxhash.xxh3_64_intdigest(rgb.tobytes())
    return xxhash.xxh3_64_hexdigest(depth.astype("<u2").tobytes(), seed=seed)


def rotation_matrix(x, y, z, w):
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def ray_cast_depth(scene, episode, row):
    """The depth image that the row's pose should give."""
    pitch, yaw = np.radians([row["pitch_deg"], row["yaw_deg"]])
    forward = np.array([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)])
    right = np.array([-np.sin(yaw), np.cos(yaw), 0])
    up = np.cross(forward, right)
    y, x = np.mgrid[: episode["image_height"], : episode["image_width"]][..., None] + 0.5
    # One unit along a ray is one unit along the view axis, so the distance found is planar.
    rays = (
        forward
        + right * (x - episode["cx"]) / episode["fx"]
        - up * (y - episode["cy"]) / episode["fy"]
    )
    eye = np.array([row["x_cm"], row["y_cm"], row["z_cm"] + 64])

    nearest = np.full(rays.shape[:2], np.inf)
    for _, _, size, pose, *_ in scene["actors"]:
        axes = rotation_matrix(*pose[3:7])
        origin, half = (eye - pose[:3]) @ axes, np.array(size) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            slabs = np.array([-half - origin, half - origin])[:, None, None] / (rays @ axes)
        enter, leave = slabs.min(axis=0).max(axis=-1), slabs.max(axis=0).min(axis=-1)
        nearest = np.where((enter > 0) & (enter <= leave), np.minimum(nearest, enter), nearest)
    return np.where(np.isinf(nearest), 0, np.round(np.minimum(nearest, 2000) / 2000 * 65535))


def agreement(depth, expected):
    return np.mean(np.abs(depth - expected) <= 1)


def assert_images_are_whole(store):
    captures = query(store, "SELECT * FROM captures")
    assert len(captures) == scalar(
        store, "SELECT sum((frame_count - 1) / capture_every + 1) FROM episodes"
    )
    assert all(pixel_hash(store, capture) == capture["pixel_hash"] for capture in captures)
    assert len(list(store.rglob("*.png"))) == 2 * len(captures)


def test_image_n_has_the_pose_of_row_n_and_its_depth_agrees_with_rays(store):
    simtrace(
        "collect", store, "--episodes", 3, "--noise", 0.4, "--size", "96x54", "--capture-every", 7
    )
    told_apart = 0
    for episode in query(store, "SELECT * FROM episodes JOIN scenes USING (scene_hash)"):
        scene, episode_id = msgpack.unpackb(episode["data"]), episode["episode_id"]
        rows = query(
            store, "SELECT * FROM frames WHERE episode_id = ? ORDER BY sim_frame", episode_id
        )
        for capture in query(store, "SELECT * FROM captures WHERE episode_id = ?", episode_id):
            n, depth = capture["sim_frame"], load(store, capture["depth_path"])
            assert agreement(depth, ray_cast_depth(scene, episode, rows[n])) > 0.999, n
            neighbours = [rows[i] for i in (n - 1, n + 1) if 0 <= i < len(rows)]
            told_apart += all(
                agreement(depth, ray_cast_depth(scene, episode, row)) < 0.95 for row in neighbours
            )
    # Except where the bot stands still, the rows before and after would not have passed.
    assert told_apart > 0.8 * scalar(store, "SELECT count(*) FROM captures")


@pytest.mark.parametrize(
    ("flags", "width", "height", "every"),
    [([], 320, 180, 3), (["--size", "33x21", "--capture-every", 1], 33, 21, 1)],
)
def test_images_have_the_size_and_interval_asked_for(store, flags, width, height, every):
    simtrace("collect", store, "--episodes", 1, *flags)
    (episode,) = query(store, "SELECT * FROM episodes")
    captures = query(store, "SELECT * FROM captures ORDER BY sim_frame")
    assert [row["sim_frame"] for row in captures] == list(range(0, episode["frame_count"], every))
    assert (episode["capture_frames"], episode["capture_dropped"]) == (len(captures), 0)
    assert captures[1]["rgb_path"] == f"episodes/{episode['episode_id']}/rgb/{every:06d}.png"
    # The header's size, bits a sample and colour type.
    size = width.to_bytes(4, "big") + height.to_bytes(4, "big")
    assert (store / captures[0]["rgb_path"]).read_bytes()[16:26] == size + bytes([8, 2])
    assert (store / captures[0]["depth_path"]).read_bytes()[16:26] == size + bytes([16, 0])
    assert_images_are_whole(store)


def test_a_replay_draws_the_same_pixels_with_any_number_of_workers(store, start_daemon):
    simtrace("collect", store, "--episodes", 4, "--size", "64x36")
    start_daemon("--workers", 5)
    simtrace("replay", store, "--all", "--size", "64x36")
    by_mode = """SELECT seed, sim_frame, pixel_hash FROM captures JOIN episodes USING (episode_id)
                 WHERE mode = ? ORDER BY 1, 2"""
    assert query(store, by_mode, "input-replay") == query(store, by_mode, "bot") != []


def test_a_worker_that_dies_is_replaced_and_no_image_is_lost(store, start_daemon, spawn):
    daemon = start_daemon("--workers", 1, "--size", "32x18")
    (first,) = daemon.status()["capture"]["worker_pids"]
    os.kill(first, signal.SIGSTOP)
    bots = spawn(SIMTRACE, "bots", "--server", daemon.address, "--episodes", 10)
    wait_for(lambda: daemon.status()["capture"]["queued"] == 10 * 8)
    os.kill(first, signal.SIGKILL)

    assert bots.wait(PATIENCE_S) == 0
    capture = daemon.status()["capture"]
    assert (capture["restarts"], capture["dropped"]) == (1, 0)
    assert_images_are_whole(store)
    daemon.kill()
    wait_for(lambda: not is_running(capture["worker_pids"][0]))


def test_a_worker_that_freezes_is_replaced(store, start_daemon):
    daemon = start_daemon("--workers", 1, "--size", "32x18")
    os.kill(daemon.status()["capture"]["worker_pids"][0], signal.SIGSTOP)
    simtrace("bots", "--server", daemon.address, "--episodes", 1)
    assert daemon.status()["capture"]["restarts"] == 1
    assert_images_are_whole(store)


def test_a_worker_that_never_works_fails_the_episode_and_does_not_hang(store, tmp_path):
    for program in (SIMTRACE, SIMTRACED):
        shutil.copy(program, tmp_path)
    collect = [tmp_path / "simtrace", "collect", store, "--episodes", 1]
    assert "It belongs beside simtraced" in run(*collect, status=1).stderr

    (tmp_path / "simtrace-capture").symlink_to(shutil.which("false"))
    assert "simtrace-capture keeps failing" in run(*collect, status=1).stderr
    assert scalar(store, "SELECT end_reason FROM episodes") == "capture_error"
    assert "ended with status 1" in (store / "simtraced.log").read_text()


def test_images_that_cannot_be_written_end_the_episode_and_are_recorded_as_dropped(store):
    store.mkdir()
    (store / "episodes").write_text("a file where the folder belongs")
    result = simtrace("collect", store, "--episodes", 500, "--bots", 2, status=1)
    assert "cannot capture an image: Not a directory" in result.stderr
    episodes = query(store, "SELECT * FROM episodes")
    assert [(row["status"], row["end_reason"]) for row in episodes] == [
        ("complete", "capture_error")
    ] * 2
    due = sum((row["frame_count"] + 2) // 3 for row in episodes)
    assert sum(row["capture_dropped"] for row in episodes) == due
    assert scalar(store, "SELECT count(*) FROM captures WHERE dropped AND rgb_path IS NULL") == due


def test_realtime_images_that_swamp_the_workers_do_not_stop_lockstep_ones(
    store, start_daemon, spawn
):
    daemon = start_daemon("--workers", 1)
    flags = ["--pace", "realtime", "--count", 32, "--size", "1280x720", "--capture-every", 1]
    swamp = spawn(SIMTRACE, "bots", "--server", daemon.address, "--episodes", 10**6, *flags)
    wait_for(lambda: daemon.status()["capture"]["dropped"])
    summary = simtrace_json("bots", "--server", daemon.address, "--episodes", 1, "--size", "16x9")
    assert (summary["episodes"], summary["capture_dropped"], swamp.poll()) == (1, 0, None)
    swamp.kill()
    daemon.kill()
