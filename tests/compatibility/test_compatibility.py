"""Every version opens what each earlier one wrote, and answers its clients."""

import json
import tarfile

import pytest

from fixture_set import DOCUMENTED, FIXTURES, OF_STUDIES, current_versions, folder_for, summarise
from harness import query, scalar, simtrace, simtrace_json
from participant import Participant
from transcript import assert_extends, play


@pytest.fixture(params=sorted(FIXTURES.glob("*")), ids=lambda folder: folder.name)
def old(request):
    return request.param


@pytest.fixture
def expected(old):
    return json.loads((old / "expected.json").read_text())


@pytest.fixture
def daemon(old, start_daemon, store):
    """A daemon on the old store, which it migrates. The invites are beside the store."""
    with tarfile.open(old / "store.tar.xz") as archive:
        archive.extractall(store.parent)
    (store.parent / "store").rename(store)
    return start_daemon("--require-invites", "--workers", 1)


def has_same(name, expected):
    return expected["versions"][name] == current_versions()[name]


def assert_holds(store, expected, tables):
    for table in tables:
        assert expected[table]["rows"] > 0
        assert summarise(store, table, expected[table]["columns"]) == expected[table], table


def assert_valid_and_replays(store, expected):
    count = expected["episodes"]["rows"]
    assert simtrace_json("validate", store)["episodes"] == count
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == count


def test_the_current_versions_have_fixtures():
    assert folder_for(current_versions()).exists(), "a version was raised. Run: make fixtures"


def test_an_old_store_keeps_its_rows_replays_and_imports(daemon, store, expected, tmp_path):
    assert scalar(store, "PRAGMA user_version") == current_versions()["store"]
    assert_holds(store, expected, DOCUMENTED + OF_STUDIES)
    assert_valid_and_replays(store, expected)
    simtrace("import", tmp_path / "merged", store)
    assert_holds(tmp_path / "merged", expected, DOCUMENTED)


def test_an_old_store_backs_up_with_its_study_and_invites(daemon, store, expected, tmp_path):
    simtrace("backup", store, tmp_path / "backup")
    assert_holds(tmp_path / "backup", expected, DOCUMENTED + OF_STUDIES)
    assert (tmp_path / "backup/invites.json").read_bytes() == (store / "invites.json").read_bytes()


def test_a_study_goes_on_where_it_was(daemon, store, expected):
    with Participant(store.parent / "halfway.invite", daemon) as person:
        assert person.place["stage"] == "ready"
        assert person.play() == (5, "goal")
        codes = query(store, "SELECT completion_code FROM participants WHERE rounds_done")
        assert codes == [{"completion_code": person.place["completion_code"]}]
    played = "SELECT DISTINCT sim_version FROM episodes WHERE study IS NOT NULL"
    assert query(store, played) == [{"sim_version": expected["versions"]["sim"]}]


def test_an_old_store_recaptures_to_its_pixel_hashes(daemon, store, expected):
    images = list(store.rglob("*.png"))
    for path in images:
        path.unlink()
    assert 2 * simtrace_json("recapture", store)["images_drawn"] == len(images) > 0
    assert_holds(store, expected, ["captures"])
    simtrace("validate", store)


def test_an_old_bundle_validates_imports_draws_and_replays(old, store, expected):
    assert simtrace_json("validate", old / "episodes.bundle")["episodes"] > 0
    simtrace("import", store, old / "episodes.bundle")
    assert_holds(store, expected, DOCUMENTED)
    simtrace("recapture", store)
    assert_valid_and_replays(store, expected)


@pytest.mark.parametrize("person", ["guest", "newcomer"])
def test_an_old_client_gets_the_same_answers(daemon, old, store, expected, person):
    if not has_same("protocol", expected):
        pytest.skip("a raised protocol ends the promise to such clients")
    assert play(old / f"{person}.jsonl", store.parent / f"{person}.invite", daemon.address) >= 5


def test_an_answer_may_grow_but_not_change():
    was = {"seat": 1, "token": "a", "pawn": [0, 1.5]}
    assert_extends({"seat": 1, "token": "b", "pawn": [0, 1.5, 7], "new": 1}, was, "joined")
    for change in [{"seat": 2}, {"token": 3}, {"pawn": [0]}, {"pawn": [0, 1.25]}]:
        with pytest.raises(AssertionError):
            assert_extends(was | change, was, "joined")
    with pytest.raises(AssertionError, match="has lost seat"):
        assert_extends({}, was, "joined")
