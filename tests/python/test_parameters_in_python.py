"""`params`, as Python's values and NumPy's."""

import numpy as np
import pytest

import simtrace
from harness import query
from simtrace._collect_task import Job

SPELLINGS = [
    {"size": 3, "vary": True, "seconds": 0.1},
    {"size": np.int64(3), "vary": np.bool_(True), "seconds": np.float32(0.1)},
    {"size": np.float64(3), "vary": "on", "seconds": "0.10"},
]
STORED = '{"seconds":0.1,"size":3,"vary":true}'


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"szie": 8}, "The nearest name is size"),
        ({"size": True}, "size must be a whole number"),
        ({"size": np.float32(2.5)}, "size must be a whole number"),
        ({"vary": None}, "params must"),
    ],
)
def test_a_wrong_parameter_is_a_value_error(params, message):
    with pytest.raises(ValueError, match=message):
        simtrace.SimTraceEnv(scenario="maze", params=params)
    with pytest.raises(ValueError, match=message):
        Job(None, {"scenario": "maze", "params": params, "capture": False}).record([0])


def test_a_server_refuses_a_misspelt_key_when_the_environment_is_made(start_daemon):
    with pytest.raises(ValueError, match="The nearest name is vary"):
        simtrace.SimTraceEnv(server=start_daemon("--no-capture").address, params={"vray": 1})


def test_equal_values_are_stored_alike(store):
    for params in SPELLINGS:
        settings = {"scenario": "maze", "params": params, "capture": False}
        simtrace.evaluate(lambda _: [0] * 6, [0], store=store, sensors=[], **settings)
    assert query(store, "SELECT params FROM episodes") == [{"params": STORED}] * 3


def test_a_task_of_rays_gives_numpys_values_to_the_bots():
    job = Job(None, {"scenario": "maze", "params": SPELLINGS[1], "capture": False})
    assert STORED in job.record([0]).groups[0].recipe
