"""Minari, LeRobot and the videos keep each person in one split, and name nobody."""

import json

import pandas
import pytest

import simtrace
from harness import query, tamper
from harness import simtrace as command

# By the stable rule for names. Every episode has seed 0, which a split by seed puts in train.
NAMES = {"train": "volunteer-0", "test": "volunteer-20"}
BY_PERSON = {"split_by": "participant", "sensors": ()}

pytestmark = pytest.mark.filterwarnings("ignore:left out because they have people of different")


@pytest.fixture
def played(store):
    """Each split's episode. The two people also share a match, which is of neither."""
    flags = ("--scenario", "maze", "--set", "seconds=1", "--bot", "random", "--no-capture")
    command("collect", store, "--episodes", 2, "--match-size", 2, "--tag", "both", *flags)
    for pawn, (split, name) in enumerate(NAMES.items()):
        command("collect", store, "--episodes", 1, "--tag", split, *flags)
        own = f"tag = '{split}' OR (tag = 'both' AND pawn = {pawn})"
        tamper(store, f"UPDATE episodes SET client_name = '{name}' WHERE {own}")
    rows = query(store, "SELECT tag, episode_id FROM episodes WHERE tag != 'both'")
    return {row["tag"]: [row["episode_id"]] for row in rows}


def test_each_person_has_one_split_and_no_name(played, store, tmp_path, monkeypatch):
    out = tmp_path / "out"
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(out / "minari"))
    for split, ids in played.items():
        storage = simtrace.export_minari(store, f"{split}-v0", split=split, **BY_PERSON).storage
        episodes = storage.get_episode_metadata(range(storage.total_episodes))
        assert [episode["episode_id"] for episode in episodes] == ids

        root = simtrace.export_lerobot(store, out / split, split=split, **BY_PERSON)
        assert list(pandas.read_parquet(root / "meta/episodes")["episode_id"]) == ids
        assert json.loads((root / "meta/info.json").read_text())["splits"] == {split: "0:1"}
        assert f"It holds the `{split}` split" in (root / "README.md").read_text()

    flags = (
        "--split-by",
        "participant",
        "--size",
        "16x16",
        "--sensors",
        "rgb,segmentation,objects",
    )
    command("export", "video", store, out / "videos", *flags)
    assert {path.parent.name: [path.stem] for path in out.glob("videos/*/*.mp4")} == played

    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        is_table = path.suffix == ".parquet"
        data = pandas.read_parquet(path).to_csv().encode() if is_table else path.read_bytes()
        assert not any(name.encode() in bytes(path) + data for name in NAMES.values()), path
