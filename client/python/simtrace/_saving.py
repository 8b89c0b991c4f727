"""clone_state and restore_state, for the worlds of a batch."""

import json
import uuid
from collections.abc import Sequence

import numpy as np

from simtrace import _abi
from simtrace._batch import Batch, Observation
from simtrace.state import Clone, CloneOwner, State


class StateSaver:
    """Each world is played by `pawns` slots in a row, and `with_bots` fills its match."""

    def __init__(self, batch: Batch, *, pawns: int | None = None, with_bots: bool = False) -> None:
        self._batch = batch
        self._library = _abi.functions()
        self._count = pawns or 1
        self._firsts = range(0, len(batch.slots), self._count)
        self._with_bots = with_bots
        resources, settings = batch._resources, batch._settings
        self._owner = resources.clone_owner = CloneOwner(resources.lock, resources.handle)
        # What the future depends on. Sensors, cameras and where it records may differ.
        self._settings = {
            "version": self._library.version().decode(),
            "scenario": self._library.found_scenario(resources.handle).decode(),
            "params": json.loads(settings.params_text()),
            "frame_skip": settings.frame_skip,
            "look_limit": settings.look_limit,
            "pawns": pawns,
            "bots": with_bots and self._library.found_match_size(resources.handle) > 1,
        }

    def clone(
        self,
        autoreset_random: np.random.Generator | None = None,
        start_frames: Sequence[int] = (-1,),
    ) -> list[State]:
        batch = self._batch
        with self._owner.lock:
            batch._require_present_state()
            self._owner.free_dropped()
            self._settle()
            states = []
            for first, start_frame in zip(self._firsts, start_frames, strict=True):
                clone, seed = self._clone(first), batch.slots[first].seed
                state = State(self._settings, seed, clone, autoreset_random, start_frame)
                state._keep(clone, first)
                states.append(state)
            return states

    def restore(self, states: Sequence[State]) -> Observation:
        """Takes a state for each world. If one is refused by its settings, nothing changes."""
        batch, owner = self._batch, self._owner
        worlds = list(zip(self._firsts, states, strict=True))
        with owner.lock:
            handle = batch._handle()
            for state in states:
                self._check(state)
            batch.has_started = batch._was_interrupted = False
            batch._unchecked_slots.clear()
            batch.prepare_joins(None, 1, with_bots=self._with_bots)
            missing = []
            for first, state in worlds:
                if clone := state._clones.get((owner, first)):
                    self._library.restore(handle, first, clone.handle)
            self._settle()
            for first, state in worlds:
                seats = (self._library.seat(handle, first + n) for n in range(self._count))
                if (owner, first) not in state._clones or not all(seats):
                    missing.append((first, state))
            if missing:
                self._replay(missing)
            observation = batch.step(None)
            batch._raise_if_script_failed()
            batch.has_started = True
            return observation

    def _check(self, state: State) -> None:
        if not isinstance(state, State):
            raise ValueError(f"expected a state from clone_state, not {state!r}")
        if state.settings is not self._settings:
            state._check(self._settings)
            if objection := self._batch.courses.objection(state.seed):
                raise ValueError(f"cannot restore that state: {objection}")

    def _replay(self, worlds: Sequence[tuple[int, State]]) -> None:
        """Each state then gets a clone here, so that its next restore is quick."""
        batch, handle = self._batch, self._batch._handle()
        if len(worlds) == len(self._firsts):
            # A branch shares its parent's rows only if they are in the store first.
            batch._leave()
        options = _abi.JoinOptions.from_buffer_copy(batch._join)
        try:
            for first, state in worlds:
                options.match = uuid.uuid4().hex.encode()
                slots = range(first, first + self._count)
                for slot, steps in zip(slots, state._histories(self._owner), strict=True):
                    if not self._library.replay(
                        handle, slot, options, steps, len(steps), batch._error
                    ):
                        raise batch._failure()
                    batch._unchecked_slots.add(slot)
            self._settle()
        except ValueError:
            batch._unchecked_slots.clear()
            batch._leave()
            raise
        for first, state in worlds:
            state._keep(self._clone(first), first)

    def _clone(self, first: int) -> Clone:
        batch = self._batch
        if not (clone := self._library.clone(batch._handle(), first, self._count, batch._error)):
            raise batch._failure()
        return Clone(self._owner, clone, self._count)

    def _settle(self) -> None:
        batch = self._batch
        while (progress := self._library.settle(self._owner.handle, batch._error)) != _abi.DONE:
            if progress == _abi.FAILED:
                raise batch._failure()
