"""What a store has of a collection, and whether the scenario has changed since it was recorded."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from simtrace._daemon import Daemon
from simtrace._query import select
from simtrace._scenario_path import name_and_file
from simtrace._source import Source
from simtrace.settings import Settings


class UsedFile(NamedTuple):
    path: str
    asset_kind: str
    mesh_options: int
    asset_id: str  # empty if the file could not be read
    is_main: bool
    episode_id: str  # of one episode that used it


class EpisodeGroup(NamedTuple):
    """Complete episodes that differ only in their seeds."""

    recipe: str  # the same for all that were recorded with the same settings
    versions: str
    has_failed_script: bool
    episode_id: str  # of one of them
    seeds: list[int]  # of those that were played to their end, in order
    files: list[UsedFile]

    def counts_for(self, settings: Mapping[str, Any]) -> bool:
        return not self.has_failed_script or settings.get("on_script_error") == "continue"


def _rows(source: Source, sql_file: str, *parameters: Any) -> Iterable[tuple[Any, ...]]:
    sql = resources.files("simtrace").joinpath(sql_file).read_text()
    columns = select(source, sql, parameters)
    return zip(*(column.tolist() for column in columns.values()), strict=True)


def episode_groups(
    store: Path, is_wanted: Callable[[str], bool] = lambda recipe: True
) -> list[EpisodeGroup]:
    source = Source(store)
    episodes = defaultdict(list)
    for seed, episode_id, is_whole, recipe, versions, has_failed in _rows(source, "finished.sql"):
        episodes[recipe, versions, bool(has_failed)].append((episode_id, seed, is_whole))
    groups = []
    for key, alike in episodes.items():
        if is_wanted(key[0]):
            ids = [episode_id for episode_id, _, _ in alike]
            seeds = [seed for _, seed, is_whole in alike if is_whole]
            files = [UsedFile(*row) for row in _rows(source, "used_files.sql", json.dumps(ids))]
            groups.append(EpisodeGroup(*key, ids[0], seeds, files))
    return groups


def is_same_recipe(stored: str, recipe: str, settings: Mapping[str, Any]) -> bool:
    """An episode from before a parameter was declared lacks its default, and counts too."""
    if stored == recipe:
        return True
    had, wanted = json.loads(stored), json.loads(recipe)
    params, wanted_params = had.pop("params"), wanted.pop("params")
    return bool(
        had == wanted
        and params.items() <= wanted_params.items()
        and params.keys() >= set(settings.get("params") or ())
    )


class ScenarioFiles:
    """The scenario as it is on this machine, read by a daemon that records nothing."""

    def __init__(self, daemon: Daemon, settings: Mapping[str, Any]) -> None:
        self._daemon = daemon
        self._replies: dict[tuple[str, str, int], dict[str, Any]] = {}
        name, file = name_and_file(settings.get("scenario"))
        self._name = daemon.ask(
            "offer",
            120,
            scenario=name,
            file=file,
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
