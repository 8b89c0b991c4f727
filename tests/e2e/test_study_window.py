"""A study in the window of `simtrace play`, under scripted key and mouse events."""

import json
import re

from desktop import HEIGHT, WIDTH
from harness import query, scalar, simtrace, simtrace_json, wait_for
from participant import CONSENT, Participant, add_study, enrol, status_of
from relay import Relay

PLATFORM = [
    "platform_id = workerId",
    "decline_text = Please return it.",
    "completion_url = http://127.0.0.1:9/{platform_id}/{code}",
]


def run_to_goal(window, title):
    """A busy machine may interrupt the round first."""
    while True:
        window.wait_for_title(f"{title}, ready")
        window.desktop.xdotool("keydown w")
        ending = wait_for(lambda: re.search("Goal reached|Thank you|interrupted", window.title()))
        window.desktop.xdotool("keyup w")
        if ending[0] != "interrupted":
            return
        go_on(window, title)


def go_on(window, title):
    wait_for(lambda: window.desktop.xdotool("key r") or window.title().endswith(f"{title}, ready"))


def test_a_study_is_played_in_two_sittings(desktop, store, start_daemon):
    daemon = start_daemon()
    add_study(store, "seeds = 8, 3", "capture = no", "instructions = Hold W.", *PLATFORM)
    (made,) = simtrace_json("study", "invite", store, "--url", "https://lab.example.org/")
    play = [
        "play",
        "--invite",
        made["link"] + "?workerId=A1",
        "--server",
        daemon.address,
        "--seed",
        50,
    ]

    window = desktop.open(*play)
    window.wait_for_title("Consent")
    desktop.xdotool("key space key n")
    window.wait_for_title("You have not agreed")
    desktop.xdotool("key Escape")
    output, errors = window.process.communicate()
    assert json.loads(output)["study"] == "declined"
    assert CONSENT in errors and "Please return it." in errors

    window = desktop.open(*play)
    window.wait_for_title("Consent")
    desktop.xdotool("key i")
    window.wait_for_title("Instructions")
    desktop.xdotool("key space")
    pass_the_check(window)
    window.wait_for_title("Round 1 of 2, ready")
    desktop.xdotool("key r")
    run_to_goal(window, "Round 1 of 2")
    desktop.xdotool("click 1 key space key w")
    wait_for(lambda: "Round 1 of 2: Goal reached in" in window.title())
    go_on(window, "Round 2 of 2")
    desktop.xdotool("key s")
    wait_for(lambda: scalar(store, "SELECT count(*) FROM episodes WHERE study_round = 2"))
    desktop.xdotool("key r")
    assert window.quit()["study"] == "left"

    window = desktop.open(*play)
    window.wait_for_title("Welcome back")
    desktop.xdotool("key space")
    pass_the_check(window)
    run_to_goal(window, "Round 2 of 2")
    window.wait_for_title("Thank you")
    code = window.quit()["completion_code"]
    assert code == scalar(store, "SELECT completion_code FROM participants")
    window = desktop.open(*play)
    window.wait_for_title("This link is used up")
    assert window.quit()["completion_url"] == f"http://127.0.0.1:9/A1/{code}"

    episodes = query(store, "SELECT * FROM episodes WHERE counted ORDER BY episode_key")
    assert [row["seed"] for row in episodes] == [8, 3] and episodes[1]["attempt"] > 1
    settings = json.loads(episodes[0]["settings"])
    assert (settings["view_width"], settings["view_height"]) == (WIDTH, HEIGHT)
    assert settings["sensitivity"] > 0 and settings["frame_rate"] > 0 and settings["ping_ms"] >= 0
    assert simtrace_json("replay", store, "--all", "--check")["exact"] >= 3
    daemon.stop()


def pass_the_check(window):
    """On a busy machine even loopback may be found poor."""
    wait_for(lambda: window.title().endswith(("poor", "ready")))
    window.desktop.xdotool("key n")


def test_a_second_window_a_poor_link_and_a_revoked_one_are_explained(desktop, store, start_daemon):
    daemon = start_daemon()
    add_study(store, "seeds = 1", "capture = no")
    (file,) = enrol(store)
    with Relay(daemon.port) as relay:
        with Participant(file, daemon).agree():
            window = desktop.open("play", "--invite", file, "--server", relay.address)
            window.wait_for_title("This link is already open")
        window.wait_for_title("Instructions")
        relay.outage = True
        desktop.xdotool("key space")
        window.wait_for_title("Your connection is poor")
        relay.outage = False
        desktop.xdotool("key n")
        window.wait_for_title("Round 1 of 1, ready")
        simtrace_json("revoke", store, file.name)
        window.wait_for_title("This link no longer works")
        desktop.xdotool("key Escape")
        assert window.result(status=1)["study"] == "revoked"
    assert status_of(store, file)["episodes"] == 0


def test_a_link_without_its_invite_is_refused_and_an_escaped_one_works(
    desktop, store, start_daemon
):
    server = "--server", start_daemon().address
    add_study(store, "seeds = 8", "capture = no")
    (made,) = simtrace_json("study", "invite", store, "--url", "http://127.0.0.1:7431/")
    cut = made["link"].partition("#")[0]
    refused = simtrace("play", "--invite", cut, *server, status=2, env=desktop.env)
    assert "holds no invite" in refused.stderr
    escaped = made["link"].replace("#", "%23")
    desktop.open("play", "--invite", escaped, *server).wait_for_title("Consent")
