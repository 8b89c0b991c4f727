"""Interleaved rows, the space that `delete` gives back, and the size of a private daemon's log."""

import shutil
import subprocess

import pytest

from format_1 import rewrite_as_format_1
from harness import SIMTRACE, query, run, scalar, simtrace, simtrace_json, tamper, wait_for

CROWD = 24
VIEWS = {
    "frames": "frame_data",
    "events": "event_data",
    "action_rows": "action_data",
    "actor_pose_ranges": "pose_range_data",
}
EMPTY_STORE_BYTES = 300_000


def database_bytes(store):
    return sum((store / name).stat().st_size for name in ("simtrace.db", "simtrace.db-wal"))


def assert_whole(store, episodes):
    assert simtrace_json("validate", store)["episodes"] == episodes
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == episodes
    for view, table in VIEWS.items():
        shown = " WHERE event != ''" if view == "events" else ""  # the others are of tasks
        count = scalar(store, f"SELECT count(*) FROM {table}{shown}")
        assert scalar(store, f"SELECT count(*) FROM {view}") == count > 0


def test_a_crowds_interleaved_rows_read_and_delete_like_any(store, start_daemon, spawn):
    daemon = start_daemon("--no-capture")
    bots = ("bots", "--server", daemon.address, "--scenario", "arena", "--set", "pawns=2")
    simtrace(*bots, "--episodes", 2, "--set", "seconds=4")
    realtime = (*bots, "--pace", "realtime", "--set", "seconds=3")
    early = spawn(SIMTRACE, *realtime, "--episodes", 2, "--seed", 10)
    wait_for(lambda: scalar(store, "SELECT count(*) FROM episodes") == 4)
    simtrace(*realtime, "--episodes", CROWD, "--seed", 20)
    assert early.wait() == 0
    for table in VIEWS.values():
        assert scalar(store, f"SELECT count(*) FROM {table} WHERE row_key >> 32") > 0
    assert_whole(store, CROWD + 4)

    some = "SELECT sim_frame FROM frames WHERE episode_id = ? AND sim_frame BETWEEN 10 AND 39"
    last = scalar(store, "SELECT max(episode_id) FROM episodes")
    assert [row["sim_frame"] for row in query(store, some, last)] == list(range(10, 40))
    of_match = "SELECT * FROM match_actions JOIN episodes USING (match_id) WHERE episode_id = ?"
    of_seed = "SELECT * FROM frames JOIN episodes USING (episode_id) WHERE seed = ?"
    for sql in (some, some.replace("FROM frames", "FROM events"), of_match, of_seed):
        plan = "\n".join(row["detail"] for row in query(store, f"EXPLAIN QUERY PLAN {sql}", last))
        assert "_frame=?)" in plan and "SCAN" not in plan

    simtrace("delete", store, "--where", "episode_key % 3 = 0")
    tamper(store, "DELETE FROM episodes WHERE episode_id = ?", last)
    assert "--leftovers" in simtrace("validate", store, status=1).stdout
    assert simtrace_json("delete", store, "--leftovers")["rows"] >= 90
    assert_whole(store, scalar(store, "SELECT count(*) FROM episodes"))
    simtrace("delete", store, "--all")
    for table in (*VIEWS.values(), "actor_poses", "episode_spans", "pose_spans", "action_spans"):
        assert not query(store, f"SELECT 1 FROM {table}")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """One episode that takes several steps to delete, and then a short one."""
    store = tmp_path_factory.mktemp("space") / "runs"
    flags = ("--episodes", 1, "--no-capture", "--bot", "explore", "--scenario", "arena")
    simtrace("collect", store, *flags, "--match-size", 1, "--set", "seconds=700")
    simtrace("collect", store, *flags, "--match-size", 1, "--set", "seconds=1", "--seed", 1)
    assert scalar(store, "SELECT max(frame_count) FROM episodes") > 20_000
    return store


@pytest.mark.parametrize("situation", ["idle", "daemon", "format 1", "deleted with SQL"])
def test_delete_shrinks_the_files(recorded, store, start_daemon, situation):
    shutil.copytree(recorded, store)
    if situation == "format 1":
        rewrite_as_format_1(store)
    assert (store / "simtrace.db").stat().st_size > 5 * EMPTY_STORE_BYTES
    if situation == "daemon":
        start_daemon()
    if situation == "deleted with SQL":
        tamper(store, "DELETE FROM episodes WHERE seed = 0")
        simtrace("delete", store, "--leftovers")
    else:
        simtrace("delete", store, "--where", "seed = 0")
    assert database_bytes(store) < EMPTY_STORE_BYTES
    assert simtrace_json("validate", store)["episodes"] == 1


@pytest.mark.parametrize("reader", ["replay", "branch"])
def test_an_episode_stays_while_its_rows_are_being_played(
    recorded, store, start_daemon, spawn, reader
):
    shutil.copytree(recorded, store)
    long = scalar(store, "SELECT episode_id FROM episodes WHERE seed = 0")
    start_daemon()
    slowly = ("--size", "640x360", "--capture-every", 1)
    if reader == "replay":
        spawn(SIMTRACE, "replay", store, long, *slowly)
    else:
        spawn(SIMTRACE, "collect", store, "--from", f"{long}@20000", "--episodes", 1, *slowly)
    wait_for(lambda: scalar(store, "SELECT count(*) FROM episodes") == 3)
    assert "a replay or branch of it" in simtrace("delete", store, long, status=1).stderr


def test_an_edited_span_does_not_hold_up_a_deletion(store):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    tamper(store, "UPDATE episode_spans SET end_frame = 2000000000, interleaved_from = 0")
    simtrace("delete", store, "last")
    assert not query(store, "SELECT 1 FROM frame_data UNION ALL SELECT 1 FROM episode_spans")


def test_a_nearly_full_disk_gets_a_whole_upgrade_or_none(store, tmp_path):
    if subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0:
        pytest.skip("mounts are not allowed here")
    simtrace("collect", store, "--episodes", 8, "--no-capture", "--scenario", "movers")
    rewrite_as_format_1(store)
    before = (store / "simtrace.db").read_bytes()
    (small := tmp_path / "small").mkdir()
    outcomes = set()
    for percent in range(120, 260, 15):
        script = f"""mount -t tmpfs -o size={len(before) * percent // 100} none {small} &&
            cp -a {store} {small}/runs || exit 9
            {SIMTRACE} delete {small}/runs last ||
            cmp {store}/simtrace.db {small}/runs/simtrace.db"""
        complaint = run("unshare", "-Urm", "sh", "-c", script).stderr
        assert not complaint or "disk is full. It is left in format 1" in complaint
        outcomes.add(bool(complaint))
    assert outcomes == {False, True}


def test_the_next_daemon_finishes_a_deletion_that_a_crash_interrupted(
    recorded, store, start_daemon
):
    shutil.copytree(recorded, store)
    pending = "INSERT INTO pending_deletions SELECT episode_key, match_id FROM episodes"
    tamper(store, f"{pending} WHERE seed = 0")
    tamper(store, "DELETE FROM episodes WHERE seed = 0")
    simtrace("backup", store, store.parent / "backup")
    for each in (store, store.parent / "backup"):
        assert simtrace_json("validate", each)["episodes"] == 1
    start_daemon()
    wait_for(lambda: (store / "simtrace.db").stat().st_size < EMPTY_STORE_BYTES)
    assert scalar(store, "SELECT count(*) FROM frame_data") == 30


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1), (2, 1, 3)])
def test_a_scene_stays_until_its_last_episode_goes(store, order):
    for _ in order:
        simtrace("collect", store, "--episodes", 1, "--no-capture", "--set", "seconds=0.2")
        if order[0] == 2 and scalar(store, "SELECT count(*) FROM episodes") == 2:
            rewrite_as_format_1(store)
    for key in order:
        assert scalar(store, "SELECT count(*) FROM scenes") == 1
        simtrace("delete", store, "--where", f"episode_key = {key}")
    assert not query(store, "SELECT 1 FROM scenes UNION SELECT 1 FROM scene_reuses")


def test_a_private_daemons_log_keeps_its_newest_lines(store):
    store.mkdir()
    log = store / "simtraced.log"
    log.write_text("".join(f"line {number}\n" for number in range(200_000)))
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    lines = log.read_text().splitlines()
    assert 400_000 < log.stat().st_size <= 1 << 19
    assert lines == [f"line {number}" for number in range(200_000 - len(lines), 200_000)]
