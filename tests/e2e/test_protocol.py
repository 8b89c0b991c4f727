"""What docs/reference/protocol.md promises, checked by a client with none of the server's code."""

import hashlib
import json
import math
import random
import struct

import msgpack
import pytest

from harness import PATIENCE_S, query, scalar, simtrace_json, wait_for
from protocol_client import UNSEQUENCED, WINDOW, Action, Client

IDLE, RUN = Action(), Action(forward=1)
DEGREES_PER_LOOK = 2.5
EYE_HEIGHT = 64
INPUTS = "move_right, move_forward, look_yaw, look_pitch"


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--no-capture")


@pytest.fixture
def client(daemon):
    with Client(daemon.address) as client:
        yield client


def rows(store, seat, columns="*", table="frames"):
    sql = f"SELECT {columns} FROM {table} WHERE episode_id = ? ORDER BY sim_frame"
    return query(store, sql, seat.joined["episode_id"])


def stored_actions(store, seat):
    return [Action(*r.values()) for r in rows(store, seat, INPUTS + ", jump_pressed, fire_pressed")]


def stored_hashes(store, seat):
    return [int(row["state_hash"], 16) for row in rows(store, seat)]


def seen_hashes(seat):
    return [seat.steps[frame].state_hash for frame in range(seat.latest.frame + 1)]


def episode(store, seat):
    (row,) = query(store, "SELECT * FROM episodes WHERE episode_id = ?", seat.joined["episode_id"])
    return row


def outcome(closed):
    return closed["code"], closed["end_reason"], closed["frame_count"]


def assert_replays_exactly(store):
    (result,) = simtrace_json("replay", store, "last", "--check")["results"]
    assert result["exact"] is True


def wander(seed, frames):
    """Random actions, exact in float32, that are too few and too slow to end an episode."""
    rng = random.Random(seed)
    return [
        Action(*(rng.randint(-16, 16) / 32 for _ in range(4)), *rng.choices([0, 0, 0, 1], k=2))
        for _ in range(frames)
    ]


def hashes_undisturbed(daemon, seed, actions):
    with Client(daemon.address) as client:
        seat = client.join(seed=seed)
        seat.step(*actions)
        seat.abort()
        return seen_hashes(seat)


def position(seat, name):
    (actor,) = (actor for actor in seat.actors if actor.name == name)
    return actor.pose[:3]


def face(pawn, x, y, z):
    """The action that turns the pawn's eye to a point."""
    yaw = math.degrees(math.atan2(y - pawn.y, x - pawn.x))
    pitch = math.degrees(math.atan2(z - pawn.z - EYE_HEIGHT, math.hypot(x - pawn.x, y - pawn.y)))
    return Action(
        yaw=math.remainder(yaw - pawn.yaw, 360) / DEGREES_PER_LOOK,
        pitch=-math.remainder(pitch - pawn.pitch, 360) / DEGREES_PER_LOOK,
    )


def walk_to(seat, x, y):
    """Runs to a point, or to the episode's end, and jumps when something is in the way."""
    while not (step := seat.latest).last and math.dist((step.pawn.x, step.pawn.y), (x, y)) > 30:
        seat.step(RUN._replace(yaw=face(step.pawn, x, y, 0).yaw, jump=step.collision))


def walk_through_gate(seat):
    (gate,) = (actor for actor in seat.actors if actor.name == "gate_left")
    gate_x, gap_y = gate.pose[0], gate.pose[1] + gate.size[1] / 2 + 120
    walk_to(seat, position(seat, "hurdle")[0] + 150, 0)
    walk_to(seat, gate_x - 150, gap_y)
    walk_to(seat, gate_x + 150, gap_y)


def shoot(seat, *point):
    seat.step(*[IDLE] * 10)  # brakes
    seat.step(face(seat.latest.pawn, *point))
    return seat.step(Action(fire=True))


def test_welcome_reports_the_servers_settings(start_daemon, store):
    with Client(start_daemon("--no-capture", "--max-seats", 5, "--grace", 9).address) as client:
        seat = client.join()
        seat.step(IDLE)
        seat.abort()
    assert seat.joined["sim_version"] == episode(store, seat)["sim_version"]
    settings = {"max_seats": 5, "grace_s": 9, "scenario": "range"}
    fixed = {"protocol": 1, "sim_version": 1, "study": "", "saves_states": False}
    assert client.welcome == fixed | settings


def test_a_client_written_from_the_docs_records_an_episode_that_replays(start_daemon, store):
    daemon = start_daemon("--workers", 1)
    labels = {"seed": 2**63 - 1, "mode": "human", "tag": "größe", "settings": '{"a": [1, 2]}'}
    with Client(daemon.address, client_name="python") as client:
        seat = client.join(seat=-5, width=16, height=8, capture_every=50, **labels)
        walk_through_gate(seat)
        shot = shoot(seat, *position(seat, "target_alpha"))
        walk_to(seat, *seat.scene["goal"][:2])
        closed = seat.wait_closed()

    frames = seat.latest.frame + 1
    assert seat.actors[shot.last_shot_actor].name == "target_alpha"
    assert seat.messages == ["joined", *["steps"] * (frames + 1), "ended", "closed"]
    assert [step.frame for step in seat.steps.values() if step.last] == [frames - 1]
    assert seat.ended == {"seat": -5, "end_reason": "goal", "success": True}
    assert closed == {
        "success": True,
        "seat": -5,
        "code": "saved",
        "message": "",
        "episode_id": seat.joined["episode_id"],
        "end_reason": "goal",
        "frame_count": frames,
        "filled_frames": 0,
        "capture_frames": len(rows(store, seat, table="captures")),
        "capture_dropped": 0,
        "script_errors": 0,
        "layout_seed": 0,
        "layouts_repeat": False,
    }

    stored = episode(store, seat)
    expected = labels | {"client_name": "python", "pace": "lockstep", "status": "complete"}
    expected |= {"image_width": 16, "image_height": 8, "shots_fired": 1, "shots_hit": 1}
    assert {key: stored[key] for key in expected} == expected
    assert stored["scene_hash"] == hashlib.sha256(seat.joined["scene"]).hexdigest()
    assert scalar(store, "SELECT data FROM scenes") == seat.joined["scene"]

    state = ["x_cm", "y_cm", "z_cm", "pitch_deg", "yaw_deg", "vx_cm_s", "vy_cm_s", "vz_cm_s"]
    state.append("grounded")
    start, *steps = seat.steps.values()
    assert (start.frame, start.state_hash) == (-1, 0)
    assert tuple(stored["start_" + column] for column in state) == start.pawn[1:]
    columns = ", ".join([*state, "collision", "reward", "state_hash"])
    assert [tuple(row.values()) for row in rows(store, seat, columns)] == [
        (*step.pawn[1:], step.collision, step.reward, f"{step.state_hash:016x}") for step in steps
    ]
    assert_replays_exactly(store)


def test_seats_that_share_packets_play_as_they_would_alone(daemon, client, store):
    seats = [client.request("join", seed=seed) for seed in range(40)]
    client.wait(lambda: all(seat.latest for seat in seats))
    scripts = [wander(seed, 12) for seed in range(40)]
    for actions in zip(*scripts, strict=True):
        client.send("actions", [seat.entry(a) for seat, a in zip(seats, actions, strict=True)])
    for seat in seats:
        client.send("abort", {"seat": seat.number})

    for seat, script in zip(seats, scripts, strict=True):
        assert outcome(seat.wait_closed()) == ("saved", "manual_abort", 12)
        assert stored_actions(store, seat) == script
        assert stored_hashes(store, seat) == seen_hashes(seat)
    for seed in (0, 17, 39):
        assert seen_hashes(seats[seed]) == hashes_undisturbed(daemon, seed, scripts[seed])


def float32_bits(values):
    return [struct.pack(">f", value).hex() for value in values]


@pytest.mark.parametrize("single", [True, False], ids=["float32", "float64"])
def test_inputs_are_stored_bit_for_bit_as_float32(client, store, single):
    smallest, largest_denormal = 2.0**-149, 2.0**-126 - 2.0**-149
    values = [smallest, -smallest, largest_denormal, 2.0**-126, 1e-60, 0.1, -1 / 3, 1 - 2.0**-24]
    values += [1, -1, 0, 0.0]
    seat = client.join()
    entry = seat.entry(*(Action(value, value, value, value) for value in values))
    client.send_bytes(msgpack.packb(["actions", [entry]], use_single_float=single))
    seat.abort()

    for column in zip(*(row.values() for row in rows(store, seat, INPUTS)), strict=True):
        assert float32_bits(column) == float32_bits(values)
        assert column == struct.unpack(f"{len(values)}f", struct.pack(f"{len(values)}f", *column))
    assert_replays_exactly(store)


def test_negative_zero_is_applied_and_stored_as_zero(daemon, client, store):
    seat = client.join()
    seat.step(Action(*[-0.0] * 4), Action(*[-1e-60] * 4))
    seat.abort()
    for row in rows(store, seat, INPUTS):
        assert float32_bits(row.values()) == ["00000000"] * 4
    assert seen_hashes(seat) == hashes_undisturbed(daemon, 0, [IDLE, IDLE])
    assert_replays_exactly(store)


def test_finite_actions_out_of_range_are_applied_and_stored_as_clamped(daemon, client, store):
    sent = [Action(1.5, -2, 73, -1e300), Action(-1e39, 2**64 - 1, -(2**63), 72.001)]
    clamped = [Action(1, -1, 72, -72), Action(-1, 1, -72, 72)]
    seat = client.join()
    seat.step(*sent)
    seat.abort()
    assert stored_actions(store, seat) == clamped
    assert seen_hashes(seat) == hashes_undisturbed(daemon, 0, clamped)


def test_what_a_later_version_may_add_is_ignored(daemon, store):
    with Client(daemon.address, client_name=None, future={"a": [1]}) as client:
        seat = client.join(seed=3.0, tag=None, capture=0, future=b"\xff")
        action = [*Action(forward=1, jump=1, fire=0), -1, 0, "more"]
        client.send_bytes(msgpack.packb(["actions", [[*seat.entry(action), "more"]], "more"]))
        seat.abort()
    assert episode(store, seat)["seed"] == 3
    assert stored_actions(store, seat) == [Action(forward=1, jump=True)]


def test_repeated_actions_and_those_for_no_seat_are_ignored(client, store):
    seat = client.join()
    seat.step(RUN, RUN)
    seat.act(IDLE, IDLE, first_frame=1)
    client.send("actions", [[99, -1, 5, [RUN]]])
    client.send("abort", {"seat": 99})
    seat.abort()
    seat.act(RUN)
    assert client.join().latest.frame == -1
    assert stored_actions(store, seat) == [RUN, RUN, IDLE]


def test_each_shot_records_three_events(client, store):
    seat = client.join()
    walk_through_gate(seat)
    miss = shoot(seat, 3000, 0, 10000)
    hit = shoot(seat, *position(seat, "target_alpha"))
    wall = shoot(seat, seat.latest.pawn.x, 400, 125)
    seat.abort()

    names = [actor.name for actor in seat.actors]
    assert [(s.shots_fired, s.shots_hit, s.last_shot_actor) for s in (miss, hit, wall)] == [
        (1, 0, -1),
        (2, 1, names.index("target_alpha")),
        (3, 2, names.index("wall_right")),
    ]
    assert [s.reward for s in (miss, hit, wall)] == [0, 1, 0]
    sql = "SELECT sim_frame, sequence, event, shot_id FROM events ORDER BY 1, 2"
    assert [tuple(row.values()) for row in query(store, sql)] == [
        (step.frame, sequence, event, shot_id)
        for shot_id, (step, result) in enumerate([(miss, "miss"), (hit, "hit"), (wall, "hit")])
        for sequence, event in enumerate(["fire", "shot", result])
    ]
    hits = query(store, "SELECT target_id FROM events WHERE event = 'hit' ORDER BY sim_frame")
    assert hits == [{"target_id": "target_alpha"}, {"target_id": "wall_right"}]


def test_abort_comes_after_the_actions_sent_before_it(client, store):
    seat, actions = client.join(), wander(1, WINDOW)
    seat.act(*actions)
    assert outcome(seat.abort()) == ("saved", "manual_abort", WINDOW)
    assert stored_actions(store, seat) == actions
    assert stored_hashes(store, seat) == seen_hashes(seat)
    assert not seat.latest.last


@pytest.mark.parametrize("pace", ["lockstep", "realtime"])
def test_an_episode_aborted_before_its_first_frame_stores_nothing(daemon, client, store, pace):
    seat = client.join(pace=pace)
    assert outcome(seat.abort()) == ("empty", "manual_abort", 0)
    assert seat.messages == ["joined", "steps", "ended", "closed"]
    client.close()
    daemon.stop()
    for table in ("episodes", "frame_rows", "scenes"):
        assert scalar(store, f"SELECT count(*) FROM {table}") == 0


def test_backing_off_the_floor_ends_as_fell_and_later_actions_are_dropped(client, store):
    seat = client.join()
    last = seat.step(*[Action(forward=-1)] * WINDOW)
    assert last.pawn.z < -300 <= seat.steps[last.frame - 1].pawn.z
    assert last.last and last.frame + 1 < WINDOW
    assert outcome(seat.wait_closed()) == ("saved", "fell", last.frame + 1)
    assert stored_hashes(store, seat) == seen_hashes(seat)


def test_standing_still_ends_as_timeout_after_1800_frames(client):
    seat = client.join()
    assert seat.scene["time_limit_frames"] == 1800
    assert seat.step(*[IDLE] * 1850).frame == 1799
    assert outcome(seat.wait_closed()) == ("saved", "timeout", 1800)


def test_realtime_fills_a_missing_action_with_the_last_move_for_six_frames(client, store):
    seat = client.join(pace="realtime", lead=3)
    first, later = Action(0.25, 0.5, 1, 2, True, True), Action(forward=-0.25, yaw=1)
    # The world starts only with the second message, so the action after the gap is in time.
    seat.act(later, first_frame=12)
    seat.act(IDLE, RUN, first, first_frame=0)
    seat.wait_frame(20)
    closed = seat.abort()

    frames = closed["frame_count"]
    expected = [IDLE, RUN, first, *[Action(0.25, 0.5)] * 6, IDLE, IDLE, IDLE]
    expected += [later, *[Action(forward=-0.25)] * 6, *[IDLE] * (frames - 19)]
    assert stored_actions(store, seat) == expected
    sent = [row["sim_frame"] for row in rows(store, seat) if row["input_source"] == "client"]
    assert sent == [0, 1, 2, 12]
    assert closed["filled_frames"] == frames - 4
    assert all(step.filled == (step.frame not in [-1, *sent]) for step in seat.steps.values())
    assert_replays_exactly(store)


def test_realtime_ignores_an_action_too_far_ahead_or_already_held(client, store):
    seat = client.join(pace="realtime", lead=2)
    seat.act(Action(fire=True), first_frame=WINDOW)  # would wrap round to frame 0
    seat.act(RUN, first_frame=0)
    seat.act(IDLE, RUN, first_frame=0)
    seat.wait_frame(1)
    seat.abort()
    assert stored_actions(store, seat)[:2] == [RUN, RUN]


def test_the_same_actions_give_the_same_hashes_at_both_paces(daemon, client, store):
    actions = wander(2, 20)
    seat = client.join(seed=4, pace="realtime", lead=len(actions))
    for action in actions:
        seat.act(action)
    seat.wait_frame(19)
    seat.abort()
    assert stored_hashes(store, seat)[:20] == hashes_undisturbed(daemon, 4, actions)


def test_the_server_accepts_messages_on_the_unsequenced_channel(client):
    seat = client.join()
    client.wait(lambda: seat.act(RUN, first_frame=0, channel=UNSEQUENCED) or seat.latest.frame == 0)
    assert outcome(seat.abort()) == ("saved", "manual_abort", 1)


@pytest.mark.parametrize("old_connection", ["closed", "live"])
def test_a_resumed_episode_goes_on_as_if_undisturbed(daemon, client, store, old_connection):
    actions = wander(3, 30)
    seat = client.join(seed=8)
    seat.step(*actions[:10])
    if old_connection == "closed":
        client.close()

    with Client(daemon.address) as second:
        resumed = second.resume(seat.joined["token"], seat=77)
        assert resumed.joined == seat.joined | {"seat": 77}
        assert resumed.latest == seat.latest
        if old_connection == "live":
            seat.act(Action(fire=True))
            client.send("abort", {"seat": seat.number})
            client.join()  # its answer shows that the server has read those two
        resumed.step(*actions[10:])
        assert outcome(resumed.abort()) == ("saved", "manual_abort", 30)
    assert stored_hashes(store, seat) == hashes_undisturbed(daemon, 8, actions)


def test_a_realtime_world_goes_on_while_its_client_is_away(daemon, client, store):
    seat = client.join(pace="realtime", lead=1)
    seat.act(RUN)
    seat.wait_frame(0)
    client.close()
    away = seat.latest.frame + 5

    def resume_once_it_has_moved_on():
        with Client(daemon.address) as second:
            resumed = second.resume(seat.joined["token"])
            return resumed.latest.frame >= away and resumed.abort()

    closed = wait_for(resume_once_it_has_moved_on)
    assert (closed["code"], closed["filled_frames"]) == ("saved", closed["frame_count"] - 1)


@pytest.mark.parametrize("ending", ["fell", "manual_abort"])
def test_resuming_after_the_end_repeats_the_result(daemon, client, ending):
    seat = client.join()
    seat.step(*[Action(forward=-1)] * (WINDOW if ending == "fell" else 3))
    closed = seat.abort()
    with Client(daemon.address) as second:
        resumed = second.resume(seat.joined["token"], seat=6)
        assert resumed.wait_closed() == closed | {"seat": 6}
    assert resumed.ended == {"seat": 6, "end_reason": ending, "success": False}
    assert resumed.messages == ["steps"] * (ending == "fell") + ["ended", "closed"]
    assert resumed.latest == (seat.latest if ending == "fell" else None)


def test_an_unknown_token_is_refused_and_the_connection_goes_on(client):
    seat = client.join()
    token = seat.joined["token"]
    for wrong in (token[:-1] + ("1" if token[-1] == "0" else "0"), token[:-1], ""):
        refused = client.resume(wrong)
        assert (refused.messages, refused.closed["code"]) == (["closed"], "unknown_token")
    assert seat.step(RUN).frame == 0


@pytest.mark.parametrize(("grace", "loss"), [(0, "disconnect"), (1, "disconnect"), (0, "silence")])
def test_a_client_away_for_too_long_leaves_an_incomplete_episode(start_daemon, store, grace, loss):
    daemon = start_daemon("--no-capture", "--grace", grace)
    with Client(daemon.address, timeout_s=1 if loss == "silence" else 3600) as client:
        seat = client.join()
        seat.step(*wander(4, 5))
        if loss == "disconnect":
            client.close()
        wait_for(lambda: query(store, "SELECT 1 FROM episodes WHERE status = 'incomplete'"))
    assert stored_hashes(store, seat) == seen_hashes(seat)

    with Client(daemon.address) as second:
        resumed = second.resume(seat.joined["token"])
        assert outcome(resumed.wait_closed()) == ("incomplete", "", 5)
        assert resumed.ended["end_reason"] == ""


def test_a_join_beyond_max_seats_is_refused_until_an_episode_ends(start_daemon):
    daemon = start_daemon("--no-capture", "--max-seats", 2)
    with Client(daemon.address) as client, Client(daemon.address) as other:
        seat, _ = client.join(), client.join()
        refused = other.join()
        assert (refused.messages, refused.closed["code"]) == (["closed"], "full")
        seat.step(RUN)
        client.send("abort", {"seat": seat.number})
        client.wait(lambda: seat.ended)
        assert other.join().messages == ["joined", "steps"]


INVALID_JOINS = [
    {"scenario": "moon"},
    {"seed": -1},
    {"pace": "realtime", "lead": -1},
    {"pace": "realtime", "lead": 65},
    {"settings": "{"},
    {"settings": "[]"},
    {"width": 7, "height": 8},
    {"width": 4097, "height": 8},
    {"width": 8, "height": 7},
    {"width": 8, "height": 4097},
    {"width": 8},
    {"height": 8},
    {"capture_every": -1},
    {"capture_every": 1801},
]


@pytest.mark.parametrize("fields", INVALID_JOINS, ids=json.dumps)
def test_a_join_for_what_is_not_offered_is_refused_as_invalid(start_daemon, fields):
    with Client(start_daemon("--workers", 1).address) as client:
        refused = client.join(**fields)
        assert refused.messages == ["closed"]
        assert outcome(refused.closed) == ("invalid", "", 0)
        assert refused.closed["message"]
        assert client.join().messages == ["joined", "steps"]


@pytest.mark.parametrize(
    "fields", [{"width": 8, "height": 8}, {"capture_every": 1}], ids=json.dumps
)
def test_a_server_without_images_refuses_image_settings_as_invalid(client, fields):
    assert client.join(**fields).closed["code"] == "invalid"
    assert client.join(capture=False, **fields).messages == ["joined", "steps"]


def test_zero_and_empty_text_ask_for_the_servers_defaults(start_daemon, store):
    daemon = start_daemon("--workers", 1, "--size", "24x16", "--capture-every", 7, "--tag", "ours")
    with Client(daemon.address) as client:
        seat = client.join(
            width=0, height=0, capture_every=0, lead=0, scenario="", tag="", settings=""
        )
        seat.step(RUN)
        seat.abort()
    columns = "image_width, image_height, capture_every, scenario, tag, settings"
    (row,) = query(store, f"SELECT {columns} FROM episodes")
    assert tuple(row.values()) == (24, 16, 7, "range", "ours", "{}")


def test_values_at_the_documented_limits_are_accepted(start_daemon, store):
    labels = {"tag": "t" * 128, "settings": json.dumps({"k": "v" * 503})}
    assert len(labels["settings"]) == 512
    with Client(start_daemon("--workers", 1).address, client_name="é" * 32) as client:
        seat = client.join(width=8, height=4096, capture_every=1800, lead=64, **labels)
        message = ["actions", [seat.entry(RUN)], b"\0" * 60000]
        message[2] += b"\0" * (64 * 1024 - len(msgpack.packb(message)))
        client.send_bytes(msgpack.packb(message))
        assert outcome(seat.abort()) == ("saved", "manual_abort", 1)
    stored = episode(store, seat)
    assert (stored["client_name"], stored["tag"], stored["settings"]) == (
        "é" * 32,
        *labels.values(),
    )


def test_a_stopping_daemon_saves_each_seat_and_says_goodbye(daemon, client, store):
    playing, unplayed = client.join(), client.join()
    playing.step(*wander(5, 7))
    daemon.process.terminate()
    assert client.wait_disconnected()["code"] == "stopping"
    assert outcome(playing.closed) == ("saved", "manual_abort", 7)
    assert unplayed.closed["code"] == "empty"
    assert daemon.process.wait(PATIENCE_S) == 0
    assert stored_hashes(store, playing) == seen_hashes(playing)
