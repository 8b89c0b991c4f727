"""A store's owner and a colleague in their group, for tests that run as root."""

import os
import sqlite3
from contextlib import closing

import pytest

from harness import SIMTRACE, run

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may act as other users")

GROUP = 60000


def user(number):
    """A member of GROUP who may read any file, so as to reach the build and the test's folder."""
    return [
        *f"setpriv --reuid={number} --regid={number} --groups={GROUP}".split(),
        # This keeps the capability for access(2), which would drop it.
        "--securebits=+no_setuid_fixup",
        *(f"--{each}=-all,+dac_read_search" for each in ("inh-caps", "ambient-caps")),
    ]


OWNER, COLLEAGUE = user(60001), user(60002)
COUNT = "SELECT count(*) FROM episodes"


def record(store, episodes=1, who=OWNER, status=0):
    return run(
        *who, SIMTRACE, "collect", store, "--episodes", episodes, "--no-capture", status=status
    )


def count(store, who):
    return int(run(*who, SIMTRACE, "sql", store, COUNT, "--csv").stdout.split()[-1])


def wal_files(store):
    return {path.name: path.stat().st_uid for path in store.glob("simtrace.db-*")}


def remove_wal_files(store):
    """As the sqlite3 shell does when its user may write, and as a daemon of store format 1 did."""
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        database.execute(COUNT)
    assert not wal_files(store)


def make_store(store, mode, episodes=1):
    store.mkdir()
    os.chown(store, 60001, GROUP)
    store.chmod(mode)
    record(store, episodes)
