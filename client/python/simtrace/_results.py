"""What the library writes about a batch's slots in each step, and `info` made from that."""

from ctypes import string_at
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtrace import _abi


class Results:
    """The next step overwrites them, so ask before anything else is done with the batch."""

    def __init__(self, count: int, *, has_text: bool) -> None:
        self._has_text = has_text
        self.slots = (_abi.Slot * count)()
        self.tasks = (_abi.SlotTask * count)()
        columns = np.frombuffer(memoryview(self.slots), np.dtype(_abi.Slot))
        task_columns = np.frombuffer(memoryview(self.tasks), np.dtype(_abi.SlotTask))
        # Making a view takes longer than copying from it, so each is made once.
        self.states, self.rewards = columns["state"], columns["reward"]
        self._seeds, self.frames = columns["seed"], columns["frame"]
        self._healths, self._successes = columns["health"], task_columns["success"]
        self._events, self._hashes = task_columns["events"], task_columns["instruction_hash"]
        self._first_letters = [
            (key, "_" + key, columns[key][:, 0].view(np.uint8))
            for key in ("episode_id", "end_reason")
        ]
        self._end_letters = self._first_letters[1][2]
        self._all_true, self._all_none = np.ones(count, bool), np.full(count, None)
        self._no_events = np.full(count, "[]", object)
        self._instructions = np.full(count, "", object)
        self._decoded_hashes = np.zeros(count, np.uint64)

    @cached_property
    def structs(self) -> list[tuple[_abi.Slot, _abi.SlotTask]]:
        """Those of each slot. Indexing a ctypes array makes a new object each time."""
        return list(zip(self.slots, self.tasks, strict=True))

    def _decode_instructions(self) -> NDArray[Any]:
        if self._hashes.tobytes() != self._decoded_hashes.tobytes():
            for slot in np.flatnonzero(self._hashes != self._decoded_hashes).tolist():
                self._instructions[slot] = string_at(self.tasks[slot].instruction).decode()
            self._decoded_hashes[:] = self._hashes
        return self._instructions

    def ended_slots(self) -> list[int]:
        return self._end_letters.nonzero()[0].tolist()

    def info(self, number: int) -> dict[str, Any]:
        slot, task = self.structs[number]
        if not self._has_text:
            return {
                "seed": slot.seed,
                "frame": slot.frame,
                "is_success": task.success,
                "health": slot.health,
            }
        return {
            "episode_id": slot.episode_id.decode() or None,
            "seed": slot.seed,
            "frame": slot.frame,
            "end_reason": slot.end_reason.decode() or None,
            "is_success": task.success,
            "health": slot.health,
            "instruction": self._decode_instructions()[number] if task.instruction_hash else "",
            "events": string_at(task.events).decode() if task.events else "[]",
        }

    def stacked_info(self) -> dict[str, Any]:
        """Beside each key, `_key` says which slots have a value, as Gymnasium expects."""
        all_true = self._all_true
        info = {
            "is_success": self._successes.copy(),
            "seed": self._seeds.copy(),
            "frame": self.frames.astype(np.int64),
            "health": self._healths.astype(np.int64),
            "_is_success": all_true.copy(),
            "_seed": all_true.copy(),
            "_frame": all_true.copy(),
            "_health": all_true.copy(),
        }
        if not self._has_text:
            return info
        info["instruction"] = self._decode_instructions().copy()
        events = info["events"] = self._no_events.copy()
        for slot in self._events.nonzero()[0].tolist():
            events[slot] = string_at(self.tasks[slot].events).decode()
        info["_instruction"], info["_events"] = all_true.copy(), all_true.copy()
        for key, mask_key, first_letters in self._first_letters:
            texts = info[key] = self._all_none.copy()
            mask = info[mask_key] = first_letters.astype(bool)
            for slot in mask.nonzero()[0].tolist():
                texts[slot] = getattr(self.slots[slot], key).decode()
        return info
