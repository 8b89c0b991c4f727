import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import threading

import numpy as np
import pytest
from PIL import Image

import simtrace
from harness import ROOT, query, run, scalar, simtrace_json, tamper
from harness import simtrace as command
from unreal_folder import make_unreal_folder, read_rows

ACTION = ["move_right", "move_forward", "look_yaw", "look_pitch", "jump_pressed", "fire_pressed"]
STATE = ["x_cm", "y_cm", "z_cm", "pitch_deg", "yaw_deg", "roll_deg", "vx_cm_s", "vy_cm_s"]
STATE += ["vz_cm_s", "goal_forward_cm", "goal_right_cm", "goal_up_cm"]
FILLED = (10, 11, 50)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Seeds 5 to 8, which fall in all three splits, and a replay."""
    store = tmp_path_factory.mktemp("recorded") / "runs"
    command("collect", store, "--episodes", 4, "--seed", 5, "--noise", 0.5, "--size", "48x32")
    command("replay", store, "--where", "seed = 5")
    return store


@pytest.fixture
def copy(recorded, store):
    return shutil.copytree(recorded, store)


@pytest.fixture
def late(copy):
    tamper(copy, f"UPDATE frame_rows SET filled = 1 WHERE sim_frame IN {FILLED}")
    tamper(copy, "UPDATE episodes SET filled_frames = ?", len(FILLED))
    return copy


def table(store, episode_id, columns):
    sql = f"SELECT {', '.join(columns)} FROM frames WHERE episode_id = ? ORDER BY sim_frame"
    return np.array([list(row.values()) for row in query(store, sql, episode_id)], np.float32)


def picture(folder, sensor, frame):
    return np.asarray(Image.open(folder / sensor / f"{frame:06}.png"))


def frames_of(data):
    return [int(np.ravel(sample["sim_frame"])[0]) for sample in data]


@pytest.mark.parametrize("every", [1, 3, 7])
def test_an_image_pairs_with_every_action_up_to_the_next(recorded, every):
    data = simtrace.Dataset(recorded, sensors=(), every=every)
    assert len(data.episode_ids) == 4
    everything = list(data)
    for episode_id in data.episode_ids:
        samples = [sample for sample in everything if sample["episode_id"] == episode_id]
        actions, states = table(recorded, episode_id, ACTION), table(recorded, episode_id, STATE)
        assert frames_of(samples) == list(range(0, len(actions) - 1, every))
        for sample in samples:
            frame, mask = sample["sim_frame"], sample["mask"]
            own = actions[frame + 1 : frame + 1 + every]
            np.testing.assert_array_equal(sample["actions"][mask], own)
            assert not sample["actions"][~mask].any()
            merged = [*own[:, :4].mean(0), *own[:, 4:].max(0)]
            np.testing.assert_allclose(sample["action"], merged, atol=1e-6)
            np.testing.assert_array_equal(sample["state"], states[frame])
            np.testing.assert_array_equal(sample["next_state"], states[frame + len(own)])
            assert (sample["terminated"], sample["truncated"]) == (sample is samples[-1], False)
        rewards = np.concatenate([sample["rewards"][sample["mask"]] for sample in samples])
        np.testing.assert_array_equal(rewards, table(recorded, episode_id, ["reward"])[1:, 0])


def test_from_the_start_samples_are_the_steps_of_an_environment_that_skipped_frames(store):
    actions = [[0, 1, 0, 0, 0, 0], [0, 0, -2, 0, 1, 0], [1, 0, 3, 1, 0, 1]]
    with simtrace.SimTraceEnv(store=store, frame_skip=4, size=(32, 18)) as env:
        start = env.reset(seed=1)[0]
        steps = [env.step(action) for action in actions]
    seen = [start, start, *(step[0] for step in steps)]
    data = simtrace.Dataset(store, every=4, from_start=True, stack=2)
    assert frames_of(data) == [-1, 3, 7]
    for n, sample in enumerate(data):
        assert sample["action"].tolist() == actions[n]
        assert sample["rewards"].sum() == pytest.approx(steps[n][1], abs=1e-6)
        for key in ("rgb", "state"):
            np.testing.assert_array_equal(sample[key], [seen[n][key], seen[n + 1][key]])


def test_images_are_the_recorded_ones_even_where_files_are_missing_or_damaged(recorded, copy):
    data = simtrace.Dataset(copy, "seed = 6", sensors=("rgb", "depth"))
    name = f"episodes/{data.episode_ids[0]}"
    (copy / name / "rgb/000003.png").unlink()
    shutil.copy(copy / name / "depth/000060.png", copy / name / "depth/000006.png")
    assert (data.size, data.every) == ((48, 32), 3)
    for sample in data:
        for sensor in ("rgb", "depth"):
            expected = picture(recorded / name, sensor, sample["sim_frame"])
            np.testing.assert_array_equal(sample[sensor], expected)


def test_stored_images_are_given_in_every_read_where_the_rows_would_draw_others(recorded, copy):
    tamper(copy, "UPDATE frame_rows SET pitch_deg = 20")
    data = simtrace.Dataset(copy, "seed = 6", sequence=2)
    folder = recorded / "episodes" / data.episode_ids[0]
    for sample in data:
        expected = [picture(folder, "rgb", frame) for frame in sample["sim_frame"]]
        np.testing.assert_array_equal(sample["rgb"], expected)


def test_without_images_it_draws_what_render_draws_in_any_order(store, tmp_path):
    command("collect", store, "--episodes", 1, "--scenario", "movers", "--no-capture")
    sensors = ("rgb", "depth", "segmentation")
    flags = ["--size", "40x24", "--every", 11, "--sensors", ",".join(sensors)]
    command("render", store, "last", tmp_path / "drawn", *flags)
    data = simtrace.Dataset(store, sensors=sensors, size=(40, 24), every=11)
    for index in np.random.default_rng(0).permutation(len(data)):
        for sensor in sensors:
            expected = picture(tmp_path / "drawn", sensor, 11 * index)
            np.testing.assert_array_equal(data[index][sensor], expected)


def test_stacks_and_sequences_stay_inside_an_episode(recorded):
    plain = simtrace.Dataset(recorded, every=20)
    steps = {(sample["episode_id"], sample["sim_frame"]): sample for sample in plain}
    data = simtrace.Dataset(recorded, every=20, stack=3, sequence=4)
    assert len(data) == len(plain) - 3 * len(plain.episode_ids)
    for sample in data:
        assert sample["rgb"].shape == (4, 3, 32, 48, 3)
        for place, frame in enumerate(sample["sim_frame"]):
            assert frame == sample["sim_frame"][0] + 20 * place
            stack = [steps[sample["episode_id"], max(frame - back, 0)] for back in (40, 20, 0)]
            for key in ("rgb", "state"):
                np.testing.assert_array_equal(sample[key][place], [step[key] for step in stack])
            np.testing.assert_array_equal(sample["actions"][place], stack[-1]["actions"])


@pytest.mark.parametrize(("every", "length"), [(1, 1), (3, 1), (5, 1), (3, 4)])
def test_filled_actions_are_left_out_unless_asked(late, every, length):
    options = {"where": "seed = 6", "sensors": (), "every": every, "sequence": length}
    everything = simtrace.Dataset(late, include_filled=True, **options)
    clean = [
        frame
        for frame in frames_of(everything)
        if not any(frame < filled <= frame + every * length for filled in FILLED)
    ]
    assert frames_of(simtrace.Dataset(late, **options)) == clean
    assert [s["sim_frame"][0] for s in everything if not s["filled"].any()] == clean


def test_replays_and_copied_frames_are_left_out_unless_asked(copy):
    assert len(simtrace.Dataset(copy, include_input_replay=True).episode_ids) == 5
    parent = scalar(copy, "SELECT episode_id FROM episodes WHERE seed = 6")
    command("collect", copy, "--episodes", 1, "--from", f"{parent}@40", "--no-capture")
    own = scalar(copy, "SELECT max(sim_frame) + 1 FROM frames WHERE copied")
    count = scalar(copy, "SELECT frame_count FROM episodes WHERE branch_frame > 0")
    options = {"where": "branch_frame > 0", "every": 7, "sensors": ()}
    assert frames_of(simtrace.Dataset(copy, **options)) == list(range(own - 1, count - 1, 7))
    assert simtrace.Dataset(copy, include_copied=True, **options)[0]["sim_frame"] == 0


@pytest.mark.parametrize(("rule", "split_seed"), [("stable", 20260731), ("rank", 3)])
def test_splits_are_those_of_the_exports(recorded, tmp_path, rule, split_seed):
    flags = ["--split", rule, "--split-seed", split_seed]
    exported = simtrace_json("export", "transitions", recorded, tmp_path / "index", *flags)
    found = {
        str(sample["seed"]): split
        for split in ("train", "validation", "test")
        for sample in simtrace.Dataset(
            recorded, split=split, split_rule=rule, split_seed=split_seed, every=500
        )
    }
    assert found == exported["split"]["seed_assignments"]


def test_a_bundle_and_folders_give_the_same_samples_as_their_store(late, tmp_path):
    command("export", "bundle", late, tmp_path / "bundle")
    command("export", "episodes", late, tmp_path / "folders", "--where", "seed = 6")
    options = {"where": "seed = 6", "size": (32, 16), "every": 9}
    expected = list(simtrace.Dataset(late, **options))
    for name in ("bundle", "folders"):
        np.testing.assert_equal(list(simtrace.Dataset(tmp_path / name, **options)), expected)


def test_another_engines_episode_gives_only_its_own_images(tmp_path):
    folder = make_unreal_folder(tmp_path)
    sample = simtrace.Dataset(folder)[1]
    np.testing.assert_array_equal(sample["rgb"], picture(folder, "rgb", 3)[..., :3])
    moves = [row["move_input"] for row in read_rows(folder)[4:7]]
    np.testing.assert_array_equal(sample["actions"][:, :2], np.float32(moves))
    assert np.isnan(sample["rewards"]).all()
    with pytest.raises(ValueError, match="another engine"):
        simtrace.Dataset(folder, size=(64, 64))


def send_samples(data, pipe):
    pipe.send(list(data))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_used_dataset_works_in_another_process(recorded, method):
    data = simtrace.Dataset(recorded, every=30)
    data[0]
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    worker = context.Process(target=send_samples, args=(data, theirs))
    worker.start()
    theirs.close()
    np.testing.assert_equal(ours.recv(), list(data))
    worker.join()
    assert len(pickle.dumps(data)) < 10_000


def test_it_imports_no_optional_package(recorded):
    script = "import simtrace, sys; simtrace.Dataset(sys.argv[1])[0]; print(*sys.modules)"
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "client/python")}
    modules = run(sys.executable, "-c", script, recorded, env=environment).stdout.split()
    assert "simtrace" in modules and not {"torch", "pandas", "ray", "minari"} & set(modules)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "sed = 5"}, "no such column: sed"),
        ({"where": "seed = 99"}, "no complete episode"),
        ({"split": "val"}, "train, validation, test"),
        ({"sensors": ["color"]}, "rgb, depth, segmentation"),
        ({"size": 64}, "width, height"),
        ({"size": (0, 64)}, "size"),
        ({"every": 0}, "every"),
        ({"stack": 1.5}, "stack"),
        ({"cache_bytes": -1}, "cache_bytes"),
    ],
)
def test_wrong_arguments_are_explained(recorded, options, message):
    with pytest.raises(ValueError, match=message):
        simtrace.Dataset(recorded, **options)


def test_damage_is_reported_and_never_passed_on(copy, tmp_path):
    with pytest.raises(ValueError, match="there is no store"):
        simtrace.Dataset(tmp_path / "absent")
    data = simtrace.Dataset(copy, "seed = 6")
    with pytest.raises(IndexError):
        data[len(data)]
    tamper(copy, "DELETE FROM frame_rows WHERE sim_frame = 20")
    with pytest.raises(simtrace.SimTraceError, match=data.episode_ids[0]):
        data[-1]


def test_query_gives_every_value_exactly(recorded):
    sql = "SELECT * FROM frames WHERE sim_frame < ? AND input_source = ?"
    frame = simtrace.query(recorded, sql, [np.int64(9), "client"])
    assert frame.to_dict("records") == query(recorded, sql, 9, "client")
    assert (frame["sim_frame"].dtype, frame["x_cm"].dtype) == (np.int64, np.float64)

    sql = "SELECT NULL a, NULL a, x'00ff' b, 'é' c UNION ALL SELECT 1, (1 << 62) + 1, x'', 2.5"
    odd = simtrace.query(recorded, sql).to_dict("list")
    expected = {"a": [np.nan, 1], "a:1": [None, 2**62 + 1], "b": [b"\0\xff", b""], "c": ["é", 2.5]}
    np.testing.assert_equal(odd, expected)
    assert simtrace.query(recorded, "SELECT seed, tag FROM episodes WHERE 0").shape == (0, 2)


@pytest.mark.parametrize(
    ("sql", "parameters", "message"),
    [
        ("DELETE FROM episodes", [], "can only read"),
        ("SELECT ?", [], "takes 1 parameter, not 0"),
        ("SELECT ?", [float("nan")], "finite"),
    ],
)
def test_a_wrong_query_is_explained(recorded, sql, parameters, message):
    with pytest.raises(ValueError, match=message):
        simtrace.query(recorded, sql, parameters)


def test_ctrl_c_ends_an_endless_query(recorded):
    sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    simtrace.query(recorded, "SELECT 1")
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        simtrace.query(recorded, sql)


@pytest.mark.parametrize("kind", ["store", "bundle", "folders"])
def test_plain_columns_reach_a_sample_from_every_kind_of_source(store, tmp_path, kind):
    command("collect", store, "--scenario", "arena", "--episodes", 1, "--set", "seconds=2")
    source = {"store": store, "bundle": tmp_path / "a.bundle", "folders": tmp_path / "out"}[kind]
    if kind != "store":
        command("export", {"bundle": "bundle", "folders": "episodes"}[kind], store, source)
    data = simtrace.Dataset(source, sensors=(), every=7)
    first = data.episode_ids[0]
    samples = [sample for sample in data if sample["episode_id"] == first]
    stored = table(store, first, ["health", "rewind_frames"])
    assert stored[:, 0].any() and not samples[-1]["mask"].all()
    for name, values in zip(["health", "rewind_frames"], stored.T, strict=True):
        given = np.concatenate([sample[name] for sample in samples])
        assert given.dtype == np.int32
        assert given.tolist() == [*values[1:], *[0] * (len(given) - len(values) + 1)]
        if kind == "folders":
            assert [row[name] for row in read_rows(source / first)] == values.tolist()
