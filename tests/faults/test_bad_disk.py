"""A disk that runs low, fills up, fails, crawls or hangs. bad_disk.c stands in for it."""

import subprocess

import pytest

from fault_harness import LoggingClient, collecting, finish_job, seeds
from harness import PATIENCE_S, SIMTRACE, scalar, simtrace, simtrace_json, wait_for

REFUSAL = "the server's disk has under 20 MB free, so it takes no new episodes"


def count(store, condition):
    return scalar(store, f"SELECT count(*) FROM episodes WHERE {condition}")


def test_low_space_refuses_new_episodes_until_space_returns(store, serve, spawn, disk, audit):
    daemon = serve("--min-free", 20, env=disk.environment, stderr=subprocess.PIPE)
    assert "new episodes are refused below 20 MB" in simtrace("status", store).stdout
    client = LoggingClient(spawn, daemon)
    job = spawn(SIMTRACE, *collecting(store, 10**6), stderr=subprocess.PIPE)
    wait_for(lambda: count(store, "tag = 'job' AND status = 'complete'"))

    disk.become("low")
    complaint = job.communicate(timeout=PATIENCE_S)[1]
    assert job.returncode == 1 and REFUSAL in complaint and "--resume" in complaint
    assert daemon.status()["disk"] == {"free_bytes": 999424, "min_free_bytes": 2e7, "low": True}
    assert "refused NOW, until there are 20 MB" in simtrace("status", store).stdout
    client.wait_for_more("no_space", 1)
    of_the_job = ("--where", "tag = 'job'")  # the client's episodes may still be running
    assert REFUSAL in simtrace("replay", store, *of_the_job, status=1).stdout
    assert simtrace_json("replay", store, *of_the_job, "--check")["exact"] > 0
    simtrace("collect", store.with_name("other"), "--episodes", 1, "--no-capture")
    assert REFUSAL in simtrace("import", store, store.with_name("other"), status=1).stderr

    disk.mend()
    wait_for(lambda: not daemon.status()["disk"]["low"])
    finish_job(store, count(store, "tag = 'job'") + 8)
    audit.check(client.finish())
    assert count(store, "status != 'complete'") == 0
    daemon.stop()
    began, ended = daemon.process.stderr.read().splitlines()
    assert REFUSAL in began and "takes new episodes again" in ended


@pytest.mark.parametrize(("flags", "is_low"), [((), True), (("--min-free", 0), False)])
def test_the_threshold_holds_from_the_start_unless_it_is_zero(store, serve, disk, flags, is_low):
    disk.become("low")
    assert serve(*flags, env=disk.environment).status()["disk"]["low"] == is_low
    simtrace(*collecting(store, 1), status=int(is_low))


@pytest.mark.parametrize("seed", seeds(short=1, long=8))
@pytest.mark.parametrize("fault", ["full", "torn", "unsynced"])
def test_failing_writes_are_told_and_the_daemon_recovers(
    store, serve, spawn, disk, audit, fault, seed
):
    daemon = serve(env=disk.environment, stderr=subprocess.DEVNULL)
    client = LoggingClient(spawn, daemon, seed)
    job = spawn(SIMTRACE, *collecting(store, 10**6), stderr=subprocess.PIPE)
    client.wait_for_more("saved", 5 + seed % 8)

    disk.become(fault)
    client.wait_for_more("incomplete", 3)
    assert "--resume" in job.communicate(timeout=PATIENCE_S)[1]
    # Half of the time it also dies before the disk is mended.
    if seed % 2:
        daemon.kill()
        told = client.kill()
        disk.mend()
        serve()
    else:
        disk.mend()
        client.wait_for_more("saved", 10)
        told = client.finish()

    wait_for(lambda: count(store, "status = 'recording'") == 0)
    finish_job(store, scalar(store, "SELECT max(seed) + 8 FROM episodes WHERE tag = 'job'") or 8)
    audit.check(told)
    audit.frames_lost.clear()
    audit.check_whole_store()
    audit.counts[f"spells of a disk that is {fault}"] += 1


def test_a_commit_whose_sync_failed_does_not_come_back_after_a_crash(store, serve, disk):
    daemon = serve(env=disk.environment, stderr=subprocess.DEVNULL)
    simtrace(*collecting(store, 1))
    disk.become("dead")
    simtrace("delete", store, "last", status=1)
    daemon.kill()
    serve()
    assert simtrace_json("validate", store, "--strict")["valid"] == 1


@pytest.mark.parametrize("is_killed", [False, True])
def test_images_that_are_slow_to_remove_hold_up_no_recording(store, serve, spawn, disk, is_killed):
    daemon = serve(env=disk.environment)
    simtrace("collect", store, "--episodes", 5, "--size", "16x9", "--capture-every", 30)
    disk.become("clinging")
    deleting = spawn(SIMTRACE, "delete", store, "--all", stderr=subprocess.DEVNULL)
    wait_for(lambda: count(store, "1") == 0)
    simtrace("collect", store, "--episodes", 2, "--no-capture")
    simtrace("invite", store, "guest")  # which needs one of the daemon's spare threads
    assert deleting.poll() is None and list(store.rglob("*.png"))

    if is_killed:
        daemon.kill()
    disk.mend()
    assert deleting.wait(PATIENCE_S) == is_killed
    if is_killed:
        serve()
    assert not list(store.rglob("*.png"))


def test_a_stop_waits_for_the_deletions_under_way_and_takes_no_more(store, serve, spawn, disk):
    daemon = serve(env=disk.environment, stderr=subprocess.DEVNULL)
    simtrace("collect", store, "--episodes", 70, "--size", "16x9", "--capture-every", 300)
    disk.become("clinging")
    deleting = spawn(SIMTRACE, "delete", store, "--all", stderr=subprocess.PIPE)
    wait_for(lambda: count(store, "1") == 6)  # it asks for 64 at a time
    daemon.process.terminate()
    wait_for(lambda: daemon.status()["stopping"])
    disk.mend()
    assert deleting.wait(PATIENCE_S) == 1 and daemon.process.wait(PATIENCE_S) == 0
    assert count(store, "1") == len(list(store.glob("*/*episode_*"))) == 6


def test_a_slow_or_stuck_disk_delays_the_news_and_not_the_play(store, serve, spawn, disk, audit):
    daemon = serve(env=disk.environment)
    client = LoggingClient(spawn, daemon)
    disk.become("slow")
    job = spawn(SIMTRACE, *collecting(store, 8))
    client.wait_for_more("saved", 5)
    disk.mend()

    disk.become("stuck")
    # One commit may have got through, and its episodes had started by now.
    earlier = set(client.told())

    def later():
        return [episode for name, episode in client.told().items() if name not in earlier]

    wait_for(lambda: sum(episode.frames for episode in later() if episode.pace == "realtime") > 90)
    assert not any(episode.code for episode in later())
    disk.mend()
    told = client.finish()
    assert {episode.code for episode in told.values()} == {"saved"}
    assert job.wait(PATIENCE_S) == 0
    finish_job(store, 8)
    audit.check(told)
