"""The report: its figures are those of SQL, and its page works in a real browser."""

import hashlib
import json
import math
import shutil

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from browser import chromium, requested_urls
from harness import query, scalar, simtrace, simtrace_json, tamper, wait_for
from protocol_client import Action, Client
from unreal_folder import make_unreal_folder, read_rows, recount, write_rows
from viewer_page import MARKUP, Page, rgb_of

SMALL = ("--size", "64x36")
AXES = ("move_forward", "move_right", "look_yaw", "look_pitch")
SECTIONS = {
    "viewer",
    "episodes",
    "validity",
    "scenarios",
    "paths",
    "sizes",
    "actions",
    "filled",
    "shots",
}
SECTIONS |= {"replays", "capture", "hashes", "coverage"}
FRAMES = "frames JOIN episodes USING (episode_id)"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Bots with and without images, and a replay. No test changes it."""
    store = tmp_path_factory.mktemp("report") / "runs"
    simtrace("collect", store, "--episodes", 3, "--noise", 1, *SMALL)
    simtrace("replay", store, "last")
    simtrace("collect", store, "--episodes", 30, "--seed", 3, "--noise", 1, "--no-capture")
    return store


@pytest.fixture
def copy(recorded, store):
    return shutil.copytree(recorded, store)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report"


def report(source, out, *flags, status=0):
    simtrace("report", source, out, *flags, status=status)
    return json.loads((out / "summary.json").read_text())


def figures_of(source, out):
    return report(source, out, "--sample", 0)


def column(store, sql, *parameters):
    return [value for row in query(store, sql, *parameters) for value in row.values()]


def bot_id(store, seed):
    return scalar(store, "SELECT episode_id FROM episodes WHERE mode = 'bot' AND seed = ?", seed)


def hash_rows(out):
    return [line.split("\t") for line in (out / "hashes.tsv").read_text().splitlines()[1:]]


# The figures


def assert_moments(moments, values):
    assert values
    assert (moments["count"], moments["min"], moments["max"]) == (
        len(values),
        min(values),
        max(values),
    )
    assert moments["sum"] == pytest.approx(sum(values))
    assert moments["mean"] == pytest.approx(sum(values) / len(values))


def assert_distribution(distribution, values):
    assert_moments(distribution, values)
    for percent in (50, 95, 99):
        true = sorted(values)[math.ceil(len(values) * percent / 100) - 1]
        assert 0.99 * true <= distribution[f"p{percent}"] <= true * (1 + 1e-9)
    histogram = distribution["histogram"]
    bins = [math.floor((value - histogram["from"]) / histogram["width"] + 1e-9) for value in values]
    counts = np.bincount(
        np.minimum(bins, len(histogram["counts"])), minlength=len(histogram["counts"]) + 1
    )
    assert [*histogram["counts"], histogram["above"]] == counts.tolist()


def test_outcomes_sizes_shots_and_capture_cost_are_those_of_sql(recorded, out):
    summary = figures_of(recorded, out)
    assert (summary["validity"]["episodes"], summary["validity"]["errors"]) == (34, 0)
    assert {
        (mode, reason, count)
        for mode, reasons in summary["outcomes"].items()
        for reason, count in reasons.items()
    } == {
        tuple(row.values())
        for row in query(recorded, "SELECT mode, end_reason, count(*) FROM episodes GROUP BY 1, 2")
    }

    fired = scalar(recorded, "SELECT count(*) FROM events WHERE event = 'fire'")
    hits = "FROM events WHERE event = 'hit' AND target_id = 'target_alpha'"
    missed = fired - scalar(recorded, f"SELECT count(*) {hits}")
    shots, cost = summary["shots"], summary["capture"]["own"]
    assert 0 < missed < fired
    assert (shots["fired"], shots["hit"], shots["missed"]) == (fired, fired - missed, missed)
    assert cost["images"] == scalar(recorded, "SELECT count(*) FROM captures")
    assert cost["pair_bytes"]["sum"] == sum(png.stat().st_size for png in recorded.rglob("*.png"))

    times, time_where = cost["frame_time_ms"], f"SELECT frame_time_ms FROM {FRAMES} WHERE"
    for distribution, sql in [
        (summary["sizes"]["frames"], "SELECT frame_count FROM episodes"),
        (summary["sizes"]["image_bytes"], "SELECT image_bytes FROM episodes WHERE capture_frames"),
        (shots["hit_distance_cm"], f"SELECT data ->> 'distance_cm' {hits}"),
        (times["with_image"], f"{time_where} capture_every > 0 AND sim_frame % 3 = 0"),
        (times["between_images"], f"{time_where} capture_every > 0 AND sim_frame % 3 > 0"),
        (times["capture_off"], f"{time_where} capture_every = 0"),
    ]:
        assert_distribution(distribution, column(recorded, sql))


@pytest.mark.parametrize("mode", ["bot", "input-replay"])
def test_the_actions_are_those_of_sql(recorded, out, mode):
    actions = figures_of(recorded, out)["actions"][mode]
    for key, condition in [
        ("frames", "1"),
        ("jump_frames", "jump_pressed"),
        ("fire_frames", "fire_pressed"),
    ]:
        sql = f"SELECT count(*) FROM {FRAMES} WHERE mode = ? AND {condition}"
        assert actions[key] == scalar(recorded, sql, mode) > 0
    for name in AXES:
        axis = actions[name]
        values = column(recorded, f"SELECT {name} FROM {FRAMES} WHERE mode = ?", mode)
        assert_moments(axis, values)
        steps = np.sign(values) * np.floor(np.abs(values) / axis["width"] + 0.5)
        bins = np.clip(steps, -10, 10).astype(int) + 10
        assert axis["counts"] == np.bincount(bins, minlength=21).tolist()
        # The bins take in nearly all values, and waste little room on none.
        assert np.mean(np.abs(steps) > 10) <= 0.01 and np.max(np.abs(steps)) >= 4


def test_filled_inputs_and_unfinished_episodes_are_counted(start_daemon, store, out):
    daemon = start_daemon("--no-capture")
    with Client(daemon.address) as client:
        seat = client.join(pace="realtime", lead=1)
        seat.act(Action(forward=1))
        seat.wait_frame(5)
        closed = seat.abort()
    daemon.stop()
    filled = scalar(store, "SELECT count(*) FROM frames WHERE input_source = 'filled'")
    summary = figures_of(store, out)
    (counted,) = summary["filled_inputs"].values()
    assert counted["filled_frames"] == counted["longest_run_frames"] == filled >= 5
    assert counted["share"] == filled / closed["frame_count"]

    tamper(store, "UPDATE episodes SET status = 'incomplete', end_reason = NULL, success = 0")
    summary = figures_of(store, out)
    assert list(summary["outcomes"].values()) == [{"incomplete": 1}]
    assert summary["validity"]["warnings"] == 1


def test_a_store_its_bundle_and_its_folders_have_the_same_figures(recorded, tmp_path, out):
    simtrace("export", "bundle", recorded, tmp_path / "all.bundle")
    simtrace("export", "episodes", recorded, tmp_path / "folders", "--images", "never")
    expected = figures_of(recorded, out)
    expected_rows = [row[:2] for row in hash_rows(out)]
    assert expected["replays"]["exact"] == 1
    for source in ("all.bundle", "folders"):
        summary = figures_of(tmp_path / source, out)
        for key in (
            "scenarios",
            "outcomes",
            "actions",
            "filled_inputs",
            "shots",
            "replays",
            "frames_by",
        ):
            assert summary[key] == expected[key], (source, key)
        assert [row[:2] for row in hash_rows(out)] == expected_rows


def test_the_hash_stands_for_what_was_read(copy, out):
    summary, rows = figures_of(copy, out), hash_rows(out)
    assert (
        summary["hashes"]["sha256"] == hashlib.sha256((out / "hashes.tsv").read_bytes()).hexdigest()
    )
    assert figures_of(copy, out) == summary

    tamper(copy, "UPDATE episodes SET tag = 'changed' WHERE seed = 7")
    assert figures_of(copy, out)["hashes"] != summary["hashes"]
    assert [row[0] for row in hash_rows(out) if row not in rows] == [bot_id(copy, 7)]


def test_where_narrows_the_report_but_a_replay_still_finds_its_parent(recorded, out):
    printed = simtrace_json("report", recorded, out, "--where", "mode = 'input-replay'")
    assert printed.pop("page") == str(out / "index.html")
    assert printed == json.loads((out / "summary.json").read_text())
    assert (printed["validity"]["episodes"], printed["replays"]["exact"]) == (1, 1)


def test_it_never_replaces_a_folder_that_it_did_not_write(recorded, out):
    out.mkdir()
    (out / "index.html").write_text("mine")
    assert "index.html" in simtrace("report", recorded, out, status=2).stderr
    assert (out / "index.html").read_text() == "mine"


# The page


@pytest.fixture(scope="module")
def browser():
    with chromium() as session:
        yield session


@pytest.fixture
def page(browser):
    """Fails a test whose page logs anything, shows a missing value, or asks for another file."""
    requested_urls(browser)
    page = Page(browser)
    yield page
    assert browser.get_log("browser") == []
    page.assert_no_missing_value()
    urls = {url for url in requested_urls(browser) if not url.startswith("data:")}
    assert {url.partition("#")[0] for url in urls} == {browser.current_url.partition("#")[0]}


def assert_shows_depth(shown, file):
    """Each of 255 steps of depth has one colour, which is darker the farther it is."""
    levels = np.ceil(np.array(Image.open(file)) / 257).ravel()
    pairs = np.unique(np.column_stack([levels, shown.reshape(-1, 3)]), axis=0)
    assert len(pairs) == len(np.unique(levels)) > 2
    brightness = pairs[pairs[:, 0] > 0, 1:] @ [0.3, 0.59, 0.11]
    assert np.all(np.diff(brightness) <= 1) and brightness[0] > brightness[-1]


def test_the_viewer_and_the_table_show_a_scenarios_buttons(store, out, page):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    tamper(
        store, "UPDATE episodes SET spec = json_set(spec, '$.buttons', json_array('use', 'drop'))"
    )
    tamper(store, "UPDATE frame_rows SET buttons = 2 WHERE sim_frame IN (3, 4)")
    report(store, out)
    page.open(out)
    assert "Frames that have it" in page.text("main")
    assert page.text(".mark.pressed") == "drop, from frame 3 to 4"
    for frame, lit in ((4, ["drop"]), (5, [])):
        page.scrub_to(frame)
        assert [lamp.text for lamp in page.all(".lamps .pressed")] == lit


def test_scrubbing_moves_rgb_depth_inputs_and_events_together(recorded, out, page):
    episode = bot_id(recorded, 1)
    report(recorded, out, "--where", f"episode_id = '{episode}'")
    page.open(out)
    rows = query(recorded, "SELECT * FROM frames WHERE episode_id = ? ORDER BY sim_frame", episode)
    (shot,) = (row for row in rows if row["fire_pressed"])
    jump = next(row for row in rows if row["jump_pressed"])
    folder, places = recorded / "episodes" / episode, set()
    for row in (shot, rows[0], rows[-1], jump, rows[31]):
        frame = row["sim_frame"]
        pictured = frame - frame % 3
        page.scrub_to(frame)
        page.wait_for_picture(pictured)
        assert np.array_equal(page.pixels("#rgb"), rgb_of(folder / f"rgb/{pictured:06}.png"))
        assert_shows_depth(page.pixels("#sensor"), folder / f"depth/{pictured:06}.png")

        inputs = [float(value.text) for value in page.all("#readout .spread :last-child")[:4]]
        assert inputs == pytest.approx([row[axis] for axis in AXES], abs=0.00051)
        lit = [lamp.text for lamp in page.all(".lamps .on")]
        assert ("fire" in lit, "jump" in lit) == (row["fire_pressed"], row["jump_pressed"])
        assert page.text("#events").startswith("fire, shot, " if row is shot else "No event")
        assert len(page.all(".ray")) == (0 <= frame - shot["sim_frame"] < 10)
        places |= {page.one(mark).get_attribute("transform") for mark in ("#pawn", ".playhead")}
    assert len(places) == 10


def test_keys_the_timeline_and_the_buttons_steer_the_viewer(recorded, out, page):
    report(recorded, out, "--sample", 3)
    page.open(out)
    page.wait_for_picture(0)
    assert page.sections() == SECTIONS
    assert "All 34 episodes are valid" in page.text("#verdict")
    assert len(page.all("#paths .faint .path")) == 34

    page.one("#slider").send_keys(Keys.RIGHT, Keys.RIGHT, Keys.LEFT, Keys.SHIFT, Keys.RIGHT)
    assert page.frame() == 11
    episode = page.text("#clip code")
    sql = "SELECT sim_frame FROM events WHERE episode_id = ? AND event = 'shot'"
    ActionChains(page.browser).click(page.one(".timeline .event")).perform()
    assert page.frame() == scalar(recorded, sql, episode)

    last = int(page.one("#slider").get_attribute("max"))
    page.scrub_to(last - 4)
    page.one("#play").click()
    wait_for(lambda: page.frame() == last and page.text("#play") == "Play")

    buttons = page.all(".chooser button")
    assert len(buttons) == 3 and "input-replay" in buttons[1].text
    buttons[1].send_keys(Keys.ENTER)
    assert page.frame() == 0 and "replays episode_" in page.text("#clip")


def test_the_list_has_every_episode_and_an_address_opens_one_of_the_sample(recorded, out, page):
    report(recorded, out, "--sample", 2)
    page.open(out)
    page.wait_for_picture(0)  # which moves what is below it
    assert page.text("#episode-count") == "1 to 15 of 34 episodes"
    Select(page.one("#filter-mode")).select_by_value("bot")
    page.one("#sort-seed").click()
    page.one("#next-page").click()
    assert page.texts("#episode-rows td:nth-child(4)") == [str(seed) for seed in range(15, 30)]
    page.one("#episode-rows tr:not(.has-clip) a").click()
    wait_for(lambda: "simtrace web" in page.text("#stage"))

    page.one("#clear-filters").click()
    page.one("#filter-search").send_keys("REPLAY range", Keys.ENTER)
    wait_for(lambda: page.text("#episode-count") == "1 episode")
    replay = page.one(".has-clip a").get_attribute("title")
    page.open_at_683_px(f"{(out / 'index.html').as_uri()}#episode={replay}&frame=30")
    page.wait_for_picture(30)
    assert page.text("#clip code") == replay


def test_an_episode_without_images_is_drawn_and_fits_a_phone(recorded, out, page):
    report(recorded, out, "--where", "seed IN (3, 4)", "--sample", 1)
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.open(out)
    page.wait_for_picture(0)
    width = page.browser.execute_script("return document.documentElement.scrollWidth")
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 360
    assert "drawn from the stored states" in page.text(".screens")
    assert page.pixels("#rgb").std() > 10
    # The two courses share their walls, but not their crates.
    common, own, _ = (figure.get_attribute("textContent") for figure in page.all("#paths figure"))
    assert "wall_left" in common and "crate_1" in own and "crate_1" not in common


CHANGING = """function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(1)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(2000, 2000, 20) }
  Cart = World:SpawnBox{ Name = "cart", Location = FVector.new(0, 700, 50) }
end
function Tick()
  Cart:AddWorldLocation(FVector.new(20, 0, 0))
  if World:GetFrame() == 10 then
    print("<b>a drop</b>")
    World:SpawnBox{ Name = "drop", Location = FVector.new(-700, 0, 50) }
  end
  if World:GetFrame() == 20 then Cart:Destroy() end
end"""


def test_the_map_follows_actors_in_a_world_without_a_goal(store, tmp_path, out, page):
    (tmp_path / "yard.lua").write_text(CHANGING)
    simtrace("collect", store, "--episodes", 1, "--scenario", tmp_path / "yard.lua", "--no-capture")
    report(store, out)
    page.open(out)
    assert not page.all(".goal-area")

    def actors_at(frame):
        page.scrub_to(frame)
        shapes = page.all("svg:has(#pawn) .actor")
        return {s.get_attribute("textContent"): s.get_attribute("points") for s in shapes}

    late, early, middle = actors_at(20), actors_at(9), actors_at(10)
    assert (set(early), set(middle), set(late)) == ({"cart"}, {"cart", "drop"}, {"drop"})
    assert early["cart"] != middle["cart"]
    assert "log <b>a drop</b>" in page.text("#events")


def test_names_stay_text(copy, tmp_path, out, page):
    tamper(copy, "UPDATE episodes SET tag = ?, client_name = ?", MARKUP, MARKUP[:60])
    tamper(copy, "UPDATE episodes SET scenario = '<img src=x>'")
    source = copy.rename(tmp_path / "<img src=x>")
    where = "seed < 3 AND tag <> '<img src=x>'"
    summary = report(source, out, "--where", where, "--sample", 1)
    assert summary["frames_by"]["tag"]["named"][0]["name"] == MARKUP
    page.open(out)
    assert page.all("img") == [] and len(page.all("script")) == 4
    assert str(source) in page.text("#source") and where in page.text("#source")
    for part in ("#clip", "#sizes"):
        assert MARKUP in page.text(part) and page.text(part).count(MARKUP[:60]) == 2
    for part in ("#scenarios", "#paths", "#shots"):
        assert "<img src=x>" in page.text(part)


def test_unreal_folders_show_their_images_and_how_far_a_replay_strays(tmp_path, out, page):
    folders = tmp_path / "unreal"
    parent = make_unreal_folder(folders)
    make_unreal_folder(folders, seed=1, images=False, schema=1, mode="human")
    replay = make_unreal_folder(folders, replay_of=parent.name, images=False)
    rows = read_rows(replay)
    rows[-1]["position_cm"][1] += 60
    write_rows(replay, rows)
    recount(replay)

    replays = report(folders, out)["replays"]
    assert (replays["compared"], replays["exact"], replays["within_target"]) == (1, 0, 0)
    (worst,) = replays["worst"]
    assert (worst["final_cm"], worst["mean_cm"]) == pytest.approx((60, 5))
    hashes = [(parent / name).read_bytes() for name in ("manifest.json", "trajectory.jsonl")]
    assert hash_rows(out)[0][3:] == [hashlib.sha256(data).hexdigest() for data in hashes]

    page.open(out)
    assert page.sections() == SECTIONS and replay.name in page.text("#replays")
    assert "1 replay strayed" in page.text("#verdict") and page.all("#verdict.warning")
    page.scrub_to(4)
    page.wait_for_picture(3)
    assert np.array_equal(page.pixels("#rgb"), rgb_of(parent / "rgb/000003.png"))
    assert "hit target_alpha" in page.text("#events")
    page.all(".chooser button")[1].click()
    assert "No pictures" in page.text("#viewer")


def test_damage_is_shown_with_its_mend_and_fails_the_command(copy, out, page):
    blind, gapped = bot_id(copy, 0), bot_id(copy, 1)
    (copy / "episodes" / blind / "rgb/000003.png").write_bytes(b"no picture")
    key = scalar(copy, "SELECT episode_key FROM episodes WHERE episode_id = ?", gapped)
    tamper(copy, "DELETE FROM frame_rows WHERE episode_key = ? AND sim_frame = 5", key)

    summary = report(copy, out, "--sample", 1, status=1)
    validity = summary["validity"]
    assert (validity["invalid_episodes"], validity["episodes_left_out"]) == (2, 1)
    assert validity["errors"] == simtrace_json("validate", copy, status=1)["errors"]
    assert summary["sizes"]["frames"]["count"] == 33
    page.open(out)
    assert "in 2 of 34 episodes" in page.text("#verdict.bad")
    for words in ("rgb/000003.png", f"simtrace recapture {copy} {blind}", gapped):
        assert words in page.text("#validity")


def test_a_folder_that_cannot_be_read_is_reported(tmp_path, out, page):
    folder = make_unreal_folder(tmp_path, images=False).rename(tmp_path / "<b>\tx")
    (folder / "manifest.json").write_text("{")
    assert report(folder, out, status=1)["validity"]["episodes_left_out"] == 1
    assert [len(row) for row in hash_rows(out)] == [5]
    page.open(out)
    assert page.sections() == {"validity", "episodes", "hashes"}
    assert "<b>" in page.text("#validity") and page.all("b") == []


def test_an_empty_store_says_so(start_daemon, store, out, page):
    start_daemon("--no-capture")
    assert report(store, out)["validity"]["episodes"] == 0
    page.open(out)
    assert "No episodes" in page.text("#verdict")
