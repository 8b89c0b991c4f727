"""collect and bots: the main job."""

import hashlib
import json
import os
import pty
import re
import signal
import subprocess

import pytest

from harness import (
    PATIENCE_S,
    SIMTRACE,
    is_running,
    query,
    scalar,
    simtrace,
    simtrace_json,
    tamper,
    wait_for,
)

CONTRACT = {
    "episodes": """episode_id mode client_name tag settings scenario seed course_hash match_id
        first_world_frame parent_episode_id pace status end_reason frame_count filled_frames
        capture_frames capture_dropped shots_fired shots_hit total_reward image_bytes started_utc
        sim_version render_version git_revision""",
    "frames": """episode_id sim_frame move_right move_forward look_yaw look_pitch jump_pressed
        fire_pressed input_source x_cm y_cm z_cm pitch_deg yaw_deg vx_cm_s vy_cm_s vz_cm_s
        goal_forward_cm goal_right_cm goal_up_cm collision reward frame_time_ms state_hash""",
    "events": "episode_id sim_frame sequence event shot_id target_id data",
    "captures": "episode_id sim_frame dropped rgb_path depth_path pixel_hash",
    "actor_frames": "match_id world_frame actor x_cm y_cm z_cm",
}


def seeds(store, condition="1"):
    rows = query(store, f"SELECT seed FROM episodes WHERE {condition} ORDER BY seed")
    return [row["seed"] for row in rows]


def hashes_by_seed(store):
    return query(
        store,
        """SELECT seed, sim_frame, state_hash FROM frames JOIN episodes USING (episode_id)
           ORDER BY seed, sim_frame""",
    )


def test_the_bot_reaches_the_goal_and_hits_the_target_on_1000_of_1000_seeds(store):
    summary = simtrace_json("collect", store, "--episodes", 1000, "--no-capture")
    assert (summary["episodes"], summary["goals"]) == (1000, 1000)
    assert summary["frames"] == scalar(store, "SELECT count(*) FROM frames")
    won = """status = 'complete' AND end_reason = 'goal' AND shots_fired = 1
             AND frame_count BETWEEN 150 AND 180
             AND episode_id IN (SELECT episode_id FROM events WHERE target_id = 'target_alpha')
             AND episode_id IN (SELECT episode_id FROM frames WHERE jump_pressed)"""
    assert seeds(store, won) == list(range(1000))
    assert scalar(store, "SELECT count(DISTINCT course_hash) FROM episodes") == 1000
    assert not (store / "episodes").exists()


def test_the_store_has_the_promised_tables_and_an_episode_agrees_with_its_rows(store):
    simtrace("collect", store, "--episodes", 1, "--seed", 6009, "--noise", 0.5, "--tag", "été 'a'")
    for table, columns in CONTRACT.items():
        present = {row["name"] for row in query(store, f"PRAGMA table_info({table})")}
        assert present >= set(columns.split())
    assert scalar(store, "PRAGMA user_version") == 2
    assert scalar(store, "PRAGMA journal_mode") == "wal"

    (episode,) = query(store, "SELECT * FROM episodes")
    frames = query(store, "SELECT * FROM frames ORDER BY sim_frame")
    assert re.fullmatch(r"episode_\d{8}T\d{9}Z_bot_s6009_\d\d", episode["episode_id"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", episode["started_utc"])
    assert (episode["mode"], episode["pace"], episode["tag"]) == ("bot", "lockstep", "été 'a'")
    assert json.loads(episode["settings"])["noise"] == 0.5
    assert (episode["start_x_cm"], episode["start_z_cm"]) == (100, pytest.approx(98.15))
    assert [frame["sim_frame"] for frame in frames] == list(range(episode["frame_count"]))
    assert episode["total_reward"] == pytest.approx(sum(frame["reward"] for frame in frames))
    assert all(frame["frame_time_ms"] >= 0 for frame in frames)
    assert sum(frame["frame_time_ms"] for frame in frames) > 0
    assert episode["image_bytes"] == sum(path.stat().st_size for path in store.rglob("*.png"))
    assert (
        hashlib.sha256(scalar(store, "SELECT data FROM scenes")).hexdigest()
        == episode["scene_hash"]
    )


def test_noise_shows_mistakes_and_recoveries(store):
    simtrace("collect", store, "--episodes", 100, "--noise", 1, "--no-capture")
    assert 20 < scalar(store, "SELECT count(*) FROM events WHERE target_id = 'target_alpha'") < 90
    assert scalar(store, "SELECT count(DISTINCT episode_id) FROM frames WHERE collision") > 30
    assert (
        scalar(store, "SELECT count(*) FROM frames WHERE move_right = 0 AND move_forward = 0")
        > 1000
    )
    assert len(seeds(store, "end_reason = 'goal'")) >= 95


def test_what_is_recorded_does_not_depend_on_the_number_of_bots(tmp_path):
    for bots in (1, 16):
        simtrace(
            "collect",
            tmp_path / str(bots),
            "--episodes",
            16,
            "--bots",
            bots,
            "--noise",
            0.7,
            "--no-capture",
        )
    assert hashes_by_seed(tmp_path / "1") == hashes_by_seed(tmp_path / "16")


def test_a_realtime_bot_plays_as_it_does_in_lockstep_until_a_frame_is_filled(tmp_path):
    for pace in ("lockstep", "realtime"):
        simtrace(
            "collect",
            tmp_path / pace,
            "--episodes",
            8,
            "--noise",
            0.2,
            "--pace",
            pace,
            "--no-capture",
        )
    sql = """SELECT state_hash FROM frames f WHERE NOT EXISTS (
                 SELECT 1 FROM frames WHERE episode_id = f.episode_id
                 AND sim_frame <= f.sim_frame AND input_source = 'filled')"""
    lockstep, realtime = (
        {row["state_hash"] for row in query(tmp_path / pace, sql)}
        for pace in ("lockstep", "realtime")
    )
    assert realtime <= lockstep and len(realtime) >= 8 * 6


def test_frames_records_whole_episodes_until_there_are_enough(store):
    summary = simtrace_json("collect", store, "--frames", 2000, "--seed", 5, "--no-capture")
    assert 2000 <= summary["frames"] < 2000 + 2 * 180
    assert seeds(store, "end_reason = 'goal'") == list(range(5, 5 + summary["episodes"]))
    again = simtrace_json(
        "collect", store, "--frames", 2000, "--seed", 5, "--no-capture", "--resume"
    )
    assert again["episodes"] == 0


def test_resume_skips_only_seeds_recorded_with_the_same_settings(store):
    base = ["collect", store, "--episodes", 6, "--resume"]
    simtrace("collect", store, "--episodes", 2, "--seed", 2, "--no-capture")
    summary = simtrace_json(*base, "--no-capture")
    assert (summary["episodes"], summary["skipped"]) == (4, 2)
    assert seeds(store) == list(range(6))
    for other in (
        ["--no-capture", "--noise", 0.1],
        ["--no-capture", "--tag", "b"],
        ["--size", "16x9"],
    ):
        assert simtrace_json(*base, *other)["episodes"] == 6
        assert simtrace_json(*base, *other)["episodes"] == 0


def test_the_largest_seed_works(store):
    simtrace("collect", store, "--episodes", 1, "--seed", 2**63 - 1, "--size", "16x9")
    assert seeds(store) == [2**63 - 1]
    assert simtrace_json("replay", store, "last", "--no-capture")["exact"] == 1


def test_collect_goes_through_a_running_daemon_and_takes_its_defaults(store, start_daemon):
    daemon = start_daemon("--size", "32x18", "--capture-every", 10, "--tag", "lab")
    simtrace("collect", store, "--episodes", 2)
    assert daemon.status()["recording"]["complete"] == 2
    assert seeds(store, "image_width = 32 AND capture_every = 10 AND tag = 'lab'") == [0, 1]
    assert simtrace_json("collect", store, "--episodes", 2, "--resume")["skipped"] == 2


def test_several_collects_can_share_a_store(store, spawn):
    runs = [
        spawn(SIMTRACE, "collect", store, "--episodes", count, "--seed", seed, "--no-capture")
        for seed, count in ((0, 1), (1, 300), (301, 20), (321, 100))
    ]
    assert [run.wait(PATIENCE_S) for run in runs] == [0] * 4
    assert seeds(store, "end_reason = 'goal'") == list(range(421))
    wait_for(lambda: not (store / "control.sock").exists())


def test_bots_play_exactly_that_many_episodes_on_one_connection(store, start_daemon):
    daemon = start_daemon("--no-capture")
    simtrace("bots", "--server", daemon.address, "--count", 7, "--episodes", 20, "--seed", 100)
    assert seeds(store, "status = 'complete' AND capture_frames = 0") == list(range(100, 120))


def start_long_collect(store, spawn):
    run = spawn(
        SIMTRACE,
        "collect",
        store,
        "--episodes",
        10**9,
        "--no-capture",
        "--bots",
        8,
        stderr=subprocess.PIPE,
    )
    wait_for(lambda: (store / "control.sock").exists() and seeds(store))
    return run, simtrace_json("status", store)


def test_ctrl_c_finishes_the_running_episodes_and_says_how_to_carry_on(store, spawn):
    run, status = start_long_collect(store, spawn)
    run.send_signal(signal.SIGINT)
    assert "--resume" in run.communicate(timeout=PATIENCE_S)[1]
    assert run.returncode == 1
    assert not is_running(status["pid"])
    assert seeds(store, "end_reason = 'goal'") == list(range(len(seeds(store))))


def test_a_killed_collect_leaves_no_process_and_resume_completes_each_seed_once(store, spawn):
    run, status = start_long_collect(store, spawn)
    run.kill()
    wait_for(lambda: not any(map(is_running, [status["pid"], *status["capture"]["worker_pids"]])))
    assert seeds(store, "status = 'recording'") == []
    count = max(seeds(store)) + 10
    simtrace("collect", store, "--episodes", count, "--no-capture", "--resume")
    assert seeds(store, "status = 'complete'") == list(range(count))


def test_the_progress_bar_shows_on_a_terminal_only(store, spawn):
    ours, theirs = pty.openpty()
    spawn(SIMTRACE, "collect", store, "--episodes", 10**6, "--no-capture", stderr=theirs)
    os.close(theirs)
    shown = b""
    while not re.search(rb"\[[#.]+\] \d+/1000000 episodes +[\d.]+/s +\d+:\d\d:\d\d left", shown):
        shown += os.read(ours, 4096)
    os.close(ours)
    assert simtrace("collect", store, "--episodes", 200, "--no-capture", "--noise", 1).stderr == ""


def test_recording_the_same_seeds_again_warns_and_names_the_next_new_one(store):
    simtrace("collect", store, "--episodes", 3, "--seed", 2, "--no-capture")
    assert simtrace("collect", store, "--episodes", 2, "--no-capture").stderr == ""
    assert (
        "--seed 5 for new ones"
        in simtrace("collect", store, "--episodes", 1, "--no-capture").stderr
    )


def test_resume_records_a_seed_again_if_it_lost_an_image_in_lockstep(store):
    command = ["collect", store, "--episodes", 2, "--size", "16x9", "--resume"]
    simtrace(*command)
    tamper(store, "UPDATE episodes SET capture_dropped = 1 WHERE seed = 1")
    simtrace(*command)
    assert seeds(store) == [0, 1, 1]


def test_a_shared_private_daemon_does_not_hold_its_starters_output_open(store, spawn):
    first, status = start_long_collect(store, spawn)
    spawn(SIMTRACE, "collect", store, "--episodes", 10**9, "--no-capture", "--tag", "second")
    wait_for(lambda: seeds(store, "tag = 'second'"))
    first.terminate()
    first.communicate(timeout=PATIENCE_S)
    assert is_running(status["pid"])
