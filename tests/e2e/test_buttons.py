"""Buttons that a scenario declares, from the wire to SQL, replay and the exports."""

import json
import tarfile

import msgpack
import pytest

from harness import ROOT, build_c_program, query, run, scalar, simtrace, simtrace_json, tamper
from protocol_client import Action, Client
from unreal_folder import make_unreal_folder

BUTTONS = 'World:AddButton("use", { Key = "e", Help = "open, pick up" }) World:AddButton("drop")'
WORLD = """
function Build(World)
  World:AddStart(FVector(0, 0, 96))
  World:AddStart(FVector(300, 0, 96))
  World:SetGoal(FVector(5000, 0, 100), FVector(10, 10, 10))
  World:SpawnBox{ Location = FVector(0, 0, -50), Size = FVector(9000, 9000, 100) }
  World:SetTimeLimit(0.4)
  %s
end
"""
TICK = """
function Tick()
  for _, pawn in ipairs(World:GetPawns()) do
    if pawn:WasPressed("use") then GameMode:RecordEvent("used") end
    if pawn:IsDown("drop") then pawn:MoveRight(1) end
  end
end
"""
MASKS = [0, 2, 2, 1, 1, 0, 3, 0, 0, 0, 0, 1]


def write_world(folder, buttons=BUTTONS, tick=TICK, name="doors"):
    path = folder / name / "scenario.lua"
    path.parent.mkdir(exist_ok=True)
    path.write_text(WORLD % buttons + tick)
    return path


def presses(masks):
    return [[*Action(forward=0.5), -1, mask] for mask in masks]


def column(store, name, episode_id):
    sql = f"SELECT {name} AS value FROM frames WHERE episode_id = ? ORDER BY sim_frame"
    return [row["value"] for row in query(store, sql, episode_id)]


def play(address, actions, **join):
    with Client(address) as client:
        seat = client.join(**join)
        seat.step(*actions)
        return seat.wait_closed()["episode_id"]


@pytest.fixture
def world(tmp_path):
    return write_world(tmp_path)


@pytest.fixture
def address(start_daemon, world):
    return start_daemon("--scenario", world, "--size", "32x18").address


@pytest.fixture
def episode(address):
    return play(address, presses(MASKS))


def test_presses_reach_the_script_and_the_store_and_replay(store, episode):
    assert column(store, "buttons", episode) == MASKS
    assert column(store, "applied_move_right", episode) == [mask >> 1 for mask in MASKS]
    used = query(store, "SELECT sim_frame FROM events WHERE event = 'used'")
    assert [row["sim_frame"] for row in used] == [3, 6, 11]
    assert json.loads(scalar(store, "SELECT spec FROM episodes"))["buttons"] == ["use", "drop"]
    assert '"buttons":["use","drop"]' in simtrace("show", store, episode).stdout
    simtrace("validate", store)
    (result,) = simtrace_json("replay", store, episode)["results"]
    assert result["exact"]
    assert column(store, "buttons", result["replay_episode_id"]) == MASKS


def test_a_client_learns_the_buttons_and_may_ignore_them(store, address):
    with Client(address) as client:
        seat = client.join()
        assert msgpack.unpackb(seat.joined["buttons"]) == [
            ["use", "E", "open, pick up"],
            ["drop", "1", ""],
        ]
        seat.step(*[Action(forward=1)] * 12)
        assert column(store, "buttons", seat.wait_closed()["episode_id"]) == [0] * 12
        assert client.join(scenario="range").joined["buttons"] == b""


@pytest.mark.parametrize(
    ("scenario", "mask"), [("doors", 4), ("doors", 1 << 16), ("doors", -1), ("range", 1)]
)
def test_an_undeclared_bit_is_refused(store, address, scenario, mask):
    with Client(address) as client:
        client.join(scenario=scenario).act(*presses([mask]))
        goodbye = client.wait_disconnected()
    assert goodbye["code"] == "bad_message"
    assert "buttons" in goodbye["message"]
    assert scalar(store, "SELECT count(*) FROM frames") == 0


def test_only_a_button_that_is_down_changes_the_state_hash(store, tmp_path):
    def hashes(name, buttons, down):
        row = {"move_input": [0, 1], "look_input": [0, 0], "jump_pressed": False}
        rows = [row | {"sim_frame": i, "fire_pressed": False} for i in range(3)]
        rows[1]["buttons_down"] = down
        inputs = tmp_path / "inputs.jsonl"
        inputs.write_text("".join(json.dumps(row) + "\n" for row in rows))
        flags = ["--seed", 0, "--scenario", write_world(tmp_path, buttons, "", name)]
        (result,) = simtrace_json("replay", store, "--inputs", inputs, *flags)["results"]
        return column(store, "state_hash", result["replay_episode_id"])

    plain = hashes("plain", "", [])
    assert hashes("unused", BUTTONS, []) == plain
    pressed = hashes("used", BUTTONS, ["drop"])
    assert [a == b for a, b in zip(plain, pressed, strict=True)] == [True, False, True]


def test_a_filled_frame_keeps_a_button_down_as_long_as_it_keeps_moving(store, address):
    episode = play(address, presses([1]), pace="realtime")
    assert column(store, "buttons", episode) == [1] * 7 + [0] * 5
    assert scalar(store, "SELECT count(*) FROM events WHERE event = 'used'") == 1


def test_a_branch_copies_the_presses_and_knows_what_was_down(store, address, episode):
    branch = play(address, presses([1] * 8), from_episode_id=episode, from_frame=4)
    assert column(store, "buttons", branch) == MASKS[:4] + [1] * 8
    sql = "SELECT sim_frame FROM events WHERE event = 'used' AND episode_id = ?"
    assert scalar(store, sql, branch) == 3
    assert simtrace_json("replay", store, branch, "--check")["exact"] == 1


def test_one_episode_of_a_match_replays_with_the_other_pawns_presses(store, address, tmp_path):
    with Client(address) as client:
        seats = [client.join(match="m", match_size=2) for _ in range(2)]
        client.send(
            "actions", [seats[0].entry(*presses([0] * 12)), seats[1].entry(*presses(MASKS))]
        )
        watcher, presser = (seat.wait_closed()["episode_id"] for seat in seats)
    rows = query(store, "SELECT buttons FROM match_actions WHERE pawn = 1 ORDER BY world_frame")
    assert [row["buttons"] for row in rows] == MASKS
    simtrace("export", "bundle", store, tmp_path / "one.bundle", watcher)
    simtrace("import", tmp_path / "copy", tmp_path / "one.bundle")
    assert simtrace_json("replay", tmp_path / "copy", "--all", "--check")["exact"] == 1
    simtrace("validate", store)
    tamper(store, "UPDATE action_rows SET buttons = 1 WHERE pawn = 1 AND world_frame = 0")
    simtrace("validate", store, presser, status=1)


@pytest.mark.parametrize("kind", ["bundle", "episodes"])
def test_an_export_imports_whole(store, episode, tmp_path, kind):
    simtrace("export", kind, store, tmp_path / "out")
    simtrace("validate", tmp_path / "out")
    simtrace("import", tmp_path / "copy", tmp_path / "out")
    assert column(tmp_path / "copy", "buttons", episode) == MASKS
    assert simtrace_json("replay", tmp_path / "copy", "--all", "--check")["exact"] == 1


def test_unreals_doubles_survive_the_store_and_a_bundle(store, tmp_path):
    folder = make_unreal_folder(tmp_path / "unreal", frames=5)
    rows = [json.loads(line) for line in (folder / "trajectory.jsonl").read_text().splitlines()]
    simtrace("import", store, folder)
    simtrace("export", "bundle", store, tmp_path / "a.bundle", "--drop-foreign-images")
    simtrace("import", tmp_path / "copy", tmp_path / "a.bundle")
    sql = "SELECT move_right, move_forward, look_yaw, look_pitch, buttons FROM frames"
    assert [list(row.values()) for row in query(tmp_path / "copy", sql)] == [
        [*row["move_input"], *row["look_input"], 0] for row in rows
    ]


def test_a_trajectory_names_its_buttons_and_plays_as_inputs(store, episode, world, tmp_path):
    simtrace("export", "episodes", store, tmp_path / "out")
    folder = tmp_path / "out" / episode
    trajectory = folder / "trajectory.jsonl"
    assert json.loads((folder / "manifest.json").read_text())["buttons"] == ["use", "drop"]
    assert json.loads(trajectory.read_text().splitlines()[6])["buttons_down"] == ["use", "drop"]

    # The file has drop before use, and the world has them the other way round.
    replay = ["replay", store, "--inputs", trajectory, "--seed", 0, "--scenario"]
    (result,) = simtrace_json(*replay, world)["results"]
    assert (result["exact"], result["frames_compared"]) == (True, 12)
    assert "the button 'drop'" in simtrace(*replay, "range", status=2).stderr
    assert scalar(store, "SELECT count(*) FROM episodes") == 2

    trajectory.write_text(trajectory.read_text().replace('["use"]', '["usf"]'))
    assert "buttons_down" in simtrace("validate", folder, status=1).stdout


def test_the_manuals_query_gives_inputs_with_their_buttons(store, episode, world, tmp_path):
    sql = (ROOT / "docs/reference/store.md").read_text().rpartition("```sql")[2].partition("```")[0]
    inputs = tmp_path / "inputs.jsonl"
    inputs.write_text("".join(line + "\n" for row in query(store, sql) for line in row.values()))
    flags = ["--inputs", inputs, "--seed", 0, "--scenario", world, "--check"]
    assert simtrace_json("replay", store, *flags)["exact"] == 1


def test_compare_finds_a_press_and_validate_an_undeclared_one(store, address, episode):
    other = play(address, presses([*MASKS[:8], 1, *MASKS[9:]]))
    comparison = simtrace_json("compare", store, episode, other, status=1)
    assert (comparison["first_differing_frame"], comparison["differing_column"]) == (8, "buttons")
    tamper(store, "UPDATE frame_rows SET buttons = 4 WHERE sim_frame = 7")
    assert "buttons is 4" in simtrace("validate", store, episode, status=1).stdout


def test_the_index_and_the_shards_have_a_number_for_each_button(store, episode, tmp_path):
    numbers = [[0, 0.5, 0, 0, 0, 0, mask & 1, mask >> 1] for mask in MASKS[1:]]
    simtrace("export", "transitions", store, tmp_path / "index")
    lines = [json.loads(line) for line in (tmp_path / "index/transitions.jsonl").open()]
    assert [line["action"] for line in lines] == numbers
    assert lines[0]["applied_action"] == [1, 0.5, 0, 0, 0, 0, 0, 1]
    simtrace("export", "webdataset", store, tmp_path / "shards")
    with tarfile.open(next((tmp_path / "shards").glob("*.tar"))) as shard:
        samples = [json.load(shard.extractfile(m)) for m in shard if m.name.endswith(".json")]
    assert [action for sample in samples for action in sample["actions"]] == numbers
    for name in ("index", "shards"):
        features = json.loads((tmp_path / name / "dataset.json").read_text())["action_features"]
        assert features[5:] == ["fire_pressed", "use", "drop"]


@pytest.mark.parametrize("kind", ["transitions", "webdataset"])
def test_different_buttons_are_not_mixed_in_an_export(store, episode, tmp_path, kind):
    swapped = write_world(tmp_path, 'World:AddButton("drop") World:AddButton("use")', name="other")
    simtrace("collect", store, "--scenario", swapped, "--episodes", 1)
    message = simtrace("export", kind, store, tmp_path / "out", status=2).stderr
    assert "has use, drop" in message
    assert "has drop, use" in message
    assert not (tmp_path / "out").exists()
    simtrace("export", kind, store, tmp_path / "out", "--where", "scenario = 'doors'")


def test_the_report_counts_each_button(store, episode, tmp_path):
    actions = simtrace_json("report", store, tmp_path / "report")["actions"]["bot"]
    assert actions["buttons"] == {
        "use": {"frames": 12, "down_frames": 4},
        "drop": {"frames": 12, "down_frames": 3},
    }


def test_scenario_show_lists_the_buttons(world):
    assert simtrace_json("scenario", "show", world)["buttons"] == [
        {"name": "use", "key": "E", "help": "open, pick up"},
        {"name": "drop", "key": "1", "help": ""},
    ]
    lines = simtrace("scenario", "show", world).stdout.splitlines()
    assert lines[-2].split(maxsplit=2) == ["use", "E", "open, pick up"]
    assert simtrace_json("scenario", "show", "range")["buttons"] == []


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('World:AddButton("")', "lower-case letter"),
        ('World:AddButton("Pick up")', "not 'Pick up'"),
        ('World:AddButton(("a"):rep(32))', "at most 31"),
        ('World:AddButton("a\\0b")', "name"),
        ('World:AddButton("jump")', "already has 'jump'"),
        ('World:AddButton("a") World:AddButton("a")', "already a button named 'a'"),
        ('World:AddButton("a", { Key = "w" })', "the key W already moves"),
        ('World:AddButton("a", { Key = "F5" })', "not 'F5'"),
        ('World:AddButton("a") World:AddButton("b", { Key = "1" })', "belongs to the button 'a'"),
        ('World:AddButton("a", { key = "E" })', "Key"),
        ('World:AddButton("a", "E")', "takes a name and a table"),
        ('World:AddButton("a", { Help = ("a"):rep(64) })', "at most 63 bytes"),
        ('for i = 1, 17 do World:AddButton("b" .. i) end', "at most 16 buttons"),
    ],
)
def test_a_bad_declaration_names_its_line_and_its_cause(tmp_path, code, words):
    error = simtrace_json("scenario", "show", write_world(tmp_path, code))["build_error"]
    assert "scenario.lua:8" in error
    assert words in error


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('World:AddButton("late")', "only from Build"),
        ('World:GetPawns()[1]:IsDown("fly")', "no button named 'fly'"),
    ],
)
def test_a_wrong_call_in_a_frame_fails_the_script(store, tmp_path, code, words):
    world = write_world(tmp_path, tick=f"function Tick() {code} end")
    result = simtrace("collect", store, "--scenario", world, "--episodes", 1, status=1)
    assert words in result.stdout + result.stderr


def test_a_script_of_sim_version_1_finds_no_method_for_buttons(store, tmp_path):
    ask = 'if World.AddButton or World:GetPawns()[1].IsDown then GameMode:RecordEvent("has") end'
    world = write_world(tmp_path, "", f"function Tick() {ask} end")
    simtrace("collect", store, "--scenario", world, "--episodes", 1, "--no-capture")
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1
    tamper(store, "DELETE FROM event_rows WHERE event = 'has'")
    simtrace("replay", store, "last", "--check", status=1)
    tamper(store, "UPDATE episodes SET sim_version = 1")
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1


def test_a_c_program_presses_buttons_alone_and_in_a_batch(prefix, store, address):
    output = run(build_c_program(ROOT / "tests/e2e/buttons_client.c", prefix), address).stdout
    assert output == "use/E/open, pick up\n"
    ids = {row["tag"]: row["episode_id"] for row in query(store, "SELECT * FROM episodes")}
    assert column(store, "buttons", ids["seat"]) == [2, 0]
    assert column(store, "buttons", ids["slot0"]) == [1, 1, 0, 0]
    assert column(store, "buttons", ids["slot1"]) == [2, 2, 0, 0]
    assert column(store, "move_forward", ids["slot1"]) == [0, 0, 1, 1]
