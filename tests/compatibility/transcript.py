"""Writes down a conversation with the daemon, and holds a later daemon to it.

A transcript has a JSON object a line: a packet that the client `sent`, in hexadecimal, or a message
that it `received`.
"""

import json
from collections import defaultdict

import msgpack

from sealed_client import SealedClient

# These differ from run to run or release to release, or are words for people. Only their types are
# held.
UNSTABLE_KEYS = {"token", "episode_id", "match_id", "message", "max_seats", "grace_s"}
# A new episode gets the newest rules. The `sim_version` of `welcome` is held, since a realtime
# client refuses any other.
UNSTABLE_KEYS |= {"sim_version", "render_version"}
# early_frames, in an entry of `steps`.
UNSTABLE_STEP_ITEM = 11


def plain(value):
    """The value, with bytes as JSON can hold them."""
    if isinstance(value, bytes):
        return {"hex": value.hex()}
    if isinstance(value, dict):
        return {
            key: plain(msgpack.unpackb(item) if key == "scene" else item)
            for key, item in value.items()
        }
    return [plain(item) for item in value] if isinstance(value, list) else value


class Scribe(SealedClient):
    """A client that keeps its `lines`, with a message for each entry of `steps`."""

    def __init__(self, invite_file, address):
        self.lines = []
        self.received = defaultdict(list)
        super().__init__(invite_file, address, hello=False)

    def send_bytes(self, data, channel=0):
        self.lines.append(
            {"sent": data.hex(), "type": msgpack.unpackb(data)[0], "channel": channel}
        )
        super().send_bytes(data, channel)

    def receive(self, kind, body, *_):
        for part in body if kind == "steps" else [body] if kind != "answer" else []:
            kept = plain(part)
            if kind == "steps":
                kept[UNSTABLE_STEP_ITEM] = None
            self.lines.append({"received": kept, "type": kind})
            self.received[kind].append(kept)
        super().receive(kind, body)

    def write(self, path):
        path.write_text(
            "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in self.lines)
        )


def assert_extends(new, old, where, is_exact=True):
    """As the protocol allows: `new` may have more keys, and more items at the end of an array."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{where} has lost {key}"
            assert_extends(new[key], old[key], f"{where}.{key}", key not in UNSTABLE_KEYS)
    elif isinstance(old, list):
        assert isinstance(new, list) and len(new) >= len(old), f"{where} is {new}"
        for index, pair in enumerate(zip(new, old, strict=False)):
            assert_extends(*pair, f"{where}[{index}]")
    elif old is not None:
        numbers = {type(new), type(old)} <= {int, float}
        assert numbers or type(new) is type(old), f"{where} is {new!r}, and was {old!r}"
        assert new == old or not is_exact, f"{where} is {new!r}, and was {old!r}"


def play(path, invite_file, address):
    """Sends the same bytes, and checks each answer. Returns how many there were."""
    counts = defaultdict(int)
    with Scribe(invite_file, address) as client:
        for number, line in enumerate(map(json.loads, path.read_text().splitlines()), 1):
            if "sent" in line:
                client.send_bytes(bytes.fromhex(line["sent"]), line["channel"])
                continue
            # Each type keeps its own order, so a later server may send further types in between.
            kind = line["type"]
            client.wait(lambda kind=kind: len(client.received[kind]) > counts[kind])
            answer = client.received[kind][counts[kind]]
            assert_extends(answer, line["received"], f"{path.name}:{number}: {kind}")
            if kind == "welcome":
                assert answer["sim_version"] == line["received"]["sim_version"]
            counts[kind] += 1
    return sum(counts.values())
