"""A local simtraced, commanded through its control socket (docs/reference/protocol.md).

A private daemon stops when its last command socket closes, so it ends with Python however Python
ends.
"""

import json
import os
import socket
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from simtrace._native import SimTraceError
from simtrace._programs import program

_ANSWER_S = 30
# For another daemon to finish starting or stopping.
_HANDOVER_S = 30
_WRONG_CALL = 2

_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_inherited_sockets() -> None:
    for control in _sockets:
        control.close()


# A forked worker would otherwise keep the daemon alive.
os.register_at_fork(after_in_child=_close_inherited_sockets)


def _checked(line: bytes) -> dict[str, Any]:
    if not line.endswith(b"\n"):
        raise SimTraceError("simtraced has ended unexpectedly")
    reply: dict[str, Any] = json.loads(line)
    if "error" in reply:
        raise (ValueError if reply["status"] == _WRONG_CALL else SimTraceError)(reply["error"])
    return reply


def _connect(control: socket.socket, store: Path) -> bool:
    try:
        folder = os.open(store, os.O_PATH | os.O_DIRECTORY)
        try:
            # A socket's path has at most 107 bytes, and this makes any folder fit.
            control.connect(f"/proc/self/fd/{folder}/control.sock")
        finally:
            os.close(folder)
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        return False
    return True


class Daemon:
    """The store's daemon, started if none runs. Without a store, one that records nothing."""

    def __init__(self, store: Path | None) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._control = socket.socket(socket.AF_UNIX)
        try:
            self.status = self._open_store(store) if store else self._open_without_store()
        except BaseException:
            self.detach()
            raise

    def _adopt(self, control: socket.socket) -> None:
        self._control.close()
        self._control = control
        _sockets.add(control)

    def _start(self, *arguments: str | Path, stdin: int = subprocess.DEVNULL) -> None:
        flags = ["--private", "--json", "--listen", "127.0.0.1:0", "--max-seats", "65536"]
        # In a session of its own, so that Ctrl-C reaches only Python.
        self._child = subprocess.Popen(
            [program("simtraced"), *flags, *arguments],
            stdin=stdin,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._child.stdout
        with self._child.stdout as announcement:
            _checked(announcement.readline())

    def _open_without_store(self) -> dict[str, Any]:
        ours, theirs = socket.socketpair()
        self._adopt(ours)
        with theirs:
            self._start("--no-store", stdin=theirs.fileno())
        return self.ask("status")

    def _open_store(self, store: Path) -> dict[str, Any]:
        deadline = time.monotonic() + _HANDOVER_S
        problem = SimTraceError(f"the daemon of {store} is stopping. Try again when it has")
        while time.monotonic() < deadline:
            self._adopt(socket.socket(socket.AF_UNIX))
            if _connect(self._control, store):
                with suppress(SimTraceError):
                    if not (status := self.ask("status"))["stopping"]:
                        return status
            else:
                try:
                    self._reap()
                    self._start("--", store)
                    continue
                except SimTraceError as error:
                    # Another process may have just won the race to start one.
                    if "is in use by simtraced" not in str(error):
                        raise
                    problem = error
            time.sleep(0.02)
        raise problem

    def ask(self, command: str, timeout_s: float | None = _ANSWER_S, **body: Any) -> dict[str, Any]:
        line = b""
        try:
            self._control.settimeout(timeout_s)
            self._control.sendall(json.dumps({"command": command, **body}).encode() + b"\n")
            while not line.endswith(b"\n") and (more := self._control.recv(65536)):
                line += more
        except OSError as error:
            raise SimTraceError(f"simtraced has stopped answering: {error}") from None
        return _checked(line)

    def close(self) -> None:
        """Returns once a daemon that nothing else uses has stopped."""
        try:
            with suppress(SimTraceError):
                # Stopping takes as long as it takes, so make sure first that it is not frozen.
                self.ask("status", timeout_s=10)
                if self.ask("release", timeout_s=None)["stopped"] and self._child:
                    self._child.wait()
        finally:
            self.detach()

    def detach(self) -> None:
        """Waits for nothing. A private daemon then stops as if Python had been killed."""
        self._control.close()
        self._reap()

    def _reap(self) -> None:
        if self._child and self._child.poll() is None:
            threading.Thread(target=self._child.wait, daemon=True).start()
        self._child = None
