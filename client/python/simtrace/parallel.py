"""Several pawns in one world, as a PettingZoo parallel environment."""

import uuid
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray
from pettingzoo import ParallelEnv

from simtrace._batch import Batch, Observation, ending_of
from simtrace._courses import checked_reset_seed
from simtrace._pickling import PickledBySettings
from simtrace._saving import StateSaver
from simtrace._screen import RENDER_MODES, Screen
from simtrace.settings import STANDARD_ACTION, Settings, whole_number
from simtrace.state import State

Infos = dict[str, dict[str, Any]]


class SimTraceParallelEnv(ParallelEnv[str, Observation, ArrayLike], PickledBySettings):  # type: ignore[misc]
    """The agents are `pawn_0`, `pawn_1` and so on. Other arguments are `Settings`."""

    metadata: dict[str, Any] = {"name": "simtrace_v0", "render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, pawns: int = 4, *, render_mode: str | None = None, **settings: Any) -> None:
        PickledBySettings.__init__(self, pawns, render_mode=render_mode, **settings)
        self.settings = Settings(**{"scenario": "arena", **settings})
        if self.settings.bots:
            raise ValueError("every pawn is an agent here. For bots, use SimTrace-v0")
        self.possible_agents = [f"pawn_{n}" for n in range(whole_number("pawns", pawns, 1, 16))]
        self.agents: list[str] = []
        everyone = self.possible_agents
        self.render_mode = render_mode
        self._screen = Screen(render_mode, self.settings)
        self.metadata = {**self.metadata, "render_fps": self._screen.steps_per_second}
        self.np_random = np.random.default_rng()
        self._batch = Batch(self.settings, len(everyone), stacked=True)
        self._slots = dict(zip(everyone, self._batch.slots, strict=True))
        self._saver = StateSaver(self._batch, pawns=len(everyone))
        self.observation_spaces = {
            agent: self.settings.observation_space(declared=self._batch.observations)
            for agent in everyone
        }
        self.buttons = self._batch.buttons
        self.action_spaces = {agent: self.settings.action_space(self.buttons) for agent in everyone}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        if options and "from_episode_id" in options:
            raise ValueError("a branch has one live pawn. Use SimTrace-v0 for it")
        if seed is not None:
            seed = checked_reset_seed(seed)
            self.np_random = np.random.default_rng(seed)
        course = self._batch.courses.choose(seed, self.np_random)
        count, self.agents = len(self.possible_agents), []
        # A name of its own keeps a server's other clients out of the match.
        stacked = self._batch.start([course] * count, None, uuid.uuid4().hex, count)
        self.agents = self.possible_agents.copy()
        observations, _, infos = self._by_agent(stacked)
        return observations, infos

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            raise ResetNeeded("no match is running. Call reset")
        if not set(self.agents) <= set(actions) <= set(self.possible_agents):
            raise ValueError(f"expected an action for each of {self.agents}, not {list(actions)}")
        idle = [0] * (len(STANDARD_ACTION) + len(self.buttons))
        rows: list[Any] = [
            actions[each] if each in self.agents else idle for each in self.possible_agents
        ]
        observations, rewards, infos = self._by_agent(self._batch.step(self._batch.pack(rows)))
        terminated, truncated = dict.fromkeys(infos, False), dict.fromkeys(infos, False)
        for agent in infos:
            if end_reason := self._slots[agent].end_reason:
                terminated[agent], truncated[agent] = ending_of(end_reason)
                self.agents = [each for each in self.agents if each != agent]
        return observations, rewards, terminated, truncated, infos

    def clone_state(self) -> State:
        """One state for the whole match."""
        return self._saver.clone()[0]

    def restore_state(self, state: State) -> tuple[dict[str, Observation], Infos]:
        """`agents` becomes those whose episodes were running in that state."""
        try:
            stacked = self._saver.restore([state])
        finally:
            if not self._batch.has_started:
                self.agents = []
        self.agents = [agent for agent, slot in self._slots.items() if not slot.end_reason]
        observations, _, infos = self._by_agent(stacked)
        return observations, infos

    def _by_agent(
        self, stacked: Observation
    ) -> tuple[dict[str, Observation], dict[str, float], Infos]:
        observations, rewards, infos = {}, {}, {}
        results = self._batch.results
        for n, agent in enumerate(self.possible_agents):
            if agent in self.agents:
                slot, _ = results.structs[n]
                observations[agent] = {name: array[n] for name, array in stacked.items()}
                rewards[agent] = slot.reward
                info = infos[agent] = results.info(n)
                info["team"] = slot.team
        self._screen.refresh(self._batch)
        return observations, rewards, infos

    def segment_names(self, agent: str) -> dict[int, str]:
        """As `SimTraceEnv.segment_names`, for what that agent last saw."""
        return self._batch.segment_names(self.possible_agents.index(agent))

    def class_names(self, agent: str) -> dict[int, str]:
        """As `SimTraceEnv.class_names`, for what that agent last saw."""
        return self._batch.class_names(self.possible_agents.index(agent))

    def render(self) -> NDArray[Any] | None:
        """The first pawn's view."""
        frames = self._screen.render(self._batch)
        return None if frames is None else frames[0]

    def expert_action(self) -> dict[str, NDArray[Any]]:
        """As `SimTraceEnv.expert_action`, for each of `agents`."""
        rows = zip(self.possible_agents, self._batch.expert_actions(), strict=True)
        return {agent: row for agent, row in rows if agent in self.agents}

    def close(self) -> None:
        self._screen.close()
        self._batch.close()
