"""simtraced's life: starting, serving under load, stopping, crashing."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import (
    PATIENCE_S,
    SANITIZE_FLAGS,
    SIMTRACE,
    SIMTRACED,
    is_running,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
    wait_for,
)


def start_realtime_bots(spawn, daemon, count, *flags):
    """Noisy bots that go on until they are stopped."""
    return spawn(
        SIMTRACE,
        "bots",
        "--server",
        daemon.address,
        "--count",
        count,
        "--episodes",
        10**6,
        "--pace",
        "realtime",
        "--noise",
        1,
        *flags,
        stderr=subprocess.PIPE,
    )


def episode_count(store, condition):
    return scalar(store, f"SELECT count(*) FROM episodes WHERE {condition}")


def assert_rows_and_files_agree(store):
    disagreeing = """
        frame_count != (SELECT count(*) FROM frames WHERE episode_id = episodes.episode_id)
        OR capture_frames + capture_dropped
           != iif(capture_every, (frame_count - 1) / capture_every + 1, 0)
        OR capture_dropped
           != (SELECT total(dropped) FROM captures WHERE episode_id = episodes.episode_id)"""
    assert episode_count(store, disagreeing) == 0
    named = query(store, "SELECT rgb_path, depth_path FROM captures WHERE NOT dropped")
    assert {store / path for row in named for path in row.values()} == set(
        store.glob("episodes/**/*.png")
    )


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "stop"])
def test_a_clean_stop_saves_the_running_episodes(store, tmp_path, start_daemon, spawn, how):
    daemon = start_daemon("--size", "32x18", process_group=0)
    workers = daemon.status()["capture"]["worker_pids"]
    bots = start_realtime_bots(spawn, daemon, 5)
    wait_for(lambda: episode_count(store, "status = 'recording'") == 5)
    if how == "stop":
        simtrace("stop", store)
    else:
        # As Ctrl-C and service managers do, to the workers too.
        os.killpg(daemon.process.pid, how)
    assert daemon.process.wait(PATIENCE_S) == 0

    assert not any(map(is_running, workers))
    assert "the server was stopped" in bots.communicate(timeout=PATIENCE_S)[1]
    assert bots.returncode == 1
    # The database file alone holds everything.
    shutil.copy(store / "simtrace.db", tmp_path)
    assert episode_count(tmp_path, "status != 'complete'") == 0
    assert episode_count(tmp_path, "end_reason = 'manual_abort'") == 5
    assert_rows_and_files_agree(store)


def test_what_a_crash_leaves_is_marked_incomplete_at_the_next_start(store, start_daemon, spawn):
    daemon = start_daemon("--size", "32x18")
    simtrace("bots", "--server", daemon.address, "--episodes", 3, "--tag", "saved")
    workers = daemon.status()["capture"]["worker_pids"]
    start_realtime_bots(spawn, daemon, 5)
    wait_for(lambda: episode_count(store, "status = 'recording'") == 5)
    daemon.kill()
    wait_for(lambda: not any(map(is_running, workers)))
    interrupted = episode_count(store, "status = 'recording'")
    never_stored = store / "episodes" / "episode_20260101T000000000Z_bot_s1_00" / "rgb"
    never_stored.mkdir(parents=True)
    (never_stored / "000000.png").write_bytes(b"half an image")
    (store / "episodes" / "notes").mkdir()

    start_daemon()
    assert episode_count(store, "status = 'incomplete'") == interrupted > 0
    assert episode_count(store, "status = 'complete' AND tag = 'saved'") == 3
    assert_rows_and_files_agree(store)
    assert (store / "episodes" / "notes").exists()
    assert (store / "orphaned" / never_stored.parent.name / "rgb" / "000000.png").exists()
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == episode_count(store, "1")


def test_nothing_is_reported_as_saved_into_a_store_that_has_gone(store, tmp_path, start_daemon):
    daemon = start_daemon("--size", "16x9", stderr=subprocess.PIPE)
    store.rename(tmp_path / "moved")
    summary = simtrace_json("bots", "--server", daemon.address, "--episodes", 2, status=1)
    assert summary.get("episodes", 0) == 0
    assert f"{store} has been moved or deleted" in daemon.process.communicate(timeout=PATIENCE_S)[1]
    assert daemon.process.returncode == 1
    assert not store.exists()


def test_a_slow_stop_says_why_and_another_signal_ends_it(store, start_daemon, spawn):
    daemon = start_daemon("--no-capture", stderr=subprocess.PIPE)
    with closing(sqlite3.connect(store / "simtrace.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        start_realtime_bots(spawn, daemon, 1)
        wait_for(lambda: daemon.status()["recording"]["rows_queued"])
        daemon.process.terminate()
        assert "still saving" in daemon.process.stderr.readline()
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE_S) == 1


def test_a_second_daemon_is_refused_and_the_first_carries_on(store, start_daemon):
    daemon = start_daemon()
    refusal = run(SIMTRACED, store, "--listen", "127.0.0.1:0", status=1).stderr
    assert refusal == (
        f"simtraced: {store} is in use by simtraced (pid {daemon.process.pid}). "
        f"Stop it with: simtrace stop {store}\n"
    )
    assert daemon.status()["pid"] == daemon.process.pid


def test_the_store_and_the_port_are_free_as_soon_as_stop_returns(store, start_daemon):
    daemon = start_daemon()
    simtrace("stop", store)
    assert start_daemon("--listen", daemon.address).address == daemon.address


def test_rows_that_cannot_be_stored_end_the_episodes_as_io_error(store, start_daemon):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    daemon = start_daemon("--no-capture", preexec_fn=limit_file_size)
    saved = simtrace_json(
        "bots", "--server", daemon.address, "--count", 4, "--episodes", 5000, status=1
    )
    assert "cannot store rows" in saved["error"]
    daemon.stop()

    start_daemon()
    assert episode_count(store, "status = 'complete'") == saved["episodes"]
    assert episode_count(store, "status = 'recording'") == 0
    assert_rows_and_files_agree(store)


def test_sqlite3_reads_the_store_while_500_realtime_bots_record(store, start_daemon, spawn):
    daemon = start_daemon("--no-capture")
    start_realtime_bots(spawn, daemon, 500)

    def recording():
        sql = """SELECT count(*) AS episodes, total(frame_count) AS frames,
                        total((SELECT count(*) FROM frames WHERE episode_id = e.episode_id))
                        AS found
                 FROM episodes e WHERE status = 'recording'"""
        (row,) = json.loads(run("sqlite3", "-json", store / "simtrace.db", sql).stdout)
        assert row["frames"] == row["found"]
        return row

    first = wait_for(lambda: (row := recording())["episodes"] == 500 and row)
    wait_for(lambda: recording()["frames"] > first["frames"] + 500 * 15)
    status = daemon.status()
    assert (status["connections"], status["ticks"]["worlds"] > 0) == (1, True)
    assert "Hz for" in simtrace("status", store).stdout


def test_a_store_may_have_a_long_path_with_odd_characters(tmp_path):
    store = tmp_path / ("x" * 120) / "한글 %41?#'s"
    simtrace("collect", store, "--episodes", 1, "--size", "16x9")
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1
    assert (
        store / simtrace_json("sql", store, "SELECT rgb_path FROM captures")[0]["rgb_path"]
    ).exists()


def test_only_the_daemons_user_may_command_it(store, start_daemon):
    start_daemon()
    assert (store / "control.sock").stat().st_mode & 0o777 == 0o600


def test_it_gives_back_the_memory_that_a_crowd_needed(start_daemon, spawn):
    daemon = start_daemon("--no-capture")
    crowd = ["--count", 3000, "--episodes", 10**6, "--pace", "realtime"]
    bots = spawn(SIMTRACE, "bots", "--server", daemon.address, *crowd, stderr=subprocess.PIPE)
    wait_for(lambda: daemon.status()["heap_bytes"] > 150e6)
    bots.terminate()
    assert "Interrupt again" in bots.stderr.readline()
    bots.terminate()
    wait_for(lambda: daemon.status()["memory_bytes"] < 80e6)


# The sanitizers have a heap of their own.
test_it_gives_back_the_memory_that_a_crowd_needed.__test__ = not SANITIZE_FLAGS
