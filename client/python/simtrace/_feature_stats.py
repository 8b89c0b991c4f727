"""The statistics by which LeRobot normalises a feature, gathered in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_SAMPLE_ROWS = 8192


class FeatureStats:
    """Of each column of some rows. The quantiles are those of a uniform sample of the rows."""

    def __init__(self, rows: NDArray[Any], frames: int, random: np.random.Generator) -> None:
        # Another engine's rewards are NaN, which JSON cannot hold.
        values = np.nan_to_num(rows.astype(np.float64))
        self._frames, self._count = frames, len(values)
        self._min, self._max = values.min(axis=0), values.max(axis=0)
        self._mean = values.mean(axis=0)
        self._squares = np.square(values - self._mean).sum(axis=0)
        self._sample, self._priorities = values.astype(np.float32), random.random(len(values))
        self._highest_kept = 1.0

    def merge(self, other: "FeatureStats") -> None:
        count, difference = self._count + other._count, other._mean - self._mean
        spread = np.square(difference) * (self._count * other._count / count)
        self._squares = self._squares + other._squares + spread
        self._mean = self._mean + difference * (other._count / count)
        self._min, self._max = np.minimum(self._min, other._min), np.maximum(self._max, other._max)
        self._frames, self._count = self._frames + other._frames, count

        # The sample is the rows with the lowest random priorities.
        if (wanted := other._priorities < self._highest_kept).any():
            self._sample = np.concatenate([self._sample, other._sample[wanted]])
            self._priorities = np.concatenate([self._priorities, other._priorities[wanted]])
        if len(self._priorities) > _SAMPLE_ROWS:
            kept = self._priorities.argpartition(_SAMPLE_ROWS)[:_SAMPLE_ROWS]
            self._sample, self._priorities = self._sample[kept], self._priorities[kept]
            self._highest_kept = self._priorities.max()

    def summary(self, shape: tuple[int, ...] = (-1,)) -> dict[str, list[Any]]:
        quantiles = np.quantile(self._sample, list(_QUANTILES.values()), axis=0)
        values = {
            "min": self._min,
            "max": self._max,
            "mean": self._mean,
            "std": np.sqrt(self._squares / self._count),
            **dict(zip(_QUANTILES, quantiles, strict=True)),
        }
        lists = {name: each.reshape(shape).tolist() for name, each in values.items()}
        return lists | {"count": [self._frames]}


def merge_into(totals: dict[str, FeatureStats], more: dict[str, FeatureStats]) -> None:
    """It takes over the items of `more`."""
    for key, stats in more.items():
        if key in totals:
            totals[key].merge(stats)
        else:
            totals[key] = stats
