"""A Dataset on a store that belongs to someone else."""

import json
import shutil
import subprocess
import sys

import pytest
from two_users import COLLEAGUE, OWNER, make_store, needs_root, record, remove_wal_files, wal_files

import simtrace
from harness import ROOT, SIMTRACE, run

# For each line of input, it reads those samples, and prints them with the store's size.
READER = """
import json, multiprocessing, sys
sys.path.insert(0, sys.argv[2])
import simtrace

def read(indices):
    return [dataset[index]["state"].tolist() for index in indices]

dataset = simtrace.Dataset(sys.argv[1], sensors=())
for line in sys.stdin:
    before, in_child, after = json.loads(line)
    states = read(before)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        states += pool.apply(read, [in_child])
    states += read(after)
    episodes = simtrace.query(sys.argv[1], "SELECT 1 FROM episodes")
    print(json.dumps([states, len(episodes)]), flush=True)
"""


@needs_root
@pytest.mark.parametrize("has_wal_files", [True, False])
def test_samples_stay_right_while_the_owner_starts_records_and_stops(store, spawn, has_wal_files):
    make_store(store, 0o755, episodes=30)
    dataset = simtrace.Dataset(shutil.copytree(store, store.with_name("copy")), sensors=())
    if not has_wal_files:
        remove_wal_files(store)
    command = (*COLLEAGUE, sys.executable, "-c", READER, store, ROOT / "client/python")
    reader = spawn(*command, stdin=subprocess.PIPE)

    def assert_reads(third, episodes):
        """Each third is new to the reader, so none comes from its cache."""
        indices = [len(dataset) * (9 * third + n) // 27 for n in range(9)]
        print(json.dumps([indices[:3], indices[3:6], indices[6:]]), file=reader.stdin, flush=True)
        states = [dataset[index]["state"].tolist() for index in indices]
        assert json.loads(reader.stdout.readline()) == [states, episodes]

    assert_reads(0, episodes=30)
    assert bool(wal_files(store)) == has_wal_files
    record(store, 30)
    assert_reads(1, episodes=60)
    run(*OWNER, SIMTRACE, "delete", store, "--where", "episode_key > 30")
    assert_reads(2, episodes=30)
