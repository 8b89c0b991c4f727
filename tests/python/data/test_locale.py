"""The libraries give the same results in a host whose locale has no decimal point."""

import locale
from contextlib import contextmanager

import numpy as np
import pytest
from small_worlds import write_world

import simtrace
from harness import query, run, tamper
from harness import simtrace as command

# One has a comma, and the other a separator of two bytes, which also defeats JSON libraries.
LOCALES = ["de_DE", "ps_AF"]


@pytest.fixture(scope="module", params=LOCALES)
def foreign_numbers(request, tmp_path_factory):
    """A context in which the process has that locale's numbers."""
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", request.param, "-f", "UTF-8", folder / request.param)

    @contextmanager
    def enter():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LOCPATH", str(folder))
            earlier = locale.setlocale(locale.LC_NUMERIC)
            locale.setlocale(locale.LC_NUMERIC, request.param)
        try:
            yield
            assert locale.localeconv()["decimal_point"] != ".", "the host's locale was not restored"
        finally:
            locale.setlocale(locale.LC_NUMERIC, earlier)

    return enter


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("noises")
    for seed, noise in enumerate([0, 0.3, 0.3, 0.3]):
        flags = ["--episodes", 1, "--seed", seed, "--noise", noise, "--no-capture"]
        command("collect", folder / "runs", *flags)
    command("export", "bundle", folder / "runs", folder / "bundle")
    command("export", "episodes", folder / "runs", folder / "folders")
    return folder


@pytest.mark.parametrize("name", ["runs", "bundle", "folders"])
def test_where_chooses_the_same_episodes_and_samples(sources, foreign_numbers, name):
    def samples(noise):
        where = f"settings ->> 'noise' = {noise}"
        return list(simtrace.Dataset(sources / name, where, size=(16, 16), every=60))

    expected = [samples(0), samples(0.3)]
    assert [{sample["seed"] for sample in each} for each in expected] == [{0}, {1, 2, 3}]
    assert any('"distance_cm":' in sample["events"] for sample in expected[0])
    with foreign_numbers():
        found = [samples(0), samples(0.3)]
    np.testing.assert_equal(found, expected)


def test_a_query_gives_the_same_numbers(sources, foreign_numbers):
    sql = "SELECT data ->> 'distance_cm' AS cm, ? AS given FROM events WHERE event = 'hit'"
    expected = query(sources / "runs", sql, 2.5)
    assert expected and all(row["cm"] % 1 for row in expected)
    with foreign_numbers():
        assert simtrace.query(sources / "runs", sql, [2.5]).to_dict("records") == expected


def test_scripts_in_pythons_process_read_and_write_points(tmp_path, foreign_numbers):
    tick = 'assert(0.5 .. "" == "0.5" and 2.0 .. "" == "2.0" and "1.5" + 1 == 2.5)'
    folder = write_world(tmp_path / "camp", tick=tick)
    with foreign_numbers(), simtrace.SimTraceEnv(scenario=folder, sensors=()) as env:
        env.reset(seed=0)
        assert env.step([0] * 6)[1] == 1


def test_an_environment_plays_the_same_and_messages_keep_their_points(store, foreign_numbers):
    def play():
        with simtrace.SimTraceEnv(store=store, size=(16, 16), params={"seconds": 0.5}) as env:
            env.reset(seed=0)
            return env.step([0.5, 0.25, 1.5, 0, 0, 1])[:2]

    expected = play()
    with foreign_numbers():
        np.testing.assert_equal(play(), expected)
    stored = query(store, "SELECT DISTINCT params FROM episodes")
    assert stored == [{"params": '{"seconds":0.5,"vary":false}'}]
    tamper(store, "UPDATE episodes SET total_reward = 100.5")
    with foreign_numbers(), pytest.raises(simtrace.SimTraceError, match=r"is 100\.5"):
        list(simtrace.Dataset(store, every=1, from_start=True))
