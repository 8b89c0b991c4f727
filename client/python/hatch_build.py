"""Builds the C programs with make, and puts them in the wheel with the libraries that they need."""

# `make wheel` runs this on Debian 11, which has Python 3.9.
from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = (
    "bin/simtrace",
    "bin/simtraced",
    "bin/simtrace-capture",
    "lib/libsimtrace-local.so",
    "lib/libsimtrace-data.so",
)
# make leaves it out where assimp is too old.
IMPORTER = "bin/simtrace-import"
# The C and C++ runtimes belong to the system, which always has them.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")
# Debian's packages of the libraries that are compiled into the programs, or may be.
STATIC_PACKAGES = (
    "libassimp-dev",
    "liblua5.4-dev",
    "libsqlite3-dev",
    "libstb-dev",
    "libxxhash-dev",
)


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def libraries_of(file: Path) -> dict[str, Path]:
    """Those that it needs, directly or not, by soname."""
    found = re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", file))
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.match(name)}


def private_name(soname: str) -> str:
    """Python may load another build of the same library, and the loader goes by name."""
    return "libsimtrace-" + soname.removeprefix("lib")


def copy_relinked(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    subprocess.run(["strip", "--strip-debug", target], check=True)
    changes = ["--set-rpath", "$ORIGIN/../lib"]
    for name in libraries_of(source):
        changes += ["--replace-needed", name, private_name(name)]
    subprocess.run(["patchelf", *changes, target], check=True)


def package_of(library: Path) -> str:
    """The Debian package that holds it, or an empty string."""
    if not shutil.which("dpkg-query"):
        return ""
    search = ["dpkg-query", "--search", f"*/{library.resolve().name}"]
    return subprocess.run(search, capture_output=True, text=True).stdout.partition(":")[0]


def copy_licence(package: str, folder: Path) -> None:
    """Debian keeps a copyright file for each package."""
    if package and (notice := Path("/usr/share/doc", package, "copyright")).exists():
        shutil.copy(notice, folder / package)


def bundle(checkout: Path, build: Path, folder: Path) -> None:
    licences = folder / "licences"
    licences.mkdir()
    shutil.copy(checkout / "LICENSE", licences / "simtrace")
    libraries: dict[str, Path] = {}
    for part in (*PARTS, IMPORTER) if (build / IMPORTER).exists() else PARTS:
        copy_relinked(build / part, folder / part)
        libraries |= libraries_of(build / part)
    for name, source in libraries.items():
        target = folder / "lib" / private_name(name)
        copy_relinked(source, target)
        subprocess.run(["patchelf", "--set-soname", target.name, target], check=True)
        copy_licence(package_of(source), licences)
    for package in STATIC_PACKAGES:
        copy_licence(package, licences)


class BundleHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout, build = Path(self.root).parents[1], os.environ.get("SIMTRACE_BUILD", "build")
        # A make that runs pip must not pass on its own flags and job slots.
        environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
        make = ["make", "-s", "CORE_ONLY=1", f"BUILD={build}", "core"]
        # The first also installs make. Each says why it failed, which a traceback would bury.
        for command in (["deploy/install-deps.sh", "core"], make):
            if status := subprocess.run(command, cwd=checkout, env=environment).returncode:
                raise SystemExit(status)
        self._folder = tempfile.TemporaryDirectory()
        # An editable install uses the checkout's build folder.
        if version != "editable":
            bundle(checkout, checkout / build, Path(self._folder.name))
            build_data["force_include"][self._folder.name] = "simtrace/_bundled"
        # It needs a C library at least as new as the one that it was built with.
        glibc = "_".join(platform.libc_ver()[1].split(".")[:2])
        build_data["tag"] = f"py3-none-manylinux_{glibc}_{platform.machine()}"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
