"""A failed script raises ScriptError."""

import pickle
from contextlib import closing

import gymnasium
import pytest
from small_worlds import BUILD_LINE, REST_LINE, TICK_LINE, write_world

import simtrace
from harness import query, scalar

STAND = [0] * 6


def fails_at(frame, fault="error('no rope')"):
    return f"if Seed == 1 and frame == {frame} then {fault} end"


def make(**settings):
    return gymnasium.make("SimTrace-v0", sensors=(), capture=False, **settings)


def play(env, seed, action=STAND):
    env.reset(seed=seed)
    return [env.step(action)[1] for _ in range(10)]


@pytest.fixture
def camp(tmp_path):
    return write_world(tmp_path / "camp", tick=fails_at(3))


@pytest.mark.parametrize("place", ["no store", "store", "shared daemon", "server"])
def test_the_step_raises_and_a_reset_recovers(place, camp, store, start_daemon):
    settings = {"scenario": camp, "store": None if place == "no store" else store}
    if place in ("shared daemon", "server"):
        daemon = start_daemon("--no-capture", "--scenario", camp)
        settings = {"server": daemon.address} if place == "server" else settings
    with make(**settings) as env:
        with pytest.raises(
            simtrace.ScriptError, match=rf"scenario.lua:{TICK_LINE}: no rope"
        ) as caught:
            play(env, 1)
        with pytest.raises(simtrace.ScriptError):
            env.step(STAND)
        assert play(env, 2) == [1] * 10
    assert isinstance(caught.value, simtrace.SimTraceError)
    cause = {"file": "scenario.lua", "line": TICK_LINE, "message": "no rope", "seed": 1, "frame": 3}
    for error in (pickle.loads(pickle.dumps(caught.value)), simtrace.ScriptError(caught.value)):
        assert (vars(error), str(error)) == (cause, str(caught.value))
    if place != "no store":
        sql = "SELECT status, frame_count, script_errors FROM episodes ORDER BY seed"
        rows = [tuple(row.values()) for row in query(store, sql)]
        assert rows == [("complete", 4, 1), ("complete", 10, 0)]


@pytest.mark.parametrize(
    ("world", "line", "frame", "message"),
    [
        ({"tick": fails_at(9)}, TICK_LINE, 9, "no rope"),
        ({"tick": fails_at(2, "while true do end")}, TICK_LINE, 2, "budget"),
        ({"tick": fails_at(2, "error('\\255\\n' .. ('é'):rep(900))")}, TICK_LINE, 2, "ééé"),
        ({"rest": "function EndPlay() assert(Seed ~= 1, 'late') end"}, REST_LINE, 9, "late"),
        ({"rest": "function BeginPlay() assert(Seed ~= 1, 'soon') end"}, REST_LINE, -1, "soon"),
        ({"build": "assert(seed ~= 1, 'no room')"}, BUILD_LINE, -1, "no room"),
        ({"tick": fails_at(2, "Kept = ('x'):rep(1 << 30)")}, TICK_LINE, 2, ""),
    ],
    ids=["last frame", "budget", "odd text", "EndPlay", "BeginPlay", "Build", "allocation"],
)
def test_it_raises_whenever_and_however_the_script_fails(tmp_path, world, line, frame, message):
    with make(scenario=write_world(tmp_path / "camp", **world)) as env:
        with pytest.raises(simtrace.ScriptError) as caught:
            play(env, 1) if frame >= 0 else env.reset(seed=1)
        assert play(env, 2) == [1] * 10
    error = caught.value
    assert (error.file, error.line, error.frame, error.seed) == ("scenario.lua", line, frame, 1)
    assert message in error.message


def test_scripts_that_are_halted_for_their_memory_raise(tmp_path):
    leak = "Kept = Kept or {}; Kept[#Kept + 1] = ('x'):rep(2e5)"
    with (
        make(
            scenario=write_world(tmp_path / "camp", "World:SetTimeLimit(9)", leak), frame_skip=30
        ) as env,
        pytest.raises(simtrace.ScriptError, match="MiB of memory"),
    ):
        play(env, 1)


def test_a_scenario_that_never_builds_is_also_a_wrong_setting(tmp_path):
    with pytest.raises(simtrace.ScriptError, match="no room") as caught:
        make(scenario=write_world(tmp_path / "camp", build="error('no room')"))
    assert isinstance(caught.value, ValueError) and caught.value.line == BUILD_LINE


def test_continue_plays_on_without_the_script(camp, store):
    with make(scenario=camp, store=store, on_script_error="continue") as env:
        assert play(env, 1) == [1] * 3 + [0] * 7
    assert scalar(store, "SELECT script_errors FROM episodes") == 1
    with pytest.raises(ValueError, match="on_script_error"):
        make(on_script_error="ignore")


def test_one_failed_seat_of_many_raises(camp):
    with closing(gymnasium.make_vec("SimTrace-v0", 3, scenario=camp, sensors=())) as envs:
        with pytest.raises(simtrace.ScriptError, match="seed 1"):
            play(envs, 0, [STAND] * 3)
        assert sum(play(envs, 2, [STAND] * 3)).tolist() == [10] * 3


def test_a_match_raises(camp):
    actions = {"pawn_0": STAND, "pawn_1": STAND}
    with closing(simtrace.parallel_env(2, scenario=camp, sensors=())) as env:
        with pytest.raises(simtrace.ScriptError, match="no rope"):
            play(env, 1, actions)
        assert play(env, 2, actions)[-1] == {"pawn_0": 1, "pawn_1": 1}


def test_evaluate_raises_and_keeps_what_it_has_recorded(camp, store):
    with pytest.raises(simtrace.ScriptError, match="no rope"):
        simtrace.evaluate(lambda _: STAND, range(5), scenario=camp, store=store, capture=False)
    assert scalar(store, "SELECT count(*) FROM episodes WHERE status = 'complete'") == 2


def test_joining_a_world_whose_script_has_failed_raises(camp, store):
    settings = {"scenario": camp, "store": store}
    with make(match="yard", on_script_error="continue", **settings) as first:
        _, info = first.reset(seed=1)
        for _ in range(6):
            first.step(STAND)
        with make(match="yard", **settings) as late, pytest.raises(simtrace.ScriptError):
            late.reset(seed=1)
    with make(**settings) as env:
        branch = {"from_episode_id": info["episode_id"]}
        env.reset(options={**branch, "from_frame": 2})
        with pytest.raises(simtrace.ScriptError, match=r"no rope \(in frame 3 "):
            env.reset(options={**branch, "from_frame": 5})
