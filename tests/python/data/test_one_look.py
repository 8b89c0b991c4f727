"""A Dataset gives each episode the look of one render_version."""

import pickle

import numpy as np
import pytest

import simtrace
from harness import ROOT, scalar, tamper
from harness import simtrace as command


@pytest.fixture
def crowd(store):
    """Selects episodes of render_version 1, which version 2 draws differently."""
    command("import", store, ROOT / "tests/compatibility/old_rules/version1.bundle")
    command("recapture", store)
    return {"source": store, "where": "scenario LIKE '%crowd%'"}


def images(dataset):
    return np.stack([sample["rgb"] for sample in dataset])


def test_an_open_dataset_keeps_its_look_through_a_redraw(store, crowd):
    dataset = simtrace.Dataset(**crowd)
    before = images(dataset)
    command("recapture", store, "--redraw")
    assert not np.array_equal(images(simtrace.Dataset(**crowd)), before)
    assert np.array_equal(images(dataset), before)
    # A loader's new worker reads each episode again.
    assert np.array_equal(images(pickle.loads(pickle.dumps(dataset))), before)


def test_stored_images_of_an_unknown_version_are_not_mixed_with_drawn_ones(store, crowd):
    stored = images(simtrace.Dataset(**crowd))
    tamper(store, "UPDATE episodes SET render_version = 99")
    unknown = images(simtrace.Dataset(**crowd))
    command("recapture", store, "--redraw")
    assert scalar(store, "SELECT max(render_version) FROM episodes") < 99
    assert np.array_equal(unknown, images(simtrace.Dataset(**crowd)))
    assert not np.array_equal(unknown, stored)
