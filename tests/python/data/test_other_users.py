"""A Dataset on a store that belongs to someone else."""

import subprocess
import sys

import pytest
from two_users import COLLEAGUE, OWNER, make_store, needs_root, record, remove_wal_files, wal_files

from harness import ROOT, SIMTRACE, run

# For each line of input: a digest of its samples, here and in a forked child, and the store's size.
READER = """
import hashlib, multiprocessing, sys
sys.path.insert(0, sys.argv[2])
import simtrace

def digest():
    samples = (dataset[i] for i in range(0, len(dataset), 50))
    return hashlib.sha256(b"".join(each["state"].tobytes() for each in samples)).hexdigest()

dataset = simtrace.Dataset(sys.argv[1], sensors=())
for _ in sys.stdin:
    here = digest()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.apply(digest)
    digest()  # leaves a connection open
    print(here, forked, len(simtrace.query(sys.argv[1], "SELECT 1 FROM episodes")), flush=True)
"""


@needs_root
@pytest.mark.parametrize("has_wal_files", [True, False])
def test_samples_stay_right_while_the_owner_starts_records_and_stops(store, spawn, has_wal_files):
    make_store(store, 0o755, episodes=40)
    if not has_wal_files:
        remove_wal_files(store)
    command = (*COLLEAGUE, sys.executable, "-c", READER, store, ROOT / "client/python")
    reader = spawn(*command, stdin=subprocess.PIPE)

    def read():
        print(file=reader.stdin, flush=True)
        return reader.stdout.readline().split()

    digest, forked, episodes = read()
    assert (forked, episodes) == (digest, "40") and bool(wal_files(store)) == has_wal_files
    record(store, 40)
    assert read() == [digest, digest, "80"]
    run(*OWNER, SIMTRACE, "delete", store, "--where", "episode_key > 40")
    assert read() == [digest, digest, "40"]
