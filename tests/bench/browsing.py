"""The browser player in headless Chromium, with scripted keys and mouse."""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from part import Bench, Table, output_of, running

sys.path.append(str(Path(__file__).parents[1] / "e2e"))

ROUND_TRIP_S, JITTER_S = 0.150, 0.020
# Or else it draws no faster than a display of 60 Hz.
UNCAPPED = ["--disable-frame-rate-limit", "--disable-gpu-vsync"]
TOTALS = """SELECT count(*) AS episodes, sum(frame_count) AS frames, sum(filled_frames) AS filled,
                   avg(settings ->> 'ping_ms') AS ping_ms FROM episodes"""
COUNT_PICTURES = """window.pictures = 0;
                    (function count() { pictures++; requestAnimationFrame(count); })()"""


@contextmanager
def gateway(bench: Bench, store: Path) -> Iterator[int]:
    """Gives its port."""
    command = [bench.simtrace, "web", store, "--listen", "127.0.0.1:0", "--no-capture", "--json"]
    with running(*command) as process:
        assert process.stdout
        announcement = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
        yield int(announcement["listening"].split(":")[1])
        process.terminate()
        process.wait()


@contextmanager
def playing(link: str, cores: int, *flags: str) -> Iterator[Any]:
    """Every process of the browser shares the cores. The picture and the window are 960 x 540."""
    from browser import chromium
    from web_player import Player

    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(everywhere)[-cores:])
    with chromium(*flags) as session:
        os.sched_setaffinity(0, everywhere)
        size = {"width": 960, "height": 540, "deviceScaleFactor": 1, "mobile": False}
        session.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        player = Player(session)
        player.open(link)
        player.wait_for_title("ready")
        player.choose("picture", "540")
        player.wait("$('view').height === 540")
        player.take_mouse()
        yield player
        player.tap("Escape")
        player.press("quit")
        player.wait_for_phase("left")


def play_by_script(player: Any, seconds: float) -> None:
    until = time.monotonic() + seconds
    for key, turn in itertools.cycle([("KeyA", 200), ("KeyD", -200)]):
        player.key(key, True)
        player.move_mouse(turn, 0)
        time.sleep(0.5)
        player.key(key, False)
        player.click()
        if time.monotonic() > until:
            return


def processor_s(pid: int) -> float:
    """Of a process and all that it has started."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    children = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True).stdout.split()
    own_s = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return own_s + sum(processor_s(int(child)) for child in children)


def readings(player: Any) -> list[float]:
    """Pictures so far, the time, and the processor time of the page's thread and the browser."""
    browser_s = processor_s(player.session.service.process.pid)
    metrics = player.session.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    by_name = {metric["name"]: metric["value"] for metric in metrics}
    return [player.run("return pictures"), by_name["Timestamp"], by_name["ThreadTime"], browser_s]


def frame_rate(bench: Bench) -> Table:
    rows = []
    with gateway(bench, bench.scratch / "runs") as port:
        for scenario in ("range", "maze"):
            with playing(f"http://127.0.0.1:{port}/#scenario={scenario}", 1, *UNCAPPED) as player:
                player.session.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
                player.run(COUNT_PICTURES)
                play_by_script(player, 2)  # while the browser's compiler catches up
                before = readings(player)
                play_by_script(player, bench.scaled(20))
                pictures, wall_s, *busy_s = (
                    end - start for start, end in zip(before, readings(player), strict=True)
                )
                version = player.session.capabilities["browserVersion"].split(".")[0]
            costs = [f"{1000 * each_s / pictures:.1f} ms" for each_s in busy_s]
            rows.append([f"`{scenario}`", *costs, f"**{pictures / wall_s:.0f}**"])
    header = ["Scenario", "The page's thread", f"All of Chromium {version}", "Frames a second"]
    return Table(header, rows)


def far_link(bench: Bench) -> Table:
    from tcp_relay import TcpRelay

    store = bench.scratch / "runs"
    with (
        gateway(bench, store) as port,
        TcpRelay(port, ROUND_TRIP_S, JITTER_S) as relay,
        playing(relay.url, 2) as player,
    ):
        play_by_script(player, bench.scaled(110))
    output_of(bench.simtrace, "replay", store, "--all", "--check")
    (totals,) = json.loads(output_of(bench.simtrace, "sql", store, TOTALS, "--json"))
    row = [
        f"{ROUND_TRIP_S * 1000:.0f} ms, ±{JITTER_S * 1000:.0f} ms each way",
        f"{totals['ping_ms']:.0f} ms",
        f"{totals['frames']:,}",
        f"**{1 - totals['filled'] / totals['frames']:.2%}**",
    ]
    return Table(["Link", "Recorded ping", "Frames", "Own actions"], [row])
