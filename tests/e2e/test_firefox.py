"""The main path of the browser player in Firefox. test_browser.py has the rest, in Chromium."""

import itertools
import json
import platform
import shutil

import pytest

from firefox import firefox_player
from harness import query, scalar, simtrace_json, wait_for
from web_client import Gateway

HALL = """
function Build(World)
  World:SetDescription{ Title = "Hall", Goal = "Walk a few steps." }
  World:SetTimeLimit(600)
  World:AddStart(FVector(0, 0, 96))
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(4000, 4000, 20), Checker = 100 }
end
function CheckEnd(pawn)
  if pawn:GetLocation():Size() > 300 then return "goal" end
end
"""


@pytest.mark.skipif(
    not shutil.which("firefox-esr") and platform.freedesktop_os_release()["ID"] != "debian",
    reason="only Debian packages firefox-esr",
)
def test_a_person_plays_pauses_reloads_and_reaches_the_goal(
    spawn, store, start_daemon, tmp_path_factory
):
    world = tmp_path_factory.mktemp("world") / "hall.lua"
    world.write_text(HALL)
    start_daemon("--grace", 600)  # a busy machine may take long over the reload
    gateway = Gateway(spawn, store, "--no-capture", "--scenario", world)

    def frames(where):
        return scalar(store, f"SELECT count(*) FROM frames WHERE {where}")

    with firefox_player(tmp_path_factory.mktemp("profile")) as player:
        player.open(gateway.url + "#seed=3&episodes=1")
        player.wait_for_title("seed 3, ready")
        player.choose("picture", 360)  # it spares the processor
        assert player.text("menu-goal") == "Walk a few steps."
        player.screenshot("firefox-menu")
        player.take_mouse()

        steps = itertools.cycle([-2, 2])  # the pointer may not leave the window

        def has_aimed_and_fired():
            player.move_mouse(0, next(steps))
            player.click()
            return frames("fire_pressed") and frames("look_pitch != 0")

        wait_for(has_aimed_and_fired)
        player.tap("Escape")
        player.wait_for_title("paused")
        player.session.refresh()
        player.wait_for_title("seed 3, paused")
        player.take_mouse()
        player.key("KeyW", True)
        player.wait_for_phase("left")
        assert "Goal reached" in player.text() and "1 episode has been saved" in player.text()

    (episode,) = query(store, "SELECT * FROM episodes")
    assert [episode[name] for name in ("seed", "status", "end_reason")] == [3, "complete", "goal"]
    assert json.loads(episode["settings"])["raw_mouse"] in (True, False)
    assert simtrace_json("replay", store, "last", "--check")["exact"] == 1
