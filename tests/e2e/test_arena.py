"""Matches in `arena`, and what pawns that share a world see of each other."""

import json

import numpy as np
import pytest
from PIL import Image

from harness import query, scalar, simtrace, simtrace_json

FACE_TO_FACE = """
function Build(World)
  World:SetMatchSize(2)
  World:SetTimeLimit(0.3)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(3000, 3000, 20) }
  World:AddStart(FVector.new(-200, 0, 96), 0)
  World:AddStart(FVector.new(200, 0, 96), 180)
end

-- Whatever their players do, they stand still. At frame 5 the second is moved out of sight.
function CheckEnd(Pawn)
  local is_second = Pawn:GetName():ToString() == "pawn_1"
  local y = is_second and World:GetFrame() >= 5 and 1200 or 0
  Pawn:SetLocation(FVector.new(is_second and 200 or -200, y, 98.15))
  Pawn:SetRotation(FVector.new(0, 0, is_second and 180 or 0))
end
"""


def fight(store, pawns, seconds, *flags):
    settings = ["--set", f"pawns={pawns}", "--set", f"seconds={seconds}", "--episodes", pawns]
    return simtrace_json("collect", store, "--scenario", "arena", "--no-capture", *settings, *flags)


def test_two_who_face_each_other_are_in_each_others_segmentation_at_the_same_frames(
    store, tmp_path
):
    scenario = tmp_path / "world/face.lua"
    scenario.parent.mkdir()
    scenario.write_text(FACE_TO_FACE)
    simtrace(
        "collect", store, "--scenario", scenario, "--episodes", 2, "--bot", "fighter", "--skill", 0
    )
    episodes = query(store, "SELECT * FROM episodes")
    assert len(episodes) == 2 and episodes[0]["match_id"] == episodes[1]["match_id"]
    for episode in episodes:
        out = tmp_path / episode["episode_id"]
        simtrace(
            "render",
            store,
            episode["episode_id"],
            out,
            "--every",
            1,
            "--sensors",
            "rgb,segmentation",
        )
        index = json.loads((out / "render.json").read_text())
        seen_at = []
        for image in index["images"]:
            values = np.asarray(Image.open(out / image["segmentation_path"]))
            names = {index["segmentation_names"].get(str(value)) for value in np.unique(values)}
            assert f"pawn_{episode['pawn']}" not in names
            if f"pawn_{1 - episode['pawn']}" in names:
                seen_at.append(episode["first_world_frame"] + image["sim_frame"])
                assert index["segmentation_names"][str(values[90, 160])].startswith("pawn_")
                visor, chest = np.asarray(Image.open(out / image["rgb_path"]))[[90, 105], 160]
                assert visor.max() < 60 < chest.min()
        assert seen_at == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("pace", "pawns", "seconds"), [("lockstep", 16, 20), ("realtime", 12, 7)])
def test_a_matchs_events_link_up_and_it_replays_exactly(store, pace, pawns, seconds):
    fight(store, pawns, seconds, "--pace", pace, "--skill", 0.9)
    teams = query(store, "SELECT count(*) AS n FROM episodes GROUP BY match_id, team")
    assert [team["n"] for team in teams] == [pawns // 2] * 2
    assert scalar(store, "SELECT sum(script_errors) FROM episodes") == 0
    assert scalar(store, "SELECT sum(total_reward) FROM episodes") == pytest.approx(0, abs=1e-9)
    settings = json.loads(scalar(store, "SELECT DISTINCT settings FROM episodes"))
    assert (settings["bot"], settings["skill"]) == ("fighter", 0.9)

    for event, answer in [("damage", "hurt"), ("kill", "death")]:
        linked = """
            SELECT count(*) FROM events e
            JOIN episodes s USING (episode_id)
            JOIN events hit ON hit.event = 'hit' AND hit.episode_id = e.episode_id
                 AND hit.shot_id = e.shot_id AND hit.victim_episode_id = e.victim_episode_id
            JOIN episodes v ON v.episode_id = e.victim_episode_id AND v.team != s.team
            JOIN events a ON a.episode_id = v.episode_id AND a.event = ?2 AND a.data = e.data
                 AND a.sim_frame + v.first_world_frame = e.sim_frame + s.first_world_frame
            WHERE e.event = ?1"""
        count = "SELECT count(*) FROM events WHERE event = ?"
        assert scalar(store, linked, event, answer) == scalar(store, count, event) > 0
        assert scalar(store, count, answer) == scalar(store, count, event)
    assert simtrace_json("replay", store, "--where", "true", "--check")["exact"] == pawns


def test_vary_changes_the_look_and_not_the_fight(store):
    fight(store, 2, 10)
    fight(store, 2, 10, "--set", "vary=1")
    assert scalar(store, "SELECT count(DISTINCT course_hash) FROM episodes") == 2
    places = "SELECT count(*) FROM (SELECT DISTINCT sim_frame, x_cm, y_cm, health FROM frames)"
    assert 2 * scalar(store, places) == scalar(store, "SELECT count(*) FROM frames")


@pytest.mark.parametrize("pawns", [1, 17, 2.5, "many"])
def test_a_size_that_cannot_be_is_refused(store, pawns):
    flags = ["--scenario", "arena", "--episodes", 1, "--set", f"pawns={pawns}"]
    assert (
        "pawns must be a whole number from 2 to 16"
        in simtrace("collect", store, *flags, status=2).stderr
    )
