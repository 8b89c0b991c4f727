"""The training readers on episodes of several chunks."""

import ctypes
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import simtrace
from harness import query, tamper
from harness import simtrace as command
from readers import index_lines, minari_episodes, shard_samples

FRAMES, PAWNS = 1200, 8
MB = 2**20


class MallocInfo(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )


def heap_bytes():
    info = ctypes.CFUNCTYPE(MallocInfo)(("mallinfo2", ctypes.CDLL(None)))()
    return info.uordblks + info.hblkhd


def heap_growth(data, indexes):
    before = heap_bytes()
    for index in indexes:
        data[index]
    return heap_bytes() - before


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    store = tmp_path_factory.mktemp("match") / "runs"
    flags = ["--scenario", "arena", "--set", f"seconds={FRAMES // 30}", "--no-capture"]
    command("collect", store, "--episodes", PAWNS, *flags)
    return store


@pytest.fixture
def copy(match, store):
    return shutil.copytree(match, store)


def test_shuffled_reads_stay_within_the_cache(match):
    def growth(cache_bytes):
        data = simtrace.Dataset(match, size=(32, 18), every=240, cache_bytes=cache_bytes)
        return heap_growth(data, np.random.default_rng(0).permutation(len(data)))

    growth(0)  # for what a process sets up only once
    limit = growth(0) + MB  # above what one sample needs
    assert growth(limit) < limit < growth(100 * MB)


def test_the_players_of_a_match_share_its_rows(match):
    data = simtrace.Dataset(match, size=(32, 18), every=64)
    players = np.arange(len(data)).reshape(PAWNS, -1)
    heap_growth(data, players[:2].flat)
    # A player's own frames take about 0.3 MB, and the actors' rows 0.9 MB.
    assert heap_growth(data, players[2:].flat) / (PAWNS - 2) < 0.6 * MB


@pytest.mark.parametrize("cache_bytes", [0, 4 * MB, 100 * MB])
def test_samples_do_not_depend_on_the_cache_the_order_or_threads(match, cache_bytes):
    options = {"where": "pawn < 3", "size": (32, 18), "every": 85, "stack": 2, "from_start": True}
    expected = list(simtrace.Dataset(match, **options))
    data = simtrace.Dataset(match, cache_bytes=cache_bytes, **options)
    order = np.random.default_rng(1).permutation(len(data))
    with ThreadPoolExecutor(3) as threads:
        samples = list(threads.map(data.__getitem__, order))
    np.testing.assert_equal(samples, [expected[index] for index in order])


def test_every_reader_gives_the_rows_on_both_sides_of_a_chunks_edge(match, monkeypatch):
    where, every = "pawn = 0", 100
    sql = f"FROM %s WHERE episode_id IN (SELECT episode_id FROM episodes WHERE {where})"
    rewards = [row["reward"] for row in query(match, f"SELECT reward {sql % 'frames'}")][1:]
    events = [tuple(r.values()) for r in query(match, f"SELECT sim_frame, event {sql % 'events'}")]
    events = sorted(event for event in events if event[0] > 0)
    assert any(rewards) and events[-1][0] > 512

    def listed(texts):
        return sorted((e["sim_frame"], e["event"]) for text in texts for e in json.loads(text))

    samples = list(simtrace.Dataset(match, where, sensors=(), every=every))
    given = np.concatenate([sample["rewards"][sample["mask"]] for sample in samples])
    np.testing.assert_array_equal(given, np.float32(rewards))
    assert listed(sample["events"] for sample in samples) == events
    shards = shard_samples(match, where=where, every=every)
    assert [reward for sample in shards for reward in sample["rewards"]] == rewards
    assert listed(sample["events"] for sample in shards) == events
    assert listed(line["events"] for line in index_lines(match, where=where)) == events

    options = {"where": where, "every": every, "sensors": "rgb", "size": (32, 18)}
    ((_, whole),) = minari_episodes(match, **options)
    monkeypatch.setattr("simtrace._minari._PART_BYTES", 600_000)
    ((_, in_parts),) = minari_episodes(match, **options)
    np.testing.assert_equal(vars(in_parts), vars(whole))


def test_a_sample_needs_only_its_chunk_and_a_damaged_chunk_gives_none(copy):
    data = simtrace.Dataset(copy, "pawn = 0", sensors=(), every=1)
    tamper(copy, "UPDATE frame_rows SET x_cm = x_cm + 1 WHERE sim_frame = 700")
    assert data[10]["sim_frame"] == 10
    for _ in range(2):
        with pytest.raises(simtrace.SimTraceError, match="frame 700"):
            data[600]
    assert data[300]["sim_frame"] == 300


def test_a_pass_over_an_episode_applies_the_rules_that_span_it(copy):
    data = simtrace.Dataset(copy, "pawn = 0", sensors=(), every=100)
    tamper(copy, "UPDATE episodes SET total_reward = total_reward + 1")
    with pytest.raises(simtrace.SimTraceError, match="total_reward"):
        list(data)
    with pytest.raises(simtrace.SimTraceError, match="total_reward"):
        data[0]


def test_an_open_dataset_reads_on_after_its_episode_is_redrawn(copy):
    (row,) = query(copy, "SELECT episode_id FROM episodes WHERE pawn = 0")
    options = {"where": "pawn = 0", "size": (32, 18), "every": 100}
    expected = list(simtrace.Dataset(copy, **options))
    data = simtrace.Dataset(copy, **options)
    data[0]
    command("recapture", copy, row["episode_id"], "--size", "32x18", "--capture-every", 100)
    np.testing.assert_equal(list(data), expected)


SPAWNER = """
local boxes, spawned = {}, 0
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(20)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(30000, 30000, 20) }
  function Tick()
    for i = 1, 2 do
      if boxes[i] then boxes[i]:Destroy() end
      spawned = spawned + 1
      boxes[i] = World:SpawnBox{
        Name = "box_" .. spawned, Location = FVector.new(0, 0, 900), Size = FVector.new(9, 9, 9),
      }
    end
  end
end
"""


def test_with_many_actors_a_shards_sample_names_only_those_near_it(store, tmp_path):
    (tmp_path / "spawner.lua").write_text(SPAWNER)
    flags = ["--scenario", tmp_path / "spawner.lua", "--episodes", 1, "--no-capture"]
    command("collect", store, *flags)
    samples = shard_samples(store, every=100, sensors="rgb,segmentation")
    assert len(samples) == 6
    for sample in samples:
        names = sample["segment_names"].values()
        assert f"box_{2 * sample['observation_sim_frame'] + 2}" in names and len(names) < 600
