"""The store browser of `simtrace web`: who may use it, what it answers, and its page."""

import base64
import io
import select
import socket
import subprocess
from contextlib import closing
from urllib.parse import urlencode

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from browser import chromium
from harness import SIMTRACE, query, scalar, simtrace, tamper, wait_for
from protocol_client import Action
from unreal_folder import make_unreal_folder
from viewer_page import MARKUP, Page, rgb_of
from web_client import DATA_ROUTES, Gateway, StoreBrowser, WebClient

EPISODES = 10_000
ENDLESS = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n)"

# Longer than the part that the viewer loads at once.
LONG = """function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(130)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(200000, 200000, 20) }
end
function Tick()
  local frame = World:GetFrame()
  if frame == 10 then World:SpawnBox{ Name = "early", Location = FVector.new(700, 700, 50) } end
  if frame == 20 then GameMode:RecordEvent("kill", { streak = 3 }) end
  if frame == 30 then World:GetPawns()[1]:SetInstruction("wander") end
  if frame == 3700 then
    print("<b>late</b>")
    World:SpawnBox{ Name = "late", Location = FVector.new(-700, 700, 50) }
  end
  if frame == 3750 then World:GetPawns()[1]:SetLocation(FVector.new(-900, -900, 96)) end
end"""


def copy_rows(store, count):
    """Rows of `episodes` without frames, which start before and after the real ones."""
    copied = {row["name"]: row["name"] for row in query(store, "PRAGMA table_info(episodes)")} | {
        "episode_key": "NULL",
        "episode_id": "'episode_copy_' || i",
        "match_id": "'match_copy_' || i",
        "started_utc": "strftime('%Y-%m-%dT%H:%M:%fZ', started_utc, (i - ?1 / 2) || ' minutes')",
        "seed": "i",
        "frame_count": "1 + i * 7 % 150",
        "client_name": "'person' || (i % 40)",
        "tag": "iif(i % 2, 'odd', '')",
        "status": "iif(i % 100, 'complete', 'incomplete')",
    }
    tamper(
        store,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1) "
        f"INSERT INTO episodes ({', '.join(copied)}) SELECT {', '.join(copied.values())} "
        "FROM n, (SELECT * FROM episodes WHERE scenario = 'range' AND sim_version LIMIT 1)",
        count,
    )


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browse")
    store = folder / "runs"
    simtrace("collect", store, "--episodes", 1, "--seed", 4242, "--size", "64x36")
    (folder / "long.lua").write_text(LONG)
    simtrace("collect", store, "--episodes", 1, "--scenario", folder / "long.lua", "--no-capture")
    simtrace("import", store, make_unreal_folder(folder / "unreal"))
    copy_rows(store, EPISODES - 3)
    tamper(
        store, "UPDATE episodes SET tag = ?, client_name = ? WHERE rowid = 1", MARKUP, MARKUP[:60]
    )
    return store


@pytest.fixture(scope="module")
def ids(recorded):
    rows = query(recorded, "SELECT episode_id FROM episodes ORDER BY episode_key LIMIT 3")
    return {
        name: row["episode_id"]
        for name, row in zip(("needle", "long", "foreign"), rows, strict=True)
    }


@pytest.fixture(scope="module")
def gateway(recorded):
    def spawn(*command, **options):
        return subprocess.Popen(
            [str(word) for word in command], stdout=subprocess.PIPE, text=True, **options
        )

    gateway = Gateway(spawn, recorded)
    yield gateway
    assert gateway.stop() == ""


@pytest.fixture
def owner(gateway):
    return StoreBrowser(gateway)


# Who may use it


def test_data_needs_the_key_and_the_page_has_none(owner, ids, recorded):
    wrong = [None, "", "Bearer ", "Bearer null", owner.key, f"Bearer {owner.key[:-1]}"]
    wrong += [f"Bearer {owner.key}0", f"Bearer {'0' * len(owner.key)}", "Bearer " + "a" * 5000]
    for route in DATA_ROUTES:
        path = f"{route}?episode={ids['needle']}"
        assert owner.request(path).status == 200
        for authorization in wrong:
            response = owner.request(f"{path}&key={owner.key}", Authorization=authorization)
            assert response.status == 401 and b"episode_" not in response.body
    for path in ("/", "/viewer.js", "/viewer.css"):
        response = owner.request(path, Authorization=None)
        assert response.status == 200
        assert owner.key.encode() not in response.body and bytes(recorded) not in response.body
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    for path in ("/browse.url", "/simtrace.db", "/../invites.json", f"/episodes/{ids['needle']}"):
        assert owner.request(path).status in (403, 404)
    assert owner.request("/api/store").headers["Cache-Control"] == "no-store"
    file = recorded / "browse.url"
    assert (file.read_text(), file.stat().st_mode & 0o777) == (owner.url + "\n", 0o600)


def test_other_sites_names_and_proxies_are_refused_even_with_the_key(owner):
    for headers in (
        {"Host": "rebound.example"},
        {"Host": f"127.0.0.1.rebound.example:{owner.port}"},
        {"Origin": "http://other.example"},
        {"Origin": "http://" + "a" * 300},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Real-IP": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
    ):
        for path in ("/", "/api/episodes"):
            assert owner.request(path, **headers).status == 403, headers
    for method in ("OPTIONS", "POST", "DELETE"):
        response = owner.request("/api/episodes", method)
        assert response.status == 405 and "Access-Control-Allow-Origin" not in response.headers
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert owner.request("/api/episodes", **tunnel).status == 200


def test_a_public_gateway_gives_its_visitors_nothing_and_each_run_has_its_key(spawn, store, owner):
    public = Gateway(spawn, store, "--url", "https://lab.example.org/")
    browser = StoreBrowser(public)
    assert browser.url.startswith("http://127.0.0.1:") and browser.ask("episodes")["total"] == 0
    invite = simtrace("invite", store, "ann", "--watch").stdout.strip()
    for secret in (invite, owner.key):
        assert browser.request("/api/episodes", Authorization=f"Bearer {secret}").status == 401
    # What a proxy that does not show itself would pass on.
    for path in (*DATA_ROUTES, "/viewer.js", "/browse.url"):
        assert public.request(path, Authorization=f"Bearer {browser.key}").status == 404
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", browser.port))


def test_it_ends_with_the_gateway_and_can_be_moved_or_turned_off(spawn, store, owner):
    taken = simtrace("web", store, "--browse-port", owner.port, status=1)
    assert "--browse-port" in taken.stderr and not store.exists()
    assert Gateway(spawn, store, "--no-browse").announcement["browse_url"] is None
    killed = Gateway(spawn, store, "--browse-port", 0)
    killed.process.kill()
    # The child holds the same pipes.
    wait_for(lambda: select.select([killed.process.stdout], [], [], 0)[0])
    assert killed.process.stdout.read() == ""


def test_a_backup_does_not_have_the_key(spawn, store, tmp_path):
    Gateway(spawn, store)
    simtrace("backup", store, tmp_path / "backup")
    assert (store / "browse.url").exists() and not (tmp_path / "backup/browse.url").exists()


def test_a_service_keeps_the_key_out_of_its_journal(spawn, store, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "absent"))
    service = spawn(SIMTRACE, "web", store, "--listen", "127.0.0.1:0", "--browse-port", 0)
    service.stdout.readline()
    assert service.stdout.readline().endswith(f"the address in {store}/browse.url\n")


# What it answers


@pytest.mark.parametrize(
    ("parameters", "sql"),
    [
        ({}, "1 ORDER BY started_utc DESC, episode_key DESC"),
        (
            {"client_name": "person7", "sort": "seed", "ascending": 1},
            "client_name = 'person7' ORDER BY seed",
        ),
        ({"outcome": "incomplete", "sort": "seed"}, "status = 'incomplete' ORDER BY seed DESC"),
        (
            {"search": " ODD  person13", "sort": "seed"},
            "client_name = 'person13' ORDER BY seed DESC",
        ),
        ({"search": "%"}, "0"),
        ({"search": "é&amp; \"'"}, "episode_key = 1"),
        ({"tag": MARKUP}, "episode_key = 1"),
        ({"tag": "' OR 1 --"}, "0"),
        ({"where": "seed + 1 = 78 OR seed = 5 -- two", "seed": 77}, "seed = 77"),
        ({"sort": "frame_count"}, "1 ORDER BY frame_count DESC, episode_key DESC"),
    ],
)
def test_the_list_is_that_of_sql(owner, recorded, parameters, sql):
    expected = [
        row["episode_id"] for row in query(recorded, f"SELECT episode_id FROM episodes WHERE {sql}")
    ]
    for offset in (0, 60):
        found = owner.ask("episodes", offset=offset, limit=50, **parameters)
        assert found["total"] == len(expected)
        assert [row["episode_id"] for row in found["episodes"]] == expected[offset : offset + 50]


def test_a_wrong_request_is_told_why(owner, ids):
    needle = {"episode": ids["needle"]}
    for route, parameters, words in [
        ("episodes", {"sort": "1; DROP TABLE episodes"}, "cannot be sorted"),
        ("episodes", {"seed": "seven"}, "whole number"),
        ("episodes", {"limit": 10**6}, "from 1 to 200"),
        ("episodes", {"where": "sead = 1"}, "no such column"),
        ("episodes", {"where": "1); DELETE FROM episodes WHERE (1"}, "one SQL statement"),
        ("episodes", {"search": b"\xff"}, "UTF-8"),
        ("part", {"episode": "../.."}, "no episode"),
        ("part", {"episode": "episode_copy_1"}, "episode_copy_1"),
        ("picture", {**needle, "frame": -1}, "frame must be from 0"),
        ("picture", {**needle, "frame": 2**31}, "frame must be from 0"),
        ("picture", {**needle, "sensor": "smell"}, "no sensor smell"),
        ("picture", {"episode": ids["foreign"], "sensor": "normals"}, "another engine"),
    ]:
        response = owner.request(f"/api/{route}?{urlencode(parameters)}")
        assert response.status in (400, 500) and words in response.body.decode(), parameters


def picture_of(text):
    return rgb_of(io.BytesIO(base64.b64decode(text)))


def test_any_frame_has_the_pixels_of_render_and_each_sensor_its_own(owner, ids, recorded, tmp_path):
    episode = ids["needle"]
    simtrace("render", recorded, episode, tmp_path / "all", "--every", 1, "--frames", "0:41")
    for frame in (40, 3, 4, 0):
        picture = owner.ask("picture", episode=episode, frame=frame)
        assert (picture["frame"], picture["drawn"]) == (frame, frame % 3 > 0)
        assert np.array_equal(
            picture_of(picture["rgb"]), rgb_of(tmp_path / f"all/rgb/{frame:06}.png")
        )

    sensors = owner.ask("part", episode=episode)["sensors"]
    pictures = {
        name: owner.ask("picture", episode=episode, frame=40, sensor=name) for name in sensors
    }
    assert {"depth", "segmentation", "normals", "flow", "objects", "rays"} < set(sensors)
    assert len({picture["rgb"] for picture in pictures.values()}) == 1
    assert len(
        {(picture["sensor"], *picture["legend"][1:]) for picture in pictures.values()}
    ) == len(sensors)
    last = scalar(recorded, "SELECT frame_count - 1 FROM episodes WHERE episode_id = ?", episode)
    assert owner.ask("picture", episode=episode, frame=last, sensor="flow")["frame"] == last

    foreign = owner.ask("picture", episode=ids["foreign"], frame=4)
    stored = rgb_of(recorded / "episodes" / ids["foreign"] / "rgb/000003.png")
    assert foreign["frame"] == 3 and np.array_equal(picture_of(foreign["rgb"]), stored)


def test_a_slow_or_huge_search_stops_nothing_and_a_deleted_episode_is_gone(spawn, store):
    gateway = Gateway(spawn, store, "--no-capture")
    browser = StoreBrowser(gateway)

    def play():
        with WebClient(gateway) as client:
            seat = client.join()
            seat.step(*[Action(forward=1)] * 30)
            return seat.abort()["episode_id"]

    first = play()
    with closing(browser.send(f"/api/episodes?{urlencode({'where': ENDLESS})}")) as slow:
        second = play()
        assert not select.select([slow.sock], [], [], 0)[0]
    with pytest.raises(ConnectionError):
        browser.ask("episodes", where="length(randomblob(900000000))")
    assert [row["episode_id"] for row in browser.ask("episodes")["episodes"]] == [second, first]

    assert browser.ask("picture", episode=first, frame=29)["drawn"]
    simtrace("delete", store, first)
    assert b"no episode" in browser.request(f"/api/picture?episode={first}&frame=29").body


# The page. The sanitized run of .ci/run leaves these out by the start of their names.


@pytest.fixture(scope="module")
def browser():
    with chromium() as session:
        yield session


@pytest.fixture
def page(browser, owner):
    # Or only the hash would change, and the last test's viewer could still write to it.
    browser.get("about:blank")
    browser.get(owner.url)
    page = Page(browser)
    wait_for(lambda: page.all("#episode-rows tr"))
    yield page
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []
    page.assert_no_missing_value()


def wait_for_count(page, text):
    wait_for(lambda: page.texts(".pager:has(+ [aria-busy=false]) #episode-count") == [text])


def test_the_page_finds_one_of_10000_episodes_and_opens_its_address(page, owner, ids, recorded):
    browser, episode = page.browser, ids["needle"]
    wait_for_count(page, "1 to 50 of 10,000 episodes")
    assert owner.key not in browser.current_url and not page.all(f"[title='{episode}']")
    page.one("#next-page").click()
    wait_for_count(page, "51 to 100 of 10,000 episodes")
    page.one("#sort-frame_count").click()
    wait_for(lambda: page.all(f"tbody tr:first-child [title='{ids['long']}']"))
    Select(page.one("#filter-outcome")).select_by_value("incomplete")
    wait_for_count(page, "1 to 50 of 99 episodes")
    page.one("#clear-filters").click()
    page.one("#filter-seed").send_keys("4242", Keys.ENTER)
    wait_for_count(page, "2 episodes")
    page.one("#filter-search").send_keys("ONERROR", Keys.ENTER)
    wait_for_count(page, "1 episode")
    assert page.text("td.tag") == MARKUP and page.all("img") == []

    page.one("td.scenario").click()
    page.wait_for_picture(0)  # which moves what is below it
    wait_for(lambda: page.all("#event-list button"))
    assert MARKUP in page.text("#clip") and page.all("img") == []
    page.one("#event-list button").click()
    shot = scalar(recorded, "SELECT min(sim_frame) FROM events WHERE episode_id = ?", episode)
    Select(page.one("#sensor-name")).select_by_value("normals")
    wait_for(
        lambda: (
            f"frame={shot}" in browser.current_url and "red is right" in page.text("#sensor-legend")
        )
    )
    address = browser.current_url
    browser.back()
    wait_for_count(page, "1 episode")

    page.open_at_683_px(address)
    page.wait_for_picture(shot)
    expected = owner.ask("picture", episode=episode, frame=shot, sensor="normals")
    for name in ("rgb", "sensor"):
        assert np.array_equal(page.pixels(f"#{name}"), picture_of(expected[name]))


def test_the_page_loads_a_long_episode_in_parts_with_all_events(page, owner, ids, recorded):
    page.browser.get(f"{owner.origin}/#episode={ids['long']}")
    wait_for(lambda: any("log <b>late</b>" in item for item in page.texts("#event-list button")))
    page.wait_for_picture(0)
    assert page.text("#event-list").count("instruction wander") == 1
    assert 'kill {"streak": 3}' in page.text("#event-list")
    assert "kill" in page.texts("#timeline-legend .swatch") and page.all("b") == []
    assert page.texts(".map .actor") == []

    Select(page.one("#event-kind")).select_by_value("log")
    ActionChains(page.browser).click(page.one("#clock")).send_keys("]", Keys.RIGHT).perform()
    wait_for(lambda: page.all(".map[aria-busy=false]"))
    frame = 1 + scalar(recorded, "SELECT sim_frame FROM events WHERE event = 'log'")
    page.wait_for_picture(frame)
    (row,) = query(
        recorded, "SELECT * FROM frames WHERE episode_id = ? AND sim_frame = ?", ids["long"], frame
    )
    assert ", ".join(str(round(row[f"{axis}_cm"])) for axis in "xyz") in page.text("#readout")
    assert "instruction" not in page.texts("#timeline-legend .swatch")
    assert sorted(page.texts(".map .actor")) == ["early", "late"]
    assert len(page.all(".map .path")) == 2 and "teleport (1)" in page.text("#event-kind")


def test_the_page_says_what_to_do_after_each_failure(page, owner):
    page.one("#filter-where").send_keys("sead = '<img src=x>'", Keys.ENTER)
    wait_for(lambda: "no such column: sead" in page.text("main"))
    page.browser.get(f"{owner.origin}/#episode=<img src=x>")
    wait_for(lambda: "this store has no episode <img src=x>" in page.text("main"))
    assert page.all("img") == [] and page.all("#to-list")
    page.browser.get(f"{owner.origin}/#key=of-an-earlier-run")
    wait_for(lambda: page.all("#episode-rows tr"))
    page.browser.execute_script("localStorage.clear()")
    page.browser.refresh()
    wait_for(lambda: "browse.url" in page.text("main"))
