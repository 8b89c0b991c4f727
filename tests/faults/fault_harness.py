"""Plays through a fault, and holds the store to what its client was told."""

import json
import os
import statistics
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from harness import BUILD, PATIENCE_S, SIMTRACE, query, scalar, simtrace, simtrace_json, wait_for

IS_LONG = os.environ.get("SIMTRACE_FAULTS") == "long"
YARD = Path(__file__).with_name("yard.lua")
WORLD = ("--scenario", YARD, "--size", "16x9")
LOST_FRAMES_MAX = 30


def seeds(short, long):
    """How many for each form of the suite. SIMTRACE_FAULT_SEED moves on to others."""
    first = int(os.environ.get("SIMTRACE_FAULT_SEED", 0))
    return range(first, first + (long if IS_LONG else short))


def preloading(library, **variables):
    options = os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    return {**os.environ, "LD_PRELOAD": str(library), "ASAN_OPTIONS": options, **variables}


@dataclass
class Told:
    """About one episode."""

    pace: str = ""
    hashes: dict = field(default_factory=dict)
    code: str = ""
    outcome: tuple = ()

    @property
    def frames(self):
        return max(self.hashes, default=-1) + 1


class LoggingClient:
    """A running logging_client.c."""

    def __init__(self, spawn, daemon, seed=0, timeout_s=600):
        self.journal = daemon.store.with_name(f"client-{seed}.tsv")
        with self.journal.open("w") as output:
            command = (BUILD / "tests/faults/logging_client", daemon.address, seed, timeout_s)
            self.process = spawn(*command, stdout=output, stderr=subprocess.DEVNULL)
        wait_for(self.lines)

    def lines(self, kind=""):
        whole_lines = self.journal.read_text().split("\n")[:-1]
        return [line.split("\t")[1:] for line in whole_lines if line.startswith(kind)]

    def count(self, code):
        return sum(line[1] == code for line in self.lines("closed"))

    def wait_for_more(self, code, count):
        wanted = self.count(code) + count
        wait_for(lambda: self.count(code) >= wanted)

    def told(self):
        episodes = defaultdict(Told)
        for episode_id, pace, frame, state_hash in self.lines("state"):
            episodes[episode_id].pace = pace
            episodes[episode_id].hashes[int(frame)] = state_hash
        for episode_id, code, end_reason, *counts, _ in self.lines("closed"):
            if episode_id:
                episodes[episode_id].code = code
                episodes[episode_id].outcome = (end_reason, *map(int, counts))
        return dict(episodes)

    def finish(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0
        return self.told()

    def kill(self):
        self.process.kill()
        self.process.wait()
        return self.told()


def outcome_of(row):
    return (row["end_reason"], row["frame_count"], row["capture_frames"], row["capture_dropped"])


class Audit:
    """Checks a store whose daemon is running and idle, as often as it is given more testimony."""

    def __init__(self, store):
        self.store = store
        self.saved = {}
        self.checked_key = 0
        self.counts = Counter()
        self.frames_lost = []

    def check(self, told, images=True):
        rows = {row["episode_id"]: row for row in query(self.store, "SELECT * FROM episodes")}
        assert [name for name, row in rows.items() if row["status"] == "recording"] == []
        self.saved |= {name: each.outcome for name, each in told.items() if each.code == "saved"}
        for name, outcome in self.saved.items():
            assert name in rows, f"{name} was reported as saved, and is gone"
            assert (rows[name]["status"], outcome_of(rows[name])) == ("complete", outcome), name
        for name, episode in told.items():
            self.check_episode(name, episode, rows.get(name))
        self.check_new_episodes(images)

    def check_episode(self, name, told, row):
        frames = query(
            self.store, "SELECT sim_frame, state_hash FROM frames WHERE episode_id = ?", name
        )
        assert len(frames) == (row["frame_count"] if row else 0), name
        for frame in frames:
            assert told.hashes.get(frame["sim_frame"]) in (None, frame["state_hash"]), (name, frame)
        if row and row["status"] == "complete":
            # Perhaps the news never reached the client. The episode must be whole all the same.
            assert told.code in ("saved", "") and len(frames) >= told.frames, name
            self.counts["episodes saved" if told.code else "episodes complete, unreported"] += 1
        elif told.frames:
            self.counts["episodes incomplete" if row else "episodes with no stored frame"] += 1
            if told.pace == "realtime" and not told.code:
                self.frames_lost.append(max(told.frames - len(frames), 0))

    def check_new_episodes(self, images):
        new = f"episode_key > {self.checked_key}"
        count = scalar(self.store, f"SELECT count(*) FROM episodes WHERE {new}")
        if count:
            replays = simtrace_json("replay", self.store, "--check", "--where", new)
            assert replays["exact"] == count
            if images:
                self.validate("--where", new)
            self.counts["episodes replayed exactly"] += count
            self.checked_key = scalar(self.store, "SELECT max(episode_key) FROM episodes")

    def validate(self, *choice):
        """An image that is recorded as dropped was not reported as saved."""
        command = [SIMTRACE, "validate", self.store, *choice, "--json"]
        report = json.loads(subprocess.run(command, capture_output=True, timeout=PATIENCE_S).stdout)
        errors = [each for each in report["findings"] if each["severity"] == "error"]
        assert all(error["rule"] == "dropped" for error in errors), errors

    def check_frames_lost(self):
        """The worst case includes the time of a commit, which a busy CI machine can stretch."""
        measure = max if IS_LONG else statistics.median
        assert measure(self.frames_lost or [0]) <= LOST_FRAMES_MAX, self.frames_lost

    def check_whole_store(self):
        self.validate()
        named = query(self.store, "SELECT rgb_path, depth_path FROM captures WHERE NOT dropped")
        paths = {self.store / path for row in named for path in row.values()}
        assert paths == set(self.store.glob("episodes/**/*.png"))


def wait_until_idle(daemon):
    def is_idle():
        seats = daemon.status()["seats"]
        return seats["playing"] + seats["saving"] == 0

    wait_for(is_idle)


def collecting(store, episodes, *flags):
    """The arguments of a job for `simtrace`, which may be run again and again."""
    job = ("--episodes", episodes, "--bots", 8, "--bot", "explore", "--tag", "job", "--resume")
    return ("collect", store, *job, *WORLD, *flags)


def finish_job(store, episodes, *flags, match_size=1):
    """Each seed must then have one whole match, and none may be recorded again."""
    simtrace(*collecting(store, episodes, *flags))
    whole = query(
        store,
        """SELECT seed FROM episodes WHERE tag = 'job' GROUP BY match_id
           HAVING total(status = 'complete' AND end_reason = 'timeout' AND NOT capture_dropped) = ?
           ORDER BY seed""",
        match_size,
    )
    assert [row["seed"] for row in whole] == list(range(0, episodes, match_size)), whole
    assert simtrace_json(*collecting(store, episodes, *flags))["skipped"] == episodes
