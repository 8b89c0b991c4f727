"""`playroom` with its bot, and the replay of its physics."""

import json

import pytest

from harness import query, scalar, simtrace_json

# The bodies that have been 20 cm or more from where they first were.
MOVED = """SELECT match_id, actor
           FROM (SELECT match_id, actor, world_frame,
                        abs(x_cm - first_value(x_cm) OVER own)
                            + abs(y_cm - first_value(y_cm) OVER own)
                            + abs(z_cm - first_value(z_cm) OVER own) AS moved_cm
                 FROM actor_frames WHERE actor NOT LIKE 'pawn%'
                 WINDOW own AS (PARTITION BY match_id, actor_id ORDER BY world_frame))
           WHERE moved_cm >= 20 GROUP BY match_id, actor"""


def collect(store, seconds, *flags):
    world = ["--scenario", "playroom", "--set", f"seconds={seconds}"]
    return simtrace_json("collect", store, *world, "--no-capture", *flags)


def count(store, event):
    return scalar(store, f"SELECT count(*) FROM events WHERE event = '{event}'")


def test_the_bot_knocks_things_over_and_its_episodes_and_branches_replay(store):
    collect(store, 15, "--episodes", 2)
    episodes = query(store, "SELECT * FROM episodes ORDER BY seed")
    assert {json.loads(row["settings"])["bot"] for row in episodes} == {"toppler"}
    assert len({row["layout_hash"] for row in episodes}) == 2
    assert len(query(store, MOVED)) >= 20
    assert count(store, "fire") >= count(store, "throw") >= 2

    # Mid-collapse: the frame in which the most bodies move, once the room has settled.
    parent = episodes[0]
    (busiest,) = query(
        store,
        f"""SELECT world_frame, count(*) AS moving FROM actor_frames
            WHERE match_id = '{parent["match_id"]}' AND world_frame BETWEEN 30 AND 400
            GROUP BY world_frame ORDER BY moving DESC LIMIT 1""",
    )
    assert busiest["moving"] >= 8
    start = f"{parent['episode_id']}@{busiest['world_frame']}"
    simtrace_json("collect", store, "--from", start, "--episodes", 1, "--no-capture", "--noise", 1)
    assert simtrace_json("replay", store, "--where", "true", "--check")["exact"] == 3


@pytest.mark.parametrize(("pace", "seconds"), [("lockstep", 6), ("realtime", 5)])
def test_four_bots_share_a_room_and_pick_things_up(store, pace, seconds):
    collect(store, seconds, "--episodes", 4, "--set", "pawns=4", "--pace", pace)
    assert scalar(store, "SELECT count(DISTINCT match_id) FROM episodes") == 1
    assert count(store, "grab") >= 1
    assert len(query(store, MOVED)) >= 4
    assert simtrace_json("replay", store, "--where", "true", "--check")["exact"] == 4
