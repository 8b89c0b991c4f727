"""`validate` says what it could not verify."""

import pytest

from harness import simtrace, simtrace_json, tamper
from unreal_folder import make_unreal_folder


@pytest.fixture(autouse=True)
def two_episodes(store):
    simtrace("collect", store, "--episodes", 2, "--size", "16x9", "--capture-every", 60)


def unverified(source):
    """The JSON's counts, once the text is seen to say the same."""
    text = simtrace("validate", source).stdout
    entries = simtrace_json("validate", source)["unverified"]
    assert text.count("Not verified in") == len(entries)
    assert all(f"{entry['message']} [{entry['reason']}]" in text for entry in entries)
    return {entry["reason"]: entry["episodes"] for entry in entries}


@pytest.mark.parametrize("column", ["sim_version", "render_version"])
def test_an_unknown_version_is_named_and_fails_strict(store, column):
    assert unverified(store) == {}
    tamper(
        store, f"UPDATE episodes SET {column} = 99 WHERE seed = (SELECT min(seed) FROM episodes)"
    )
    assert unverified(store) == {column: 1}
    (finding,) = simtrace_json("validate", store)["findings"]
    assert (finding["severity"], finding["rule"]) == ("warning", column)
    simtrace("validate", store, "--strict", status=1)


def test_a_bundle_has_no_image_files(store, tmp_path):
    simtrace("export", "bundle", store, tmp_path / "bundle")
    assert unverified(tmp_path / "bundle") == {"image_files": 2}
    simtrace("validate", tmp_path / "bundle", "--strict")


def test_another_engines_episode_is_named(tmp_path):
    assert unverified(make_unreal_folder(tmp_path)) == {"foreign": 1}
