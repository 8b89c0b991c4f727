"""How the sensors rgb, depth and depth_m become the videos of a LeRobot dataset."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtrace._episode_cache import View
from simtrace._feature_stats import FeatureStats

# LeRobot's own choice: its loader decodes from a key frame for each sample.
_KEY_FRAME_INTERVAL = 2
_DEPTH_CODE_MAX, _DEPTH_SHIFT_M = 4095, 3.5
# The metres in one unit of each depth sensor, and the farthest that its video holds.
_DEPTH_SCALES = {"depth": (20 / 65535, 20.0), "depth_m": (1.0, 1000.0)}
_DEPTH_SIDE_MIN = 16  # x265's smallest block
_STATS_PIXELS = 64  # of each frame
_X265_OPTIONS = (
    *("lossless=1", "bframes=0", "pools=none", "frame-threads=1", "log-level=error"),
    "open-gop=0",  # otherwise a seek can land after the wanted frame
    "info=0",  # otherwise each key frame repeats 2 kB of settings
    # On depth, small blocks take less time and fewer bytes than the preset's.
    *("ctu=16", "min-cu-size=16", "max-tu-size=4", "rc-lookahead=0", "scenecut=0"),
)

VIDEO_SENSORS = ("rgb", *_DEPTH_SCALES)


class Video(NamedTuple):
    """One camera's sensor."""

    sample_key: str  # in a Dataset
    sensor: str
    size: tuple[int, int]
    crf: int

    @property
    def key(self) -> str:
        return f"observation.images.{self.sample_key}"

    @property
    def is_depth(self) -> bool:
        return self.sensor != "rgb"

    @property
    def encoder(self) -> str:
        return "libx265" if self.is_depth else "libx264"

    @property
    def input_format(self) -> str:
        return "gray12le" if self.is_depth else "rgb24"

    @property
    def stored_format(self) -> str:
        if self.is_depth:
            return "gray12le"
        return "yuv444p" if self.size[0] % 2 or self.size[1] % 2 else "yuv420p"

    def flags(self) -> list[str]:
        """Each encoder has one thread, so that the bytes do not depend on the machine's cores."""
        shared = ["-c:v", self.encoder, "-g", str(_KEY_FRAME_INTERVAL), "-bf", "0"]
        if self.is_depth:
            return [*shared, "-preset", "ultrafast", "-x265-params", ":".join(_X265_OPTIONS)]
        # BT.601, because PyAV may decode with it whatever the tag says.
        convert = "scale=out_color_matrix=bt601:flags=bicubic+accurate_rnd+full_chroma_int"
        return [
            *(*shared, "-preset", "veryfast", "-crf", str(self.crf), "-threads", "1"),
            *("-vf", f"{convert},format={self.stored_format}", "-colorspace", "smpte170m"),
            *("-color_primaries", "bt709", "-color_trc", "iec61966-2-1", "-color_range", "tv"),
        ]

    def frames(self, images: NDArray[Any]) -> NDArray[Any]:
        """In `input_format`. Depth is on LeRobot's log scale, on which 0 stays 0."""
        if not self.is_depth:
            return images
        unit_m, farthest_m = _DEPTH_SCALES[self.sensor]
        codes = np.log1p(images * np.float32(unit_m / _DEPTH_SHIFT_M))
        codes *= _DEPTH_CODE_MAX / math.log1p(farthest_m / _DEPTH_SHIFT_M)
        frames: NDArray[Any] = np.minimum(codes.round(out=codes), _DEPTH_CODE_MAX).astype("<u2")
        return frames

    def stats(self, images: NDArray[Any], random: np.random.Generator) -> FeatureStats:
        """Of random pixels: colours from 0 to 1, or metres."""
        pixels = images.reshape(-1, 1 if self.is_depth else 3)
        chosen = pixels[random.integers(len(pixels), size=len(images) * _STATS_PIXELS)]
        unit, highest = _DEPTH_SCALES.get(self.sensor, (1 / 255, 1.0))
        return FeatureStats(np.minimum(chosen * unit, highest), len(images), random)

    def feature(self, fps: float) -> dict[str, Any]:
        """Its entry in info.json."""
        (width, height), channels = self.size, 1 if self.is_depth else 3
        video: dict[str, Any] = {
            "height": height,
            "width": width,
            "channels": channels,
            "codec": "hevc" if self.is_depth else "h264",
            "pix_fmt": self.stored_format,
            "fps": fps,
            "g": _KEY_FRAME_INTERVAL,
        }
        info: dict[str, Any] = {"has_audio": False, "is_depth_map": self.is_depth}
        if self.is_depth:
            farthest_m = _DEPTH_SCALES[self.sensor][1]
            video |= {"depth_min": 0.0, "depth_max": farthest_m}
            video |= {"shift": _DEPTH_SHIFT_M, "use_log": True}
            info["depth_unit"] = "m"
        else:
            video["crf"] = self.crf
        return {
            "dtype": "video",
            "shape": [height, width, channels],
            "names": ["height", "width", "channels"],
            "info": {f"video.{name}": value for name, value in video.items()} | info,
        }


def videos_of(view: View, crf: int) -> list[Video]:
    size = (view.width, view.height)
    videos = [
        Video(key, sensor, size, crf)
        for sensor in view.sensors
        if sensor in VIDEO_SENSORS
        for key in view.rig.keys([sensor])
    ]
    if min(size) < _DEPTH_SIDE_MIN and any(video.is_depth for video in videos):
        raise ValueError(f"a depth video needs a size of at least 16 by 16, not {size}")
    return videos
