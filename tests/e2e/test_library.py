"""libsimtrace and the programs, as `make install` leaves them."""

import re

import pytest

from harness import BUILD, ROOT, SANITIZE_FLAGS, query, run, scalar


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    # `all` is taken as done, so that the programs do not change under the other tests.
    run("make", "-C", ROOT, "--old-file=all", "install", f"BUILD={BUILD}", f"PREFIX={prefix}")
    return prefix


def build(source, prefix):
    program = prefix / source.stem
    run(
        "cc",
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Werror",
        *SANITIZE_FLAGS,
        source,
        f"-I{prefix}/include",
        f"-L{prefix}/lib",
        f"-Wl,-rpath,{prefix}/lib",
        "-lsimtrace",
        "-lm",
        "-o",
        program,
    )
    return program


def test_the_installed_programs_find_each_other(prefix, store):
    run(prefix / "bin" / "simtrace", "collect", store, "--episodes", 1, "--size", "16x9", cwd="/")
    assert scalar(store, "SELECT capture_frames FROM episodes") > 50


def test_the_library_exports_its_header_and_nothing_else(prefix):
    header = (prefix / "include" / "simtrace.h").read_text()
    declared = set(re.findall(r"^SIMTRACE_API [^(]*?(\w+)\(", header, re.MULTILINE))
    symbols = run(
        "nm", "-D", "--defined-only", "-j", prefix / "lib" / "libsimtrace.so"
    ).stdout.split()
    assert {name for name in symbols if not name.startswith("_")} == declared


def test_the_example_plays_an_episode(prefix, store, start_daemon):
    output = run(
        build(ROOT / "docs/examples/walk.c", prefix), start_daemon("--no-capture").address
    ).stdout
    (episode,) = query(
        store, "SELECT * FROM episodes WHERE client_name = 'walker' AND shots_fired = 1"
    )
    assert output == f"{episode['episode_id']}: goal after {episode['frame_count']} frames\n"


def test_the_library_keeps_its_promises(prefix, store, start_daemon):
    run(build(ROOT / "tests/e2e/library_checks.c", prefix), start_daemon("--no-capture").address)
    (episode,) = query(
        store, "SELECT mode, settings, status, end_reason, frame_count FROM episodes"
    )
    assert list(episode.values()) == ["human", '{"sensitivity":2}', "complete", "manual_abort", 65]
