"""A study in the browser: a platform's links, stalls, results and phones."""

import re
import time

import pytest

from browser import chromium
from harness import query, scalar, simtrace, simtrace_json, wait_for
from participant import add_study
from tcp_relay import TcpRelay
from web_client import Gateway
from web_player import Player

# A small picture, 20 times a second, spares the processor.
SPARING = """
try { localStorage["simtrace-settings"] ??= '{"picture": 360}' } catch {}
window.requestAnimationFrame = (draw) => setTimeout(draw, 50);
"""
PROLIFIC = "PROLIFIC_PID=5f1c&STUDY_ID=b&SESSION_ID=c"
MTURK = "assignmentId=3R&hitId=3K&workerId=A1&turkSubmitTo=http%3A%2F%2F127.0.0.1"
MARKUP = "<img src=x onerror=document.title=1> &amp; 同意"


@pytest.fixture(scope="module")
def player():
    with chromium("--window-size=720,680") as session:
        session.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": SPARING})
        yield Player(session)


@pytest.fixture
def gateway(spawn, store, player):
    yield Gateway(spawn, store)
    player.session.get("about:blank")


def invite(store, *lines, count=1):
    add_study(store, "capture = no", *lines)
    return simtrace_json("study", "invite", store, "--count", count)


def status(store):
    return simtrace_json("study", "status", store)


def settle(player, address):
    player.open(address)
    return player.wait(
        "!['loading', 'waiting'].includes(document.body.dataset.phase) && "
        "document.body.dataset.phase"
    )


def agree_and_start(player):
    for phase in ("consent", "instructions"):
        player.wait_for_phase(phase)
        player.press("yes")
    if player.wait_for_phase("poor_link", "playing") == "poor_link":  # a busy machine
        player.press("no")


def walk_to_goal(player):
    """Returns the phase that follows."""
    player.attempt_round(player.walk_to_goal)
    return player.wait_for_phase("result", "finished")


def test_a_link_works_with_whatever_is_appended_to_it(player, gateway, store):
    forms = [
        ("?study#invite={}?" + PROLIFIC, "5f1c"),
        ("?study#invite={}&" + PROLIFIC, "5f1c"),
        (f"?{PROLIFIC}&study=&utm_content=%23summer#invite={{}}", "5f1c"),
        ("?study?prolific_pid=%3Cb%3E%2Bx#invite={}", "<b>+x"),
        ("?study#invite={}?" + MTURK, None),
        ("#invite={}&utm_source=x&seed=none&nme=&PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}", None),
    ]
    people = invite(store, "seeds = 1", "platform_id = PROLIFIC_PID", count=len(forms))
    for person, (form, _) in zip(people, forms, strict=True):
        assert settle(player, gateway.url + form.format(person["invite"])) == "consent", form
        assert player.session.current_url in (gateway.url, gateway.url + "?study")
        if person is people[0]:
            assert scalar(store, "SELECT count(*) FROM platform_ids") == 0
            player.session.refresh()
            player.wait_for_phase("consent")
        player.press("yes")
        player.wait_for_phase("instructions")
    assert [row["platform_id"] for row in status(store)] == [kept for _, kept in forms]

    assert settle(player, people[0]["link"] + "?PROLIFIC_PID=another") == "lost"
    assert "Someone else has already taken part" in player.text()
    player.screenshot("other-person")
    assert settle(player, f"{gateway.url}?{PROLIFIC}&study") == "no_invite"

    guest = simtrace("invite", store, "guest", "--link").stdout.strip()
    assert settle(player, guest + "&sede=4") == "bad_link"
    player.open(guest + '&params={"why?a=b":1}?utm_source=x')
    player.wait("document.body.innerText.includes('why?a=b')")  # which the scenario refuses
    for address in (guest + "&seed=4&fbclid=x", gateway.url + "?utm_source=x#seed=4?name=x"):
        player.open(address)
        player.wait_for_title("seed 4, ready")


def test_each_round_has_a_result_and_the_last_leads_to_the_platform(player, gateway, store):
    (person,) = invite(
        store,
        *("seeds = 1-2", "time_limit = 20 min", "platform_id = workerId"),
        f"completion_url = {gateway.url}done?cc={{code}}&who={{platform_id}}",
        f'decline_text = "{MARKUP}"',
    )
    link = person["link"] + "?workerId=%22%3EA1"
    assert settle(player, link) == "consent"
    player.press("no")
    player.wait_for_phase("declined")
    assert player.text("text") == MARKUP
    assert status(store)[0]["platform_id"] is None

    player.open(link)
    agree_and_start(player)
    assert walk_to_goal(player) == "result"
    episodes = status(store)[0]["episodes"]
    while not player.run("return document.getElementById('yes').offsetWidth"):
        player.press("title")
        player.tap("Space")
    player.tap("Space")
    player.tap("KeyW")
    assert player.text("title").startswith("Round 1 of 2: Goal reached in")
    assert re.search(r"(?s)counts.* 1\d minutes left", player.text("text"))
    player.screenshot("result")
    player.press("yes")
    player.wait_for_title("Round 2 of 2, ready")
    assert status(store)[0]["episodes"] == episodes

    assert walk_to_goal(player) == "finished"
    assert "Round 2 of 2: Goal reached in" in player.text("text")
    player.screenshot("finished-with-address")
    address = f"{gateway.url}done?cc={status(store)[0]['completion_code']}&who=%22%3EA1"
    assert player.run("return document.getElementById('completion-url').href") == address
    player.press("completion-url")
    wait_for(lambda: player.session.current_url == address)

    simtrace("study", "withdraw", store, person["participant"])
    assert settle(player, link) == "revoked"
    assert "withdrawn" in player.text("title") and "new" not in player.text()
    player.screenshot("withdrawn")


def test_after_a_stall_the_page_the_store_and_the_status_agree(player, gateway, store):
    (person,) = invite(store, "seeds = 1", "retries = 1", "set = seconds=600")

    # A busy server counts frames more slowly, so each stall lasts until it has had its effect.
    def has_ended():
        return status(store)[0]["interrupted"] == attempt

    def stall(duration_s, **directions):
        with relay.held(**directions):
            time.sleep(duration_s)
            wait_for(has_ended)

    def freeze_page():
        freeze = "for (const end = Date.now() + 2000; Date.now() < end; );"
        wait_for(lambda: player.run(freeze) or has_ended())

    with TcpRelay(gateway.port) as relay:
        player.open(person["link"].replace(gateway.url, relay.url))
        agree_and_start(player)
        stalls = [
            lambda: stall(2),
            lambda: stall(3, to_server=False),
            freeze_page,
            lambda: stall(5),
        ]
        for attempt, happen in enumerate(stalls, 1):
            player.wait_for_title("Round 1 of 1, ready")
            player.take_mouse()
            player.tap("Space")
            wait_for(lambda: status(store)[0]["episodes"] == attempt)  # noqa: B023
            happen()
            player.wait_for_phase("interrupted")
            assert "does not count, and costs you no retry" in player.text()
            (row,) = status(store)
            assert (row["rounds_done"], row["interrupted"]) == (0, attempt)
            player.press("yes")
        assert scalar(store, "SELECT retries_used FROM participants") == 0
        assert walk_to_goal(player) == "finished"
    counted = query(store, "SELECT end_reason FROM episodes WHERE counted")
    assert counted == [{"end_reason": "goal"}]


def test_a_phone_is_turned_away_and_a_tap_starts_no_round(player, gateway, store):
    (person,) = invite(store, "seeds = 1")
    command = player.session.execute_cdp_cmd
    command("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        assert settle(player, person["link"]) == "touch_only"
        player.screenshot("phone")
    finally:
        command("Emulation.setTouchEmulationEnabled", {"enabled": False})
    assert status(store)[0]["state"] == "invited"

    player.open(person["link"])
    agree_and_start(player)
    player.wait_for_title("ready")
    player.take_mouse()
    time.sleep(0.6)  # or the game would take the tap for half of a double click
    player.run("addEventListener('pointerup', () => setTimeout(() => (window.tapped = 1), 500))")
    for kind, points in (("touchStart", [{"x": 50, "y": 200}]), ("touchEnd", [])):
        command("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    player.wait("window.tapped")
    assert player.session.title.endswith("ready")
