"""PyTorch is too large for CI, so pytest runs this file only when it is named."""

import numpy as np
import pytest
from torch.utils.data import DataLoader

import simtrace
from harness import simtrace as command


@pytest.mark.parametrize("sequence", [None, 3])
def test_a_data_loader_with_workers_batches_it(store, sequence):
    command("collect", store, "--episodes", 3, "--no-capture")
    options = {"sensors": ("rgb", "depth"), "size": (48, 32), "stack": 2, "sequence": sequence}
    data = simtrace.Dataset(store, **options)
    expected = list(data)
    batches = list(DataLoader(data, 32, num_workers=2))
    for key in data[0]:
        batched = np.concatenate([np.asarray(batch[key]) for batch in batches])
        np.testing.assert_array_equal(batched, [sample[key] for sample in expected])


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_its_workers_read_many_sources(store, tmp_path, start):
    command("collect", store, "--episodes", 1, "--no-capture")
    command("collect", tmp_path / "other", "--seed", 5, "--episodes", 1, "--no-capture")
    command("export", "bundle", tmp_path / "other", tmp_path / "bundles/other.bundle")
    data = simtrace.Dataset([store, tmp_path / "bundles"], size=(48, 32))
    batches = DataLoader(data, 32, num_workers=2, multiprocessing_context=start)
    images = np.concatenate([batch["rgb"] for batch in batches])
    np.testing.assert_array_equal(images, [sample["rgb"] for sample in data])
