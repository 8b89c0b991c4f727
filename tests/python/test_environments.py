"""The environments follow their APIs, and what they show is what the store holds."""

import ctypes
import json
import pickle
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from PIL import Image

import harness
import simtrace
from harness import query, scalar
from simtrace import _abi

FORWARD = [0, 1, 0, 0, 0, 0]
SMALL = {"size": (64, 36), "sensors": ("rgb", "depth")}
ACTION = "move_right, move_forward, look_yaw, look_pitch, jump_pressed, fire_pressed"
STATE = """x_cm, y_cm, z_cm, pitch_deg, yaw_deg, 0, vx_cm_s, vy_cm_s, vz_cm_s,
           goal_forward_cm, goal_right_cm, goal_up_cm"""
# Walking forward ends in the goal for seed 0, a fall for seed 1, and a timeout for the rest.
ENDINGS = """
function Build(World, seed, params)
  World:SetTimeLimit(params.seconds or 2)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(seed == 0 and 300 or -900, 0, 100), FVector.new(100, 600, 250))
  World:SpawnBox{ Name = "floor", Location = FVector.new(0, 0, -10),
                  Size = FVector.new(seed == 1 and 100 or 9000, 800, 20) }
end
"""


@pytest.fixture
def endings(tmp_path):
    (tmp_path / "endings.lua").write_text(ENDINGS)
    return tmp_path / "endings.lua"


def columns(store, names, episode_id):
    rows = query(
        store, f"SELECT {names} FROM frames WHERE episode_id = ? ORDER BY sim_frame", episode_id
    )
    return [list(row.values()) for row in rows]


def assert_recorded(store, seen, least):
    """`seen` maps an episode and a frame to its observation. Each stored image must be there."""
    captures = query(store, "SELECT * FROM captures")
    assert len(captures) >= least
    for capture in captures:
        observation = seen[capture["episode_id"], capture["sim_frame"]]
        for sensor in ("rgb", "depth"):
            stored = np.asarray(Image.open(store / capture[f"{sensor}_path"]))
            assert np.array_equal(observation[sensor], stored), capture
        state = columns(store, STATE, capture["episode_id"])[capture["sim_frame"]]
        assert np.array_equal(observation["state"], np.float32(state))
    result = harness.simtrace_json("replay", store, "--all", "--check")
    assert result["exact"] == result["episodes"] > 0


def test_the_structs_match_the_header(tmp_path):
    checks = ['#include <stddef.h>\n#include "client/lib/simtrace.h"']
    for struct in (
        _abi.ConnectOptions,
        _abi.JoinOptions,
        _abi.Sensor,
        _abi.SensorImages,
        _abi.BatchOptions,
        _abi.Slot,
    ):
        name = "Simtrace" + struct.__name__
        facts = [f"sizeof({name}) == {ctypes.sizeof(struct)}"] + [
            f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
            for field, _ in struct._fields_
        ]
        checks += [f'_Static_assert({fact}, "{fact}");' for fact in facts]
    harness.run("cc", "-fsyntax-only", "-I", harness.ROOT, "-xc", "-", input="\n".join(checks))


@pytest.mark.filterwarnings("ignore:.*WARN", "error:.*WARN(?!.*(symmetric|infinity))")
def test_gymnasium_accepts_it_with_both_render_modes(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    sensors = ("rgb", "depth", "segmentation")
    with gymnasium.make("SimTrace-v0", sensors=sensors, size=(40, 24)) as env:
        check_env(env.unwrapped)


def test_pettingzoo_accepts_the_arena():
    def make():
        return simtrace.parallel_env(params={"seconds": 1}, **SMALL)

    with closing(make()) as env:
        parallel_api_test(env, 50)
    parallel_seed_test(make, 40)


def test_both_render_modes_show_the_view(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    with gymnasium.make("SimTrace-v0", render_mode="human", size=(96, 54)) as env:
        rgb = env.reset(seed=3)[0]["rgb"]
        window = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert np.array_equal(window[5::10, 5::10], rgb)
    with gymnasium.make("SimTrace-v0", render_mode="rgb_array", size=(96, 54), sensors=()) as env:
        assert list(env.reset(seed=3)[0]) == ["state"]
        assert np.array_equal(env.render(), rgb)


@pytest.mark.parametrize("scenario", ["range", "movers", "maze", "textured mesh"])
def test_observations_equal_the_recording_and_are_never_overwritten(store, tmp_path, scenario):
    if scenario == "textured mesh":
        scenario = tmp_path / "yard"
        harness.simtrace("scenario", "new", scenario)
        noise = np.random.default_rng(1).integers(0, 255, (300, 300, 3), np.uint8)
        Image.fromarray(noise).save(scenario / "skin.png")
        (scenario / "wall.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
        (scenario / "wall.obj").write_text(
            "mtllib wall.mtl\nusemtl skin\nv 0 900 0\nv 0 -900 0\nv 0 -900 900\nv 0 900 900\n"
            "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
        )
        mesh = (
            'World:SpawnMesh{ Name = "wall", Mesh = "wall.obj", Location = FVector.new(400, 0, 0) }'
        )
        (scenario / "scenario.lua").write_text(ENDINGS.replace("\nend", f"\n{mesh}\nend"))
    seen = {}
    with gymnasium.make("SimTrace-v0", scenario=scenario, store=store, **SMALL) as env:
        env.action_space.seed(1)
        first, _ = env.reset(seed=5)
        for _ in range(30):
            observation, *_, info = env.step(env.action_space.sample())
            seen[info["episode_id"], info["frame"]] = observation
    assert len(np.unique(first["rgb"].reshape(-1, 3), axis=0)) > (
        20 if scenario in ("range", "movers", "maze") else 500
    )
    assert_recorded(store, seen, 10)


def test_each_agent_in_the_arena_sees_what_is_recorded_for_it(store):
    seen, totals = {}, {}
    settings = {"store": store, "params": {"seconds": 4}, "size": (160, 90)}
    with closing(simtrace.parallel_env(4, sensors=("rgb", "depth"), **settings)) as env:
        _, infos = env.reset(seed=2)
        assert sorted(info["team"] for info in infos.values()) == [1, 1, 2, 2]
        # Each turns right round, and so sees others.
        random = np.random.default_rng(0)
        while env.agents:
            actions = {
                agent: random.uniform([-1, 0, 1, 0, 0, 0], [1, 1, 4, 0, 1, 1])
                for agent in env.agents
            }
            observations, rewards, terminated, truncated, infos = env.step(actions)
            for agent, info in infos.items():
                seen[info["episode_id"], info["frame"]] = observations[agent]
                totals[info["episode_id"]] = totals.get(info["episode_id"], 0) + rewards[agent]
    assert all(truncated.values()) and not any(terminated.values())
    episodes = query(store, "SELECT * FROM episodes WHERE filled_frames = 0")
    assert {row["episode_id"]: row["total_reward"] for row in episodes} == pytest.approx(totals)
    assert len({row["match_id"] for row in episodes}) == 1
    assert_recorded(store, seen, 160)


def test_segmentation_equals_what_render_draws(store, tmp_path):
    with gymnasium.make("SimTrace-v0", store=store, sensors="segmentation", size=(64, 36)) as env:
        env.reset(seed=1)
        segments = env.step(FORWARD)[0]["segmentation"]
    out = tmp_path / "out"
    harness.simtrace("render", store, "last", out, "--size", "64x36", "--sensors", "segmentation")
    assert np.array_equal(segments, Image.open(out / "segmentation/000000.png"))
    assert len(np.unique(segments)) > 3


def test_frame_skip_repeats_move_and_look_and_sums_the_reward(store):
    with gymnasium.make("SimTrace-v0", store=store, frame_skip=3, name="ppo", tag="try 1") as env:
        env.reset(seed=1)
        _, reward, *_, info = env.step([0.5, 7, 1e300, -1, 1, 1])
    assert columns(store, ACTION, info["episode_id"]) == [
        [0.5, 1, 4, -1, once, once] for once in (1, 0, 0)
    ]
    assert query(
        store, "SELECT client_name, tag, status, end_reason, total_reward FROM episodes"
    ) == [
        {
            "client_name": "ppo",
            "tag": "try 1",
            "status": "complete",
            "end_reason": "manual_abort",
            "total_reward": pytest.approx(reward),
        }
    ]


def test_a_frame_skip_is_recorded_in_the_settings(store):
    simtrace.evaluate(lambda _: FORWARD, [1], store=store, frame_skip=64, sensors=(), capture=False)
    assert json.loads(scalar(store, "SELECT settings FROM episodes")) == {"frame_skip": 64}


def test_only_a_timeout_is_truncation(endings):
    with gymnasium.make("SimTrace-v0", scenario=endings, sensors=(), frame_skip=7) as env:
        for seed, expected in enumerate(["goal", "fell", "timeout"]):
            _, info = env.reset(seed=seed)
            while not info["end_reason"]:
                _, _, terminated, truncated, info = env.step(FORWARD)
            assert (info["end_reason"], terminated, truncated) == (expected, seed < 2, seed == 2)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(FORWARD)


def test_a_vector_records_every_action_but_those_that_only_reset(store, endings):
    settings = {"scenario": endings, "params": {"seconds": 1}, "seeds": [0, 1, 2], "store": store}
    seen, given, was_over = {}, {}, np.zeros(5, bool)
    # Large enough to be drawn on several threads.
    with closing(
        gymnasium.make_vec(
            "SimTrace-v0",
            5,
            sensors=("rgb", "depth"),
            size=(400, 300),
            threads=3,
            capture_every=16,
            **settings,
        )
    ) as envs:
        assert envs.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
        assert envs.reset(seed=[0, 1, 2, 2, 2])[1]["seed"].tolist() == [0, 1, 2, 2, 2]
        for step in range(45):
            actions = [[0, 1, 0, (step + n) / 64, 0, 0] for n in range(5)]
            observations, rewards, terminated, truncated, info = envs.step(actions)
            assert observations in envs.observation_space
            assert (info["frame"] == -1).tolist() == was_over.tolist()
            assert not rewards[was_over].any() and (info["seed"][was_over] <= 2).all()
            for n in np.flatnonzero(~was_over):
                given.setdefault(info["episode_id"][n], []).append(actions[n])
                key = info["episode_id"][n], info["frame"][n]
                seen[key] = {name: array[n] for name, array in observations.items()}
            was_over = terminated | truncated
    assert len(given) == scalar(store, "SELECT count(*) FROM episodes") >= 10
    assert given == {episode: columns(store, ACTION, episode) for episode in given}
    assert_recorded(store, seen, 15)


@pytest.mark.parametrize("match", [{}, {"match": "yard", "match_size": 1}])
def test_a_branch_carries_on_from_a_frame_of_an_episode_just_played(store, match):
    with gymnasium.make("SimTrace-v0", store=store, scenario="movers", **match, **SMALL) as env:
        parent = env.reset(seed=8)[1]["episode_id"]
        steps = [env.step([0, 1, 0.5, 0, 0, 0]) for _ in range(12)]
        observation, info = env.reset(options={"from_episode_id": parent, "from_frame": 7})
        assert (info["seed"], info["frame"]) == (8, 6)
        np.testing.assert_equal(observation, steps[6][0])
        np.testing.assert_equal(env.step([0, 1, 0.5, 0, 0, 0])[:2], steps[7][:2])
        assert env.reset(seed=9)[1]["frame"] == -1
    sql = "SELECT parent_episode_id FROM episodes WHERE episode_id = ?"
    assert scalar(store, sql, info["episode_id"]) == parent


def test_later_resets_draw_from_the_split_that_the_exports_use(store, tmp_path):
    harness.simtrace(
        "collect", store, "--episodes", 30, "--seed", 0, "--size", "8x8", "--capture-every", 900
    )
    harness.simtrace("export", "transitions", store, tmp_path / "out")
    splits = json.loads((tmp_path / "out/dataset.json").read_text())["split"]["seed_assignments"]
    with gymnasium.make("SimTrace-v0", seeds=range(30), split="test", sensors=()) as env:
        env.reset(seed=1)
        drawn = {env.reset()[1]["seed"] for _ in range(100)}
    assert drawn == {int(seed) for seed, split in splits.items() if split == "test"}


def test_evaluate_plays_each_seed_once_through_a_wrapper(store, endings):
    forward = list(simtrace.DISCRETE_ACTIONS).index("forward")
    result = simtrace.evaluate(
        lambda _: forward,
        [2, 0, 1, 3],
        wrap=simtrace.DiscreteActions,
        scenario=endings,
        store=store,
        sensors=(),
        capture=False,
    )
    sql = """SELECT seed, episode_id, end_reason, frame_count AS frames, total_reward,
                    success AS is_success
             FROM episodes ORDER BY started_utc"""
    stored = {
        row["seed"]: pytest.approx(row | {"is_success": bool(row["is_success"])})
        for row in query(store, sql)
    }
    assert [vars(episode) for episode in result.episodes] == [stored[n] for n in (2, 0, 1, 3)]
    assert scalar(store, "SELECT count(*) FROM episodes") == 4 and result.success_rate == 0.25


def test_discrete_actions_choose_a_row_for_each_seat():
    menu = [[0, 0, 2, 0, 0, 0], [0, 0, -2, 0, 0, 0]]
    envs = simtrace.DiscreteVectorActions(gymnasium.make_vec("SimTrace-v0", 2, sensors=()), menu)
    with closing(envs):
        envs.reset(seed=0)
        assert envs.step([1, 0])[0]["state"][:, 4].tolist() == [355, 5]
        for wrong in ([-1, 0], [0, 2], [0.5, 1]):
            with pytest.raises(ValueError, match="from 0 to 1"):
                envs.step(wrong)


def test_it_joins_a_server_with_an_invite_or_through_its_store(gated, invite, store):
    for way in ({"invite": invite("lab")}, {"store": store}):
        with gymnasium.make("SimTrace-v0", **way, **SMALL) as env:
            env.reset(seed=4)
            env.step(FORWARD)
    names = query(store, "SELECT client_name FROM episodes WHERE status = 'complete'")
    assert len(names) == 2 and {"client_name": "lab"} in names
    assert gated.process.poll() is None


def test_worker_processes_share_a_store_from_a_pickled_environment(store):
    with simtrace.SimTraceEnv(store=store, scenario="arena", size=(16, 9)) as env:
        recipe = pickle.dumps(env)
    with closing(gymnasium.vector.AsyncVectorEnv([lambda: pickle.loads(recipe)] * 3)) as envs:
        envs.reset(seed=10)
        envs.step([FORWARD] * 3)
    sql = "SELECT seed FROM episodes WHERE status = 'complete' AND frame_count = 1 AND pawn = 0"
    assert sorted(row["seed"] for row in query(store, sql)) == [10, 11, 12]
