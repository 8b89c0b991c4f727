"""export episodes and compare, and the commands that browse episode folders."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from harness import SIMTRACE, query, scalar, simtrace, simtrace_json, tamper, wait_for
from unreal_folder import make_unreal_folder, read_manifest, read_rows, recount, write_rows


def pixels(path):
    return np.array(Image.open(path))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = tmp_path_factory.mktemp("original") / "runs"
    simtrace("collect", store, "--episodes", 1, "--seed", 7, "--noise", 0.4, "--tag", 'a "tag"')
    return store


@pytest.fixture
def folder(original, tmp_path):
    simtrace("export", "episodes", original, tmp_path / "out")
    (folder,) = (tmp_path / "out").iterdir()
    return folder


def test_sixty_exported_episodes_validate_and_their_seven_replays_are_exact(store, tmp_path):
    simtrace("collect", store, "--episodes", 8)
    simtrace("collect", store, "--episodes", 45, "--seed", 8, "--noise", 0.5, "--no-capture")
    simtrace("replay", store, "--where", "seed BETWEEN 6 AND 12")
    out = tmp_path / "out"
    assert simtrace_json("export", "episodes", store, out)["episodes"] == 60
    report = simtrace_json("validate", out, "--strict")
    assert (report["valid"], report["findings"]) == (60, [])

    replays = query(store, "SELECT * FROM episodes WHERE mode = 'input-replay'")
    assert len(replays) == 7
    for replay in replays:
        ids = replay["parent_episode_id"], replay["episode_id"]
        result = simtrace_json("compare", out / ids[0], out / ids[1])
        assert result["exact"] and result["max_position_error_cm"] == 0
        assert result["shared_frames"] == replay["frame_count"]
        assert result == simtrace_json("compare", store, *ids)


def test_a_folder_holds_the_stores_numbers_bit_for_bit(original, folder):
    frames, rows = query(original, "SELECT * FROM frames ORDER BY sim_frame"), read_rows(folder)
    columns = {
        "position_cm": ["x_cm", "y_cm", "z_cm"],
        "rotation_deg": ["pitch_deg", "yaw_deg", "roll_deg"],
        "velocity_cm_s": ["vx_cm_s", "vy_cm_s", "vz_cm_s"],
        "goal_relative_cm": ["goal_forward_cm", "goal_right_cm", "goal_up_cm"],
        "move_input": ["move_right", "move_forward"],
        "look_input": ["look_yaw", "look_pitch"],
    }
    for frame, row in zip(frames, rows, strict=True):
        for key, names in columns.items():
            assert row[key] == [frame[name] for name in names]
        for key in ("jump_pressed", "fire_pressed", "collision", "input_source", "state_hash"):
            assert row[key] == frame[key]

    manifest = read_manifest(folder)
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    assert (manifest["file_count"], manifest["total_bytes"]) == (len(sizes), sum(sizes))
    assert (manifest["seed"], manifest["tag"], manifest["complete"]) == (7, 'a "tag"', True)


@pytest.mark.parametrize("flags", [["--size", "64x36", "--capture-every", 7], ["--no-capture"]])
def test_images_of_another_kind_are_drawn_again(folder, store, tmp_path, flags):
    simtrace("collect", store, "--episodes", 1, "--seed", 7, "--noise", 0.4, *flags)
    simtrace("export", "episodes", store, tmp_path / "drawn", "--images", "always")
    (drawn,) = (tmp_path / "drawn").iterdir()
    simtrace("validate", drawn, "--strict")
    for image in folder.glob("*/*.png"):
        assert np.array_equal(pixels(image), pixels(drawn / image.relative_to(folder)))


def test_a_damaged_stored_image_is_not_exported(original, store, tmp_path):
    shutil.copytree(original, store)
    images = sorted(store.glob("episodes/*/rgb/*"))
    shutil.copy(images[0], images[9])
    images[3].unlink()
    assert simtrace_json("export", "episodes", store, tmp_path / "out")["images_drawn"] == 2
    simtrace("validate", tmp_path / "out", "--strict")


def test_a_second_export_mends_its_own_folder_and_touches_no_other(original, folder, tmp_path):
    (folder / "trajectory.jsonl").write_text("")
    (folder.parent / "notes.txt").write_text("mine")
    simtrace("export", "episodes", original, folder.parent)
    simtrace("validate", folder, "--strict")
    assert (folder.parent / "notes.txt").read_text() == "mine"

    theirs = make_unreal_folder(tmp_path / "theirs", episode_id=folder.name)
    before = read_manifest(theirs)
    assert folder.name in simtrace("export", "episodes", original, theirs.parent, status=1).stderr
    assert read_manifest(theirs) == before


def test_a_killed_export_leaves_no_final_manifest_on_an_unfinished_folder(store, tmp_path, spawn):
    simtrace("collect", store, "--episodes", 200, "--no-capture")
    out = tmp_path / "out"
    export = spawn(SIMTRACE, "export", "episodes", store, out, "--images", "always")
    wait_for(lambda: any(out.glob("*/rgb/*.png")))
    export.kill()
    export.wait()
    findings = simtrace_json("validate", out, status=1)["findings"]
    invalid = {finding["episode_id"] for finding in findings}
    assert invalid.isdisjoint(path.parent.name for path in out.glob("*/manifest.json"))
    assert any(out.glob("*/manifest.partial.json"))

    simtrace("export", "episodes", store, out, "--images", "never")
    assert simtrace_json("validate", out, "--strict")["valid"] == 200


def test_an_invalid_episode_is_named_and_the_others_are_written(store, tmp_path):
    simtrace("collect", store, "--episodes", 3, "--no-capture")
    tamper(store, "UPDATE episodes SET shots_fired = 9 WHERE seed = 0")
    tamper(store, "UPDATE episodes SET status = 'incomplete' WHERE seed = 1")
    result = simtrace_json("export", "episodes", store, tmp_path / "out", status=1)
    assert (result["episodes"], result["incomplete"], result["failed"]) == (1, 1, 1)
    assert "_s0_" in result["failures"][0]["episode_id"]
    assert [read_manifest(folder)["seed"] for folder in (tmp_path / "out").iterdir()] == [2]


def test_an_edited_folder_is_told_from_its_replay_archive(folder):
    rows = read_rows(folder)
    rows[20]["move_input"][0] += 0.125
    write_rows(folder, rows)
    recount(folder)
    (finding,) = simtrace_json("validate", folder)["findings"]
    assert (finding["severity"], finding["frame"]) == ("warning", 20)
    assert "move_right" in finding["message"]


def test_a_newer_replay_archive_is_not_called_damaged(folder):
    archive = folder / read_manifest(folder)["replay_archive_path"]
    data = bytearray(archive.read_bytes())
    data[len("SIMTRACE BUNDLE\n")] = 99
    archive.write_bytes(data)
    (finding,) = simtrace_json("validate", folder, status=1)["findings"]
    assert "Use a newer simtrace" in finding["message"] and "damaged" not in finding["message"]


def test_list_and_show_read_folders_as_they_read_a_store(original, folder):
    for source in (folder, folder.parent):
        assert simtrace("list", source).stdout == simtrace("list", original).stdout
        shown, stored = (simtrace_json("show", place, "last") for place in (source, original))
        assert shown["events"] == stored["events"] != []


def test_a_foreign_episode_is_listed_with_no_reward(tmp_path):
    folder = make_unreal_folder(tmp_path, images=False)
    assert simtrace("list", folder).stdout.rstrip().endswith(" 2")
    assert simtrace_json("list", folder)[0]["total_reward"] is None


# compare


def drifting_replay(tmp_path, errors_cm, **overrides):
    """An original, and a replay that is off to the side by so much at each frame."""
    options = {"frames": len(errors_cm), "images": False}
    parent = make_unreal_folder(tmp_path, **options)
    replay = make_unreal_folder(tmp_path, **options, **{"replay_of": parent.name} | overrides)
    rows = read_rows(replay)
    for row, error_cm in zip(rows, errors_cm, strict=True):
        row["position_cm"][1] += error_cm
    write_rows(replay, rows)
    recount(replay)
    return parent, replay


def test_the_position_errors_are_those_that_numpy_gives(tmp_path):
    errors_cm = [0, 0, 0, *np.random.default_rng(1).uniform(0, 12, 40)]
    result = simtrace_json("compare", *drifting_replay(tmp_path, errors_cm))
    expected = {
        "start": 0,
        "mean": np.mean(errors_cm),
        "p95": np.percentile(errors_cm, 95),
        "max": max(errors_cm),
        "final": errors_cm[-1],
    }
    assert {key: result[f"{key}_position_error_cm"] for key in expected} == pytest.approx(expected)
    assert (result["within_target"], result["exact"]) == (True, False)
    assert (result["first_differing_frame"], result["differing_column"]) == (3, "y_cm")


@pytest.mark.parametrize(
    "errors_cm",
    [
        [0.11] + [0] * 39,
        [0] + [10.5] * 39,
        [0] * 30 + [26] * 5 + [0] * 5,
        [0] * 39 + [51],
    ],
    ids=["start", "mean", "p95", "final"],
)
def test_each_bound_of_the_target_can_fail_a_replay(tmp_path, errors_cm):
    result = simtrace_json("compare", *drifting_replay(tmp_path, errors_cm), status=1)
    assert not result["within_target"]


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ({"seed": 6016, "course_hash": f"{6009 * 2654435761 % 2**32:08x}"}, "seed_match"),
        ({"course_hash": "other"}, "course_hash_match"),
        ({"replay_of": "another"}, "parent_episode_match"),
    ],
)
def test_a_replay_of_something_else_is_not_within_target(tmp_path, overrides, key):
    result = simtrace_json("compare", *drifting_replay(tmp_path, [0] * 12, **overrides), status=1)
    assert {name for name, value in result.items() if value is False} - {"exact"} == {
        key,
        "within_target",
    }


def test_a_different_shot_or_a_missing_frame_is_found(tmp_path):
    parent, replay = drifting_replay(tmp_path, [0] * 12)
    rows = read_rows(replay)
    write_rows(replay, rows[:6] + rows[7:])
    result = simtrace_json("compare", parent, replay, status=1)
    assert (result["frame_alignment_match"], result["first_differing_frame"]) == (False, 6)

    write_rows(replay, json.loads(json.dumps(rows).replace("target_alpha", "wall")))
    result = simtrace_json("compare", parent, replay, status=1)
    assert (result["combat_event_match"], result["first_differing_frame"]) == (False, 4)


def test_our_own_replay_fails_on_the_smallest_difference(store):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    parent = scalar(store, "SELECT episode_id FROM episodes")
    simtrace("replay", store, parent)
    tamper(store, "UPDATE frame_rows SET vy_cm_s = 1e-9 WHERE episode_key = 2 AND sim_frame = 50")
    result = simtrace_json("compare", store, parent, "last", status=1)
    assert (result["first_differing_frame"], result["differing_column"]) == (50, "vy_cm_s")


def test_a_row_that_does_not_give_its_image_is_caught_before_an_earlier_export_is_touched(
    original, folder, tmp_path
):
    changed = shutil.copytree(original, tmp_path / "changed")
    tamper(changed, "UPDATE frame_rows SET pitch_deg = 20 WHERE sim_frame = 30")
    bundle = tmp_path / "changed.bundle"
    simtrace("export", "bundle", changed, bundle)
    for source in [changed, bundle]:
        (finding,) = simtrace_json("validate", source, status=1)["findings"]
        assert (finding["rule"], finding["frame"]) == ("pose", 30)
        assert "frame 30" in simtrace("export", "episodes", source, folder.parent, status=1).stderr
        simtrace("validate", folder, "--strict")
