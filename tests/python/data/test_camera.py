"""`camera=` of the environments, and what the readers make of it."""

import numpy as np
import pytest

import simtrace

SENSORS = ("rgb", "depth", "segmentation")
ACTION = np.float32([0, 1, 1, 0, 0, 0])


def play(store, camera):
    options = {"sensors": SENSORS, "size": (32, 18), "capture_every": 1, "camera": camera}
    with simtrace.SimTraceEnv(store=store, **options) as env:
        env.reset(seed=1)
        seen = [env.step(ACTION)[0] for _ in range(3)]
    return seen[0]


def test_a_dataset_shows_what_the_policy_saw_and_mixes_no_lenses(store):
    wide, narrow = play(store, None), play(store, {"fov_deg": 60})
    assert not np.array_equal(wide["rgb"], narrow["rgb"])
    assert np.array_equal(play(None, {"fov_deg": 60})["rgb"], narrow["rgb"])
    with pytest.raises(ValueError, match=r"different fields of view, \[60.0, 90.0\]"):
        simtrace.Dataset(store)
    assert len(simtrace.Dataset(store, sensors=()).episode_ids) == 2
    for fov_deg, seen in ((90, wide), (60, narrow)):
        # The first reads the stored files, and the second draws.
        for sensors in (SENSORS[:2], SENSORS):
            dataset = simtrace.Dataset(store, f"spec ->> 'fov_deg' = {fov_deg}", sensors=sensors)
            assert dataset.fov_deg == fov_deg
            assert all(np.array_equal(dataset[0][name], seen[name]) for name in sensors)


@pytest.mark.parametrize(
    "camera", [60, {"fov": 60}, *({"fov_deg": each} for each in (0, 180, np.nan, "60", True, None))]
)
def test_an_impossible_camera_is_refused_by_name(camera):
    with pytest.raises(ValueError, match="fov_deg"):
        simtrace.SimTraceEnv(camera=camera)
