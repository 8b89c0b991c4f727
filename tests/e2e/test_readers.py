"""Readers who are not the store's owner, or not on its daemon's machine."""

import fcntl
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from two_users import (
    COLLEAGUE,
    COUNT,
    GROUP,
    OWNER,
    count,
    make_store,
    needs_root,
    record,
    remove_wal_files,
    wal_files,
)

from harness import SIMTRACE, SIMTRACED, run, scalar, simtrace


def start_sqlite(spawn, who, store, sql):
    """The stock library, which stays connected until its input ends."""
    script = (
        "import sqlite3, sys; database = sqlite3.connect(sys.argv[1]);"
        "database.executescript(sys.argv[2]); print(flush=True); sys.stdin.read()"
    )
    command = (*who, sys.executable, "-c", script, store / "simtrace.db", sql)
    process = spawn(*command, stdin=subprocess.PIPE)
    assert process.stdout.readline() == "\n"
    return process


def kill(process):
    process.kill()
    process.wait()


@needs_root
@pytest.mark.parametrize("who", [COLLEAGUE, []], ids=["colleague", "root"])
def test_a_reader_leaves_no_file_in_another_users_store(store, who, tmp_path):
    make_store(store, 0o2775)
    remove_wal_files(store)
    (out := tmp_path / "out").mkdir()
    out.chmod(0o777)
    before = sorted(store.iterdir())
    for command in (
        ("list", store),
        ("validate", store),
        ("export", "bundle", store, out / "bundle"),
        ("backup", store, out / "backup"),
    ):
        run(*who, SIMTRACE, *command)
        assert sorted(store.iterdir()) == before
    record(store)
    assert count(store, who) == 2


@needs_root
def test_the_stock_library_finds_the_owners_files_in_place(store, spawn):
    make_store(store, 0o2775)
    kill(start_sqlite(spawn, COLLEAGUE, store, COUNT))
    assert wal_files(store) == {"simtrace.db-wal": 60001, "simtrace.db-shm": 60001}


@needs_root
def test_the_owner_replaces_a_colleagues_files_once_they_are_not_in_use(store, spawn):
    make_store(store, 0o2775)
    remove_wal_files(store)
    shell = start_sqlite(spawn, COLLEAGUE, store, COUNT)
    assert set(wal_files(store).values()) == {60002}
    assert "still has the database open" in record(store, status=1).stderr
    kill(shell)
    record(store)
    assert count(store, OWNER) == 2 and set(wal_files(store).values()) == {60001}


@needs_root
def test_commits_in_a_colleagues_log_are_kept(store, spawn):
    make_store(store, 0o775)
    os.chown(store / "simtrace.db", 60001, GROUP)
    (store / "simtrace.db").chmod(0o664)
    remove_wal_files(store)
    kill(start_sqlite(spawn, COLLEAGUE, store, "UPDATE episodes SET tag = 'kept'"))
    assert set(wal_files(store).values()) == {60002}
    record(store)
    assert scalar(store, COUNT + " WHERE tag = 'kept'") == 1


def start_slow_query(spawn, store):
    """It reads the frames one by one, and stops when the pipe to its output is full."""
    sql = "SELECT episode_key, sim_frame, printf('%500s', '') FROM frame_rows"
    reader = spawn(*COLLEAGUE, SIMTRACE, "sql", store, sql, "--csv", stderr=subprocess.PIPE)
    assert reader.stdout.readline().startswith("episode_key")
    return reader


@needs_root
@pytest.mark.parametrize("has_wal_files", [True, False])
def test_a_query_keeps_its_snapshot_while_the_owner_starts_writes_and_stops(
    store, spawn, has_wal_files
):
    make_store(store, 0o755, episodes=8)
    frames = scalar(store, "SELECT count(*) FROM frames")
    if not has_wal_files:
        remove_wal_files(store)
    reader = start_slow_query(spawn, store)
    run(*OWNER, SIMTRACE, "delete", store, "--all")
    assert reader.poll() is None
    assert len(reader.stdout.readlines()) == frames and reader.wait() == 0
    assert count(store, COLLEAGUE) == 0


@needs_root
def test_a_query_fails_if_another_program_rewrites_the_database_under_it(store, spawn):
    make_store(store, 0o755, episodes=8)
    remove_wal_files(store)
    reader = start_slow_query(spawn, store)
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        database.executescript("UPDATE frame_data SET reward = 7; PRAGMA wal_checkpoint")
    assert "changed the database" in reader.communicate()[1] and reader.returncode != 0


def test_a_crashed_store_is_read_whole_without_its_shm_file(store, start_daemon):
    daemon = start_daemon("--no-capture")
    record(store, 2, who=[])
    daemon.kill()
    (store / "simtrace.db-shm").unlink()
    (store / "simtrace.db").chmod(0o444)
    assert count(store, []) == 2 and list(wal_files(store)) == ["simtrace.db-wal"]


@needs_root
def test_a_store_on_a_read_only_mount_opens(store):
    record(store, who=[])
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("mounts are not allowed here")
    assert count(store, ["unshare", "--mount", "sh", "-c", script, store]) == 1
    remove_wal_files(store)
    assert count(store, ["unshare", "--mount", "sh", "-c", script, store]) == 1


def test_a_daemon_on_another_machine_is_named_until_it_has_gone(store, tmp_path):
    record(store, who=[])
    # What a network file system shows of that daemon: its record, and its locks.
    with (store / "simtrace.host").open("w") as host, (store / "simtrace.lock").open("w") as lock:
        print("0e1d7a52-1111-4222-8333-944445555666 2049 node7", file=host, flush=True)
        fcntl.lockf(host, fcntl.LOCK_EX)
        fcntl.lockf(lock, fcntl.LOCK_EX)
        for command in (
            (SIMTRACE, "list", store),
            (SIMTRACE, "status", store),
            (SIMTRACE, "backup", store, tmp_path / "backup"),
            (SIMTRACE, "collect", store, "--episodes", 1),
            (SIMTRACED, store, "--listen", "127.0.0.1:0"),
        ):
            assert "on another machine, node7" in run(*command, status=2).stderr
        run("cp", "-a", store, tmp_path / "copy")
        assert count(tmp_path / "copy", []) == 1
    assert count(store, []) == 1
    record(store, who=[])
    assert not (store / "simtrace.host").exists()


def test_a_daemon_records_its_machine_and_holds_the_record(store, start_daemon):
    start_daemon("--no-capture")
    record(store, who=[])
    simtrace("replay", store, "last")
    with (store / "simtrace.host").open("r+") as host:
        _, _, name = host.read().split()
        assert name == os.uname().nodename
        host.seek(0)
        host.write("f" * 8)
    assert f"on another machine, {name}" in simtrace("list", store, status=2).stderr


@needs_root
def test_a_container_on_the_daemons_kernel_may_read(store, start_daemon, tmp_path):
    if subprocess.run(["unshare", "--mount", "--uts", "true"], check=False).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    start_daemon("--no-capture")
    (made_up := tmp_path / "boot_id").write_text("0e1d7a52-1111-4222-8333-944445555666\n")
    for setup in ("true", f"mount --bind {made_up} /proc/sys/kernel/random/boot_id"):
        script = f'hostname box && {setup} && exec "$@"'
        assert count(store, ["unshare", "--mount", "--uts", "sh", "-c", script, "sh"]) == 0
