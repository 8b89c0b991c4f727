"""Every compiler, optimisation level and processor gives the states and pixels of hashes.txt."""

import difflib
import os
import platform
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ROOT, run

PINNED = ROOT / "tests/golden/hashes.txt"
NATIVE = platform.machine()
OTHER = "x86_64" if NATIVE == "aarch64" else "aarch64"
(EXACT_FLAGS,) = re.findall(r"^EXACT_FLAGS := (.+)$", (ROOT / "Makefile").read_text(), re.MULTILINE)

BASE_MODULES = ["array", "delegate", "hash", "maths", "memory", "text"]
SOURCES = [
    ROOT / "tests/golden/golden.c",
    *(ROOT / f"common/base/{name}.c" for name in BASE_MODULES),
    *ROOT.glob("common/scene/*.c"),
    *ROOT.glob("common/sim/*.c"),
    *(source for source in ROOT.glob("common/render/*.c") if not source.name.startswith("png_")),
]

COMPILERS = {
    ("gcc", NATIVE): ["gcc"],
    ("clang", NATIVE): ["clang"],
    ("gcc", OTHER): [f"{OTHER}-linux-gnu-gcc"],
    ("clang", OTHER): ["clang", f"--target={OTHER}-linux-gnu"],
}
BUILDS = [(*compiler, level) for compiler in COMPILERS for level in ("-O0", "-O2")]
BUILDS.append(("gcc", NATIVE, "-O3 -march=native"))


def golden_output(folder, compiler, machine, flags):
    # xxhash.h is all that is needed of xxHash, and is the same for every processor.
    command = [*COMPILERS[compiler, machine], "-std=c17", "-D_GNU_SOURCE", f"-I{ROOT}"]
    command += ["-idirafter", "/usr/include", *flags.split()]
    objects = [folder / f"{index}.o" for index in range(len(SOURCES))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source, to: run(*command, "-c", source, "-o", to), SOURCES, objects))
    program = folder / "golden"
    if machine == NATIVE:
        run(*command, *objects, "-lm", "-o", program)
        return run(program).stdout
    run(*command, *objects, "-static", "-lm", "-o", program)
    return run(f"qemu-{machine}", program).stdout


@pytest.mark.parametrize(("compiler", "machine", "level"), BUILDS)
def test_build_gives_the_pinned_hashes(compiler, machine, level, tmp_path):
    output = golden_output(tmp_path, compiler, machine, f"{level} {EXACT_FLAGS}")
    pinned = PINNED.read_text()
    if output != pinned:
        actual = tmp_path / "hashes.txt"
        actual.write_text(output)
        lines = difflib.unified_diff(pinned.splitlines(), output.splitlines(), n=1, lineterm="")
        pytest.fail(
            "The hashes differ. If only some builds fail, the code is no longer portable: look\n"
            "for fused multiply-adds, which GCC 12 may vectorise into being despite the flags.\n"
            "A deliberate change raises SIM_VERSION (states or courses) or RENDER_VERSION (pixels"
            f" alone). Raise it, run this test again, and copy its output:\n"
            f"    cp {actual} {PINNED}\n" + "\n".join(list(lines)[2:]),
            pytrace=False,
        )
