"""Evidence can be checked by whoever gets it, and gives away no path or name."""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import struct
import subprocess

import pytest
from PIL import Image

from harness import ROOT, run, scalar, simtrace, simtrace_json, tamper
from unreal_folder import make_unreal_folder, recount

# Each starts with the same word, so one search finds any.
SECRET = "confidential"
SMALL = ("--size", "32x18", "--capture-every", 10)
BUNDLE_START_BYTES = 20


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """Two bots, a replay and an Unreal recording, with a secret wherever a user can put one."""
    home = tmp_path_factory.mktemp(f"{SECRET}-home")
    store = home / f"{SECRET}-runs"
    simtrace("collect", store, "--episodes", 2, "--tag", f"{SECRET}-tag", *SMALL)
    simtrace("replay", store, "last")
    folder = make_unreal_folder(home, player=f"{SECRET}-player")
    (folder / "replay" / "notes.txt").write_text(f"{SECRET}-notes")
    recount(folder)
    simtrace("import", store, folder)
    tamper(
        store,
        "UPDATE episodes SET client_name = ?1, match_name = ?1, settings = ?2 "
        "WHERE sim_version > 0",
        f"{SECRET}-name",
        json.dumps({"checkpoint": f"/home/{SECRET}/policy.pt"}),
    )
    (store / "episodes" / f"{SECRET}-stray").mkdir()
    return store


@pytest.fixture(scope="module")
def evidence(private):
    out = private.parent / f"{SECRET}-evidence"
    simtrace("export", "evidence", private, out, "--where", f"tag IS NOT '{SECRET}-other'")
    return out


@pytest.fixture
def copy(private, store):
    return shutil.copytree(private, store)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "evidence"


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def unpack_archive(path):
    """The assets and the episode of a replay archive, decompressed."""
    records, packed = path.read_bytes()[BUNDLE_START_BYTES:], b""
    while id_length := records[0]:
        (size,) = struct.unpack_from("<I", records, 1 + id_length)
        records = records[1 + id_length + 4 :]
        packed, records = packed + records[:size], records[size:]
    return subprocess.run(["zstd", "-d"], input=packed, capture_output=True, check=True).stdout


def unpack_png(data):
    image = Image.open(io.BytesIO(data))
    return data + image.tobytes() + repr(image.info).encode()


def readable_forms(path):
    """The file's bytes, and all that is compressed or encoded inside it."""
    data = path.read_bytes()
    if path.suffix == ".replay":
        return data + unpack_archive(path)
    if path.suffix == ".png":
        return unpack_png(data)
    pictures = re.findall(rb'"(iVBOR[\w+/=]+)"', data)
    return data + b"".join(unpack_png(base64.b64decode(picture)) for picture in pictures)


def kinds_that_mention(folder, *words):
    return {
        path.suffix
        for path in files_in(folder)
        for text in [str(path.relative_to(folder)).encode() + readable_forms(path)]
        if any(str(word).encode() in text for word in words)
    }


def test_no_file_has_a_local_path_or_a_name(private, evidence):
    assert {".replay", ".mp4", ".html", ".png"} <= {path.suffix for path in files_in(evidence)}
    assert kinds_that_mention(evidence, SECRET, private.parents[1], f"{ROOT}/") == set()


def test_a_users_world_gives_away_only_what_its_scripts_say(store, tmp_path, out):
    yard = tmp_path / SECRET / "yard"
    simtrace("scenario", "new", yard)
    (yard / "rock.obj").write_text(f"mtllib /{SECRET}/rock.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    (yard / "outside.lua").symlink_to(tmp_path / f"{SECRET}.lua")
    (yard / "spin.lua").write_text(
        "World:SpawnMesh{ Mesh = 'rock.obj', Script = { 'lost.lua', 'outside.lua' } } -- a remark\n"
        "function Tick() World:SpawnMesh{ Mesh = 'lost.obj' } end"
    )
    simtrace("collect", store, "--episodes", 1, "--scenario", yard, *SMALL, status=1)
    assert scalar(store, "SELECT script_errors FROM episodes") == 3
    assert "scripts" in simtrace("export", "evidence", store, out, "--no-video").stdout
    assert kinds_that_mention(out, SECRET, tmp_path) == set()
    assert kinds_that_mention(out, "a remark") == {".replay"}


def test_the_same_search_finds_the_names_in_other_exports(private, out):
    simtrace("export", "episodes", private, out / "folders", "last", "--images", "never")
    simtrace("report", private, out / "report", "--sample", 0)
    assert kinds_that_mention(out, f"{SECRET}-name") == {".json", ".replay", ".html"}


def test_no_hash_depends_on_a_name(copy, evidence, out):
    tamper(copy, "UPDATE episodes SET client_name = 'another', tag = 'other' WHERE sim_version > 0")
    simtrace("export", "evidence", copy, out, "--where", "1", "--no-video")
    (archive,) = out.rglob("*.replay")
    for name in ("hashes.tsv", "summary.json", "dataset.json", archive.relative_to(out)):
        assert (out / name).read_bytes() == (evidence / name).read_bytes(), name
    assert not list(out.glob("*.mp4")) and "mp4" not in (out / "README.md").read_text()


def test_the_sums_cover_every_file_and_the_readme_leads_to_each(evidence):
    checked = run("sha256sum", "--strict", "-c", "SHA256SUMS", cwd=evidence).stdout
    names = {str(path.relative_to(evidence)) for path in files_in(evidence)}
    assert set(re.findall("(.*): OK", checked)) == names - {"SHA256SUMS", ".simtrace-output"}
    assert sum(path.stat().st_size for path in files_in(evidence)) < 15e6

    readme = (evidence / "README.md").read_text()
    links = re.findall(r"\]\((.*?)\)", readme)
    assert all((evidence / link).exists() for link in links)
    assert {link.split("/")[0] for link in links} == {name.split("/")[0] for name in names} - {
        "README.md",
        ".simtrace-output",
    }
    assert "| Episodes | 4 |" in readme
    assert hashlib.sha256((evidence / "hashes.tsv").read_bytes()).hexdigest() in readme


def test_the_sample_is_valid_is_among_the_hashed_and_replays_exactly(evidence, store, out):
    simtrace("report", evidence / "sample", out, "--sample", 0)
    episode, rows_hash, *_ = (out / "hashes.tsv").read_text().splitlines()[1].split("\t")
    assert f"\n{episode}\t{rows_hash}\t" in (evidence / "hashes.tsv").read_text()
    simtrace("import", store, evidence / "sample")
    assert simtrace_json("replay", store, episode, "--check")["exact"] == 1

    entries = ("-count_packets", "-show_entries", "stream=nb_read_packets", "-of", "csv=p=0")
    frames = run("ffprobe", "-v", "error", *entries, evidence / "sample.mp4").stdout
    assert int(frames) == scalar(store, "SELECT frame_count FROM episodes")


def test_the_dataset_summary_describes_the_index_that_export_transitions_writes(
    private, evidence, out
):
    simtrace("export", "transitions", private, out)
    published, whole = (
        json.loads((folder / "dataset.json").read_text()) for folder in (evidence, out)
    )
    assert published.items() <= whole.items()
    index_hash = hashlib.sha256((out / "transitions.jsonl").read_bytes()).hexdigest()
    assert index_hash in json.dumps(published["file_integrity"])


def test_damaged_data_is_refused_and_the_earlier_evidence_stays(copy, evidence, out):
    shutil.copytree(evidence, out)
    episode = scalar(copy, "SELECT episode_id FROM episodes WHERE mode = 'input-replay'")
    (copy / "episodes" / episode / "rgb/000010.png").unlink()
    message = simtrace("export", "evidence", copy, out, status=1).stderr
    assert f"simtrace recapture {copy} {episode}" in message
    assert (out / "SHA256SUMS").read_bytes() == (evidence / "SHA256SUMS").read_bytes()
    run("sha256sum", "-c", "SHA256SUMS", cwd=out)

    flags = ("--where", "mode = 'bot' AND sim_version > 0", "--episode", "last", "--no-video")
    result = simtrace_json("export", "evidence", copy, out, *flags)
    assert result["episodes"] == 2
    assert [path.name for path in (out / "sample").iterdir()] == [result["sample_episode_id"]]
    assert result["sample_episode_id"] == scalar(
        copy, "SELECT max(episode_id) FROM episodes WHERE mode = 'bot' AND sim_version > 0"
    )


def test_a_sample_that_cannot_be_published_is_refused(private, out):
    foreign = scalar(private, "SELECT episode_id FROM episodes WHERE sim_version = 0")
    for flags, words in [
        (("--episode", foreign), "another engine"),
        (("--episode", foreign, "--where", "seed = 0"), "does not meet --where"),
        (("--episode", "nothing"), "has no episode nothing"),
        (("--where", "sim_version = 0"), "that SimTrace recorded"),
        (("--where", "seed < 0"), "none of the 0 chosen"),
    ]:
        assert words in simtrace("export", "evidence", private, out, *flags, status=2).stderr
    assert list(out.parent.iterdir()) == []


def test_without_ffmpeg_it_says_how_to_go_on(private, out):
    environment = {**os.environ, "PATH": str(out.parent)}
    message = simtrace("export", "evidence", private, out, status=1, env=environment).stderr
    assert "ffmpeg" in message and "--no-video" in message
    assert not out.exists()
