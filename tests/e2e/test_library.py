"""libsimtrace, as `make install` leaves it."""

import re

from harness import ROOT, build_c_program, query, run


def test_the_library_exports_its_header_and_nothing_else(prefix):
    header = (prefix / "include" / "simtrace.h").read_text()
    declared = set(re.findall(r"^SIMTRACE_API [^(]*?(\w+)\(", header, re.MULTILINE))
    symbols = run(
        "nm", "-D", "--defined-only", "-j", prefix / "lib" / "libsimtrace.so"
    ).stdout.split()
    assert {name for name in symbols if not name.startswith("_")} == declared


def test_the_example_plays_an_episode(prefix, store, start_daemon):
    output = run(
        build_c_program(ROOT / "docs/examples/walk.c", prefix), start_daemon("--no-capture").address
    ).stdout
    (episode,) = query(
        store, "SELECT * FROM episodes WHERE client_name = 'walker' AND shots_fired = 1"
    )
    assert output == f"{episode['episode_id']}: goal after {episode['frame_count']} frames\n"


def test_the_library_keeps_its_promises(prefix, store, start_daemon):
    run(
        build_c_program(ROOT / "tests/e2e/library_checks.c", prefix),
        start_daemon("--no-capture").address,
    )
    (episode,) = query(
        store, "SELECT mode, settings, status, end_reason, frame_count FROM episodes"
    )
    assert list(episode.values()) == ["human", '{"sensitivity":2}', "complete", "manual_abort", 65]
