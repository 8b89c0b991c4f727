"""What the materials of OBJ files come to: colours, holes, emission, and warnings for the rest."""

import io

import numpy as np
import pytest
from PIL import Image

from harness import query, scalar, simtrace, simtrace_json
from protocol_client import Action, Client

CORNERS = ["0 100 0", "0 0 0", "0 0 100", "0 100 100"]
UVS = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
FACE = "f 1/1 2/2 3/3 4/4\n"
WHITE, BLACK = [255, 255, 255], [0, 0, 0]


def left_half(mode, left, right, side=16):
    image = Image.new(mode, (side, side), right)
    image.paste(left, (0, 0, side // 2, side))
    return image


LEAF = left_half("RGBA", (0, 255, 0, 255), (0, 0, 0, 0))
GREEN = Image.new("RGB", (4, 4), (0, 255, 0))


@pytest.fixture
def card(tmp_path):
    """Imports a square of two materials with the same settings, and returns the command's JSON."""

    def run(settings, images=None, header="", colors=("",) * 4, faces=FACE, flags=()):
        for name, image in (images or {}).items():
            image.save(tmp_path / name)
        (tmp_path / "a.mtl").write_text(f"{header}newmtl a\n{settings}\nnewmtl b\n{settings}\n")
        vertices = "".join(f"v {at} {color}\n" for at, color in zip(CORNERS, colors, strict=True))
        text = f"mtllib a.mtl\n{vertices}{UVS}usemtl a\n{faces}usemtl b\n{faces}"
        (tmp_path / "a.obj").write_text(text)
        return simtrace_json("mesh", tmp_path / "a.obj", *flags)

    return run


@pytest.fixture
def look(card, tmp_path):
    """The same, but returns the colours near the left and the right, or None for a hole."""

    def run(*arguments, **options):
        path = tmp_path / "preview.png"
        card(*arguments, flags=("--yaw", 0, "--png", path), **options)
        pixels = np.array(Image.open(path))
        seen = [pixels[300, x].tolist() for x in (200, 600)]
        return [None if color == pixels[0, 0].tolist() else color for color in seen]

    return run


@pytest.mark.parametrize(
    ("header", "settings", "color", "emissive"),
    [
        ("", "Kd 0.2 0.4 1", [51, 102, 255], BLACK),
        ("", "Kd 200 100 50", [200, 100, 50], BLACK),
        ("", "Kd 1.1 0.2 0", [255, 51, 0], BLACK),
        ("", "Ka 1 0.2 0", [255, 51, 0], BLACK),
        ("", "Ka 0.2 0.2 0.2", WHITE, BLACK),
        ("# Blender 4.2.0 MTL File\n", "Kd 0.2159 0.0513 0.0103", [128, 64, 26], BLACK),
        ("# a\n\n#Blender3D MTL File\n", "Kd 0.8\nKe 0.2159 0 1", [231] * 3, [128, 0, 255]),
        ("# Not from Blender\n", "# Blender\nKd 0.2", [51] * 3, BLACK),
        ("# Blender\n", "Kd 0.8 0.1 0.1\nmap_Kd t.png", WHITE, BLACK),
        ("", "Kd 0.588 0.588 0.592\nmap_Kd t.png", WHITE, BLACK),
        ("", "Kd 1 0.8 0.8\nmap_Kd t.png", [255, 204, 204], BLACK),
        ("", "Kd 0 0 0\nKe 1 0.8 0.2", BLACK, [255, 204, 51]),
        ("", "Ke 10 8 2", WHITE, [255, 204, 51]),
        ("", "Ke 0 0 0\nmap_Ke t.png", WHITE, WHITE),
        ("", "Ns 250\nKs 0.5 0.5 0.5\nNi 1.45\nd 1\nTr 0\nTf 1 1 1\nillum 2", WHITE, BLACK),
    ],
)
def test_colours_are_read_as_their_exporter_meant_them(card, header, settings, color, emissive):
    result = card(settings, {"t.png": GREEN}, header)
    material = result["materials"][0]
    assert (material["color"], material["emissive"], result["warnings"]) == (color, emissive, [])


def test_an_ambient_map_is_the_texture_only_if_there_is_no_other(card):
    images = {"t.png": GREEN, "shade.png": GREEN.convert("L")}
    expected = card("map_Kd t.png", images)
    assert card("map_Ka t.png") == card("map_Ka shade.png\nmap_Kd t.png") == expected


@pytest.mark.parametrize(
    ("settings", "images"),
    [
        ("map_Kd a.png\nmap_d a.png", {"a.png": LEAF}),
        ("map_Kd a.png", {"a.png": LEAF.convert("P")}),
        ("map_Kd a.tga", {"a.tga": LEAF}),
        ("map_Kd a.png\nmap_d b.bmp", {"a.png": GREEN, "b.bmp": left_half("L", 255, 0)}),
        ("map_Kd a.png\nmap_d b.png", {"a.png": GREEN, "b.png": LEAF}),
        ("Kd 0 1 0\nmap_d b.png", {"b.png": left_half("L", 255, 0)}),
    ],
)
def test_alpha_or_a_mask_makes_holes(look, settings, images):
    (red, green, blue), right = look(settings, images)
    assert (red, green > 150, blue, right) == (0, True, 0, None)


def test_a_mask_that_is_the_opaque_colour_map_makes_no_holes(card):
    images = {"a.png": left_half("L", 255, 0)}
    assert card("map_Kd a.png\nmap_d a.png", images) == card("map_Kd a.png")


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ("d 0.1", "a.mtl:2: d makes a material transparent, but it is drawn opaque"),
        ("d -halo 0.5\nTr 0.5", "a.mtl:2: d makes"),
        ("Tr 0.4", "a.mtl:2: Tr makes"),
        ("map_Kd glass.png", "glass.png: is partly transparent, but is drawn opaque"),
        ("map_d glass.png", "glass.png: is partly transparent, but is drawn opaque"),
        ("map_Bump -bm 1 n.png\nnorm n.png", "a.mtl:2: map_Bump is ignored"),
        ("map_Ks s.png\nrefl r.png", "a.mtl:2: map_Ks is ignored"),
        ("decal d.png", "a.mtl:2: decal is not known"),
        ("map_Kd -mm 0.2 1 t.png", "a.mtl:2: -mm is ignored"),
        ("map_Kd t.png\nmap_Ke -s 2 2 t.png", "a.mtl:3: a material's maps share"),
        ("Ke 1 1 1\nmap_Kd gone.png\nmap_Ke gone.png", "a.mtl:3: gone.png: there is no such"),
        ("map_Kd a.obj\nmap_d a.obj\nmap_Ke a.obj", "a.obj: is not a PNG"),
        ("Kd red", "a.mtl:2: Kd is not three"),
    ],
)
def test_what_is_not_drawn_gets_one_warning_however_often_it_is_asked_for(card, settings, saying):
    result = card(settings, {"t.png": GREEN, "glass.png": Image.new("RGBA", (2, 2), (9, 9, 9, 60))})
    (warning,) = result["warnings"]
    assert warning.startswith(saying) and not result["materials"][0]["cut_out"]


@pytest.mark.parametrize(
    ("faces", "saying"),
    [
        ("f 1/1/1 2/2/1 3/3/1 4/4/1\n", "a.obj:11: faces use normals, but the file has none"),
        ("s 1\n" + FACE, "a.obj:12: smooth faces without normals are shaded flat"),
        ("l 1 2\np 3\n" + FACE, "a.obj:11: lines and points are not drawn"),
    ],
)
def test_faces_are_kept_with_one_warning_for_what_they_lack(card, faces, saying):
    result, clean = card("", faces=faces), card("", faces="f 1/1/0 2/2/0 3/3/0 4/4/0\n")
    (warning,) = result["warnings"]
    assert warning.startswith(saying) and result["asset_id"] == clean["asset_id"]


def test_emission_and_vertex_colours_are_drawn(look):
    assert look("Kd 0 0 0\nKe 1 0.8 0.2") == [[255, 204, 51]] * 2
    left, right = look("Kd 0 0 0\nmap_Ke t.png", {"t.png": left_half("L", 255, 0)})
    assert min(left) > 250 and right == BLACK
    left, right = look("", colors=["1 0 0", "0 0 1", "0 0 1", "1 0 0"])
    assert left[0] > 3 * left[2] and right[2] > 3 * right[0] and left[1] == right[1] == 0


def test_vertex_colours_count_to_1_or_255_and_give_way_to_a_texture(card):
    colors = ["1 0 0", "0 0.2 1 0.5", "", "1 0 0"]
    coloured = card("Kd 0.8", colors=colors)
    assert coloured == card("", colors=["255 0 0", "0 51 255 128", "0.5", "255 0 0"])
    assert coloured["asset_id"] != card("")["asset_id"]
    textured = card("map_Kd t.png", {"t.png": GREEN}, colors=colors)
    assert textured["asset_id"] == card("map_Kd t.png")["asset_id"]
    assert textured["warnings"] == [
        "a.obj: vertex colours are ignored on faces that have a texture"
    ]


@pytest.mark.parametrize(("kind", "options"), [("TGA", {}), ("TGA", {"rle": True}), ("BMP", {})])
def test_an_image_that_is_cut_short_is_not_filled_with_black(card, tmp_path, kind, options):
    file = io.BytesIO()
    image = Image.radial_gradient("L").resize((50, 50)).convert("RGB")
    image.save(file, kind, **options)
    (tmp_path / "t").write_bytes(file.getvalue())
    assert card("map_Kd t")["asset_id"] == card("map_Kd t.png", {"t.png": image})["asset_id"]
    (tmp_path / "t").write_bytes(file.getvalue()[:-60])
    assert card("map_Kd t")["warnings"] == [
        f"t: is a damaged {kind} file. A plain material is used"
    ]


def test_a_texture_with_too_long_a_side_is_scaled_down_with_a_note(card):
    result = card("map_Kd t.png", {"t.png": GREEN.resize((8193, 9))})
    assert result["materials"][0]["texture_size"] == [2049, 3]
    assert [text[:31] for text in result["warnings"]] == ["a.obj: 1 texture is scaled down"]


FOREST = """
function Build(World)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(5000, 0, 100), FVector.new(100, 100, 100))
  for i = 1, 1000 do
    World:SpawnMesh{ Mesh = "a.obj", Location = FVector.new(300 + i, i % 40 * 100 - 2000, 0) }
  end
end
"""


def test_a_mesh_that_is_spawned_1000_times_is_stored_and_sent_once(
    card, tmp_path, store, start_daemon
):
    asset_id = card("map_Kd a.png", {"a.png": LEAF})["asset_id"]
    (tmp_path / "forest.lua").write_text(FOREST)
    daemon = start_daemon("--scenario", tmp_path / "forest.lua", "--no-capture")
    with Client(daemon.address) as client:
        seat = client.join()
        assert sum(actor.mesh == asset_id for actor in seat.actors) == 1000
        assert [offer["asset_id"] for offer in client.assets] == [asset_id]
        seat.step(Action())
        seat.abort()
    daemon.stop()
    rows = query(store, "SELECT path FROM influences WHERE kind = 'file' ORDER BY 1")
    assert [row["path"] for row in rows] == ["a.obj", "forest.lua"]
    assert scalar(store, "SELECT count(*) FROM assets WHERE kind = 'mesh'") == 1
    simtrace("replay", store, "last", "--check")
