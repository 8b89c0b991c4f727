"""A withdrawn person's actions stay out of the store, by whatever way they would come back."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from format_1 import rewrite_as_format_1
from harness import (
    SANITIZE_FLAGS,
    SIMTRACE,
    SIMTRACED,
    Daemon,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
    tamper,
)
from participant import ROUND, Participant, add_study, enrol
from protocol_client import Action, Client
from simtrace import Dataset


def play(file, daemon, turn):
    """Looks left and right by `turn` for 20 frames, and walks to the goal."""
    with Participant(file, daemon).agree() as person:
        seat = person.join(**ROUND)
        seat.act(
            *[Action(yaw=turn * (-1) ** n) for n in range(20) if turn], *[Action(forward=1)] * 40
        )
        assert seat.wait_closed()["code"] == "saved"
    return scalar(daemon.store, "SELECT episode_id FROM episodes WHERE client_name = ?", file.name)


def newest(store):
    return scalar(store, "SELECT episode_id FROM episodes ORDER BY episode_key DESC LIMIT 1")


def replay(store, episode):
    simtrace("replay", store, episode)
    return newest(store)


def replay_inputs(store, trajectory, *flags, seed=1, status=0):
    world = ("--scenario", store.parent / "dash.lua", "--seed", seed)
    return simtrace("replay", store, "--inputs", trajectory, *world, *flags, status=status)


def branch(daemon, episode, frame):
    seat = Client(daemon.address).join(from_episode_id=episode, from_frame=frame)
    seat.step(*[Action(forward=1, right=0.25)] * 40)
    assert seat.wait_closed()["code"] == "saved"
    return newest(daemon.store)


def stored(store):
    return {row["episode_id"] for row in query(store, "SELECT episode_id FROM episodes")}


def withdraw(store, name):
    return simtrace_json("study", "withdraw", store, name)["episodes_deleted"]


class Study:
    """A leaver and a stayer have played one round, and each has been replayed twice over."""

    def __init__(self, folder, turns):
        self.store = store = folder / "runs"
        add_study(store, "seeds = 1", "size = 16x9")
        files = enrol(store, "--count", 2)
        self.leaver = files[0].name
        command = [SIMTRACED, store, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                daemon = Daemon(process, store)
                self.played, other = (play(f, daemon, t) for f, t in zip(files, turns, strict=True))
                self.replay = replay(store, self.played)
                self.second_replay = replay(store, self.replay)
                self.branch = branch(daemon, self.replay, 3)
                self.others = [other, replay(store, other)]
                self.others.append(replay(store, self.others[1]))
            finally:
                process.terminate()
        simtrace("export", "episodes", store, folder / "export", self.played)
        self.trajectory = folder / "export" / self.played / "trajectory.jsonl"

    def copy(self, store):
        shutil.copytree(self.store, store)
        for script in self.store.parent.glob("*.lua"):
            shutil.copy(script, store.parent)
        return store


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("study"), turns=(0.5, 0.25))


def bundle(source, file, *episodes):
    simtrace("export", "bundle", source, file, *episodes)
    return file


def assert_left_out(store, *sources, count=1):
    before = stored(store)
    assert f"left out {count} episode" in simtrace("import", store, *sources).stderr
    assert stored(store) == before


@pytest.mark.parametrize("kind", ["bundle", "episodes"])
def test_a_descendant_is_left_out_without_its_parent(study, store, tmp_path, kind):
    assert withdraw(study.copy(store), study.leaver) == 4
    assert stored(store) == set(study.others)
    for episode in (study.replay, study.second_replay, study.branch):
        simtrace("export", kind, study.store, tmp_path / episode, episode)
        assert_left_out(store, tmp_path / episode)


def test_descendants_that_were_made_elsewhere_are_left_out(study, store, tmp_path, spawn):
    elsewhere = study.copy(tmp_path / "elsewhere")
    daemon = Daemon(spawn(SIMTRACED, elsewhere, "--listen", "127.0.0.1:0"), elsewhere)
    unseen = replay(elsewhere, study.second_replay)
    theirs = [replay(elsewhere, unseen), branch(daemon, unseen, 19)]
    for seed in (1, 2):
        replay_inputs(elsewhere, study.trajectory, seed=seed, status=seed - 1)
        theirs.append(newest(elsewhere))
    others = replay(elsewhere, replay(elsewhere, study.others[2]))
    withdraw(study.copy(store), study.leaver)
    assert len(set(theirs)) == 4
    for episode in theirs:
        assert_left_out(store, bundle(elsewhere, tmp_path / episode, episode))
    everything = {"include_input_replay": True, "include_uncounted": True, "sensors": ()}
    together = [[elsewhere, store], [bundle(elsewhere, tmp_path / "all"), store]]
    for sources in [] if SANITIZE_FLAGS else together:  # Python cannot load a sanitized library
        kept = set(Dataset(sources, **everything).episode_ids)
        assert {*study.others, others} < kept and len(kept) == 5
    assert (
        simtrace_json("import", store, bundle(elsewhere, tmp_path / "b", others))["imported"] == 1
    )


def test_a_file_of_their_inputs_is_erased_and_not_recorded_again(study, store):
    replay_inputs(study.copy(store), study.trajectory)
    assert withdraw(store, study.leaver) == 5
    assert "has withdrawn" in replay_inputs(store, study.trajectory, status=2).stderr
    assert stored(store) == set(study.others)


@pytest.mark.parametrize("by_sql", [False, True])
def test_withdrawal_reaches_past_deleted_episodes(study, store, tmp_path, by_sql):
    study.copy(store)
    for episode in (study.played, study.replay):
        if by_sql:
            tamper(store, "DELETE FROM episodes WHERE episode_id = ?", episode)
        else:
            simtrace("delete", store, episode)
    shutil.copytree(
        study.store / "episodes" / study.played, store / "orphaned" / f"{study.played}.2"
    )
    assert withdraw(store, study.leaver) == 2
    assert stored(store) == {path.name for path in store.glob("*/episode_*")} == set(study.others)
    simtrace("validate", store)
    assert study.played.encode() not in (store / "simtrace.db").read_bytes()
    assert_left_out(store, bundle(study.store, tmp_path / "bundle", study.second_replay))


def test_images_that_a_crash_left_without_rows_are_erased(study, store):
    study.copy(store)
    theirs = study.played + "77"
    others = {
        theirs.replace("_human_", "_bot_"),
        re.sub(r"_s\d+_", "_s999_", theirs),
        re.sub(r"episode_\d{4}", "episode_2001", theirs),
    }
    for name in (theirs, *others):
        shutil.copytree(store / "episodes" / study.played, store / "orphaned" / name)
    withdraw(store, study.leaver)
    assert {path.name for path in store.glob("*/episode_*")} == others | set(study.others)


def test_someone_who_played_exactly_alike_keeps_their_replays(store, tmp_path):
    (tmp_path / "study").mkdir()
    study = Study(tmp_path / "study", turns=(0, 0))
    study.copy(store)
    simtrace("delete", store, study.others[1])
    assert withdraw(store, study.leaver) == 4
    simtrace("delete", store, "--all")
    simtrace("import", store, study.store)
    assert stored(store) == set(study.others)


def withdraw_in_format_1(study, store, kept):
    """Leaves the store as if the episodes in `kept` had been imported again afterwards."""
    gone = {study.played, study.replay, study.second_replay, study.branch} - set(kept)
    simtrace("delete", study.copy(store), *gone, study.others[1])
    now = "strftime('%Y-%m-%dT%H:%M:%fZ')"
    tamper(
        store, f"UPDATE participants SET withdrawn_utc = {now} WHERE participant = ?", study.leaver
    )
    rewrite_as_format_1(store)


@pytest.mark.parametrize("came_back", ["replay", "second_replay"])
def test_a_second_withdrawal_erases_what_came_back_in_format_1(study, store, came_back):
    withdraw_in_format_1(study, store, [getattr(study, came_back)])
    assert withdraw(store, study.leaver) == 1
    assert stored(store) == {study.others[0], study.others[2]}


def test_a_withdrawal_in_format_1_bars_later_imports(study, store, tmp_path):
    withdraw_in_format_1(study, store, [])
    for episode in (study.replay, study.second_replay, study.branch):
        assert_left_out(store, bundle(study.store, tmp_path / episode, episode))
    elsewhere = study.copy(tmp_path / "elsewhere")
    rewrite_as_format_1(elsewhere)
    replay_inputs(elsewhere, study.trajectory)
    simtrace("import", store, elsewhere)
    assert stored(store) == set(study.others)


@pytest.mark.parametrize("in_format_1", [False, True])
def test_the_anonymous_sample_of_evidence_is_still_theirs(study, store, tmp_path, in_format_1):
    out = tmp_path / "evidence"
    simtrace("export", "evidence", study.store, out, "--episode", study.played, "--no-video")
    if in_format_1:
        withdraw_in_format_1(study, store, [])
    else:
        simtrace("delete", study.copy(store), study.played)
        assert simtrace_json("import", store, out / "sample")["imported"] == 1
        assert withdraw(store, study.leaver) == 4
    assert_left_out(store, out / "sample")


def test_rows_that_were_deleted_with_sql_in_format_1_are_erased(study, store):
    rewrite_as_format_1(study.copy(store))
    tamper(store, "DELETE FROM episodes WHERE episode_id = ?", study.played)
    assert withdraw(store, study.leaver) == 3
    assert {path.name for path in store.glob("episodes/*")} == set(study.others)
    frames = scalar(store, "SELECT count(*) FROM frame_rows")
    assert frames == scalar(store, "SELECT sum(frame_count) FROM episodes")


def pad(store, megabytes):
    """Beyond SQLite's cache, so that VACUUM's copy needs a file."""
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        database.execute(f"CREATE TABLE padding AS SELECT zeroblob({megabytes} << 20)")


@pytest.mark.parametrize("command", ["withdraw", "sort"])
def test_no_row_goes_to_the_temporary_folder(study, store, tmp_path, command):
    pad(study.copy(store), 20)
    (temporary := tmp_path / "temporary").mkdir()
    os.utime(temporary, (0, 0))
    environment = {**os.environ, "TMPDIR": str(temporary), "SQLITE_TMPDIR": str(temporary)}
    if command == "withdraw":
        simtrace("study", "withdraw", store, study.leaver, env=environment)
    else:
        sql = "SELECT count(DISTINCT printf('%200d %d', a.rowid, b.sim_frame)) FROM"
        tables = "(SELECT row_number() OVER () AS rowid FROM frames, episodes) AS a, frames AS b"
        simtrace("sql", store, f"{sql} {tables}", env=environment)
    assert temporary.stat().st_mtime == 0 and not list(store.glob("*temp*"))


def test_a_disk_without_room_for_the_copy_is_reported_and_costs_nothing(study, store, tmp_path):
    if subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0:
        pytest.skip("mounts are not allowed here")
    pad(study.copy(store), 20)
    (small := tmp_path / "small").mkdir()
    script = f"""mount -t tmpfs -o size=32m none {small} && cp -a {store} {small}/runs || exit 9
        {SIMTRACE} study withdraw {small}/runs {study.leaver}
        status=$?; cp -a {small}/runs {tmp_path}/after; exit $status"""
    complaint = run("unshare", "-Urm", "sh", "-c", script, status=1).stderr
    assert "disk is full" in complaint and "free space of twice its size" in complaint
    after = tmp_path / "after"
    assert stored(after) == set(study.others)
    simtrace("validate", after)
    assert withdraw(after, study.leaver) == 0
