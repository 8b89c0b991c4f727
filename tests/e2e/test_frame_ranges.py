"""--frames FIRST:END, in `render`, `video` and `export evidence`."""

import json
import os
import shutil

import numpy as np
import pytest
from test_render import contents, read_index

from harness import run, scalar, simtrace, tamper
from unreal_folder import make_unreal_folder

FRAMES = 600
TINY = ("--size", "32x18")

# One spark a frame, each named after it, which lives for five.
SPARKS = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(20)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(2000, 2000, 20) }
end
local frame, sparks = 0, {}
function Tick()
  local place = frame % 5
  if sparks[place] then sparks[place]:Destroy() end
  sparks[place] = World:SpawnBox{
    Name = "spark" .. frame, Solid = false, Size = FVector.new(60, 60, 60),
    Location = FVector.new(400, frame % 7 * 80 - 240, 160),
  }
  frame = frame + 1
end
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranges")
    (folder / "sparks").mkdir()
    (folder / "sparks/scenario.lua").write_text(SPARKS)
    world = ("--scenario", folder / "sparks")
    simtrace("collect", folder / "runs", *world, "--episodes", 1, "--no-capture")
    assert scalar(folder / "runs", "SELECT frame_count FROM episodes") == FRAMES
    return folder / "runs"


@pytest.fixture
def raw_video(tmp_path):
    """Runs `video` and gives the pixels that it sent to ffmpeg."""
    script = f'tee {tmp_path}/raw | {shutil.which("ffmpeg")} "$@"'
    (tmp_path / "ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def frames(source, name, *options):
        (tmp_path / "out.mp4").unlink(missing_ok=True)
        command = ("video", source, name, tmp_path / "out.mp4", "--json", *options)
        result = json.loads(simtrace(*command, env=environment).stdout)
        shape = (result["frames"], result["height"], result["width"], 3)
        return np.fromfile(tmp_path / "raw", np.uint8).reshape(shape)

    return frames


def test_render_gives_that_part_of_the_whole(runs, tmp_path):
    simtrace("render", runs, "last", tmp_path / "all", *TINY, "--every", 10)
    everything, whole = contents(tmp_path / "all"), read_index(tmp_path / "all")
    cases = {"245:271": [250, 260, 270], ":20": [0, 10], "581:": [590]}
    for chosen, frames in cases.items():
        out = tmp_path / "part"
        simtrace("render", runs, "last", out, *TINY, "--every", 10, "--frames", chosen)
        files, index = contents(out), read_index(out)
        del files["render.json"], files["transforms.json"], files[".simtrace-output"]
        poses = everything["poses.tum"].splitlines()
        assert files.pop("poses.tum").splitlines() == [poses[frame // 10] for frame in frames]
        assert len(files) == 3 * len(frames) and files.items() <= everything.items()
        assert index["images"] == [whole["images"][frame // 10] for frame in frames]
        assert index["segmentation_names"].items() <= whole["segmentation_names"].items()
    sparks = {name for name in index["segmentation_names"].values() if name.startswith("spark")}
    assert sparks == {f"spark{frame}" for frame in range(576, FRAMES)}


def test_a_range_is_checked_and_the_rest_is_not_read(runs, store, tmp_path):
    shutil.copytree(runs, store)
    tamper(store, "DELETE FROM frame_rows WHERE sim_frame = 300")
    command = ("render", store, "last", tmp_path / "out", *TINY)
    simtrace(*command, "--frames", "540:543")
    for refused in (("--frames", "290:310"), ()):
        assert "300" in simtrace(*command, *refused, status=1).stderr


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ("30", "takes FIRST:END"),
        ("10-20", "takes FIRST:END"),
        ("-5:", "takes FIRST:END"),
        ("1:2:3", "takes FIRST:END"),
        ("0:99999999999", "takes FIRST:END"),
        ("7:7", "Frame 7 alone is 7:8"),
        ("600:", "whose frames are 0:600"),
        ("0:601", "whose frames are 0:600"),
    ],
)
def test_a_bad_range_is_refused_alike_by_all(runs, tmp_path, frames, cause):
    out = tmp_path / "out"
    for command in (
        ("render", runs, "last", out),
        ("video", runs, "last", out),
        ("export", "evidence", runs, out, "--episode", "last"),
    ):
        assert cause in simtrace(*command, f"--frames={frames}", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_render_refuses_a_range_between_two_images(runs, tmp_path):
    result = simtrace("render", runs, "last", tmp_path / "out", "--frames", "4:6", status=2)
    assert "--every 1" in result.stderr


def test_a_video_shows_those_frames(runs, tmp_path, raw_video):
    wide = raw_video(runs, "last", *TINY, "--frames", "250:262")
    narrow = raw_video(runs, "last", *TINY, "--frames", "255:258")
    # The pictures, and the heading with the frame's number.
    assert len(wide) == 12 and np.array_equal(narrow[:, :34], wide[5:8, :34])
    assert not np.array_equal(wide[5, :34], wide[6, :34])

    folder = make_unreal_folder(tmp_path, frames=11)
    whole = raw_video(folder, "last", "--size", "320x180")
    part = raw_video(folder, "last", "--size", "320x180", "--frames", "4:8")
    assert np.array_equal(part[:, :196], whole[4:8, :196])


def test_a_match_video_shows_those_world_frames_and_counts_kills_from_there(store, raw_video):
    sets = ("--set", "pawns=4", "--set", "seconds=15")
    simtrace("collect", store, "--scenario", "arena", *sets, "--episodes", 4, "--no-capture")
    match = scalar(store, "SELECT DISTINCT match_id FROM episodes")
    kill = scalar(store, "SELECT min(sim_frame) FROM events WHERE event = 'kill'")
    across = raw_video(store, match, *TINY, "--frames", f"{kill - 1}:{kill + 2}")
    after = raw_video(store, match, *TINY, "--frames", f"{kill + 1}:{kill + 2}")
    assert np.array_equal(after[0, :36], across[2, :36])
    feed = np.s_[36:, 400:, 0]
    assert [frame[feed].max() > 100 for frame in (*across, *after)] == [False, True, True, False]


def test_evidence_has_a_whole_sample_and_only_the_images_of_the_range(runs, tmp_path):
    out = tmp_path / "evidence"
    simtrace("export", "evidence", runs, out, "--frames", "300:307", "--no-video")
    checked = run("sha256sum", "-c", "SHA256SUMS", cwd=out).stdout
    assert checked.count(": OK") == len(contents(out)) - 2
    simtrace("validate", out / "sample")
    (trajectory,) = out.glob("sample/*/trajectory.jsonl")
    assert len(trajectory.read_text().splitlines()) == FRAMES
    assert not list(out.glob("sample/**/*.png"))
    images = json.loads((out / "sample_images/render.json").read_text())["images"]
    assert [image["sim_frame"] for image in images] == [300, 303, 306]
    assert "in frames 300 to 306" in (out / "README.md").read_text()

    result = simtrace("export", "evidence", runs, out, "--frames", "700:", status=2)
    assert "that has those --frames" in result.stderr
