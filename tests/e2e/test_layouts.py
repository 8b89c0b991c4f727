"""The daemon records each layout's lowest seed, and the exports split by it."""

import json

import pytest

from format_1 import rewrite_as_format_1
from harness import query, scalar, simtrace
from protocol_client import Action, Client
from repeating_worlds import write_world


def collect(store, world, seed, *flags, episodes=1):
    flags = ["--seed", seed, "--episodes", episodes, "--no-capture", *flags]
    simtrace("collect", store, "--scenario", world, *flags)


def layout_seeds(store):
    rows = query(store, "SELECT seed, layout_seed FROM episodes ORDER BY seed")
    return [(row["seed"], row["layout_seed"]) for row in rows]


@pytest.mark.parametrize(
    ("layout", "seed", "lowest"),
    [
        ("0", 7, 0),
        ("seed % 10", 10**12 + 4, 4),
        ("seed % 500", 10_321, 321),
        ("seed % 1000003", 900, 900),
    ],
)
def test_the_lowest_seed_is_found_though_it_was_never_played(store, tmp_path, layout, seed, lowest):
    collect(store, write_world(tmp_path, layout), seed)
    assert layout_seeds(store) == [(seed, lowest)]
    simtrace("validate", store)


def test_the_look_is_no_part_of_a_shipped_layout(store):
    collect(store, "range", 5)
    collect(store, "range", 5, "--set", "vary=1", episodes=2)
    counts = "count(DISTINCT course_hash) AS courses, count(DISTINCT layout_hash) AS layouts"
    assert query(store, f"SELECT {counts} FROM episodes") == [{"courses": 3, "layouts": 2}]


@pytest.mark.parametrize(
    ("kind", "source"), [("transitions", "runs"), ("webdataset", "runs"), ("webdataset", "bundle")]
)
def test_an_export_names_a_test_seed_with_a_train_layout(store, tmp_path, kind, source):
    for seed in (7, 24):
        collect(store, write_world(tmp_path), seed)
    simtrace("export", "bundle", store, tmp_path / "bundle")
    repeat = scalar(store, "SELECT episode_id FROM episodes WHERE seed = 24")
    flags = ["--every", 1] if kind == "webdataset" else []
    result = simtrace("export", kind, tmp_path / source, tmp_path / "out", "--json", *flags)
    assert json.loads(result.stdout)["split"]["seed_assignments"] == {"7": "test"}
    assert f"{repeat} is left out" in result.stderr and "seed 4 has" in result.stderr


def test_realtime_episodes_replays_and_edited_scenarios_get_theirs(start_daemon, store, tmp_path):
    world = write_world(tmp_path)
    daemon = start_daemon("--scenario", world, "--no-capture")
    with Client(daemon.address) as client:
        seat = client.join(seed=24, pace="realtime")
        seat.act(Action(), Action(), Action())
        seat.wait_closed()
    write_world(tmp_path, "seed % 20")
    simtrace("replay", store, "--where", "seed = 24")
    collect(store, world, 35)
    assert layout_seeds(store) == [(24, 4), (24, 4), (35, 15)]


def test_a_store_of_format_1_gets_its_layouts(store, tmp_path):
    world = write_world(tmp_path)
    for seed in (4, 7, 24):
        collect(store, world, seed)
    layouts = "SELECT layout_hash FROM episodes WHERE seed > 0 ORDER BY seed"
    recorded = query(store, layouts)
    rewrite_as_format_1(store)
    result = simtrace("export", "transitions", store, tmp_path / "out", "--where", "seed > 4")
    assert "seed 24 falls in test, but seed 4" in result.stderr
    collect(store, world, 0)
    assert query(store, layouts) == recorded
    assert layout_seeds(store) == [(0, 0), (4, 4), (7, 7), (24, 24)]
