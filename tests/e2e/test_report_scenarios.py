"""The report of a store with several scenarios, against SQL and against what scripts saw."""

import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.common.by import By

from browser import chromium
from harness import query, scalar, simtrace, simtrace_json, tamper

# Every actor has the same name. The drone comes late, and a hit destroys it. The script notes what
# each shot struck. The word "goal" gives the world none.
GALLERY = """local function wall(spawn, kind, x, y)
  local size = x == 0 and FVector.new(900, 20, 4000) or FVector.new(20, 900, 4000)
  return spawn(World, { Name = "thing", Location = FVector.new(x, y, 0), Size = size,
                        Class = "goal", Data = { Kind = kind } })
end
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(20)
  World:SpawnBox{ Name = "thing", Location = FVector.new(0, 0, -10),
                  Size = FVector.new(9000, 9000, 20), Data = { Kind = "scenery" } }
  wall(World.SpawnBox, "scenery", 450, 0)
  wall(World.SpawnTarget, "target", -450, 0)
end
function BeginPlay()
  World.OnShots:Add(function(shots)
    local actor = shots[1].Actor
    GameMode:RecordEvent("saw", { kind = actor and actor.Data.Kind or "nothing" })
    if actor and actor == Drone then
      Drone:Destroy()
      Drone = nil
    end
  end)
end
function Tick()
  local pawn = World:GetPawns()[1]
  pawn:SetLocation(FVector.new(0, 0, 98))
  Drone = Drone or wall(World.SpawnTarget, "target", 0, 450)
end"""

# Two teams stand close together.
CROWD = """function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(12)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }
end
function Tick()
  for i, pawn in ipairs(World:GetPawns()) do
    pawn:SetTeam(1 + i % 2)
    pawn:SetLocation(FVector.new(i % 2 * 100, i // 3 * 100, 98))
  end
end"""

GROUP = "scenario, coalesce(settings ->> 'bot', mode) AS player"
AT_TEAM_MATE = """episodes.team =
    (SELECT team FROM episodes AS victim WHERE victim.episode_id = victim_episode_id)"""
FINISHED = "status = 'complete' AND end_reason != 'manual_abort'"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    home = tmp_path_factory.mktemp("mixed")
    store = home / "runs"
    (home / "gallery.lua").write_text(GALLERY)
    for scenario, count, *flags in [
        ("range", 8, "--noise", 1),
        ("range", 1, "--bot", "random", "--set", "seconds=2"),
        ("maze", 2, "--set", "size=3"),
        ("arena", 4, "--set", "pawns=4", "--set", "seconds=15"),
        ("house", 1, "--bot", "random", "--set", "seconds=2"),
        ("survive", 1),
        (home / "gallery.lua", 2, "--bot", "random"),
    ]:
        small = ("--size", "16x9", "--capture-every", 60)
        simtrace("collect", store, "--scenario", scenario, "--episodes", count, *small, *flags)
    # A lost client or a failed write leaves an incomplete episode its end reason.
    for seed, change in enumerate(
        [
            "status = 'incomplete'",
            "status = 'incomplete', end_reason = 'io_error', success = 0",
            "status = 'incomplete', end_reason = NULL, success = 0",
            "end_reason = 'manual_abort', success = 0",
            "end_reason = 'timeout', success = 0",
        ],
        start=1,
    ):
        tamper(store, f"UPDATE episodes SET {change} WHERE scenario = 'range' AND seed = ?", seed)
    simtrace("report", store, home / "report")
    return store


def page_data(report, name):
    pattern = f'<script id="{name}-data" type="application/json">(.*?)</script>'
    return json.loads(re.search(pattern, (report / "index.html").read_text(), re.S)[1])


@pytest.fixture(scope="module")
def summary(mixed):
    return json.loads((mixed.parent / "report/summary.json").read_text())


@pytest.fixture(scope="module")
def exhibits(mixed):
    return page_data(mixed.parent / "report", "exhibits")


def groups_of(summary):
    return {(group["scenario"], group["player"]): group for group in summary["scenarios"]}


def test_success_is_a_share_of_one_scenarios_finished_episodes(mixed, summary):
    sql = f"""SELECT {GROUP}, count(*) AS episodes, sum(frame_count) AS frames,
                     sum(status = 'incomplete') AS incomplete, sum({FINISHED}) AS finished,
                     sum(end_reason IS 'manual_abort') AS stopped,
                     sum({FINISHED} AND success) AS succeeded
              FROM episodes GROUP BY 1, 2 ORDER BY 1, 2"""
    for group, row in zip(summary["scenarios"], query(mixed, sql), strict=True):
        assert row.items() <= group.items()
        has_no_goal = row["scenario"] in ("arena", "gallery")
        assert group["success_rate"] == (
            None if has_no_goal else row["succeeded"] / row["finished"]
        )
    assert groups_of(summary)["house", "random"]["success_rate"] == 0


def test_branches_do_not_change_the_figures_of_whole_episodes(store, tmp_path):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    simtrace("collect", store, "--episodes", 2, "--from", "last@100", "--no-capture")
    found = simtrace_json("report", store, tmp_path / "report", "--sample", 0)
    assert [(group["player"], group["episodes"]) for group in found["scenarios"]] == [
        ("waypoints", 1),
        ("waypoints (branch)", 2),
    ]


def test_an_incomplete_episode_counts_as_that_whatever_its_end_reason(mixed, summary):
    sql = """SELECT iif(status = 'incomplete', status, end_reason) AS outcome, count(*) AS count
             FROM episodes GROUP BY 1"""
    assert summary["outcomes"] == {"bot": dict(row.values() for row in query(mixed, sql))}
    assert summary["outcomes"]["bot"]["incomplete"] == 3
    succeeded = scalar(mixed, f"SELECT sum(success) FROM episodes WHERE {FINISHED}")
    assert sum(summary["successes"]["bot"].values()) == succeeded


def test_only_a_shot_at_a_target_a_pawn_or_a_character_is_a_hit(mixed, summary):
    sql = f"""SELECT {GROUP}, count(*) AS shots,
                     CASE WHEN event = 'saw' THEN data ->> 'kind'
                          WHEN event = 'miss' THEN 'nothing'
                          WHEN {AT_TEAM_MATE} THEN 'team_mate'
                          WHEN victim_episode_id NOT NULL THEN 'pawn'
                          WHEN target_id GLOB 'target*' THEN 'target'
                          WHEN target_id GLOB 'guard*' THEN 'character'
                          ELSE 'scenery' END AS struck
              FROM events JOIN episodes USING (episode_id)
              WHERE iif(scenario = 'gallery', event = 'saw', event IN ('hit', 'miss'))
              GROUP BY 1, 2, 4"""
    expected = {(r["scenario"], r["player"], r["struck"]): r["shots"] for r in query(mixed, sql)}
    groups = groups_of(summary)
    assert expected == {
        (*key, struck): count
        for key, group in groups.items()
        for struck, count in group["shots"]["struck"].items()
        if count
    }
    assert all(n for struck, n in summary["shots"]["struck"].items() if struck != "team_mate")
    hits = sum(n for key, n in expected.items() if key[2] in ("target", "pawn", "character"))
    shots = summary["shots"]
    assert shots["hit"] == shots["hit_distance_cm"]["count"] == hits
    assert shots["hit_rate"] == hits / sum(expected.values())
    gallery = groups["gallery", "random"]["shots"]
    assert 0 < gallery["hit_rate"] == gallery["struck"]["target"] / gallery["fired"] < 1
    assert groups["house", "random"]["shots"]["hit_rate"] is None

    match = scalar(mixed, "SELECT DISTINCT match_id FROM episodes WHERE scenario = 'arena'")
    players = simtrace_json("show", mixed, match)
    struck_pawns = shots["struck"]["pawn"] + shots["struck"]["team_mate"]
    assert sum(player["pawns_hit"] for player in players) == struck_pawns


def test_a_shot_at_a_team_mate_is_no_hit_in_any_source_or_in_a_replay(store, tmp_path):
    (tmp_path / "crowd.lua").write_text(CROWD)
    flags = ("--bot", "random", "--match-size", 4, "--no-capture")
    simtrace("collect", store, "--scenario", tmp_path / "crowd.lua", "--episodes", 4, *flags)
    sql = f"""SELECT episode_id, sum({AT_TEAM_MATE}) AS team_mate, sum(NOT {AT_TEAM_MATE}) AS pawn
              FROM events JOIN episodes USING (episode_id) WHERE event = 'hit'
              GROUP BY 1 ORDER BY min(team_mate, pawn) DESC"""
    expected = query(store, sql)[0]
    shooter = expected.pop("episode_id")
    assert all(expected.values())
    simtrace("replay", store, shooter)
    simtrace("export", "bundle", store, tmp_path / "all.simtrace")
    simtrace("export", "episodes", store, tmp_path / "folders")
    where = f"'{shooter}' IN (episode_id, parent_episode_id)"
    for source in (store, tmp_path / "all.simtrace", tmp_path / "folders"):
        found = simtrace_json("report", source, tmp_path / "out", "--where", where, "--sample", 0)
        assert len(found["scenarios"]) == 2
        for group in found["scenarios"]:
            assert expected.items() <= group["shots"]["struck"].items()
            assert group["shots"]["hit"] == expected["pawn"]


def test_the_viewer_has_each_scenario_and_the_list_has_every_episode(mixed, exhibits):
    sql = """SELECT episode_id, scenario, CAST(seed AS TEXT) AS seed, frame_count,
                    iif(status = 'complete', end_reason, NULL) AS end_reason,
                    status = 'complete' AND success AS success
             FROM episodes ORDER BY episode_id"""
    stored = query(mixed, sql)
    listed = page_data(mixed.parent / "report", "episodes")
    for expected, row in zip(stored, listed["rows"], strict=True):
        assert expected.items() <= dict(zip(listed["columns"], row, strict=True)).items()
    scenario_of = {row["episode_id"]: row["scenario"] for row in stored}
    sampled = [scenario_of[clip["episode_id"]] for clip in exhibits["clips"]]
    assert sorted(sampled) == sorted(set(scenario_of.values()))

    (gallery,) = (c for c in exhibits["clips"] if scenario_of[c["episode_id"]] == "gallery")
    sql = "SELECT data ->> 'kind' AS kind FROM events WHERE episode_id = ? AND event = 'saw'"
    seen = [row["kind"] for row in query(mixed, sql, gallery["episode_id"])]
    assert [
        (event["struck"], event["kind"]) for event in gallery["events"] if "struck" in event
    ] == [(kind, "hit" if kind == "target" else "miss") for kind in seen]


def distances_to_polyline(points, line):
    starts, steps = line[:-1], np.diff(line, axis=0)
    offsets = points[:, None] - starts
    along = np.clip((offsets * steps).sum(2) / np.maximum((steps**2).sum(1), 1e-9), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * steps, axis=2).min(1)


def test_a_path_stays_where_the_pawn_walked_and_breaks_at_each_respawn(mixed, exhibits):
    (arena,) = exhibits["match_maps"].values()
    respawns = 0
    for path in arena["paths"]:
        sql = "SELECT sim_frame AS frame FROM events WHERE episode_id = ? AND event = 'death'"
        deaths = [row["frame"] for row in query(mixed, sql, path["episode_id"])]
        sql = "SELECT x_cm, y_cm FROM frames WHERE episode_id = ? ORDER BY sim_frame"
        walked = np.array([list(row.values()) for row in query(mixed, sql, path["episode_id"])])
        legs = np.split(np.array(path["points"]), path["jumps"])
        for life, leg in zip(np.split(walked, deaths), legs, strict=True):
            assert distances_to_polyline(life, leg).max() < 25
            assert np.linalg.norm(leg[:, None] - life, axis=2).min(1).max() < 25
        for clip in exhibits["clips"]:
            assert clip["episode_id"] != path["episode_id"] or clip["jumps"] == deaths
        respawns += len(deaths)
    assert respawns > 0


def test_coverage_is_of_one_scenario_and_player(mixed, summary):
    sql = f"""SELECT {GROUP}, sum(collision) AS collisions
              FROM frames JOIN episodes USING (episode_id) GROUP BY 1, 2"""
    assert {
        (each["scenario"], each["name"], each["frames_with"]["collision"])
        for each in summary["coverage"]
    } == {tuple(row.values()) for row in query(mixed, sql)}


def test_a_map_has_paths_from_all_over_the_source_and_a_rare_outcome(store, tmp_path):
    simtrace("collect", store, "--episodes", 130, "--set", "seconds=0.1", "--no-capture")
    tamper(store, "UPDATE episodes SET end_reason = 'fell' WHERE seed = 77")
    simtrace("report", store, tmp_path / "report", "--sample", 0)
    (paths,) = (each["paths"] for each in page_data(tmp_path / "report", "exhibits")["maps"])
    ids = [row["episode_id"] for row in query(store, "SELECT episode_id FROM episodes ORDER BY 1")]
    places = [ids.index(path["episode_id"]) for path in paths]
    assert 30 <= len(places) <= 60 and np.diff([0, *places, 130]).max() <= 4
    assert "fell" in [path["end_reason"] for path in paths]


def test_evidence_gives_the_same_figures_by_scenario(mixed, summary, tmp_path):
    where = "scenario IN ('range', 'arena') AND settings ->> 'bot' != 'random'"
    simtrace("export", "evidence", mixed, tmp_path / "out", "--where", where, "--no-video")
    lines = (tmp_path / "out/README.md").read_text().splitlines()
    rows = {cells[1]: cells[2:-1] for line in lines if len(cells := re.split(r" *\| *", line)) > 7}
    for name in ("range", "arena"):
        (group,) = (g for (s, p), g in groups_of(summary).items() if s == name and p != "random")
        succeeded = f"{group['succeeded']} of {group['finished']}" if name == "range" else ""
        hits = f"{group['shots']['hit']} of {group['shots']['fired']}"
        assert rows[name][3:] == [succeeded, hits]
    assert "3 incomplete" in rows["range"][2]


# What is on top in the middle of each of a map's shapes.
TOPMOST = """arguments[0].scrollIntoView({ block: "center" });
return [...arguments[0].querySelectorAll("polygon")].map((shape) => {
  const { x, y, width, height } = shape.getBoundingClientRect();
  const stack = document.elementsFromPoint(x + width / 2, y + height / 2);
  const top = stack.find((each) => each.tagName === "polygon");
  return [`${shape.classList} ${shape.textContent}`, top?.textContent];
});"""

COUNT_CUT_OFF = """const view = arguments[0].querySelector("svg svg").viewBox.baseVal;
return [...arguments[0].querySelectorAll("polygon")].filter((shape) => {
  const { x, y, width, height } = shape.getBBox();
  return x < view.x || x + width > view.x + view.width ||
         y < view.y || y + height > view.y + view.height;
}).length;"""


def test_the_page_has_no_pooled_rate_and_its_maps_show_the_walls_and_rooms(mixed):
    with chromium() as browser:
        browser.get((mixed.parent / "report/index.html").as_uri())
        verdict = browser.find_element(By.ID, "verdict").text
        assert "%" not in verdict and "Incomplete\n3\n" in verdict
        rows = browser.find_element(By.CSS_SELECTOR, "#scenarios tbody").text
        assert re.search(r"^arena .* not defined 0 0$", rows, re.M)
        assert re.search(r"^house random .* 0 of 1 \(0%\) 0 0$", rows, re.M)

        maze = browser.find_element(By.XPATH, "//*[@id='paths']/h3[.='maze']/following::figure[2]")
        topmost = dict(browser.execute_script(TOPMOST, maze))
        assert any(name.startswith("overhead roof") for name in topmost)
        assert not any(name.startswith("roof") for name in topmost.values())
        walls = [top for name, top in topmost.items() if name.startswith("actor wall")]
        assert walls and not any(top.startswith("floor") for top in walls)

        house = browser.find_element(By.XPATH, "//*[@id='paths']/h3[.='house']/following::figure")
        # The lawn, four fences, and four trees of two parts.
        assert browser.execute_script(COUNT_CUT_OFF, house) == 13
        assert browser.execute_script(COUNT_CUT_OFF, maze) == 0
        assert browser.get_log("browser") == []


def test_what_one_episode_leaves_of_the_picture_budget_goes_to_another(store, tmp_path):
    simtrace("collect", store, "--episodes", 1, "--size", "64x36")
    maze = ("--scenario", "maze", "--bot", "random", "--set", "seconds=14")
    simtrace("collect", store, "--episodes", 1, *maze, "--no-capture")
    simtrace("report", store, tmp_path / "report")
    small, large = page_data(tmp_path / "report", "exhibits")["clips"]
    for clip in (small, large):
        frames = [picture["frame"] for picture in clip["pictures"]]
        assert frames == list(range(0, clip["frame_count"], 3))
    pictures = small["pictures"] + large["pictures"]
    assert 11.5e6 < sum(len(picture["rgb"] + picture["depth"]) for picture in pictures) <= 12e6
    assert not any(picture["lossy"] or picture["drawn"] for picture in small["pictures"])

    lossy = next(picture for picture in large["pictures"] if picture["lossy"])
    frame = lossy["frame"]
    simtrace("render", store, "last", tmp_path / "exact", "--frames", f"{frame}:{frame + 1}")
    exact = np.array(Image.open(tmp_path / f"exact/rgb/{frame:06}.png"), float)
    assert np.abs(Image.open(io.BytesIO(base64.b64decode(lossy["rgb"]))) - exact).mean() < 6
