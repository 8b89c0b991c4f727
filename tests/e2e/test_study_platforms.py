"""A study's platform id, completion address and time limit, and stalls and silent drops."""

import time

import pytest

from harness import query, scalar, simtrace, simtrace_json, wait_for
from participant import ROUND, Participant, WebParticipant, add_study, enrol, status_of
from protocol_client import PROTOCOL, Action, Disconnected
from web_client import Gateway

ID = "5f1c0ffee-telltale"


def holders_of_id(folder):
    return [p.name for p in folder.rglob("*") if p.is_file() and ID.encode() in p.read_bytes()]


def arrive(file, daemon, platform_id=ID):
    person = Participant(file, daemon)
    person.place = None
    person.send("platform_id", {"id": platform_id})
    person.wait(lambda: person.place or person.goodbye)
    return person


def test_an_id_is_kept_only_if_asked_for_and_agreed_to(store, start_daemon):
    add_study(store, "seeds = 1", "capture = no", name="plain")
    add_study(store, "seeds = 1", "capture = no", "platform_id = PROLIFIC_PID")
    (unasked,), (decliner, late) = enrol(store, "plain"), enrol(store, "pilot", "--count", 2)
    daemon = start_daemon()
    with arrive(unasked, daemon).agree() as person:
        person.play()
    with arrive(decliner, daemon) as person:
        person.send("consent", {"agree": False})
        person.wait_stage("declined")
    Participant(late, daemon).agree().close()
    assert holders_of_id(store) == []

    agreed_utc = status_of(store, late)["consent_utc"]
    arrive(late, daemon).wait_stage("ready").close()
    row = status_of(store, late)
    assert (row["platform_id"], row["consent_utc"]) == (ID, agreed_utc)


def test_an_id_stays_out_of_exports_and_goes_with_a_withdrawal(store, start_daemon, tmp_path):
    address = "http://127.0.0.1:9/done?cc={code}&id={platform_id}"
    add_study(store, "seeds = 1", "size = 32x18", "platform_id = id", f"completion_url = {address}")
    (file,) = enrol(store)
    daemon = start_daemon()
    with arrive(file, daemon).wait_stage("consent") as person:
        rival = arrive(file, daemon, "someone else")
        assert person.agree().place["completion_url"] == ""
        assert rival.wait_disconnected()["code"] == "other_person"
        person.play()
        code = person.place["completion_code"]
        assert person.place["completion_url"] == address.format(code=code, platform_id=ID)
    daemon.stop()
    daemon = start_daemon()
    assert arrive(file, daemon, "someone else").goodbye["code"] == "other_person"

    out = tmp_path / "out"
    out.mkdir()
    for kind in ("episodes", "webdataset", "evidence"):
        simtrace("export", kind, store, out / kind)
    simtrace("export", "bundle", store, out / "a.bundle")
    simtrace("report", store, out / "report")
    simtrace("import", out / "copy", out / "a.bundle")
    assert holders_of_id(out) == [] and holders_of_id(store)

    simtrace("study", "withdraw", store, file.name)
    assert holders_of_id(store) == [] and status_of(store, file)["platform_id"] is None
    daemon.stop()
    with pytest.raises(Disconnected, match=r"withdrawn from the study.*need not do"):
        Participant(file, start_daemon())


def test_no_round_starts_after_the_time_limit_and_one_that_has_is_finished(store, start_daemon):
    add_study(store, "seeds = 1-3", "capture = no", "time_limit = 1.5 s")
    daemon = start_daemon()

    def agree_and(act):
        """A busy machine may let the time run out first. Someone new then takes the turn."""
        (file,) = enrol(store)
        person = Participant(file, daemon)
        assert person.place["time_left_s"] == 2
        person.send("consent", {"agree": True})
        person.wait(lambda: person.place["stage"] != "consent")
        if seat := act(person):
            return file, person, seat
        person.close()
        return None

    def start(person):
        seat = person.start()
        return not seat.closed and seat

    def wait_unplayed(person):
        return person.join(**ROUND).wait_closed()["code"] == "empty"

    player, person, seat = wait_for(lambda: agree_and(start))
    idler, other, _ = wait_for(lambda: agree_and(wait_unplayed))
    with person, other:
        assert other.wait_stage("finished").place["out_of_time"]
        assert other.place["completion_code"] == "" and other.refusal() == "finished"

        assert status_of(store, player)["state"] == "connected"
        seat.act(*[Action(forward=1)] * 60)
        assert seat.wait_closed()["end_reason"] == "goal"
        code = person.wait_stage("finished").place["completion_code"]
    daemon.stop()
    assert Participant(player, start_daemon()).place["out_of_time"]
    rows = [status_of(store, file) for file in (player, idler)]
    assert [(row["state"], row["rounds_done"], row["completion_code"]) for row in rows] == [
        ("out_of_time", 1, code),
        ("out_of_time", 0, None),
    ]


def test_a_second_of_filled_frames_interrupts_a_round_at_once(store, start_daemon):
    add_study(store, "seeds = 1", "retries = 1", "capture = no")
    (file,) = enrol(store)
    with Participant(file, start_daemon()).agree() as person:
        seat = person.join(**ROUND)
        seat.act(Action())
        closed = seat.wait_closed()
        assert (closed["code"], closed["frame_count"]) == ("incomplete", 31)
        assert "stalled" in closed["message"]

        # Two stalls of 20 frames, with one action between them.
        seat = person.join(**ROUND)
        seat.act(Action(), first_frame=21)
        seat.act(Action(), first_frame=0)
        assert seat.wait_closed()["frame_count"] == 32

        # One is let pass.
        seat = person.join(**ROUND)
        seat.act(*[Action(forward=1)] * 40, first_frame=21)
        seat.act(Action(), first_frame=0)
        assert seat.wait_closed()["filled_frames"] == 20
    wait_for(lambda: status_of(store, file)["state"] == "finished")
    assert [row["counted"] for row in query(store, "SELECT counted FROM episodes")] == [0, 0, 1]
    assert status_of(store, file)["interrupted"] == 2
    assert scalar(store, "SELECT sum(retries_used) FROM participants") == 0


def test_a_page_holds_its_link_only_while_it_answers_pings(store, spawn):
    gateway = Gateway(spawn, store)
    add_study(store, "seeds = 1", "capture = no")

    def holds_link():
        """False also if a busy machine has kept the hidden tab from answering."""
        (made,) = simtrace_json("study", "invite", store)
        with WebParticipant(gateway, made["invite"], hello=False) as hidden_tab:
            hidden_tab.send("hello", {"protocol": PROTOCOL, "timeout_s": 1})
            hidden_tab.wait_stage("consent")
            with WebParticipant(gateway, made["invite"]) as new_tab:
                new_tab.wait(lambda: new_tab.place)
                until = time.monotonic() + 3
                while time.monotonic() < until:
                    hidden_tab.poll(20)
                    new_tab.poll(20)
                if new_tab.place["stage"] != "elsewhere":
                    return False
                # Any page is dropped after 30 seconds.
                return new_tab.wait(lambda: new_tab.place["stage"] == "consent", 20)

    wait_for(holds_link)
