"""Observations, instructions, objectives and endings, from a script to the wire, SQL and files."""

import json

import pytest

from harness import ROOT, query, scalar, simtrace, simtrace_json, tamper
from participant import ROUND, Participant, enrol
from protocol_client import Action, Client
from task_world import FIRST, SECOND, WORLD, write_task_world

USE = [*Action(), -1, 1]
TOLD = "SELECT sim_frame, end_frame, {} FROM {} WHERE episode_id = ? {} ORDER BY sim_frame"


def told(store, episode_id):
    queries = [
        TOLD.format("instruction", "instructions", ""),
        TOLD.format("value", "observations", "AND name = 'keys'"),
        TOLD.format("value", "observations", "AND name = 'where'"),
    ]
    return [[tuple(row.values()) for row in query(store, sql, episode_id)] for sql in queries]


def collect(store, world, *flags, status=0):
    flags = ("--scenario", world, "--episodes", 1, "--no-capture", "--bot", "explore", *flags)
    return simtrace("collect", store, *flags, status=status)


@pytest.fixture
def world(tmp_path):
    return write_task_world(tmp_path)


@pytest.fixture
def episode(store, world):
    assert "of which 1 succeeded" in collect(store, world).stdout
    return scalar(store, "SELECT episode_id FROM episodes")


def test_sql_has_each_change_once_and_replay_notices_another_value(store, episode):
    instructions, keys, _ = told(store, episode)
    assert instructions == [(-1, 4, FIRST), (4, 280, SECOND)]
    assert keys == [(-1, 4, "[0,0,0]"), (4, 300, "[1,0,0.1]")]
    assert query(store, "SELECT end_reason, success FROM episodes") == [
        {"end_reason": "opened", "success": 1}
    ]
    assert scalar(store, "SELECT count(*) FROM events WHERE event = ''") == 0
    assert scalar(store, "SELECT count(*) FROM event_rows WHERE target_id = 'keys'") == 2
    assert SECOND in simtrace("show", store, episode).stdout
    assert simtrace_json("replay", store, episode, "--check")["exact"] == 1
    simtrace("validate", store)

    edit = "UPDATE event_rows SET data = ? WHERE target_id = 'keys' AND sim_frame = 256"
    tamper(store, edit, "[1,0,0.2]")
    assert "observations" in simtrace("replay", store, episode, "--check", status=1).stdout
    for impossible in ("[1,0,2]", "[1,0]", "[1,0,0x1]", '[1,0,0],"a":[1]'):
        tamper(store, edit, impossible)
        assert "observations" in simtrace("validate", store, status=1).stdout
    tamper(store, edit, "[1,0,0.1]")
    tamper(store, "UPDATE episodes SET success = 0")
    assert "success" in simtrace("replay", store, episode, "--check", status=1).stdout


@pytest.mark.parametrize("kind", ["bundle", "episodes"])
def test_an_export_imports_whole(store, episode, tmp_path, kind):
    copy = tmp_path / "copy"
    simtrace("export", kind, store, tmp_path / "out")
    simtrace("import", copy, tmp_path / "out")
    assert told(copy, episode) == told(store, episode)
    assert scalar(copy, "SELECT end_reason || success FROM episodes") == "opened1"
    assert simtrace_json("replay", copy, episode, "--check")["exact"] == 1


def test_a_folder_keeps_to_unreals_reasons_and_an_edited_one_keeps_its_values(
    store, world, tmp_path
):
    collect(store, world, "--set", "frames=9", "--set", "word=died", "--set", "success=false")
    simtrace("export", "episodes", store, tmp_path / "out")
    (folder,) = (path.parent for path in (tmp_path / "out").glob("*/manifest.json"))
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["end_reason"], manifest["script_end_reason"]) == ("fell", "died")
    trajectory = folder / "trajectory.jsonl"
    last = json.loads(trajectory.read_text().splitlines()[-1])
    assert (last["end_reason"], last["instruction"]) == ("fell", SECOND)
    assert last["observations"]["keys"] == [1, 0, 0.1]

    trajectory.write_text(trajectory.read_text().replace("0.0,0.1]", "0.0,0.5]"))
    assert "has been edited" in simtrace("validate", folder).stdout
    copy = tmp_path / "copy"
    simtrace("import", copy, folder)
    assert told(copy, folder.name)[1] == [(0, 4, "[0,0,0]"), (4, 9, "[1,0,0.5]")]
    assert scalar(copy, "SELECT end_reason || success FROM episodes") == "died0"


def test_a_branch_shares_its_parents_values_and_keeps_them_alone(
    store, start_daemon, world, episode
):
    with Client(start_daemon("--scenario", world).address) as client:
        seat = client.join(from_episode_id=episode, from_frame=290, capture=False)
        seat.step(*[Action()] * 10)
        branch = seat.wait_closed()["episode_id"]
    assert scalar(store, "SELECT min(end_frame) FROM shared_frames") == 290
    before = told(store, branch)
    assert before[:2] == told(store, episode)[:2]
    simtrace("delete", store, episode)
    assert told(store, branch) == before
    assert simtrace_json("replay", store, branch, "--check")["exact"] == 1
    simtrace("delete", store, branch)
    simtrace("stop", store)
    assert scalar(store, "SELECT count(*) FROM event_data") == 0


def test_a_step_has_what_changed_and_a_follower_gets_no_objective(start_daemon, world):
    with Client(start_daemon("--scenario", world).address) as client:
        seat = client.join(capture=False)
        held, _, instruction, objective, _ = seat.wait_frame(-1).task
        assert (held, instruction) == (-1, FIRST)
        assert objective == [4, 1, 1, -1, 0, 500, 0, 0, 0, [0]]
        seat.step(Action())
        seat.step(USE)
        assert seat.latest.task[0] == 1
        follower = client.request("follow")
        follower.wait_frame(1)
        assert follower.latest.task[2:4] == [FIRST, False]
        for _ in range(3):
            seat.step(Action())
        assert seat.latest.task[2:4] == [SECOND, [2, 2, 1, -1, 0, 0, 0, 120, 0, []]]
        seat.step(Action())
        assert seat.latest.task[2:4] == [False, False]


def test_a_lost_connection_loses_no_event(start_daemon, world):
    address = start_daemon("--scenario", world).address
    with Client(address) as first, Client(address) as second:
        seat = first.join(capture=False, events=True)
        seat.step(USE, Action(), USE)
        resumed = second.resume(seat.joined["token"])
        resumed.wait_frame(2)
        events = [json.loads(text) for _, text in resumed.latest.task[4]]
        assert [each["sim_frame"] for each in events if each["event"] == "used"] == [0, 2]


def test_an_objective_is_in_no_state_hash(store, world):
    collect(store, world, "--set", "frames=9")
    world.write_text(WORLD.replace("Within = 120", "Within = 50"))
    collect(store, world, "--set", "frames=9", "--tag", "other")
    world.write_text(WORLD.replace("0, 0.1 }", "0, 0.2 }"))
    collect(store, world, "--set", "frames=9", "--tag", "third")
    sql = "SELECT state_hash FROM frames WHERE sim_frame = 8 ORDER BY episode_id"
    first, second, third = query(store, sql)
    assert first == second != third


def test_the_report_counts_words_and_successes(store, world, tmp_path):
    collect(store, world, "--set", "frames=9")
    collect(store, world, "--set", "frames=9", "--set", "word=died", "--set", "success=false")
    simtrace("report", store, tmp_path / "report")
    summary = json.loads((tmp_path / "report" / "summary.json").read_text())
    assert summary["outcomes"] == {"bot": {"opened": 1, "died": 1}}
    assert summary["successes"] == {"bot": {"opened": 1}}


def test_scenario_show_lists_the_observations(world):
    assert simtrace_json("scenario", "show", world)["observations"] == [
        {"name": "where", "size": 3, "min": None, "max": None},
        {"name": "keys", "size": 3, "min": 0, "max": 1},
    ]
    assert "keys         3     0         1" in simtrace("scenario", "show", world).stdout


def test_the_manuals_task_is_solved_by_the_expert(store, tmp_path):
    section = (ROOT / "docs/reference/lua.md").read_text().split("\n## Writing a task\n")[1]
    example = section.split("```lua\n")[1].split("```")[0]
    flags = ("--scenario", write_task_world(tmp_path, example), "--episodes", 3, "--no-capture")
    assert simtrace_json("collect", store, *flags, "--bot", "expert")["goals"] == 3
    assert scalar(store, "SELECT min(total_reward) FROM episodes") == 10


def test_a_participant_gets_no_objective_and_a_success_needs_no_retry(store, start_daemon, world):
    study = store.parent / "errand.study"
    lines = [f"scenario = {world}", "seeds = 1-2", "retries = 1", "set = frames=3", "capture = no"]
    study.write_text("\n".join([*lines, "consent = May we?"]))
    simtrace("study", "new", store, study)
    (file,) = enrol(store)
    with Participant(file, start_daemon("--require-invites")).agree() as person:
        seat = person.join(**ROUND)
        assert seat.wait_frame(-1).task[2:4] == [FIRST, False]
        seat.act(*[Action()] * 3)
        assert seat.wait_closed()["success"]
        assert person.play() == (2, "opened")
