"""The bytes that a daemon writes for 500 realtime bots, against those that it stores."""

import os
import re
import shutil
import time
from pathlib import Path

from part import Bench, Table, output_of, running
from realtime import bots_command, status_of

BOTS, SECONDS, RATIO_MAX = 500, 60, 3
WORLDS = {
    "`range`, 5 s each": [],
    "`maze`, explored throughout": [
        "--scenario",
        "maze",
        "--bot",
        "explore",
        "--set",
        "seconds=600",
    ],
    "`arena`, 8 pawns": ["--scenario", "arena"],
    "`arena`, 2 pawns": ["--scenario", "arena", "--set", "pawns=2"],
    "`movers`": ["--scenario", "movers"],
}


def bytes_written_by_exit(pid: int) -> int:
    """Waits for a child to end, and leaves it to be reaped."""
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    found = re.search(r"^write_bytes: (\d+)", Path(f"/proc/{pid}/io").read_text(), re.MULTILINE)
    assert found
    return int(found[1])


def measure(bench: Bench, flags: list[str]) -> tuple[float, int, int]:
    store = bench.scratch / "runs"
    command = [bench.build / "bin/simtraced", store, "--listen", "127.0.0.1:0", "--no-capture"]
    with running(*command) as daemon:
        assert daemon.stdout
        address = daemon.stdout.readline().split()[-1]
        with running(*bots_command(bench, address, BOTS), *flags):
            time.sleep(SECONDS * bench.scale)
            status = status_of(bench, store)
            output_of(bench.simtrace, "stop", store)
        written = bytes_written_by_exit(daemon.pid)
    stored = (store / "simtrace.db").stat().st_size
    shutil.rmtree(store)
    return status["ticks"]["count"] / status["uptime_s"], written, stored


def amplification(bench: Bench) -> Table:
    table = Table(["World", "Tick rate", "Written", "Stored", "Ratio"], [])
    for name, flags in WORLDS.items():
        tick_hz, written, stored = measure(bench, flags)
        sizes = [f"{size / 1e6:,.0f} MB" for size in (written, stored)]
        table.rows.append([name, f"{tick_hz:.1f} Hz", *sizes, f"{written / stored:.2f}"])
        if written < stored:
            table.faults.append("this file system does not count the bytes written")
        if written > RATIO_MAX * stored and tick_hz > 29 and bench.scale == 1:
            table.faults.append(f"{name} wrote over {RATIO_MAX} times what it stored")
    return table
