"""Episodes keep the rules that they were recorded under, where newer versions have changed them.

old_rules/version1.bundle has the scenarios beside it, as revision cd9a786 recorded them on Lua
5.4.4 with `collect --size 32x18 --capture-every 1 --noise 0.3`. It cannot be made again.
old_rules/unmarked_utf16.bundle is from the same revision. Its scenario is in UTF-16LE and its
module in UTF-16BE, neither with a byte-order mark. So is old_rules/actor_limit.bundle.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from harness import BUILD, SIMTRACE, query, run, scalar, simtrace, simtrace_json, tamper
from pawn_distances import least_distance_cm
from protocol_client import Client

OLD_RULES = Path(__file__).parent / "old_rules"
BUNDLE = OLD_RULES / "version1.bundle"
CROWD = "scenario LIKE '%crowd%'"


def pixel_hashes(store, where="true"):
    sql = f"""SELECT pixel_hash FROM captures JOIN episodes USING (episode_id) WHERE {where}
              ORDER BY scenario, pawn, sim_frame"""
    return [row["pixel_hash"] for row in query(store, sql)]


def versions(store, where):
    rows = query(store, f"SELECT DISTINCT sim_version, render_version FROM episodes WHERE {where}")
    return [tuple(row.values()) for row in rows]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    store = tmp_path_factory.mktemp("old_rules") / "store"
    simtrace("import", store, BUNDLE)
    stored = pixel_hashes(store)
    simtrace("recapture", store)
    assert stored == pixel_hashes(store) and all(stored)
    return store


@pytest.fixture
def old(imported, store):
    shutil.copytree(imported, store)
    return store


@pytest.fixture(scope="module")
def second_lua(tmp_path_factory):
    """`simtrace`, beside a daemon that has another patch version of Lua."""
    folder = tmp_path_factory.mktemp("second_lua")
    for program in [SIMTRACE, BUILD / "bin/simtrace-capture", BUILD / "tests/second-lua/simtraced"]:
        shutil.copy(program, folder)
    return folder / "simtrace"


def test_overlapping_pawns_replay_as_they_were_with_the_same_pixels(old):
    assert least_distance_cm(old) < 60
    count = simtrace_json("validate", old)["episodes"]
    assert simtrace_json("replay", old, "--all")["exact"] == count == 8
    assert versions(old, "true") == [(1, 1)]
    assert pixel_hashes(old, "mode = 'input-replay'") == pixel_hashes(old, "mode = 'bot'")


def test_a_vanished_pawn_stays_so_until_it_is_redrawn(old, tmp_path):
    before = pixel_hashes(old, CROWD)
    others = pixel_hashes(old, f"NOT {CROWD}")
    simtrace("recapture", old, "--redraw")
    assert versions(old, "true") == [(1, 2)]
    assert pixel_hashes(old, CROWD) != before
    assert pixel_hashes(old, f"NOT {CROWD}") == others
    simtrace("validate", old)


def test_shards_drawn_from_a_bundle_have_the_stored_images(imported, tmp_path):
    def images(source, out):
        size = ["--size", "32x18", "--every", 1]
        simtrace("export", "webdataset", source, tmp_path / out, "--where", CROWD, *size)
        found = {}
        for shard in (tmp_path / out).rglob("*.tar"):
            with tarfile.open(shard) as tar:
                found |= {m.name: tar.extractfile(m).read() for m in tar if m.name.endswith("png")}
        return found

    stored = {path.read_bytes() for path in imported.rglob("*.png")}
    drawn = images(BUNDLE, "drawn")
    assert len(drawn) > 400 and set(drawn.values()) <= stored
    assert (
        json.loads((tmp_path / "drawn/dataset.json").read_text())["images"]["render_version"] == 1
    )


def test_a_branch_keeps_its_parents_versions_and_tells_its_client(old, start_daemon):
    parent = scalar(old, f"SELECT episode_id FROM episodes WHERE {CROWD} AND pawn = 5")
    branch = ["collect", old, "--episodes", 1, "--from", f"{parent}@40", "--resume"]
    simtrace(*branch, "--size", "32x18", "--capture-every", 1)
    simtrace(*branch, "--size", "32x18", "--capture-every", 1)
    assert scalar(old, "SELECT count(*) FROM episodes WHERE branch_frame") == 1
    assert versions(old, "branch_frame") == [(1, 1)]
    assert (
        pixel_hashes(old, "branch_frame")[:40] == pixel_hashes(old, f"episode_id = '{parent}'")[:40]
    )
    assert simtrace_json("replay", old, "--where", "branch_frame", "--check")["exact"] == 1
    with Client(start_daemon("--no-capture").address) as client:
        joined = client.join(from_episode_id=parent, from_frame=40).joined
        assert (joined["sim_version"], joined["render_version"]) == (1, 1)
        assert client.join().joined["sim_version"] > client.welcome["sim_version"] == 1


def test_the_same_scenarios_get_the_new_rules_when_recorded_anew(imported, store):
    simtrace(
        "collect", store, "--scenario", OLD_RULES / "crowd.lua", "--episodes", 6, "--no-capture"
    )
    assert least_distance_cm(store) > 67.999
    messages = "SELECT DISTINCT data ->> 'message' FROM events WHERE event = 'script_error'"
    assert "ran longest" in str(query(imported, messages))


def test_a_script_in_unmarked_utf16_replays_and_branches(store):
    simtrace("import", store, OLD_RULES / "unmarked_utf16.bundle")
    parent = scalar(store, "SELECT episode_id FROM episodes")
    assert simtrace_json("replay", store, "--all", "--no-capture")["exact"] == 1
    simtrace("collect", store, "--episodes", 1, "--from", f"{parent}@5", "--no-capture")
    lines = query(store, "SELECT data ->> 'text' AS text FROM events WHERE event = 'log'")
    assert [line["text"] for line in lines] == ["간판"] * 3


def test_destroyed_actors_count_toward_the_limit_only_in_old_episodes(store):
    simtrace("import", store, OLD_RULES / "actor_limit.bundle")
    assert simtrace_json("replay", store, "--all", "--no-capture")["exact"] == 1
    scenario = OLD_RULES / "actor_limit.lua"
    simtrace("collect", store, "--scenario", scenario, "--episodes", 1, "--no-capture")
    errors = "SELECT sim_frame, data ->> 'message' FROM events WHERE event = 'script_error'"
    message = "a world may spawn at most 16384 actors, destroyed ones included"
    assert [tuple(row.values()) for row in query(store, errors)] == [(9, message)] * 2


def test_a_new_script_in_utf16_needs_a_byte_order_mark(store, tmp_path):
    text = """function Build(World, seed, params)
      World:SetTimeLimit(params.duration)
      World:AddStart(FVector.new(0, 0, 98.15), 0)
    end"""
    path = tmp_path / "wide.lua"
    collect = ["collect", store, "--scenario", path, "--episodes", 1, "--set", "duration=0.2"]
    for encoding in ("utf-16-le", "utf-32"):
        path.write_bytes(text.encode(encoding))
        assert "Save it as UTF-8" in simtrace(*collect, "--no-capture", status=2).stderr
    path.write_bytes(text.encode("utf-16"))
    simtrace(*collect, "--no-capture")


def test_old_and_new_episodes_replay_exactly_on_another_lua(old, second_lua):
    run(
        SIMTRACE,
        "collect",
        old,
        "--scenario",
        OLD_RULES / "lua_results.lua",
        "--episodes",
        1,
        "--no-capture",
        "--on-script-error",
        "continue",
    )
    result = json.loads(run(second_lua, "replay", old, "--all", "--no-capture", "--json").stdout)
    assert result["exact"] == 9
    ours = scalar(old, "SELECT lua_version FROM episodes WHERE sim_version > 1 AND mode = 'bot'")
    theirs = scalar(old, "SELECT DISTINCT lua_version FROM episodes WHERE mode = 'input-replay'")
    assert ours != theirs and ours[:4] == theirs[:4] == "5.4."


def test_the_lua_version_travels_and_is_named_when_a_replay_diverges(store, second_lua, tmp_path):
    simtrace("collect", tmp_path / "first", "--episodes", 1, "--no-capture")
    version = scalar(tmp_path / "first", "SELECT lua_version FROM episodes")
    simtrace("export", "bundle", tmp_path / "first", tmp_path / "first.bundle")
    simtrace("import", store, tmp_path / "first.bundle")
    assert scalar(store, "SELECT lua_version FROM episodes") == version
    tamper(store, "UPDATE frame_rows SET reward = 5 WHERE sim_frame = 3")
    assert "Lua" not in simtrace("replay", store, "last", "--check", status=1).stdout
    words = f"recorded with Lua {version}, and"
    assert words in run(second_lua, "replay", store, "last", "--check", status=1).stdout
    branch = ["collect", store, "--episodes", 1, "--from", "last@9"]
    assert words in run(second_lua, *branch, status=2).stderr
