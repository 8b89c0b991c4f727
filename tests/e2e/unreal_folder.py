"""Made-up episode folders in Unreal SimTrace's format, and ways to edit any episode folder."""

import json
import math

import numpy as np
from PIL import Image


def read_manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def read_rows(folder):
    return [json.loads(line) for line in (folder / "trajectory.jsonl").read_text().splitlines()]


def write_rows(folder, rows):
    (folder / "trajectory.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_manifest(
    folder, manifest, encode=lambda manifest: json.dumps(manifest, indent=2).encode()
):
    """Writes it with a true file_count and total_bytes."""
    while True:
        (folder / "manifest.json").write_bytes(encode(manifest))
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
        counted = {**manifest, "file_count": len(sizes), "total_bytes": sum(sizes)}
        if counted == manifest:
            return
        manifest = counted


def recount(folder):
    write_manifest(folder, read_manifest(folder))


def shot_events(shot_id, hit, origin):
    outcome = {"event": "hit", "target_id": "target_alpha"} if hit else {"event": "miss"}
    distance = 2930 - origin[0] if hit else 10000
    events = [
        {"event": "fire"},
        {"event": "shot", "origin_cm": origin, "direction": [1, 0, 0]},
        {
            "target_id": None,
            **outcome,
            "impact_position_cm": [origin[0] + distance, *origin[1:]],
            "distance_cm": distance,
        },
    ]
    return [{"sequence": i, "shot_id": shot_id, **event} for i, event in enumerate(events)]


def make_row(frame, seed, captured):
    position = [100 + 19.7 * frame, 40 * math.sin(frame / 5 + seed % 7), 98.14999675750732]
    return {
        "sim_frame": frame,
        "timestamp_s": round(frame / 30, 6),
        "delta_s": 0.033333,
        "position_cm": position,
        "rotation_deg": [0, 359.5 - frame / 3, 0],
        "velocity_cm_s": [591, 240 * math.cos(frame / 5), 0],
        "goal_relative_cm": [3100 - position[0], -position[1], 1.85],
        "move_input": [math.sin(frame + 1) / 3, 0.9],
        "look_input": [math.cos(frame) / 7, 0],
        "jump_pressed": frame == 7,
        "collision": frame == 2,
        "captured": captured,
        "rgb_path": f"rgb/{frame:06d}.png" if captured else None,
        "depth_path": f"depth/{frame:06d}.png" if captured else None,
        "capture_dropped": False,
        "frame_time_ms": 33.3 + frame / 100,
        "done": False,
        "end_reason": "",
    }


def write_images(folder, frame):
    """Each frame's are different, and the RGB has an alpha channel, as Unreal's has."""
    y, x = np.mgrid[:180, :320]
    rgba = np.stack([x + 8 * frame, y, x // 20 * 16, np.full_like(x, 255)], axis=-1)
    pictures = {"rgb": rgba.astype(np.uint8), "depth": (y * 300 + frame).astype(np.uint16)}
    for sensor, pixels in pictures.items():
        (folder / sensor).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / sensor / f"{frame:06d}.png", compress_level=1)


def make_unreal_folder(
    parent, seed=6009, frames=12, images=True, mode="bot", replay_of="", schema=2, **overrides
):
    """Writes a valid folder under `parent`, and returns its path. `overrides` go into the manifest.

    It jumps at frame 7, hits the target at frame 4 and misses at frame 8.
    """
    mode = "input-replay" if replay_of else mode
    name = overrides.get("episode_id", f"episode_20260731T130243221Z_{mode}_s{seed}_00")
    folder = parent / name
    (folder / "replay").mkdir(parents=True)
    (folder / "replay" / f"simtrace_{name}.replay").write_bytes(b"an engine's own bytes")

    rows = [make_row(frame, seed, images and frame % 3 == 0) for frame in range(frames)]
    rows[-1].update(done=True, end_reason="goal")
    shots = [frame for frame in (4, 8) if frame < frames]
    for frame, row in enumerate(rows):
        row["schema_version"] = schema
        if row["captured"]:
            write_images(folder, frame)
        if schema >= 2:
            row["fire_pressed"] = frame in shots
            row["combat_events"] = (
                shot_events(shots.index(frame), frame == 4, row["position_cm"])
                if frame in shots
                else []
            )
    write_rows(folder, rows)

    combat = {
        "target_position_cm": [2940, 0, 170],
        "combat_contract": "one_bullet_outcome_ledger_v1",
        "primary_target_id": "target_alpha",
        "shots_fired": len(shots),
        "shots_hit": min(len(shots), 1),
        "shot_hit_rate": 1 / len(shots) if shots else 0,
    }
    manifest = {
        "schema_version": schema,
        "episode_id": name,
        "mode": mode,
        "seed": seed,
        "parent_episode_id": replay_of,
        "course_hash": f"{seed * 2654435761 % 2**32:08x}",
        "start_position_cm": [100, 0, 96],
        "start_rotation_deg": [0, 0, 0],
        "goal_position_cm": [3100, 0, 100],
        "engine_version": "5.8.1-made-up",
        "git_revision": "0123456789ab",
        "simulation_hz": 30,
        "capture_hz": 10 if images else 0,
        "capture_interval_sim_frames": 3,
        "capture_queue_capacity": 8,
        "image_width": 320,
        "image_height": 180,
        "sensor_type": "scene_depth",
        "depth_encoding": "uint16_linear_cm",
        "depth_max_cm": 2000,
        "depth_decode_cm": "value == 0 ? invalid : min(value / 65535.0 * 2000.0, 2000.0)",
        "trajectory_frames": frames,
        "capture_frames": sum(row["captured"] for row in rows),
        "capture_dropped": 0,
        **(combat if schema >= 2 else {}),
        "started_utc": "2026-07-31T13:02:43.221Z",
        "duration_s": frames / 30,
        "end_reason": "goal",
        "replay_name": f"simtrace_{name}",
        "replay_archive_path": f"replay/simtrace_{name}.replay",
        "complete": True,
        **overrides,
    }
    write_manifest(folder, manifest)
    return folder
