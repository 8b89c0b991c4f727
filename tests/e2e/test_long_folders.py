"""Episode folders of many chunks, and with long lines."""

import json

import numpy as np
import pytest
from small_worlds import write_world

from harness import simtrace, simtrace_json
from unreal_folder import (
    make_unreal_folder,
    read_manifest,
    read_rows,
    recount,
    write_manifest,
    write_rows,
)

# With this in a shot, the reader does not keep the rows, and reads each chunk from the file again.
BALLAST = "x" * 1_000_000


def findings_of(source, status=1):
    return simtrace_json("validate", source, status=status)["findings"]


@pytest.mark.parametrize(
    ("encoding", "ending", "lines_a_row"),
    [("utf-8", "\n", 1), ("utf-8-sig", "\r\r\n", 2), ("utf-16", "\r\n", 1)],
)
def test_a_fault_in_a_late_chunk_is_found_at_its_line(tmp_path, encoding, ending, lines_a_row):
    folder = make_unreal_folder(tmp_path, frames=800, images=False)
    rows = [{**row, "note": "é€😀"} for row in read_rows(folder)]
    rows[4]["combat_events"][0]["ballast"] = BALLAST
    rows[700]["frame_time_ms"] = -1
    lines = [json.dumps(row, ensure_ascii=False) + ending for row in rows]
    lines[300] += " \n"
    (folder / "trajectory.jsonl").write_bytes("".join(lines).encode(encoding))
    recount(folder)
    (finding,) = findings_of(folder)
    assert (finding["rule"], finding["frame"]) == ("value", 700)
    assert finding["line"] == 700 * lines_a_row + 2


@pytest.mark.parametrize("claimed", [1, 256, 2**31 - 1])
def test_a_wrong_count_of_frames_is_told_the_true_one(tmp_path, claimed):
    folder = make_unreal_folder(tmp_path, frames=600, images=False)
    counts = {"trajectory_frames": claimed, "duration_s": claimed / 30}
    write_manifest(folder, read_manifest(folder) | counts)
    (finding,) = findings_of(folder)
    assert finding["message"] == f"trajectory_frames is {claimed}, but the rows give 600"


def test_compare_measures_across_chunks(tmp_path):
    original = make_unreal_folder(tmp_path, frames=700, images=False)
    replay = make_unreal_folder(tmp_path, frames=700, images=False, replay_of=original.name)
    errors = np.random.default_rng(1).uniform(0, 9, 700)
    errors[:300] = 0
    rows = read_rows(replay)
    for row, error in zip(rows, errors, strict=True):
        row["position_cm"][2] += error
    write_rows(replay, rows)
    recount(replay)
    result = simtrace_json("compare", original, replay)
    expected = {"mean": errors.mean(), "p95": np.percentile(errors, 95), "max": errors.max()}
    for name, value in (expected | {"start": 0, "final": errors[-1]}).items():
        assert result[f"{name}_position_error_cm"] == pytest.approx(value, abs=1e-9)
    assert (result["first_differing_frame"], result["shared_frames"]) == (300, 700)


def test_the_greatest_burst_of_events_reads_back(store, tmp_path):
    burst = 'for _ = 1, frame == 5 and 256 or 0 do GameMode:RecordEvent("note", Note) end'
    world = write_world(tmp_path / "loud", build='Note = {text = ("x"):rep(4080)}', tick=burst)
    simtrace("collect", store, "--scenario", world, "--episodes", 1, "--no-capture")
    simtrace("export", "episodes", store, tmp_path / "out")
    (trajectory,) = (tmp_path / "out").glob("*/trajectory.jsonl")
    assert max(map(len, trajectory.read_text().splitlines())) > 2**20
    assert findings_of(trajectory.parent, status=0) == []
