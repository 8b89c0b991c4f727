"""Records the fixtures for the current format versions, with the programs in build/.

Run `make fixtures` after raising a version. It leaves every other set as it is.
"""

import argparse
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fixture_set import DOCUMENTED, OF_STUDIES, current_versions, folder_for, summarise
from harness import SIMTRACED, Daemon, scalar, simtrace
from participant import Participant, add_study, enrol
from protocol_client import PROTOCOL, Action
from transcript import Scribe

HERE = Path(__file__).parent
SMALL = ["--size", "32x18", "--capture-every", 15]


@contextmanager
def serving(store: Path) -> Iterator[Daemon]:
    command = [SIMTRACED, store, "--listen", "127.0.0.1:0", "--require-invites"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Daemon(process, store)
        finally:
            process.terminate()


def record_store(store: Path) -> str:
    """Returns the episode that has a script and a mesh."""
    simtrace("collect", store, "--episodes", 1, "--scenario", HERE / "yard", "--noise", 0.5, *SMALL)
    parent = scalar(store, "SELECT episode_id FROM episodes")
    simtrace("collect", store, "--episodes", 1, "--from", f"{parent}@20", "--noise", 1, *SMALL)
    match = ["--scenario", "arena", "--set", "pawns=2", "--set", "seconds=1"]
    simtrace("collect", store, "--episodes", 2, *match, *SMALL)
    simtrace("replay", store, parent, "--no-capture")
    (store.parent / "guest.invite").write_text(simtrace("invite", store, "guest", "--watch").stdout)

    add_study(store, "seeds = 7, 5", "order = fixed", "size = 32x18", "instructions = Run.")
    halfway, newcomer = enrol(store, "--count", 2)
    with serving(store) as daemon, Participant(halfway, daemon).agree() as person:
        person.play()
    halfway.rename(store.parent / "halfway.invite")
    newcomer.rename(store.parent / "newcomer.invite")
    return parent


def converse_as_guest(client: Scribe, parent: str) -> None:
    client.send("hello", {"protocol": PROTOCOL, "timeout_s": 600})
    client.wait(lambda: client.welcome)
    seat = client.join(scenario="range", seed=3, tag="transcript", width=32, height=18)
    seat.step(Action(forward=1), Action(0.5, 1, 2.25, -1, jump=True), Action(fire=True))
    seat.abort()
    branch = client.join(from_episode_id=parent, from_frame=8, notes=True, capture=False)
    client.fetch(client.assets[0])
    branch.step(*[Action(forward=1)] * 4)
    branch.abort()
    client.join(scenario="no such")
    client.resume("0" * 32)
    client.send("no such", {})
    client.wait_disconnected()


def converse_as_newcomer(client: Scribe) -> None:
    client.send("hello", {"protocol": PROTOCOL, "timeout_s": 600})
    client.wait(lambda: client.received["place"])
    client.join(mode="human", pace="realtime")
    client.send("consent", {"agree": True})
    client.wait(lambda: client.received["place"][-1]["stage"] == "ready")


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def make(work: Path, out: Path) -> None:
    store = work / "store"
    parent = record_store(store)
    simtrace("validate", store)
    simtrace("export", "bundle", store, out / "episodes.bundle")
    tables = {table: summarise(store, table) for table in DOCUMENTED + OF_STUDIES}
    lines = [
        f" {json.dumps(name)}: {json.dumps(value)}"
        for name, value in ({"versions": current_versions()} | tables).items()
    ]
    (out / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    # Its paths are this machine's.
    (store / "simtraced.log").unlink(missing_ok=True)
    with tarfile.open(out / "store.tar.xz", "w:xz", format=tarfile.GNU_FORMAT) as archive:
        for path in [store, *sorted(work.glob("*.invite"))]:
            archive.add(path, path.name, filter=without_owner)

    with serving(store) as daemon:
        with Scribe(work / "guest.invite", daemon.address) as client:
            converse_as_guest(client, parent)
            client.write(out / "guest.jsonl")
        with Scribe(work / "newcomer.invite", daemon.address) as client:
            converse_as_newcomer(client)
            client.write(out / "newcomer.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="only for versions not yet released")
    folder = folder_for(current_versions())
    if not parser.parse_args().replace and folder.exists():
        parser.error(f"{folder} exists. If its versions were never released, use --replace")
    with tempfile.TemporaryDirectory() as work:
        out = Path(work, "out")
        out.mkdir()
        make(Path(work), out)
        shutil.copytree(out, folder, dirs_exist_ok=True)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
