import json

import pytest

from harness import query, simtrace, simtrace_json, tamper

ORDER = "SELECT seed, capture_every > 0 AS images FROM episodes ORDER BY episode_key"


def paired_in_report(source, out):
    simtrace("report", source, out, "--sample", 0)
    return json.loads((out / "summary.json").read_text())["capture"]["paired"]


def test_each_seed_is_played_both_ways_and_the_report_agrees(store, tmp_path):
    result = simtrace_json("bench", "capture", store, "--pairs", 3, "--seed", 5)
    played = [(row["seed"], row["images"]) for row in query(store, ORDER)]
    assert played == [(5, 0), (5, 1), (6, 1), (6, 0), (7, 0), (7, 1)]
    assert result["pairs"] == 3
    simtrace("collect", store, "--episodes", 2, "--seed", 5, "--no-capture")
    simtrace("replay", store, "--where", "tag != '' AND seed = 5")
    assert paired_in_report(store, tmp_path / "report") == result


def test_the_figure_is_the_median_difference_of_the_newest_p95s(store, tmp_path):
    for _ in range(2):
        simtrace("bench", "capture", store, "--pairs", 3)
    # One slow frame in ten sets the p95, and the one stall does not.
    tamper(
        store,
        """UPDATE frame_rows SET frame_time_ms = CASE
               WHEN sim_frame = 1 THEN 500 WHEN sim_frame % 10 THEN 0.5
               ELSE (SELECT 1 + (capture_every > 0) * (1 << 2 * seed) FROM episodes
                     WHERE episodes.episode_key = frame_rows.episode_key) END
           WHERE episode_key > 6""",
    )
    expected = {"pairs": 3, "off_ms": 1, "on_ms": 5, "rise_ms": 4, "low_ms": 1, "high_ms": 16}
    assert paired_in_report(store, tmp_path / "report") == pytest.approx(expected)


def test_a_daemon_that_draws_nothing_is_refused(store, start_daemon):
    start_daemon("--no-capture")
    assert "--no-capture" in simtrace("bench", "capture", store, status=2).stderr
    assert query(store, ORDER) == []
