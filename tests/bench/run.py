"""Measures SimTrace, and writes the tables into the manual, which describes the method."""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

import branching
import breakdown
import browsing
import drawing
import forms
import growth
import labelling
import long_episodes
import physics
import reading
import realtime
import soak
import targets
import throughput
import tools
import writes
from part import Bench, Table, output_of

PAGE = Path(__file__).parents[2] / "docs/performance.md"
PEERS = {"vizdoom": "ViZDoom", "pillow": "Pillow", "av": "PyAV"}

# A part's table goes between <!-- bench NAME --> and <!-- end --> on the page.
PARTS: dict[str, Callable[[Bench], Table]] = {
    "targets": targets.like_for_like,
    "dataset": throughput.dataset,
    "rows": throughput.rows,
    "realtime": realtime.seats,
    "expert": labelling.expert_action,
    "branch": branching.handover,
    "physics": physics.step,
    "capture": realtime.capture_cost,
    "breakdown": breakdown.frame,
    "growth": growth.store_size,
    "writes": writes.amplification,
    "soak": soak.daemon_age,
    "image": drawing.image,
    "sensors": drawing.sensors,
    "window": drawing.window,
    "browser": browsing.frame_rate,
    "browser_link": browsing.far_link,
    "tools": tools.growth,
    "reading": reading.dataset_reads,
    "long": long_episodes.growth,
    "forms": forms.one_hour,
    "hours": forms.ten_hours,
}
ONLY_WHEN_NAMED: list[str] = ["forms", "hours", "long", "reading", "soak", "tools"]


def machine(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = [
        output_of(bench.simtrace, "--version").strip(),
        "SQLite " + output_of("sqlite3", "--version").split()[0],
        *(f"{title} {installed[name]}" for name, title in PEERS.items() if name in installed),
    ]
    processor = model[1] if model else os.uname().machine
    return f"{processor}, {len(os.sched_getaffinity(0))} cores; {', '.join(versions)}."


def write_to_page(name: str, text: str) -> None:
    start, end = f"<!-- bench {name} -->\n", "<!-- end -->"
    before, found, rest = PAGE.read_text().partition(start)
    if not found or end not in rest:
        sys.exit(f"{PAGE} has no place for {name}. Add the lines {start.strip()} and {end}")
    PAGE.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [name for name in PARTS if name not in ONLY_WHEN_NAMED]
    parser.add_argument("parts", nargs="*", default=usual, help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=5, help="of each side of a comparison")
    parser.add_argument("--quick", action="store_true", help="a short trial, which only prints")
    options = parser.parse_args()
    for name in set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {name}. Choose from: {', '.join(PARTS)}")
    return options


def main() -> None:
    options = parse_options()
    build = options.build.resolve()
    runs, scale = (1, 0.1) if options.quick else (options.runs, 1)
    for name in options.parts:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as scratch:
            bench = Bench(build, Path(scratch), runs, scale)
            table = PARTS[name](bench)
        print(f"{name}, in {time.monotonic() - started:.0f} s\n\n{table.markdown()}\n", flush=True)
        if table.faults:
            sys.exit(f"{name} failed: {'; '.join(table.faults)}")
        if not options.quick:
            write_to_page(name, table.markdown())
            write_to_page("machine", machine(bench))
    print(machine(bench))


if __name__ == "__main__":
    main()
