"""The shipped worlds, and the bots that find their own way through them."""

import json

import pytest

from harness import query, scalar, simtrace, simtrace_json

WORLDS = ["movers", "maze"]


def collect(store, *flags):
    return simtrace_json("collect", store, "--no-capture", *flags)


def bots(store):
    rows = query(store, "SELECT settings FROM episodes")
    return sorted(json.loads(row["settings"])["bot"] for row in rows)


@pytest.mark.parametrize("world", WORLDS)
def test_the_bot_reaches_the_goal_of_100_different_courses_and_they_replay(store, world):
    assert collect(store, "--scenario", world, "--episodes", 100)["goals"] == 100
    assert set(bots(store)) == {"navigator"}
    assert scalar(store, "SELECT count(DISTINCT course_hash) FROM episodes") == 100
    hits = "SELECT count(DISTINCT episode_id) FROM events WHERE target_id LIKE 'target%'"
    assert scalar(store, hits) >= 70
    assert simtrace_json("replay", store, "--where", "seed < 5", "--check")["exact"] == 5


def test_realtime_bots_pass_the_door_and_ride_the_lift(store):
    summary = collect(store, "--scenario", "movers", "--episodes", 4, "--pace", "realtime")
    assert summary["goals"] >= 3


@pytest.mark.parametrize("world", WORLDS)
def test_vary_changes_the_look_and_not_the_play(store, world):
    collect(store, "--scenario", world, "--episodes", 1)
    collect(store, "--scenario", world, "--episodes", 1, "--set", "vary=1")
    assert scalar(store, "SELECT count(DISTINCT course_hash) FROM episodes") == 2
    places = "SELECT count(*) FROM (SELECT DISTINCT sim_frame, x_cm, y_cm, z_cm FROM frames)"
    assert 2 * scalar(store, places) == scalar(store, "SELECT count(*) FROM frames")


def test_a_maze_has_the_size_that_is_asked_for(store):
    assert collect(store, "--scenario", "maze", "--episodes", 2, "--set", "size=7")["goals"] == 2
    assert scalar(store, "SELECT max(max(x_cm, y_cm)) FROM frames") > 6 * 600
    flags = ["--scenario", "maze", "--episodes", 1, "--set", "size=huge"]
    assert "from 2 to 10" in simtrace("collect", store, *flags, status=2).stderr


def test_the_explorer_sees_most_of_a_maze_and_stays_out_of_the_goal(store):
    collect(store, "--scenario", "maze", "--episodes", 10, "--bot", "explore")
    assert scalar(store, "SELECT count(*) FROM episodes WHERE end_reason = 'timeout'") == 10
    rooms = """SELECT count(DISTINCT 4 * CAST(x_cm / 600 AS INT) + CAST(y_cm / 600 AS INT)) AS n
               FROM frames GROUP BY episode_id"""
    assert scalar(store, f"SELECT avg(n) FROM ({rooms})") > 10


def test_resume_tells_the_bots_apart(store):
    def skipped(bot):
        return collect(store, "--episodes", 1, "--resume", "--bot", bot)["skipped"]

    order = ["auto", "waypoints", "navigator", "explore", "navigator"]
    assert [skipped(bot) for bot in order] == [0, 1, 0, 0, 1]
    assert bots(store) == ["explore", "navigator", "waypoints"]


def test_auto_goes_by_the_servers_scenario_if_none_is_named(store, start_daemon):
    daemon = start_daemon("--scenario", "maze", "--no-capture")
    assert simtrace_json("bots", "--server", daemon.address, "--episodes", 1)["goals"] == 1
    assert collect(store, "--episodes", 1, "--resume")["skipped"] == 1
    assert bots(store) == ["navigator"]


def test_an_unknown_bot_is_refused_with_the_choices(store):
    refusal = simtrace("collect", store, "--episodes", 1, "--bot", "hal", status=2)
    assert "navigator" in refusal.stderr
    assert not store.exists()


@pytest.mark.parametrize("bot", ["navigator", "expert"])
def test_a_goal_out_of_reach_is_reported(store, tmp_path, bot):
    scenario = tmp_path / "high.lua"
    scenario.write_text("""
        function Build(World, seed)
          World:AddStart(FVector(0, 0, 96))
          World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(2000, 2000, 20) }
          World:SetGoal(FVector(500, 0, seed == 0 and 100 or 900), FVector(100, 100, 100))
          World:SetTimeLimit(5)
        end""")
    flags = ["--scenario", scenario, "--episodes", 3, "--no-capture", "--bot", bot]
    output = simtrace("collect", store, *flags).stdout
    assert "no route to its goal in 2 of them, first with seed 1." in output
