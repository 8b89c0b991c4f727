"""Valid inputs for each fuzz target. The real programs make them, so they follow the formats."""

import gzip
import io
import json
import shutil
import sqlite3
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgpack
from animated_files import skinned_strip
from PIL import Image
from small_worlds import write_world

from harness import ROOT, SIMTRACED, Daemon, scalar, simtrace
from protocol_client import Action, Client
from pubg_match import make_match
from unreal_folder import make_unreal_folder

WORLD = Path(__file__).parent / "world"
MARK = b"\n-8<-\n"
SHOT = Action(forward=1, yaw=0.5, fire=True)
Seeds = Iterator[bytes]


def parts(*items: bytes | list[Any]) -> bytes:
    return MARK.join(item if isinstance(item, bytes) else msgpack.packb(item) for item in items)


def picture(mode: str, kind: str, **options: bool) -> bytes:
    file = io.BytesIO()
    Image.radial_gradient("L").resize((4, 3)).convert(mode).save(file, kind, **options)
    return file.getvalue()


def records(bundle: bytes) -> bytes:
    """A bundle's records, each after its id, and decompressed."""
    found, at = [], len(b"SIMTRACE BUNDLE\n") + 4
    while length := bundle[at]:
        name, size = struct.unpack_from(f"<{length}sI", bundle, at + 1)
        at += 1 + length + 4 + size
        unpacked = subprocess.check_output(["zstd", "-d"], input=bundle[at - size : at])
        found.append(name + b" " + unpacked)
    return parts(*found)


class Listener(Client):
    """Keeps every packet that it gets, and fetches each asset as libsimtrace does."""

    def __init__(self, address: str) -> None:
        self.packets: list[bytes] = []
        super().__init__(address)

    def unpack(self, packet: bytes) -> Any:
        self.packets.append(packet)
        kind, body = message = super().unpack(packet)
        if kind == "asset":
            self.send("fetch", body)
        return message


class Workshop:
    """A store with a few short episodes, and what their clients were sent."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.store = folder, folder / "store"
        world = shutil.copytree(WORLD, folder / "world")
        (world / "a.png").write_bytes(picture("RGB", "PNG"))
        command = [SIMTRACED, self.store, "--listen", "127.0.0.1:0", "--size", "16x16"]
        command += ["--scenario", world / "world.lua", "--workers", "1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = Daemon(process, self.store).address
                self.solo, solo_packets = self.play(address, {"seat": 1, "notes": True})
                shared = {"match": "m", "match_size": 2, "pace": "realtime", "lead": 2}
                self.shared, packets = self.play(
                    address, {"seat": 2, **shared}, {"seat": 3, **shared}
                )
                self.transcripts = [solo_packets, packets]
                self.invite = simtrace("invite", self.store, "a", "--address", "a.test:1").stdout
            finally:
                process.terminate()

    @staticmethod
    def play(address: str, *joins: dict[str, Any]) -> tuple[list[str], list[bytes]]:
        with Listener(address) as client:
            seats = [client.join(**join) for join in joins]
            client.wait(lambda: client._chunks)
            client.send("actions", [seat.entry(*[SHOT, [*SHOT, -1, 2]] * 3) for seat in seats])
            return [seat.wait_closed()["episode_id"] for seat in seats], client.packets


def client_messages(_: Workshop) -> Seeds:
    hello = ["hello", {"protocol": 1, "client_name": "a", "timeout_s": 5}]
    join = {"seat": 1, "scenario": "rig", "params": '{"textured":true,"n":2}', "seed": 7}
    join |= {"mode": "human", "pace": "lockstep", "tag": "t", "settings": "{}", "notes": True}
    join |= {"capture": True, "width": 16, "height": 16, "capture_every": 2, "lead": 1}
    shared = {"seat": 1, "match": "m", "match_size": 2}
    abort = ["abort", {"seat": 1}]

    def act(first: int, count: int, seat: int = 1) -> list[Any]:
        return ["actions", [[seat, first - 1, first, [[*SHOT, first - 1]] * count]]]

    fetch = ["fetch", {"asset_id": "$asset", "offset": 0}]
    yield parts(hello, ["join", join], fetch, act(0, 3), b"d", act(3, 1), abort, b"d", b"w")
    resume = ["resume", {"seat": 1, "token": "$token"}]
    yield parts(hello, ["join", {"seat": 1}], act(0, 2), b"x", hello, resume, b"c", act(2, 14))
    follow = ["follow", {"seat": 2, "episode_id": "$episode", "offset": 1}]
    realtime = ["join", {"seat": 1, "pace": "realtime", "lead": 2}]
    yield parts(hello, realtime, act(0, 2), b"s", hello, follow, b"w", b"s", act(3, 1), b"w", b"W")
    for pace in ("lockstep", "realtime"):
        enter = [hello, ["join", {**shared, "pace": pace}], act(0, 2)]
        yield parts(*enter, b"s", *enter, b"w", b"b", act(2, 2), b"W", b"s", act(2, 1), abort)
    pause = ["pause", {"seat": 1, "frame": 2}]
    settings = ["settings", {"seat": 1, "settings": '{"a":1}'}]
    yield parts(hello, b"j", realtime, act(0, 2), pause, b"W", settings, act(2, 2), b"w", abort)
    person = ["join", {"seat": 1, "pace": "realtime", "mode": "human"}]
    consent, probe = ["consent", {"agree": True}], ["probe", {"number": 1}]
    yield parts(
        b"p",
        hello,
        ["platform_id", {"id": "a"}],
        consent,
        probe,
        person,
        act(0, 15),
        b"W",
        person,
        b"s",
        hello,
        b"s",
        b"x",
    )
    branch = ["join", {"seat": 2, "from_episode_id": "$episode", "from_frame": 2}]
    yield parts(hello, ["join", {"seat": 1}], act(0, 3), abort, branch, act(2, 2, seat=2))


def server_messages(workshop: Workshop) -> Seeds:
    yield from (parts(*packets) for packets in workshop.transcripts)
    brief = ["study", {"consent": b"May\nwe?", "instructions": b"Play.", "rounds": 2}]
    place = ["place", {"stage": "ready", "round": 1, "attempt": 1, "completion_code": "C"}]
    yield parts(*workshop.transcripts[0][:6], brief, place, ["probe", {"number": 1}])


def handshake(_: Workshop) -> Seeds:
    yield parts(b"", b"", b"\0", b"\3", b"\1", b"\2")
    yield parts(bytes(96), bytes(48), bytes(20))


def invite(workshop: Workshop) -> Seeds:
    text = workshop.invite.strip()
    yield text.encode()
    yield f"Here it is:\r\n> {text[:60].upper()}\r\n> {text[60:]}\r\n".encode("utf-16")
    yield (workshop.store / "invites.json").read_bytes()
    yield from (b"lab.test:7430", b"https://Lab.test:443/play", b"http://localhost:7431")


def control_socket(_: Workshop) -> Seeds:
    def requests(*bodies: dict[str, Any]) -> bytes:
        return parts(*(json.dumps(body).encode() + b"\n" for body in bodies))

    inputs = [[0, 1, 0.5, 0, False, True, "0"]] * 3
    play = {"command": "replay", "seed": 1, "inputs": inputs, "capture": False, "tag": "t"}
    yield requests({"command": "status", "id": 1}, {"command": "release"}, {"command": "stop"})
    yield requests(
        play,
        {"command": "replay", "episode_ids": ["$episode"], "check": True, "width": 0, "height": 0},
        {"command": "delete", "episode_id": "$episode"},
    )
    yield requests(
        {"command": "invite", "name": "a", "address": "a.test:1", "watch": True, "seats": 2},
        {"command": "invites"},
        {"command": "revoke", "name": "a"},
    )
    yield requests(
        {"command": "study_new", "file": "a"}, {"command": "study_enrol", "study": "a", "count": 2}
    )
    yield requests({"command": "offer", "file": "a", "params": "{}", "create_scripts": True})


def gateway(_: Workshop) -> Seeds:
    hello, join = ["hello", {"protocol": 1}], ["join", {"seat": 1, "width": 0, "params": "{}"}]
    welcome = ["welcome", {"protocol": 1, "scenario": "range"}]
    play = [b"\0", hello, b"D", welcome, b"\0", join, b"\1", ["actions", []], b"U", ["steps", []]]
    for text in (b"", b"$invite"):
        for padding in (b"", b" "):  # the size chooses the gateway's terms
            yield parts(text, *play, b"h", b"lab.test:443 https://lab.test" + padding)


def config_file(_: Workshop) -> Seeds:
    text = (
        "# A comment.\nstore = ../runs\nlisten = 127.0.0.1:1\noffer = a.lua\noffer = /b.lua\n"
        "Max_Seats = 8 # eight\nshare = 0.5\nlog level = debug\nrequire-invites = yes\n"
        'tag = "a # b"\n'
        "size = 64x48\ncapture-every = 2\nscenario = arena\nset = pawns=2\nset = a=b\n"
    )
    yield from (text.encode(), text.replace("\n", "\r\n").encode("utf-16"))


def study_file(_: Workshop) -> Seeds:
    text = (ROOT / "docs/examples/pilot.study").read_text()
    yield text.encode()
    more = 'name = b\nsize = 64x48\ncapture_every = 2\ntag = "t"\n'
    yield (more + text.replace("100-109", "1, 5-7")).replace("\n", "\r\n").encode("utf-16")


def obj_and_mtl(_: Workshop) -> Seeds:
    obj, mtl = (WORLD / "a.obj").read_text(), (WORLD / "a.mtl").read_text()
    yield parts(obj.encode(), mtl.encode(), picture("RGB", "PNG"))
    yield parts(obj.encode("utf-16"), mtl.replace("\n", "\r").encode(), picture("P", "PNG"))
    yield parts(obj.encode(), mtl.encode(), picture("RGB", "JPEG", optimize=True))
    yield parts(obj.encode(), mtl.encode(), picture("L", "JPEG", progressive=True))
    obj = obj.replace("v 0 0 0", "v 0 0 0 1 1 1")
    mtl = f"# Blender\n{mtl}map_d -s 2 2 -o 0.5 0 A.png\nKe 2 1 0\nmap_Ke a.png -s 2 2 -o 0.5 0\n"
    for image in (picture("RGB", "BMP"), picture("P", "BMP"), picture("RGBA", "TGA", rle=True)):
        yield parts(obj.encode(), mtl.encode(), image)


def image_file(_: Workshop) -> Seeds:
    for mode in ("1", "P", "RGB", "RGBA"):
        yield from (picture(mode, "PNG"), picture(mode, "BMP"))
    for mode in ("LA", "P", "RGB", "RGBA"):
        yield from (picture(mode, "TGA"), picture(mode, "TGA", rle=True))
    yield picture("RGB", "JPEG", optimize=True)


def cooked_asset(workshop: Workshop) -> Seeds:
    with closing(sqlite3.connect(workshop.store / "simtrace.db")) as database:
        yield from (data for (data,) in database.execute("SELECT data FROM assets"))
    yield b"\0STtexr\1" + struct.pack("<II", 3, 2) + bytes(range(18))
    # Version 2: a triangle with vertex colours, placed twice, whose material has holes and glows.
    yield b"".join(
        [
            b"\0STmesh\2" + struct.pack("<9I", 3, 3, 1, 1, 1, 1, 2, 2, 0),
            struct.pack("<9d", 0, -1, -1, 0, 1, -1, 0, 0, 1),
            struct.pack("<9f", 0, 0, 2, 0, 0, 2, 1, 0, 0),
            struct.pack("<10I", 0, 1, 2, 1, 2, 3, 1, 1, 1, 0) + bytes(range(200, 209)),
            *(struct.pack("<2I12d", 0, 1, x, 0, 0, 0, 1, 0, 0, 0, 1, x, 0, 0) for x in (1, -1)),
            struct.pack("<3I", 3, 2, 4) + bytes(range(0, 240, 10)),
            struct.pack("<3I", 1, 1, 3) + b"abc",
            struct.pack("<6I", 0xFFFFFF, 0x804020, 1, 2, 128, 1),
        ]
    )


def cooked_rig(workshop: Workshop) -> Seeds:
    world = write_world(workshop.folder / "rigged", build='World:SpawnMesh{ Mesh = "a.glb" }')
    (world / "a.glb").write_bytes(skinned_strip().glb())
    simtrace("collect", world / "runs", "--scenario", world, "--episodes", 1, "--no-capture")
    mesh = scalar(world / "runs", "SELECT data FROM assets WHERE kind = 'mesh'")
    (rig_bytes,) = struct.unpack_from("<I", mesh, 40)
    yield mesh[-rig_bytes:]


def bundle(workshop: Workshop) -> Seeds:
    path = workshop.folder / "a.bundle"
    for episodes in (workshop.shared, workshop.solo):
        simtrace("export", "bundle", workshop.store, path, *episodes)
        yield records(path.read_bytes())
    yield path.read_bytes()


def episode_folder(workshop: Workshop) -> Seeds:
    def texts(folder: Path) -> bytes:
        return parts(*((folder / n).read_bytes() for n in ("manifest.json", "trajectory.jsonl")))

    ours = workshop.folder / "exported"
    simtrace("export", "episodes", workshop.store, ours, workshop.solo[0], workshop.shared[0])
    for archive in sorted(ours.glob("*/replay/*")):
        yield parts(texts(archive.parents[1]), records(archive.read_bytes()))
    for schema in (1, 2):
        yield texts(make_unreal_folder(workshop.folder / f"{schema}", frames=5, schema=schema))


def telemetry(workshop: Workshop) -> Seeds:
    text = json.dumps(make_match(count=16)).encode()
    yield text
    yield gzip.compress(text[:500], mtime=0) + gzip.compress(text[500:], mtime=0)
    yield text.replace(b'"characters":', b'"long": "<pad><pad>", "characters": <pad>')
    path = workshop.folder / "match.json"
    path.write_bytes(text)
    yield simtrace("telemetry", "summarize", path, "--match-id", "m", "--json").stdout.encode()


def near_misses(target: str) -> Seeds:
    """Well-formed inputs that cannot be accepted, because they lack a key or a file."""
    if target == "handshake":
        for kind, size in (("knock", 96), ("answer", 48)):
            yield parts([kind, {"version": 1, "noise": bytes(range(size))}])
        yield parts(["goodbye", {"code": "version", "message": ""}])
    if target == "client_messages":
        press = ["actions", [[1, -1, 0, [[*SHOT, -1, 1]]]]]
        yield parts(["hello", {"protocol": 1}], ["join", {"seat": 1}], press)
    if target == "server_messages":
        yield parts(["welcome", {"protocol": 1}], ["goodbye", {"code": "full", "message": "a"}])
    if target == "control_socket":
        yield b'{"command": "replay", "buttons": ["use"], "inputs": [[0,1,0,0,true,true,"0",1]]}\n'
        yield b'{"command": "study_withdraw", "participant": "a"}\n'
        yield b'{"command": "import", "dock": "a", "parcel": 1}\n{"command": "local_invite"}\n'
        yield b'{"command": "set_images", "dock": "a", "parcel": 1, "replaces": "ff"}\n'


TARGETS = sorted(path.stem for path in Path(__file__).parent.glob("*.c"))


def write_seeds(workshop: Workshop, target: str, folder: Path) -> list[Path]:
    """Returns those that must be accepted."""
    make: Callable[[Workshop], Seeds] = globals()[target]
    folder.mkdir(parents=True, exist_ok=True)
    for name, inputs in (("seed", make(workshop)), ("near-miss", near_misses(target))):
        for number, data in enumerate(inputs):
            (folder / f"{name}-{number}").write_bytes(data)
    return sorted(folder.glob("seed-*"))
