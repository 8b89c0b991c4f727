"""Wrong calls, interruptions, pauses and deaths."""

import gc
import os
import signal
import socket
import sys
import threading
from contextlib import closing

import gymnasium
import numpy as np
import pytest

import simtrace
from harness import ROOT, is_running, query, scalar, wait_for

FORWARD = [0, 1, 0, 0, 0, 0]


def make(**settings):
    return simtrace.SimTraceEnv(**{"size": (16, 9), **settings})


def pids_of(env):
    status = env._batch._resources.daemon.status
    return [status["pid"], *status["capture"]["worker_pids"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scenario": "moon"}, "moon.*range"),
        ({"scenario": "missing.lua"}, "missing.lua"),
        ({"params": {"a": float("nan")}}, "params must"),
        ({"scenario": "arena", "params": {"pawns": 99}}, "pawns must be"),
        ({"sensors": ["lidar"]}, "no sensor 'lidar'"),
        ({"size": (0, 9)}, "from 8 to 4096"),
        ({"size": "320x180"}, "width, height"),
        ({"frame_skip": 0}, "frame_skip must"),
        ({"look_limit": float("nan")}, "look_limit must"),
        ({"seeds": []}, "no seed"),
        ({"seeds": [1, -1]}, "a seed must"),
        ({"split": "dev"}, "no split"),
        ({"store": "runs", "server": "127.0.0.1:1"}, "either"),
        ({"render_mode": "ascii"}, "render_mode"),
        ({"seeds": 5}, "seeds must be a list"),
        ({"sensors": None}, "sensors must be a list"),
        ({"look_limit": "4"}, "look_limit must be a number"),
        ({"frame_skip": None}, "frame_skip must"),
        ({"tag": 5}, "tag must be a text"),
        ({"scenario": 3}, "scenario must be a name"),
        ({"store": ""}, "store is empty"),
    ],
)
def test_a_wrong_setting_is_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        make(**settings)


def test_evaluate_refuses_a_count_and_a_seed_of_another_split():
    with pytest.raises(ValueError, match="a list or a range, not 100"):
        simtrace.evaluate(lambda _: FORWARD, 100)
    with pytest.raises(ValueError, match="seed 0 is not of test"):
        simtrace.evaluate(lambda _: FORWARD, range(50), split="test")


def test_a_server_explains_an_unknown_scenario(start_daemon):
    with pytest.raises(ValueError, match=r"moon.*range"):
        make(server=start_daemon("--no-capture").address, scenario="moon")


def test_a_wrong_action_plays_nothing_for_any_seat_and_keeps_the_episodes(store):
    with closing(gymnasium.make_vec("SimTrace-v0", 2, store=store, size=(16, 9))) as envs:
        with pytest.raises(gymnasium.error.ResetNeeded):
            envs.step([FORWARD] * 2)
        envs.reset(seed=0)
        for wrong, message in [
            (FORWARD, r"shape \(2, 6\), not \(6,\)"),
            ([FORWARD, [0] * 5], "6 numbers"),
            ("forward", "6 numbers"),
            ([FORWARD, [0, 0, 0, 0, np.nan, 0]], "number 4 of action 1 is a NaN"),
            ([FORWARD, [np.inf] * 6], "infinity"),
        ]:
            with pytest.raises(ValueError, match=message):
                envs.step(wrong)
        envs.step([FORWARD] * 2)
    assert query(store, "SELECT frame_count FROM episodes") == [{"frame_count": 1}] * 2
    with pytest.raises(simtrace.SimTraceError, match="closed"):
        envs.step([FORWARD] * 2)


@pytest.mark.parametrize("kind", [simtrace.SimTraceEnv, simtrace.SimTraceVectorEnv])
def test_wrong_reset_options_keep_the_episode_and_a_misspelt_one_is_pointed_out(kind):
    with closing(kind(sensors=())) as env:
        env.reset(seed=1)
        for wrong in ({"from_frame": 1}, {"from_episode_id": "some", "from_frame": -1}):
            with pytest.raises(ValueError, match="from_frame"):
                env.reset(options=wrong)
        assert env.step(env.action_space.sample())[4]["frame"] == 0
        with pytest.warns(UserWarning, match="ignores .'episode_id'"):
            env.reset(options={"episode_id": "some"})


def test_without_a_store_there_is_no_file_or_socket_and_no_branch():
    opened = os.listdir("/proc/self/fd")
    with make() as env:
        env.reset(seed=1)
        assert env.step(FORWARD)[4]["episode_id"] is None
        assert len(os.listdir("/proc/self/fd")) <= len(opened)
        with pytest.raises(ValueError, match="needs a store"):
            env.reset(options={"from_episode_id": "some", "from_frame": 1})


def test_a_daemon_does_not_outlive_an_environment_that_is_dropped(store):
    env = make(store=store)
    pid = pids_of(env)[0]
    del env
    gc.collect()
    assert not is_running(pid)


def test_environments_on_one_store_share_its_daemon_until_the_last_closes(store):
    with make(store=store) as first, make(store=store) as second:
        pids = pids_of(first)
        second.reset(seed=1)
        first.close()
        second.step(FORWARD)
    wait_for(lambda: not any(map(is_running, pids)))
    assert scalar(store, "SELECT status FROM episodes") == "complete"


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_a_dead_daemon_raises(store, death):
    with make(store=store) as env:
        env.reset(seed=1)
        env.step(FORWARD)
        pid = pids_of(env)[0]
        os.kill(pid, death)
        wait_for(lambda: not is_running(pid))
        for call in (lambda: env.step(FORWARD), env.reset):
            with pytest.raises(simtrace.SimTraceError, match=r"lost the server|was stopped"):
                call()


def assert_ctrl_c_stops(call):
    """The call must be one that cannot finish for some seconds."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            timer.start()
            call()
        # Not after the call had given up.
        assert caught.value.__context__ is None
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_any_wait_and_the_episode_can_go_on(store):
    with make(store=store, capture=False) as env:
        env.reset(seed=1)
        pid = pids_of(env)[0]
        os.kill(pid, signal.SIGSTOP)
        try:
            assert_ctrl_c_stops(lambda: env.step(FORWARD))
            os.kill(pid, signal.SIGCONT)
            assert env.step(FORWARD)[4]["frame"] == 1
            os.kill(pid, signal.SIGSTOP)
            assert_ctrl_c_stops(env.reset)
            assert_ctrl_c_stops(env.close)
        finally:
            os.kill(pid, signal.SIGCONT)
    wait_for(lambda: not is_running(pid))


def test_an_interrupted_step_of_many_frames_is_played_and_rewarded_with_the_next(store):
    with make(store=store, frame_skip=40, capture=False) as env:
        env.reset(seed=1)
        pid = pids_of(env)[0]
        os.kill(pid, signal.SIGSTOP)
        try:
            assert_ctrl_c_stops(lambda: env.step([0, 0.1, 0, 0, 0, 0]))
        finally:
            os.kill(pid, signal.SIGCONT)
        _, reward, *_, info = env.step([0] * 6)
    assert info["frame"] == 79
    assert scalar(store, "SELECT count(*) FROM frames WHERE move_forward > 0") == 40
    assert reward == pytest.approx(scalar(store, "SELECT total_reward FROM episodes"))


def test_the_reward_of_frames_that_were_played_in_a_seats_absence_is_not_lost(start_daemon):
    daemon = start_daemon("--no-capture", "--stall-timeout", 1)
    settings = {"server": daemon.address, "match": "yard", "match_size": 2}
    with make(**settings) as absent, make(**settings) as present:
        absent.reset(seed=1)
        absent.step(FORWARD)
        present.reset(seed=1)
        for _ in range(10):
            present.step(FORWARD)
        _, reward, *_, info = absent.step(FORWARD)
    assert info["frame"] >= 10
    sql = "SELECT sum(reward) FROM frames WHERE episode_id = ? AND sim_frame BETWEEN 1 AND ?"
    stored = scalar(daemon.store, sql, info["episode_id"], info["frame"])
    assert stored != 0 and reward == pytest.approx(stored)


def test_ctrl_c_stops_the_wait_for_a_silent_server():
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        assert_ctrl_c_stops(lambda: make(server=f"127.0.0.1:{silent.getsockname()[1]}"))


def test_a_pause_keeps_the_episode_after_the_server_has_given_up_on_a_hastier_client(start_daemon):
    daemon = start_daemon("--no-capture", "--grace", 0)
    with make(server=daemon.address) as env:
        env.reset(seed=1)
        env.step(FORWARD)
        hasty = make(server=daemon.address, timeout_s=1)
        hasty.reset(seed=2)
        hasty.step(FORWARD)
        sql = "SELECT seed FROM episodes WHERE status = 'incomplete'"
        assert wait_for(lambda: query(daemon.store, sql)) == [{"seed": 2}]
        assert env.step(FORWARD)[4]["frame"] == 1
        with hasty, pytest.raises(simtrace.SimTraceError, match="away for too long"):
            hasty.step(FORWARD)


VICTIM = """
import os, sys, simtrace
env = simtrace.SimTraceEnv(store=sys.argv[1])
env.reset(seed=1)
env.step([0] * 6)
status = env._batch._resources.daemon.status
if os.fork():
    print(status["pid"], *status["capture"]["worker_pids"], flush=True)
sys.stdin.read()
"""


def test_no_process_outlives_a_killed_python_even_if_its_forked_child_does(spawn, store):
    variables = os.environ | {"PYTHONPATH": str(ROOT / "client/python")}
    python = spawn(sys.executable, "-c", VICTIM, store, stdin=-1, env=variables)
    pids = python.stdout.readline().split()
    assert pids and all(map(is_running, pids))
    python.kill()
    wait_for(lambda: not any(map(is_running, pids)))
