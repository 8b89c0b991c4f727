"""What a study promises still holds when its store is backed up, restored, or short of space."""

import shutil

import pytest

from harness import query, scalar, simtrace, simtrace_json
from limits import constant
from participant import ROUND, Participant, add_study, enrol, status_of
from protocol_client import Disconnected
from sealed_client import SealedClient


@pytest.fixture
def pilot(store):
    add_study(store, "seeds = 1-2", "capture = no")
    return store


def test_no_round_starts_on_a_disk_that_is_nearly_full(pilot, start_daemon):
    (file,) = enrol(pilot)
    with Participant(file, start_daemon("--min-free", 2**31 - 1)).agree() as person:
        assert person.refusal() == "no_space"
        assert (person.place["stage"], person.place["attempt"]) == ("ready", 1)


def test_a_link_that_is_newer_than_the_database_is_no_ordinary_invite(
    pilot, start_daemon, tmp_path
):
    shutil.copy(pilot / "simtrace.db", tmp_path / "earlier.db")
    (file,) = enrol(pilot)
    shutil.copy(tmp_path / "earlier.db", pilot / "simtrace.db")
    with pytest.raises(Disconnected, match="does not know"):
        SealedClient(file, start_daemon().address)


def test_an_import_does_not_bring_a_withdrawn_person_back(pilot, start_daemon, tmp_path):
    leaver, stayer = enrol(pilot, "--count", 2)
    daemon = start_daemon()
    for file in (stayer, leaver):
        with Participant(file, daemon).agree() as person:
            person.play()
    simtrace("replay", pilot, "last")
    simtrace("replay", pilot, "last")
    simtrace("backup", pilot, tmp_path / "backup")
    assert simtrace_json("study", "withdraw", pilot, leaver.name)["episodes_deleted"] == 3
    simtrace("delete", pilot, "last")

    assert "left out 3 episodes" in simtrace("import", pilot, tmp_path / "backup").stderr
    assert query(pilot, "SELECT client_name FROM episodes") == [{"client_name": stayer.name}]


def test_looking_at_a_backup_leaves_it_a_backup(pilot, tmp_path):
    revoked, invited = enrol(pilot, "--count", 2)
    simtrace("revoke", pilot, revoked.name)
    backup = tmp_path / "backup"
    simtrace("backup", pilot, backup)
    assert [status_of(backup, f)["state"] for f in (revoked, invited)] == ["revoked", "invited"]
    assert simtrace_json("invites", backup) == [
        {"name": invited.name, "watch": False, "seats": 1, "connections": 0, "playing": 0}
    ]
    simtrace("backup", pilot, backup)


def test_a_participant_cannot_keep_the_server_building_worlds(pilot, start_daemon):
    (file,) = enrol(pilot)
    daemon = start_daemon()
    with Participant(file, daemon).agree() as person:
        started = 0
        while (seat := person.join(**ROUND)).joined:
            seat.abort()
            started += 1
            assert started < 1000
    assert started >= constant("ROUNDS_BURST") and seat.closed["code"] == "busy"


def test_a_large_database_is_not_written_anew_under_someone_who_is_playing(pilot, start_daemon):
    leaver, stayer = enrol(pilot, "--count", 2)
    daemon = start_daemon()
    with Participant(leaver, daemon).agree() as person:
        person.play()
    with Participant(stayer, daemon).agree() as other:
        seat = other.start()
        with (pilot / "simtrace.db").open("r+b") as database:
            database.truncate(constant("SCRUB_WHILE_PLAYING_MAX_BYTES") + 4096)
        refusal = simtrace("study", "withdraw", pilot, leaver.name, status=1).stderr
        assert "when nobody is playing" in refusal
        assert (
            scalar(pilot, "SELECT count(*) FROM episodes WHERE client_name = ?", leaver.name) == 0
        )
        assert seat.abort()["code"] == "saved"
    simtrace("study", "withdraw", pilot, leaver.name)
