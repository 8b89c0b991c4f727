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
