"""Every training reader leaves out the same things by default, from every kind of source."""

import json
import shutil

import pytest

import simtrace
from harness import query, scalar, tamper
from harness import simtrace as command
from readers import READERS, dataset_steps, read_lines, training_pairs

pytestmark = pytest.mark.filterwarnings("ignore:left out because a script failed")

WORLD = """
function Build(World, seed)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(seed, 0, -10), Size = FVector.new(9000, 9000, 20) }
  World:SetTimeLimit(0.4)
  Fails = seed == 2
end
function Tick() assert(not (Fails and World:GetFrame() == 3)) end
"""
ALL, OWN, FILLED = set(range(1, 12)), set(range(7, 12)), {4, 5, 6}
DEFAULT = {"plain": ALL, "counted": ALL, "late": ALL - FILLED, "branch": OWN}
UNCOUNTED = {"practice": ALL, "interrupted": ALL}
KEPT = [
    ([], {}),
    (["filled"], {"late": ALL, "absent": ALL}),
    (["script_errors"], {"failed": ALL}),
    (["other_pawns"], {"other_pawns": ALL}),
    (["uncounted"], UNCOUNTED),
    (["input_replay", "copied"], {"replay": ALL}),
    (["uncounted", "copied"], UNCOUNTED | {"branch": ALL}),
    (["uncounted", "input_replay"], UNCOUNTED | {"replay": ALL, "practice replay": ALL}),
]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A store with an episode of each kind, which its tag names, and its archives of each kind."""
    folder = tmp_path_factory.mktemp("kinds")
    store, world = folder / "runs", folder / "world.lua"
    world.write_text(WORLD)
    tags = [
        "plain",
        "late",
        "failed",
        "practice",
        "interrupted",
        "counted",
        "absent",
        "other_pawns",
    ]
    for seed, tag in enumerate(tags):
        flags = ["--scenario", world, "--episodes", 1, "--seed", seed, "--tag", tag]
        command("collect", store, *flags, status=int(tag == "failed"))
    for tag, first, last in (("late", 4, 6), ("absent", 0, 11)):
        own = "episode_key = (SELECT episode_key FROM episodes WHERE tag = ?)"
        sql = f"UPDATE frame_rows SET filled = 1 WHERE {own} AND sim_frame BETWEEN ? AND ?"
        tamper(store, sql, tag, first, last)
        tamper(store, "UPDATE episodes SET filled_frames = ? WHERE tag = ?", last - first + 1, tag)
    round_ = "study = 'pilot', study_round = 1, attempt = 1"
    kind = "practice = tag = 'practice', counted = tag = 'counted'"
    tamper(store, f"UPDATE episodes SET {round_}, {kind} WHERE seed IN (3, 4, 5)")

    practice = scalar(store, "SELECT episode_id FROM episodes WHERE tag = 'practice'")
    command("replay", store, practice, "--tag", "practice replay")
    command("replay", store, "--where", "tag = 'plain'", "--tag", "replay")
    command("collect", store, "--episodes", 1, "--from", f"{practice}@7", "--tag", "branch")
    command("export", "bundle", store, folder / "bundle")
    for name, where in (("parents", "IS NULL"), ("children", "NOT NULL")):
        file = folder / f"bundles/{name}.bundle"
        command("export", "bundle", store, file, "--where", f"parent_episode_id {where}")
    command("export", "episodes", store, folder / "folders", "--images", "never")
    return folder


def tags_of(sources):
    rows = query(sources / "runs", "SELECT episode_id, tag FROM episodes")
    return {row["episode_id"]: row["tag"] for row in rows}


def action_frames(sources, steps):
    """By tag, without frame 0, which only some readers have."""
    tags, found = tags_of(sources), {}
    for episode_id, observed, reached in steps:
        found.setdefault(tags[episode_id], set()).update(range(max(observed + 1, 1), reached + 1))
    return found


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(("included", "added"), KEPT)
def test_each_flag_adds_just_its_own_kind(sources, read, included, added):
    options = {f"include_{name}": True for name in included}
    assert action_frames(sources, read(sources / "runs", **options)) == DEFAULT | added


@pytest.mark.parametrize("read", READERS)
def test_episode_folders_keep_everything_and_readers_still_leave_it_out(sources, read):
    assert {path.name for path in (sources / "folders").iterdir()} == set(tags_of(sources))
    assert action_frames(sources, read(sources / "folders")) == DEFAULT


@pytest.mark.parametrize("name", ["bundle", "bundles", "folders"])
def test_an_archive_is_filtered_as_its_store_is(sources, name):
    for included, added in KEPT:
        options = {f"include_{kind}": True for kind in included}
        assert action_frames(sources, dataset_steps(sources / name, **options)) == DEFAULT | added
    assert len(simtrace.Dataset(sources / name, "study = 'pilot' AND counted").episode_ids) == 1


def test_the_manuals_query_has_the_same_defaults(sources):
    pairs = training_pairs(sources / "runs")
    steps = [(p["episode_id"], p["sim_frame"], min(p["sim_frame"] + 3, 11)) for p in pairs]
    assert action_frames(sources, steps) == DEFAULT


def test_what_is_left_out_is_named_with_its_reason(sources, tmp_path):
    tags = tags_of(sources)
    (failed,) = (episode_id for episode_id, tag in tags.items() if tag == "failed")
    expected = {"failed": "script_error", "absent": "filled", "other_pawns": "other_pawns"}
    expected |= dict.fromkeys(UNCOUNTED, "uncounted")
    expected |= dict.fromkeys(["replay", "practice replay"], "input_replay")
    with pytest.warns(UserWarning, match=failed):
        data = simtrace.Dataset(sources / "runs")
    assert {tags[episode_id]: why for episode_id, why in data.left_out.items()} == expected
    for kind in ("transitions", "webdataset"):
        result = command("export", kind, sources / "runs", tmp_path / kind)
        lines = read_lines(tmp_path / kind / "left_out.jsonl")
        assert {line["episode_id"]: line["reason"] for line in lines} == data.left_out
        assert failed in result.stderr and "3 filled actions" in result.stdout
    with pytest.raises(ValueError, match="left out: 1 script_error"):
        simtrace.Dataset(sources / "runs", "tag = 'failed'")


def test_a_replay_of_practice_is_uncounted_apart_from_its_parent_and_in_format_1(sources, store):
    where = "tag = 'practice replay'"
    command("export", "bundle", sources / "runs", store.parent / "alone", "--where", where)
    shutil.copytree(sources / "runs", store)
    tamper(store, f"UPDATE episodes SET settings = '{{}}' WHERE {where}")
    for source in (store.parent / "alone", store):
        with pytest.raises(ValueError, match="left out: 1 uncounted"):
            simtrace.Dataset(source, where, include_input_replay=True)


def test_the_anonymous_sample_of_evidence_stays_uncounted(sources, tmp_path):
    flags = ["--where", "tag = 'practice'", "--no-video"]
    command("export", "evidence", sources / "runs", tmp_path / "out", *flags)
    assert json.loads((tmp_path / "out/dataset.json").read_text())["episode_count"] == 0
    with pytest.raises(ValueError, match="left out: 1 uncounted"):
        simtrace.Dataset(tmp_path / "out/sample")


def test_a_folder_without_its_archive_is_still_left_out(sources, tmp_path):
    folders = shutil.copytree(sources / "folders", tmp_path / "folders")
    for archive in folders.glob("*/replay/*"):
        archive.write_bytes(b"x" * archive.stat().st_size)
    data, tags = simtrace.Dataset(folders, sensors=()), tags_of(sources)
    assert {"failed", *UNCOUNTED} <= {tags[episode_id] for episode_id in data.left_out}
    assert dataset_steps(folders, where="tag = 'failed'", include_script_errors=True)
