"""The importer as a process: its faults, what needs it, and how a daemon waits for it."""

import os
import shutil
import struct
from pathlib import Path

import pytest
from gltf_files import Gltf, square, textured
from PIL import Image

from harness import (
    BUILD,
    SANITIZE_FLAGS,
    Daemon,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
    wait_for,
)
from protocol_client import Action, Client

YARD = """function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(900, 900, 20) }
  %s
end
function Tick()
  %s
end
"""
SIGN = "World:SpawnMesh{ Mesh = %s, Location = FVector.new(200, 100, 60), Scale = 2 }"


@pytest.fixture
def programs(tmp_path):
    """A folder of the programs, without the importer."""
    (tmp_path / "bin").mkdir()
    for name in ("simtrace", "simtraced", "simtrace-capture"):
        shutil.copy(BUILD / "bin" / name, tmp_path / "bin")
    return tmp_path / "bin"


@pytest.fixture
def yard(tmp_path):
    (tmp_path / "yard").mkdir()
    (tmp_path / "yard/a.glb").write_bytes(square().glb())
    return tmp_path / "yard"


def replace_importer(programs, script):
    (programs / "simtrace-import").write_text(f"#!/bin/sh\n{script}\n")
    (programs / "simtrace-import").chmod(0o755)


def sending(kind, body):
    """A command that sends one of the importer's messages, and waits."""
    message = struct.pack("<II", kind, len(body)) + body
    return "printf '" + "".join(f"\\{byte:03o}" for byte in message) + "' >&0; exec cat"


def test_only_the_importer_links_assimp():
    users = [path.name for path in BUILD.glob("[bl]i[nb]/*") if "assimp" in run("ldd", path).stdout]
    assert users == ["simtrace-import"]


def test_a_missing_crashed_or_lying_importer_fails_that_file_and_says_so(programs, yard):
    command = [programs / "simtrace", "mesh", yard / "a.glb"]
    assert "a.glb: needs the program simtrace-import" in run(*command, status=1).stderr
    for script, status, cause in [
        ("ulimit -c 0; kill -SEGV $$", 2, "crashed the importer (Segmentation fault)"),
        ("echo no libassimp >&2; exit 127", 1, "the importer ended without a mesh: no libassimp"),
        (sending(99, b""), 1, "the importer ended without a mesh"),
        (sending(5, b"\0STmesh\2" + b"\xff" * 64), 2, "damaged"),
        (sending(5, b"print()"), 2, "is not a mesh"),
    ]:
        replace_importer(programs, script)
        said = run(*command, status=status).stderr
        assert "a.glb: " in said and cause in said


def test_a_hung_importer_is_stopped(programs, yard):
    replace_importer(programs, f"echo $$ > {yard}/pid; exec sleep 1000")
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    fast_clock = {
        "LD_PRELOAD": str(library),
        "FAKETIME": "+0 x100",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    command = [programs / "simtrace", "mesh", yard / "a.glb"]
    said = run(*command, status=2, env={**os.environ, **fast_clock}).stderr
    assert "a.glb: was not imported within the limit of 120 s" in said
    assert not any(Path("/proc", pid.read_text().strip()).exists() for pid in yard.glob("pid"))


@pytest.mark.skipif(bool(SANITIZE_FLAGS), reason="the sanitizer needs terabytes of addresses")
def test_a_file_that_asks_for_too_much_memory_is_refused(yard):
    gltf = square()
    positions = gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"]
    accessor = gltf.json["accessors"][positions]
    values = {"bufferView": accessor.pop("bufferView")}
    indices = {"bufferView": gltf.view(bytes(1)), "componentType": 5121}
    accessor.update(count=500_000_000, sparse={"count": 1, "indices": indices, "values": values})
    (yard / "a.glb").write_bytes(gltf.glb())
    assert (
        "a.glb: ran the importer out of memory" in simtrace("mesh", yard / "a.glb", status=2).stderr
    )


def test_replay_drawing_and_bundles_need_no_importer(programs, yard, store, tmp_path):
    red = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}
    (yard / "a.glb").write_bytes(square(red).glb())
    end = 'if World:GetFrame() == 2 then GameMode:EndEpisode(World:GetPawns()[1], "timeout") end'
    (yard / "scenario.lua").write_text(YARD % (SIGN % '"a.glb"', end))
    simtrace("collect", store, "--scenario", yard, "--episodes", 1)
    episode = scalar(store, "SELECT episode_id FROM episodes")
    shutil.rmtree(yard)

    without = programs / "simtrace"
    run(without, "export", "bundle", store, tmp_path / "bundles")
    run(without, "import", tmp_path / "other", tmp_path / "bundles")
    assert "1 of 1" in run(without, "replay", tmp_path / "other", "--all", "--check").stdout
    run(without, "render", tmp_path / "other", episode, tmp_path / "drawn")
    red, green, _ = (
        Image.open(next(tmp_path.glob("drawn/**/rgb/*.png"))).resize((8, 8)).getpixel((4, 3))
    )
    assert red > 50 and green == 0


def is_in_new_worlds(client, asset_id):
    seat = client.join(scenario="yard")
    seat.abort()
    return asset_id.encode() in seat.joined["scene"]


def test_hot_reload_covers_the_file_its_buffer_and_its_texture(start_daemon, yard):
    gltf = Gltf()
    gltf.place(mesh=gltf.mesh(material=textured(gltf.texture("paint.png"))))
    (yard / "a.gltf").write_text(gltf.text("a.bin"))
    (yard / "a.bin").write_bytes(gltf.buffer)
    (yard / "scenario.lua").write_text(YARD % (SIGN % '"a.gltf"', ""))
    daemon = start_daemon("--no-capture", "--offer", yard / "scenario.lua")
    gltf.json["nodes"][0]["scale"] = [2, 2, 2]
    taller = gltf.buffer.replace(struct.pack("<f", 1), struct.pack("<f", 3))
    edits = [
        lambda: Image.new("RGB", (1, 1), "red").save(yard / "paint.png"),  # which was missing
        lambda: Image.new("RGB", (1, 1), "blue").save(yard / "paint.png"),
        lambda: (yard / "a.bin").write_bytes(taller),
        lambda: (yard / "a.gltf").write_text(gltf.text("a.bin")),
    ]
    ids = []
    with Client(daemon.address) as client:
        for edit in edits:
            edit()
            ids.append(simtrace_json("mesh", yard / "a.gltf")["asset_id"])
            wait_for(lambda: is_in_new_worlds(client, ids[-1]))
    assert len(set(ids)) == len(edits)


def test_no_import_stalls_a_realtime_tick(programs, yard, spawn, store):
    """The importer runs only while the gate is open."""
    gate, real = programs / "open", BUILD / "bin/simtrace-import"
    waiting = programs / "waiting"
    replace_importer(
        programs, f"until [ -e {gate} ]; do : > {waiting}; sleep 0.05; done; exec {real}"
    )
    gate.touch()
    shutil.copy(yard / "a.glb", yard / "b.GLB")
    tick = f"""if World:GetFrame() == 0 then
      print("formatted", pcall(function() {SIGN % '("%s.glb"):format("a")'} end))
      print("obscure", pcall(function() {SIGN % '"b.G" .. "LB"'} end))
    end"""
    (yard / "scenario.lua").write_text(YARD % ("", tick))
    flags = ["--listen", "127.0.0.1:0", "--no-capture", "--offer", yard / "scenario.lua"]
    daemon = Daemon(spawn(programs / "simtraced", store, *flags), store)

    def play(client):
        seat = client.join(scenario="yard", pace="realtime")
        seat.act(Action())
        seat.wait_frame(1)
        return seat

    def count_prints(pattern):
        sql = "SELECT count(*) FROM events WHERE event = 'log' AND data LIKE ?"
        return scalar(store, sql, f"%{pattern}%")

    gate.unlink()
    with Client(daemon.address) as client:
        seat = play(client)
        wait_for(waiting.exists)
        seat.wait_frame(seat.latest.frame + 10)
        seat.abort()
        wait_for(lambda: count_prints("b.GLB: is not imported yet") == 1)
        assert count_prints("formatted%true") == 1
        gate.touch()
        wait_for(lambda: play(client).abort() and count_prints("obscure%true") > 0)


def test_a_realtime_tick_reads_only_small_obj_files_and_images(start_daemon, yard, store):
    triangle = "v 0 0 0\nv 9 0 0\nv 0 9 0\nvt 0 0\n%sf 1/1 2/1 3/1\n"
    for name in ("long.obj", "long.OBJ"):
        (yard / name).write_text(triangle % ("# padding\n" * 220_000))
    (yard / "small.OBJ").write_text(triangle % "")
    (yard / "painted.OBJ").write_text(triangle % "mtllib a.mtl\nusemtl m\n")
    (yard / "a.mtl").write_text("newmtl m\nmap_Kd wide.PNG\n")
    for name in ("wide.png", "wide.PNG", "wide.tga"):
        Image.new("L", (2048, 1025)).save(yard / name, rle=True)
    ready = {
        '"long" .. ".obj"': "Mesh",
        '("%s.png"):format("wide")': "Texture",
        '"wide.tga"': "Texture",
        '"small.O" .. "BJ"': "Mesh",
    }
    late = {
        '"long.O" .. "BJ"': "Mesh",
        '"painted.O" .. "BJ"': "Mesh",
        '"wide.P" .. "NG"': "Texture",
    }
    spawns = "".join(
        f"print(pcall(World.Spawn{'Mesh' if key == 'Mesh' else 'Box'}, World, {{{key} = {path}}}))"
        for path, key in (ready | late).items()
    )
    (yard / "scenario.lua").write_text(YARD % ("", f"if World:GetFrame() == 0 then {spawns} end"))
    daemon = start_daemon("--no-capture", "--offer", yard / "scenario.lua")

    def play(client):
        seat = client.join(scenario="yard", pace="realtime")
        seat.act(Action())
        seat.wait_frame(1)
        sql = "SELECT data FROM events WHERE event = 'log' AND episode_id = ?"
        return [row["data"] for row in query(store, sql, seat.abort()["episode_id"])]

    with Client(daemon.address) as client:
        postponed = ["is not imported yet" in line for line in play(client)]
        assert postponed == [False] * len(ready) + [True] * len(late)
        wait_for(lambda: sum('"true' in line for line in play(client)) == len(ready | late))
