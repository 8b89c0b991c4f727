"""Pawns stay apart in real matches, and a pile of scripted actors stalls nobody."""

import pytest

from harness import ROOT, query, scalar, simtrace
from pawn_distances import least_distance_cm

PILE = ROOT / "tests/compatibility/old_rules/pile"


@pytest.mark.parametrize(
    ("scenario", "size", "seed", "noise"),
    [("arena", 8, 100, 0.3), ("arena", 16, 0, 1), ("range", 16, 7, 0.3)],
)
def test_pawns_never_overlap_in_a_match(store, scenario, size, seed, noise):
    simtrace(
        *("collect", store, "--scenario", scenario, "--match-size", size, "--episodes", 32),
        *("--seed", seed, "--noise", noise, "--set", "seconds=6", "--no-capture"),
    )
    assert 68 - 1e-5 <= least_distance_cm(store) < 69


def test_a_pile_is_stopped_for_its_overlaps_before_it_has_tested_them_all(store):
    simtrace(
        *("collect", store, "--scenario", PILE, "--set", "count=1000", "--episodes", 1),
        *("--no-capture", "--on-script-error", "continue"),
    )
    errors = "FROM events WHERE event = 'script_error'"
    assert scalar(store, f"SELECT count(*) {errors}") > 900
    (message,) = query(store, f"SELECT DISTINCT data ->> 'message' AS text {errors}")
    assert "overlap" in message["text"]
