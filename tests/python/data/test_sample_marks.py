"""A sample says where its pawn was teleported or steered, and what else happened."""

import json

import numpy as np
import pytest

import simtrace
from harness import simtrace as command
from readers import index_lines, minari_episodes, read_lines, shard_samples, training_pairs

WORLD = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }
end
function Tick()
  local pawn, frame = World:GetPawns()[1], World:GetFrame()
  if frame == 4 then pawn:MoveForward(0.5) end
  if frame == 8 then
    pawn:SetLocation(FVector.new(900, 900, 98.15))
    GameMode:RecordEvent("moved", { by = 'a "script" é', share = 0.25 })
  end
end
"""
FRAMES = range(11)
ACTION = [0.25, 0, 0, 0, 0, 0]
CUTS, STEERED = [frame == 8 for frame in FRAMES], [frame == 4 for frame in FRAMES]
APPLIED = [[0.25, 0.5 * steered, 0, 0, 0, 0] for steered in STEERED]
EVENT = {"sim_frame": 8, "event": "moved", "shot_id": None, "target_id": None, "victim_pawn": None}
EVENT["data"] = {"by": 'a "script" é', "share": 0.25}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    (folder / "world.lua").write_text(WORLD)
    with simtrace.SimTraceEnv(store=folder / "runs", scenario=folder / "world.lua") as env:
        env.reset(seed=0)
        for _ in FRAMES:
            env.step(ACTION)
    return folder / "runs"


def joined(samples, key):
    return [item for sample in samples for item in np.asarray(sample[key]).tolist()]


def events(texts):
    return [json.loads(text) for text in texts]


def test_a_dataset_and_the_shards_mark_each_frame(recorded):
    data, shards = list(simtrace.Dataset(recorded, sensors=())), shard_samples(recorded)
    for samples, padding in ((data, 2), (shards, 0)):
        assert joined(samples, "cuts") == CUTS[1:] + [False] * padding
        assert joined(samples, "steered") == STEERED[1:] + [False] * padding
        assert joined(samples, "actions") == [ACTION] * 10 + [[0] * 6] * padding
        assert joined(samples, "applied_actions") == APPLIED[1:] + [[0] * 6] * padding
        assert events(sample["events"] for sample in samples) == [[], [], [EVENT], []]


def test_a_sequence_has_one_text_of_events_and_arrays_of_one_shape(recorded):
    data = list(simtrace.Dataset(recorded, sensors=(), stack=4, sequence=2))
    assert events(sample["events"] for sample in data) == [[], [EVENT], [EVENT]]
    for sample in data:
        assert (sample["cuts"].shape, sample["cuts"].dtype) == ((2, 3), bool)
        assert (sample["steered"].shape, sample["steered"].dtype) == ((2, 3), bool)
        assert sample["applied_actions"].shape == (2, 3, 6)


def test_the_index_and_episode_folders_mark_each_line(recorded, tmp_path):
    command("export", "episodes", recorded, tmp_path)
    (trajectory,) = tmp_path.glob("*/trajectory.jsonl")
    index = index_lines(recorded)
    for lines in (index, read_lines(trajectory)[1:]):
        for key, expected in (("cut", CUTS), ("steered", STEERED), ("applied_action", APPLIED)):
            assert [line[key] for line in lines] == expected[1:]
    assert events(line["events"] for line in index) == [[EVENT] * cut for cut in CUTS[1:]]


def test_minari_marks_the_observation_that_a_step_led_to(recorded):
    ((_, episode),) = minari_episodes(recorded)
    assert episode.infos["cut"].tolist() == [False, *CUTS]
    assert episode.infos["steered"].tolist() == [False, *STEERED]
    assert episode.infos["applied_action"].tolist() == [[0] * 6, *APPLIED]
    assert events(episode.infos["events"]) == [[EVENT] * cut for cut in [False, *CUTS]]


def test_the_manuals_query_marks_its_pairs(recorded):
    marks = [(pair["sim_frame"], pair["cut"], pair["steered"]) for pair in training_pairs(recorded)]
    assert marks == [(0, 0, 0), (3, 0, 1), (6, 1, 0), (9, 0, 0)]
