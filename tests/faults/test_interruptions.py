"""Exports and imports that are cut off at random moments."""

import fcntl
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from fault_harness import IS_LONG, collecting, seeds
from harness import PATIENCE_S, SIMTRACE, query, run, simtrace, wait_for

EPISODES = 200 if IS_LONG else 12
ROUNDS = 8 if IS_LONG else 2


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = tmp_path_factory.mktemp("interruptions") / "original"
    simtrace(*collecting(store, EPISODES, "--match-size", 2, "--capture-every", 15))
    return store


def seconds_of(*arguments):
    started = time.monotonic()
    simtrace(*arguments)
    return time.monotonic() - started


def contents(path):
    files = [path] if path.is_file() else (file for file in path.rglob("*") if file.is_file())
    return {file.relative_to(path): file.read_bytes() for file in files}


def without_partial_manifest(files):
    """A repeated export writes that beside the earlier manifest, before it removes anything."""
    return {name: data for name, data in files.items() if name.name != "manifest.partial.json"}


def finished_parts(out, kind):
    """Episode folders get their manifests one by one. Any other export appears all at once."""
    if kind == "episodes":
        return [manifest.parent for manifest in out.glob("*/manifest.json")]
    return [out] if out.exists() else []


@pytest.mark.parametrize("kind", ["bundle", "episodes", "transitions", "webdataset"])
@pytest.mark.parametrize("seed", seeds(short=1, long=2))
def test_a_cut_off_export_leaves_nothing_half_written_and_a_repeat_finishes(
    original, tmp_path, spawn, audit, kind, seed
):
    chance, whole, out = random.Random(seed), tmp_path / "a/out", tmp_path / "b/out"
    duration_s = seconds_of("export", kind, original, whole)
    for _ in range(ROUNDS):
        export = spawn(SIMTRACE, "export", kind, original, out, stderr=subprocess.DEVNULL)
        time.sleep(chance.uniform(0, duration_s))
        export.send_signal(chance.choice([signal.SIGKILL, signal.SIGTERM]))
        audit.counts["exports cut off"] += export.wait(PATIENCE_S) != 0
        for part in finished_parts(out, kind):
            expected = contents(whole / part.relative_to(out))
            assert without_partial_manifest(contents(part)) == expected
    simtrace("export", kind, original, out)
    assert contents(out) == contents(whole)
    assert list(out.parent.iterdir()) == [out]


def test_a_repeated_export_removes_the_manifest_before_what_it_lists(original, tmp_path):
    export = ("export", "episodes", original, tmp_path / "out", "last")
    simtrace(*export)
    (folder,) = (tmp_path / "out").iterdir()
    whole = contents(folder)
    kill_at_second_removal = ("strace", "--follow-forks", "--inject=/^unlink:signal=KILL:when=2")
    run(*kill_at_second_removal, SIMTRACE, *export, status=-signal.SIGKILL)
    assert [name.name for name in whole.keys() - contents(folder).keys()] == ["manifest.json"]
    simtrace(*export)
    assert contents(folder) == whole


def summary(store):
    rows = query(store, "SELECT * FROM episodes ORDER BY episode_id")
    return [{**row, "episode_key": None} for row in rows]


@pytest.mark.parametrize("seed", seeds(short=1, long=8))
def test_a_cut_off_import_stores_whole_episodes_and_a_repeat_finishes(
    original, store, tmp_path, serve, spawn, audit, seed
):
    chance, expected = random.Random(seed), summary(original)
    duration_s = seconds_of("import", tmp_path / "whole", original)
    daemon = serve()
    for _ in range(ROUNDS):
        command = spawn(SIMTRACE, "import", store, original, stderr=subprocess.DEVNULL)
        time.sleep(chance.uniform(0, duration_s))
        if chance.random() < 0.5:
            command.send_signal(chance.choice([signal.SIGKILL, signal.SIGTERM]))
        else:
            # Frozen first, so that the command does not start a daemon of its own.
            daemon.process.send_signal(signal.SIGSTOP)
            command.kill()
            command.wait()
            daemon.kill()
            daemon = serve()
        audit.counts["imports cut off"] += command.wait(PATIENCE_S) != 0
        assert all(row in expected for row in summary(store))
        audit.check({})
    simtrace("import", store, original)
    assert summary(store) == expected
    audit.check({})
    audit.check_whole_store()
    daemon.stop()
    assert not (store / "incoming").exists()


def test_an_import_that_waits_for_the_database_can_be_stopped(original, store, serve, spawn):
    serve()
    with closing(sqlite3.connect(store / "simtrace.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        command = spawn(SIMTRACE, "import", store, original, stderr=subprocess.PIPE)
        wait_for(lambda: any(store.glob(f"incoming/*/{EPISODES - 1}.bundle")))
        command.terminate()
        complaint = command.communicate(timeout=PATIENCE_S)[1]
    assert "interrupted" in complaint and "locked" not in complaint
    simtrace("import", store, original)
    assert summary(store) == summary(original)


def test_a_lock_on_the_stores_folder_holds_up_no_daemon(store, serve):
    (store / "incoming").mkdir(parents=True)
    folder = os.open(store, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    serve().stop()
    os.close(folder)
