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
from simtrace._saving import StateSaver
from simtrace._screen import RENDER_MODES, Screen
from simtrace.settings import Settings, whole_number
from simtrace.state import State


class SimTraceVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """Each seat has a world of its own. Other arguments are `Settings`.

    The step after an episode's last one starts the next episode. It neither plays nor records that
    seat's action.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(self, num_envs: int = 1, *, render_mode: str | None = None, **settings: Any):
        self.settings = Settings(**settings)
        self.num_envs = whole_number("num_envs", num_envs, 1, 65536)
        self.render_mode = render_mode
        self._screen = Screen(render_mode, self.settings)
        self.metadata = {**self.metadata, "render_fps": self._screen.steps_per_second}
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
        """Seeds the seats with S, S+1, ... or with a list, as `SimTraceEnv.reset` would each."""
        if options and "reset_mask" in options:
            raise ValueError("reset_mask is not supported: each seat resets by itself")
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
        courses = [self._batch.courses.choose(each, self.np_random) for each in seeds]
        observation = self._batch.start(
            courses, options, None, 1, with_bots=self.settings.wants_bots
        )
        self._ended, self._restored_random = [], None
        self._screen.refresh(self._batch)
        return observation, self._batch.results.stacked_info()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if not self._batch.has_started:
            raise ResetNeeded("no episodes are running. Call reset")
        packed = self._batch.pack(actions)
        while self._ended:
            # np_random always advances, so that a later reset repeats no restored draw.
            course = self._batch.courses.draw(self.np_random)
            if self._restored_random:
                course = self._batch.courses.draw(self._restored_random)
            self._batch.join(self._ended.pop(0), course)
        observation, results = self._batch.step(packed), self._batch.results
        rewards, info = results.rewards.copy(), results.stacked_info()
        self._ended = info["_end_reason"].nonzero()[0].tolist()
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        for slot in self._ended:
            terminated[slot], truncated[slot] = ending_of(info["end_reason"][slot])
        self._screen.refresh(self._batch)
        return observation, rewards, terminated, truncated, info

    def clone_state(self) -> tuple[State, ...]:
        """A state for each seat, as `SimTraceEnv.clone_state` gives it."""
        return tuple(self._saver.clone(copy.deepcopy(self._restored_random or self.np_random)))

    def restore_state(self, states: State | Sequence[State]) -> tuple[Observation, dict[str, Any]]:
        """Takes a state for each seat, or one for them all. The first decides later autoresets."""
        states = states if isinstance(states, Sequence) else [states] * self.num_envs
        if len(states) != self.num_envs:
            raise ValueError(f"expected one state or {self.num_envs}, not {len(states)}")
        observation, info = self._saver.restore(states), self._batch.results.stacked_info()
        self._restored_random = states[0]._copy_autoreset_random()
        self._ended = info["_end_reason"].nonzero()[0].tolist()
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
