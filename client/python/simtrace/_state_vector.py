"""The 12 floats of the `state` observation, as recorded and as normalized for learning."""

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

_ANGLES = slice(3, 6)
_DISTANCE_CM, _PITCH_DEG, _SPEED_CM_S = 1000, 90, 600
_SCALE = np.array(
    [*[_DISTANCE_CM] * 3, _PITCH_DEG, 1, 1, *[_SPEED_CM_S] * 3, *[_DISTANCE_CM] * 3], np.float64
)


def normalize_state(state: ArrayLike) -> NDArray[np.float32]:
    """What `normalize_state=True` observes, from recorded states along the last axis.

    Position / 10 m; pitch / 90 degrees, from -1 to 1; the sine and cosine of yaw; velocity forward,
    right and up / the walking speed; the goal forward, right and up / 10 m.
    """
    result = np.array(state, np.float64)
    if result.shape[-1:] != _SCALE.shape:
        raise ValueError(f"a state is 12 numbers along the last axis, not of shape {result.shape}")
    parts = result.T
    yaw = np.radians(parts[4])
    sine, cosine, x, y = np.sin(yaw), np.cos(yaw), parts[6], parts[7]
    pitch = (parts[3] + 180) % 360 - 180
    parts[3:8] = pitch, sine, cosine, x * cosine + y * sine, y * cosine - x * sine
    return (result / _SCALE).astype(np.float32)


def state_space(axes: tuple[int, ...], *, is_normalized: bool) -> spaces.Box:
    """Only the angles have bounds. A huge finite one would rescale every value to the same."""
    low, high = (np.full((*axes, len(_SCALE)), end, np.float32) for end in (-np.inf, np.inf))
    low[..., _ANGLES], high[..., _ANGLES] = (-1, 1) if is_normalized else (0, 360)
    return spaces.Box(low, high)
