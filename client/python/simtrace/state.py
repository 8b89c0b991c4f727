"""Saved states, as `clone_state` gives them."""

import copy
import os
import threading
import weakref
from collections.abc import Mapping
from ctypes import c_size_t, string_at
from typing import Any

import numpy as np

from simtrace import _abi


class CloneOwner:
    """Frees the clones of one batch. `lock` is the batch's, and `handle` is None once it closes.

    Python discards a KeyboardInterrupt that is raised in a finalizer. So while the batch is open,
    collecting a clone runs no Python code: it only joins `dropped`, for the next step or clone.
    """

    def __init__(self, lock: threading.RLock, handle: int | None) -> None:
        self.lock = lock
        self.handle = handle
        self.dropped: list[weakref.ref[Clone]] = []
        self._clone_handles: dict[weakref.ref[Clone], int] = {}
        self._pid = os.getpid()
        self._free = _abi.functions().clone_free

    def track(self, clone: "Clone") -> None:
        self._clone_handles[weakref.ref(clone, self.dropped.append)] = clone.handle

    def free_dropped(self) -> None:
        """The caller holds the lock."""
        while self.dropped:
            # After the batch has closed, one may be listed twice.
            if clone := self._clone_handles.pop(self.dropped.pop(), None):
                self._free(clone, self.handle)

    def outlive_batch(self) -> None:
        """The caller holds the lock. No step will follow, so each clone left gets a finalizer."""
        for reference in list(self._clone_handles):
            if clone := reference():
                weakref.finalize(clone, self._drop_after_close, reference).atexit = False
            else:
                self.dropped.append(reference)
        self.free_dropped()

    def _drop_after_close(self, reference: "weakref.ref[Clone]") -> None:
        """The collector may call this on any thread, so it never waits for the lock."""
        self.dropped.append(reference)
        if os.getpid() == self._pid and self.lock.acquire(blocking=False):
            try:
                self.free_dropped()
            finally:
                self.lock.release()


class Clone:
    """A SimtraceClone of `count` slots."""

    def __init__(self, owner: CloneOwner, handle: int, count: int) -> None:
        self.owner = owner
        self.handle = handle
        self._count = count
        owner.track(self)

    def histories(self) -> list[bytes]:
        history, size = _abi.functions().clone_history, c_size_t()
        with self.owner.lock:
            return [
                string_at(history(self.handle, index, size), size.value)
                for index in range(self._count)
            ]


class State:
    """One world at one moment, for `restore_state`. It never changes, and can be pickled.

    A pickle holds the settings that shape the world, and the actions since the episode began.
    """

    def __init__(
        self,
        settings: Mapping[str, Any],
        seed: int,
        source: Clone | list[bytes],
        autoreset_random: np.random.Generator | None = None,
        start_frame: int = -1,
    ) -> None:
        self.settings = settings
        self.seed = seed
        self._source = source
        self._autoreset_random = autoreset_random  # never drawn from
        self._start_frame = start_frame  # from which a vector environment counts its steps
        # By batch and first slot. A world can be in only one place at a time, so each has its own.
        self._clones: dict[tuple[CloneOwner, int], Clone] = {}

    def __repr__(self) -> str:
        return f"<State of {self.settings['scenario']}, seed {self.seed}>"

    def __reduce__(self) -> tuple[Any, ...]:
        vector_parts = self._autoreset_random, self._start_frame
        return State, (self.settings, self.seed, self._histories(), *vector_parts)

    def __copy__(self) -> "State":
        return self

    def __deepcopy__(self, memo: object) -> "State":
        return self

    def _histories(self, owner: CloneOwner | None = None) -> list[bytes]:
        """A batch's own clone comes first, since it names episodes of that batch's store."""
        own = (clone for clone in self._clones.values() if clone.owner is owner)
        source = next(own, self._source)
        return source.histories() if isinstance(source, Clone) else source

    def _copy_autoreset_random(self) -> np.random.Generator:
        """A single environment has no autoresets, so its state gives one made from its seed."""
        return copy.deepcopy(self._autoreset_random) or np.random.default_rng(self.seed)

    def _keep(self, clone: Clone, first: int) -> None:
        self._clones = {key: each for key, each in self._clones.items() if each.owner.handle}
        self._clones[clone.owner, first] = clone

    def _check(self, settings: Mapping[str, Any]) -> None:
        for name, own in settings.items():
            if (saved := self.settings.get(name)) != own:
                raise ValueError(
                    f"the state has {name}={saved!r}, but this environment has {name}={own!r}"
                )
