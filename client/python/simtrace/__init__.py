"""SimTrace for Python. docs/reference/python.md is the manual.

Importing it registers SimTrace-v0 with Gymnasium, and an id for each solo task.
"""

from typing import TYPE_CHECKING, Any

import gymnasium

from simtrace._dataset import Dataset
from simtrace._lerobot import export_lerobot
from simtrace._match_dataset import MatchDataset
from simtrace._minari import export_minari
from simtrace._native import SimTraceError
from simtrace._query import query
from simtrace._script_error import ScriptError
from simtrace._sensors import class_number
from simtrace._state_vector import normalize_state
from simtrace.env import SimTraceEnv
from simtrace.evaluation import Evaluation, evaluate, first_seeds
from simtrace.settings import split_of_seed
from simtrace.state import State
from simtrace.vector import SimTraceVectorEnv
from simtrace.wrappers import DISCRETE_ACTIONS, DiscreteActions, DiscreteVectorActions

if TYPE_CHECKING:
    from simtrace.parallel import SimTraceParallelEnv

__all__ = [
    "DISCRETE_ACTIONS",
    "Dataset",
    "DiscreteActions",
    "DiscreteVectorActions",
    "Evaluation",
    "MatchDataset",
    "ScriptError",
    "SimTraceEnv",
    "SimTraceError",
    "SimTraceVectorEnv",
    "State",
    "class_number",
    "evaluate",
    "export_lerobot",
    "export_minari",
    "first_seeds",
    "normalize_state",
    "parallel_env",
    "query",
    "split_of_seed",
]

_SOLO_TASKS = ("keys", "recall", "forage", "stack", "survive", "house")


def _register(name: str, **settings: str) -> None:
    gymnasium.register(
        name,
        entry_point="simtrace.env:SimTraceEnv",
        vector_entry_point="simtrace.vector:SimTraceVectorEnv",
        # Gymnasium's passive checker breaks every later step if the first reset has raised.
        disable_env_checker=True,
        # The environment checks the order itself, and knows that restore_state starts an episode.
        order_enforce=False,
        kwargs=settings,
    )


_register("SimTrace-v0")
for _task in _SOLO_TASKS:
    _register(f"SimTrace-{_task.capitalize()}-v0", scenario=_task)


def parallel_env(pawns: int = 4, **settings: Any) -> "SimTraceParallelEnv":
    """A PettingZoo parallel environment, by default in `arena`. It needs: pip install pettingzoo"""
    from simtrace.parallel import SimTraceParallelEnv

    return SimTraceParallelEnv(pawns, **settings)
