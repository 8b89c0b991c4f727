"""A store that belongs to another user, as a service's does."""

import json
import os
import shutil

import pytest

from harness import SIMTRACE, SIMTRACED, UNPRIVILEGED, run, scalar, simtrace

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may give files away")


@pytest.fixture
def folder(store):
    """Of the store's one episode."""
    simtrace("collect", store, "--episodes", 1, "--size", "16x9")
    (folder,) = (store / "episodes").iterdir()
    return folder


def give_away(store):
    for path in [store, *store.rglob("*")]:
        os.chown(path, 65534, 65534)


def check_of(name, store, tmp_path):
    """Asks a `simtrace` that stands alone, which soon gives up on its installation."""
    alone = shutil.copy(SIMTRACE, tmp_path)
    result = run(*UNPRIVILEGED, alone, "doctor", store, "--json", status=1)
    return next(each for each in json.loads(result.stdout)["checks"] if each["name"] == name)


@needs_root
def test_root_writes_nothing_into_another_users_store(store, folder, start_daemon, tmp_path):
    simtrace("export", "bundle", store, tmp_path / "bundle")
    simtrace("delete", store, "last")
    daemon = start_daemon("--no-capture")
    give_away(store)
    assert "sudo -u nobody" in simtrace("import", store, tmp_path / "bundle", status=2).stderr
    daemon.stop()
    for command in (
        (SIMTRACE, "collect", store, "--episodes", 1),
        (SIMTRACE, "invite", store, "ann"),
        (SIMTRACED, store, "--check"),
    ):
        assert "sudo -u nobody" in run(*command, status=2).stderr
    assert {path.stat().st_uid for path in store.rglob("*")} == {65534}


@needs_root
def test_the_doctor_finds_an_episode_of_another_owner(store, folder, tmp_path):
    give_away(store)
    os.chown(folder, 0, 0)
    check = check_of("owners", store, tmp_path)
    assert check["result"] == "warning" and str(folder) in check["detail"]


def test_a_closed_store_is_called_neither_missing_nor_damaged(store, folder, tmp_path):
    inner = store.with_name("closed") / "runs"
    inner.parent.mkdir()
    store.rename(inner)
    inner.parent.chmod(0)
    for command in (("list", inner), ("sql", inner, "SELECT 1")):
        assert "Run this as its owner" in run(*UNPRIVILEGED, SIMTRACE, *command, status=2).stderr
    assert "as the owner" in check_of("database", inner, tmp_path)["remedy"]
    inner.parent.chmod(0o700)


def test_delete_tells_of_images_that_it_cannot_remove(store, folder):
    (folder / "rgb").chmod(0o555)
    complaint = run(*UNPRIVILEGED, SIMTRACE, "delete", store, "last", status=1).stderr
    left = store / "incoming" / f"deleted-{folder.name}"
    assert f"cannot remove the images in {left}" in complaint and list(left.glob("rgb/*.png"))
    assert scalar(store, "SELECT count(*) FROM episodes") == 0


def test_a_check_finds_a_store_that_the_daemon_could_not_use(store, tmp_path):
    def complaint(status):
        return run(*UNPRIVILEGED, SIMTRACED, "--config", conf, "--check", status=status).stderr

    conf = tmp_path / "simtraced.conf"
    conf.write_text(f"\nstore = {store}\n")
    assert f"no store at {store} yet" in complaint(0)
    store.touch()
    assert f"{conf}:2: {store} is a file" in complaint(2)
    store.unlink()
    store.mkdir(mode=0o555)
    assert f"{conf}:2: cannot write to {store}" in complaint(2)
