"""Writes glTF and FBX files with skins and clips, for tests."""

import numpy as np
from gltf_files import Gltf

# No turn or mirror leaves its bounds as they were.
POINTS = [[0.1, 0, 0], [0.5, 0.2, 0.1], [0, 1, 0.3], [0.4, 1.3, -0.2], [0.2, 2, 0], [0.7, 1.8, 0.4]]
STRIP = [0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]
WEIGHTS = [[1, 0, 0, 0], [0.7, 0.3, 0, 0], [0.4, 0.3, 0.2, 0.1], [0, 1, 0, 0]] + [[0, 0, 1, 3]] * 2
FBX_TICKS_PER_S = 46186158000


def turn(axis, degrees):
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.array(axis) / np.linalg.norm(axis)), np.cos(half)]


def add_clip(gltf, name, *channels):
    """A channel is its node, path, times and values, and perhaps its interpolation."""
    clip = {"samplers": [], "channels": [], **({"name": name} if name else {})}
    for index, (node, path, times, values, *kind) in enumerate(channels):
        keys = {"input": gltf.accessor(times), "output": gltf.accessor(values)}
        clip["samplers"].append({**keys, "interpolation": kind[0] if kind else "LINEAR"})
        clip["channels"].append({"sampler": index, "target": {"node": node, "path": path}})
    gltf.add("animations", **clip)
    return gltf


def add_chain(gltf, count=4, x=0, **members):
    """Joints half a metre apart, from the origin up. Returns them, and their skin."""
    first = len(gltf.json.get("nodes", []))
    joints = list(range(first, first + count))
    for i in range(count):
        links = {"children": joints[i + 1 : i + 2]} if i + 1 < count else {}
        gltf.add("nodes", translation=[0, 0.5, 0] if i else [x, 0, 0], **links, **members)
    matrices = np.tile(np.eye(4).ravel(), (count, 1))
    matrices[:, 13] = -0.5 * np.arange(count)
    gltf.json["scenes"][0]["nodes"].append(first)
    return joints, gltf.add("skins", joints=joints, inverseBindMatrices=gltf.accessor(matrices))


def add_strip(gltf):
    weights = np.array(WEIGHTS) / np.sum(WEIGHTS, 1, keepdims=True)
    joints = gltf.accessor([[0, 1, 2, 3]] * len(POINTS), "u1")
    return gltf.mesh(POINTS, STRIP, JOINTS_0=joints, WEIGHTS_0=gltf.accessor(weights))


def skinned_strip(joint_members=None, **members):
    """Its clips are "bend", of 1 s, and "rise", of 2 s. The members are its node's."""
    gltf = Gltf()
    joints, skin = add_chain(gltf, **(joint_members or {}))
    gltf.place(mesh=add_strip(gltf), skin=skin, **members)
    add_clip(
        gltf,
        "bend",
        (joints[1], "rotation", [0, 1], [turn([1, 0, 0], 0), turn([1, 2, 3], 150)]),
        (joints[2], "scale", [0.2, 0.5, 1], [[1, 1, 1], [2, 1, 0.5], [1, 3, 1]]),
    )
    return add_clip(gltf, "rise", (joints[0], "translation", [0, 2], [[0, 0, 0], [1, 2, 3]]))


def turning_fbx(text):
    """Gives the node of `fbx_text` the clip "swing", in which it turns about Y by 90 degrees."""
    objects = f"""AnimationStack: 10, "AnimStack::swing", "" {{
}}
AnimationLayer: 11, "AnimLayer::", "" {{
}}
AnimationCurveNode: 12, "AnimCurveNode::R", "" {{
}}
AnimationCurve: 13, "AnimCurve::", "" {{
KeyTime: *2 {{
a: 0,{FBX_TICKS_PER_S}
}}
KeyValueFloat: *2 {{
a: 0,90
}}
}}
"""
    links = 'C: "OO",11,10\nC: "OO",12,11\nC: "OP",12,2,"Lcl Rotation"\nC: "OP",13,12,"d|Y"\n'
    text = text.replace("Objects: {\n", "Objects: {\n" + objects)
    return text.replace("Connections: {\n", "Connections: {\n" + links)
