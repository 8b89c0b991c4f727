"""Every version opens what each earlier one wrote, and answers its clients."""

import hashlib
import json
import os
import tarfile

import pytest

from fixture_set import DOCUMENTED, FIXTURES, OF_STUDIES, current_versions, folder_for, summarise
from harness import SIMTRACE, UNPRIVILEGED, query, run, scalar, simtrace, simtrace_json
from participant import Participant
from transcript import assert_extends, play


@pytest.fixture(params=sorted(FIXTURES.glob("*")), ids=lambda folder: folder.name)
def old(request):
    return request.param


@pytest.fixture
def expected(old):
    return json.loads((old / "expected.json").read_text())


@pytest.fixture
def unpacked(old, store):
    """The old store, as it was written. The invites are beside it."""
    with tarfile.open(old / "store.tar.xz") as archive:
        archive.extractall(store.parent)
    (store.parent / "store").rename(store)
    return store


@pytest.fixture
def daemon(unpacked, start_daemon):
    """A daemon on the old store, which it migrates."""
    return start_daemon("--require-invites", "--workers", 1)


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


def test_the_first_releases_fixtures_stay_as_it_wrote_them():
    files = sorted((FIXTURES / "store1-bundle1-protocol1-sim1").iterdir())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    assert digest == "f7a5e9e5230c7c579b327acebb1214df0cac0541131f4381a4df9842d7aebf76"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("access", ["writable", "read-only", "another user's"])
def test_readers_and_replay_check_change_nothing(unpacked, expected, access, tmp_path):
    for path in [unpacked, *unpacked.rglob("*")] if access != "writable" else []:
        path.chmod(path.stat().st_mode & ~0o222)
        if access == "another user's" and os.geteuid() == 0:
            os.chown(path, 65534, 65534)
    before = contents(unpacked)

    def read(*arguments):
        return run(*UNPRIVILEGED, SIMTRACE, *arguments).stdout

    count = expected["episodes"]["rows"]
    assert json.loads(read("replay", unpacked, "--all", "--check", "--json"))["exact"] == count
    validated = json.loads(read("validate", unpacked, "--strict", "--json"))
    assert (validated["valid"], validated["unverified"]) == (count, [])
    read("list", unpacked)
    read("show", unpacked, "last")
    people = json.loads(read("study", "status", unpacked, "--json"))
    assert [person["state"] for person in people] == ["started", "invited"]
    read("sql", unpacked, "SELECT * FROM frames JOIN episodes USING (episode_id)")
    read("render", unpacked, "last", tmp_path / "images", "--size", "32x18")
    read("export", "bundle", unpacked, tmp_path / "bundle")
    # A backup has the invites, which only their owner may read.
    if access != "another user's":
        read("backup", unpacked, tmp_path / "backup")
    assert contents(unpacked) == before


def test_every_old_episode_branches_to_the_same_states_and_pixels(unpacked):
    def start_of(episode_id):
        sql = """SELECT sim_version, render_version, course_hash, sim_frame, state_hash, pixel_hash
                 FROM episodes JOIN frames USING (episode_id)
                 LEFT JOIN captures USING (episode_id, sim_frame)
                 WHERE episode_id = ? AND sim_frame < 3 ORDER BY sim_frame"""
        return query(unpacked, sql, episode_id)

    parents = query(unpacked, "SELECT * FROM episodes WHERE capture_every")
    assert any(row["pawn"] for row in parents) and any(row["branch_frame"] for row in parents)
    for row in parents:
        parent = row["episode_id"]
        images = ["--size", "32x18", "--capture-every", row["capture_every"]]
        simtrace("collect", unpacked, "--episodes", 1, "--from", f"{parent}@3", *images)
        branch = scalar(
            unpacked, "SELECT episode_id FROM episodes ORDER BY episode_key DESC LIMIT 1"
        )
        assert branch != parent and start_of(branch) == start_of(parent)
        assert start_of(branch)[0]["pixel_hash"]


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


def test_a_studys_later_rounds_are_the_same_worlds(daemon, store):
    with Participant(store.parent / "newcomer.invite", daemon) as person:
        assert person.agree().play() == (7, "goal")
    sql = """SELECT sim_version, render_version, params, course_hash, scene_hash, fx, state_hash
             FROM episodes JOIN frames USING (episode_id) WHERE study NOT NULL AND sim_frame = 0"""
    before, after = query(store, sql)
    assert before == after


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
def test_an_old_client_gets_the_same_answers(daemon, old, store, person):
    assert play(old / f"{person}.jsonl", store.parent / f"{person}.invite", daemon.address) >= 5


def test_an_answer_may_grow_but_not_change():
    was = {"seat": 1, "token": "a", "pawn": [0, 1.5]}
    assert_extends({"seat": 1, "token": "b", "pawn": [0, 1.5, 7], "new": 1}, was, "joined")
    for change in [{"seat": 2}, {"token": 3}, {"pawn": [0]}, {"pawn": [0, 1.25]}]:
        with pytest.raises(AssertionError):
            assert_extends(was | change, was, "joined")
    with pytest.raises(AssertionError, match="has lost seat"):
        assert_extends({}, was, "joined")
