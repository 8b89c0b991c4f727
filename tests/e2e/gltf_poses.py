"""Poses a glTF file as its specification says, with nothing of SimTrace's or assimp's."""

import base64
import json
import struct

import numpy as np

TYPES = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Document:
    def __init__(self, path):
        content = path.read_bytes()
        binary = None
        if content.startswith(b"glTF"):
            (size,) = struct.unpack_from("<I", content, 12)
            content, binary = content[20 : 20 + size], content[28 + size :]
        self.json = json.loads(content)
        self.buffers = [
            base64.b64decode(buffer["uri"].split(",")[1]) if "uri" in buffer else binary
            for buffer in self.json["buffers"]
        ]

    def read(self, index):
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        kind, width = np.dtype(TYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        values = np.ndarray(
            (accessor["count"], width),
            kind,
            self.buffers[view["buffer"]],
            view.get("byteOffset", 0) + accessor.get("byteOffset", 0),
            (view.get("byteStride", width * kind.itemsize), kind.itemsize),
        )
        return values / np.iinfo(kind).max if accessor.get("normalized") else values.astype(float)

    def sample(self, sampler, time_s, is_rotation):
        times, values = self.read(sampler["input"])[:, 0], self.read(sampler["output"])
        kind = sampler.get("interpolation", "LINEAR")
        if kind == "CUBICSPLINE":
            before, values, after = values[0::3], values[1::3], values[2::3]
        i = np.searchsorted(times, time_s, "right") - 1
        if i < 0 or i == len(times) - 1 or kind == "STEP":
            return values[max(i, 0)]
        span = times[i + 1] - times[i]
        t, a, b = (time_s - times[i]) / span, values[i], values[i + 1]
        if kind == "CUBICSPLINE":
            slopes = (t**3 - 2 * t**2 + t) * after[i] + (t**3 - t**2) * before[i + 1]
            return (2 * t**3 - 3 * t**2 + 1) * a + (3 * t**2 - 2 * t**3) * b + span * slopes
        if not is_rotation:
            return a + t * (b - a)
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        angle = max(np.arccos(min(abs(cosine), 1)), 1e-9)
        return np.sin((1 - t) * angle) * a + np.copysign(np.sin(t * angle), cosine) * b

    def place_nodes(self, clip, time_s):
        nodes = [dict(node) for node in self.json["nodes"]]
        animation = self.json["animations"][clip]
        for channel in animation["channels"]:
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            value = self.sample(sampler, time_s, target["path"] == "rotation")
            nodes[target["node"]][target["path"]] = value
        placed = {}
        waiting = [(index, np.eye(4)) for index in self.json["scenes"][0]["nodes"]]
        for index, parent in waiting:
            placed[index] = parent @ node_matrix(nodes[index])
            waiting += [(child, placed[index]) for child in nodes[index].get("children", [])]
        return placed

    def posed_vertices(self, clip, time_s):
        """In the world's axes and centimetres."""
        placed = self.place_nodes(clip, time_s)
        parts = []
        for index, node_transform in placed.items():
            node = self.json["nodes"][index]
            mesh = self.json["meshes"][node["mesh"]] if "mesh" in node else {"primitives": []}
            for primitive in mesh["primitives"]:
                data = {name: self.read(at) for name, at in primitive["attributes"].items()}
                matrices = node_transform
                if "skin" in node:
                    matrices = self.skin_matrices(self.json["skins"][node["skin"]], placed, data)
                points = np.insert(data["POSITION"], 3, 1, axis=1)
                parts.append((matrices @ points[..., None])[:, :3, 0])
        return np.concatenate(parts)[:, [2, 0, 1]] * [100, -100, 100]

    def skin_matrices(self, skin, placed, data):
        bones = np.array([placed[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            bones = bones @ self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        weights = data["WEIGHTS_0"] / data["WEIGHTS_0"].sum(1, keepdims=True)
        return np.einsum("vj,vjab->vab", weights, bones[data["JOINTS_0"].astype(int)])


def node_matrix(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    rotation = np.array(node.get("rotation", [0, 0, 0, 1]), float)
    *axis, w = rotation / np.linalg.norm(rotation)
    cross = np.cross(np.eye(3), axis)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", [1, 1, 1])
    matrix[:3, 3] = node.get("translation", [0, 0, 0])
    return matrix
