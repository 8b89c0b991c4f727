"""`simtrace play` in a real window, under scripted key, mouse and gamepad events."""

import json
import os
import shutil
import signal

import numpy as np
import pytest

from button_world import AIM, SPRINT, USE, WAVE, count_presses, write_button_world
from desktop import HEIGHT, WIDTH, without_display
from harness import BUILD, ROOT, SIMTRACE, query, run, scalar, simtrace, simtrace_json, wait_for
from relay import Relay


def count_frames(store, condition="1"):
    return scalar(store, f"SELECT count(*) FROM frames WHERE {condition}")


def wait_for_frame(store, condition):
    wait_for(lambda: count_frames(store, condition))


def start_walking(desktop, store, *arguments):
    """Returns a window in which the D key is held, once that is being recorded."""
    window = desktop.open("play", *arguments, "--no-capture")
    desktop.xdotool("keydown d")
    wait_for_frame(store, "move_right = 1")
    return window


def test_keys_and_mouse_are_recorded_and_replay_exactly(desktop, store):
    window = desktop.open("play", store, "--seed", 7, "--tag", "scripted", "--size", "32x18")
    desktop.xdotool("keydown w")
    wait_for_frame(store, "move_forward = 1")
    desktop.xdotool("keyup w key a key space")
    # Each tap and click is far shorter than a frame, and Esc follows the last at once.
    desktop.xdotool("mousemove_relative 100 50 mousemove_relative 200 250")
    desktop.xdotool("click --repeat 3 --delay 1 1 key Escape")
    (result,) = window.result()["results"]

    (episode,) = query(store, "SELECT * FROM episodes")
    assert result == {key: episode[key] for key in result}
    assert (episode["mode"], episode["pace"], episode["seed"]) == ("human", "realtime", 7)
    assert (episode["status"], episode["end_reason"]) == ("complete", "manual_abort")
    assert (episode["client_name"], episode["tag"]) == ("player", "scripted")
    assert (episode["shots_fired"], episode["shots_hit"]) == (3, 3)
    settings = json.loads(episode["settings"])
    assert (settings["view_width"], settings["view_height"]) == (WIDTH, HEIGHT)
    assert settings["raw_mouse"] is True

    assert count_frames(store, "jump_pressed") == 1
    assert count_frames(store, "move_right = -1") >= 1
    for shot in query(store, "SELECT yaw_deg, pitch_deg FROM frames WHERE fire_pressed"):
        assert shot == pytest.approx({"yaw_deg": 30, "pitch_deg": 330}, abs=1e-3)
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1
    simtrace("validate", store)


def test_a_mouse_that_reports_many_times_a_millisecond_loses_no_motion(desktop, store):
    window = start_walking(desktop, store, store)
    desktop.xdotool("mousemove_relative 3 0 " * 200 + "mousemove_relative 0 7 click 1")
    window.quit()
    (shot,) = query(store, "SELECT yaw_deg, pitch_deg FROM frames WHERE fire_pressed")
    assert shot == pytest.approx({"yaw_deg": 60, "pitch_deg": 359.3}, abs=1e-3)


def test_nothing_is_recorded_until_the_player_acts(desktop, store):
    window = desktop.open("play", store, "--no-capture")
    desktop.xdotool("mousemove 9 9 key r")
    window.wait_for_title("seed 1, ready")
    assert window.quit() == {
        "episodes": 0,
        "frames": 0,
        "filled_frames": 0,
        "next_seed": 1,
        "results": [],
    }
    assert query(store, "SELECT * FROM episodes") == []


def test_r_goes_to_the_next_seed_until_the_episodes_are_played(desktop, store, start_daemon):
    start_daemon("--max-seats", 1)
    flags = ["--episodes", 2, "--seed", 5, "--sensitivity", 2, "--invert", "--name", "tester"]
    window = desktop.open("play", store, *flags, "--no-capture")
    for seed in (5, 6):
        window.wait_for_title(f"seed {seed}, ready")
        desktop.xdotool("click 1")
        window.wait_for_title("playing")
        desktop.xdotool("mousemove_relative 50 100 key r")
    assert window.result()["next_seed"] == 7

    episodes = query(
        store,
        "SELECT seed, client_name, settings ->> 'sensitivity' AS sensitivity, shots_fired, "
        "round(yaw_deg, 2) AS yaw, round(pitch_deg, 2) AS pitch FROM episodes JOIN frames "
        "USING (episode_id) WHERE sim_frame = frame_count - 1 ORDER BY seed",
    )
    same = {"client_name": "tester", "sensitivity": 2, "shots_fired": 0, "yaw": 10, "pitch": 20}
    assert episodes == [{"seed": 5, **same}, {"seed": 6, **same}]


def test_a_key_held_from_the_last_episode_does_not_start_the_next(desktop, store):
    window = desktop.open("play", store, "--no-capture")
    desktop.xdotool("keydown s")
    window.wait_for_title("seed 1, ready")
    assert [result["end_reason"] for result in window.quit()["results"]] == ["fell"]


def test_keys_go_by_position(desktop, store):
    run("setxkbmap", "fr", env=desktop.env)
    window = desktop.open("play", store, "--no-capture")
    desktop.xdotool("keydown z keydown q")
    wait_for_frame(store, "move_forward = 1 AND move_right = -1")
    window.quit()


def test_without_the_focus_the_world_pauses_keys_are_let_go_and_a_double_click_is_no_shot(
    desktop, store
):
    window = start_walking(desktop, store, store)
    desktop.xdotool(f"windowunmap {window.id}")
    window.wait_for_title("paused")
    desktop.xdotool(f"keyup d windowmap --sync {window.id} windowfocus --sync {window.id}")
    desktop.xdotool("mousemove 200 100 click --repeat 2 --delay 1 1")
    wait_for_frame(store, "move_right = 0")
    window.quit()
    assert count_frames(store, "fire_pressed") == 0
    assert count_frames(store, "look_yaw != 0") == 0


def test_a_window_resized_before_the_start_is_filled_and_its_size_is_kept(desktop, store):
    window = desktop.open("play", store, "--no-capture")
    desktop.xdotool(f"windowsize --sync {window.id} 401 227")
    wait_for(lambda: not desktop.screenshot()[227:].any() and desktop.screenshot()[226, 400].any())

    def size_of_next_episode():
        desktop.xdotool("key w key r")
        sizes = query(store, "SELECT settings ->> 'view_width' AS width FROM episodes")
        return {"width": 401} in sizes

    wait_for(size_of_next_episode)
    window.quit()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_saves_the_episode(desktop, store, signal_number):
    window = start_walking(desktop, store, store)
    window.process.send_signal(signal_number)
    assert window.result()["episodes"] == 1
    assert query(store, "SELECT status, end_reason FROM episodes") == [
        {"status": "complete", "end_reason": "manual_abort"}
    ]


def open_with_pad(desktop, tmp_path, *arguments):
    """Returns the window, and a function that sends lines to virtual_pad.c."""
    flags = run("pkg-config", "--cflags", "--libs", "sdl2").stdout.split()
    shim, pipe = tmp_path / "pad.so", tmp_path / "pad"
    run("cc", "-shared", "-fPIC", ROOT / "tests/e2e/virtual_pad.c", "-o", shim, *flags)
    os.mkfifo(pipe)
    window = desktop.open(
        *("play", *arguments, "--no-capture"),
        LD_PRELOAD=str(shim),
        VIRTUAL_PAD=str(pipe),
        ASAN_OPTIONS=os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
    )
    return window, lambda *lines: pipe.write_text("".join(f"{line}\n" for line in lines))


def test_a_scenarios_buttons_are_pressed_by_key_mouse_and_gamepad(desktop, store, tmp_path):
    window, work = open_with_pad(
        desktop, tmp_path, store, "--scenario", write_button_world(tmp_path)
    )
    window.wait_for_title("ready")
    desktop.xdotool("keydown shift")
    wait_for(lambda: count_frames(store, f"buttons = {SPRINT}") > 3)
    work("plug", "button 2 1")  # the left face button
    wait_for_frame(store, f"buttons = {SPRINT | USE}")
    work("button 2 0", "button 10 1")  # the right shoulder
    wait_for_frame(store, f"buttons = {SPRINT | WAVE}")
    work("unplug")
    desktop.xdotool("keyup shift")
    wait_for_frame(store, "buttons = 0")
    # Each tap is far shorter than a frame. `wave` has no Key, and so has the first that is free.
    desktop.xdotool("key --delay 10 e e e 1 q click 3")
    window.quit()
    assert [count_presses(store, bit) for bit in (USE, AIM, SPRINT, WAVE)] == [4, 1, 1, 2]
    assert count_frames(store, "fire_pressed") == 0
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1


TASK = """
function Build(World)
  World:AddStart(FVector(0, 0, 96))
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(9000, 9000, 20) }
  World:AddButton("use", { Key = "E" })
  World:AddObservation("keys")
end
function CheckEnd(pawn)
  if pawn:GetHealth() > 0 then GameMode:RecordEvent("carrying", {}, pawn) end
  if not pawn:WasPressed("use") then return end
  if pawn:GetHealth() > 0 then return "escaped", { Success = true } end
  pawn:SetHealth(70)
  pawn:SetObservation("keys", 123)
  pawn:SetInstruction("Fetch the red key")
end
"""


def test_the_hud_shows_a_tasks_instruction_health_observations_events_and_success(
    desktop, store, tmp_path
):
    def pixels_of(color, place):
        return (desktop.screenshot()[place] == color).all(axis=2).sum()

    text, good = (232, 236, 242), (104, 220, 140)
    caption, health, observations = np.s_[-30:, 200:-200], np.s_[-40:, :150], np.s_[55:80, -100:]
    result, event = np.s_[25:65, 200:-200], np.s_[-40:, -150:]
    (tmp_path / "task.lua").write_text(TASK)
    window = start_walking(desktop, store, store, "--scenario", tmp_path / "task.lua")
    wait_for(lambda: pixels_of(text, observations))
    before = pixels_of(text, observations)
    assert pixels_of(text, caption) == pixels_of(text, health) == pixels_of(good, result) == 0
    assert pixels_of(text, event) == 0
    desktop.xdotool("key e")
    wait_for(lambda: all(pixels_of(text, place) for place in (caption, health, event)))
    assert pixels_of(text, observations) > before
    desktop.xdotool("keyup d key e")
    wait_for(lambda: pixels_of(good, result))
    assert window.quit()["results"][0]["end_reason"] == "escaped"


def test_a_gamepad_plugged_in_later_plays(desktop, store, tmp_path):
    window, work = open_with_pad(desktop, tmp_path, store, "--dead-zone", 0.2, "--episodes", 1)
    # A drifting stick neither starts the world nor keeps Y from skipping its seed.
    work("plug", "axis 5 -32768", "axis 2 5000", "axis 3 -3000", "button 3 1", "button 3 0")
    window.wait_for_title("seed 1, ready")
    work("axis 0 19660")
    wait_for_frame(store, "abs(move_right - 0.5) < 0.001")
    assert count_frames(store, "look_yaw != 0 OR look_pitch != 0") == 0
    work("button 0 1", "button 0 0", *(f"axis 5 {pull}" for pull in (9000, -2000, 9000, -32768)))
    work("axis 3 0", "axis 2 32767")
    wait_for_frame(store, "look_yaw > 0")
    work("unplug")
    wait_for_frame(store, "sim_frame > 0 AND move_right = 0 AND look_yaw = 0")
    window.quit()
    assert count_frames(store, "jump_pressed") == count_frames(store, "fire_pressed") == 1


def test_an_invited_player_is_recorded_under_the_invites_name(desktop, store, start_daemon, invite):
    flags = ["--invite", invite("tester"), "--server", start_daemon("--require-invites").address]
    start_walking(desktop, store, *flags).quit()
    assert "--watch" in simtrace("watch", *flags, status=1, env=desktop.env).stderr
    assert scalar(store, "SELECT client_name FROM episodes") == "tester"

    assert desktop.open("play", store).quit()["episodes"] == 0

    simtrace("revoke", store, "tester")
    assert "invite" in simtrace("play", *flags, status=1, env=desktop.env).stderr


def test_a_short_outage_is_shown_and_does_not_end_the_episode(desktop, store, start_daemon):
    with Relay(start_daemon().port) as relay:
        window = start_walking(desktop, store, "--server", relay.address)
        relay.outage = True
        window.wait_for_title("connection lost")
        relay.outage = False
        window.wait_for_title("seed 0, playing")
        desktop.xdotool("key space")
        wait_for_frame(store, "jump_pressed")
        (result,) = window.quit()["results"]
    assert 0 < result["filled_frames"] < result["frame_count"]
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1


def test_a_second_escape_leaves_a_server_that_is_out_of_reach(desktop, store, start_daemon):
    with Relay(start_daemon("--grace", 3600).port) as relay:
        window = start_walking(desktop, store, "--server", relay.address)
        relay.outage = True
        window.wait_for_title("connection lost")
        connections = len(relay.clients)
        desktop.xdotool("key Escape key Escape")
        assert "out of reach" in window.result(status=1)["error"]
    # Waiting for the server would have meant a new socket every two seconds.
    assert len(relay.clients) <= connections + 1


@pytest.mark.parametrize(("how", "saved", "words"), [("stop", 1, "stop"), ("kill", 0, "lost")])
def test_a_server_that_goes_away_is_reported(desktop, store, start_daemon, how, saved, words):
    daemon = start_daemon()
    window = start_walking(desktop, store, "--server", daemon.address)
    getattr(daemon, how)()
    result = window.result(status=1)
    assert result["episodes"] == saved and words in result["error"]
    assert result["error"].endswith(f"carry on with: --seed {saved}")


def test_the_servers_refusal_is_passed_on(desktop, store):
    result = simtrace("play", store, "--scenario", "nonesuch", status=2, env=desktop.env)
    assert "nonesuch" in result.stderr


@pytest.mark.parametrize("display", [{}, {"DISPLAY": "nonsense"}])
def test_without_a_display_it_says_so_and_makes_no_store(store, display):
    result = simtrace("play", store, "--json", status=1, env={**without_display(), **display})
    assert "on a desktop" in json.loads(result.stdout)["error"]
    assert result.stderr.startswith("simtrace: ") and not store.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "say where"),
        (["runs", "--server", "127.0.0.1:1"], "say where"),
        (["runs", "--window", "big"], "--window takes WxH"),
        (["runs", "--dead-zone", 1], "--dead-zone"),
        (["runs", "--no-capture", "--size", "64x64"], "--no-capture"),
    ],
)
def test_a_wrong_call_is_refused(arguments, words, tmp_path):
    assert words in simtrace("play", *arguments, status=2, cwd=tmp_path).stderr


def test_only_the_player_links_a_window_system(tmp_path):
    assert "libSDL2" in run("ldd", BUILD / "bin/simtrace-play").stdout
    for name in ("bin/simtrace", "bin/simtraced", "bin/simtrace-capture", "lib/libsimtrace.so"):
        libraries = run("ldd", BUILD / name).stdout
        assert not any(word in libraries for word in ("SDL", "libX", "wayland")), name

    for command in ("play", "watch"):
        assert f"simtrace {command}" in simtrace(command, "--help", env=without_display()).stdout
    assert "SDL2" in run(shutil.copy(SIMTRACE, tmp_path), "play", "runs", status=1).stderr
