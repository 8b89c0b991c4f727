"""A closed room with lamps, fog, emission, a skinned mesh and a cut-out, in view of the start."""

from animated_files import skinned_strip
from gltf_files import Gltf, textured
from PIL import Image

WORLD = """local V = FVector.new
function Build(World)
  World:SetTimeLimit(%(seconds)s)
  World:ShowShots(%(moves)s)
  World:AddStart(V(0, 0, 96))
  World:SetSun{ Ambient = 0.2 }
  World:SetFog{ Color = "#304060", Start = 200, End = 1500 }
  local sides = { V(0, 0, -1), V(0, 0, 1), V(1, 0, 0), V(-1, 0, 0), V(0, 1, 0), V(0, -1, 0) }
  for _, side in ipairs(sides) do
    World:SpawnBox{ Location = V(1100 * side.X, 1000 * side.Y, 200 + 700 * side.Z), Scale = 10,
                    Size = V(side.X == 0 and 300 or 100, side.Y == 0 and 300 or 100, 100),
                    Texture = "bricks" }
  end
  Sign = World:SpawnBox{ Location = V(500, -300, 250), Color = "#30ff60", Emissive = true }
  World:SpawnMesh{ Mesh = "fence.glb", Location = V(250, -60, 80), Rotation = V(0, 0, 180) }
  for _, yaw in ipairs{ 0, 180 } do
    Strip = World:SpawnMesh{ Mesh = "strip.glb", Location = V(300, 160, 60),
                             Rotation = V(0, 0, yaw) }
    Strip:PlayAnimation("bend", { Loop = %(moves)s, Speed = %(speed)s })
  end
  Lamp = World:SpawnLight{ Location = V(150, 0, 300), Color = "#ffd090", Radius = 900 }
  Spot = World:SpawnLight{ Location = V(100, 100, 200), Direction = V(1, 0.3, 0),
                           Color = "#4080ff" }
end
"""
# Until frame 4, only the clock changes the picture.
TICK = """function Tick()
  local frame = World:GetFrame()
  if frame >= 4 then Lamp:AddWorldLocation(V(0, -15, 0)) end
  if frame == 5 or frame == 8 then Spot:SetLight{ On = frame == 8 } end
  if frame == 6 then Sign:SetStyle{ Emissive = "#ff2020" } end
  if frame == 7 then Strip:PlayAnimation("rise", { Fade = 0.2 }) end
end
"""
FRAMES = 15


def write_lit_world(folder, moves=True):
    """It has FRAMES frames that all differ, or else stands still from frame 1 on, for a minute."""
    folder.mkdir(exist_ok=True)
    (folder / "strip.glb").write_bytes(skinned_strip().glb())
    slats = Image.new("RGBA", (8, 8))
    slats.putdata([(200, 140, 60, 255 * (i // 2 % 2)) for i in range(64)])
    fence = Gltf()
    material = {**textured(fence.texture(slats)), "alphaMode": "MASK", "doubleSided": True}
    (folder / "fence.glb").write_bytes(fence.place(mesh=fence.mesh(material=material)).glb())
    if moves:
        script = WORLD % {"seconds": FRAMES / 30, "moves": "true", "speed": 2} + TICK
    else:
        script = WORLD % {"seconds": 60, "moves": "false", "speed": 60}
    (folder / "scenario.lua").write_text(script)
    return folder
