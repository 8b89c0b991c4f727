"""`simtrace watch` in a real window, under scripted key and mouse events."""

import subprocess

import numpy as np
import pytest
from lit_world import write_lit_world
from PIL import Image

from button_world import write_button_world
from desktop import HEIGHT, WIDTH, without_display
from harness import PATIENCE_S, SIMTRACE, query, scalar, simtrace, tamper, wait_for
from unreal_folder import make_unreal_folder


@pytest.fixture
def episodes(store):
    simtrace("collect", store, "--episodes", 4, "--noise", 0.5, "--no-capture", "--fov", 70)
    return query(store, "SELECT episode_id, seed, frame_count FROM episodes ORDER BY episode_id")


def rendered(store, episode_id, frame, folder):
    simtrace("render", store, episode_id, folder, "--size", f"{WIDTH}x{HEIGHT}", "--every", frame)
    return [np.asarray(Image.open(folder / f"{kind}/{frame:06d}.png")) for kind in ("rgb", "depth")]


def wait_until_shown(desktop, picture):
    wait_for(lambda: np.array_equal(desktop.screenshot(), picture))


@pytest.mark.parametrize("kind", [None, "bundle", "episodes"])
def test_a_paused_frame_is_the_datasets_picture(desktop, store, episodes, tmp_path, kind):
    source, episode_id = store, episodes[2]["episode_id"]
    if kind:
        source = tmp_path / "export"
        simtrace("export", kind, store, source)
    window = desktop.open("watch", source, episode_id, "--paused", "--frame", 100)
    desktop.xdotool("key i")
    wait_until_shown(desktop, rendered(store, episode_id, 100, tmp_path / "drawn")[0])
    assert window.quit() == {"episodes": 1, "episode_id": episode_id, "frame": 100}


def test_a_lit_and_animated_frame_is_the_datasets_picture(desktop, store, tmp_path):
    world = write_lit_world(tmp_path / "world")
    simtrace(
        "collect", store, "--scenario", world, "--bot", "expert", "--episodes", 1, "--no-capture"
    )
    desktop.open("watch", store, "last", "--paused", "--frame", 10)
    desktop.xdotool("key i")
    wait_until_shown(desktop, rendered(store, "last", 10, tmp_path / "drawn")[0])


def test_the_depth_view_the_free_camera_and_the_help(desktop, store, episodes, tmp_path):
    rgb, depth = rendered(store, episodes[0]["episode_id"], 60, tmp_path / "drawn")
    window = desktop.open("watch", store, "--paused", "--frame", 60)
    desktop.xdotool("key i key v")
    wait_for(lambda: np.array_equal(~desktop.screenshot().any(axis=2), depth == 0))
    brightness = desktop.screenshot().astype(int).sum(axis=2)
    assert np.corrcoef(brightness[depth > 0], depth[depth > 0])[0, 1] < -0.95

    desktop.xdotool("key shift+v key h")
    wait_for(lambda: 0.5 < (desktop.screenshot() == rgb).mean() < 0.9)
    desktop.xdotool("key h key f")
    wait_for(lambda: (desktop.screenshot() == rgb).mean() < 0.5)
    # Looking straight down, it rises until no surface is near enough to be shaded.
    desktop.xdotool("mousemove_relative 0 900 key v keydown shift keydown e")
    wait_for(lambda: 0 < desktop.screenshot()[HEIGHT // 2, WIDTH // 2].sum() < 200)
    desktop.xdotool("keyup e keyup shift key shift+v key f")
    wait_until_shown(desktop, rgb)
    assert window.quit()["frame"] == 60


def test_each_sensor_has_a_view_of_its_own(desktop, store, tmp_path):
    options = ["--scenario", "house", "--bot", "expert", "--episodes", 1, "--no-capture"]
    simtrace("collect", store, *options)
    size = ["--size", f"{WIDTH}x{HEIGHT}", "--every", 1, "--frames", "30:31"]
    simtrace("render", store, "last", tmp_path / "drawn", *size, "--sensors", "rgb,normals")
    normals = np.load(tmp_path / "drawn/normals/000030.npy")
    colours = (127.5 + 127.5 * normals * (1, -1, -1)) * normals.any(axis=2, keepdims=True)
    desktop.open("watch", store, "last", "--paused", "--frame", 30, "--sensor", "normals")
    desktop.xdotool("key i")
    wait_for(lambda: np.abs(desktop.screenshot() - colours).max() < 1.01)

    # Flow, its mask, classes, objects and rays. The poses are lines of the HUD, over RGB.
    rgb = np.asarray(Image.open(tmp_path / "drawn/rgb/000030.png"))
    shown = [rgb, desktop.screenshot()]
    for _ in range(5):
        desktop.xdotool("key v")
        wait_for(lambda: not any(np.array_equal(desktop.screenshot(), each) for each in shown))
        shown.append(desktop.screenshot())
    desktop.xdotool("key v")
    wait_until_shown(desktop, rgb)


def test_the_panel_lights_a_scenarios_button_while_it_is_down(desktop, store, tmp_path):
    game = desktop.open("play", store, "--no-capture", "--scenario", write_button_world(tmp_path))
    game.wait_for_title("ready")
    desktop.xdotool("key e")
    released = "SELECT 1 FROM frames a JOIN frames b WHERE a.buttons AND b.sim_frame > a.sim_frame"
    wait_for(lambda: query(store, released))
    game.quit()
    ((frame,),) = (
        row.values() for row in query(store, "SELECT sim_frame FROM frames WHERE buttons")
    )
    window = desktop.open("watch", store, "--paused", "--frame", frame)

    def is_lit():
        return (desktop.screenshot()[HEIGHT - 26, 353] == (96, 190, 255)).all()

    wait_for(is_lit)
    desktop.xdotool("key period")
    wait_for(lambda: not is_lit())
    window.quit()


def test_step_seek_speed_and_pause(desktop, store, episodes):
    count = episodes[0]["frame_count"]
    window = desktop.open("watch", store, "--paused")
    for events, title in [
        ("key period key period key period key comma", "frame 2"),
        ("key Right key Right key Left", "frame 32"),
        ("key End key period", f"frame {count - 1}"),
        ("key Home key Left", "frame 0"),
        (f"mousemove {WIDTH // 2} {HEIGHT - 8} click 1", f"frame {count // 2}"),
        ("key Down key Down key Down key space", "playing at 0.125x"),
        ("key Up " * 9, f"frame {count - 1}"),
        ("key Down " * 8 + "key space", "playing at 0.0625x"),
    ]:
        desktop.xdotool(events)
        window.wait_for_title(title)
    assert window.quit()["frame"] < count - 1


def test_next_and_previous_keep_to_where_and_get_past_a_damaged_episode(desktop, store, episodes):
    first, _, damaged, last = (episode["episode_id"] for episode in episodes)
    tamper(store, "UPDATE episodes SET frame_count = 9999 WHERE episode_id = ?", damaged)
    where = f"seed != {episodes[1]['seed']}"
    window = desktop.open("watch", store, "--where", where, "--paused")
    for key, title in [
        ("p", f"{last}, frame 0"),
        ("n", f"{first}, frame 0"),
        ("n", f"{damaged}, cannot be shown"),
        ("n", f"{last}, frame 0"),
    ]:
        desktop.xdotool(f"key {key}")
        window.wait_for_title(title)
    assert window.quit()["episode_id"] == last
    assert "9999" in simtrace("watch", store, damaged, status=1, env=desktop.env).stderr


def test_an_unreal_folder_shows_its_own_images(desktop, tmp_path):
    folder = make_unreal_folder(tmp_path)
    (folder / "rgb/000006.png").write_bytes(b"damaged")
    window = desktop.open("watch", folder, "--paused", "--frame", 7)
    desktop.xdotool("key i key f key comma key comma")
    stored = np.asarray(Image.open(folder / "rgb/000003.png").convert("RGB"))
    wait_until_shown(desktop, stored.repeat(2, axis=0).repeat(2, axis=1))
    assert window.quit()["frame"] == 5


def test_it_follows_one_live_episode_after_another(desktop, store, start_daemon, spawn):
    daemon = start_daemon("--no-capture")
    window = desktop.open("watch", "--server", daemon.address)
    window.wait_for_title("waiting")
    for seed in (3, 4):
        flags = ["--episodes", 1, "--seed", seed, "--pace", "realtime"]
        bot = spawn(SIMTRACE, "bots", "--server", daemon.address, *flags, stderr=subprocess.PIPE)
        wait_for(lambda seed=seed: f"_s{seed}_" in window.title())
        views = set()
        wait_for(
            lambda views=views: views.add(desktop.screenshot()[-1].tobytes()) or len(views) > 3
        )
        # A third signal would kill it, and the window would stay with the seat that it left.
        bot.terminate()
        bot.stderr.readline()
        bot.terminate()
        bot.wait(PATIENCE_S)
    last = wait_for(lambda: scalar(store, "SELECT max(episode_id) FROM episodes WHERE seed = 4"))
    assert window.quit() == {"episodes": 2, "episode_id": last}

    result = simtrace("watch", "--server", daemon.address, "episode_x", status=2, env=desktop.env)
    assert "episode_x is not running" in result.stderr


def test_next_and_previous_go_through_the_running_episodes(desktop, start_daemon):
    server = ["--server", start_daemon("--no-capture").address]
    for seed in (5, 6, 7):
        desktop.open("play", *server, "--seed", seed)
    window = desktop.open("watch", *server)
    wait_for(lambda: "_s7_" in window.title())
    for key, seed in [("p", 6), ("n", 7), ("n", 5)]:
        desktop.xdotool(f"key {key}")
        wait_for(lambda seed=seed: f"_s{seed}_" in window.title())
    assert window.quit()["episodes"] == 4


def test_what_cannot_be_watched_is_refused(store, episodes):
    for arguments, status, words in [
        ([], 2, "say what to watch"),
        ([store / "nonesuch"], 2, "nonesuch"),
        ([store, "episode_x"], 2, "episode_x"),
        ([store, "--where", "seed > 9"], 1, "no episode that meets --where"),
        ([store, "last", "--where", "seed > 9"], 2, "does not meet --where"),
        ([store, "--frame", 9999], 2, "--frame must be less than"),
        ([store, "--speed", 0], 2, "--paused"),
        (["--server", "127.0.0.1:1", "--paused"], 2, "for stored episodes"),
        ([store], 1, "no display"),
    ]:
        result = simtrace("watch", *arguments, status=status, env=without_display())
        assert words in result.stderr
