import signal
import subprocess

import pytest

from harness import PATIENCE_S, SIMTRACED, Daemon


@pytest.fixture(autouse=True)
def no_sanitizer_report(tmp_path_factory, monkeypatch):
    """Fails a test in which any process, however deeply nested, upset a sanitizer."""
    reports = tmp_path_factory.mktemp("sanitizer")
    for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(variable, f"log_path={reports}/report:exitcode=99")
    yield
    assert "".join(report.read_text() for report in reports.iterdir()) == ""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs"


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
