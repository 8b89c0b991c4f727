"""A closed room with a moving crate, and the geometry with which tests check its labels."""

import numpy as np

import simtrace

# In the axes and units of camera_to_world. It is off centre, so that a mirrored axis shows.
ROOM_M = np.array([[-4, -2, 0], [5, 4, 3]])
CRATE_M_S = (0, -0.6, 0)
TELEPORT_FRAME, FRAME_COUNT = 40, 102

SCENARIO = """local V = FVector.new
local function box(class, location, size, color)
  return World:SpawnBox{ Class = class, Location = location, Size = size, Color = color,
                         Checker = 70, CastsShadow = false }
end

function Build(World)
  World:AddStart(V(0, 0, 98))
  box("floor", V(50, -100, -10), V(940, 640, 20), "#b0a080")
  box("ceiling", V(50, -100, 310), V(940, 640, 20), "#e0e0e0")
  box("wall", V(-410, -100, 150), V(20, 640, 340), "#d06050")
  box("wall", V(510, -100, 150), V(20, 640, 340), "#50b060")
  box("wall", V(50, -410, 150), V(940, 20, 340), "#5070d0")
  box("wall", V(50, 210, 150), V(940, 20, 340), "#d0c050")
  Crate = box("crate", V(350, -150, 120), V(80, 80, 80), "#f02090")
end

function Tick()
  Crate:AddWorldLocation(V(0, 2, 0))
  if World:GetFrame() == %d then World:GetPawns()[1]:SetLocation(V(-100, -150, 98)) end
end
"""


def record(folder):
    """One episode in which the pawn walks in a circle and nods, with stored images."""
    (folder / "room.lua").write_text(SCENARIO % TELEPORT_FRAME)
    options = {"scenario": folder / "room.lua", "sensors": (), "capture_size": (64, 48)}
    with simtrace.SimTraceEnv(store=folder / "runs", capture_every=2, **options) as env:
        env.reset(seed=1)
        for frame in range(FRAME_COUNT):
            env.step(np.float32([0.1, 0.2, 1.5, 0.6 * np.cos(frame / 8), 0, 0]))
    return folder / "runs"


def pixel_centres(image):
    y, x = np.indices(image.shape[:2]) + 0.5
    return np.stack([x, y], axis=-1)


def unproject(depth_m, intrinsics, camera_to_world):
    """Each pixel's point in the world."""
    pixels = np.dstack([pixel_centres(depth_m), np.ones(depth_m.shape)])
    points = pixels @ np.linalg.inv(np.float64(intrinsics)).T * depth_m[..., None]
    return points @ camera_to_world[:3, :3].T + camera_to_world[:3, 3]


def project(points, intrinsics, camera_to_world):
    pixels = (points - camera_to_world[:3, 3]) @ camera_to_world[:3, :3] @ intrinsics.T
    return pixels[..., :2] / pixels[..., 2:]


def distance_to_walls_m(points):
    return np.abs(points[..., None, :] - ROOM_M).min(axis=(-1, -2))


def rotation_of(quaternion):
    """Rodrigues' formula, for x, y, z, w."""
    cross = np.cross(np.eye(3), quaternion[:3])
    return np.eye(3) + 2 * quaternion[3] * cross + 2 * cross @ cross
