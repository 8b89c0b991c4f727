"""Lights, fog, emission, animation, cut-outs and shots look the same wherever they are drawn."""

import numpy as np
from lit_world import FRAMES, write_lit_world
from PIL import Image

import harness
import simtrace

SENSORS = ("rgb", "depth", "segmentation")
SHOT_FRAME = 9


def test_the_environment_the_worker_and_datasets_draw_the_same(store, tmp_path):
    world = write_lit_world(tmp_path / "world")
    options = {"sensors": SENSORS, "size": (96, 54), "capture_every": 1}
    with simtrace.SimTraceEnv(scenario=world, store=store, **options) as env:
        env.reset(seed=1)
        actions = [np.float32([0, 0, 0, 0, 0, frame == SHOT_FRAME]) for frame in range(FRAMES)]
        seen = [env.step(action)[0] for action in actions]
    assert len({observation["rgb"].tobytes() for observation in seen}) == FRAMES

    for sensor in SENSORS[:2]:
        files = sorted(store.glob(f"episodes/*/{sensor}/*.png"))
        for observation, file in zip(seen, files, strict=True):
            assert np.array_equal(Image.open(file), observation[sensor].squeeze())

    harness.simtrace("export", "bundle", store, tmp_path / "lit.simtrace")
    for source in (store, tmp_path / "lit.simtrace"):
        # Segmentation is never stored, so these draw.
        dataset = simtrace.Dataset(source, sensors=SENSORS)
        assert len(dataset) >= FRAMES - 1
        for index in np.random.default_rng(0).permutation(len(dataset)):
            sample = dataset[int(index)]
            assert all(np.array_equal(sample[name], seen[index][name]) for name in SENSORS)
