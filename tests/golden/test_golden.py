"""Every compiler, optimisation level and processor gives the pinned states and pixels."""

import difflib
import os
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from harness import BUILD, ROOT, run

HERE = ROOT / "tests/golden"
GOLDEN = ROOT / "server/golden"
FOREIGN_LUA = ROOT / "build/foreign-lua/usr"
NATIVE = platform.machine()
OTHER = "x86_64" if NATIVE == "aarch64" else "aarch64"
(EXACT_FLAGS,) = re.findall(r"^EXACT_FLAGS := (.+)$", (ROOT / "Makefile").read_text(), re.MULTILINE)

BASE_MODULES = [
    "array",
    "delegate",
    "error",
    "hash",
    "hash_avx2",
    "map",
    "maths",
    "memory",
    "cpu_features",
    "text",
]
WORLD = [
    *(ROOT / f"common/base/{name}.c" for name in BASE_MODULES),
    *(
        source
        for source in ROOT.glob("common/model/*.c")
        if source.stem not in ("camera_rig_parser", "episode_spec", "rows")
    ),
    *ROOT.glob("common/scene/*.c"),
    *ROOT.glob("common/physics/*.c"),
    *ROOT.glob("common/sim/*.c"),
]
RENDERER = [*ROOT.glob("common/render/*.c"), ROOT / "common/image/image.c"]
SCRIPTS = [source for source in ROOT.glob("common/script/**/*.c") if source.stem != "template"]
SCRIPTS += [ROOT / f"common/{name}.c" for name in ("base/text_encoding", "asset/clip_names")]
SCRIPTS.append(ROOT / "common/base/spelling.c")
SCRIPTS += ROOT.glob("common/nav/*.c")

COMPILERS = {
    ("gcc", NATIVE): ["gcc"],
    ("clang", NATIVE): ["clang"],
    ("gcc", OTHER): [f"{OTHER}-linux-gnu-gcc"],
    ("clang", OTHER): ["clang", f"--target={OTHER}-linux-gnu"],
}
BUILDS = [(*compiler, level) for compiler in COMPILERS for level in ("-O0", "-O2")]
BUILDS.append(("gcc", NATIVE, "-O3 -march=native"))
SCRIPTED_BUILDS = [("clang", NATIVE, "-O0"), ("gcc", OTHER, "-O2")]
if os.environ.get("SIMTRACE_SANITIZE_FLAGS"):
    # These builds take no flags from make, so the sanitized run would only repeat them.
    BUILDS = SCRIPTED_BUILDS = SCRIPTED_BUILDS[:1]


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    """Returns a function that builds a program and gives the command that runs it."""

    def command_of(compiler, machine, level):
        # xxhash.h is all that is needed of xxHash, and is the same for every processor.
        command = [*COMPILERS[compiler, machine], "-std=c17", "-D_GNU_SOURCE", f"-I{ROOT}"]
        command += [f"-I{BUILD}/generated"]
        command += ["-idirafter", "/usr/include", "-idirafter", "/usr/include/lua5.4"]
        command += ["-idirafter", FOREIGN_LUA / f"include/{machine}-linux-gnu"]
        return command + f"{level} {EXACT_FLAGS}".split()

    folder_of = cache(lambda build: tmp_path_factory.mktemp("objects"))

    @cache
    def object_of(build, source):
        output = folder_of(build) / "-".join(source.with_suffix(".o").relative_to(ROOT).parts)
        run(*command_of(*build), "-c", source, "-o", output)
        return output

    def link(build, sources, *libraries):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(lambda source: object_of(build, source), sources))
        program = folder_of(build) / sources[0].stem
        if build[1] == NATIVE:
            run(*command_of(*build), *objects, *libraries, "-lm", "-o", program)
            return [program]
        lua = FOREIGN_LUA / f"lib/{OTHER}-linux-gnu"
        run(*command_of(*build), *objects, f"-L{lua}", *libraries, "-lm", "-o", program)
        system = f"/usr/{OTHER}-linux-gnu"
        search = f"LD_LIBRARY_PATH={lua}:{system}/lib"
        return [f"qemu-{OTHER}", "-L", system, "-E", search, program]

    return link


def assert_pinned(output, name, folder):
    pinned = (GOLDEN / name).read_text()
    if output != pinned:
        (folder / name).write_text(output)
        lines = difflib.unified_diff(pinned.splitlines(), output.splitlines(), n=1, lineterm="")
        pytest.fail(
            "The hashes differ. If only some builds fail, the code is no longer portable: look\n"
            "for fused multiply-adds, which GCC 12 may vectorise into being despite the flags.\n"
            "A deliberate change raises SIM_VERSION (states or courses) or RENDER_VERSION (pixels"
            " alone), and leaves the lines of older versions as they are. Raise it, run this test\n"
            "again, and copy its output:\n"
            f"    cp {folder / name} {GOLDEN / name}\n" + "\n".join(list(lines)[2:]),
            pytrace=False,
        )


@pytest.mark.parametrize("build", BUILDS, ids="-".join)
def test_build_gives_the_pinned_hashes(build, link, tmp_path):
    program = link(build, [HERE / "golden.c", GOLDEN / "worlds.c", *WORLD, *RENDERER])
    assert_pinned(run(*program).stdout, "hashes.txt", tmp_path)


@pytest.mark.parametrize("build", SCRIPTED_BUILDS, ids="-".join)
def test_scripts_give_the_pinned_hashes_in_another_build(build, link, tmp_path):
    if build[1] == OTHER:
        assert FOREIGN_LUA.exists(), "run: make build/foreign-lua/ready"
    program = link(build, [HERE / "scripted.c", GOLDEN / "scripts.c", *WORLD, *SCRIPTS], "-llua5.4")
    assert_pinned(run(*program).stdout, "scripted.txt", tmp_path)


@pytest.mark.parametrize("tunables", ["", "glibc.cpu.hwcaps=-FMA,-AVX2"])
def test_scripts_give_the_pinned_hashes_in_every_process(tunables, tmp_path):
    for _ in range(3):
        result = run(
            BUILD / "tests/golden/scripted", env={**os.environ, "GLIBC_TUNABLES": tunables}
        )
        assert_pinned(result.stdout, "scripted.txt", tmp_path)


def test_scripts_give_the_pinned_hashes_with_a_second_lua(tmp_path):
    assert_pinned(run(BUILD / "tests/second-lua/scripted").stdout, "scripted.txt", tmp_path)


@pytest.mark.parametrize("program", ["test_lua_versions", "test_sandbox", "test_sandbox_library"])
def test_the_sandbox_behaves_alike_with_a_second_lua(program):
    assert "[  PASSED  ]" in run(BUILD / "tests/second-lua" / program).stderr


@pytest.mark.parametrize(
    ("path", "expected"),
    [("bin/simtrace", True), ("bin/simtraced", True), ("lib/libsimtrace.so", False)],
)
def test_programs_replace_pow_and_the_library_does_not(path, expected):
    symbols = run("nm", "--dynamic", "--defined-only", BUILD / path).stdout.split()
    assert ("pow" in symbols, "__snprintf_chk" in symbols) == (expected, expected)
