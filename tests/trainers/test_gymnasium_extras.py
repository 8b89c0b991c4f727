"""The wrappers of Gymnasium that need PyTorch, OpenCV or MoviePy."""

from contextlib import closing

import gymnasium
import pytest
import torch
from gymnasium import wrappers
from moviepy import VideoFileClip

import simtrace  # noqa: F401

SETTINGS = {"size": (32, 24), "sensors": ("rgb", "depth"), "max_episode_steps": 4}
FORWARD = [0.0, 1, 0, 0, 0, 0]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_numpy_to_torch_converts_every_result():
    env = gymnasium.make("SimTrace-v0", numeric_info=True, **SETTINGS)
    with wrappers.NumpyToTorch(env) as env:
        env.reset(seed=7)
        observation, *_, info = env.step(torch.tensor(FORWARD))
    assert all(map(torch.is_tensor, [*observation.values(), *info.values()])) and info["seed"] == 7

    envs = gymnasium.make_vec("SimTrace-v0", 2, numeric_info=True, **SETTINGS)
    with closing(wrappers.vector.NumpyToTorch(envs)) as envs:
        envs.reset(seed=7)
        steps = [envs.step(torch.tensor([FORWARD] * 2)) for _ in range(5)]
    observation, *_, truncated, info = steps[3]
    assert all(map(torch.is_tensor, [*observation.values(), *info.values()]))
    assert truncated.all() and info["seed"].tolist() == [7, 8]


def test_an_image_is_resized():
    with gymnasium.make("SimTrace-v0", **SETTINGS) as env:
        rgb = wrappers.TransformObservation(
            env, lambda seen: seen["rgb"], env.observation_space["rgb"]
        )
        assert wrappers.ResizeObservation(rgb, (12, 16)).reset()[0].shape == (12, 16, 3)


@pytest.mark.parametrize("seats", [None, 2])
def test_an_episode_becomes_a_video(seats, tmp_path):
    settings = {"render_mode": "rgb_array", "frame_skip": 3, **SETTINGS}
    if seats:
        env = wrappers.vector.RecordVideo(
            gymnasium.make_vec("SimTrace-v0", seats, **settings), str(tmp_path / "videos")
        )
    else:
        env = wrappers.RecordVideo(
            gymnasium.make("SimTrace-v0", **settings), str(tmp_path / "videos")
        )
    with closing(env):
        env.reset(seed=0)
        for _ in range(4):
            env.step([FORWARD] * seats if seats else FORWARD)
    (video,) = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(video) as clip:
        assert clip.fps == 10 and clip.w * clip.h == 32 * 24 * (seats or 1)
