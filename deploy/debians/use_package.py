"""Records, reads and imports with the installed package, in the current folder."""

import subprocess

import simtrace

simtrace.evaluate(lambda _: [1] * 6, [1, 2], store="runs", size=(32, 18))
assert simtrace.Dataset("runs", "spec ->> 'fov_deg' = 90")[0]["rgb"].any()
subprocess.run(["simtrace", "replay", "runs", "--all", "--check"], check=True)
for model in ("glTF2/BoxTextured-glTF/BoxTextured.gltf", "FBX/box.fbx"):
    subprocess.run(["simtrace", "mesh", f"/usr/share/assimp/models/{model}"], check=True)
