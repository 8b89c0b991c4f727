"""Each way of damaging an episode is caught, by the right rule and in the right place."""

import json
import os
import pty
import shlex
import shutil
import struct
import subprocess
import zlib
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image
from small_worlds import write_world

from harness import SIMTRACE, scalar, simtrace, simtrace_json, tamper
from unreal_folder import (
    make_unreal_folder,
    read_manifest,
    read_rows,
    recount,
    write_images,
    write_manifest,
    write_rows,
)

ABSENT = object()


def errors_of(source):
    """The errors, from a run that must fail."""
    findings = simtrace_json("validate", source, status=1)["findings"]
    return [finding for finding in findings if finding["severity"] == "error"]


def assert_clean(source):
    report = simtrace_json("validate", source, "--strict")
    assert (report["findings"], report["invalid"]) == ([], 0)
    return report


def changed(record, changes):
    return {key: value for key, value in (record | changes).items() if value is not ABSENT}


def change_row(folder, frame, changes):
    rows = read_rows(folder)
    rows[frame] = changed(rows[frame], changes)
    write_rows(folder, rows)
    recount(folder)


@pytest.fixture
def folder(tmp_path):
    return make_unreal_folder(tmp_path)


# Episode folders


@pytest.mark.parametrize("options", [{}, {"schema": 1}, {"images": False}, {"frames": 1}])
def test_a_sound_folder_has_no_finding(tmp_path, options):
    report = assert_clean(make_unreal_folder(tmp_path, **options))
    assert (report["valid"], report["frames"]) == (1, options.get("frames", 12))


def test_every_key_of_the_manifest_is_required(folder):
    manifest = read_manifest(folder)
    for key in manifest:
        (folder / "manifest.json").write_text(json.dumps(changed(manifest, {key: ABSENT})))
        assert any(f'"{key}"' in error["message"] for error in errors_of(folder)), key


def test_every_key_of_a_row_is_required(folder):
    rows = read_rows(folder)
    for key in rows[3]:
        write_rows(folder, [*rows[:3], changed(rows[3], {key: ABSENT}), *rows[4:]])
        recount(folder)
        first = errors_of(folder)[0]
        assert f'"{key}"' in first["message"]
        assert (first["frame"], first["line"]) == (3, 4)


@pytest.mark.parametrize(
    ("key", "value", "rule"),
    [
        ("schema_version", 3, "manifest"),
        ("schema_version", 1, "schema_version"),
        ("episode_id", "another", "episode_id"),
        ("mode", "robot", "manifest"),
        ("mode", "input-replay", "parent"),
        ("parent_episode_id", "another", "parent"),
        ("seed", 1.5, "manifest"),
        ("course_hash", "", "manifest"),
        ("primary_target_id", "", "manifest"),
        ("git_revision", "", "manifest"),
        ("git_revision", "unavailable", "value"),
        ("goal_position_cm", [1, 2], "manifest"),
        ("simulation_hz", 60, "constant"),
        ("capture_hz", 5, "constant"),
        ("capture_hz", 0, "captures"),
        ("capture_interval_sim_frames", 2, "constant"),
        ("capture_queue_capacity", 9, "constant"),
        ("image_width", 640, "constant"),
        ("image_height", 360, "constant"),
        ("sensor_type", "lidar", "constant"),
        ("depth_encoding", "float", "constant"),
        ("depth_max_cm", 1000, "constant"),
        ("combat_contract", "other", "constant"),
        ("trajectory_frames", 11, "totals"),
        ("capture_frames", 3, "totals"),
        ("capture_dropped", 1, "totals"),
        ("shots_fired", 3, "totals"),
        ("shots_hit", 2, "totals"),
        ("shot_hit_rate", 1, "totals"),
        ("duration_s", 0.5, "totals"),
        ("end_reason", "bored", "manifest"),
        ("end_reason", "timeout", "end"),
        ("complete", False, "unfinished"),
        ("replay_archive_path", "replay/other.replay", "replay_archive"),
        ("replay_archive_path", "replay", "replay_archive"),
    ],
)
def test_a_wrong_value_in_the_manifest_is_caught(folder, key, value, rule):
    write_manifest(folder, read_manifest(folder) | {key: value})
    first = errors_of(folder)[0]
    assert (first["rule"], first["episode_id"]) == (rule, folder.name)


@pytest.mark.parametrize("key", ["file_count", "total_bytes"])
def test_the_count_of_files_and_bytes_is_checked(folder, key):
    manifest = read_manifest(folder)
    manifest[key] ^= 1  # the same number of digits
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2))
    (error,) = errors_of(folder)
    assert error["rule"] == "file_totals" and key in error["message"]


@pytest.mark.parametrize(
    ("frame", "changes", "rule"),
    [
        (5, {"schema_version": 1}, "schema_version"),
        (5, {"timestamp_s": 5 / 30 + 2e-5}, "time"),
        (5, {"delta_s": 1 / 30 - 2e-5}, "time"),
        (5, {"position_cm": [1, 2]}, "row"),
        (5, {"velocity_cm_s": [1, "2", 3]}, "row"),
        (5, {"rotation_deg": [0, float("nan"), 0]}, "row"),
        (5, {"goal_relative_cm": [float("inf"), 0, 0]}, "row"),
        (5, {"move_input": [True, 0]}, "row"),
        (5, {"look_input": None}, "row"),
        (5, {"jump_pressed": 1}, "row"),
        (5, {"collision": "false"}, "row"),
        (5, {"input_source": "guessed"}, "row"),
        (5, {"frame_time_ms": -1}, "value"),
        (5, {"done": True}, "end"),
        (5, {"end_reason": "goal"}, "end"),
        (11, {"done": False}, "end"),
        (11, {"end_reason": ""}, "end"),
        (5, {"rgb_path": "rgb/000003.png"}, "image_path"),
        (5, {"capture_dropped": True}, "captures"),
        (6, {"capture_dropped": True}, "captures"),
        (6, {"captured": False, "rgb_path": None, "depth_path": None}, "captures"),
        (6, {"depth_path": None}, "image_path"),
        (6, {"rgb_path": "rgb/000003.png"}, "image_path"),
        (6, {"rgb_path": "../other/rgb/000006.png"}, "image_path"),
        (5, {"fire_pressed": True}, "ledger"),
        (4, {"fire_pressed": False}, "ledger"),
        (4, {"combat_events": {}}, "row"),
    ],
)
def test_a_wrong_value_in_a_row_is_caught_at_its_line(folder, frame, changes, rule):
    change_row(folder, frame, changes)
    first = errors_of(folder)[0]
    assert (first["rule"], first["frame"], first["line"]) == (rule, frame, frame + 1)
    assert first["file"] == str(folder / "trajectory.jsonl")


@pytest.mark.parametrize(
    ("frame", "index", "changes"),
    [
        (4, 0, {"event": "shot"}),
        (4, 2, {"event": "graze"}),
        (4, 1, {"sequence": 2}),
        (4, 2, {"shot_id": 1}),
        (8, 0, {"shot_id": 0}),
        (4, 1, {"direction": [1, 1, 0]}),
        (4, 1, {"origin_cm": ABSENT}),
        (4, 2, {"target_id": None}),
        (4, 2, {"target_id": ""}),
        (8, 2, {"target_id": "wall"}),
        (4, 2, {"distance_cm": -1}),
        (4, 2, {"impact_position_cm": [0, 0]}),
    ],
)
def test_a_wrong_shot_event_is_caught(folder, frame, index, changes):
    events = read_rows(folder)[frame]["combat_events"]
    events[index] = changed(events[index], changes)
    change_row(folder, frame, {"combat_events": events})
    first = errors_of(folder)[0]
    assert first["rule"] in ("ledger", "row") and first["frame"] == frame


@pytest.mark.parametrize(
    ("order", "rule", "frame"),
    [
        ([0, 1, 3, *range(4, 12)], "frames", 2),
        ([0, 1, 1, *range(2, 12)], "frames", 1),
        ([0, 2, 1, *range(3, 12)], "frames", 1),
        (range(1, 12), "frames", 0),
        (range(11), "end", 10),
        ([], "frames", 0),
    ],
)
def test_a_missing_repeated_or_misplaced_row_is_caught(folder, order, rule, frame):
    rows = read_rows(folder)
    write_rows(folder, [rows[index] for index in order])
    recount(folder)
    first = errors_of(folder)[0]
    assert (first["rule"], first["frame"]) == (rule, frame)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-20])


def spoil_the_pixels_but_not_the_chunks(path):
    """Every length and CRC is right, so only a decoder that inflates the data can tell."""
    data = path.read_bytes()
    start = data.index(b"IDAT")
    (size,) = struct.unpack(">I", data[start - 4 : start])
    chunk = bytearray(data[start : start + 4 + size])
    chunk[-20] ^= 0xFF
    crc = struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(data[:start] + chunk + crc + data[start + 8 + size :])


def saved_as(shape, dtype):
    return lambda path: Image.fromarray(np.ones(shape, dtype)).save(path)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rgb/000006.png", os.remove),
        ("depth/000006.png", os.remove),
        ("rgb/000006.png", lambda path: path.write_bytes(b"")),
        ("rgb/000006.png", cut_short),
        ("depth/000006.png", spoil_the_pixels_but_not_the_chunks),
        ("rgb/000006.png", saved_as((180, 321, 3), np.uint8)),
        ("rgb/000006.png", saved_as((180, 320), np.uint8)),
        ("depth/000006.png", saved_as((180, 320), np.uint8)),
        ("depth/000006.png", saved_as((90, 160), np.uint16)),
    ],
)
def test_a_bad_image_is_caught_by_name(folder, name, damage):
    damage(folder / name)
    recount(folder)
    (error,) = errors_of(folder)
    assert (error["rule"], error["frame"], error["file"]) == ("image", 6, str(folder / name))


def test_a_dropped_capture_is_an_error_even_if_it_is_counted(folder):
    for sensor in ("rgb", "depth"):
        (folder / sensor / "000006.png").unlink()
    write_manifest(folder, read_manifest(folder) | {"capture_frames": 3, "capture_dropped": 1})
    dropped = {"captured": False, "capture_dropped": True, "rgb_path": None, "depth_path": None}
    change_row(folder, 6, dropped)
    assert [(error["rule"], error["frame"]) for error in errors_of(folder)] == [("dropped", 6)]


def test_an_image_that_no_row_names_is_caught(folder):
    write_images(folder, 7)
    recount(folder)
    assert [(e["rule"], e["frame"]) for e in errors_of(folder)] == [("stray_image", 7)] * 2


@pytest.mark.parametrize(
    ("pattern", "damage", "rule"),
    [
        ("manifest.json", os.remove, "manifest"),
        ("manifest.json", cut_short, "manifest"),
        ("manifest.json", lambda path: path.write_text("[]"), "manifest"),
        ("trajectory.jsonl", os.remove, "row"),
        ("trajectory.jsonl", cut_short, "row"),
        ("trajectory.jsonl", lambda path: path.write_bytes(bytes(range(256))), "row"),
        ("replay/*", os.remove, "replay_archive"),
        ("replay/*", lambda path: path.write_bytes(b""), "replay_archive"),
    ],
)
def test_a_missing_or_unreadable_file_is_caught_by_name(folder, pattern, damage, rule):
    (path,) = folder.glob(pattern)
    damage(path)
    first = errors_of(folder)[0]
    assert (first["rule"], first["file"]) == (rule, str(path))


def test_a_partial_manifest_means_that_the_writer_did_not_finish(folder):
    shutil.copy(folder / "manifest.json", folder / "manifest.partial.json")
    assert errors_of(folder)[0]["rule"] == "unfinished"


@pytest.mark.parametrize("path", ["../outside", "..\\outside", "{}/outside", "C:\\outside"])
def test_a_path_in_the_manifest_cannot_leave_the_folder(folder, tmp_path, path):
    (tmp_path / "outside").write_text("not the episode's")
    write_manifest(folder, read_manifest(folder) | {"replay_archive_path": path.format(tmp_path)})
    (error,) = errors_of(folder)
    assert "inside the episode's folder" in error["message"]


@pytest.mark.parametrize("name", ["trajectory.jsonl", "rgb/000003.png", "depth", "replay"])
def test_a_link_cannot_leave_the_folder(folder, tmp_path, name):
    (folder / name).rename(tmp_path / "outside")
    (folder / name).symlink_to(tmp_path / "outside")
    assert "leads outside" in errors_of(folder)[0]["message"]


def as_another_tool_writes(value):
    if isinstance(value, dict):
        keys = {key: as_another_tool_writes(item) for key, item in reversed(value.items())}
        return {"note": {"by": "Zoë"}, **keys}
    if isinstance(value, list):
        return [as_another_tool_writes(item) for item in value]
    if isinstance(value, str) and value.startswith(("rgb/", "depth/", "replay/")):
        return value.replace("/", "\\")
    return float(value) if type(value) is int else value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_like_clean_ones(folder, tmp_path, encoding):
    def encode(*values, indent=None):
        texts = [json.dumps(as_another_tool_writes(value), indent=indent) for value in values]
        return "\n\n".join(texts).replace("\n", "\r\n").encode(encoding)

    saved = shutil.copytree(folder, tmp_path / "saved" / folder.name)
    (saved / "trajectory.jsonl").write_bytes(encode(*read_rows(folder)))
    write_manifest(saved, read_manifest(folder), lambda manifest: encode(manifest, indent="\t"))
    assert_clean(saved)
    assert simtrace_json("compare", folder, saved)["first_differing_frame"] is None
    assert simtrace_json("list", saved) == simtrace_json("list", folder)


def test_line_endings_that_a_checkout_changed_are_only_a_warning(folder):
    for path in folder.glob("*.json*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (warning,) = simtrace_json("validate", folder)["findings"]
    assert (warning["severity"], warning["rule"]) == ("warning", "file_totals")
    simtrace("validate", folder, "--strict", status=1)


def test_one_bad_folder_does_not_hide_the_others(tmp_path):
    folders = [make_unreal_folder(tmp_path, seed, images=False) for seed in range(4)]
    (folders[0] / "manifest.json").write_text("{")
    change_row(folders[2], 1, {"done": True})
    report = simtrace_json("validate", tmp_path, status=1)
    assert (report["valid"], report["invalid"]) == (2, 2)
    assert [f["episode_id"] for f in report["findings"]] == [folders[0].name, folders[2].name]


# Stores


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = tmp_path_factory.mktemp("original") / "runs"
    simtrace("collect", store, "--episodes", 1, "--size", "64x36", "--capture-every", 30)
    return store


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "the user's runs")


def test_a_sound_store_has_no_finding(original):
    report = assert_clean(original)
    assert report["frames"] == scalar(original, "SELECT count(*) FROM frames")
    assert report["images"] == scalar(original, "SELECT count(*) FROM captures")


@pytest.mark.parametrize(
    ("damage", "rule", "frame"),
    [
        ("DELETE FROM frame_rows WHERE sim_frame = 40", "frames", 40),
        ("UPDATE frame_rows SET x_cm = x_cm + 1e-9 WHERE sim_frame = 40", "scene", 40),
        ("UPDATE frame_rows SET pitch_deg = 20 WHERE sim_frame = 60", "pose", 60),
        ("UPDATE frame_rows SET vx_cm_s = 1e999 WHERE sim_frame = 40", "value", 40),
        ("UPDATE frame_rows SET move_right = 2 WHERE sim_frame = 40", "value", 40),
        ("UPDATE frame_rows SET fire_pressed = 1 WHERE sim_frame = 40", "ledger", 40),
        ("UPDATE frame_rows SET reward = 5 WHERE sim_frame = 40", "totals", None),
        ("UPDATE frame_rows SET filled = 1 WHERE sim_frame = 40", "totals", None),
        ("DELETE FROM capture_rows WHERE sim_frame = 30", "captures", 30),
        ("UPDATE capture_rows SET pixel_hash = 1 WHERE sim_frame = 30", "pose", 30),
        ("UPDATE episodes SET frame_count = frame_count + 1", "totals", None),
        ("UPDATE episodes SET shots_fired = 2", "totals", None),
        ("UPDATE episodes SET end_reason = NULL, success = 0", "end", None),
        ("UPDATE episodes SET course_hash = '0'", "scene", None),
        ("UPDATE scenes SET data = data || x'00'", "scene", None),
        ("DELETE FROM scenes", "scene", None),
        (
            "INSERT INTO event_rows (episode_key, sim_frame, sequence) VALUES (9, 0, 0)",
            "database",
            None,
        ),
    ],
)
def test_a_changed_row_of_a_store_is_caught(copy, damage, rule, frame):
    tamper(copy, damage)
    first = errors_of(copy)[0]
    assert (first["rule"], first["frame"]) == (rule, frame)
    assert first["file"] == str(copy / "simtrace.db")


def test_a_damaged_page_of_the_database_is_caught(copy):
    page = scalar(copy, "SELECT rootpage FROM sqlite_schema WHERE name = 'episodes_by_seed'")
    with open(copy / "simtrace.db", "r+b") as database:
        database.seek(page * scalar(copy, "PRAGMA page_size") - 10)
        database.write(b"z" * 10)
    assert "database" in [error["rule"] for error in errors_of(copy)]


def test_the_whole_database_is_checked_only_if_no_episodes_are_chosen(copy, tmp_path):
    tamper(copy, "INSERT INTO event_rows (episode_key, sim_frame, sequence) VALUES (9, 0, 0)")
    for command in [("validate", copy), ("report", copy, tmp_path / "report")]:
        assert "database" in simtrace(*command, "--json", status=1).stdout
        simtrace(*command, "--where", "seed >= 0")


def test_a_terminal_is_shown_the_check_of_the_database(original):
    screen, terminal = pty.openpty()
    subprocess.run([SIMTRACE, "validate", original], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):  # which is how a terminal ends
        while part := file.read(4096):
            shown += part
    assert b"MB of the database checked" in shown


def test_a_condition_that_no_episode_meets_does_not_pass(original):
    result = simtrace("validate", original, "--where", "tag = 'mistyped'", status=1)
    assert "no episode that meets the condition" in result.stderr


def change_one_pixel(path):
    pixels = np.array(Image.open(path))
    pixels[5, 5, 0] ^= 1
    Image.fromarray(pixels).save(path)


@pytest.mark.parametrize(
    ("damage", "rule", "frame"),
    [
        (os.remove, "image", 30),
        (cut_short, "image", 30),
        (change_one_pixel, "pixel_hash", 30),
        (lambda path: shutil.copy(path, path.with_stem("000031")), "stray_image", 31),
    ],
)
def test_the_command_that_a_finding_names_mends_it(copy, damage, rule, frame):
    damage(copy / scalar(copy, "SELECT rgb_path FROM captures WHERE sim_frame = 30"))
    (error,) = errors_of(copy)
    assert (error["rule"], error["frame"]) == (rule, frame)
    assert f"mend with: {error['mend']}\n" in simtrace("validate", copy, status=1).stdout
    simtrace(*shlex.split(error["mend"])[1:])
    assert_clean(copy)


def test_an_incomplete_episode_and_a_stray_folder_are_warnings(copy):
    tamper(copy, "UPDATE episodes SET status = 'incomplete', end_reason = NULL, success = 0")
    (copy / "episodes" / "episode_20260101T000000000Z_bot_s1_00").mkdir()
    findings = simtrace_json("validate", copy)["findings"]
    assert [finding["rule"] for finding in findings] == ["unfinished", "stray_folder"]


def test_a_keyframe_must_agree_with_the_actor_rows(store, tmp_path):
    build = """World:SetTimeLimit(20); Boxes = {}
      for i = 1, 40 do
        Boxes[i] = World:SpawnBox{ Location = FVector(i * 40, 0, 900), Size = FVector(9, 9, 9) }
      end"""
    tick = "for _, box in ipairs(Boxes) do box:AddWorldLocation(FVector(0, 0, 1)) end"
    world = write_world(tmp_path / "rising", build=build, tick=tick)
    simtrace("collect", store, "--scenario", world, "--episodes", 1, "--no-capture")
    assert_clean(store)
    frame = scalar(store, "SELECT min(world_frame) FROM actor_keyframes WHERE pose_count > 1")
    tamper(store, "UPDATE actor_keyframes SET pose_count = 1 WHERE world_frame = ?", frame)
    (error,) = errors_of(store)
    assert error["rule"] == "scene"
    assert f"the keyframe at world frame {frame} differs" in error["message"]
