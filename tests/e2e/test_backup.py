"""simtrace backup."""

import os
import resource
import shutil

import pytest

from harness import (
    SIMTRACE,
    SIMTRACED,
    Daemon,
    query,
    scalar,
    simtrace,
    simtrace_json,
)
from protocol_client import Action, Client
from unreal_folder import make_unreal_folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "backups/runs"


def record(store, episodes=2, seed=0):
    simtrace("collect", store, "--episodes", episodes, "--seed", seed, "--size", "16x9")


def files(folder, pattern="*"):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob(pattern)
        if path.is_file()
    }


def inodes(folder):
    return {path.stat().st_ino for path in folder.rglob("*.png")}


def frames_with_images(store):
    return scalar(store, "SELECT sum(capture_frames) FROM episodes")


def test_a_backup_made_while_recording_restores_to_a_working_store(
    start_daemon, invite, spawn, store, out, tmp_path
):
    ann = invite("ann")
    store.chmod(0o750)
    (store / "notes").mkdir(mode=0o700)
    (store / "notes/consent.txt").write_text("signed")
    daemon = start_daemon("--size", "16x9")
    record(store)
    with Client(daemon.address) as client:
        seat = client.join(pace="realtime", tag="running")
        seat.act(*[Action(forward=1)] * 8)
        client.wait(lambda: query(store, "SELECT 1 FROM episodes WHERE tag = 'running'"))
        bots = spawn(
            SIMTRACE, "bots", "--server", daemon.address, "--episodes", 10**6, "--count", 2
        )
        client.wait(lambda: scalar(store, "SELECT count(*) FROM episodes") > 4)
        saved = query(store, "SELECT * FROM episodes WHERE status = 'complete'")
        backup = spawn(SIMTRACE, "backup", store, out)
        client.wait(lambda: backup.poll() is not None)
        assert backup.returncode == 0 and "Still recording" in backup.stdout.read()
        assert bots.poll() is None and seat.abort()["code"] == "saved"
    daemon.stop()

    kept = query(out, "SELECT * FROM episodes")
    assert all(episode in kept for episode in saved)
    assert {episode["status"] for episode in kept} == {"complete", "incomplete"}
    assert scalar(out, "SELECT status FROM episodes WHERE tag = 'running'") == "incomplete"
    assert files(out, "*.png").items() <= files(store, "*.png").items()
    assert not inodes(out) & inodes(store)
    for name in (".", "invites.json", "notes", "notes/consent.txt", "simtrace.db"):
        assert (out / name).stat().st_mode == (store / name).stat().st_mode

    shutil.rmtree(store)
    shutil.copytree(out, store)
    assert simtrace_json("validate", store)["episodes"] == len(kept)
    restored = start_daemon("--require-invites")
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == len(kept)
    simtrace("bots", "--server", restored.address, "--invite", ann, "--episodes", 1, "--no-capture")


def test_a_later_backup_copies_only_what_is_new(store, out, tmp_path):
    record(store)
    old = frames_with_images(store)
    assert simtrace_json("backup", store, out)["images_copied"] == old
    simtrace("validate", out)  # reading it does not make it someone else's
    first = inodes(out)
    record(store, 1, seed=5)
    new = frames_with_images(store) - old
    result = simtrace_json("backup", store, out)
    assert (result["images_shared"], result["images_copied"]) == (old, new)
    assert first < inodes(out) and files(out, "*.png") == files(store, "*.png")

    simtrace("recapture", store, "last", "--size", "32x18")
    simtrace("delete", store, "--where", "seed = 0")
    dated = tmp_path / "monday"
    result = simtrace_json("backup", store, dated, "--reuse", out)
    assert (result["episodes"], result["images_copied"]) == (2, new)
    assert inodes(dated) & inodes(out) and files(dated, "*.png") == files(store, "*.png")
    assert simtrace_json("backup", store, dated, "--full")["images_shared"] == 0
    assert not inodes(dated) & inodes(out)


def test_images_that_the_store_has_lost_are_whole_in_the_backup(store, out):
    record(store)
    whole = files(store, "*.png")
    gone, cut, swapped, other = sorted(store.glob("episodes/*/rgb/*.png"))[5:45:10]
    gone.unlink()
    cut.write_bytes(cut.read_bytes()[:50])
    swapped.write_bytes(other.read_bytes())
    for _ in range(2):
        assert "images of 3 frames are whole" in simtrace("backup", store, out).stderr
        assert files(out, "*.png") == whole


def test_an_image_that_cannot_be_drawn_is_kept_or_reported(store, out, tmp_path):
    simtrace("import", store, make_unreal_folder(tmp_path / "unreal"))
    simtrace("backup", store, out)
    whole = files(out, "*.png")
    assert files(out / "episodes") == files(store / "episodes") == files(tmp_path / "unreal")
    next(store.glob("episodes/*/rgb/*.png")).unlink()
    assert simtrace_json("backup", store, out, "--full")["images_mended"] == 1
    assert files(out, "*.png") == whole
    assert "cannot be drawn again" in simtrace("backup", store, tmp_path / "new", status=1).stderr
    assert files(tmp_path / "new", "*.png") == files(store, "*.png")


def test_it_replaces_nothing_but_its_own_backup_of_that_store(store, out, spawn, tmp_path):
    def assert_refused(source, target, saying, *flags):
        before = files(target)
        assert saying in simtrace("backup", source, target, *flags, status=2).stderr
        assert files(target) == before and not list(tmp_path.rglob("*partial"))

    other = tmp_path / "other"
    record(store, 1)
    record(other, 1)
    simtrace("backup", store, out)
    assert_refused(store, other, "did not write")
    assert_refused(out, out, "apart from its store")
    assert_refused(store, store / "copy", "apart from its store")
    assert_refused(tmp_path / "nothing", out, "no store")
    assert_refused(other, out, "may be their last copy")
    assert_refused(store, out, "--reuse takes a backup", "--reuse", store)
    (out / "episodes/mine.png").write_text("mine")
    assert_refused(store, out, "episodes/mine.png")
    (out / "episodes/mine.png").unlink()
    Daemon(spawn(SIMTRACED, out, "--listen", "127.0.0.1:0"), out).stop()
    assert_refused(store, out, "holds simtrace.")


def test_a_failure_leaves_the_earlier_backup(store, out, spawn):
    record(store)
    simtrace("backup", store, out)
    before = files(out)
    record(store, 1, seed=5)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "cannot copy" in simtrace("backup", store, out, status=1, preexec_fn=fill_disk).stderr
    assert files(out) == before and os.listdir(out.parent) == ["runs"]

    page = scalar(store, "SELECT rootpage FROM sqlite_schema WHERE name = 'frame_data'")
    with open(store / "simtrace.db", "r+b") as database:
        database.seek((page - 1) * scalar(store, "PRAGMA page_size"))
        database.write(b"\xff" * 64)
    assert "is damaged" in simtrace("backup", store, out, status=1).stderr
    assert files(out) == before and os.listdir(out.parent) == ["runs"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give files away")
def test_root_keeps_the_owner(store, out, invite):
    record(store, 1)
    invite("ann")
    for path in [store, *store.rglob("*")]:
        os.chown(path, 1234, 1234)
    simtrace("backup", store, out)
    owners = {path.stat().st_uid for path in [out, *out.rglob("[!.]*")]}
    assert owners == {1234}
