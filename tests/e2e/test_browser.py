"""The browser player in headless Chromium, through the real gateway and daemon."""

import base64
import json
import random
import time

import pytest
from lit_world import write_lit_world
from PIL import Image

from browser import chromium, requested_urls
from button_world import AIM, SPRINT, USE, WAVE, count_presses, write_button_world
from harness import BUILD, ROOT, SANITIZE_FLAGS, query, scalar, simtrace, simtrace_json, wait_for
from protocol_client import Client
from task_world import FIRST, SECOND
from tcp_relay import TcpRelay
from web_client import Gateway
from web_player import Player

WEB_BUILD = (ROOT / "build" if SANITIZE_FLAGS else BUILD) / "web"
# It spares the processor.
SMALL_PICTURE = """try { localStorage["simtrace-settings"] ??= '{"picture": 360}' } catch {}"""
MARKUP = '<b>bold</b> <img src="x" onerror="document.title=1"> &amp; naïve 同意'
STUDY = f'''
scenario = hall.lua
seeds = 41, 17
size = 32x18
instructions = """
Walk to the far end.
לכו עד הסוף.
<script>document.title = 2</script>
"""
consent = """
We record how you move.

{MARKUP}
"""
'''
# The goal is a short walk away, and too wide to miss.
HALL = """
function Build(World)
  World:AddStart(FVector(0, 0, 96))
  World:SetGoal(FVector(500, 0, 100), FVector(400, 2000, 400))
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(4000, 4000, 20), Checker = 100 }
  World:SpawnBox{ Location = FVector(900, 300 * math.random(), 90), Size = FVector(90, 90, 180) }
end
"""
GALLERY = """
function Build(World)
  World:AddStart(FVector(0, 0, 96))
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(900, 900, 20), Texture = "bricks" }
  World:SpawnBox{ Location = FVector(400, -200, 150), Size = FVector(50, 300, 300),
                  Texture = "noise.png" }
  World:SpawnMesh{ Mesh = "sail.obj", Scale = 100, Location = FVector(0, 0, 120),
                   Color = "#e03030" }
  World:SetDescription{ Title = "<i>画廊</i>", Goal = "<b>Look</b> &amp; 見て" }
  print("welcome")
end
"""


@pytest.fixture(scope="module")
def session():
    with chromium("--window-size=720,680") as browser:
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": SMALL_PICTURE})
        yield browser


@pytest.fixture
def player(session):
    session.get_log("browser")
    page = Player(session)
    yield page
    faults = [entry for entry in session.get_log("browser") if entry["level"] == "SEVERE"]
    session.get("about:blank")
    assert [entry for entry in faults if entry["source"] != "network"] == []


@pytest.fixture
def web(spawn, store):
    return lambda *flags: Gateway(spawn, store, *flags)


@pytest.fixture
def study(web, store, tmp_path):
    """A gateway, and one participant."""
    (tmp_path / "hall.lua").write_text(HALL)
    (tmp_path / "pilot.study").write_text(STUDY)
    gateway = web()
    simtrace("study", "new", store, tmp_path / "pilot.study")
    return gateway, *simtrace_json("study", "invite", store)


def get_ready(player, title_ending="ready"):
    player.wait_for_title(title_ending)
    player.take_mouse()


def frames(store, where="true"):
    return scalar(
        store, f"SELECT count(*) FROM frames JOIN episodes USING (episode_id) WHERE {where}"
    )


def assert_replays_exactly(store):
    replays = simtrace_json("replay", store, "--all", "--check")
    assert replays["exact"] == scalar(store, "SELECT count(*) FROM episodes")


def quit_from_menu(player):
    player.tap("Escape")
    player.press("quit")
    player.wait_for_phase("left")


def start_rounds(player):
    player.wait_for_phase("instructions")
    player.press("yes")
    if player.wait_for_phase("poor_link", "playing") == "poor_link":  # a busy machine
        player.press("no")


def left_of(player, words, index):
    """Where that character of some words in the page's text is drawn."""
    return player.run(
        "const text = document.getElementById('text').firstChild, range = new Range();"
        "const at = text.data.indexOf(arguments[0]) + arguments[1];"
        "range.setStart(text, at); range.setEnd(text, at + 1);"
        "return range.getBoundingClientRect().left",
        words,
        index,
    )


def latest_episode_key(store):
    return scalar(store, "SELECT coalesce(max(episode_key), 0) FROM episodes")


def play_round(player, store, number):
    def has_aimed_and_fired(own):
        player.move_mouse(0, -5)
        player.click()
        return frames(store, f"{own} AND fire_pressed") and frames(
            store, f"{own} AND look_pitch < 0"
        )

    def play():
        player.screenshot(f"round-{number}")
        own = f"episodes.episode_key > {latest_episode_key(store)} AND input_source = 'client'"
        wait_for(lambda: player.is_interrupted() or has_aimed_and_fired(own))
        player.walk_to_goal(key="z")  # as on a French keyboard

    player.wait_for_title(f"Round {number} of 2, ready")
    player.attempt_round(play)


def test_a_participant_consents_plays_reloads_and_finishes(player, study, store):
    gateway, person = study
    session = player.session
    requested_urls(session)

    player.open(person["link"])
    player.wait_for_phase("consent")
    player.screenshot("consent")
    assert session.current_url == f"{gateway.url}?study"
    assert player.text("text").strip() == f"We record how you move.\n\n{MARKUP}"
    assert player.run("return document.getElementById('text').children.length") == 0
    assert scalar(store, "SELECT count(consent) FROM participants") == 0
    player.press("yes")
    player.wait_for_phase("instructions")
    assert "<script>" in player.text("text")
    assert left_of(player, "ף.", 1) < left_of(player, "ף.", 0)  # the full stop ends a Hebrew line
    start_rounds(player)
    player.wait_for_title("Round 1 of 2, ready")
    player.choose("sensitivity", 1)
    player.screenshot("menu")
    play_round(player, store, 1)
    player.press("yes")
    player.wait_for_title("Round 2 of 2, ready")

    first_tab = session.current_window_handle
    session.switch_to.new_window("tab")
    player.open(person["link"])
    player.wait_for_phase("second_tab")
    assert "another tab" in player.text()
    session.close()
    session.switch_to.window(first_tab)

    session.refresh()
    start_rounds(player)
    play_round(player, store, 2)
    player.wait_for_phase("finished")
    player.screenshot("finished")
    code = player.text("code")
    assert (
        scalar(store, "SELECT participant FROM participants WHERE completion_code = ?", code)
        == person["participant"]
    )
    assert all(url.startswith((gateway.url, "data:", "about:")) for url in requested_urls(session))

    episodes = query(store, "SELECT * FROM episodes WHERE counted ORDER BY started_utc")
    assert [episode["seed"] for episode in episodes] == [41, 17]
    for episode in episodes:
        facts = [episode[name] for name in ("mode", "status", "end_reason", "client_name")]
        assert facts == ["human", "complete", "goal", person["participant"]]
        settings = json.loads(episode["settings"])
        assert [settings[name] for name in ("sensitivity", "view_width", "view_height")] == [
            2,
            640,
            360,
        ]
        assert settings["frame_rate"] > 0 and settings["ping_ms"] >= 0
    assert_replays_exactly(store)

    player.open(person["link"])
    player.wait_for_phase("used_up")
    assert player.text("code") == code


def test_a_new_tab_after_declining_and_a_server_that_stops(player, study, store):
    _, person = study
    session = player.session
    player.open(person["link"])
    player.wait_for_phase("consent")
    player.press("no")
    player.wait_for_phase("declined")

    first_tab = session.current_window_handle
    session.switch_to.new_window("tab")
    player.open(person["link"])
    player.wait_for_phase("consent")
    simtrace("stop", store)
    player.wait_for_title("The server has closed the connection")
    assert "Your place is kept" in player.text()
    session.close()
    session.switch_to.window(first_tab)
    assert scalar(store, "SELECT count(*) FROM episodes") == 0


def test_a_poor_link_a_reload_and_a_cut_within_a_round_and_a_revocation(player, study, store):
    gateway, person = study

    def begin():
        own = f"episodes.episode_key > {latest_episode_key(store)}"
        wait_for(lambda: player.is_interrupted() or player.click() or frames(store, own))

    def begin_and_pause():
        begin()
        player.tap("Escape")
        player.wait("/paused$|interrupted$/.test(document.title)")

    with TcpRelay(gateway.port, round_trip_s=0.4) as relay:
        player.open(person["link"].replace(gateway.url, relay.url))
        for phase in ("consent", "instructions"):
            player.wait_for_phase(phase)
            player.press("yes")
        player.wait_for_phase("poor_link")
        player.screenshot("poor-link")
        relay.round_trip_s = 0
        player.press("no")
        player.attempt_round(begin)

        player.session.refresh()
        start_rounds(player)
        player.wait_for_title("Round 1 of 2, ready")

        def is_told_of_cut():
            """False if a stall had ended the round just before."""
            player.attempt_round(begin_and_pause)
            relay.is_down = True
            relay.cut()
            player.wait("/connection lost$|Connecting$/.test(document.title)")
            was_in_game = "Connection lost" in player.text()
            relay.is_down = False
            player.wait_for_phase("interrupted")
            words = player.text()
            player.press("yes")
            return was_in_game and "the connection was lost" in words

        wait_for(is_told_of_cut)
        get_ready(player, "Round 1 of 2, ready")
        simtrace("revoke", store, person["participant"])
        player.wait_for_phase("revoked")
        assert "revoked" in player.text()
        assert not player.run("return document.pointerLockElement")
    attempts = query(store, "SELECT seed, counted, attempt FROM episodes ORDER BY episode_key")
    assert len(attempts) >= 2
    assert attempts == [{"seed": 41, "counted": 0, "attempt": i + 1} for i in range(len(attempts))]


def test_a_lost_lock_a_hidden_tab_and_a_cut_link_record_no_idle_choice(player, web, store):
    session = player.session
    with TcpRelay(web("--no-capture").port) as relay:
        player.open(relay.url + "#seed=5")
        get_ready(player)
        first_tab = session.current_window_handle
        standing = "mode = 'human' AND input_source = 'client' AND move_forward = 0"

        def carry_on():
            """The button alone starts the world again, and the key has been let go."""
            before = frames(store, standing)
            player.take_mouse()
            wait_for(lambda: frames(store, standing) > before)

        def assert_world_stands_still():
            """A running world stores frames about twice a second."""
            first_seen = {}

            def has_stood_still():
                now = time.monotonic()
                return now - first_seen.setdefault(frames(store), now) > 2

            wait_for(has_stood_still)
            assert scalar(store, "SELECT end_reason FROM episodes") is None

        wait_for(lambda: player.key("KeyW", True) or frames(store))
        player.run("document.exitPointerLock()")
        player.wait_for_title("paused")
        player.wait("$('menu-title').innerText === 'Paused' && $('settings').disabled")
        player.screenshot("paused")
        assert_world_stands_still()
        assert frames(store, standing) == 0
        assert "Fire" not in player.text("menu")

        # The key has stayed down all this time, and the button gets a double click.
        before = frames(store)
        player.run(
            "document.addEventListener('pointerlockchange',"
            " () => dispatchEvent(new MouseEvent('mousedown')), {once: true})"
        )
        player.take_mouse()
        wait_for(lambda: frames(store) > before)
        player.tap("Escape")
        player.key("KeyW", False)
        assert frames(store, standing) == 0

        carry_on()
        session.switch_to.new_window("tab")
        assert_world_stands_still()
        session.close()
        session.switch_to.window(first_tab)
        player.wait_for_title("paused")

        carry_on()
        relay.is_down = True
        relay.cut()
        player.wait_for_title("connection lost")
        wait_for(lambda: frames(store, "mode = 'human' AND input_source = 'filled'"))
        relay.is_down = False
        player.wait_for_title("playing")
        own = frames(store, "mode = 'human' AND input_source = 'client'")
        wait_for(lambda: frames(store, "mode = 'human' AND input_source = 'client'") > own + 30)

        player.tap("Escape")
        relay.is_down = True
        relay.cut()
        player.wait("$('menu-title').innerText === 'Connection lost'")
        player.press("quit")
        player.wait("$('menu-title').innerText === 'Waiting to save'")
        assert player.text("quit") == "Leave without saving"
        relay.is_down = False
        player.wait_for_phase("left")

    assert "1 episode has been saved" in player.text()
    (episode,) = query(store, "SELECT seed, status FROM episodes WHERE mode = 'human'")
    assert episode == {"seed": 5, "status": "complete"}
    assert frames(store, "mode = 'human' AND fire_pressed") == 0
    assert_replays_exactly(store)


def test_a_shared_match_goes_on_and_marks_the_frames_of_one_who_is_away(player, web, spawn, store):
    gateway = web("--no-capture")
    player.open(gateway.url + "#scenario=arena&match=friday&name=ada")
    get_ready(player)
    address = simtrace_json("status", store)["address"]
    flags = ["--scenario", "arena", "--match", "friday", "--pace", "realtime", "--episodes", 1]
    spawn(BUILD / "bin/simtrace", "bots", "--server", address, *flags)
    ada = "client_name = 'ada'"
    wait_for(lambda: frames(store))
    wait_for(lambda: player.key("KeyD", True) or frames(store, ada))
    player.screenshot("match")
    player.tap("Escape")
    player.wait("$('menu-title').innerText === 'You are away'")
    filled = frames(store, f"{ada} AND input_source = 'filled'")
    wait_for(lambda: frames(store, f"{ada} AND input_source = 'filled'") > filled + 30)
    quit_from_menu(player)
    assert frames(store, f"{ada} AND input_source = 'client' AND move_right != 1") == 0
    assert scalar(store, "SELECT count(DISTINCT match_id) FROM episodes") == 1
    assert scalar(store, "SELECT count(DISTINCT mode) FROM episodes") == 2


def test_a_reload_in_a_full_match_keeps_the_seat_and_the_next_match_keeps_the_world(
    player, web, store
):
    gateway = web("--no-capture", "--scenario", "maze")
    with Client(simtrace_json("status", store)["address"], timeout_s=3600) as other:
        seat = other.join(scenario="arena", params='{"pawns":2}', match="yard", pace="realtime")
        player.open(gateway.url + "#match=yard")
        get_ready(player)
        wait_for(lambda: player.key("KeyD", True) or frames(store))
        player.session.refresh()
        player.wait("$('menu-title').innerText === 'You are away'")
        player.take_mouse()
        player.key("KeyA", True)
        wait_for(lambda: frames(store, "move_right = -1"))
        player.key("KeyA", False)
        quit_from_menu(player)
        seat.abort()
    assert query(store, "SELECT scenario, status FROM episodes") == [
        {"scenario": "arena", "status": "complete"}
    ]
    assert_replays_exactly(store)

    player.open(gateway.url + "#match=yard")
    player.wait("$('menu-title').innerText === 'Arena'")
    assert player.text("menu-others").endswith(f"join at {gateway.url}#match=yard")


def test_play_goes_on_from_its_seed_after_a_reload_a_restart_and_a_stop(
    player, web, start_daemon, store
):
    def walk(seed):
        get_ready(player, f"seed {seed}, ready")
        before = frames(store)
        wait_for(lambda: player.tap("KeyW") or frames(store) > before)
        player.tap("Escape")

    daemon = start_daemon()
    player.open(web("--no-capture").url)
    player.wait("$('menu-title').innerText === 'Range' && $('worlds').offsetWidth")
    assert "yellow arch" in player.text("menu-goal")
    player.choose("world", "arena")
    player.wait("$('menu-others').innerText.endsWith('/#scenario=arena')")
    player.choose("world", "maze")
    player.wait("$('menu-title').innerText === 'Maze' && $('menu-others').hidden")
    walk(0)
    player.press("next")
    player.wait("history.state.progress.saved > 0")
    player.session.refresh()
    walk(1)

    daemon.kill()
    daemon = start_daemon()
    player.wait_for_phase("left")
    for words in ("1 episode has been saved", "cut short", "the server was restarted"):
        assert words in player.text()
    player.screenshot("restarted")
    player.press("yes")
    walk(1)

    daemon.stop()
    player.wait_for_phase("lost", "left")
    assert "2 episodes have been saved" in player.text() and "cut short" not in player.text()
    start_daemon()
    player.press("yes")
    player.wait_for_title("seed 2, ready")
    episodes = query(store, "SELECT scenario, seed, status FROM episodes ORDER BY started_utc")
    assert [tuple(episode.values()) for episode in episodes] == [
        ("maze", 0, "complete"),
        ("maze", 1, "incomplete"),
        ("maze", 1, "complete"),
    ]


def test_a_player_whose_link_is_revoked_is_told_what_became_of_their_play(player, web, store):
    web("--no-capture")
    player.open(simtrace_json("invite", store, "ada", "--link")["link"])
    get_ready(player)
    wait_for(lambda: player.click() or frames(store))
    simtrace("revoke", store, "ada")
    player.wait_for_phase("revoked")
    assert "What you played until now is kept" in player.text()
    wait_for(lambda: scalar(store, "SELECT status FROM episodes") == "complete")


def test_downloaded_meshes_and_textures_give_the_datasets_pixels(player, web, store, tmp_path):
    # Several chunks long.
    noise = Image.frombytes("RGB", (300, 200), random.Random(1).randbytes(300 * 200 * 3))
    noise.save(tmp_path / "noise.png")
    (tmp_path / "sail.obj").write_text("v 3 -1 -1\nv 3 -3 -1\nv 3 -2 1\nf 1 2 3\nf 3 2 1\n")
    (tmp_path / "gallery.lua").write_text(GALLERY)
    player.open(web("--scenario", tmp_path / "gallery.lua", "--size", "640x360").url + "#fov=97.5")
    player.wait_for_title("ready")
    assert player.text("menu-title") == "<i>画廊</i>"
    assert player.text("menu-goal") == "<b>Look</b> &amp; 見て"
    get_ready(player)
    wait_for(lambda: player.click() or frames(store))
    player.wait_for_title("playing")
    shown = player.picture()
    player.screenshot("gallery")
    quit_from_menu(player)

    assert scalar(store, "SELECT spec ->> 'fov_deg' FROM episodes") == 97.5
    with Image.open(next(store.glob("episodes/*/rgb/*.png"))) as recorded:
        # Each side of the crosshair, between the HUD's corners.
        for box in ((0, 100, 300, 300), (340, 100, 640, 300)):
            assert shown.crop(box).tobytes() == recorded.convert("RGB").crop(box).tobytes()
    assert len(set(shown.crop((0, 100, 300, 300)).getdata())) > 5000


def test_lamps_fog_a_pose_and_a_cut_out_give_the_workers_pixels(player, web, store, tmp_path):
    world = write_lit_world(tmp_path / "world", moves=False)
    player.open(web("--scenario", world, "--size", "640x360").url)
    get_ready(player)
    wait_for(lambda: player.click() or frames(store))
    player.wait_for_title("playing")
    shown = player.picture()
    quit_from_menu(player)

    with Image.open(max(store.glob("episodes/*/rgb/*.png"))) as recorded:
        for box in ((0, 100, 300, 300), (340, 100, 640, 300)):
            assert shown.crop(box).tobytes() == recorded.convert("RGB").crop(box).tobytes()


def test_a_gamepad_plays_without_the_mouse(player, web, store):
    player.open(web("--no-capture").url)
    player.wait_for_title("ready")
    player.run(
        "window.pad = {mapping: 'standard', axes: [0, 0, 0, 0], buttons: []};"
        "navigator.getGamepads = () => [null, pad]; pad.axes = [0, -1, 1, 0]"
    )
    player.wait("$('menu').hidden")
    wait_for(lambda: frames(store, "move_forward = 1 AND look_yaw > 0"))
    player.run("pad.axes = [0, 0, 0, 0]")

    # On a busy machine the server may fill the one frame that has the shot.
    def has_fired():
        for value in (0, 1):
            played = frames(store)
            player.run(f"pad.buttons[7] = {{value: {value}}}")
            wait_for(lambda: frames(store) > played + 30)  # noqa: B023
        return frames(store, "fire_pressed")

    wait_for(has_fired)
    player.run("navigator.getGamepads = () => []")
    quit_from_menu(player)
    assert frames(store, "fire_pressed") == 1


INSTRUCTIONS = f"""
function BeginPlay() World.OnPawnSpawned:Add(function(pawn) pawn:SetInstruction("{FIRST}") end) end
function CheckEnd(pawn) if pawn:WasPressed("use") then pawn:SetInstruction([[{SECOND}]]) end end
"""


def test_a_scenario_has_its_buttons_and_its_instruction_on_the_page(player, web, store, tmp_path):
    player.open(web("--no-capture", "--scenario", write_button_world(tmp_path, INSTRUCTIONS)).url)
    player.wait_for_title("ready")
    assert player.text("menu-instruction") == FIRST
    listed = "return [...document.querySelectorAll('.declared')].map((part) => part.textContent)"
    assert player.run(listed) == [
        *("open the café's <b>door</b>", "E", "look down the sights", "Right click"),
        *("sprint", "Shift", "wave", "1"),
    ]
    player.screenshot("buttons")
    player.take_mouse()
    player.key("ShiftRight", True, "Shift")
    wait_for(lambda: frames(store, f"buttons = {SPRINT}"))

    def presses():
        return [count_presses(store, bit) for bit in (USE, AIM, WAVE)]

    # On a busy machine the server may fill a frame that has a press.
    def counts_each_press():
        before = presses()
        for code in ("KeyE", "KeyE", "Digit1"):
            player.tap(code)
        player.click("right")
        own = frames(store, "input_source = 'client'")
        wait_for(lambda: frames(store, "input_source = 'client'") > own + 45)
        return [now - then for now, then in zip(presses(), before, strict=True)] == [2, 1, 1]

    wait_for(counts_each_press)
    wait_for(lambda: player.text("instruction") == SECOND)
    player.screenshot("instruction")
    use, aim, wave = presses()
    player.run(
        "window.pad = {mapping: 'standard', axes: [0, 0, 0, 0], buttons: []};"
        "navigator.getGamepads = () => [pad]; pad.buttons[1] = pad.buttons[5] = {value: 1}"
    )
    wait_for(lambda: presses() == [use, aim + 1, wave + 1])
    quit_from_menu(player)
    assert presses() == [use, aim + 1, wave + 1]
    assert count_presses(store, SPRINT) == 1
    assert frames(store, "fire_pressed") == 0
    assert_replays_exactly(store)


def test_what_a_browser_or_a_link_lacks_is_explained(player, web):
    gateway = web()
    for sabotage, words in {
        "delete window.WebAssembly": "no WebAssembly",
        "WebAssembly.validate = () => false": "SIMD",
        "delete window.WebSocket": "no WebSockets",
        "delete Element.prototype.requestPointerLock": "no pointer lock",
    }.items():
        command = player.session.execute_cdp_cmd
        script = command("Page.addScriptToEvaluateOnNewDocument", {"source": sabotage})
        player.open(gateway.url)
        command("Page.removeScriptToEvaluateOnNewDocument", script)
        player.wait_for_phase("unsupported")
        assert words in player.text()
    player.screenshot("unsupported")

    command("Network.enable", {})
    for file in ("menu.js", "player.wasm"):
        command("Network.setBlockedURLs", {"urls": [f"*/{file}"]})
        player.open(gateway.url)
        player.wait_for_phase("unloaded")
        command("Network.setBlockedURLs", {"urls": []})
        player.press("yes")
        player.wait_for_title("ready")

    for fragment, phase, words in [
        ("seed=-1", "bad_link", "seed must be a whole number from 0"),
        ("fov=180", "bad_link", "fov must be a number of degrees from 1 to 170"),
        ("match=" + "m" * 65, "bad_link", "match is longer than 64 bytes"),
        ("seed=1&scenaro=maze", "bad_link", 'the key "scenaro"'),
        ("invite%3Dsimtrace1abc", "lost", "cut short"),
        ("scenario=mazes", "left", "mazes"),
        ("invite=simtrace1abc", "lost", "does not work\nThis link is cut short"),
    ]:
        player.open(f"{gateway.url}#{fragment}")
        player.wait_for_phase(phase)
        player.screenshot(phase)
        assert words in player.text()
        if fragment in ("seed=-1", "scenario=mazes"):
            player.press("no")
            player.wait("$('menu-title').innerText === 'Range' && $('worlds').offsetWidth")


@pytest.mark.parametrize("keys", ["match=yard&scenario=mazes", "match=yard&fov=180"])
def test_a_reload_stays_in_the_world_that_was_chosen_instead_of_the_links(player, web, keys):
    gateway = web("--no-capture")
    player.open(f"{gateway.url}#{keys}&name=left+desk")
    player.wait_for_phase("left", "bad_link")
    player.press("no")
    player.wait("$('menu-title').innerText === 'Range' && $('worlds').offsetWidth")
    player.choose("world", "maze")
    player.wait("$('menu-title').innerText === 'Maze'")
    assert player.session.current_url == f"{gateway.url}#name=left+desk"
    player.session.refresh()
    player.wait("$('menu-title').innerText === 'Maze' && $('worlds').offsetWidth")
    assert not player.text("menu-others")


def data_url(kind, path):
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def test_webassembly_gives_the_pinned_hashes(player):
    player.session.get("about:blank")
    player.session.set_script_timeout(600)
    printed = player.run(
        """
        const program = new (await import(arguments[0])).Program();
        let printed = "";
        await program.load(arguments[1], {}, (text) => (printed += text));
        program.exports._start();
        return printed;
        """,
        data_url("text/javascript", ROOT / "client/web/page/wasm.js"),
        data_url("application/wasm", WEB_BUILD / "golden.wasm"),
    )
    assert printed == (ROOT / "server/golden/hashes.txt").read_text()
