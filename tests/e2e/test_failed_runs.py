"""What collect and bots leave behind when a script fails or they are killed."""

import pytest
from small_worlds import TICK_LINE, write_world

from harness import SIMTRACE, query, scalar, simtrace, simtrace_json, wait_for
from protocol_client import Action, Client


@pytest.fixture
def broken(tmp_path):
    return write_world(tmp_path / "camp", tick="if frame == 3 then error('no rope') end")


@pytest.mark.parametrize("command", ["collect", "bots"])
def test_a_failed_script_stops_the_run_and_is_named(command, broken, store, start_daemon):
    if command == "collect":
        flags = [store, "--scenario", broken, "--bots", 4]
    else:
        flags = ["--server", start_daemon("--scenario", broken).address, "--count", 4]
    flags += ["--episodes", 1000, "--no-capture"]
    summary = simtrace_json(command, *flags, status=1)
    assert f"scenario.lua:{TICK_LINE}: no rope" in summary["error"]
    assert "--resume" not in summary["error"]
    assert summary["script_error"].pop("seed") < 4
    cause = {"file": "scenario.lua", "line": TICK_LINE, "message": "no rope", "frame": 3}
    assert summary["script_error"] == cause
    assert scalar(store, "SELECT count(*) FROM episodes") == summary["script_failures"] == 4


def test_a_failure_in_the_last_frame_of_the_last_episode_fails_the_run(store, tmp_path):
    world = write_world(tmp_path / "camp", tick="assert(Seed < 2 or frame < 9)")
    flags = ["--scenario", world, "--episodes", 3, "--no-capture"]
    assert "seed 2: scenario.lua" in simtrace("collect", store, *flags, status=1).stderr


def test_resume_counts_a_failed_episode_only_if_asked_to_continue(broken, store):
    command = ["collect", store, "--scenario", broken, "--episodes", 3, "--no-capture", "--resume"]
    assert simtrace_json(*command, "--on-script-error", "continue")["script_failures"] == 3
    assert simtrace_json(*command, "--on-script-error", "continue")["skipped"] == 3
    assert simtrace_json(*command, status=1)["skipped"] == 0
    write_world(broken)
    assert simtrace_json(*command)["episodes"] == 3


def test_a_client_that_was_away_when_a_script_failed_is_told_as_it_resumes(broken, start_daemon):
    daemon = start_daemon("--scenario", broken, "--no-capture", "--grace", 3)
    with Client(daemon.address) as first:
        seat = first.join(pace="realtime")
        seat.act(Action())
        seat.wait_frame(0)
    wait_for(lambda: daemon.status()["recording"]["incomplete"])
    with Client(daemon.address) as second:
        again = second.resume(seat.joined["token"])
        assert again.wait_closed()["code"] == "incomplete"
        assert (again.script_error["sim_frame"], again.script_error["message"]) == (3, "no rope")


def test_a_killed_collect_on_a_shared_daemon_completes_no_episode(store, start_daemon, spawn):
    start_daemon("--no-capture", "--grace", 3)
    flags = ["--scenario", "arena", "--set", "seconds=2", "--pace", "realtime", "--episodes", 2]
    run = spawn(SIMTRACE, "collect", store, *flags)
    wait_for(lambda: scalar(store, "SELECT count(*) FROM episodes") == 2)
    run.kill()
    wait_for(lambda: not scalar(store, "SELECT sum(status = 'recording') FROM episodes"))
    assert query(store, "SELECT DISTINCT status FROM episodes") == [{"status": "incomplete"}]
    simtrace("validate", store)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 2


def test_the_last_user_of_a_private_daemon_completes_nothing_for_a_killed_one(store, spawn):
    flags = ["--no-capture", "--scenario", "arena", "--match-size", 1, "--set", "seconds=100"]
    runs = {}
    for tag in ("killed", "interrupted"):
        runs[tag] = spawn(
            SIMTRACE, "collect", store, *flags, "--episodes", 10**6, "--bots", 1, "--tag", tag
        )
        wait_for(lambda: (store / "control.sock").exists())
        sql = "SELECT count(*) FROM episodes WHERE tag = ?"
        wait_for(lambda tag=tag, sql=sql: scalar(store, sql, tag))
    runs["killed"].kill()
    runs["interrupted"].terminate()
    wait_for(lambda: not (store / "control.sock").exists())
    sql = "SELECT count(*) FROM episodes WHERE status = 'complete' AND end_reason = 'manual_abort'"
    assert scalar(store, sql) == 0
