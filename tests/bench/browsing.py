"""The browser player in headless Chromium, with scripted keys and mouse."""

import itertools
import json
import os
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


def readings(player: Any) -> tuple[float, float, float]:
    """Pictures so far, the time, and the processor time of the page's thread."""
    metrics = player.session.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    by_name = {metric["name"]: metric["value"] for metric in metrics}
    return player.run("return pictures"), by_name["Timestamp"], by_name["ThreadTime"]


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
                pictures, wall_s, page_s = (
                    end - start for start, end in zip(before, readings(player), strict=True)
                )
                version = player.session.capabilities["browserVersion"].split(".")[0]
            figures = [f"{1000 * page_s / pictures:.1f} ms", f"**{pictures / wall_s:.0f}**"]
            rows.append([f"`{scenario}`", f"Chromium {version}", *figures])
    return Table(["Scenario", "Browser", "The page's thread, a picture", "Frames a second"], rows)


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
