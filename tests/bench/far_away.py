"""Bots and the window, with scripted keys, on a bad link between two network namespaces.

It makes both namespaces itself, and nothing leaves them. A relay adds the delay and the loss.
"""

import argparse
import heapq
import itertools
import json
import os
import random
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from part import output_of, running

ROUND_TRIP_S, JITTER_S, LOSS = 0.150, 0.020, 0.05
SERVER, RELAY = ("10.0.0.2", 7430), ("127.0.0.1", 7430)
QUERY = """SELECT client_name, count(*) AS episodes, sum(frame_count) AS frames,
                  sum(filled_frames) AS filled FROM episodes GROUP BY 1"""

Address = tuple[str, int]


def relay(front: socket.socket) -> None:
    weather, order = random.Random(0), itertools.count()
    backs: dict[Address, socket.socket] = {}
    flights: list[tuple[float, int, socket.socket, bytes, Address]] = []
    selector = selectors.DefaultSelector()
    selector.register(front, selectors.EVENT_READ)
    while True:
        for key, _ in selector.select(max(flights[0][0] - time.monotonic(), 0) if flights else 1):
            datagram, sender = (backs[key.data] if key.data else front).recvfrom(65536)
            if not key.data and sender not in backs:
                backs[sender] = socket.socket(type=socket.SOCK_DGRAM)
                selector.register(backs[sender], selectors.EVENT_READ, sender)
            way_out, to = (front, key.data) if key.data else (backs[sender], SERVER)
            due = time.monotonic() + ROUND_TRIP_S / 2 + weather.uniform(-JITTER_S, JITTER_S)
            if weather.random() >= LOSS:
                heapq.heappush(flights, (due, next(order), way_out, datagram, to))
        while flights and flights[0][0] <= time.monotonic():
            _, _, way_out, datagram, to = heapq.heappop(flights)
            way_out.sendto(datagram, to)


def make_far_side(stack: ExitStack) -> list[object]:
    """Returns the words that run a command there."""
    holder = stack.enter_context(running("unshare", "--net", "sh", "-c", "echo; exec sleep 1h"))
    assert holder.stdout
    holder.stdout.readline()
    far: list[object] = ["nsenter", "--net", "--target", holder.pid]
    output_of(
        "ip", "link", "add", "near", "type", "veth", "peer", "name", "far", "netns", holder.pid
    )
    for side, device, address in (([], "near", "10.0.0.1"), (far, "far", SERVER[0])):
        output_of(*side, "ip", "address", "add", f"{address}/24", "dev", device)
        output_of(*side, "ip", "link", "set", device, "up")
    output_of("ip", "link", "set", "lo", "up")
    return far


def play_by_script(stack: ExitStack, simtrace: Path, invite: Path, seconds: float) -> None:
    screen = stack.enter_context(running("Xvfb", "-displayfd", 1, "-screen", 0, "1280x720x24"))
    assert screen.stdout
    os.environ["DISPLAY"] = ":" + screen.stdout.readline().strip()
    window = stack.enter_context(
        running(simtrace, "play", "--invite", invite, "--window", "640x360")
    )
    output_of("xdotool", "search", "--sync", "--onlyvisible", "--name", "ready", "windowfocus")
    until = time.monotonic() + seconds
    for key in itertools.takewhile(lambda _: time.monotonic() < until, itertools.cycle("ad")):
        output_of("xdotool", "keydown", key, "sleep", 0.5, "keyup", key, "click", 1)
    window.terminate()
    window.wait()


def measure(build: Path, seconds: float, stack: ExitStack) -> None:
    simtrace, store = (
        build / "bin/simtrace",
        Path(stack.enter_context(tempfile.TemporaryDirectory())),
    )
    far = make_far_side(stack)
    for name in ("bots", "window"):
        invite = output_of(
            simtrace, "invite", store / "runs", name, "--address", "{}:{}".format(*RELAY)
        )
        (store / name).write_text(invite)
    listen = ["--listen", "{}:{}".format(*SERVER), "--no-capture"]
    daemon = stack.enter_context(running(*far, build / "bin/simtraced", store / "runs", *listen))
    assert daemon.stdout
    daemon.stdout.readline()
    front = socket.socket(type=socket.SOCK_DGRAM)
    front.bind(RELAY)
    threading.Thread(target=relay, args=[front], daemon=True).start()

    flags = ["--count", 10, "--frames", int(300 * seconds), "--noise", 0.5, "--pace", "realtime"]
    bots = stack.enter_context(running(simtrace, "bots", "--invite", store / "bots", *flags))
    play_by_script(stack, simtrace, store / "window", seconds)
    bots.wait()

    print("| Player | Episodes | Frames | Own actions |\n| --- | --- | --- | --- |")
    for row in json.loads(output_of(simtrace, "sql", store / "runs", QUERY, "--json")):
        own = 1 - row["filled"] / row["frames"]
        print(f"| {row['client_name']} | {row['episodes']} | {row['frames']:,} | {own:.2%} |")
    print(output_of(simtrace, "replay", store / "runs", "--all", "--check"), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seconds", type=float, default=55)
    options = parser.parse_args()
    if os.environ.get("FAR_AWAY_PARENT") != str(os.getppid()):
        os.environ["FAR_AWAY_PARENT"] = str(os.getpid())
        isolated = ["unshare", "--user", "--map-root-user", "--net"]
        sys.exit(subprocess.call([*isolated, sys.executable, *sys.argv]))
    with ExitStack() as stack:
        measure(options.build.resolve(), options.seconds, stack)


if __name__ == "__main__":
    main()
