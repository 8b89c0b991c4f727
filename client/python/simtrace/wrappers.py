"""A short menu of actions, for algorithms that choose among them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

# Move right, move forward, look yaw, look pitch, jump, fire.
DISCRETE_ACTIONS = {
    "wait": (0, 0, 0, 0, 0, 0),
    "forward": (0, 1, 0, 0, 0, 0),
    "back": (0, -1, 0, 0, 0, 0),
    "left": (-1, 0, 0, 0, 0, 0),
    "right": (1, 0, 0, 0, 0, 0),
    "turn_left": (0, 0, -2, 0, 0, 0),
    "turn_right": (0, 0, 2, 0, 0, 0),
    "look_up": (0, 0, 0, -1, 0, 0),
    "look_down": (0, 0, 0, 1, 0, 0),
    "jump_forward": (0, 1, 0, 0, 1, 0),
    "fire": (0, 0, 0, 0, 0, 1),
}


def _menu_of(actions: ArrayLike | None, space: gymnasium.Space[Any]) -> NDArray[np.float32]:
    (width,) = space.shape or (0,)
    if actions is None:
        standard = np.array(list(DISCRETE_ACTIONS.values()))
        count = standard.shape[1]
        buttons = np.eye(width)[count:]
        actions = np.vstack([np.pad(standard, [(0, 0), (0, len(buttons))]), buttons])
    menu = np.array(actions, np.float32)
    if menu.ndim != 2 or menu.shape[1] != width:
        raise ValueError(f"actions must be rows of {width} numbers, not of shape {menu.shape}")
    return menu


def _choose(menu: NDArray[np.float32], choices: ArrayLike) -> NDArray[np.float32]:
    numbers = np.asarray(choices)
    if numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= len(menu))).any():
        raise ValueError(f"an action is a whole number from 0 to {len(menu) - 1}, not {choices!r}")
    return menu.take(numbers, axis=0)


class DiscreteActions(
    gymnasium.ActionWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """Action n plays row n of `actions`.

    By default they are DISCRETE_ACTIONS, and then one for each button that the scenario declares.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], actions: ArrayLike | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, actions=actions)
        gymnasium.ActionWrapper.__init__(self, env)
        self.menu = _menu_of(actions, env.action_space)
        self.action_space = gymnasium.spaces.Discrete(len(self.menu))

    def action(self, action: ArrayLike) -> NDArray[np.float32]:
        return _choose(self.menu, action)


class DiscreteVectorActions(gymnasium.vector.VectorActionWrapper):
    """The same, for a vector environment."""

    def __init__(
        self, env: gymnasium.vector.VectorEnv[Any, Any, Any], actions: ArrayLike | None = None
    ) -> None:
        super().__init__(env)
        self.menu = _menu_of(actions, env.single_action_space)
        self.single_action_space = gymnasium.spaces.Discrete(len(self.menu))
        self.action_space = batch_space(self.single_action_space, env.num_envs)

    def actions(self, actions: Any) -> Any:
        return _choose(self.menu, actions)
