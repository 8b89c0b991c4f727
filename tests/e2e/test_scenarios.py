"""A user's own worlds on the real daemon: files, parameters, reloads, assets and failures."""

import hashlib
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from harness import SIMTRACE, query, scalar, simtrace, simtrace_json, tamper, wait_for
from protocol_client import Action, Client

YARD = """
function Build(World, seed, params)
  Yard, Mood = World, params.mood
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(params.length or 900, 0, 100), FVector.new(100, 600, 250))
  World:SpawnBox{ Name = "floor", Location = FVector.new(0, 0, -10),
                  Size = FVector.new(4000, 900, 20) }
  World:SpawnBox{ Name = "crate", Location = FVector.new(400, 300, 50),
                  Size = FVector.new(80, 80, 80), Script = "scripts/crate.lua" }
  %s
end
"""
STATUE = """World:SpawnMesh{ Name = "statue", Mesh = "statue.obj",
                             Location = FVector.new(600, -200, 0) }"""


def rising(step_cm):
    return f"function Tick() MyActor:AddWorldLocation(FVector.new(0, 0, {step_cm})) end"


def save(path, text):
    """As editors do, by renaming another file over it."""
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").rename(path)


def write_statue(folder):
    """A textured wall facing the start, whose noise takes many chunks to send."""
    noise = np.random.default_rng(1).integers(0, 255, (400, 400, 3), np.uint8)
    Image.fromarray(noise).save(folder / "skin.png")
    (folder / "statue.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    (folder / "statue.obj").write_text(
        "mtllib statue.mtl\nusemtl skin\nv 0 90 0\nv 0 -90 0\nv 0 -90 200\nv 0 90 200\n"
        "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    )


@pytest.fixture
def yard(tmp_path):
    folder = tmp_path / "my yard"
    (folder / "scripts").mkdir(parents=True)
    (folder / "scenario.lua").write_text(YARD % "")
    (folder / "scripts" / "crate.lua").write_text(rising(1))
    return folder


def collect(store, yard, *flags, status=0):
    return simtrace("collect", store, "--episodes", 1, "--scenario", yard, *flags, status=status)


def events(store, name):
    rows = query(store, "SELECT sim_frame, data FROM events WHERE event = ? ORDER BY 1", name)
    return [(row["sim_frame"], json.loads(row["data"])) for row in rows]


def assert_all_replay(store):
    report = simtrace_json("replay", store, "--all", "--check")
    assert report["exact"] == report["episodes"] > 0


def test_a_file_is_recorded_under_its_name_with_its_parameters_and_source(store, yard):
    collect(store, yard, "--no-capture", "--set", "length=500", "--set", "mood=calm")
    (episode,) = query(store, "SELECT scenario, params, end_reason FROM episodes")
    assert list(episode.values()) == ["my yard", '{"length":500,"mood":"calm"}', "goal"]
    assert 380 < scalar(store, "SELECT max(x_cm) FROM frames") < 500
    stored = query(
        store, "SELECT path, asset_id, data FROM influences JOIN assets USING (asset_id)"
    )
    assert sorted(row["path"] for row in stored) == ["scenario.lua", "scripts/crate.lua"]
    for row in stored:
        assert row["data"] == (yard / row["path"]).read_bytes()
        assert row["asset_id"] == hashlib.sha256(row["data"]).hexdigest()


def test_resume_tells_parameters_apart(store, yard):
    for length, skipped in [(500, 0), (600, 0), (500, 1)]:
        result = collect(
            store, yard, "--no-capture", "--resume", "--json", "--set", f"length={length}"
        )
        assert json.loads(result.stdout)["skipped"] == skipped


def play_until_reloaded(seat, count):
    def step():
        seat.step(Action(yaw=1))
        return sum(note["event"] == "reload" for note in seat.notes) == count

    wait_for(step)
    for _ in range(5):
        seat.step(Action())


def test_reloads_good_and_bad_replay_after_the_files_are_gone(start_daemon, store, yard, tmp_path):
    with open(tmp_path / "log", "w") as log:
        daemon = start_daemon("--scenario", yard, "--size", "32x18", stderr=log)
    crate = yard / "scripts" / "crate.lua"
    with Client(daemon.address) as client:
        seat = client.join(notes=True)
        seat.step(Action())
        for count, text in enumerate([rising(3), "\n\nfunction Tick( end", "\nerror('no')"], 1):
            save(crate, text)
            play_until_reloaded(seat, count)
        seat.abort()
    daemon.stop()
    assert "scripts/crate.lua:3: " in (tmp_path / "log").read_text()

    (first, good), (_, syntax), (_, raised) = events(store, "reload")
    assert (good["ok"], syntax["ok"], raised["ok"]) == (True, False, False)
    assert (syntax["file"], syntax["line"], raised["line"]) == ("scripts/crate.lua", 3, 2)
    heights = [50] + [
        row["z_cm"] for row in query(store, "SELECT z_cm FROM actor_frames ORDER BY world_frame")
    ]
    frames = scalar(store, "SELECT frame_count FROM episodes")
    assert list(np.diff(heights)) == [1] * first + [3] * (frames - first)

    shutil.rmtree(yard)
    assert simtrace_json("replay", store, "last")["exact"] == 1
    assert_all_replay(store)
    simtrace("validate", store, "--strict")

    tamper(store, "UPDATE influences SET world_frame = world_frame + 1 WHERE kind = 'reload'")
    results = simtrace_json("replay", store, "--all", "--check", status=1)["results"]
    assert [result["first_divergent_frame"] for result in results] == [first, first]


def crate_height_in_a_new_world(client):
    seat = client.join()
    ((_, pose),) = seat.step(Action()).actors
    seat.abort()
    return pose[2]


def test_new_worlds_keep_the_last_files_that_worked(start_daemon, yard):
    daemon = start_daemon("--scenario", yard, "--no-capture")
    with Client(daemon.address) as client:
        running = client.join(notes=True)
        save(yard / "scenario.lua", "function Build(")
        play_until_reloaded(running, 1)
        save(yard / "scripts" / "crate.lua", rising(7))
        play_until_reloaded(running, 2)
        assert crate_height_in_a_new_world(client) == 51
        save(yard / "scenario.lua", YARD % "-- mended")
        wait_for(lambda: crate_height_in_a_new_world(client) == 57)


def test_a_command_gets_the_files_as_they_are_now(start_daemon, store, yard):
    start_daemon("--no-capture")
    collect(store, yard)
    save(yard / "scripts" / "crate.lua", rising(9))
    collect(store, yard, "--seed", 1)
    assert [
        row["z_cm"]
        for row in query(
            store, "SELECT z_cm FROM actor_frames WHERE world_frame = 0 ORDER BY match_id"
        )
    ] == [51, 59]
    save(yard / "scenario.lua", YARD % "World:SpawnBox{ Sise = 3 }")
    assert "scenario.lua:10: " in collect(store, yard, "--seed", 2, status=2).stderr


def test_a_network_client_chooses_only_among_what_is_offered(start_daemon, store, yard):
    daemon = start_daemon("--no-capture", "--offer", yard)
    bots = ["bots", "--server", daemon.address, "--episodes", 1, "--scenario"]
    simtrace(*bots, "my yard")
    assert "only the scenarios that it offers" in simtrace(*bots, yard, status=2).stderr
    assert "survive or my yard" in simtrace(*bots, "garden", status=2).stderr
    with Client(daemon.address) as client:
        assert client.join(scenario=str(yard)[-60:]).closed["code"] == "invalid"
        assert client.join(params='{"a": [1]}').closed["code"] == "invalid"
    assert scalar(store, "SELECT group_concat(scenario) FROM episodes") == "my yard"


def test_a_missing_script_marks_the_episode_or_is_created(store, yard):
    shutil.rmtree(yard / "scripts")
    result = collect(store, yard, "--no-capture", status=1)
    assert "scripts/crate.lua" in result.stderr and "A script failed in 1" in result.stdout
    assert not (yard / "scripts").exists()
    collect(store, yard, "--no-capture", "--create-scripts", "--seed", 1)
    assert "function Tick" in (yard / "scripts" / "crate.lua").read_text()
    assert [
        row["script_errors"] for row in query(store, "SELECT * FROM episodes ORDER BY seed")
    ] == [1, 0]
    assert_all_replay(store)


@pytest.mark.parametrize(
    "fault",
    [
        "local nothing = nil; nothing.x = 1",
        "while true do pcall(function() while true do end end) end",
        "local kept = {} while true do "
        "pcall(function() kept[#kept + 1] = ('x'):rep(1e6) .. #kept end) end",
    ],
)
def test_a_failing_script_marks_only_its_own_episode(store, yard, fault):
    script = f"local n = 0\nfunction Tick()\n n = n + 1\n if n == 10 then {fault} end\nend"
    (yard / "bad.lua").write_text(script)
    attach = "if seed == 1 then World:FindActor('floor'):AttachScript('bad.lua') end"
    (yard / "scenario.lua").write_text(YARD % attach)
    simtrace("collect", store, "--episodes", 3, "--scenario", yard, "--no-capture", status=1)
    rows = query(store, "SELECT script_errors, end_reason FROM episodes ORDER BY seed")
    assert [(row["script_errors"] > 0, row["end_reason"]) for row in rows] == [
        (False, "goal"),
        (True, "goal"),
        (False, "goal"),
    ]
    frame, error = events(store, "script_error")[0]
    assert (frame, error["file"], error["line"]) == (9, "bad.lua", 4)
    assert_all_replay(store)
    assert [finding["rule"] for finding in simtrace_json("validate", store)["findings"]] == [
        "script"
    ]


def test_a_slow_leak_is_halted_and_replays_from_the_record(store, yard):
    leak = "local kept = {} function Tick() kept[#kept + 1] = ('x'):rep(200000) .. #kept end"
    (yard / "scripts" / "crate.lua").write_text(leak)
    collect(store, yard, "--no-capture", "--set", "length=1900", "--noise", 0.5, status=1)
    halted = scalar(store, "SELECT world_frame FROM influences WHERE kind = 'halt'")
    assert [frame for frame, _ in events(store, "script_error")] == [halted]
    assert_all_replay(store)


LIVELY = """
local ticks, statue = 0, nil
function Tick()
  ticks = ticks + 1
  if ticks == 5 then
    local World = Yard
    statue = %s
  elseif ticks == 20 then
    Yard:FindActor("crate"):Destroy()
  end
end
"""


@pytest.fixture
def lively(yard):
    write_statue(yard)
    (yard / "scenario.lua").write_text(YARD % "" + LIVELY % STATUE)
    return yard


def segments_at(folder, frame):
    names = json.loads((folder / "render.json").read_text())["segmentation_names"]
    pixels = np.array(Image.open(folder / "segmentation" / f"{frame:06d}.png"))
    return {names[str(value)] for value in np.unique(pixels)}


@pytest.mark.parametrize("pace", ["lockstep", "realtime"])
def test_what_is_spawned_and_destroyed_travels_with_its_assets(store, lively, tmp_path, pace):
    collect(store, lively, "--pace", pace, "--size", "96x54")
    shutil.rmtree(lively)
    simtrace("validate", store, "--strict")
    simtrace("export", "bundle", store, tmp_path / "bundle")
    other = tmp_path / "other"
    simtrace("import", other, tmp_path / "bundle")
    simtrace("recapture", other)
    assert_all_replay(other)
    for table in ("captures", "actor_frames", "influences", "assets"):
        assert query(other, f"SELECT * FROM {table} ORDER BY 1, 2") == query(
            store, f"SELECT * FROM {table} ORDER BY 1, 2"
        )

    simtrace("render", other, "last", tmp_path / "out", "--every", 1)
    seen = [segments_at(tmp_path / "out", frame) & {"crate", "statue"} for frame in (3, 4, 19)]
    assert seen == [{"crate"}, {"crate", "statue"}, {"statue"}]


def test_a_client_fetches_an_asset_once_and_never_a_script(start_daemon, store, yard):
    write_statue(yard)
    (yard / "scenario.lua").write_text(YARD % STATUE)
    daemon = start_daemon("--scenario", yard, "--no-capture")
    with Client(daemon.address) as client:
        seat = client.join()
        seat.step(Action())
        seat.abort()
        client.join()
        (offer,) = client.assets
        data = client.fetch(offer)
        assert data == scalar(store, "SELECT data FROM assets WHERE kind = 'mesh'")
        assert len(data) > 400_000 and offer["asset_id"] == seat.actors[-1].mesh

        client.send(
            "fetch",
            {"asset_id": scalar(store, "SELECT min(asset_id) FROM assets WHERE kind = 'script'")},
        )
        assert client.wait_disconnected()["code"] == "bad_message"


def test_a_damaged_asset_is_found_and_fails_the_replay(store, lively):
    collect(store, lively, "--no-capture")
    tamper(store, "UPDATE assets SET data = data || x'20' WHERE kind = 'mesh'")
    first = simtrace_json("validate", store, status=1)["findings"][0]
    assert first["rule"] == "asset" and "statue.obj" in first["message"]
    (result,) = simtrace_json("replay", store, "last", "--check", status=1)["results"]
    assert result["first_divergent_frame"] == 4


def test_an_asset_is_deleted_with_the_last_episode_that_uses_it(store, lively):
    simtrace("collect", store, "--episodes", 2, "--scenario", lively, "--no-capture")
    simtrace("collect", store, "--episodes", 1, "--no-capture", "--seed", 2)
    simtrace("delete", store, "--where", "seed = 0")
    assert_all_replay(store)
    simtrace("delete", store, "--where", "seed = 1")
    assert scalar(store, "SELECT group_concat(path) FROM influences") == "range.lua"
    assert scalar(store, "SELECT count(*) FROM assets") == 1


def test_bots_record_on_through_a_slip_of_the_keyboard(store, yard, spawn):
    command = [SIMTRACE, "collect", store, "--episodes", 6, "--bots", 2, "--pace", "realtime"]
    bots = spawn(*command, "--scenario", yard, "--no-capture")
    wait_for(lambda: (store / "control.sock").exists() and query(store, "SELECT 1 FROM episodes"))
    save(yard / "scenario.lua", "oops")
    assert bots.wait() == 0
    assert scalar(store, "SELECT sum(end_reason = 'goal' AND NOT script_errors) FROM episodes") == 6


def test_a_name_that_is_not_on_offer_stands_for_a_folder_here(start_daemon, store, yard):
    here = {"cwd": yard.parent}
    shutil.copytree(yard, yard.parent / "range")
    for name in ("my yard", "range"):
        simtrace("collect", store, "--episodes", 1, "--no-capture", "--scenario", name, **here)
    start_daemon("--no-capture", "--scenario", "my yard", **here)
    simtrace("collect", store, "--episodes", 1, "--seed", 1)
    rows = query(store, "SELECT scenario FROM episodes ORDER BY episode_id")
    assert [row["scenario"] for row in rows] == ["my yard", "range", "my yard"]
    assert scalar(store, "SELECT count(*) FROM influences WHERE path = 'range.lua'") == 1


def test_a_mesh_is_not_tinted_unless_it_is_given_a_color(store, yard):
    (yard / "statue.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    (yard / "scenario.lua").write_text(
        YARD % f"print(table.concat({STATUE}:GetStyle().Color, ' '))"
    )
    collect(store, yard, "--no-capture")
    assert events(store, "log") == [(0, {"text": "255 255 255"})]


def test_a_pawn_that_is_thrown_out_of_the_world_stops_at_its_edge(store, yard):
    (yard / "scripts" / "crate.lua").write_text("""function Tick()
      local pawn = World:GetPawns()[1]
      pawn:SetLocation(FVector.new(1e7, 0, 0))
      pawn:SetVelocity(FVector.new(9000, 0, 1))
      if World:GetFrame() == 3 then GameMode:EndEpisode(pawn, "timeout") end
    end""")
    collect(store, yard, "--no-capture")
    assert scalar(store, "SELECT max(x_cm) FROM frames") == 1e7
    simtrace("validate", store, "--strict")
    assert_all_replay(store)


def test_collect_says_where_the_prints_are_if_there_are_any(store, yard):
    (yard / "scripts" / "crate.lua").write_text("print('hello')")
    assert f"{store}/simtraced.log" in collect(store, yard, "--no-capture").stderr
    assert "hello" in (store / "simtraced.log").read_text()
    (yard / "scripts" / "crate.lua").write_text("")
    assert collect(store, yard, "--no-capture", "--seed", 1).stderr == ""
