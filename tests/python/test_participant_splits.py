"""With a split by participant, no person is in two splits, whichever reader makes it."""

import hashlib
import itertools
import json
import tarfile
import warnings

import pytest

import simtrace
from harness import simtrace as command
from harness import simtrace_json
from scripted_match import WORLD, play_together

SPLITS = ("train", "validation", "test")
EVERYTHING = {"include_input_replay": True, "include_copied": True}


def split_of(name):
    """As the manual gives it."""
    number = int.from_bytes(hashlib.sha256(f"20260731:{name}".encode()).digest()[:8], "big")
    return {8: "validation", 9: "test"}.get(number % 10, "train")


def names_in(split, count):
    names = (f"p{number}" for number in itertools.count())
    return list(itertools.islice((name for name in names if split_of(name) == split), count))


ANN, AL, AMY, ABE = names_in("train", 4)
TOM, TIA = names_in("test", 2)
(VAL,) = names_in("validation", 1)


@pytest.fixture
def people(start_daemon, store, tmp_path):
    """Maps each episode to all who are in it. Every one has seed 0, which is of train."""
    (tmp_path / "world.lua").write_text(WORLD)
    daemon = start_daemon("--no-capture", "--scenario", tmp_path / "world.lua")
    found = {}

    def record(*names, parent=None, **fields):
        if parent:
            fields |= {"from_episode_id": parent, "from_frame": 2}
        ids = play_together(daemon, names, **fields)
        found.update(dict.fromkeys(ids, (set(names) - {"bot"}) | found.get(parent, set())))
        return ids[0]

    alone = {name: record(name) for name in (ANN, AL, AMY, TOM, TIA)}
    record(VAL, mode="bot")
    record(ANN, AL)
    mixed = record(ANN, TOM)
    record(ANN, parent=mixed)  # Tom's pawn repeats his actions
    record("bot", mode="bot", parent=record("bot", mode="bot", parent=alone[TIA]))
    bots = record("bot", mode="bot")
    record(ABE, parent=bots)
    record(TIA, parent=bots)
    command("replay", store, alone[TOM])
    (replay,) = set(simtrace.Dataset(store, sensors=(), **EVERYTHING).episode_ids) - set(found)
    return found | {replay: {TOM}}


def python_splits(source, reader=simtrace.Dataset, **options):
    found, left_out = {}, {}
    for split in SPLITS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data = reader(source, split=split, split_by="participant", sensors=(), **options)
        found |= dict.fromkeys(data.episode_ids, split)
        left_out |= data.left_out
    return found, left_out


def exported_splits(source, out, *flags):
    """Of the index, which the shards must agree with."""
    flags = ("--split-by", "participant", "--include-input-replay", "--include-copied", *flags)
    summary = simtrace_json("export", "transitions", source, out / "index", *flags)
    assert summary["split"]["unit"] == "participant" and "seed_assignments" not in summary["split"]
    lines = map(json.loads, (out / "index/transitions.jsonl").read_text().splitlines())
    found = {line["episode_id"]: line["split"] for line in lines}

    command("export", "webdataset", source, out / "shards", "--size", "16x16", *flags)
    in_shards = {}
    for path in (out / "shards").glob("*.tar"):
        with tarfile.open(path) as shard:
            in_shards |= {name.split("/")[0]: path.name.split("-")[0] for name in shard.getnames()}
    assert in_shards == found
    lines = map(json.loads, (out / "index/left_out.jsonl").read_text().splitlines())
    return found, {line["episode_id"]: line["reason"] for line in lines}


def test_each_person_has_one_split_in_every_reader(people, store, tmp_path):
    splits = {id: {split_of(name) for name in names} or {"train"} for id, names in people.items()}
    kept = {id: next(iter(each)) for id, each in splits.items() if len(each) == 1}
    expected = (kept, dict.fromkeys(set(people) - set(kept), "mixed_participants"))
    assert len(expected[1]) == 3
    assert python_splits(store, **EVERYTHING) == expected
    assert python_splits(store, simtrace.MatchDataset, **EVERYTHING) == expected
    assert exported_splits(store, tmp_path) == expected
    command("export", "bundle", store, tmp_path / "all.bundle")
    assert python_splits(tmp_path / "all.bundle", **EVERYTHING) == expected
    # Ann and Tom's match is divided between two bundles.
    halves = {tmp_path / f"{pawn}.bundle": f"pawn = {pawn}" for pawn in (0, 1)}
    for path, where in halves.items():
        command("export", "bundle", store, path, "--where", where)
    assert python_splits(list(halves), **EVERYTHING) == expected

    flags = ("--split-by", "participant", "--size", "16x16", "--where", f"client_name = '{TOM}'")
    command("export", "video", store, tmp_path / "video", *flags)
    assert [path.parent.name for path in tmp_path.glob("video/*/*.mp4")] == ["test"]
    assert "no person is in two" in (tmp_path / "video/README.md").read_text()

    # Tom is in Ann's match whether or not his own episode is chosen.
    with pytest.warns(UserWarning, match="people of different splits"):
        data = simtrace.Dataset(store, f"client_name = '{ANN}'", "train", split_by="participant")
    assert [people[id] for id in data.episode_ids] == [{ANN}, {ANN, AL}]

    # The rank rule loses nothing. Its five groups are Ann with Al and Tom, and the four others.
    ranked, left_out = python_splits(store, split_rule="rank", **EVERYTHING)
    assert (ranked, left_out) == exported_splits(store, tmp_path, "--split", "rank")
    assert set(ranked) == set(people)
    pairs = {(name, ranked[id]) for id, names in people.items() for name in names}
    assert len(pairs) == len(dict(pairs)) == 7
    groups = sorted(dict(pairs)[name] for name in (ANN, AMY, ABE, TIA, VAL))
    assert groups == ["test", "train", "train", "train", "validation"]

    # Without its parent, nobody can tell whose actions a replay or a branch has.
    where = f"parent_episode_id IS NOT NULL OR client_name = '{AMY}'"
    command("export", "episodes", store, tmp_path / "orphans", "--where", where)
    found, left_out = exported_splits(tmp_path / "orphans", tmp_path)
    assert [people[id] for id in found] == [{AMY}]
    assert list(left_out.values()) == ["unknown_participant"] * 6


def test_bots_alone_cannot_be_split_by_participant(store):
    command("collect", store, "--episodes", 1, "--no-capture")
    with pytest.raises(ValueError, match="only bots with no name"):
        simtrace.Dataset(store, split="train", split_by="participant")
    with pytest.raises(ValueError, match="split_by is one of seed, participant"):
        simtrace.Dataset(store, split_by="person")
