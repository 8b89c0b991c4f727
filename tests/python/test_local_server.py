"""Without a store, the server is in Python's process. It plays as the daemon does."""

import ctypes
import ctypes.util
import itertools
import json
import multiprocessing
import platform
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from gltf_files import square
from small_worlds import write_world

import simtrace
from simtrace import _native

# Each differs if Lua reaches the C library's pow or snprintf, or if the host's rounding applies.
MATHS = """
local sum = #(0/0 .. "") + #(-(0/0) .. "")
for _ = 1, 2000 do
  local bits = string.unpack("i8", string.pack("d", (math.random() * 20) ^ (math.random() / 3)))
  sum = (sum * 31 + bits) % 1000003
end
GameMode:AddReward(World:GetPawns()[1], sum)
"""
STAND = [0] * 6


def play(env, steps=30):
    """All that it returns but the episode's id."""
    observation, _ = env.reset(seed=3)
    env.action_space.seed(5)
    returned = [observation]
    for _ in range(steps):
        *step, info = env.step(env.action_space.sample())
        returned.append([*step, {k: v for k, v in info.items() if "episode_id" not in k}])
    return returned


def play_alone(scenario, steps=30, **settings):
    with simtrace.SimTraceEnv(scenario=scenario, sensors=(), capture=False, **settings) as env:
        return play(env, steps)


@pytest.fixture
def maths(tmp_path):
    return write_world(tmp_path / "maths", tick=MATHS)


@pytest.mark.parametrize("scenario", ["maze", "playroom", "arena"])
def test_it_returns_what_the_daemon_does(scenario, store):
    def play_two(**settings):
        shared = {"scenario": scenario, "size": (32, 18), "frame_skip": 3, "capture": False}
        with closing(simtrace.SimTraceVectorEnv(2, **shared, **settings)) as envs:
            return play(envs)

    np.testing.assert_equal(play_two(), play_two(store=store))


def test_its_states_have_the_daemons_hashes(maths, store):
    """A replay in another environment is refused unless it reaches the same hash."""
    with simtrace.SimTraceEnv(scenario=maths, sensors=()) as local:
        play(local, 5)
        state = local.clone_state()
        with simtrace.SimTraceEnv(scenario=maths, sensors=(), store=store, capture=False) as other:
            other.restore_state(state)
            np.testing.assert_equal(other.step(STAND)[:4], local.step(STAND)[:4])


def test_lua_computes_as_in_the_daemon_whatever_the_hosts_rounding(maths, store):
    expected = [step[1] for step in play_alone(maths, 9, store=store)[1:]]
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    toward_zero = {"x86_64": 0xC00, "aarch64": 0xC00000}[platform.machine()]
    with simtrace.SimTraceEnv(scenario=maths, sensors=()) as env:
        env.reset(seed=3)
        assert libm.fesetround(toward_zero) == 0
        try:
            rewards = [env.step(STAND)[1] for _ in expected]
            assert libm.fegetround() == toward_zero
        finally:
            libm.fesetround(0)
    assert rewards == expected and len(set(rewards)) == len(rewards)


def test_the_host_gets_neither_its_lua_nor_its_pow():
    def address(library, name):
        return ctypes.cast(getattr(library, name, None), ctypes.c_void_p).value

    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    assert address(_native.library(), "pow") == address(libm, "pow")
    assert address(_native.library(), "lua_newstate") is None


def test_threads_play_environments_of_their_own_at_once(maths):
    scenarios = ["maze", maths] * 2
    expected = [play_alone(each, 9) for each in scenarios]
    with ThreadPoolExecutor(len(scenarios)) as pool:
        np.testing.assert_equal(list(pool.map(play_alone, scenarios, [9] * 4)), expected)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_while_a_thread_compiles_scripts_can_play(tmp_path):
    stop = threading.Event()

    def compile_scripts():
        for count in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            long_script = f"function Unused() {f'Seed = Seed + {count}; ' * 20000} end"
            play_alone(write_world(tmp_path / "long", rest=long_script), 1)

    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(compile_scripts)
        try:
            for _ in range(3):
                with multiprocessing.get_context("fork").Pool(1) as child:
                    assert len(child.apply_async(play_alone, ("range", 1)).get(30)) == 2
        finally:
            stop.set()
        compiling.result()


def test_it_imports_a_gltf_file_and_prints_what_scripts_do(tmp_path, capfd):
    build = 'World:SpawnMesh{ Name = "statue", Mesh = "a.glb" }'
    folder = write_world(tmp_path / "park", build, "if frame == 0 then print('hello') end")
    (folder / "a.glb").write_bytes(square().glb())
    with simtrace.SimTraceEnv(scenario=folder, sensors=()) as env:
        play(env, 1)
        assert "statue" in env.segment_names().values()
    assert "simtrace: park: " in (printed := capfd.readouterr().err) and "hello" in printed


def test_the_first_reset_after_a_pause_has_an_edit_made_in_it(tmp_path):
    folder = write_world(tmp_path / "camp")
    with simtrace.SimTraceEnv(scenario=folder, sensors=()) as env:
        play(env, 1)
        write_world(folder, 'World:SpawnBox{ Name = "tent", Size = FVector(9, 9, 9) }')
        time.sleep(0.2)  # the pause, which is longer than the interval between polls
        env.reset(seed=1)
        assert "tent" in env.segment_names().values()


@pytest.mark.parametrize("frame_skip", [20, 64])
def test_an_interrupted_step_is_played_and_rewarded_with_the_next(tmp_path, frame_skip):
    """The library gives back control every 100 ms, so a short step is over by then."""
    tick = "for _ = 1, 250000 do end; GameMode:RecordEvent('tick')"
    slow = write_world(tmp_path / "slow", "World:SetTimeLimit(60)", tick)
    settings = {"scenario": slow, "sensors": (), "frame_skip": frame_skip}
    with simtrace.SimTraceEnv(render_mode="rgb_array", **settings) as env:
        env.reset(seed=1)
        previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
                env.step(STAND)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)
        env.render()
        _, reward, *_, info = env.step(STAND)
    frames = 2 * frame_skip
    assert (info["frame"], reward, len(json.loads(info["events"]))) == (frames - 1, frames, frames)
