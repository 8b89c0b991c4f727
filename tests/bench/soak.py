"""Whether a daemon swells as it ages, while a thousand seats and their connections come and go."""

import random
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from part import Bench, Table, running
from realtime import status_of

DURATION_S, SAMPLE_EVERY_S, PERIODS = 1800, 5, 6
LIFETIME_S = (20, 100)
SEATS = 1000
# One connection each: its seats, and its flags for `simtrace bots`.
CREWS = [
    *[(122, "--no-capture")] * 8,
    (8, "--no-capture --scenario arena"),
    (16, "--size 160x90"),
]
# Finish the episodes, abort them, or vanish and leave the seats to their grace period.
FAREWELLS = [[signal.SIGINT], [signal.SIGINT, signal.SIGTERM], [signal.SIGKILL]]


@dataclass
class Sample:
    status: Any
    workers_bytes: int
    descriptors: int
    workers_descriptors: int
    wal_bytes: int


@dataclass
class Gauge:
    title: str
    read: Callable[[Sample], float]
    allowed_rise: float

    def median(self, samples: list[Sample]) -> float:
        return statistics.median(map(self.read, samples))


GAUGES = [
    # The heap grows 16 MiB at a time. What is in use shows a smaller leak.
    Gauge("Daemon, MB", lambda sample: sample.status["memory_bytes"] / 1e6, 17),
    Gauge("Of which in use", lambda sample: sample.status["heap_bytes"] / 1e6, 4),
    Gauge("Workers, MB", lambda sample: sample.workers_bytes / 1e6, 1),
    Gauge("Daemon's descriptors", lambda sample: sample.descriptors, 2),
    Gauge("Workers' descriptors", lambda sample: sample.workers_descriptors, 2),
    Gauge("WAL, MB", lambda sample: sample.wal_bytes / 1e6, 16),
]


@dataclass
class Crowd:
    """Keeps each of the crews playing, and replaces it with a new process now and then."""

    bench: Bench
    address: str
    chance: random.Random = field(default_factory=lambda: random.Random(0))
    playing: dict[int, tuple[subprocess.Popen[bytes], float]] = field(default_factory=dict)
    started: list[subprocess.Popen[bytes]] = field(default_factory=list)
    pruner: subprocess.Popen[bytes] | None = None
    connections: int = 0
    quitters: int = 0

    def simtrace(self, *arguments: object) -> subprocess.Popen[bytes]:
        words, quiet = [str(self.bench.simtrace), *map(str, arguments)], subprocess.DEVNULL
        self.started.append(subprocess.Popen(words, stdout=quiet, stderr=quiet))
        return self.started[-1]

    def start(self, seats: int, flags: str) -> subprocess.Popen[bytes]:
        self.connections += 1
        job = ("--count", seats, "--episodes", 10**6, "--seed", self.connections * 10**6)
        pace = ("--pace", "realtime")
        return self.simtrace("bots", "--server", self.address, *pace, *job, *flags.split())

    def prune(self, store: Path) -> None:
        """Half an hour of rows would take 10 GB. An episode whose match still runs goes later."""
        if not self.pruner or self.pruner.poll() is not None:
            self.pruner = self.simtrace("delete", store, "--all")

    def update(self) -> None:
        for number, crew in enumerate(CREWS):
            if number in self.playing:
                process, until = self.playing[number]
                if process.poll() is not None:
                    self.quitters += 1
                elif time.monotonic() < until:
                    continue
                for farewell in self.chance.choice(FAREWELLS):
                    process.send_signal(farewell)
            until = time.monotonic() + self.chance.uniform(*LIFETIME_S)
            self.playing[number] = self.start(*crew), until
        for process in self.started:
            process.poll()


@contextmanager
def crowd_at(bench: Bench, address: str) -> Iterator[Crowd]:
    crowd = Crowd(bench, address)
    try:
        yield crowd
    finally:
        for process in crowd.started:
            process.kill()
            process.wait()


def descriptors_of(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def resident_bytes_of(pid: int) -> int:
    fields = Path(f"/proc/{pid}/status").read_text().split()
    return int(fields[fields.index("VmRSS:") + 1]) * 1024


def take_sample(bench: Bench, store: Path) -> Sample:
    status = status_of(bench, store)
    workers = status["capture"]["worker_pids"]
    return Sample(
        status,
        workers_bytes=sum(map(resident_bytes_of, workers)),
        descriptors=descriptors_of(status["pid"]),
        workers_descriptors=sum(map(descriptors_of, workers)),
        wal_bytes=(store / "simtrace.db-wal").stat().st_size,
    )


def soak(bench: Bench, duration_s: float) -> Iterator[Sample]:
    store = bench.scratch / "runs"
    with running(bench.build / "bin/simtraced", store, "--listen", "127.0.0.1:0") as daemon:
        assert daemon.stdout
        with crowd_at(bench, daemon.stdout.readline().split()[-1]) as crowd:
            until = time.monotonic() + duration_s
            while time.monotonic() < until:
                assert daemon.poll() is None, "the daemon has died"
                crowd.update()
                crowd.prune(store)
                time.sleep(SAMPLE_EVERY_S)
                # A crowded machine can keep the daemon from answering. The next sample may do.
                with suppress(subprocess.CalledProcessError):
                    yield take_sample(bench, store)
            print(f"{crowd.connections} connections, of which {crowd.quitters} gave up")


def seats_in(samples: list[Sample]) -> float:
    seats = (sample.status["seats"] for sample in samples)
    return float(statistics.median(each["playing"] - each["away"] for each in seats))


def faults_of(periods: list[list[Sample]]) -> list[str]:
    """The first period is the warm-up, in which caches fill."""
    faults = [
        f"{gauge.title} rose by {rise:.1f}, and may rise by {gauge.allowed_rise}"
        for gauge in GAUGES
        if (rise := gauge.median(periods[-1]) - gauge.median(periods[1])) > gauge.allowed_rise
    ]
    if (seats := min(map(seats_in, periods[1:]))) < 0.95 * SEATS:
        faults.append(f"only {seats:.0f} seats were playing")
    if restarts := periods[-1][-1].status["capture"]["restarts"]:
        faults.append(f"workers were restarted {restarts} times")
    return faults


def row_of(period: list[Sample]) -> list[str]:
    first, status = period[0].status, period[-1].status
    ticks = status["ticks"]["count"] - first["ticks"]["count"]
    tick_hz = ticks / (status["uptime_s"] - first["uptime_s"])
    episodes = status["recording"]["complete"] + status["recording"]["incomplete"]
    figures = [f"{gauge.median(period):.1f}".removesuffix(".0") for gauge in GAUGES]
    load = [f"{episodes:,}", f"{seats_in(period):,.0f}", f"{tick_hz:.1f} Hz"]
    return [f"{status['uptime_s'] / 60:.0f}", *load, *figures]


def daemon_age(bench: Bench) -> Table:
    duration_s = DURATION_S * bench.scale
    periods: list[list[Sample]] = [[] for _ in range(PERIODS)]
    for sample in soak(bench, duration_s):
        number = min(int(sample.status["uptime_s"] / duration_s * PERIODS), PERIODS - 1)
        if number > 0 and not periods[number]:
            print(*row_of(periods[number - 1]), sep="\t", flush=True)
        periods[number].append(sample)
    header = ["Minutes", "Episodes", "Seats", "Tick rate", *(gauge.title for gauge in GAUGES)]
    return Table(header, [row_of(period) for period in periods], faults_of(periods))
