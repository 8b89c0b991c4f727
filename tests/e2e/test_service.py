"""The systemd units, and the notices that the programs send to systemd."""

import json
import os
import re
import signal
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from gltf_files import square

from harness import PATIENCE_S, SANITIZE_FLAGS, SIMTRACE, SIMTRACED, run, simtrace


@pytest.fixture
def manager(tmp_path):
    """A socket in the place of systemd's."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as endpoint:
        endpoint.bind(str(tmp_path / "notify"))
        endpoint.settimeout(PATIENCE_S)
        yield endpoint


def under(manager):
    return os.environ | {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "100000"}


def expect_ready_alive_stopping(manager, process, address):
    heard = iter(lambda: manager.recv(4096).decode(), None)
    assert next(heard) == f"READY=1\nSTATUS=Listening on {address}"
    assert [next(heard) for _ in range(3)] == ["WATCHDOG=1"] * 3
    process.send_signal(signal.SIGTERM)
    assert next(notice for notice in heard if notice != "WATCHDOG=1").startswith("STOPPING=1\n")
    manager.close()
    assert process.wait(PATIENCE_S) == 0


def test_the_daemon_says_that_it_is_ready_then_alive_then_stopping(manager, start_daemon):
    daemon = start_daemon("--no-capture", env=under(manager))
    expect_ready_alive_stopping(manager, daemon.process, daemon.address)


def test_the_gateway_says_that_it_is_ready_then_alive_then_stopping(manager, spawn, store):
    gateway = spawn(SIMTRACE, "web", store, "--listen", "127.0.0.1:0", env=under(manager))
    expect_ready_alive_stopping(manager, gateway, gateway.stdout.readline().split()[-1])


def test_a_private_daemon_does_not_speak_for_the_command_that_started_it(manager, store):
    simtrace("collect", store, "--episodes", 1, "--no-capture", env=under(manager))
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(4096)


def test_a_world_that_the_daemon_cannot_see_is_refused_with_the_reason(start_daemon, monkeypatch):
    monkeypatch.chdir(start_daemon("--no-capture").store)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(PATIENCE_S)
        control.connect("control.sock")
        hidden = os.path.abspath("hidden/scenario.lua")
        control.sendall(json.dumps({"command": "offer", "file": hidden}).encode() + b"\n")
        error = json.loads(control.makefile().readline())["error"]
    assert hidden in error and "neither /home nor /tmp" in error


def test_the_units_are_valid_and_hardened(prefix):
    units = sorted((prefix / "lib/systemd/system").iterdir())
    assert [unit.name for unit in units] == ["simtrace-web.service", "simtraced.service"]
    environment = os.environ | {"MANPATH": str(prefix / "share/man")}
    verdict = run("systemd-analyze", "verify", *units, env=environment)
    assert "simtrace" not in verdict.stdout + verdict.stderr
    for unit in units:
        run("systemd-analyze", "security", "--offline=yes", "--threshold=15", unit)


def test_the_system_user_is_the_one_that_the_units_name(prefix, tmp_path):
    (tmp_path / "etc").mkdir()
    users = prefix / "lib/sysusers.d/simtrace.conf"
    plan = run("systemd-sysusers", "--dry-run", f"--root={tmp_path}", users).stderr
    for unit in (prefix / "lib/systemd/system").iterdir():
        (user,) = re.findall(r"^User=(.*)", unit.read_text(), re.MULTILINE)
        assert f"Creating user '{user}'" in plan


def calls_in(name):
    """The system calls of a group such as @system-service, or the one that is named."""
    if not name.startswith("@"):
        return {name}
    listing = run("systemd-analyze", "syscall-filter", name).stdout
    return set().union(*map(calls_in, re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE)))


def calls_allowed_by(unit):
    allowed = set()
    rules = re.findall(r"^SystemCallFilter=(~?)(.*)", unit.read_text(), re.MULTILINE)
    for denies, names in rules:
        calls = set().union(*map(calls_in, names.split()))
        allowed = allowed - calls if denies else allowed | calls
    return allowed


def test_the_units_allow_every_system_call_of_a_working_day(prefix, spawn, store, tmp_path):
    def traced(name, *command):
        trace = ["strace", "--daemonize", "--follow-forks", "--output", tmp_path / name]
        process = spawn(*trace, *command, "--listen", "127.0.0.1:0")
        return process, process.stdout.readline().split()[-1]

    settings = ["--config", prefix / "etc/simtrace/simtraced.conf", "--metrics", 0]
    daemon, _ = traced("simtraced", SIMTRACED, store, *settings)
    gateway, url = traced("simtrace-web", SIMTRACE, "web", store, "--attach")
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)) as browser:
        browser.request("GET", "/")
        assert browser.getresponse().read()
    simtrace("collect", store, "--episodes", 1, "--size", "16x9", "--capture-every", 30)
    simtrace("replay", store, "last", "--check")
    (tmp_path / "a.glb").write_bytes(square().glb())
    (tmp_path / "a.lua").write_text(
        "function Build(World) World:AddStart(FVector()) World:SetTimeLimit(1)"
        ' World:SpawnMesh{ Mesh = "a.glb" } end'
    )
    simtrace("collect", store, "--scenario", tmp_path / "a.lua", "--episodes", 1, "--no-capture")
    simtrace("invite", store, "player1")
    simtrace("delete", store, "last")

    for name, process in (("simtrace-web", gateway), ("simtraced", daemon)):
        process.terminate()
        assert process.wait(PATIENCE_S) == 0
        called = set(re.findall(r"^\d+ +(\w+)\(", (tmp_path / name).read_text(), re.MULTILINE))
        assert {"execve", "bind"} <= called
        # SQLite calls it only as root, which a service never is.
        called -= {"fchown"} if os.geteuid() == 0 else set()
        assert called <= calls_allowed_by(prefix / f"lib/systemd/system/{name}.service")


# The sanitizers make calls of their own, and cannot run under a tracer.
test_the_units_allow_every_system_call_of_a_working_day.__test__ = not SANITIZE_FLAGS
