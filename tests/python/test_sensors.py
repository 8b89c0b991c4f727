"""Cameras and labels in live environments, against geometry that is worked out here."""

import json

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import simtrace
from simtrace.parallel import SimTraceParallelEnv

LIVE_SENSORS = (
    *("rgb", "depth", "segmentation", "depth_m", "depth8", "normals", "semantic", "objects"),
    *("rays", "camera_to_world", "intrinsics"),
)
STEREO = {"left": {"offset_cm": (0, -6, 0)}, "right": {"offset_cm": (0, 6, 0)}}
WAIT = [0] * 6

# The pawn stands at (0, 1) m, facing a wall at x = 6 m, with a roof above and a wall 2 m behind.
YARD = """local V = FVector.new
local function box(class, location, size, color)
  return World:SpawnBox{ Class = class, Location = location, Size = size, Color = color }
end

function Build(World)
  World:AddStart(V(0, -100, 98))
  box("floor", V(0, 0, -10), V(3000, 3000, 20), "#b0a080")
  box("wall", V(610, 0, 150), V(20, 3000, 300), "#50b060")
  box("wall", V(-210, 0, 150), V(20, 3000, 300), "#d06050")
  box("roof", V(0, 0, 310), V(400, 3000, 20), "#e0e0e0")
  Crate = box("caisse à outils", V(350, -150, 120), V(80, 80, 80), "#f02090")
end

function Tick()
  Crate:AddWorldLocation(V(0, World:GetFrame() == 3 and 200 or 2, 0))
end
"""


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    path = tmp_path_factory.mktemp("yard") / "yard.lua"
    path.write_text(YARD)
    return {"scenario": path, "size": (96, 64), "sensors": LIVE_SENSORS}


def of_camera(observation, name):
    return {sensor: observation[f"{name}.{sensor}"] for sensor in LIVE_SENSORS}


def points_m(view):
    y, x = np.indices(view["depth_m"].shape) + 0.5
    rays = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(view["intrinsics"]).T
    pose = view["camera_to_world"]
    return (rays * view["depth_m"][..., None]) @ pose[:3, :3].T + pose[:3, 3]


def pixels_of(view, class_name):
    return view["semantic"] == simtrace.class_number(class_name)


def rows_of(view, class_name):
    return [row for row in json.loads(view["objects"]) if row["class"] == class_name]


@pytest.fixture(scope="module")
def views(yard):
    cameras = STEREO | {
        "eye": "eye",
        "chase": "chase",
        "top": "top",
        "rolled": {"rotation_deg": (-10, 25, 30), "fov_deg": 120},
        "fixed": {"location_cm": (500, 100, 250), "rotation_deg": (-20, 200, 0), "fov_deg": 50},
    }
    with simtrace.SimTraceEnv(cameras=cameras, **yard) as env:
        observation, _ = env.reset(seed=0)
        assert observation in env.observation_space
        names = {"segments": env.segment_names(), "classes": env.class_names()}
    return {name: of_camera(observation, name) for name in cameras}, names


def test_every_cameras_depth_pose_and_normals_put_the_floor_and_walls_where_they_are(views):
    for name, view in views[0].items():
        points = points_m(view)
        floor, walls = pixels_of(view, "floor"), pixels_of(view, "wall")
        assert floor.sum() > 100 and walls.sum() > 100, name
        assert np.abs(points[floor][:, 2]).max() < 1e-3, name
        assert np.allclose(view["normals"][floor] @ view["camera_to_world"][2, :3], 1, atol=1e-5)
        upright = walls & (points[..., 2] < 2.999)
        assert np.abs(np.abs(points[upright][:, 0] - 2) - 4).max() < 1e-3, name


def test_each_camera_is_where_the_manual_says(views):
    poses = {name: view["camera_to_world"] for name, view in views[0].items()}
    eye_m = poses["eye"][:3, 3]
    assert np.allclose(eye_m, (0, 1, 1.62), atol=0.01)
    assert np.allclose(poses["eye"][:3, :3], [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    assert np.allclose(poses["right"][:3, 3] - eye_m, (0, -0.06, 0), atol=1e-6)
    assert np.allclose(poses["top"][:3, 3] - eye_m, (0, 0, 8), atol=1e-6)
    assert np.allclose(poses["top"][:3, 1:3].T, [(-1, 0, 0), (0, 0, -1)], atol=1e-6)
    assert np.allclose(poses["fixed"][:3, 3], (5, -1, 2.5))
    assert poses["rolled"][2, 0] == pytest.approx(-np.sin(np.pi / 6) * np.cos(np.pi / 18))
    # The wall behind stops the chase camera 20 cm short of it.
    rise_m = 1.8 * np.tan(np.radians(15))
    assert np.allclose(poses["chase"][:3, 3] - eye_m, (-1.8, 0, rise_m), atol=0.01)
    assert views[0]["fixed"]["intrinsics"][0, 0] == pytest.approx(48 / np.tan(np.radians(25)))


def test_only_a_camera_away_from_the_eye_shows_the_figure_and_the_top_one_no_roof(views):
    cameras, names = views
    for name, view in cameras.items():
        figure = pixels_of(view, "pawn")
        assert figure.any() == (name in ("chase", "top", "fixed")), name
        assert (np.linalg.norm(points_m(view)[figure][:, :2] - (0, 1), axis=1) < 0.6).all()
        assert {names["segments"][each] for each in view["segmentation"][figure]} <= {"pawn_0"}
        assert set(np.unique(view["semantic"])) <= names["classes"].keys()
    assert pixels_of(cameras["chase"], "roof").any() and not pixels_of(cameras["top"], "roof").any()
    assert names["classes"][simtrace.class_number("caisse à outils")] == "caisse à outils"


def test_stereo_disparity_is_the_focal_length_times_the_baseline_over_the_depth(yard):
    # At 640 pixels, the crate's edges at 3.1 m and 3.9 m shift by 320 * 0.12 / depth.
    with simtrace.SimTraceEnv(cameras=STEREO, **yard | {"size": (640, 128)}) as env:
        observation, _ = env.reset(seed=0)
    left, right = (of_camera(observation, name) for name in STEREO)
    crate = pixels_of(left, "caisse à outils")
    assert np.allclose(left["depth_m"][crate].min(), 3.1)
    boxes = [rows_of(view, "caisse à outils")[0]["box_xyxy"] for view in (left, right)]
    assert np.allclose(np.subtract(*boxes), (12.4, 0, 9.8, 0), atol=1)

    y, x = np.nonzero(left["depth_m"])
    target = np.floor(x + 0.5 - 320 * 0.12 / left["depth_m"][y, x]).astype(int)
    y, x, target = y[target >= 0], x[target >= 0], target[target >= 0]
    assert np.isclose(right["depth_m"][y, target], left["depth_m"][y, x]).mean() > 0.98


def test_rays_reach_the_wall_at_any_pitch(yard):
    with simtrace.SimTraceEnv(**yard) as env:
        env.reset(seed=0)
        rays = env.step([0, 0, 0, -4, 0, 0])[0]["rays"]
    angles = np.radians((np.arange(64) + 0.5) / 64 * 90 - 45)
    assert np.allclose(rays * np.cos(angles), 6, atol=1e-4)


def test_antialiasing_averages_a_larger_image_and_changes_no_label(yard):
    def first(**options):
        with simtrace.SimTraceEnv(**yard | options) as env:
            return env.reset(seed=0)[0]

    plain, smooth, large = first(), first(antialias=True), first(size=(3 * 96, 3 * 64))
    mean = large["rgb"].reshape(64, 3, 96, 3, 3).mean(axis=(1, 3))
    assert np.abs(smooth["rgb"] - mean).max() <= 0.5
    for sensor in LIVE_SENSORS:
        assert np.array_equal(plain[sensor], smooth[sensor]) == (sensor != "rgb")


@pytest.mark.parametrize("frame_skip", [1, 3])
def test_objects_have_their_velocity_but_none_from_a_teleport(yard, frame_skip):
    with simtrace.SimTraceEnv(camera="top", frame_skip=frame_skip, **yard) as env:
        env.reset(seed=0)
        for _ in range(6):
            view, *_, info = env.step([0, 1, 0, 0, 0, 0])
            (crate,), (figure,) = rows_of(view, "caisse à outils"), rows_of(view, "pawn")
            assert crate["velocity_m_s"] == [0, 0 if info["frame"] == 3 else -0.6, 0]
            assert np.allclose(figure["velocity_m_s"], view["state"][6:9] / 100, atol=1e-3)


def test_gymnasium_accepts_every_live_sensor(yard):
    with simtrace.SimTraceEnv(camera="chase", **yard | {"size": (16, 8)}) as env:
        check_env(env, skip_render_check=True)


def test_a_vector_environment_gives_each_seat_what_a_single_one_does():
    options = {"scenario": "house", "sensors": LIVE_SENSORS, "size": (40, 24)}
    options["cameras"] = {"eye": "eye", "back": "chase"}
    envs = simtrace.SimTraceVectorEnv(2, render_mode="rgb_array", **options)
    stacked, _ = envs.reset(seed=4)
    assert stacked in envs.observation_space
    assert np.array_equal(envs.render(), stacked["eye.rgb"])
    with simtrace.SimTraceEnv(**options) as env:
        single, _ = env.reset(seed=5)
        assert env.class_names() == envs.class_names(1)
    envs.close()
    assert single in envs.single_observation_space
    assert all(np.array_equal(single[key], stacked[key][1]) for key in single)


def test_each_agent_of_a_match_sees_its_own_body_only_from_outside():
    cameras = {"eye": "eye", "near": {"offset_cm": (-60, 0, 0)}, "top": "top"}
    env = SimTraceParallelEnv(2, sensors=LIVE_SENSORS, size=(96, 64), cameras=cameras)
    steps = [env.reset(seed=0)[0], env.step(dict.fromkeys(env.agents, WAIT))[0]]
    for observations in steps:
        for agent, observation in observations.items():
            assert observation in env.observation_space(agent)
            for camera in cameras:
                seen = [row["name"] for row in rows_of(of_camera(observation, camera), "pawn")]
                assert seen.count(agent) == (camera == "top")
    env.close()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sensors": ["rgb", "lidar"]}, "no sensor 'lidar'"),
        ({"sensors": ["flow"]}, "flow needs the next image"),
        ({"sensors": ["flow_valid"]}, "flow_valid needs the next image"),
        ({"cameras": {}}, "cameras has no camera"),
        ({"cameras": ["eye"]}, "cameras must be a dict"),
        ({"cameras": {"a.b": "eye"}}, "name is a lower-case letter.*'a.b'"),
        ({"cameras": {"left": {"fov_deg": 180}}}, "camera 'left': fov_deg must be from 1 to 170"),
        ({"cameras": {f"c{n}": "eye" for n in range(17)}}, "at most 16 cameras"),
        ({"camera": "eye", "cameras": STEREO}, "either camera or cameras"),
        ({"camera": {"follow": "drone"}}, "follow must be eye, chase or top"),
        ({"camera": {"offset_cm": (0, 6)}}, "offset_cm must be three numbers"),
        ({"camera": {"offset_cm": (0, np.inf, 0)}}, "offset_cm cannot be or hold inf"),
        ({"camera": {"location_cm": (0, 0, 0), "follow": "top"}}, "leave out follow"),
        ({"antialias": 4}, "antialias must be true or false"),
        ({"antialias": True, "size": (4096, 8)}, "antialias takes sides of at most 2048"),
    ],
)
def test_a_wrong_sensor_or_camera_is_refused_by_name(options, cause):
    for make in (simtrace.SimTraceEnv, simtrace.SimTraceVectorEnv, SimTraceParallelEnv):
        with pytest.raises(ValueError, match=cause):
            make(**options)
