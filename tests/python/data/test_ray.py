import fcntl
import json
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pytest
from small_worlds import TICK_LINE, write_world

import simtrace
import simtrace.ray
from button_world import AIM, recorded_masks, write_button_world
from harness import ROOT, is_running, query, scalar, simtrace_json, tamper, wait_for
from harness import simtrace as command
from ray_cluster import local_cluster
from simtrace._ray_lerobot import LeRobotExport

HASHES = """SELECT seed, course_hash, sim_frame, state_hash, pixel_hash
            FROM episodes JOIN frames USING (episode_id)
            LEFT JOIN captures USING (episode_id, sim_frame) ORDER BY seed, sim_frame"""


@pytest.fixture(scope="module")
def cluster():
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT / "client/python"))
        with local_cluster(2, folder) as cluster:
            yield cluster


def children(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(child) for file in lists for child in file.read_text().split()]
    return []


def arguments(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    return []


def recording_worker(cluster):
    """A worker of the cluster, its collect, that one's daemon and its store; or None."""
    for node in cluster.worker_nodes:
        for worker in children(node.all_processes["raylet"][0].process.pid):
            for child in children(worker):
                words = arguments(child)
                if words[1:2] == ["collect"] and (daemons := children(child)):
                    return worker, child, daemons[0], Path(words[2])
    return None


def exporting_worker(cluster):
    """A worker of the cluster and its command, which writes a part; or None."""
    for node in cluster.worker_nodes:
        for worker in children(node.all_processes["raylet"][0].process.pid):
            for child in children(worker):
                if any(word.startswith("--part=") for word in arguments(child)):
                    return worker, child
    return None


def seeds_of(store):
    return [row["seed"] for row in query(store, "SELECT seed FROM episodes ORDER BY seed")]


def test_a_killed_worker_changes_nothing_and_leaves_nothing(cluster, store, tmp_path):
    settings = {"noise": 0.5, "capture_size": (48, 32), "capture_every": 30, "seeds_per_task": 6}
    with ThreadPoolExecutor(1) as thread:
        collection = thread.submit(simtrace.ray.collect, store, range(10, 34), **settings)
        worker, collector, daemon, scratch = wait_for(lambda: recording_worker(cluster))
        os.kill(worker, signal.SIGKILL)
        assert collection.result() == simtrace.ray.Collected(recorded=24, skipped=0)
    wait_for(lambda: not (is_running(collector) or is_running(daemon) or scratch.parent.exists()))

    alone = tmp_path / "alone"
    flags = ["--noise", 0.5, "--size", "48x32", "--capture-every", 30]
    command("collect", alone, "--seed", 10, "--episodes", 24, *flags)
    assert seeds_of(store) == list(range(10, 34))
    assert query(store, HASHES) == query(alone, HASHES)
    command("validate", store)


def test_a_second_call_records_only_what_is_missing(cluster, store):
    flags = ["--scenario", "maze", "--set", "size=2", "--no-capture"]
    command("collect", store, "--seed", 1, "--episodes", 2, *flags)
    settings = {"scenario": "maze", "params": {"size": 2}, "capture": False}
    assert simtrace.ray.collect(store, range(5), **settings).skipped == 2
    assert simtrace.ray.collect(store, range(5), **settings).recorded == 0
    assert seeds_of(store) == list(range(5))
    assert simtrace.ray.collect(store, [0], tag="other", **settings).recorded == 1
    assert simtrace.ray.collect(store, [0], camera={"fov_deg": 60}, **settings).recorded == 1
    assert scalar(store, "SELECT count(*) FROM episodes WHERE spec ->> 'fov_deg' = 60") == 1


def test_episodes_from_before_a_parameter_was_declared_stop_a_second_call(cluster, store, tmp_path):
    command("scenario", "new", tmp_path / "camp")
    settings = {"scenario": tmp_path / "camp", "capture": False}
    command("collect", store, "--scenario", tmp_path / "camp", "--episodes", 1, "--no-capture")
    script = tmp_path / "camp" / "scenario.lua"
    script.write_text(script.read_text().replace("Params = {", "Params = { a = { Default = 1 },"))
    with pytest.raises(simtrace.SimTraceError, match="another version"):
        simtrace.ray.collect(store, [0], **settings)


def test_a_policy_that_kills_its_worker_once_gives_each_seed_once(cluster, store, tmp_path):
    driver, mark = os.getpid(), tmp_path / "has died"

    class Retreat:
        episodes = 0

        def reset(self):
            self.episodes += os.getpid() != driver
            if self.episodes == 2 and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)

        def __call__(self, observation):
            return [0, -1, 0, 0, 0, 0]

    settings = {"sensors": (), "capture": False, "seeds_per_task": 3}
    simtrace.ray.collect(store, range(6), Retreat(), **settings)
    assert mark.exists() and seeds_of(store) == list(range(6))
    assert scalar(store, "SELECT count(*) FROM episodes WHERE end_reason = 'fell'") == 6


def test_a_policy_presses_the_scenarios_buttons(cluster, store, tmp_path):
    settings = {"scenario": write_button_world(tmp_path), "params": {"seconds": 1}, "sensors": ()}
    simtrace.ray.collect(store, range(2), lambda _: [0] * 7 + [1, 0, 0], capture=False, **settings)
    assert recorded_masks(store) == [AIM] * 60


def test_a_task_that_keeps_failing_is_reported(cluster, store):
    driver = os.getpid()

    def policy(observation):
        if os.getpid() != driver:
            raise OSError("the disk is full")
        return [0, -1, 0, 0, 0, 0]

    with pytest.raises(simtrace.SimTraceError, match=r"(?s)carry on.*the disk is full"):
        simtrace.ray.collect(store, [0], policy, sensors=(), capture=False, retries=1)
    assert seeds_of(store) == []


def test_wrong_calls_are_refused_before_any_task(cluster, store):
    for settings, message in [({"scenario": "nowhere"}, "nowhere"), ({"nois": 1}, "nois")]:
        with pytest.raises(ValueError, match=message):
            simtrace.ray.collect(store, range(2), **settings)
    assert not store.exists()

    command("collect", store, "--episodes", 1, "--no-capture")
    other = os.open(store / "ray.lock", os.O_RDWR | os.O_CREAT)
    fcntl.flock(other, fcntl.LOCK_EX)
    with pytest.raises(simtrace.SimTraceError, match="another collection"):
        simtrace.ray.collect(store, range(2), capture=False)
    os.close(other)


@pytest.fixture
def policies():
    """Ray sends a lambda by value, and a node cannot import this module."""
    return (lambda _: [0] * 6), (lambda _: [0, 1, 0, 0, 0, 0])


def test_a_failed_script_is_raised_and_its_episode_is_not_stored(
    cluster, store, tmp_path, policies
):
    world = write_world(tmp_path / "camp", tick="assert(Seed ~= 1, 'no rope')")
    for policy in (None, policies[0]):
        with pytest.raises(simtrace.ScriptError) as caught:
            simtrace.ray.collect(store, range(2), policy, scenario=world, capture=False)
        assert (caught.value.line, caught.value.message, caught.value.seed) == (
            TICK_LINE,
            "no rope",
            1,
        )
    assert seeds_of(store) == []
    settings = {"scenario": world, "capture": False, "on_script_error": "continue"}
    assert simtrace.ray.collect(store, range(2), **settings).recorded == 2


def test_an_edited_scenario_is_neither_skipped_nor_mixed(cluster, store, tmp_path):
    world = write_world(tmp_path / "camp", build="require('rules')")
    (world / "rules.lua").write_text("return 1")
    settings = {"scenario": world, "capture": False}
    simtrace.ray.collect(store, range(2), **settings)
    (world / "rules.lua").write_text("return 2")
    with pytest.raises(simtrace.SimTraceError, match=r"rules.lua has changed. Use another tag"):
        simtrace.ray.collect(store, range(3), **settings)
    tamper(store, "UPDATE episodes SET sim_version = 99")
    with pytest.raises(simtrace.SimTraceError, match="sim_version 99"):
        simtrace.ray.collect(store, range(3), **settings)
    assert seeds_of(store) == [0, 1]


def test_a_node_with_other_files_adds_nothing(cluster, store, tmp_path):
    world = write_world(tmp_path / "camp")
    driver, script = os.getpid(), world / "scenario.lua"

    def edits(observation):
        if os.getpid() != driver and "Wind" not in (text := script.read_text()):
            (draft := world / str(os.getpid())).write_text(text + "Wind = 2")
            draft.rename(script)
        return [0] * 6

    with pytest.raises(simtrace.SimTraceError, match=r"a node .* scenario.lua has changed"):
        simtrace.ray.collect(
            store, range(3), edits, scenario=world, capture=False, seeds_per_task=1
        )
    assert scalar(store, "SELECT count(*) FROM assets") <= 1


def test_only_a_tag_and_the_same_settings_make_two_policies_one(cluster, store, tmp_path, policies):
    settings = {"scenario": write_world(tmp_path / "camp"), "capture": False}
    first = simtrace.ray.collect(store, range(2), policies[0], **settings)
    with pytest.warns(UserWarning, match=first.tag):
        second = simtrace.ray.collect(store, range(2), policies[1], **settings)
    assert (first.recorded, second.recorded) == (2, 2)
    sql = "SELECT DISTINCT tag FROM episodes JOIN frames USING (episode_id) WHERE move_forward"
    assert scalar(store, sql) == second.tag != first.tag

    settings["tag"] = first.tag
    assert simtrace.ray.collect(store, range(2), policies[0], **settings).skipped == 2
    assert simtrace.ray.collect(store, [0], policies[0], look_limit=9, **settings).recorded == 1
    assert simtrace.ray.collect(store, [0], policies[0], camera="top", **settings).recorded == 1


def bundled_seeds(folder):
    return sorted(row["seed"] for row in simtrace_json("list", folder))


def test_unmerged_each_seed_is_in_one_bundle_after_a_kill_and_after_each_repeat(cluster, tmp_path):
    folder, alone = tmp_path / "bundles", tmp_path / "alone"
    collect = partial(simtrace.ray.collect, folder, merge=False, noise=0.5, seeds_per_task=40)
    with ThreadPoolExecutor(1) as thread:
        collection = thread.submit(collect, range(80))
        os.kill(wait_for(lambda: recording_worker(cluster))[0], signal.SIGKILL)
        assert collection.result() == simtrace.ray.Collected(recorded=80, skipped=0)
    assert bundled_seeds(folder) == list(range(80))
    command("collect", alone, "--episodes", 3, "--seed", 0, "--noise", 0.5, "--no-capture")
    one, many = (simtrace.Dataset(each, "seed < 3", sensors=()) for each in (alone, folder))
    assert [each["state"].tolist() for each in many] == [each["state"].tolist() for each in one]

    assert collect(range(82)) == simtrace.ray.Collected(recorded=2, skipped=80)
    index, (last,) = folder / "collection.jsonl", folder.glob("seeds-80-81-*.bundle")
    index.write_bytes(index.read_bytes()[:-30])
    (folder / ".incoming/killed").mkdir(parents=True)
    assert collect(range(83)).recorded == 1
    last.write_bytes(last.read_bytes()[:-1])
    with pytest.raises(ValueError, match=f"{last.name} is damaged, remove it"):
        collect(range(83))
    last.unlink()
    assert collect(range(83)).recorded == 2
    assert bundled_seeds(folder) == list(range(83))
    assert {file.name for file in folder.iterdir() if file.suffix != ".bundle"} == {
        index.name,
        "ray.lock",
    }
    with pytest.raises(ValueError, match="pass merge=False"):
        simtrace.ray.collect(folder, [0])
    with pytest.raises(ValueError, match="is a store"):
        simtrace.ray.collect(alone, [0], merge=False)
    assert "folder of bundles" in command("import", folder, alone, status=2).stderr


def test_unmerged_a_failed_task_and_an_edited_scenario_add_nothing(cluster, tmp_path):
    world, folder, driver = write_world(tmp_path / "camp"), tmp_path / "bundles", os.getpid()

    def fills_the_disk(observation):
        if os.getpid() != driver:
            raise OSError("the disk is full")
        return [0] * 6

    collect = partial(simtrace.ray.collect, folder, merge=False, scenario=world, retries=0)
    with pytest.raises(ValueError, match="nois"):
        collect([0], nois=1)
    collect([0])
    with pytest.raises(simtrace.SimTraceError, match="the disk is full"):
        collect([1], fills_the_disk, sensors=())
    with (world / "scenario.lua").open("a") as script:
        script.write("Wind = 2")
    with pytest.raises(simtrace.SimTraceError, match=r"scenario.lua has changed"):
        collect(range(2))
    assert bundled_seeds(folder) == [0]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A store with images and a folder of bundles without, which share one episode."""
    folder = tmp_path_factory.mktemp("sources")
    flags = ["--scenario", "maze", "--set", "seconds=1", "--episodes", 2]
    command("collect", folder / "store", *flags, "--size", "32x18", "--capture-every", 5)
    command("collect", folder / "other", *flags, "--seed", 6, "--no-capture")
    command("export", "bundle", folder / "other", folder / "bundles/other.bundle")
    command("export", "bundle", folder / "store", folder / "bundles/same.bundle", "last")
    return [folder / "store", folder / "bundles"]


def files_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def test_videos_with_a_worker_killed_are_those_of_one_machine(cluster, sources, tmp_path):
    out, cameras = tmp_path / "out/videos", {"near": "eye", "far": {"fov_deg": 60}}
    with ThreadPoolExecutor(1) as thread:
        export = thread.submit(simtrace.ray.export, sources, out, "video", parts=2, cameras=cameras)
        worker, child = wait_for(lambda: exporting_worker(cluster))
        os.kill(child, signal.SIGSTOP)  # so that only its worker's death can end it
        os.kill(worker, signal.SIGKILL)
        assert export.result() == out
    flags = ["--camera", "near=eye", "--camera", 'far={"fov_deg": 60}']
    command("export", "video", *sources, tmp_path / "alone", *flags)
    assert files_of(out) == files_of(tmp_path / "alone")
    assert len(list(out.glob("*/*.near.mp4"))) == 4
    assert list(out.parent.iterdir()) == [out]


def test_a_failed_export_leaves_no_output_and_a_repeat_keeps_its_parts(cluster, sources, tmp_path):
    out, bundle = tmp_path / "shards", tmp_path / "damaged.bundle"
    whole = (sources[1] / "other.bundle").read_bytes()
    place = whole.rindex(b"\x05chunk") + 20
    bundle.write_bytes(whole[:place] + b"damage" + whole[place + 6 :])
    export = partial(simtrace.ray.export, [sources[0], bundle], out, "webdataset", parts=2)
    with pytest.raises(simtrace.SimTraceError, match=r"(?s)carry on.*damaged\.bundle"):
        export(retries=1)
    assert not out.exists()
    # The other part may have been cancelled, so here it is written for certain.
    command("export", "webdataset", sources[0], bundle, out, "--parts", 2, "--part", 0)
    finished = {file.stat().st_ino for file in tmp_path.glob(".shards.simtrace-parts/*/shard")}
    bundle.write_bytes(whole)
    export()
    assert finished and finished < {file.stat().st_ino for file in out.glob("*.tar")}
    dataset = json.loads((out / "dataset.json").read_text())
    assert dataset["sample_count"] == len(simtrace.Dataset(sources)) > 0

    for options, message in [({"nois": 1}, "nois"), ({"split": "test"}, "every split")]:
        with pytest.raises(ValueError, match=message):
            export(**options)
    with pytest.raises(ValueError, match="not an earlier export"):
        simtrace.ray.export(sources, out, "video")
    with pytest.raises(ValueError, match="among the files of a store"):
        simtrace.ray.export(sources, sources[0] / "episodes/new/out", "lerobot")
    with pytest.raises(ValueError, match="among the files of a store"):
        simtrace.ray.collect(sources[0] / "episodes/new/out", [0], merge=False)
    assert not (sources[0] / "episodes/new").exists()


class ThisProcess:
    """Stands in for a cluster."""

    def __init__(self, *_):
        pass

    def run_one(self, work, task):
        return work(task)

    def run_all(self, work, tasks):
        return list(map(work, tasks))


def test_an_export_skips_a_damaged_header_only_if_asked(sources, tmp_path, monkeypatch):
    monkeypatch.setattr("simtrace._ray_export.Cluster", ThisProcess)
    out, bundle = tmp_path / "shards", tmp_path / "damaged.bundle"
    data = bytearray((sources[1] / "other.bundle").read_bytes())
    data[data.rindex(b"episode_2") + 100] ^= 0xFF
    bundle.write_bytes(data)
    export = partial(simtrace.ray.export, [sources[0], bundle], out, "webdataset", parts=2)
    with pytest.raises(simtrace.SimTraceError, match=r"damaged\.bundle"):
        export()
    assert list(tmp_path.iterdir()) == [bundle]
    export(skip_invalid=True)
    dataset = json.loads((out / "dataset.json").read_text())
    assert (dataset["episode_count"], dataset["excluded_episode_count"]) == (3, 1)
    assert [dataset["images"][key] for key in ("width", "height", "every")] == [32, 18, 5]
    with pytest.raises(ValueError, match="only for the command"):
        export(dry_run=True)


def test_lerobot_has_the_rows_of_one_machine_and_a_repeat_keeps_its_parts(cluster, tmp_path):
    tells = "World:GetPawns()[1]:SetInstruction('seed ' .. 9 - Seed % 3)"
    world = write_world(tmp_path / "camp", tick=tells)
    command("collect", tmp_path / "runs", "--scenario", world, "--episodes", 4, "--no-capture")
    options = {"sensors": "rgb", "size": (32, 18), "every": 1, "repo_id": "lab/camp"}
    alone = simtrace.export_lerobot(tmp_path / "runs", tmp_path / "alone", **options)
    out = tmp_path / "shared"
    export = partial(simtrace.ray.export, tmp_path / "runs", out, "lerobot", parts=2, **options)

    # With this in the way, only the last task fails.
    (obstacle := tmp_path / ".shared.simtrace-partial").touch()
    with pytest.raises(FileExistsError):
        export()
    finished = {file.stat().st_ino for file in tmp_path.glob(".shared.simtrace-parts/**/*.mp4")}
    assert len(finished) == 2 and not out.exists()
    obstacle.unlink()
    export()
    assert {file.stat().st_ino for file in out.rglob("*.mp4")} == finished
    assert list(tmp_path.glob(".shared*")) == []

    def table(root, pattern):
        return pandas.concat(map(pandas.read_parquet, sorted(root.glob(pattern))))

    for pattern in ("data/*/*.parquet", "meta/tasks.parquet"):
        assert table(out, pattern).to_json(orient="values") == table(alone, pattern).to_json(
            orient="values"
        )
    assert list(table(out, "meta/tasks.parquet").index)[:3] == ["seed 9", "seed 8", "seed 7"]
    spans = ["episode_index", "episode_id", "dataset_from_index", "dataset_to_index"]
    shared, own = (table(root, "meta/episodes/*/*.parquet")[spans] for root in (out, alone))
    assert shared.to_numpy().tolist() == own.to_numpy().tolist()
    assert (out / "meta/info.json").read_text() == (alone / "meta/info.json").read_text()
    shared, own = (json.loads((root / "meta/stats.json").read_text()) for root in (out, alone))
    for name, values in own["observation.state"].items():
        np.testing.assert_allclose(shared["observation.state"][name], values, atol=1e-9)


def change_rewards(store, seed):
    key = "(SELECT episode_key FROM episodes WHERE seed = ?)"
    tamper(store, f"UPDATE frame_rows SET reward = 0.25 WHERE episode_key = {key}", seed)
    tamper(store, "UPDATE episodes SET total_reward = 0.25 * frame_count WHERE seed = ?", seed)


def test_lerobot_writes_its_parts_again_if_the_rows_have_changed(cluster, store, tmp_path):
    world = write_world(tmp_path / "camp")
    command("collect", store, "--scenario", world, "--episodes", 2, "--no-capture")
    out = tmp_path / "out"
    export = partial(simtrace.ray.export, store, out, "lerobot", parts=2, sensors=(), every=1)
    (obstacle := tmp_path / ".out.simtrace-partial").touch()
    with pytest.raises(FileExistsError):
        export()
    obstacle.unlink()

    change_rewards(store, seed=0)
    change_rewards(store, seed=1)
    export()
    rows = pandas.concat(map(pandas.read_parquet, out.glob("data/*/*.parquet")))
    assert set(rows["next.reward"]) == {0.25}


def test_lerobot_keeps_no_part_whose_rows_changed_after_the_plan(store, tmp_path):
    world = write_world(tmp_path / "camp")
    command("collect", store, "--scenario", world, "--episodes", 2, "--no-capture")
    (token := tmp_path / "token").mkdir()
    export = LeRobotExport([str(store)], tmp_path / "out", {"sensors": (), "every": 1}, token)
    assert export.plan(2) == 2
    tasks = export.find_instructions(0)[1]
    change_rewards(
        store, scalar(store, "SELECT seed FROM episodes ORDER BY episode_id DESC LIMIT 1")
    )
    export.write_part(tasks, 0)
    with pytest.raises(simtrace.SimTraceError, match="was changed during the export"):
        export.write_part(tasks, 1)
    assert len(list(tmp_path.glob(".out.simtrace-parts/*"))) == 1
