"""Running out of memory in the reader raises MemoryError, and Python carries on."""

import os
import sys

from harness import ROOT, run
from harness import simtrace as command

# The picture that the library draws into is larger than the room that is left.
PROGRAM = """
import re, resource, sys
import numpy, simtrace

dataset = simtrace.Dataset(sys.argv[1], size=(1920, 1080))
with open("/proc/self/status") as status:
    used = int(re.search(r"VmData:\\s*(\\d+)", status.read())[1]) * 1024
before = resource.getrlimit(resource.RLIMIT_DATA)
for room_mib in range(0, 200, 4):
    resource.setrlimit(resource.RLIMIT_DATA, (used + room_mib * 2**20, before[1]))
    try:
        dataset[0]
        print("read")
        break
    except MemoryError as error:
        print(error)
"""


def test_a_failed_allocation_is_an_exception(store):
    command("collect", store, "--episodes", 1, "--no-capture")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "client/python")}
    lines = run(sys.executable, "-c", PROGRAM, store, env=environment).stdout.splitlines()
    assert "out of memory while reading a recording" in lines
    assert lines[-1] == "read"
