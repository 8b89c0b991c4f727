"""simtraced --no-store."""

import json
import socket
import subprocess

from harness import PATIENCE_S, SIMTRACED, run, simtrace


def test_it_serves_until_its_input_closes_and_writes_nothing(spawn, tmp_path):
    ours, theirs = socket.socketpair()
    with ours, ours.makefile("rw", buffering=1) as control:
        with theirs:
            flags = "--no-store", "--json", "--listen", "127.0.0.1:0"
            daemon = spawn(SIMTRACED, *flags, stdin=theirs, cwd=tmp_path)
        address = json.loads(daemon.stdout.readline())["listening"]
        bots = simtrace("bots", "--server", address, "--count", 1, "--episodes", 1, status=1)
        assert "the server has no store" in bots.stderr
        print(json.dumps({"command": "delete", "episode_id": "some"}), file=control, flush=True)
        assert "needs a daemon with a store" in json.loads(control.readline())["error"]
    assert daemon.wait(PATIENCE_S) == 0
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_call_is_explained(store):
    for arguments, message in [
        ([], "either a STORE"),
        ([store, "--no-store"], "either a STORE"),
        (["--no-store", "--require-invites"], "invites are kept in a store"),
        (["--no-store", "--listen", "127.0.0.1:0"], "must be a Unix socket"),
    ]:
        assert message in run(SIMTRACED, *arguments, stdin=subprocess.DEVNULL, status=2).stderr
