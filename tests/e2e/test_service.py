"""The systemd units, and the notices that the programs send to systemd."""

import os
import re
import signal
import socket

import pytest

from harness import PATIENCE_S, run, simtrace


@pytest.fixture
def manager(tmp_path):
    """A socket in the place of systemd's."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as endpoint:
        endpoint.bind(str(tmp_path / "notify"))
        endpoint.settimeout(PATIENCE_S)
        yield endpoint


def under(manager):
    return os.environ | {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "100000"}


def notices(manager):
    while True:
        yield manager.recv(4096).decode()


def test_the_daemon_says_that_it_is_ready_then_alive_then_stopping(manager, start_daemon):
    daemon = start_daemon("--no-capture", env=under(manager))
    heard = notices(manager)
    assert next(heard) == f"READY=1\nSTATUS=Listening on {daemon.address}"
    assert [next(heard) for _ in range(3)] == ["WATCHDOG=1"] * 3
    daemon.process.send_signal(signal.SIGTERM)
    assert next(notice for notice in heard if notice != "WATCHDOG=1").startswith("STOPPING=1\n")
    manager.close()
    assert daemon.process.wait(PATIENCE_S) == 0


def test_a_private_daemon_does_not_speak_for_the_command_that_started_it(manager, store):
    simtrace("collect", store, "--episodes", 1, "--no-capture", env=under(manager))
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(4096)


def test_the_units_are_valid_and_hardened(prefix):
    units = sorted((prefix / "lib/systemd/system").iterdir())
    assert units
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
