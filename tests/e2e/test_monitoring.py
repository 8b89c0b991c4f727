"""What an operator watches: simtraced's log, and its metrics."""

import fcntl
import http.client
import json
import os
import re
import socket
import subprocess
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness import PATIENCE_S, ROOT, SIMTRACED, query, run, scalar, simtrace
from protocol_client import Action, Client

TALKER = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Name = "floor", Location = FVector.new(0, 0, -10),
                  Size = FVector.new(900, 900, 20), Script = "talk.lua" }
end
"""


def fetch(address, path="/metrics", method="GET"):
    with closing(http.client.HTTPConnection(address, timeout=PATIENCE_S)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def scrape(address):
    status, text = fetch(address)
    assert status == 200
    families = list(text_string_to_metric_families(text))
    assert all(family.documentation and family.type != "unknown" for family in families)
    return {
        (sample.name, *sample.labels.values()) if sample.labels else sample.name: sample.value
        for family in families
        for sample in family.samples
    }


def play_talker(start_daemon, tmp_path, *flags):
    """Returns the log of a daemon whose script prints a line and then fails."""
    (tmp_path / "talker.lua").write_text(TALKER)
    (tmp_path / "talk.lua").write_text(r'function Tick() PrintToConsole([["é" \]]) error("no") end')
    daemon = start_daemon("--scenario", tmp_path / "talker.lua", *flags, stderr=subprocess.PIPE)
    with Client(daemon.address) as client:
        seat = client.join()
        seat.step(Action())
        seat.abort()
    daemon.stop()
    return daemon.process.stderr.read().splitlines()


def test_a_json_log_has_an_object_a_line(start_daemon, store, tmp_path):
    before = datetime.now(UTC).replace(microsecond=0)
    log = play_talker(start_daemon, tmp_path, "--log-format", "json", "--log-level", "debug")
    lines = [json.loads(line) for line in log]
    for line in lines:
        assert list(line) == ["time", "level", "program", "pid", "message"]
        assert before <= datetime.fromisoformat(line["time"]) <= datetime.now(UTC)

    def levels(text):
        return {line["level"] for line in lines if text in line["message"]}

    assert levels('"é" \\') == {"info"} and levels("talk.lua:1") == {"warning"}
    assert levels(scalar(store, "SELECT episode_id FROM episodes") + ": complete") == {"debug"}


def test_a_level_leaves_out_what_is_below_it(start_daemon, tmp_path):
    log = play_talker(start_daemon, tmp_path, "--log-level", "warning")
    assert log and all(re.match(r"simtraced: .*talk.lua:1", line) for line in log)


def test_workers_and_failures_to_start_log_in_the_same_format(start_daemon, store):
    daemon = start_daemon("--log-format", "json", "--workers", 1)
    (pid,) = daemon.status()["capture"]["worker_pids"]
    worker = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    second = [SIMTRACED, store, "--log-format=json"]
    for command, status in [(worker, 2), (second, 1)]:
        line = json.loads(run(*command, status=status, stdin=subprocess.DEVNULL).stderr)
        assert (line["level"], line["program"]) == ("error", Path(command[0]).name)


def test_the_journal_gets_priorities_and_no_other_stream_does(tmp_path):
    with open(tmp_path / "journal", "w") as journal:
        status = os.fstat(journal.fileno())
        environment = {**os.environ, "JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        subprocess.run([SIMTRACED], stderr=journal, env=environment, timeout=PATIENCE_S)
    assert (tmp_path / "journal").read_text().startswith("<3>simtraced: ")
    assert run(SIMTRACED, status=2, env=environment).stderr.startswith("simtraced: ")


def test_a_log_that_nobody_reads_costs_only_its_lines(start_daemon, store):
    daemon = start_daemon(
        "--no-capture", "--log-level=debug", "--metrics=0", stderr=subprocess.PIPE
    )
    pipe = daemon.process.stderr.fileno()
    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
    simtrace("collect", store, "--episodes", 60)
    dropped = scrape(daemon.status()["metrics_address"])["simtrace_log_lines_dropped_total"]
    assert dropped > 0 and os.read(pipe, 4096)
    simtrace("collect", store, "--episodes", 1, "--seed", 60)
    assert f"dropped {dropped:.0f} lines" in daemon.process.stderr.readline()


def test_metrics_agree_with_the_store_and_the_manual(start_daemon, store):
    daemon = start_daemon("--metrics", 0, "--size", "16x9", "--max-seats", 50)
    address = daemon.status()["metrics_address"]
    assert address.startswith("127.0.0.1:")
    simtrace("collect", store, "--episodes", 2)
    with Client(daemon.address) as client:
        seat = client.join(pace="realtime")
        seat.act(*[Action()] * 8)
        seat.wait_frame(12)
        running = scrape(address)
        seat.abort()
    for name in ("connections", "seats_playing", "realtime_worlds"):
        assert running[f"simtrace_{name}"] == 1

    metrics = scrape(address)
    (stored,) = query(
        store,
        """SELECT sum(frame_count) AS frames_total, sum(filled_frames) AS frames_filled_total,
                  sum(capture_frames) AS images_written_total, 0 AS seats_playing, 50 AS seats_max,
                  sum(capture_dropped) AS images_dropped_total FROM episodes""",
    )
    assert {name: metrics[f"simtrace_{name}"] for name in stored} == stored
    assert metrics["simtrace_episodes_total", "complete"] == 3
    buckets = [value for key, value in metrics.items() if key[0].endswith("_bucket")]
    assert buckets == sorted(buckets) and buckets[-2] >= 10
    assert buckets[-1] == metrics["simtrace_tick_work_seconds_count"]
    assert metrics["simtrace_tick_work_seconds_sum"] > 0 < metrics["simtrace_disk_free_bytes"]

    names = set(re.findall(r"^# TYPE (\S+)", fetch(address)[1], re.MULTILINE))
    manual = (ROOT / "docs/reference/server.md").read_text()
    assert names == set(re.findall(r"`((?:simtrace|process)_\w+)`", manual))


def test_the_port_bounds_its_clients_and_still_answers(start_daemon, tmp_path):
    daemon = start_daemon("--metrics", "127.0.0.1:0", "--no-capture")
    address = daemon.status()["metrics_address"]
    assert fetch(address, "/metrics?x=1", "HEAD") == (200, "")
    assert [fetch(address, "/")[0], fetch(address, method="POST")[0]] == [404, 405]

    def is_closed(connection):
        with suppress(ConnectionResetError):
            return connection.recv(1) == b""
        return True

    def descriptors():
        return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))

    with ExitStack() as stack:

        def connect():
            host, port = address.split(":")
            return stack.enter_context(socket.create_connection((host, port), PATIENCE_S))

        endless = connect()
        endless.sendall(b"GET /" + b"x" * 9000)
        assert is_closed(endless)
        before = descriptors()
        idle = [connect() for _ in range(40)]
        assert scrape(address)["simtrace_connections"] == 0
        assert descriptors() <= before + 17 and all(map(is_closed, idle[:24]))

        slow = connect()
        slow.sendall(b"GET /metrics HTTP/1.0\r\n\r")
        daemon.status()
        slow.sendall(b"\n")
        assert slow.recv(15) == b"HTTP/1.1 200 OK"

        second = [SIMTRACED, tmp_path / "other", "--listen", "127.0.0.1:0", "--metrics", address]
        assert "Give --metrics another port" in run(*second, status=1).stderr
        daemon.stop()


def test_metrics_are_off_unless_asked_for(start_daemon):
    assert start_daemon("--no-capture").status()["metrics_address"] is None
