"""An episode's field of view, from each way of choosing it to each reader."""

import json
import math

import numpy as np
import pytest
from test_images import load

from harness import SIMTRACED, query, run, scalar, simtrace, simtrace_json, tamper
from participant import Participant, add_study, enrol
from protocol_client import Action, Client
from web_client import Gateway, WebClient

SMALL = ("--size", "48x27", "--capture-every", 30)


def fovs(store):
    rows = query(store, "SELECT spec ->> 'fov_deg' AS fov FROM episodes ORDER BY episode_key")
    return [row["fov"] for row in rows]


def hashes(store, episode_id):
    sql = "SELECT pixel_hash FROM captures WHERE episode_id = ? ORDER BY sim_frame"
    return [row["pixel_hash"] for row in query(store, sql, episode_id)]


def ids(store):
    rows = query(store, "SELECT episode_id FROM episodes ORDER BY episode_key")
    return [row["episode_id"] for row in rows]


def play(client, **fields):
    seat = client.join(**fields)
    seat.step(Action(forward=1))
    assert seat.abort()["code"] == "saved"
    return seat.joined["fov_deg"]


@pytest.mark.parametrize("fov", [20, 72.3, 150])
def test_the_stored_depth_and_intrinsics_put_the_floor_where_it_is(store, tmp_path, fov):
    scenario = tmp_path / "floor.lua"
    scenario.write_text("""
        function Build(World)
          World:AddStart(FVector.new(0, 0, 96))
          World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9e4, 9e4, 20) }
        end""")
    simtrace("collect", store, "--scenario", scenario, "--frames", 1, "--fov", fov, *SMALL)
    (episode,) = query(store, "SELECT * FROM episodes")
    assert episode["fx"] == episode["fy"] == pytest.approx(24 / math.tan(math.radians(fov / 2)))
    simtrace("render", store, "last", tmp_path / "out", "--size", "48x96", "--every", 1800)
    index = json.loads((tmp_path / "out/render.json").read_text())
    k, image = index["camera_intrinsics"], index["images"][0]
    assert (k["horizontal_fov_deg"], k["fx"]) == (fov, episode["fx"])
    depth = load(tmp_path / "out", image["depth_path"])
    y, x = np.nonzero((depth > 0) & (depth < 65535))
    rise = image["forward"][2] - image["up"][2] * (y + 0.5 - k["cy"]) / k["fy"]
    height_cm = image["position_cm"][2] + rise * (depth[y, x] / 65535 * 2000)
    assert len(y) > 500 and np.abs(height_cm).max() < 0.2


def test_every_copy_keeps_the_lens_and_draws_the_same_pixels(store, tmp_path):
    simtrace("collect", store, "--episodes", 1, *SMALL)
    simtrace("collect", store, "--episodes", 1, "--fov", 60, *SMALL)
    wide, narrow = ids(store)
    expected = hashes(store, narrow)
    assert not set(expected) & set(hashes(store, wide))
    simtrace("replay", store, narrow)
    simtrace("collect", store, "--from", f"{narrow}@40", "--episodes", 1, *SMALL)
    simtrace("replay", store, narrow, "--fov", 90)
    *_, replay, branch, widened = ids(store)
    assert fovs(store) == [90, 60, 60, 60, 90]
    assert hashes(store, replay) == expected and hashes(store, branch)[:2] == expected[:2]
    assert hashes(store, widened) == hashes(store, wide)
    simtrace("collect", store, "--from", f"{narrow}@40", "--episodes", 1, "--resume", *SMALL)
    assert len(ids(store)) == 5
    simtrace("validate", store)

    for kind in ("bundle", "episodes"):
        source, copy = tmp_path / kind, tmp_path / f"from_{kind}"
        simtrace("export", kind, store, source, "--where", f"episode_id = '{narrow}'")
        simtrace("validate", source)
        simtrace("import", copy, source)
        simtrace("recapture", copy, *SMALL)
        assert fovs(copy) == [60] and hashes(copy, narrow) == expected
        simtrace("validate", copy)


def test_it_is_kept_without_images_and_resume_tells_lenses_apart(store):
    for fov in (60, 60, 61.7, 61.7):
        simtrace("collect", store, "--episodes", 1, "--no-capture", "--fov", fov, "--resume")
    assert fovs(store) == pytest.approx([60, 61.7])
    simtrace("recapture", store, *SMALL)
    fx = scalar(store, "SELECT fx FROM episodes WHERE spec ->> 'fov_deg' = 60")
    assert fx == pytest.approx(24 * math.sqrt(3))
    tamper(store, "UPDATE episodes SET fx = 24")
    assert "fx, fy, cx and cy" in json.dumps(simtrace_json("validate", store, status=1))


@pytest.mark.parametrize("kind", ["webdataset", "transitions"])
def test_training_exports_refuse_two_lenses(store, tmp_path, kind):
    simtrace("collect", store, "--episodes", 1, *SMALL)
    simtrace("collect", store, "--episodes", 1, "--fov", 61.7, *SMALL)
    out = tmp_path / "out"
    assert "field of view" in simtrace("export", kind, store, out, status=2).stderr
    assert not out.exists()
    simtrace("export", kind, store, out, "--where", "spec ->> 'fov_deg' = 61.7")
    assert json.loads((out / "dataset.json").read_text())["episode_count"] == 1
    assert '"horizontal_fov_deg": 61.7' in (out / "dataset.json").read_text()


def test_a_join_overrides_the_gateway_which_overrides_the_settings_file(
    store, start_daemon, spawn, tmp_path
):
    (tmp_path / "daemon.conf").write_text("fov = 70\n")
    daemon = start_daemon("--config", tmp_path / "daemon.conf", "--no-capture")
    with Client(daemon.address) as client:
        assert [play(client), play(client, fov_deg=45)] == [70, 45]
        for fov in (-60, 0.5, 180):
            refusal = client.join(fov_deg=fov).closed
            assert refusal["code"] == "invalid" and "fov_deg must be from 1" in refusal["message"]
    with WebClient(Gateway(spawn, store, "--fov", 100)) as client:
        assert [play(client), play(client, fov_deg=45)] == [100, 45]
    for _ in range(2):
        simtrace("collect", store, "--episodes", 1, "--resume")
    assert fovs(store) == [70, 45, 100, 45, 70]


@pytest.mark.parametrize("lines, expected", [(["fov = 75"], 75), ([], 90)])
def test_a_study_chooses_for_its_participants(store, start_daemon, lines, expected):
    add_study(store, "seeds = 7", "capture = no", *lines)
    (file,) = enrol(store)
    with Participant(file, start_daemon("--require-invites", "--fov", 50)).agree() as person:
        person.play(fov_deg=120)
    assert fovs(store) == [expected]


@pytest.mark.parametrize("fov", ["0", "171", "-90", "nan", "wide", "60,5", ""])
def test_an_impossible_lens_is_refused_by_name(store, fov):
    message = "--fov takes a horizontal field of view from 1 to 170 degrees"
    assert message in simtrace("collect", store, "--episodes", 1, "--fov", fov, status=2).stderr
    assert message in run(SIMTRACED, store, "--fov", fov, status=2).stderr
    assert not store.exists()
