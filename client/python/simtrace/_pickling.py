"""Copying and pickling an environment."""

from typing import Any

from gymnasium.utils import EzPickle

from simtrace.settings import Settings


class PickledBySettings(EzPickle):
    """A copy is a new environment, made with the same arguments. It keeps the `spec`."""

    settings: Settings

    def _constructor_arguments(self) -> dict[str, Any]:
        arguments = dict(self._ezpickle_kwargs)
        if arguments.get("seeds") is not None:
            arguments["seeds"] = self.settings.candidate_seeds  # an iterator has been used up
        return arguments

    def __getstate__(self) -> dict[str, Any]:
        arguments, spec = self._constructor_arguments(), getattr(self, "spec", None)
        return {**super().__getstate__(), "_ezpickle_kwargs": arguments, "spec": spec}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # EzPickle's own copies from a temporary, whose __del__ closes a vector environment.
        type(self).__init__(self, *state["_ezpickle_args"], **state["_ezpickle_kwargs"])
        if spec := state.get("spec"):
            self.spec = spec
