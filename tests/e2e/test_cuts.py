"""Frames in which a pawn is teleported or steered are marked, and the marks travel."""

import pytest

from harness import query, scalar, simtrace, simtrace_json, tamper

WORLD = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }
  World:SetTimeLimit(1)
end
function BeginPlay()
  World.OnPawnSpawned:Add(function(pawn) pawn:SetLocation(FVector.new(500, 0, 98.15)) end)
end
function Tick()
  local pawn, frame = World:GetPawns()[1], World:GetFrame()
  %s
end
"""


def record(store, tick):
    """Plays the world with a seat that does nothing."""
    world, inputs = store.parent / "world.lua", store.parent / "idle.jsonl"
    world.write_text(WORLD % tick)
    idle = '"move_input":[0,0],"look_input":[0,0],"jump_pressed":false,"fire_pressed":false'
    inputs.write_text("".join(f'{{"sim_frame":{frame},{idle}}}\n' for frame in range(30)))
    simtrace("replay", store, "--inputs", inputs, "--seed", 0, "--scenario", world)


def frames_where(store, condition):
    rows = query(store, f"SELECT sim_frame FROM frames WHERE {condition} ORDER BY 1")
    return [row["sim_frame"] for row in rows]


@pytest.mark.parametrize(
    ("action", "is_cut"),
    [
        ("pawn:SetLocation(FVector.new(900, 900, 98.15))", True),
        ("pawn:AddWorldLocation(FVector.new(1, 0, 0))", True),
        ("pawn:SetRotation(FVector.new(0, 0, 90))", True),
        (
            "World:SpawnBox{ Location = pawn:GetLocation(), Size = FVector.new(900, 900, 900) }",
            True,
        ),
        ("pawn:SetLocation(pawn:GetLocation())", False),
        ("pawn:SetVelocity(FVector.new(9000, 0, 0))", False),
    ],
)
def test_only_the_frame_of_a_teleport_is_a_cut(store, action, is_cut):
    record(store, f"if frame == 7 then {action} end")
    assert frames_where(store, "cut") == ([7] if is_cut else [])
    assert frames_where(store, "NOT steered") == list(range(30))


def test_a_steered_frame_has_the_seats_action_and_the_applied_one(store):
    record(
        store,
        """GameMode:AddReward(pawn, 1)
           if frame == 3 then pawn:MoveForward(5) pawn:MoveRight(-0.5) pawn:Turn(2) end
           if frame == 9 then pawn:Jump() pawn:LookUp(1) end""",
    )
    applied = query(
        store,
        """SELECT sim_frame, move_forward, jump_pressed, applied_move_right, applied_move_forward,
                  applied_look_yaw, applied_look_pitch, applied_jump FROM frames WHERE steered""",
    )
    assert [list(row.values()) for row in applied] == [
        [3, 0, 0, -0.5, 1, 2, 0, 0],
        [9, 0, 0, 0, 0, 0, 1, 1],
    ]
    assert frames_where(store, "cut") == []


def test_every_respawn_and_nothing_else_is_a_cut_in_arena(store):
    match = ["--set", "pawns=4", "--set", "seconds=20", "--skill", 1, "--no-capture"]
    simtrace("collect", store, "--scenario", "arena", "--episodes", 4, *match)
    deaths = "SELECT episode_id, sim_frame FROM events WHERE event = 'death' ORDER BY 1, 2"
    cuts = "SELECT episode_id, sim_frame FROM frames WHERE cut ORDER BY 1, 2"
    assert query(store, cuts) == query(store, deaths) != []
    assert scalar(store, "SELECT count(*) FROM frames WHERE applied_look_yaw != look_yaw") == 0


@pytest.mark.parametrize("export", ["bundle", "episodes"])
def test_the_marks_survive_an_export_and_an_import(store, tmp_path, export):
    record(store, "if frame == 4 then pawn:Turn(1) pawn:AddWorldLocation(FVector(9, 0, 0)) end")
    simtrace("export", export, store, tmp_path / "out")
    simtrace("import", tmp_path / "copy", tmp_path / "out")
    assert frames_where(tmp_path / "copy", "cut AND steered AND applied_look_yaw = 1") == [4]


def test_a_replay_checks_the_marks(store):
    record(store, "if frame == 4 then pawn:AddWorldLocation(FVector(9, 0, 0)) end")
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 1
    tamper(store, "UPDATE frame_rows SET cut = 0")
    (result,) = simtrace_json("replay", store, "--all", "--check", status=1)["results"]
    assert (result["first_divergent_frame"], result["divergent_column"]) == (4, "cut")


def test_an_episode_recorded_without_marks_replays_exactly_and_its_replay_has_them(store):
    record(store, "if frame == 4 then pawn:Turn(1) pawn:AddWorldLocation(FVector(9, 0, 0)) end")
    tamper(store, "UPDATE episodes SET cuts_recorded = 0")
    tamper(store, "UPDATE frame_rows SET cut = 0, steered = 0, applied_look_yaw = 0")
    assert frames_where(store, "cut IS NULL AND steered IS NULL") == list(range(30))
    (result,) = simtrace_json("replay", store, "--all")["results"]
    assert result["exact"] and frames_where(store, "cut AND steered") == [4]
    assert simtrace_json("compare", store, result["episode_id"], "last")["exact"]
