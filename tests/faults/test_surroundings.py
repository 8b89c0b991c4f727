"""A reader that does not let go, and a wall clock that jumps."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from fault_harness import IS_LONG, YARD, LoggingClient, finish_job, preloading
from harness import query, scalar, simtrace, wait_for

HOLD_S = 180 if IS_LONG else 0
LONG_EPISODES = ("--scenario", YARD, "--set", "seconds=60", "--bot", "waypoints")
WAL_KEPT_BYTES = 32 * 2**20


def test_a_reader_that_holds_on_only_makes_the_log_grow(store, serve, spawn, audit):
    def wal_bytes():
        return (store / "simtrace.db-wal").stat().st_size

    daemon = serve()
    client = LoggingClient(spawn, daemon)
    client.wait_for_more("saved", 1)
    with closing(sqlite3.connect(f"file:{store}/simtrace.db?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN")
        seen = reader.execute("SELECT count(*) FROM frames").fetchall()
        until = time.monotonic() + HOLD_S
        while time.monotonic() < until or wal_bytes() <= WAL_KEPT_BYTES:
            simtrace("collect", store, "--episodes", 16, "--no-capture", *LONG_EPISODES)
            time.sleep(HOLD_S / 100)
        assert {code for _, code, *_ in client.lines("closed")} == {"saved"}
        audit.counts["bytes of log behind a reader"] += wal_bytes()
        audit.counts["frames behind a reader"] += daemon.status()["recording"]["frames"]

        daemon.kill()
        told = client.kill()
        daemon = serve()
        finish_job(store, 8)
        assert reader.execute("SELECT count(*) FROM frames").fetchall() == seen
        audit.check(told)

    client = LoggingClient(spawn, daemon, seed=1)
    wait_for(lambda: wal_bytes() <= WAL_KEPT_BYTES)
    daemon.stop()


class Clock:
    """The wall clock of programs that are started with `environment`."""

    def __init__(self, folder):
        (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.file = folder / "clock"
        self.environment = preloading(
            library,
            FAKETIME_TIMESTAMP_FILE=str(self.file),
            FAKETIME_NO_CACHE="1",
            FAKETIME_DONT_FAKE_MONOTONIC="1",
            NO_FAKE_STAT="1",
            TZ="UTC",
        )

    def set(self, text):
        draft = self.file.with_suffix(".new")
        draft.write_text(text)
        draft.rename(self.file)


def test_jumps_of_the_wall_clock_change_only_the_dates(store, tmp_path, serve, spawn, audit):
    clock = Clock(tmp_path)
    clock.set("+0")
    daemon = serve(env=clock.environment)
    client = LoggingClient(spawn, daemon)
    for offset, episodes in (("-800d", 4), ("+800d", 8), ("+0", 12)):
        clock.set(offset)
        finish_job(store, episodes)
        client.wait_for_more("saved", 20)
    told = client.finish()
    assert {(each.code, each.outcome[0]) for each in told.values()} == {("saved", "timeout")}
    audit.check(told)
    assert scalar(store, "SELECT count(DISTINCT substr(started_utc, 1, 4)) FROM episodes") >= 3
    ticks = daemon.status()["ticks"]
    assert ticks["count"] + ticks["skipped"] <= 30 * daemon.status()["uptime_s"] + 1


def test_a_clock_that_is_set_back_between_runs_repeats_no_id(store, tmp_path, serve, audit):
    clock = Clock(tmp_path)
    clock.set("2026-07-31 13:02:43")
    for noise in (0, 1):
        daemon = serve(env=clock.environment)
        simtrace("bots", "--server", daemon.address, "--episodes", 8, "--noise", noise)
        daemon.stop()
    counts = "SELECT count(DISTINCT match_id) AS matches, total(status = 'complete') AS complete"
    assert query(store, f"{counts} FROM episodes") == [{"matches": 16, "complete": 16}]
    audit.check({})
