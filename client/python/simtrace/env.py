"""SimTrace-v0, for Gymnasium."""

import dataclasses
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from simtrace._batch import Batch, Observation, ending_of
from simtrace._courses import checked_reset_seed
from simtrace._pickling import PickledBySettings
from simtrace._saving import StateSaver
from simtrace._screen import FRAMES_PER_SECOND, RENDER_MODES, Screen
from simtrace.settings import Settings, whole_number
from simtrace.state import State


class SimTraceEnv(gymnasium.Env[Observation, ArrayLike], PickledBySettings):
    """One pawn. Those that give the same `match` share a world. Other arguments are `Settings`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        match: str | None = None,
        match_size: int | None = None,
        **settings: Any,
    ) -> None:
        PickledBySettings.__init__(
            self, render_mode=render_mode, match=match, match_size=match_size, **settings
        )
        self.settings = Settings(**settings)
        self.render_mode = render_mode
        self._screen = Screen(render_mode, self.settings)
        self.metadata = {**self.metadata, "render_fps": self._screen.steps_per_second}
        self._match = match
        is_alone = match is None and match_size is None
        if self.settings.bots and not is_alone:
            raise ValueError("bots fill a match of their own. Leave out match and match_size")
        self._with_bots = self.settings.wants_bots and is_alone
        if match_size is not None:
            self._match_size = whole_number("match_size", match_size, 1, 16)
        else:
            # 0 leaves it to the scenario. On a local daemon there are no other clients to wait for.
            self._match_size = 0 if match or self.settings.is_remote else 1
        self._has_ended = False
        self._batch = Batch(self.settings, 1, stacked=False)
        self._saver = StateSaver(self._batch, with_bots=self._with_bots)
        self._slot = self._batch.slots[0]
        self.buttons = self._batch.buttons
        self.observation_space = self.settings.observation_space(declared=self._batch.observations)
        self.action_space = self.settings.action_space(self.buttons)
        self.courses = self._batch.courses
        self._spec: EnvSpec | None = None
        if self.settings.records:
            # gymnasium.make replaces it.
            registered = gymnasium.spec("SimTrace-v0")
            self.spec = dataclasses.replace(registered, kwargs=self._constructor_arguments())

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """A recording's `info` has a new `episode_id` each time, which check_env must be told."""
        if spec and self.settings.records and not self.settings.numeric_info:
            spec = dataclasses.replace(spec, nondeterministic=True)
        self._spec = spec

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`seed` is the course if `seeds` and `split` allow it, and otherwise draws one.

        The options `from_episode_id` and `from_frame` start a branch.
        """
        seed = None if seed is None else checked_reset_seed(seed)
        super().reset(seed=seed)
        course = self.courses.choose(seed, self.np_random)
        observation = self._batch.start(
            [course], options, self._match, self._match_size, with_bots=self._with_bots
        )
        self._has_ended = False
        self._screen.refresh(self._batch)
        return observation, self._batch.results.info(0)

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if self._has_ended or not batch.has_started:
            raise ResetNeeded("no episode is running. Call reset")
        observation = batch.step(batch.pack(action))
        reward, info = self._slot.reward, batch.results.info(0)
        terminated, truncated = ending_of(self._slot.end_reason)
        self._has_ended = terminated or truncated
        self._screen.refresh(batch)
        return observation, reward, terminated, truncated, info

    def clone_state(self) -> State:
        """The present state, with the world's scripts, physics and random numbers, and its bots."""
        self._check_is_not_shared()
        return self._saver.clone()[0]

    def restore_state(self, state: State) -> tuple[Observation, dict[str, Any]]:
        """Ends the episode as `reset` does, and goes on from the state."""
        self._check_is_not_shared()
        observation = self._saver.restore([state])
        info = self._batch.results.info(0)
        self._has_ended = bool(self._slot.end_reason)
        self._screen.refresh(self._batch)
        return observation, info

    def _check_is_not_shared(self) -> None:
        if self._match or self._match_size > 1:
            raise ValueError(
                "a match that other clients play in has no state of its own. Leave out match and "
                "match_size, or play every pawn with parallel_env"
            )

    def segment_names(self) -> dict[int, str]:
        """The actor's name for each value that a segmentation image of this state can have."""
        return self._batch.segment_names(0)

    def class_names(self) -> dict[int, str]:
        """The class for each value that a `semantic` image of this state can have."""
        return self._batch.class_names(0)

    def render(self) -> NDArray[Any] | None:
        return self._screen.render(self._batch)

    def expert_action(self) -> NDArray[Any]:
        """What the expert bot would do in the present state. Nothing is played."""
        return self._batch.expert_actions()

    def close(self) -> None:
        """Returns once every episode is saved."""
        self._screen.close()
        self._batch.close()
