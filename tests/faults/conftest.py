from collections import Counter

import pytest

from fault_harness import IS_LONG, WORLD, Audit, preloading
from harness import BUILD


@pytest.fixture
def audit(store, record_property):
    audit = Audit(store)
    yield audit
    record_property("counts", dict(audit.counts))
    record_property("frames_lost", audit.frames_lost)


@pytest.fixture
def serve(start_daemon):
    def start(*flags, **options):
        return start_daemon(*WORLD, "--workers", 2, "--grace", 1, *flags, **options)

    return start


class BadDisk:
    """The store's disk, as programs that are started with `environment` see it."""

    def __init__(self, store):
        self.link = store.with_name(store.name + ".fault")
        self.environment = preloading(BUILD / "tests/faults/bad_disk.so", BAD_DISK=str(store))

    def become(self, fault):
        self.link.symlink_to(fault)

    def mend(self):
        self.link.unlink(missing_ok=True)


@pytest.fixture
def disk(store, spawn):
    disk = BadDisk(store)
    yield disk
    disk.mend()


def pytest_terminal_summary(terminalreporter):
    counts, lost = Counter(), []
    for report in terminalreporter.stats.get("", []):
        if IS_LONG and getattr(report, "when", "") == "teardown":
            properties = dict(report.user_properties)
            counts.update(properties.get("counts", {}))
            lost += properties.get("frames_lost", [])
    for name, count in sorted(counts.items()):
        terminalreporter.write_line(f"{count:>12,} {name}")
    if lost:
        terminalreporter.write_line(
            f"Frames lost by {len(lost):,} realtime episodes that were cut off: "
            f"{sorted(lost)[len(lost) // 2]} at the median, {max(lost)} at most"
        )
