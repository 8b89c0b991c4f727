"""Matches as training samples: every player on one clock (docs/reference/datasets.md)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtrace._dataset import Dataset
from simtrace._steps import find_cuts, find_steps, position, remove_steps, without_cuts

_NEVER = np.iinfo(np.int64).max


def _union(starts: NDArray[Any], ends: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Joins the runs that overlap or touch. They are in order of start."""
    reach = np.maximum.accumulate(ends)
    is_first = np.ones(len(starts), bool)
    is_first[1:] = starts[1:] > reach[:-1]
    return starts[is_first], reach[np.roll(is_first, -1)]


def _assign_slots(
    starts: NDArray[Any], ends: NDArray[Any], pawns: NDArray[Any], gap: int
) -> NDArray[Any]:
    """Gives each episode the lowest slot that has been free for `gap` frames when it starts."""
    slots = np.zeros(len(starts), np.int64)
    free_from: list[int] = []
    for episode in np.lexsort((pawns, starts)).tolist():
        start = int(starts[episode])
        if start == _NEVER:
            break
        slot = next((i for i, free in enumerate(free_from) if free <= start), len(free_from))
        free_from[slot : slot + 1] = [int(ends[episode]) + gap]
        slots[episode] = slot
    return slots


class MatchDataset(Dataset):
    """Each step of the chosen matches, with what every player saw and did.

    It takes the arguments of `Dataset`. Each array of a sample gains a first axis of `players`,
    and holds zeros where `present` is false. With `cross_cuts=False`, no sample spans any
    player's teleport.
    """

    players: int

    def _find_runs(self, from_start: bool, cross_cuts: bool) -> NDArray[Any]:
        episodes, every = self._selection.episodes, self.every
        # The position of each episode's frame 0 on its match's clock.
        self._zeros = position(episodes["match"], episodes["first_world_frame"])

        # A match's steps are those of the player who is first to have any.
        own = find_steps(self._selection, every, from_start)
        phases = np.full(episodes["match"].max() + 1, _NEVER)
        own_starts = self._zeros[own.episodes] + own.first_frames
        np.minimum.at(phases, episodes["match"][own.episodes], own_starts)
        phases = (phases[episodes["match"]] % every - self._zeros) % every
        steps = find_steps(self._selection, every, from_start, phases)

        starts = self._zeros[steps.episodes] + steps.first_frames
        ends = starts + steps.counts * every
        joins, leaves = np.full(len(self._zeros), _NEVER), np.full(len(self._zeros), -_NEVER)
        np.minimum.at(joins, steps.episodes, starts)
        np.maximum.at(leaves, steps.episodes, ends)
        # So that no sequence has two episodes in one slot.
        gap = ((self.sequence or 1) - 1) * every
        self._slots = _assign_slots(joins, leaves, episodes["pawn"], gap)
        self.players = int(self._slots.max()) + 1

        order = starts.argsort()
        self._match_starts, match_ends = _union(starts[order], ends[order])
        if not cross_cuts:
            cuts = find_cuts(self._cache, steps)
            steps = without_cuts(steps, every, cuts)
            reached = self._zeros[cuts.episodes] + cuts.frames
            is_seen = (reached > joins[cuts.episodes]) & (reached <= leaves[cuts.episodes])
            self._match_starts, match_ends = remove_steps(
                self._match_starts, match_ends, every, reached[is_seen]
            )

        self._steps = steps
        starts = self._zeros[steps.episodes] + steps.first_frames
        self._runs_by_start = starts.argsort()
        self._starts = starts[self._runs_by_start]
        self._ends = self._starts + steps.counts[self._runs_by_start] * every
        self._reach = np.maximum.accumulate(self._ends)
        lengths: NDArray[Any] = (match_ends - self._match_starts) // every
        return lengths

    def _sample(self, run: int, step: int) -> dict[str, Any]:
        length = self.sequence or 1
        start = int(self._match_starts[run]) + step * self.every
        end = start + length * self.every
        episodes = self._selection.episodes

        arrays: dict[str, NDArray[Any]] = {"present": np.zeros((self.players, length), bool)}
        pawns, teams = np.full(self.players, -1), np.zeros(self.players, np.int64)
        ids = [""] * self.players
        events: list[list[str]] = [[] for _ in ids]
        lowest = self._reach.searchsorted(start, side="right")
        for index in range(lowest, self._starts.searchsorted(end)):
            first, last = max(start, int(self._starts[index])), min(end, int(self._ends[index]))
            if first >= last:
                continue
            own_run, count = int(self._runs_by_start[index]), (last - first) // self.every
            clip = self._read_clip(own_run, (first - int(self._starts[index])) // self.every, count)
            number = self._steps.episodes[own_run]
            slot, offset = self._slots[number], (first - start) // self.every
            ids[slot], seed = clip.pop("episode_id"), clip.pop("seed")
            pawns[slot], teams[slot] = episodes["pawn"][number], episodes["team"][number]
            events[slot].append(clip.pop("events")[1:-1])
            arrays["present"][slot, offset : offset + count] = True
            for key, values in clip.items():
                if key not in arrays:
                    arrays[key] = self._absent(key, values, length)
                arrays[key][slot, offset : offset + count] = values

        match_start = start - int(self._zeros[number]) + int(episodes["first_world_frame"][number])
        world_frames = match_start + np.arange(length) * self.every
        if self.sequence is None:
            arrays = {key: values[:, 0] for key, values in arrays.items()}
        return {
            # Texts as lists of str, which a DataLoader can batch.
            **{
                key: each.tolist() if each.dtype == object else each for key, each in arrays.items()
            },
            "events": [f"[{','.join(filter(None, parts))}]" for parts in events],
            "episode_id": ids,
            "pawn": pawns,
            "team": teams,
            "world_frame": world_frames[0] if self.sequence is None else world_frames,
            "match_id": episodes["match_id"][number],
            "seed": seed,
        }

    def _absent(self, key: str, values: NDArray[Any] | list[Any], length: int) -> NDArray[Any]:
        """An array for that key of every player, as if none were present."""
        if isinstance(values, np.ndarray):
            return np.zeros((self.players, length, *values.shape[1:]), values.dtype)
        shape = (self.players, length, *np.asarray(values, object).shape[1:])
        return np.full(shape, "[]" if key in self._text_keys else "", object)
