"""`simtrace video`, judged by the frames that ffmpeg decodes from it."""

import json
import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from test_images import load

from harness import PATIENCE_S, SIMTRACE, is_running, run, simtrace, simtrace_json, tamper, wait_for
from unreal_folder import make_unreal_folder, read_rows, recount, write_rows

SMALL = ("--size", "320x180")

# Where things are in a video of that size.
RGB, DEPTH = np.s_[24:180, :320], np.s_[24:180, 320:]
MOVE_PAD, LOOK_PAD = np.s_[199:252, 8:61], np.s_[199:252, 144:197]
EVENTS = np.s_[199:252, 352:632]
LAMPS = {
    name: np.s_[201 + 14 * i : 208 + 14 * i, 284:287]
    for i, name in enumerate(["jump", "fire", "filled", "collision"])
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One short episode without images, which walks and turns."""
    folder = tmp_path_factory.mktemp("video")
    inputs = {"move_input": [0, 1], "look_input": [1.5, 0], "jump_pressed": False}
    write_rows(folder, [{"sim_frame": i, **inputs, "fire_pressed": i == 9} for i in range(20)])
    source = ("--inputs", folder / "trajectory.jsonl", "--seed", 1)
    simtrace("replay", folder / "runs", *source, "--no-capture", "--tag", "a-private-tag")
    return folder / "runs"


@pytest.fixture
def video(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "episode.mp4"


@pytest.fixture
def with_ffmpeg(tmp_path):
    """The environment in which a shell script stands in for ffmpeg."""

    def environment(script):
        (tmp_path / "ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "ffmpeg").chmod(0o755)
        return {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    return environment


def probe(video):
    result = run("ffprobe", "-v", "error", "-show_streams", "-of", "json", f"file:{video}")
    (stream,) = json.loads(result.stdout)["streams"]
    return stream


def decode(video, width=640, height=268):
    command = ["ffmpeg", "-i", f"file:{video}", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    pixels = subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE_S).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3).astype(int)


def distance(a, b):
    return np.abs(a - b).mean()


def test_it_is_an_mp4_that_browsers_play(runs, video):
    result, stream = simtrace_json("video", runs, "last", video), probe(video)
    assert (stream["codec_name"], stream["pix_fmt"]) == ("h264", "yuv420p")
    assert stream["avg_frame_rate"] == "30/1"
    assert int(stream["nb_frames"]) == result["frames"] == 20
    assert (stream["width"], stream["height"]) == (result["width"], result["height"]) == (1280, 536)
    data = video.read_bytes()
    assert len(data) == result["bytes"]
    assert data.index(b"moov") < data.index(b"mdat"), "it could not start before it has loaded"
    assert b"a-private-tag" not in data and video.parent.parent.name.encode() not in data


def test_each_frame_shows_that_frames_rgb_and_depth(runs, video, tmp_path):
    simtrace("video", runs, "last", video, *SMALL)
    simtrace("render", runs, "last", tmp_path / "drawn", "--every", 1)
    images = [load(tmp_path, f"drawn/rgb/{i:06d}.png")[24:] for i in range(20)]
    for i, frame in enumerate(decode(video)):
        distances = [distance(frame[RGB], image) for image in images]
        assert np.argmin(distances) == i and distances[i] < 4
        units = load(tmp_path, f"drawn/depth/{i:06d}.png")[24:]
        brightness = frame[DEPTH].mean(axis=-1)
        assert np.median(brightness[units == 0]) < 5
        assert np.corrcoef(units[units > 0], brightness[units > 0])[0, 1] < -0.9


def knob(pad):
    """Where the knob is, from -1 to 1, rightward and downward."""
    y, x = np.nonzero(pad[..., 2] > 160)
    furthest = np.argsort(np.hypot(x - 26, y - 26))[-25:]
    return (x[furthest].mean() - 26) / 23, (y[furthest].mean() - 26) / 23


def test_an_unreal_folder_shows_its_own_images_and_each_frames_inputs_and_events(tmp_path, video):
    folder = make_unreal_folder(tmp_path, frames=11)
    rows = read_rows(folder)
    rows[5].update(input_source="filled", look_input=[-40, 20])
    write_rows(folder, rows)
    recount(folder)
    simtrace("video", folder, "last", video, *SMALL)
    frames = decode(video)

    images = [load(folder, row["rgb_path"])[24:, :, :3] for row in rows if row["captured"]]
    shown = [np.argmin([distance(frame[RGB], image) for image in images]) for frame in frames]
    assert shown == [i // 3 for i in range(11)]

    lit = {
        name: [i for i, frame in enumerate(frames) if frame[place].mean() > 110]
        for name, place in LAMPS.items()
    }
    assert lit == {"jump": [7], "fire": [4, 8], "filled": [5], "collision": [2]}
    for frame, row in zip(frames, rows, strict=True):
        right, forward = row["move_input"]
        assert knob(frame[MOVE_PAD]) == pytest.approx((right, -forward), abs=0.1)
    assert knob(frames[5][LOOK_PAD]) == pytest.approx((-1, 0.5), abs=0.1)

    # At the two shots, and at the end.
    changes = [i for i in range(1, 11) if distance(frames[i][EVENTS], frames[i - 1][EVENTS]) > 2]
    assert changes == [4, 8, 10]


@pytest.mark.parametrize(("size", "sides"), [("9x9", (640, 98)), ("333x201", (666, 290))])
def test_odd_and_tiny_sizes_work(runs, video, size, sides):
    simtrace("video", runs, "last", video, "--size", size)
    assert len(decode(video, *sides)) == 20


@pytest.mark.parametrize("name", ["-y", "pipe:1", "a b'c%d;é.mkv"])
def test_any_name_is_just_a_file(runs, video, name):
    simtrace("video", "--size", "8x8", "--", runs, "last", name, cwd=video.parent)
    assert [path.name for path in video.parent.iterdir()] == [name]
    assert (video.parent / name).read_bytes()[4:8] == b"ftyp"


def test_it_replaces_only_its_own_videos(runs, video):
    simtrace("video", runs, "last", video, "--size", "8x8")
    assert simtrace_json("video", runs, "last", video, *SMALL)["bytes"] == video.stat().st_size

    holiday = video.with_name("holiday.mp4")
    run("ffmpeg", "-i", video, "-c", "copy", "-map_metadata", -1, "-movflags", "faststart", holiday)
    for path in (holiday, runs / "simtrace.db"):
        before = path.read_bytes()
        assert "left as it is" in simtrace("video", runs, "last", path, status=2).stderr
        assert path.read_bytes() == before


def test_a_missing_ffmpeg_is_explained(runs, video):
    environment = {**os.environ, "PATH": str(video.parent)}
    result = simtrace("video", runs, "last", video, status=1, env=environment)
    assert "apt install ffmpeg" in result.stderr
    assert not list(video.parent.iterdir())


def test_a_failing_ffmpeg_is_explained_and_the_earlier_video_stays(runs, video, with_ffmpeg):
    def fail(**options):
        return simtrace("video", runs, "last", video, *SMALL, status=1, **options).stderr

    simtrace("video", runs, "last", video, *SMALL)
    before = video.read_bytes()
    for script, cause in [
        ("echo out of luck >&2; echo and so on >&2; exit 1", "ffmpeg failed: out of luck\n"),
        ("echo \"Unknown encoder 'libx264'\" >&2; exit 1", "built without libx264"),
        ("kill -KILL $$", "signal: Killed"),
        ("cat > /dev/null", "without finishing the video"),
    ]:
        assert cause in fail(env=with_ffmpeg(script))

    # The real one, on a disk that fills up just before the end.
    limit = (len(before) - 100,) * 2
    assert "too large" in fail(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert video.read_bytes() == before and list(video.parent.iterdir()) == [video]


def test_an_interruption_leaves_no_file_and_no_ffmpeg(runs, video, with_ffmpeg, spawn, tmp_path):
    pid, gate = tmp_path / "pid", tmp_path / "gate"
    os.mkfifo(gate)
    environment = with_ffmpeg(f"echo $$ > {pid}; read go < {gate}; exec cat > /dev/null")
    process = spawn(SIMTRACE, "video", runs, "last", video, env=environment, stderr=subprocess.PIPE)
    child = int(wait_for(lambda: pid.exists() and pid.read_text()))
    with gate.open("w") as opened:
        process.send_signal(signal.SIGTERM)
        opened.write("go\n")
    assert "interrupted" in process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 1
    assert not is_running(child) and not list(video.parent.iterdir())


def test_what_cannot_be_shown_is_named(runs, tmp_path, video):
    assert "to 2048" in simtrace("video", runs, "last", video, "--size", "4096x8", status=2).stderr
    bare = make_unreal_folder(tmp_path, seed=1, images=False)
    assert "has no images" in simtrace("video", bare, "last", video, status=2).stderr

    folder = make_unreal_folder(tmp_path, seed=2)
    image = folder / "depth/000006.png"
    image.write_bytes(image.read_bytes()[:-20])
    result = simtrace("video", folder, "last", video, *SMALL, status=1)
    assert "depth/000006.png is damaged" in result.stderr

    write_rows(folder, read_rows(folder)[1:])
    assert "trajectory.jsonl" in simtrace("video", folder, "last", video, status=1).stderr
    assert not list(video.parent.iterdir())


def test_what_a_script_prints_is_shown(store, tmp_path, video):
    yard = tmp_path / "yard.lua"
    yard.write_text("function Build(W) W:AddStart(FVector()) W:SetTimeLimit(0.1) print('a') end")
    simtrace("collect", store, "--episodes", 1, "--scenario", yard, "--no-capture")
    simtrace("video", store, "last", video, *SMALL)
    tamper(store, "UPDATE event_rows SET data = json_object('text', 'something else')")
    simtrace("video", store, "last", tmp_path / "other.mp4", *SMALL)
    assert not np.array_equal(decode(video)[0], decode(tmp_path / "other.mp4")[0])
