"""Rigid bodies and their events, through the real programs."""

import json

from harness import query, scalar, simtrace

SOURCE = """function Build(World)
  World:SetTimeLimit(1.5)
  World:AddStart(FVector(0, 0, 96))
  World:SpawnBox{ Name = "floor", Location = FVector(0, 0, -10), Size = FVector(9000, 9000, 20) }
  World:SpawnBox{ Name = 'a "crate"', Location = FVector(0, 900, 300), Mass = 4 }
end
"""


def write_scenario(tmp_path):
    scenario = tmp_path / "world" / "crates.lua"
    scenario.parent.mkdir()
    scenario.write_text(SOURCE)
    return scenario


def test_a_contact_is_stored_as_an_event_and_validates(store, tmp_path):
    simtrace("collect", store, "--scenario", write_scenario(tmp_path), "--episodes", 1)
    [event] = query(store, "SELECT sim_frame, data FROM events WHERE event = 'contact'")
    data = json.loads(event["data"])
    assert (event["sim_frame"], data["actor"], data["other"]) == (21, 'a "crate"', "floor")
    assert 2700 < data["impulse_kg_cm_s"] < 3000
    assert scalar(store, "SELECT script_errors FROM episodes") == 0
    simtrace("validate", store)
