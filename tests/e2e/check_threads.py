"""Keeps every kind of thread busy at once. `make test-threads` runs it under ThreadSanitizer."""

import shutil

import pytest
from PIL import Image

from harness import BUILD, PATIENCE_S, ROOT, SIMTRACE, run, scalar, simtrace, wait_for
from protocol_client import Action, Client

SMALL = ["--size", "32x18"]


@pytest.fixture
def world(tmp_path):
    """Episodes of six frames, with a textured mesh that threads share through a cache."""
    folder = shutil.copytree(ROOT / "tests/fuzz/world", tmp_path / "world")
    Image.new("RGB", (4, 4)).save(folder / "a.png")
    return folder / "world.lua"


@pytest.mark.parametrize("program", ["test_parallel", "test_batch_render"])
def test_unit(program):
    run(BUILD / "tests/unit" / program)


def test_the_daemon_writes_checks_builds_and_loads_at_once(
    start_daemon, spawn, store, world, tmp_path
):
    simtrace("collect", tmp_path / "other", "--scenario", world, "--episodes", 6, *SMALL)
    daemon = start_daemon("--scenario", world, *SMALL)
    with Client(daemon.address, timeout_s=3600) as client:
        client.join(scenario="range", pace="realtime").act(Action())  # so that joins are test-built
        parent = client.join()
        parent.step(*[Action(forward=1)] * 6)
        parent_id = parent.wait_closed()["episode_id"]
        # A hot reload leaves a running world without the globals that its Build set.
        bots = ["--server", daemon.address, "--episodes", 40, "--on-script-error", "continue"]
        commands = [
            spawn(SIMTRACE, "bots", *bots),
            spawn(SIMTRACE, "import", store, tmp_path / "other"),
            spawn(SIMTRACE, "replay", store, parent_id),
            spawn(SIMTRACE, "invite", store, "someone"),
        ]

        def edit_and_join():
            world.write_text(world.read_text() + "\n")
            seats = [client.request("join", seed=seed) for seed in range(3)]
            seats.append(client.request("join", from_episode_id=parent_id, from_frame=2))
            for seat in seats:
                client.wait(lambda seat=seat: seat.latest)
                seat.step(Action())
                assert seat.abort()["code"] == "saved"
            return all(command.poll() is not None for command in commands)

        wait_for(edit_and_join)
    assert [command.wait(PATIENCE_S) for command in commands] == [0] * len(commands)
    daemon.stop()
    assert scalar(store, "SELECT count(*) FROM episodes WHERE status = 'complete'") >= 52
    assert scalar(store, "SELECT count(*) FROM assets") > 2  # an edit was taken up


def test_the_dataset_tools_use_every_core(store, world, tmp_path):
    simtrace("collect", store, "--scenario", world, "--episodes", 4, *SMALL)
    copy, bundle = tmp_path / "copy", tmp_path / "a.bundle"
    simtrace("export", "bundle", store, bundle)
    simtrace("import", copy, bundle)
    simtrace("recapture", copy)
    simtrace("validate", copy)
    simtrace("list", bundle)
    simtrace("render", store, "last", tmp_path / "rendered")
    for kind in ("episodes", "transitions", "webdataset"):
        simtrace("export", kind, store, tmp_path / kind)
    simtrace("validate", tmp_path / "episodes")
    simtrace("report", store, tmp_path / "report", "--sample", 2)
