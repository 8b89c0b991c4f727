"""The seven tasks: their expert, their endings, their looks and their copies."""

import re
from contextlib import closing

import gymnasium
import numpy as np
import pytest

import simtrace
from harness import query, scalar, simtrace_json
from harness import simtrace as command

ENDINGS = {
    "keys": "escaped",
    "recall": "found_all",
    "forage": "gathered",
    "stack": "climbed",
    "survive": "escaped",
    "relay": "both_through",
    "house": "placed",
}
SOLO = [task for task in ENDINGS if task != "relay"]


def collect(store, task, *flags):
    simtrace_json("collect", store, "--scenario", task, "--episodes", 2, "--no-capture", *flags)
    return query(store, "SELECT * FROM episodes ORDER BY seed, pawn")


@pytest.mark.parametrize("task", ENDINGS)
def test_the_expert_solves_a_task_and_its_copy_and_that_replays(store, tmp_path, task):
    shipped = collect(store, task)
    assert [(row["end_reason"], row["success"]) for row in shipped] == [(ENDINGS[task], 1)] * 2
    assert simtrace_json("replay", store, "--where", "true", "--check")["exact"] == 2

    written = simtrace_json("scenario", "new", tmp_path / "mine", "--from", task)["scenario"]
    copied = collect(tmp_path / "copies", written, "--set", "vary=1")
    for column in ("layout_hash", "frame_count", "total_reward"):
        assert [row[column] for row in copied] == [row[column] for row in shipped]
    assert copied[0]["course_hash"] != shipped[0]["course_hash"]


def test_copying_an_unknown_scenario_writes_nothing(tmp_path):
    refusal = command("scenario", "new", tmp_path / "mine", "--from", "kees", status=2)
    assert "no shipped scenario is named 'kees'" in refusal.stderr
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize("task", ENDINGS)
@pytest.mark.parametrize("difficulty", [1, 3])
def test_every_difficulty_builds_other_layouts_for_other_seeds(store, task, difficulty):
    settings = ["--set", f"difficulty={difficulty}", "--set", "seconds=0.1", "--episodes", 12]
    simtrace_json("collect", store, "--scenario", task, "--no-capture", *settings)
    layouts = scalar(store, "SELECT count(DISTINCT layout_hash) FROM episodes")
    assert layouts == scalar(store, "SELECT count(DISTINCT seed) FROM episodes") >= 6


@pytest.mark.parametrize("task", SOLO)
def test_a_solo_task_has_a_gymnasium_id(task):
    with closing(gymnasium.make(f"SimTrace-{task.capitalize()}-v0", size=(32, 18))) as env:
        observation, info = env.reset(seed=1)
        assert env.unwrapped.settings.scenario == task
        assert observation in env.observation_space
        assert len(info["instruction"].split()) >= 5


def test_a_house_names_one_of_its_things():
    with closing(gymnasium.make("SimTrace-House-v0", sensors=())) as env:
        instructions = {env.reset(seed=seed)[1]["instruction"] for seed in range(12)}
    assert len(instructions) >= 9
    for instruction in instructions:
        assert re.fullmatch(r"put the \w+ (mug|bottle|bowl|book|box) on the [a-z ]+", instruction)


def colours_seen(task, vary, steps):
    """The mean colour of each actor that fills enough of the expert's view."""
    sensors, seen = ("rgb", "segmentation"), {}
    settings = {"scenario": task, "params": {"vary": vary}, "size": (96, 54), "frame_skip": 2}
    with closing(simtrace.SimTraceEnv(sensors=sensors, **settings)) as env:
        env.reset(seed=3)
        for _ in range(steps):
            observation, _, terminated, _, _ = env.step(env.expert_action())
            segments, counts = np.unique(observation["segmentation"], return_counts=True)
            for segment, count in zip(segments, counts, strict=True):
                if count >= 20:
                    pixels = observation["rgb"][observation["segmentation"] == segment]
                    seen[int(segment)] = pixels.mean(axis=0)
            if terminated:
                break
    return seen


def test_vary_leaves_the_apples_red():
    def reds(seen):
        return {each for each, (red, green, blue) in seen.items() if red > 4 * max(green, blue)}

    plain, varied = (colours_seen("forage", vary, 60) for vary in (False, True))
    assert reds(plain) and reds(plain) == reds(varied)
    lawn = 1
    assert np.abs(plain[lawn] - varied[lawn]).max() > 15
