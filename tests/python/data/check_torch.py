"""PyTorch is too large for CI, so pytest runs this file only when it is named."""

import numpy as np
from torch.utils.data import DataLoader

import simtrace
from harness import simtrace as command


def test_a_data_loader_with_workers_batches_it(store):
    command("collect", store, "--episodes", 3, "--no-capture")
    data = simtrace.Dataset(store, sensors=("rgb", "depth"), size=(48, 32), stack=2)
    expected = list(data)
    batches = list(DataLoader(data, 32, num_workers=2))
    for key in data[0].keys() - {"episode_id"}:
        batched = np.concatenate([batch[key].numpy() for batch in batches])
        np.testing.assert_array_equal(batched, [sample[key] for sample in expected])
