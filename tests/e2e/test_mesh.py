"""`simtrace mesh`, on files as modelling programs and people write them."""

import hashlib
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from harness import simtrace, simtrace_json

TRIANGLE = "v 0 0 0\nv 100 0 0\nv 0 200 300\n"
PLAIN = [255, 255, 255]

# Seen from -X in the file's right-handed axes, +Y is to the left. So this is an L the right way
# round, and its UVs put the picture on it upright.
SIGN = """mtllib sign.mtl
v 0 200 0
v 0 0 0
v 0 0 120
v 0 120 120
v 0 120 200
v 0 200 200
vt 0 0
vt 1 0
vt 1 0.6
vt 0.4 0.6
vt 0.4 1
vt 0 1
usemtl paint
f 1/1 2/2 3/3 4/4 5/5 6/6
"""
SIGN_MTL = "newmtl paint\nmap_Kd paint.png\n"


def quarters():
    """Red at the top left, green below it, and blue on the right."""
    image = Image.new("RGB", (64, 64), (0, 0, 255))
    image.paste((255, 0, 0), (0, 0, 32, 32))
    image.paste((0, 255, 0), (0, 32, 32, 64))
    return image


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def sign(write):
    write("paint.png", quarters())
    write("sign.mtl", SIGN_MTL)
    return write("sign.obj", SIGN)


def mesh(path, *flags):
    return simtrace_json("mesh", path, *flags)


def refusal(path, *flags):
    return simtrace_json("mesh", path, *flags, status=2)["error"]


def preview(path, *flags):
    """The preview's pixels, and where they are not the background."""
    simtrace("mesh", path, "--png", path.with_name("preview.png"), *flags)
    pixels = np.array(Image.open(path.with_name("preview.png"))).astype(int)
    return pixels, (pixels != pixels[0, 0]).any(axis=2)


def png(width, height, rows, bits=8, kind=2, interlace=0):
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, bits, kind, 0, 0, interlace),
        b"gAMA" + struct.pack(">I", 100000),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@pytest.mark.parametrize(
    ("flags", "low", "high"),
    [
        ((), [0, -200, 0], [100, 0, 300]),
        (("--left-handed",), [0, 0, 0], [100, 200, 300]),
        (("--y-up",), [0, 0, 0], [100, 300, 200]),
    ],
)
def test_the_bounds_are_those_after_conversion(write, flags, low, high):
    result = mesh(write("a.obj", TRIANGLE + "v 999 999 999\nf 1 2 3"), *flags)
    assert (result["triangles"], result["bounds_min"], result["bounds_max"]) == (1, low, high)
    assert result["warnings"] == result["hints"] == result["materials"] == []


def test_the_picture_is_neither_mirrored_nor_upside_down(sign):
    pixels, covered = preview(sign, "--yaw", 0)
    rows, columns = np.nonzero(covered)

    def at(across, down):
        return int(rows.min() + down * np.ptp(rows)), int(columns.min() + across * np.ptp(columns))

    colors = [pixels[at(*place)] for place in [(0.2, 0.2), (0.25, 0.8), (0.75, 0.8)]]
    assert (np.array(colors) > 50).tolist() == np.eye(3, dtype=bool).tolist()
    assert not covered[at(0.8, 0.15)]


@pytest.mark.parametrize(("size", "offset"), [(0.001, 0), (1, 50), (40000, -3e6)])
def test_the_preview_frames_a_mesh_of_any_size_anywhere(write, size, offset):
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 1)]) * size + offset
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
    _, covered = preview(write("a.obj", vertices + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4"))
    rows, columns = np.nonzero(covered)
    assert covered.sum() == covered[5:-5, 5:-5].sum()
    assert max(np.ptp(rows) / covered.shape[0], np.ptp(columns) / covered.shape[1]) > 0.7


def test_the_preview_does_not_overwrite_a_texture(sign):
    texture = sign.with_name("paint.png")
    before = texture.read_bytes()
    assert "one of the mesh's own files" in refusal(sign, "--png", texture)
    assert texture.read_bytes() == before


def test_a_size_in_metres_gets_a_hint(write):
    text = simtrace("mesh", write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1.8\nf 1 2 3")).stdout
    assert "1 long, 0 wide, 1.8 high" in text and "suggests metres" in text


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"# 간판\n{text}".encode("utf-16"),
        lambda text: f"\ufeff{text}".encode("utf-16-be"),
        lambda text: text.replace("\n", " # 한글 주석\n").encode(),
        lambda text: f"# 똠방각하 C:\\작업\\\n{text}".encode("cp949"),
        lambda text: text.replace(" ", " \\\r\n").encode(),
        lambda text: text.replace(" ", "\t ").replace("\n", " \n\n  ").strip().encode(),
        lambda text: text.replace("200", "+2.0E+02").replace("map_Kd", "map_kd").encode(),
        lambda text: text.replace("1/1 2/2", "-6/-6/ -5/-5/").encode(),
    ],
)
def test_the_way_of_saving_changes_nothing(sign, write, save):
    expected = mesh(sign)
    write("sign.mtl", save(SIGN_MTL))
    assert mesh(write("sign.obj", save(SIGN))) == expected


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_utf32_and_utf16_without_a_byte_order_mark_are_refused(write, encoding):
    assert "Save it as UTF-8" in refusal(write("sign.obj", SIGN.encode(encoding)))


@pytest.mark.parametrize(
    ("written", "actual"),
    [
        ("my maps\\old oak.png", "my maps/old oak.png"),
        (".\\\\maps\\\\oak.png", "maps/oak.png"),
        ('"old oak.png"', "old oak.png"),
        ("MAPS/Oak.PNG", "maps/oak.png"),
        ("C:\\Users\\작업\\Desktop\\OAK.png", "oak.png"),
        ("D:/art/maps/oak.png", "maps/oak.png"),
        ("/home/studio/a/b/c/d/e/f/oak.png", "oak.png"),
        ("../sourceimages/oak.png", "oak.png"),
        ("-bm 0.5 -mm 0 1 -blendu on -s 1 1 1 -o 0 0 -imfchan r 나무 1.png", "나무 1.png"),
        ("oak.png -s 1 1 1 -bm 2", "oak.png"),
        ("a -s b.png", "a -s b.png"),
        ("oak.png", "Textures/oak.png"),
        ("C:\\art\\oak.png", "maps/oak.png"),
        ("oak.tga", "oak.tga"),
        ("oak.bmp", "oak.bmp"),
        ("-1 #2.png", "-1 #2.png"),
    ],
)
def test_a_texture_is_found_however_its_path_is_written(sign, write, written, actual):
    expected = mesh(sign)["asset_id"]
    write(actual, quarters())
    write("sign.mtl", f"newmtl paint\nmap_Kd {written}\n")
    result = mesh(sign)
    assert (result["asset_id"], result["materials"][0]["texture"]) == (expected, actual)


def test_several_objects_libraries_and_materials(write):
    write("wood.jpg", quarters())
    write("my first.mtl", "newmtl Material #25\nKd 1 0 0.2\nnewmtl unused\nmap_Kd absent.png")
    write("sub/b.mtl", "newmtl lambert2SG\nillum 4\nKd 0.00 0.00 0.00\nmap_Kd ../wood.jpg\nNi 1")
    faces = "o a\nf 1 2 3\nusemtl Material #25\ns off\nf 3 2 1\ng b c\nusemtl lambert2SG\nf 1 2 3\n"
    result = mesh(write("a.obj", f"mtllib my first.mtl sub\\b.mtl\n{TRIANGLE}{faces}"))
    assert (result["triangles"], result["warnings"]) == (3, [])
    assert [tuple(material.values())[:4] for material in result["materials"]] == [
        ("", PLAIN, None, None),
        ("Material #25", [255, 0, 51], None, None),
        ("lambert2SG", PLAIN, "wood.jpg", [64, 64]),
    ]


def test_what_scanners_add_is_passed_over_with_one_warning_each(write):
    vertices = TRIANGLE.replace("\n", " 0.7 0.7 0.7\n")
    result = mesh(write("a.obj", f"vn -nan(ind) 0 0\n{vertices}curv 1\ncurv 2\nf 1//1 2//1 3//1"))
    assert result["asset_id"] == mesh(write("b.obj", TRIANGLE + "f 1 2 3"))["asset_id"]
    assert sorted(text[:7] for text in result["warnings"]) == ["a.obj:1", "a.obj:5"]


def test_every_kind_of_png_gives_the_same_pixels(sign, write):
    def asset_with(content):
        write("paint.png", content)
        result = mesh(sign)
        assert result["warnings"] == []
        return result["asset_id"]

    grey = Image.frombytes("L", (2, 1), bytes([0, 85]))
    kinds = [grey.convert(mode) for mode in ("RGB", "RGBA", "L", "LA", "P")]
    kinds += [
        png(2, 1, [b"\x10"], bits=2, kind=0),
        png(2, 1, [bytes(2) + b"UU"], bits=16, kind=0),
        png(2, 1, [bytes(6) + b"\xff\xff" + b"U" * 6 + b"\xff\xff"], bits=16, kind=6),
        png(2, 1, [bytes(3), b"UUU"], interlace=1),
    ]
    assert len({asset_with(kind) for kind in kinds}) == 1
    assert asset_with(grey.rotate(180)) != asset_with(grey)


@pytest.mark.parametrize(
    ("mode", "options"), [("RGB", {}), ("RGB", {"progressive": True}), ("CMYK", {}), ("L", {})]
)
def test_a_jpeg_looks_as_its_pixels_do(sign, write, mode, options):
    path = sign.with_name("paint.png")
    quarters().convert(mode).save(path, "JPEG", **options)
    from_jpeg, covered = preview(sign)
    assert np.ptp(from_jpeg[covered], axis=0).max() > 50
    write("paint.png", Image.open(path).convert("RGB"))
    assert np.abs(from_jpeg - preview(sign)[0]).max() <= 4


def test_a_jpeg_with_a_damaged_huffman_table_is_a_warning(sign, write):
    path = sign.with_name("paint.png")
    quarters().save(path, "JPEG")
    damaged = bytearray(path.read_bytes())
    counts = damaged.index(b"\xff\xc4") + 5
    damaged[counts : counts + 16] = b"\xff" * 16
    write("paint.png", bytes(damaged))
    assert "ordinary JPEG" in mesh(sign)["warnings"][0]


def test_the_cooked_form_is_as_documented(write):
    counts = struct.pack("<5I", 3, 0, 0, 1, 0)
    vertices = struct.pack("<9d", 0, 0, 0, 0, -200, 300, 100, 0, 0)
    cooked = b"\0STmesh\1" + counts + vertices + struct.pack("<10I", 0, 1, 2, *[0] * 7)
    result = mesh(write("a.obj", TRIANGLE + "f 1 2 3"))
    assert result["asset_id"] == hashlib.sha256(cooked).hexdigest()


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("sign.mtl", None, "sign.obj:1: sign.mtl: there is no such file"),
        ("sign.mtl", "newmtl other", 'sign.obj:14: no MTL file defines "paint"'),
        ("sign.mtl", "newmtl paint\nKd 1 nan 1", "sign.mtl:2: Kd is not three finite numbers"),
        ("paint.png", None, "sign.mtl:2: paint.png: there is no such file"),
        ("paint.png", b"II*\0", "paint.png: is not a PNG, TGA, BMP or"),
        ("paint.png", png(9, 9, []), "paint.png: is a damaged PNG file"),
    ],
)
def test_what_is_missing_is_a_warning_and_leaves_a_plain_material(
    sign, write, name, content, warning
):
    sign.with_name(name).unlink()
    if content:
        write(name, content)
    result = mesh(sign)
    assert result["triangles"] == 4
    assert (result["materials"][0]["color"], result["materials"][0]["texture"]) == (PLAIN, None)
    assert len(result["warnings"]) == 1 and result["warnings"][0].startswith(warning)
    assert warning in simtrace("mesh", sign).stderr


def test_a_parent_folder_is_read_only_if_it_is_the_scenarios(sign, write, tmp_path):
    inner = write("models/sign.obj", SIGN.replace("sign.mtl", "../sign.mtl"))
    result = mesh(inner)
    assert "../sign.mtl: is outside the folder" in result["warnings"][0]
    assert "--folder" in result["hints"][0]
    assert mesh(inner, "--folder", tmp_path) == mesh(sign)
    assert "is not in" in refusal(sign, "--folder", inner.parent)
    inner.with_name("sign.mtl").symlink_to("../sign.mtl")
    assert "sign.mtl: leads outside the folder" in mesh(inner)["warnings"][0]


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("f 1 2 90", "face uses vertex 90, but the file has only 3"),
        ("f 1 2 0", "face uses vertex 0, but they count from 1"),
        ("f 1 2 -4", "face uses vertex -4, but only 3 come before it"),
        ("f 1 2 4294967297", "face uses vertex 4294967297"),
        ("f 1/1 2/2 \\\n3/1\nvt 0 0", "face uses UV 2, but the file has only 1"),
        ("f 1//2 2//2 3//2\nvn 0 0 1", "face uses normal 2"),
        ("f 1 2 3.5", 'face has "3.5"'),
        ("f 1 2", "face has 2 corners"),
        pytest.param("f" + " 1" * 4097, "face has more than 4096 corners", id="wide"),
        ("v 1 nan 3", 'vertex has "nan", which is not a finite number'),
        ("v 1 -1.#IND00 3", 'vertex has "-1.#IND00"'),
        ("v 1 2 1.#QNAN0", 'vertex has "1.#QNAN0"'),
        ("v 1 1e999 3", 'vertex has "1e999"'),
        ("v 1 2e7 3", "vertex has 2e+07, which is beyond the limit"),
        ("v 1,5 2,0 3,0", 'vertex has "1,5"'),
        ("v 1 2", "vertex has too few numbers"),
        ("vt 0 inf", 'UV has "inf"'),
    ],
)
def test_a_bad_statement_is_refused_with_its_file_and_line(write, line, saying):
    assert refusal(write("a.obj", f"{TRIANGLE}\n{line}\nf 1 2 3")).startswith(f"a.obj:5: {saying}")


def test_what_is_no_mesh_is_refused(write, tmp_path):
    assert "has no faces" in refusal(write("points.obj", TRIANGLE))
    assert "has no faces" in refusal(write("picture.png", quarters()))
    assert "as .glb, .gltf, .fbx or .obj" in refusal(write("a.stl", "solid a\nendsolid a\n"))
    assert "No such file" in refusal(tmp_path / "absent.obj")
    assert "is a folder" in refusal(tmp_path)


def test_the_limits_are_stated(sign, write):
    assert "a.obj:524292: more than 524288 triangles" in refusal(
        write("a.obj", TRIANGLE + "f 1 2 3\n" * 524289)
    )
    faces = "".join(f"usemtl m{i}\nf 1 2 3\n" for i in range(1025))
    assert "more than 1024 materials" in refusal(write("a.obj", TRIANGLE + faces))
    # It has no pixels, so only its header can have been read.
    write("paint.png", png(60000, 60000, []))
    assert "paint.png: is 60000x60000, and the limit is as many pixels as 8192x8192" in refusal(
        sign
    )
