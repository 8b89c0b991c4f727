"""What the build says and does when libraries are missing or too old."""

import os
import re
import subprocess

from harness import ROOT


def script(folder, name, text):
    (folder / name).write_text(f"#!/bin/sh\n{text}\n")
    (folder / name).chmod(0o755)


def with_versions(folder, **versions):
    """An environment in which pkg-config finds these versions."""
    for name, version in versions.items():
        description = f"Name: {name}\nDescription: old\nVersion: {version}\nLibs: -l{name}\n"
        (folder / f"{name}.pc").write_text(description)
    return {"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": str(folder)}


def plan(folder, environment, *arguments):
    command = ["make", "--dry-run", f"BUILD={folder}/build", *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_each_library_that_is_too_old_is_named_before_anything_is_compiled(tmp_path):
    result = plan(tmp_path, with_versions(tmp_path, libuv="1.34.2", jansson="2.9"))
    assert result.returncode != 0
    assert "needs libuv 1.40 or later, and this system has 1.34.2" in result.stderr
    assert "needs jansson 2.13 or later, and this system has 2.9" in result.stderr
    assert " -c " not in result.stdout


def test_a_program_whose_library_is_too_old_is_left_out_with_a_note(tmp_path):
    old = with_versions(
        tmp_path, sdl2="2.0.10", libcurl="7.68.0", libwebsockets="3.2.1", assimp="5.0.0"
    )
    result = plan(tmp_path, old, "NO_WASM=1")
    assert result.returncode == 0, result.stderr
    assert "simtrace-play is left out. It needs sdl2 2.0.14 or later" in result.stderr
    left_out = re.findall(r"(\S+) is left out", result.stderr)
    assert sorted(left_out) == [
        "simtrace-fetch",
        "simtrace-import",
        "simtrace-play",
        "simtrace-web",
    ]
    built = re.findall(r"-o \S+/bin/(\S+)", result.stdout)
    assert sorted(built) == ["simtrace", "simtrace-capture", "simtraced"]
    assert not re.search("fetch/https.c|common/importer", result.stdout)


def test_the_python_package_asks_only_for_its_own_libraries(tmp_path):
    script(tmp_path, "dpkg-query", 'echo "$@" >> "$0.log"; echo installed')
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    plan(tmp_path, environment, "CORE_ONLY=1", f"{tmp_path}/build/bin/simtrace")
    asked = (tmp_path / "dpkg-query.log").read_text()
    assert "libuv1-dev" in asked
    assert not re.search("clang|wasi|sdl|curl|websockets", asked)

    plan(tmp_path, environment, f"{tmp_path}/build/bin/simtrace")
    assert "libsdl2-dev" in (tmp_path / "dpkg-query.log").read_text()


def test_a_user_who_may_not_install_gets_the_one_command(tmp_path):
    script(
        tmp_path,
        "dpkg-query",
        'case "$4" in libenet-dev | libmsgpack*) ;; *) echo installed ;; esac',
    )
    script(tmp_path, "id", "echo 1000")
    script(tmp_path, "sudo", "exit 1")
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    result = plan(tmp_path, environment, "CORE_ONLY=1")
    assert result.returncode != 0
    (command,) = re.findall(r"apt-get update && apt-get satisfy .*", result.stderr)
    assert command.endswith(" 'libenet-dev, libmsgpack-c-dev|libmsgpack-dev'")
