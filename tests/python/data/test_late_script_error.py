"""An episode that joins a match after a script has failed is left out of training data too."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium
import pytest
from small_worlds import write_world

import simtrace
from harness import query, tamper
from harness import simtrace as command
from readers import shard_samples

STAND = [0] * 6


@pytest.fixture
def late(store, tmp_path):
    """The id of an episode that began after frame 3, in which the script failed."""
    world = write_world(
        tmp_path / "camp", build="World:SetTimeLimit(600)", tick="assert(frame ~= 3, 'no rope')"
    )
    settings = {"scenario": world, "store": store, "match": "yard", "on_script_error": "continue"}

    def make():
        return gymnasium.make("SimTrace-v0", sensors=(), capture=False, **settings)

    def join_and_play(env):
        with env:
            _, info = env.reset(seed=1)
            for _ in range(6):
                env.step(STAND)
        return info["episode_id"]

    with make() as first, ThreadPoolExecutor(1) as pool:
        first.reset(seed=1)
        for _ in range(6):
            first.step(STAND)
        joined = pool.submit(join_and_play, make())
        while not joined.done():
            first.step(STAND)
    return joined.result()


def assert_left_out(source, episode):
    where = f"episode_id = '{episode}'"
    with pytest.raises(ValueError, match="left out: 1 script_error"):
        simtrace.Dataset(source, where, sensors=())
    refusal = command("export", "webdataset", source, f"{source}.out", "--where", where, status=1)
    assert f"{episode} is left out: a script failed" in refusal.stderr
    assert shard_samples(source, where=where, include_script_errors=True)


def test_it_has_the_event_and_replays_exactly(store, late, tmp_path):
    sql = "SELECT sim_frame, event, data ->> 'message' AS message FROM events WHERE episode_id = ?"
    assert [tuple(dict(row).values()) for row in query(store, sql, late)] == [
        (0, "script_error", "no rope")
    ]
    command("validate", store)
    command("replay", store, late, "--check")
    command("export", "bundle", store, tmp_path / "alone", late)
    assert_left_out(tmp_path / "alone", late)


def test_in_version_1_the_other_episodes_of_its_match_tell(store, late, tmp_path):
    key = "(SELECT episode_key FROM episodes WHERE episode_id = ?)"
    tamper(store, f"DELETE FROM event_rows WHERE episode_key = {key}", late)
    tamper(store, "UPDATE episodes SET script_errors = 0 WHERE episode_id = ?", late)
    tamper(store, "UPDATE episodes SET sim_version = 1")
    command("replay", store, late, "--check")
    command("export", "bundle", store, tmp_path / "bundle")
    command("export", "episodes", store, tmp_path / "folders")
    for source in (store, tmp_path / "bundle", tmp_path / "folders"):
        assert_left_out(source, late)
