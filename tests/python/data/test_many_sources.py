"""A list of sources, or a folder of bundles, reads as one store of all their episodes would."""

import multiprocessing
import os
import pickle
import resource
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import simtrace
from harness import simtrace as command
from harness import simtrace_json, tamper
from readers import shard_samples
from repeating_worlds import write_world

pytestmark = pytest.mark.filterwarnings("ignore:left out because a lower seed")

VIEW = {"size": (32, 18), "every": 1}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Seeds 4 and 24 share a train layout, though 24 is a test seed. 7 is test.

    Each has a store and a bundle of its own, and the store `all` has them all.
    """
    folder = tmp_path_factory.mktemp("many")
    world = write_world(folder)
    world.write_text(world.read_text() + 'function Tick() GameMode:RecordEvent("tick") end')
    for seed in (4, 7, 24):
        flags = ["--scenario", world, "--seed", seed, "--episodes", 1]
        command("collect", folder / str(seed), *flags, "--size", "32x18", "--capture-every", 1)
        command("export", "bundle", folder / str(seed), folder / f"bundles/{seed}.bundle")
    (folder / "bundles/notes.txt").write_text("no bundle")
    command("import", folder / "all", folder / "bundles")
    command("export", "episodes", folder / "7", folder / "folders")
    return folder


@pytest.fixture
def bundles(recorded, tmp_path):
    return shutil.copytree(recorded / "bundles", tmp_path / "bundles")


def assert_same_samples(samples, expected):
    assert len(samples) == len(expected) > 0
    for sample, wanted in zip(samples, expected, strict=True):
        np.testing.assert_equal(sample, wanted)


def seeds_of(source, **options):
    return sorted({int(each["seed"]) for each in simtrace.Dataset(source, sensors=(), **options)})


MIXTURES = [
    ["bundles"],
    ["4", "7", "24"],
    ["bundles/24.bundle", "folders", "4"],
    ["bundles", "all", "7", "folders", "bundles/4.bundle", "bundles"],
]


@pytest.mark.parametrize("names", MIXTURES)
def test_any_mixture_gives_each_episode_once_in_its_split(recorded, names):
    sources = [recorded / name for name in names]
    data = simtrace.Dataset(sources, **VIEW)
    assert_same_samples(data, simtrace.Dataset(recorded / "all", **VIEW))
    assert seeds_of(sources, where="seed > (SELECT min(seed) FROM episodes)") == [7, 24]
    assert seeds_of(sources, where="seed > 4", split="test") == [7]
    for split in ("train", "test"):
        options = {"split": split, "split_rule": "rank", "sensors": ()}
        one, many = (simtrace.Dataset(each, **options) for each in (recorded / "all", sources))
        assert (many.episode_ids, many.left_out) == (one.episode_ids, one.left_out)


def test_a_condition_reads_events_and_is_refused_tables_that_only_a_store_has(recorded):
    with_events = "episode_id IN (SELECT episode_id FROM events WHERE event = 'tick') AND seed < 9"
    assert seeds_of(recorded / "all", where=with_events) == [4, 7]
    assert seeds_of([recorded / "4", recorded / "bundles"], where=with_events) == [4, 7]
    assert len(simtrace_json("list", recorded / "bundles/7.bundle", "--where", with_events)) == 1
    for table in ("frames", "participants"):
        with pytest.raises(ValueError, match=f"only a single store has the table {table}"):
            seeds_of(recorded / "bundles", where=f"(SELECT count(*) FROM {table}) = 0")


def test_commands_take_a_folder_of_bundles(recorded, bundles, tmp_path):
    shutil.copy(bundles / "7.bundle", bundles / "copy without extension")
    assert [row["seed"] for row in simtrace_json("list", bundles)] == [4, 7, 24]
    assert simtrace_json("validate", bundles)["valid"] == 3
    assert simtrace_json("show", bundles, "last")["seed"] == 24
    command("report", bundles, tmp_path / "report")
    assert shard_samples(bundles) == shard_samples(recorded / "all") != []
    shards = tmp_path / "shards"
    several = simtrace_json("export", "webdataset", recorded / "24", bundles / "4.bundle", shards)
    assert (several["source_episode_count"], several["left_out"]["shared_course"]) == (2, 1)
    refusal = command("export", "bundle", bundles, bundles / "4.bundle", "last", status=2)
    assert "is being read" in refusal.stderr


def test_bundles_and_episode_folders_in_one_folder_are_all_read(recorded, bundles):
    (bundles / "7.bundle").unlink()
    shutil.copytree(recorded / "folders", bundles, dirs_exist_ok=True)
    assert seeds_of(bundles) == seeds_of([bundles, recorded / "4"]) == [4, 7, 24]
    assert [row["seed"] for row in simtrace_json("list", bundles)] == [4, 7, 24]
    assert simtrace_json("validate", bundles)["valid"] == 3
    assert "are read from" in command("export", "episodes", bundles, bundles, status=2).stderr


@pytest.mark.parametrize(
    ("source", "place"), [("7", "runs"), ("7", "may/1/runs"), ("bundles", "more"), ("folders", "a")]
)
def test_recordings_in_a_subfolder_are_refused_unless_listed(recorded, bundles, source, place):
    (bundles / "7.bundle").unlink()
    (bundles / "notes").mkdir()
    (bundles / "notes/loop").symlink_to(bundles / "notes")
    shutil.copytree(recorded / source, bundles / ".hidden")
    assert seeds_of(bundles) == [4, 24]
    nested = shutil.copytree(recorded / source, bundles / place)
    with pytest.raises(ValueError, match=f"{nested} holds recordings"):
        seeds_of(bundles)
    assert f"{nested} holds recordings" in command("validate", bundles, status=2).stderr
    assert seeds_of([bundles, nested]) == [4, 7, 24]


@pytest.mark.parametrize("source", ["4", "bundles", "folders"])
def test_recordings_below_episode_folders_are_refused_unless_listed(recorded, tmp_path, source):
    folders = shutil.copytree(recorded / "folders", tmp_path / "folders")
    nested = shutil.copytree(recorded / source, folders / "may/more")
    for sources in (folders, [folders, recorded / "24"]):
        with pytest.raises(ValueError, match=f"{nested} holds recordings"):
            seeds_of(sources)
    for arguments in (
        ("export", "webdataset", folders, tmp_path / "shards"),
        ("import", tmp_path / "store", folders),
    ):
        assert f"{nested} holds recordings" in command(*arguments, status=2).stderr
    seeds = sorted({7, *seeds_of(nested)})
    assert seeds_of([folders, nested], split_rule="rank") == seeds
    command("import", tmp_path / "store", folders, nested)
    assert seeds_of(tmp_path / "store") == seeds


@pytest.mark.parametrize("source", ["bundles", "folders"])
def test_an_import_may_make_its_store_inside_its_source(recorded, tmp_path, source):
    folder = shutil.copytree(recorded / source, tmp_path / source)
    command("import", folder / "store", folder)
    assert seeds_of(folder / "store") == seeds_of(recorded / source)


def test_a_complete_copy_is_preferred_and_a_different_one_is_refused(recorded, store):
    shutil.copytree(recorded / "7", store)
    tamper(store, "UPDATE episodes SET status = 'incomplete', frame_count = 2")
    assert seeds_of([store, recorded / "bundles/7.bundle"]) == [7]
    tamper(store, "UPDATE episodes SET status = 'complete'")
    with pytest.raises(ValueError, match=rf"{store} and .*7\.bundle have different episodes"):
        seeds_of([recorded / "bundles", store])


def flip_byte(data, place):
    return data[:place] + bytes([data[place] ^ 0xFF]) + data[place + 1 :]


DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[:-9],
    "header": lambda data: flip_byte(data, data.rindex(b"episode_2") + 100),
    "rows": lambda data: flip_byte(data, data.index(b"\x05chunk") + 40),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_bundle_among_many_is_named(bundles, damage):
    file = bundles / "7.bundle"
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    with pytest.raises((ValueError, simtrace.SimTraceError), match=str(file)):
        list(simtrace.Dataset(bundles, **VIEW))
    result = command("validate", bundles, status=2 if damage in ("empty", "cut") else 1)
    assert str(file) in result.stdout + result.stderr


@pytest.mark.parametrize("kind", ["webdataset", "video", "lerobot"])
def test_an_export_holds_no_local_path(recorded, bundles, tmp_path, kind):
    out = tmp_path / "out"
    if kind == "lerobot":
        simtrace.export_lerobot(bundles, out, **VIEW)
    else:
        file = bundles / "7.bundle"
        file.write_bytes(DAMAGE["rows"](file.read_bytes()))
        assert str(file) in command("export", kind, bundles, out, "--skip-invalid").stderr
        assert '"7.bundle: fails the check `unreadable`"' in (out / "left_out.jsonl").read_text()
    files = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert len(files) > 3
    for folder in (tmp_path, recorded):  # the second has the world's script
        assert [path for path, data in files.items() if folder.name.encode() in data] == []


def test_a_bundle_that_is_replaced_meanwhile_is_not_misread(bundles):
    data = simtrace.Dataset(bundles, where="seed = 7", sensors=())
    shutil.copy(bundles / "4.bundle", bundles / "7.bundle")
    with pytest.raises(simtrace.SimTraceError, match=r"7\.bundle.* has changed since"):
        data[0]


def test_an_empty_list_and_a_missing_source_are_refused(recorded):
    with pytest.raises(ValueError, match="list of sources is empty"):
        simtrace.Dataset([])
    with pytest.raises(ValueError, match="nowhere"):
        simtrace.Dataset([recorded / "4", recorded / "nowhere"])


def test_more_sources_than_files_may_be_open(recorded, bundles, tmp_path):
    for copy in range(300):
        os.link(bundles / "4.bundle", bundles / f"copy {copy}.bundle")
    stores = [tmp_path / f"store {copy}" for copy in range(100)]
    for store in stores:
        store.mkdir()
        shutil.copy(recorded / "7/simtrace.db", store)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 150, limits[1]))
    try:
        assert seeds_of([bundles, *stores]) == [4, 7, 24]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def read_inherited(index):
    return read_inherited.data[index]


def test_workers_read_it_after_a_fork_or_a_pickle_while_the_folder_grows(recorded, bundles):
    (bundles / "24.bundle").unlink()
    data = read_inherited.data = simtrace.Dataset([bundles, recorded / "7"], **VIEW)
    expected = list(data)
    shutil.copy(recorded / "bundles/24.bundle", bundles)
    assert_same_samples(pickle.loads(pickle.dumps(data)), expected)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as workers:
        assert_same_samples(list(workers.map(read_inherited, range(len(data)))), expected)
