"""Writes glTF and FBX files for tests."""

import base64
import io
import json
import struct

import numpy as np

COMPONENT_TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

# A square metre that faces +Z, with the picture on it upright.
SQUARE = [[0, 1, 0], [0, 0, 0], [1, 0, 0], [1, 1, 0]]
SQUARE_UVS = [[0, 0], [0, 1], [1, 1], [1, 0]]
SQUARE_INDICES = [0, 1, 2, 0, 2, 3]


def png_bytes(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def data_uri(content, kind="application/octet-stream"):
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


class Gltf:
    """Each method that adds something returns its index."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.buffer = b""

    def add(self, kind, **members):
        self.json.setdefault(kind, []).append(members)
        return len(self.json[kind]) - 1

    def view(self, content, **members):
        start = len(self.buffer)
        self.buffer += content + bytes(-len(content) % 4)
        return self.add(
            "bufferViews", buffer=0, byteOffset=start, byteLength=len(content), **members
        )

    def accessor(self, values, kind="f4", **members):
        array = np.array(values, kind).reshape(len(values), -1)
        members.setdefault("bufferView", self.view(array.tobytes()))
        bounds = {"min": array.min(0).tolist(), "max": array.max(0).tolist()}
        return self.add(
            "accessors",
            componentType=COMPONENT_TYPES[kind],
            type=SHAPES[array.shape[1]],
            count=len(array),
            **(bounds if np.isfinite(array).all() else {}),
            **members,
        )

    def texture(self, image, **members):
        """`image` is a picture to embed, or a URI."""
        if isinstance(image, str):
            source = self.add("images", uri=image)
        else:
            source = self.add(
                "images", bufferView=self.view(png_bytes(image)), mimeType="image/png"
            )
        return self.add("textures", source=source, **members)

    def mesh(self, points=SQUARE, indices=SQUARE_INDICES, material=None, **attributes):
        """`attributes` are accessors. A square has its UVs unless they replace them."""
        if points is SQUARE:
            attributes.setdefault("TEXCOORD_0", self.accessor(SQUARE_UVS))
        attributes.setdefault("POSITION", self.accessor(points))
        primitive = {"attributes": attributes, "indices": self.accessor(indices, "u4")}
        if material is not None:
            primitive["material"] = self.add("materials", **material)
        return self.add("meshes", primitives=[primitive])

    def place(self, **members):
        """Adds a node at the top of the scene."""
        self.json["scenes"][0]["nodes"].append(self.add("nodes", **members))
        return self

    def use(self, extension, required=False):
        for key in ["extensionsUsed", "extensionsRequired"][: 1 + required]:
            self.json.setdefault(key, []).append(extension)
        return self

    def text(self, uri=None):
        """A .gltf file, whose buffer is at the URI or else inside it."""
        buffer = {"byteLength": len(self.buffer), "uri": uri or data_uri(self.buffer)}
        return json.dumps({**self.json, "buffers": [buffer]}, indent=1)

    def glb(self):
        text = json.dumps({**self.json, "buffers": [{"byteLength": len(self.buffer)}]}).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.buffer)]
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def square(material=None):
    gltf = Gltf()
    return gltf.place(mesh=gltf.mesh(material=material))


def textured(texture, **members):
    """A material, whose texture has the members."""
    return {"pbrMetallicRoughness": {"baseColorTexture": {"index": texture, **members}}}


def fbx_text(settings=(), node=(), maps=(), points=((0, 0, 0), (1, 0, 0), (0, 2, 3))):
    """A text FBX file of one polygon. `maps` gives a file for properties of its material."""
    indices = [*range(len(points) - 1), -len(points)]
    textures = list(enumerate(dict(maps).items(), 4))

    def property_lines(properties):
        lines = []
        for name, value in dict(properties).items():
            kind = {int: "int", float: "double", tuple: "Vector3D"}[type(value)]
            numbers = ",".join(map(str, value)) if kind == "Vector3D" else value
            lines.append(f'P: "{name}", "{kind}", "", "",{numbers}')
        return "\n".join(["Properties70: {", *lines, "}"])

    def array(name, values):
        return f"{name}: *{np.size(values)} {{\na: {','.join(map(str, np.ravel(values)))}\n}}"

    def layer_element(kind):
        return f'LayerElement: {{\nType: "{kind}"\nTypedIndex: 0\n}}'

    def texture(number, file):
        return f'Texture: {number}, "Texture::", "" {{\nRelativeFilename: "{file}"\n}}\n'

    def link(number, slot):
        return f'C: "OP",{number},3, "{slot}"\n'

    return f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{
FBXVersion: 7400
}}
GlobalSettings: {{
{property_lines(settings)}
}}
Objects: {{
Geometry: 1, "Geometry::", "Mesh" {{
{array("Vertices", points)}
{array("PolygonVertexIndex", indices)}
LayerElementUV: 0 {{
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "Direct"
{array("UV", np.array(points)[:, :2])}
}}
LayerElementMaterial: 0 {{
MappingInformationType: "AllSame"
ReferenceInformationType: "IndexToDirect"
{array("Materials", [0])}
}}
Layer: 0 {{
{layer_element("LayerElementUV")}
{layer_element("LayerElementMaterial")}
}}
}}
Model: 2, "Model::triangle", "Mesh" {{
Version: 232
{property_lines(node)}
}}
Material: 3, "Material::paint", "" {{
ShadingModel: "phong"
{property_lines({"DiffuseColor": (0.2, 0.4, 0.6)})}
}}
{"".join(texture(number, file) for number, (_, file) in textures)}
}}
Connections: {{
C: "OO",2,0
C: "OO",1,2
C: "OO",3,2
{"".join(link(number, slot) for number, (slot, _) in textures)}
}}
"""
