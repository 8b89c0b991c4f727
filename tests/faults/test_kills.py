"""kill -9 at random moments. A test's seed fixes the victims, the delays and what is played."""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from fault_harness import (
    IS_LONG,
    WORLD,
    LoggingClient,
    collecting,
    finish_job,
    seeds,
    wait_until_idle,
)
from harness import (
    PATIENCE_S,
    SIMTRACE,
    SIMTRACED,
    is_running,
    scalar,
    simtrace,
    simtrace_json,
    wait_for,
)

SHORT_SERIES = ["daemon", "daemon", "worker", "client"]


class Killings:
    """One store, whose daemon is started again whenever it has been killed."""

    def __init__(self, serve, spawn, audit, seed):
        self.serve, self.spawn, self.audit = serve, spawn, audit
        self.chance = random.Random(seed)
        self.daemon = serve()

    def play_a_while(self, timeout_s=600):
        client = LoggingClient(self.spawn, self.daemon, self.chance.getrandbits(40), timeout_s)
        time.sleep(self.chance.uniform(0, 2))
        return client

    def kill_daemon(self):
        workers = self.daemon.status()["capture"]["worker_pids"]
        client = self.play_a_while()
        self.daemon.kill()
        told = client.kill()
        wait_for(lambda: not any(map(is_running, workers)))
        if self.chance.random() < 0.3:
            self.kill_starting_daemon()
        self.daemon = self.serve()
        return told

    def kill_starting_daemon(self):
        starting = self.spawn(SIMTRACED, self.daemon.store, "--listen", "127.0.0.1:0", *WORLD)
        time.sleep(self.chance.uniform(0, 0.03))
        starting.kill()
        starting.wait()
        self.audit.counts["further kills of a daemon as it starts"] += 1

    def kill_worker(self):
        worker = self.chance.choice(self.daemon.status()["capture"]["worker_pids"])
        client = self.play_a_while()
        os.kill(worker, signal.SIGKILL)
        told = client.finish()
        assert_nothing_is_lost(told)
        return told

    def kill_client(self):
        told = self.play_a_while(timeout_s=1).kill()
        wait_until_idle(self.daemon)
        return told


def assert_nothing_is_lost(told):
    for name, episode in told.items():
        end_reason, _, _, dropped = episode.outcome
        assert (episode.code, end_reason) == ("saved", "timeout"), name
        assert dropped == 0 or episode.pace == "realtime", name


@pytest.mark.parametrize("seed", seeds(short=1, long=20))
def test_random_kills_lose_nothing_that_was_saved(serve, spawn, audit, seed):
    killings = Killings(serve, spawn, audit, seed)
    victims = ["daemon"] * 15 + ["worker", "client"] * 5 if IS_LONG else SHORT_SERIES
    for victim in killings.chance.sample(victims, len(victims)):
        audit.check(getattr(killings, f"kill_{victim}")())
        audit.counts[f"kills of a {victim}"] += 1
    audit.check_frames_lost()
    audit.check_whole_store()
    assert audit.saved


@pytest.mark.parametrize("seed", seeds(short=1, long=20))
def test_a_power_cut_loses_no_saved_row_and_its_images_are_drawn_again(
    store, serve, spawn, disk, audit, seed
):
    chance = random.Random(seed)
    disk.become("volatile")
    daemon = serve(env=disk.environment, process_group=0)
    client = LoggingClient(spawn, daemon, seed)
    client.wait_for_more("saved", 5)
    time.sleep(chance.uniform(0, 1.5))
    os.killpg(daemon.process.pid, signal.SIGKILL)
    daemon.kill()
    told = client.kill()

    for name in ("simtrace.db", "simtrace.db-wal", "simtrace.db-shm"):
        (store / name).unlink()
        with suppress(FileNotFoundError):
            (store / f"{name}.synced").rename(store / name)
    for image in sorted(store.glob("episodes/**/*.png")):
        chance.choice([image.unlink, image.touch, lambda path=image: path.write_bytes(b"")])()

    serve()
    audit.check(told, images=False)
    audit.check_frames_lost()
    simtrace("recapture", store)
    audit.check_whole_store()
    audit.counts["power cuts"] += 1


def test_a_frozen_worker_delays_episodes_and_loses_none(store, serve, spawn, audit):
    daemon = serve()
    client = LoggingClient(spawn, daemon)
    worker = daemon.status()["capture"]["worker_pids"][0]
    os.kill(worker, signal.SIGSTOP)
    job = spawn(SIMTRACE, *collecting(store, 8))
    client.wait_for_more("saved", 20)
    if IS_LONG:
        wait_for(lambda: daemon.status()["capture"]["restarts"])
    else:
        os.kill(worker, signal.SIGCONT)
    told = client.finish()
    assert_nothing_is_lost(told)
    assert job.wait(PATIENCE_S) == 0
    finish_job(store, 8)
    audit.check(told)


def status_while_running(process, store):
    """The status of the command's private daemon, or None once the command has ended."""
    while process.poll() is None:
        with suppress(AssertionError):
            return simtrace_json("status", store)
    return None


@pytest.mark.parametrize("match_size", [1, 4])
@pytest.mark.parametrize("seed", seeds(short=1, long=5))
def test_resume_finishes_a_job_that_is_killed_again_and_again(
    store, spawn, audit, seed, match_size
):
    chance = random.Random(seed)
    episodes, flags = (600 if IS_LONG else 48), ("--match-size", match_size, "--capture-every", 30)
    for _ in range(10 if IS_LONG else 1):
        job = spawn(SIMTRACE, *collecting(store, episodes, *flags), stderr=subprocess.DEVNULL)
        if not (status := status_while_running(job, store)):
            break
        time.sleep(chance.uniform(0, 0.3))
        with suppress(ProcessLookupError):
            if job.poll() is None:
                os.kill(chance.choice([job.pid, status["pid"]]), signal.SIGKILL)
                audit.counts["kills of collect or its daemon"] += 1
        job.wait(PATIENCE_S)
        wait_for(lambda pid=status["pid"]: not is_running(pid))
    finish_job(store, episodes, *flags, match_size=match_size)
    audit.check({})
    audit.check_whole_store()


def test_resume_plays_a_match_again_if_one_of_its_episodes_was_never_stored(store):
    flags = ("--match-size", 4, "--capture-every", 30)
    simtrace(*collecting(store, 8, *flags))
    lost = scalar(store, "SELECT episode_id FROM episodes WHERE seed = 0 AND pawn = 2")
    simtrace("delete", store, lost)
    finish_job(store, 8, *flags, match_size=4)
