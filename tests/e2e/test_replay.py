"""replay, of stored episodes and of files."""

import json

import pytest

from harness import query, scalar, simtrace, simtrace_json, tamper

FRAMES_OF = "SELECT * FROM frames WHERE episode_id = ? ORDER BY sim_frame"


@pytest.fixture
def episode_id(store):
    simtrace("collect", store, "--episodes", 1, "--seed", 9, "--noise", 0.5, "--no-capture")
    return scalar(store, "SELECT episode_id FROM episodes")


def trajectory(store, episode_id, with_hashes):
    return [
        {
            "sim_frame": row["sim_frame"],
            "move_input": [row["move_right"], row["move_forward"]],
            "look_input": [row["look_yaw"], row["look_pitch"]],
            "jump_pressed": bool(row["jump_pressed"]),
            "fire_pressed": bool(row["fire_pressed"]),
        }
        | ({"state_hash": row["state_hash"]} if with_hashes else {})
        for row in query(store, FRAMES_OF, episode_id)
    ]


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def replay_text(store, text, *flags, status=0):
    path = store.parent / "trajectory.jsonl"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return simtrace_json(
        "replay", store, "--inputs", path, "--seed", 9, "--no-capture", *flags, status=status
    )


def hashes(store, episode_id):
    return [row["state_hash"] for row in query(store, FRAMES_OF, episode_id)]


def test_1000_noisy_episodes_replay_with_every_state_hash_equal(store):
    frames = simtrace_json("collect", store, "--episodes", 1000, "--noise", 0.8, "--no-capture")[
        "frames"
    ]
    report = simtrace_json("replay", store, "--all", "--no-capture")
    assert (report["episodes"], report["exact"]) == (1000, 1000)
    assert {result["first_divergent_frame"] for result in report["results"]} == {None}
    assert sum(result["frames_compared"] for result in report["results"]) == frames
    equal = """SELECT count(*) FROM episodes replay
               JOIN frames again ON again.episode_id = replay.episode_id
               JOIN frames first ON first.episode_id = replay.parent_episode_id
                                AND first.sim_frame = again.sim_frame
               WHERE replay.mode = 'input-replay' AND first.state_hash = again.state_hash"""
    assert scalar(store, equal) == frames


def test_a_replay_is_a_new_episode_and_check_records_nothing(store, episode_id):
    (checked,) = simtrace_json("replay", store, "last", "--check")["results"]
    assert (checked["episode_id"], checked["replay_episode_id"]) == (episode_id, None)
    assert scalar(store, "SELECT count(*) FROM episodes") == 1

    (result,) = simtrace_json(
        "replay", store, episode_id, episode_id, "--tag", "again", "--size", "16x9"
    )["results"]
    (replay,) = query(
        store, "SELECT * FROM episodes WHERE episode_id = ?", result["replay_episode_id"]
    )
    assert (replay["mode"], replay["parent_episode_id"], replay["tag"]) == (
        "input-replay",
        episode_id,
        "again",
    )
    assert (replay["status"], replay["end_reason"], replay["seed"]) == ("complete", "goal", 9)
    assert replay["capture_frames"] == (replay["frame_count"] + 2) // 3


@pytest.mark.parametrize(
    ("change", "frame", "column"),
    [
        ("look_yaw = look_yaw + 0.001", 40, "state_hash"),
        ("move_forward = move_forward - 0.5", 0, "state_hash"),
        ("fire_pressed = 1", 77, "state_hash"),
        ("x_cm = x_cm + 1e-9", 100, "x_cm"),
        ("reward = reward + 1", 3, "reward"),
    ],
)
def test_a_changed_row_is_reported_at_its_frame(store, episode_id, change, frame, column):
    tamper(store, f"UPDATE frame_rows SET {change} WHERE sim_frame = ?", frame)
    report = simtrace_json("replay", store, "--all", "--check", status=1)
    (result,) = report["results"]
    assert (report["exact"], result["first_divergent_frame"], result["divergent_column"]) == (
        0,
        frame,
        column,
    )
    assert (
        f"{episode_id} diverges at frame {frame}"
        in simtrace("replay", store, "last", "--check", status=1).stdout
    )


@pytest.mark.parametrize(
    ("damage", "frame", "column"),
    [
        ("DELETE FROM event_rows", "SELECT sim_frame FROM frames WHERE fire_pressed", "event"),
        (
            "UPDATE event_rows SET target_id = 'floor'",
            "SELECT min(sim_frame) FROM events",
            "target_id",
        ),
        ("UPDATE episodes SET start_x_cm = 101", "SELECT 0", "start_x_cm"),
        ("UPDATE episodes SET course_hash = 'other'", "SELECT 0", "course_hash"),
        (
            "UPDATE episodes SET end_reason = 'fell', success = 0",
            "SELECT max(sim_frame) FROM frames",
            "end_reason",
        ),
        (
            "UPDATE episodes SET total_reward = 1",
            "SELECT max(sim_frame) FROM frames",
            "total_reward",
        ),
    ],
)
def test_the_events_the_start_and_the_totals_are_compared_too(
    store, episode_id, damage, frame, column
):
    tamper(store, damage)
    (result,) = simtrace_json("replay", store, "last", "--check", status=1)["results"]
    assert (result["first_divergent_frame"], result["divergent_column"]) == (
        scalar(store, frame),
        column,
    )


def test_a_replay_has_its_parents_image_settings(store, episode_id):
    simtrace("collect", store, "--episodes", 1, "--size", "24x16", "--capture-every", 5)
    simtrace("replay", store, "--all")
    sql = (
        "SELECT image_width, capture_every FROM episodes WHERE mode = 'input-replay' ORDER BY seed"
    )
    assert [list(row.values()) for row in query(store, sql)] == [[24, 5], [0, 0]]


def test_a_changed_input_is_reported_even_where_it_has_no_effect(store, episode_id):
    airborne = scalar(store, "SELECT min(sim_frame) + 2 FROM frames WHERE jump_pressed")
    tamper(store, "UPDATE frame_rows SET jump_pressed = 1 WHERE sim_frame = ?", airborne)
    (result,) = simtrace_json("replay", store, "last", "--check", status=1)["results"]
    assert result["first_divergent_frame"] == airborne


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("DELETE FROM frame_rows WHERE sim_frame = 12", "frame 12 is missing"),
        ("DELETE FROM frame_rows WHERE sim_frame >= 100", "frame 100 is missing"),
        ("UPDATE frame_rows SET look_yaw = NULL WHERE sim_frame = 5", "frame 5 cannot be read"),
        (
            "UPDATE frame_rows SET look_yaw = 1e999 WHERE sim_frame = 6",
            "frame 6 has an input that is not finite",
        ),
        ("UPDATE episodes SET sim_version = 99", "sim_version 99"),
        ("DELETE FROM influences", "which script built its world"),
    ],
)
def test_an_episode_that_cannot_be_replayed_fails_alone(store, episode_id, damage, cause):
    tamper(store, damage)
    simtrace("collect", store, "--episodes", 2, "--no-capture")
    report = simtrace_json("replay", store, "--all", "--check", status=1)
    assert (report["episodes"], report["exact"]) == (3, 2)
    assert report["results"][0]["episode_id"] == episode_id
    assert cause in report["results"][0]["error"]


def test_inputs_from_a_file_give_the_same_episode(store, episode_id):
    report = replay_text(store, lines_of(trajectory(store, episode_id, with_hashes=False)))
    (result,) = report["results"]
    assert hashes(store, result["replay_episode_id"]) == hashes(store, episode_id)
    # With no hash in the file, nothing was compared, and the report does not claim otherwise.
    assert (report["exact"], result["exact"], result["end_reason"]) == (0, None, "goal")


def test_hashes_in_a_file_are_compared(store, episode_id):
    rows = trajectory(store, episode_id, with_hashes=True)
    assert replay_text(store, lines_of(rows), "--check")["exact"] == 1
    rows[31]["look_input"][1] += 0.25
    assert (
        replay_text(store, lines_of(rows), "--check", status=1)["results"][0][
            "first_divergent_frame"
        ]
        == 31
    )


def test_inputs_that_run_out_end_as_replay_source_end(store, episode_id):
    (result,) = replay_text(store, lines_of(trajectory(store, episode_id, False)[:20]))["results"]
    assert (result["frames"], result["end_reason"]) == (20, "replay_source_end")
    (again,) = simtrace_json("replay", store, result["replay_episode_id"], "--check")["results"]
    assert (again["exact"], again["frames"]) == (True, 20)


def test_a_file_saved_on_windows_reads_like_a_clean_one(store, episode_id):
    rows = [
        {"other": {"key": 1}, **dict(reversed(row.items())), "sim_frame": float(row["sim_frame"])}
        for row in trajectory(store, episode_id, with_hashes=True)
    ]
    text = "\ufeff" + "\r\n  \r\n".join(map(json.dumps, rows))
    (result,) = replay_text(store, text, "--check")["results"]
    assert (result["exact"], result["frames_compared"]) == (True, len(rows))


GOOD = {
    "sim_frame": 0,
    "move_input": [0, 1],
    "look_input": [0, 0],
    "jump_pressed": False,
    "fire_pressed": False,
}


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        (json.dumps(GOOD | {"sim_frame": 2}), '"sim_frame" is 2 where 1 belongs'),
        (json.dumps(GOOD | {"sim_frame": 1, "move_input": [0]}), '"move_input" must be'),
        (
            json.dumps(GOOD | {"sim_frame": 1, "look_input": [float("nan"), 0]}),
            "invalid token near 'NaN'",
        ),
        (
            json.dumps(GOOD | {"sim_frame": 1, "fire_pressed": "yes"}),
            '"fire_pressed" must be true or false',
        ),
        (json.dumps(GOOD | {"sim_frame": 1, "state_hash": "xyz"}), '"state_hash" must be'),
        ('{"sim_frame": 1, "move_in', "Each line must be one JSON object"),
        ("[1, 2]", "this is a list. Each line must be one JSON object"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_recorded(store, second_line, cause):
    error = replay_text(store, json.dumps(GOOD) + "\n" + second_line, status=2)["error"]
    assert "trajectory.jsonl:2: " in error and cause in error
    assert not store.exists()


def test_inputs_out_of_range_are_stored_as_clamped(store):
    replay_text(store, lines_of([GOOD | {"move_input": [-5, 1e300], "look_input": [100, -0.0]}]))
    (row,) = query(store, "SELECT move_right, move_forward, look_yaw, look_pitch FROM frames")
    assert list(row.values()) == [-1, 1, 72, 0]
