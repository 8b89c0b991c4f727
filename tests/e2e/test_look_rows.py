"""Lights, emission and classes in actor_frames, through branches, bundles and checks."""

import shutil

import pytest
from small_worlds import write_world

from harness import query, scalar, simtrace, simtrace_json, tamper

BUILD = """World:SetTimeLimit(2)
  Lamp = World:SpawnLight{ Name = "lamp", Class = "ceiling lamp", Intensity = 2.5, Angle = 40 }"""
TICK = """Lamp:SetLight{ On = frame // 10 % 2 == 1 }
  if frame == 3 then Lamp:SetLocation(FVector(0, 0, 200)) end
  if frame == 4 then World:SpawnBox{ Name = "sign", Emissive = "#010203", Solid = false } end"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("looks")
    world = write_world(folder / "world", build=BUILD, tick=TICK)
    simtrace("collect", folder / "runs", "--scenario", world, "--episodes", 1, "--no-capture")
    return folder / "runs"


def newest_rows(store):
    match = scalar(store, "SELECT match_id FROM episodes ORDER BY episode_id DESC LIMIT 1")
    rows = query(store, "SELECT * FROM actor_frames WHERE match_id = ?", match)
    return [{**row, "match_id": None} for row in rows]


def test_a_light_is_stored_when_it_changes(original):
    columns = "world_frame, light_intensity, light_radius_cm, light_angle_deg, class"
    rows = query(original, f"SELECT {columns} FROM actor_frames WHERE actor = 'lamp'")
    switches = [(10 * i, 2.5 * (i % 2), 1000, 40, "ceiling lamp") for i in range(6)]
    assert [tuple(row.values()) for row in rows] == sorted([*switches, (3, 0, 0, 0, "")])
    assert scalar(original, "SELECT emissive FROM actor_frames WHERE actor = 'sign'") == 0x010203
    assert scalar(original, "SELECT count(*) FROM actor_styles") == 3


def test_the_rows_outlast_a_branch_its_parent_and_a_bundle(original, store, tmp_path):
    shutil.copytree(original, store)
    rows, parent = newest_rows(store), scalar(store, "SELECT episode_id FROM episodes")
    simtrace("collect", store, "--from", f"{parent}@25", "--episodes", 1, "--no-capture")
    simtrace("delete", store, parent)
    simtrace("export", "bundle", store, tmp_path / "branch.simtrace")
    simtrace("import", tmp_path / "other", tmp_path / "branch.simtrace")
    assert newest_rows(store) == newest_rows(tmp_path / "other") == rows
    simtrace("validate", tmp_path / "branch.simtrace")
    assert simtrace_json("replay", tmp_path / "other", "--all", "--check")["exact"] == 1


@pytest.mark.parametrize("change", ["light_intensity = -1", "clip = -1", "clip_speed = 1e99"])
def test_validate_finds_an_impossible_value(original, store, change):
    shutil.copytree(original, store)
    tamper(store, f"UPDATE actor_styles SET {change}")
    assert "is impossible" in simtrace("validate", store, status=1).stdout
