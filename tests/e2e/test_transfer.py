"""Bundles, import and recapture: what goes in comes out, and nothing else does."""

import json
import random
import resource
import shutil
import signal
import socket

import pytest
from PIL import Image

from harness import PATIENCE_S, SIMTRACE, query, scalar, simtrace, simtrace_json, tamper, wait_for
from unreal_folder import (
    make_unreal_folder,
    read_manifest,
    read_rows,
    recount,
    write_manifest,
    write_rows,
)

SMALL = ("--size", "32x18", "--capture-every", 10)
HOUR_FRAMES = 108_000
ID_OF_SEED = "SELECT episode_id FROM episodes WHERE seed = ? AND mode = 'bot'"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Three bots and a replay, with images. No test changes it."""
    store = tmp_path_factory.mktemp("transfer") / "original"
    simtrace("collect", store, "--episodes", 3, "--noise", 0.5, "--tag", "é 'x'", *SMALL)
    simtrace("replay", store, "last")
    return store


@pytest.fixture(scope="module")
def bundle(original):
    path = original.parent / "all.bundle"
    assert simtrace_json("export", "bundle", original, path)["episodes"] == 4
    return path


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def contents(store):
    """Every row that the manual describes, without the store's own key of its episode."""
    tables = "episodes frames events captures actor_frames match_actions influences assets"
    queries = {table: f"SELECT * FROM {table}" for table in tables.split()}
    queries["scenes"] = "SELECT scene_hash, data FROM scenes"
    return {
        table: sorted(repr({**row, "episode_key": None}) for row in query(store, sql))
        for table, sql in queries.items()
    }


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def pixels(store):
    paths = (store / "episodes").rglob("*.png")
    return {str(path.relative_to(store)): Image.open(path).tobytes() for path in paths}


def assert_same_store(store, expected):
    assert contents(store) == contents(expected)
    assert pixels(store) == pixels(expected)
    assert not (store / "incoming").exists()


def counts(report):
    return {key: value for key, value in report.items() if isinstance(value, int) and value}


def image_count(store):
    return scalar(store, "SELECT count(*) FROM captures")


def folder_of(store, seed):
    return store / "episodes" / scalar(store, ID_OF_SEED, seed)


# Bundles


def test_bundle_import_and_recapture_give_back_the_original(original, bundle, store):
    assert f"simtrace recapture {store}" in simtrace("import", store, bundle).stdout
    assert not pixels(store)
    report = simtrace_json("recapture", store)
    assert counts(report) == {"changed": 4, "images_drawn": image_count(original)}
    assert_same_store(store, original)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 4


def bytes_an_hour(store):
    path = store.parent / "hour.bundle"
    report = simtrace_json("export", "bundle", store, path)
    assert report["bytes"] == path.stat().st_size
    return report["bytes"] * HOUR_FRAMES / scalar(store, "SELECT count(*) FROM frames")


def test_an_hour_of_noisy_bots_takes_under_15_mb(store):
    simtrace("collect", store, "--episodes", 12, "--noise", 1, "--size", "8x8")
    assert bytes_an_hour(store) < 12e6


def test_an_hour_of_restless_input_takes_under_15_mb(store, tmp_path):
    """Every axis is random in every frame, with six shots a second."""
    chance = random.Random(1)
    rows = [
        {
            "sim_frame": frame,
            "move_input": [chance.uniform(-1, 1), chance.uniform(-1, 1)],
            "look_input": [chance.uniform(-4, 4), chance.uniform(-2, 2)],
            "jump_pressed": chance.random() < 0.1,
            "fire_pressed": chance.random() < 0.2,
        }
        for frame in range(1800)
    ]
    write_rows(tmp_path, rows)
    simtrace(
        "replay", store, "--inputs", tmp_path / "trajectory.jsonl", "--seed", 1, "--size", "8x8"
    )
    assert scalar(store, "SELECT frame_count FROM episodes") > 900
    assert bytes_an_hour(store) < 14e6


def test_a_bundle_takes_the_chosen_episodes_from_any_source(bundle, store, tmp_path):
    part = tmp_path / "part.bundle"
    simtrace("export", "bundle", bundle, part, "--where", "seed = 1")
    assert simtrace_json("import", store, part)["imported"] == 1
    assert scalar(store, "SELECT seed FROM episodes") == 1
    assert "being read" in simtrace("export", "bundle", part, part, status=2).stderr


def test_an_invalid_episode_is_refused_by_name_or_left_out(copy, tmp_path):
    broken = scalar(copy, ID_OF_SEED, 1)
    tamper(copy, "UPDATE episodes SET shots_fired = 99 WHERE episode_id = ?", broken)
    path = tmp_path / "out.bundle"
    refusal = simtrace("export", "bundle", copy, path, status=1).stderr
    assert broken in refusal and "--skip-invalid" in refusal and not path.exists()

    report = simtrace_json("export", "bundle", copy, path, "--skip-invalid")
    assert (report["episodes"], report["skipped"][0]["episode_id"]) == (3, broken)
    report = simtrace_json("import", tmp_path / "other", copy, status=1)
    assert (report["imported"], report["failures"][0]["episode_id"]) == (3, broken)


def test_an_incomplete_episode_travels_and_a_recording_one_does_not(copy, store, tmp_path):
    cut, live = (scalar(copy, ID_OF_SEED, seed) for seed in (0, 1))
    for status, episode_id in (("incomplete", cut), ("recording", live)):
        sql = "UPDATE episodes SET status = ?, end_reason = NULL, success = 0 WHERE episode_id = ?"
        tamper(copy, sql, status, episode_id)
    path = tmp_path / "out.bundle"
    assert "still recording" in simtrace("export", "bundle", copy, path, live, status=1).stderr
    simtrace("export", "bundle", copy, path)
    assert f"warning: {cut}" in simtrace("import", store, path).stderr
    assert query(store, "SELECT status FROM episodes WHERE seed < 2") == [{"status": "incomplete"}]


def test_a_bundle_replaces_no_other_kind_of_file(original, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    simtrace("export", "bundle", original, notes, status=2)
    assert notes.read_text() == "mine"


def test_a_cut_bundle_is_refused_before_anything_is_written(original, bundle, store, tmp_path):
    cut = tmp_path / "cut.bundle"
    cut.write_bytes(bundle.read_bytes()[:-1])
    assert f"{cut} is cut short" in simtrace("import", store, original, cut, status=2).stderr
    assert not store.exists()


def test_damage_costs_one_episode_which_a_sound_copy_adds(original, bundle, store, tmp_path):
    data = bytearray(bundle.read_bytes())
    data[-1000] ^= 1
    damaged = tmp_path / "damaged.bundle"
    damaged.write_bytes(data)
    report = simtrace_json("import", store, damaged, status=1)
    assert (report["imported"], report["failed"]) == (3, 1)
    assert f"of {damaged} is damaged" in report["failures"][0]["error"]
    assert simtrace_json("import", store, bundle)["imported"] == 1
    assert contents(store) == contents(original)


# Import


def test_a_store_comes_with_its_images_and_a_repeat_changes_nothing(original, bundle, store):
    report = simtrace_json("import", store, original, original)
    assert counts(report) == {"imported": 4, "already_there": 4}
    database = (store / "simtrace.db").read_bytes()
    assert counts(simtrace_json("import", store, bundle, store)) == {"already_there": 8}
    assert (store / "simtrace.db").read_bytes() == database
    assert_same_store(store, original)


def test_episodes_that_lack_their_images_gain_them(original, bundle, copy, store):
    simtrace("import", store, bundle)
    shutil.rmtree(copy / "episodes")
    tamper(copy, "DELETE FROM capture_rows")
    zeroed = [
        "image_width",
        "image_height",
        "capture_every",
        "fx",
        "fy",
        "cx",
        "cy",
        "capture_frames",
        "image_bytes",
    ]
    tamper(copy, f"UPDATE episodes SET {', '.join(f'{name} = 0' for name in zeroed)}")
    for lacking in (store, copy):
        report = simtrace_json("import", lacking, original)
        assert counts(report) == {"already_there": 4, "gained_images": 4}
        assert_same_store(lacking, original)


def test_a_different_episode_with_the_same_id_is_named_and_left_alone(original, copy):
    changed = scalar(copy, ID_OF_SEED, 0)
    tamper(copy, "UPDATE episodes SET tag = 'changed' WHERE episode_id = ?", changed)
    simtrace("delete", copy, scalar(copy, ID_OF_SEED, 1))
    report = simtrace_json("import", copy, original, status=1)
    assert counts(report) == {"imported": 1, "already_there": 2, "failed": 1}
    assert f"simtrace delete {copy} {changed}" in report["failures"][0]["error"]
    assert scalar(copy, "SELECT tag FROM episodes WHERE episode_id = ?", changed) == "changed"


def test_actors_travel_and_no_newcomer_changes_those_of_a_stored_match(copy, store):
    scene = scalar(copy, "SELECT data FROM scenes JOIN episodes USING (scene_hash) WHERE seed = 0")
    assert b"target_alpha" in scene
    for insert in (
        "match_segments SELECT match_id, 1, 2147483647, 2147483647 FROM episodes WHERE seed = 0",
        "actor_names VALUES (1, 0, 5, 'floor')",
        "actor_poses VALUES (1, 0, 0, 1, 2, 3, 0, 0, 0, 1, 0)",
        "actor_pose_ranges VALUES (1, 5, 1, 1)",
    ):
        tamper(copy, f"INSERT INTO {insert}")
    simtrace("import", store, copy)
    before = contents(store)
    assert before == contents(copy) and before["actor_frames"]

    tamper(copy, "UPDATE episodes SET episode_id = 'episode_renamed' WHERE seed = 0")
    tamper(copy, "UPDATE actor_poses SET x_cm = 9")
    assert "move differently" in simtrace("import", store, copy, status=1).stderr
    assert contents(store) == before


def test_unsound_images_stay_behind_and_are_drawn_again(original, copy, store, tmp_path):
    folder = folder_of(copy, 0)
    (folder / "rgb/000000.png").unlink()
    (folder / "depth/000010.png").write_bytes(b"not a picture")
    shutil.copy(folder / "rgb/000040.png", folder / "rgb/000020.png")
    (folder / "rgb/000030.png").rename(tmp_path / "outside.png")
    (folder / "rgb/000030.png").symlink_to(tmp_path / "outside.png")
    assert counts(simtrace_json("import", store, copy)) == {"imported": 4, "images_to_draw": 4}
    assert simtrace_json("recapture", store)["images_drawn"] == 4
    assert_same_store(store, original)


def test_our_own_exported_folders_come_back_as_the_same_episodes(store, tmp_path):
    recorded = tmp_path / "recorded"
    simtrace("collect", recorded, "--episodes", 1)
    simtrace("export", "episodes", recorded, tmp_path / "folders")
    assert counts(simtrace_json("import", store, tmp_path / "folders")) == {"imported": 1}
    assert_same_store(store, recorded)


def test_a_folder_that_is_in_the_way_is_kept(original, store):
    name = folder_of(original, 0).name
    (store / "episodes" / name).mkdir(parents=True)
    (store / "episodes" / name / "notes.txt").write_text("mine")
    simtrace("import", store, original)
    assert files(store / "orphaned") == {f"{name}/notes.txt": b"mine"}
    assert_same_store(store, original)


def test_imports_run_beside_each_other_while_bots_record(original, start_daemon, spawn, store):
    daemon = start_daemon("--no-capture")
    bots = spawn(
        *(SIMTRACE, "bots", "--server", daemon.address, "--pace", "realtime"),
        *("--count", 2, "--episodes", 1000, "--seed", 100),
    )
    wait_for(lambda: query(store, "SELECT 1 FROM episodes WHERE status = 'recording'"))
    imports = [spawn(SIMTRACE, "import", store, original, "--json") for _ in range(3)]
    reports = [json.loads(process.communicate(timeout=PATIENCE_S)[0]) for process in imports]
    assert sum(report["imported"] for report in reports) == 4
    assert sum(report["already_there"] for report in reports) == 8
    assert bots.poll() is None
    daemon.stop()
    assert pixels(store) == pixels(original)
    report = simtrace_json("replay", store, "--all", "--check")
    assert report["exact"] == report["episodes"] >= 6


def test_an_import_that_cannot_write_stores_no_part_and_a_repeat_finishes(original, store):
    simtrace("collect", store, "--episodes", 1, "--seed", 50, "--no-capture")
    before = contents(store)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    assert simtrace("import", store, original, status=1, preexec_fn=limit_files).stderr
    assert contents(store) == before and not pixels(store)
    assert simtrace_json("import", store, original)["imported"] == 4


@pytest.mark.parametrize("dock", ["../../", "absent", 7])
def test_the_daemon_refuses_a_parcel_from_no_dock(start_daemon, store, dock, monkeypatch):
    daemon = start_daemon("--no-capture")
    monkeypatch.chdir(store)
    with socket.socket(socket.AF_UNIX) as control:
        control.connect("control.sock")
        control.sendall(
            json.dumps({"command": "import", "dock": dock, "parcel": 0}).encode() + b"\n"
        )
        assert json.loads(control.makefile().readline())["status"] == 2
    daemon.stop()


# Recordings of another engine


@pytest.fixture
def unreal(tmp_path):
    return make_unreal_folder(tmp_path / "unreal")


def test_an_unreal_folder_is_queryable_and_kept_whole(unreal, store, tmp_path):
    rows = read_rows(unreal)
    rows[1]["velocity_cm_s"][2] = -0.0  # which SQLite does not keep
    write_rows(unreal, rows)
    recount(unreal)
    assert "not replayed exactly" in simtrace("import", store, unreal).stdout
    stored = query(store, "SELECT x_cm, y_cm, z_cm FROM frames ORDER BY sim_frame")
    assert [list(row.values()) for row in stored] == [row["position_cm"] for row in rows]
    assert "cannot be replayed" in str(simtrace("replay", store, "last", status=1))
    assert counts(simtrace_json("recapture", store, "--size", "64x36")) == {"foreign": 1}
    report = simtrace_json("import", store, unreal.parent)
    assert counts(report) == {"already_there": 1, "not_replayable": 1}

    simtrace("import", tmp_path / "next", store)
    assert contents(tmp_path / "next") == contents(store)
    assert files(tmp_path / "next/episodes") == files(store / "episodes") == files(unreal.parent)


def test_a_bundle_drops_a_foreign_episodes_images_only_when_asked(unreal, store, tmp_path):
    path = tmp_path / "unreal.bundle"
    for flags in ((), ("--skip-invalid",)):
        refusal = simtrace("export", "bundle", unreal, path, *flags, status=2).stderr
        assert unreal.name in refusal and "cannot be drawn again" in refusal and not path.exists()
    written = simtrace("export", "bundle", unreal, path, "--drop-foreign-images")
    assert "without images" in written.stdout
    assert counts(simtrace_json("import", store, path)) == {"imported": 1, "not_replayable": 1}
    assert image_count(store) == 0
    assert simtrace_json("import", store, unreal)["gained_images"] == 1
    assert image_count(store) == 4 and files(store / "episodes") == files(unreal.parent)


def test_a_damaged_foreign_image_bars_its_episode_and_a_dropped_one_does_not(unreal, store):
    rows = read_rows(unreal)
    rows[3].update(captured=False, capture_dropped=True, rgb_path=None, depth_path=None)
    write_rows(unreal, rows)
    for path in unreal.glob("*/000003.png"):
        path.unlink()
    write_manifest(unreal, {**read_manifest(unreal), "capture_frames": 3, "capture_dropped": 1})
    damaged = make_unreal_folder(unreal.parent, seed=2)
    (damaged / "depth/000006.png").write_bytes(b"not a picture")
    recount(damaged)
    report = simtrace_json("import", store, unreal.parent, status=1)
    assert counts(report) == {"imported": 1, "not_replayable": 1, "failed": 1}
    assert f"{damaged}/depth/000006.png" in report["failures"][0]["error"]

    simtrace("recapture", store)
    (store / "episodes" / unreal.name / "rgb/000000.png").unlink()
    assert "rgb/000000.png" in simtrace("recapture", store, status=1).stderr


def test_no_link_brings_in_a_file_from_outside_the_folder(unreal, store, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    link = unreal / "replay/extra"
    link.symlink_to(tmp_path / "private.txt")
    # So that the manifest's counts do not give it away.
    (tmp_path / "private.txt").write_text("x" * link.lstat().st_size)
    recount(unreal)
    assert "leads outside" in simtrace("import", store, unreal, status=1).stderr
    assert not files(store / "episodes")


# Recapture


def test_recapture_mends_each_kind_of_loss_and_then_writes_nothing(original, copy):
    folder = folder_of(copy, 0)
    (folder / "rgb/000000.png").unlink()
    (folder / "depth/000010.png").write_bytes((folder / "depth/000010.png").read_bytes()[:-5])
    shutil.copy(folder / "rgb/000040.png", folder / "rgb/000020.png")
    for stray in ("000001.png", "10.png", "copy.png"):
        shutil.copy(folder / "rgb/000040.png", folder_of(copy, 2) / "rgb" / stray)
    key = "(SELECT episode_key FROM episodes WHERE seed = 1)"
    tamper(
        copy,
        f"UPDATE capture_rows SET dropped = 1, pixel_hash = 0, image_bytes = 0 "
        f"WHERE episode_key = {key}",
    )
    tamper(
        copy,
        """UPDATE episodes SET capture_dropped = capture_frames, capture_frames = 0, image_bytes = 0
           WHERE seed = 1""",
    )
    dropped = scalar(copy, "SELECT sum(dropped) FROM captures")
    report = simtrace_json("recapture", copy)
    assert counts(report) == {"images_drawn": 3 + dropped, "changed": 3, "unchanged": 1}
    assert_same_store(copy, original)

    database = (copy / "simtrace.db").read_bytes()
    assert counts(simtrace_json("recapture", copy)) == {"unchanged": 4}
    assert (copy / "simtrace.db").read_bytes() == database


def test_new_settings_give_the_images_that_recording_with_them_gives(original, store):
    def images(where):
        sql = """SELECT sim_frame, pixel_hash, image_width, fx, capture_frames, image_bytes
                 FROM captures JOIN episodes USING (episode_id) WHERE seed = 0 ORDER BY 1"""
        return query(where, sql), files(folder_of(where, 0))

    simtrace("collect", store, "--episodes", 2, "--noise", 0.5, "--no-capture")
    assert counts(simtrace_json("recapture", store)) == {"unchanged": 2}
    for settings in (("--size", "16x16"), ("--capture-every", 10), ("--size", "32x18")):
        assert simtrace_json("recapture", store, "--where", "seed = 0", *settings)["changed"] == 1
    assert images(store) == images(original)
    assert scalar(store, "SELECT capture_frames FROM episodes WHERE seed = 1") == 0


def test_images_of_two_renderers_are_never_mixed(original, copy):
    tamper(copy, "UPDATE episodes SET render_version = 99 WHERE seed < 2")
    for seed in (0, 2):
        (folder_of(copy, seed) / "rgb/000000.png").unlink()
    report = simtrace_json("recapture", copy, status=1)
    assert counts(report) == {"images_drawn": 1, "changed": 1, "unchanged": 2, "failed": 1}
    assert "--redraw" in report["failures"][0]["error"]
    assert simtrace_json("recapture", copy, "--redraw")["changed"] == 2
    assert_same_store(copy, original)


def test_recapture_creates_no_store(store):
    simtrace("recapture", store, status=2)
    assert not store.exists()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_a_second_run_finishes_an_interrupted_one(original, copy, spawn, signal_number):
    process = spawn(SIMTRACE, "recapture", copy, "--size", "1280x720", "--capture-every", 1)
    wait_for(lambda: any(copy.glob("incoming/*/*/depth/*.png")))
    process.send_signal(signal_number)
    assert process.wait(PATIENCE_S) != 0
    simtrace("recapture", copy, *SMALL)
    assert_same_store(copy, original)


def test_a_running_commands_files_survive_the_removal_of_a_killed_ones(
    original, bundle, start_daemon, spawn, store
):
    start_daemon("--no-capture")
    simtrace("import", store, bundle)

    def begin_recapture():
        others = set(store.glob("incoming/*"))
        process = spawn(SIMTRACE, "recapture", store, "--size", "1280x720", "--capture-every", 1)
        docks = wait_for(
            lambda: {path.parents[1] for path in store.glob("incoming/*/*/rgb")} - others
        )
        process.send_signal(signal.SIGSTOP)
        return process, docks

    (paused, kept), (killed, _) = begin_recapture(), begin_recapture()
    killed.kill()
    killed.wait()
    simtrace("import", store, original)
    assert set(store.glob("incoming/*")) == kept
    paused.kill()


def test_an_episode_in_several_sources_has_its_lacks_counted_once(original, bundle, tmp_path):
    images = scalar(original, "SELECT count(*) FROM captures")
    foreign = make_unreal_folder(tmp_path / "unreal", images=False)
    twice = simtrace_json("import", tmp_path / "a", bundle, foreign, bundle, foreign)
    assert (twice["images_to_draw"], twice["not_replayable"]) == (images, 1)
    assert simtrace_json("import", tmp_path / "b", bundle, original)["images_to_draw"] == 0


def test_swapped_arguments_do_not_turn_episode_folders_into_a_store(original, tmp_path):
    episode = make_unreal_folder(tmp_path / "unreal", images=False)
    before = files(tmp_path)
    for place in [episode, episode.parent]:
        assert "cannot be a store" in simtrace("import", place, original, status=2).stderr
        assert "cannot be a store" in simtrace("collect", place, "--episodes", 1, status=2).stderr
    assert files(tmp_path) == before


def test_the_image_folders_of_a_store_are_not_taken_for_episodes(original):
    for part in [original / "episodes", next((original / "episodes").iterdir())]:
        assert "a part of a store" in simtrace("validate", part, status=2).stderr
