"""Each sample of a shard shows the types of all its values, as loaders that infer them need."""

import json
import tarfile

import pytest

from harness import simtrace
from varied_episodes import RECORDERS


def type_of(value):
    if isinstance(value, dict):
        return tuple((key, type_of(item)) for key, item in value.items())
    if isinstance(value, list):
        (item_type,) = {type_of(item) for item in value}
        return (list, item_type)
    assert value is not None
    return type(value)


@pytest.mark.parametrize("record", RECORDERS)
def test_all_samples_have_one_type(tmp_path, record):
    source, flags = record(tmp_path)
    simtrace("export", "webdataset", source, tmp_path / "shards", *flags)
    samples = []
    for path in tmp_path.glob("shards/*.tar"):
        with tarfile.open(path) as shard:
            samples += [json.load(shard.extractfile(m)) for m in shard if m.name.endswith(".json")]
    for sample in samples:
        if "segment_names" in sample:
            assert sample.pop("segment_names") == json.loads(sample["label_names"])["segmentation"]
    assert len({type_of(sample) for sample in samples}) == 1
