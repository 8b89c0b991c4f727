"""Study links that lose their invite, opened in a browser of the store's own user."""

import json

import pytest

from browser import chromium
from harness import simtrace, simtrace_json
from web_client import Gateway
from web_player import Player


@pytest.fixture(scope="module")
def player():
    with chromium("--window-size=720,680") as session:
        yield Player(session)


@pytest.fixture
def person(store, tmp_path):
    """A participant, with an invite but no link."""
    (tmp_path / "pilot.study").write_text("seeds = 1\nconsent = We record how you move.\n")
    simtrace("study", "new", store, tmp_path / "pilot.study")
    return simtrace_json("study", "invite", store, "--native")[0]


def outcome(player, address=None):
    """The phase at which the page comes to rest."""
    if address:
        player.open(address)
    return player.wait(
        "!['loading', 'waiting'].includes(document.body.dataset.phase) && "
        "document.body.dataset.phase"
    )


def test_a_link_that_is_cut_anywhere_says_so_and_does_not_play(player, person, spawn, store):
    Gateway(spawn, store)
    link = simtrace_json("study", "invite", store)[0]["link"]
    start = link.partition("#")[0]
    for cut in (start, start[:-2], f"{start}#", f"{start}#invite", f"{start}#invite="):
        assert outcome(player, cut) == "no_invite", cut
        assert "Copy the whole link" in player.text()
    player.screenshot("no_invite")
    assert outcome(player, f"{start}#inv") == "no_invite"
    assert outcome(player, link[:-9]) == "lost"

    # The address bar has no invite, so neither has a bookmark.
    assert outcome(player, link) == "consent"
    assert outcome(player, player.session.current_url) == "no_invite"

    simtrace("revoke", store, person["participant"])
    renewed = simtrace("invite", store, person["participant"], "--link").stdout
    assert outcome(player, renewed.partition("#")[0]) == "no_invite"


def test_a_link_with_an_escaped_hash_is_explained_and_repaired(player, person, spawn, store):
    url = Gateway(spawn, store).url
    for start in ("?study%23invite=", "%23invite=", "%2523invite%253D"):
        assert outcome(player, url + start + person["invite"]) == "escaped_link", start
        assert person["invite"] not in player.session.current_url
        player.screenshot("escaped_link")
        player.press("yes")
        player.wait_for_phase("consent")


def test_the_owners_addresses_play_beside_a_study(player, person, spawn, store):
    url = Gateway(spawn, store).url
    for address in (url, url + "#scenario=maze&seed=100&episodes=10"):
        assert outcome(player, address) == "playing"


def test_an_unmarked_link_works_and_when_cut_does_not_play_unasked(player, person, spawn, store):
    """Such links, and such a list of invites, are what the first release made."""
    document = json.loads((store / "invites.json").read_text())
    document["invites"][0].pop("marked_link", None)
    (store / "invites.json").write_text(json.dumps(document))
    url = Gateway(spawn, store).url
    simtrace("study", "invite", store)  # which writes the list again

    assert outcome(player, f"{url}#invite={person['invite']}") == "consent"
    assert outcome(player, f"{url}#invite=") == "no_invite"
    player.session.refresh()
    assert outcome(player) == "no_invite"
    assert outcome(player, url + "#seed=1") == "playing"
    assert outcome(player, url) == "bare_address"
    assert "Copy the whole link" in player.text()
    player.screenshot("bare_address")
    player.press("no")
    player.wait_for_phase("playing")

    simtrace("revoke", store, person["participant"])
    assert outcome(player, url) == "playing"
