"""A store from which another program has deleted rows."""

import json
import os
import shutil

import pytest

from format_1 import rewrite_as_format_1
from harness import SIMTRACE, query, run, scalar, simtrace, simtrace_json, tamper, wait_for
from protocol_client import Action, Client

DELETE_NEWEST = "DELETE FROM episodes WHERE episode_key = (SELECT max(episode_key) FROM episodes)"


def record(store, seed, episodes=1):
    flags = ("--size", "16x9", "--set", "seconds=1")
    simtrace("collect", store, "--seed", seed, "--episodes", episodes, *flags)


def check_of(name, store):
    """Asks a `simtrace` that stands alone, which soon gives up on its installation."""
    alone = shutil.copy(SIMTRACE, store.parent)
    checks = json.loads(run(alone, "doctor", store, "--json", status=1).stdout)["checks"]
    return next(each for each in checks if each["name"] == name)


@pytest.mark.parametrize("situation", ["idle", "format 1", "daemon"])
def test_recording_goes_on_after_the_newest_episode_was_deleted(store, start_daemon, situation):
    record(store, 0, 2)
    if situation == "format 1":
        rewrite_as_format_1(store)
    if situation == "daemon":
        start_daemon()
    assert check_of("leftovers", store)["result"] == "ok"
    tamper(store, DELETE_NEWEST)
    check = check_of("leftovers", store)
    assert check["result"] == "warning" and "frame_data" in check["detail"]
    assert f"simtrace delete {store} --leftovers" in check["remedy"]

    record(store, 2)
    assert scalar(store, "SELECT count(*) FROM episodes WHERE status = 'complete'") == 2
    assert "--leftovers" in simtrace("validate", store, status=1).stdout
    removed = simtrace_json("delete", store, "--leftovers")
    assert removed["rows"] > 30 and removed["folders"] == 1
    assert check_of("leftovers", store)["result"] == "ok"
    assert len(list(store.glob("episodes/*"))) == 2
    simtrace("validate", store)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 2


def test_a_new_episode_inherits_no_rows(store):
    record(store, 0)
    tamper(store, DELETE_NEWEST)
    tamper(store, "DELETE FROM frame_rows")
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    assert not query(store, "SELECT * FROM captures")


def test_an_episode_that_is_imported_again_has_only_its_own_rows(store, tmp_path):
    record(store, 0)
    simtrace("export", "bundle", store, tmp_path / "bundle")
    tamper(store, DELETE_NEWEST)
    tamper(store, "UPDATE influences SET asset_id = 'stale'")
    assert simtrace_json("import", store, tmp_path / "bundle")["imported"] == 1
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1


def test_deleting_a_running_episodes_row_costs_only_that_episode(store, start_daemon):
    seat = Client(start_daemon().address).join()
    seat.step(Action())
    wait_for(lambda: query(store, "SELECT 1 FROM episodes"))
    tamper(store, DELETE_NEWEST)
    record(store, 1)
    seat.step(Action())
    assert seat.abort()["code"] != "saved"
    simtrace("delete", store, "--leftovers")
    simtrace("validate", store)
    assert scalar(store, "SELECT seed FROM episodes") == 1


def test_the_images_of_a_running_episode_are_no_leftovers(store, start_daemon):
    seat = Client(start_daemon().address).join()
    seat.step(Action())
    (image,) = wait_for(lambda: list(store.glob("episodes/*/rgb/*.png")))
    wait_for(lambda: query(store, "SELECT 1 FROM episodes"))
    tamper(store, DELETE_NEWEST)
    assert check_of("leftovers", store)["detail"].startswith("0 image folders")
    assert simtrace_json("delete", store, "--leftovers")["folders"] == 0 and image.exists()
    os.utime(image.parents[1], (0, 0))
    assert check_of("leftovers", store)["detail"].startswith("1 image folder ")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = tmp_path_factory.mktemp("original") / "runs"
    record(store, 0, 7)
    assert check_of("missing rows", store)["result"] == "ok"
    return store


@pytest.mark.parametrize(
    "deletion",
    [
        "frame_rows WHERE episode_key = 1 AND sim_frame = 3",
        "capture_rows WHERE episode_key = 1 AND sim_frame = 0",
        "scenes WHERE scene_hash = (SELECT scene_hash FROM episodes WHERE episode_key = 1)",
        "influences WHERE match_id = (SELECT match_id FROM episodes WHERE episode_key = 1)",
        "assets WHERE rowid = 1",
    ],
    ids=lambda deletion: deletion.split()[0],
)
def test_the_doctor_and_validate_notice_other_deletions(original, store, deletion):
    shutil.copytree(original, store)
    tamper(store, f"DELETE FROM {deletion}")
    check = check_of("missing rows", store)
    assert check["result"] == "failed" and "episode_" in check["detail"]
    simtrace("validate", store, status=1)


def test_a_store_that_has_lost_rows_replaces_no_backup_that_has_them(original, store, tmp_path):
    backup, other = tmp_path / "backup", tmp_path / "other"
    simtrace("backup", shutil.copytree(original, store), backup)
    episode = scalar(store, "SELECT episode_id FROM episodes WHERE episode_key = 1")
    tamper(store, "DELETE FROM frame_rows WHERE episode_key = 1 AND sim_frame = 4")
    assert episode in simtrace("backup", store, backup, status=1).stderr
    simtrace("validate", backup)
    for _ in range(2):
        simtrace("backup", store, other)

    simtrace("delete", store, episode)
    assert simtrace_json("import", store, backup)["imported"] == 1
    simtrace("validate", store)
    simtrace("backup", store, backup)


def test_leftovers_are_not_mixed_with_a_choice_of_episodes(original):
    for flag in ("--all", "--dry-run"):
        assert "doctor" in simtrace("delete", original, "--leftovers", flag, status=2).stderr
