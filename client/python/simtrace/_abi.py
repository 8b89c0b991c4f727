"""The structs and functions of simtrace.h and of local/ that the environments use."""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint16,
    c_uint64,
    c_void_p,
)
from functools import cache

from simtrace._native import Error, function, unchecked_function

FAILED, DONE, WAITING = range(3)
BUTTONS_MAX = 16


class ConnectOptions(Structure):
    _fields_ = (
        ("address", c_char_p),
        ("name", c_char_p),
        ("timeout_s", c_int),
        ("invite", c_char_p),
        ("invite_file", c_char_p),
    )


class JoinOptions(Structure):
    _fields_ = (
        ("scenario", c_char_p),
        ("seed", c_int64),
        ("pace", c_int),
        ("lead", c_int),
        ("human", c_bool),
        ("tag", c_char_p),
        ("settings", c_char_p),
        ("no_capture", c_bool),
        ("width", c_int),
        ("height", c_int),
        ("capture_every", c_int),
        ("user_data", c_void_p),
        ("params", c_char_p),
        ("notes", c_bool),
        ("match", c_char_p),
        ("match_size", c_int),
        ("from_episode_id", c_char_p),
        ("from_frame", c_int32),
    )


class Sensor(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("sample_type", c_char_p),
        ("channels", c_int),
        ("element_bytes", c_int),
        ("length", c_int),
        ("is_live", c_bool),
        ("min", c_double),
        ("max", c_double),
    )


class SensorImages(Structure):
    _fields_ = (
        ("width", c_int),
        ("height", c_int),
        ("buffer_count", c_int),
        ("buffers", POINTER(c_void_p)),
        ("rig", c_char_p),
    )


class BatchOptions(Structure):
    _fields_ = (
        ("slots", c_int),
        ("frame_skip", c_int),
        ("threads", c_int),
        ("look_limit", c_double),
    )


class Slot(Structure):
    _fields_ = (
        ("state", c_float * 12),
        ("reward", c_double),
        ("seed", c_int64),
        ("frame", c_int32),
        ("team", c_int32),
        ("health", c_int32),
        ("episode_id", c_char * 128),
        ("end_reason", c_char * 32),
    )


class ScriptFailure(Structure):
    _fields_ = (
        ("file", c_char_p),
        ("message", c_char_p),
        ("line", c_int32),
        ("frame", c_int32),
        ("seed", c_int64),
    )


class Layout(Structure):
    _fields_ = (("lowest_seed", c_int64), ("layouts_repeat", c_bool))


class Button(Structure):
    _fields_ = (("name", c_char_p), ("key", c_char_p), ("help", c_char_p))


class Observation(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("size", c_int),
        ("min", c_float),
        ("max", c_float),
        ("values", c_void_p),
    )


class SlotTask(Structure):
    _fields_ = (
        ("instruction", c_void_p),
        ("instruction_hash", c_uint64),
        ("events", c_void_p),
        ("success", c_bool),
    )


class EnvironmentStep(Structure):
    _fields_ = (
        ("batch", c_void_p),
        ("results", POINTER(Slot)),
        ("tasks", POINTER(SlotTask)),
        ("observations", c_void_p),
        ("error", POINTER(Error)),
        ("button_count", c_int),
        ("number_count", c_int),
        ("has_results", c_bool),
        ("has_script_error", c_bool),
    )


class Actor(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("min_cm", c_double * 3),
        ("max_cm", c_double * 3),
        ("blocks_pawns", c_bool),
        ("blocks_shots", c_bool),
        ("is_target", c_bool),
        ("is_body", c_bool),
        ("velocity_cm_s", c_double * 3),
    )


class Functions:
    def __init__(self) -> None:
        batch, error = c_void_p, POINTER(Error)
        self.open = function(
            "simtrace_batch_open", batch, POINTER(ConnectOptions), POINTER(BatchOptions), error
        )
        self.open_local = function(
            "simtrace_batch_open_local",
            *(batch, POINTER(ConnectOptions), POINTER(BatchOptions), *[c_char_p] * 3, error),
        )
        self.close = function("simtrace_batch_close", None, batch)
        self.set_fov = function("simtrace_batch_set_fov", c_bool, batch, c_double, error)
        self.join = function(
            "simtrace_batch_join", c_bool, batch, c_int, POINTER(JoinOptions), error
        )
        self.join_with_bots = function(
            "simtrace_batch_join_with_bots", c_bool, batch, c_int, POINTER(JoinOptions), error
        )
        self.found_match_size = function("simtrace_batch_found_match_size", c_int, batch)
        self.found_scenario = function("simtrace_batch_found_scenario", c_char_p, batch)
        self.expert_actions = function(
            "simtrace_batch_expert_actions", c_bool, batch, c_void_p, c_int, error
        )
        self.step = function(
            "simtrace_batch_step_with_buttons",
            *(c_int, batch, c_char_p, c_int, POINTER(Slot), c_void_p, error),
        )
        self.environment_step = unchecked_function("simtrace_environment_step", c_int)
        self.return_results = function(
            "simtrace_environment_return_results", None, POINTER(EnvironmentStep)
        )
        self.draw = unchecked_function("simtrace_batch_draw", c_bool)
        self.button = function(
            "simtrace_batch_button", c_bool, batch, c_int, c_int, POINTER(Button)
        )
        self.find_buttons = function(
            "simtrace_batch_find_buttons",
            *(c_int, batch, POINTER(JoinOptions), POINTER(Button), POINTER(c_int), error),
        )
        self.found_observation = function(
            "simtrace_batch_found_observation", c_bool, batch, c_int, POINTER(Observation)
        )
        self.request_events = function("simtrace_batch_request_events", None, batch)
        self.seat = function("simtrace_batch_seat", c_void_p, batch, c_int)
        self.seat_observation = function(
            "simtrace_seat_observation", c_bool, c_void_p, c_int, POINTER(Observation)
        )
        self.next_actor = function("simtrace_next_actor", c_int32, c_void_p, c_int32)
        self.actor = function("simtrace_actor", c_bool, c_void_p, c_int32, POINTER(Actor))
        self.actor_class = function("simtrace_actor_class", c_char_p, c_void_p, c_int32)
        self.class_number = function("simtrace_class_number", c_uint16, c_char_p)
        self.sensor = function("simtrace_sensor", c_bool, c_int, POINTER(Sensor))
        self.rig_check = function("simtrace_rig_check", c_int, c_char_p, c_int, c_int, error)
        self.script_error = function(
            "simtrace_batch_script_error", c_int, batch, POINTER(ScriptFailure)
        )
        self.find_layout = function(
            "simtrace_batch_find_layout", c_int, batch, POINTER(JoinOptions), POINTER(Layout), error
        )
        self.parent_layout_seed = function(
            "simtrace_batch_parent_layout_seed", c_int64, batch, c_int
        )
        self.settle = function("simtrace_batch_settle", c_int, batch, error)
        self.clone = function("simtrace_batch_clone", c_void_p, batch, c_int, c_int, error)
        self.restore = function("simtrace_batch_restore", None, batch, c_int, c_void_p)
        self.replay = function(
            "simtrace_batch_replay",
            *(c_bool, batch, c_int, POINTER(JoinOptions), c_char_p, c_size_t, error),
        )
        self.clone_history = function(
            "simtrace_clone_history", c_void_p, c_void_p, c_int, POINTER(c_size_t)
        )
        self.clone_free = function("simtrace_clone_free", None, c_void_p, batch)
        self.version = function("simtrace_version", c_char_p)
        self.leave = function("simtrace_batch_leave", c_int, batch, error)
        self.split_of_seed = function("simtrace_split_of_seed", c_char_p, c_int64)


@cache
def functions() -> Functions:
    return Functions()
