"""No seed leads an environment outside its `split` or `seeds`."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest

import simtrace
from harness import query
from repeating_worlds import write_world
from simtrace import split_of_seed

WAIT = [0] * 6


def make(**settings):
    return gymnasium.make("SimTrace-v0", sensors=(), **settings)


def make_vec(count, **settings):
    return closing(gymnasium.make_vec("SimTrace-v0", count, sensors=(), **settings))


def seed_of(env, seed=None, **arguments):
    return env.reset(seed=seed, **arguments)[1]["seed"]


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_a_seed_is_kept_if_it_is_of_the_split_and_otherwise_draws_one_that_is(split):
    with make_vec(64, split=split) as envs, make(split=split) as env:
        played = seed_of(envs, 0).tolist()
        assert played == [seed_of(env, seed) for seed in range(64)]
    assert {split_of_seed(seed) for seed in played} == {split}
    assert len(set(played)) == 64
    assert all(played[seed] == seed for seed in range(64) if split_of_seed(seed) == split)


def test_the_reset_after_a_drawn_course_does_not_repeat_it():
    with make(split="train") as env:
        assert seed_of(env, 7) != seed_of(env)


@pytest.mark.parametrize("seeds", [[5, 9], range(5, 10, 4), np.array([5, 9])])
def test_no_seed_leaves_seeds(seeds):
    with make_vec(32, seeds=seeds) as envs:
        played = seed_of(envs, 0).tolist()
    assert set(played) == {5, 9} and (played[5], played[9]) == (5, 9)


def test_a_parallel_environment_stays_in_its_split():
    with closing(simtrace.parallel_env(2, split="test", sensors=())) as arena:
        played = [arena.reset(seed=seed)[1]["pawn_1"]["seed"] for seed in (7, 0, 0, 2**70)]
    assert played[0] == 7 and played[1] == played[2]
    assert {split_of_seed(seed) for seed in played} == {"test"}


def test_any_seed_of_gymnasiums_is_taken():
    with make(seeds=range(2**63)) as env, make_vec(2) as envs:
        assert seed_of(env, 2**64) == seed_of(env, 2**64) != seed_of(env, 2**200)
        assert seed_of(envs, 2**63 - 1)[0] == 2**63 - 1
        assert seed_of(envs, [None, 4]).tolist() == seed_of(envs, [None, 4]).tolist()
        with pytest.raises(ValueError, match="a seed must"):
            env.reset(seed=-1)


@pytest.mark.parametrize(("split", "layouts"), [("test", {7}), ("validation", {3, 6, 9})])
def test_a_split_plays_only_its_own_layouts(tmp_path, split, layouts):
    with make_vec(16, scenario=write_world(tmp_path), split=split) as envs:
        played = set(seed_of(envs, 10).tolist())
        for _ in range(8):
            played |= set(envs.step([WAIT] * 16)[4]["seed"].tolist())
    assert len(played) > 32
    assert {seed % 10 for seed in played} == layouts
    assert {split_of_seed(seed) for seed in played} == {split}


def test_a_fixed_course_with_many_looks_is_only_train(tmp_path):
    world = write_world(tmp_path, "0")
    with make(scenario=world, split="train") as env:
        assert seed_of(env, 5) == 5
    refusal = "no course of test.* seed 7 builds the same layout as seed 0, which is of train"
    with make(scenario=world, split="test") as env, pytest.raises(ValueError, match=refusal):
        env.reset(seed=7)


def test_evaluation_goes_by_layout_on_a_server(start_daemon, tmp_path):
    server = start_daemon("--scenario", write_world(tmp_path), "--no-capture").address
    seeds = simtrace.first_seeds(3, "test", server=server)
    assert seeds == [s for s in range(7, 9999, 10) if split_of_seed(s) == "test"][:3]
    settings = {"server": server, "split": "test", "sensors": ()}
    assert len(simtrace.evaluate(lambda _: WAIT, seeds, **settings).episodes) == 3
    with pytest.raises(ValueError, match="seed 24 builds the same layout as seed 4"):
        simtrace.evaluate(lambda _: WAIT, [7, 24], **settings)


def test_a_match_does_not_lead_outside_the_split(start_daemon, tmp_path):
    daemon = start_daemon("--scenario", write_world(tmp_path), "--no-capture")
    shared = {"server": daemon.address, "match_size": 2}
    with make(match="yard", **shared) as host, make(match="yard", split="train", **shared) as guest:
        host.reset(seed=13)
        with pytest.raises(ValueError, match="match 'yard': seed 13 builds the same layout"):
            guest.reset(seed=1)
    with make(**shared) as stranger, make(split="train", **shared) as env:
        stranger.reset(seed=7)
        assert seed_of(env, 1) == 1
    assert query(daemon.store, "SELECT seed FROM episodes") == []


def test_a_branch_does_not_lead_outside_the_split(store):
    with make(store=store, capture=False) as env:
        parent = env.reset(seed=7)[1]["episode_id"]
        env.step(WAIT)
    options = {"from_episode_id": parent, "from_frame": 1}
    with make(store=store, capture=False, split="test") as env:
        assert seed_of(env, options=options) == 7
    with make(store=store, capture=False, split="train") as env:
        with pytest.raises(ValueError, match=r"cannot branch .* seed 7 is not of train"):
            env.reset(options=options)
        assert seed_of(env, 1) == 1


def test_a_branch_goes_by_its_parents_layout_in_any_scenario(store, tmp_path):
    with make(store=store, capture=False, scenario=write_world(tmp_path)) as env:
        parent = env.reset(seed=13)[1]["episode_id"]
        env.step(WAIT)
    refusal = "seed 13 builds the same layout as seed 3"
    with make(store=store, split="train") as env, pytest.raises(ValueError, match=refusal):
        env.reset(options={"from_episode_id": parent, "from_frame": 1})
