"""export transitions and export webdataset."""

import hashlib
import io
import json
import os
import re
import shutil
import sys
from itertools import pairwise

import numpy as np
import pytest
import webdataset
import xxhash
from PIL import Image

from harness import ROOT, query, run, scalar, simtrace, simtrace_json, tamper
from unreal_folder import make_unreal_folder, read_rows

ACTION = ["move_right", "move_forward", "look_yaw", "look_pitch", "jump_pressed", "fire_pressed"]
STATE = ["x_cm", "y_cm", "z_cm", "pitch_deg", "yaw_deg", "roll_deg", "vx_cm_s", "vy_cm_s"]
STATE += ["vz_cm_s", "goal_forward_cm", "goal_right_cm", "goal_up_cm"]
BOTH = pytest.mark.parametrize("kind", ["transitions", "webdataset"])


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Seeds 5 to 8, which fall in all three splits, with some filled inputs, and one replay."""
    store = tmp_path_factory.mktemp("training") / "runs"
    simtrace("collect", store, "--episodes", 4, "--seed", 5, "--noise", 0.5, "--size", "64x36")
    tamper(store, "UPDATE frame_rows SET filled = 1 WHERE sim_frame IN (10, 11, 50)")
    tamper(store, "UPDATE episodes SET filled_frames = 3")
    simtrace("collect", store, "--episodes", 1, "--seed", 8, "--size", "64x36", "--tag", "plain")
    simtrace("replay", store, "--where", "tag = 'plain'")
    return store


@pytest.fixture
def copy(recorded, store):
    return shutil.copytree(recorded, store)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)))


def pixel_hash(rgb, depth):
    seed = xxhash.xxh3_64_intdigest(pixels(rgb).tobytes())
    return xxhash.xxh3_64_hexdigest(pixels(depth).astype("<u2").tobytes(), seed=seed)


def read_samples(out):
    shards = sorted(str(path) for path in out.glob("*.tar"))
    samples = webdataset.WebDataset(shards, shardshuffle=False)
    return [{**sample, **json.loads(sample["json"])} for sample in samples]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def bot_frames(store):
    episodes = query(store, "SELECT episode_id FROM episodes WHERE mode = 'bot' ORDER BY 1")
    sql = "SELECT * FROM frames WHERE episode_id = ? ORDER BY sim_frame"
    return {row["episode_id"]: query(store, sql, row["episode_id"]) for row in episodes}


def pick(row, columns):
    return [row[column] for column in columns]


def make_seeds(parent, seeds, **options):
    return [make_unreal_folder(parent, seed, frames=2, images=False, **options) for seed in seeds]


def splits_of(source, out, *flags):
    dataset = simtrace_json("export", "transitions", source, out, *flags)
    splits = {int(seed): split for seed, split in dataset["split"]["seed_assignments"].items()}
    assert {line["seed"]: line["split"] for line in lines(out / "transitions.jsonl")} == splits
    return splits


def left_out(out):
    return {line["episode_id"]: line["reason"] for line in lines(out / "left_out.jsonl")}


# Splits


def test_the_rank_rule_divides_seeds_as_unreal_simtrace_does(tmp_path, out):
    seeds = [*range(1000, 1010), 4242, 4343, 5150, *range(6000, 6010)]
    make_seeds(tmp_path / "in", seeds)
    held_out = {4343: "validation", 6001: "validation", 1005: "test", 1009: "test"}
    expected = {seed: held_out.get(seed, "train") for seed in seeds}
    assert splits_of(tmp_path / "in", out, "--split", "rank") == expected


def test_the_rank_rule_counts_distinct_seeds_and_rounds_half_to_even(tmp_path, out):
    make_seeds(tmp_path / "in", range(35))
    make_seeds(tmp_path / "in", range(35), mode="human")
    shares = {1: (0, 0), 2: (0, 1), 3: (1, 1), 14: (1, 1), 15: (2, 2), 25: (2, 2), 35: (4, 4)}
    for count, share in shares.items():
        flags = ["--split", "rank", "--where", f"seed < {count}"]
        splits = list(splits_of(tmp_path / "in", out, *flags).values())
        assert (len(splits), splits.count("validation"), splits.count("test")) == (count, *share)


@pytest.mark.parametrize("split_seed", [None, -7])
def test_the_stable_rule_depends_on_the_seed_alone(tmp_path, out, split_seed):
    seeds = [*range(40), 2**53 + 1]
    make_seeds(tmp_path / "in", seeds)

    def split(seed):
        digest = hashlib.sha256(f"{split_seed or 20260731}:{seed}".encode()).digest()
        return {8: "validation", 9: "test"}.get(int.from_bytes(digest[:8], "big") % 10, "train")

    flags = ["--split-seed", split_seed] if split_seed else []
    assert splits_of(tmp_path / "in", out, *flags) == {seed: split(seed) for seed in seeds}


@BOTH
def test_the_lowest_seed_owns_a_course(tmp_path, out, kind):
    # Seeds 2 and 10 are train, and 3 is validation.
    folders = [
        make_unreal_folder(tmp_path / "in", seed, frames=2, course_hash="same")
        for seed in (2, 3, 10)
    ]
    result = simtrace("export", kind, tmp_path / "in", out, "--json")
    assert json.loads(result.stdout)["split"]["seed_assignments"] == {"2": "train", "10": "train"}
    assert folders[1].name in result.stderr and "seed 2 has the same course" in result.stderr
    assert left_out(out) == {folders[1].name: "shared_course"}


# The index


def test_image_t_is_paired_with_action_t_plus_1(recorded, out):
    dataset = simtrace_json("export", "transitions", recorded, out, "--include-filled")
    index = lines(out / "transitions.jsonl")
    pairs = [pair for frames in bot_frames(recorded).values() for pair in pairwise(frames)]
    hashes = {
        (row["episode_id"], row["sim_frame"]): row["pixel_hash"]
        for row in query(recorded, "SELECT * FROM captures")
    }
    root = out / dataset["source_episodes_root"]
    for line, (before, after) in zip(index, pairs, strict=True):
        episode_id, t = before["episode_id"], before["sim_frame"]
        assert line["transition_id"] == f"{episode_id}:{t + 1:06d}"
        assert (line["observation_sim_frame"], line["action_sim_frame"]) == (t, t + 1)
        assert line["observation_state"] == pick(before, STATE)
        assert line["action"] == pick(after, ACTION)
        assert line["outcome_state"] == pick(after, STATE)
        assert line["input_source"] == after["input_source"]
        assert line["collision"] is bool(after["collision"])
        assert len(line["combat_events"]) == 3 * after["fire_pressed"]
        paths = [path for path in pick(line, ["rgb_path", "depth_path"]) if path]
        seen = pixel_hash(*((root / path).read_bytes() for path in paths)) if paths else None
        assert seen == hashes.get((episode_id, t))
    assert [line["end_reason"] for line in index if line["done"]] == ["goal"] * 5
    assert lines(out / "sensor_policy.jsonl") == [line for line in index if line["rgb_path"]]

    for key, name in dataset["files"].items():
        text = (out / name).read_bytes()
        facts = {"sha256": hashlib.sha256(text).hexdigest(), "record_count": text.count(b"\n")}
        assert dataset["file_integrity"][key] == facts


def test_a_store_and_its_exported_folders_give_the_same_index(recorded, tmp_path):
    where = ["--where", "seed = 7"]
    simtrace("export", "episodes", recorded, tmp_path / "folders", *where)
    first = simtrace_json("export", "transitions", recorded, tmp_path / "a", *where)
    simtrace("export", "transitions", tmp_path / "folders", tmp_path / "b")
    # A folder's images are 320x180, whatever the store's size.
    stored, exported = (f"[[{x},0.0,{x}],[0.0,{x},{y}]" for x, y in ((32.0, 18.0), (160.0, 90.0)))
    for name in first["files"].values():
        text = (tmp_path / "a" / name).read_text()
        assert stored in text
        assert text.replace(stored, exported) == (tmp_path / "b" / name).read_text()
    assert first["episode_count"] == 1


def test_a_long_episode_among_short_ones_is_indexed_in_order(tmp_path, out):
    lengths = {1: 12, 2: 4098, 4: 2049, 5: 1}
    folders = [make_unreal_folder(tmp_path / "in", *pair, images=False) for pair in lengths.items()]
    simtrace("export", "transitions", tmp_path / "in", out)
    pairs = [pair for folder in folders for pair in pairwise(read_rows(folder))]
    for line, (before, after) in zip(lines(out / "transitions.jsonl"), pairs, strict=True):
        assert line["observation_state"][:3] == before["position_cm"]
        assert line["action"][:4] == after["move_input"] + after["look_input"]
        assert (line["combat_events"], line["done"]) == (after["combat_events"], after["done"])
    assert left_out(out) == {folders[-1].name: "one_frame"}


def test_dataset_json_has_the_keys_and_hashes_that_unreal_simtrace_checks(tmp_path, out):
    folders = [make_unreal_folder(tmp_path / "in", seed, schema=seed) for seed in (1, 2)]
    simtrace("export", "transitions", tmp_path / "in", out)
    dataset = json.loads((out / "dataset.json").read_text())
    keys = """action_features causal_alignment complete dataset_type episode_count
        excluded_episode_count file_integrity files generation_sha256 included_modes schema_version
        sensor sensor_policy_sample_count source_engine_versions source_episode_count
        source_episodes_root source_git_revisions source_manifest_set_sha256 split state_features
        transition_count"""
    assert sorted(dataset) == keys.split()
    assert dataset["source_episodes_root"] == "../in"
    assert dataset["split"]["transition_counts"] == {"train": 22}

    def sha256(text):
        return hashlib.sha256(text.encode()).hexdigest()

    listing = [f"{f.name}\0{sha256((f / 'manifest.json').read_text())}\n" for f in folders]
    assert dataset["source_manifest_set_sha256"] == sha256("".join(listing))
    facts = {key: dataset[key] for key in ("file_integrity", "included_modes")}
    facts |= {"source_manifest_set_sha256": sha256("".join(listing)), "split_seed": 20260731}
    text = json.dumps(facts, sort_keys=True, separators=(",", ":"))
    assert dataset["generation_sha256"] == sha256(text)


# What is left out


@BOTH
def test_replays_and_incomplete_episodes_are_left_out(copy, out, kind):
    tamper(copy, "UPDATE episodes SET status = 'incomplete' WHERE seed = 5")
    assert simtrace_json("export", kind, copy, out)["episode_count"] == 4
    assert sorted(left_out(out).values()) == ["incomplete", "input_replay"]
    assert simtrace_json("export", kind, copy, out, "--include-input-replay")["episode_count"] == 5
    refusal = simtrace("export", kind, copy, out, "--where", "mode != 'bot'", status=1)
    assert "1 input_replay" in refusal.stderr


@BOTH
def test_invalid_episodes_are_refused_by_name_or_skipped(copy, out, kind):
    simtrace("export", kind, copy, out)
    earlier = contents(out)
    frame = "sim_frame = 30 AND episode_key = (SELECT episode_key FROM episodes WHERE seed = ?)"
    tamper(copy, f"DELETE FROM frame_rows WHERE {frame}", 5)
    tamper(copy, f"UPDATE frame_rows SET y_cm = y_cm + 20 WHERE {frame}", 6)
    names = [row["episode_id"] for row in query(copy, "SELECT * FROM episodes WHERE seed < 7")]

    message = simtrace("export", kind, copy, out, status=1).stderr
    assert all(text in message for text in [*names, "--skip-invalid"])
    assert contents(out) == earlier

    assert simtrace_json("export", kind, copy, out, "--skip-invalid")["episode_count"] == 3
    assert [left_out(out)[name] for name in names] == ["invalid"] * 2
    details = [line["detail"] for line in lines(out / "left_out.jsonl")]
    assert sum(detail.startswith("simtrace.db: ") for detail in details) == 2
    assert "/" not in "".join(details)


def test_a_damaged_image_fails_the_index_but_is_drawn_again_for_shards(recorded, copy, tmp_path):
    first, second = sorted(copy.glob("episodes/*_s5_*/rgb/*.png"))[:2]
    second.replace(first)
    refusal = simtrace("export", "transitions", copy, tmp_path / "index", status=1)
    assert "simtrace recapture" in refusal.stderr
    sound = simtrace_json("export", "webdataset", recorded, tmp_path / "sound")
    mended = simtrace_json("export", "webdataset", copy, tmp_path / "mended")
    assert (sound["drawn_sample_count"], mended["drawn_sample_count"]) == (0, 2)
    assert sound["shards"] == mended["shards"]


# The shards


@pytest.mark.parametrize("every", [1, 3, 7, 1000])
def test_the_actions_of_the_samples_add_up_to_the_rows(recorded, out, every):
    flags = ["--every", every, "--shard-samples", 40, "--include-filled"]
    dataset = simtrace_json("export", "webdataset", recorded, out, *flags)
    samples = read_samples(out)
    assert len(samples) == dataset["sample_count"]
    for episode_id, frames in bot_frames(recorded).items():
        own = [sample for sample in samples if sample["episode_id"] == episode_id]

        def joined(key, own=own):
            return [item for sample in own for item in sample[key]]

        assert [own[0]["previous_action"], *joined("actions")] == [pick(f, ACTION) for f in frames]
        assert joined("filled") == [f["input_source"] == "filled" for f in frames[1:]]
        assert joined("rewards") == [f["reward"] for f in frames[1:]]
        assert joined("collisions") == [bool(f["collision"]) for f in frames[1:]]
        assert [len(json.loads(shot or "[]")) for shot in joined("combat_events")] == [
            3 * f["fire_pressed"] for f in frames[1:]
        ]
        for sample, t in zip(own, range(0, len(frames) - 1, every), strict=True):
            outcome = frames[t + len(sample["actions"])]
            assert sample["__key__"] == f"{episode_id}/{t:06d}"
            assert sample["observation_state"] == pick(frames[t], STATE)
            assert sample["outcome_state"] == pick(outcome, STATE)
            assert sample["done"] == (sample is own[-1]) == (outcome is frames[-1])
    assert sum(sum(sample["filled"]) for sample in samples) == 12

    for shard in dataset["shards"]:
        path = out / shard["name"]
        splits = [sample["split"] for sample in samples if sample["__url__"] == str(path)]
        assert splits == [shard["name"].split("-")[0]] * shard["sample_count"]
        assert hashlib.sha256(path.read_bytes()).hexdigest() == shard["sha256"]
    assert {shard["split"] for shard in dataset["shards"]} == {"train", "validation", "test"}


def test_images_drawn_at_another_size_are_those_that_recording_gives(recorded, store, out):
    simtrace(
        "collect", store, "--episodes", 1, "--seed", 8, "--size", "48x48", "--capture-every", 2
    )
    flags = ["--size", "48x48", "--every", 2, "--sensors", "rgb,depth,segmentation"]
    simtrace("export", "webdataset", recorded, out, "--where", "tag = 'plain'", *flags)
    samples = read_samples(out)
    last = scalar(store, "SELECT frame_count - 1 FROM episodes")
    captures = query(store, "SELECT * FROM captures WHERE sim_frame < ? ORDER BY sim_frame", last)
    for sample, capture in zip(samples, captures, strict=True):
        assert pixel_hash(sample["rgb.png"], sample["depth.png"]) == capture["pixel_hash"]
    segments, names = pixels(samples[0]["segmentation.png"]), samples[0]["segment_names"]
    assert (names[str(segments[0, 24])], names[str(segments[-1, 24])]) == ("sky", "floor")


def test_shards_depend_neither_on_the_cores_nor_on_the_kind_of_source(recorded, tmp_path):
    def one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    flags = ["--size", "64x36", "--every", 6, "--shard-samples", 1]
    flags += ["--include-input-replay", "--sensors", "depth"]
    simtrace("export", "bundle", recorded, tmp_path / "bundle")
    simtrace("export", "webdataset", recorded, tmp_path / "a", *flags)
    simtrace("export", "webdataset", recorded, tmp_path / "b", *flags, preexec_fn=one_core)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert "rgb.png" not in read_samples(tmp_path / "a")[0]
    bundled = simtrace_json("export", "webdataset", tmp_path / "bundle", tmp_path / "c", *flags)
    assert bundled["shards"] == json.loads((tmp_path / "a/dataset.json").read_text())["shards"]
    assert len(bundled["shards"]) == 6


def test_another_engine_gives_only_its_own_images(tmp_path, out):
    source = tmp_path / "in"
    folder = make_unreal_folder(source, 1)
    (blind,) = make_seeds(source, [2])
    assert blind.name in simtrace("export", "webdataset", source, out, status=1).stderr
    resized = simtrace("export", "webdataset", folder, out, "--size", "64x64", status=1)
    assert "320x180 every 3 frames" in resized.stderr

    simtrace("export", "webdataset", source, out, "--every", 6, "--skip-invalid")
    assert left_out(out) == {blind.name: "cannot_be_drawn"}
    _, second = read_samples(out)
    original = pixels((folder / "rgb/000006.png").read_bytes())
    assert np.array_equal(pixels(second["rgb.png"]), original[..., :3])
    assert [action[4:] for action in second["actions"]] == [[1, 0], [0, 1], [0, 0], [0, 0], [0, 0]]
    assert second["rewards"] == [None] * 5


def test_the_example_in_the_manual_runs(recorded, tmp_path):
    simtrace("export", "webdataset", recorded, tmp_path / "shards")
    page = (ROOT / "docs/reference/exports.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.S)
    (example,) = (each for each in examples if "webdataset" in each)
    printed = run(sys.executable, "-c", example, cwd=tmp_path).stdout
    assert re.fullmatch(r"\(36, 64, 3\) \(36, 64\) \([123], 6\)\n", printed)
