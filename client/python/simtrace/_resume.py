"""What a store has of a collection, and whether the scenario has changed since it was recorded."""

import json
import os
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from simtrace._daemon import Daemon
from simtrace._query import select
from simtrace._source import Source
from simtrace.settings import Settings


class StoredEpisode(NamedTuple):
    seed: int
    episode_id: str
    is_whole: bool  # it was played to its end
    recipe: str  # the same for all that were recorded with the same settings
    versions: str


class UsedFile(NamedTuple):
    path: str
    asset_kind: str
    mesh_options: int
    asset_id: str  # empty if the file could not be read
    is_main: bool
    episode_id: str  # of one episode that used it


def _rows(store: Path, sql_file: str, parameter: Any) -> Iterable[tuple[Any, ...]]:
    sql = resources.files("simtrace").joinpath(sql_file).read_text()
    columns = select(Source(store), sql, [parameter])
    return zip(*(column.tolist() for column in columns.values()), strict=True)


def stored_episodes(store: Path, settings: Mapping[str, Any]) -> list[StoredEpisode]:
    """In the order of their seeds."""
    takes_script_errors = int(settings.get("on_script_error") == "continue")
    return [StoredEpisode(*row) for row in _rows(store, "finished.sql", takes_script_errors)]


def is_of_recipe(episode: StoredEpisode, recipe: str, settings: Mapping[str, Any]) -> bool:
    """An episode from before a parameter was declared lacks its default, and counts too."""
    if episode.recipe == recipe:
        return True
    had, wanted = json.loads(episode.recipe), json.loads(recipe)
    params, wanted_params = had.pop("params"), wanted.pop("params")
    return bool(
        had == wanted
        and params.items() <= wanted_params.items()
        and params.keys() >= set(settings.get("params") or ())
    )


def used_files(store: Path, episodes: Iterable[StoredEpisode]) -> list[UsedFile]:
    ids = json.dumps([episode.episode_id for episode in episodes])
    return [UsedFile(*row) for row in _rows(store, "used_files.sql", ids)]


class ScenarioFiles:
    """The scenario as it is on this machine, read by a daemon that records nothing."""

    def __init__(self, daemon: Daemon, settings: Mapping[str, Any]) -> None:
        self._daemon = daemon
        self._replies: dict[tuple[str, str, int], dict[str, Any]] = {}
        given = settings.get("scenario") or ""
        path = Path(given).resolve()
        path = path / "scenario.lua" if path.is_dir() else path
        # As in `simtrace collect`, a plain name that is not shipped may be a folder's.
        is_name = not isinstance(given, os.PathLike) and not set(given) & set("/.")
        self._name = daemon.ask(
            "offer",
            120,
            scenario=given if is_name else "",
            file=str(path) if given and path.exists() else "",
            params=Settings(params=settings.get("params")).params_text(),
        )["scenario"]

    def _is_same(self, file: UsedFile) -> bool:
        key = file.path, file.asset_kind, file.mesh_options
        if key not in self._replies:
            request = dict(zip(UsedFile._fields, key, strict=False))
            self._replies[key] = self._daemon.ask(
                "scenario_file", 120, scenario=self._name, **request
            )
        now = self._replies[key]
        return bool(now["asset_id"] == file.asset_id and (now["is_main"] or not file.is_main))

    def changed(self, files: Iterable[UsedFile]) -> list[UsedFile]:
        return [file for file in files if not self._is_same(file)]
