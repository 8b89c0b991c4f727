"""Many worlds on one connection, as a Gymnasium vector environment."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from simtrace._batch import Batch, Observation, ending_of
from simtrace._courses import checked_reset_seed
from simtrace._pickling import PickledBySettings
from simtrace._saving import StateSaver
from simtrace._screen import RENDER_MODES, Screen
from simtrace.settings import Settings, whole_number
from simtrace.state import State


def _checked_autoreset_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(repr(each.value) for each in AutoresetMode)
        raise ValueError(
            f"autoreset_mode must be an AutoresetMode or one of {choices}, not {mode!r}"
        ) from None


def _only_for(seats: NDArray[np.bool_], info: dict[str, Any]) -> dict[str, Any]:
    """A copy whose masks leave out the other seats."""
    return {
        key: values & seats if key.startswith("_") else values.copy()
        for key, values in info.items()
    }


class SimTraceVectorEnv(VectorEnv[Observation, Any, NDArray[Any]], PickledBySettings):
    """Each seat has a world of its own. Other arguments are `Settings`.

    By default, the step after an episode's last one starts the next episode. It neither plays nor
    records that seat's action. `max_episode_steps` truncates as Gymnasium's TimeLimit does.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ):
        PickledBySettings.__init__(
            self,
            num_envs,
            render_mode=render_mode,
            max_episode_steps=max_episode_steps,
            autoreset_mode=autoreset_mode,
            **settings,
        )
        self.settings = Settings(**settings)
        self.num_envs = whole_number("num_envs", num_envs, 1, 65536)
        self.autoreset_mode = _checked_autoreset_mode(autoreset_mode)
        self._max_frames = None
        # As in gymnasium.make, -1 is no limit.
        if max_episode_steps not in (None, -1):
            steps = whole_number("max_episode_steps", max_episode_steps, 1, 2**53)
            self._max_frames = steps * self.settings.frame_skip
        self._start_frames = np.full(self.num_envs, -1)  # later in a branch
        self.render_mode = render_mode
        self._screen = Screen(render_mode, self.settings)
        self.metadata = {
            **self.metadata,
            "render_fps": self._screen.steps_per_second,
            "autoreset_mode": self.autoreset_mode,
        }
        self._ended: list[int] = []
        self._restored_random: np.random.Generator | None = None  # until the next reset
        self._batch = Batch(self.settings, self.num_envs, stacked=True)
        self._saver = StateSaver(self._batch, with_bots=self.settings.wants_bots)
        declared = self._batch.observations
        self.single_observation_space = self.settings.observation_space(declared=declared)
        # batch_space gives the same, but takes ten times as long over images.
        self.observation_space = self.settings.observation_space(self.num_envs, declared=declared)
        self.buttons = self._batch.buttons
        self.single_action_space = self.settings.action_space(self.buttons)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Seeds the seats with S, S+1, ... or with a list, as `SimTraceEnv.reset` would each.

        The option `reset_mask`, with a bool for each seat, resets only those seats.
        """
        options = dict(options or {})
        mask = self._checked_mask(options.pop("reset_mask", None), options)
        seeds: list[int | None]
        if seed is None:
            seeds = [None] * self.num_envs
        elif isinstance(seed, Sequence | np.ndarray):
            seeds = [None if each is None else checked_reset_seed(each) for each in seed]
        else:
            seeds = [checked_reset_seed(seed) + slot for slot in range(self.num_envs)]
        if len(seeds) != self.num_envs:
            raise ValueError(f"expected {self.num_envs} seeds, not {len(seeds)}")
        super().reset(seed=next((each for each in seeds if each is not None), None))
        if mask is not None:
            return self._reset_some(mask, seeds)
        courses = [self._batch.courses.choose(each, self.np_random) for each in seeds]
        observation = self._batch.start(
            courses, options, None, 1, with_bots=self.settings.wants_bots
        )
        self._ended, self._restored_random = [], None
        self._start_frames[:] = self._batch.results.frames
        self._screen.refresh(self._batch)
        return observation, self._batch.results.stacked_info()

    def _checked_mask(self, given: Any, options: dict[str, Any]) -> NDArray[np.bool_] | None:
        """None if every seat is to be reset."""
        if given is None:
            return None
        mask = np.asarray(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} bools, not {given!r}")
        if mask.all():
            return None
        if options.keys() & {"from_episode_id", "from_frame"}:
            raise ValueError("a branch starts in every seat. Leave out reset_mask")
        if not self._batch.has_started:
            raise ResetNeeded("no episodes are running. Call reset without reset_mask")
        return mask

    def _reset_some(
        self, mask: NDArray[np.bool_], seeds: Sequence[int | None]
    ) -> tuple[Observation, dict[str, Any]]:
        for slot in mask.nonzero()[0].tolist():
            self._join(slot, self._batch.courses.choose(seeds[slot], self.np_random))
        observation = self._batch.show_joined()
        self._screen.refresh(self._batch)
        return observation, _only_for(mask, self._batch.results.stacked_info())

    def _join(self, slot: int, course: int) -> None:
        self._batch.join(slot, course)
        self._start_frames[slot] = -1
        if slot in self._ended:
            self._ended.remove(slot)

    def _join_ended(self) -> None:
        if self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"the episodes of seats {self._ended} have ended. Call reset with a reset_mask"
            )
        while self._ended:
            # np_random always advances, so that a later reset repeats no restored draw.
            course = self._batch.courses.draw(self.np_random)
            if self._restored_random:
                course = self._batch.courses.draw(self._restored_random)
            self._join(self._ended[0], course)

    def _find_ends(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which seats are terminated and which truncated. It lists them all in `_ended`."""
        results = self._batch.results
        self._ended = results.ended_slots()
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        for slot in self._ended:
            terminated[slot], truncated[slot] = ending_of(results.slots[slot].end_reason)
        if self._max_frames:
            truncated |= results.frames - self._start_frames >= self._max_frames
            self._ended = (terminated | truncated).nonzero()[0].tolist()
        return terminated, truncated

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if not self._batch.has_started:
            raise ResetNeeded("no episodes are running. Call reset")
        packed = self._batch.pack(actions)
        if self._ended:
            self._join_ended()
        observation, results = self._batch.step(packed), self._batch.results
        rewards, info = results.rewards.copy(), results.stacked_info()
        terminated, truncated = self._find_ends()
        if self._ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            observation, info = self._reset_in_same_step(terminated | truncated, observation, info)
        self._screen.refresh(self._batch)
        return observation, rewards, terminated, truncated, info

    def _reset_in_same_step(
        self, ended: NDArray[np.bool_], last: Observation, last_info: dict[str, Any]
    ) -> tuple[Observation, dict[str, Any]]:
        """The ended episodes' last observations and infos move to `final_obs` and `final_info`."""
        final = np.full(self.num_envs, None)
        for slot in self._ended:
            final[slot] = {key: copy.copy(values[slot]) for key, values in last.items()}
        self._join_ended()
        observation, first_info = self._batch.show_joined(), self._batch.results.stacked_info()
        info = {key: np.where(ended, first_info[key], last_info[key]) for key in last_info}
        return observation, info | {
            "final_obs": final,
            "_final_obs": ended,
            "final_info": _only_for(ended, last_info),
            "_final_info": ended.copy(),
        }

    def clone_state(self) -> tuple[State, ...]:
        """A state for each seat, as `SimTraceEnv.clone_state` gives it."""
        random = copy.deepcopy(self._restored_random or self.np_random)
        return tuple(self._saver.clone(random, self._start_frames.tolist()))

    def restore_state(self, states: State | Sequence[State]) -> tuple[Observation, dict[str, Any]]:
        """Takes a state for each seat, or one for them all. The first decides later autoresets."""
        states = states if isinstance(states, Sequence) else [states] * self.num_envs
        if len(states) != self.num_envs:
            raise ValueError(f"expected one state or {self.num_envs}, not {len(states)}")
        observation, info = self._saver.restore(states), self._batch.results.stacked_info()
        self._restored_random = states[0]._copy_autoreset_random()
        self._start_frames[:] = [state._start_frame for state in states]
        self._find_ends()
        self._screen.refresh(self._batch)
        return observation, info

    def segment_names(self, seat: int) -> dict[int, str]:
        """As `SimTraceEnv.segment_names`, for the world of that seat."""
        return self._batch.segment_names(whole_number("seat", seat, 0, self.num_envs - 1))

    def class_names(self, seat: int) -> dict[int, str]:
        """As `SimTraceEnv.class_names`, for the world of that seat."""
        return self._batch.class_names(whole_number("seat", seat, 0, self.num_envs - 1))

    def render(self) -> tuple[Any, ...] | None:
        frames = self._screen.render(self._batch)
        return None if frames is None else tuple(frames)

    def expert_action(self) -> NDArray[Any]:
        """As `SimTraceEnv.expert_action`, with a row for each seat. An ended one has zeros."""
        return self._batch.expert_actions()

    def close_extras(self, **kwargs: Any) -> None:
        # Gymnasium may also call this for an environment whose constructor failed.
        if hasattr(self, "_batch"):
            self._screen.close()
            self._batch.close()
