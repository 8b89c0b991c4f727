"""docs/reference/limits.md gives the true limits, and input far beyond them is refused cheaply."""

import json
import re
import resource
import socket
import struct
import subprocess
import zlib

from msgpack import packb

from harness import PATIENCE_S, ROOT, SANITIZE_FLAGS, SIMTRACE, run
from limits import constant, definitions
from protocol_client import Action, Client

KIB, MIB, GIB = 2**10, 2**20, 2**30
_, _, SECTIONS = (ROOT / "docs/reference/limits.md").read_text().partition("\n## ")
ROWS = [
    [cell.strip() for cell in line.split("|")[1:-1]]
    for line in SECTIONS.splitlines()
    if line.startswith("| ") and not line.startswith("| What | Limit |")
]
NAME = r"(?:\w+\.[ch]:)?[A-Z][A-Z_]+"


def test_each_number_in_the_table_is_its_constant():
    units = {"": 1, "KiB": KIB, "MiB": MIB, "GiB": GIB}
    assert len(ROWS) > 200
    for what, limit, _, constants in ROWS:
        numbers = re.findall(r"(\d+(?:,\d{3})*)(?: ([KMG]iB))?", limit)
        stated = [int(digits.replace(",", "")) * units[unit] for digits, unit in numbers]
        formulas = re.findall("`(.*?)`", constants)
        true = [eval(re.sub(NAME, lambda name: str(constant(name[0])), f)) for f in formulas]
        assert stated == true, what


def test_each_constant_in_a_header_of_limits_is_in_the_table():
    listed = set(re.findall(NAME, " ".join(row[3] for row in ROWS)))
    headers = {n for n, files in definitions().items() if any(f.name == "limits.h" for f in files)}
    no_limits = {"PROTOCOL_VERSION", "DEFAULT_ADDRESS", "SEAL_BYTES", "TOKEN_SIZE", "PING_AFTER_S"}
    no_limits |= {"ASSET_CHUNK_BYTES", "MESSAGE_UNIT_BYTES", "CLOSE_TIMEOUT_S"}
    assert headers - listed == no_limits


def cap():
    """Far less memory and processor time than obeying any of these inputs would take."""
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20) if SANITIZE_FLAGS else (5, 5))
    if not SANITIZE_FLAGS:  # which reserve terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))


def refusal(*arguments, status=2):
    result = run(SIMTRACE, *arguments, status=status, preexec_fn=cap)
    return result.stdout + result.stderr


def sparse(path, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(4 * GIB)
    return path


def test_huge_files_are_refused_unread(tmp_path, store):
    assert "256" in refusal("mesh", sparse(tmp_path / "a.obj"))
    assert "1 MiB" in refusal("script", "run", sparse(tmp_path / "a.lua"))
    assert "a.jsonl:1" in refusal(
        "replay", store, "--inputs", sparse(tmp_path / "a.jsonl"), "--seed", 0
    )
    assert "a.invite" in refusal("bots", "--episodes", 1, "--invite", sparse(tmp_path / "a.invite"))
    assert "a.study" in refusal("study", "new", store, sparse(tmp_path / "a.study"))
    folder = tmp_path / "episode_1"
    folder.mkdir()
    sparse(folder / "manifest.json")
    assert "manifest.json" in refusal("validate", folder, status=1)


def test_small_files_that_ask_for_much_are_refused(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    corners = b"v 0 0 0\nv 1 0 0\nv 0 1 0\n"
    assert "a.obj:4" in refusal("mesh", write("a.obj", corners + b"f" + b" 1 2 3" * 100_000))
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0)
    chunks = b"\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\x10IDAT"
    write("a.png", b"\x89PNG\r\n\x1a\n" + chunks)
    write("a.mtl", b"newmtl m\nmap_Kd a.png\n")
    textured = b"mtllib a.mtl\nusemtl m\n" + corners + b"f 1 2 3\n"
    assert "8192x8192" in refusal("mesh", write("a.obj", textured))
    nested = write("a.json", b'[{"a":' + b"[" * MIB)
    assert "too deep" in refusal("telemetry", "summarize", nested, "--match-id", "m")


def bundle_of(path, *records):
    """Its first record is an episode."""
    data = b"SIMTRACE BUNDLE\n" + struct.pack("<I", 1)
    for name, plain in records:
        command = ["zstd", "-1", f"--stream-size={len(plain)}"]
        packed = subprocess.check_output(command, input=plain)
        data += bytes([len(name)]) + name + struct.pack("<I", len(packed)) + packed
    path.write_bytes(data + b"\0" + struct.pack("<I", 1))
    return path


def test_a_bundle_cannot_unpack_to_more_than_the_limits(tmp_path):
    path = tmp_path / "a.bundle"
    bomb = bundle_of(path, (b"episode_1", bytes(constant("RECORD_MAX_BYTES") + 1)))
    assert "at most 128 MiB" in refusal("validate", bomb, status=1)

    # One chunk, which is named again and again. Its bytes are a scene, which adds no rows.
    def encoded(size):
        index = packb([size, [["episode", 1, []]]])
        return struct.pack("<I", len(index)) + index + bytes(size)

    for size, count in ((16 * MIB, 30_000), (0, 100_000)):
        episode = struct.pack("<II", 2**32 - 1, count) + b"0" * 64 * count + encoded(0)
        bundle_of(path, (b"episode_1", episode), (b"piece_" + b"0" * 64, encoded(size)))
        assert "more than 32768 chunks, or 256 MiB" in refusal("validate", path, status=1)


def test_a_daemon_under_a_cap_outlives_what_would_fill_it(start_daemon, store, monkeypatch):
    daemon = start_daemon("--no-capture", preexec_fn=cap)
    monkeypatch.chdir(store)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as control, control.makefile() as replies:
        control.settimeout(PATIENCE_S)
        control.connect("control.sock")
        control.sendall(b'{"a":[' + b"{}," * (5 * MIB) + b"{}]}\n")
        assert json.loads(replies.readline())["error"] == "a line has more than 1048576 values"
    for huge in ("ddffffffff", "92a46a6f696edfffffffff", "92c6ffffffff"):
        with Client(daemon.address) as client:
            client.send_bytes(bytes.fromhex(huge))
            assert client.wait_disconnected()["code"] == "bad_message"
    with Client(daemon.address) as client:
        seat = client.join()
        seat.step(Action())
        assert seat.abort()["code"] == "saved"
    daemon.stop()
