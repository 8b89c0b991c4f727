"""What a busy world and its branches take on disk, and what becomes of them."""

import shutil

import pytest
from small_worlds import write_world

from format_1 import rewrite_as_format_1
from harness import query, scalar, simtrace, simtrace_json

BUILD = """World:SetTimeLimit(4); Boxes = {}
  for i = 1, 40 do
    Boxes[i] = World:SpawnBox{ Location = FVector(9 * i, 300, 400), Size = FVector(9, 9, 9) }
  end"""
TICK = """for _, box in ipairs(Boxes) do box:AddWorldRotation(FQuat.MakeFromEuler(0, 0, 3)) end
  if Spark then Spark:Destroy() end
  Spark = World:SpawnBox{ Location = FVector(frame, 0, 400), Size = FVector(5, 5, 5) }
  if frame % 9 == 0 then GameMode:RecordEvent("ninth", { frame = frame }) end"""
IMAGES = ("--size", "16x9", "--capture-every", 30)
BRANCH_FRAME = 110


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("busy")
    world = write_world(folder / "world", build=BUILD, tick=TICK)
    simtrace("collect", folder / "runs", "--scenario", world, "--episodes", 1, *IMAGES)
    return folder / "runs"


def table_bytes(store, pattern):
    return scalar(store, "SELECT sum(pgsize) FROM dbstat WHERE name GLOB ?", pattern)


def rows_of(store, episode):
    """All that SQL shows of it, without the ids."""
    match = scalar(store, "SELECT match_id FROM episodes WHERE episode_id = ?", episode)
    keys = {"frames": "episode_id", "events": "episode_id", "actor_frames": "match_id"}
    return {
        view: [
            {**row, key: None, "copied": None}
            for row in query(store, f"SELECT * FROM {view} WHERE {key} IN (?, ?)", episode, match)
        ]
        for view, key in keys.items()
    }


def before_the_branch(rows):
    return {
        view: [row for row in each if row.get("sim_frame", row.get("world_frame")) < BRANCH_FRAME]
        for view, each in rows.items()
    }


def test_format_1_migrates_to_the_same_small_rows_with_keyframes(original, store):
    episode = scalar(original, "SELECT episode_id FROM episodes")
    rows = rows_of(original, episode)["actor_frames"]
    shutil.copytree(original, store)
    rewrite_as_format_1(store)
    for old, row in zip(rows_of(store, episode)["actor_frames"], rows, strict=True):
        assert old.items() <= row.items()
    simtrace("delete", store, "--leftovers")
    assert rows_of(store, episode)["actor_frames"] == rows
    keyframes = "SELECT DISTINCT world_frame FROM actor_keyframes"
    assert query(store, keyframes) == query(original, keyframes) != []
    for each in (original, store):
        assert table_bytes(each, "actor_*") <= 70 * len(rows)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 1


def test_branches_share_their_history_and_outlive_their_parents(original, store, tmp_path):
    shutil.copytree(original, store)
    parent = scalar(store, "SELECT episode_id FROM episodes")
    history, size = before_the_branch(rows_of(store, parent)), table_bytes(store, "*")
    assert all(history.values())
    for start in (f"{parent}@{BRANCH_FRAME}", f"last@{BRANCH_FRAME + 2}"):
        simtrace("collect", store, "--from", start, "--episodes", 1, "--noise", 1, *IMAGES)
    assert table_bytes(store, "*") < size * 1.1
    _, branch, last = [row["episode_id"] for row in query(store, "SELECT * FROM episodes")]
    assert (store / "episodes" / last / "rgb/000090.png").stat().st_nlink == 3
    rows = rows_of(store, last)
    assert before_the_branch(rows) == history

    simtrace("delete", store, parent, branch)
    assert rows_of(store, last) == rows
    simtrace("validate", store)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 1
    simtrace("export", "bundle", store, tmp_path / "last.simtrace")
    simtrace("import", tmp_path / "other", tmp_path / "last.simtrace")
    assert rows_of(tmp_path / "other", last) == rows

    simtrace("delete", store, last)
    for table in ("frame_data", "event_data", "actor_poses", "actor_keyframes"):
        assert scalar(store, f"SELECT count(*) FROM {table}") == 0
