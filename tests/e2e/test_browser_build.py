"""The WebAssembly tools are optional."""

import os

import pytest

from harness import ROOT, run

# It says that every package is installed, and writes down which were asked about.
DPKG_QUERY = '#!/bin/sh\necho "$@" >> "$0.log"\necho installed\n'


@pytest.mark.parametrize(
    ("setting", "wants_tools", "has_player"),
    [("NO_WASM=", True, True), ("NO_WASM=1", False, False), ("WASM_CC=absent", True, False)],
)
def test_the_server_is_built_with_or_without_the_tools(setting, wants_tools, has_player, tmp_path):
    (tmp_path / "dpkg-query").write_text(DPKG_QUERY)
    (tmp_path / "dpkg-query").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    build = tmp_path / "build"
    plan = run("make", "--dry-run", f"BUILD={build}", setting, cwd=ROOT, env=environment).stdout
    assert ("wasi-libc" in (tmp_path / "dpkg-query.log").read_text()) == wants_tools
    assert ("wasm32" in plan, "player.wasm" in plan) == (has_player, has_player)
    assert all(f"-o {build}/bin/{name}\n" in plan for name in ("simtraced", "simtrace-web"))
