"""Which other users of the machine may record and watch through a loopback port."""

import json
import os
import pwd
import random
import re
import shutil
import socket
import struct
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import (
    SANITIZE_FLAGS,
    SIMTRACE,
    SIMTRACED,
    Daemon,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
)
from protocol_client import PROTOCOL, Action, Client
from sealed_client import SealedClient
from web_client import Gateway, StoreBrowser, WebClient

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root may act as another user")

# No user database has them.
OWNER, STRANGER, COLLEAGUE, LAB, OTHER_GROUP = range(61001, 61006)
NO_WRITE_ACCESS = "your account may not write this server's store"


@pytest.fixture
def store():
    """In a folder that every user may enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder) / "runs"


def credentials(user, *groups):
    return {"user": user, "group": user, "extra_groups": groups, "cwd": "/"}


def simtrace_as(user, store, *arguments, status=0):
    """Runs a copy, because the build may be out of that user's reach."""
    program = shutil.copy(SIMTRACE, store.parent)
    return run(program, *arguments, status=status, **credentials(user))


@contextmanager
def sockets_of(user):
    """A socket belongs to the effective user who creates it."""
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


def connect(user, server, invite=""):
    """To a gateway, or in plain ENet to an address. Returns once the hello has been answered."""
    with sockets_of(user):
        if isinstance(server, Gateway):
            return WebClient(server, invite)
        client = Client(server, hello=False)
    client.send("hello", {"protocol": PROTOCOL})
    client.wait(lambda: client.welcome or client.goodbye)
    return client


def is_admitted(user, server):
    with connect(user, server) as client:
        return bool(client.welcome)


def refusal(user, server):
    with connect(user, server) as client:
        assert not client.welcome and client.goodbye["code"] == "invite_required"
        return client.goodbye["message"]


def record(user, server, invite=""):
    with connect(user, server, invite) as client:
        seat = client.join(capture=False)
        seat.step(Action(forward=1))
        assert seat.abort()["code"] == "saved"


def give(store, user, group, folder_mode, database_mode):
    for path, mode in ((store, folder_mode), (store / "simtrace.db", database_mode)):
        os.chown(path, user, group)
        path.chmod(mode)


@pytest.fixture(params=["simtraced", "private daemon", "gateway"])
def server(request, start_daemon, spawn, store):
    if request.param == "simtraced":
        return start_daemon("--no-capture").address
    gateway = Gateway(spawn, store)
    return gateway if request.param == "gateway" else simtrace_json("status", store)["address"]


def test_a_stranger_is_told_why_not_and_the_stores_owner_and_root_record(server, store):
    for folder_mode in (0o700, 0o755, 0o1777):
        give(store, OWNER, OWNER, folder_mode, 0o644)
        message = refusal(STRANGER, server)
        assert NO_WRITE_ACCESS in message and "simtrace invite" in message
    record(OWNER, server)
    record(0, server)
    assert scalar(store, "SELECT count(*) FROM episodes") == 2


def test_a_group_member_records_unless_a_folder_above_is_closed(server, store, spawn):
    spawn("sleep", "infinity", **credentials(COLLEAGUE, LAB))
    give(store, OWNER, LAB, 0o2770, 0o640)
    record(COLLEAGUE, server)
    assert not is_admitted(STRANGER, server)
    store.parent.chmod(0o700)
    assert not is_admitted(COLLEAGUE, server)


def test_a_group_from_the_user_database_counts(start_daemon, store):
    address, nobody = start_daemon("--no-capture").address, pwd.getpwnam("nobody")
    assert not is_admitted(nobody.pw_uid, address)
    give(store, OWNER, nobody.pw_gid, 0o770, 0o660)
    assert is_admitted(nobody.pw_uid, address)


def set_random_permissions(path, chance):
    def bits():
        return chance.choice([7, 7, 7, 7, 5, 6, 3, 0])

    os.chown(path, chance.choice([OWNER] * 4 + [COLLEAGUE]), chance.choice([LAB, OTHER_GROUP]))
    # Tag, permissions and id: the owner, named users, the group, named groups, the mask and others.
    users = [(2, bits(), user) for user in (STRANGER, COLLEAGUE) if chance.random() < 0.2]
    groups = [(8, bits(), group) for group in (LAB, OTHER_GROUP) if chance.random() < 0.3]
    mask = [(16, bits(), 0)] if users or groups else []
    entries = [(1, bits(), 0), *users, (4, bits(), 0), *groups, *mask, (32, bits(), 0)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    os.setxattr(path, "system.posix_acl_access", acl)


def test_modes_and_acls_are_judged_as_the_kernel_judges_them(start_daemon, store, spawn):
    address = start_daemon("--no-capture").address
    spawn("sleep", "infinity", **credentials(COLLEAGUE, LAB))
    database, chance, verdicts = store / "simtrace.db", random.Random(0), []
    for _ in range(60):
        for path in (store.parent, store, database):
            set_random_permissions(path, chance)
        test = ["/usr/bin/test", "-w", store, "-a", "-r", database]
        verdicts.append(subprocess.run(test, **credentials(COLLEAGUE, LAB)).returncode == 0)
        assert is_admitted(COLLEAGUE, address) == verdicts[-1], len(verdicts)
    assert 10 < sum(verdicts) < 50


def test_the_folders_above_a_linked_store_are_those_of_its_real_path(store, spawn):
    hidden = store.with_name("closed") / "runs"
    hidden.mkdir(parents=True)
    store.symlink_to(hidden)
    address = Daemon(spawn(SIMTRACED, store, "--listen", "127.0.0.1:0"), store).address
    give(store, OWNER, OWNER, 0o777, 0o666)
    assert is_admitted(STRANGER, address)
    hidden.parent.chmod(0o700)
    assert not is_admitted(STRANGER, address)


def test_a_stranger_records_with_an_invite_on_a_loopback_daemon(start_daemon, store, invite):
    address = start_daemon("--no-capture").address
    bots = ["bots", "--server", address, "--count", 1, "--episodes", 1]
    assert NO_WRITE_ACCESS in simtrace_as(STRANGER, store, *bots, status=1).stderr

    file = store.with_name("ann.invite")
    file.write_text(simtrace("invite", store.with_name("other"), "ann").stdout)
    bots += ["--invite", file]
    assert "takes no invites" in simtrace_as(STRANGER, store, *bots, status=1).stderr
    file.write_text(invite("ann").read_text())
    simtrace_as(STRANGER, store, *bots)
    simtrace("revoke", store, "ann")
    assert "revoked" in simtrace_as(STRANGER, store, *bots, status=1).stderr
    assert query(store, "SELECT client_name FROM episodes") == [{"client_name": "ann"}]


def test_a_stranger_records_with_a_link_on_a_loopback_gateway(spawn, store, invite):
    gateway = Gateway(spawn, store)
    record(STRANGER, gateway, invite("ann").read_text())
    assert query(store, "SELECT client_name FROM episodes") == [{"client_name": "ann"}]


def test_the_store_browser_refuses_a_stranger_who_has_its_key(spawn, store):
    browser = StoreBrowser(Gateway(spawn, store, "--allow-local-users"))
    give(store, OWNER, OWNER, 0o755, 0o644)
    for user, status in ((STRANGER, 403), (OWNER, 200)):
        with sockets_of(user):
            assert browser.request("/api/episodes").status == status


def test_a_daemon_without_a_store_admits_only_its_own_user_and_root(spawn, store):
    program = shutil.copy(SIMTRACED, store.parent)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        flags = "--no-store", "--listen", "127.0.0.1:0"
        address = Daemon(spawn(program, *flags, stdin=theirs, **credentials(OWNER)), None).address
        assert is_admitted(OWNER, address) and is_admitted(0, address)
        assert "only the user who started it" in refusal(STRANGER, address)


def test_users_whom_a_namespace_does_not_map_are_not_taken_for_each_other(spawn, store):
    """As under the service's PrivateUsers, where they all appear as nobody."""
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    os.chown(store, OWNER, 0)
    store.chmod(0o770)
    command = SIMTRACED, store, "--listen", "127.0.0.1:0", "--no-capture"
    address = Daemon(spawn("unshare", "--map-root-user", *command), store).address
    assert "cannot tell" in refusal(STRANGER, address)
    assert is_admitted(0, address)


def test_where_the_kernel_does_not_answer_only_commands_and_invites_get_in(spawn, store):
    # Only the question to the kernel goes through sendto.
    failing = "strace", "--daemonize", "--output=/dev/null", "--inject=sendto:error=EPERM"
    flags = "--listen", "127.0.0.1:0", "--no-capture"
    daemon = Daemon(spawn(*failing, SIMTRACED, store, *flags, stderr=subprocess.PIPE), store)
    assert not is_admitted(STRANGER, daemon.address) and not is_admitted(0, daemon.address)
    assert "AF_NETLINK" in daemon.process.stderr.readline()
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    assert scalar(store, "SELECT status FROM episodes") == "complete"

    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile("rw", buffering=1) as control:
        daemon = Daemon(spawn(*failing, SIMTRACED, "--no-store", *flags, stdin=theirs), None)
        print(json.dumps({"command": "local_invite"}), file=control)
        file = store.with_name("local.invite")
        file.write_text(json.loads(control.readline())["invite"])
        with SealedClient(file) as client:
            assert client.welcome
        assert not is_admitted(STRANGER, daemon.address)


# The sanitizers cannot run under a tracer.
test_where_the_kernel_does_not_answer_only_commands_and_invites_get_in.__test__ = not SANITIZE_FLAGS


def test_one_flag_admits_every_local_user(start_daemon, spawn, store):
    daemon = start_daemon("--no-capture", "--allow-local-users")
    record(STRANGER, daemon.address)
    assert "open to every local user" in simtrace("status", store).stdout
    assert "admits anyone on this machine" in simtrace("invite", store, "ann").stderr
    assert not is_admitted(STRANGER, Gateway(spawn, store))
    record(STRANGER, Gateway(spawn, store, "--allow-local-users"))
    for command in (
        (SIMTRACED, store, "--require-invites"),
        (SIMTRACE, "web", store, "--url", "https://lab.example.org/"),
    ):
        assert "cannot go with" in run(*command, "--allow-local-users", "--check", status=2).stderr


def test_the_control_socket_is_closed_to_others_whatever_the_umask(start_daemon, store):
    start_daemon("--no-capture", umask=0)
    assert "only the user who runs" in simtrace_as(STRANGER, store, "stop", store, status=2).stderr


def test_the_services_may_ask_the_kernel_who_a_peer_is(prefix):
    units = list((prefix / "lib/systemd/system").iterdir())
    assert len(units) == 2
    for unit in units:
        (families,) = re.findall(r"^RestrictAddressFamilies=(.*)", unit.read_text(), re.MULTILINE)
        assert "AF_NETLINK" in families.split()
