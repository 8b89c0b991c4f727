import itertools
import signal
import subprocess

import pytest

from desktop import Desktop
from harness import PATIENCE_S, SANITIZE_FLAGS, SIMTRACED, Daemon, make, simtrace

# An ordinary Python cannot load a library that was built with AddressSanitizer.
collect_ignore = ["python"] if SANITIZE_FLAGS else []


@pytest.fixture(autouse=True)
def no_sanitizer_report(tmp_path_factory, monkeypatch):
    """Fails a test in which any process, however deeply nested, upset a sanitizer."""
    reports = tmp_path_factory.mktemp("sanitizer")
    for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        monkeypatch.setenv(variable, f"log_path={reports}/report:exitcode=99")
    yield
    assert "".join(report.read_text() for report in reports.iterdir()) == ""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where `make install` has put everything."""
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


@pytest.fixture
def spawn(no_sanitizer_report):
    """Starts programs in the background, and ends those that the test leaves running."""
    processes = []

    def start(*command, **options):
        options = {"stdout": subprocess.PIPE, "text": True, **options}
        processes.append(subprocess.Popen([str(word) for word in command], **options))
        return processes[-1]

    yield start
    for process in processes:
        process.send_signal(signal.SIGCONT)
        process.terminate()
    for process in processes:
        try:
            process.communicate(timeout=PATIENCE_S)
        finally:
            process.kill()


@pytest.fixture
def start_daemon(spawn, store):
    """Starts simtraced on the test's store, with any further flags."""

    def start(*flags, **options):
        return Daemon(spawn(SIMTRACED, store, "--listen", "127.0.0.1:0", *flags, **options), store)

    return start


@pytest.fixture
def invite(store, tmp_path):
    """Invites someone to the test's store, and returns the file that holds the invite."""
    numbers = itertools.count()

    def make(name, *flags):
        path = tmp_path / f"{next(numbers)}.invite"
        path.write_text(simtrace("invite", store, name, *flags).stdout)
        return path

    return make


@pytest.fixture
def gated(start_daemon, invite):
    """A daemon that requires invites. Those made from now on hold its address."""
    invite("first")
    return start_daemon("--require-invites", "--no-capture", "--grace", 3600)


@pytest.fixture
def desktop(spawn):
    return Desktop(spawn)
