"""What the dataset's tools do with shared matches and with branches."""

import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.common.by import By

from browser import chromium
from harness import SIMTRACE, query, scalar, simtrace, simtrace_json, tamper, wait_for
from unreal_folder import read_rows, recount

ARENA = ("--scenario", "arena", "--no-capture")
FRAMES = 450
BRANCH_FRAME = 101  # the frame before it is between two images


class Recorded(NamedTuple):
    store: Path
    match: str
    players: list[str]
    branch: str  # of the second player


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = tmp_path_factory.mktemp("matches") / "runs"
    sets = ("--set", "pawns=4", "--set", f"seconds={FRAMES // 30}")
    simtrace("collect", store, *ARENA, *sets, "--episodes", 4)
    players = query(store, "SELECT episode_id, match_id FROM episodes ORDER BY pawn")
    ids = [player["episode_id"] for player in players]
    start = ("--from", f"{ids[1]}@{BRANCH_FRAME}")
    simtrace("collect", store, *start, "--episodes", 1, "--noise", 1, "--no-capture")
    assert scalar(store, "SELECT count(*) FROM events WHERE event = 'kill'") > 0
    branch = scalar(store, "SELECT episode_id FROM episodes WHERE branch_frame")
    return Recorded(store, players[0]["match_id"], ids, branch)


@pytest.fixture
def runs(original, store):
    shutil.copytree(original.store, store)
    return original._replace(store=store)


@pytest.fixture
def late(start_daemon, spawn, store):
    """A match that its second player joins once it is under way. Gives their rows."""
    daemon = start_daemon("--no-capture")
    join = (
        "--server",
        daemon.address,
        *ARENA,
        "--set",
        "seconds=3600",
        "--match",
        "a-private-name",
    )
    join += ("--pace", "realtime", "--episodes", 1)
    first = spawn(SIMTRACE, "bots", *join, stderr=subprocess.PIPE)
    wait_for(lambda: scalar(store, "SELECT count(*) FROM frames"))
    second = spawn(SIMTRACE, "bots", *join, stderr=subprocess.PIPE)
    wait_for(lambda: scalar(store, "SELECT count(*) FROM frames WHERE sim_frame = 15") == 2)
    for bots in (first, second):
        bots.terminate()
        assert "Interrupt again" in bots.stderr.readline()
        bots.terminate()
    wait_for(lambda: scalar(store, "SELECT count(*) FROM episodes WHERE status = 'complete'") == 2)
    rows = query(store, "SELECT * FROM episodes ORDER BY pawn")
    assert rows[1]["first_world_frame"] > rows[0]["first_world_frame"]
    return rows


def contents(store):
    tables = ("frames", "events", "actor_frames", "influences", "match_actions")
    rows = {table: query(store, f"SELECT * FROM {table} ORDER BY 1, 2, 3") for table in tables}
    episodes = query(store, "SELECT * FROM episodes ORDER BY episode_id")
    return rows, [{**episode, "episode_key": 0} for episode in episodes]


def assert_replays(store, count):
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == count


def test_a_match_replays_as_one_new_match(runs):
    result = simtrace_json("replay", runs.store, runs.players[2], runs.branch, runs.match)
    order = [runs.players[2], runs.branch, *runs.players[:2], runs.players[3]]
    assert [each["episode_id"] for each in result["results"]] == order
    assert result["exact"] == 5
    sizes = "SELECT count(*) AS n FROM episodes WHERE mode = 'input-replay' GROUP BY match_id"
    assert sorted(row["n"] for row in query(runs.store, sizes)) == [1, 4]
    assert simtrace_json("validate", runs.store)["valid"] == 10


def test_list_and_show_name_matches_and_branches(original, tmp_path):
    store, match, players, branch = original
    listed = simtrace("list", store).stdout
    assert listed.count(match) == 4 and f"{players[1]}@{BRANCH_FRAME}" in listed
    assert [player["episode_id"] for player in simtrace_json("show", store, match)] == players
    shown = simtrace_json("show", store, players[1])
    assert [player["pawn"] for player in shown["players"]] == [0, 1, 2, 3]
    assert [each["branch"] for each in shown["branches"]] == [branch]
    assert branch in simtrace("show", store, players[1]).stdout
    assert "there is no match" in simtrace("validate", store, "match_0", status=2).stderr
    drawn = simtrace("render", store, match, tmp_path, "--size", "32x18", "--every", 50)
    assert "of 4 episodes" in drawn.stdout
    start = ("--from", f"{match}@1", "--episodes", 1)
    assert "has 4 episodes" in simtrace("collect", store, *start, status=2).stderr


def test_delete_says_what_stays_and_breaks_nothing(runs):
    store, match, players, branch = runs
    staying = [{"episode_id": branch, "relation": "branch", "of": players[1]}] + [
        {"episode_id": each, "relation": "match", "of": match}
        for each in sorted({*players} - {players[1]})
    ]
    preview = simtrace("delete", store, players[1], "--dry-run").stdout
    assert "still replay" in preview and all(each["episode_id"] in preview for each in staying)
    assert simtrace_json("delete", store, players[1], "--dry-run")["remaining"] == staying
    assert simtrace_json("delete", store, players[1])["remaining"] == staying
    assert_replays(store, 4)
    assert simtrace("delete", store, match).stdout == "Deleted 3 episodes\n"
    assert_replays(store, 1)
    assert simtrace_json("validate", store, "--strict")["valid"] == 1
    assert scalar(store, "SELECT count(*) FROM match_actions WHERE match_id = ?", match) == 0


def test_parts_of_a_match_merge_in_any_order(original, tmp_path):
    store, match, players, branch = original
    merged, sizes = tmp_path / "merged", []
    for number, part in enumerate([[players[3]], [branch], players[:2], [match]]):
        bundle = tmp_path / f"{number}.bundle"
        sizes.append(simtrace_json("export", "bundle", store, bundle, *part)["bytes"])
        simtrace("import", merged, bundle)
        if number == 0:
            assert_replays(merged, 1)
    assert simtrace_json("import", merged, bundle)["already_there"] == 4
    assert contents(merged) == contents(store)
    assert sizes[3] < 2.5 * sizes[0]
    assert simtrace_json("validate", bundle, match)["valid"] == 4


def test_a_damaged_chunk_costs_only_the_episodes_that_use_it(original, tmp_path):
    bundle = tmp_path / "all.bundle"
    simtrace("export", "bundle", original.store, bundle)
    data = bytearray(bundle.read_bytes())
    record = data.rindex(b"\x05chunk")
    data[record + 30] ^= 64
    bundle.write_bytes(data)
    result = simtrace_json("validate", bundle, status=1)
    assert result["valid"] == 4 and "damaged" in result["findings"][0]["message"]


@pytest.mark.parametrize(
    ("damage", "rule", "episodes"),
    [
        (
            "UPDATE action_rows SET look_yaw = 0.125 WHERE pawn = 2 AND world_frame = 50",
            "match",
            1,
        ),
        ("DELETE FROM action_rows WHERE pawn = 2 AND world_frame = 50", "match", 1),
        ("DELETE FROM action_rows", "match", 5),
        ("UPDATE event_rows SET victim = 9 WHERE episode_key = 1", "match", 1),
        ("UPDATE event_rows SET victim = -1 WHERE episode_key = 1", "match", 1),
        (f"UPDATE episodes SET branch_frame = {FRAMES + 1} WHERE branch_frame", "branch", 1),
        ("UPDATE episodes SET branch_frame = 5 WHERE pawn = 0", "branch", 1),
        (
            "INSERT INTO match_segments VALUES ('x', 1, 9, 9)",
            "database",
            0,
        ),
        ("INSERT INTO influences (match_id, sequence) VALUES ('x', 0)", "database", 0),
    ],
)
def test_validate_finds_damage_to_a_match(runs, damage, rule, episodes):
    tamper(runs.store, damage)
    result = simtrace_json("validate", runs.store, status=1)
    assert {finding["rule"] for finding in result["findings"]} == {rule}
    assert result["invalid"] == episodes


def test_folders_keep_the_format_and_import_as_the_same_episodes(original, tmp_path):
    store, match, players, branch = original
    folders = tmp_path / "folders"
    simtrace("export", "episodes", store, folders)
    manifest = json.loads((folders / branch / "manifest.json").read_text())
    assert manifest["parent_episode_id"] == "" and manifest["pawn"] == 1
    assert manifest["branch_parent_episode_id"] == players[1]
    copied = [row["copied"] for row in read_rows(folders / branch)]
    assert copied == [frame < BRANCH_FRAME for frame in range(FRAMES)]

    exported = []
    for player in players:
        for row in read_rows(folders / player):
            assert len(row["combat_events"]) == 3 * row["fire_pressed"]
            exported += [
                (player, row["sim_frame"], event["shot_id"], players[event["victim_pawn"]])
                for event in row["other_events"]
                if event["event"] in ("damage", "kill")
            ]
    stored = query(
        store,
        "SELECT episode_id, sim_frame, shot_id, victim_episode_id FROM events "
        "WHERE event IN ('damage', 'kill') AND episode_id != ?",
        branch,
    )
    assert sorted(exported) == sorted(tuple(row.values()) for row in stored)
    assert simtrace_json("validate", folders, match, "--strict")["valid"] == 4
    simtrace("import", tmp_path / "back", folders)
    assert contents(tmp_path / "back") == contents(store)

    # Without its archive, a folder is judged by the format's rules alone.
    for folder in folders.iterdir():
        next(folder.glob("replay/*")).write_text("opaque")
        recount(folder)
    assert simtrace_json("import", tmp_path / "plain", folders)["not_replayable"] == 5


def transitions(store, out, *flags):
    simtrace("export", "transitions", store, out, *flags)
    return [json.loads(line) for line in (out / "transitions.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(("flags", "first"), [((), BRANCH_FRAME), (("--include-copied",), 1)])
def test_training_leaves_out_copied_frames(original, tmp_path, flags, first):
    flags += ("--where", "branch_frame")
    lines = transitions(original.store, tmp_path / "index", *flags)
    assert [line["action_sim_frame"] for line in lines] == list(range(first, FRAMES))

    size = ("--size", "64x36")
    dataset = simtrace_json("export", "webdataset", original.store, tmp_path / "wds", *size, *flags)
    with tarfile.open(next((tmp_path / "wds").glob("*.tar"))) as shard:
        files = {member.name: shard.extractfile(member).read() for member in shard}
    samples = [json.loads(data) for name, data in files.items() if name.endswith(".json")]
    assert dataset["sample_count"] == len(samples)
    assert [a for sample in samples for a in sample["actions"]] == [x["action"] for x in lines]
    assert samples[0]["observation_state"] == lines[0]["observation_state"]
    simtrace("render", original.store, original.branch, tmp_path / "drawn", *size, "--every", 100)
    shown = Image.open(io.BytesIO(files[f"{original.branch}/{first - 1:06d}.rgb.png"]))
    assert np.array_equal(shown, Image.open(tmp_path / f"drawn/rgb/{first - 1:06d}.png"))


@pytest.mark.parametrize("rule", ["stable", "rank"])
def test_a_split_keeps_a_match_and_its_branch_together(runs, tmp_path, rule):
    short = ("--set", "pawns=2", "--set", "seconds=1")
    simtrace("collect", runs.store, *ARENA, *short, "--episodes", 40, "--seed", 1)
    lines = transitions(runs.store, tmp_path / "index", "--split", rule)
    split_of = {line["episode_id"]: line["split"] for line in lines}
    assert len(set(split_of.values())) > 1
    splits = {}
    for row in query(runs.store, "SELECT episode_id, match_id FROM episodes"):
        splits.setdefault(row["match_id"], set()).add(split_of[row["episode_id"]])
    assert [len(each) for each in splits.values()] == [1] * 22
    assert split_of[runs.branch] == split_of[runs.players[1]]


def test_the_report_counts_matches_and_branches(runs, tmp_path):
    simtrace("replay", runs.store, runs.match)
    summary = simtrace_json("report", runs.store, tmp_path / "report", "--sample", 1)
    assert summary["replays"]["episodes"] == 4
    own = FRAMES - BRANCH_FRAME
    assert summary["branches"] == {"episodes": 1, "copied_frames": BRANCH_FRAME, "own_frames": own}
    (match,) = summary["matches"]["listed"]
    assert [player["episode_id"] for player in match["players"]] == runs.players
    tally = "SELECT total(json_extract(data, '$.damage')), total(event = 'kill') FROM events WHERE "
    tally += "event IN ('damage', 'kill') AND {} = ?"
    for player in match["players"]:
        for column, keys in [
            ("episode_id", ("damage", "kills")),
            ("victim_episode_id", ("damage_taken", "deaths")),
        ]:
            (expected,) = query(runs.store, tally.format(column), player["episode_id"])
            assert [player[key] for key in keys] == list(expected.values())
    with chromium() as browser:
        browser.get((tmp_path / "report/index.html").as_uri())
        assert len(browser.find_elements(By.CSS_SELECTOR, "#matches tbody tr")) == 4
        assert len(browser.find_elements(By.CSS_SELECTOR, "#matches .team-1 circle")) == 2
        assert str(own) in browser.find_element(By.ID, "branches").text
        assert browser.get_log("browser") == []


def test_a_late_joiner_is_on_the_same_clock_in_video_and_watch(late, store, desktop, tmp_path):
    first, second = late
    delay = second["first_world_frame"] - first["first_world_frame"]
    size = ("--size", "320x180")
    video = simtrace_json("video", store, first["match_id"], tmp_path / "match.mp4", *size)
    assert video["frames"] == max(first["frame_count"], delay + second["frame_count"])
    command = ["ffmpeg", "-i", tmp_path / "match.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.run(command, capture_output=True, check=True).stdout
    frames = np.frombuffer(raw, np.uint8).reshape(video["frames"], video["height"], -1, 3)
    assert frames[delay - 1, :180, 320:].mean() < 30
    for column, player, frame in [(0, first, delay + 10), (320, second, 10)]:
        out = tmp_path / str(column)
        simtrace("render", store, player["episode_id"], out, *size, "--every", frame)
        drawn = np.asarray(Image.open(out / f"rgb/{frame:06d}.png"), int)
        assert abs(frames[delay + 10, 20:180, column : column + 320] - drawn[20:]).mean() < 8

    window = desktop.open("watch", store, first["match_id"], "--paused", "--frame", delay + 10)
    desktop.xdotool("key Tab")
    window.wait_for_title(f"{second['episode_id']}, frame 10")
    desktop.xdotool("key period key shift+Tab")
    window.wait_for_title(f"{first['episode_id']}, frame {delay + 11}")
    desktop.xdotool("key Home key Tab")
    assert window.quit() == {"episodes": 3, "episode_id": first["episode_id"], "frame": 0}

    simtrace("export", "evidence", store, tmp_path / "evidence", "--no-video")
    simtrace("import", tmp_path / "sample", tmp_path / "evidence/sample")
    assert scalar(tmp_path / "sample", "SELECT match_name FROM episodes") == ""
