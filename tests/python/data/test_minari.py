import gymnasium
import minari
import numpy as np
import pytest

import simtrace
from harness import query, scalar, tamper
from harness import simtrace as command
from unreal_folder import make_unreal_folder, read_rows


@pytest.fixture(autouse=True)
def minari_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


@pytest.mark.parametrize("scenario", ["range", "movers"])
def test_minari_loads_what_the_environment_gives_for_the_same_actions(store, scenario):
    command("collect", store, "--episodes", 2, "--scenario", scenario, "--size", "48x32")
    sensors = ("rgb", "depth")
    simtrace.export_minari(store, "simtrace/bots-v0", sensors=sensors)
    dataset = minari.load_dataset("simtrace/bots-v0")
    rows = query(store, "SELECT episode_id, seed, frame_count FROM episodes ORDER BY 1")
    assert dataset.total_steps == sum(row["frame_count"] for row in rows)

    options = {"scenario": scenario, "sensors": sensors, "size": (48, 32), "look_limit": 72}
    with gymnasium.make("SimTrace-v0", **options) as env:
        assert dataset.observation_space == env.observation_space
        assert dataset.action_space == env.action_space
        origins = dataset.storage.get_episode_metadata(range(2))
        for episode, origin, row in zip(dataset, origins, rows, strict=True):
            assert (origin["episode_id"], origin["seed"]) == (row["episode_id"], row["seed"])
            first, _ = env.reset(seed=row["seed"])
            seen, rewards, terminations, truncations, _ = zip(
                *map(env.step, episode.actions), strict=True
            )
            for key, values in episode.observations.items():
                np.testing.assert_array_equal(values, [each[key] for each in (first, *seen)])
            np.testing.assert_array_equal(episode.rewards, rewards)
            np.testing.assert_array_equal(episode.terminations, terminations)
            np.testing.assert_array_equal(episode.truncations, truncations)


def test_a_filled_action_cuts_an_episode_in_two(store):
    command("collect", store, "--episodes", 1, "--no-capture")
    tamper(store, "UPDATE frame_rows SET filled = 1 WHERE sim_frame = 10")
    tamper(store, "UPDATE episodes SET filled_frames = 1")
    count = scalar(store, "SELECT frame_count FROM episodes")
    before, after = simtrace.export_minari(store, "cut-v0", sensors=())
    assert list(before.infos["frame"]) == list(range(-1, 10))
    assert list(after.infos["frame"]) == list(range(10, count))
    assert before.truncations[-1] and not before.terminations.any() and after.terminations[-1]
    (whole,) = simtrace.export_minari(store, "whole-v0", sensors=(), include_filled=True)
    assert len(whole.actions) == count


def test_another_engines_episode_starts_at_its_first_frame(tmp_path):
    folder = make_unreal_folder(tmp_path)
    (episode,) = simtrace.export_minari(folder, "unreal-v0", sensors=())
    assert len(episode.observations["state"]) == len(read_rows(folder))
    assert np.isfinite(episode.observations["state"]).all()


def test_a_failed_export_leaves_nothing_and_spares_an_earlier_one(store):
    command("collect", store, "--episodes", 1, "--no-capture")
    simtrace.export_minari(store, "first-v0", sensors=())
    with pytest.raises(ValueError, match="already exists"):
        simtrace.export_minari(store, "first-v0", sensors=())
    tamper(store, "DELETE FROM frame_rows WHERE sim_frame = 20")
    with pytest.raises(simtrace.SimTraceError):
        simtrace.export_minari(store, "second-v0", sensors=())
    assert list(minari.list_local_datasets()) == ["first-v0"]


@pytest.mark.parametrize("view", [{}, {"cameras": {"back": "chase"}, "antialias": True}])
def test_the_recovered_environment_repeats_the_dataset(store, view):
    world = {"scenario": "keys", "frame_skip": 4, "camera": {"fov_deg": 60}, "capture": False}
    with gymnasium.make("SimTrace-v0", store=store, params={"seconds": 1}, **world) as env:
        env.reset(seed=3)
        while not env.step(np.ones(env.action_space.shape))[3]:
            pass
    dataset = simtrace.export_minari(store, "keys-v0", size=(24, 16), **view)
    (episode,) = dataset
    with dataset.recover_environment() as env:
        assert env.observation_space == dataset.observation_space
        assert env.action_space == dataset.action_space
        env.reset(seed=3)
        *_, (last, _, _, truncated, _) = map(env.step, episode.actions)
    assert truncated
    np.testing.assert_equal(last, {key: each[-1] for key, each in episode.observations.items()})


def test_episodes_of_different_worlds_have_no_environment_to_recover(store):
    for scenario in ("range", "movers"):
        command("collect", store, "--episodes", 1, "--scenario", scenario, "--no-capture")
    assert simtrace.export_minari(store, "both-v0", sensors=(), every=30).env_spec is None
    one = simtrace.export_minari(store, "one-v0", "scenario = 'movers'", sensors=(), every=30)
    assert one.env_spec.kwargs["scenario"] == "movers"
