"""simtrace doctor, on sound installations and stores and on broken ones."""

import json
import os
import shutil

import pytest

from harness import BUILD, ROOT, SIMTRACE, run, scalar, simtrace, tamper


@pytest.fixture
def installed(tmp_path):
    """A folder with `simtrace` alone. The doctor gives up on that quickly."""
    (tmp_path / "bin").mkdir()
    shutil.copy(SIMTRACE, tmp_path / "bin")
    return tmp_path / "bin"


def install(folder, name, old=b"", new=b""):
    program = (BUILD / "bin" / name).read_bytes()
    assert old in program and len(old) == len(new)
    (folder / name).write_bytes(program.replace(old, new) if old else program)
    (folder / name).chmod(0o755)


def complaints(folder, *arguments):
    report = json.loads(run(folder / "simtrace", "doctor", *arguments, "--json", status=1).stdout)
    assert not report["ok"]
    assert all((check["result"] == "ok") == (not check["remedy"]) for check in report["checks"])
    return {
        check["name"]: f"{check['result']}: {check['detail']}. {check['remedy']}"
        for check in report["checks"]
        if check["remedy"]
    }


def test_a_sound_installation_and_a_served_store_pass(start_daemon, store, invite, tmp_path):
    invite("ann")
    daemon = start_daemon("--size", "16x9")
    simtrace("collect", store, "--episodes", 2)
    (tmp_path / "tmp").mkdir()
    report = simtrace("doctor", store, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")}).stdout
    assert all(line.startswith("ok ") for line in report.splitlines())
    for saying in (
        "as pinned",
        "glTF file imports",
        "replays exactly",
        "the last 2 validate",
        daemon.address,
    ):
        assert saying in report
    assert not os.listdir(tmp_path / "tmp")


def test_it_finds_other_hashes_another_version_and_a_missing_program(installed):
    # A golden script's arithmetic now gives other bits, as a bad compiler might make it.
    install(installed, "simtraced", b"300 * 1.07 ^", b"300 * 1.08 ^")
    version = simtrace("--version").stdout.split(maxsplit=1)[1].encode()
    install(installed, "simtrace-fetch", version, b"9" + version[1:])
    found = complaints(installed)
    assert set(found) == {"golden hashes", "simtrace-fetch", "simtrace-capture", "recording"}
    assert "line 3 of scripted.txt" in found["golden hashes"]
    assert "Do not record" in found["golden hashes"]
    assert "it says 'simtrace 9." in found["simtrace-fetch"]
    assert "cannot start" in found["simtrace-capture"] and "simtrace-capture" in found["recording"]


def test_the_self_test_holds_the_pixels_to_the_pinned_file(installed):
    last = (ROOT / "server/golden/hashes.txt").read_bytes().rpartition(b"61x47")[2].split()[0]
    install(installed, "simtraced", last, b"0" * len(last))
    complaint = run(installed / "simtraced", "--self-test", status=1).stderr
    assert "of hashes.txt" in complaint and last.decode() in complaint


def test_it_finds_what_ails_a_store(installed, store, invite, start_daemon):
    def ailments():
        found = complaints(installed, store)
        return {name: found[name] for name in found.keys() - of_the_installation}

    of_the_installation = complaints(installed).keys()
    assert "no store" in ailments()["database"]
    simtrace("collect", store, "--episodes", 4, "--size", "16x9")
    invite("ann")
    assert ailments() == {}

    daemon = start_daemon("--min-free", 2**31 - 1)
    assert "refuses new episodes" in ailments()["daemon"]
    daemon.stop()

    (store / "invites.json").chmod(0o644)
    (
        store
        / scalar(
            store,
            "SELECT rgb_path FROM captures JOIN episodes USING (episode_id) WHERE seed = 0 LIMIT 1",
        )
    ).unlink()
    tamper(store, "UPDATE episodes SET status = 'recording' WHERE seed = 1")
    tamper(store, "UPDATE episodes SET sim_version = 99 WHERE seed = 2")
    dropped = "capture_dropped = 1, capture_frames = capture_frames - 1"
    tamper(store, f"UPDATE episodes SET {dropped} WHERE seed = 2")
    found = ailments()
    assert set(found) == {"invites", "latest episodes", "crash", "dropped images", "sim_version"}
    assert f"chmod 600 {store}/invites.json" in found["invites"]
    assert found["latest episodes"].startswith("failed") and "missing" in found["latest episodes"]
    assert found["crash"].startswith("warning") and "recapture" in found["dropped images"]

    page = scalar(store, "SELECT rootpage FROM sqlite_schema WHERE name = 'frame_data'")
    with open(store / "simtrace.db", "r+b") as database:
        database.seek((page - 1) * scalar(store, "PRAGMA page_size"))
        database.write(b"\xff" * 64)
    assert "Restore a backup" in ailments()["database"]
