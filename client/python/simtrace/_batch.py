"""Seats that step together on one connection. Every environment is a thin layer over this."""

import os
import threading
import uuid
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from ctypes import byref, c_int, c_void_p, pointer
from pathlib import Path
from typing import Any, cast

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from simtrace import _abi
from simtrace._courses import Courses
from simtrace._daemon import Daemon
from simtrace._native import Error, SimTraceError
from simtrace._observations import DeclaredObservation, count_numbers, view_numbers
from simtrace._results import Results
from simtrace._scenario_path import name_and_file
from simtrace._script_error import as_build_error, script_error
from simtrace._sensors import LiveImages, check_live, class_number, decode_texts
from simtrace._state_vector import normalize_state
from simtrace.settings import STANDARD_ACTION, Settings, whole_number
from simtrace.state import CloneOwner

Observation = dict[str, NDArray[Any]]

_SEGMENT_VALUES = 65535
_SOLO_FIGURE = "pawn_0"  # a solo world has no actor for it, and gives it the last value


def _encode(text: str | os.PathLike[str] | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise ValueError(f"{text!r} has a NUL character")
    return encoded


def _branch_point(options: Mapping[str, Any]) -> tuple[bytes | None, int]:
    """The parent, if any, and the frame that the options of `reset` name."""
    # Only a warning, because wrappers pass their own options down.
    if unknown := [key for key in options if key not in ("from_episode_id", "from_frame")]:
        warnings.warn(
            f"reset ignores {unknown}. Its options are from_episode_id and from_frame", stacklevel=4
        )
    parent, frame = options.get("from_episode_id"), options.get("from_frame")
    if parent is None and frame is None:
        return None, 0
    if not parent or not isinstance(parent, str) or frame is None:
        raise ValueError(
            "a branch needs both from_episode_id, the id of a recorded episode, and from_frame"
        )
    return _encode(parent), whole_number("from_frame", frame, 0, 2**31 - 1)


def _connect(open_batch: Callable[..., int], *arguments: Any) -> int:
    """On another thread, because waiting for a silent server or for an import ignores Ctrl-C."""
    library, error = _abi.functions(), Error()
    opened: Future[int] = Future()
    thread = threading.Thread(
        target=lambda: opened.set_result(open_batch(*arguments, error)), daemon=True
    )
    try:
        thread.start()
        thread.join()
    except BaseException:
        opened.add_done_callback(lambda late: library.close(late.result()))
        raise
    if not opened.result():
        raise as_build_error(error.exception())
    return opened.result()


def _list_observations(
    get: Callable[[int | None, int, _abi.Observation], bool], owner: int | None
) -> tuple[DeclaredObservation, ...]:
    found: list[DeclaredObservation] = []
    each = _abi.Observation()
    while get(owner, len(found), each):
        found.append(DeclaredObservation(each.name.decode(), each.size, each.min, each.max))
    return tuple(found)


class _Resources:
    """What must be released on close, on collection, or when Python exits."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.pid = os.getpid()
        self.handle: int | None = None
        self.daemon: Daemon | None = None
        self.has_failed = False
        self.clone_owner: CloneOwner | None = None

    def leave(self) -> None:
        error = Error()
        while (progress := _abi.functions().leave(self.handle, error)) == _abi.WAITING:
            pass
        if progress == _abi.FAILED:
            raise error.exception()

    def release(self) -> None:
        if os.getpid() != self.pid:
            return
        with self.lock:
            waits_for_daemon = True
            try:
                if self.handle:
                    self.leave()
            except KeyboardInterrupt:
                waits_for_daemon = False
                raise
            except SimTraceError:
                # The program has been told once already.
                if not self.has_failed:
                    raise
            finally:
                handle, self.handle = self.handle, None
                if self.clone_owner:
                    self.clone_owner.handle = None
                _abi.functions().close(handle)
                if self.daemon and waits_for_daemon:
                    self.daemon.close()
                elif self.daemon:
                    self.daemon.detach()
                if self.clone_owner:
                    self.clone_owner.outlive_batch()


class Batch:
    """With `stacked`, actions and observations have a first axis of `count`."""

    def __init__(self, settings: Settings, count: int, *, stacked: bool) -> None:
        check_live(settings.sensors)
        self._settings = settings
        self._axes = (count,) if stacked else ()
        self._library = _abi.functions()
        self._error = Error()
        self.has_started = False
        self._unchecked_slots: set[int] = set()  # whose new worlds may have other declarations
        self._was_interrupted = False
        self._size_with_bots = 1
        self._script_failure = _abi.ScriptFailure()
        self._has_script_failed = False
        self.results = Results(count, has_text=not settings.numeric_info)
        self.slots = self.results.slots
        self._live_images: dict[tuple[str, ...], LiveImages] = {}

        # A strong reference would be a cycle, which delays closing a dropped environment.
        this = weakref.proxy(self)
        self.courses = Courses(settings, lambda seed: this.find_layout(seed))
        self._resources = _Resources()
        self.close = weakref.finalize(self, self._resources.release)
        try:
            self._open(count)
            self.buttons = self._find_buttons()
            self.observations = _list_observations(self._library.found_observation, self._handle())
            self._prepare_steps()
            self._library.request_events(self._handle())
        except BaseException:
            self.close()
            raise

    def _open(self, count: int) -> None:
        settings = self._settings
        server = _abi.ConnectOptions(
            _encode(settings.server), _encode(settings.name), settings.timeout_s
        )
        self._join = _abi.JoinOptions(
            scenario=_encode(settings.scenario),
            params=_encode(settings.params_text()),
            tag=_encode(settings.tag),
            settings=_encode(settings.recorded_text()),
            no_capture=not settings.capture,
        )
        if settings.capture and settings.records:
            self._join.width, self._join.height = settings.capture_size or (0, 0)
            self._join.capture_every = settings.capture_every or 0
        if settings.is_remote:
            server.invite_file = _encode(settings.invite)
        elif settings.store is not None:
            self._use_daemon(Path(settings.store).absolute(), server)
        threads = settings.threads or len(os.sched_getaffinity(0))
        options = _abi.BatchOptions(count, settings.frame_skip, threads, settings.look_limit)
        if settings.records:
            self._resources.handle = _connect(self._library.open, server, options)
        else:
            name, file = map(_encode, name_and_file(settings.scenario))
            self._join.scenario = None
            self._resources.handle = _connect(
                self._library.open_local, server, options, name, file, self._join.params
            )
        if not self._library.set_fov(self._resources.handle, settings.rig.fov_deg, self._error):
            raise self._failure()

    def _use_daemon(self, store: Path, server: _abi.ConnectOptions) -> None:
        settings = self._settings
        daemon = self._resources.daemon = Daemon(store)
        access = daemon.ask("local_invite") if daemon.status["requires_invites"] else daemon.status
        server.address, server.invite = _encode(access["address"]), _encode(access.get("invite"))
        if settings.capture and daemon.status["capture"]["worker_pids"]:
            self._join.width, self._join.height = settings.capture_size or settings.size

        name, file = name_and_file(settings.scenario)
        try:
            offer = daemon.ask(
                "offer", 120, params=settings.params_text(), scenario=name, file=file
            )
        except ValueError as error:
            raise as_build_error(error) from None
        self._join.scenario, self._join.params = map(_encode, (offer["scenario"], offer["params"]))

    def _find_buttons(self) -> tuple[str, ...]:
        """Those of the first course. Its world is built but not played, so nothing is recorded."""
        self._join.seed = self._settings.candidate_seeds[0]
        find, handle = self._library.find_buttons, self._handle()
        buttons, count = (_abi.Button * _abi.BUTTONS_MAX)(), c_int()
        progress = find(handle, self._join, buttons, count, self._error)
        while progress == _abi.WAITING:
            progress = find(handle, None, buttons, count, self._error)
        if progress == _abi.FAILED:
            raise self._failure()
        return tuple(button.name.decode() for button in buttons[: count.value])

    def _prepare_steps(self) -> None:
        """Makes once what each step would otherwise make."""
        results, handle = self.results, self._handle()
        self._action_shape = (*self._axes, len(STANDARD_ACTION) + len(self.buttons))
        self._numbers = np.zeros((*self._axes, count_numbers(self.observations)), np.float32)
        self._number_views = [
            ("state", results.states.reshape(*self._axes, 12)),
            *view_numbers(self.observations, self._numbers).items(),
        ]
        self._step = _abi.EnvironmentStep(
            *(handle, results.slots, results.tasks, self._numbers.ctypes.data),
            *(pointer(self._error), len(self.buttons), self._numbers.shape[-1]),
        )
        self._step_argument, self._error_argument = byref(self._step), byref(self._error)
        self._handle_argument = c_void_p(handle)

    def _check_declarations(self) -> None:
        """In a world with other buttons or observations, the numbers would mean something else."""
        button = _abi.Button()
        while self._unchecked_slots:
            slot = self._unchecked_slots.pop()
            names: list[str] = []
            while self._library.button(self._handle(), slot, len(names), button):
                names.append(button.name.decode())
            if tuple(names) != self.buttons:
                self.has_started = False
                self._leave()
                raise ValueError(
                    f"the world of seed {self.slots[slot].seed} has the buttons {names}, but this "
                    f"environment's action has {list(self.buttons)}. All its worlds must declare "
                    "the same buttons, in the same order. For a branch, make the environment with "
                    "the scenario and params of its parent"
                )
            seat = self._library.seat(self._handle(), slot)
            declared = _list_observations(self._library.seat_observation, seat)
            if declared != self.observations:
                self.has_started = False
                self._leave()
                raise ValueError(
                    f"the world of seed {self.slots[slot].seed} has the observations "
                    f"{list(declared)}, but this environment has {list(self.observations)}. All "
                    "its worlds must declare the same. For a branch, make the environment with "
                    "the scenario and params of its parent"
                )

    def _handle(self) -> int:
        if self._resources.handle is None:
            raise SimTraceError("the environment is closed")
        if os.getpid() != self._resources.pid:
            raise SimTraceError("an environment cannot cross a fork. Make it in the new process")
        return self._resources.handle

    def _require_present_state(self) -> int:
        """The handle, for a call that reads the state and plays nothing."""
        handle = self._handle()
        if not self.has_started:
            raise ResetNeeded("no episode is running. Call reset")
        if self._was_interrupted:
            self._finish_interrupted_step()
        return handle

    def _failure(self) -> Exception:
        self._resources.has_failed |= not self._error.wrong_call
        return as_build_error(self._error.exception())

    def _raise_if_script_failed(self) -> None:
        if self._settings.on_script_error == "continue":
            return
        cause = self._script_failure
        with self._resources.lock:
            self._has_script_failed = self._library.script_error(self._handle(), cause) >= 0
            if self._has_script_failed:
                file, message = cause.file.decode(), cause.message.decode()
                raise script_error(file, cause.line, message, cause.seed, cause.frame)

    def find_layout(self, seed: int) -> tuple[int, bool]:
        """The lowest seed that builds the same layout, and whether any layouts repeat."""
        find, layout = self._library.find_layout, _abi.Layout()
        with self._resources.lock:
            self._join.seed = seed
            progress = find(self._handle(), self._join, layout, self._error)
            while progress == _abi.WAITING:
                progress = find(self._handle(), None, layout, self._error)
        if progress == _abi.FAILED:
            raise self._failure()
        return layout.lowest_seed, layout.layouts_repeat

    def _leave(self) -> None:
        with self._resources.lock:
            self._handle()
            self._resources.leave()

    def start(
        self,
        seeds: Sequence[int],
        options: Mapping[str, Any] | None,
        match: str | None,
        match_size: int,
        *,
        with_bots: bool = False,
    ) -> Observation:
        """Starts an episode in every slot. `options` are those of `reset`.

        `with_bots` gives each slot a match of the scenario's size, if that is more than 1.
        """
        parent, frame = _branch_point(options or {})
        self.has_started = False
        if parent:
            # The parent may be an episode of this batch, and must be in the store first.
            self._leave()
            match, match_size = None, 1
        self.prepare_joins(match, match_size, with_bots=with_bots)
        for slot, seed in enumerate(seeds):
            self.join(slot, seed, parent, frame)
        observation = self.step(None)
        # A branch has its parent's seed, and a match that of its first seat.
        given, objection = self.slots[0].seed, None
        if parent:
            # Its world may be of another scenario than this environment's.
            lowest = self._library.parent_layout_seed(self._handle(), 0)
            objection = self.courses.objection(given, lowest)
        elif given != seeds[0]:
            objection = self.courses.objection(given)
        if objection:
            self._leave()
            if parent or match:
                what = "branch from that episode" if parent else f"join the match {match!r}"
                raise ValueError(f"cannot {what}: {objection}")
            # The server grouped it with other clients. A name of its own keeps them apart.
            return self.start(seeds, None, uuid.uuid4().hex, match_size)
        self._raise_if_script_failed()
        self.has_started = True
        return observation

    def show_joined(self) -> Observation:
        """Starts the episodes that `join` asked for, and plays nothing in the other slots."""
        observation = self.step(None)
        self._raise_if_script_failed()
        return observation

    def prepare_joins(self, match: str | None, match_size: int, *, with_bots: bool) -> None:
        self._join.match, self._join.match_size = _encode(match), match_size
        self._size_with_bots = self._library.found_match_size(self._handle()) if with_bots else 1

    def join(self, slot: int, seed: int, parent: bytes | None = None, frame: int = 0) -> None:
        """The next step ignores the slot's action, and gives its new episode's start."""
        options = self._join
        options.seed, options.from_episode_id, options.from_frame = seed, parent, frame
        join = self._library.join
        if self._size_with_bots > 1 and not parent:
            join = self._library.join_with_bots
            # A name of its own keeps other slots and other clients out of the match.
            options.match, options.match_size = _encode(uuid.uuid4().hex), self._size_with_bots
        with self._resources.lock:
            if not join(self._handle(), slot, options, self._error):
                raise self._failure()
            self._unchecked_slots.add(slot)

    def expert_actions(self) -> NDArray[np.float32]:
        count = len(self.buttons)
        actions = np.empty((*self._axes, len(STANDARD_ACTION) + count), np.float32)
        with self._resources.lock:
            handle = self._require_present_state()
            if not self._library.expert_actions(handle, actions.ctypes.data, count, self._error):
                raise self._failure()
        return actions

    def pack(self, actions: ArrayLike) -> bytes:
        try:
            numbers = np.asarray(actions, np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"an action is {self._action_shape[-1]} numbers: {error}") from None
        if numbers.shape != self._action_shape:
            names = STANDARD_ACTION + self.buttons
            raise ValueError(
                f"expected actions of shape {self._action_shape}, not {numbers.shape}. "
                f"An action is {', '.join(names[:-1])} and {names[-1]}"
            )
        return numbers.tobytes()

    def first_camera_rgb(self) -> NDArray[Any]:
        """Takes no results, so their rewards and events stay for a step or a saved state."""
        with self._resources.lock:
            self._require_present_state()
            return self._draw(("rgb",))[self._settings.rig.keys(["rgb"])[0]]

    def step(self, actions: bytes | None) -> Observation:
        """Plays packed actions, or with None only looks. The arrays are new."""
        if self._has_script_failed and actions is not None:
            self._raise_if_script_failed()
        with self._resources.lock:
            self._handle()
            if (clone_owner := self._resources.clone_owner) and clone_owner.dropped:
                clone_owner.free_dropped()
            if self._was_interrupted:
                self._finish_interrupted_step()
            self._step.has_results = False
            self._was_interrupted = True
            progress = self._library.environment_step(self._step_argument, actions)
            # Python handles Ctrl-C between the calls.
            while progress != _abi.DONE:
                if progress == _abi.FAILED:
                    raise self._failure()
                progress = self._library.environment_step(self._step_argument, None)
            names = self._settings.sensors
            observation = self._draw(tuple(names)) if names else {}
            self._was_interrupted = False
            if self._unchecked_slots:
                self._check_declarations()
        if self._step.has_script_error and actions is not None:
            self._raise_if_script_failed()
        for key, view in self._number_views:
            observation[key] = view.copy()
        if self._settings.normalize_state:
            observation["state"] = normalize_state(observation["state"])
        return observation

    def _actors(self, slot: int) -> list[tuple[int, str, str]]:
        """The id, the name and the class of each."""
        actors, actor, number = [], _abi.Actor(), -1
        with self._resources.lock:
            seat = self._library.seat(self._handle(), slot)
            if not seat or not self.has_started:
                raise ResetNeeded("there is no world yet. Call reset")
            while (number := self._library.next_actor(seat, number)) >= 0:
                self._library.actor(seat, number, actor)
                class_name = self._library.actor_class(seat, number).decode()
                actors.append((number, actor.name.decode(), class_name))
        return actors

    def segment_names(self, slot: int) -> dict[int, str]:
        names = {0: "sky"}
        names |= {number % _SEGMENT_VALUES + 1: name for number, name, _ in self._actors(slot)}
        if self._settings.rig.json and not any(name == _SOLO_FIGURE for name in names.values()):
            names.setdefault(_SEGMENT_VALUES, _SOLO_FIGURE)
        return names

    def class_names(self, slot: int) -> dict[int, str]:
        names = {"", "pawn"} | {class_name for _, _, class_name in self._actors(slot)}
        return {0: "sky"} | {class_number(name): name for name in sorted(names)}

    def _draw(self, sensors: tuple[str, ...]) -> Observation:
        if not (wanted := self._live_images.get(sensors)):
            width, height = self._settings.size
            wanted = LiveImages(sensors, (*self._axes, height, width), self._settings.rig)
            self._live_images[sensors] = wanted
        images = wanted.allocate()
        if not self._library.draw(self._handle_argument, wanted.argument, self._error_argument):
            raise self._failure()
        if wanted.has_texts:
            for key, texts in decode_texts(images).items():
                # As Gymnasium batches a Text space.
                images[key] = cast(Any, tuple(texts) if self._axes else texts.item())
        return images

    def _finish_interrupted_step(self) -> None:
        arguments = self._handle(), None, len(self.buttons), None, None, self._error
        self._library.return_results(self._step)
        while (progress := self._library.step(*arguments)) != _abi.DONE:
            if progress == _abi.FAILED:
                raise self._failure()


def ending_of(end_reason: bytes) -> tuple[bool, bool]:
    """Whether the episode is terminated, and whether it is truncated."""
    return end_reason not in (b"", b"timeout"), end_reason == b"timeout"
