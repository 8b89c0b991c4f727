"""An output appears whole or not at all, and replaces only what the same command wrote."""

import os
import resource
import signal
import subprocess

import pytest

from harness import PATIENCE_S, SIMTRACE, simtrace, tamper, wait_for
from unreal_folder import make_unreal_folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    store = tmp_path_factory.mktemp("output") / "runs"
    simtrace("collect", store, "--episodes", 3, "--no-capture")
    return store


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def index(source, out, **options):
    return simtrace("export", "transitions", source, out, **options)


def shards(runs, out, **options):
    return simtrace("export", "webdataset", runs, out, "--size", "8x8", **options)


@pytest.fixture
def start_long_export(spawn, runs, out):
    """Returns once it is writing its first shard, of many gigapixels."""

    def start():
        flags = ["--size", "4096x4096", "--every", 1]
        process = spawn(SIMTRACE, "export", "webdataset", runs, out, *flags, stderr=subprocess.PIPE)
        wait_for(lambda: list(out.parent.glob(".out.simtrace-partial/out/*.tar")))
        return process

    return start


def test_a_new_export_leaves_nothing_of_the_old_one(runs, out):
    simtrace("export", "webdataset", runs, out, "--size", "8x8", "--shard-samples", 1)
    assert len(list(out.glob("*.tar"))) == 3
    shards(runs, out)
    assert [path.name for path in out.glob("*.tar")] == ["train-000000.tar"]
    assert os.listdir(out.parent) == ["out"]


@pytest.mark.parametrize("name", ["new/", "new//", "./a/b/c", "empty", "empty/.", "link", "link/"])
def test_any_spelling_of_a_new_or_empty_folder_will_do_twice(runs, tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("empty")
    for _ in range(2):
        index(runs, name, cwd=tmp_path)
        assert (tmp_path / name / "dataset.json").is_file()
    assert (tmp_path / "link").is_symlink()


def add_to_an_export(runs, out):
    index(runs, out)
    (out / "notes.txt").write_text("mine")


def imitate_an_export(runs, out):
    index(runs, out)
    (out / ".simtrace-output").unlink()


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (add_to_an_export, "holds notes.txt"),
        (imitate_an_export, "did not write"),
        (shards, "did not write"),
        (lambda _, out: (out / "plans").mkdir(parents=True), "holds plans"),
        (lambda _, out: out.write_text("mine"), "Not a directory"),
        (lambda _, out: out.symlink_to("gone"), "link to something that is missing"),
    ],
)
def test_what_the_command_did_not_write_is_left_alone(runs, out, prepare, reason):
    prepare(runs, out)
    before = tree(out.parent)
    assert reason in index(runs, out, status=2).stderr
    assert tree(out.parent) == before


def test_the_current_folder_is_not_swapped_from_under_the_shell(runs, tmp_path):
    assert "current folder" in index(runs, ".", cwd=tmp_path, status=2).stderr


def test_a_file_is_not_given_a_folders_name(runs, out):
    assert "names a folder" in simtrace("export", "bundle", runs, f"{out}/", status=2).stderr


def test_an_output_may_lie_beside_recordings_but_not_among_their_files(store, tmp_path):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    folders = tmp_path / "folders"
    episode = make_unreal_folder(folders, images=False)
    for out in [store / "episodes", store / "episodes/a/b", store / "incoming/a", episode / "a/b"]:
        assert "among the files" in index(store, out, status=2).stderr
        assert not (out / "dataset.json").exists() and not (episode / "a").exists()
    for source in [store, folders]:
        index(source, source, status=2)
        index(source, source / "index")
        index(source, source / "index")
        simtrace("validate", source)


@pytest.mark.parametrize("export", [index, shards])
def test_a_failed_write_keeps_the_earlier_export(runs, out, export):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    export(runs, out)
    before = tree(out.parent)
    assert "File too large" in export(runs, out, status=1, preexec_fn=limit_file_size).stderr
    assert tree(out.parent) == before


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_earlier_export(runs, out, start_long_export, signal_number):
    shards(runs, out)
    before = tree(out.parent)
    process = start_long_export()
    process.send_signal(signal_number)
    assert process.wait(PATIENCE_S) == 1
    assert "interrupted" in process.stderr.read()
    assert tree(out.parent) == before


def test_a_running_export_keeps_others_out_and_a_killed_one_is_tidied(runs, out, start_long_export):
    process = start_long_export()
    assert "another command is writing" in shards(runs, out, status=1).stderr
    process.kill()
    process.wait()
    assert not out.exists()
    shards(runs, out)
    assert os.listdir(out.parent) == ["out"]


@pytest.mark.parametrize("kind", ["transitions", "webdataset", "bundle", "episodes"])
def test_a_failed_export_takes_back_the_folders_that_it_made(store, tmp_path, kind):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    tamper(store, "DELETE FROM frame_rows WHERE sim_frame = 5")
    (tmp_path / "mine").mkdir()
    simtrace("export", kind, store, tmp_path / "mine/a/b/out", status=1)
    assert os.listdir(tmp_path / "mine") == []


def test_no_export_lands_among_the_files_of_a_recording(runs, store, tmp_path):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    episode = make_unreal_folder(tmp_path / "folders", images=False)
    before = tree(tmp_path)
    for kind, out in [
        ("episodes", store / "episodes"),
        ("episodes", episode),
        ("bundle", store / "simtrace.lock"),
        ("bundle", store / "simtrace.db-wal"),
    ]:
        assert "among the files" in simtrace("export", kind, runs, out, status=2).stderr
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    ["export bundle", "export episodes", "export transitions", "export webdataset", "report"],
)
def test_a_condition_that_no_episode_meets_keeps_the_earlier_output(runs, out, command):
    simtrace(*command.split(), runs, out, "--where", "seed = 0")
    before = tree(out.parent)
    result = simtrace(*command.split(), runs, out, "--where", "seed = 99", status=1)
    assert "meets the condition" in result.stderr
    assert tree(out.parent) == before


def test_a_bundle_of_nothing_but_invalid_episodes_keeps_the_earlier_one(store, out):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    simtrace("export", "bundle", store, out)
    before = out.read_bytes()
    tamper(store, "DELETE FROM frame_rows WHERE sim_frame = 5")
    assert (
        "no valid episode"
        in simtrace("export", "bundle", store, out, "--skip-invalid", status=1).stderr
    )
    assert out.read_bytes() == before
