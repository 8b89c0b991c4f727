"""`simtrace mesh` on glTF and FBX files: their geometry, their materials and their faults."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest
import trimesh
from gltf_files import SQUARE, SQUARE_UVS, Gltf, data_uri, fbx_text, png_bytes, square, textured
from PIL import Image

from harness import simtrace_json

TEST_MODELS = Path("/usr/share/assimp/models")
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 2, 3]]
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
NAMES = {RED: "r", GREEN: "g", BLUE: "b", YELLOW: "y"}
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1000\n"


def quarters(alphas=(255, 255, 255, 255)):
    """Red and green above blue and yellow."""
    texels = [[*color, alpha] for color, alpha in zip(NAMES, alphas, strict=True)]
    return Image.fromarray(np.array(texels, "u1").reshape(2, 2, 4).repeat(8, 0).repeat(8, 1))


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.glb() if isinstance(content, Gltf) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


def mesh(path, *flags):
    return simtrace_json("mesh", path, *flags)


def refusal(path):
    return simtrace_json("mesh", path, status=2)["error"]


def bounds(result):
    return np.round([result["bounds_min"], result["bounds_max"]], 3).tolist()


def preview(path, yaw_deg=180):
    picture = path.parent / "preview.png"
    mesh(path, "--png", picture, "--yaw", yaw_deg)
    return np.asarray(Image.open(picture)).astype(int)


def seen_quarters(path):
    """The colours of a square's quarters from the front, in reading order, with "-" for a hole."""
    pixels = preview(path)
    names = ""
    for pixel in pixels[[200, 200, 400, 400], [300, 500, 300, 500]]:
        color = tuple(255 * (pixel > pixel.max() / 2))
        names += "-" if (pixel == pixels[0, 0]).all() else NAMES.get(color, "?")
    return names


# Geometry


def test_it_has_its_true_size_and_faces_forward_in_every_container(write):
    gltf = Gltf()
    gltf.place(mesh=gltf.mesh(TRIANGLE, [0, 1, 2]))
    write("my data/é.bin", gltf.buffer)
    files = {
        "a.glb": gltf.glb(),
        "a.gltf": gltf.text(),
        "SEPARATE.GLTF": gltf.text("my%20data/%C3%A9.bin"),
        "misnamed.gltf": gltf.glb(),
        "notepad.gltf": gltf.text().replace("\n", "\r\n").encode("utf-8-sig"),
        "powershell.gltf": gltf.text().encode("utf-16"),
    }
    first, *others = [mesh(write(name, content)) for name, content in files.items()]
    assert (first["triangles"], bounds(first)) == (1, [[0, -100, 0], [300, 0, 200]])
    assert all(other == first for other in others) and first["warnings"] == []


def test_the_preview_shows_the_front_unless_told_otherwise(write, tmp_path):
    path = write("a.glb", square())
    mesh(path, "--png", tmp_path / "default.png")
    assert np.array_equal(Image.open(tmp_path / "default.png"), preview(path, yaw_deg=210))


def test_any_valid_json_reads_as_plain_json_does(write):
    gltf = square()
    plain = mesh(write("a.glb", gltf))
    gltf.json["nodes"][0].update(name="Cube\0", mesh=0.0, extras={"id": 2**64 - 1})
    for accessor in gltf.json["accessors"]:
        accessor["count"] = float(accessor["count"])
    assert mesh(write("a.glb", gltf))["asset_id"] == plain["asset_id"]


def test_nested_and_mirrored_nodes_place_it_where_trimesh_does(write):
    random = np.random.default_rng(1)
    gltf = Gltf()
    part = gltf.mesh(TRIANGLE, [0, 1, 2])
    sheared = np.vstack([random.normal(size=(3, 4)), [0, 0, 0, 1]])
    child = gltf.add("nodes", mesh=part, matrix=sheared.T.ravel().tolist())
    turn = [0.1, 0.7, -0.1, 0.7]
    gltf.place(children=[child], translation=[4, 5, 6], rotation=turn, scale=[-1, 2, 3])
    assert_same_as_trimesh(write("a.glb", gltf))


def test_a_mirrored_node_is_lit_as_the_same_shape_is_without_one(write):
    pictures = []
    for side in (1, -1):
        gltf = Gltf()
        normals = gltf.accessor([[0.6 * side, 0, 0.8]] * 4)
        points = np.multiply(SQUARE, [side, 1, 1])
        indices = [0, 1, 2, 0, 2, 3][::side]
        gltf.place(mesh=gltf.mesh(points, indices, NORMAL=normals), scale=[side, 1, 1])
        pictures.append(preview(write("a.glb", gltf)))
    assert np.abs(pictures[0] - pictures[1]).max() <= 1


def test_a_mesh_that_1000_nodes_place_is_stored_once(write):
    gltf = Gltf()
    part = gltf.mesh(np.random.default_rng(1).random((150, 3)), range(150))
    once = mesh(write("once.glb", gltf.place(mesh=part)))
    for index in range(1, 1000):
        gltf.place(mesh=part, translation=[index, 0, 0])
    result = mesh(write("many.glb", gltf))
    assert result["triangles"] == 50_000 and result["bounds_min"][1] < -99_900
    assert result["bytes"] < once["bytes"] + 1000 * 110


def test_a_level_of_300000_triangles_and_50_textures_loads_with_one_note(write):
    grid = np.mgrid[:51, :61].reshape(2, -1).T
    first = np.flatnonzero((grid < [50, 60]).all(1))
    indices = (first[:, None] + [0, 1, 62, 0, 62, 61]).ravel()
    gltf = Gltf()
    for part in range(50):
        material = textured(gltf.texture(Image.new("L", (1024, 512), part)))
        points, uvs = np.insert(grid, 2, part, 1), gltf.accessor(grid / 60)
        gltf.place(mesh=gltf.mesh(points, indices, material, TEXCOORD_0=uvs))
    result = mesh(write("level.glb", gltf))
    (note,) = result["warnings"]
    assert result["triangles"] == 300_000 and "scaled down" in note
    widths = [material["texture_size"][0] for material in result["materials"]]
    assert len(widths) == 50 and set(widths) == {512, 1024}


def test_quantized_interleaved_and_sparse_accessors_read_as_plain_ones(write):
    def square_with(attributes):
        gltf = Gltf()
        material = textured(gltf.texture(quarters()))
        gltf.place(mesh=gltf.mesh(material=material, **attributes(gltf)))
        return mesh(write("a.glb", gltf.use("KHR_mesh_quantization", required=True)))

    def quantized(gltf):
        uvs = gltf.accessor(np.multiply(SQUARE_UVS, 65535), "u2", normalized=True)
        return {"POSITION": gltf.accessor(SQUARE, "i2"), "TEXCOORD_0": uvs}

    def interleaved(gltf):  # with no padding after the last vertex
        rows = np.hstack([SQUARE, SQUARE_UVS, np.zeros((4, 1))]).astype("f4").tobytes()
        view = gltf.view(rows[:-4], byteStride=24)
        uvs = gltf.accessor(SQUARE_UVS, bufferView=view, byteOffset=12)
        return {"POSITION": gltf.accessor(SQUARE, bufferView=view), "TEXCOORD_0": uvs}

    def sparse(gltf):
        indices = {"bufferView": gltf.view(bytes([2])), "componentType": 5121}
        values = {"bufferView": gltf.view(bytes([255, 255]))}
        change = {"count": 1, "indices": indices, "values": values}
        uvs = [[0, 0], [0, 255], [7, 7], [255, 0]]
        return {"TEXCOORD_0": gltf.accessor(uvs, "u1", normalized=True, sparse=change)}

    plain = square_with(lambda gltf: {})
    for attributes in (quantized, interleaved, sparse):
        assert square_with(attributes) == plain, attributes.__name__


def test_fbx_follows_its_unit_axes_and_pivots(write):
    def bounds_with(**properties):
        return bounds(mesh(write("a.fbx", fbx_text(**properties))))

    assert bounds_with() == [[0, -1, 0], [3, 0, 2]]
    assert bounds_with(settings={"UnitScaleFactor": 2.54}) == [[0, -2.54, 0], [7.62, 0, 5.08]]
    z_up = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}
    assert bounds_with(settings=z_up) == [[-2, -1, 0], [0, 0, 3]]
    assert bounds_with(node={"GeometricTranslation": (0, 10, 0)}) == [[0, -1, 10], [3, 0, 12]]
    about_pivot = {"RotationPivot": (1, 0, 0), "Lcl Rotation": (0, 180, 0)}
    assert bounds_with(node=about_pivot) == [[-3, -2, 0], [0, -1, 2]]


def assert_same_as_trimesh(path):
    logging.getLogger("trimesh").setLevel(logging.ERROR)
    corners = trimesh.load(path, force="scene", process=False).to_mesh().triangles.reshape(-1, 3)
    corners = corners[:, [2, 0, 1]] * [100, -100, 100]
    result = mesh(path)
    assert result["triangles"] == len(corners) // 3, path
    assert np.allclose(bounds(result), [corners.min(0), corners.max(0)], 1e-5, 0.01), path


def test_debians_gltf_models_have_the_triangles_and_bounds_that_trimesh_finds():
    """Not simple_skin, whose skin moves it at rest: trimesh ignores skins."""
    folders = ["2Cyl*", "BoxBad*", "BoxTexcoords*", "BoxTextured-glTF", "*-Embedded", "*Glossiness"]
    folders += ["BoxTextured*Binary", "ClearCoat*", "cameras", "*Sample*/*", "tex*"]
    files = [file for name in folders for file in TEST_MODELS.glob(f"glTF2/{name}/*.gl[tb]*")]
    files += TEST_MODELS.glob("glTF2/*/*/Mesh_PrimitiveMode_1[1345].gltf")
    assert len(files) >= 15
    for file in files:
        assert_same_as_trimesh(file)


def test_debians_fbx_models_import():
    """trimesh reads no FBX. Debian's copy of transparentTest.fbx has spaces for its NULs."""
    files = set(TEST_MODELS.glob("FBX/**/*.[fF][bB][xX]")) - {
        TEST_MODELS / "FBX/transparentTest.fbx"
    }
    results = {file.name: mesh(file) for file in files}
    assert len(results) >= 18 and results["spider.fbx"]["triangles"] == 1368
    for name in ("box.FBX", "box_orphant_embedded_texture.fbx"):
        assert results[name]["materials"][0]["texture"].startswith("embedded image"), name


# Materials


def test_a_texture_is_upright_whether_embedded_or_separate(write):
    write("maps/a b.png", png_bytes(quarters()))
    ids = set()
    for image in (quarters(), data_uri(png_bytes(quarters()), "image/png"), "maps/a%20b.png"):
        gltf = Gltf()
        path = write("a.glb", gltf.place(mesh=gltf.mesh(material=textured(gltf.texture(image)))))
        ids.add(mesh(path)["asset_id"])
    assert len(ids) == 1 and seen_quarters(path) == "rgby"


@pytest.mark.parametrize(
    ("members", "transform", "expected"),
    [
        ({"texCoord": 1}, {}, "gryb"),
        ({}, {"texCoord": 1}, "gryb"),
        ({}, {"offset": [0.5, 0], "scale": [0.5, 1]}, "ggyy"),
        ({}, {"offset": [0, 0.5]}, "byrg"),
        ({}, {"rotation": np.pi / 2, "offset": [0, 1]}, "bryg"),
        ({}, {"rotation": np.pi / 2, "offset": [0, 1], "scale": [0.5, 1]}, "bbyy"),
    ],
)
def test_a_texture_follows_its_uv_set_and_transform(write, members, transform, expected):
    gltf = Gltf()
    second_set = gltf.accessor([[1, 0], [1, 1], [0, 1], [0, 0]])
    extensions = {"KHR_texture_transform": transform}
    material = textured(gltf.texture(quarters()), extensions=extensions, **members)
    gltf.place(mesh=gltf.mesh(material=material, TEXCOORD_1=second_set))
    assert seen_quarters(write("a.glb", gltf.use("KHR_texture_transform"))) == expected


def test_linear_factors_and_vertex_colours_become_srgb(write):
    factor = write("a.glb", square({"pbrMetallicRoughness": {"baseColorFactor": [0.2, 1, 0, 1]}}))
    assert mesh(factor)["materials"][0]["color"] == [124, 255, 0]
    gltf = Gltf()
    colors = gltf.accessor([[51, 255, 0, 255]] * 4, "u1", normalized=True)
    painted = write("b.glb", gltf.place(mesh=gltf.mesh(COLOR_0=colors)))
    assert np.abs(preview(factor) - preview(painted)).max() <= 2


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({}, "rgby"),
        ({"alphaMode": "MASK"}, "--by"),
        ({"alphaMode": "MASK", "alphaCutoff": 0.2}, "-gby"),
        ({"alphaMode": "BLEND"}, "--by"),
    ],
)
def test_alpha_cuts_holes_only_where_the_material_asks(write, members, expected):
    gltf = Gltf()
    material = {**textured(gltf.texture(quarters([0, 100, 200, 255]))), **members}
    assert seen_quarters(write("a.glb", gltf.place(mesh=gltf.mesh(material=material)))) == expected


def test_vertex_alpha_gets_a_warning_only_where_it_would_cut_holes(write):
    for mode, colors, count in [
        ("MASK", [[1, 1, 1, 0], [1, 1, 1, 1]], 1),
        ("MASK", [[1, 0, 0, 1], [1, 1, 1, 1]], 0),
        ("MASK", [[1, 0, 0], [1, 1, 1]], 0),
        ("OPAQUE", [[1, 1, 1, 0], [1, 1, 1, 1]], 0),
    ]:
        gltf = Gltf()
        part = gltf.mesh(material={"alphaMode": mode}, COLOR_0=gltf.accessor(colors * 2))
        assert len(mesh(write("a.glb", gltf.place(mesh=part)))["warnings"]) == count, colors


def test_an_fbx_texture_replaces_the_colour_and_an_opacity_map_cuts_holes(write):
    write("textures/paint.png", png_bytes(quarters()))
    write("mask.png", png_bytes(quarters([255, 0, 255, 255]).getchannel("A")))
    assert mesh(write("a.fbx", fbx_text()))["materials"][0]["color"] == [51, 102, 153]
    maps = {"DiffuseColor": "C:\\art\\Textures\\Paint.png", "TransparentColor": "mask.png"}
    path = write("a.fbx", fbx_text(maps=maps, points=SQUARE))
    assert mesh(path)["materials"][0]["color"] == [255, 255, 255]
    assert seen_quarters(path) == "r-by"


def test_a_black_surface_shows_its_emission(write):
    gltf = Gltf()
    material = {
        "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]},
        "emissiveTexture": {"index": gltf.texture(quarters())},
        "emissiveFactor": [0.01, 0.01, 0.01],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 500}},
    }
    path = write("a.glb", gltf.place(mesh=gltf.mesh(material=material)))
    assert seen_quarters(path) == "rgby" and preview(path)[200, 300, 0] > 250


def test_each_thing_that_is_not_drawn_gets_one_warning(write):
    gltf = Gltf().use("KHR_materials_sheen").use("KHR_lights_punctual", required=True)
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    lost = gltf.texture("lost.png")
    for _ in range(2):
        material = {**textured(lost), "alphaMode": "BLEND", "normalTexture": {"index": lost}}
        part = gltf.mesh(material=material)
        (primitive,) = primitives = gltf.json["meshes"][part]["primitives"]
        primitive["targets"] = [{"POSITION": gltf.accessor(SQUARE)}]
        primitives.append({**primitive, "mode": 1})
        camera = gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1})
        gltf.place(mesh=part, camera=camera, extensions={"KHR_lights_punctual": {"light": 0}})
    result = mesh(write("a.glb", gltf))
    words = ["sheen", "lights", "cameras", "lines", "morph", "lost.png", "blending", "normal"]
    assert len(result["warnings"]) == len(words) and result["triangles"] == 4
    for word in words:
        assert sum(word in warning for warning in result["warnings"]) == 1, word


# Bad input


def edited(change):
    gltf = square()
    change(gltf.json)
    return gltf


def triangle(points=TRIANGLE, indices=(0, 1, 2)):
    gltf = Gltf()
    return gltf.place(mesh=gltf.mesh(points, indices))


BAD_FILES = [
    ("a.glb", b"", "is empty"),
    ("a.glb", square().glb()[:8], "is cut off"),
    ("a.glb", square().glb()[:-9], "is cut off: it has"),
    ("a.gltf", square().text()[:300], "is cut off at line"),
    ("a.gltf", square().text().replace('"2.0"', "2.0.0"), "line 3 of its JSON"),
    ("a.glb", LFS_POINTER, "Git LFS pointer"),
    ("a.gltf", square().text("pointer.bin"), "pointer.bin: is a Git LFS pointer"),
    ("a.gltf", square().text("lost.bin"), "its buffer lost.bin: there is no such file"),
    ("a.gltf", square().text("short.bin"), "its buffer short.bin is cut off: it has 3 of"),
    ("a.gltf", square().text("data:;base64,*"), "is not base64"),
    ("a.glb", "<!DOCTYPE html>", "is not a glTF file"),
    ("a.gltf", json.dumps({"asset": {"version": "1.0"}}), "is glTF version 1.0"),
    ("a.glb", square().use("KHR_draco_mesh_compression", True), "extension KHR_draco_mesh"),
    ("a.glb", edited(lambda j: j["accessors"][0].update(count=5)), "outside its buffer"),
    ("a.glb", edited(lambda j: j["nodes"][0].update(children=[0])), "recursive"),
    ("a.glb", edited(lambda j: j["nodes"][0].pop("mesh")), "has no triangles"),
    ("a.glb", edited(lambda j: j["nodes"][0].update(scale=[1e6] * 3)), "100 km from the origin"),
    ("a.glb", triangle(indices=[0, 1, 2, 0, 1, 3]), "names a vertex that is not there"),
    ("a.glb", triangle([[np.nan] * 3] * 3), "not a finite number"),
    ("a.fbx", fbx_text()[:200], "cut off"),
    ("a.fbx", fbx_text({"UpAxis": 0}), "axes are impossible"),
    # Assimp has importers for these, which must not run.
    ("a.fbx", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "is not an FBX file"),
    ("a.gltf", "solid a\nendsolid a\n", "is not a glTF file"),
]


def test_a_bad_file_is_refused_with_its_name_and_the_cause(write):
    write("pointer.bin", LFS_POINTER)
    write("short.bin", "abc")
    for name, content, cause in BAD_FILES:
        message = refusal(write(name, content))
        assert message.startswith(f"{name}: ") and cause in message


def test_too_many_placed_triangles_are_refused(write):
    gltf = Gltf()
    part = gltf.mesh(TRIANGLE, [0, 1, 2] * 1000)
    for _ in range(525):
        gltf.place(mesh=part)
    assert "has 525000 triangles" in refusal(write("a.glb", gltf))


def test_nothing_outside_the_folder_is_read(write, tmp_path):
    buffer, image = write("a.bin", square().buffer), write("a.png", png_bytes(quarters()))
    write("world/keep", "")
    (tmp_path / "world/link.bin").symlink_to(buffer)
    (tmp_path / "world/link.png").symlink_to(image)
    for name in ("../a", "%2E%2E/a", str(tmp_path / "a"), "link"):
        assert "outside the folder" in refusal(write("world/a.gltf", square().text(f"{name}.bin")))
        gltf = Gltf()
        gltf.place(mesh=gltf.mesh(material=textured(gltf.texture(f"{name}.png"))))
        result = mesh(write("world/a.glb", gltf))
        assert "outside the folder" in result["warnings"][0]
        assert result["materials"][0]["texture"] is None
