import ctypes
import json
import os
import re
import sys
import venv
from pathlib import Path

import gymnasium
import numpy
from gltf_files import square
from small_worlds import write_world

import harness
from simtrace import _native, _programs


def test_the_library_and_the_programs_are_of_one_version():
    version = _native.function("simtrace_version", ctypes.c_char_p)().decode()
    assert version in harness.run(_programs.program("simtraced"), "--version").stdout.split()


def test_the_manuals_examples_run(tmp_path):
    page = (harness.ROOT / "docs/reference/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    # tests/trainers runs the one that needs PyTorch.
    examples = [each for each in examples if "stable_baselines3" not in each]
    variables = os.environ | {"PYTHONPATH": str(harness.ROOT / "client/python")}
    harness.run(sys.executable, "-c", "\n".join(examples), cwd=tmp_path, env=variables)
    branches = "SELECT count(*) FROM episodes WHERE parent_episode_id != ''"
    assert harness.scalar(tmp_path / "runs", branches) == 1


def test_the_wheel_records_and_replays_by_itself(tmp_path):
    pip, home = [sys.executable, "-m", "pip"], tmp_path / "venv"
    tools = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    source = harness.ROOT / "client/python"
    harness.run(
        *pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source, env=tools
    )
    venv.create(home)
    harness.run(
        *pip, "--python", home / "bin/python", "install", "--no-deps", *tmp_path.glob("*.whl")
    )
    # Gymnasium and NumPy are lent to it, to save downloading them.
    (packages,) = home.glob("lib/*/site-packages")
    lent = {str(Path(module.__file__).parents[1]) for module in (gymnasium, numpy)}
    (packages / "lent.pth").write_text("\n".join(sorted(lent, key=lambda path: "/usr/" in path)))

    alone = {"cwd": tmp_path, "env": {"SIMTRACE_BUILD": "/nowhere"}}
    script = (
        "import simtrace; simtrace.evaluate(lambda _: [1] * 6, [1], store='runs', size=(16, 9))"
        "; assert simtrace.Dataset('runs')[0]['rgb'].any()"
    )
    harness.run(home / "bin/python", "-c", script, **alone)
    assert harness.scalar(tmp_path / "runs", "SELECT capture_frames FROM episodes") > 0
    replay = harness.run(home / "bin/simtrace", "replay", "runs", "last", "--json", **alone)
    assert json.loads(replay.stdout)["exact"] == 1
    (tmp_path / "a.glb").write_bytes(square().glb())
    imported = harness.run(home / "bin/simtrace", "mesh", "a.glb", "--json", **alone)
    assert json.loads(imported.stdout)["triangles"] == 2
    write_world(tmp_path, 'World:SpawnMesh{ Mesh = "a.glb" }')
    script = "import simtrace; simtrace.evaluate(lambda _: [0] * 6, [1], scenario='scenario.lua')"
    harness.run(home / "bin/python", "-c", script, **alone)

    bundled = packages / "simtrace/_bundled"
    listing = harness.run("ldd", *bundled.glob("bin/*"), *bundled.glob("lib/*.so*")).stdout
    outside = {
        name
        for name, path in re.findall(r"(\S+)\.so\S* => (\S+)", listing)
        if str(bundled) not in path
    }
    assert outside <= {"libc", "libm", "libstdc++", "libgcc_s"}
