"""A store of format 1 whose episodes and study have misspelt keys and `vary=off`.

It has one episode each of `maze`, of `camp` from that release's `scenario new`, and of `own`, whose
script has a global `Params = { height = { Default = 200 }, label = { Default = "x" } }` and prints
`params.height, type(params.label), params.vary, params.szie`. The study plays `own`.
"""

import json
import lzma
from pathlib import Path

import pytest

from harness import query, scalar, simtrace, simtrace_json
from participant import Participant, enrol

PRINTED = "nil\tnumber\toff\t8"


@pytest.fixture(autouse=True)
def old_store(store):
    store.mkdir()
    packed = Path(__file__).with_name("parameters-store1.db.xz").read_bytes()
    (store / "simtrace.db").write_bytes(lzma.decompress(packed))


def worlds(store):
    return query(store, "SELECT DISTINCT scenario, params, course_hash FROM episodes ORDER BY 1")


def test_episodes_replay_and_branch_with_the_parameters_that_they_had(store):
    before = worlds(store)
    assert [json.loads(world["params"])["vary"] for world in before] == ["off"] * 3
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 3
    for row in query(store, "SELECT episode_id FROM episodes"):
        branch = ["--from", f"{row['episode_id']}@2", "--episodes", 1, "--no-capture"]
        simtrace("collect", store, *branch)
    assert scalar(store, "SELECT count(*) FROM episodes") == 6
    assert worlds(store) == before


def test_a_study_goes_on_with_the_parameters_that_it_had(store, start_daemon):
    before = worlds(store)
    (file,) = enrol(store)
    with Participant(file, start_daemon("--no-capture")) as participant:
        participant.agree().play()
    assert worlds(store) == before
    printed = query(store, "SELECT data ->> 'text' AS text FROM events WHERE event = 'log'")
    assert [row["text"] for row in printed] == [PRINTED] * 2
