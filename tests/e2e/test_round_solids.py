"""Spheres, capsules and cylinders, through the real programs."""

import pytest

from harness import query, simtrace, simtrace_json
from protocol_client import Client, Disconnected

IDLE = [0, 0, 0, 0, False, False]
FLOOR = "SpawnCylinder{ Location = FVector(0, 0, -10), Radius = 900, Height = 20 }"
SOURCE = """function Build(World)
  World:SetTimeLimit(0.2)
  World:AddStart(FVector(0, 0, 96))
  World:SpawnCylinder{ Location = FVector(0, 0, -10), Radius = 900, Height = 20 }
end
function Tick()
  if World:GetFrame() == 2 then
    local ball = World:SpawnSphere{ Parent = World:GetPawns()[1], Location = FVector(200, 0, 0) }
    World:SpawnCapsule{ Parent = ball, Location = FVector(0, 120, 0), Texture = "bricks" }
  end
end
"""


@pytest.fixture
def scenario(tmp_path):
    path = tmp_path / "world" / "round.lua"
    path.parent.mkdir()
    path.write_text(SOURCE)
    return path


def test_round_solids_are_stored_by_name_and_validate(store, scenario):
    simtrace_json("collect", store, "--scenario", scenario, "--episodes", 1)
    meshes = query(store, "SELECT DISTINCT mesh FROM actor_frames WHERE mesh != '' ORDER BY 1")
    assert [row["mesh"] for row in meshes] == ["capsule_128", "sphere"]
    simtrace("validate", store)


def test_an_old_client_is_told_to_upgrade_when_one_is_spawned(start_daemon, scenario):
    scenario.write_text(SOURCE.replace(FLOOR, "SpawnBox{ Size = FVector(900, 900, 2) }"))
    daemon = start_daemon("--no-capture", "--scenario", scenario)
    with Client(daemon.address) as old:
        seat = old.join()
        seat.step(IDLE, IDLE)
        with pytest.raises(Disconnected):
            seat.step(IDLE)
        assert old.goodbye["code"] == "version" and "round solid" in old.goodbye["message"]


def test_an_old_client_is_told_to_upgrade_when_the_scene_has_one(start_daemon, scenario):
    daemon = start_daemon("--no-capture", "--scenario", scenario)
    with Client(daemon.address) as old:
        with pytest.raises(Disconnected):
            old.join()
        assert old.goodbye["code"] == "version" and "round solid" in old.goodbye["message"]
