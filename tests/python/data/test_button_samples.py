"""A scenario's buttons in datasets."""

import ast

import minari
import numpy as np
import pytest

import simtrace
from button_world import NAMES, write_button_world
from harness import simtrace as command

ACTIONS = np.float32(
    [[0, 1, 0, 0, 0, 0, *np.random.default_rng(n).integers(0, 2, 4)] for n in range(6)]
)


@pytest.fixture
def action_space(store, tmp_path):
    """Of the environment that has recorded ACTIONS into the store."""
    options = {"sensors": (), "capture": False, "frame_skip": 3, "look_limit": 72}
    with simtrace.SimTraceEnv(scenario=write_button_world(tmp_path), store=store, **options) as env:
        env.reset(seed=1)
        for action in ACTIONS:
            env.step(action)
        return env.action_space


@pytest.mark.parametrize("kind", [None, "bundle", "episodes"])
def test_a_sample_has_the_action_that_was_played(action_space, store, tmp_path, kind):
    if kind:
        command("export", kind, store, tmp_path / "out")
    data = simtrace.Dataset(tmp_path / "out" if kind else store, sensors=())
    assert data.buttons == NAMES
    np.testing.assert_array_equal([sample["action"] for sample in data], ACTIONS)
    for key in ("actions", "applied_actions"):
        np.testing.assert_array_equal(
            [sample[key] for sample in data], ACTIONS[:, None].repeat(3, 1)
        )


def test_different_sets_of_buttons_are_not_mixed(action_space, store):
    command("collect", store, "--episodes", 1, "--no-capture")
    with pytest.raises(ValueError, match="different buttons") as refusal:
        simtrace.Dataset(store, sensors=(), every=3)
    advice = ast.literal_eval(str(refusal.value).split("where=")[1])
    assert simtrace.Dataset(store, advice, sensors=())[0]["action"].shape == (10,)
    assert simtrace.Dataset(store, "scenario = 'range'", sensors=())[0]["action"].shape == (6,)


def test_minari_has_the_environments_action_space(action_space, store, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    simtrace.export_minari(store, "simtrace/buttons-v0", sensors=())
    dataset = minari.load_dataset("simtrace/buttons-v0")
    assert dataset.action_space == action_space
    np.testing.assert_array_equal(dataset[0].actions, ACTIONS)
