"""MatchDataset has every player on one clock, and clips can be kept from crossing a cut."""

import json
import pickle
import subprocess

import numpy as np
import pytest

import simtrace
from harness import SIMTRACED, Daemon, query
from scripted_match import RESPAWN_WORLD_FRAME, WORLD, join, leave, play, play_together

ACTION = ("move_right", "move_forward", "look_yaw", "look_pitch", "jump_pressed", "fire_pressed")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Ann plays throughout and respawns. Bob joins late and leaves, and then Cy joins.

    Di plays a match of her own.
    """
    folder = tmp_path_factory.mktemp("match")
    (folder / "world.lua").write_text(WORLD)
    flags = ["--listen", "127.0.0.1:0", "--no-capture", "--scenario", folder / "world.lua"]
    command = [SIMTRACED, folder / "runs", *flags, "--stall-timeout", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            daemon = Daemon(process, folder / "runs")
            ann = join(daemon, "ann", match="yard", match_size=2)
            play([ann], 7)
            bob = join(daemon, "bob", match="yard")
            play([ann, bob], 17)
            leave(bob)
            cy = join(daemon, "cy", match="yard")
            play([ann, cy], 11)
            leave(ann)
            play([cy], 5)
            leave(cy)
            play_together(daemon, ["di"], 10, seed=1)
        finally:
            process.terminate()
    return folder / "runs"


def players(store):
    return {row["client_name"]: row for row in query(store, "SELECT * FROM episodes")}


@pytest.mark.parametrize("every", [1, 3, 4])
def test_each_player_is_present_with_their_own_rows_at_the_matchs_frame(recorded, every):
    rows = {(r["episode_id"], r["world_frame"]): r for r in query(recorded, "SELECT * FROM frames")}
    data = simtrace.MatchDataset(recorded, sensors=(), every=every)
    assert data.players == 2
    seen = []
    for sample in data:
        now = sample["world_frame"]
        assert sample["actions"].shape == (2, every, 6) and sample["present"].any()
        for slot, episode_id in enumerate(sample["episode_id"]):
            assert sample["present"][slot] == bool(episode_id)
            if not episode_id:
                assert sample["pawn"][slot] == -1 and sample["instruction"][slot] == ""
                assert not any(sample[key][slot].any() for key in ("state", "actions", "mask"))
                continue
            seen.append((episode_id, now))
            row = rows[episode_id, now]
            assert sample["sim_frame"][slot] == row["sim_frame"]
            assert sample["state"][slot, 0] == np.float32(row["x_cm"])
            assert (sample["clock"][slot], sample["instruction"][slot]) == ([now], "Walk")
            following = [rows.get((episode_id, now + 1 + i)) for i in range(every)]
            expected = [[r[key] if r else 0 for key in ACTION] for r in following]
            assert sample["actions"][slot].tolist() == expected
    wanted = [(id, now) for id, now in rows if now % every == 0 and (id, now + 1) in rows]
    assert sorted(seen) == sorted(wanted) and len({id for id, _ in seen}) == 4


def test_each_players_images_are_those_of_their_own_dataset(recorded):
    options = {"sensors": ("rgb", "objects"), "size": (32, 18), "stack": 2}
    own = {(s["episode_id"], s["sim_frame"]): s for s in simtrace.Dataset(recorded, **options)}
    data = pickle.loads(pickle.dumps(simtrace.MatchDataset(recorded, **options)))
    for sample in data:
        assert sample["rgb"].shape == (2, 2, 18, 32, 3)
        for slot in np.flatnonzero(sample["present"]):
            expected = own.pop((sample["episode_id"][slot], sample["sim_frame"][slot]))
            assert sample["seed"] == expected.pop("seed")
            for key, value in expected.items():
                np.testing.assert_array_equal(sample[key][slot], value, key)
        for slot in np.flatnonzero(~sample["present"]):
            assert not sample["rgb"][slot].any() and sample["objects"][slot] == ["[]", "[]"]
    assert own == {}


def test_a_clip_has_one_episode_in_each_slot_and_is_made_of_the_single_steps(recorded):
    steps = {
        (episode_id, sample["world_frame"]): sample["actions"][slot]
        for sample in simtrace.MatchDataset(recorded, sensors=())
        for slot, episode_id in enumerate(sample["episode_id"])
        if episode_id
    }
    clips = simtrace.MatchDataset(recorded, sensors=(), sequence=8)
    assert clips.players == 3  # Cy comes too soon after Bob to take his slot
    last = players(recorded)["cy"]
    assert len(clips) == -(-(last["first_world_frame"] + last["frame_count"] - 1) // 3) - 7
    match = {row["episode_id"] for name, row in players(recorded).items() if name != "di"}
    for clip in clips:
        assert clip["present"].shape == (3, 8) and clip["match_id"] == last["match_id"]
        held = {
            (clip["episode_id"][slot], clip["world_frame"][step]): clip["actions"][slot, step]
            for slot, step in np.argwhere(clip["present"])
        }
        assert set(held) == {k for k in steps if k[0] in match and k[1] in clip["world_frame"]}
        assert all(np.array_equal(actions, steps[key]) for key, actions in held.items())
        respawns = [e for text in clip["events"] for e in json.loads(text)]
        assert len(respawns) == clip["cuts"].sum()


@pytest.mark.parametrize("reader", [simtrace.Dataset, simtrace.MatchDataset])
@pytest.mark.parametrize(("every", "sequence"), [(1, None), (3, 2), (4, 3)])
def test_without_cross_cuts_exactly_the_clips_with_a_cut_are_gone(
    recorded, reader, every, sequence
):
    options = {"sensors": (), "every": every, "sequence": sequence}
    whole = list(reader(recorded, **options))
    expected = [clip for clip in whole if not clip["cuts"].any()]
    assert len(whole) - len(expected) == (sequence or 1)
    np.testing.assert_equal(list(reader(recorded, cross_cuts=False, **options)), expected)


@pytest.mark.parametrize("reader", [simtrace.Dataset, simtrace.MatchDataset])
def test_without_cross_cuts_a_stack_begins_anew_after_a_cut(recorded, reader):
    data = reader(recorded, "client_name = 'ann'", sensors=(), stack=3, cross_cuts=False)
    stacks = [sample["clock"].ravel().tolist() for sample in data]
    assert RESPAWN_WORLD_FRAME == 20
    assert stacks[5:9] == [[9, 12, 15], [21, 21, 21], [21, 21, 24], [21, 24, 27]]


def test_a_player_is_absent_while_the_server_fills_in_their_actions(start_daemon, store, tmp_path):
    (tmp_path / "world.lua").write_text(WORLD)
    flags = ("--no-capture", "--scenario", tmp_path / "world.lua", "--stall-timeout", 1)
    daemon = start_daemon(*flags)
    ann, bob = (join(daemon, name, match="yard", match_size=2) for name in ("ann", "bob"))
    play([ann, bob], 4)
    play([ann], 4)
    bob.act([0, 0, 0, 0, False, False])
    bob.next_frame = bob.wait_frame(bob.next_frame).frame + 1
    play([ann, bob], 4)
    for seat in (ann, bob):
        leave(seat)
    sql = (
        "SELECT input_source FROM frames WHERE episode_id = ? AND sim_frame > 0 ORDER BY sim_frame"
    )
    played = [
        row["input_source"] == "client" for row in query(store, sql, bob.joined["episode_id"])
    ]
    assert played[0] and played[-1] and not all(played)
    clip = simtrace.MatchDataset(store, sensors=(), every=1, sequence=len(played))[0]
    assert clip["present"][1].tolist() == played
    assert clip["actions"][1, :, 0, 1].tolist() == played
