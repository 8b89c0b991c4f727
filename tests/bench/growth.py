"""Whether anything slows down as a store fills."""

import json
import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from part import Bench, Table, output_of, run_pinned
from realtime import serving, status_of
from throughput import rate_of

RANGE = Path(__file__).parents[2] / "server/scenarios/range.lua"
CUT_SHORT = """
local build = Build
function Build(World, ...)
  build(World, ...)
  World:SetTimeLimit(0.2)
end
"""


def collect(
    bench: Bench, store: Path, episodes: int, seed: int, *flags: object, cores: int = 1
) -> int:
    command = [bench.simtrace, "collect", store, "--episodes", episodes, "--seed", seed, *flags]
    summary = run_pinned(bench.scratch, *command, "--no-capture", "--json", cores=cores)
    return int(json.loads(summary)["frames"])


def median_ms(bench: Bench, job: Callable[[], object]) -> float:
    times_s = []
    for _ in range(bench.runs):
        started = time.perf_counter()
        job()
        times_s.append(time.perf_counter() - started)
    return statistics.median(times_s) * 1000


def read_last_episode(store: Path) -> None:
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        last = database.execute("SELECT max(episode_id) FROM episodes").fetchone()
        assert database.execute("SELECT * FROM frames WHERE episode_id = ?", last).fetchall()


def latencies_ms(bench: Bench, store: Path) -> dict[str, float]:
    with serving(bench, store):
        return {
            "One episode's frames, from Python": median_ms(bench, lambda: read_last_episode(store)),
            "`list --limit 20`": median_ms(
                bench, lambda: output_of(bench.simtrace, "list", store, "--limit", 20)
            ),
            "`show last`": median_ms(
                bench, lambda: output_of(bench.simtrace, "show", store, "last")
            ),
            "`status`": median_ms(bench, lambda: status_of(bench, store)),
        }


def store_size(bench: Bench) -> Table:
    stored, episodes = bench.scaled(100_000), bench.scaled(2000)
    full, short_range = bench.scratch / "full", bench.scratch / "short.lua"
    short_range.write_text(RANGE.read_text() + CUT_SHORT)
    collect(bench, full, stored, 0, "--scenario", short_range, "--bot", "waypoints", cores=2)

    def rate(store: Path, run: int) -> float:
        seed = stored + run * episodes
        folder = bench.scratch / f"{store.name}-{run}"
        return rate_of(lambda _: collect(bench, store, episodes, seed), folder)

    pairs = [(rate(bench.scratch / f"new{run}", run), rate(full, run)) for run in range(bench.runs)]
    when_new, when_full = (statistics.median(side) for side in zip(*pairs, strict=True))
    small, large = latencies_ms(bench, bench.scratch / "new0"), latencies_ms(bench, full)
    rows = [
        [
            "`collect --no-capture`, one core",
            f"{when_new:,.0f} frames/s",
            f"{when_full:,.0f} frames/s ({when_full / when_new:.0%})",
        ],
        *([job, f"{small[job]:.1f} ms", f"{large[job]:.1f} ms"] for job in small),
    ]
    return Table(["Job", "New store", f"After {stored:,} episodes"], rows)
