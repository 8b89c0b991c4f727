"""What a real participant's attempts become in training data."""

import json

from harness import query, simtrace
from participant import Participant, add_study, enrol


def test_only_the_attempt_that_counted_is_exported_by_default(store, start_daemon, tmp_path):
    add_study(store, "seeds = 7", "practice_rounds = 1", "capture = no")
    (file,) = enrol(store)
    with Participant(file, start_daemon("--require-invites")).agree() as person:
        assert person.play() == (0, "goal")
        seat = person.start()
        seat.abort()
        seat.wait_closed()
        assert person.play() == (7, "goal")
    *uncounted, counted = query(store, "SELECT episode_id FROM episodes ORDER BY episode_key")

    simtrace("export", "transitions", store, tmp_path / "index")
    index, left_out = (
        [json.loads(line) for line in (tmp_path / "index" / name).read_text().splitlines()]
        for name in ("transitions.jsonl", "left_out.jsonl")
    )
    assert {line["episode_id"] for line in index} == {counted["episode_id"]}
    reasons = {line["episode_id"]: line["reason"] for line in left_out}
    assert reasons == {row["episode_id"]: "uncounted" for row in uncounted} and len(reasons) == 2
