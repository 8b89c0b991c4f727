"""Rigid bodies' rows in actor_frames: their velocities, and what they take on disk."""

import re
import shutil

import pytest
from small_worlds import write_world

from format_1 import rewrite_as_format_1
from harness import ROOT, query, scalar, simtrace, simtrace_json

BUILD = """World:SetTimeLimit(3)
  World:SpawnBox{ Location = FVector(0, 3000, -10), Size = FVector(900, 900, 20) }
  Crate = World:SpawnBox{ Name = "crate", Location = FVector(0, 3000, 150), Mass = 4 }
  World:SpawnSphere{ Name = "ball", Location = FVector(300, 3000, 150), Mass = 1,
                     Script = "ball.lua" }
  Lift = World:SpawnBox{ Name = "lift", Location = FVector(0, -3000, 0) }
  for i = 1, 40 do
    local at = FVector(99 * i, 6000, 3000)
    local body = World:SpawnBox{ Location = at, Size = FVector(9, 9, 9), Mass = 1 }
    body:SetVelocity(FVector(77.7 + i, -99.9, 999.9))
    body:SetAngularVelocity(FVector(111.1, -222.2, 9.9 * i))
  end"""
TICK = """Lift:SetLocation(FVector(0, -3000, frame + 1))
  if frame == 70 then Crate:SetVelocity(FVector(30, 0, 500)) end
  if frame == 72 then Crate:SetAngularVelocity(FVector(0, 0, 90)) end"""
BALL = "function OnContact() MyActor:SetVelocity(FVector(0, 0, 321)) end"
VELOCITY = "vx_cm_s, vy_cm_s, vz_cm_s, angular_x_deg_s, angular_y_deg_s, angular_z_deg_s"
GRAVITY_PER_FRAME = 980 / 30


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    world = write_world(folder / "world", build=BUILD, tick=TICK)
    (world / "ball.lua").write_text(BALL)
    simtrace("collect", folder / "runs", "--scenario", world, "--episodes", 1, "--no-capture")
    return folder / "runs"


def velocities(store, actor):
    sql = f"SELECT world_frame, {VELOCITY} FROM actor_frames WHERE actor = ?"
    return {row.pop("world_frame"): list(row.values()) for row in query(store, sql, actor)}


def newest_rows(store):
    match = scalar(store, "SELECT match_id FROM episodes ORDER BY episode_id DESC LIMIT 1")
    rows = query(store, "SELECT * FROM actor_frames WHERE match_id = ?", match)
    return [{**row, "match_id": None} for row in rows]


def test_rows_follow_a_body_that_falls_sleeps_and_is_thrown(original):
    crate = velocities(original, "crate")
    assert crate[5] == pytest.approx([0, 0, -6 * GRAVITY_PER_FRAME, 0, 0, 0], abs=1 / 128)
    asleep = max(frame for frame in crate if frame < 70)
    assert asleep < 60 and crate[asleep] == [0] * 6
    thrown = [30, 0, 500 - 3 * GRAVITY_PER_FRAME, 0, 0, 90]
    assert crate[72] == pytest.approx(thrown, abs=0.1)
    assert list(velocities(original, "lift").values()) == [[0] * 6] * 90


def test_a_velocity_that_is_set_after_the_frames_physics_shows_in_that_frame(original):
    first = scalar(original, "SELECT min(sim_frame) FROM events WHERE data ->> 'actor' = 'ball'")
    assert velocities(original, "ball")[first][:3] == [0, 0, 321]


def test_the_manuals_query_gives_the_fastest_fall(original):
    queries = re.findall(
        r"```sql\n(.*?)```", (ROOT / "docs/reference/store.md").read_text(), re.DOTALL
    )
    (sql,) = (sql for sql in queries if "fall_cm_s" in sql)
    falls = {row["actor"]: row["fall_cm_s"] for row in query(original, sql)}
    assert "lift" not in falls
    assert falls["crate"] == pytest.approx((2 * 980 * 100) ** 0.5, abs=GRAVITY_PER_FRAME)


def test_a_tumbling_bodys_row_takes_at_most_70_bytes(original):
    size = "SELECT sum(pgsize - unused) FROM dbstat WHERE name GLOB 'actor_*' OR name GLOB 'pose_*'"
    assert scalar(original, size) <= 70 * len(newest_rows(original))


def test_velocities_outlast_a_branch_its_parent_and_a_bundle(original, store, tmp_path):
    shutil.copytree(original, store)
    rows, parent = newest_rows(store), scalar(store, "SELECT episode_id FROM episodes")
    simtrace("collect", store, "--from", f"{parent}@80", "--episodes", 1, "--no-capture")
    assert scalar(store, "SELECT count(*) FROM actor_velocities") < 1.2 * len(rows)
    simtrace("delete", store, parent)
    simtrace("export", "bundle", store, tmp_path / "branch.simtrace")
    simtrace("import", tmp_path / "other", tmp_path / "branch.simtrace")
    simtrace("backup", tmp_path / "other", tmp_path / "backup")
    assert newest_rows(store) == newest_rows(tmp_path / "backup") == rows
    simtrace("validate", tmp_path / "branch.simtrace")
    assert simtrace_json("replay", tmp_path / "backup", "--all", "--check")["exact"] == 1


def test_format_1_has_velocities_of_zero(original, store):
    shutil.copytree(original, store)
    rewrite_as_format_1(store)
    found = simtrace("sql", store, f"SELECT DISTINCT {VELOCITY} FROM actor_frames", "--csv").stdout
    assert [float(value) for value in found.splitlines()[-1].split(",")] == [0] * 6
