"""An episode that takes several transactions to import is still stored whole or not at all."""

import json
import resource
import socket
import sqlite3
import time
from contextlib import closing, contextmanager, suppress

import pytest

from harness import PATIENCE_S, SIMTRACE, query, scalar, simtrace, simtrace_json, tamper

SPINNING_BOXES = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:AddStart(FVector.new(200, 0, 96))
  World:SetTimeLimit(10)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }
  World.Data.boxes = {}
  for i = 1, 70 do
    local location = FVector.new(40 * i, 0, 300)
    World.Data.boxes[i] = World:SpawnBox{ Location = location, Size = FVector.new(30, 30, 30) }
  end
end

function Tick()
  for _, box in ipairs(World.Data.boxes) do box:AddWorldRotation(FQuat.MakeFromEuler(0, 0, 3)) end
end
"""
UNFINISHED = "SELECT count(*) FROM unfinished_imports"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """One match of two, with 21,000 actor rows, and its bundles beside it. No test changes it."""
    folder = tmp_path_factory.mktemp("long_import")
    (folder / "boxes.lua").write_text(SPINNING_BOXES)
    store = folder / "original"
    match = ("--scenario", folder / "boxes.lua", "--match-size", 2, "--episodes", 2)
    simtrace("collect", store, *match, "--bot", "explore", "--size", "16x9", "--capture-every", 100)
    for pawn in (0, 1):
        simtrace("export", "bundle", store, folder / f"{pawn}.bundle", id_of(store, pawn))
    return store


def id_of(store, pawn):
    return scalar(store, "SELECT episode_id FROM episodes WHERE pawn = ?", pawn)


def bundle_of(original, pawn):
    return original.parent / f"{pawn}.bundle"


def assert_holds(store, original, pawn, tmp_path):
    """Just that episode, with the same rows, and nothing left over."""
    simtrace("export", "bundle", store, tmp_path / "again.bundle")
    assert (tmp_path / "again.bundle").read_bytes() == bundle_of(original, pawn).read_bytes()
    assert scalar(store, UNFINISHED) == 0
    assert scalar(store, "SELECT count(*) FROM frame_data") == 300
    assert scalar(store, "SELECT count(*) FROM actor_poses") == scalar(
        original, "SELECT count(*) FROM actor_poses"
    )


@contextmanager
def paused_import(spawn, store, original, pawn, condition):
    """Takes the database's write lock between two of an import's transactions."""
    with closing(sqlite3.connect(store / "simtrace.db", timeout=0, isolation_level=None)) as lock:
        while True:
            process = spawn(SIMTRACE, "import", store, bundle_of(original, pawn))
            while process.poll() is None:
                time.sleep(0.001)
                with suppress(sqlite3.OperationalError):
                    if not lock.execute(condition).fetchall()[0][0]:
                        continue
                    lock.execute("BEGIN IMMEDIATE")
                if lock.in_transaction and lock.execute(UNFINISHED).fetchall()[0][0]:
                    yield process
                    return
                lock.rollback()
            assert process.returncode == 0  # it was too quick
            simtrace("delete", store, id_of(original, pawn))


def test_a_backup_imports_and_a_bundle_draws_and_replays(original, store, tmp_path):
    simtrace("backup", original, tmp_path / "backup")
    assert simtrace_json("import", store, bundle_of(original, 0))["images_to_draw"] == 3
    assert simtrace_json("recapture", store)["images_drawn"] == 3
    result = simtrace_json("import", store, tmp_path / "backup")
    assert (result["imported"], result["already_there"]) == (1, 1)
    simtrace("validate", store)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 2
    hashes = "SELECT episode_id, sim_frame, pixel_hash FROM captures ORDER BY 1, 2"
    assert query(store, hashes) == query(original, hashes)


def test_a_killed_daemon_leaves_no_episode_and_the_next_removes_the_parts(
    original, store, start_daemon, spawn, tmp_path
):
    daemon = start_daemon("--no-capture")
    with paused_import(spawn, store, original, 0, "SELECT count(*) FROM frame_data") as process:
        daemon.kill()
    assert process.wait(PATIENCE_S) != 0
    assert scalar(store, "SELECT count(*) FROM frame_data") == 300
    assert not query(store, "SELECT 1 FROM episodes UNION ALL SELECT 1 FROM frames")

    simtrace("import", store, bundle_of(original, 1))
    assert_holds(store, original, 1, tmp_path)


@pytest.mark.parametrize("what", ["sibling", "leftovers"])
def test_an_import_starts_again_after_a_deletion_of_rows_that_it_needs(
    original, store, start_daemon, spawn, tmp_path, monkeypatch, what
):
    start_daemon("--no-capture")
    request, condition = {"leftovers": True}, "SELECT count(*) FROM frame_data"
    if what == "sibling":
        simtrace("import", store, bundle_of(original, 1))
        request, condition = {"episode_id": id_of(original, 1)}, UNFINISHED
    monkeypatch.chdir(store)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as control, control.makefile() as replies:
        control.settimeout(PATIENCE_S)
        control.connect("control.sock")
        with paused_import(spawn, store, original, 0, condition) as process:
            control.sendall(json.dumps({"command": "delete", **request}).encode() + b"\n")
            simtrace("status", store)
        assert "error" not in json.loads(replies.readline())
    assert process.wait(PATIENCE_S) == 0
    assert_holds(store, original, 0, tmp_path)


def test_a_disk_that_fills_half_way_stores_no_episode(original, store, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    bundle = bundle_of(original, 0)
    assert simtrace("import", store, bundle, status=1, preexec_fn=limit_files).stderr
    assert not query(store, "SELECT 1 FROM episodes")
    simtrace("import", store, bundle)
    assert_holds(store, original, 0, tmp_path)


def test_rows_that_outlast_their_episode_are_not_mixed_with_another_matchs(original, store):
    simtrace("import", store, bundle_of(original, 1))
    tamper(store, "UPDATE episodes SET frame_count = 100")
    last = "SELECT max(pose_key) FROM actor_poses"
    tamper(store, f"UPDATE actor_poses SET x_cm = 9 WHERE pose_key = ({last})")
    assert "move differently" in simtrace("import", store, bundle_of(original, 0), status=1).stderr
    assert scalar(store, UNFINISHED) == 0
