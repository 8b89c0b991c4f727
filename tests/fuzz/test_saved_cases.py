"""Runs each fuzz target on its seeds and its saved cases."""

import pytest

import saved
from harness import BUILD, run
from seeds import TARGETS, Workshop, write_seeds


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("workshop"))


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_are_accepted_and_saved_cases_do_no_harm(target, workshop, tmp_path):
    seeds = write_seeds(workshop, target, tmp_path / "cases")
    saved.unpack_corpus(target, tmp_path / "cases")
    cases = [*sorted((tmp_path / "cases").iterdir()), *saved.findings(target)]
    with saved.scratch_folder() as scratch:
        output = run(BUILD / "tests" / "fuzz" / target, *cases, cwd=scratch).stdout
    verdicts = dict(line.rsplit(" ", 1) for line in output.splitlines())
    assert len(verdicts) == len(cases)
    assert {seed.name: verdicts[str(seed)] for seed in seeds} == {s.name: "accepted" for s in seeds}
