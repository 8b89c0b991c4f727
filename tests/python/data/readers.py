"""Every training reader behind one set of arguments, so that a test can hold them to one answer."""

import json
import re
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

import simtrace
from harness import ROOT, query
from harness import simtrace as command


def flags_of(options):
    for name, value in options.items():
        yield f"--{name.replace('_', '-')}"
        if value is not True:
            yield value


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def shard_samples(source, **options):
    """Each sample's JSON, with its PNG file as `rgb`, in order of episode."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "shards"
        command("export", "webdataset", source, out, *flags_of({"size": "32x18", **options}))
        files = {}
        for path in out.glob("*.tar"):
            with tarfile.open(path) as shard:
                files |= {member.name: shard.extractfile(member).read() for member in shard}
        samples = [
            json.loads(data) | {"rgb": files[name.replace(".json", ".rgb.png")]}
            for name, data in files.items()
            if name.endswith(".json")
        ]
        assert json.loads((out / "dataset.json").read_text())["sample_count"] == len(samples)
    return sorted(samples, key=lambda sample: sample["episode_id"])


def index_lines(source, file="transitions.jsonl", **options):
    with tempfile.TemporaryDirectory() as folder:
        command("export", "transitions", source, f"{folder}/index", *flags_of(options))
        return read_lines(Path(folder) / "index" / file)


def minari_episodes(source, **options):
    """Pairs of an episode id and a Minari episode."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict("os.environ", MINARI_DATASETS_PATH=folder),
    ):
        dataset = simtrace.export_minari(source, "test-v0", **{"sensors": (), **options})
        origins = dataset.storage.get_episode_metadata(range(len(dataset)))
        return [
            (origin["episode_id"], episode)
            for origin, episode in zip(origins, dataset, strict=True)
        ]


def training_pairs(store):
    """The rows of the manual's query."""
    queries = re.findall(
        r"```sql\n(.*?)```", (ROOT / "docs/reference/store.md").read_text(), re.DOTALL
    )
    (sql,) = (sql for sql in queries if "rgb_path, depth_path" in sql)
    return query(store, sql)


# Each of these gives, for every step, its episode, the frame observed and the last action's frame.


def dataset_steps(source, **options):
    return [
        (sample["episode_id"], sample["sim_frame"], sample["sim_frame"] + sample["mask"].sum())
        for sample in simtrace.Dataset(source, sensors=(), **options)
    ]


def minari_steps(source, **options):
    return [
        (episode_id, observed, reached)
        for episode_id, episode in minari_episodes(source, **options)
        for observed, reached in zip(
            episode.infos["frame"][:-1], episode.infos["frame"][1:], strict=True
        )
    ]


def steps_of(records):
    return [(r["episode_id"], r["observation_sim_frame"], r["outcome_sim_frame"]) for r in records]


def shard_steps(source, **options):
    return steps_of(shard_samples(source, **options))


def index_steps(source, **options):
    return steps_of(index_lines(source, **options))


STRIDED_READERS = [dataset_steps, minari_steps, shard_steps]
READERS = [*STRIDED_READERS, index_steps]
