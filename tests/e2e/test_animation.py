"""Skins and clips: from a file, through `simtrace mesh` and a script, to recorded images."""

from pathlib import Path

import numpy as np
import pytest
from animated_files import (
    POINTS,
    STRIP,
    add_chain,
    add_clip,
    add_strip,
    skinned_strip,
    turn,
    turning_fbx,
)
from gltf_files import Gltf, fbx_text
from gltf_poses import Document
from PIL import Image
from small_worlds import write_world

from harness import query, scalar, simtrace, simtrace_json

TEST_MODELS = Path("/usr/share/assimp/models")


@pytest.fixture
def write(tmp_path):
    def write_file(gltf):
        (tmp_path / "a.glb").write_bytes(gltf.glb())
        return tmp_path / "a.glb"

    return write_file


def posed_bounds(path, name, time_s):
    result = simtrace_json("mesh", path, "--animation", name, "--time", time_s)
    return np.array([result["posed_bounds_min"], result["posed_bounds_max"]])


def box(points):
    return pytest.approx(np.array([np.min(points, 0), np.max(points, 0)]), abs=0.1)


def check_poses(path, clip=0, times_s=(0.3, 0.8)):
    result = simtrace_json("mesh", path)
    for time_s in times_s:
        expected = Document(path).posed_vertices(clip, time_s)
        assert posed_bounds(path, result["animations"][clip], time_s) == box(expected)
    return result


def moving_part(*keys, **members):
    gltf = Gltf()
    gltf.place(mesh=gltf.mesh(POINTS, STRIP), **members)
    return add_clip(gltf, "move", (0, *keys))


def test_a_skin_is_posed_as_the_specification_says(write):
    result = check_poses(write(skinned_strip()))
    assert (result["joints"], result["warnings"]) == (4, [])
    assert (result["animations"], result["animation_lengths_s"]) == (["bend", "rise"], [1, 2])


def test_joints_may_share_a_name_and_lack_bind_matrices(write):
    gltf = skinned_strip({"name": "bone"})
    del gltf.json["skins"][0]["inverseBindMatrices"]
    check_poses(write(gltf))


def test_a_skin_is_placed_by_its_joints_and_not_by_its_node(write):
    result = check_poses(write(skinned_strip(scale=[0.01] * 3, rotation=turn([1, 0, 0], 90))))
    assert result["bounds_max"] == pytest.approx([40, 0, 200], abs=0.01)


def test_one_mesh_may_have_two_skins(write):
    gltf = skinned_strip()
    gltf.place(mesh=0, skin=add_chain(gltf, x=5)[1])
    assert check_poses(write(gltf))["joints"] == 8


@pytest.mark.parametrize(
    "keys",
    [
        ("translation", [0, 0.3, 1], [[0, 0, 0], [1, 2, 3], [5, 5, 5]], "STEP"),
        (
            "translation",
            [0, 1],
            [[0] * 3, [0] * 3, [3, 0, 0], [0, -2, 0], [1] * 3, [0] * 3],
            "CUBICSPLINE",
        ),
        ("rotation", [0, 1], [turn([0, 1, 0], 10), turn([0, 1, 0], 250)]),
    ],
)
def test_a_mirrored_part_follows_each_kind_of_key(write, keys):
    check_poses(write(moving_part(*keys, scale=[-1, 2, 1])), times_s=(0.31, 0.8))


def test_a_part_that_rests_at_no_size_grows_in_its_clip(write):
    keys = ("scale", [0, 1], [[0, 0, 0], [1, 2, 1]])
    path = write(moving_part(*keys, scale=[0, 0, 0], translation=[1, 2, 3]))
    assert check_poses(path)["warnings"] == []


def test_copies_of_a_part_are_stored_once_beside_one_that_moves(write):
    gltf = moving_part("translation", [0, 1], [[0, 0, 0], [0, 9, 0]], children=[1], scale=[1, 2, 3])
    gltf.add("nodes", mesh=0, rotation=turn([1, 1, 0], 70), translation=[0, 1, 2])
    for x in range(200):
        gltf.place(mesh=0, translation=[x, 0, 0])
    result = check_poses(write(gltf), times_s=[0.5])
    assert result["joints"] == 1
    assert result["bytes"] < 202 * 120


def test_every_clip_gets_a_name_of_its_own(write):
    gltf = skinned_strip()
    for name in ("bend", None, "tab\there"):
        add_clip(gltf, name, (0, "scale", [0], [[2, 2, 2]]))
    names = simtrace_json("mesh", write(gltf))["animations"]
    assert names == ["bend", "rise", "bend_2", "animation_3", "tab?here"]
    error = simtrace_json("mesh", write(gltf), "--animation", "Rize", status=2)["error"]
    assert 'no animation "Rize". It has rise, ' in error


def many_joints():
    gltf = Gltf()
    skin = add_chain(gltf, 1025)[1]
    return gltf.place(mesh=add_strip(gltf), skin=skin)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (many_joints, "has 1025 joints, counting parts that a clip moves, and the limit is 1024"),
        (lambda: moving_part("scale", [1, 0], [[1] * 3, [2] * 3]), "is out of order"),
        (lambda: moving_part("scale", [0, 1], [[1] * 3, [np.nan] * 3]), "not a finite number"),
        (lambda: moving_part("scale", [0, 1, 2], [[1] * 3]), "a value for each time"),
    ],
)
def test_a_refusal_gives_the_file_and_the_cause(write, make, cause):
    error = simtrace_json("mesh", write(make()), status=2)["error"]
    assert error.startswith("a.glb: ")
    assert cause in error


# Where the corners of the triangle are once its node has turned.
@pytest.mark.parametrize(
    ("node", "corners"),
    [
        ({}, [[0, 0, 0], [0, 0, -1], [3, 2, 0]]),
        ({"RotationPivot": (10, 0, 0)}, [[10, 0, 10], [10, 0, 9], [13, 2, 10]]),
        ({"PreRotation": (90, 0, 0)}, [[0, 0, 0], [0, 1, 0], [3, 0, 2]]),
        (
            {"PreRotation": (90, 0, 0), "Lcl Translation": (0, 5, 0)},
            [[0, 5, 0], [0, 6, 0], [3, 5, 2]],
        ),
        (
            {"PreRotation": (90, 0, 0), "RotationPivot": (10, 0, 0), "Lcl Translation": (0, 5, 0)},
            [[10, -5, 0], [10, -4, 0], [13, -5, 2]],
        ),
        ({"GeometricTranslation": (10, 0, 0)}, [[0, 0, -10], [0, 0, -11], [3, 2, -10]]),
    ],
)
def test_an_fbx_part_turns_about_its_pivot(tmp_path, node, corners):
    (tmp_path / "a.fbx").write_text(turning_fbx(fbx_text(node=node)))
    expected = np.array(corners)[:, [2, 0, 1]] * [1, -1, 1]
    assert posed_bounds(tmp_path / "a.fbx", "swing", 1) == box(expected)


def test_an_fbx_skin_starts_its_clip_at_rest():
    path = TEST_MODELS / "FBX/huesitos.fbx"
    result = simtrace_json("mesh", path)
    assert (result["joints"], result["animations"]) == (10, ["Armature|Action"])
    rest = box([result["bounds_min"], result["bounds_max"]])
    assert posed_bounds(path, "Armature|Action", 0) == rest
    assert posed_bounds(path, "Armature|Action", 0.7) != rest


BUILD = """Strip = World:%s{ Name = "strip", Mesh = "a.glb", Location = FVector(200, 0, 50) }
  Strip:PlayAnimation("bend", { Speed = 3 })"""
TICK = """if frame >= 4 then Strip:PlayAnimation("rise", { Speed = frame < 7 and 2 or 1 }) end"""


def test_a_recording_holds_the_clip_and_draws_the_pose_again(tmp_path, store):
    world = write_world(tmp_path / "world", build=BUILD % "SpawnMesh", tick=TICK)
    (world / "a.glb").write_bytes(skinned_strip().glb())
    flags = ("--episodes", 1, "--bot", "expert", "--size", "64x48", "--capture-every", 1)
    simtrace("collect", store, "--scenario", world, *flags)
    columns = "world_frame, clip, clip_speed, previous_clip, fade_frames"
    rows = query(store, f"SELECT {columns} FROM actor_frames")
    assert [tuple(row.values()) for row in rows] == [(4, 2, 2, 1, 6), (7, 2, 1, 1, 6)]

    simtrace("export", "bundle", store, tmp_path / "a.simtrace")
    simtrace("render", tmp_path / "a.simtrace", "last", tmp_path / "out", "--every", 1)
    for sensor in ("rgb", "depth"):
        drawn, captured = (
            [
                np.asarray(Image.open(path)).tobytes()
                for path in sorted(folder.rglob(f"{sensor}/*.png"))
            ]
            for folder in (tmp_path / "out", store)
        )
        assert len(set(drawn)) == scalar(store, "SELECT count(*) FROM frames")
        assert drawn == captured


def test_a_character_with_a_mesh_plays_its_clip_as_it_walks(tmp_path, store):
    def images(name, build):
        walk = "; Strip:MoveTo(FVector(200, 300, 0))"
        world = write_world(tmp_path / name, build=build + walk)
        (world / "a.glb").write_bytes(skinned_strip().glb())
        flags = ("--episodes", 1, "--bot", "expert", "--size", "64x48", "--capture-every", 9)
        simtrace("collect", store, "--scenario", world, *flags)
        newest = scalar(store, "SELECT max(episode_id) FROM episodes")
        return [path.read_bytes() for path in sorted(store.rglob(f"{newest}/depth/*.png"))]

    playing = images("playing", BUILD % "SpawnCharacter")
    still = images("still", (BUILD % "SpawnCharacter").replace("Speed = 3", "Speed = 0"))
    assert still[0] != still[1] != playing[1]
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 2
