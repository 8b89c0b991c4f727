"""Studies, against a real daemon."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import ROOT, query, scalar, simtrace, simtrace_json, tamper, wait_for
from participant import (
    CONSENT,
    DASH,
    ROUND,
    Participant,
    WebParticipant,
    add_study,
    enrol,
    status_of,
)
from protocol_client import Action, Client, Disconnected
from web_client import Gateway

ATTEMPTS = "SELECT seed, study_round, practice, attempt, counted, end_reason FROM episodes"


def attempts(store):
    return [tuple(row.values()) for row in query(store, ATTEMPTS + " ORDER BY episode_key")]


def all_bytes(store):
    return b"".join(path.read_bytes() for path in store.rglob("*") if path.is_file())


def test_a_participant_goes_from_consent_to_a_code_and_a_dataset(store, start_daemon, tmp_path):
    add_study(store, "seeds = 7, 5", "practice_rounds = 1", "size = 32x18", "instructions = Run.")
    (file,) = enrol(store)
    flags = ["--require-invites", "--log-level", "debug"]
    daemon = start_daemon(*flags, stderr=subprocess.PIPE)
    with Participant(file, daemon) as person:
        assert person.welcome["study"] == "pilot"
        assert person.brief == {
            **{"consent": CONSENT.encode(), "instructions": b"Run."},
            **{"practice_rounds": 1, "rounds": 2, "retries": 0},
            **{"decline_text": b"", "platform_id_key": ""},
        }
        assert person.refusal() == "no_consent"
        person.send("consent", {"agree": False})
        assert person.wait_stage("declined").refusal() == "no_consent"
    wait_for(lambda: status_of(store, file)["state"] == "declined")
    assert not attempts(store)

    with Participant(file, daemon).wait_stage("consent").agree() as person:
        wishes = {"seed": 99, "scenario": "maze", "params": '{"seconds":9}', "tag": "mine"}
        assert person.play(**wishes, capture=False) == (0, "goal")
        assert person.play(width=64, height=64) == (7, "goal")
        assert person.place["completion_code"] == ""
        assert status_of(store, file)["completion_code"] is None
        assert person.play() == (5, "goal")
        code = person.place["completion_code"]
    with Participant(file, daemon) as person:
        assert (person.place["stage"], person.place["completion_code"]) == ("finished", code)
        assert person.refusal() == "finished"

    status = status_of(store, file)
    assert len(code) == 8 and (status["state"], status["completion_code"]) == ("finished", code)
    assert (status["rounds_done"], status["rounds"], status["episodes"]) == (2, 2, 3)
    assert code in simtrace("study", "status", store, "pilot").stdout
    assert status["consent_utc"] <= scalar(store, "SELECT min(started_utc) FROM episodes")
    assert scalar(store, "SELECT consent_text FROM studies") == CONSENT
    rounds = [(0, 1, 1, 1, 0, "goal"), (7, 1, 0, 1, 1, "goal"), (5, 2, 0, 1, 1, "goal")]
    assert attempts(store) == rounds
    columns = "client_name, mode, scenario, params, tag, image_width"
    (row,) = query(store, f"SELECT DISTINCT {columns} FROM episodes")
    assert list(row.values()) == [file.name, "human", "dash", "{}", "", 32]

    real = ["--where", "study = 'pilot' AND counted"]
    page = (ROOT / "docs/reference/studies.md").read_text()
    (summary,) = query(store, page.split("```sql")[1].split("```")[0])
    assert (summary["rounds"], summary["success"]) == (2, 1)
    simtrace("export", "webdataset", store, tmp_path / "shards", *real)
    simtrace("export", "bundle", store, tmp_path / "real.bundle", *real)
    simtrace("import", tmp_path / "copy", tmp_path / "real.bundle")
    assert attempts(tmp_path / "copy") == rounds[1:]
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 3
    simtrace("validate", store)

    daemon.stop()
    log = daemon.process.stderr.read()
    assert "episode_" in log and "127.0.0.1" not in log.replace(daemon.address, "")
    assert b"127.0.0.1" not in (store / "simtrace.db").read_bytes()


def test_nobody_picks_or_skips_a_seed(store, start_daemon):
    add_study(store, "seeds = 1-2", "capture = no")
    (file,) = enrol(store)
    daemon = start_daemon("--require-invites")
    with Participant(file, daemon).agree() as person:
        seat = person.start()
        assert person.refusal() == "busy"
        aborted = seat.abort()["episode_id"]
        for trick in [{"match": "m"}, {"match_size": 2}, {"from_episode_id": aborted}]:
            assert person.refusal(**trick) == "forbidden"
        assert person.refusal(pace="lockstep") == person.refusal(mode="bot") == "forbidden"
        assert person.request("follow").wait_closed()["code"] == "forbidden"
        assert person.join(**ROUND).abort()["code"] == "empty"
        token = person.start(seed=2).joined["token"]

    # A reload.
    with Participant(file, daemon).wait_stage("ready") as person:
        assert person.resume(token).wait_closed()["code"] == "incomplete"
        assert (person.place["round"], person.place["attempt"]) == (1, 3)
        assert person.play(seed=2) == (1, "goal")
    ends = [(1, 1, 0, 1, 0, "manual_abort"), (1, 1, 0, 2, 0, None), (1, 1, 0, 3, 1, "goal")]
    assert attempts(store) == ends
    assert status_of(store, file)["interrupted"] == 2


def test_retries_and_places_outlive_a_crash_and_an_edit(store, start_daemon, tmp_path):
    add_study(store, "seeds = 1-2", "retries = 1", "set = seconds = 0.4", "capture = no")
    first, second = enrol(store, "--count", 2)
    daemon = start_daemon("--require-invites")
    assert Participant(first, daemon).agree().play(forward=0) == (1, "timeout")
    daemon.kill()
    (tmp_path / "dash.lua").write_text(DASH.replace("900", "500"))
    (tmp_path / "idle.lua").unlink()

    daemon = start_daemon("--require-invites")
    person = Participant(first, daemon)
    assert (person.place["stage"], person.place["retries_used"]) == ("ready", 1)
    assert person.play(forward=0) == (1, "timeout")
    daemon.kill()

    daemon = start_daemon("--require-invites")
    with Participant(first, daemon) as person, Participant(second, daemon).agree() as other:
        assert person.play() == (2, "goal")
        assert person.place["stage"] == "finished"
        assert other.play() == (1, "goal")
    assert [row[3:5] for row in attempts(store)] == [(1, 0), (2, 1), (1, 1), (1, 1)]
    assert scalar(store, "SELECT count(DISTINCT scene_hash) FROM episodes WHERE seed = 1") == 1
    assert scalar(store, "SELECT sum(script_errors) FROM episodes") == 0


def test_a_round_counts_only_if_it_is_saved_and_its_player_was_there(store, start_daemon):
    add_study(store, "seeds = 4", "set = seconds=1.03", "capture = no")
    (file,) = enrol(store)
    daemon = start_daemon("--require-invites")
    person = Participant(file, daemon).agree()
    seat = person.join(**ROUND)
    seat.act(Action())
    assert seat.wait_closed()["end_reason"] == "timeout"  # in the very frame that makes a stall
    assert (person.place["stage"], person.place["attempt"]) == ("ready", 2)

    with closing(sqlite3.connect(store / "simtrace.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        seat = person.join(**ROUND)
        seat.act(*[Action(forward=1)] * 30)
        assert person.wait(lambda: seat.ended)["end_reason"] == "goal"
        assert person.refusal() == "busy" and not person.place["completion_code"]
        daemon.kill()
    with Participant(file, start_daemon("--require-invites")) as person:
        assert person.play() == (4, "goal")
    assert attempts(store) == [(4, 1, 0, 1, 0, "timeout"), (4, 1, 0, 2, 1, "goal")]
    assert status_of(store, file)["interrupted"] == 1


def test_a_second_tab_waits_and_a_revoked_link_can_be_replaced(store, start_daemon):
    daemon = start_daemon()
    add_study(store, "seeds = 1-2", "capture = no")
    (file,) = enrol(store)
    first = Participant(file, daemon).agree()
    second = Participant(file, daemon)
    assert second.place["stage"] == second.refusal() == "elsewhere"
    assert first.play() == (1, "goal")

    # The same client on a new connection, before the server has missed the old one.
    token = first.start().joined["token"]
    with Participant(file, daemon) as again:
        again.resume(token).abort()
        assert again.place["stage"] == "ready"
        first.wait_stage("elsewhere").close()
    assert second.wait_stage("ready").place["round"] == 2

    simtrace("revoke", store, file.name)
    assert second.wait_disconnected()["code"] == "not_invited"
    assert status_of(store, file)["state"] == "revoked"
    with pytest.raises(Disconnected, match="revoked"):
        Participant(file, daemon)
    assert enrol(store, "--replace", file.name) == [file]
    with Participant(file, daemon) as person:
        assert person.play() == (2, "goal")


def test_a_link_works_through_the_gateway_and_a_reload_keeps_the_round(store, spawn):
    gateway = Gateway(spawn, store)
    add_study(store, "seeds = 6", "capture = no")
    name, link = simtrace("study", "invite", store).stdout.split()
    url, invite = link.split("#invite=")
    assert url == gateway.url + "?study"
    with WebParticipant(gateway, invite).wait_stage("consent").agree() as tab:
        tab.start()
        WebParticipant(gateway, invite).wait_stage("elsewhere").close()
    with WebParticipant(gateway, invite).wait_stage("ready") as tab:
        assert tab.play() == (6, "goal")
        assert simtrace_json("study", "withdraw", store, name)["episodes_deleted"] == 2
        assert tab.wait_disconnected()["code"] == "not_invited"


def test_each_participant_gets_a_link_and_an_order_of_their_own(store, start_daemon):
    add_study(store, "seeds = 10-29", "order = shuffled", "capture = no")
    add_study(store, "seeds = 1", name="other")
    invite = ["study", "invite", store]
    assert "pilot, other" in simtrace(*invite, "--native", status=2).stderr
    assert "--url" in simtrace(*invite, "pilot", status=2).stderr
    made = simtrace_json(*invite, "pilot", "--count", 3, "--url", "https://lab.example.org")
    assert [each["link"] for each in made] == [
        f"https://lab.example.org/#invite={each['invite']}" for each in made
    ]
    assert len(simtrace_json("study", "status", store)) == 3
    assert simtrace_json("study", "status", store, "other") == []

    orders = [json.loads(row["seeds"]) for row in query(store, "SELECT seeds FROM participants")]
    assert all(sorted(order) == list(range(10, 30)) for order in orders)
    assert len({tuple(order) for order in orders}) == 3
    file = store.parent / "invite"
    file.write_text(made[0]["invite"])
    with Participant(file, start_daemon("--require-invites")).agree() as person:
        assert [person.play()[0], person.play()[0]] == orders[0][:2]


def test_withdrawing_leaves_no_byte_of_the_persons_episodes(store, start_daemon):
    add_study(store, "seeds = 1-3", "size = 32x18")
    leaver, stayer = enrol(store, "--count", 2)
    daemon = start_daemon()
    person = Participant(leaver, daemon).agree()
    person.play(settings='{"mouse":"a telltale mouse"}')
    played = scalar(store, "SELECT episode_id FROM episodes")
    simtrace("replay", store, played)
    simtrace("replay", store, "last")
    with Participant(stayer, daemon).agree() as other:
        other.play()
    person.start()
    researcher = Client(daemon.address)
    branch = researcher.join(from_episode_id=played, from_frame=1)
    branch.step(Action(), Action())
    wait_for(lambda: scalar(store, "SELECT count(*) FROM episodes") == 6)
    theirs = query(store, "SELECT episode_id FROM episodes WHERE client_name != ?", stayer.name)

    with closing(sqlite3.connect(store / "simtrace.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM episodes").fetchall()
        failure = simtrace("study", "withdraw", store, leaver.name, status=1).stderr
        assert "another program is reading" in failure and "again" in failure
    assert b"telltale" in all_bytes(store)
    simtrace("study", "withdraw", store, leaver.name)
    assert person.wait_disconnected()["code"] == "not_invited"
    assert branch.wait_closed()["code"] == "incomplete"

    kept = scalar(store, "SELECT episode_id FROM episodes")
    assert [folder.name for folder in (store / "episodes").iterdir()] == [kept]
    stored = all_bytes(store)
    assert kept.encode() in stored and b"telltale" not in stored
    assert len(theirs) == 5 and not any(row["episode_id"].encode() in stored for row in theirs)
    assert status_of(store, leaver)["state"] == "withdrawn"
    simtrace("validate", store)
    with Participant(stayer, daemon) as other:
        assert other.play() == (2, "goal")
    assert simtrace_json("study", "withdraw", store, stayer.name)["episodes_deleted"] == 2

    daemon.stop()
    daemon = start_daemon()
    simtrace("study", "invite", store, "--native", "--replace", leaver.name, status=2)
    assert "no such participant" in simtrace("study", "withdraw", store, "x", status=2).stderr
    with pytest.raises(Disconnected, match="withdrawn"):
        Participant(leaver, daemon)
    leaver.write_text(simtrace("invite", store, leaver.name).stdout)
    with pytest.raises(Disconnected, match="withdrawn"):
        Participant(leaver, daemon)


def test_a_study_of_a_newer_simulation_is_refused(store, start_daemon):
    add_study(store, "seeds = 1")
    (file,) = enrol(store)
    tamper(store, "UPDATE studies SET sim_version = sim_version + 1")
    with Participant(file, start_daemon("--require-invites")).agree() as person:
        assert "newer version" in person.join(**ROUND).closed["message"]


def test_settings_can_be_replaced_only_by_an_object_and_while_playing(store, start_daemon):
    with Client(start_daemon("--no-capture").address) as client:
        seat = client.join()
        seat.step(Action())
        client.send("settings", {"seat": seat.number, "settings": '{"ping_ms":4}'})
        seat.abort()
        client.send("settings", {"seat": seat.number, "settings": '{"ping_ms":5}'})
        client.send("settings", {"seat": seat.number, "settings": "["})
        assert client.wait_disconnected()["code"] == "bad_message"
    assert scalar(store, "SELECT settings FROM episodes") == '{"ping_ms":4}'


def test_the_example_works_and_a_faulty_scenario_names_both_lines(store, start_daemon, tmp_path):
    file = shutil.copy(ROOT / "docs/examples/pilot.study", tmp_path)
    assert len(simtrace_json("study", "new", store, file)["seeds"]) == 10
    assert (
        "already has a study named pilot" in simtrace("study", "new", store, file, status=2).stderr
    )
    with Participant(*enrol(store), start_daemon("--require-invites")).agree() as person:
        assert person.start().abort()["code"] == "saved"

    bad = tmp_path / "bad.study"
    (tmp_path / "odd.lua").write_text(DASH.replace("  World:Add", "assert(seed < 3) World:Add"))
    (tmp_path / "idle.lua").write_text("")
    for scenario, cause in [("odd.lua", "seed 3 cannot be played: odd.lua:3"), ("mase", "maze")]:
        bad.write_text(f"seeds = 1-3\nscenario = {scenario}\nconsent = May we?")
        message = simtrace("study", "new", store, bad, status=2).stderr
        assert "bad.study:2: " in message and cause in message
    bad.write_text("seeds = 1-3\nretries = few")
    assert "bad.study:2: " in simtrace("study", "new", tmp_path / "new", bad, status=2).stderr
    assert not (tmp_path / "new").exists()
    assert scalar(store, "SELECT count(*) FROM studies") == 1
