"""Whichever allocation fails, the program says that memory ran out, and blames no episode."""

import resource
import subprocess

import pytest
from small_worlds import write_world

from harness import PATIENCE_S, SANITIZE_FLAGS, SIMTRACE, simtrace

pytestmark = pytest.mark.skipif(bool(SANITIZE_FLAGS), reason="sanitizers reserve terabytes")

STEP_BYTES = 96 * 1024


def run_within(limit_bytes, *arguments):
    return subprocess.run(
        [SIMTRACE, *arguments],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit_bytes, limit_bytes)),
    )


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    flags = ["--scenario", write_world(folder / "world"), "--episodes", 1]
    simtrace("collect", folder / "store", *flags)
    simtrace("export", "bundle", folder / "store", folder / "bundle")
    simtrace("export", "episodes", folder / "store", folder / "folders")
    return folder


@pytest.mark.parametrize("name", ["store", "bundle", "folders"])
def test_validate_passes_or_says_that_memory_ran_out(sources, name):
    limits = range(STEP_BYTES, 1000 * STEP_BYTES, STEP_BYTES)
    least = next(limit for limit in limits if run_within(limit, "--version").returncode == 0)
    for limit in range(least, limits.stop, STEP_BYTES):
        result = run_within(limit, "validate", sources / name)
        if result.returncode == 0:
            break
        assert (result.returncode, result.stdout) == (1, ""), limit
        assert result.stderr.startswith("simtrace: out of memory"), limit
    assert result.returncode == 0
    assert limit > least


def test_collect_passes_or_says_that_its_daemons_memory_ran_out(tmp_path):
    for limit_mib in range(8, 200, 4):
        flags = ["--episodes", "1", "--no-capture"]
        result = run_within(limit_mib * 2**20, "collect", tmp_path / str(limit_mib), *flags)
        if result.returncode == 0:
            break
        assert result.returncode == 1, limit_mib
        assert "out of memory" in result.stderr, limit_mib
    assert result.returncode == 0
    assert limit_mib > 8


def test_sqlite_running_out_is_no_fault_of_the_query(sources):
    result = run_within(64 * 2**20, "sql", sources / "store", "SELECT length(randomblob(5e8))")
    assert result.returncode == 1
    assert result.stderr.startswith("simtrace: out of memory")
